"""Find which of thousands of phrases a text holds, in one pass over its words.

The language packs write a list of phrases as one string, with a comma or a line break between
two phrases. A phrase is a row of slots with spaces between them:

    word        this whole word, in any letter case; a Chinese character counts as a word
    a|b|        one of these words, or none if the last choice is empty
    a_b|c       `_` joins the words of one choice: "a b" or "c"
    stem* *end  a word that starts or ends so
    *           any one word
    0  0.0      any whole number; any number with a dot
    {name}      any phrase of the list of that name, where a topic has `[parts]`
    !a|b        no word is taken, but the next one must not be one of these
    ...         up to eight other words of the same clause
    ~           up to eighty characters of the same sentence
    ;           the edge of a clause: punctuation, or either end of the text
    . : ， (     this very sign, as a choice by itself; also `)`, `!` and the dashes
    ^  $        the start and the end of the text
    ?           a question mark

Other signs count neither in a phrase nor in the text, so `e-mail` is `e mail`, and `pass` is found
in `SMTP_PASS`. For example, `never|don't ... push* to| main` finds "Don't ever push to main".

A tree of words does the work, because regular expressions of this size would take a second to
compile. What depends on single characters or has to capture a value is no phrase but a `pattern`.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property, lru_cache
from typing import Generic, NamedTuple, TypeVar

from hippod.lang import packs
from hippod.lang.text import regex
from hippod.lang.words import PUNCTUATION, affixes, lowered, part_spans, parts

Meaning = TypeVar("Meaning")

FIRST_WORD = 2  # its number, since the start of the text and of a clause come before it
LATIN = "[A-Za-zÀ-ÖØ-öø-ÿ]"

_CACHED_WORDS = 8192
_EDGE, _ANY_WORD, _CLAUSE_GAP, _SENTENCE_GAP = ";", "*", "...", "~"
_CLAUSE_GAP_WORDS = 8  # enough for a German verb bracket or a Chinese object
_SENTENCE_GAP_CHARS = 80
_SPELLED_SIGNS = dict(zip(",；：（）！。？", "，;:()!.?", strict=True))  # as a phrase writes them
_SENTENCE_ENDS = ".!?;"
_OWN_CHOICES = (_ANY_WORD, _CLAUSE_GAP, _SENTENCE_GAP, *".:，!()—–")
_SPECIAL = regex(r"([$^;?])")
_WITH_STAR = regex(r"[^\s|]*\*[^\s|]*")

# The keys of a word are all that a slot can call it. Its general form comes first.
_Keys = tuple[str, ...]
_Landing = tuple[int, dict[Meaning, int]]  # a word after a gap, and the phrases that end from there
_MARKUP: _Keys = (_EDGE, "markup sign")
_EVERY_KEY = frozenset([_ANY_WORD, _EDGE, "?", "$"])  # each word has one of these
_START = " "  # stands for `^` among the words, none of which is blank

_WORD_EDGE = f"(?:(?<!{LATIN})|(?!{LATIN}))"
# Beside a letter, half of that test will do. A letter that comes first lets `re` skip ahead.
_EDGE_BEFORE, _EDGE_AFTER = regex(r"\\b([a-z])(?![?*+{])"), regex(r"(?<=[^\\][a-z]{2})\\b")
_WRAP = regex(r"\n *")
_NOTHING = "(?!)"


class Found(NamedTuple):
    """Says which characters of a text a phrase covers."""

    start: int
    end: int


def split_list(listed: str) -> list[str]:
    """Return the phrases of one list as a pack writes it."""
    return [phrase for item in listed.replace("\n", ",").split(",") if (phrase := item.strip())]


def listed(topic: str, key: str) -> list[str]:
    """Return the phrases under a dotted key of a topic, from every language that has it."""
    return [phrase for value in packs.values(topic, key) for phrase in split_list(value)]


@cache
def phrases(topic: str, *keys: str) -> "Phrases[str]":
    """Return a matcher for some lists of a topic, in all languages. A phrase means its key."""
    return Phrases({key: listed(topic, key) for key in keys})


def words(text: str) -> list[str]:
    """Return the words and clause edges of a text as phrases see them."""
    return [_plain_keys(word)[0] for word in parts(_with_dashes(text))]


class _Node(Generic[Meaning]):
    """One step in the tree of phrases. It gets its branches when a text first reaches it."""

    __slots__ = ("following", "meanings", "rests", "vetoes")

    def __init__(self) -> None:
        # For each phrase that leads here: the keys left of its choice, and the slots after that.
        self.rests: list[tuple[Meaning, _Keys, tuple[str, ...]]] = []
        self.following: dict[str, _Node[Meaning]] = {}
        self.vetoes: dict[frozenset[str], _Node[Meaning]] = {}
        self.meanings: dict[Meaning, None] = {}  # of the phrases that end here


class _Text(Generic[Meaning]):
    """Holds the keys of a text's words, and what has been found out about them."""

    def __init__(self, keys: list[_Keys]) -> None:
        self.keys = keys
        self.landings: dict[_Node[Meaning], list[_Landing[Meaning]]] = {}

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """Return the numbers of the words that have each key."""
        places: dict[str, list[int]] = {}
        for position, choices in enumerate(self.keys):
            for key in choices:
                places.setdefault(key, []).append(position)
        return places


class Phrases(Generic[Meaning]):
    """Finds the phrases of several lists in a text, and tells each list by its meaning.

    A phrase whose meaning is `mask` hides every phrase that starts within it. `named` holds the
    lists that `{name}` stands for. With `markup`, line breaks and signs such as `"`, `*` and `|`
    count as the edge of a clause or as nothing, whichever lets a phrase match.
    """

    def __init__(
        self,
        lists: Mapping[Meaning, Iterable[str]],
        mask: Meaning | None = None,
        named: Mapping[str, list[str]] | None = None,
        markup: bool = False,
    ) -> None:
        self._mask = mask
        self._named = named or {}
        self._markup = markup
        self._root: _Node[Meaning] = _Node()
        written = [phrase for part in self._named.values() for phrase in part]
        for meaning, phrases in lists.items():
            for phrase in phrases:
                written.append(phrase)
                self._root.rests.append((meaning, (), slots_of(phrase)))
        starred = [
            choice
            for phrase in written
            if "*" in phrase
            for choice in _WITH_STAR.findall(phrase.lower())
        ]
        keys = {key for choice in starred for key in keys_of(choice) if key != _ANY_WORD}
        self._stems = tuple(sorted(key[:-1] for key in keys if key.endswith("*")))
        self._endings = tuple(sorted(key[1:] for key in keys if key.startswith("*")))
        self._word = lru_cache(_CACHED_WORDS)(self._look_up)
        self._sequels = cache(self._sequels_of)
        self._unfold(self._root)

    def find(self, text: str) -> dict[Meaning, int]:
        """Return the meanings in a text, each with the number of the word where it first starts."""
        found: dict[Meaning, int] = {}
        for start, hits in self._scan(self._prepared(text)):
            for meaning in hits:
                found.setdefault(meaning, start)
        return found

    def spans(self, text: str) -> Iterator[tuple[Meaning, Found]]:
        """Yield, from left to right, the longest phrase of each meaning that starts at a word."""
        text = self._prepared(text)
        places: list[tuple[int, int]] = []
        for start, hits in self._scan(text):
            if not places:  # most texts hold no phrase
                inner = part_spans(text, self._markup)
                places = [(0, 0)] * FIRST_WORD + inner + [(len(text), len(text))] * 2
            for meaning, end in hits.items():
                yield meaning, Found(places[start][0], places[end - 1][1])

    def _prepared(self, text: str) -> str:
        return lowered(text) if self._markup else _with_dashes(text)

    def _scan(self, text: str) -> Iterator[tuple[int, dict[Meaning, int]]]:
        """Yield each word at which phrases start, with the word after the end of each meaning."""
        words = list(map(self._word, [_START, ".", *parts(text, self._markup)]))
        if words[-1][0][0] != _EDGE:
            words.append(self._word("."))
        keys = [keys for keys, _ in words]
        keys.append(("$",))
        hidden_until = 0
        walked: _Text[Meaning] = _Text(keys)
        for start, (choices, sequels) in enumerate(words):
            if not sequels or sequels.isdisjoint(keys[start + 1]) or start < hidden_until:
                continue
            hits: dict[Meaning, int] = {}
            for key in choices:
                if key in self._root.following:
                    self._walk(self._root.following[key], walked, start + 1, hits)
            if self._mask in hits:
                hidden_until = hits[self._mask]
            elif hits:
                yield start, hits

    def _walk(
        self, node: _Node[Meaning], text: _Text[Meaning], position: int, hits: dict[Meaning, int]
    ) -> None:
        """Add to `hits` the meanings of the phrases that go on from `node`, with where they end."""
        self._unfold(node)
        for meaning in node.meanings:
            hits[meaning] = max(position, hits.get(meaning, 0))
        if position == len(text.keys):
            return
        following, choices = node.following, text.keys[position]
        after = position + 1
        if choices is _MARKUP:  # read it as an edge, and then as nothing
            if _EDGE in following:
                self._walk(following[_EDGE], text, after, hits)
            choices, after = text.keys[after], after + 1
        for key in choices:
            if key in following:
                self._walk(following[key], text, after, hits)
        for vetoed in node.vetoes:
            if vetoed.isdisjoint(choices):
                self._walk(node.vetoes[vetoed], text, position, hits)
        if _CLAUSE_GAP in following or _SENTENCE_GAP in following:
            self._cross_gaps(node, text, position, hits)

    def _cross_gaps(
        self, node: _Node[Meaning], text: _Text[Meaning], start: int, hits: dict[Meaning, int]
    ) -> None:
        """Add to `hits` the phrases that go on from a word within reach of a node's gaps."""
        for written, reach in ((_CLAUSE_GAP, _in_clause), (_SENTENCE_GAP, _in_sentence)):
            if (gap := node.following.get(written)) and (found := self._landings(gap, text)):
                first, last = (bisect_left(found, (at,)) for at in reach(text.keys, start))
                for _, landed in found[first:last]:
                    for meaning, end in landed.items():
                        hits[meaning] = max(end, hits.get(meaning, 0))

    def _landings(self, gap: _Node[Meaning], text: _Text[Meaning]) -> list[_Landing[Meaning]]:
        """Return a gap's landings. They are found once, or else gaps would multiply the work."""
        if gap not in text.landings:
            self._unfold(gap)
            hits: dict[int, dict[Meaning, int]] = {}
            for key in gap.following.keys() & text.places.keys():
                for place in text.places[key]:
                    self._walk(gap.following[key], text, place + 1, hits.setdefault(place, {}))
            text.landings[gap] = sorted(landing for landing in hits.items() if landing[1])
        return text.landings[gap]

    def _unfold(self, node: _Node[Meaning]) -> None:
        """Give a node its branches. They are built aside, since threads share the tree."""
        if rests := node.rests:
            built: _Node[Meaning] = _Node()
            for rest in rests:
                self._branch(built, *rest)
            node.following, node.vetoes = built.following, built.vetoes
            node.meanings, node.rests = built.meanings, []

    def _branch(
        self, node: _Node[Meaning], meaning: Meaning, path: _Keys, slots: tuple[str, ...]
    ) -> None:
        """Hand the rest of a phrase on to the node of each word with which it can go on."""
        if path:
            if path[0] not in node.following:
                node.following[path[0]] = _Node()
            node.following[path[0]].rests.append((meaning, path[1:], slots))
        elif not slots:
            node.meanings[meaning] = None
        elif slots[0].startswith("!") and slots[0][1:2] not in ("", "|"):
            vetoed = frozenset(
                key for choice in slots[0][1:].split("|") for key in keys_of(choice)[:1]
            )
            node.vetoes.setdefault(vetoed, _Node()).rests.append((meaning, (), slots[1:]))
        else:
            for choice in slots[0].split("|"):
                if choice.startswith("{") and choice[1:-1] in self._named:
                    for phrase in self._named[choice[1:-1]]:
                        self._branch(node, meaning, (), slots_of(phrase) + slots[1:])
                else:
                    self._branch(node, meaning, keys_of(choice), slots[1:])

    def _look_up(self, word: str) -> tuple[_Keys, frozenset[str]]:
        """Return the keys of a word, and those that can come next in a phrase that it starts.

        The latter rule out most starts without a walk.
        """
        keys = ("^",) if word == _START else _plain_keys(word)
        keys += affixes(keys[0], self._stems, self._endings)
        starts = [self._root.following[key] for key in keys if key in self._root.following]
        return keys, self._sequels(*starts)

    def _sequels_of(self, *nodes: _Node[Meaning]) -> frozenset[str]:
        sequels: set[str] = set()
        for node in nodes:
            self._unfold(node)
            sequels.update(node.following, _MARKUP[1:])
            if node.meanings or node.vetoes or sequels & {_CLAUSE_GAP, _SENTENCE_GAP}:
                return _EVERY_KEY
        return frozenset(sequels)


def _with_dashes(text: str) -> str:
    """Lower a text, and read a hyphen between spaces as a dash, which ends a clause."""
    return lowered(text).replace(" - ", " – ")


def _plain_keys(word: str) -> _Keys:
    if word[0].isdecimal():
        return "0.0" if "." in word else "0", _ANY_WORD
    if word[0].isalnum() or word == "'":
        return word, _ANY_WORD
    if word not in PUNCTUATION:
        return _MARKUP
    sign = _SPELLED_SIGNS.get(word, word)
    return ("?",) if sign == "?" else (_EDGE, sign)


@cache
def slots_of(phrase: str) -> tuple[str, ...]:
    """Return the slots of a phrase, as they are written."""
    return tuple(phrase.lower().split())


@lru_cache(_CACHED_WORDS)
def keys_of(choice: str) -> _Keys:
    """Return the keys that one choice of a slot asks for, in order."""
    if choice in _OWN_CHOICES or (choice.isascii() and choice.isalpha()):
        return (choice,)
    path: list[str] = []
    for piece in _SPECIAL.split(choice.replace("^", "^;").replace("$", ";$")):
        if _SPECIAL.match(piece):
            path.append(piece)
        else:
            path += [_plain_keys(part)[0] for part in parts(piece) if part not in PUNCTUATION]
    if path and choice.endswith("*"):
        path[-1] += "*"
    elif path and choice.startswith("*"):
        path[0] = f"*{path[0]}"
    return tuple(path)


def _in_clause(keys: list[_Keys], start: int) -> tuple[int, int]:
    """Return the range of places at which a phrase can go on after `...`."""
    limit = min(len(keys), start + _CLAUSE_GAP_WORDS + 1)
    for position in range(start, limit):
        if keys[position][0] == _EDGE and keys[position] is not _MARKUP:
            return start, position + 1
    return start, limit


def _in_sentence(keys: list[_Keys], start: int) -> tuple[int, int]:
    """Return the range of places at which a phrase can go on after `~`."""
    length = 0
    for position in range(start, len(keys)):
        if length > _SENTENCE_GAP_CHARS or keys[position][-1] in _SENTENCE_ENDS:
            return start, position + 1
        word = keys[position][0]
        length += len(word) + word.isascii()  # with its space
    return start, len(keys)


def source(written: str) -> str:
    r"""Turn a pattern as a pack writes it into a plain regular expression.

    A pattern is a Python regular expression for `words.lowered` text, unless its pack says
    otherwise, with two changes. A line break is ignored together with the indent after it. And `\b`
    stands anywhere but between two Latin letters, so also in `SMTP_PASS` and against Chinese text.
    """
    plain = _EDGE_AFTER.sub(f"(?!{LATIN})", _WRAP.sub("", written))
    return _EDGE_BEFORE.sub(rf"\1(?<!{LATIN}.)", plain).replace(r"\b", _WORD_EDGE)


@cache
def pattern(topic: str, key: str, frame: str = "{}", flags: int = 0) -> re.Pattern[str]:
    """Compile the patterns under a dotted key, from every language, as alternatives.

    They take the place of `{}` in `frame`. If no language has the key, nothing matches.
    """
    either = "|".join(packs.merged(topic, key)) or _NOTHING
    try:
        return re.compile(source(frame.replace("{}", f"(?:{either})")), flags)
    except re.error:
        for code in packs.codes_with(topic):  # find the file that is at fault
            for written in packs.value(code, topic, key):
                compiled(source(written), code, topic, key)
        raise


def compiled(expression: str, code: str, topic: str, key: str) -> re.Pattern[str]:
    """Compile an expression that was made from a pack's key, or raise `PackError` naming it."""
    try:
        return re.compile(expression)
    except re.error as error:
        cause = f"`{key}` is no regular expression: {error.msg}."
        raise packs.PackError(code, topic, cause, "Correct the pattern, or remove it.") from None
