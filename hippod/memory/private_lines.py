"""Erase what hippod or the curator wrote from a line that has since been marked private.

Receipts hold no text, so the wordings to erase are collected first: from memory, the change log
and the journal, by the IDs that the line's items had. Then they go from each of those places
and from the reports. The index and the cache are made from what is left.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from msgspec.structs import replace

from hippod.base.errors import FileError, HippodError
from hippod.base.model import (
    Edit,
    EntryId,
    FileKind,
    Place,
    Problem,
    Section,
    Target,
    hippod_id,
    is_hippod_id,
    is_manual_id,
)
from hippod.cache import database
from hippod.cache.files import CachedFile
from hippod.lang.text import bare, short_hash
from hippod.lang.words import split_chinese
from hippod.markdown import own_lines
from hippod.markdown.blocks import Barred, Block, Document, parse, split_lines
from hippod.markdown.entries import block_id, hippod_ids_in, read_entry
from hippod.markdown.own_lines import BOX_MARK, CURATED_MARK, WITHDRAWN, curated_mark
from hippod.match.relation import shared_content
from hippod.memory.doubts import doubts_cast_by
from hippod.memory.draft import Draft
from hippod.memory.intake import HIDDEN
from hippod.memory.operations import Cite, Erase, Operation, Reword
from hippod.memory.revision import recognise
from hippod.memory.sources import likeness, sketch, statement_digest, twin_id
from hippod.memory.statements import TIMELINE_ITEM, ReadLog, item_of, reread
from hippod.memory.workspace import Workspace
from hippod.vault import listing
from hippod.vault.journal import Reversal
from hippod.vault.receipts import ItemReceipt, LogReceipt
from hippod.vault.writer import Plan

_TAG_OR_COMMENT = re.compile(r"<!--.*?-->|</? ?private[^<>]*>|^\W*\d+[.)] ", re.IGNORECASE)
_MARKUP = re.compile(r"<!--.*?-->|</? ?private[^<>]*>|^\W*(?:\d+[.)]|\[.\]) ", re.IGNORECASE)
_EMPTIED = re.compile(r"<private>\W+</private>")
_QUOTED = re.compile(r"[“„「]([^“”„「」]+)")
_FROM_THE_LINE = 0.7  # of an entry's words; the rest may be a name or a date that hippod put in
_SAME_CONTENT = 0.8  # of its content words, in whatever form
_ALIKE_SKETCHES = 0.6
_QUOTED_AT_LEAST = 60  # characters of a long entry, which a report shortens
_HASH_CHARS = 4  # enough within one log
_CHECKED = "private lines in memory"  # the cache's key for those whose traces are gone


class PrivateLines:
    """This finds the traces of private lines, and takes them out of a draft and the journal."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._ws = draft.ws
        self._wordings: set[str] = set()  # to be erased, as `bare` spells them
        self._private: list[set[str]] = []  # the words of each private line that has left traces
        self._change_logs: set[str] = set()

    def erase_in_vault(self) -> bool:
        """Change the draft, and tell whether there was anything to erase, there or elsewhere."""
        draft = self._draft
        for file in [file for file in self._ws.files.waiting() if file.hidden]:
            try:
                # Marking a line is the user's word, also on an entry that a formatter has touched.
                draft.apply(self._follow_log(file), by_user=True)
            except HippodError as error:
                cause = f"What was filed from its private lines could not be erased. {error}"
                draft.problems.append(Problem(file.path, cause))
        self._follow_memory()
        if not (self._wordings or self._private):
            return False
        self._wordings -= self._still_in_memory
        for path in self._change_logs:
            self._rewrite(path, self._change_log_without)
        for path in self._reports():
            self._rewrite(path, self._report_without)
        return bool(draft.edits() or draft.new_receipts or self._tainted_reversals())

    def erase_in_journal(self) -> None:
        """Forget the writes that `undo` would need those words for."""
        for number in self._tainted_reversals():
            self._ws.writer.journal.forget(number)

    def _follow_log(self, file: CachedFile) -> Iterator[Operation]:
        """Erase what was filed from the log's private lines, and collect its wordings."""
        draft = self._draft
        document = self._ws.files.document(file.path)
        marked = _private_blocks(document, draft.ws.text(file.path) or "")
        if not marked:
            return
        texts = [_TAG_OR_COMMENT.sub("", text) for text in marked]
        known = draft.ledger.log_at(file.path)
        log = ReadLog(draft, file, document, known)
        if known is None:  # it may have been renamed
            known = recognise(draft, log)
            log.identify(known)
        if doubts_cast_by(self._ws, log.id):  # a report may quote a line that was never filed
            self._private += map(_words, texts)
        # Capture leaves an empty mark where it takes words out, so those cannot be compared.
        is_emptied = known.digest != file.digest and any(map(_EMPTIED.search, marked))
        taken_out = set(known.item_ids) - log.items.keys() if is_emptied else set()
        taken_out |= {hippod_id(item) for item in taken_out}  # as a merge names them
        for receipt in draft.ledger.items_of(log.id):
            if receipt.item != TIMELINE_ITEM and item_of(receipt) not in log.items:
                yield from self._follow_item(receipt, texts, item_of(receipt) in taken_out)
        yield from self._follow_timeline(log, texts, is_emptied)

    def _follow_item(
        self, receipt: ItemReceipt, texts: list[str], is_taken_out: bool
    ) -> Iterator[Operation]:
        """Erase the entry of an item that has gone from its log, if it went by turning private."""
        draft, own_id = self._draft, _entry_id_of(receipt)
        others = [r for r in draft.ledger.items_behind(receipt.entry) if r.log != receipt.log]
        ids = {own_id} if others or not receipt.entry else {own_id, receipt.entry}
        wordings = self._wordings_of(ids)
        lines = [text for text in texts if _is_from(text, receipt, wordings)]
        if not lines and not is_taken_out:
            return
        self._private += map(_words, lines)
        entry = draft.get(receipt.entry or own_id)
        if entry and is_hippod_id(entry.id) and not draft.owns(entry):
            added = _words(entry.text) - _words(" ".join(lines))
            if added or entry.has_children:
                return  # somebody's own words are in it, so the review asks
        self._wordings.update(map(bare, wordings))
        if receipt.entry and (entry or receipt.proposed):
            yield Cite(ItemReceipt(receipt.log, receipt.item))
        if entry is None or not is_hippod_id(entry.id):
            return
        others = draft.ledger.items_behind(entry.id)
        if not others:
            yield Erase(entry.id)
        elif draft.owns(entry):
            said = next(filter(None, (reread(draft, other) for other in others)), None)
            text = said.entry.text if said and entry.id == own_id else entry.text
            yield Reword(replace(draft.relinked(entry), text=text))

    def _follow_timeline(
        self, log: ReadLog, texts: list[str], is_emptied: bool
    ) -> Iterator[Operation]:
        """Reword the log's Timeline line if it has words that only private lines hold."""
        draft, current = self._draft, log.timeline().entry
        public = _words(" ".join([current.text, *(block.text for block in log.document.blocks)]))
        private = _words(" ".join(texts))
        for wording in self._wordings_of({log.timeline_id}):
            hidden = _words(wording) - public
            if hidden and (is_emptied or _share(hidden, private) >= _FROM_THE_LINE):
                # A month's recap names the log by the title, with which this line begins.
                title = re.split(": |：", wording)[0]
                self._wordings.update(bare(t) for t in (wording, title) if _words(t) & hidden)
                if (entry := draft.get(log.timeline_id)) and draft.owns(entry):
                    yield Reword(current)

    def _follow_memory(self) -> None:
        """Collect the traces of entries that were marked in memory itself, where they stay."""
        marked = [e for e in self._draft.entries_at_hand() if e.barred is Barred.PRIVATE]
        digest = short_hash(*(entry.raw for entry in marked))
        if marked and database.get_meta(self._ws.db, _CHECKED) != digest:
            database.set_meta(self._ws.db, _CHECKED, digest)
            for entry in marked:
                text = _TAG_OR_COMMENT.sub("", entry.text)
                wordings = self._wordings_of(hippod_ids_in(entry.raw))
                self._wordings.update(map(bare, [text, *wordings]))
                self._private.append(_words(text))

    def _wordings_of(self, ids: set[EntryId]) -> set[str]:
        """Collect every text that these entries have had, noting the change logs that name them."""
        draft = self._draft
        texts = {entry.text for entry in map(draft.get, ids) if entry}
        days = {event.day for key in ids for event in draft.ledger.history_with_mentions(key)}
        for path in {log for day in days for log in listing.change_logs(self._ws.layout, day)}:
            self._change_logs.add(path)
            for line in draft.notes.lines(path) or ():
                if any(key in line for key in ids):
                    texts |= {e.text for e in own_lines.read_changes(line).values() if e.id in ids}
        for _, reversal in self._reversals:
            texts |= {_text_of(line) for line in _lines_in(reversal) if block_id(line) in ids}
        return texts

    @cached_property
    def _reversals(self) -> list[tuple[int, Reversal]]:
        return self._ws.writer.journal.reversals()

    def _tainted_reversals(self) -> list[int]:
        """Return the numbers of the writes whose record for `undo` holds a private wording."""
        numbers = []
        for number, reversal in self._reversals:
            if any(bare(_text_of(line)) in self._wordings for line in _lines_in(reversal)):
                numbers.append(number)
        return numbers

    def _reports(self) -> list[str]:
        """List the review's reports: the recent ones, their conflict copies and the archive."""
        layout, files = self._ws.layout, self._ws.files
        recent = files.of_kind(FileKind.BRIEF) + files.of_kind(FileKind.CONFLICT_COPY)
        archived = (path for path, _ in listing.walk(layout, f"{layout.own}/reports"))
        paths = (*(file.path for file in recent), *archived)
        return [path for path in paths if re.search(r"/\d{4}-\d\d-\d\d-review[^/]*$", path)]

    def _rewrite(self, path: str, without: Callable[[list[str]], Iterable[str]]) -> None:
        try:
            if lines := self._draft.notes.lines(path):
                self._draft.notes.set(path, list(without(lines)))
        except FileError as error:
            cause = "It may quote a line that is now private, and could not be cleaned."
            self._draft.problems.append(Problem(error.path, f"{cause} {error.message}"))

    def _change_log_without(self, lines: list[str]) -> Iterator[str]:
        """Drop the records of private entries. What such an entry replaced keeps its own."""
        for line in lines:
            old = next(iter(own_lines.read_changes(line).values()), None)
            if old and bare(old.text) in self._wordings:
                continue
            if old and self._mentions(line.partition(" → ")[2].partition("<!--")[0]):
                yield own_lines.change_line(line[2:].partition(": ")[0], old)
            else:
                yield line

    def _report_without(self, lines: list[str]) -> list[str]:
        """Drop each line that quotes a private one, and each such question as a whole."""
        kept: list[str] = []
        for paragraph in "\n".join(lines).split("\n\n"):
            rows = paragraph.split("\n")
            clean = [row for row in rows if not self._is_quoted_in(row)]
            if clean == rows or (clean and BOX_MARK not in paragraph):
                kept.append("\n".join(clean))
        return "\n\n".join(kept).split("\n")

    def _is_quoted_in(self, row: str) -> bool:
        if not row.lstrip("> ").startswith(("- ", "**")):  # a list item, or a question's title
            return False
        if self._mentions(row):
            return True
        # Of an entry that was deleted by hand long ago, only the private line itself is left.
        for quote in "→".join(_QUOTED.findall(row)).split("→"):
            is_alike = any(_share(_words(quote), line) >= _FROM_THE_LINE for line in self._private)
            if is_alike and bare(quote) not in self._still_in_memory:
                return True
        return False

    @cached_property
    def _still_in_memory(self) -> set[str]:
        return {bare(entry.text) for entry in self._draft.entries() if not entry.barred}

    def _mentions(self, line: str) -> bool:
        text = bare(line.replace("\\", ""))
        return any(wording[:_QUOTED_AT_LEAST] in text for wording in self._wordings if wording)


def mark_for(block: Block) -> str:
    """Return the comment for a curator's line that rests on this block.

    A curator rewords, so its line cannot be known by its words once the original has been marked
    private or put on the do-not-record list. It carries the original's number and a short hash.
    """
    return curated_mark(block.line, _hash(block.text))


def companion_path(ws: Workspace, log: LogReceipt) -> str:
    """Return where the curator's lines go for a log that hippod may not change."""
    return f"{ws.layout.sessions}/{log.day}-{short_hash(log.log, length=6)}.curated.md"


def empty_curated_lines(ws: Workspace, logs: Iterable[CachedFile]) -> list[str]:
    """Empty the curator's lines whose originals in these logs are private now. Return the paths."""
    changed = []
    for file in logs:
        known = ws.ledger.log_at(file.path)
        if known is None:
            continue
        for path in (file.path, companion_path(ws, known)):
            with suppress(FileError):  # `status` names a log that cannot be read
                if _empty_lines_in(ws, path, file):
                    changed.append(path)
    return changed


def _empty_lines_in(ws: Workspace, path: str, original: CachedFile) -> bool:
    """Empty the curated lines of a note that rest on hidden ones, and tell whether it had any."""
    before = ws.lines(path) or []
    if not any(map(CURATED_MARK.search, before)):
        return False
    text = ws.text(original.path) or ""
    lines, passed, hidden = split_lines(text), set(), set()
    for block in ws.gate.screen(text).document.blocks:
        if block.barred in HIDDEN:
            hidden |= {str(block.line), _hash(" ".join(lines[block.line - 1 : block.end]))}
        else:
            passed.add(_hash(block.text))
    after = []
    for line in before:
        mark = CURATED_MARK.search(line)
        is_hidden = mark and mark[2] not in passed and not hidden.isdisjoint(mark.groups())
        after.append(WITHDRAWN if is_hidden else line)
    if after != before:
        ws.writer.commit(Plan([Edit(path, before, after)]), guarded=False)
    return after != before


def _hash(text: str) -> str:
    return short_hash(bare(_MARKUP.sub("", text)), length=_HASH_CHARS)


def _private_blocks(document: Document, text: str) -> list[str]:
    """Read the private blocks from the file's text, since the cache never holds them."""
    lines = split_lines(text)
    blocks = (block for block in document.blocks if block.barred is Barred.PRIVATE)
    return [" ".join(lines[block.line - 1 : block.end]) for block in blocks]


def _entry_id_of(receipt: ItemReceipt) -> EntryId:
    """Return the ID that an item's own entry has, or would have had."""
    if is_hippod_id(receipt.item) or is_manual_id(receipt.item):  # as a merge notes it
        return EntryId(receipt.item)
    own = hippod_id(item_of(receipt))
    return own if receipt.item == item_of(receipt) else twin_id(own)


def _is_from(line: str, receipt: ItemReceipt, wordings: set[str]) -> bool:
    """Tell whether an item came from a line, to which a mark may have added words."""
    if statement_digest(line) == receipt.block:
        return True
    if likeness(sketch(line), receipt.sketch) >= _ALIKE_SKETCHES:
        return True
    return any(
        shared_content(wording, line) >= _SAME_CONTENT
        or _share(_words(wording), _words(line)) >= _FROM_THE_LINE
        for wording in wordings
    )


def _words(text: str) -> set[str]:
    """Return a text's words, and for Chinese each pair of neighbouring characters."""
    latin, runs = split_chinese(bare(text))
    pairs = (run[start : start + 2] for run in runs for start in range(max(len(run) - 1, 1)))
    return {*latin.split(), *pairs}


def _share(words: set[str], among: set[str]) -> float:
    return len(words & among) / len(words) if words else 0.0


def _lines_in(reversal: Reversal) -> list[str]:
    changes = (change for patch in reversal.patches for change in patch.changes)
    return [line for change in changes for line in (change.old, change.new) if line]


def _text_of(line: str) -> str:
    anywhere = Target(Place.LONG_TERM, Section.OTHER)
    return "".join(read_entry(block.text, anywhere).text for block in parse(line).blocks[:1])
