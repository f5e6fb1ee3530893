"""Without a daemon, `sync` captures what the hooks have noted."""

import json

import pytest

from tests.agents.test_capture import Chat


@pytest.fixture
def hook(vault, home):
    vault.configure('[agents]\nfolders = ["/"]\ncapture = true\n')

    def fire(event, transcript):
        fields = {"hook_event_name": event, "cwd": str(home), "transcript_path": str(transcript)}
        assert vault.process("hook", "claude-code", input=json.dumps(fields)).returncode == 0

    return fire


def test_sync_captures_and_a_dry_run_only_says_so(vault, home, hook):
    chat = Chat(home / "s1.jsonl")
    chat.say("I live in Leipzig")
    hook("Stop", chat.path)
    assert "wait to be captured" in vault.run("sync", "--dry-run").out
    assert vault.entries("Leipzig") == []
    assert any("-claude-code-" in path for path in vault.json("sync")["changed"])
    assert vault.entry("Leipzig", trust="F1") and vault.json("sync")["changed"] == []


def test_a_session_without_a_prompt_is_no_problem_but_a_lost_transcript_is(vault, home, hook):
    hook("SessionEnd", home / "never-written.jsonl")
    assert vault.json("sync")["problems"] == []
    assert "never-written" not in vault.run("status").out
    chat = Chat(home / "s1.jsonl")
    chat.say("I live in Leipzig")
    hook("SessionEnd", chat.path)
    chat.path.unlink()
    assert [problem["path"] for problem in vault.json("sync")["problems"]] == [str(chat.path)]
