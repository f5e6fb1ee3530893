"""Bring the cache up to date with the files, through the guard. Nothing is written to the vault."""

import os
import stat
from collections.abc import Collection, Iterable
from contextlib import closing
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec.structs import replace

from hippod.base.errors import FileError
from hippod.base.model import FileKind
from hippod.cache import database
from hippod.cache.files import CachedFile, Content
from hippod.cache.ledger import Mirror
from hippod.lang.text import bare, printable, short_hash
from hippod.markdown.blocks import Barred, Document, split_lines
from hippod.markdown.entries import Entry
from hippod.markdown.memory_file import MemoryFile
from hippod.markdown.outline import heading_text
from hippod.memory.workspace import Workspace
from hippod.search.keywords import keywords
from hippod.search.passages import (
    Passage,
    index_all,
    passage_texts,
    remove_passages,
    replace_passages,
)
from hippod.vault import listing, reader
from hippod.vault.devices import Leak, changing_state
from hippod.vault.layout import inside
from hippod.vault.listing import Listed

if TYPE_CHECKING:  # a search of a fresh cache comes through here, and must not load the guard
    from hippod.guard.finding import Finding
    from hippod.guard.gate import Gate, Screened
    from hippod.memory.screening import Ahead, ScreenedLog

Scope = Collection[str] | None  # files and folders; None is everything
HIDDEN = (Barred.DO_NOT_RECORD, Barred.PRIVATE)  # not even a search finds such a line

_ONLY_SCANNED = (FileKind.INDEX, FileKind.BRIEF, FileKind.OTHER)
_INDEX_CONFLICT = "It holds merge conflict markers. `hippod sync` resolves them."


def refresh(ws: Workspace, scope: Scope = None) -> None:
    """Take in each file within `scope` that has changed since it was last read."""
    with database.transaction(ws.db):
        if Mirror(ws.db, ws.receipts_file).catch_up():
            ws.files.forget_stamps()
        if not ws.files.is_complete():
            scope = None
        changed, gone, seen = _compare(ws, scope)
        if not changed and not gone:
            return
        intake = _Intake(ws)
        for path in gone:
            intake.remove(path)
        intake.add_all(changed)
        intake.finish(everything=seen if scope is None else None)
        ws.files.mark_complete()
    if intake.hid_cached_text:
        rebuild(ws)


def count_changes(ws: Workspace, scope: Scope) -> int:
    """Count the files that `refresh` would take in or out, the receipts among them."""
    changed, gone, _ = _compare(ws, scope)
    return len(changed) + len(gone) + Mirror(ws.db, ws.receipts_file).is_behind()


def rebuild(ws: Workspace) -> None:
    """Start from an empty cache: SQLite keeps deleted words in its pages."""
    ws.drop_cache()
    ws.prepare()
    refresh(ws)


def cache_identity(ws: Workspace) -> bytes:
    """Return what a daemon and a reader must agree on: the cache, and the folders that feed it."""
    return os.fsencode("\n".join([str(ws.cache_file), *listing.watched_folders(ws.layout)]))


def leaks_of(path: str, findings: Iterable["Finding"]) -> list[Leak]:
    """Turn the guard's findings in one file into leaks, which the state may hold."""
    return [Leak(path, f.line, f.kind, f.certainty, f.fingerprint) for f in findings]


def find_leaks(gate: "Gate", path: str, data: bytes) -> list[Leak]:
    """Find the secrets in a file of any encoding. A binary one has none."""
    notes = reader.readings(data)
    return leaks_of(path, gate.findings(notes[0].text)) if notes else []


def topic_keywords(ws: Workspace, heading: str, entries: Iterable[Entry]) -> str:
    """Return the words under which the index lists a section or a project."""
    return _keywords(ws.gate, heading, tuple(entry.text for entry in entries if not entry.barred))


class _Intake:
    """An intake takes changed files into the cache, and collects the leaks in them."""

    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._leaks: dict[str, list[Leak]] = {}
        self._added_bytes = 0
        self._is_first = not ws.files.is_complete()
        self.hid_cached_text = False  # a line that was cached may now be one that is barred

    def remove(self, path: str) -> None:
        """Take a file that has vanished out of the cache."""
        self._ws.files.remove(path)
        self._ws.files.set_page_entries(path, ())
        remove_passages(self._ws.db, path)
        self._leaks[path] = []

    def add_all(self, files: list[Listed]) -> None:
        """Take in files that are new or have changed."""
        from hippod.memory.screening import screened_ahead  # most calls find no such file

        with closing(screened_ahead(self._ws, files)) as turns:
            for _ in self._ws.progress("Reading", files):
                (path, status), ahead = next(turns)
                self._add(path, status, ahead)
        if self._is_first:
            index_all(self._ws.db)

    def _add(self, path: str, status: os.stat_result | OSError, ahead: "Ahead") -> None:
        """Read a file through the guard and cache it, or cache the reason why that failed."""
        ws = self._ws
        shown = printable(ws.gate.censor(path))
        before = ws.files.get(shown)
        cached = passage_texts(ws.db, shown) if before else set()
        size = 0 if isinstance(status, OSError) else status.st_size
        file = CachedFile(shown, listing.kind_of(ws.layout, path), "", size)
        data = b""
        try:
            data, status = self._read(path, status, before)
            file = replace(file, stamp=listing.lasting_stamp(status))
            file, content = self._take(file, path, data, status, ahead)
        except FileError as error:
            file, content = self._unreadable(file, error, misnamed=shown != path), None
        if before and file.hidden:
            kept = passage_texts(ws.db, shown)
            if gone := cached - kept:
                self.hid_cached_text |= file.hidden > before.hidden or _is_hidden(gone, kept, data)
        ws.files.put(file, content)

    def finish(self, everything: set[str] | None) -> None:
        """Record the leaks. After a pass over `everything`, drop those of vanished files."""
        ws = self._ws
        if ws.is_read_only:
            return
        folders = listing.watched_folders(ws.layout)
        with changing_state(ws.folders.state) as state:
            if everything is not None:
                for path in state.leaks.keys() - everything:
                    if any(inside(path, folder) for folder in folders):
                        del state.leaks[path]
            merged = state.leaks | dict(sorted(self._leaks.items()))
            state.leaks = {path: leaks for path, leaks in merged.items() if leaks}
            megabytes = self._added_bytes // reader.MEGABYTE
            if megabytes >= ws.settings.guard.large_batch_mb and ws.files.is_complete():
                state.large_batch_mb = megabytes

    def _read(
        self, path: str, status: os.stat_result | OSError, before: CachedFile | None
    ) -> tuple[bytes, os.stat_result]:
        layout = self._ws.layout
        if isinstance(status, FileExistsError):
            raise FileError(path, "Two files have this name, in two Unicode forms.", "Rename one.")
        if isinstance(status, OSError):
            raise reader.file_error(path, "read", status)
        if before is None and inside(path, layout.memory):
            self._added_bytes += status.st_size
        file = layout.locate(path)
        leads_outside = file.is_symlink() and listing.leaves_vault(layout, path)
        if stat.S_ISLNK(status.st_mode) or leads_outside:
            cause = "It is a symlink to a folder or to outside the vault, so it is skipped."
            raise FileError(path, cause, "Copy the file in, or list its folder in `log_folders`.")
        return reader.read_bytes(file, path, self._ws.size_limit) or b"", status

    def _take(
        self, file: CachedFile, path: str, data: bytes, status: os.stat_result, ahead: "Ahead"
    ) -> tuple[CachedFile, Content]:
        from hippod.memory.screening import screen_log

        ws = self._ws
        try:
            if file.path != path:
                cause = "Its name holds a secret, a do-not-record term or bytes that are not text."
                raise FileError(file.path, cause, "Rename it.")
            text = reader.decode(data, path).text if file.kind not in _ONLY_SCANNED else None
        except FileError:
            self._leaks[file.path] = find_leaks(ws.gate, file.path, data)
            raise
        if text is None:
            self._leaks[path] = find_leaks(ws.gate, path, data)
            is_conflicted = file.kind is FileKind.INDEX and b"\n<<<<<<< " in b"\n" + data
            return replace(file, problem=_INDEX_CONFLICT if is_conflicted else None), None
        if file.kind is FileKind.LOG:
            text = listing.log_text(path, text)
            return self._take_log(file, ahead.get(text) or screen_log(ws.gate, path, text), status)
        is_change_log = file.kind is FileKind.CHANGE_LOG
        if file.kind is FileKind.MEMORY:
            screened, memory = ws.screened_memory(path, text)
            return self._take_memory(self._with_verdicts(file, screened), memory)
        screened = ws.gate.screen(_unseen(text, ws.files.get(path)) if is_change_log else text)
        file = self._with_verdicts(file, screened)
        if is_change_log:
            remove_passages(ws.db, path)  # a log may have had its name
        if file.kind is FileKind.CONFLICT_COPY:
            return self._take_copy(file, screened.document), None
        is_clean = not (screened.findings or file.hidden or file.forbidden or file.problem)
        return replace(file, injections=(), digest=_clean_mark(text) if is_clean else ""), None

    def _with_verdicts(self, file: CachedFile, screened: "Screened") -> CachedFile:
        """Note a file's leaks, and return it with all else that the guard has found."""
        self._leaks[file.path] = leaks_of(file.path, screened.findings)
        return replace(
            file,
            problem=screened.document.problem,
            injections=screened.injections,
            forbidden=screened.forbidden,
            hidden=sum(block.barred is not None for block in screened.document.blocks),
        )

    def _take_log(
        self, file: CachedFile, log: "ScreenedLog", status: os.stat_result
    ) -> tuple[CachedFile, Content]:
        day, passages = log.day, log.passages
        if day is None:  # it keeps the date under which it was first filed
            known = self._ws.ledger.log_at(file.path)
            changed = datetime.fromtimestamp(status.st_mtime, self._ws.zone)
            day = known.day if known else changed.date()
            passages = [replace(passage, day=day) for passage in passages]
        replace_passages(
            self._ws.db, file.path, log.topic, passages, log.terms, index_later=self._is_first
        )
        file = replace(file, day=day, digest=log.digest, topic=log.topic, keywords=log.keywords)
        return self._with_verdicts(file, log.screened), log.screened.document

    def _take_copy(self, file: CachedFile, document: Document) -> CachedFile:
        """Make what only a conflict copy says searchable. Nothing of it is filed."""
        from hippod.memory.screening import day_and_topic, log_passages

        layout = self._ws.layout
        original = listing.conflict_original(layout, file.path) or file.path
        is_searched = listing.kind_of(layout, original) in (FileKind.LOG, FileKind.MEMORY)
        lines = listing.lines_only_in(layout, file.path) if is_searched else set()
        day, _ = day_and_topic(original, document)
        passages = [found for found in log_passages(document, day) if found.line in lines]
        replace_passages(self._ws.db, file.path, "", passages)
        return replace(file, injections=(), problem=None)

    def _take_memory(self, file: CachedFile, memory: MemoryFile) -> tuple[CachedFile, Content]:
        everything = sorted((*memory.entries(), *memory.remarks), key=lambda entry: entry.line)
        entries = [entry for entry in everything if entry.barred not in HIDDEN]
        passages = [_entry_passage(entry, self._ws.layout.language) for entry in entries]
        replace_passages(self._ws.db, file.path, "", passages)
        # The do-not-record list matches itself, so only entries count here.
        lines = [e.line for e in everything if e.barred is Barred.DO_NOT_RECORD]
        file = replace(file, forbidden=tuple(lines), problem=memory.fault or file.problem)
        if memory.page_of and any(memory.lines()):
            file = self._take_page(file, memory, memory.page_of)
        return file, entries

    def _take_page(self, file: CachedFile, page: MemoryFile, project: str) -> CachedFile:
        """Keep what a save has to know of a project's page without reading it."""
        ws = self._ws
        ids = [entry.id for entry in page.entries() if not entry.barred]
        ws.files.set_page_entries(file.path, ids)
        return replace(
            file,
            topic=ws.gate.censor(project),
            keywords=topic_keywords(ws, project, page.entries()),
            outdated=len(ws.ledger.still_replaced(ids)),
        )

    def _unreadable(self, file: CachedFile, error: FileError, misnamed: bool) -> CachedFile:
        """Describe a file that cannot be read. Without a stamp, it is tried again at each pass."""
        from hippod.memory.screening import day_and_topic

        remove_passages(self._ws.db, file.path)
        file = CachedFile(file.path, FileKind.OTHER if misnamed else file.kind, "", file.size)
        if file.kind is FileKind.LOG:
            day, topic = day_and_topic(file.path, Document(()))
            file = replace(file, day=day, keywords=", ".join(keywords(topic, ())))
        return replace(file, problem=error.message)


def _compare(ws: Workspace, scope: Scope) -> tuple[list[Listed], list[str], set[str]]:
    """Return the changed files, the vanished ones, and all that were seen."""
    layout = ws.layout
    starts = folders = list(listing.watched_folders(layout))
    known = ws.files.stamps() if scope is None else {}
    if scope is not None:
        watched = (path for path in scope if any(inside(f"{path}/", f) for f in folders))
        starts = [path for path in watched if not inside(f"{path}/", layout.own)]
        for start in starts:
            known |= ws.files.stamps(under=start)
    seen: set[str] = set()
    differing: dict[str, os.stat_result | OSError] = {}
    for start in starts:
        for path, status in listing.walk(layout, start, skip=layout.own.__eq__):
            if scope is None and path in seen:
                differing[path] = FileExistsError()
            elif isinstance(status, OSError) or known.get(path) != listing.stamp(status):
                differing[path] = status
            seen.add(path)
    changed, gone = list(differing.items()), sorted(known.keys() - seen)
    if changed or gone:  # what a copy is, and what only it says, depends on its original
        for copy in ws.files.of_kind(FileKind.CONFLICT_COPY):
            if copy.path not in differing:
                changed += listing.walk(layout, copy.path)
    return sorted(changed, key=lambda pair: pair[0]), gone, seen


@lru_cache(maxsize=256)  # a save changes one topic, and the index asks for them all
def _keywords(gate: "Gate", heading: str, texts: tuple[str, ...]) -> str:
    words = keywords(heading, texts, limit=7)
    if not words or not gate.allows(heading):
        return ""
    shown = ", ".join(words)
    return shown if gate.allows(shown) else words[0]  # side by side, they may read as a secret


def _is_hidden(gone: set[str], kept: set[str], data: bytes) -> bool:
    """Tell whether a passage that has left the cache still stands in its file."""
    written, cached = bare(data.decode("utf-8", "replace")), bare(" ".join(kept))
    return any(text in written and text not in cached for text in map(bare, gone))


def _clean_mark(text: str) -> str:
    """Return a checksum of the whole lines of a text in which the guard found nothing."""
    length = text.rfind("\n") + 1
    return f"{length} {short_hash(text[:length], length=12)}"


def _unseen(text: str, before: CachedFile | None) -> str:
    """Blank the start of a change log that was screened before, since it only grows."""
    if not (before and before.kind is FileKind.CHANGE_LOG and before.digest):
        return text
    seen = text[: int(before.digest.partition(" ")[0])]
    if _clean_mark(seen) != before.digest:
        return text
    return "\n" * len(split_lines(seen)) + text[len(seen) :]


def _entry_passage(entry: Entry, language: str) -> Passage:
    target = entry.target
    return Passage(
        entry.text,
        entry.line,
        context=target.project or heading_text(target.place, target.section, language),
        day=entry.day,
        trust=entry.trust,
        project=target.project,
        entry=entry.id,
        flagged=entry.barred is Barred.INJECTION,
    )
