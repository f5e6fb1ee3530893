"""Keep what ties a vault to a device: its folders there, its state, and which device writes.

Two small files are in the vault, and so travel with the notes. The label gives the vault an ID, and
the marker names the device that writes. Each state folder on a device has a registration, which
says whose it is and where that vault was last seen. A copy of a vault carries the same ID, but gets
folders of its own for as long as the original is in its place.
"""

import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from hippod.base import storage, system
from hippod.base.errors import FileError, RefusedError
from hippod.base.model import Problem
from hippod.config.folders import VaultFolders, folders_named, user_folders
from hippod.lang.text import printable, regex, short_hash
from hippod.vault import receipts
from hippod.vault.layout import Layout
from hippod.vault.reader import MEGABYTE, read_note

REGISTRATION_FILE = "registration.json"
HEALTH_FILE = "daemon.json"
_STATE_FILE = "state.json"
_FOLDER_NAME = regex(r"[a-z0-9-]+-[a-z0-9]{8}")
_OWN_LINE = regex(r"(?m)\s\^(?:h-[a-z0-9]{8}|i-[a-z0-9]{4})\s*$")
_MEMORY_FILE_BYTES = 100 * MEGABYTE


class VaultLabel(Struct, frozen=True):
    """The label gives a vault its ID. The first pass that may write puts it into the vault."""

    id: str
    has_list: bool = False  # whether the do-not-record list bars anything


class Registration(Struct, frozen=True):
    """A registration ties a state folder to its vault. The paths are bytes, as any name may be."""

    root: bytes
    label_file: bytes
    ids: tuple[str, ...] = ()  # of each vault that has used the folder, the present one last


class Device(Struct, frozen=True):
    """A device is a computer on which hippod runs."""

    id: str
    name: str


UNSEEN = Device("unseen", "unknown")  # its lines have arrived here, and its marker has not


class Leak(Struct, frozen=True, order=True):
    """A leak says where a secret stands, never what it is."""

    path: str
    line: int
    kind: str
    certainty: str
    fingerprint: str

    @property
    def in_transcript(self) -> bool:
        """Tell whether it was typed to an agent. Notes are the only other files that are read."""
        return os.path.isabs(self.path) and not self.path.lower().endswith(".md")


class State(Struct):
    """The state holds the last runs, the findings and the backups of one vault."""

    since: datetime | None = None  # schedules count from here until a job has run
    last_review: datetime | None = None
    last_scan: datetime | None = None
    last_receipt_ns: int = 0  # the system's time at the last pass that wrote receipts
    leaks: dict[str, list[Leak]] = {}
    told: list[str] = []
    dismissed: list[str] = []
    backups: dict[str, datetime] = {}
    large_batch_mb: int = 0  # added to the memory folder at once, since the last review
    failure: Problem | None = None  # of the last write

    def open_leaks(self) -> list[Leak]:
        """Return the findings that the user has not dismissed as false alarms."""
        found = (leak for leaks in self.leaks.values() for leak in leaks)
        return sorted(leak for leak in found if leak.fingerprint not in self.dismissed)


class DaemonHealth(Struct, frozen=True):
    """A running daemon reports its health to `status` in this form."""

    watching: bool = False
    watcher_restarts: int = 0
    problems: tuple[Problem, ...] = ()


def label_path(layout: Layout) -> str:
    """Return where the label stands in the vault."""
    return f"{layout.own}/vault.json"


def read_label(layout: Layout) -> VaultLabel | None:
    """Return the vault's label, or None if it has none yet."""
    return _label_at(layout.locate(label_path(layout)))


def folders_for(layout: Layout) -> VaultFolders:
    """Find the vault's folders on this device, or name new ones. Nothing is written.

    Folders are named after the path where their vault was first seen. Those of the first
    release have no registration, and belong to whatever vault stands at that path.
    """
    label, root = read_label(layout), os.fsencode(layout.root)
    wanted = (label.id,) if label else ()
    usual = _named_after(layout.root)
    if (known := _registration(usual)) and (known.root, known.ids[-1:]) == (root, wanted):
        return usual
    registered = [(folders, known) for folders, known in all_folders() if known]
    same_path = [folders for folders, known in registered if known.root == root]
    same_id = [pair for pair in registered if wanted and pair[1].ids[-1:] == wanted]
    same_path_and_id = [folders for folders, _ in same_id if folders in same_path]
    moved_here = [folders for folders, known in same_id if not is_in_place(known)]
    if found := same_path_and_id or moved_here or same_path:
        return found[0]
    attempt = 0
    while _registration(usual):  # the vault that stood here has taken the name with it
        attempt += 1
        usual = _named_after(layout.root, str(attempt))
    return usual


def register(folders: VaultFolders, layout: Layout) -> None:
    """Record in the folders where their vault is now. The caller holds the lock."""
    label, known = read_label(layout), _registration(folders)
    root = os.fsencode(layout.root)
    if known and known.root != root and is_in_place(known):
        cause = f"The vault that was at {layout.root} is now at {os.fsdecode(known.root)}."
        raise RefusedError(cause, "Start hippod again.")
    ids = known.ids if known else ()
    if label:
        ids = (*(other for other in ids if other != label.id), label.id)
    current = Registration(root, os.fsencode(layout.locate(label_path(layout))), ids)
    if current != known:
        with suppress(OSError):  # a full disk must not stop a reader
            storage.save(folders.state / REGISTRATION_FILE, current)


def moved_to(folders: VaultFolders, root: Path) -> Path:
    """Return where the vault that was at `root` has been seen since, or else `root`."""
    known = _registration(folders)
    return Path(os.fsdecode(known.root)) if known and is_in_place(known) else root


def is_in_place(known: Registration) -> bool:
    """Tell whether a registered vault still stands where it was last seen."""
    label_file = Path(os.fsdecode(known.label_file))
    if label := _label_at(label_file):
        return (label.id,) == known.ids[-1:]
    return os.path.isdir(label_file.parent)


def all_folders() -> Iterator[tuple[VaultFolders, Registration | None]]:
    """Yield the folders of every vault that this user has opened on this device."""
    user = user_folders()
    parents = (user.user_state_path, user.user_cache_path)
    names = {child.name for parent in parents for child in parent.glob("*-*") if child.is_dir()}
    for name in sorted(filter(_FOLDER_NAME.fullmatch, names)):
        folders = folders_named(name)
        yield folders, _registration(folders)


def load_state(folder: Path) -> State:
    """Load the state, or start a new one if it is missing or damaged."""
    return storage.load(folder / _STATE_FILE, State) or State()


@contextmanager
def changing_state(folder: Path) -> Iterator[State]:
    """Save the state if the block changes it. The caller holds the lock."""
    state = load_state(folder)
    yield state
    if state != load_state(folder):
        storage.save(folder / _STATE_FILE, state)


def fingerprint_key() -> bytes:
    """Return the user's key for the fingerprints of secrets, which never enters a vault."""
    path = storage.private_folder(user_folders().user_state_path) / "fingerprint.key"
    if not path.exists():
        fresh = path.with_name(f"fingerprint.{os.getpid()}.new")
        storage.write_private(fresh, os.urandom(32))
        with suppress(FileExistsError):  # another process was first, and its key counts
            system.create(fresh, path)
        storage.delete(fresh)
    return path.read_bytes()


def marker_path(layout: Layout) -> str:
    """Return the path of the file that names the device which writes."""
    return f"{layout.own}/writer.json"


def named_writer(layout: Layout) -> Device | None:
    """Return the device that writes the memory, or None if none has written yet.

    A damaged marker stands for an unknown device. A vault with hippod's lines but neither marker
    nor receipts is a copy of only the Markdown, which some other device writes: `UNSEEN`.
    """
    path = layout.locate(marker_path(layout))
    if os.path.lexists(path):
        return (storage.load(path, Device) if path.is_file() else None) or Device("", "unknown")
    has_receipts = layout.locate(f"{layout.own}/{receipts.FILE_NAME}").exists()
    return UNSEEN if not has_receipts and _holds_own_lines(layout) else None


def this_device() -> Device:
    """Return this device.

    Its ID is derived, so it survives losing the state, and stored, so it survives a rename.
    """
    state = user_folders().user_state_path
    name = printable(socket.gethostname().partition(".")[0]) or "device"
    known = storage.load(state / "device.json", str)
    if not known:
        known = short_hash(system.machine_id(), str(state))
        storage.save(state / "device.json", known)
    return Device(known, name)


def _registration(folders: VaultFolders) -> Registration | None:
    """Return whose the folders are, or None if they are unused or from the first release."""
    return storage.load(folders.state / REGISTRATION_FILE, Registration)


def _named_after(root: Path, *salt: str) -> VaultFolders:
    slug = re.sub(r"[^a-z0-9]+", "-", root.name.lower()).strip("-")[:24] or "vault"
    return folders_named(f"{slug}-{short_hash(str(root), *salt)}")


def _label_at(file: Path) -> VaultLabel | None:
    try:
        return storage.load(file, VaultLabel) if file.is_file() else None
    except OSError:
        return None


def _holds_own_lines(layout: Layout) -> bool:
    for path in (*layout.memory_files(), layout.index):
        with suppress(FileError):
            note = read_note(layout.locate(path), path, _MEMORY_FILE_BYTES)
            if note and _OWN_LINE.search(note.text):
                return True
    return False
