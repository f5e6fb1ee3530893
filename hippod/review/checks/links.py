"""Find dead links, repair those whose target has only moved, and tell of the others.

Links are resolved as Obsidian would resolve them if it showed dot-folders.
"""

import os
import posixpath
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from hippod.base.errors import FileError
from hippod.base.model import EntryId, Place, Section, Target, is_hippod_id
from hippod.cache.files import path_key
from hippod.lang.text import bare, fold
from hippod.markdown.blocks import Block, Kind, parse, split_lines
from hippod.markdown.entries import Entry, block_id
from hippod.markdown.index_page import is_generated
from hippod.markdown.inline import Link, find_bare_files, find_links, retargeted
from hippod.memory.operations import CorrectLink, Operation, Relink
from hippod.memory.project_names import memory_paths
from hippod.memory.sources import log_file, log_link
from hippod.memory.view import Memory
from hippod.memory.workspace import Workspace
from hippod.review.checks import Check, Question, ReviewItem, Survey
from hippod.vault import listing
from hippod.vault.reader import read_note

_NOT_PROSE = (Kind.CODE, Kind.COMMENT, Kind.CONFLICT)
_ANYWHERE = Target(Place.LONG_TERM, Section.OTHER)  # a link need not stand in an entry


class DeadLink(Struct, frozen=True):
    """A dead link leads nowhere. It is kept with the line that holds it."""

    path: str
    line: int
    raw: str  # the whole line
    link: Link
    moved_to: str  # empty unless its target has only moved

    @property
    def repair(self) -> str | None:
        """Return the link as it should be, if its target has only moved."""
        return retargeted(self.link, self.moved_to) if self.moved_to else None

    @property
    def target(self) -> str:
        """Return the note and the heading or block that the link names."""
        return f"{self.link.note}#{self.link.anchor}".removesuffix("#")

    @property
    def entry_id(self) -> str:
        """Return the block ID at the end of its line, or nothing."""
        return block_id(self.raw) or ""


class Resolver:
    """A resolver follows the links of a vault, and reads each target at most once."""

    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._blocks: dict[str, tuple[Block, ...] | None] = {}

    def dead_links(self) -> Iterator[DeadLink]:
        """Find the dead links in the memory files, the index, the manual and the references."""
        layout = self._ws.layout
        references = (path for path, _ in listing.walk(layout, layout.references))
        notes = sorted(path for path in references if path.lower().endswith(".md"))
        notes = [path for path in notes if not listing.leaves_vault(layout, path)]
        for path in (*memory_paths(self._ws), layout.index, layout.manual, *notes):
            text = self._text(path) or ""
            lines = split_lines(text)
            for block in self._ws.gate.screen(text).document.blocks:
                if block.kind not in _NOT_PROSE and not block.barred:
                    yield from self._dead_in(path, block, lines)

    def _dead_in(self, path: str, block: Block, lines: list[str]) -> Iterator[DeadLink]:
        if is_generated(lines[block.line - 1]):
            return
        own = is_hippod_id(block_id(block.text) or "")
        links = find_links(block.text)
        if path == self._ws.layout.index:
            links += find_bare_files(block.text)
        for link in links:
            if not (own and link.bare) and not self._is_alive(link, path):
                numbers = range(block.line, block.end + 1)
                line = next((n for n in numbers if link.markup in lines[n - 1]), block.line)
                yield DeadLink(path, line, lines[line - 1], link, self._moved_to(link))

    def _is_alive(self, link: Link, source: str) -> bool:
        targets = self._targets(link, source) if link.note else [source]
        return any(self._has_anchor(target, link) for target in targets)

    def _targets(self, link: Link, source: str) -> list[str]:
        """Return the files and folders that a link in the note `source` may mean."""
        note = link.note
        if os.path.isabs(note) and self._ws.layout.locate(note).exists():
            return [note]
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(source), note))
        endings = [f"/{fold(note).lstrip('/')}{suffix}" for suffix in ("", ".md")]
        exact = (fold(beside), fold(beside) + ".md")
        named = self._named(note)
        # A bare link starts after the last space, even if that lies inside a folder's name.
        endings += [f" {ending[1:]}" for ending in endings if link.bare]
        return [p for p in named if fold(p) in exact or f"/{fold(p)}".endswith(tuple(endings))]

    def _named(self, note: str) -> list[str]:
        name = fold(note.rstrip("/").rpartition("/")[2])
        return self._by_name.get(name + ".md", []) + self._by_name.get(name, [])

    def _has_anchor(self, path: str, link: Link) -> bool:
        anchor = link.anchor.rpartition("#")[2]
        if not anchor or not path.lower().endswith(".md") or (blocks := self._parsed(path)) is None:
            return True
        if anchor.startswith("^"):
            return any(block_id(f" {block.text}") == anchor[1:] for block in blocks)
        wanted = bare(anchor).replace(" ", "")
        headings = (bare(b.text.replace("#", " ")) for b in blocks if b.kind is Kind.HEADING)
        names = [heading.replace(" ", "") for heading in headings]
        return any(wanted in name for name in names) if link.bare else wanted in names

    def _moved_to(self, link: Link) -> str:
        """Return the one note that has the link's name now, or the log's new name, or nothing."""
        named = self._named(link.note) if link.note else []
        if len(named) == 1 and self._has_anchor(named[0], link):
            return named[0]
        name = link.note.removesuffix(".md") + ".md"
        paths = (name, f"{self._ws.layout.sessions}/{name}")
        renamed = next(filter(None, (log_file(self._ws, path_key(path)) for path in paths)), None)
        if renamed is None or named:
            return ""
        return find_links(log_link(self._ws.layout, renamed.path))[0].note

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        paths = {path for path, _ in listing.walk(self._ws.layout, "")}
        for path in paths | {path.rpartition("/")[0] for path in paths}:
            names.setdefault(fold(path.rpartition("/")[2]), []).append(path)
        return names

    def _parsed(self, path: str) -> tuple[Block, ...] | None:
        if path not in self._blocks:
            text = self._text(path)
            self._blocks[path] = None if text is None else parse(text).blocks
        return self._blocks[path]

    def _text(self, path: str) -> str | None:
        try:
            note = read_note(self._ws.layout.locate(path), path, self._ws.size_limit)
        except FileError:
            return None
        return note.text if note else None


def _dead_links(survey: Survey) -> list[DeadLink]:
    """List the dead links in the files as they are on disk, before any tidying."""
    return list(Resolver(survey.ws).dead_links())


def _own_entry(memory: Memory, dead: DeadLink) -> Entry | None:
    entry = memory.get(dead.entry_id)
    return entry if entry and memory.owns(entry) else None


def _repair_own_lines(survey: Survey) -> Iterator[Operation]:
    for dead in survey.once(_dead_links):
        entry, broken = _own_entry(survey.memory, dead), dead.link.markup
        if entry is None or broken not in entry.links:
            continue
        links = survey.memory.relinked(entry).links
        if broken in links and dead.repair:
            yield Relink(entry.id, tuple(dead.repair if x == broken else x for x in entry.links))
        elif broken not in links and len(links) >= len(entry.links):
            yield Relink(entry.id)


def _moved_targets(survey: Survey) -> Iterator[Question]:
    """Ask before a link is repaired in a line that hippod does not own."""
    for dead in survey.once(_dead_links):
        is_retired = is_hippod_id(dead.entry_id) and not survey.memory.get(dead.entry_id)
        if dead.repair and not is_retired and not _own_entry(survey.memory, dead):
            line = survey.memory.line_after(dead.path, dead.line)
            link = Entry(
                id=EntryId(""), text=dead.target, target=_ANYWHERE, path=dead.path, line=line
            )
            salt = f"{dead.raw} {dead.link.markup}"
            correction = (dead.path, dead.raw, dead.link.markup, dead.repair)
            yield Question(DEAD_LINK, (link,), dead.moved_to, salt, correction)


def _repair(_memory: Memory, question: Question, choice: str) -> Iterator[Operation]:
    if choice == "repair":
        yield CorrectLink(*question.data)


def _missing_targets(survey: Survey) -> Iterator[ReviewItem]:
    memory, say = survey.memory, survey.ws.say
    for dead in survey.once(_dead_links):
        if is_hippod_id(dead.entry_id):
            entry = memory.get(dead.entry_id)
            if entry and dead.link.markup in entry.raw:
                text = say("noted.source_missing", target=dead.target, text=entry.text)
                yield ReviewItem("dead_link", "noted", text, entry.path, entry.line, entry.id)
        elif not dead.repair:
            text = say("noted.dead_link", target=dead.target)
            line = memory.line_after(dead.path, dead.line)
            yield ReviewItem("dead_link", "noted", text, dead.path, line)


DEAD_LINK = Check(
    "dead_link",
    _moved_targets,
    ("repair", "keep"),
    _repair,
    rank=220,
    tell=_missing_targets,
    tidy=_repair_own_lines,
)
