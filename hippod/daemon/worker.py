"""Run the daemon's one working loop, and open its log.

The watcher and the ticker run in other threads, and only leave messages for the loop. The log holds
IDs, paths and counts, never text from a note; so no exception's own message is logged.
"""

import logging
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import Enum, auto
from logging.handlers import RotatingFileHandler
from math import inf
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import structlog
from structlog.stdlib import BoundLogger, ProcessorFormatter
from structlog.typing import Processor

from hippod.agents import activity
from hippod.agents.activity import TranscriptFinder
from hippod.base import storage
from hippod.base.errors import HippodError, RefusedError
from hippod.base.storage import LockBusyError
from hippod.daemon import timing
from hippod.daemon.answering import Answering, CommandAnswerer
from hippod.daemon.jobs import CuratorProcess, Jobs
from hippod.daemon.timing import Debounce, Heartbeat, Ticker
from hippod.daemon.watcher import LiveSettings, Watcher
from hippod.guard import vendor
from hippod.memory.workspace import Clock, Options, Workspace, system_clock
from hippod.vault import devices
from hippod.vault.devices import HEALTH_FILE, DaemonHealth
from hippod.vault.layout import detect_language, open_layout

LOG_FILE = "hippod.jsonl"
_LOG_BYTES, _OLD_LOGS = 1_000_000, 3
CHECK_SECONDS = 2.0  # between looks at the watcher, the settings, the clock and the hooks' inbox
FIRST_RETRY_SECONDS = 2.0  # after a failure; it doubles with each further one
_LAST_RETRY_SECONDS = 60.0
_INDEX_QUIET, _INDEX_LONGEST = 0.012, 0.2  # enough for the events of one save to arrive
_SETTLE_LONGEST = 5  # times the quiet time, so a log that never rests is still filed
_UNWATCHED_RESCAN_SECONDS = 10.0  # while rescans are the only way to notice a save
FINDING_SECONDS = 10.0  # between looks for transcripts that no hook has noted
_IDLE_SECONDS = 5.0  # then the vendor rules are let go
_START_PATIENCE = 0.5  # `status` takes the lock for an instant to see whether it is free


class _Signal(Enum):
    """A signal is a message to the loop that is not a changed path."""

    TICK = auto()
    STOP = auto()


class _Stopped(BaseException):
    """This is raised between two files to leave a long pass, whose transaction is rolled back."""


class Daemon:
    """The daemon keeps one vault: it files what is saved, and runs what is due."""

    def __init__(
        self,
        options: Options,
        clock: Clock = system_clock,
        answer_command: CommandAnswerer | None = None,
    ) -> None:
        self._clock = clock
        self._answer_command = answer_command
        self._messages: SimpleQueue[str | _Signal | None] = SimpleQueue()
        self._settings = LiveSettings(options)
        self._root = options.root(self._settings.current)
        self._heartbeat = Heartbeat()
        self._ticker = Ticker(clock, lambda: self._messages.put(_Signal.TICK))
        self._ws = self._open_workspace()
        self._log = _open_log(self._ws.folders.logs)
        self._jobs = Jobs(self._ws, self._log, self._keep_alive)
        self._curator = CuratorProcess(options)
        self._answering = self._new_answering()
        self.watcher = Watcher(self._ws.layout, self._messages.put)
        self._to_index = Debounce(_INDEX_QUIET, _INDEX_LONGEST)
        self._to_file = self._new_debounce()
        self._finder = TranscriptFinder()
        self._stopping = False
        self._resting = False  # the loop is idle, and no save waits to be filed
        self._schedule_due = True
        self._restarts = 0
        self._health: DaemonHealth | None = None
        self._retry = FIRST_RETRY_SECONDS
        self._next_check = self._next_finding = self._next_rescan = self._last_work = 0.0

    def run(self) -> None:
        """Work until `stop` is called. Raise RefusedError if the vault has a daemon already."""
        try:
            with self._ws.daemon_lock.held(_START_PATIENCE):
                self._serve()
        except LockBusyError as busy:
            cause = f"hippod is already running for this vault, with pid {busy.holder}."
            raise RefusedError(cause, "Stop that one first.") from None
        finally:
            for handler in self._log.handlers:
                with suppress(OSError):  # on a full disk, the last lines are lost
                    handler.close()

    def stop(self) -> None:
        """Ask the loop to end. This is safe from a signal handler and from any thread."""
        self._stopping = True
        self._messages.put(_Signal.STOP)

    def _serve(self) -> None:
        self.watcher.start()
        self._answering.start()
        self._publish_health()
        timing.notify("READY=1")  # before the first pass, which can take minutes
        self._log.info("started", vault=str(self._root), pid=os.getpid())
        try:
            with suppress(_Stopped), self._ticker.running():
                while True:
                    self._receive()
                    self._keep_alive()
                    self._step(time.monotonic())
        finally:
            timing.notify("STOPPING=1")
            self._curator.stop()
            self._answering.stop()
            self.watcher.stop()
            self._ws.close()
            vendor.release()
        self._log.info("stopped")

    def _receive(self) -> None:
        """Wait for a message or for the next timer, and take in all that has arrived."""
        timers = (self._to_index.due, self._to_file.due, self._next_check, self._next_rescan)
        wait = min(*timers, self._heartbeat.due) - time.monotonic()
        self._resting = wait > 0 and self._to_file.due == inf and not self._jobs.failures
        with suppress(Empty):
            first = self._messages.get(timeout=max(wait, 0))
            self._resting = False
            self._note(first)
            for _ in range(self._messages.qsize()):
                self._note(self._messages.get_nowait())
        self._resting = False

    def _is_current(self) -> bool:
        """Tell, in any thread, whether the watcher works and all that it has reported is cached."""
        watcher = self.watcher
        is_watching = not (watcher.problem or watcher.has_died() or watcher.has_moved())
        return is_watching and self._messages.empty() and self._resting

    def _note(self, message: str | _Signal | None) -> None:
        if isinstance(message, _Signal):
            self._schedule_due = True
        else:
            self._to_index.add(message, time.monotonic())
            self._to_file.add(message, time.monotonic())

    def _step(self, now: float) -> None:
        """Do each piece of work whose time has come."""
        if now >= self._next_check:
            self._check(now)
        if now >= self._next_rescan:
            self._rescan(now)
        if now >= self._to_index.due:
            self._jobs.index(self._to_index.take())
            self._last_work = time.monotonic()
        if now >= self._to_file.due:
            self._file()
        if self._schedule_due:
            self._schedule_due = False
            self._jobs.scan()  # first, so that the review's report has its findings
            self._jobs.review()
            self._curator.look_soon(self._ws)
        self._publish_health()

    def _file(self) -> None:
        """File what has settled. If that fails, try again later, after ever longer pauses."""
        had_failed = bool(self._jobs.failures)
        finished = self._jobs.sync(self._to_file.take())
        self._last_work = time.monotonic()
        self._curator.look_soon(self._ws)
        if finished:
            self._retry = FIRST_RETRY_SECONDS
            self._schedule_due |= had_failed  # the same fault may have held up the schedule
        else:
            self._next_rescan = min(self._next_rescan, self._last_work + self._retry)
            self._retry = min(self._retry * 2, _LAST_RETRY_SECONDS)

    def _rescan(self, now: float) -> None:
        self._follow_settings_and_layout()
        if self.watcher.problem:
            self.watcher.start()
        self._next_rescan = now + self._ws.settings.watch.rescan_seconds
        self._to_file.add_everything(now)  # filing indexes too, so one walk is enough

    def _check(self, now: float) -> None:
        """Look at all that sends no message: settings, watcher, clock, agents and curator."""
        self._next_check = now + CHECK_SECONDS
        self._check_settings()
        self._check_watcher(now)
        if self._jobs.failures:
            self._follow_settings_and_layout()  # a vault that is missing may have been moved
        if self._ticker.follow_clock():
            self._log.info("woke, or the clock was set")
            self._next_rescan, self._schedule_due = now, True
        if now >= self._next_finding:
            self._next_finding = now + FINDING_SECONDS
            self._finder.look(self._ws)
            if self._ws.settings.agents.follow:
                self._jobs.follow()
        if self._ws.settings.agents.capture and activity.has_notes(self._ws.folders.state):
            self._jobs.capture()
        if self._ws.settings.curator.use == "off":
            self._curator.stop()
        elif now >= self._curator.due:
            self._jobs.curate(self._curator)
        if now - self._last_work > _IDLE_SECONDS:
            vendor.release()

    def _check_settings(self) -> None:
        if self._settings.reload():
            if problem := self._settings.problem:
                self._log.error("settings refused", message=problem.message)
            self._follow_settings_and_layout()

    def _check_watcher(self, now: float) -> None:
        if self.watcher.has_died():
            self._restarts += 1
            self._log.warning("watcher restarted", restarts=self._restarts)
        if self.watcher.has_died() or self.watcher.has_moved():
            self._follow_settings_and_layout()  # a folder that is back may be in another language
            self.watcher.start()
            self._note(None)  # it may still be filling up, so it gets the settle time
        if self.watcher.problem:
            self._next_rescan = min(self._next_rescan, now + _UNWATCHED_RESCAN_SECONDS)

    def _follow_settings_and_layout(self) -> None:
        """Open the vault anew if its settings, its place or its names have changed."""
        with suppress(HippodError, OSError):  # the vault is away; the next pass says so
            self._root = devices.moved_to(self._ws.folders, self._root)
            if self._settings.current != self._ws.settings or self._layout_has_changed():
                self._switch_to(self._open_workspace())

    def _layout_has_changed(self) -> bool:
        """Tell whether the vault's names have changed.

        A folder without any of the method's names is half restored, not newly English.
        """
        settings = self._ws.settings
        differs = open_layout(self._root, settings) != self._ws.layout
        return differs and detect_language(self._root, settings) is not None

    def _open_workspace(self) -> Workspace:
        return Workspace(self._root, self._settings.current, self._clock, progress=self._progress)

    def _switch_to(self, ws: Workspace) -> None:
        self._ws.close()
        self._ws = self._jobs.ws = ws
        self._answering.stop()
        self._answering = self._new_answering()
        self._answering.start()
        self.watcher.stop()
        self.watcher = Watcher(ws.layout, self._messages.put)
        self.watcher.start()
        self._to_file = self._new_debounce()
        self._next_rescan, self._schedule_due = 0.0, True
        self._log.info("settings reloaded")

    def _new_answering(self) -> Answering:
        return Answering(
            self._ws, self._clock, self._log, self._is_current, self._answer_command, self.stop
        )

    def _new_debounce(self) -> Debounce:
        quiet = max(self._ws.settings.watch.settle_seconds, _INDEX_QUIET)
        return Debounce(quiet, quiet * _SETTLE_LONGEST)

    def _publish_health(self) -> None:
        """Store what `status` shows about the daemon, whenever that has changed."""
        found = [self._settings.problem, self.watcher.problem, self._answering.problem]
        found += self._jobs.failures.values()
        problems = tuple(dict.fromkeys(filter(None, found)))
        health = DaemonHealth(self.watcher.problem is None, self._restarts, problems)
        if health != self._health:
            with suppress(OSError):  # a full disk; the next step tries again
                storage.save(self._ws.folders.state / HEALTH_FILE, health)
                self._health = health

    def _progress(self, _label: str, items: Sequence[Any]) -> Iterator[Any]:
        for item in items:
            self._keep_alive()
            yield item

    def _keep_alive(self) -> None:
        """Send a sign of life, or break the work off if the daemon is stopping."""
        if self._stopping:
            raise _Stopped
        self._heartbeat.beat()


def _open_log(folder: Path) -> BoundLogger:
    """Return a logger that writes readable lines to standard error, and JSON to `folder`."""
    logging.raiseExceptions = False  # a full disk must not print a traceback for every line
    logger = logging.Logger("hippod")
    file = RotatingFileHandler(
        storage.private_folder(folder) / LOG_FILE,
        maxBytes=_LOG_BYTES,
        backupCount=_OLD_LOGS,
        encoding="utf-8",
        errors="backslashreplace",  # a file's name need not be text
    )
    readable = structlog.dev.ConsoleRenderer(
        colors=sys.stderr.isatty(), exception_formatter=structlog.dev.plain_traceback
    )
    _attach(logger, file, structlog.processors.JSONRenderer(ensure_ascii=False))
    _attach(logger, logging.StreamHandler(sys.stderr), readable)
    for library in ("apscheduler", "watchdog"):  # what matters of theirs is reported in our words
        logging.getLogger(library).handlers = [logging.NullHandler()]
    processors: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="%Y-%m-%dT%H:%M:%S%z", utc=False),
        ProcessorFormatter.wrap_for_formatter,
    ]
    log: BoundLogger = structlog.wrap_logger(logger, processors, BoundLogger).bind()
    return log


def _attach(logger: logging.Logger, handler: logging.Handler, renderer: Processor) -> None:
    steps = [ProcessorFormatter.remove_processors_meta, renderer]
    handler.setFormatter(ProcessorFormatter(processors=steps))
    logger.addHandler(handler)
