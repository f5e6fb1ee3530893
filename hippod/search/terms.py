"""Turn text into the terms of the index.

No language is guessed: every word gets the stem of each language, so a line may mix them.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from operator import add

from hippod.lang import packs
from hippod.lang.phrases import split_list
from hippod.lang.stems import MIN_PART_CHARS, inner_spelling, plain, stems
from hippod.lang.words import has_chinese, split_chinese, token_matches

TOPIC = "search"
VERSION = 3  # raised whenever terms or tables change, so that the cache is built anew

# A mark in front keeps each kind of term apart from the stems of the default language.
OTHER_STEM = "~"  # the stem by another language's rules, where it differs
INNER = "_"  # what follows a possible joint of a compound
ABOVE = "^"  # a word of the heading or title above the line
TAG = "="  # a value to filter by
ENTRY_TAG = f"{TAG}entry"
TERM_CHARACTERS = f"{OTHER_STEM}{INNER}{ABOVE}{TAG}+#."

MAX_WORD_CHARS = 64  # a SHA-256 in hex; anything longer is data, and found by its start
INNER_CHARS = 8  # enough to tell the parts of compounds apart
_MIN_NOUN_COMPOUND = 7  # "Autotür"
_MIN_OTHER_COMPOUND = 12  # longer than nearly all English words, which would swell the index
_MAX_JOINED_CHARS = 512  # of a path or an identifier
_MEMO_WORDS = 16_384  # about 3 MB, and most of the running words of a vault

_SEPARATOR = re.compile(r"[/@:,]|(?<!\+)\+(?!\+)")  # each part of a path or time is a word
_AROUND_WORDS = '.,:;!?"()*`'
_JOINER = re.compile(r"[-_']|\.(?:(?<!\d\.)|(?!\d))")
_PART = re.compile(r"\d++(?:\.\d++)*+|[A-Z]{2,}s?(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]++|[A-Z]")


@cache
def word_list_of(code: str, key: str) -> frozenset[str]:
    """Return a list of one language's `search.toml`, spelled as the index spells words."""
    return frozenset(split_list(plain(packs.data(code, TOPIC).get(key, ""))))


@cache
def word_list(key: str) -> frozenset[str]:
    """Return a list of `search.toml` from all languages together."""
    return frozenset().union(*[word_list_of(code, key) for code in packs.codes_with(TOPIC)])


@cache
def chinese_words(*keys: str) -> re.Pattern[str]:
    """Compile a pattern that finds the words of these lists in a run of Chinese, longest first."""
    words = {word for key in keys for word in word_list(key) if has_chinese(word)}
    # Grouped by first character, since Python tries a pattern's choices one by one.
    endings: dict[str, list[str]] = {}
    for word in sorted(words, key=lambda word: (-len(word), word)):
        endings.setdefault(word[0], []).append(word[1:])
    return re.compile("|".join(f"{first}(?:{'|'.join(rest)})" for first, rest in endings.items()))


def normal(text: str) -> str:
    """Give one form to composed, decomposed and full-width letters, and to apostrophes."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).replace("’", "'")


def split(text: str) -> tuple[list[str], list[str]]:
    """Return the words of `normal` text as they are written, and its runs of Chinese characters."""
    spaced, runs = split_chinese(text)
    return [word for chunk in spaced.split() for word in _words_in(chunk)], runs


def _words_in(chunk: str) -> list[str]:
    """Return the words of a text without spaces. `e-mail` and `Anna's` stay whole."""
    if (word := chunk.strip(_AROUND_WORDS)).isalpha():
        return [word[:MAX_WORD_CHARS]]
    return [part for word in joined_tokens(chunk) for part in _SEPARATOR.split(word) if part]


def joined_tokens(text: str) -> list[str]:
    """Return the tokens that are words, with those joined that a hyphen or apostrophe links."""
    words: list[str] = []
    end = 0
    for token in token_matches(text):
        word = token[0].lstrip("-./")
        if not word.lstrip("'")[:1].isalnum():
            continue
        gap = text[end : token.start()]
        if words and (gap == "-" or (not gap and word[0] == "'")):
            words[-1] = f"{words[-1]}{gap}{word}"[:_MAX_JOINED_CHARS]
        else:
            words.append(word.lstrip("'")[:_MAX_JOINED_CHARS])
        end = token.end()
    return words


def without_clitic(word: str) -> str:
    """Return `Anna` for `Anna's`, and nothing for `didn't`."""
    head, apostrophe, tail = word.rpartition("'")
    if not apostrophe:
        return word
    if word.lower().endswith(tuple(word_list("negated"))):
        return ""
    return head if tail.lower() in word_list("clitics") else word


def pieces(word: str) -> list[str]:
    """Return a word without its joiners, then its parts if it has any, like `fooBar-2.1`."""
    word = without_clitic(word)
    if word.endswith(("+", "#")):
        return [word.replace("'", "")]
    if word.isalpha() and (word.islower() or word.istitle()):
        return [word[:MAX_WORD_CHARS]]
    segments = [segment[:MAX_WORD_CHARS] for segment in _JOINER.split(word)]
    parts = [part for segment in segments for part in _segment_parts(segment)]
    return list(dict.fromkeys(["".join(segments)[:MAX_WORD_CHARS], *parts])) if word else []


def _segment_parts(segment: str) -> list[str]:
    """Return `foo` and `Bar` of `fooBar`, `8` of `8th`, but not the scraps of a hash."""
    parts: list[str] = _PART.findall(segment)
    shortest = 2 if segment.isalpha() else MIN_PART_CHARS
    kept = [part for part in parts if len(part) >= shortest]
    is_a_count = len(parts) == 2 and parts[0].isdigit()
    whole = [segment] if len(segment) > 1 or segment.isdigit() else []
    return whole + kept + (parts[:1] if is_a_count else [])


def is_unindexed(piece: str) -> bool:
    """Tell whether a word is a stop word and nothing else, unlike `IT` and `war`."""
    word = plain(piece)
    if word not in word_list("stop_words") or word in word_list("homographs"):
        return False
    return len(piece) == 1 or not piece.isupper()


def _may_be_compound(piece: str) -> bool:
    shortest = _MIN_NOUN_COMPOUND if piece.istitle() else _MIN_OTHER_COMPOUND
    return len(piece) >= shortest and piece.isalpha()


def _piece_terms(piece: str) -> list[str]:
    """Return a word's stem in each language, and the inner parts of a possible compound."""
    word = plain(piece)
    first, *others = stems(word).values()
    terms = [first, *[OTHER_STEM + stem for stem in others if stem != first]]
    if _may_be_compound(piece):
        word = inner_spelling(word)
        joints = range(MIN_PART_CHARS, len(word) - MIN_PART_CHARS + 1)
        terms += [INNER + word[joint : joint + INNER_CHARS] for joint in joints]
    return terms


@lru_cache(maxsize=_MEMO_WORDS)
def _chunk_terms(chunk: str) -> str:
    indexed = [
        piece for word in _words_in(chunk) for piece in pieces(word) if not is_unindexed(piece)
    ]
    return " ".join([term for piece in indexed for term in _piece_terms(piece)])


def pairs(run: str) -> list[str]:
    """Return each character with the next one, since most Chinese words have two."""
    return list(map(add, run, run[1:]))


def index_terms(text: str) -> str:
    """Return all terms of a text in its order, with spaces between them."""
    spaced, runs = split_chinese(normal(text))
    terms = list(filter(None, map(_chunk_terms, spaced.split())))
    for run in runs:
        terms += run
        terms += pairs(run)
    return " ".join(terms)


def whole_terms(text: str) -> list[str]:
    """Return one term for each word or character of a short phrase, with identifiers left whole."""
    words, runs = split(normal(text))
    wholes = [piece for word in words for piece in pieces(word)[:1] if not is_unindexed(piece)]
    return [_piece_terms(piece)[0] for piece in wholes] + list("".join(runs))


def content_terms(text: str) -> set[str]:
    """Return the terms of a short text without those of its stop words."""
    words, runs = split(normal(text))
    telling = [word for word in words if plain(word) not in word_list("stop_words")]
    return set(whole_terms(" ".join([*telling, *runs])))


def shared_terms(name: str) -> list[str]:
    """Return terms that every text with this name has, even within a longer identifier."""
    words, runs = split(normal(name))
    parts = [part for word in words for part in pieces(word)[1:] or pieces(word)]
    found = [_piece_terms(part)[0] for part in parts if not is_unindexed(part.lower())]
    return found + [pair for run in runs for pair in pairs(run)]


def tag(name: str, value: str) -> str:
    """Return the term that marks the passages with this value of a filter."""
    spelled = plain(normal(value)).encode("utf-8", "replace")
    return f"{TAG}{name}{spelled.hex()}"


def any_of(*found: str) -> str:
    """Return an FTS5 expression for any of these terms; one that ends in `*` is a prefix."""
    quoted = [f'"{term[:-1]}"*' if term.endswith("*") else f'"{term}"' for term in found]
    return " OR ".join(dict.fromkeys(quoted))


def all_of(found: Sequence[str]) -> str:
    """Return an FTS5 expression for all of these terms."""
    return " AND ".join(map(any_of, found))
