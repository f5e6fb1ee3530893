"""Archive the memory folder, and find the vault's backups and other copies for `purge`."""

import io
import os
import tarfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from hippod.base.errors import FileError, HippodError, RefusedError
from hippod.base.storage import replacing
from hippod.cache.database import CACHE_FILE
from hippod.cache.files import entry_ids_in
from hippod.commands.scan import scan_vault
from hippod.config.folders import VaultFolders, expand, user_folders
from hippod.markdown.entries import hippod_ids_in
from hippod.memory.workspace import Workspace, action
from hippod.vault import devices, listing, reader
from hippod.vault.devices import changing_state, load_state
from hippod.vault.receipts import FILE_NAME

_SUFFIXES = (".tar.gz", ".tgz")
Member = tuple[tarfile.TarInfo, bytes]


class Backup(Struct, frozen=True):
    """This is the result of `backup`."""

    archive: str
    files: int
    skipped: list[str]  # too large or unreadable, so never scanned for secrets


@action
def backup(ws: Workspace, destination: Path | None = None) -> Backup:
    """Write an archive. `destination` is a folder, or the archive's own name."""
    archive = _archive_path(ws, destination)
    if leaks := [leak for leak in scan_vault(ws).findings if not leak.in_transcript]:
        cause = f"A backup would copy the open finding at {leaks[0].path}:{leaks[0].line}."
        raise RefusedError(cause, "Remove it or run `hippod redact`; `hippod scan` lists all.")
    skipped: list[str] = []
    try:
        count = _write(archive, _members(ws, skipped))
    except OSError as error:
        raise reader.file_error(archive.as_posix(), "written", error) from None
    with changing_state(ws.folders.state) as state:
        state.backups = {path: when for path, when in state.backups.items() if os.path.exists(path)}
        state.backups[archive.as_posix()] = ws.now()
    return Backup(archive.as_posix(), count, skipped)


def device_folders(ws: Workspace) -> list[VaultFolders]:
    """List the vault's cache, state and log folders on this device, with those it left behind.

    The folders of a copy that is still in its place are that copy's own.
    """
    label, found = devices.read_label(ws.layout), [ws.folders]
    for folders, known in devices.all_folders():
        if folders == ws.folders:
            continue
        if label and known and label.id in known.ids:
            is_ours = label.id != known.ids[-1] or not devices.is_in_place(known)
        elif known and (known.ids or devices.is_in_place(known)):
            is_ours = False
        else:
            is_ours = _has_our_history(ws, folders)
        if is_ours:
            found.append(folders)
    return found


def archives_of(ws: Workspace, own: Iterable[VaultFolders]) -> list[str]:
    """List the vault's backups: those that its folders name, and those in the usual folder.

    The second kind is known by its content, so that losing the state does not hide a backup.
    """
    named = {path for folders in own for path in load_state(folders.state).backups}
    taken = {path for f, _ in devices.all_folders() for path in load_state(f.state).backups}
    unclaimed = {path.as_posix() for path in _usual_folder(ws).glob("hippod-*.tar.gz")} - taken
    found = {archive for archive in unclaimed if _was_made_from(ws, archive)}
    return sorted(filter(os.path.exists, named | found))


def read_members(archive: str) -> Iterator[Member]:
    """Yield each file in an archive. Raises FileError if the archive cannot be read."""
    try:
        with tarfile.open(archive) as tar:
            for info in tar:
                if file := tar.extractfile(info):
                    yield info, file.read()
    except (OSError, tarfile.TarError, EOFError, zlib.error):
        cause = "It is damaged or cannot be opened, so it was not searched."
        raise FileError(archive, cause, "Check it, or delete it.") from None


def rewrite(archive: str, clean: Callable[[str, bytes], tuple[str, bytes]]) -> None:
    """Give each member the name and content that `clean` returns. Raises FileError."""

    def members() -> Iterator[Member]:
        for info, data in read_members(archive):
            info.name, cleaned = clean(info.name, data)
            info.pax_headers = {}  # they would keep a long name as it was
            yield info, cleaned

    try:
        _write(Path(archive).resolve(), members())
    except OSError as error:
        raise reader.file_error(archive, "written", error) from None


def _has_our_history(ws: Workspace, folders: VaultFolders) -> bool:
    """Tell whether folders without a vault's ID are ours, by the entries that they mention."""
    ids = entry_ids_in(folders.cache / CACHE_FILE)
    for file in folders.state.glob("journal/undo-*.json"):
        ids.update(hippod_ids_in(file.read_text(encoding="utf-8", errors="replace")))
    return bool(ids) and all(map(ws.ledger.history, ids))


def _was_made_from(ws: Workspace, archive: str) -> bool:
    """Tell whether an archive has this vault's label or, with no label, its earlier receipts."""
    label, own = devices.label_path(ws.layout), devices.read_label(ws.layout)
    receipts = f"{ws.layout.own}/{FILE_NAME}"
    try:
        kept = {i.name: data for i, data in read_members(archive) if i.name in (label, receipts)}
    except FileError:
        return False
    if label in kept:
        return own is not None and own.id.encode() in kept[label]
    file = ws.layout.locate(receipts)
    return receipts in kept and file.exists() and file.read_bytes().startswith(kept[receipts])


def _usual_folder(ws: Workspace) -> Path:
    usual = ws.settings.backup_folder or str(user_folders().user_data_path / "backups")
    return expand(usual, Path.home()).resolve()


def _archive_path(ws: Workspace, destination: Path | None) -> Path:
    place = destination.resolve() if destination else _usual_folder(ws)
    if place.is_relative_to(ws.layout.root):
        raise HippodError(
            "A backup inside the vault would be lost with it.", "Name another folder."
        )
    if place.name.endswith(_SUFFIXES) and not place.is_dir():
        if place.exists():
            raise RefusedError(f"{place} exists already.", "Name a new file, or a folder.")
        return place
    stem = f"hippod-{ws.folders.name}-{ws.now():%Y-%m-%d-%H%M%S}"
    while (place / f"{stem}.tar.gz").exists():
        stem += "-again"
    return place / f"{stem}.tar.gz"


def _members(ws: Workspace, skipped: list[str]) -> Iterator[Member]:
    """Yield the files to archive, and add to `skipped` those that are left out."""
    layout = ws.layout
    for path, status in sorted(listing.walk(layout, layout.memory), key=lambda found: found[0]):
        limit = ws.size_limit * (100 if path.startswith(layout.own + "/") else 1)
        try:
            data = reader.read_bytes(layout.locate(path), path, limit)
        except FileError:
            data = None
        is_safe = not (listing.leaves_vault(layout, path) or ws.gate.findings(path))
        if data is None or isinstance(status, OSError) or not is_safe:
            skipped.append(ws.gate.censor(path))
            continue
        info = tarfile.TarInfo(path)
        info.mtime, info.mode = int(status.st_mtime), status.st_mode & 0o777
        yield info, data


def _write(archive: Path, members: Iterable[Member]) -> int:
    count = 0
    with replacing(archive) as file, tarfile.open(fileobj=file, mode="w:gz") as tar:
        for info, data in members:
            info.size, count = len(data), count + 1
            tar.addfile(info, io.BytesIO(data))
    return count
