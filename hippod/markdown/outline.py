"""Which section, and which project, each block of a memory file stands in."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from hippod.markdown.blocks import Block, Kind, cells
from hippod.markdown.headings import project_name, section_of
from hippod.model import Place, Section, Target
from hippod.text import regex

# A bold line or `- Goal:` item that names a section works as a heading below all real ones.
LABEL_LINE = 7
LABEL_ITEM = 8
_LABEL = regex(r"[*_]{0,2}([^:：*]{1,60})(?:[*_]{0,2}[:：][*_]{0,2}|[*_]{2}$)\s*(.*)")


class Placed(Struct, frozen=True):
    block: Block
    target: Target
    level: int  # above 0 where the block opens a part of the file
    value: str  # the text without a label that named the section


def outline(blocks: Sequence[Block], place: Place) -> Iterator[Placed]:
    open_parts = [(0, Target(place, Section.OTHER))]
    title = _title(blocks, place)
    for block in blocks:
        if open_parts[-1][0] == LABEL_ITEM and not (block.kind is Kind.ITEM and block.depth):
            open_parts.pop()
        level, section, value = _opens(block, open_parts[-1][1])
        if level:
            open_parts = [part for part in open_parts if part[0] < level]
            above = open_parts[-1][1]
            open_parts.append((level, above if block is title else _below(above, block, section)))
        yield Placed(block, open_parts[-1][1], level, value)


def _title(blocks: Sequence[Block], place: Place) -> Block | None:
    """The note's own title, which names no project."""
    headings = [block for block in blocks if block.kind is Kind.HEADING]
    if place is not Place.PROJECT or not headings or headings[0].depth > 1:
        return None
    return None if len(headings) > 1 and section_of(headings[1].text, place) else headings[0]


def _opens(block: Block, current: Target) -> tuple[int, Section | None, str]:
    if block.kind is Kind.HEADING:
        return block.depth, section_of(block.text, current.place), ""
    label, value = _label(block)
    section = section_of(label, current.place) if label else None
    if section and block.kind is Kind.PARAGRAPH:
        return LABEL_LINE, section, value
    if section and (current.section is Section.OTHER or section is Section.DO_NOT_RECORD):
        return LABEL_ITEM, section, value
    return 0, None, block.text


def _label(block: Block) -> tuple[str, str]:
    if block.kind is Kind.ROW:
        label, *values = cells(block.text) or [""]
        return label, ", ".join(values)
    is_text = block.kind in (Kind.ITEM, Kind.PARAGRAPH) and not block.depth
    match = _LABEL.match(block.text) if is_text else None
    return (match[1], match[2]) if match else ("", "")


def _below(above: Target, block: Block, section: Section | None) -> Target:
    if section:
        return Target(above.place, section, above.project)
    if above.place is Place.PROJECT and not above.project:
        return Target(above.place, Section.OTHER, project_name(block.text))
    return above
