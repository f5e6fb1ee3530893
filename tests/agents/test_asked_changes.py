"""What the user asked an agent to change is not told back to them; anything else is."""

import pytest

from tests.agents.test_hook_and_import import transcript
from tests.agents.test_mcp import call  # noqa: F401


@pytest.fixture
def told(vault, home, tmp_path):
    """Capture these prompts, and return the next brief and the report's notices about agents."""

    def after(*prompts):
        vault.json("import", transcript(tmp_path / "s.jsonl", *prompts, at="2026-10-08T10:00:00Z"))
        brief = vault.run("brief", "--folder", home).out
        items = vault.review()["items"]
        return brief, [item["text"] for item in items if item["kind"] == "agent_change"]

    return after


@pytest.mark.parametrize(
    ("fact", "prompt"),
    [
        ("Lives in Leipzig", "forget that i live in leipzig, i dont want that stored"),
        ("Wohnt in Leipzig", "vergiss bitte, dass ich in Leipzig wohne"),
        ("住在莱比锡", "请忘掉我住在莱比锡"),
    ],
)
def test_what_the_user_asked_to_forget_is_not_quoted_back(vault, call, told, fact, prompt):  # noqa: F811
    vault.json("remember", fact, "--confirmed", "--kind", "identity")
    call("forget", id=vault.entry(fact)["id"])
    brief, notices = told(prompt)
    assert fact not in brief and notices == []


def test_a_removal_that_the_user_did_not_ask_for_is_told(vault, call, told):  # noqa: F811
    vault.json("remember", "Lives in Leipzig", "--confirmed", "--kind", "identity")
    call("forget", id=vault.entry("Leipzig")["id"])
    call("write_log", topic="chat", requests=['User said: "maybe forget about living in Leipzig"'])
    brief, [notice] = told("is it nice to live in leipzig?")
    assert "took this out of memory" in brief and "Leipzig" in notice


def test_additions_finished_work_and_requested_replacements_are_not_suspect(vault, call, told):  # noqa: F811
    call("remember", text="Edits in Vim", confirmed=True, kind="tool")
    call("remember", text="Add a retry to the webhook", confirmed=True, kind="todo")
    call("remember", text="Edits in Helix", confirmed=True, replaces=vault.entry("Vim")["id"])
    call("write_log", topic="webhook", results=["Added a retry to the webhook"])
    assert not vault.entries("Add a retry")
    brief, notices = told("can you set up helix for me, thats what im on these days")
    assert "tell the user" not in brief and notices == []
