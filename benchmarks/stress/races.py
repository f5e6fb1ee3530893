"""An editor that takes no lock saves short-term memory while hippod writes to it."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from benchmarks.stress.vault import ROOMY, StressVault, Tally, editor_line, stress_vault
from hippod.base import system
from hippod.vault.splicer import REPLAY_SECONDS

_PAUSE_SECONDS = (0.001, 0.04)  # between two edits, so that hippod gets its turns
_TRIES = 1_000
_EDITS_A_LOG = 20  # so that hippod always has something to write

Editor = Callable[[Path, str], None]


def append(file: Path, line: str) -> None:
    with file.open("a", encoding="utf-8") as opened:
        opened.write(line)


def rewrite(file: Path, line: str) -> None:
    file.write_text(file.read_text("utf-8") + line, "utf-8")


def rename(file: Path, line: str) -> None:
    temporary = file.with_suffix(".tmp")
    temporary.write_text(file.read_text("utf-8") + line, "utf-8")
    temporary.replace(file)


EDITORS: dict[str, Editor] = {"append": append, "rewrite in place": rewrite, "temp+rename": rename}


class Race(Struct, frozen=True):
    editor: Tally = Tally()
    hippod: Tally = Tally()
    writes: int = 0  # by hippod to that file, while the editor was at work

    def __add__(self, other: "Race") -> "Race":
        return Race(
            self.editor + other.editor, self.hippod + other.hippod, self.writes + other.writes
        )


def race_daemon(editor: Editor, edits: int, chance: random.Random) -> Race:
    with stress_vault(ROOMY) as vault:
        with vault.hippod.daemon():
            before = vault.logged(vault.short_term.name)
            logs = _edit(vault, editor, edits, chance)
            writes = vault.logged(vault.short_term.name) - before
            time.sleep(REPLAY_SECONDS)  # what is missing after this stays missing
        return _outcome(vault, edits, logs, writes)


def race_syncs(editor: Editor, edits: int, chance: random.Random) -> Race:
    with stress_vault(ROOMY) as vault:
        with _syncing(vault) as writes:
            logs = _edit(vault, editor, edits, chance)
            count = sum(writes)
        return _outcome(vault, edits, logs, count)


def _edit(vault: StressVault, editor: Editor, edits: int, chance: random.Random) -> int:
    """Returns the number of logs saved meanwhile."""
    file, logs = vault.short_term, 0
    for number in range(edits):
        if number % _EDITS_A_LOG == 0:
            vault.save_log(logs)
            logs += 1
        _save(editor, file, editor_line(number))
        time.sleep(chance.uniform(*_PAUSE_SECONDS))
    return logs


def _save(editor: Editor, file: Path, line: str) -> None:
    """Save a line. Windows refuses a save in the midst of a swap, and the editor tries again."""
    for _ in range(_TRIES if system.IS_WINDOWS else 0):
        with suppress(PermissionError, FileNotFoundError):
            return editor(file, line)
        time.sleep(_PAUSE_SECONDS[0])
    return editor(file, line)


@contextmanager
def _syncing(vault: StressVault) -> Iterator[list[bool]]:
    """One `sync` process after another; for each, whether it wrote short-term memory."""
    stop, writes = threading.Event(), list[bool]()

    def sync_until_stopped() -> None:
        while not stop.is_set():
            changed = vault.hippod.json("sync")["changed"]
            writes.append(vault.layout.name_of(vault.short_term) in changed)

    thread = threading.Thread(target=sync_until_stopped)
    thread.start()
    try:
        yield writes
    finally:
        stop.set()
        thread.join()


def _outcome(vault: StressVault, edits: int, logs: int, writes: int) -> Race:
    vault.hippod.run("sync")  # files the last logs; it never brings a missing line back
    return Race(vault.editor_tally(edits), vault.hippod_tally(logs), writes)
