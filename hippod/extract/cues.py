"""Find the cues of a statement: words that suggest what kind it is, in any of the languages."""

import re
from enum import StrEnum, auto
from functools import cache, lru_cache

from hippod.lang.phrases import Phrases, listed


class Cue(StrEnum):
    """What a word suggests. Each is a key of `cues.toml`, where the English file explains it."""

    NEUTRAL = auto()
    HEDGE = auto()
    MAYBE = auto()
    HEARSAY = auto()
    CONDITION = auto()
    ECHO = auto()
    REMEMBER = auto()
    CONFIRMED = auto()
    PERSON = auto()
    CLIENT = auto()
    INTRODUCTION = auto()
    SENSITIVE = auto()
    INSULT = auto()
    ANGER = auto()
    FEELING = auto()
    HABIT = auto()
    STANDING = auto()
    NOW = auto()
    PAST = auto()
    CHANGE = auto()
    LASTING = auto()
    FINISHED = auto()
    PREFERS = auto()
    WANTS = auto()
    SHOULD = auto()
    ASKS = auto()
    ORDER = auto()
    SPECIFIC = auto()
    JOB = auto()
    RULE = auto()
    STYLE = auto()
    ADDRESS = auto()
    CRAFT = auto()
    OBLIGED = auto()
    REMINDER = auto()
    DEADLINE = auto()
    EVENT = auto()
    PLANS = auto()
    LIFE = auto()
    DECIDED = auto()
    BECAUSE = auto()
    LEFTOVER = auto()
    GOAL = auto()
    STATUS = auto()
    TIME_ZONE = auto()
    IDENTITY = auto()
    FACT = auto()
    SETTLED = auto()
    ANNIVERSARY = auto()
    TOOL = auto()
    USES = auto()
    STATE = auto()
    LESSON = auto()
    CAUSE = auto()
    QUESTION = auto()
    CHATTER = auto()
    WORK = auto()
    JUDGEMENT = auto()
    POINTING = auto()
    SOFTWARE = auto()
    OWN = auto()


Cues = dict[Cue, int]
DOUBTS = frozenset({Cue.HEDGE, Cue.MAYBE, Cue.HEARSAY})


def find_cues(text: str) -> Cues:
    """Return the cues in a text, each with the number of the word at which it first starts."""
    return _phrases().find(text)


@cache
def _phrases() -> Phrases[Cue]:
    return Phrases({cue: listed("cues", f"cues.{cue}") for cue in Cue}, mask=Cue.NEUTRAL)


_MAX_NAME_CHARS = 70  # anything longer is a sentence
_NUMBERING = re.compile(
    r"(?:\d\d?:\d\d\s|\d{1,3}(?:\.\d{1,3}){0,3}[.)、]?\s|\d{1,3}[.)、]|[一二三四五六七八九十]{1,3}[、.])\s*"
)


class Role(StrEnum):
    """What the lines under a heading or label are. A name that fits several has the first."""

    FOREIGN = auto()  # nobody's statement: see `foreign`
    ECHO = auto()  # what the agent was shown from memory
    QUESTION = auto()  # to confirm, open questions, pending decisions
    SCENARIO = auto()  # user stories and the like, where "the user" is anyone
    METADATA = auto()
    ROUTINE = auto()  # file lists, ritual checklists
    PREFERENCE = auto()
    MOOD = auto()
    USER = auto()  # what the user said, or facts about them
    SUMMARY = auto()
    RESULT = auto()
    REASON = auto()
    DETAIL = auto()  # part of the statement above it
    DECISION = auto()
    NEXT_STEP = auto()
    LESSON = auto()
    FINDING = auto()
    REQUEST = auto()
    GOAL = auto()
    STATUS = auto()
    NOTE = auto()
    OTHER = auto()


@lru_cache(2048)
def role_of(name: str) -> Role | None:
    """Return the role that a heading or label announces, or None for a mere topic."""
    if len(name) > _MAX_NAME_CHARS:
        return None
    found = _role_phrases().find(unnumbered(name).replace("&", ";").replace("/", ";"))
    return next((role for role in Role if role in found), None)


def unnumbered(name: str) -> str:
    """Return a heading without the number or the time of day in front of it."""
    numbering = _NUMBERING.match(name)
    return name[numbering.end() :] if numbering else name


@cache
def _role_phrases() -> Phrases[Role]:
    return Phrases({role: listed("logs", f"roles.{role}") for role in Role}, mask=Role.OTHER)
