"""SIGKILL at a random moment of a real write, while an editor appends to the same file."""

import os
import random
import signal
import time

from msgspec import Struct

from benchmarks.harness import wait_for
from benchmarks.stress.races import append
from benchmarks.stress.vault import ROOMY, StressVault, Tally, editor_line, stress_vault
from hippod.commands.sync import reconcile
from hippod.guard import vendor
from hippod.memory.workspace import Options
from hippod.vault.devices import folders_for

# From the first journal entry: most kills fall among the steps, the rest in the wait after them.
_DELAYS_SECONDS = (0.002, 0.005, 0.01, 0.02, 0.12)
_EDIT_SECONDS = 0.002
_POLL_SECONDS = 0.0002


class Kills(Struct, frozen=True):
    editor: Tally = Tally()
    hippod: Tally = Tally()
    interrupted: int = 0  # kills that left a write unfinished
    leftovers: int = 0

    def __add__(self, other: "Kills") -> "Kills":
        return Kills(
            self.editor + other.editor,
            self.hippod + other.hippod,
            self.interrupted + other.interrupted,
            self.leftovers + other.leftovers,
        )


def kill_writes(kills: int, chance: random.Random) -> Kills:
    """Half of the kills follow another at once, and so hit its recovery."""
    with stress_vault(ROOMY) as vault:
        intent = folders_for(vault.layout).state / "journal" / "intent.json"
        vault.save_log(0)
        _sync(vault)  # warms this process up for the forks
        edits = interrupted = 0
        for number in range(1, kills + 1):
            vault.save_log(number)
            child = _fork_sync(vault)
            try:
                wait_for(intent.exists, "a write", pause=_POLL_SECONDS)
                edits = _edit_for(vault, chance.uniform(0, chance.choice(_DELAYS_SECONDS)), edits)
            finally:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
            interrupted += intent.exists()
            if chance.random() < 0.5:
                _sync(vault)
        _sync(vault)
        tallies = (vault.editor_tally(edits), vault.hippod_tally(kills + 1))
        return Kills(*tallies, interrupted, vault.leftovers())


def _edit_for(vault: StressVault, seconds: float, number: int) -> int:
    """Returns the number of the next edit."""
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        append(vault.short_term, editor_line(number))
        number += 1
        time.sleep(min(left, _EDIT_SECONDS))
    return number


def _fork_sync(vault: StressVault) -> int:
    if child := os.fork():
        return child
    try:
        _sync(vault)
    finally:
        os._exit(0)


def _sync(vault: StressVault) -> None:
    ws = Options(str(vault.layout.root)).open()
    try:
        reconcile(ws)
    finally:  # neither a database connection nor a child may be shared with a fork
        ws.close()
        vendor.release()
