"""Find the cue words of `guard.toml` in a text, which announce a secret.

There are hundreds of patterns, so a sieve first tells which of them a text can hold at all.
Only those are compiled and run.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import starmap

from hippod.guard.sieves import LiteralSieve
from hippod.guard.view import Span, View, joined
from hippod.lang import packs, phrases
from hippod.lang.phrases import listed

# Where cues stand, in order: under the name of their list in `[cues]`, or else their pattern.
Places = dict[str, list[Span]]

_LITERAL = re.compile(r"(\\b)?((?:[\w /:&=-](?![?*{]))+)")
_STRETCH = 4_000  # characters


class CueFinder:
    """Finds the cues, and in the same pass any other patterns that start with a literal."""

    def __init__(self, others: Iterable[str]) -> None:
        names = packs.data(packs.DEFAULT, "guard")["cues"]
        cues = [(name, cue) for name in names for cue in _checked(f"cues.{name}")]
        cues += [(other, other) for other in others]
        self._sieve = LiteralSieve(starmap(_entry, cues))

    def find(self, view: View) -> Places:
        """Return where each sort of cue, and each of the other patterns, stands in a text."""
        found: Places = {}
        for start, end in _stretches(view.lower):
            for name, source in self._sieve.present(view.lower[start:end]):
                for match in _compiled(source).finditer(view.lower, start, end):
                    found.setdefault(name, []).append(match.span())
        return {name: joined(spans) for name, spans in found.items()}


@cache
def words(key: str) -> frozenset[str]:
    """Return a word list of `guard.toml`, from all languages."""
    return frozenset(listed("guard", key))


@cache
def pattern(key: str, frame: str = "{}") -> re.Pattern[str]:
    """Return the patterns under a key of `guard.toml` as one, set into `frame`."""
    return phrases.pattern("guard", key, frame)


def _stretches(text: str) -> Iterator[Span]:
    """Yield a few whole lines at a time: a long text holds nearly every cue, a stretch few."""
    end = 0
    while (start := end) < len(text):
        end = text.find("\n", start + _STRETCH) + 1 or len(text)
        yield start, end


def _checked(key: str) -> Iterator[str]:
    """Yield the cues under a key, in every language. One that the sieve cannot take is refused."""
    for code in packs.codes_with("guard"):
        for cue in packs.value(code, "guard", key):
            if not _LITERAL.match(cue):
                cause = f"`{key}` has a cue that does not start with a literal: {cue}"
                raise packs.PackError(code, "guard", cause, "Write one cue for each beginning.")
            yield cue


def _entry(name: str, cue: str) -> tuple[str, tuple[str, str]]:
    """Return a cue's entry for the sieve. Its literal goes first, so `re` can skip ahead to it."""
    match = _LITERAL.match(cue)
    assert match
    literal, rest = match[2], cue[match.end() :]
    start, end = " " * bool(match[1]), " " * rest.startswith(r"\b")
    source = f"{literal}(?<!{phrases.LATIN}{literal}){rest}" if start else cue
    return start + literal + end, (name, source)


@cache
def _compiled(source: str) -> re.Pattern[str]:
    return re.compile(phrases.source(source))
