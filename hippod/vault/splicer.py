"""Put a patch into a file that an editor may be saving at the same moment.

The new version is exchanged with the file. The displaced version is kept for a moment, and
whatever an editor still wrote to it is merged in.

An editor may also save a stale copy: the file as it was before the write, plus someone's additions.
That wipes out the write without meaning to, so the write is made again.
"""

import os
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from hippod.base import storage, system
from hippod.base.errors import FileError
from hippod.markdown import patch
from hippod.markdown.blocks import split_lines
from hippod.markdown.entries import block_id
from hippod.vault.journal import FilePatch, Journal, LeftoverFile, Staging, Step
from hippod.vault.layout import Layout
from hippod.vault.reader import Note, decode, read_bytes

LINGER_SECONDS = 0.1  # an editor that found the old file just before the exchange writes by then
_BLIND_LINGER_FACTOR = 3  # where leases cannot show that an editor still has it open
_HELD_OPEN_SECONDS = 5.0  # the longest wait for an editor to close a displaced file
_MISSING_SECONDS = 0.2  # Vim and git remove a file before they write it again
_POLL_SECONDS = 0.005
_ATTEMPTS = 50  # the last one goes ahead whatever has changed, and leaves that to the merge
REPLAY_SECONDS = 2.0  # later than this, a missing line was deleted on purpose


class Write(Struct, frozen=True):
    """A write is remembered as one file's lines before and after it."""

    path: str
    before: list[str]
    after: list[str]
    at: float
    rescued: bool  # these are an editor's lines, not hippod's


class _Versions(NamedTuple):
    """The versions of a file are its content before and after a patch."""

    old: bytes | None  # None stands for no file
    new: bytes


class _Displaced(Struct, eq=False):
    """A displaced version was replaced by a write, and an editor may still be saving into it."""

    path: str
    staging: Staging
    merged: bytes  # its content as far as the live file has it
    earlier: list[Write]  # the recent writes that it holds
    since: float


class Splicer:
    """The splicer patches files, and keeps watch over the versions that it displaced."""

    def __init__(self, layout: Layout, journal: Journal, size_limit: int) -> None:
        self._layout = layout
        self._journal = journal
        self._limit = size_limit
        self._displaced: list[_Displaced] = []
        self._recent = _RecentWrites()

    def splice(self, change: FilePatch, *, rescued: bool = False) -> None:
        """Apply a patch to its file. Call `settle` afterwards.

        `rescued` marks the lines as an editor's.
        """
        target = self._real(change.path)
        versions = None
        for attempt in range(_ATTEMPTS):
            old = self._read(target, change)
            if old is None and not change.creates:
                return  # someone deleted the file, and that stands
            versions = _caught_up(versions, old) or _patched(old, change)
            if self._put(change.path, target, versions, attempt, rescued):
                if change.deletes and not any(map(str.strip, _lines(versions.new, change.path))):
                    storage.delete(target)
                return
        raise FileError(change.path, "It keeps vanishing.", "hippod will try again.")

    def settle(self) -> None:
        """Wait until no editor can still write to a displaced file, and merge what they wrote."""
        while self._displaced:
            for displaced in list(self._displaced):
                if self._merge(displaced):
                    self._displaced.remove(displaced)
                    displaced.staging.discard()
            self.write_again(self.overwritten(rescued_only=True))
            if self._displaced:
                time.sleep(_POLL_SECONDS)

    def overwritten(self, *, rescued_only: bool = False) -> list[Write]:
        """Return the recent writes that an editor's stale copy has wiped out, oldest first."""
        for path in self._recent.paths(rescued_only=rescued_only):
            with suppress(FileError):  # unreadable is unknown
                self._recent.observe(path, self._live_lines(path))
        return self._recent.take_wiped(rescued_only=rescued_only)

    def write_again(self, writes: Sequence[Write]) -> None:
        """Repeat writes that were wiped out."""
        for write in writes:
            change = FilePatch(write.path, patch.diff(write.before, write.after))
            self.splice(change, rescued=write.rescued)

    def forget_recent(self) -> None:
        """Stop watching the recent writes, so that none of them is repeated."""
        self._recent.clear()

    def leftover(self, step: Step) -> LeftoverFile:
        """Return the temporary file that a step of an interrupted write names."""
        return LeftoverFile(step, self._real(step.path))

    def rescue(self, leftover: LeftoverFile, removed: Sequence[str]) -> None:
        """Add the lines that only a displaced file has after a crash, and then delete that file."""
        path = leftover.path
        data = read_bytes(leftover.file, path, self._limit) if leftover.is_displaced() else None
        if data and not leftover.is_merged(data):
            known = {*self._live_lines(path), *removed}
            theirs = _lines(data, path)
            self._merge_lines(path, [line for line in theirs if line in known], theirs)
        storage.delete(leftover.file)

    def _put(
        self, path: str, target: Path, versions: _Versions, attempt: int, rescued: bool
    ) -> bool:
        """Put the new version in place. Return False if someone else was quicker."""
        old, new = versions
        if new == (old or b""):
            return True
        staging = Staging(self._journal, path, target)
        # Only the first attempt waits for the disk beforehand, or a busy editor would always win.
        first, last = attempt == 0, attempt == _ATTEMPTS - 1
        if old is None:
            is_put = staging.create(new)
        else:
            is_put = staging.replace(old, new, flush_first=first, force=last)
        if is_put:
            self._keep_watch(path, staging, versions, rescued)
            with suppress(OSError):  # some network drives cannot do that for a folder
                system.flush_path(target.parent)  # the wait for editors has begun, and covers it
        return is_put

    def _keep_watch(self, path: str, staging: Staging, versions: _Versions, rescued: bool) -> None:
        """Remember a write, to notice a stale copy of the file or a late save into the old one."""
        (old, new), now = versions, time.monotonic()
        self._recent.add(Write(path, _lines(old or b"", path), _lines(new, path), now, rescued))
        if old is not None:
            earlier = self._recent.standing(path)[:-1]
            self._displaced.append(_Displaced(path, staging, old, earlier, now))

    def _merge(self, displaced: _Displaced) -> bool:
        """Merge what the displaced file has gained, and tell whether nothing more can come."""
        age = time.monotonic() - displaced.since
        try:
            with system.open_without_waiting(displaced.staging.file) as file:
                busy = system.is_being_written(file.fileno())
                data = file.read()
        except FileNotFoundError:
            return True
        if busy and age < _HELD_OPEN_SECONDS:
            return False
        if data and data != displaced.merged:
            self._merge_version(displaced, data)
        return age >= LINGER_SECONDS * (_BLIND_LINGER_FACTOR if busy is None else 1)

    def _merge_version(self, displaced: _Displaced, data: bytes) -> None:
        """Carry over to the live file what an editor has changed in the displaced one."""
        theirs = _lines(data, displaced.path)
        # A stale copy lacks earlier writes too, and that must not pass for deleting them.
        wiped = _wiped_by(theirs, displaced.earlier)
        base = wiped[0].before if wiped else _lines(displaced.merged, displaced.path)
        self._merge_lines(displaced.path, base, theirs)
        displaced.merged, displaced.earlier = data, []
        displaced.staging.mark_merged(data)

    def _merge_lines(self, path: str, before: list[str], after: list[str]) -> None:
        changes = patch.diff(before, after, pair_entries=False)
        self.splice(FilePatch(path, changes, creates=True), rescued=True)

    def _read(self, target: Path, change: FilePatch) -> bytes | None:
        """Read the file, waiting a moment if an editor has removed it in order to save it."""
        deadline = time.monotonic() + (0 if change.creates else _MISSING_SECONDS)
        while True:
            data = read_bytes(target, change.path, self._limit, settled=True)
            if data is not None or time.monotonic() >= deadline:
                return data
            time.sleep(_POLL_SECONDS)

    def _live_lines(self, path: str) -> list[str]:
        return _lines(read_bytes(self._real(path), path, self._limit, settled=True) or b"", path)

    def _real(self, path: str) -> Path:
        return Path(os.path.realpath(self._layout.locate(path)))


class _RecentWrites:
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
        wiped = _wiped_by(lines, writes)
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


def _patched(old: bytes | None, change: FilePatch) -> _Versions:
    note = Note("") if old is None else decode(old, change.path)
    return _Versions(old, note.encode(patch.apply(note.text, change.changes)))


def _caught_up(versions: _Versions | None, live: bytes | None) -> _Versions | None:
    """Return the versions with the lines that were appended meanwhile, or None for other edits.

    Patching a long file again takes so long that it would lose every race.
    """
    old, new = versions or (None, b"")
    if old and live and old.endswith(b"\n") and live.startswith(old):
        return _Versions(live, new + live[len(old) :])
    return None


def _lines(data: bytes, path: str) -> list[str]:
    try:
        return split_lines(decode(data, path).text)
    except FileError:  # caught in mid-save
        return split_lines(data.decode(errors="replace"))


def _wiped_by(lines: Sequence[str], writes: Sequence[Write]) -> list[Write]:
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
