"""Keep files outside the vault: write them in one step, store values in them, and lock them."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from hippod.base import system
from hippod.base.errors import HippodError, RefusedError

T = TypeVar("T")
_FORMAT_VERSION = 1
PRIVATE = 0o600
_POLL_SECONDS = 0.005
_PROBE_SECONDS = 0.001  # outlasts another process that is only asking who holds the lock


class _Stored(msgspec.Struct):
    """A stored file has a version, and data that is decoded only once the version is known."""

    version: int
    data: msgspec.Raw


def private_folder(path: Path) -> Path:
    """Make the folder, if it is missing, so that only its owner can open it."""
    system.make_private_folder(path)
    return path


@contextmanager
def replacing(path: Path, mode: int = PRIVATE) -> Iterator[BinaryIO]:
    """Open a new file that takes the place of `path` when the block ends without an error.

    A reader sees the old content or the new, also after a crash. A symlink is replaced, so
    resolve `path` first to write through one.
    """
    temporary = private_folder(path.parent) / f".{path.name}.{os.urandom(4).hex()}.tmp"
    try:
        with system.open_new(temporary, PRIVATE) as file:
            yield file
            system.flush(file)
        system.set_mode(temporary, mode)
        system.patiently(lambda: temporary.replace(path))
    finally:
        temporary.unlink(missing_ok=True)


def delete(path: Path) -> None:
    """Delete a file, if it is there."""
    system.patiently(lambda: path.unlink(missing_ok=True))


def write_private(path: Path, data: bytes) -> None:
    """Replace the file in one step with one that only its owner can read."""
    with replacing(path) as file:
        file.write(data)


def as_json(value: object) -> str:
    """Return a value as one line of JSON, together with the version of the format."""
    return msgspec.json.encode({"version": _FORMAT_VERSION, "data": value}).decode()


def save(path: Path, value: object) -> None:
    """Store a value in a private file, for `load` to read."""
    write_private(path, f"{as_json(value)}\n".encode())


def load(path: Path, kind: type[T]) -> T | None:
    """Return what `save` stored, or None if the file is missing or damaged.

    Raises HippodError for a file that a newer hippod wrote.
    """
    try:
        stored = msgspec.json.decode(system.patiently(path.read_bytes), type=_Stored)
        if stored.version > _FORMAT_VERSION:
            raise newer_format(str(path))
        return msgspec.json.decode(stored.data, type=kind)
    except (FileNotFoundError, msgspec.DecodeError, UnicodeError):
        return None


def newer_format(name: str) -> HippodError:
    """Return the error for a file whose format this hippod does not know yet."""
    return HippodError(f"{name} was written by a newer hippod.", "Upgrade hippod on this device.")


class LockBusyError(RefusedError):
    """Another process kept the lock for longer than the caller would wait."""

    def __init__(self, holder: int | None) -> None:
        cause = f"Another hippod process (pid {holder}) is working on this vault."
        super().__init__(cause, "Try again when it has finished.")
        self.holder = holder


class Lock:
    """A lock keeps hippod's processes apart. The system frees it when its holder dies.

    The holder may take it again. Each thread needs an object of its own.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._held = False

    @contextmanager
    def held(self, patience: float) -> Iterator[None]:
        """Hold the lock for a block. Raises LockBusyError after `patience` seconds of waiting."""
        if self._held:
            yield
            return
        private_folder(self._path.parent)
        with open(os.open(self._path, os.O_RDWR | os.O_CREAT, PRIVATE), "r+b", 0) as file:
            if not _acquire(file, patience):
                raise LockBusyError(self.holder())
            try:
                self._held = True
                with suppress(OSError):  # a full disk must not stop a reader
                    _write_process_id(file)
                yield
            finally:
                self._held = False

    def holder(self) -> int | None:
        """Return the holder's process ID, or None if the lock is free."""
        with suppress(OSError, ValueError), open(self._path, "rb", 0) as file:
            if not _acquire(file, _PROBE_SECONDS):
                file.seek(1)  # Windows lets nobody else read the locked byte, which is a space
                return int(file.read() or 0) or None
        return None


def _acquire(file: BinaryIO, patience: float) -> bool:
    """Lock the file until it is closed, and tell whether that worked in time."""
    from filelock import lock_descriptor  # slow to import, and many hooks take no lock

    deadline = time.monotonic() + patience
    while not lock_descriptor(file.fileno(), blocking=False):
        if time.monotonic() >= deadline:
            return False
        time.sleep(min(patience, _POLL_SECONDS))
    return True


def _write_process_id(file: BinaryIO) -> None:
    """Write our process ID, unless it is there already: an idle daemon lets the disk sleep."""
    mark = b"%10d\n" % os.getpid()
    if file.read(len(mark)) != mark:
        file.seek(0)
        file.write(mark)
