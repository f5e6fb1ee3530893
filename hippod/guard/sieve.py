"""Tell which of many literals a text holds, without one pass over it for each."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Generic, TypeVar

from hippod.guard.view import View

_T = TypeVar("_T")
_WORD = re.compile(r"([^a-zß-ÿ]?)([a-zß-ÿ]+)(?=(.?))")
_START = 3  # letters, which rule out most probes for a word
_MOST_REMEMBERED = 8_000  # words; nearly all of any text, in less than a megabyte
_LONGEST_REMEMBERED = 30


class Sieve(Generic[_T]):
    """Maps literals to values. A space at either end stands for the edge of a word.

    A Latin literal is looked for only if one of the text's words holds its longest run of
    letters, its probe. Notes use the same words again and again, so words without any probe are
    remembered, and cost one set operation from then on. A Chinese one needs its first character.
    """

    def __init__(self, entries: Iterable[tuple[str, _T]]) -> None:
        self._values: dict[str, list[_T]] = {}
        for literal, value in entries:
            self._values.setdefault(literal, []).append(value)
        self._by_probe: dict[str, list[str]] = {}
        self._by_character: dict[str, list[str]] = {}
        self._symbols: list[str] = []
        for literal in self._values:
            self._shelf(literal).append(literal)
        self._by_start: dict[str, list[str]] = {}
        for probe in self._by_probe:
            at_start = probe[0] == " " and len(probe) > _START
            start = probe[1 : _START + 1].strip() if at_start else ""
            self._by_start.setdefault(start, []).append(probe)
        self._dull: set[str] = set()

    def present(self, view: View) -> list[_T]:
        """The values whose literals stand in `view.folded`, in no particular order."""
        probes = self._probes(view.words - self._dull)
        shelves = [self._symbols, *(self._by_probe[probe] for probe in probes)]
        shelves += [self._by_character[c] for c in self._by_character.keys() & view.characters]
        return [
            value
            for shelf in shelves
            for literal in shelf
            if literal in probes or _holds(view, literal)
            for value in self._values[literal]
        ]

    def _probes(self, words: set[str]) -> list[str]:
        vocabulary = f" {' '.join(words)} "
        starts = self._by_start.keys() & {"", *[word[:_START] for word in words]}
        found = [
            probe for start in starts for probe in self._by_start[start] if probe in vocabulary
        ]
        # Marking can hide an overlapping probe, but only in a word that it has marked.
        for probe in found:
            vocabulary = vocabulary.replace(probe, f"{probe[:-1]}!{probe[-1]}")
        self._remember(vocabulary.split())
        return found

    def _remember(self, words: list[str]) -> None:
        if len(self._dull) > _MOST_REMEMBERED:
            self._dull = set()
        dull = (word for word in words if "!" not in word and len(word) <= _LONGEST_REMEMBERED)
        self._dull.update(list(islice(dull, _MOST_REMEMBERED)))

    def _shelf(self, literal: str) -> list[str]:
        if chinese := [character for character in literal if character >= "\u4e00"]:
            return self._by_character.setdefault(chinese[0], [])
        probes = [f"{a and ' '}{word}{b and ' '}" for a, word, b in _WORD.findall(literal)]
        return self._by_probe.setdefault(max(probes, key=len), []) if probes else self._symbols


def _holds(view: View, literal: str) -> bool:
    whole_words = filter(str.isalpha, literal.split(" ")[1:-1])
    return view.words.issuperset(whole_words) and literal.strip() in view.folded
