"""Gather, once, all that the rules need to know about an item: speaker, cues and project."""

import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from hippod.base.model import Trust
from hippod.extract import tags
from hippod.extract.cues import DOUBTS, Cue, Cues, Role, find_cues
from hippod.extract.items import Item
from hippod.extract.lines import quotation, speaker_pattern, word_count
from hippod.extract.speakers import Attribution, Voice, attribute, spoken
from hippod.extract.tags import Tagged, Verdict
from hippod.extract.typed import CODE, Intent, Sign, is_worth_noting, read_typed, signs
from hippod.lang.dates import find_deadline
from hippod.lang.phrases import FIRST_WORD, phrases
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


class Examined(Struct, frozen=True):
    """An examined statement is an item with its tags, its speaker, its cues and its project.

    `names_project` is false where the project is only that of the whole log. `intent` is set
    where the words are the user's own and no tag speaks for them.
    """

    item: Item
    tagged: Tagged
    said: Attribution
    cues: Cues
    day: date
    project: str | None
    names_project: bool
    in_project_log: bool
    intent: Intent | None = None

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
    """Read an item of the log of `day`. `projects` are the names that have a section."""
    said, intent = _speaker(item, tagged), None
    if said.voice is Voice.QUOTED and not (tagged.trust or tagged.kind or tagged.remember):
        typed = read_typed(said.words)
        is_plain = typed.intent not in (Intent.PASSING, Intent.DOUBTFUL)
        if is_plain or item.role is Role.REQUEST or not is_worth_noting(said.words):
            heard = spoken(typed.text, Voice.QUOTED, said.frame)
            said, intent = replace(heard, preface=said.preface, words=said.words), typed.intent
    cues = _cues(said)
    if said.preface and Cue.POINTING in cues:
        del cues[Cue.POINTING]  # it points at the preface, so the entry needs the whole line
        said = replace(said, text=tagged.text)
    if Cue.HEARSAY in cues and (intent is Intent.RULE or _is_first_hand(said, cues)):
        del cues[Cue.HEARSAY]
    named = tagged.project or _project_in(tagged.text, projects)
    project = _as_known(named or log_project, projects)
    said = _reconsidered(said, cues, tagged, day)
    return Examined(item, tagged, said, cues, day, project, bool(named), bool(log_project), intent)


def _is_first_hand(said: Attribution, cues: Cues) -> bool:
    """Tell whether a word of hearsay means none, as in German "soll bis Freitag abgeben"."""
    opens = said.personal and cues[Cue.HEARSAY] == 0 and cues.get(Cue.SHOULD) == FIRST_WORD
    return opens and Cue.DEADLINE in cues


def _speaker(item: Item, tagged: Tagged) -> Attribution:
    if item.role is Role.SCENARIO and not tagged.trust:
        return Attribution(Voice.AGENT, tagged.text, tagged.text, mentions_user=False)
    said = attribute(tagged.text)
    if said.voice is not Voice.AGENT:
        return said
    if tagged.trust is Trust.F1 or (item.role in _USERS_SECTIONS and not said.mentions_user):
        return spoken(tagged.text)
    if item.role is Role.REQUEST and (quotation(tagged.text) or not said.mentions_user):
        return _request(tagged.text) or said
    return said


def _request(text: str) -> Attribution | None:
    """Read a request that is in the user's words, rather than the agent's summary of it."""
    said = spoken(text, Voice.QUOTED)
    is_own = said.personal or said.text != text or read_typed(text).intent in _OWN_WORDS
    return said if is_own else None


def _cues(said: Attribution) -> Cues:
    """Return the cues of a claim. Those from around it count as standing at its very start."""
    around = _framing(said.frame)
    if said.preface:
        around |= _PREFACE_CUES.intersection(find_cues(said.preface))
    return dict.fromkeys(around, 0) | meant_cues(said.claim)


def meant_cues(text: str) -> Cues:
    """Return the cues of a text, without those that it only quotes: `mark it with "maybe"`."""
    cues, rest = find_cues(text), _QUOTED_WORDS.sub("x", text)
    if rest == text:
        return cues
    meant = find_cues(rest)
    return {cue: at for cue, at in cues.items() if cue in meant or cue not in _VOID_IN_QUOTES}


@lru_cache(256)
def _framing(frame: str) -> frozenset[Cue]:
    found = find_cues(frame)
    return frozenset([Cue.REMEMBER] if Cue.REMEMBER in found else _FRAME_CUES.intersection(found))


def _reconsidered(said: Attribution, cues: Cues, tagged: Tagged, day: date) -> Attribution:
    """Correct the speaker where "the user" is anyone who uses software, or owns a deadline."""
    text = tagged.text
    is_credited = said.frame or tagged.trust or said.voice in (Voice.AGENT, Voice.QUOTED)
    if Cue.SOFTWARE in cues and not (is_credited or _is_one_persons(text, cues, day)):
        return Attribution(Voice.AGENT, text, text, mentions_user=False)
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


_OF_LIFE = (Cue.PERSON, Cue.ANNIVERSARY, Cue.IDENTITY, Cue.LIFE, Cue.SENSITIVE)
_BARE_WORDS = 2  # "Catholic", "Cannot swim"
_OF_WORK = (Cue.WORK, Cue.TOOL, Cue.CRAFT, Cue.SOFTWARE)


def scoped(s: Examined, found: Verdict) -> Verdict:
    """Turn a verdict into the project's own, if the statement is about that project alone."""
    said = signs(s.said.text)
    is_local = Sign.HERE in said or bool(s.tagged.project)
    if found is tags.TOOL and not s.tagged.kind and _is_private(s):
        return tags.FACT  # every repository is told of the user's tools
    if s.tagged.is_global or (Sign.EVERYWHERE in said and not s.tagged.project):
        return found
    if not (is_local or s.in_project_log):
        return found
    names_section = found is tags.PREFERENCE or (found is tags.TOOL and _is_the_users(s))
    if names_section and s.tagged.kind and not is_local:
        return found
    if found is tags.PREFERENCE:
        return tags.CONVENTION if is_local else _scoped_rule(s)
    if found is tags.LESSON and not _is_personal(s):
        return tags.PROJECT_LESSON
    is_setting = found is tags.TIME_ZONE and s.cues.get(Cue.TIME_ZONE, 0) > FIRST_WORD + 1
    if (is_setting or found in (tags.FACT, tags.TOOL)) and not _is_personal(s):
        return tags.CONVENTION if is_local or not _tells_of_life(s) else found
    return tags.CONVENTION if found is tags.TASTE and _chooses_a_tool(s) else found


def is_private_errand(s: Examined) -> bool:
    """Tell whether a task is part of the user's life, even if they mention it in a project."""
    # A thing of daily life alone proves nothing: "the hotel search" may be the product.
    is_own_thing = Sign.MINE in signs(s.said.text) and is_everyday(s)
    is_private = phrases("reach", "private", "away").find(s.said.text) or (
        (s.has(Cue.SENSITIVE, Cue.PERSON) or is_own_thing) and not _is_technical(s)
    )
    return s.by_user and bool(is_private) and not s.names_project


def is_everyday(s: Examined) -> bool:
    """Tell whether a statement names a thing of daily or private life."""
    return bool(phrases("reach", "private", "everyday").find(s.said.text))


def _is_private(s: Examined) -> bool:
    return s.has(Cue.SENSITIVE) or bool(phrases("reach", "private").find(s.said.text))


def _scoped_rule(s: Examined) -> Verdict:
    """Tell a project's rule from a wish on how to serve the user, and from a habit of theirs."""
    said = signs(s.said.text)
    if Sign.CONDUCT in said or s.has(Cue.ADDRESS):
        return tags.PREFERENCE
    if _is_technical(s):
        return tags.CONVENTION
    if s.has(Cue.PREFERS, Cue.WANTS) and s.has(Cue.STYLE):
        return tags.PREFERENCE
    is_private = Sign.MINE in said and phrases("reach", "private").find(s.said.text)
    is_habit = _lacks_subject(s) and not (s.is_order or s.intent or s.has(Cue.PREFERS, Cue.WANTS))
    return tags.FACT if is_private or is_habit else tags.CONVENTION


def _tells_of_life(s: Examined) -> bool:
    """Tell whether a fact that names nobody is the user's, as "Drives a red Fiat" is."""
    is_bare = _lacks_subject(s) or word_count(s.said.text) <= _BARE_WORDS
    return (is_bare or is_everyday(s)) and not _is_technical(s)


def _chooses_a_tool(s: Examined) -> bool:
    """Tell whether typed words only pick a name, as "I prefer polars over pandas" does."""
    picks = s.intent and speaker_pattern("picks_a_name").fullmatch(lowered(s.said.text))
    return bool(picks) and not (is_everyday(s) or s.has(*_OF_LIFE, Cue.FACT))


def _is_technical(s: Examined) -> bool:
    text = s.said.text
    has_word = s.has(*_OF_WORK) or phrases("reach", "technical").find(text)
    return bool(s.names_project or has_word or CODE.search(text))


def _lacks_subject(s: Examined) -> bool:
    """Tell whether a statement opens with its verb. In memory, such a line is about the user."""
    text = s.said.text  # a German noun shows by its capital
    return bool(speaker_pattern("opens_with_verb").match(text[:1].lower() + text[1:]))


def _is_the_users(s: Examined) -> bool:
    """Tell whether a statement leaves out the user as its subject, as "Uses Neovim" does."""
    return bool(speaker_pattern("implied_subject").match(lowered(s.said.text)))


def _is_personal(s: Examined) -> bool:
    """Tell whether a fact is about the user, their people or their own machine."""
    # "Uses yarn" names nobody, so its subject may as well be the project.
    is_unnamed = s.said.voice is Voice.REPORTED and not s.said.frame and _is_the_users(s)
    is_subject = s.said.personal and not (is_unnamed and (s.tagged.project or _is_technical(s)))
    is_owned = is_subject or s.said.voice is Voice.OWNER or Sign.MINE in signs(s.said.text)
    is_private = phrases("reach", "private", "away").find(s.said.text)
    return is_owned or bool(is_private) or s.has(*_OF_LIFE)
