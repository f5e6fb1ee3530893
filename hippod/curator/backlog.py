"""Find the logs that wait for a curator, and keep the books on calls, failures and what was read.

No log is opened here, and nothing stored holds anybody's words. If the books are lost, logs are
read again and nothing is doubled.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from math import inf
from pathlib import Path

from msgspec import Struct

from hippod.agents import AGENTS, folder_variables
from hippod.agents.activity import Held, held_conversation
from hippod.base import storage
from hippod.base.model import FileKind, Problem
from hippod.base.storage import Lock
from hippod.cache.files import CachedFile, path_key
from hippod.config.settings import Curator
from hippod.lang.text import short_hash
from hippod.memory import reach
from hippod.memory.project_names import ProjectNames
from hippod.memory.reading import Look, read
from hippod.memory.sharing import other_writer
from hippod.memory.workspace import Workspace

CURATING_AGENTS = ("claude-code", "codex")  # those that have a back end

_FIRST_RETRY = timedelta(minutes=1)  # each further one waits four times as long
_LAST_RETRY = timedelta(hours=2)
_OLD_SHARE = 4  # old conversations get one call in so many
_UNHURRIED_CALLS = 4  # after so many calls in a day, conversations have to rest longer
_LONGEST_QUIET = 14  # times the setting, when the day's last call is near
# hippod's own logs, whose lines were given as they are meant.
_NOT_READ = re.compile(r"(?:/[\d-]{11}(?:setup|remember)(?:\.\w+)?|\.curated)\.md$")
# What `import` writes. Only notes and chats, whose names have a hash, are worth reading.
_IMPORTED = re.compile(r"/[\d-]{11}import-[a-z-]+?(-[0-9a-z]{6})?(?:-\d{1,5})?(?:\.\w+)?\.md$")
_FRESH = timedelta(days=1)  # last night's conversation is not yet an old one


class Failure(Struct, frozen=True):
    """A failure says why a curator gave no usable answer the last time that it was asked."""

    message: str
    at: datetime
    count: int  # in a row
    settings: str  # their digest: once they have changed, the failure says nothing

    @property
    def retry(self) -> datetime:
        """Return the time at which the daemon asks again."""
        return self.at + min(_FIRST_RETRY * (1 << min(2 * (self.count - 1), 10)), _LAST_RETRY)


class Books(Struct):
    """The books record what curators were sent. Only the holder of `curator_lock` changes them."""

    day: date | None = None  # which the next four count
    calls: int = 0
    old_calls: int = 0
    characters: int = 0
    refused: int = 0  # operations that failed a check
    failures: dict[str, Failure] = {}  # by curator
    read: dict[str, str] = {}  # each log's digest when none of it was left, by its path's key
    tries: dict[str, int] = {}  # the failed requests that a log was part of, likewise
    judged_review: datetime | None = None  # the last review whose pairs were judged
    runs: int = 0  # that came to their end


class Waiting(Struct, frozen=True):
    """A waiting log is one that has changed since a curator last read it."""

    file: CachedFile
    day: date
    curator: str
    changed: datetime  # when the log or its transcript was last written
    is_old: bool
    held: Held | None  # for a conversation that this device has captured


class Standing(Struct, frozen=True):
    """These are the curator's figures, as `status --json` gives them."""

    use: str
    waiting: int  # conversations and logs, and one for the pairs of a review
    calls_today: int
    calls_per_day: int
    characters_today: int
    refused_today: int


def _folder(ws: Workspace) -> Path:
    return ws.folders.state / "curator"


def curator_lock(ws: Workspace) -> Lock:
    """Return the lock that keeps two processes from sending the same work."""
    return Lock(_folder(ws) / "curator.lock")


def load_books(ws: Workspace) -> Books:
    """Load the books, with today's counts and the failures that still apply."""
    books = storage.load(_folder(ws) / "books.json", Books) or Books()
    if books.day != ws.today():
        books.day = ws.today()
        books.calls = books.old_calls = books.characters = books.refused = 0
    digest = _settings_digest(ws)
    books.failures = {name: f for name, f in books.failures.items() if f.settings == digest}
    return books


def save_books(ws: Workspace, books: Books) -> None:
    """Store the books."""
    storage.save(_folder(ws) / "books.json", books)


def note_failure(ws: Workspace, books: Books, curator: str, message: str) -> None:
    """Record that a curator has failed once more."""
    count = books.failures[curator].count + 1 if curator in books.failures else 1
    books.failures[curator] = Failure(message, ws.now(), count, _settings_digest(ws))


def rest_left(ws: Workspace, books: Books, curator: str) -> float:
    """Return the seconds for which the daemon still leaves a curator alone that has failed."""
    failure = books.failures.get(curator)
    if failure is None or failure.at > ws.now():  # the clock has been set back
        return 0
    return max((failure.retry - ws.now()).total_seconds(), 0)


def calls_left(ws: Workspace, books: Books) -> int:
    """Return how many calls today's limit still allows."""
    return max(ws.settings.curator.calls_per_day - books.calls, 0)


def old_calls_left(ws: Workspace, books: Books) -> int:
    """Return how many calls the daemon may still spend on old conversations today."""
    share = ws.settings.curator.calls_per_day // _OLD_SHARE
    return min(max(share - books.old_calls, 0), calls_left(ws, books))


def _quiet_time(ws: Workspace, books: Books) -> timedelta:
    """Return how long a conversation must have rested. It grows so that the calls last the day."""
    settings = ws.settings.curator
    spent = max(books.calls - books.old_calls - _UNHURRIED_CALLS, 0)
    factor = 1 + _LONGEST_QUIET * spent / max(settings.calls_per_day, spent, 1)
    return timedelta(seconds=settings.quiet_seconds * factor)


def read_marks(ws: Workspace, log: str) -> set[str]:
    """Return the marks of the turns and blocks that were read in the log with this ID."""
    return storage.load(_folder(ws) / "read" / f"{log}.json", set[str]) or set()


def add_read_marks(ws: Workspace, log: str, marks: Iterable[str]) -> None:
    """Record that these turns or blocks of a log have been read."""
    storage.save(_folder(ws) / "read" / f"{log}.json", sorted({*read_marks(ws, log), *marks}))


def _settings_digest(ws: Workspace) -> str:
    return short_hash(repr(ws.settings.curator))


def _curator_for(settings: Curator, agent: str | None) -> str:
    """Return who may read a conversation with this agent, or with None anything else; or "off"."""
    return agent if settings.use == "agent" and agent in CURATING_AGENTS else settings.named


def waiting_logs(ws: Workspace, books: Books) -> list[Waiting]:
    """Return the logs that wait, oldest first."""
    if ws.settings.curator.use == "off":
        return []
    since = None if other_writer(ws) else ws.state().since or ws.now()
    found = []
    for file in ws.files.of_kind(FileKind.LOG):
        if books.read.get(path_key(file.path)) == file.digest or _NOT_READ.search(file.path):
            continue
        if one := _waiting(ws, file, since):
            found.append(one)
    return sorted(found, key=lambda one: (one.day, one.changed))


def due_in(ws: Workspace, books: Books, one: Waiting) -> float:
    """Return the seconds until the daemon may send a waiting log; infinity if that is unknown."""
    left = old_calls_left(ws, books) if one.is_old else calls_left(ws, books)
    filed = ws.ledger.log_at(one.file.path)
    if not left or filed is None or filed.digest != one.file.digest:
        return inf
    quiet = _quiet_time(ws, books) - abs(ws.now() - one.changed)  # a clock may be ahead
    return max(quiet.total_seconds(), rest_left(ws, books, one.curator))


def is_off(ws: Workspace, file: CachedFile, held: Held | None) -> bool:
    """Tell whether a log comes from a folder that is switched off now, or may come from one."""
    if held and held.folder:
        return reach.is_off(ws.settings, Path(held.folder))
    if not ws.settings.agents.off:
        return False
    return is_project_off(ws, reach.everything(ws).project_of_log(file.path))


def is_project_off(ws: Workspace, project: str | None) -> bool:
    """Tell whether a folder of this project is switched off."""
    folders = ProjectNames(ws).folders_of(project) if project and ws.settings.agents.off else ()
    return any(reach.is_off(ws.settings, folder) for folder in folders)


def _waiting(ws: Workspace, file: CachedFile, since: datetime | None) -> Waiting | None:
    """Return a changed log if it waits. `since` is when hippod began to write here."""
    held = held_conversation(ws.folders.state, file.path)
    imported = _IMPORTED.search(file.path)
    needs_consent = imported or (held and held.is_imported)
    if (needs_consent and not ws.settings.curator.imports) or (imported and not imported[1]):
        return None
    curator = _curator_for(ws.settings.curator, held.agent if held else None)
    if curator == "off" or file.day is None or is_off(ws, file, held):
        return None
    changed = _written(Path(held.transcript)) if held else None
    changed = changed or _written(ws.layout.locate(file.path))
    if changed is None:
        return None
    age = ws.today() - file.day
    if held is None:
        # The device that captured a conversation curates it, and the writer all other logs.
        if since is None or _is_captured(ws, file):
            return None
        if age.days > ws.settings.short_term.days and changed < since:
            return None  # it was in the vault before hippod, and is no new log
    return Waiting(file, file.day, curator, changed, age > _FRESH, held)


def _is_captured(ws: Workspace, file: CachedFile) -> bool:
    """Tell by its title whether capture wrote a log, on another device or under another name."""
    return any(file.topic == ws.say("log.conversation", agent=a.title) for a in AGENTS.values())


def _written(path: Path) -> datetime | None:
    with suppress(OSError, ValueError, OverflowError):
        return datetime.fromtimestamp(path.stat().st_mtime, UTC)
    return None


def standing(ws: Workspace) -> tuple[Standing, list[Problem]]:
    """Return the curator's figures and problems. The cache is taken as it is."""
    books, settings = load_books(ws), ws.settings.curator
    is_on = settings.use != "off"
    waiting = read(ws, lambda: waiting_count(ws, books), Look.NOWHERE) if is_on else 0
    figures = Standing(
        settings.use, waiting, books.calls, settings.calls_per_day, books.characters, books.refused
    )
    return figures, problems_of(ws, books, waiting)


def waiting_count(ws: Workspace, books: Books) -> int:
    """Count the logs that wait, and the pairs of a review as one."""
    return len(waiting_logs(ws, books)) + review_waits(ws, books)


def review_waits(ws: Workspace, books: Books) -> bool:
    """Tell whether there has been a review whose pairs the named curator has yet to see."""
    if ws.settings.curator.named == "off" or other_writer(ws):
        return False
    return ws.state().last_review not in (None, books.judged_review)


def work_due_in(ws: Workspace) -> float:
    """Return the seconds until a run in the background would find work; infinity if unknown."""
    books = load_books(ws)
    times = [due_in(ws, books, one) for one in waiting_logs(ws, books)]
    if review_waits(ws, books) and calls_left(ws, books):
        times.append(rest_left(ws, books, ws.settings.curator.named))
    return min(times, default=inf)


def problems_of(ws: Workspace, books: Books, waiting: int) -> list[Problem]:
    """Name what keeps the waiting work from being done."""
    if not waiting:
        return []
    messages = []
    for curator, failure in books.failures.items():
        again = "The work waits and is tried again later, or now with `hippod curate`."
        messages.append(f"The curator ({curator}) failed. {failure.message} {again}")
    if not calls_left(ws, books):
        limit = ws.settings.curator.calls_per_day
        cause = f"The curator has reached its daily limit of {limit} calls, so work waits."
        messages.append(f"{cause} It goes on tomorrow, or raise `curator.calls_per_day`.")
    return [Problem(ws.layout.sessions, message) for message in messages]


def keep_environment(ws: Workspace) -> None:
    """Store this shell's PATH and the agents' folders, which a service lacks. Never a key."""
    names = ["PATH", *sorted(folder_variables())]
    kept = {name: os.environ[name] for name in names if os.environ.get(name)}
    storage.save(_folder(ws) / "environment.json", kept)


def restore_environment(ws: Workspace) -> None:
    """Add what was stored to this process's environment, whose own values come first."""
    kept = storage.load(_folder(ws) / "environment.json", dict[str, str]) or {}
    folders = [*os.get_exec_path(), *kept.get("PATH", "").split(os.pathsep)]
    folders.append(str(Path.home() / ".local" / "bin"))  # where the agents' installers put them
    for name, value in kept.items():
        os.environ.setdefault(name, value)
    os.environ["PATH"] = os.pathsep.join(dict.fromkeys(filter(os.path.isabs, folders)))
