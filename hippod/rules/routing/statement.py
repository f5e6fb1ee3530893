"""Everything that the rules need to know about an item, gathered once."""

import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache

from msgspec import Struct

from hippod.model import Trust
from hippod.rules.dates import find_deadline
from hippod.rules.reading.cues import DOUBTS, Cue, Cues, find_cues
from hippod.rules.reading.inline import quotation
from hippod.rules.reading.item import Item
from hippod.rules.reading.markers import Marked
from hippod.rules.reading.roles import Role
from hippod.rules.routing.attribution import Attribution, Voice, attribute, spoken
from hippod.text import fold

# The words around a claim say how far to trust it, but not what it is about.
_FRAME_CUES = {Cue.ASKS, Cue.WANTS, Cue.CONFIRMED, Cue.REMEMBER, Cue.CHATTER}
_FRAME_CUES |= {Cue.DECIDED, Cue.LESSON, Cue.PREFERS, Cue.STANDING}
_PREFACE_CUES = {*DOUBTS, Cue.ECHO, Cue.INSULT, Cue.SENSITIVE, Cue.PERSON}
_USERS_SECTIONS = (Role.USER, Role.PREFERENCE, Role.MOOD)


class Statement(Struct, frozen=True):
    item: Item
    marked: Marked
    said: Attribution
    cues: Cues
    day: date
    project: str | None
    in_project_log: bool

    def has(self, *cues: Cue) -> bool:
        """Whether any of the cues is there."""
        return not self.cues.keys().isdisjoint(cues)

    def precedes(self, first: Cue, second: Cue) -> bool:
        return first in self.cues and self.cues[first] < self.cues.get(
            second, len(self.item.text) + 9
        )

    @property
    def by_user(self) -> bool:
        return self.said.voice is not Voice.AGENT

    @property
    def doubted(self) -> bool:
        return not DOUBTS.isdisjoint(self.cues)

    @property
    def due(self) -> date | None:
        when = find_deadline(self.marked.text, self.day)
        return when.day if when else None


def examine(
    item: Item, marked: Marked, day: date, projects: Sequence[str], log_project: str | None
) -> Statement:
    said = _speaker(item, marked)
    cues = find_cues(said.claim)
    if said.frame:
        framing = find_cues(said.frame)
        kept = {Cue.REMEMBER} if Cue.REMEMBER in framing else _FRAME_CUES
        cues = {cue: 0 for cue in framing if cue in kept} | cues
    if said.preface:
        cues = {cue: 0 for cue in find_cues(said.preface) if cue in _PREFACE_CUES} | cues
    if said.voice in (Voice.SUBJECT, Voice.OWNER) and Cue.SOFTWARE in cues and not marked.trust:
        said = Attribution(Voice.AGENT, marked.text, marked.text, mentions_user=False)
    named = marked.project or _mentioned(marked.text, tuple(projects)) or log_project
    project = (
        next((name for name in projects if fold(name) == fold(named)), named) if named else None
    )
    return Statement(item, marked, said, cues, day, project, log_project is not None)


def _speaker(item: Item, marked: Marked) -> Attribution:
    said = attribute(marked.text)
    if said.voice is not Voice.AGENT:
        return said
    if marked.trust is Trust.F1 or (item.role in _USERS_SECTIONS and not said.mentions_user):
        return spoken(marked.text)
    if item.role is Role.REQUEST and (quotation(marked.text) or not said.mentions_user):
        return spoken(marked.text, Voice.QUOTED)
    return said


def _mentioned(text: str, projects: tuple[str, ...]) -> str | None:
    match = _project_names(projects).search(fold(text)) if any(projects) else None
    return next(name for name in projects if fold(name) == match[0]) if match else None


@lru_cache(4)
def _project_names(projects: tuple[str, ...]) -> re.Pattern[str]:
    """Any name as a whole word, the longest first. Chinese has no word edges to look for."""
    letter = r"[^\W\u3400-\u9fff]"
    names = sorted({fold(name) for name in projects if name}, key=len, reverse=True)
    return re.compile(
        rf"(?:(?<!{letter})|(?!{letter}))(?:{'|'.join(map(re.escape, names))})(?:(?!{letter})|(?<!{letter}))"
    )
