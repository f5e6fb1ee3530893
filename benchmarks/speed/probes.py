"""Ways to measure a program from outside, the same for hippod and for its peer."""

import json
import os
import platform
import sqlite3
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness import BenchmarkError, seconds_taken, wait_for
from benchmarks.speed.corpus import Log

IDLE_SECONDS = 10
_POLL_SECONDS = 0.002
_PATIENCE_SECONDS = 300  # a first save may have to wait for a pass over the whole vault
_NOT_COUNTED = ("pip", "setuptools", "pkg_resources", "_distutils_hack")


class Figure(Enum):
    """What is measured: its label, and the unit in which it is shown."""

    FIRST_INDEX = "first index", "s"
    SEARCHABLE = "save to searchable, by the daemon alone", "ms"
    RECALLED = "save to searchable, polling `recall -`", "ms"
    SEARCHABLE_AFTER_IDLE = f"save to searchable, after {IDLE_SECONDS} s idle", "ms"
    FILED = "save to filed, beyond the settle time", "ms"
    SEARCH = "search from the command line", "ms"
    SEARCH_ALONE = "the same with no daemon", "ms"
    HOOK = "start hook", "ms"
    REVIEW = "review", "s"
    IDLE_MEMORY = "idle memory", "MB"
    IDLE_CPU = "idle CPU", "%"
    INSTALLED = "installed size", "MB"

    def __init__(self, label: str, unit: str) -> None:
        self.label = label
        self.unit = unit


Figures = dict[Figure, float]  # in seconds, bytes, and shares of a core


def median_seconds(action: Callable[[str], object], inputs: Iterable[str]) -> float:
    return statistics.median(each_seconds(action, inputs))


def each_seconds(action: Callable[[str], object], inputs: Iterable[str]) -> list[float]:
    return [seconds_taken(partial(action, text)) for text in inputs]


def seconds_to_find(
    log: Log, folder: Path, found: Callable[[], bool], pause: float = _POLL_SECONDS
) -> float:
    """From the start of the save until `found` holds."""
    start = time.perf_counter()
    log.save(folder)
    wait_for(found, f"{log.name} to be searchable", _PATIENCE_SECONDS, pause)
    return time.perf_counter() - start


def send_line(process: subprocess.Popen[str], line: str) -> None:
    print(line, file=process.stdin, flush=True)


def read_object(process: subprocess.Popen[str]) -> Any:
    if process.stdout and (line := process.stdout.readline()):
        return json.loads(line)
    raise BenchmarkError(f"{process.args!r} ended without an answer")


def resident_bytes(pid: int) -> int:
    """Of the process and all its descendants."""
    pages = (int((process / "statm").read_text().split()[1]) for process in _family(pid))
    return sum(pages) * os.sysconf("SC_PAGE_SIZE")


def cpu_share(pid: int, seconds: float) -> float:
    """How much of one core the process and its descendants use over the coming seconds."""
    before = _cpu_nanoseconds(pid)
    time.sleep(seconds)
    used = sum(now - before.get(thread, 0) for thread, now in _cpu_nanoseconds(pid).items())
    return used / 1e9 / seconds


def installed_bytes(command: Path) -> int:
    """Disk space of the packages in the command's environment, without pip and setuptools."""
    packages = command.resolve().parent.parent.glob("lib/python*/site-packages/*")
    counted = [path for path in packages if path.name.split("-")[0] not in _NOT_COUNTED]
    paths = (path for top in counted for path in (top, *top.rglob("*")))
    return sum(path.lstat().st_blocks * 512 for path in paths)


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
