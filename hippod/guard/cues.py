"""Find the cue words of `guard.toml` in a text, which announce a secret.

There are hundreds of patterns, so a `Sieve` first tells which of them a text can hold at all.
Only those are compiled and run.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import starmap
from typing import Generic, TypeVar

from hippod.guard.view import Span, Stretch, View, joined
from hippod.lang import packs, phrases
from hippod.lang.phrases import listed
from hippod.lang.words import has_chinese

_T = TypeVar("_T")
_WORD = re.compile(r"([^a-zß-ÿ]?)([a-zß-ÿ]+)(?=(.?))")
_START = 3  # letters, which rule out most probes for a word
_MOST_REMEMBERED = 120_000  # letters: nearly all words of any text, in about a megabyte

# Where cues stand, in order: under the name of their list in `[cues]`, or else their pattern.
Places = dict[str, list[Span]]

_LITERAL = re.compile(r"(\\b)?((?:[\w /:&=-](?![?*{]))+)")


class _Vocabulary:
    """Remembers the words that a sieve has seen. A full one is replaced, never emptied."""

    def __init__(self) -> None:
        self.dull: set[str] = set()  # the words that hold no probe
        self.probes: dict[str, set[str]] = {}
        self.letters = 0


class Sieve(Generic[_T]):
    """Tells which of many literals a text holds, without one pass over it for each.

    A space at either end of a literal stands for the edge of a word.

    A literal is looked for only if the text holds all its probes: its runs of Latin letters and its
    Chinese characters. Notes use the same words again and again, so each word is searched once.
    """

    def __init__(self, entries: Iterable[tuple[str, _T]]) -> None:
        self._values: dict[str, list[_T]] = {}
        for literal, value in entries:
            self._values.setdefault(literal, []).append(value)
        self._needs = {literal: _probes(literal) for literal in self._values}
        self._shelves: dict[str, list[str]] = {}  # by longest probe
        for literal, probes in self._needs.items():
            self._shelves.setdefault(max(probes, key=len, default=""), []).append(literal)
        self._by_start: dict[str, list[str]] = {}
        for probe in frozenset[str]().union(*self._needs.values()):
            if not has_chinese(probe):
                self._by_start.setdefault(_word_start(probe), []).append(probe)
        self._memory = _Vocabulary()

    def present(self, stretch: Stretch) -> list[_T]:
        """Return the values whose literals stand in `stretch.folded`, in no particular order."""
        probes = stretch.characters.union([""], *self._probes_of(stretch.words()))
        values = []
        for probe in self._shelves.keys() & probes:
            for literal in self._shelves[probe]:
                is_possible = self._needs[literal] <= probes
                if is_possible and (literal in probes or literal.strip() in stretch.folded):
                    values += self._values[literal]
        return values

    def _probes_of(self, words: set[str]) -> list[set[str]]:
        memory = self._memory
        telling = words - memory.dull
        if new := telling.difference(memory.probes):
            self._learn(new, memory)
        return [memory.probes[word] for word in telling if word in memory.probes]

    def _learn(self, words: set[str], memory: _Vocabulary) -> None:
        """Search new words for the probes that they hold."""
        vocabulary, found = f" {' '.join(words)} ", dict[str, set[str]]()
        starts = self._by_start.keys() & {"", *[word[:_START] for word in words]}
        for start in starts:
            for probe in filter(vocabulary.__contains__, self._by_start[start]):
                for word in _words_with(probe, vocabulary):
                    found.setdefault(word, set()).add(probe)
        memory.probes.update(found)
        memory.dull.update(words.difference(found))
        memory.letters += len(vocabulary)
        if memory.letters > _MOST_REMEMBERED:
            self._memory = _Vocabulary()


class CueFinder:
    """Finds the cues, and in the same pass any other patterns that start with a literal."""

    def __init__(self, others: Iterable[str]) -> None:
        names = packs.data(packs.DEFAULT, "guard")["cues"]
        cues = [(name, cue) for name in names for cue in _checked(f"cues.{name}")]
        self._sieve = Sieve(starmap(_entry, [*cues, *((other, other) for other in others)]))

    def find(self, view: View) -> Places:
        """Return where each sort of cue, and each of the other patterns, stands in a text."""
        found: Places = {}
        for span, stretch in view.stretches():
            for name, source in self._sieve.present(stretch):
                for match in _compiled(source).finditer(view.lower, *span):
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


def _words_with(probe: str, vocabulary: str) -> Iterator[str]:
    end = 0
    while (at := vocabulary.find(probe, end)) >= 0:
        end = vocabulary.find(" ", at + 1)
        yield vocabulary[vocabulary.rfind(" ", 0, at + 1) + 1 : end]


def _probes(literal: str) -> frozenset[str]:
    """Return a literal's probes. A run of letters has a space where a word is known to end."""
    runs = [f"{a and ' '}{word}{b and ' '}" for a, word, b in _WORD.findall(literal)]
    return frozenset([*runs, *filter(has_chinese, literal)])


def _word_start(probe: str) -> str:
    """Return the first letters of a word, or all of a short one, if a probe fixes them."""
    fixed = probe[0] == " " and (len(probe) > _START or probe[-1] == " ")
    return probe[1 : _START + 1].strip() if fixed else ""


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
