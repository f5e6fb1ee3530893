"""Find which of thousands of phrases a text holds, in one pass over its words.

The language packs write a list of phrases as one string, with a comma or a line break between
two phrases. A phrase is a row of slots with spaces between them:

    word        this whole word, in any letter case; a Chinese character counts as a word
    a|b|        one of these words, or none if the last choice is empty
    a_b|c       `_` joins the words of one choice: "a b" or "c"
    stem* *end  a word that starts or ends so
    0  0.0      any whole number; any number with a dot
    ...         up to eight other words of the same clause
    ;           the edge of a clause: punctuation, or either end of the text
    ^  $        the start and the end of the text
    ?           a question mark

Other signs count neither in a phrase nor in the text, so `e-mail` is `e mail`, and `pass` is found
in `SMTP_PASS`. For example, `never|don't ... push* to| main` finds "Don't ever push to main".

A trie does the work, because regular expressions of this size would take a second to compile.
What depends on single characters or has to capture a value is a pattern instead: see `patterns`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import Generic, NamedTuple, TypeVar

from hippod.lang import packs
from hippod.lang.text import regex
from hippod.lang.words import lowered, part_matches, token_matches, tokens

# A pattern does what a phrase cannot: it looks at single characters, or captures a value. It is a
# Python regular expression, for `words.lowered` text unless its pack says otherwise, with two
# changes. A line break is ignored together with the indent after it. And `\b` stands anywhere but
# between two Latin letters, so that a word is also found in `SMTP_PASS` and against Chinese text.

LATIN = "[A-Za-zÀ-ÖØ-öø-ÿ]"
_WORD_EDGE = f"(?:(?<!{LATIN})|(?!{LATIN}))"
_WRAP = regex(r"\n *")
_NOTHING = "(?!)"


def source(written: str) -> str:
    """Turn a pattern as a pack writes it into a plain regular expression."""
    return _WRAP.sub("", written).replace(r"\b", _WORD_EDGE)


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


Meaning = TypeVar("Meaning")

FIRST_WORD = 2  # its number, since the start of the text and of a clause come before it
_MAX_GAP = 8  # enough for a German verb bracket or a Chinese object
_MAX_BRANCHES = 3  # more share the rest of their phrase, or its choices would multiply
_CACHED_WORDS = 8192
_GAP = "..."
_EDGE = ";"
_SIGNS = dict.fromkeys(",;()!.:，；：（）！。—–", _EDGE) | dict.fromkeys("?？", "?")
_SPECIAL = regex(r"([$^;?])")


class Found(NamedTuple):
    """The characters of a text that a phrase covers."""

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
    return [word for token in tokens(_prepared(text)) for word, _, _ in _words_of(token)]


class _Node(Generic[Meaning]):
    """One step in the tree of phrases."""

    __slots__ = ("following", "meanings", "rests")

    def __init__(self) -> None:
        self.following: dict[str, _Node[Meaning]] = {}
        self.meanings: tuple[Meaning, ...] = ()
        self.rests: tuple[_Node[Meaning], ...] = ()  # ends of phrases that other nodes share

    def grow(self, path: Iterable[str]) -> "_Node[Meaning]":
        node = self
        for word in path:
            if word not in node.following:
                node.following[word] = _Node()
            node = node.following[word]
        return node


class Phrases(Generic[Meaning]):
    """A matcher for lists of phrases, each list with its meaning.

    A phrase whose meaning is `mask` hides every phrase that starts within it.
    """

    def __init__(self, lists: Mapping[Meaning, Iterable[str]], mask: Meaning | None = None) -> None:
        self._root: _Node[Meaning] = _Node()
        self._mask = mask
        self._stems: set[str] = set()
        self._endings: set[str] = set()
        for meaning, written in lists.items():
            for phrase in written:
                self._add(meaning, phrase)
        self._keys = lru_cache(_CACHED_WORDS)(self._keys_of)

    def find(self, text: str) -> dict[Meaning, int]:
        """Return the meanings in a text, each with the number of the word where it first starts."""
        found: dict[Meaning, int] = {}
        for start, hits in self._scan(words(text)):
            for meaning in hits:
                found.setdefault(meaning, start)
        return found

    def spans(self, text: str) -> Iterator[tuple[Meaning, Found]]:
        """Yield, from left to right, the longest phrase of each meaning that starts at a word."""
        found, places = [], [(0, 0)] * FIRST_WORD
        for token in token_matches(_prepared(text)):
            for word, first, last in _words_of(token[0]):
                found.append(word)
                places.append((token.start() + first, token.start() + last))
        places += [(len(text), len(text))] * 2
        for start, hits in self._scan(found):
            for meaning, end in hits.items():
                yield meaning, Found(places[start][0], places[end - 1][1])

    def _scan(self, found: list[str]) -> Iterator[tuple[int, dict[Meaning, int]]]:
        sentence = ["^", _EDGE, *found]
        sentence += ["$"] if sentence[-1] == _EDGE else [_EDGE, "$"]
        keys = list(map(self._keys, sentence))
        first_words = self._root.following
        hidden_until = 0
        for start, choices in enumerate(keys):
            if start < hidden_until:
                continue
            hits: dict[Meaning, int] = {}
            for key in choices:
                if key in first_words:
                    _walk(first_words[key], keys, start + 1, hits)
            if self._mask in hits:
                hidden_until = hits[self._mask]
            elif hits:
                yield start, hits

    def _add(self, meaning: Meaning, phrase: str) -> None:
        nodes = [self._root]
        written = phrase.lower()
        for slot in written.split():
            if len(nodes) > _MAX_BRANCHES and _GAP not in written and self._root not in nodes:
                rest = _Node[Meaning]()
                for node in nodes:
                    node.rests += (rest,)
                nodes = [rest]
            paths = [self._path(choice) for choice in slot.split("|")]
            nodes = [node.grow(path) for node in nodes for path in paths]
        for node in nodes:
            node.meanings += (meaning,)

    def _path(self, choice: str) -> list[str]:
        if choice == _GAP or (choice.isascii() and choice.isalpha()):
            return [choice]
        path: list[str] = []
        for piece in _SPECIAL.split(choice.replace("^", "^;").replace("$", ";$")):
            if _SPECIAL.match(piece):
                path.append(piece)
            else:
                path += [_word(part[0]) for part in part_matches(piece)]
        if path and choice.endswith("*"):
            self._stems.add(path[-1])
            path[-1] += "*"
        elif path and choice.startswith("*"):
            self._endings.add(path[0])
            path[0] = f"*{path[0]}"
        return path

    def _keys_of(self, word: str) -> tuple[str, ...]:
        """Return the word, and each stem or ending of the trie that it has."""
        stems = [f"{stem}*" for stem in self._stems if word.startswith(stem)]
        return (word, *stems, *[f"*{end}" for end in self._endings if word.endswith(end)])


def _walk(
    node: _Node[Meaning], keys: list[tuple[str, ...]], position: int, hits: dict[Meaning, int]
) -> None:
    """Add to `hits` the meanings of the phrases that go on from `node`, with where they end."""
    for meaning in node.meanings:
        hits[meaning] = max(position, hits.get(meaning, 0))
    for rest in node.rests:
        _walk(rest, keys, position, hits)
    if position == len(keys):
        return
    for key in keys[position]:
        if key in node.following:
            _walk(node.following[key], keys, position + 1, hits)
    if gap := node.following.get(_GAP):
        _walk_over_gap(gap, keys, position, hits)


def _walk_over_gap(
    gap: _Node[Meaning], keys: list[tuple[str, ...]], position: int, hits: dict[Meaning, int]
) -> None:
    for after, choices in enumerate(keys[position : position + _MAX_GAP + 1], position + 1):
        for key in choices:
            if key in gap.following:
                _walk(gap.following[key], keys, after, hits)
        if choices[0] == _EDGE:
            break


def _prepared(text: str) -> str:
    """A hyphen between spaces is a dash, which ends a clause."""
    return lowered(text).replace(" - ", " – ")


@lru_cache(_CACHED_WORDS)
def _words_of(token: str) -> tuple[tuple[str, int, int], ...]:
    if token in _SIGNS:
        return ((_SIGNS[token], 0, 1),)
    return tuple((_word(part[0]), *part.span()) for part in part_matches(token))


def _word(part: str) -> str:
    if part[0].isdecimal():
        return "0.0" if "." in part else "0"
    return part
