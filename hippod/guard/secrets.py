"""Run every detector over a text and settle what they saw."""

import re
from collections.abc import Iterator
from functools import cache

from hippod.guard import cues, labelled, numbers, syntax, tokens, unlabelled
from hippod.guard.finding import Certainty, Hit
from hippod.guard.view import View

_SHORTEST_ECHO = 4
_FEW_VALUES = 200  # up to here, one search for each beats one walk over all words
_WORD = re.compile(r"[!#-&+\--9?-Z^_a-z~]{4,}")


def find(view: View) -> list[Hit]:
    """The secrets of a text, in order and without overlaps."""
    found = _finder().find(view)
    # The more specific first: of two hits at one place, the first names the kind.
    hits = [*tokens.find(view), *numbers.find(view), *syntax.find(view, found)]
    hits = _without_overlaps([*hits, *labelled.find(view, found), *unlabelled.find(view)])
    hits = _without_overlaps([*hits, *tokens.find_rarer(view, hits)])
    return _without_overlaps([*hits, *_echoes(view.plain, hits)]) if hits else hits


@cache
def _finder() -> cues.Finder:
    return cues.Finder(syntax.ANCHORS)


def _without_overlaps(hits: list[Hit]) -> list[Hit]:
    """Overlapping hits become one, named by the surer of them, or else by the earlier."""
    kept: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: hit.start):
        if kept and hit.start < kept[-1].end:
            last = kept.pop()
            surer = last.certainty is Certainty.LIKELY and hit.certainty is Certainty.CERTAIN
            named = hit if surer else last
            hit = Hit(named.kind, last.start, max(last.end, hit.end), named.certainty)
        kept.append(hit)
    return kept


def _echoes(text: str, hits: list[Hit]) -> Iterator[Hit]:
    """Where a value that was found stands again, with nothing around it to give it away."""
    values = {text[hit.start : hit.end]: hit for hit in hits}
    places = _each_searched(text, values) if len(values) <= _FEW_VALUES else _words(text)
    for start, value in places:
        end = start + len(value)
        if (hit := values.get(value)) and _stands_alone(text, start, end):
            yield Hit(hit.kind, start, end, hit.certainty)


def _each_searched(text: str, values: dict[str, Hit]) -> Iterator[tuple[int, str]]:
    for value in values:
        start = text.find(value) if len(value) >= _SHORTEST_ECHO else -1
        while start >= 0:
            yield start, value
            start = text.find(value, start + len(value))


def _words(text: str) -> Iterator[tuple[int, str]]:
    return ((word.start(), word[0].rstrip(".")) for word in _WORD.finditer(text))


def _stands_alone(text: str, start: int, end: int) -> bool:
    """A word or a short number also occurs by chance, inside longer words and dates."""
    value = text[start:end]
    if len(value) >= 8 and not value.isalpha() and not value.isdigit():
        return True
    before, after = text[max(0, start - 2) : start], text[end : end + 2]
    joined = re.search(r"(?a)[^\W_]$|\d[-.:/]$", before) or re.match(r"(?a)[^\W_]|[-.:/]\d", after)
    return not joined
