"""Put a patch into a file that an editor may be saving at the same moment.

The new version is exchanged with the file. The displaced version is kept for a moment, and
whatever an editor still wrote to it is merged in.
"""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from hippod.base import storage, system
from hippod.base.errors import FileError
from hippod.markdown import patch
from hippod.markdown.blocks import split_lines
from hippod.vault.journal import FilePatch, Journal, Step
from hippod.vault.layout import Layout
from hippod.vault.listing import TEMPORARY_SUFFIX
from hippod.vault.reader import Note, decode, read_bytes
from hippod.vault.stale_copies import RecentWrites, Write, redo, wiped_by

# After the exchange the temporary name holds the displaced version. The journal's steps let
# the next process tell the two apart, whenever a crash came.


class Staging:
    """This stages the new version of one file and puts it in place."""

    def __init__(self, journal: Journal, path: str, target: Path) -> None:
        """Prepare to write `target`, the real file, so that a symlink to it stays a symlink."""
        self._journal = journal
        self._path = path
        self._target = target
        self._inode = 0
        self.file = target.with_name(f".{os.urandom(4).hex()}{TEMPORARY_SUFFIX}")

    def create(self, new: bytes) -> bool:
        """Create the file. Return False if someone else has made it meanwhile."""
        self._stage(new, b"", mode=0o666, flush_first=True)
        try:
            system.create(self.file, self._target)
        except FileExistsError:
            self.discard()
            return False
        self._journal.note(Step(self._path, done=True))
        self.discard()
        return True

    def replace(self, old: bytes, new: bytes, *, flush_first: bool, force: bool) -> bool:
        """Replace the file. Return False if it has gone or, without `force`, is not `old`."""
        self._stage(new, old, mode=0o600, flush_first=flush_first)
        with suppress(FileNotFoundError):
            system.copy_attributes(self._target, self.file)
            if force or self._live() == old:
                system.exchange(self.file, self._target)
                self._journal.note(Step(self._path, done=True))
                if not flush_first:
                    system.flush_path(self._target)  # while the displaced version is still there
                return True
        self.discard()
        return False

    def mark_merged(self, displaced: bytes) -> None:
        """Record that the live file has all that this content of the displaced one offers."""
        self._journal.note(Step(self._path, self.file.name, self._inode, crc32(displaced)))

    def discard(self) -> None:
        """Delete the temporary file."""
        storage.delete(self.file)

    def _live(self) -> bytes:
        with system.open_without_waiting(self._target) as file:
            return file.read()

    def _stage(self, new: bytes, old: bytes, *, mode: int, flush_first: bool) -> None:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self._journal.note(Step(self._path, self.file.name))  # so that a crash leaves nothing
        try:
            with system.open_new(self.file, mode) as file:
                self._inode = os.fstat(file.fileno()).st_ino
                self.mark_merged(old)
                file.write(new)
                file.flush()
                if flush_first:
                    system.flush(file)
        except OSError:
            self.discard()  # on a full disk it would hold the last of the room
            raise


class LeftoverFile:
    """This is the temporary file of an interrupted write, as its last step describes it."""

    def __init__(self, step: Step, target: Path) -> None:
        self.path = step.path
        self.file = target.with_name(step.temporary)
        self._step = step
        system.conclude(self.file, target)

    def was_put_in_place(self) -> bool:
        """Tell whether the new version reached the file before the interruption."""
        return self.is_displaced() or (self.file.exists() and self.file.stat().st_nlink > 1)

    def is_displaced(self) -> bool:
        """Tell whether the temporary name holds the old version rather than the new."""
        return self.file.exists() and self._step.inode not in (0, self.file.stat().st_ino)

    def is_merged(self, content: bytes) -> bool:
        """Tell whether the live file has everything that this content offers."""
        return crc32(content) == self._step.checksum


LINGER_SECONDS = 0.1  # an editor that found the old file just before the exchange writes by then
_BLIND_LINGER_FACTOR = 3  # where leases cannot show that an editor still has it open
_HELD_OPEN_SECONDS = 5.0  # the longest wait for an editor to close a displaced file
_MISSING_SECONDS = 0.2  # Vim and git remove a file before they write it again
_POLL_SECONDS = 0.005
_ATTEMPTS = 50  # the last one goes ahead whatever has changed, and leaves that to the merge


class _Versions(NamedTuple):
    """A file's content before and after a patch."""

    old: bytes | None  # None stands for no file
    new: bytes


@dataclass(slots=True)
class _Displaced:
    """A version that a write has displaced, and into which an editor may still be saving."""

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
        self._recent = RecentWrites()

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
        """Wait out the editors, merging what they wrote into displaced files."""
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
            self.splice(redo(write), rescued=write.rescued)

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
        theirs = _lines(data, displaced.path)
        # A stale copy lacks earlier writes too, and that must not pass for deleting them.
        wiped = wiped_by(theirs, displaced.earlier)
        base = wiped[0].before if wiped else _lines(displaced.merged, displaced.path)
        self._merge_lines(displaced.path, base, theirs)
        displaced.merged, displaced.earlier = data, []
        displaced.staging.mark_merged(data)

    def _merge_lines(self, path: str, before: list[str], after: list[str]) -> None:
        changes = patch.diff(before, after, pair_entries=False)
        self.splice(FilePatch(path, changes, creates=True), rescued=True)

    def _read(self, target: Path, change: FilePatch) -> bytes | None:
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


def _patched(old: bytes | None, change: FilePatch) -> _Versions:
    note = Note("") if old is None else decode(old, change.path)
    return _Versions(old, note.encode(patch.apply(note.text, change.changes)))


def _caught_up(versions: _Versions | None, live: bytes | None) -> _Versions | None:
    """Carry lines that were appended meanwhile over to the new version, if that is all.

    Patching a long file again would lose every race.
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
