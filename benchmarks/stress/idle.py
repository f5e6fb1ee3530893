"""What the daemon costs while nobody saves, its periodic rescans included. Linux only."""

import os
import time
from itertools import islice
from pathlib import Path

from msgspec import Struct

from benchmarks.harness import wait_for
from benchmarks.speed.corpus import Corpus, save_as_old
from benchmarks.stress.vault import StressVault, stress_vault
from hippod.config.settings import Settings
from hippod.vault import listing

_RESCANS = 2
_REST_SECONDS = 10  # for the first pass to end and the vendor rules to be let go


class Idle(Struct, frozen=True):
    seconds: float
    cpu_share: float  # of one core
    written: list[str]  # in the vault and in hippod's own folders


def idle(logs: int) -> Idle:
    seconds = _RESCANS * Settings().watch.rescan_seconds
    with stress_vault("") as vault:
        save_as_old(islice(Corpus().past_logs(), logs), vault.layout.locate(vault.layout.sessions))
        for command in ("sync", "scan", "review"):  # so that no job is overdue
            vault.hippod.run(command)
        with vault.hippod.daemon() as daemon:
            vault.save_log(0)
            wait_for(lambda: not vault.hippod_tally(1).lost, "the daemon's first pass")
            time.sleep(_REST_SECONDS)
            stamps, used = _stamps(vault), _cpu_seconds(daemon.pid)
            time.sleep(seconds)
            used = _cpu_seconds(daemon.pid) - used
            written = {path.name for path, _ in stamps ^ _stamps(vault)}
    return Idle(seconds, used / seconds, sorted(written))


def _stamps(vault: StressVault) -> set[tuple[Path, str]]:
    """Of folders too, which betray a file that was made and deleted again."""
    paths = (*vault.layout.root.rglob("*"), *vault.hippod.home.path.rglob("*"))
    return {(path, listing.stamp(path.lstat())) for path in paths}


def _cpu_seconds(pid: int) -> float:
    """User and system time of the process, and of the children that it has seen out."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
