"""Find the words that suggest what a statement or a heading is, in any of the languages.

Each class here names the lists of one table in the language packs, where the English pack
explains them. `Cue` and `Form` are looked for in statements, `Role` and `Purpose` in headings,
and `Sign` in what the user types, however they spell it.
"""

import re
from enum import StrEnum, auto
from functools import cache, lru_cache

from hippod.lang import packs
from hippod.lang.phrases import Phrases, listed, phrases
from hippod.lang.words import lowered

QUOTED = r"`[^`]*`|\"[^\"]{0,400}\"|[“„「][^“”„」]{0,400}[”“」]"
_WORD = re.compile(r"[a-z0-9]+")
_MAX_NAME_CHARS = 70  # anything longer is a sentence
_NUMBERING = re.compile(
    r"(?:\d\d?:\d\d\s|\d{1,3}(?:\.\d{1,3}){0,3}[.)、]?\s|\d{1,3}[.)、]|[一二三四五六七八九十]{1,3}[、.])\s*"
)


class Cue(StrEnum):
    """A cue is what a word suggests about its statement. Each is a key of `cues.toml`."""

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


class Form(StrEnum):
    """A form is what the grammar of a sentence shows. Each is a key of `notes.toml`."""

    NEUTRAL = auto()
    COMMAND = auto()
    RULE = auto()
    REASON = auto()
    GROUND = auto()
    HENCEFORTH = auto()
    HISTORY = auto()
    CONTRAST = auto()
    FAULT = auto()
    CAUSE = auto()
    DEFECT = auto()
    WEIGHING = auto()
    IDEA = auto()
    CHORE = auto()
    LABEL = auto()


class Role(StrEnum):
    """A role says what the lines under a heading or label are. Of several, the first counts."""

    FOREIGN = auto()  # nobody's statement: see `outline.foreign_lines`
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


class Purpose(StrEnum):
    """A purpose says what a project keeps of the lines under a heading. See `notes.toml`."""

    IDEA = auto()
    BUG = auto()
    PLAN = auto()
    CAUSE = auto()
    FIX = auto()
    PROBLEM = auto()
    LESSON = auto()
    CONVENTION = auto()
    STATUS = auto()
    GOAL = auto()
    MEMORY = auto()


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
    DUE = auto()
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
    TOLD = auto()
    AGAIN = auto()
    TERSE = auto()
    LEANS = auto()
    REFERS = auto()
    GREETING = auto()


def find_cues(text: str) -> Cues:
    """Return the cues in a text, each with the number of the word at which it first starts."""
    return _cue_phrases().find(text)


def forms_of(text: str) -> set[Form]:
    """Return the forms that a sentence of the agent's has."""
    return set(_form_phrases().find(text.replace("→", ";")))


def has_wording(name: str, text: str) -> bool:
    """Tell whether a text has one of the phrases that `logs.toml` lists under `lines.NAME`."""
    return bool(phrases("logs", f"lines.{name}").find(text))


@lru_cache(256)
def signs(text: str) -> frozenset[Sign]:
    """Return the signs of a text, apart from those in code and quotations."""
    text = lowered(re.sub(QUOTED, "x", text))
    return frozenset(_sign_phrases().find(_WORD.sub(lambda w: _spellings().get(w[0], w[0]), text)))


@lru_cache(2048)
def role_of(name: str) -> Role | None:
    """Return the role that a heading or label announces, or None for a mere topic."""
    if len(name) > _MAX_NAME_CHARS:
        return None
    found = _role_phrases().find(_in_clauses(unnumbered(name)))
    return next((role for role in Role if role in found), None)


@lru_cache(2048)
def purpose_named(name: str) -> Purpose | None:
    """Return the purpose that a heading, a label or a table column announces, if any."""
    found = _purpose_phrases().find(_in_clauses(name))
    return next((purpose for purpose in Purpose if purpose in found), None)


def unnumbered(name: str) -> str:
    """Return a heading without the number or the time of day in front of it."""
    numbering = _NUMBERING.match(name)
    return name[numbering.end() :] if numbering else name


def _in_clauses(name: str) -> str:
    """Make each half of a name such as "Bugs & fixes" a clause, so that it can match alone."""
    return name.replace("&", ";").replace("/", ";")


@cache
def _cue_phrases() -> Phrases[Cue]:
    return Phrases({cue: listed("cues", f"cues.{cue}") for cue in Cue}, mask=Cue.NEUTRAL)


@cache
def _form_phrases() -> Phrases[Form]:
    return Phrases({form: listed("notes", f"forms.{form}") for form in Form}, mask=Form.NEUTRAL)


@cache
def _role_phrases() -> Phrases[Role]:
    return Phrases({role: listed("logs", f"roles.{role}") for role in Role}, mask=Role.OTHER)


@cache
def _purpose_phrases() -> Phrases[Purpose]:
    return Phrases({purpose: listed("notes", f"names.{purpose}") for purpose in Purpose})


@cache
def _spellings() -> dict[str, str]:
    """Map each hurried spelling to the word that it stands for."""
    words: dict[str, str] = {}
    for table in packs.values("typed", "spellings"):
        for word, spellings in table.items():
            words |= dict.fromkeys(spellings, word)
    return words


@cache
def _sign_phrases() -> Phrases[Sign]:
    return Phrases({sign: listed("typed", f"signs.{sign}") for sign in Sign}, mask=Sign.NEUTRAL)
