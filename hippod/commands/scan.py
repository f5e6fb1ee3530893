"""Look for secrets in the whole vault, or in any files. It changes none of them."""

import os
import stat
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hippod.base.errors import FileError, HippodError
from hippod.base.model import Problem, Progress
from hippod.guard.gate import Gate
from hippod.guard.never import NeverList
from hippod.lang.text import nfc, printable
from hippod.memory.intake import find_leaks, refresh
from hippod.memory.workspace import Workspace, action, no_progress
from hippod.vault import listing, reader
from hippod.vault.devices import Leak, changing_state, fingerprint_key
from hippod.vault.layout import inside

MAX_FILE_BYTES = 100 * reader.MEGABYTE
_SNIFFED_BYTES = 8_192
_WORTH_SNIFFING = 64_000  # bytes
_APP_FOLDER = ".obsidian"  # plugins' minified code, not notes


class Scanned(Struct, frozen=True):
    """This is the result of a scan."""

    findings: list[Leak]
    problems: list[Problem]  # files that could not be scanned


@action
def scan_vault(ws: Workspace) -> Scanned:
    """Scan the whole vault. Notes that have not changed since the last scan are not read again."""
    refresh(ws)
    known, earlier = ws.files.scan_stamps(), ws.state().leaks
    stamps, leaks, problems = {}, {}, []
    for path, status in ws.progress("Scanning", list(_other_notes(ws))):
        shown = printable(ws.gate.censor(path))
        if known.get(shown) == listing.stamp(status):
            stamps[shown], leaks[shown] = known[shown], earlier.get(shown, [])
            continue
        try:
            leaks[shown] = _scan_file(ws.gate, ws.layout.locate(path), shown)
            stamps[shown] = listing.lasting_stamp(status)
        except FileError as error:
            leaks[shown] = earlier.get(shown, [])
            problems.append(Problem.of(error))
    with changing_state(ws.folders.state) as state:
        kept = {path: found for path, found in state.leaks.items() if _is_tracked(ws, path)}
        state.leaks = {path: found for path, found in (kept | leaks).items() if found}
        state.last_scan = ws.now()
    ws.files.set_scan_stamps(stamps)
    unread = [Problem(f.path, f.problem or "") for f in ws.files.with_problems() if not f.stamp]
    return Scanned(state.open_leaks(), sorted(problems + unread))


def scan_paths(
    paths: Sequence[Path],
    vault: Path | None = None,
    dismissed: Sequence[str] = (),
    progress: Progress = no_progress,
) -> Scanned:
    """Scan any files, without needing a vault. Those inside `vault` are named from its root."""
    gate = Gate(NeverList(), fingerprint_key(), frozenset(dismissed))
    if missing := next((path for path in paths if not path.exists()), None):
        raise HippodError(f"{gate.censor(str(missing))} does not exist.", "Check the path.")
    findings, problems = [], []
    for file in progress("Scanning", [file for path in paths for file in _files_under(path)]):
        # Naming a file takes as long as scanning a short note, and most are never named.
        try:
            if found := _scan_file(gate, file, ""):
                shown = _name(gate, file, vault)
                findings += [replace(leak, path=shown) for leak in found]
        except FileError as error:
            problems.append(Problem(_name(gate, file, vault), error.message))
    return Scanned(sorted(set(findings)), problems)


def _name(gate: Gate, file: Path, vault: Path | None) -> str:
    """Return the name under which a file is shown, with any secret in it masked."""
    real = file.resolve()
    name = real.relative_to(vault) if vault and real.is_relative_to(vault) else file
    return printable(gate.censor(nfc(name.as_posix())))


def _scan_file(gate: Gate, file: Path, shown: str) -> list[Leak]:
    if _is_binary(file):
        return []
    return find_leaks(gate, shown, reader.read_bytes(file, shown, MAX_FILE_BYTES) or b"")


def _is_binary(file: Path) -> bool:
    """Tell whether a large file starts with zero bytes in it, and is not marked as UTF-16."""
    try:
        status = file.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size < _WORTH_SNIFFING:
            return False
        with open(file, "rb") as opened:
            start = opened.read(_SNIFFED_BYTES)
    except OSError:
        return False  # reading it will name the cause
    return b"\0" in start and start[:2] not in (b"\xff\xfe", b"\xfe\xff")


def _files_under(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(set(folders) - listing.SKIPPED_FOLDERS - {_APP_FOLDER})
        parent = Path(folder)
        for name in sorted(names):
            file = parent / name
            if not file.is_symlink():
                yield file


def _other_notes(ws: Workspace) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the files outside the watched folders, which are scanned on every save anyway."""
    layout, patterns = ws.layout, [p.strip("/") for p in ws.settings.guard.exclude]
    skipped = {*listing.watched_folders(layout), _APP_FOLDER}

    def skip(path: str) -> bool:
        names = (path, f"/{path}", path.rpartition("/")[2])
        return path in skipped or any(fnmatch(name, p) for name in names for p in patterns)

    for path, status in listing.walk(layout, "", skip):
        if not isinstance(status, OSError) and not layout.locate(path).is_symlink():
            yield path, status


def _is_tracked(ws: Workspace, path: str) -> bool:
    """Tell whether something other than this scan keeps the path's findings up to date."""
    is_transcript = os.path.isabs(path) and os.path.exists(path)
    return is_transcript or any(inside(path, f) for f in listing.watched_folders(ws.layout))
