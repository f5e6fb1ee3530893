"""Resolve links as Obsidian would if it showed dot-folders, and find the dead ones."""

import os
import posixpath
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from hippod.base.errors import FileError
from hippod.base.model import is_hippod_id
from hippod.cache.files import path_key
from hippod.lang.text import bare, fold
from hippod.markdown.blocks import Block, Kind, parse, split_lines
from hippod.markdown.entries import block_id
from hippod.markdown.index_page import is_generated
from hippod.markdown.inline import Link, find_bare_files, find_links, retargeted
from hippod.memory.project_names import memory_paths
from hippod.memory.sources import log_file, log_link
from hippod.memory.workspace import Workspace
from hippod.vault import listing
from hippod.vault.reader import read_note

_NOT_PROSE = (Kind.CODE, Kind.COMMENT, Kind.CONFLICT)


class DeadLink(Struct, frozen=True):
    """A link that leads nowhere, with the line that holds it."""

    path: str
    line: int
    raw: str  # the whole line
    link: Link
    moved_to: str  # empty unless its target has only moved

    @property
    def repair(self) -> str | None:
        """The link as it should be, if its target has only moved."""
        return retargeted(self.link, self.moved_to) if self.moved_to else None

    @property
    def target(self) -> str:
        """The note and the heading or block that the link names."""
        return f"{self.link.note}#{self.link.anchor}".removesuffix("#")


class Resolver:
    """Resolves the links of a vault, reading each target at most once."""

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
        own = is_hippod_id(block_id(block.text) or "")
        links = find_links(block.text)
        links += find_bare_files(block.text) if path == self._ws.layout.index else []
        for link in [] if is_generated(lines[block.line - 1]) else links:
            if not (own and link.bare) and not self._is_alive(link, path):
                numbers = range(block.line, block.end + 1)
                line = next((n for n in numbers if link.markup in lines[n - 1]), block.line)
                yield DeadLink(path, line, lines[line - 1], link, self._moved_to(link))

    def _is_alive(self, link: Link, source: str) -> bool:
        targets = self._targets(link, source) if link.note else [source]
        return any(self._has_anchor(target, link) for target in targets)

    def _targets(self, link: Link, source: str) -> list[str]:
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
