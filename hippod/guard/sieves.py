"""Rule out quickly what a text cannot hold, so that the exact search runs on little of it.

A sieve may let too much through, but it never holds back a match.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, reduce
from operator import add, or_
from typing import Generic, TypeVar

from hippod.guard.view import Span, byte_classes
from hippod.lang.phrases import keys_of, slots_of
from hippod.lang.text import regex
from hippod.lang.words import CHINESE, affixes, has_chinese

_T = TypeVar("_T")

_MEMORY = 64 << 20  # the most that RE2 may take, which only a list of thousands of terms needs
_NO_CLUE = frozenset([""])
_CACHED_WORDS, _LONGEST_CACHED = 16_384, 40
_LETTERS = "abcdefghijklmnopqrstuvwxyzßàáâãäåæçèéêëìíîïðñòóôõöøùúûüýþÿ"
_NOT_CHINESE = regex(f"[^{CHINESE}]+")
_SIGNS = frozenset("，:!)")  # as a phrase writes them
# For a reversed text: a sign, and the word or the two Chinese characters before it.
_WORD_BEFORE_SIGN = regex(r"[,:!)\]][\W_]*+(?=([a-zß-ÿ]++|\w(?:[\W_]*+\w)?)|)")
_ONLY_LETTERS = byte_classes({letter: letter for letter in _LETTERS})


class LiteralSieve(Generic[_T]):
    """Tells which of many literals a text holds, in one pass of RE2 over it.

    A space at either end of a literal stands for the edge of a word.
    """

    def __init__(self, entries: Iterable[tuple[str, _T]]) -> None:
        import re2  # type: ignore[import-untyped]  # a search needs no sieve

        options = re2.Options()
        options.encoding, options.max_mem = re2.Options.Encoding.LATIN1, _MEMORY
        self._set = re2.Set.SearchSet(options)
        self._values: list[_T] = []
        for literal, value in entries:
            start = b"[^a-z]" if literal.startswith(" ") else b""
            end = b"[^a-z]" if literal.endswith(" ") else b""
            self._set.Add(start + re2.escape(_encoded(literal.strip())) + end)
            self._values.append(value)
        self._set.Compile()

    def present(self, text: str) -> list[_T]:
        """Return the values whose literals stand in a text in lower case, in any order."""
        return [self._values[index] for index in self._set.Match(b" %b " % _encoded(text)) or ()]


class _Remembered(dict[bytes, int]):
    """Remembers a function's answers. It takes half the time of `lru_cache`, for every word."""

    def __init__(self, function: Callable[[bytes], int]) -> None:
        self._function = function

    def __missing__(self, key: bytes) -> int:
        if len(self) >= _CACHED_WORDS:
            self.clear()
        answer = self._function(key)
        if len(key) <= _LONGEST_CACHED:
            self[key] = answer
        return answer


class PhraseSieve:
    """Tells which blocks of a text have all the words that one of some phrases needs.

    Each phrase has a row of bits in one large number, a bit for each slot that must be filled, and
    a spare bit above them. A word sets the bits of the slots that it can fill. Adding one to every
    row then carries into the spare bit of just those rows that are full. Some phrases need
    no more than a common word before a sign, as `agent :` does, so such a pair has a bit too.

    `named` holds the lists that `{name}` stands for. `read` gives the words that a run of letters
    stands for, with spaces between them.
    """

    def __init__(
        self, phrases: Iterable[str], named: Mapping[str, list[str]], read: Callable[[str], str]
    ) -> None:
        self._named, self._read = named, read
        self._clues = cache(self._clues_of)
        self._ones = self._spare = self._spare_of_split = self._before_signs = 0
        slot_bits: dict[frozenset[str], int] = {}
        bit = 1
        for phrase in phrases:
            self._ones |= bit
            needs = self._needs(phrase)
            for index, clues in enumerate([*needs, *self._needs_before_signs(phrase)]):
                slot_bits[clues] = slot_bits.get(clues, 0) | bit
                self._before_signs |= bit if index >= len(needs) else 0
                bit <<= 1
            self._spare |= bit
            if not {";", ";|"}.isdisjoint(slots_of(phrase)[1:-1]):
                self._spare_of_split |= bit
            bit <<= 1
        self._bits: dict[str, int] = {}  # by word, `stem*`, `*end`, Chinese character or pair
        for clues, bits in slot_bits.items():
            for clue in clues:
                self._bits[clue] = self._bits.get(clue, 0) | bits
        self._stems = tuple(clue[:-1] for clue in self._bits if clue.endswith("*"))
        self._endings = tuple(clue[1:] for clue in self._bits if clue.startswith("*"))
        self._bits_of_run = _Remembered(self._look_up)

    def passages(self, blocks: list[str]) -> Iterator[Span]:
        """Yield the ranges of blocks that may hold a phrase, in order."""
        last, bits_of_last = 0, 0
        for number, block in enumerate(blocks):
            if not block:
                continue
            bits = self._bits_in(block)
            # A phrase with the edge of a clause inside it may go on in the next block.
            if ((bits | bits_of_last) + self._ones) & self._spare_of_split:
                yield last, number + 1
            elif (bits + self._ones) & self._spare and self._has_signs(block, bits):
                yield number, number + 1
            if bits:
                last, bits_of_last = number, bits

    def _has_signs(self, block: str, bits: int) -> bool:
        """Tell whether a row is still full once the words that need a sign must have one."""
        words = " ".join(_WORD_BEFORE_SIGN.findall(block[::-1]))[::-1]
        bits = bits & ~self._before_signs | self._bits_in(words)
        return bool((bits + self._ones) & self._spare)

    def _bits_in(self, block: str) -> int:
        runs = block.encode("latin-1", "replace").translate(_ONLY_LETTERS).split()
        found = [*filter(None, map(self._bits_of_run.__getitem__, runs))]
        if not block.isascii() and (chinese := _NOT_CHINESE.sub("", block)):
            found += filter(None, map(self._bits.get, chinese))
            found += filter(None, map(self._bits.get, map(add, chinese, chinese[1:])))
        return reduce(or_, found, 0)

    def _look_up(self, run: bytes) -> int:
        clues = []
        for word in self._read(run.decode("latin-1")).split():
            clues += [word, *affixes(word, self._stems, self._endings)]
        return reduce(or_, filter(None, map(self._bits.get, clues)), 0)

    def _needs(self, phrase: str) -> list[frozenset[str]]:
        return [clues for slot in slots_of(phrase) if "" not in (clues := self._clues(slot))]

    def _needs_before_signs(self, phrase: str) -> Iterator[frozenset[str]]:
        slots = slots_of(phrase)
        for index, slot in enumerate(slots):
            if _SIGNS.issuperset(slot.split("|")) and "" not in (last := self._last(slots[:index])):
                yield last

    def _last(self, slots: tuple[str, ...]) -> frozenset[str]:
        """Return a clue to each word with which some slots can end."""
        if not slots or slots[-1].startswith("!"):
            return _NO_CLUE
        clues = set[str]()
        for choice in slots[-1].split("|"):
            if choice.startswith("{"):
                clues.update(*(self._last(slots_of(part)) for part in self._named[choice[1:-1]]))
            elif choice:
                keys = keys_of(choice)
                clues.add(_clue(keys[-2:] if has_chinese("".join(keys[-1:])) else keys[-1:]))
            else:
                clues |= self._last(slots[:-1])
        return frozenset(clues)

    def _clues_of(self, slot: str) -> frozenset[str]:
        """Return a clue to each choice of a slot. It is "" for one that the sieve cannot see."""
        if slot.startswith("!"):
            return _NO_CLUE
        clues = set[str]()
        for choice in slot.split("|"):
            if choice.startswith("{"):
                for phrase in self._named[choice[1:-1]]:
                    clues |= max(self._needs(phrase), key=_shortest, default=_NO_CLUE)
            else:
                clues.add(_clue(keys_of(choice)))
        return frozenset(clues)


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


@cache
def _clue(keys: tuple[str, ...]) -> str:
    """Return the last two Chinese characters of some words in a row, or else the longest word."""
    if chinese := _NOT_CHINESE.sub("", "".join(keys)):
        return chinese[-2:]
    words = [key for key in keys if key.strip("*") and not key.strip(_LETTERS + "*")]
    return max(words, key=len, default="")


def _shortest(clues: frozenset[str]) -> int:
    return min(map(len, clues))
