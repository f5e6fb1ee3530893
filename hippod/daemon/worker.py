"""The daemon's one working loop. Watcher and scheduler only leave messages for it."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import Enum, auto
from queue import Empty, SimpleQueue
from typing import Any

from apscheduler.schedulers.background import BackgroundScheduler
from structlog.stdlib import BoundLogger

from hippod import storage
from hippod.actions.core.opening import Options
from hippod.actions.core.workspace import Clock, Workspace, system_clock
from hippod.agents import inbox
from hippod.daemon import sd_notify
from hippod.daemon.debounce import Debounce
from hippod.daemon.jobs import Jobs
from hippod.daemon.service_log import open_log
from hippod.daemon.watcher import Watcher
from hippod.errors import HippodError, RefusedError
from hippod.guard import vendor
from hippod.model import Problem
from hippod.vault import listing
from hippod.vault.layout import open_layout
from hippod.vault.lock import LockBusyError
from hippod.vault.state import HEALTH_FILE, DaemonHealth

CHECK_SECONDS = 2.0  # between looks at the watcher, the settings and the hooks' inbox
_TICK_SECONDS = 60  # cron's own resolution
_INDEX_QUIET, _INDEX_LONGEST = 0.012, 0.2  # enough for the events of one save to arrive
_SETTLE_LONGEST = 5  # times the quiet time, so a log that never rests is still filed
_RETRY_SECONDS = (2.0, 60.0)  # first and longest wait after a failure
_UNWATCHED_RESCAN_SECONDS = 10.0
_CLOCK_JUMP_SECONDS = 30.0  # between wall clock and running time: a sleep, or the clock was set
_IDLE_SECONDS = 5.0  # then the vendor rules are let go
_START_PATIENCE = 0.5  # `status` takes the lock for an instant to see whether it is free


class _Signal(Enum):
    TICK = auto()
    STOP = auto()


class _Stopped(BaseException):
    """Leaves a long pass between two files; its transaction is rolled back."""


class Daemon:
    def __init__(self, options: Options, clock: Clock = system_clock) -> None:
        self._options = options
        self._clock = clock
        self._messages: SimpleQueue[str | _Signal | None] = SimpleQueue()
        self._stopping = False
        self._settings_stamp = self._stamp_of_settings()
        self._settings_problem: Problem | None = None
        self._ws = options.open(self._keep_alive, clock)
        self._log: BoundLogger = open_log(self._ws.folders.logs)
        self._jobs = Jobs(self._ws, self._log)
        self.watcher = Watcher(self._ws.layout, self._messages.put)
        self._to_index = Debounce(_INDEX_QUIET, _INDEX_LONGEST)
        self._to_file = self._settling()
        self._restarts = 0
        self._health: DaemonHealth | None = None
        self._retry = _RETRY_SECONDS[0]
        self._tick_waiting = False
        self._next_check = self._next_rescan = self._next_ping = self._last_work = 0.0
        self._clock_offset = self._wall_clock_offset()

    def run(self) -> None:
        try:
            with self._ws.daemon_lock.held(_START_PATIENCE):
                self._serve()
        except LockBusyError as busy:
            cause = f"hippod is already running for this vault, with pid {busy.holder}."
            raise RefusedError(cause, "Stop that one first.") from None

    def stop(self) -> None:
        """Safe from a signal handler and from any thread."""
        self._stopping = True
        self._messages.put(_Signal.STOP)

    def _serve(self) -> None:
        scheduler = BackgroundScheduler(timezone="UTC")
        # One plain interval; what is due is worked out from the last runs, as anacron does.
        scheduler.add_job(
            self._messages.put,
            "interval",
            [_Signal.TICK],
            seconds=_TICK_SECONDS,
            misfire_grace_time=None,
            coalesce=True,
        )
        self.watcher.start()
        scheduler.start()
        self._publish_health()
        sd_notify.notify("READY=1")
        self._log.info("started", vault=str(self._ws.layout.root), pid=os.getpid())
        self._messages.put(_Signal.TICK)
        try:
            with suppress(_Stopped):
                while not self._stopping:
                    self._step()
        finally:
            sd_notify.notify("STOPPING=1")
            scheduler.shutdown(wait=False)
            self.watcher.stop()
            self._ws.close()
            vendor.release()
        self._log.info("stopped")

    def _step(self) -> None:
        self._ping()
        self._receive(
            min(self._to_index.due, self._to_file.due, self._next_check, self._next_rescan)
        )
        now = time.monotonic()
        if self._stopping:
            return
        if now >= self._next_check:
            self._check(now)
        if now >= self._next_rescan:
            self._rescan(now)
        if now >= self._to_index.due:
            self._jobs.index(self._to_index.take())
            self._last_work = now
        if now >= self._to_file.due:
            self._file()
        if self._tick_waiting:
            self._tick_waiting = False
            self._jobs.run_due()
        self._publish_health()

    def _receive(self, until: float) -> None:
        with suppress(Empty):
            message = self._messages.get(timeout=max(until - time.monotonic(), 0))
            self._note(message)
            for _ in range(self._messages.qsize()):
                self._note(self._messages.get_nowait())

    def _note(self, message: str | _Signal | None) -> None:
        if isinstance(message, _Signal):
            self._tick_waiting = True
        else:
            self._to_index.add(message, time.monotonic())
            self._to_file.add(message, time.monotonic())

    def _file(self) -> None:
        finished = self._jobs.file(self._to_file.take())
        self._last_work = time.monotonic()
        if finished:
            self._retry = _RETRY_SECONDS[0]
            self._jobs.failures.pop("index", None)
        else:
            self._next_rescan = min(self._next_rescan, self._last_work + self._retry)
            self._retry = min(self._retry * 2, _RETRY_SECONDS[1])

    def _rescan(self, now: float) -> None:
        seconds = self._ws.settings.watch.rescan_seconds
        if self.watcher.problem:
            self.watcher.start()
            seconds = min(seconds, _UNWATCHED_RESCAN_SECONDS)
        self._next_rescan = now + seconds
        self._to_index.add_everything(now)
        self._to_file.add_everything(now)

    def _check(self, now: float) -> None:
        self._next_check = now + min(CHECK_SECONDS, sd_notify.watchdog_interval() or CHECK_SECONDS)
        if self._stamp_of_settings() != self._settings_stamp or self._jobs.failures:
            self._reload()
        if self.watcher.has_moved() or self.watcher.has_died():
            self._restart_watcher()
        offset = self._wall_clock_offset()
        if abs(offset - self._clock_offset) > _CLOCK_JUMP_SECONDS:
            self._log.info("woke, or the clock was set")
            self._next_rescan, self._tick_waiting = now, True
        self._clock_offset = offset
        if self._ws.settings.agents.capture and inbox.has_notes(self._ws.folders.state):
            self._jobs.capture()
        if now - self._last_work > _IDLE_SECONDS:
            vendor.release()

    def _restart_watcher(self) -> None:
        if self.watcher.has_died():
            self._restarts += 1
            self._log.warning("watcher restarted", restarts=self._restarts)
        self._reload()  # a folder that has come back may be in another language
        self.watcher.start()
        self._next_rescan = 0.0

    def _reload(self) -> None:
        """Bad settings are named, and the last good ones stay in force."""
        self._settings_stamp, old = self._stamp_of_settings(), self._ws
        try:
            settings = self._options.settings()
        except HippodError as error:
            message = f"{error} The last good settings stay in force."
            if self._settings_problem != (
                problem := Problem(str(self._options.config_file), message)
            ):
                self._log.error("settings refused", message=message)
            self._settings_problem = problem
            return
        self._settings_problem = None
        with suppress(HippodError):  # the vault is away; the next pass says so
            if settings != old.settings or open_layout(old.layout.root, settings) != old.layout:
                self._switch(
                    Workspace(old.layout.root, settings, self._clock, progress=self._keep_alive)
                )

    def _switch(self, ws: Workspace) -> None:
        self._ws.close()
        self._ws = self._jobs.ws = ws
        self.watcher.stop()
        self.watcher = Watcher(ws.layout, self._messages.put)
        self.watcher.start()
        self._to_file = self._settling()
        self._next_rescan, self._tick_waiting = 0.0, True
        self._log.info("settings reloaded")

    def _settling(self) -> Debounce:
        quiet = max(self._ws.settings.watch.settle_seconds, _INDEX_QUIET)
        return Debounce(quiet, quiet * _SETTLE_LONGEST)

    def _publish_health(self) -> None:
        found = (self._settings_problem, self.watcher.problem, *self._jobs.failures.values())
        problems = tuple(dict.fromkeys(filter(None, found)))
        health = DaemonHealth(self.watcher.problem is None, self._restarts, problems)
        if health != self._health:
            with suppress(OSError):  # a full disk; the next step tries again
                storage.save(self._ws.folders.state / HEALTH_FILE, health)
                self._health = health

    def _keep_alive(self, _label: str, items: Sequence[Any]) -> Iterator[Any]:
        for item in items:
            if self._stopping:
                raise _Stopped
            self._ping()
            yield item

    def _ping(self) -> None:
        interval = sd_notify.watchdog_interval()
        if interval and time.monotonic() >= self._next_ping:
            self._next_ping = time.monotonic() + interval / 2
            sd_notify.notify("WATCHDOG=1")

    def _stamp_of_settings(self) -> str:
        try:
            return listing.stamp(os.stat(self._options.config_file))
        except OSError:
            return ""

    def _wall_clock_offset(self) -> float:
        return self._clock().timestamp() - time.monotonic()
