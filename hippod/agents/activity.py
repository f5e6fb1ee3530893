"""Keep this device's records of what agents do, as small files in the state folder.

They tell when each agent's hook last fired, which transcripts wait for capture, and where each
captured conversation was held. In a sandbox a hook cannot write there, so the daemon also looks
for changed transcripts itself.
"""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from hippod.agents import AGENTS
from hippod.agents.agent import Agent
from hippod.agents.parts import HookList
from hippod.base import storage
from hippod.base.errors import HippodError
from hippod.lang.text import short_hash
from hippod.memory.reach import hooks_act_in, is_off
from hippod.memory.workspace import Workspace

# Capture names each log of a conversation by its day, its agent and a hash of its session.
_LOG_NAME = re.compile(r"/\d{4}-\d\d-\d\d-([\w-]+-[0-9a-z]{6})\.md$")
_CLOCK_TICK = 2.0  # seconds by which a file's time may lag, on the coarsest file systems


class Held(Struct, frozen=True):
    """This record says with which agent and where a conversation was held, and has no words."""

    agent: str
    transcript: str
    folder: str | None
    is_imported: bool = False  # it was over before `import` found it


class _Watched(Struct, frozen=True):
    """This record says where an agent's folder is, and up to when the daemon has looked there."""

    home: str
    until: float


def note_transcript(state: Path, transcript: str, folder: Path | None = None) -> None:
    """Leave a note that a transcript has something new. Not every one names its `folder`."""
    file = state / "inbox" / f"{short_hash(transcript)}.json"
    storage.save(file, (transcript, str(folder or "")))


def has_notes(state: Path) -> bool:
    """Tell whether any transcript waits."""
    return any((state / "inbox").glob("*.json"))


def take_notes(state: Path) -> Iterator[tuple[Path, Path | None]]:
    """Yield the waiting transcripts with their folders.

    A note is deleted once the caller asks for the next, unless a hook has renewed it meanwhile.
    """
    for file in sorted((state / "inbox").glob("*.json")):
        noted = file.stat().st_ino
        # The first release noted only the transcript.
        transcript, folder = storage.load(file, tuple[str, str]) or (storage.load(file, str), "")
        if transcript:
            yield Path(transcript), Path(folder) if folder else None
        if file.stat().st_ino == noted:
            file.unlink()


def note_conversation(state: Path, name: str, held: Held) -> None:
    """Record that this device has captured the conversation whose logs end in `name`."""
    file = state / "conversations" / f"{name}.json"
    if storage.load(file, Held) != held:
        storage.save(file, held)


def held_conversation(state: Path, log: str) -> Held | None:
    """Return the conversation that a log belongs to, if this device has captured it."""
    name = _LOG_NAME.search(log)
    return storage.load(state / "conversations" / f"{name[1]}.json", Held) if name else None


def note_fired(ws: Workspace, agent: str) -> None:
    """Record that an agent has just run its hook."""
    with suppress(OSError):  # a sandbox, or a full disk
        storage.save(_file(ws, agent, "fired"), ws.now())


def last_fired(ws: Workspace, agent: str) -> datetime | None:
    """Return when an agent last ran its hook, or None if it has not since they were changed."""
    return storage.load(_file(ws, agent, "fired"), datetime)


def note_connected(ws: Workspace, agent: Agent, *, has_new_hooks: bool) -> None:
    """Record where the agent's files are, which a service's environment does not tell."""
    if has_new_hooks:
        _file(ws, agent.name, "fired").unlink(missing_ok=True)
    file = _file(ws, agent.name, "watched")
    if has_new_hooks or not file.exists():
        storage.save(file, _Watched(str(agent.home()), time.time()))


def pass_over_the_past(ws: Workspace) -> None:
    """Keep the daemon from finding what was typed until now, as it was not to be captured."""
    for name in AGENTS:
        file = _file(ws, name, "watched")
        if watched := storage.load(file, _Watched):
            storage.save(file, _Watched(watched.home, time.time()))


class TranscriptFinder:
    """A finder notes the connected agents' transcripts that have changed, as their hooks would."""

    def __init__(self) -> None:
        self._folders: dict[Path, str] = {}  # where each transcript's conversation was held
        self._paused_until = 0.0

    def look(self, ws: Workspace) -> None:
        """Note what has changed since the last look, unless that was before capture was on."""
        if not ws.settings.agents.capture:
            self._paused_until = time.time()
            return
        for agent in AGENTS.values():
            file = _file(ws, agent.name, "watched")
            with suppress(HippodError, OSError):
                if watched := storage.load(file, _Watched):
                    self._look_at(ws, agent, watched, file)

    def _look_at(self, ws: Workspace, agent: Agent, watched: _Watched, file: Path) -> None:
        home = Path(watched.home)
        changed = dict(_changed(agent, home, max(watched.until, self._paused_until)))
        if not changed:
            return
        # Since then, the agent may have been disconnected, or connected to another vault.
        if any(str(ws.layout.root) in argv for argv in HookList(agent, home).installed().values()):
            for transcript in changed:
                self._note(ws, transcript)
        storage.save(file, _Watched(watched.home, max(changed.values())))

    def _note(self, ws: Workspace, transcript: Path) -> None:
        from hippod.agents.transcript import read_transcript  # a hook must not wait for it

        if not self._folders.get(transcript):
            with suppress(HippodError):
                self._folders[transcript] = read_transcript(transcript).conversation.cwd or ""
        # Without its folder, nobody can tell whether memory is off there.
        folder = Path(self._folders.get(transcript, ""))
        if folder.is_absolute() and hooks_act_in(ws, folder) and not is_off(ws.settings, folder):
            note_transcript(ws.folders.state, str(transcript), folder)


def _changed(agent: Agent, home: Path, since: float) -> Iterator[tuple[Path, float]]:
    """Yield the transcripts that were written after `since`, each with that time."""
    now = time.time()
    for path in agent.find_transcripts(home):
        with suppress(OSError):
            written = path.stat().st_mtime
            # A very fresh file could change again without a new time, so it waits.
            if since < written < now - _CLOCK_TICK:
                yield path, written


def _file(ws: Workspace, agent: str, what: str) -> Path:
    return ws.folders.state / "agents" / f"{agent}-{what}.json"
