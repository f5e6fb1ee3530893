"""Read a line as content words in clauses, and find the lines that share words with it.

Words that steer a line, such as "not" and "now", get marks. The marks are grammar, and nothing
here knows what a word stands for.
"""

import heapq
import re
import sys
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from enum import StrEnum, auto
from functools import cache, lru_cache
from itertools import islice, pairwise
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from hippod.lang import packs
from hippod.lang.phrases import Phrases, listed, pattern, split_list
from hippod.lang.stems import has_kin, is_irregular, plain, root
from hippod.lang.words import has_chinese, lowered, token_matches
from hippod.match.wording import CACHED_TEXTS, TOPIC, evened, number_of, wording_key

LONGEST_TEXT = 600  # twice the longest entry; the rest of a text is not read
# The senses that the rules ask for. The root of a listed sense is its name in angle brackets.
HOME, HAVE, USE, LIKE, PREFER, DUE = "<home>", "<have>", "<use>", "<like>", "<prefer>", "<due>"
_CLAUSE_ENDS = frozenset(",;.!()。、—–")
_NAME_WITH_A_DIGIT = re.compile(r"\d[A-Za-z][a-z]{4,}")  # "1Password"
_SIGNS = {":": "copula", "=": "copula", "?": "hedge", "→": "to", "✅": "done"}

Key = TypeVar("Key", bound=Hashable)

# A word in more lines than this says little, and only its latest lines are looked at.
_MOST_POSTINGS = 48
# Partners share their rarest words, so they rank far above this.
_MOST_CANDIDATES = 12
_EDGE = 5  # letters: enough to find "Miete" from "Monatsmiete" without much noise


class Mark(StrEnum):
    """A mark is the job of a word in its line. `en/match.toml` explains each beside its list."""

    STOP = auto()
    ARTICLE = auto()
    COPULA = auto()
    LINK = auto()
    ROLE = auto()
    JOINER = auto()
    REASON = auto()
    DENIAL = auto()
    CHANGE = auto()
    CORRECTION = auto()
    MOVE = auto()
    FROM = auto()
    TO = auto()
    INSTEAD = auto()
    ALSO = auto()
    HEDGE = auto()
    PAST = auto()
    CANCEL = auto()
    # Words with only the following marks are content words.
    VALUE = auto()
    NAME = auto()
    SINGLE = auto()
    MANY = auto()
    PERSON = auto()
    PERIOD = auto()
    COMMON = auto()
    DONE = auto()
    UNFINISHED = auto()


CHANGES = frozenset({Mark.CHANGE, Mark.CORRECTION, Mark.MOVE})
_MARKS = {mark.value: mark for mark in Mark}
_OF_CONTENT = frozenset(list(Mark)[list(Mark).index(Mark.VALUE) :])
_VALUE, _NAME = Mark.VALUE, Mark.NAME  # for inner loops: Python 3.11 is slow to find a member
_NO_MARKS = frozenset[Mark]()
_LEADS = frozenset({Mark.COPULA, Mark.LINK, Mark.ROLE, Mark.FROM, Mark.TO})


class Word(Struct, frozen=True):
    """This is a word or fixed phrase, with the preposition or form of "to be" before it as `lead`.

    Words with one `root` mean the same. A lone Chinese character has half the `weight` of a word.
    """

    text: str
    root: str
    marks: frozenset[Mark]
    is_content: bool = True
    weight: float = 1.0
    lead: "Word | None" = None

    @property
    def is_past(self) -> bool:
        """Tell whether the word has the form of a past tense or participle."""
        word = lowered(self.text).partition(" ")[0]
        return is_irregular(plain(word)) or bool(pattern(TOPIC, "past").fullmatch(word))

    @property
    def is_listed(self) -> bool:
        """Tell whether the word has one of the listed senses, which are mostly verbs."""
        return self.root.startswith("<")

    def is_under(self, *marks: Mark) -> bool:
        """Tell whether the word's lead has one of these marks."""
        return self.lead is not None and not self.lead.marks.isdisjoint(marks)


class Clause(Struct, frozen=True):
    """A clause stands between commas or conjunctions. `words` are the content words it states."""

    words: tuple[Word, ...]
    marks: frozenset[Mark]
    all_words: tuple[Word, ...]


class Sentence(Struct, frozen=True):
    """A sentence is a line without its reasons. `rejected` are the X of "instead of X"."""

    clauses: tuple[Clause, ...]
    words: tuple[Word, ...]
    rejected: tuple[Word, ...]
    marks: frozenset[Mark]


class Candidates(Generic[Key]):
    """This index finds the lines worth comparing, at the same cost however many it holds."""

    def __init__(self) -> None:
        self._features: dict[Key, tuple[Hashable, ...]] = {}
        # Dictionaries as ordered sets keep the results free of hash order.
        self._postings: dict[Hashable, dict[Key, None]] = {}

    def __len__(self) -> int:
        return len(self._features)

    def add(self, key: Key, text: str) -> None:
        """Index the text, in place of any that the key had."""
        self.discard(key)
        self._features[key] = features = _features(text)
        for feature in features:
            self._postings.setdefault(feature, {})[key] = None

    def discard(self, key: Key) -> None:
        """Take the key out of the index, if it is there."""
        for feature in self._features.pop(key, ()):
            keys = self._postings[feature]
            del keys[key]
            if not keys:
                del self._postings[feature]

    def near(self, text: str) -> list[Key]:
        """Return a few keys, the likeliest first. Lines with equal words lead the list."""
        scores: defaultdict[Key, float] = defaultdict(float)
        wording, *features = _features(text)
        for keys in filter(None, map(self._postings.get, features)):
            rarity = 1 / len(keys)
            for key in islice(reversed(keys), _MOST_POSTINGS):
                scores[key] += rarity
        alike = islice(self._postings.get(wording, ()), _MOST_POSTINGS)
        best = heapq.nlargest(_MOST_CANDIDATES, scores, key=scores.__getitem__)
        return list(dict.fromkeys([*alike, *best]))


@lru_cache(CACHED_TEXTS)
def read(text: str) -> Sentence:
    """Read one line, in any language, as clauses of marked words."""
    text = text[:LONGEST_TEXT]
    words = _with_durations(_words(evened(text)))
    if words[1:] and words[0].root == HAVE and Mark.MOVE in words[1].marks:
        del words[0]
    if words[1:] and Mark.MOVE in words[0].marks and words[1].marks & {Mark.FROM, Mark.TO}:
        words[0] = Word(words[0].text, HOME, frozenset({Mark.MOVE, Mark.SINGLE}))
    framed = {_MARKS[name] for name in _frames().find(text)}
    is_change = bool(marks_of(words) & {Mark.CHANGE, Mark.MOVE})
    clauses: list[Clause] = []
    rejected: list[Word] = []
    for part in map(_with_leads, _parts(words)):
        marks = marks_of(part)
        if is_change or Mark.INSTEAD in marks:
            rejected += _rejected(part)
        if clauses and _is_afterthought(part):
            rejected += [word for word in part if word.is_content]
            continue
        if sum(Mark.DENIAL in word.marks for word in part) == 2:
            marks -= {Mark.DENIAL}  # "never merge without a review"
        stated = tuple(word for word in part if word.is_content and word not in rejected)
        clauses.append(Clause(stated, marks, tuple(part)))
    content = tuple(word for clause in clauses for word in clause.words)
    marks = frozenset(framed).union(*(clause.marks for clause in clauses))
    return Sentence(tuple(clauses), content, tuple(rejected), marks)


def marks_of(words: Iterable[Word]) -> frozenset[Mark]:
    """Return every mark that one of the words has."""
    return _NO_MARKS.union(*[word.marks for word in words])


def weight(words: Iterable[Word]) -> float:
    """Count words, with two Chinese characters as one."""
    return sum(word.weight for word in words)


def without(words: Iterable[Word], others: Iterable[Word]) -> list[Word]:
    """Return the words that are not among the others in any form."""
    roots = {other.root for other in others}
    return [word for word in words if word.root not in roots]


def unrelated(words: Iterable[Word], others: Sequence[Word]) -> list[Word]:
    """Return the words that are not among the others even as a part of a compound."""
    rest = without(words, others)
    if not rest:
        return rest
    worded = [other for other in others if _VALUE not in other.marks]
    unnamed = [other for other in worded if _NAME not in other.marks]  # names have no parts
    return [w for w in rest if not _overlaps(w, unnamed if _NAME in w.marks else worded)]


def _overlaps(word: Word, others: Sequence[Word]) -> bool:
    """Tell whether a word is a part of one of the others, or has one as a part."""
    if _VALUE in word.marks:
        return False
    text = word.text
    if has_chinese(text):
        return any(text in other.text or other.text in text for other in others)
    roots, texts = [other.root for other in others], [other.text.lower() for other in others]
    return has_kin(word.root, roots) or has_kin(text.lower(), texts)


def _words(text: str) -> list[Word]:
    """Cut a text into words. The longest listed phrase at a place counts as one word."""
    listed_at: dict[int, dict[int, list[str]]] = {}
    for meaning, found in _lists().spans(text):
        listed_at.setdefault(found.start, {}).setdefault(found.end, []).append(meaning)
    words: list[Word] = []
    end = 0
    for token in token_matches(text):
        if token.start() < end:
            continue
        phrases = listed_at.get(token.start(), {})
        end = max([token.end(), *phrases])
        written, meanings = text[token.start() : end], tuple(phrases.get(end, ()))
        is_name = not meanings and _is_name(written, words[-1] if words else None)
        words.append(_word(written, meanings, is_name))
    return words


@lru_cache(CACHED_TEXTS)
def _word(text: str, meanings: tuple[str, ...], is_name: bool) -> Word:
    if not any(map(str.isalnum, text)):
        return Word(text, text, frozenset({_MARKS[_SIGNS.get(text, "stop")]}), is_content=False)
    marks = {_MARKS[meaning] for meaning in meanings if meaning in _MARKS}
    senses = [meaning for meaning in meanings if meaning not in _MARKS]
    digits = number_of(text).lstrip("v-")
    if digits[:1].isdigit() and not _NAME_WITH_A_DIGIT.fullmatch(text):
        return Word(text, number_of(text).removeprefix("v"), frozenset({Mark.VALUE}))
    if is_name:
        marks.add(Mark.NAME)
    is_character = len(text) == 1 and has_chinese(text) and not senses
    key = senses[0] if senses else root(plain(text.split()[0]))
    is_content = bool(senses) or marks <= _OF_CONTENT
    return Word(text, key, frozenset(marks), is_content, 0.5 if is_character else 1.0)


def _is_name(text: str, previous: Word | None) -> bool:
    """Tell a name by its capital, except at the start and after a German article."""
    if previous is None or has_chinese(text):
        return False
    return has_chinese(previous.text) or (not text.islower() and Mark.ARTICLE not in previous.marks)


def _with_durations(words: list[Word]) -> list[Word]:
    """Join a number and its unit of time into one value, so that two weeks are 14 days."""
    joined: list[Word] = []
    for word in words:
        seconds = _units().get(lowered(word.text))
        if seconds and joined and joined[-1].root.isdecimal():
            joined[-1] = replace(joined[-1], root=f"{int(joined[-1].root) * seconds} s")
        else:
            joined.append(word)
    return joined


def _parts(words: list[Word]) -> Iterator[list[Word]]:
    """Yield the words of each clause, up to the first reason that follows a statement."""
    part: list[Word] = []
    has_content = False
    for word in words:
        if Mark.REASON in word.marks and has_content:
            break
        is_end = Mark.JOINER in word.marks or word.text in _CLAUSE_ENDS
        # German puts a comma between "no longer plans" and what was planned.
        if is_end and part and (has_content or Mark.HEDGE not in marks_of(part)):
            yield part
            part = []
        if word.text not in _CLAUSE_ENDS:
            part.append(word)
        has_content = has_content or word.is_content
    if part:
        yield part


def _with_leads(part: list[Word]) -> list[Word]:
    """Give each word its lead. "Has" before a participle is no content word."""
    led: list[Word] = []
    lead = None
    for place, word in enumerate(part):
        verbs = (part[place + 1 :][:1] + part[-1:]) if word.root == HAVE else []
        helps = any(verb.is_past and verb.text.islower() for verb in verbs)
        led.append(replace(word, lead=lead, is_content=word.is_content and not helps))
        if word.marks & _LEADS:
            lead = word
    return led


def _is_afterthought(part: list[Word]) -> bool:
    """Tell whether a clause only names what is not meant, as "not tea" and "tea is gone" do."""
    content = [word for word in part if word.is_content]
    has_verb = any(word.is_listed for word in content)
    is_gone = part[-1].marks == {Mark.DENIAL, Mark.CHANGE} and part[0].is_content
    return (part[0].marks == {Mark.DENIAL} or is_gone) and weight(content) == 1 and not has_verb


def _rejected(part: list[Word]) -> Iterator[Word]:
    """Yield the content words that follow "from" or "instead of", up to the next preposition."""
    is_rejected = has_begun = False
    for word in part:
        if word.marks & {Mark.INSTEAD, Mark.FROM}:
            is_rejected, has_begun = True, False
        elif word.marks & _LEADS and has_begun:
            is_rejected = False
        elif is_rejected and word.is_content:
            has_begun = True
            yield word


@cache
def _lists() -> Phrases[str]:
    """Return a matcher whose phrases mean a mark, or a sense that several words share."""
    lists = {mark.value: listed(TOPIC, f"marks.{mark}") for mark in Mark}
    for table in packs.values(TOPIC, "senses"):
        for sense, written in table.items():
            lists.setdefault(f"<{sense}>", []).extend(split_list(written))
    return Phrases(lists)


@cache
def _frames() -> Phrases[str]:
    return Phrases({mark.value: listed(TOPIC, f"frames.{mark}") for mark in Mark})


@cache
def _units() -> dict[str, int]:
    rows = [row.split() for row in listed(TOPIC, "units")]
    return {word: int(seconds) for seconds, *words in rows for word in words}


@lru_cache(CACHED_TEXTS)
def _features(text: str) -> tuple[Hashable, ...]:
    """Return the wording's key, then roots, ends of compounds, and pairs, which are rarer."""
    sentence = read(text)
    words = sentence.words + sentence.rejected
    roots = list(dict.fromkeys(word.root for word in words))
    pairs = [f"{first} {second}" for first, second in pairwise(roots)]
    long = [word.text.lower() for word in words if len(word.text) >= _EDGE and word.text.isalpha()]
    edges = [edge for word in long for edge in (word[:_EDGE], word[-_EDGE:])]
    return wording_key(text), *dict.fromkeys(map(sys.intern, [*roots, *pairs, *edges]))
