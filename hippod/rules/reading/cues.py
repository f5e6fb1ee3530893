"""The cue words of a statement: what they signal, in any of the languages."""

from enum import StrEnum, auto
from functools import cache, lru_cache

from hippod.rules.reading.lexicon import Lexicon, phrases


class Cue(StrEnum):
    """Each is a key of `cues.toml`, where the English file says what it means."""

    NEUTRAL = auto()
    HEDGE = auto()
    HEARSAY = auto()
    ECHO = auto()
    INSULT = auto()
    SENSITIVE = auto()
    FEELING = auto()
    QUESTION = auto()
    FINISHED = auto()


Cues = dict[Cue, int]


def find_cues(text: str) -> Cues:
    """The cues in a text, each with the number of the word at which it first starts."""
    return {}
