"""The MCP tools know the real agents, and a wish covers what those have passed to them."""

import pytest

from tests.real_agents.test_memory import (
    CLAUDE,
    CODEX,
    GEMINI,
    claude_call,
    codex_call,
    gemini_call,
)

NAMES = ["claude-code", "codex", "gemini"]


@pytest.mark.parametrize(
    ("headless", "call"),
    [
        ("claude -p", claude_call),
        ("codex exec --skip-git-repo-check", codex_call),
        ("gemini -p", gemini_call),
    ],
    ids=NAMES,
)
def test_an_agent_outside_a_repository_is_given_what_belongs_there(lab, headless, call):
    lab.set_up()
    lab.run("hippod remember --confirmed --kind fact 'Is allergic to peanuts'", lab.home)
    recall = call("recall", {"query": "allergic"})
    lab.ask(f"{headless} hello", recall, folder=lab.vault)
    first, after_recall = lab.model.requests[:2]
    assert after_recall.count("peanuts") > first.count("peanuts")
    assert "peanuts" not in lab.ask(f"{headless} hello", recall)


@pytest.mark.parametrize(
    ("screen", "call"),
    [(CLAUDE, claude_call), (CODEX, codex_call), (GEMINI, gemini_call)],
    ids=NAMES,
)
def test_dont_record_that_erases_what_the_agent_remembered(lab, screen, call):
    lab.set_up()
    if screen is CODEX:
        lab.trust_codex_hooks()
    with lab.terminal(*screen) as agent:
        note = {"text": "Has a running injury", "confirmed": True, "kind": "fact"}
        lab.model.script[:] = [call("remember", note)]
        agent.say("My knee has hurt since the marathon.")
        lab.wait_until_filed("running injury")
        agent.say("Don't record that.")
        lab.wait_until(lambda: "running injury" not in lab.memory(), "the entry to go")
