"""Put a patch into a file that an editor may be saving at the same moment.

The new version is staged beside the file and exchanged with it. The displaced version is kept
for a moment, and whatever an editor still wrote to it is merged in.
"""

import os
import stat
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

from hippod.errors import FileError
from hippod.markdown import patch
from hippod.markdown.blocks import split_lines
from hippod.vault import exchange
from hippod.vault.journal import FilePatch, Journal, Step
from hippod.vault.layout import Layout
from hippod.vault.listing import TEMPORARY_SUFFIX
from hippod.vault.reader import Note, decode, open_for_writing, read_bytes

REPLAY_SECONDS = 2.0  # later than this, a missing line was deleted on purpose
LINGER_SECONDS = 0.1  # an editor that found the old file just before the exchange writes by then
_BLIND_LINGER_FACTOR = 3  # where leases cannot show that an editor still has it open
_MAX_SETTLE_SECONDS = 5.0
_MISSING_SECONDS = 0.2  # Vim and git remove a file before they write it again
_POLL_SECONDS = 0.005
_ATTEMPTS = 50


@dataclass(slots=True)
class _Displaced:
    path: str
    file: Path
    merged: bytes  # its content as far as the live file has it
    since: float


@dataclass(slots=True)
class _Written:
    path: str
    before: list[str]
    after: list[str]
    at: float
    rescued: bool  # these are an editor's lines, not hippod's


class Splicer:
    def __init__(self, layout: Layout, journal: Journal, size_limit: int) -> None:
        self._layout = layout
        self._journal = journal
        self._limit = size_limit
        self._displaced: list[_Displaced] = []
        self._recent: list[_Written] = []

    def splice(self, change: FilePatch, *, rescued: bool = False) -> None:
        target = Path(os.path.realpath(self._layout.locate(change.path)))
        staged = target.with_name(f".{os.urandom(4).hex()}{TEMPORARY_SUFFIX}")
        for attempt in range(_ATTEMPTS):
            old = self._read(target, change)
            if old is None and not change.creates:
                break  # someone deleted the file, and that stands
            note = Note("") if old is None else decode(old, change.path)
            text = patch.apply(note.text, change.changes)
            if text == note.text:
                break
            # Only the first attempt waits for the disk, or a busy editor would always win.
            durable = attempt == 0 and old is not None
            self._stage(change.path, staged, note.encode(text), old, durable)
            if self._put(change.path, staged, target, old, last=attempt == _ATTEMPTS - 1):
                lines = (split_lines(note.text), split_lines(text))
                self._recent.append(_Written(change.path, *lines, time.monotonic(), rescued))
                if change.deletes and not text.strip():
                    target.unlink()
                return
        staged.unlink(missing_ok=True)

    def settle(self) -> None:
        """Wait out the editors, merging what they wrote into displaced files."""
        deadline = time.monotonic() + _MAX_SETTLE_SECONDS
        while self._displaced:
            for displaced in list(self._displaced):
                quiet = self._merge(displaced)
                if quiet or time.monotonic() > deadline:
                    self._displaced.remove(displaced)
                    displaced.file.unlink(missing_ok=True)
            for stale in self.overwritten(rescued_only=True):
                self.splice(stale, rescued=True)
            if self._displaced:
                time.sleep(_POLL_SECONDS)

    def rescue(self, step: Step, removed: Sequence[str]) -> None:
        """After a crash: add the lines that only a displaced file has, then delete it."""
        file = Path(os.path.realpath(self._layout.locate(step.path))).with_name(step.temporary)
        data = read_bytes(file, step.path, self._limit)
        if data is not None and file.stat().st_ino != step.inode and crc32(data) != step.checksum:
            live = read_bytes(self._layout.locate(step.path), step.path, self._limit) or b""
            known = {*_lines(live, step.path), *removed}
            theirs = _lines(data, step.path)
            self._merge_lines(step.path, [line for line in theirs if line in known], theirs)
        file.unlink(missing_ok=True)

    def was_exchanged(self, step: Step) -> bool:
        file = Path(os.path.realpath(self._layout.locate(step.path))).with_name(step.temporary)
        return file.exists() and (file.stat().st_ino != step.inode or file.stat().st_nlink > 1)

    def overwritten(self, *, rescued_only: bool = False) -> list[FilePatch]:
        """Recent writes that an editor's stale copy has wiped out, oldest first."""
        self._recent = [w for w in self._recent if time.monotonic() - w.at < REPLAY_SECONDS]
        paths = {w.path: None for w in self._recent if w.rescued or not rescued_only}
        return [change for path in paths for change in self._overwritten(path, rescued_only)]

    def forget_recent(self) -> None:
        self._recent.clear()

    def _overwritten(self, path: str, rescued_only: bool) -> list[FilePatch]:
        writes = [write for write in self._recent if write.path == path]
        try:
            data = read_bytes(self._layout.locate(path), path, self._limit, settled=True)
            live = Counter(_lines(data or b"", path))
        except FileError:
            return []
        first = next((n for n, write in enumerate(writes) if _is_stale_copy(live, write)), None)
        lost = [] if first is None else writes[first:]
        return [
            FilePatch(path, patch.diff(write.before, write.after))
            for write in lost
            if write.rescued or not rescued_only
        ]

    def _read(self, target: Path, change: FilePatch) -> bytes | None:
        deadline = time.monotonic() + (0 if change.creates else _MISSING_SECONDS)
        while True:
            data = read_bytes(target, change.path, self._limit, settled=True)
            if data is not None or time.monotonic() >= deadline:
                return data
            time.sleep(_POLL_SECONDS)

    def _stage(self, path: str, staged: Path, new: bytes, old: bytes | None, durable: bool) -> None:
        staged.parent.mkdir(parents=True, exist_ok=True)
        self._journal.note(Step(path, staged.name))  # so that a crash leaves nothing behind
        mode = 0o666 if old is None else 0o600
        with open(os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            inode = os.fstat(file.fileno()).st_ino
            self._journal.note(Step(path, staged.name, inode, crc32(old or b"")))
            file.write(new)
            file.flush()
            if durable:
                os.fsync(file.fileno())

    def _put(self, path: str, staged: Path, target: Path, old: bytes | None, last: bool) -> bool:
        """False if the file has changed since it was read."""
        try:
            if old is None:
                exchange.create(staged, target)
            else:
                _copy_ownership(target, staged)
                if not last and target.read_bytes() != old:
                    return False
                exchange.exchange(staged, target)
        except (FileExistsError, FileNotFoundError):
            return False
        self._journal.note(Step(path, done=True))
        if old is None:
            staged.unlink(missing_ok=True)
        else:
            self._displaced.append(_Displaced(path, staged, old, time.monotonic()))
        return True

    def _merge(self, displaced: _Displaced) -> bool:
        """Merge what the displaced file has gained. True once nothing more can come."""
        try:
            with open(displaced.file, "rb") as file:
                busy = open_for_writing(file.fileno())
                data = file.read()
        except FileNotFoundError:
            return True
        if busy:
            return False
        if data and data != displaced.merged:
            before, displaced.merged = displaced.merged, data
            self._merge_lines(displaced.path, *(_lines(d, displaced.path) for d in (before, data)))
        linger = LINGER_SECONDS * (_BLIND_LINGER_FACTOR if busy is None else 1)
        return time.monotonic() - displaced.since >= linger

    def _merge_lines(self, path: str, before: list[str], after: list[str]) -> None:
        changes = patch.diff(before, after, pair_entries=False)
        self.splice(FilePatch(path, changes, creates=True), rescued=True)


def _lines(data: bytes, path: str) -> list[str]:
    try:
        return split_lines(decode(data, path).text)
    except FileError:  # caught in mid-save
        return split_lines(data.decode(errors="replace"))


def _is_stale_copy(live: Counter[str], write: _Written) -> bool:
    """Whether the file is the version before that write, plus someone's additions."""
    before, after = Counter(write.before), Counter(write.after)
    added = [line for line in after - before if line.strip()]
    if before - live or any(live[line] >= after[line] for line in added):
        return False
    return any(line.strip() for line in live - (before | after))


def _copy_ownership(source: Path, staged: Path) -> None:
    status = source.stat()
    with suppress(OSError):  # only root may give a file away, and FAT has no modes
        os.chown(staged, status.st_uid, status.st_gid)
    with suppress(OSError):
        staged.chmod(stat.S_IMODE(status.st_mode))
