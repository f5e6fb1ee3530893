"""Answer an agent's hook: give the brief at a start, and note the transcript at a pause.

The agent waits for the hook, so this module imports little.
"""

import json
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeGuard

from msgspec import Struct

from hippod.agents import AGENTS, activity
from hippod.agents.activity import note_fired
from hippod.agents.agent import Agent
from hippod.base import channel
from hippod.memory.reach import hooks_act_in, is_off
from hippod.memory.workspace import Options, Workspace

EVERYWHERE = "/"

# In lower case, because some agents write `sessionStart` where others write `SessionStart`.
_START = "sessionstart"
_SUB_AGENT_FIELDS = ("agent_id", "subagent_id", "parent_conversation_id")


class HookEvent(Struct, frozen=True):
    """One call of the hook."""

    sender: str  # the agent that calls, which may be running another agent's hook
    starts: bool  # a conversation begins or goes on after compaction; otherwise it pauses
    folders: tuple[str, ...]  # where the agent works
    transcript: str | None
    session: str | None = None
    resumes: bool = False  # it starts with all that it was given before
    prompt: str | None = None  # set if the user has just sent one, which the daemon answers


def handle(options: Options, agent_name: str, payload: bytes) -> str:
    """Return what to print for the agent: nothing, outside the vault and the named folders."""
    agent = AGENTS.get(agent_name)
    event = parse_event(agent, payload) if agent else None
    if agent is None or event is None or event.prompt is not None:
        return ""
    ws = options.open()
    note_fired(ws, event.sender)
    is_served, folder = folder_served(ws, event)
    if not is_served:
        return ""
    if event.starts:
        text = _start(ws, event, folder)
        return text and context_output(agent, event, text)
    if event.transcript and ws.settings.agents.capture:
        with suppress(OSError):  # in a sandbox; the daemon finds the transcript by itself
            activity.note(ws.folders.state, event.transcript, folder)
    return ""


def folder_served(ws: Workspace, event: HookEvent) -> tuple[bool, Path | None]:
    """Tell whether hooks act where the agent works, and in which of its folders."""
    folders = [folder for folder in map(Path, event.folders) if folder.is_absolute()]
    folder = next((folder for folder in folders if hooks_act_in(ws, folder)), None)
    is_named = folder is not None or EVERYWHERE in ws.settings.agents.folders
    return is_named and not any(is_off(ws.settings, each) for each in folders), folder


def _start(ws: Workspace, event: HookEvent, folder: Path | None) -> str:
    """Return the brief, or to a resumed conversation what has changed in it."""
    from hippod.agents import given  # imported here: a stop must return at once
    from hippod.agents.given import reach_for
    from hippod.commands.brief import brief_after

    ws.meaning.wake()
    known = given.given_to(ws, event.session) if event.session and event.resumes else {}
    text, known = brief_after(ws, partial(reach_for, agent=event.sender, folder=folder), known)
    if event.session:
        given.note_start(ws, event.session, known)
    return text


def parse_event(agent: Agent, payload: bytes) -> HookEvent | None:
    """Return the event in a hook's standard input, or None if there is nothing to do.

    One agent may also run the hooks of another. Such a call is served only if hippod has no hook
    for the event in the calling agent itself.
    """
    fields = _json_object(payload)
    name = (_text(fields, "hook_event_name") or "").lower()
    marked = (other for other in AGENTS.values() if other.own_field and other.own_field in fields)
    sender = next(marked, agent)
    known = (event.lower() for each in AGENTS.values() for event in each.hook_events)
    if name not in known or _from_sub_agent(fields):
        return None
    if sender is not agent and name in map(str.lower, sender.hooks().installed()):
        return None
    transcript = _text(fields, "transcript_path")
    session = _text(fields, sender.session_field) or _text(fields, "session_id")
    if name == channel.PROMPT_EVENT.lower():
        prompt = str(fields.get("prompt") or "")
        return HookEvent(sender.name, False, _folders(fields), None, session, prompt=prompt)
    if name != _START and session and not transcript and (found := sender.find_transcript(session)):
        transcript = str(found)
    resumes = fields.get("source") == "resume" and sender.resumes_with_context
    return HookEvent(sender.name, name == _START, _folders(fields), transcript, session, resumes)


def context_output(agent: Agent, event: HookEvent, text: str) -> str:
    """Return the JSON, in ASCII, with which a start hook gives `text` to the agent as context."""
    return json.dumps(AGENTS[event.sender].context(text) | agent.context(text))


def _json_object(data: bytes) -> dict[str, Any]:
    try:
        value = json.loads(data.decode("utf-8-sig", "surrogateescape"))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _is_usable(value: object) -> TypeGuard[str]:
    """Tell whether a value is text without a NUL, which would make every file function raise."""
    return isinstance(value, str) and value != "" and "\0" not in value


def _text(fields: dict[str, Any], name: str) -> str | None:
    return fields[name] if _is_usable(fields.get(name)) else None


def _from_sub_agent(fields: dict[str, Any]) -> bool:
    folder = (_text(fields, "transcript_path") or "").split("/")[-2:-1]
    return folder == ["subagents"] or any(fields.get(name) for name in _SUB_AGENT_FIELDS)


def _folders(fields: dict[str, Any]) -> tuple[str, ...]:
    """Return where the agent works. Where it names roots, `cwd` is only its settings folder."""
    roots = fields.get("workspace_roots")
    return tuple(filter(_is_usable, roots if isinstance(roots, list) else [fields.get("cwd")]))
