"""Remember which lines each conversation has been given, so that none is given twice.

A conversation has one small file in the state folder. It holds hashes and IDs, and no words.
"""

import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from hippod.agents import AGENTS
from hippod.agents.agent import Agent, folder_slug
from hippod.base import storage
from hippod.base.git import repository_around
from hippod.commands.brief import Given, mark
from hippod.lang.text import bare, short_hash
from hippod.markdown.entries import Entry
from hippod.memory.reach import Reach, reach_of
from hippod.memory.workspace import Workspace

_FOLDER = "given"
_KEPT_SECONDS = 30 * 86_400  # as long as Claude Code keeps a conversation to resume


def given_to(ws: Workspace, session: str) -> Given:
    """Return the lines that a conversation has been given."""
    return storage.load(_file(ws, session), Given) or {}


def note_given(ws: Workspace, session: str, entries: Iterable[Entry]) -> None:
    """Add these entries to what a conversation has been given."""
    _save(ws, session, given_to(ws, session) | {mark(entry): entry.id for entry in entries})


def note_start(ws: Workspace, session: str, given: Given) -> None:
    """Note all that a conversation has at its start, and forget those that are long over."""
    _save(ws, session, given)
    with suppress(OSError):
        for file in (ws.folders.state / _FOLDER).iterdir():
            if time.time() - file.stat().st_mtime > _KEPT_SECONDS:
                file.unlink()


def _save(ws: Workspace, session: str, given: Given) -> None:
    with suppress(OSError):  # on a full disk a line may come twice
        storage.save(_file(ws, session), given)


def _file(ws: Workspace, session: str) -> Path:
    name = short_hash(ascii(session), length=16)
    return ws.folders.state / _FOLDER / f"{name}.json"


_COMPARED_CHARS = 60  # a long entry may have been cut, or have gained its reason


def reach_for(ws: Workspace, agent: str, folder: Path | None) -> Reach:
    """Return the reach of an agent at work in a folder.

    Its files are read as they are now, so a line that the user removes there is given again.
    """
    own_words = cache(lambda: _own_words(AGENTS[agent], folder))

    def is_loaded(entry: Entry) -> bool:
        if not any("-import-" in link for link in entry.links):
            return False
        topic, _, rest = entry.text.partition("; ")[0].partition(": ")
        parts = (bare(part)[:_COMPARED_CHARS] for part in (topic, rest))
        return all(part in own_words() for part in parts) and bool(own_words())

    reach = reach_of(ws, folder, at_work=True)
    reach.is_loaded = is_loaded
    return reach


def _own_words(agent: Agent, folder: Path | None) -> str:
    repository = repository_around(folder, Path.home()) if folder else None
    top = repository.main if repository else folder
    texts = []
    for pattern in (*agent.instructions, *agent.memory):
        for path in agent.home().glob(pattern.format(project=folder_slug(top) if top else "-")):
            with suppress(OSError):
                texts.append(path.read_text("utf-8", "replace") if path.is_file() else "")
    return bare(" ".join(texts))
