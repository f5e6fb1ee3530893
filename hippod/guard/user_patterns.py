"""Enforce the `/patterns/` that a user writes on the do-not-record list.

They are written as for Python, whose engine cannot be interrupted. RE2 takes linear time, but knows
fewer constructs, and its classes know only ASCII. So a pattern is first rewritten. Where RE2 cannot
say the same, the rewritten pattern bars more lines and never fewer.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from hippod.guard.view import Span, View
from hippod.lang.text import regex

_WRITTEN = regex(
    r"(?:^|(?<=[\s,;:，；：、(]))`?/((?:\\.|[^/\\])++)/[imsxug]{0,4}`?(?=$|[\s,;，；、).])"
)
_ESCAPE = r"\\(?:u[\dA-Fa-f]{4}|U[\dA-Fa-f]{8}|[NpP]\{[^}]*\}|.)"
_PIECE = regex(
    rf"{_ESCAPE}|\[\^?\]?(?:\\.|[^]\\])*\]|\(\?(?:#[^)]*\)|<?[=!]|>|[a-zL-]*[:)])"
    r"|(?:[*+?]|\{\d*,\d*\}|\{\d+\})[+?]?|."
)
_REPEAT = regex(r"([*+?]|\{(\d*)(,?)(\d*)\})[+?]?")
_LINE = regex(r"(?m)^[ \t]*+(?:[-*+] )?(.*\S)")
_FOREIGN_LETTER = regex(r"[^\W\x00-\x7f]")
_CLASSES = {
    r"\w": r"\pL\pN_",
    r"\W": r"\pS\pZ\pC\pM\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}",
    r"\d": r"\p{Nd}",
    r"\D": r"\P{Nd}",
    r"\s": r"\s\v\pZ\x85",
}
_BOUNDARIES = (r"\b", r"\B")
_LOOKS = ("(?=", "(?!", "(?<=", "(?<!")
_MOST_REPEATS = 100  # RE2 spells out each round of a count, and a Unicode class is large
_MEMORY = 64 << 20  # the most that RE2 may take for one pattern


class PatternError(Exception):
    """Says why a pattern cannot be enforced, without quoting the pattern."""


class UserPattern:
    """Matches one regular expression of the list. One of no use raises `PatternError`.

    `is_widened` tells that a lookaround had to go, so that it bars more than it says.
    """

    def __init__(self, source: str) -> None:
        source = unicodedata.normalize("NFKC", source)
        # An open repeat at either end changes nothing about which lines match.
        source = re.sub(r"^\^?\.\*\??(?!\+)|(?<!\\)\.\*\$?$", "", source)
        if re.match(r"\(\?[a-z]*x", source):  # verbose: spaces and a comment mean nothing
            written = takewhile(lambda piece: piece != "#", _PIECE.findall(source))
            source = "".join(piece for piece in written if piece != " ")
        pieces, self.is_widened = _without_lookarounds(_PIECE.findall(source))
        self._strict = _compiled(pieces)
        if self._strict.search("") and not self.is_widened:
            raise PatternError("it matches every line")
        unbounded = [piece for piece in pieces if piece not in _BOUNDARIES]
        self._unbounded = _compiled(unbounded) if unbounded != pieces else None

    def spans(self, view: View) -> Iterator[Span]:
        """Yield the matches within single lines. `^` also matches after a bullet."""
        text = view.folded.encode("utf-8", "replace").decode()  # RE2 takes no lone surrogate
        for line in _LINE.finditer(text):
            for start, end in self._in_line(line[1]):
                if end > start:
                    yield line.start(1) + start, line.start(1) + end

    def _in_line(self, line: str) -> Iterator[Span]:
        for match in self._strict.finditer(line):
            yield match.span()
        if self._unbounded and not line.isascii():
            # RE2 sees no edge of a word at `ü` or `张`, so near such a letter none is asked for.
            for match in self._unbounded.finditer(line):
                if _FOREIGN_LETTER.search(line, max(0, match.start() - 1), match.end() + 1):
                    yield match.span()


def split(rule: str) -> tuple[list[str], str]:
    """Return the `/patterns/` in a rule, and the rest of it."""
    return _WRITTEN.findall(rule), _WRITTEN.sub(",", rule)


def _compiled(pieces: list[str]) -> Any:
    import re2  # type: ignore[import-untyped]  # few lists hold a pattern

    options = re2.Options()
    options.case_sensitive = False
    options.log_errors = False  # the log would quote the pattern
    options.max_mem = _MEMORY
    try:
        return re2.compile("".join(map(_for_re2, pieces)), options)
    except (re2.error, KeyError, UnicodeError):
        raise PatternError("it is not a valid regular expression, or refers back") from None


def _without_lookarounds(pieces: list[str]) -> tuple[list[str], bool]:
    """Return the pieces without lookarounds, and whether that lets them match more lines.

    What must stand before or after the whole match can as well be part of it.
    """
    kept: list[str] = []
    index, widened = 0, False
    while index < len(pieces):
        piece = pieces[index]
        end = _group_end(pieces, index) if piece in _LOOKS else None
        if end is None:
            kept.append(piece)
        elif (piece == "(?<=" and index == 0) or (piece == "(?=" and end == len(pieces) - 1):
            kept.append("(?:")
        else:
            kept.append("(?:)")
            index, widened = end, True
        index += 1
    return kept, widened


def _group_end(pieces: list[str], start: int) -> int | None:
    depth = 0
    for index, piece in enumerate(pieces[start:], start):
        depth += piece.startswith("(") - (piece[0] in "()" and piece.endswith(")"))
        if not depth:
            return index
    return None


def _for_re2(piece: str) -> str:
    """Return one escape, class, repeat or opening bracket as RE2 writes it."""
    if piece in _CLASSES:
        return f"[{_CLASSES[piece]}]"
    if piece.startswith("\\"):
        return _escape(piece)
    if piece.startswith("[") and len(piece) > 1:
        return "[" + re.sub(rf"{_ESCAPE}|\[", lambda part: _in_class(part[0]), piece[1:])
    if piece.startswith("(?"):  # flags and comments go, and an atomic group becomes a plain one
        if piece.endswith(")"):
            return ""
        return piece if piece in _LOOKS else "(?:"
    if repeat := _REPEAT.fullmatch(piece):
        return _repeat(repeat) + "?" * (len(piece) > 1 and piece.endswith("?"))
    return piece


def _in_class(part: str) -> str:
    return r"\[" if part == "[" else _CLASSES.get(part) or _escape(part)


def _escape(escape: str) -> str:
    if escape[1:2] in ("u", "U") and len(escape) > 2:
        return rf"\x{{{escape[2:]}}}"
    if escape.startswith(r"\N{"):
        return rf"\x{{{ord(unicodedata.lookup(escape[3:-1])):x}}}"
    if not escape.isascii():
        return escape[1:]
    return r"\z" if escape == r"\Z" else escape


def _repeat(repeat: re.Match[str]) -> str:
    if not repeat[1].startswith("{"):
        return repeat[1]
    least, most = int(repeat[2] or 0), repeat[4] if repeat[3] else repeat[2]
    if not most or int(most) > _MOST_REPEATS:
        return f"{{{min(least, _MOST_REPEATS)},}}"
    return f"{{{least},{most}}}"
