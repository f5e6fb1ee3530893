"""Find the forms of words that show how the user means what they type, however they spell it."""

import re
from enum import StrEnum, auto
from functools import cache, lru_cache

from hippod.lang import packs
from hippod.lang.phrases import Phrases, listed
from hippod.lang.words import lowered

QUOTED = r"`[^`]*`|\"[^\"]{0,400}\"|[“„「][^“”„」]{0,400}[”“」]"
_WORD = re.compile(r"[a-z0-9]+")


class Sign(StrEnum):
    """A sign is a form of words. Each is a key of `typed.toml`, which explains it."""

    NEUTRAL = auto()
    ASKED = auto()
    LASTING = auto()
    RULE = auto()
    PRACTICE = auto()
    DOUBTFUL = auto()
    FORMAL = auto()
    SELF = auto()
    HABIT = auto()
    NAMING = auto()
    NEWS = auto()
    MOVED = auto()
    FEELING = auto()
    AT_HAND = auto()
    SYMPTOM = auto()
    ENDS = auto()
    EVERYWHERE = auto()
    HERE = auto()
    MINE = auto()
    CONDUCT = auto()
    AGENT = auto()
    AFTERTHOUGHT = auto()
    QUESTION = auto()
    REQUEST = auto()
    PLAY = auto()
    END_OF_PLAY = auto()
    CORRECTION = auto()
    AGAIN = auto()
    TERSE = auto()
    LEANS = auto()
    REFERS = auto()
    GREETING = auto()


@lru_cache(256)
def signs(text: str) -> frozenset[Sign]:
    """Return the signs of a text, apart from those in code and quotations."""
    text = lowered(re.sub(QUOTED, "x", text))
    return frozenset(_phrases().find(_WORD.sub(lambda w: _spellings().get(w[0], w[0]), text)))


@cache
def _spellings() -> dict[str, str]:
    """Map each hurried spelling to the word that it stands for."""
    words: dict[str, str] = {}
    for table in packs.values("typed", "spellings"):
        for word, spellings in table.items():
            words |= dict.fromkeys(spellings, word)
    return words


@cache
def _phrases() -> Phrases[Sign]:
    return Phrases({sign: listed("typed", f"signs.{sign}") for sign in Sign}, mask=Sign.NEUTRAL)
