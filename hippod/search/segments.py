"""Likely words in Chinese text, without a dictionary.

Grammar and very common words cut a sentence into short stretches, and most words within a stretch
have two characters, or three with a suffix. Of any other stretch only the two ends are taken.
"""

import re
from functools import cache

from hippod.search import lexicon

_WORD_CHARS = 2
_MAX_STRETCH = 12  # a longer one has words of one character in it, so any parting is a guess
_DOUBTFUL = 0.4  # so it takes three such partings to beat one clear word
_CUTTERS = ("stop_words", "particles", "vague_words", "dull_words", "time_words", "function_words")


def likely_words(runs: list[str]) -> dict[str, float]:
    """Words of two or three characters, each with its count, less for every doubtful parting."""
    found: dict[str, float] = {}
    for stretch in _stretches(" ".join(runs)):
        words = _parted(stretch) or [stretch[:_WORD_CHARS], stretch[-_WORD_CHARS:]]
        certainty = 1.0 if len(stretch) <= 2 * _WORD_CHARS else _DOUBTFUL
        for word in words:
            is_plain = len(word) == _WORD_CHARS or word[-1] in lexicon.words("suffixes")
            found[word] = found.get(word, 0.0) + (certainty if is_plain else _DOUBTFUL)
    return found


def _stretches(text: str) -> list[str]:
    kept = lexicon.words("kept_words")
    pieces = _cutters().split(text)
    pieces[1::2] = [f" {word} " if word in kept else " " for word in pieces[1::2]]
    return [stretch for stretch in "".join(pieces).split() if len(stretch) >= _WORD_CHARS]


@cache
def _cutters() -> re.Pattern[str]:
    """Grouped by first character, since Python tries the choices of a pattern one by one."""
    words = [w for key in (*_CUTTERS, "kept_words") for w in lexicon.words(key) if not w.isascii()]
    endings: dict[str, list[str]] = {}
    for word in sorted(set(words), key=lambda word: (-len(word), word)):
        endings.setdefault(word[0], []).append(word[1:])
    choices = [f"{first}(?:{'|'.join(rest)})" for first, rest in endings.items()]
    return re.compile(f"({'|'.join(choices)})")


def _parted(stretch: str) -> list[str]:
    """Pairs, with one triple where the length is odd; nothing if no suffix tells where it is."""
    if len(stretch) <= _WORD_CHARS + 1:
        return [stretch]
    if len(stretch) > _MAX_STRETCH:
        return []
    starts = range(0, len(stretch), _WORD_CHARS)
    if len(stretch) % _WORD_CHARS == 0:
        return [stretch[start : start + _WORD_CHARS] for start in starts]
    end = next((at + 1 for at in starts[1:] if stretch[at] in lexicon.words("suffixes")), None)
    if end is None:
        return []
    pieces = (stretch[: end - 3], stretch[end - 3 : end], stretch[end:])
    return [word for piece in pieces if piece for word in _parted(piece)]
