"""Record the write that is under way, so that it survives a crash, and the last ones for `undo`.

The journal holds the lines that hippod changed and none of their neighbours. A file's new version
is staged under a temporary name, which after the exchange holds the displaced version. The
journal's steps let the next process tell the two apart, whenever a crash came.
"""

import os
from contextlib import suppress
from pathlib import Path
from zlib import crc32

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hippod.base import storage, system
from hippod.markdown.patch import Change
from hippod.vault.listing import TEMPORARY_SUFFIX
from hippod.vault.receipts import ItemReceipt

_UNDO_DEPTH = 50


class FilePatch(Struct, frozen=True):
    """A file's patch holds the changes that one write makes to it."""

    path: str
    changes: list[Change]
    creates: bool = False
    deletes: bool = False  # if nothing but blank lines is left


class Reversal(Struct, frozen=True):
    """A reversal says how to take one write back."""

    label: str
    patches: list[FilePatch]
    items: list[ItemReceipt]  # the receipts that the write superseded
    logs: dict[str, str] = {}  # that an import created, each with a hash of its text


class PendingWrite(Struct, frozen=True):
    """A pending write holds all that is needed to finish it after a crash."""

    patches: list[FilePatch]
    receipts: str
    receipts_size: int  # before the write
    reversal: Reversal | None = None
    number: int = 0  # of the reversal to keep, or, without one, of the reversal now used up


class Step(Struct, frozen=True):
    """A step says that a file is about to be exchanged with `temporary`, or has been."""

    path: str
    temporary: str = ""
    inode: int = 0  # of the new version; another one under that name is the displaced file
    checksum: int = 0  # of the displaced version, as far as the live file has it
    done: bool = False


class Journal:
    """The journal is a folder of the vault's state, outside the vault."""

    def __init__(self, state: Path) -> None:
        self._folder = state / "journal"
        self._pending = self._folder / "intent.json"
        self._steps = self._folder / "steps.jsonl"

    def begin(self, pending: PendingWrite) -> None:
        """Record a write before any file is touched."""
        storage.delete(self._steps)
        storage.save(self._pending, pending)

    def note(self, step: Step) -> None:
        """Record one step of the write that is under way."""
        descriptor = os.open(self._steps, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        with open(descriptor, "wb") as file:
            file.write(b"\n" + msgspec.json.encode(step))

    def unfinished(self) -> PendingWrite | None:
        """Return the write that was begun and not finished, if there is one."""
        return storage.load(self._pending, PendingWrite)

    def sweep(self) -> None:
        """Delete what a killed process had half written here; it may hold lines."""
        for file in self._folder.glob(".*.tmp"):
            file.unlink()

    def steps(self) -> list[Step]:
        """Return the steps of the unfinished write, without one that a crash cut short."""
        steps = []
        for line in self._steps.read_bytes().split(b"\n") if self._steps.exists() else ():
            with suppress(msgspec.DecodeError):
                steps.append(msgspec.json.decode(line, type=Step))
        return steps

    def finish(self, pending: PendingWrite) -> None:
        """Close a write: keep its reversal, or drop the one that it used up."""
        if pending.reversal:
            storage.save(self._file(pending.number), pending.reversal)
            for number in self._numbers()[:-_UNDO_DEPTH]:
                self.forget(number)
        elif pending.number:
            self.forget(pending.number)
        storage.delete(self._pending)
        storage.delete(self._steps)

    def next_number(self) -> int:
        """Return the number for the next reversal."""
        return max(self._numbers(), default=0) + 1

    def reversals(self) -> list[tuple[int, Reversal]]:
        """Return the kept reversals with their numbers, oldest first."""
        loaded = ((n, storage.load(self._file(n), Reversal)) for n in self._numbers())
        return [(number, reversal) for number, reversal in loaded if reversal]

    def join(self, first: int, label: str, logs: dict[str, str]) -> None:
        """Merge the reversals from number `first` on into one, which also removes these logs."""
        parts = {number: reversal for number, reversal in self.reversals() if number >= first}
        patches = [patch for part in reversed(parts.values()) for patch in part.patches]
        items = [item for part in parts.values() for item in part.items]
        if patches or logs:
            storage.save(self._file(first), Reversal(label, patches, items, logs))
        for number in parts.keys() - {first}:
            self.forget(number)

    def forget(self, number: int) -> None:
        """Delete a reversal, so that its write can no longer be undone."""
        storage.delete(self._file(number))

    def follow_rename(self, former: str, folder: str) -> None:
        """Point the kept reversals to the files of a folder that was renamed."""
        for number, reversal in self.reversals():
            patches = []
            for patch in reversal.patches:
                below = patch.path.removeprefix(f"{former}/")
                is_moved = below != patch.path
                patches.append(replace(patch, path=f"{folder}/{below}") if is_moved else patch)
            storage.save(self._file(number), replace(reversal, patches=patches))

    def _numbers(self) -> list[int]:
        return sorted(int(path.stem[5:]) for path in self._folder.glob("undo-*[0-9].json"))

    def _file(self, number: int) -> Path:
        return self._folder / f"undo-{number}.json"


class Staging:
    """A staging writes the new version of one file beside it, and puts that in its place."""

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
        """Write the new version under the temporary name, with the steps that a recovery needs."""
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
    """A leftover file is the temporary file of an interrupted write, known by its last step."""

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
