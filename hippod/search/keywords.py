"""Choose the telling words of one log, section or project, for the index page.

They come from the target alone, so that one save never changes the keywords of another file.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache

from hippod.lang.periods import calendar_words
from hippod.lang.phrases import pattern, phrases
from hippod.lang.stems import plain, stems
from hippod.lang.words import split_chinese
from hippod.search import terms

_MAX_CHARS = 24
_READ_CHARS = 20_000  # the start of a long log tells what it is about
_MEMO_TOKENS = 8192
_LONG_WORD = 8  # up to this length, longer words are rarer and so say more
_NAME, _IDENTIFIER, _INFLECTED = 1.5, 1.8, 0.4  # what the shape of a word makes it worth
# Redaction marks, addresses, link targets, block IDs and comments.
_NOISE = re.compile(
    r"\[REDACTED[^\]\n]{0,60}\]|://\S+|\]\([^)\n]{0,300}\)|\[\[[^\]\n]{0,300}\]\]|\^\S+"
    r"|<!--.{0,300}?-->"
)
_SHAPE = re.compile(r"[^\W\d_]{1,24}+(?:[-._+]?(?:[^\W\d_]{1,24}+|\d{1,3}+)){0,3}+")
_HASH = re.compile(r"(?=.*\d)[\da-f]{6,}|[vf]\d.*|.*\d\D+\d+\D+\d.*")

# What all forms of a word share, the word as written, and its worth.
_Candidate = tuple[str, str, float]

_WORD_CHARS = 2  # of most Chinese words
_MAX_STRETCH = 12  # a longer one has words of one character in it, so any parting is a guess
_DOUBTFUL = 0.4  # so it takes three such partings to beat one clear word
_CUTTERS = ("stop_words", "particles", "vague_words", "dull_words", "time_words", "function_words")


def keywords(title: str, texts: Sequence[str], limit: int = 5) -> list[str]:
    """Return up to `limit` words as they are written, those of the title first."""
    body = "\n".join(texts)[:_READ_CHARS]
    spelling, _ = _weighed(title[:_READ_CHARS])
    body_spelling, worth = _weighed(body)
    chosen: list[str] = []
    for key in (*spelling, *sorted(worth, key=worth.__getitem__, reverse=True)):
        if len(chosen) >= limit:
            break
        if not any(_overlaps(key, other) for other in chosen):
            chosen.append(key)
    return [spelling.get(key) or body_spelling[key] for key in chosen]


def without_private_matters(texts: Sequence[str]) -> list[str]:
    """Leave out lines on health, money, relationships or law, since any agent reads the index."""
    sensitive = phrases("cues", "cues.sensitive")
    if not sensitive.find("\n".join(texts)[:_READ_CHARS]):
        return list(texts)
    return [text for text in texts if not sensitive.find(text)]


def _overlaps(one: str, other: str) -> bool:
    return one == other or (not (one + other).isascii() and (one in other or other in one))


def _weighed(text: str) -> tuple[dict[str, str], dict[str, float]]:
    """Return the first spelling and the worth of each word, by its key."""
    spaced, runs = split_chinese(_NOISE.sub(" ", terms.normal(text)))
    worth: dict[str, float] = {}
    spelling: dict[str, str] = {}
    for token, count in Counter(spaced.split()).items():
        for key, word, value in _candidates(token[: terms.MAX_WORD_CHARS]):
            worth[key] = worth.get(key, 0.0) + count * value
            spelling.setdefault(key, word)
    if runs:  # or the Chinese word lists need not be compiled
        for word, value in _likely_words(runs).items():
            worth[word], spelling[word] = value, word
    return spelling, worth


@lru_cache(maxsize=_MEMO_TOKENS)
def _candidates(token: str) -> tuple[_Candidate, ...]:
    words = [terms.without_clitic(word) for word in terms.split(token)[0]]
    return tuple((_key(word), word, _worth(word)) for word in words if _is_telling(word))


def _key(word: str) -> str:
    return min(stems(plain(word)).values(), key=len)


def _is_telling(word: str) -> bool:
    """Tell whether a word could be a keyword: it is not common, and no hash or scrap of code."""
    spelled = plain(word)
    if not 2 <= len(word) <= _MAX_CHARS or spelled in _dull():
        return False
    if word.isalpha():
        return len(word) > 2 or not word.islower()
    is_phrase = _dull().issuperset(re.split(r"[-._\d]+", spelled.rstrip("0123456789-._")))
    return bool(_SHAPE.fullmatch(word)) and not _HASH.fullmatch(spelled) and not is_phrase


def _worth(word: str) -> float:
    worth = min(len(word), _LONG_WORD) / _LONG_WORD
    if not (word.isalpha() and (word.islower() or word.istitle())):
        return max(worth, 0.5) * _IDENTIFIER
    if pattern(terms.TOPIC, "inflected").fullmatch(word):
        return worth * _INFLECTED
    return worth * _NAME if word.istitle() else worth


@cache
def _dull() -> frozenset[str]:
    lists = [terms.word_list(key) for key in ("stop_words", "vague_words", "dull_words")]
    return frozenset().union(*lists, map(plain, calendar_words()))


def _likely_words(runs: list[str]) -> dict[str, float]:
    """Find likely Chinese words without a dictionary, each with its count, less when in doubt.

    Grammar and very common words cut a sentence into short stretches, and most words within a
    stretch have two characters, or three with a suffix. Of any other, the two ends are taken.
    """
    found: dict[str, float] = {}
    for stretch in _stretches(" ".join(runs)):
        words = _parted(stretch) or [stretch[:_WORD_CHARS], stretch[-_WORD_CHARS:]]
        certainty = 1.0 if len(stretch) <= 2 * _WORD_CHARS else _DOUBTFUL
        for word in words:
            is_plain = len(word) == _WORD_CHARS or word[-1] in terms.word_list("suffixes")
            found[word] = found.get(word, 0.0) + (certainty if is_plain else _DOUBTFUL)
    return found


def _stretches(text: str) -> list[str]:
    """Cut Chinese at its common words. Those in `kept_words` stay, as stretches of their own."""
    kept = terms.word_list("kept_words")
    common = terms.chinese_words(*_CUTTERS, "kept_words")
    spaced = common.sub(lambda word: f" {word[0]} " if word[0] in kept else " ", text)
    return [stretch for stretch in spaced.split() if len(stretch) >= _WORD_CHARS]


def _parted(stretch: str) -> list[str]:
    """Cut into pairs, and one triple if the length is odd and a suffix tells where it is."""
    if len(stretch) <= _WORD_CHARS + 1:
        return [stretch]
    if len(stretch) > _MAX_STRETCH:
        return []
    starts = range(0, len(stretch), _WORD_CHARS)
    if len(stretch) % _WORD_CHARS == 0:
        return [stretch[start : start + _WORD_CHARS] for start in starts]
    end = next((at + 1 for at in starts[1:] if stretch[at] in terms.word_list("suffixes")), None)
    if end is None:
        return []
    pieces = (stretch[: end - 3], stretch[end - 3 : end], stretch[end:])
    return [word for piece in pieces if piece for word in _parted(piece)]
