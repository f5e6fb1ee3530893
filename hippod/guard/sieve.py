"""Tell which of many literals a text holds, without one pass over it for each."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Generic, TypeVar

from hippod.guard.view import View

_T = TypeVar("_T")
_WORD = re.compile(r"([^a-zß-ÿ]?)([a-zß-ÿ]+)(?=(.?))")
_START = 3  # letters, which rule out most probes for a word
_MOST_REMEMBERED = 8_000  # words: nearly all of any text, in about a megabyte
_LONGEST_REMEMBERED = 30


class Sieve(Generic[_T]):
    """Maps literals to values. A space at either end of a literal stands for the edge of a word.

    A Latin literal is looked for only if the text's words hold each of its runs of letters, its
    probes, and a Chinese one only if its first character is there. Notes use the same words again
    and again, so words without any probe are remembered, and cost one set operation from then on.
    """

    def __init__(self, entries: Iterable[tuple[str, _T]]) -> None:
        self._values: dict[str, list[_T]] = {}
        for literal, value in entries:
            self._values.setdefault(literal, []).append(value)
        self._needs = {literal: _probes(literal) for literal in self._values}
        self._shelves: dict[str, list[str]] = {}  # by longest probe or by first Chinese character
        for literal, probes in self._needs.items():
            key = max(probes, key=len, default="") or _first_chinese(literal)
            self._shelves.setdefault(key, []).append(literal)
        self._by_start: dict[str, list[str]] = {}
        for probe in frozenset[str]().union(*self._needs.values()):
            start = probe[1 : _START + 1].strip() if _is_word_start(probe) else ""
            self._by_start.setdefault(start, []).append(probe)
        self._dull: set[str] = set()

    def present(self, view: View) -> list[_T]:
        """The values whose literals stand in `view.folded`, in no particular order."""
        probes = self._found(view.words - self._dull)
        return [
            value
            for key in self._shelves.keys() & (probes | view.characters | {""})
            for literal in self._shelves[key]
            if self._needs[literal] <= probes
            and (literal in probes or literal.strip() in view.folded)
            for value in self._values[literal]
        ]

    def _found(self, words: set[str]) -> set[str]:
        if not words:
            return words
        vocabulary = f" {' '.join(words)} "
        starts = self._by_start.keys() & {"", *[word[:_START] for word in words]}
        found = {probe for s in starts for probe in self._by_start[s] if probe in vocabulary}
        # Marking can hide an overlapping probe, but only in a word that it has marked.
        for probe in found:
            vocabulary = vocabulary.replace(
                probe, probe.replace(probe.strip(), probe.strip() + "!")
            )
        self._remember(vocabulary.split())
        return found

    def _remember(self, words: list[str]) -> None:
        if len(self._dull) > _MOST_REMEMBERED:
            self._dull = set()
        dull = (word for word in words if "!" not in word and len(word) <= _LONGEST_REMEMBERED)
        self._dull.update(list(islice(dull, _MOST_REMEMBERED)))


def _probes(literal: str) -> frozenset[str]:
    """The runs of letters, with a space wherever the literal shows that a word ends."""
    return frozenset(f"{a and ' '}{word}{b and ' '}" for a, word, b in _WORD.findall(literal))


def _is_word_start(probe: str) -> bool:
    """Whether a probe fixes the first letters of a word, or all of a short one."""
    return probe[0] == " " and (len(probe) > _START or probe[-1] == " ")


def _first_chinese(literal: str) -> str:
    return next((character for character in literal if character >= "\u4e00"), "")
