"""Tell an editor's stale copy, which wipes out a fresh write, from a deliberate deletion.

A stale copy is the file as it was before the write, plus someone's additions.
"""

import time
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from hippod.markdown import patch
from hippod.markdown.entries import block_id
from hippod.vault.journal import FilePatch

REPLAY_SECONDS = 2.0  # later than this, a missing line was deleted on purpose


class Write(Struct, frozen=True):
    """A write is remembered as one file's lines before and after it."""

    path: str
    before: list[str]
    after: list[str]
    at: float
    rescued: bool  # these are an editor's lines, not hippod's


class RecentWrites:
    """The recent writes are those of the last moments, whether they stand or were wiped out."""

    def __init__(self) -> None:
        self._standing: list[Write] = []
        self._wiped: list[Write] = []

    def add(self, write: Write) -> None:
        """Remember a write that has just been made."""
        self.observe(write.path, write.before)
        self._standing.append(write)

    def standing(self, path: str) -> list[Write]:
        """Return a file's recent writes that still stand, oldest first."""
        self._standing = _fresh(self._standing)
        return [write for write in self._standing if write.path == path]

    def paths(self, *, rescued_only: bool) -> set[str]:
        """Return the files that have recent writes which still stand."""
        self._standing = _fresh(self._standing)
        return {write.path for write in self._standing if write.rescued or not rescued_only}

    def observe(self, path: str, lines: list[str]) -> None:
        """Compare a file's present lines with its recent writes, and note which are wiped out."""
        writes = self.standing(path)
        if not writes or not lines or lines == writes[-1].after:
            return
        wiped = wiped_by(lines, writes)
        self._wiped += wiped
        # Once a person has been seen to take a line out, no later save may bring it back.
        void = wiped or (writes if _lacks_written_line(lines, writes) else [])
        self._standing = [write for write in self._standing if write not in void]

    def take_wiped(self, *, rescued_only: bool) -> list[Write]:
        """Hand out the wiped writes, oldest first and each only once."""
        wiped = sorted(_fresh(self._wiped), key=lambda write: write.at)
        self._wiped = [write for write in wiped if rescued_only and not write.rescued]
        return [write for write in wiped if write.rescued or not rescued_only]

    def clear(self) -> None:
        """Forget every write."""
        self._standing, self._wiped = [], []


def redo(write: Write) -> FilePatch:
    """Return the patch that makes a write again."""
    return FilePatch(write.path, patch.diff(write.before, write.after))


def wiped_by(lines: Sequence[str], writes: Sequence[Write]) -> list[Write]:
    """Return those of a file's writes that are missing because `lines` is a stale copy."""
    copy = _text_lines(lines)
    starts = [n for n in range(len(writes)) if _predates(copy, writes[n:])]
    closest = min(starts, key=lambda n: (copy - Counter(writes[n].before)).total(), default=None)
    return [] if closest is None else list(writes[closest:])


def _predates(copy: Counter[str], writes: Sequence[Write]) -> bool:
    """Tell whether a copy is the file from before these writes, with someone's additions."""
    before = _text_lines(writes[0].before)
    if before - copy:
        return False
    additions, effect = copy - before, _net_effect(writes)
    gained = +effect
    # A written line that someone has edited keeps its ID, and is no addition of theirs.
    gained_ids = {block_id(line) for line in gained} - {None}
    shows_write = any(line in gained or block_id(line) in gained_ids for line in additions)
    return bool(additions) and any(effect.values()) and not shows_write


def _lacks_written_line(lines: Sequence[str], writes: Sequence[Write]) -> bool:
    return bool(+_net_effect(writes) - Counter(lines))


def _net_effect(writes: Sequence[Write]) -> Counter[str]:
    """Count the copies of each line that the writes added. Removed lines count as negative."""
    effect = Counter[str]()
    for write in writes:
        before, after = _text_lines(write.before), _text_lines(write.after)
        effect.update(after - before)
        effect.subtract(before - after)
    return effect


def _text_lines(lines: Sequence[str]) -> Counter[str]:
    return Counter(filter(str.strip, lines))


def _fresh(writes: list[Write]) -> list[Write]:
    return [write for write in writes if time.monotonic() - write.at < REPLAY_SECONDS]
