"""Notice changes to the vault's files and to the settings.

File events are only hints: the handler passes paths on, and the worker compares the files.
"""

import errno
import logging
import os
from collections.abc import Callable
from contextlib import suppress

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from hippod.base import system
from hippod.base.errors import HippodError
from hippod.base.model import Problem
from hippod.memory.workspace import Options
from hippod.vault import listing
from hippod.vault.devices import marker_path
from hippod.vault.layout import Layout, inside

# Without a filter, reading a file would raise events too, and the daemon would chase itself.
_WANTED: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]
_STOP_SECONDS = 2.0  # a thread that is stuck on a dead mount is left behind
_LIMIT_REACHED = (errno.ENOSPC, errno.EMFILE)
# A folder that appears once the limit is reached goes unwatched, with only a warning here.
_INOTIFY_LOG = logging.getLogger("watchdog.observers.inotify")


class Watcher(events.FileSystemEventHandler):
    """The watcher calls `changed` with each path in the vault that may have changed.

    `changed` gets None when anything may have changed.
    """

    def __init__(self, layout: Layout, changed: Callable[[str | None], None]) -> None:
        self._layout = layout
        self._changed = changed
        self._observer: BaseObserver | None = None
        self._roots: dict[str, tuple[int, int]] = {}
        self._names: dict[str, str] = {}  # the vault's name for each folder's real path
        self.problem: Problem | None = None

    def start(self) -> None:
        """Start watching anew. If the system refuses, `problem` says why."""
        self.stop()
        self._roots, self.problem = self._current_roots(), None
        self._names = {
            system.slashed(os.path.realpath(self._layout.locate(f))): f for f in self._roots
        }
        _INOTIFY_LOG.addFilter(self._notice_watch_limit)
        try:
            self._observer = Observer()
            for folder in self._names:
                self._observer.schedule(self, folder, recursive=True, event_filter=_WANTED)
            self._observer.start()
        except OSError as error:
            self.stop()
            self.problem = Problem(self._layout.memory, _cannot_watch(error))

    def stop(self) -> None:
        """Stop watching, without waiting long for a thread that is stuck."""
        _INOTIFY_LOG.removeFilter(self._notice_watch_limit)
        observer, self._observer = self._observer, None
        if observer:
            with suppress(RuntimeError, OSError):  # it never started, or its folder is gone
                observer.stop()
                observer.join(_STOP_SECONDS)

    def has_died(self) -> bool:
        """Tell whether a watching thread has ended, as an emitter does with its folder."""
        threads = (self._observer, *self._observer.emitters) if self._observer else ()
        return not all(thread.is_alive() for thread in threads)

    def has_moved(self) -> bool:
        """Tell whether a watched folder has appeared, gone, or been swapped for another."""
        return self._current_roots() != self._roots

    def dispatch(self, event: events.FileSystemEvent) -> None:
        """Pass on the paths of one event, except those of hippod's own bookkeeping."""
        if event.is_directory or isinstance(event, events.EventsLostEvent):
            self._changed(None)  # a folder that moves reports none of its files
            return
        for raw in filter(None, (event.src_path, event.dest_path)):
            path = self._name_of(system.slashed(os.fsdecode(raw)))
            if path == marker_path(self._layout):
                self._changed(None)
            elif not inside(path, self._layout.own) and not path.endswith(listing.TEMPORARY_SUFFIX):
                self._changed(path)

    def _notice_watch_limit(self, record: logging.LogRecord) -> bool:
        """Turn watchdog's warning about the limit on watches into a problem."""
        for error in record.args or ():
            if isinstance(error, OSError) and error.errno in _LIMIT_REACHED:
                self.problem = Problem(self._layout.memory, _cannot_watch(error))
        return True

    def _name_of(self, real: str) -> str:
        for folder, name in self._names.items():
            if inside(real, folder):
                return self._layout.name_of(name + real[len(folder) :])
        return self._layout.name_of(real)

    def _current_roots(self) -> dict[str, tuple[int, int]]:
        roots = {}
        for folder in listing.watched_folders(self._layout):
            with suppress(OSError):
                status = os.stat(self._layout.locate(folder))
                roots[folder] = (status.st_dev, status.st_ino)
        return roots


class LiveSettings:
    """These are a running daemon's settings. When they turn bad, the last good ones stay."""

    def __init__(self, options: Options) -> None:
        """Read the settings, and raise HippodError if they are bad from the start."""
        self._options = options
        self._stamp = self._current_stamp()
        self.current = options.settings()
        self.problem: Problem | None = None

    def reload(self) -> bool:
        """Read the settings again if their file has changed, and tell whether it had."""
        stamp = self._current_stamp()
        if stamp == self._stamp:
            return False
        self._stamp = stamp
        try:
            self.current, self.problem = self._options.settings(), None
        except HippodError as error:
            message = f"{error} The last good settings stay in force."
            self.problem = Problem(str(self._options.config_file), message)
        return True

    def _current_stamp(self) -> str:
        try:
            return listing.stamp(os.stat(self._options.config_file))
        except OSError:
            return ""


def _cannot_watch(error: OSError) -> str:
    message = "It cannot be watched ({}), so saves are noticed by rescans alone."
    if error.errno not in _LIMIT_REACHED:
        return message.format(error.strerror)
    remedy = "Raise `fs.inotify.max_user_watches` or `max_user_instances`."
    return message.format("the system's limit on watches is reached") + f" {remedy}"
