"""Gather, once, all that the rules need to know about an item: speaker, cues and project."""

import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache

from msgspec.structs import astuple, replace

from hippod.base.model import Trust
from hippod.extract.cues import DOUBTS, Cue, Cues, Role, find_cues
from hippod.extract.items import Item
from hippod.extract.lines import quotation, speaker_pattern
from hippod.extract.speakers import Attribution, Voice, attribute, spoken
from hippod.extract.tags import Tagged
from hippod.extract.typed import Intent, is_worth_noting, read_typed
from hippod.lang.dates import find_deadline
from hippod.lang.phrases import FIRST_WORD
from hippod.lang.text import fold
from hippod.lang.words import CHINESE, lowered

# The words around a claim say how it was meant and how far to trust it, not what it is about.
_FRAME_CUES = {Cue.ASKS, Cue.WANTS, Cue.PREFERS, Cue.STANDING, Cue.DECIDED, Cue.LESSON}
_FRAME_CUES |= {Cue.CONFIRMED, Cue.CHATTER, Cue.DEADLINE}
_PREFACE_CUES = {*DOUBTS, Cue.ECHO, Cue.INSULT, Cue.SENSITIVE, Cue.PERSON}
_USERS_SECTIONS = (Role.USER, Role.PREFERENCE, Role.MOOD)
_OWN_WORDS = (Intent.REMEMBER, Intent.RULE, Intent.SELF)
_QUOTED_WORDS = re.compile(r'["“„「][^"“”„「」]{1,30}["“”」]')
_VOID_IN_QUOTES = {*DOUBTS, Cue.STANDING, Cue.HABIT}
_SUBJECT_ENDS = 6  # the number of the last word that may still be a sentence's subject

_LETTER = rf"[^\W{CHINESE}]"  # Chinese has no word edges to look for


class Examined(Item, frozen=True, kw_only=True):
    """An examined item also knows its tags, its speaker, its cues and its project.

    `names_project` is false where the project is only that of the whole log. `intent` is set
    where the words are the user's own and no tag speaks for them.
    """

    tagged: Tagged
    said: Attribution
    cues: Cues
    day: date
    project: str | None
    names_project: bool
    in_project_log: bool
    intent: Intent | None

    def has(self, *cues: Cue) -> bool:
        """Tell whether any of the cues is there."""
        return not self.cues.keys().isdisjoint(cues)

    def precedes(self, first: Cue, second: Cue) -> bool:
        """Tell whether `first` is there, and `second` is not or comes later."""
        cues = self.cues
        return first in cues and (second not in cues or cues[first] < cues[second])

    @property
    def by_user(self) -> bool:
        """Tell whether it is the user's word, in their own voice or reported."""
        return self.said.voice is not Voice.AGENT

    @property
    def doubted(self) -> bool:
        """Tell whether it has a cue that casts doubt on it."""
        return not DOUBTS.isdisjoint(self.cues)

    @property
    def due(self) -> date | None:
        """Return the deadline that it names, if any."""
        when = find_deadline(self.said.text if self.intent else self.tagged.text, self.day)
        return when.day if when else None

    @property
    def is_order(self) -> bool:
        """Tell whether it is an imperative, which "test server is down" only seems to be."""
        if Cue.ORDER not in self.cues or self.said.personal:
            return False
        return self.cues.get(Cue.STATE, _SUBJECT_ENDS) >= _SUBJECT_ENDS or Cue.RULE in self.cues

    @property
    def is_about_another(self) -> bool:
        """Tell whether another person is the subject, as in "their sister has …"."""
        position = self.cues.get(Cue.PERSON)
        if position is None or position > _SUBJECT_ENDS:
            return False
        is_object = self.said.personal or self.cues.get(Cue.STATE, position) < position
        return position == FIRST_WORD or not is_object

    @property
    def opens_with_name(self) -> bool:
        """Tell whether the subject may be someone's name, rather than a project's."""
        claim = self.said.claim
        if self.names_project or speaker_pattern("no_name").match(lowered(claim)):
            return False
        return bool(speaker_pattern("named_subject").match(claim))

    @property
    def implies_the_user(self) -> bool:
        """Tell whether it leaves out the user as its subject, as "Uses Neovim" does."""
        return bool(speaker_pattern("implied_subject").match(lowered(self.said.text)))

    @property
    def is_past(self) -> bool:
        """Tell whether it speaks of the past."""
        return Cue.PAST in self.cues or self.predicate_is("past")

    @property
    def is_episode(self) -> bool:
        """Tell whether it tells of something that is over, or only going on."""
        return self.is_past or self.predicate_is("ongoing")

    def predicate_is(self, form: str) -> bool:
        """Tell whether the user is the subject, and what follows fits this speaker pattern."""
        return self.said.personal and bool(speaker_pattern(form).match(lowered(self.said.claim)))


def examine(
    item: Item, tagged: Tagged, day: date, projects: Sequence[str], log_project: str | None
) -> Examined:
    """Examine an item of the log of `day`. `projects` are the names that have a section."""
    said, intent = _lasting_part(_speaker(item, tagged), item, tagged)
    cues = _cues(said)
    if said.preface and Cue.POINTING in cues:
        del cues[Cue.POINTING]  # it points at the preface, so the entry needs the whole line
        said = replace(said, text=tagged.text)
    if Cue.HEARSAY in cues and (intent is Intent.RULE or _is_first_hand(said, cues)):
        del cues[Cue.HEARSAY]
    said = _corrected_speaker(said, cues, tagged, day)
    named = tagged.project or _project_in(tagged.text, projects)
    if tagged.is_global:
        named = log_project = None
    return Examined(
        *astuple(item),
        tagged=tagged,
        said=said,
        cues=_without_overruled(cues, tagged),
        day=day,
        project=_as_known(named or log_project, projects),
        names_project=bool(named),
        in_project_log=bool(log_project),
        intent=intent,
    )


def meant_cues(text: str) -> Cues:
    """Return the cues of a text, without those that it only quotes: `mark it with "maybe"`."""
    cues, rest = find_cues(text), _QUOTED_WORDS.sub("x", text)
    if rest == text:
        return cues
    meant = find_cues(rest)
    return {cue: at for cue, at in cues.items() if cue in meant or cue not in _VOID_IN_QUOTES}


def _speaker(item: Item, tagged: Tagged) -> Attribution:
    """Find the speaker by the wording, or else by the level or the heading."""
    if item.role is Role.SCENARIO and not tagged.trust:
        return Attribution(Voice.AGENT, tagged.text, tagged.text, mentions_user=False)
    said = attribute(tagged.text)
    if said.voice is not Voice.AGENT:
        return said
    if tagged.trust is Trust.F1 or (item.role in _USERS_SECTIONS and not said.mentions_user):
        return spoken(tagged.text)
    if item.role is Role.REQUEST and (quotation(tagged.text) or not said.mentions_user):
        heard = spoken(tagged.text, Voice.QUOTED)
        # A request counts only in the user's words, and not in the agent's summary of it.
        if heard.personal or heard.text != tagged.text or read_typed(tagged.text)[0] in _OWN_WORDS:
            return heard
    return said


def _lasting_part(
    said: Attribution, item: Item, tagged: Tagged
) -> tuple[Attribution, Intent | None]:
    """Narrow the user's own words to the part that is meant to last, unless a tag covers all."""
    if said.voice is not Voice.QUOTED or tagged.trust or tagged.kind or tagged.remember:
        return said, None
    intent, text = read_typed(said.words)
    is_unclear = intent in (Intent.PASSING, Intent.DOUBTFUL)
    if is_unclear and item.role is not Role.REQUEST and is_worth_noting(said.words):
        return said, None
    heard = spoken(text, Voice.QUOTED, said.frame)
    return replace(heard, preface=said.preface, words=said.words), intent


def _cues(said: Attribution) -> Cues:
    """Return the cues of a claim. Those from around it count as standing at its very start."""
    around = _framing(said.frame)
    if said.preface:
        around |= _PREFACE_CUES.intersection(find_cues(said.preface))
    return dict.fromkeys(around, 0) | meant_cues(said.claim)


@lru_cache(256)
def _framing(frame: str) -> frozenset[Cue]:
    found = find_cues(frame)
    return frozenset([Cue.REMEMBER] if Cue.REMEMBER in found else _FRAME_CUES.intersection(found))


def _is_first_hand(said: Attribution, cues: Cues) -> bool:
    """Tell whether a word of hearsay means none, as in German "soll bis Freitag abgeben"."""
    opens = said.personal and cues[Cue.HEARSAY] == 0 and cues.get(Cue.SHOULD) == FIRST_WORD
    return opens and Cue.DEADLINE in cues


def _corrected_speaker(said: Attribution, cues: Cues, tagged: Tagged, day: date) -> Attribution:
    """Correct the speaker by the tags, and where "the user" is anyone who uses software."""
    text = tagged.text
    is_credited = said.frame or tagged.trust or said.voice in (Voice.AGENT, Voice.QUOTED)
    if Cue.SOFTWARE in cues and not (is_credited or _is_one_persons(text, cues, day)):
        return Attribution(Voice.AGENT, text, text, mentions_user=False)
    if tagged.by_agent:
        return Attribution(Voice.AGENT, text, text, mentions_user=said.mentions_user)
    if tagged.is_firm and tagged.kind and said.doubtful:
        return replace(said, text=text)  # "User IDs are UUIDs" has no subject to cut off
    is_deadline = Cue.DEADLINE in cues and Cue.ORDER not in cues and said.voice is Voice.AGENT
    if is_deadline and speaker_pattern("possessive").search(lowered(text)):
        return replace(said, voice=Voice.OWNER)
    return said


def _is_one_persons(text: str, cues: Cues, day: date) -> bool:
    """Tell whether a line has tastes, reasons or dates, as no description of software has."""
    if cues.get(Cue.PREFERS) == FIRST_WORD + 1:
        return True
    is_reasoned = Cue.DECIDED in cues and Cue.BECAUSE in cues
    return is_reasoned or (Cue.OBLIGED in cues and find_deadline(text, day) is not None)


def _without_overruled(cues: Cues, tagged: Tagged) -> Cues:
    """Drop the cues that the tags contradict. A line that is tagged as firm is in no doubt."""
    if not (tagged.is_firm or tagged.trust is Trust.F1):
        return cues
    overruled = set(DOUBTS)
    if tagged.is_firm:
        overruled.add(Cue.ECHO)
        if Cue.PERSON not in cues and Cue.CLIENT not in cues:
            overruled.add(Cue.ANGER)  # "Hates Thai food" is about nobody
    return {cue: at for cue, at in cues.items() if cue not in overruled}


def _project_in(text: str, projects: Sequence[str]) -> str | None:
    """Return the first project that a text names as a whole word, in any letter case."""
    match = _any_name(tuple(projects)).search(fold(text)) if any(projects) else None
    return _as_known(match[0], projects) if match else None


def _as_known(name: str | None, projects: Sequence[str]) -> str | None:
    """Return a project's name as its section spells it, if it has one."""
    if not name or name in projects:
        return name
    return next((known for known in projects if fold(known) == fold(name)), name)


@lru_cache(4)
def _any_name(projects: tuple[str, ...]) -> re.Pattern[str]:
    names = sorted({fold(name) for name in projects if name}, key=len, reverse=True)
    edge = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"
    return re.compile(f"{edge}(?:{'|'.join(map(re.escape, names))}){edge}")
