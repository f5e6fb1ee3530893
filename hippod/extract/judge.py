"""Give an examined item its verdict.

`judge` takes three steps: it refuses what nobody's word can bring into memory, finds the kind of
the item by its tags or by the rules for its speaker, and asks whether it is for one project alone.
"""

import re
from functools import lru_cache

from hippod.base.model import HIPPOD_ID, Place, Section, Trust
from hippod.extract.agent_rules import agents_verdict, if_whole, open_point
from hippod.extract.cues import DOUBTS, Cue, Role, find_cues
from hippod.extract.examining import Examined, meant_cues
from hippod.extract.lines import mentions_user, speaker_pattern
from hippod.extract.scope import DURABLE, is_everyday, scoped
from hippod.extract.speakers import Voice, attribute, has_given_name
from hippod.extract.tags import Verdict
from hippod.extract.typed import Intent, read_typed
from hippod.extract.user_rules import users_verdict
from hippod.lang.phrases import FIRST_WORD

_ENTRY_OF_HIPPOD = re.compile(rf"\^{HIPPOD_ID}\b|· F[012] · ")
_ATTRIBUTE_WORDS = 2  # in "her sick old mother", the matter comes before the person

# What an agent may file on its own word, and as what. Its other tagged lines are guesses.
_AGENTS_KINDS = {
    Verdict.DECISION: Verdict.DECISION,
    Verdict.CONVENTION: Verdict.CONVENTION,
    Verdict.LESSON: Verdict.PROJECT_LESSON,
    Verdict.TASK: Verdict.TASK,
    Verdict.GOAL: Verdict.GOAL,
    Verdict.STATUS: Verdict.STATUS,
}
# A preference or a lesson may have a condition. A fact with one is not yet a fact.
_FACTS = (Verdict.IDENTITY, Verdict.FACT, Verdict.TOOL, Verdict.TIME_ZONE)

_HEDGES = frozenset({Cue.HEDGE, Cue.MAYBE})
_NO_STATEMENT = (Cue.ASKS, Cue.WANTS, Cue.QUESTION, Cue.NOW, Cue.POINTING, Cue.FINISHED, Cue.INSULT)
_OF_A_RULE = (Cue.STANDING, Cue.RULE, Cue.STYLE, Cue.ADDRESS, Cue.PREFERS, Cue.SHOULD)
_OF_A_LESSON = (Cue.WORK, Cue.TOOL, Cue.SOFTWARE, Cue.CAUSE)
_THINGS = (Cue.TOOL, Cue.STYLE, Cue.WORK, Cue.HABIT)
_ABUSED_THINGS = (Cue.TOOL, Cue.STYLE, Cue.WORK, Cue.DECIDED)


def judge(item: Examined) -> Verdict:
    """Return the verdict on an item of a log."""
    return _refusal(item) or scoped(item, _kind(item))


def judge_confirmed(item: Examined) -> Verdict:
    """Return the verdict on a confirmed guess: it goes somewhere, and never to the guesses."""
    return scoped(item, item.tagged.kind or _confirmed_kind(item))


def is_agents_kind(kind: Verdict | None) -> bool:
    """Tell whether an agent may file a line of this kind on its own word."""
    return kind in _AGENTS_KINDS


def credits_the_user(text: str) -> bool:
    """Tell whether a line reports what the user said, chose or wants, unlike "The user table…"."""
    said = attribute(text)
    cues = find_cues(said.claim)
    wills = FIRST_WORD in map(cues.get, (Cue.DECIDED, Cue.PREFERS, Cue.WANTS))
    return said.voice is not Voice.AGENT and not said.doubtful and bool(said.frame or wills)


def _refusal(item: Examined) -> Verdict | None:
    """Say why an item stays in the log whoever said it, or return None."""
    is_echo = item.role is Role.ECHO or _ENTRY_OF_HIPPOD.search(item.text)
    if is_echo or (item.has(Cue.ECHO) and not item.tagged.remember):
        return Verdict.ECHO
    if item.has(Cue.INSULT, Cue.ANGER) and _is_outburst(item):
        return Verdict.OUTBURST
    if item.has(Cue.SENSITIVE) and _concerns_another(item) and not _asks_to_remember(item):
        return Verdict.PRIVATE_MATTER
    return None


def _asks_to_remember(item: Examined) -> bool:
    if item.intent:
        return item.intent is Intent.REMEMBER
    return item.tagged.remember or (item.by_user and item.has(Cue.REMEMBER))


def _is_outburst(item: Examined) -> bool:
    """Tell whether anger or an insult is aimed at a person, rather than at a thing."""
    if item.has(Cue.ADDRESS, Cue.STYLE) and not item.has(Cue.INSULT):
        return False
    if not item.has(Cue.INSULT) and item.precedes(Cue.PERSON, Cue.ANGER):
        return False  # the other person is not its target
    is_abuse = item.by_user and item.has(Cue.INSULT) and not item.has(*_ABUSED_THINGS)
    return is_abuse or item.has(Cue.PERSON, Cue.CLIENT) or _names_someone(item)


def _concerns_another(item: Examined) -> bool:
    """Tell whether a private matter is another person's, which "add a salary column" is not."""
    if item.said.personal:
        position = item.cues.get(Cue.PERSON)
        return position is not None and position <= item.cues[Cue.SENSITIVE] + _ATTRIBUTE_WORDS
    if not item.said.mentions_user and item.has(Cue.WORK, Cue.SOFTWARE):
        return _names_someone(item)
    is_told = item.said.voice in (Voice.REPORTED, Voice.QUOTED) and item.said.frame
    return (
        item.has(Cue.PERSON, Cue.CLIENT)
        or _names_someone(item)
        or bool(is_told and item.opens_with_name)
    )


def _names_someone(item: Examined) -> bool:
    """Tell whether a capitalised word that is no thing or project stands where a person would."""
    if item.has(Cue.ANGER) and has_given_name(item.said.claim):
        return True
    for match in speaker_pattern("name").finditer(item.said.claim):
        is_project = item.project and item.project in match[0]
        if not is_project and find_cues(match[0]).keys().isdisjoint(_THINGS):
            return True
    return False


def _kind(item: Examined) -> Verdict:
    """Find the kind of an item. Tags come first, then doubt, and last the speaker's rules."""
    tagged = item.tagged
    if tagged.trust is Trust.F0:
        return Verdict.GUESS
    if tagged.is_firm or (is_agents_kind(tagged.kind) and not (item.by_user or item.doubted)):
        return _tagged_kind(item)
    if item.role is Role.QUESTION and not tagged.trust:
        return open_point(item)
    if item.by_user:
        return _hedged_kind(item) if item.doubted else _stated_kind(item)
    return Verdict.GUESS if tagged.kind or tagged.remember else agents_verdict(item)


def _tagged_kind(item: Examined) -> Verdict:
    """Find the kind of an item whose tags say that it is meant for memory."""
    tagged = item.tagged
    kind = tagged.kind or (Verdict.TASK if tagged.due else None)
    if kind is Verdict.TASK and item.done:
        return Verdict.FINISHED
    if not item.by_user:
        return _AGENTS_KINDS.get(kind, Verdict.GUESS) if kind else Verdict.GUESS
    if kind is None:
        return _remembered_kind(item)
    if kind is Verdict.CONVENTION and tagged.is_global:
        return Verdict.PREFERENCE
    if kind is Verdict.PREFERENCE and is_everyday(item) and users_verdict(item) is Verdict.TASTE:
        return Verdict.TASTE  # the same heading, but in the file that no repository is given
    if tagged.due and kind.place is not Place.PROJECT:
        return Verdict.TASK  # only a task has a day on which it is over
    return kind


def _remembered_kind(item: Examined) -> Verdict:
    """Find a place for what the user wants kept. An order that is to be kept is a rule."""
    found = users_verdict(item)
    is_passing = found is Verdict.MOOD and item.has(Cue.STYLE)  # "is tired of long answers"
    if _is_firm(found) and not is_passing:
        return found
    is_wish = item.is_order or item.has(Cue.ASKS, Cue.WANTS)
    is_rule = item.has(*_OF_A_RULE) and not item.has(Cue.STATE)
    return Verdict.PREFERENCE if is_wish or is_rule else Verdict.FACT


def _confirmed_kind(item: Examined) -> Verdict:
    """Find a place for a confirmed guess. One about the work, not the user, is a lesson."""
    said, found = item.said, users_verdict(item)
    if said.voice is Voice.QUOTED and read_typed(said.words)[0] is Intent.DOUBTFUL:
        return Verdict.PREFERENCE
    is_the_users = said.personal or said.frame or said.text != said.claim
    if not is_the_users and found not in (Verdict.TOOL, Verdict.TASK, Verdict.DECISION):
        is_lesson = item.has(*_OF_A_LESSON) or "`" in item.tagged.text
        if is_lesson and not item.has(Cue.FACT):
            return Verdict.LESSON
    return found if _is_firm(found) else Verdict.FACT


def _is_firm(found: Verdict) -> bool:
    return found.place is not None and found.section is not Section.TO_CONFIRM


def _hedged_kind(item: Examined) -> Verdict:
    """Take a hedged line of the user's for a guess, unless it is an order or thinking aloud."""
    if item.tagged.remember:
        return Verdict.GUESS
    if item.intent in (Intent.PASSING, Intent.NEWS, Intent.DOUBTFUL):
        return Verdict.THINKING_ALOUD
    if all(item.precedes(Cue.ASKS, doubt) for doubt in DOUBTS):
        return Verdict.UNSURE_REQUEST
    return if_whole(item, Verdict.GUESS)


def _stated_kind(item: Examined) -> Verdict:
    """Find the kind of what the user stated. If no rule knows it, a level makes it a fact."""
    tagged = item.tagged
    found = tagged.kind or users_verdict(item)
    if found.place in DURABLE and not tagged.trust and _is_cast_into_doubt(item, found):
        return Verdict.GUESS
    if found is Verdict.TASK and item.done:
        return Verdict.FINISHED
    if found.place:
        return found
    if tagged.remember or (_asks_to_remember(item) and not item.has(Cue.QUESTION, Cue.POINTING)):
        return Verdict.FACT
    is_statement = not (item.is_order or item.is_about_another or item.has(*_NO_STATEMENT))
    return Verdict.FACT if tagged.trust and is_statement else found


def _is_cast_into_doubt(item: Examined, found: Verdict) -> bool:
    """Tell whether the whole line, or the one above it, hedges what would be a lasting entry."""
    line = item.said.text if item.intent else item.tagged.text
    cues = meant_cues(line) if found is Verdict.PREFERENCE else find_cues(line)
    is_conditional = Cue.CONDITION in cues and found in _FACTS and not item.tagged.kind
    return is_conditional or not _HEDGES.isdisjoint(cues) or _casts_doubt(item.above)


@lru_cache(256)
def _casts_doubt(above: str) -> bool:
    """Tell whether a parent line hedges its list. "The user said:" is no hearsay."""
    doubts = _HEDGES if mentions_user(above) else DOUBTS
    return not doubts.isdisjoint(find_cues(above))
