import json

import pytest

from hippod.agents import AGENTS, hook
from hippod.agents.connect import connect
from hippod.agents.hook import HookEvent

pytestmark = pytest.mark.usefixtures("agent_home")


def parse_event(agent, data):
    return hook.parse_event(AGENTS[agent], data)


def context_output(agent, data, text):
    return hook.context_output(AGENTS[agent], parse_event(agent, data), text)


def payload(event, **fields):
    common = {"session_id": "s1", "cwd": "/garden", "transcript_path": __file__}
    return json.dumps({"hook_event_name": event, **common, **fields}).encode()


def from_cursor(event):
    return payload(event, cursor_version="3", conversation_id="c1", workspace_roots=["/a", 7, "/b"])


@pytest.mark.parametrize("agent", ["claude-code", "codex", "dsh"])
@pytest.mark.parametrize("event", ["SessionStart", "Stop", "PreCompact", "SessionEnd"])
def test_an_event_either_starts_or_pauses(agent, event):
    starts = event == "SessionStart"
    expected = HookEvent(agent, starts, ("/garden",), __file__, "s1")
    assert parse_event(agent, payload(event, source="compact")) == expected


def test_cursor_works_in_its_workspace_roots():
    expected = HookEvent("cursor", True, ("/a", "/b"), __file__, "c1")
    assert parse_event("cursor", from_cursor("sessionStart")) == expected


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"\xff\xfe",
        b"[1]",
        pytest.param(b"[" * 100_000, id="deep"),
        payload(["Stop"]),
        payload("SubagentStop"),
        payload("Stop", agent_id="a1"),
        payload("Stop", transcript_path="/s1/subagents/agent-1.jsonl"),
    ],
)
def test_garbage_and_sub_agents_are_no_event(agent, data):
    assert parse_event(agent, data) is None


def test_ill_typed_fields_count_as_absent():
    data = b"\xef\xbb\xbf" + payload("Stop", cwd="a\0b", session_id=3, transcript_path=[])
    assert parse_event("codex", data) == HookEvent("codex", False, (), None)


def test_cursor_is_served_once_when_it_runs_both_hooks():
    assert parse_event("claude-code", from_cursor("stop")) is not None
    connect(AGENTS["cursor"], ["/opt/hippod"])
    assert parse_event("claude-code", from_cursor("stop")) is None
    assert parse_event("cursor", from_cursor("stop")) is not None
    assert parse_event("claude-code", payload("Stop")) is not None


@pytest.mark.parametrize(
    ("agent", "name"),
    [
        ("dsh", ".dsh/sessions/--garden--/s1/session.v4.jsonl.zstd"),
        ("codex", ".codex/sessions/2026/10/08/rollout-2026-10-08T09-00-00-s1.jsonl"),
        ("cursor", ".cursor/projects/garden/agent-transcripts/s1/s1.jsonl"),
    ],
)
def test_an_unnamed_transcript_is_found_by_its_session(agent_home, agent, name):
    path = agent_home / name
    path.parent.mkdir(parents=True)
    path.touch()
    assert parse_event(agent, payload("Stop", transcript_path="")).transcript == str(path)
    assert (
        parse_event(agent, payload("Stop", transcript_path="", session_id="*")).transcript is None
    )


def test_context_has_the_shape_that_the_sender_reads():
    nested = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "记忆"}}
    flat = {"additional_context": "记忆"}
    assert json.loads(context_output("codex", payload("SessionStart"), "记忆")) == nested
    assert json.loads(context_output("cursor", payload("SessionStart"), "记忆")) == flat
    assert (
        json.loads(context_output("claude-code", from_cursor("sessionStart"), "记忆"))
        == nested | flat
    )
