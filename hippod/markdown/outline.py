"""Give a note's blocks their structure.

`nest` builds the tree of any note: a heading holds its section, a list item what is indented below
it, and a table's head its rows. People also head a passage with a line of prose, which is called a
caption here. `outline` tells in which section and project each block of a memory file stands.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache, lru_cache
from itertools import pairwise

from msgspec import Struct

from hippod.base.model import GENERAL, Place, Section, Target
from hippod.lang import packs
from hippod.lang.text import bare, regex
from hippod.markdown.blocks import NESTING_INDENT, Block, Kind, cells
from hippod.markdown.entries import Entry
from hippod.markdown.inline import without_links

_S = Section
SECTIONS = {
    Place.PROFILE: (_S.NAME, _S.TIME_ZONE, _S.PREFERENCES, _S.DO_NOT_RECORD),
    Place.LONG_TERM: (_S.IDENTITY, _S.PREFERENCES, _S.FACTS, _S.LESSONS, _S.TOOLS),
    Place.SHORT_TERM: (_S.TIMELINE, _S.IN_PROGRESS, _S.MOOD, _S.NEXT_STEPS, _S.TO_CONFIRM),
    Place.PROJECT: (_S.GOAL, _S.STATUS, _S.DECISIONS, _S.CONVENTIONS, _S.LESSONS, _S.TODOS),
}
_MAX_HEADING_CHARS = 200
_DECORATION = regex(
    r"^[\W_]*(?:(?:\d{1,2}(?:\.\d)*\ufe0f?\u20e3?|[IVX]{1,4}(?=[.)])|[一二三四五六七八九十]{1,2}(?=[、.）)]))"
    r"[\W_]+)?"
)
_REMARK = regex(r"\s[—–-]\s|——|[(（:：]")
_LITERAL = regex(r"`([^`]*\w[^`]*)`")
_JOINER = regex(r"[/&,，、·|]|\s(?:and|und)\s|与|和")

# A bold line or `- Goal:` item that names a section works as a heading below all real ones.
LABEL_LINE = 7
LABEL_ITEM = 8
_LABEL = regex(r"[*_]{0,2}([^:：*]{1,60})(?:[*_]{0,2}[:：][*_]{0,2}|[*_]{2}$)\s*(.*)")


class Caption(Enum):
    """A caption is a paragraph that heads what follows it, in one of these ways."""

    TITLE = auto()  # like a heading below all real ones: `**Results**`
    LEAD_IN = auto()  # for one list, table or paragraph: `Still to do:`


@dataclass(slots=True, eq=False)
class Node:
    """A node is a block with its place in the tree. `index` is its position among the blocks."""

    block: Block
    index: int
    caption: Caption | None = None
    parent: "Node | None" = field(default=None, repr=False)
    children: list["Node"] = field(default_factory=list, repr=False)

    def ancestors(self) -> Iterator["Node"]:
        """Yield the nodes that hold this one, the nearest first."""
        node = self.parent
        while node:
            yield node
            node = node.parent

    @property
    def end(self) -> int:
        """Return the index after the last block that this one holds."""
        return self.children[-1].end if self.children else self.index + 1


class Placed(Struct, frozen=True):
    """A placed block knows the section and project in which it stands."""

    block: Block
    target: Target
    level: int  # above 0 where the block opens a part of the file
    value: str  # the text without a label that named the section


@dataclass(slots=True, eq=False)
class Slot:
    """A slot holds the lines of one block of a memory file, or of the gap between two.

    It never changes once the file is read, so a list of slots is a snapshot of the file.
    """

    lines: list[str]
    entry: Entry | None = None
    node: Node | None = None  # None for a gap, and for a line that was added since the reading


@dataclass(slots=True, eq=False)
class HeadedPart:
    """A part of a memory file is a heading or label, and all that stands before the next one."""

    target: Target
    level: int = 0  # as in `Placed`
    heading: str = ""
    slots: list[Slot] = field(default_factory=list)

    @property
    def has_real_heading(self) -> bool:
        """Tell whether a Markdown heading opens the part, rather than a label or nothing."""
        return 0 < self.level < LABEL_LINE

    def lines(self) -> list[str]:
        """Return the part's lines, with those of its heading."""
        return [line for slot in self.slots for line in slot.lines]

    def insert(self, new: Slot) -> None:
        """Add a slot after the part's last text, or an entry of the Timeline by its date."""
        entry = new.entry
        if entry and entry.day and self.target.section is Section.TIMELINE:
            for index, slot in enumerate(self.slots):
                is_nested = slot.node and slot.node.block.depth
                if slot.entry and not is_nested and (slot.entry.day or entry.day) <= entry.day:
                    self.slots.insert(index, new)
                    return
        self.slots.insert(self._end_of_text(), new)

    def _end_of_text(self) -> int:
        """Return the index after the last text, before the blank lines or rule that end a part."""
        for index in reversed(range(len(self.slots))):
            slot = self.slots[index]
            lines = slot.lines
            end = max((n for n, line in enumerate(lines, 1) if line.strip(" \t-*_")), default=0)
            if not end:
                continue
            ends_blank = end < len(lines) and not lines[end].strip()
            if ends_blank and not slot.entry:  # a comment, and then blank lines
                halves = Slot(lines[:end], node=slot.node), Slot(lines[end:])
                self.slots[index : index + 1] = halves
            return index + 1
        return len(self.slots)


def part_before(related: list[HeadedPart], new: Target) -> HeadedPart:
    """Return the part after which a new section goes, so that a project's keep their order."""
    order = SECTIONS[Place.PROJECT]
    if new.project and new.section in order:
        later = order[order.index(new.section) + 1 :]
        for before, part in pairwise(related):
            if part.target.section in later and part.has_real_heading:
                return before
    return related[-1]


def nest(
    blocks: Sequence[Block], caption_of: Callable[[Block], Caption | None] | None = None
) -> list[Node]:
    """Return one node of the tree for each block, in the same order.

    `caption_of` judges the paragraphs. Without it, one that ends in a colon is a lead-in.
    """
    caption_of = caption_of or _lead_in
    nodes: list[Node] = []
    for index, block in enumerate(blocks):
        node = Node(block, index, caption_of(block) if block.kind is Kind.PARAGRAPH else None)
        parent = nodes[-1] if nodes else None
        while parent and not _holds(parent, node):
            parent = parent.parent
        if parent:
            node.parent = parent
            parent.children.append(node)
        nodes.append(node)
    return nodes


@lru_cache(maxsize=1_024)
def section_of(heading: str, place: Place) -> Section | None:
    """Return the section that a heading names, in any language and with any decoration."""
    name = _REMARK.split(_undecorated(heading))[0]
    known = _spellings(place)
    for part in (name, *_JOINER.split(name)):
        if section := known.get(bare(part).replace(" ", "")):
            return section
    # Missing this one would record what the user forbade, so a mention of it is enough.
    whole = bare(heading[:_MAX_HEADING_CHARS]).replace(" ", "")
    forbids = (spelling for spelling, section in known.items() if section is Section.DO_NOT_RECORD)
    return Section.DO_NOT_RECORD if any(spelling in whole for spelling in forbids) else None


@lru_cache(maxsize=1_024)
def project_name(heading: str) -> str | None:
    """Return the project that a heading names, or None if it only groups projects."""
    if literal := _LITERAL.fullmatch(heading):
        return literal[1]
    name = _REMARK.split(_project_prefix().sub("", _undecorated(heading)))[0].strip(" *_`")
    if "[" not in name:
        name = name.removesuffix("]")  # the opening bracket went as decoration
    if bare(name) in map(bare, packs.merged("vault", "projects.general")):
        return GENERAL
    return None if bare(name) in ("", *packs.merged("vault", "projects.groups")) else name


@cache
def project_title(project: str, language: str) -> str:
    """Return the heading that hippod writes for a project.

    "General" is translated. A name that would be read as something else, such as `tasks` or
    `2048-game`, is set as code.
    """
    if project == GENERAL:
        return str(packs.data(language, "vault")["projects"].get("general", [GENERAL])[0])
    is_plain = project_name(project) == project and not section_of(project, Place.PROJECT)
    return project if is_plain else f"`{project}`"


@cache
def heading_text(place: Place, section: Section, language: str) -> str:
    """Return the heading that hippod writes for a section."""
    names = packs.data(language, "vault")
    usual = names["headings"].get(section, [section])[0]
    return str(names.get("written", {}).get(place, {}).get(section, usual))


def outline(blocks: Sequence[Block], place: Place, page_of: str | None = None) -> Iterator[Placed]:
    """Yield each block of a memory file with its section and project.

    For a project's page, `page_of` names the project to which all of it belongs.
    """
    open_parts = [(0, Target(place, Section.OTHER, page_of))]
    title = page_title(blocks) if page_of else _own_title(blocks, place)
    for block in blocks:
        if open_parts[-1][0] == LABEL_ITEM and not (block.kind is Kind.ITEM and block.depth):
            open_parts.pop()
        level, section, value = _opened_by(block, open_parts[-1][1])
        if level:
            open_parts = [part for part in open_parts if part[0] < level]
            above = open_parts[-1][1]
            open_parts.append(
                (level, above if block is title else _target_below(above, block, section))
            )
        yield Placed(block, open_parts[-1][1], level, value)


def page_title(blocks: Sequence[Block]) -> Block | None:
    """Find the title of a project's page, which names the project."""
    first = next((block for block in blocks if block.kind is Kind.HEADING), None)
    return first if first and first.depth == 1 else None


def _lead_in(block: Block) -> Caption | None:
    """Take a paragraph that ends in a colon for a caption, and no other."""
    return Caption.LEAD_IN if block.text.rstrip(" *_").endswith((":", "：")) else None


def _holds(outer: Node, inner: Node) -> bool:
    """Tell whether a later node belongs under an earlier one."""
    holder, block = outer.block, inner.block
    if block.kind is Kind.HEADING:
        return holder.kind is Kind.HEADING and block.depth > holder.depth
    if holder.kind is Kind.ITEM and block.kind is Kind.ITEM:
        return block.depth > holder.depth
    if holder.kind is Kind.ITEM:
        is_blank_code = block.kind is Kind.CODE and not block.text
        return block.indent >= holder.indent + NESTING_INDENT or is_blank_code
    if holder.kind is Kind.TABLE_HEAD:
        return block.kind in (Kind.ROW, Kind.COMMENT)
    if holder.kind is block.kind is Kind.FRONT_MATTER:
        return _is_value_of(holder, block)
    if outer.caption is Caption.LEAD_IN:
        starts_anew = block.kind in (Kind.PARAGRAPH, Kind.TABLE_HEAD) and not block.indent
        return not inner.caption and not (starts_anew and outer.children)
    if outer.caption is Caption.TITLE:
        return inner.caption is not Caption.TITLE
    return holder.kind is Kind.HEADING


def _is_value_of(key: Block, line: Block) -> bool:
    """Tell whether a line of front matter continues the value of a key."""
    listed = key.text.endswith(":") and line.text.startswith("- ")
    return bool(key.text) and (listed or line.indent > key.indent or not line.text)


def _undecorated(heading: str) -> str:
    return _DECORATION.sub("", without_links(heading[:_MAX_HEADING_CHARS]))


@cache
def _project_prefix() -> re.Pattern[str]:
    words = "|".join(packs.merged("vault", "projects.prefixes"))
    return re.compile(rf"^(?:{words})(?:\s?\d*\s?[:：]\s*|\s+(?=\S{{2}}))", re.IGNORECASE)


@cache
def _spellings(place: Place) -> dict[str, Section]:
    return {
        bare(spelling).replace(" ", ""): section
        for section in SECTIONS[place]
        for spelling in packs.merged("vault", f"headings.{section}")
    }


def _own_title(blocks: Sequence[Block], place: Place) -> Block | None:
    """Find the note's own title, which names no project."""
    headings = [block for block in blocks if block.kind is Kind.HEADING]
    if place is not Place.PROJECT or not headings or headings[0].depth > 1:
        return None
    return None if len(headings) > 1 and section_of(headings[1].text, place) else headings[0]


def _opened_by(block: Block, current: Target) -> tuple[int, Section | None, str]:
    """Return the level of the part that a block opens or 0, its section, and the block's value."""
    if block.kind is Kind.HEADING:
        if current.place is Place.PROJECT and _LITERAL.fullmatch(block.text):
            return block.depth, None, ""
        return block.depth, section_of(block.text, current.place), ""
    label, value = _label(block)
    section = section_of(label, current.place) if label else None
    if section and block.kind is Kind.PARAGRAPH:
        return LABEL_LINE, section, value
    if section and (current.section is Section.OTHER or section is Section.DO_NOT_RECORD):
        return LABEL_ITEM, section, value
    return 0, None, block.text


def _label(block: Block) -> tuple[str, str]:
    """Split a row or a line such as `Goal: ship it` into its label and its value."""
    if block.kind is Kind.ROW:
        label, *values = cells(block.text) or [""]
        return label, ", ".join(values)
    is_text = block.kind in (Kind.ITEM, Kind.PARAGRAPH) and not block.depth
    may_have_label = ":" in block.text or "：" in block.text or block.text.endswith(("*", "_"))
    match = _LABEL.match(block.text) if is_text and may_have_label else None
    return (match[1], match[2]) if match else ("", "")


def _target_below(above: Target, block: Block, section: Section | None) -> Target:
    """Return the target of what stands under a heading, given the target above it."""
    if section:
        return Target(above.place, section, above.project)
    if above.place is Place.PROJECT and not above.project:
        return Target(above.place, Section.OTHER, project_name(block.text))
    return above
