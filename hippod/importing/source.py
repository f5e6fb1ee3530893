"""Describe a source, the files that it reads, and the pieces that it yields from them.

Most stores are Markdown, so the second half cuts a note into statements that stand alone.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import IO
from zipfile import ZipFile

from msgspec import Struct

from hippod.agents.turns import Turn, moment
from hippod.base.errors import FileError
from hippod.base.model import EntryKind
from hippod.extract.cues import Role, role_of
from hippod.extract.lines import joined, junk_reason, plain, split_block, word_count
from hippod.extract.outline import caption_of, foreign_lines, text_of
from hippod.lang.text import bare
from hippod.markdown.blocks import TEXT_KINDS, Barred, Document, Kind, cells, split_lines
from hippod.markdown.outline import Caption, Node, nest
from hippod.match.sentences import Mark, read
from hippod.memory.workspace import Workspace
from hippod.vault import reader

_HEAD_BYTES = 1 << 16
_MAX_TOPIC_WORDS = 3
_SELF_SUFFICIENT_WORDS = 5
_ITALIC = re.compile(r"([_*])[^_*].*\1")  # a template's advice on how to fill it in
_PLURAL_DENIAL = re.compile(r"(?i)^(?:don['’]?ts|anti-?patterns)")
_KINDS = {
    Role.PREFERENCE: EntryKind.PREFERENCE,
    Role.DECISION: EntryKind.DECISION,
    Role.LESSON: EntryKind.LESSON,
    Role.NEXT_STEP: EntryKind.TODO,
}


class Recollection(Struct, frozen=True):
    """A recollection is one thing that another tool remembers. With no kind, its words decide."""

    text: str
    day: date
    kind: EntryKind | None = None
    home: Path | str | None = None  # the folder in which it was learned, or a project's name
    about_user: bool = False  # it holds beyond its home
    is_guess: bool = False
    is_detail: bool = False  # it is kept for `recall`, and makes no entry


class Diary(Struct, frozen=True):
    """A diary is a dated note that becomes a log as it is."""

    key: str  # the same when the note has grown
    day: date
    lines: list[str]
    home: str | None = None


class Chat(Struct, frozen=True):
    """A chat is what the user typed in one conversation of an export."""

    key: str
    turns: list[Turn]


Piece = Recollection | Diary | Chat


@dataclass
class File:
    """This is a file on disk or in a ZIP archive. A reader passes its text through `screened`."""

    ws: Workspace
    path: Path  # for a member, the archive's path followed by its name
    archive: ZipFile | None = None
    barred: list[Barred] = field(default_factory=list)  # why each line was held back

    def beside(self, name: str) -> "File | None":
        """Return another file by its path from this one's folder, if it exists."""
        path = Path(os.path.normpath(self.path.parent / name))
        other = File(self.ws, path, self.archive, self.barred)
        exists = other._member in self.archive.NameToInfo if self.archive else os.path.isfile(path)
        return other if exists else None

    def open(self) -> IO[bytes]:
        """Open the content as a stream."""
        return self.archive.open(self._member) if self.archive else self.path.open("rb")

    @cached_property
    def head(self) -> str:
        """Return the start of the content, by which a source knows its files."""
        with self.open() as stream:
            start = stream.read(_HEAD_BYTES)
        is_wide = start[:2] in (b"\xff\xfe", b"\xfe\xff")
        return start.decode("utf-16" if is_wide else "utf-8-sig", "replace")

    @cached_property
    def text(self) -> str:
        """Return the whole content of a note. Raises FileError if it is too large or no text."""
        with self.open() as stream:
            data = stream.read(self.ws.size_limit + 1)
        if len(data) > self.ws.size_limit:
            cause = f"It is larger than {self.ws.settings.guard.large_file_mb} MB."
            raise FileError(str(self.path), cause, "Split it, or raise `guard.large_file_mb`.")
        return reader.decode(data, str(self.path)).text

    def day(self, *times: object) -> date:
        """Return the day of the first readable time, or else of the file's last change."""
        for time in times:
            if found := moment(time):
                is_day = isinstance(time, str) and ":" not in time
                return found.date() if is_day else found.astimezone(self.ws.zone).date()
        if self.archive:
            year, month, day, *_ = self.archive.getinfo(self._member).date_time
            return min(date(year, month or 1, day or 1), self.ws.today())
        changed = datetime.fromtimestamp(self.path.stat().st_mtime, self.ws.zone)
        return min(changed.date(), self.ws.today())

    def screened(self, text: str) -> Document:
        """Parse a text of this file, and note what the guard bars in it."""
        document = self.ws.gate.screen(text).document
        self.barred += [block.barred for block in document.blocks if block.barred]
        return document

    def allowed_lines(self, text: str) -> list[str]:
        """Return the lines of a text without its front matter and what the guard bars."""
        gone: set[int] = set()
        for block in self.screened(text).blocks:
            if block.barred or block.kind is Kind.FRONT_MATTER:
                gone.update(range(block.line, block.end + 1))
        lines = split_lines(self.ws.gate.mask(text))
        return [line for number, line in enumerate(lines, 1) if number not in gone]

    @property
    def _member(self) -> str:
        archive = self.archive.filename if self.archive else None
        return Path(os.path.relpath(self.path, archive)).as_posix()


class Source(Struct, frozen=True):
    """A source is all that hippod knows about one store of another tool."""

    name: str  # for `--only`, and in the names of its logs
    title: str
    recognises: Callable[[File], bool]
    read: Callable[[File], Iterable[Piece]]
    places: Callable[[], Iterable[Path]] = tuple  # its usual files


class NotePart(Struct, frozen=True):
    """A part of a note is a list item, table row or paragraph, with the headings above it."""

    text: str
    headings: list[str]  # the nearest first
    is_prose: bool
    topic: str  # the lead-in, parent item or heading that a short statement needs

    @property
    def kind(self) -> EntryKind | None:
        """Return the kind that the nearest heading such as "Decisions" or "Lessons" names."""
        role = next(filter(None, map(role_of, self.headings)), Role.OTHER)
        return _KINDS.get(role)

    def statements(self) -> list[str]:
        """Split prose into sentences, and give each the topic that it needs."""
        found = []
        for part in split_block(self.text, prose=True) if self.is_prose else [self.text]:
            is_short = word_count(part) < _SELF_SUFFICIENT_WORDS and ":" not in part
            needs_topic = self.topic.endswith((":", "：")) or is_short
            is_named = f" {bare(self.topic)} " in f" {bare(part)} "
            found.append(joined(self.topic, part) if needs_topic and not is_named else part)
        return found


def note_parts(document: Document) -> Iterator[NotePart]:
    """Yield what a note states, without code, quotations, placeholders and finished tasks."""
    foreign = foreign_lines(document.blocks)
    for node in nest(document.blocks, caption_of):
        block, text = node.block, text_of(node)
        if block.kind not in TEXT_KINDS or node.caption:
            continue
        if block.kind is Kind.ROW:
            text = ": ".join(filter(None, map(plain, cells(block.text))))
        is_void = block.barred or block.checked or block.line in foreign or _is_group(node)
        if not (is_void or _ITALIC.fullmatch(block.text) or junk_reason(text)):
            headings = [text_of(above) for above in node.ancestors() if _is_heading(above)]
            yield NotePart(text, headings, block.kind is Kind.PARAGRAPH, _topic(node))


def naming_the_user(text: str, name: str) -> str:
    """Replace the user's name at the start of a line, where it would read as another person's."""
    first, *_ = name.split() or [""]
    names = f"{re.escape(name)}|{re.escape(first)}"
    return re.sub(rf"^(?:{names})(?= [a-z]|['’]s )", "The user", text) if name else text


def _is_heading(node: Node) -> bool:
    return node.block.kind is Kind.HEADING or node.caption is Caption.TITLE


def _is_group(node: Node) -> bool:
    """Tell whether a list item only names the items below it."""
    has_items = any(child.block.kind is Kind.ITEM for child in node.children)
    return has_items and word_count(text_of(node)) <= _MAX_TOPIC_WORDS


def _topic(node: Node) -> str:
    """Return what stands above a block and completes it, such as "Never:" or "Database", if any."""
    parent = node.parent
    if parent is None or parent.block.kind is Kind.TABLE_HEAD:
        return ""
    text = text_of(parent)
    if not _is_heading(parent):
        return f"{text.rstrip(':：')}:" if _is_group(parent) else text
    if Mark.DENIAL in read(_PLURAL_DENIAL.sub("never", text)).marks:
        return f"{text}:"  # without "Never", each line would say the opposite
    is_title = parent.block.kind is Kind.HEADING and parent.block.depth == 1
    return "" if is_title or role_of(text) or word_count(text) > _MAX_TOPIC_WORDS else text
