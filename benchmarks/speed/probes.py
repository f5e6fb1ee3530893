"""Read a program's processor time from outside, and describe the machine."""

import os
import platform
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path


def processor_seconds(action: Callable[[], object]) -> float:
    """Return the user and system time of the processes that an action runs and waits for."""
    before = os.times()
    action()
    after = os.times()
    user = after.children_user - before.children_user
    return user + after.children_system - before.children_system


def cpu_share(pid: int, seconds: float) -> float:
    """How much of one core the process and its descendants use over the coming seconds."""
    before = _cpu_nanoseconds(pid)
    time.sleep(seconds)
    used = sum(now - before.get(thread, 0) for thread, now in _cpu_nanoseconds(pid).items())
    return used / 1e9 / seconds


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{next(models, platform.machine())}, {len(os.sched_getaffinity(0))} cores, "
        f"{memory:.0f} GiB, {platform.system()} {platform.release()}, "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}, "
        f"load {os.getloadavg()[0]:.1f} at the start"
    )


def _cpu_nanoseconds(pid: int) -> dict[Path, int]:
    """By thread. The clock ticks in `stat` would be too coarse for a tenth of a percent."""
    files = (file for process in _family(pid) for file in process.glob("task/*/schedstat"))
    return {file: int(file.read_text().split()[0]) for file in files}


def _family(pid: int) -> Iterator[Path]:
    yield Path(f"/proc/{pid}")
    for child in _children(pid):
        yield from _family(child)


def _children(pid: int) -> Iterator[int]:
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):  # it has just ended
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                yield int(stat.parent.name)
