"""Describe line changes so that they still apply after someone else has edited the file.

One mechanism serves a planned write, its undo, recovery after a crash, and merging in what an
editor wrote at the same moment. Applying a patch twice doubles no line, and unless it only reorders
lines, changes nothing more.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from zlib import crc32

from msgspec import Struct

from hippod.markdown.entries import block_id

_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|$)")


class Change(Struct, frozen=True, omit_defaults=True):
    """A change inserts the line `new`, removes `old`, or puts `new` in place of `old`."""

    at: int  # the line's index if nobody else has edited the file
    old: str | None = None
    new: str | None = None
    copies: int = 0  # of the inserted or removed line, once the change is made
    anchors: tuple[int, ...] = ()  # checksums of the text line above, then of the heading above
    gap: int = 0  # blank lines between that text line and this one


def diff(
    before: Sequence[str],
    after: Sequence[str],
    may_anchor: Callable[[str], bool] = bool,
    *,
    pair_entries: bool = True,
) -> list[Change]:
    """Return the changes that turn `before` into `after`.

    With `pair_entries`, a changed entry is one change, which is dropped if the entry has gone. Only
    lines that `may_anchor` accepts are used to find a change's position again.
    """
    copies = Counter(before)
    changes = []
    for at, old, new in _steps(before, after, pair_entries):
        if old is not None:
            copies[old] -= 1
        if new is not None:
            copies[new] += 1
        anchors, gap = _anchors(after, at, may_anchor)
        changes.append(Change(at, old, new, copies[old or new or ""], anchors, gap))
    return changes


def apply(text: str, changes: Sequence[Change]) -> str:
    """Make the changes in a text. Lines that no change names keep their bytes and line ends."""
    target = _PatchedText(text)
    if _is_made(changes, target.copies):
        return text
    # A move is a removal and an insertion, which must not bring back a line that has gone.
    moved = {c.old for c in changes if _has_text(c)} & {c.new for c in changes}
    gone = {line for line in moved if line and not target.copies[line]}
    made = [change for change in changes if change.new not in gone and target.make(change)]
    only_spacing = not any(map(_has_text, made)) and any(map(_has_text, changes))
    return text if only_spacing else target.text()


def line_after(before: Sequence[str], after: Sequence[str], line: int) -> int:
    """Return the number that a line of `before` has in `after`."""
    shift = 0
    for old_lines, start, new_lines in _differing_runs(before, after):
        if start - shift + len(old_lines) >= line:
            break
        shift += len(new_lines) - len(old_lines)
    return line + shift


def _is_made(changes: Sequence[Change], copies: Counter[str]) -> bool:
    """Tell whether each line that the patch names has the number of copies that it leads to."""
    gained, final = Counter[str](), dict[str, int]()
    for change in changes:
        if change.new is not None:
            gained[change.new] += 1
            final.pop(change.new, None)  # where it replaces a line, its count is not known
        if change.old is not None:
            gained[change.old] -= 1
        final[change.old or change.new or ""] = change.copies
    return any(gained.values()) and all(copies[line] == count for line, count in final.items())


def _has_text(change: Change) -> bool:
    return bool((change.old or change.new or "").strip())


def _steps(
    before: Sequence[str], after: Sequence[str], pair_entries: bool
) -> Iterator[tuple[int, str | None, str | None]]:
    """Yield the index, the old line and the new line of each change, from top to bottom."""
    for old_lines, start, new_lines in _differing_runs(before, after):
        ids = {block_id(line): line for line in new_lines} if pair_entries else {}
        kept = [line for line in old_lines if (key := block_id(line)) and key in ids]
        waiting = list(old_lines)
        for at, line in enumerate(new_lines, start):
            while waiting and waiting[0] not in kept:
                yield at, waiting.pop(0), None
            paired = waiting and block_id(waiting[0]) == block_id(line)
            yield at, waiting.pop(0) if paired else None, line
        for line in waiting:
            yield start + len(new_lines), line, None


def _differing_runs(
    before: Sequence[str], after: Sequence[str]
) -> Iterator[tuple[Sequence[str], int, Sequence[str]]]:
    """Yield each run of lines that differs: as it was, its start in `after`, and as it is."""
    # The matcher is slow on long files, and most of a file is the same at both ends.
    shortest = min(len(before), len(after))
    head = next((n for n in range(shortest) if before[n] != after[n]), shortest)
    tail = next((n for n in range(shortest - head) if before[~n] != after[~n]), shortest - head)
    old, new = before[head : len(before) - tail], after[head : len(after) - tail]
    for tag, a, a_end, b, b_end in SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            yield old[a:a_end], head + b, new[b:b_end]


def _checksum(line: str) -> int:
    return crc32(line.encode()) & 0xFFFFFF


def _text_above(lines: Sequence[str], at: int) -> int:
    """Return the index of the nearest line above that is not blank, or -1."""
    return next((n for n in range(min(at, len(lines)) - 1, -1, -1) if lines[n].strip()), -1)


def _anchors(
    lines: Sequence[str], at: int, may_anchor: Callable[[str], bool]
) -> tuple[tuple[int, ...], int]:
    """Return the `anchors` and the `gap` of a change at this index."""
    above = _text_above(lines, at)
    nearby = range(above, max(above - 200, -1), -1)  # bounded, or a long list would be quadratic
    heading = next((lines[n] for n in nearby if lines[n].startswith("#")), "")
    usable = [line for line in (lines[above] if above >= 0 else "", heading) if may_anchor(line)]
    return tuple(_checksum(line) for line in usable if line), at - above - 1


class _PatchedText:
    """A patched text takes changes one by one, and keeps the line end of every line."""

    def __init__(self, text: str) -> None:
        pairs = [pair for pair in _LINE.findall(text) if pair != ("", "")]
        self._lines = [line for line, _ in pairs]
        self._ends = [end for _, end in pairs]
        self._newline = max(("\n", "\r\n", "\r"), key=self._ends.count)
        self._unterminated = bool(pairs) and not self._ends[-1]
        self.copies = Counter(self._lines)

    def text(self) -> str:
        """Join the lines again, each with its own line end."""
        ends = [end or self._newline for end in self._ends]
        if self._unterminated and ends and self._lines[-1]:
            ends[-1] = ""
        return "".join([line + end for line, end in zip(self._lines, ends, strict=True)])

    def make(self, change: Change) -> bool:
        """Make one change, and tell whether there was anything to do."""
        if change.old is None:
            return self._insert(change, change.new or "")
        index = self._find(change, change.old)
        if index is None:
            return False
        self.copies[change.old] -= 1
        if change.new is None:
            del self._lines[index], self._ends[index]
        else:
            self._lines[index] = change.new
            self.copies[change.new] += 1
        return True

    def _find(self, change: Change, line: str) -> int | None:
        """Return the index of the line to remove or replace, or None if it has gone already."""
        if not line.strip():
            index = self._position(change)
            return index if self._lines[index : index + 1] == [line] else None
        if self.copies[line] <= change.copies:
            return None
        if self._lines[change.at : change.at + 1] == [line]:
            return change.at
        return _nearest(change.at, [n for n, other in enumerate(self._lines) if other == line])

    def _insert(self, change: Change, line: str) -> bool:
        if line.strip() and self.copies[line] >= change.copies:
            return False
        index = self._position(change)
        self._lines.insert(index, line)
        self._ends.insert(index, self._newline)
        self.copies[line] += 1
        return True

    def _position(self, change: Change) -> int:
        """Return the index at which a change belongs now, going by its anchors."""
        lines, at = self._lines, min(change.at, len(self._lines))
        above = _text_above(lines, at)
        in_place = above >= 0 and change.anchors[:1] == (_checksum(lines[above]),)
        if in_place and at - above - 1 == change.gap:
            return at
        for anchor in change.anchors:
            found = _nearest(at, [n for n, line in enumerate(lines) if _checksum(line) == anchor])
            if found is not None:
                return self._below(found, change)
        return at

    def _below(self, anchor: int, change: Change) -> int:
        """Return the index after an anchor line, past its nested lines and the change's gap."""
        lines, index = self._lines, anchor + 1
        if not (change.new or " ")[0].isspace():  # never between an item and its nested lines
            while index < len(lines) and lines[index][:1].isspace() and lines[index].strip():
                index += 1
        end = min(index + change.gap, len(lines))
        return next((n for n in range(index, end) if lines[n].strip()), end)


def _nearest(at: int, indexes: list[int]) -> int | None:
    return min(indexes, key=lambda index: abs(index - at), default=None)
