"""Turn the guard's verdicts on lines into verdicts on blocks, and on what belongs to them."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from hippod.guard import private
from hippod.guard.private import Points
from hippod.markdown.blocks import Barred, Block, Kind

_EMPTIED = (Barred.DO_NOT_RECORD, Barred.PRIVATE)


class Verdicts(Struct, frozen=True):
    """Line numbers."""

    secret: set[int]
    injection: set[int]
    forbidden: set[int]
    tagged: set[int]
    marked: set[int]

    def __bool__(self) -> bool:
        return any((self.secret, self.injection, self.forbidden, self.tagged, self.marked))


def bar(blocks: tuple[Block, ...], lines: list[str], verdicts: Verdicts) -> tuple[Block, ...]:
    """Set `barred`, and empty what may not be kept. Of two reasons, the stricter one stands."""
    outline = _Outline(blocks, lines)
    marked = outline.on(verdicts.marked)
    hidden = {*outline.on(verdicts.tagged), *marked, *outline.meant_by(marked)}
    reasons = {
        **dict.fromkeys(outline.on(verdicts.secret), Barred.SECRET),
        **dict.fromkeys(outline.with_parts(outline.on(verdicts.injection), None), Barred.INJECTION),
        **dict.fromkeys(outline.with_parts(hidden, 1), Barred.PRIVATE),
        # A title names one topic of a log, which goes on to others.
        **dict.fromkeys(
            outline.with_parts(outline.on(verdicts.forbidden), 2), Barred.DO_NOT_RECORD
        ),
    }
    return tuple(_barred(block, reasons.get(index)) for index, block in enumerate(blocks))


def _barred(block: Block, reason: Barred | None) -> Block:
    if reason is None:
        return block
    return replace(block, barred=reason, text="" if reason in _EMPTIED else block.text)


class _Outline:
    """Which blocks belong to which. Blocks are named by their index."""

    def __init__(self, blocks: tuple[Block, ...], lines: list[str]) -> None:
        self._blocks = blocks
        self._lines = lines

    def on(self, lines: set[int]) -> list[int]:
        if not lines:
            return []
        spans = (range(block.line, block.end + 1) for block in self._blocks)
        return [index for index, span in enumerate(spans) if not lines.isdisjoint(span)]

    def with_parts(self, indexes: Iterable[int], top_level: int | None) -> Iterator[int]:
        """Blocks and all that they hold; headings hold their section from `top_level` down."""
        done = 0
        for index in sorted(indexes):
            block = self._blocks[index]
            if index >= done:
                alone = block.kind is Kind.HEADING and (not top_level or block.depth < top_level)
                done = index + 1 if alone else self._end(index)
                yield from range(index, done)

    def meant_by(self, marks: list[int]) -> Iterator[int]:
        """The blocks that marks such as "Off the record:" refer to."""
        parents = self._parents() if marks else {}
        done = 0
        for index in marks:
            block = self._blocks[index]
            points = private.points(block.text)
            if not points or self._shares_line(index) or block.kind is Kind.HEADING:
                continue
            if Points.BACK in points and index in parents:
                yield parents[index]
                continue
            if Points.BACK in points and self._is_text(index - 1):
                yield index - 1
            if Points.AHEAD in points and index >= done:
                following = self._following(index)
                done = following.stop
                yield from following

    def _following(self, index: int) -> range:
        """What a lead-in announces: its own sub-items, a whole list or table, or one block."""
        if (end := self._end(index)) > index + 1:
            return range(index + 1, end)
        if self._blocks[index].kind is Kind.ITEM:
            return range(end, end + self._is_text(end))
        return range(end, max(self._run_end(end), min(end + 1, len(self._blocks))))

    def _end(self, index: int) -> int:
        """One past the last block that this one holds."""
        block, end = self._blocks[index], index + 1
        if block.kind is Kind.PARAGRAPH and block.text.rstrip(" *_").endswith((":", "：")):
            return self._run_end(end)
        while end < len(self._blocks) and self._holds(block, self._blocks[end]):
            end += 1
        return end

    def _holds(self, block: Block, other: Block) -> bool:
        if block.kind is Kind.HEADING:
            return other.kind is not Kind.HEADING or other.depth > block.depth
        if block.kind is Kind.TABLE_HEAD:
            return other.kind is Kind.ROW
        if block.kind is Kind.ITEM and other.kind is Kind.ITEM:
            return other.depth > block.depth
        if block.kind is Kind.ITEM or block.kind is other.kind is Kind.FRONT_MATTER:
            listed = other.kind is Kind.FRONT_MATTER and other.text.startswith("- ")
            deeper = self._indent(other) > self._indent(block)
            return deeper or not other.text or (listed and block.text.endswith(":"))
        return False

    def _run_end(self, start: int) -> int:
        """One past the list, table, quote or code that starts here, if one does."""
        end = start
        while end < len(self._blocks) and self._carries_on(self._blocks[start], self._blocks[end]):
            end += 1
        return end

    def _carries_on(self, first: Block, block: Block) -> bool:
        if first.kind in (Kind.HEADING, Kind.PARAGRAPH):
            return False
        return block.kind in (first.kind, Kind.ROW, Kind.COMMENT) or self._indent(block) > 0

    def _parents(self) -> dict[int, int]:
        parents: dict[int, int] = {}
        open_items: list[int] = []
        for index, block in enumerate(self._blocks):
            if block.kind is Kind.ITEM:
                del open_items[block.depth :]
                if open_items:
                    parents[index] = open_items[-1]
                open_items.append(index)
        return parents

    def _shares_line(self, index: int) -> bool:
        """A mark in a comment means the text beside it."""
        block = self._blocks[index]
        beside = self._blocks[index + 1 : index + 2]
        return any(other.line == block.line for other in beside)

    def _is_text(self, index: int) -> bool:
        outside = (Kind.HEADING, Kind.FRONT_MATTER)
        return 0 <= index < len(self._blocks) and self._blocks[index].kind not in outside

    def _indent(self, block: Block) -> int:
        line = self._lines[block.line - 1]
        return len(line) - len(line.lstrip())
