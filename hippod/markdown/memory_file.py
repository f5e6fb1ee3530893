"""Read the entries of a memory file, and change them while every other line stays as it is."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from copy import copy
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from hippod.base.model import Place, Section, Target, is_hippod_id, is_manual_id, manual_id
from hippod.lang.dates import first_date
from hippod.lang.text import bare, short_hash
from hippod.markdown.blocks import TEXT_KINDS, Barred, Kind, cells, is_left_open, parse, split_lines
from hippod.markdown.entries import Entry, block_id, is_placeholder, read_entry
from hippod.markdown.outline import (
    LABEL_ITEM,
    LABEL_LINE,
    HeadedPart,
    Node,
    Placed,
    Slot,
    heading_text,
    nest,
    outline,
    page_title,
    part_before,
    project_name,
    project_title,
    section_of,
)

PAGE_LINK_ID = "p-"  # starts the block ID of the line that links a project's page
_LEFT_OPEN = "A code fence or comment in it is never closed, so nothing is filed there. Close it."
_CONFLICTED = "It holds merge conflict markers, so nothing is filed there. Resolve the conflict."


class Excerpt(NamedTuple):
    """An excerpt holds the lines cut from a section of a project, with any unusual heading."""

    section: Section
    heading: str
    lines: list[str]


class FileView:
    """A view shows the entries, projects and lines of a memory file, and cannot change them."""

    def __init__(
        self,
        path: str,
        place: Place,
        text: str,
        language: str,
        masked: str | None = None,
        barred: Mapping[int, Barred] | None = None,
        page_of: str | None = None,
    ) -> None:
        """Read the entries from `masked`, the text without secrets. `barred` is by line number.

        `page_of` makes it a project's page, and names the project in case no title does.
        """
        self.path = path
        self.place = place
        self.remarks: list[Entry] = []  # prose and table rows: read like entries, never changed
        self._language = language
        self._slots: dict[str, tuple[HeadedPart, Slot]] = {}
        shown = text if masked is None else masked
        blocks = parse(shown).blocks
        lines = split_lines(text)
        self.conflict_lines = [block.line for block in blocks if block.kind is Kind.CONFLICT]
        left_open = _LEFT_OPEN if is_left_open(shown, blocks) else None
        self.fault = _CONFLICTED if self.conflict_lines else left_open  # why it must not be changed
        visible = [block for block in blocks if block.kind is not Kind.COMMENT]
        title = page_title(visible) if page_of else None
        self.page_of = (title and project_name(title.text)) or page_of
        self._parts = [HeadedPart(Target(place, Section.OTHER, self.page_of))]
        placed = list(outline(visible, place, self.page_of))
        self._build(placed, lines, split_lines(shown), barred or {})

    def entries(self) -> Iterator[Entry]:
        """Yield the entries from top to bottom."""
        return (slot.entry for part in self._parts for slot in part.slots if slot.entry)

    def entries_under(self, is_wanted: Callable[[Target], bool]) -> Iterator[Entry]:
        """Yield the entries of the wanted sections, without a look at the other lines."""
        parts = (part for part in self._parts if is_wanted(part.target))
        return (slot.entry for part in parts for slot in part.slots if slot.entry)

    def by_others(self) -> list[Entry]:
        """Return the entries and remarks that carry no ID of hippod's."""
        everything = (*self.entries(), *self.remarks)
        return [entry for entry in everything if not is_hippod_id(entry.id) and not entry.barred]

    def get(self, entry_id: str) -> Entry | None:
        """Return the entry with this ID, if the file holds it."""
        return self._slots[entry_id][1].entry if entry_id in self._slots else None

    def lines(self) -> list[str]:
        """Return the file's lines with all changes made."""
        return [line for part in self._parts for slot in part.slots for line in slot.lines]

    def snapshot(self) -> Iterator[str]:
        """Return the present lines, whatever changes later. It costs little until it is read."""
        parts = [part.slots.copy() for part in self._parts]
        return (line for slots in parts for slot in slots for line in slot.lines)

    def size(self) -> int:
        """Count the characters of the file."""
        return sum(len(line) + 1 for line in self.lines())

    def project_sizes(self) -> dict[str, int]:
        """Count the characters of each project's section."""
        sizes = Counter[str]()
        for part in self._parts:
            if project := part.target.project:
                sizes[project] += sum(len(line) + 1 for line in part.lines())
        return sizes

    def projects(self) -> list[str]:
        """Name the projects that have a heading, from top to bottom."""
        return list(dict.fromkeys(p.target.project for p in self._parts if p.target.project))

    def heading_above(self, entry: Entry) -> str:
        """Return the nearest Markdown heading above an entry, for a link to name."""
        home = self._parts.index(self._slots[entry.id][0])
        real = [part for part in self._parts[: home + 1] if part.has_real_heading]
        return real[-1].heading if real else ""

    def project_heading(self, project: str) -> str:
        """Return a project's heading as it is written."""
        return next(part.heading for part in self._parts if part.target.project == project)

    def nested_lines(self, entry_id: str) -> list[str]:
        """Return the lines that are nested under an entry."""
        return [line for slot in self._nested(entry_id) for line in slot.lines]

    def page_links(self) -> dict[str, str]:
        """Return the line that links a project's page, for each project that has one."""
        links = {}
        for part in self._parts:
            if part.target.project and part.target.section is Section.OTHER:
                for line in filter(_is_page_link, part.lines()):
                    links[part.target.project] = line
        return links

    def retitled(self, project: str, name: str) -> list[str]:
        """Return the file's lines with another name in a project's heading."""
        title, lines = project_title(name, self._language), []
        for part in self._parts:
            own = part.lines()
            if part.target.project == project == project_name(part.heading) and part.level:
                decorated = part.heading.replace(project, title, 1)
                heading = decorated if project_name(decorated) == name else title
                own[: len(part.slots[0].lines)] = [f"{'#' * part.level} {heading}"]
            lines += own
        return lines

    def has_section(self, target: Target) -> bool:
        """Tell whether the target's section has a heading."""
        return any(part.target.section is target.section for part in self._related(target))

    def _build(
        self, placed: list[Placed], lines: list[str], shown: list[str], barred: Mapping[int, Barred]
    ) -> None:
        """Divide the lines into parts and slots. `shown` are the same lines with secrets masked."""
        done = 0
        for item, node in zip(placed, nest([item.block for item in placed]), strict=True):
            block = item.block
            if block.line - 1 > done:
                self._parts[-1].slots.append(Slot(lines[done : block.line - 1]))
            if item.level or item.target != self._parts[-1].target:
                self._parts.append(HeadedPart(item.target, item.level, block.text))
            slot = Slot(lines[block.line - 1 : block.end], node=node)
            self._parts[-1].slots.append(slot)
            if _says_something(item):
                raw = "\n".join(shown[block.line - 1 : block.end])
                self._register(slot, block.kind, _entry(item, node, raw, barred))
            done = block.end
        if lines[done:]:
            self._parts[-1].slots.append(Slot(lines[done:]))

    def _register(self, slot: Slot, kind: Kind, entry: Entry) -> None:
        """Keep a list item as an entry with an ID of its own, and any other block as a remark."""
        if entry.day is None and self.place is Place.SHORT_TERM:
            entry = replace(entry, day=first_date(self._parts[-1].heading))
        if kind is not Kind.ITEM:
            self.remarks.append(replace(entry, id="", path=self.path))
            return
        entry_id = entry.id
        if is_manual_id(entry_id):
            entry_id = manual_id(short_hash(entry_id, self.path))
        while entry_id in self._slots:  # a repeated or pasted line
            entry_id = manual_id(short_hash(entry_id))
        slot.entry = replace(entry, id=entry_id, path=self.path)
        self._slots[entry_id] = (self._parts[-1], slot)

    def _nested(self, entry_id: str) -> list[Slot]:
        """Return the slots from below an entry to the last block that it holds."""
        part, slot = self._slots[entry_id]
        if not (slot.entry and slot.entry.has_children):
            return []
        start = end = part.slots.index(slot) + 1
        for index, other in enumerate(part.slots[start:], start):
            if other.node and slot.node and slot.node in other.node.ancestors():
                end = index + 1
        return part.slots[start:end]

    def _related(self, target: Target) -> list[HeadedPart]:
        """Return the parts of the target's project, or those of no project."""
        name = spelling_key(target.project)
        return [part for part in self._parts if spelling_key(part.target.project) == name]


class MemoryFile(FileView):
    """A memory file takes changes in working memory. `lines` then gives what is to be written."""

    def copy(self) -> "MemoryFile":
        """Return a file with the same content, to be changed apart from this one."""
        other = copy(self)
        twins = {p: HeadedPart(p.target, p.level, p.heading, p.slots.copy()) for p in self._parts}
        other._parts = list(twins.values())
        other._slots = {key: (twins[part], slot) for key, (part, slot) in self._slots.items()}
        return other

    def add(self, entry: Entry) -> Entry:
        """Insert `entry.raw` in its section, which is added if it is missing."""
        part = self._part_for(entry.target)
        indent = "  " if part.level == LABEL_ITEM else ""
        placed = replace(entry, target=part.target, path=self.path)
        slot = Slot([indent + line for line in entry.raw.lstrip().split("\n")], placed)
        part.insert(slot)
        self._slots[entry.id] = (part, slot)
        return placed

    def update(self, entry: Entry) -> None:
        """Put `entry.raw` in place of the entry with the same ID, keeping its indentation."""
        part, slot = self._slots[entry.id]
        indent = slot.lines[0][: len(slot.lines[0]) - len(slot.lines[0].lstrip())]
        self._swap(part, slot, Slot((indent + entry.raw.lstrip()).split("\n"), entry, slot.node))

    def remove(self, entry_id: str) -> None:
        """Remove an entry and its nested lines, which would read as details of the line above."""
        part, slot = self._slots[entry_id]
        for gone in (slot, *self._nested(entry_id)):
            part.slots.remove(gone)
            if gone.entry:
                del self._slots[gone.entry.id]

    def link_page(self, project: str, line: str | None) -> None:
        """Put the link to a project's page under its heading, in place of any; None removes it."""
        part = self._part_for(Target(self.place, Section.OTHER, project))
        for slot in part.slots:
            kept = [old for old in slot.lines if not _is_page_link(old)]
            self._swap(part, slot, Slot(kept, slot.entry, slot.node))
        part.slots = [slot for slot in part.slots if slot.lines]
        if line:
            goes_on = len(part.slots) > 1 and part.slots[1].lines[0].strip()
            part.slots.insert(1, Slot([line, ""] if goes_on else [line]))

    def cut_project(self, project: str, *, keep_heading: bool) -> list[Excerpt]:
        """Take out all that stands under a project. The entries must be read anew afterwards."""
        excerpts = []
        for number, part in enumerate(self._related(Target(self.place, Section.OTHER, project))):
            slots = part.slots[1:] if part.has_real_heading else part.slots
            body = [line for slot in slots for line in slot.lines]
            is_usual = section_of(part.heading, self.place) or project_name(part.heading) == project
            heading = part.heading if part.has_real_heading and not is_usual else ""
            text = "\n".join(line for line in body if not _is_page_link(line)).strip("\n")
            if heading or text.strip():
                excerpts.append(Excerpt(part.target.section, heading, split_lines(text)))
            if number == 0 and keep_heading:
                part.slots[1:] = [Slot([""])] if self._parts[-1] is not part else []
            else:
                self._parts.remove(part)
        self._parts = self._parts or [HeadedPart(Target(self.place, Section.OTHER))]
        return excerpts

    def paste(self, project: str, excerpt: Excerpt) -> None:
        """Add lines at the end of their section. The entries must be read anew afterwards."""
        part = self._part_for(Target(self.place, excerpt.section, project))
        lines = excerpt.lines
        if excerpt.heading:
            lines = [f"{'#' * min(part.level + 1, 6)} {excerpt.heading}", *lines]
        lines = lines if lines[0].startswith("- ") else ["", *lines]
        part.insert(Slot(lines))

    def drop_if_empty(self, target: Target) -> None:
        """Take out a section's heading if nothing at all stands under it."""
        parts = [part for part in self._related(target) if part.target.section is target.section]
        if len(parts) != 1 or not parts[0].slots:
            return
        lines = (line for slot in parts[0].slots for line in slot.lines)
        if any(map(str.strip, islice(lines, 1, None))):
            return
        index = self._parts.index(parts[0])
        following = self._parts[index + 1 : index + 2]
        if parts[0].level >= LABEL_LINE or any(p.level > parts[0].level for p in following):
            return
        del self._parts[index]
        above = self._parts[index - 1].slots
        if not following and above and above[-1].lines == [""]:  # it set the heading off
            above.pop()

    def renumber(self) -> None:
        """Give each entry the line number that it has after the changes."""
        number = 1
        for part in self._parts:
            for index, slot in enumerate(part.slots):
                if slot.entry and slot.entry.line != number:
                    new = Slot(slot.lines, replace(slot.entry, line=number), slot.node)
                    part.slots[index], self._slots[slot.entry.id] = new, (part, new)
                number += len(slot.lines)

    def _swap(self, part: HeadedPart, old: Slot, new: Slot) -> None:
        part.slots[part.slots.index(old)] = new
        if new.entry:
            self._slots[new.entry.id] = (part, new)

    def _part_for(self, target: Target) -> HeadedPart:
        """Return the part for a target, adding headings for its project and section if needed."""
        related = self._related(target)
        if self.page_of and len(related) > 1 and related[1].level == 1:
            del related[0]  # nothing goes above a page's title
        for part in related:
            if part.target.section is target.section:
                return part
        if target.project and not related:
            level = self._usual_level()
            project = Target(self.place, Section.OTHER, target.project)
            title = project_title(target.project, self._language)
            related = [self._open_part(self._parts[-1], project, level, title)]
        if target.section is Section.OTHER:
            return related[0]
        if target.project:
            level = 2 if self.page_of else min(related[0].level + 1, 6)
        else:
            level = self._usual_level()
        heading = heading_text(self.place, target.section, self._language)
        section = replace(target, project=related[0].target.project)
        return self._open_part(part_before(related, section), section, level, heading)

    def _usual_level(self) -> int:
        """Return the heading level of the file's other sections, or of its other projects."""
        projects = self.place is Place.PROJECT
        for part in self._parts:
            peer = part.target.project if projects else part.target.section is not Section.OTHER
            if peer and part.has_real_heading:
                return part.level
        return 2

    def _open_part(self, after: HeadedPart, target: Target, level: int, heading: str) -> HeadedPart:
        """Add a heading after a part, set off by blank lines, and return the new part."""
        if after.slots and after.slots[-1].lines[-1].strip():
            after.slots.append(Slot([""]))
        part = HeadedPart(target, level, heading, [Slot([f"{'#' * level} {heading}"])])
        if after is not self._parts[-1]:
            part.slots.append(Slot([""]))
        self._parts.insert(self._parts.index(after) + 1, part)
        return part


@lru_cache(maxsize=1024)
def spelling_key(project: str | None) -> str:
    """Return what is equal for all spellings of a project's heading."""
    return bare(project or "")


def _says_something(item: Placed) -> bool:
    """Tell whether a block is an entry or a remark, and no placeholder, rule or page link."""
    is_text = item.block.kind in TEXT_KINDS
    is_rule = item.target.section is Section.DO_NOT_RECORD
    is_link = item.block.line == item.block.end and _is_page_link(item.block.text)
    return is_text and not is_rule and not is_link and not is_placeholder(item.value)


def _is_page_link(line: str) -> bool:
    return f"^{PAGE_LINK_ID}" in line and (block_id(line) or "").startswith(PAGE_LINK_ID)


def _entry(item: Placed, node: Node, raw: str, barred: Mapping[int, Barred]) -> Entry:
    """Read a block as an entry, with what the file knows about it."""
    block = item.block
    text = " | ".join(cells(block.text)) if block.kind is Kind.ROW else block.text
    kinds_below = [child.block.kind for child in node.children]
    reasons = [barred[n] for n in range(block.line, block.end + 1) if n in barred]
    return replace(
        read_entry(text, item.target),
        raw=raw,
        line=block.line,
        done=block.checked,
        has_children=block.kind is Kind.ITEM and Kind.ITEM in kinds_below,
        barred=reasons[0] if reasons else None,
    )
