"""What the agents send to a hook, and what they accept in return.

The agent waits for the hook, so this module imports little.
"""

import json
from typing import Any, TypeGuard

from msgspec import Struct

from hippod.agents.connect import locations
from hippod.agents.connect.commands import hook_argv, is_hippod_hook

AGENTS = ("claude-code", "codex", "cursor", "dsh")

# In lower case, because Cursor writes `sessionStart` where the others write `SessionStart`.
_START = "sessionstart"
_PAUSES = ("stop", "precompact", "sessionend")
_SUB_AGENT_FIELDS = ("agent_id", "subagent_id", "parent_conversation_id")


class HookEvent(Struct, frozen=True):
    """One call of the hook."""

    starts: bool  # a conversation begins, or goes on after compaction: it needs the brief
    pauses: bool  # a stop, a compaction or the end: the transcript has something new
    folders: tuple[str, ...]  # where the agent works
    transcript: str | None
    session: str | None


def parse_event(agent: str, payload: bytes) -> HookEvent | None:
    """The event in a hook's standard input, or None if there is nothing to do. Never raises.

    Cursor also runs the hooks of Claude Code. Such a call is served only if hippod has no hook
    for the event in Cursor itself.
    """
    fields = _json_object(payload)
    name = (_text(fields, "hook_event_name") or "").lower()
    if agent not in AGENTS or name not in (_START, *_PAUSES) or _from_sub_agent(fields):
        return None
    sender = _sender(agent, fields)
    if sender != agent and _cursor_has_hook(name):
        return None
    session = _text(fields, "session_id")
    if sender == "cursor":
        session = _text(fields, "conversation_id") or session
    transcript = _text(fields, "transcript_path")
    if name in _PAUSES and session and not transcript:
        transcript = _find_transcript(sender, session)
    return HookEvent(name == _START, name in _PAUSES, _folders(fields), transcript, session)


def context_output(agent: str, payload: bytes, text: str) -> str:
    """The JSON, in ASCII, with which a start hook gives `text` to the agent as context."""
    output: dict[str, object] = {}
    if _sender(agent, _json_object(payload)) == "cursor":
        output["additional_context"] = text
    if agent != "cursor":
        output["hookSpecificOutput"] = {"hookEventName": "SessionStart", "additionalContext": text}
    return json.dumps(output)


def _json_object(data: bytes) -> dict[str, Any]:
    try:
        value = json.loads(data.decode("utf-8-sig", "surrogateescape"))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _is_usable(value: object) -> TypeGuard[str]:
    """A NUL in a path makes every file function raise."""
    return isinstance(value, str) and value != "" and "\0" not in value


def _text(fields: dict[str, Any], name: str) -> str | None:
    return fields[name] if _is_usable(fields.get(name)) else None


def _sender(agent: str, fields: dict[str, Any]) -> str:
    return "cursor" if agent == "claude-code" and "cursor_version" in fields else agent


def _from_sub_agent(fields: dict[str, Any]) -> bool:
    folder = (_text(fields, "transcript_path") or "").split("/")[-2:-1]
    return folder == ["subagents"] or any(fields.get(name) for name in _SUB_AGENT_FIELDS)


def _folders(fields: dict[str, Any]) -> tuple[str, ...]:
    """Cursor's user-level hooks run in its settings folder, so its roots outrank `cwd`."""
    roots = fields.get("workspace_roots")
    return tuple(filter(_is_usable, roots if isinstance(roots, list) else [fields.get("cwd")]))


def _find_transcript(agent: str, session: str) -> str | None:
    try:
        path = locations.find_transcript(agent, session)
    except (OSError, RuntimeError):  # RuntimeError: there is no home folder
        return None
    return str(path) if path else None


def _cursor_has_hook(event: str) -> bool:
    try:
        path = locations.hook_file("cursor")
        hooks = _json_object(path.read_bytes()).get("hooks") if path.is_file() else None
    except (OSError, RuntimeError):
        return False
    return isinstance(hooks, dict) and any(
        is_hippod_hook(hook_argv(handler), "cursor")
        for name, handlers in hooks.items()
        if name.lower() == event and isinstance(handlers, list)
        for handler in handlers
    )
