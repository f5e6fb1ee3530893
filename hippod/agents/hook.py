"""Answer an agent's hook: give the brief at a start, and note the transcript at a pause.

No line is given to a conversation twice. For that, each has a small file in the state folder,
with hashes and IDs and no words. The agent waits for the hook, so this module imports little.
"""

import json
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeGuard

from msgspec import Struct

from hippod.agents import AGENTS, activity
from hippod.agents.agent import Agent
from hippod.agents.parts import HookList
from hippod.base import channel, storage
from hippod.base.git import repository_around
from hippod.lang.text import bare, short_hash
from hippod.markdown.entries import Entry
from hippod.memory.reach import Reach, hooks_act_in, is_off, reach_of
from hippod.memory.workspace import Options, Workspace

EVERYWHERE = "/"  # among the folders in which hooks act

_SUB_AGENT_FIELDS = ("agent_id", "subagent_id", "parent_conversation_id")
_GIVEN_FOLDER = "given"
_GIVEN_SECONDS = 30 * 86_400  # as long as Claude Code keeps a conversation to resume
_COMPARED_CHARS = 60  # a long entry may have been cut, or have gained its reason


class HookEvent(Struct, frozen=True):
    """An event is one call of the hook, in the same form for every agent."""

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
    activity.note_fired(ws, event.sender)
    is_served, folder = folder_served(ws, event)
    if not is_served:
        return ""
    if event.starts:
        text = _start(ws, event, folder)
        return text and context_output(agent, event, text)
    if event.transcript and ws.settings.agents.capture:
        with suppress(OSError):  # in a sandbox; the daemon finds the transcript by itself
            activity.note_transcript(ws.folders.state, event.transcript, folder)
    return ""


def parse_event(agent: Agent, payload: bytes) -> HookEvent | None:
    """Return the event in a hook's standard input, or None if there is nothing to do.

    One agent may also run the hooks of another. Such a call is served only if hippod has no hook
    for the event in the calling agent itself.
    """
    fields = _json_object(payload)
    # In lower case, because some agents write `sessionStart` where others write `SessionStart`.
    name = (_text(fields, "hook_event_name") or "").lower()
    marked = (other for other in AGENTS.values() if other.own_field and other.own_field in fields)
    sender = next(marked, agent)
    known = (event.lower() for each in AGENTS.values() for event in each.hook_events)
    if name not in known or _from_sub_agent(fields):
        return None
    if sender is not agent and name in map(str.lower, HookList(sender).installed()):
        return None
    transcript = _text(fields, "transcript_path")
    session = _text(fields, sender.session_field) or _text(fields, "session_id")
    if name == channel.PROMPT_EVENT.lower():
        prompt = str(fields.get("prompt") or "")
        return HookEvent(sender.name, False, _folders(fields), None, session, prompt=prompt)
    starts = name == sender.start_event.lower()
    if not (starts or transcript) and session and re.fullmatch(r"[\w-]{1,128}", session):
        transcript = next(map(str, sender.find_transcripts(sender.home(), session)), None)
    if name == "sessionend" and transcript and not os.path.exists(transcript):
        transcript = None  # it was closed before the first prompt
    resumes = fields.get("source") == "resume" and sender.resumes_with_context
    return HookEvent(sender.name, starts, _folders(fields), transcript, session, resumes)


def folder_served(ws: Workspace, event: HookEvent) -> tuple[bool, Path | None]:
    """Tell whether hooks act where the agent works, and in which of its folders."""
    folders = [folder for folder in map(Path, event.folders) if folder.is_absolute()]
    folder = next((folder for folder in folders if hooks_act_in(ws, folder)), None)
    is_named = folder is not None or EVERYWHERE in ws.settings.agents.folders
    return is_named and not any(is_off(ws.settings, each) for each in folders), folder


def context_output(agent: Agent, event: HookEvent, text: str) -> str:
    """Return the JSON, in ASCII, with which a start hook gives `text` to the agent as context."""
    return json.dumps(AGENTS[event.sender].context(text) | agent.context(text))


def reach_for(ws: Workspace, agent: str, folder: Path | None) -> Reach:
    """Return the reach of an agent at work in a folder, without what its own files tell it."""
    reach = reach_of(ws, folder, at_work=True)
    reach.is_loaded = loaded_by(AGENTS[agent], folder)
    return reach


def loaded_by(agent: Agent, folder: Path | None) -> Callable[[Entry], bool]:
    """Return a test for the imported entries that an agent loads from its own files.

    Those files are read as they are now, so a line that the user removes there is given again.
    """
    loaded_words = cache(lambda: _loaded_words(agent, folder))

    def is_loaded(entry: Entry) -> bool:
        if not any("-import-" in link for link in entry.links) or not loaded_words():
            return False
        topic, _, rest = entry.text.partition("; ")[0].partition(": ")
        return all(bare(part)[:_COMPARED_CHARS] in loaded_words() for part in (topic, rest))

    return is_loaded


def given_to(ws: Workspace, session: str | None) -> dict[str, str]:
    """Return the marks of the lines that a conversation has been given, each with its ID."""
    return (storage.load(_given_file(ws, session), dict[str, str]) or {}) if session else {}


def note_given(ws: Workspace, session: str | None, given: dict[str, str]) -> None:
    """Store all that a conversation has been given by now."""
    if session:
        with suppress(OSError):  # on a full disk a line may come twice
            storage.save(_given_file(ws, session), given)


def _start(ws: Workspace, event: HookEvent, folder: Path | None) -> str:
    """Return the brief, or to a resumed conversation what has changed in it."""
    from hippod.commands.brief import brief_after  # imported here: a stop must return at once

    ws.meaning.wake()
    given = given_to(ws, event.session) if event.resumes else {}
    within = partial(reach_for, agent=event.sender, folder=folder)
    text, given = brief_after(ws, within, given, for_hook=True)
    ws.once_answered(partial(note_given, ws, event.session, given))
    ws.once_answered(partial(_forget_old_conversations, ws))
    return text


def _forget_old_conversations(ws: Workspace) -> None:
    with suppress(OSError):
        for file in (ws.folders.state / _GIVEN_FOLDER).iterdir():
            if time.time() - file.stat().st_mtime > _GIVEN_SECONDS:
                file.unlink()


def _given_file(ws: Workspace, session: str) -> Path:
    return ws.folders.state / _GIVEN_FOLDER / f"{short_hash(ascii(session), length=16)}.json"


def _loaded_words(agent: Agent, folder: Path | None) -> str:
    """Return the words of the instructions and the memory that an agent loads by itself."""
    repository = repository_around(folder, Path.home()) if folder else None
    paths = agent.instruction_files()
    for pattern in agent.memory(repository.main if repository else folder):
        paths += agent.home().glob(pattern)
    texts = []
    for path in paths:
        with suppress(OSError):
            texts.append(path.read_text("utf-8", "replace") if path.is_file() else "")
    return bare(" ".join(texts))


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
