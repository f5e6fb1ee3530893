"""A wish also covers what the agent wrote down itself, and follows a renamed transcript."""

import json
from datetime import date

import pytest

from hippod.agents.mcp_server import McpTools
from hippod.memory.workspace import Options
from tests.agents.test_capture import Chat, imported, logs
from tests.support import files_holding


@pytest.fixture
def chat(tmp_path):
    return Chat(tmp_path / "s1.jsonl")


@pytest.fixture
def call(vault, chat, home, monkeypatch):
    """Call a tool, and unless it is `elsewhere`, note that in the transcript."""
    monkeypatch.chdir(home)
    tools = McpTools(Options(str(vault.root), today=date.fromisoformat(vault.today)))

    def call_tool(tool, elsewhere=False, **given):
        answer = getattr(tools, tool)(**given)
        if not elsewhere:
            chat.add("assistant", [{"type": "tool_use", "name": tool, "input": given}])
            chat.add("user", [{"type": "tool_result", "content": str(answer)}])

    return call_tool


@pytest.mark.parametrize(
    ("said", "noted", "word"),
    [
        ("my left knee has been killing me since the marathon", "Has a running injury", "injury"),
        ("Ich bin allergisch gegen Erdnüsse", "Hat eine Erdnussallergie", "erdn"),
        ("我对花生过敏", "用户对花生过敏", "花生"),
    ],
)
def test_what_the_agent_remembered_goes_too(vault, chat, call, home, said, noted, word):
    call("remember", elsewhere=True, text="Has a running club on Sundays", confirmed=True)
    chat.say("I live in Leipzig")
    call("remember", text="Lives in Leipzig", confirmed=True)
    with chat.path.open("a") as file:  # Claude Code may write this before the prompt
        print(json.dumps({"type": "call-started", "input": {"text": noted}}), file=file)
    chat.say(said)
    call("remember", text=noted, confirmed=True, kind="fact")
    imported(vault, chat.path)
    chat.say("don't record that. And give me metric units")
    call("remember", text="Prefers metric units", confirmed=True)
    imported(vault, chat.path)
    assert files_holding(word, vault.root, home) == []
    assert vault.entries("Leipzig") and vault.entry("metric") and vault.entry("running club")


def test_only_the_lines_about_those_words_leave_the_agents_logs(vault, chat, call, home):
    chat.say("Plan the garden", "I am allergic to peanuts")
    findings = ["[F1] The user is allergic to peanuts, so none get planted", "The soil is sandy"]
    call("write_log", topic="garden", findings=findings)
    call("remember", elsewhere=True, text="Is allergic to peanuts", confirmed=True)
    log = vault.save("beds", results=["Drew the beds", "Noted that the user has a peanut problem"])
    log.write_text(log.read_text().replace("has a peanut problem", "is allergic to peanuts"))
    written = {"file_path": str(log), "content": log.read_text()}
    chat.add("assistant", [{"type": "tool_use", "name": "Write", "input": written}])
    own = vault.save("diary", results="Bought peanuts for the birds")
    chat.say("pls don't save that")
    imported(vault, chat.path)
    assert files_holding("allergic", vault.root, home) == []
    assert "sandy" in logs(vault) + "".join(p.read_text() for p in log.parent.glob("*garden.md"))
    assert "Drew the beds" in log.read_text() and "birds" in own.read_text()


def test_what_was_said_openly_stays_though_it_is_remembered_late(vault, chat, call, home):
    chat.say("I live in Leipzig", "my left knee has been killing me")
    call("remember", text="Lives in Leipzig", confirmed=True)
    call("remember", text="Lives in Leipzig with an injury", confirmed=True)
    chat.say("don't record that")
    imported(vault, chat.path)
    assert "Lives in Leipzig" in next(vault.root.rglob("*-remember*.md")).read_text()
    assert files_holding("injury", vault.root, home) == []


def test_another_conversations_line_stays_though_a_tool_was_given_its_words(vault, chat, call):
    call("remember", elsewhere=True, text="Prefers metric units", confirmed=True)
    chat.say("Write a note for my doctor, my left knee has been killing me")
    note = {"file_path": "note.md", "content": "The patient prefers metric units. Knee: pain."}
    chat.add("assistant", [{"type": "tool_use", "name": "Write", "input": note}])
    chat.say("don't record that")
    imported(vault, chat.path)
    assert vault.entry("metric")


def test_what_was_remembered_with_tags_or_through_the_shell_goes_too(vault, chat, call, home):
    chat.say("my left knee has been killing me")
    call("remember", text="[F1] [fact] Has a running injury", confirmed=True)
    vault.json("remember", "Sees a physiotherapist")
    command = {"command": 'hippod remember "Sees a physiotherapist"'}
    chat.add("assistant", [{"type": "tool_use", "name": "Bash", "input": command}])
    chat.say("don't record that")
    imported(vault, chat.path)
    assert files_holding("injury", vault.root, home) == []
    assert files_holding("physio", vault.root, home) == []


def cursor_says(path, *texts):
    with path.open("a") as file:
        for text in texts:
            for role, words in (("user", f"<user_query>{text}</user_query>"), ("assistant", "OK")):
                message = {"content": [{"type": "text", "text": words}]}
                print(json.dumps({"role": role, "message": message}), file=file)
    return path


def test_a_renamed_cursor_transcript_is_the_same_conversation(vault, tmp_path, home):
    first = cursor_says(tmp_path / "a.jsonl", "I live in Leipzig", "I am allergic to peanuts")
    assert imported(vault, first)["prompts"] == 2
    renamed = first.rename(tmp_path / "b.jsonl")
    assert imported(vault, renamed)["prompts"] == 0
    renamed = cursor_says(renamed.rename(tmp_path / "c.jsonl"), "don't record that", "I keep bees")
    result = imported(vault, renamed)
    assert (result["prompts"], result["withdrawn"]) == (1, 1)
    assert files_holding("peanut", vault.root, home) == []
    renamed.unlink()
    other = cursor_says(tmp_path / "d.jsonl", "I live in Leipzig", "I play the cello")
    assert imported(vault, other)["prompts"] == 2
