"""Tell which of many literals a text holds, without one pass over it for each."""

import re
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from hippod.guard.view import Passage

_T = TypeVar("_T")
_WORD = re.compile(r"([^a-zß-ÿ]?)([a-zß-ÿ]+)(?=(.?))")
_START = 3  # letters, which rule out most probes for a word
_MOST_REMEMBERED = 120_000  # letters: nearly all words of any text, in about a megabyte


class _Memory:
    """The words seen so far. A thread keeps the one it began with while another replaces it."""

    def __init__(self) -> None:
        self.dull: set[str] = set()
        self.probes: dict[str, set[str]] = {}
        self.letters = 0


class Sieve(Generic[_T]):
    """Maps literals to values. A space at either end of a literal stands for the edge of a word.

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
            if not _is_chinese(probe):
                self._by_start.setdefault(_word_start(probe), []).append(probe)
        self._memory = _Memory()

    def present(self, passage: Passage) -> list[_T]:
        """The values whose literals stand in `passage.folded`, in no particular order."""
        probes = passage.characters.union([""], *self._probes_of(passage.words))
        return [
            value
            for key in self._shelves.keys() & probes
            for literal in self._shelves[key]
            if self._needs[literal] <= probes
            and (literal in probes or literal.strip() in passage.folded)
            for value in self._values[literal]
        ]

    def _probes_of(self, words: set[str]) -> list[set[str]]:
        memory = self._memory
        telling = words - memory.dull
        if new := telling.difference(memory.probes):
            self._learn(new, memory)
        return [memory.probes[word] for word in telling if word in memory.probes]

    def _learn(self, words: set[str], memory: _Memory) -> None:
        vocabulary, found = f" {' '.join(words)} ", dict[str, set[str]]()
        starts = self._by_start.keys() & {"", *[word[:_START] for word in words]}
        for probe in [p for start in starts for p in self._by_start[start] if p in vocabulary]:
            for word in _words_with(probe, vocabulary):
                found.setdefault(word, set()).add(probe)
        memory.probes.update(found)
        memory.dull.update(words.difference(found))
        memory.letters += len(vocabulary)
        if memory.letters > _MOST_REMEMBERED:
            self._memory = _Memory()


def _words_with(probe: str, vocabulary: str) -> Iterator[str]:
    end = 0
    while (at := vocabulary.find(probe, end)) >= 0:
        end = vocabulary.find(" ", at + 1)
        yield vocabulary[vocabulary.rfind(" ", 0, at + 1) + 1 : end]


def _probes(literal: str) -> frozenset[str]:
    """A run of letters has a space wherever the literal shows that a word ends."""
    runs = [f"{a and ' '}{word}{b and ' '}" for a, word, b in _WORD.findall(literal)]
    return frozenset([*runs, *filter(_is_chinese, literal)])


def _word_start(probe: str) -> str:
    """The first letters of a word, or all of a short one, if a probe fixes them."""
    fixed = probe[0] == " " and (len(probe) > _START or probe[-1] == " ")
    return probe[1 : _START + 1].strip() if fixed else ""


def _is_chinese(text: str) -> bool:
    return "\u4e00" <= text <= "\u9fff"
