"""Keep the generated rows of the index and its overflow pages among the hand-written ones.

A generated row ends in a checksum of itself. Once someone edits it, it is theirs and stays. What
a formatter does to it, such as another bullet, a line break or a backslash, is no edit.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from hippod.lang.text import regex, short_hash
from hippod.lang.words import without_breaks_in_chinese
from hippod.markdown.blocks import Kind, parse

ROW_ID = "i-"  # starts the block ID of a generated row
_MARK = f" ^{ROW_ID}"
_CHECKSUM_CHARS = 4
_ROW = regex(r"(.*?) ?\^i-(\w{4})")
_BULLET = regex(r" {0,3}([-*+])\s+")
_ESCAPE = regex(r"\\(?=[^\w\s]|_)")
_MAX_LINES_OF_A_ROW = 40


class _Piece(NamedTuple):
    """A piece of a page is all the lines of one generated row, or any single other line."""

    lines: Sequence[str]
    row: str | None = None  # as hippod wrote it


def row(keywords: str, link: str) -> str:
    """Return the generated row that leads from these keywords to a link."""
    return _with_checksum(f"- {keywords} → {link}")


def is_generated(line: str) -> bool:
    """Tell whether a line is a whole generated row that nobody has edited."""
    return _row_at([line], 0) is not None


def generated_rows(lines: Sequence[str]) -> list[str]:
    """Return the page's generated rows as hippod wrote them, each once."""
    return list(dict.fromkeys(piece.row for piece in _split_page(lines) if piece.row))


def by_hand(lines: Sequence[str]) -> list[str]:
    """Return the lines that belong to no generated row."""
    return [piece.lines[0] for piece in _split_page(lines) if not piece.row]


def with_rows(lines: Sequence[str], rows: Sequence[str]) -> list[str]:
    """Put these rows where the generated ones stood, or else at the end.

    A row that is there already keeps its formatting, so that hippod and a formatter do not undo
    each other's work. Git's conflict markers go, and what either side wrote by hand stays.
    """
    wanted = set(rows)
    before: list[str] = []
    after: list[str] = []
    present: dict[str, Sequence[str]] = {}
    bullet = "-"
    for piece in _split_page(_without_conflicts(lines)):
        first = piece.lines[0]
        if piece.row or first in wanted:
            present.setdefault(piece.row or first, piece.lines)
            bullet = first.lstrip()[0]
        else:
            (after if present else before).append(first)
    if rows and not present and before and before[-1].strip():
        before.append("")
    written = [line for each in rows for line in present.get(each, [bullet + each[1:]])]
    return [*before, *written, *after]


def fitting(rows: Sequence[str], beside: Sequence[str], max_lines: int, max_chars: int) -> int:
    """Count how many of the first rows fit on a page that also holds `beside`."""
    chars = sum(len(line) + 1 for line in beside)
    for count, line in enumerate(rows):
        chars += len(line) + 1
        if chars > max_chars or len(beside) + count >= max_lines:
            return count
    return len(rows)


def periods(months: Sequence[str]) -> list[str]:
    """Name one page for each month of the newest year, and one for each year before it."""
    newest_year = months[0][:4] if months else ""
    return list(dict.fromkeys(m if m.startswith(newest_year) else m[:4] for m in months))


def _with_checksum(text: str) -> str:
    return f"{text}{_MARK}{short_hash(text, length=_CHECKSUM_CHARS)}"


def _split_page(lines: Sequence[str]) -> Iterator[_Piece]:
    start = 0
    while start < len(lines):
        piece = _row_at(lines, start) or _Piece([lines[start]])
        yield piece
        start += len(piece.lines)


def _row_at(lines: Sequence[str], start: int) -> _Piece | None:
    """Return the generated row that begins on this line, however it has been wrapped."""
    if not _BULLET.match(lines[start]):
        return None
    for end, line in enumerate(lines[start : start + _MAX_LINES_OF_A_ROW], start + 1):
        if end > start + 1 and (not line.strip() or _BULLET.match(line)):
            break
        if "^i-" in line:
            wrapped = "\n".join(each.strip() for each in lines[start:end])
            original = _as_written(wrapped[1:].lstrip())
            return _Piece(lines[start:end], original) if original else None
    return None


def _as_written(text: str) -> str | None:
    """Undo a formatter's work on a row without its bullet, or return None if it was edited."""
    for unwrapped in (text, without_breaks_in_chinese(text)):
        line = unwrapped.replace("\n", " ")
        for candidate in (line, _ESCAPE.sub("", line)):
            match = _ROW.fullmatch(candidate)
            if match and (original := _with_checksum(f"- {match[1]}")).endswith(match[2]):
                return original
    return None


def _without_conflicts(lines: Sequence[str]) -> Sequence[str]:
    """Replace each merge conflict with the lines of both its sides."""
    if not any(line.startswith("<<<<<<< ") for line in lines):
        return lines
    conflicted = {b.line for b in parse("\n".join(lines)).blocks if b.kind is Kind.CONFLICT}
    merged: list[str] = []
    for in_conflict, run in groupby(enumerate(lines, 1), lambda pair: pair[0] in conflicted):
        texts = [line for _, line in run]
        merged += _both_sides(texts) if in_conflict else texts
    return merged


def _both_sides(conflict: Sequence[str]) -> list[str]:
    """Return the lines of both sides of a conflict, and a list item that both have only once."""
    kept: list[str] = []
    ours: set[str] = set()
    side = ""
    for line in conflict:
        if line.startswith(("<<<<<<<", "|||||||", "=======", ">>>>>>>")):
            side = line[0]
            ours = set(kept)
        elif side == "<" or (side == "=" and not (line in ours and _BULLET.match(line))):
            kept.append(line)
    return kept
