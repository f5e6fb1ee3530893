"""Keep the daemon's time: tick for the schedule, wait for quiet, and answer systemd's watchdog."""

import os
import socket
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from math import inf

from apscheduler.schedulers.background import BackgroundScheduler

from hippod.memory.workspace import Clock

TICK_SECONDS = 60.0  # cron's own resolution
_JUMP_SECONDS = 30.0  # smaller corrections change nothing that a schedule can express
_MAX_PATHS = 500  # past this, looking at everything is quicker than looking at each
_MICROSECONDS = 1_000_000


class Ticker:
    """A ticker calls `tick` once a minute from another thread. Missed calls become one."""

    def __init__(self, clock: Clock, tick: Callable[[], None]) -> None:
        self._clock = clock
        self._tick = tick
        self._offset = self._current_offset()
        self._scheduler = BackgroundScheduler(timezone="UTC")  # a POSIX rule in `TZ` crashes it

    @contextmanager
    def running(self) -> Iterator[None]:
        """Tick for as long as the block runs."""
        self._scheduler.start()
        self._schedule()
        try:
            yield
        finally:
            self._scheduler.shutdown(wait=False)

    def follow_clock(self) -> bool:
        """Tell whether the machine slept or its clock was set since the last call.

        If so, the ticks start anew. The scheduler waits for a time of day, so after the clock
        went back by a year, its next tick would be a year away.
        """
        before, self._offset = self._offset, self._current_offset()
        has_jumped = abs(self._offset - before) > _JUMP_SECONDS
        if has_jumped:
            self._schedule()
        return has_jumped

    def _schedule(self) -> None:
        self._scheduler.remove_all_jobs()
        self._scheduler.add_job(
            self._tick, "interval", seconds=TICK_SECONDS, misfire_grace_time=None, coalesce=True
        )

    def _current_offset(self) -> float:
        return self._clock().timestamp() - time.monotonic()


class Debounce:
    """A debounce collects changed paths until none has come for `quiet` seconds.

    It is `due` then, or `longest` seconds after the first path if that is sooner.
    """

    def __init__(self, quiet: float, longest: float) -> None:
        self._quiet = quiet
        self._longest = longest
        self._paths: set[str] | None = set()  # None stands for everything
        self._first = self.due = inf

    def add(self, path: str | None, now: float) -> None:
        """Note a changed path, or with None that anything may have changed."""
        if path is None or self._paths is None or len(self._paths) >= _MAX_PATHS:
            self._paths = None
        else:
            self._paths.add(path)
        self._first = min(self._first, now)
        self.due = min(now + self._quiet, self._first + self._longest)

    def add_everything(self, now: float) -> None:
        """Ask for a look at everything, at once unless a save is still settling."""
        self._paths = None
        self.due = now if self.due == inf else self.due

    def take(self) -> Collection[str] | None:
        """Return the collected paths, or None for everything, and start collecting anew."""
        paths, self._paths = self._paths, set()
        self._first = self.due = inf
        return paths


class Heartbeat:
    """The heartbeat tells systemd's watchdog that the working loop still makes headway."""

    def __init__(self) -> None:
        self.due = 0.0

    def beat(self) -> None:
        """Send a sign of life if one is due. This is cheap enough to call for every file."""
        now = time.monotonic()
        if now < self.due:
            return
        interval = watchdog_interval()
        self.due = now + interval / 2 if interval else inf  # half, since a step may overrun
        if interval:
            notify("WATCHDOG=1")


def notify(state: str) -> None:
    """Send systemd a state such as `READY=1`. This never raises and never waits."""
    address = os.environ.get("NOTIFY_SOCKET", "")
    if not address.startswith(("/", "@")):
        return
    if address.startswith("@"):  # a name in Linux's abstract namespace
        address = "\0" + address[1:]
    with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.setblocking(False)
        channel.sendto(state.encode("utf-8", "replace"), address)


def watchdog_interval() -> float | None:
    """Return half of systemd's watchdog limit in seconds, or None if it has set none."""
    if os.environ.get("WATCHDOG_PID", "") not in ("", str(os.getpid())):
        return None
    try:
        limit = int(os.environ.get("WATCHDOG_USEC", "")) / _MICROSECONDS
    except (ValueError, OverflowError):
        return None
    return limit / 2 if limit > 0 else None
