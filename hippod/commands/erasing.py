"""Erase for good: `redact` replaces secrets, and `purge` removes a phrase wherever it is."""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from msgspec import Struct
from msgspec.structs import replace

from hippod.base.errors import FileError, HippodError
from hippod.base.model import Edit, Place, Problem
from hippod.cache.files import path_key
from hippod.commands import backup
from hippod.commands.scan import MAX_FILE_BYTES, scan_vault
from hippod.commands.sync import reconcile
from hippod.config.folders import VaultFolders
from hippod.guard.finding import MASK
from hippod.guard.never import NeverList
from hippod.guard.view import View, phrase_spans, replace_spans
from hippod.lang.text import bare, printable
from hippod.markdown.blocks import join_lines, split_lines
from hippod.markdown.index_page import is_generated
from hippod.memory.draft import drafting, rewrite_files
from hippod.memory.intake import leaks_of, refresh
from hippod.memory.operations import Cite, Erase
from hippod.memory.profile import KEPT_LIST_FILE, list_lines
from hippod.memory.project_names import REGISTER_FILE, forget_checkouts
from hippod.memory.revision import mend_links
from hippod.memory.sharing import require_writer
from hippod.memory.workspace import Workspace, action
from hippod.vault import devices, listing, reader
from hippod.vault.devices import HEALTH_FILE, Leak, changing_state
from hippod.vault.layout import OWN_FOLDER, inside

_OUT_OF_REACH = (
    "git history",
    "cloud copies, other devices, and their sync tools' old versions",
    "the agents' own transcripts",
    "backups made by other tools, or moved since",
)
_MASK_IN_NAMES = "redacted"
_WITHOUT_NOTE_TEXT = (devices.REGISTRATION_FILE, KEPT_LIST_FILE)
# Without these, `undo` reaches less far back, and a transcript is read again.
_DISPENSABLE = (
    *("journal/*", "transcripts/*.json", "conversations/*"),
    *("left-out.json", "followed.json", HEALTH_FILE),
)
Spans = Callable[[str], list[tuple[int, int]]]


class Redaction(Struct, frozen=True):
    """This is the result of `redact`."""

    findings: list[Leak]  # those that it replaces
    elsewhere: list[Leak]  # in notes that hippod may not change
    problems: list[Problem]
    changed: list[str]


class Purge(Struct, frozen=True):
    """This is the result of `purge`. `done` means that a last search found nothing."""

    files: dict[str, int]  # how many lines of each hold the phrase
    backups: list[str]
    elsewhere: list[str]  # the user's own notes that hold it, which hippod may not change
    problems: list[Problem]  # where it is left, or may be
    out_of_reach: tuple[str, ...] = _OUT_OF_REACH
    done: bool = False


@action
def redact(ws: Workspace, *, dry_run: bool = False) -> Redaction:
    """Replace each secret in the memory and briefs folders, and nothing around it."""
    everywhere = scan_vault(ws).findings
    findings, edits, problems = [], [], []
    for path, text, problem in _texts(ws):
        if found := leaks_of(ws.gate.censor(path), ws.gate.findings(text)):
            if problem:
                problems.append(problem)
            else:
                findings += found
                edits.append(Edit(path, split_lines(text), split_lines(ws.gate.mask(text))))
    elsewhere = [leak for leak in everywhere if leak not in findings]
    if dry_run or not edits:
        return Redaction(findings, elsewhere, problems, [])
    changed = [ws.gate.censor(path) for path in rewrite_files(ws, edits)]
    reconcile(ws)
    return Redaction(findings, elsewhere, problems, sorted(changed))


@action
def purge(ws: Workspace, phrase: str | None, *, dry_run: bool = False) -> Purge:
    """Erase a phrase, or with none all that the do-not-record list matches. The list stays."""
    eraser = _Eraser(ws, _spans_of(ws, phrase))
    found = eraser.survey()
    if dry_run:
        return found
    require_writer(ws)
    reconcile(ws)  # so that no log is filed, and copied, after it has been cleaned
    eraser.erase_in_vault()
    failures = eraser.erase_outside(found.backups)
    ws.drop_cache()
    ws.prepare()
    reconcile(ws)
    left = {problem.path: problem for problem in (*eraser.left(), *failures)}
    return replace(found, problems=list(left.values()), done=not left)


def _spans_of(ws: Workspace, phrase: str | None) -> Spans:
    if phrase is None:
        never = NeverList(ws.never.rules)
        return lambda text: [View(text).source(*span) for span in never.spans(View(text))]
    if len(bare(phrase).encode()) < 3 or bare(phrase) in _MASK_IN_NAMES:
        raise HippodError("That phrase would match far too much.", "Give a longer one.")
    return lambda text: phrase_spans(text, phrase)


class _Eraser:
    """The eraser finds and removes what `spans` marks in a text, which is called the phrase."""

    def __init__(self, ws: Workspace, spans: Spans) -> None:
        self._ws = ws
        self._spans = spans
        refresh(ws)
        self._own_folders = backup.device_folders(ws)

    def survey(self) -> Purge:
        """Find the notes and backups that hold the phrase, and change nothing."""
        ws, files, archives, problems = self._ws, {}, [], []
        for path, text, problem in _texts(ws):
            count = len(set(split_lines(text)) - set(self._cleaned_lines(path, text)))
            if problem and (count or (not text and self._may_hold(ws.layout.locate(path)))):
                problems.append(Problem(self._masked(problem.path), problem.message))
            elif count or self._renamed(path) != path:
                files[self._shown(path)] = count
        for archive in backup.archives_of(ws, self._own_folders):
            try:
                if self._archive_holds(archive):
                    archives.append(archive)
            except FileError as error:
                problems.append(Problem.of(error))
        far = [folder for folder in ws.layout.log_folders if os.path.isabs(folder)]
        return Purge(files, archives, sorted(self._other_notes(("", *far))), problems)

    def left(self) -> Iterator[Problem]:
        """Search everything once more, and name each place that still holds the phrase."""
        found = self.survey()
        yield from found.problems
        for path in (*found.files, *found.backups, *self._stray_files(), *self._private_files()):
            yield Problem(path, "It still holds the phrase. Edit or delete it.")
        for path in self._other_notes(self._ws.layout.log_folders):
            cause = "hippod only reads this log, so it is still recalled."
            yield Problem(path, f"{cause} Edit it, and purge again.")

    def erase_in_vault(self) -> None:
        """Remove the phrase from the names and the text of the files that hippod may write."""
        ws = self._ws
        self._rename_files_and_drop_entries()
        edits = [
            Edit(path, split_lines(text), self._cleaned_lines(path, text))
            for path, text, problem in _texts(ws)
            if not problem
        ]
        rewrite_files(ws, edits)

    def erase_outside(self, archives: list[str]) -> list[Problem]:
        """Clean the backups and the device's folders. Return the backups that were not written."""
        failures = []
        for archive in archives:
            try:
                backup.rewrite(archive, self._rewritten_member)
            except FileError as error:
                failures.append(Problem.of(error))
        for folders in self._own_folders:
            self._erase_in(folders)
        return failures

    def _erase_in(self, folders: VaultFolders) -> None:
        if folders != self._ws.folders:
            shutil.rmtree(folders.cache, ignore_errors=True)
        forget_checkouts(folders.state, self._holds)
        for pattern in _DISPENSABLE:
            for file in filter(self._may_hold, list(folders.state.glob(pattern))):
                file.unlink()
        for file in filter(self._may_hold, folders.logs.glob("*")):
            # In place, because the daemon has it open.
            text = file.read_text(encoding="utf-8", errors="replace")
            file.write_text(self._masked(text), encoding="utf-8", newline="")
        with changing_state(folders.state) as state:
            state.leaks = {path: x for path, x in state.leaks.items() if not self._holds(path)}
            state.told = [key for key in state.told if not self._holds(key)]
            state.failure = None

    def _rename_files_and_drop_entries(self) -> None:
        """Mask the phrase in file names, and erase hippod's entries, which masking would ruin."""
        ws = self._ws
        moves = {path: self._free_name(path) for path in _writable_files(ws)}
        moves = {old: new for old, new in moves.items() if old != new}
        for old, new in moves.items():
            ws.writer.move(old, new if not ws.layout.locate(new).exists() else self._free_name(old))
        with drafting(ws) as draft:
            for entry in draft.entries():
                if draft.owns(entry) and self._holds(entry.text):
                    draft.apply([Erase(entry.id)])
            for old, new in moves.items():
                if known := ws.ledger.log_at(old):
                    draft.apply([Cite(replace(known, key=path_key(new)))])
                    draft.apply_each(mend_links(draft, known.log))
            draft.save("", guarded=False)
        refresh(ws)

    def _free_name(self, path: str) -> str:
        new = self._renamed(path)
        while new != path and os.path.lexists(self._ws.layout.locate(new)):
            new = new.replace(_MASK_IN_NAMES, f"{_MASK_IN_NAMES}-x", 1)
        return new

    def _renamed(self, path: str) -> str:
        """Mask the phrase in a path, except in the method's own file and folder names."""
        layout = self._ws.layout
        folders = (layout.sessions, layout.scratch, layout.references, layout.briefs)
        folder = next((f for f in (*folders, layout.project_pages) if inside(path, f)), None)
        if folder is None or listing.kind_of(layout, path) in ("change_log", "brief"):
            return path
        name, suffix = os.path.splitext(path[len(folder) :])
        return folder + replace_spans(name, self._spans(name), _MASK_IN_NAMES) + suffix

    def _cleaned_member(self, path: str, data: bytes) -> tuple[str, bytes]:
        for note in () if _is_bookkeeping(path) else reader.readings(data):
            if (lines := self._cleaned_lines(path, note.text)) != split_lines(note.text):
                return self._renamed(path), note.encode(join_lines(lines))
        return self._renamed(path), data

    def _rewritten_member(self, path: str, data: bytes) -> tuple[str, bytes]:
        """Clean a backup's file, and drop its index rows, which can hold the phrase's words."""
        path, data = self._cleaned_member(path, data)
        lines = data.splitlines(keepends=True)
        kept = (line for line in lines if not is_generated(_text_in(line).rstrip()))
        return path, b"".join(kept)

    def _archive_holds(self, archive: str) -> bool:
        for info, data in backup.read_members(archive):
            if self._cleaned_member(info.name, data) != (info.name, data):
                return True
            if not reader.readings(data) and self._holds(_text_in(data)):
                return True
        return False

    def _cleaned_lines(self, path: str, text: str) -> list[str]:
        """Mask the phrase outside the do-not-record list, and drop the index rows that hold it."""
        lines = split_lines(text)
        if not self._holds(text):
            return lines
        is_profile = path == self._ws.layout.places[Place.PROFILE]
        spared = list_lines(text, self._ws.never.held) if is_profile else set()
        if _is_register(path):  # only the lines with names; the others are its syntax
            spared = {number for number, line in enumerate(lines, 1) if '": "' not in line}
        masked = split_lines(self._masked(text) + "\n")  # a phrase may run over a line's end
        cleaned = []
        for number, (line, clean) in enumerate(zip(lines, masked, strict=False), 1):
            if line == clean or not is_generated(line):
                cleaned.append(line if number in spared else self._without_escaped(clean))
        return cleaned

    def _without_escaped(self, line: str) -> str:
        """Mask the phrase also where hippod's notes quote it with backslashes in it."""
        plain = line.replace("\\", "")
        return self._masked(plain) if plain != line and self._spans(plain) else line

    def _other_notes(self, starts: Iterable[str]) -> Iterator[str]:
        """Yield the notes below these folders that hold the phrase and are not hippod's."""
        layout = self._ws.layout
        skip = {layout.memory, layout.briefs}.__contains__
        for start in (start for start in starts if not inside(start, layout.memory)):
            for path, _ in listing.walk(layout, start, skip):
                if path.lower().endswith(".md") and self._may_hold(layout.locate(path)):
                    yield self._shown(path)

    def _stray_files(self) -> Iterator[str]:
        """Yield the editors' spare copies that hold the phrase. hippod never changes those."""
        layout, known = self._ws.layout, set(_writable_files(self._ws))
        for folder in (layout.memory, layout.briefs):
            for file in layout.locate(folder).rglob("*"):
                path = layout.name_of(file)
                is_stray = (
                    path not in known and not _is_bookkeeping(path) and ".git" not in file.parts
                )
                if is_stray and self._may_hold(file):
                    yield self._shown(path)

    def _private_files(self) -> Iterator[str]:
        """Yield the files in the device's folders that hold the phrase."""
        for folders in self._own_folders:
            for file in (*folders.state.rglob("*"), *folders.logs.glob("*")):
                if file.name not in _WITHOUT_NOTE_TEXT and self._may_hold(file):
                    yield file.as_posix()
            if folders != self._ws.folders and folders.cache.exists():
                yield folders.cache.as_posix()

    def _may_hold(self, file: Path) -> bool:
        """Tell whether a file of any kind holds the phrase, or cannot be searched."""
        try:
            data = reader.read_bytes(file, "", MAX_FILE_BYTES) if file.is_file() else None
        except (FileError, OSError):
            return True
        if file.suffix == ".json" and data:
            with suppress(ValueError):
                return any(map(self._holds, _json_texts(data)))
        notes = reader.readings(data or b"")
        return any(map(self._holds, [note.text for note in notes] or [_text_in(data or b"")]))

    def _shown(self, path: str) -> str:
        return self._masked(self._ws.gate.censor(path))

    def _holds(self, text: str) -> bool:
        return bool(self._spans(text) or ("\\" in text and self._spans(text.replace("\\", ""))))

    def _masked(self, text: str) -> str:
        return replace_spans(text, self._spans(text), MASK)


def _writable_files(ws: Workspace) -> list[str]:
    """List the files in the memory and briefs folders that may hold text."""
    layout = ws.layout
    found = [*listing.walk(layout, layout.memory), *listing.walk(layout, layout.briefs)]
    return sorted(path for path, _ in found if not _is_bookkeeping(path))


def _texts(ws: Workspace) -> Iterator[tuple[str, str, Problem | None]]:
    """Yield each writable file with its text, and the reason if it cannot be rewritten."""
    for path in _writable_files(ws):
        shown, data = printable(ws.gate.censor(path)), b""
        try:
            data = reader.read_bytes(ws.writer.check(path), shown, ws.size_limit) or b""
            yield path, reader.decode(data, shown).text, None
        except FileError as error:
            text = "\n".join(note.text for note in reader.readings(data))
            yield path, text, Problem(shown, error.message)


def _is_bookkeeping(path: str) -> bool:
    """Tell whether a file is the receipts, the writer marker or the label, which hold no text."""
    return PurePosixPath(path).match(f"{OWN_FOLDER}/*.json*") and not _is_register(path)


def _is_register(path: str) -> bool:
    return PurePosixPath(path).match(f"{OWN_FOLDER}/{REGISTER_FILE}")


def _json_texts(data: bytes) -> list[str]:
    """Return a JSON file's values, those under one key as the lines of one text."""
    values: dict[str, list[str]] = {}

    def collect(fields: dict[str, object]) -> None:
        for key, value in fields.items():
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, str):
                    values.setdefault(key, []).append(item)

    json.loads(data, object_hook=collect)
    return ["\n".join(lines) for lines in values.values()]


def _text_in(binary: bytes) -> str:
    return binary.replace(b"\0", b"").decode("utf-8", "replace")
