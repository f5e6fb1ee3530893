"""Query the cache once it has the files' changes, and never wait for a writer to finish.

A reader takes the vault's lock only to take in changes. While another process has the lock, it
works on a copy of the cache, or makes do with what was last committed.
"""

import errno
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import TypeVar

from hippod.base import channel
from hippod.base.storage import LockBusyError
from hippod.cache import database
from hippod.cache.files import CachedFile
from hippod.memory.intake import Scope, cache_identity, count_changes, refresh
from hippod.memory.workspace import PATIENCE_SECONDS, CacheError, Workspace
from hippod.vault import listing

R = TypeVar("R")

_LOCK_SECONDS = 0.1  # then a reader does without the lock
_ANSWER_SECONDS = 0.03  # then it is quicker to look than to wait for the daemon
_FEW_FILES = 50  # more have most likely come from the import that holds the lock
_RECENT_LOGS = 20
_LOGS_READ_PROMPTLY = 100
_WRITING_DENIED = (errno.EROFS, errno.EACCES, errno.EPERM)
# For each cache, the stamps of the logs' folders when this process last found no file changed.
_LISTED: dict[Path, list[str]] = {}


class Look(Enum):
    """This says at which files a reader looks before its query."""

    NOWHERE = auto()  # it has just looked
    UNWATCHED = auto()  # at all but the old logs, if a daemon is watching those
    EVERYWHERE = auto()


def read(ws: Workspace, query: Callable[[], R], look: Look = Look.UNWATCHED) -> R:
    """Take in what has changed, and return the query's result.

    Where hippod's own folders cannot be written, as in an agent's sandbox, it works on a copy.
    """

    def both() -> R:
        refresh(ws, _scope(ws, look))
        return query()

    if ws.in_action:
        return both()
    try:
        changes = 0
        with suppress(sqlite3.DatabaseError):  # a damaged cache is rebuilt under the lock
            if ws.open_as_it_is():
                with database.snapshot(ws.db):
                    if not (changes := _count_changes(ws, look)):
                        return query()
        return _read_changed(ws, both, query, changes)
    except CacheError:
        pass
    except OSError as error:
        if error.errno not in _WRITING_DENIED:
            raise
    return ws.run_on_a_copy(both)


def read_promptly(ws: Workspace, query: Callable[[], R]) -> R:
    """Read as `read` does, but do not wait for a large vault's first index.

    Until that exists, the query sees the memory files and the newest logs.
    """
    has_index = False
    with suppress(sqlite3.DatabaseError, OSError):
        has_index = ws.in_action or ws.open_as_it_is()
    if has_index:
        return read(ws, query)
    layout = ws.layout
    folders = {layout.sessions, *layout.log_folders}
    logs = [path for folder in folders for path, _ in listing.walk(layout, folder)]
    if len(logs) <= _LOGS_READ_PROMPTLY:
        return read(ws, query)
    logs.sort(key=lambda path: path.rpartition("/")[2])  # their names start with their dates
    newest = logs[-_LOGS_READ_PROMPTLY:]

    def on_the_newest() -> R:
        ws.files.mark_complete()  # only the copy, or `refresh` would read every file
        refresh(ws, [*layout.memory_files(), layout.project_pages, layout.briefs, *newest])
        return query()

    return ws.run_on_a_copy(on_the_newest)


def _read_changed(ws: Workspace, both: Callable[[], R], query: Callable[[], R], changes: int) -> R:
    """Refresh and query under the lock, but wait for it only while there is no index at all."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return ws.run(both, _LOCK_SECONDS)
        except LockBusyError as busy:
            with suppress(sqlite3.DatabaseError):
                if ws.open_as_it_is():
                    # Only a daemon hears of saves, so beside any other a reader takes them in.
                    if changes <= _FEW_FILES and busy.holder != ws.daemon_lock.holder():
                        return ws.run_on_a_copy(both)
                    with database.snapshot(ws.db):
                        return query()
            if time.monotonic() >= deadline:
                raise


def _count_changes(ws: Workspace, look: Look) -> int:
    """Count the changes. If there are none in any file, remember how the folders were."""
    if (scope := _scope(ws, look)) is not None:
        return count_changes(ws, scope)
    stamps = _folder_stamps(ws, ws.files.newest_logs(_RECENT_LOGS))
    changes = count_changes(ws, None)
    if not changes:
        _LISTED[ws.cache_file] = stamps
    return changes


def _scope(ws: Workspace, look: Look) -> Scope:
    """Return the files to look at.

    Memory, recent logs and new logs are looked for even beside a daemon, since it hears of a save
    a moment later, and on some network drives not at all.
    """
    if look is Look.NOWHERE:
        return ()
    if look is Look.EVERYWHERE or not _daemon_is_current(ws):
        return None
    layout, recent = ws.layout, ws.files.newest_logs(_RECENT_LOGS)
    if _may_have_other_logs(ws, recent):
        return None
    memory = [*layout.memory_files(), layout.project_pages, layout.briefs]
    return [*memory, *(log.path for log in recent)]


def _daemon_is_current(ws: Workspace) -> bool:
    if ws.current_cache:
        return ws.current_cache() == cache_identity(ws)
    socket = channel.socket_of(str(ws.layout.root))
    try:
        return channel.ask(socket, channel.CURRENT, b"", _ANSWER_SECONDS) == cache_identity(ws)
    except OSError:
        return False


def _may_have_other_logs(ws: Workspace, recent: list[CachedFile]) -> bool:
    """Tell whether a folder of logs has gained or lost a file since the last known save or look."""
    stamps = _folder_stamps(ws, recent)
    if all(stamps) and stamps == _LISTED.get(ws.cache_file):
        return False
    known = max((listing.changed_ns_in(log.stamp) for log in recent), default=0)
    try:
        return any(folder.stat().st_mtime_ns > known for folder in _log_folders(ws, recent))
    except OSError:
        return True


def _folder_stamps(ws: Workspace, recent: list[CachedFile]) -> list[str]:
    """Return the stamps of the logs' folders. An empty one says nothing of its folder."""
    try:
        return [listing.lasting_stamp(folder.stat()) for folder in _log_folders(ws, recent)]
    except OSError:
        return [""]


def _log_folders(ws: Workspace, recent: list[CachedFile]) -> list[Path]:
    folders = {ws.layout.sessions, *ws.layout.log_folders}
    folders.update(log.path.rpartition("/")[0] for log in recent)
    return [ws.layout.locate(folder) for folder in sorted(folders)]
