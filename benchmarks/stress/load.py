"""The daemon under volume: a flood of logs, and a long run of saves."""

import re
import sqlite3
import subprocess
import time
from contextlib import closing

from benchmarks.harness import wait_for
from benchmarks.stress.vault import QUICK, StressVault, stress_vault
from hippod.cache.files import Files
from hippod.vault import listing
from hippod.vault.devices import folders_for

_FLOOD_SECONDS = 600
_LOGS_SAVED_AGAIN = 50  # the vault keeps its size, so any growth is the daemon's own
_SAVES_AT_ONCE = 10
_SAMPLES = 5
_INDEXED_LOG = re.compile(r"-crate-(\d+)\]\]")


def flood(logs: int) -> tuple[int, float]:
    """How many of the logs reach the index, and in how many seconds."""
    with stress_vault("") as vault, vault.hippod.daemon():
        started = time.monotonic()
        for number in range(logs):
            vault.save_log(number)
        while (indexed := _indexed(vault)) < logs and time.monotonic() - started < _FLOOD_SECONDS:
            time.sleep(0.5)
        return indexed, time.monotonic() - started


def memory_over_saves(saves: int) -> dict[int, float]:
    """The daemon's resident megabytes after so many saves, each of which it has taken in."""
    samples = {}
    with stress_vault(QUICK) as vault, vault.hippod.daemon() as daemon:
        for save in range(1, saves + 1):
            vault.save_log(save % _LOGS_SAVED_AGAIN, f"Weighed {save} parcels for the crate")
            if save % _SAVES_AT_ONCE == 0:
                wait_for(lambda: _has_taken_in(vault), "the daemon to read the saves", pause=0.01)
            if save % max(saves // _SAMPLES, 1) == 0:
                samples[save] = _resident_megabytes(daemon.pid)
    return samples


def _indexed(vault: StressVault) -> int:
    layout = vault.layout
    pages = [layout.locate(layout.index), *layout.locate(layout.index_pages).rglob("*.md")]
    return len({number for page in pages for number in _INDEXED_LOG.findall(page.read_text())})


def _has_taken_in(vault: StressVault) -> bool:
    """Asks the cache directly, since any command would refresh it in the daemon's stead."""
    with closing(sqlite3.connect(folders_for(vault.layout).cache / "cache.sqlite")) as db:
        known = Files(db).stamps()
    logs = vault.layout.locate(vault.layout.sessions).glob("*-crate-*.md")
    return all(known.get(vault.layout.name_of(log)) == listing.stamp(log.stat()) for log in logs)


def _resident_megabytes(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024
