"""One word or phrase of the do-not-record list, and the forms in which it counts."""

import re
from functools import lru_cache

from msgspec import Struct

from hippod.guard import phrase
from hippod.guard.cues import LETTER
from hippod.guard.view import Span

_BETWEEN_WORDS = r"[\s_*`~=\[\]./+-]{0,12}+"
_WITHIN_WORDS = r"[*`~]{0,4}+"
_INFLECTION = r"(?:s|es|e|n|en|er|em|ed|d|ing)?"
# How many letters a term needs before it may take each liberty. "Ann" must not bar "annual".
_INFLECTED_FROM = 5
_PREFIX_FROM = 6
_INFIX_FROM = 9
_ANCHOR_CHARS = 12
_EXCEPTION_REACH = 30


class Term(Struct, frozen=True):
    """`words` are folded. A `*` in them stands for the rest of a word."""

    words: tuple[str, ...]
    exact: bool = False  # only inflected, never as part of a longer word
    unless: tuple[str, ...] = ()  # phrases in which it means something else

    @property
    def anchor(self) -> str:
        """Letters that every match contains."""
        runs: list[str] = re.findall(r"[a-z\dß-ÿ]+|[^\Wa-z\dß-ÿ_]+", " ".join(self.words))
        return max(runs, key=len, default="")[:_ANCHOR_CHARS]

    def spans(self, folded: str) -> list[Span]:
        matches = _pattern(self.words, self.exact).finditer(folded)
        return [match.span() for match in matches if not self._is_excepted(folded, *match.span())]

    def _is_excepted(self, folded: str, start: int, end: int) -> bool:
        first = max(0, start - _EXCEPTION_REACH)
        near = re.sub("[_-]", " ", folded[first : end + _EXCEPTION_REACH])
        offset = start - first
        return any(
            near.find(other, max(0, offset - len(other) + 1), offset + len(other)) >= 0
            for other in self.unless
        )


def term(text: str, exact: bool = False, unless: tuple[str, ...] = ()) -> Term:
    return Term(tuple(phrase.words_of(text)), exact, unless)


@lru_cache(maxsize=2_048)
def _pattern(words: tuple[str, ...], exact: bool) -> re.Pattern[str]:
    text = " ".join(words)
    stem = text.strip("* ")
    first, *others = (_spelled(piece) for piece in re.split(r"\*+", stem))
    # Atomic, so that several stars cannot multiply the work.
    body = first + "".join(f"(?>[^\\n]{{0,40}}?{piece})" for piece in others)
    return re.compile(_start(text, exact) + body + _end(text, exact))


def _spelled(piece: str) -> str:
    return phrase.spelling(piece.split(), _BETWEEN_WORDS, _WITHIN_WORDS)


def _start(text: str, exact: bool) -> str:
    if text[0].isdigit():
        return r"(?<!\d)"
    inside = not exact and len(text.split()[0]) >= _INFIX_FROM
    return f"(?<!{LETTER})" if re.match(LETTER, text) and not inside else ""


def _end(text: str, exact: bool) -> str:
    length = len(text.split()[-1])
    if text[-1].isdigit():
        return r"(?!\d)"
    if text[-1] == "*":
        return r"[a-z\dß-ÿ]{0,40}"
    if not re.match(LETTER, text[-1]):
        return ""
    if length < _INFLECTED_FROM:
        return f"s?(?!{LETTER})"
    if exact:
        return f"{_INFLECTION}(?!{LETTER})"
    if length < _PREFIX_FROM:  # a long rest is the second half of a compound
        return f"(?:{LETTER}{{6,40}}|{_INFLECTION}(?!{LETTER}))"
    return f"{LETTER}{{0,40}}"
