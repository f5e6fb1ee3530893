"""Find a literal phrase, however it is spelled."""

import re

from hippod.guard.view import Span, View

_SEPARATORS = re.compile(r"[\s_-]+")
_UNIT = re.compile("ss|.")
_CJK_FROM = "\u2e80"


def phrase_spans(text: str, phrase: str) -> list[Span]:
    """Where `phrase` stands in `text`.

    Case, width, Unicode form, invisible characters, runs of whitespace and `-` or `_` for a
    space do not matter.
    """
    words = words_of(phrase)
    if not words:
        return []
    view = View(text)
    pattern = re.compile(spelling(words, between_words=r"[\s_-]++"))
    return [view.source(*match.span()) for match in pattern.finditer(view.folded)]


def words_of(phrase: str) -> list[str]:
    return [word for word in _SEPARATORS.split(View(phrase).folded.replace("ß", "ss")) if word]


def spelling(words: list[str], between_words: str, within_words: str = "") -> str:
    """A pattern for `View.folded`. Beside a Chinese character, a space is a matter of taste."""
    pattern, previous = "", ""
    for word in words:
        for index, unit in enumerate(_UNIT.findall(word)):
            if previous and _is_loose(previous, unit, spaced=index == 0):
                pattern += f"(?:{between_words})?"
            elif previous:
                pattern += within_words if index else between_words
            pattern += "(?:ss|ß)" if unit == "ss" else re.escape(unit)
            previous = unit
    return pattern


def _is_loose(left: str, right: str, spaced: bool) -> bool:
    chinese = (left >= _CJK_FROM) + (right >= _CJK_FROM)
    return chinese == 1 or (chinese == 2 and spaced)
