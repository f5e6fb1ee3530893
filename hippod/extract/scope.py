"""Tell whether a statement belongs to one project, to all of the user's work, or to their life.

What is said in a repository is that project's, unless it is about the user or their people.
"""

from hippod.base.model import Place
from hippod.extract.cues import Cue, Sign, signs
from hippod.extract.examining import Examined
from hippod.extract.lines import speaker_pattern, word_count
from hippod.extract.speakers import Voice, has_given_name
from hippod.extract.tags import Verdict
from hippod.extract.typed import CODE, Intent
from hippod.lang.phrases import FIRST_WORD, phrases
from hippod.lang.words import lowered

DURABLE = (Place.PROFILE, Place.LONG_TERM)

_BARE_WORDS = 2  # "Catholic", "Cannot swim"
_SUBJECT_ENDS = FIRST_WORD + 4  # "The user's staging database"
_OF_A_PERSON = (Cue.IDENTITY, Cue.LIFE)  # but a service too "moved to" or "lives in" somewhere
_OF_PRIVATE_LIFE = (Cue.ANNIVERSARY, Cue.SENSITIVE)
_OF_WORK = (Cue.WORK, Cue.TOOL, Cue.CRAFT, Cue.SOFTWARE)


def scoped(item: Examined, found: Verdict) -> Verdict:
    """Turn a verdict into the project's own, if the item is about that project alone."""
    if found.place not in DURABLE:
        return found
    tagged, said = item.tagged, signs(item.said.text)
    is_private = item.has(Cue.SENSITIVE) or _names(item, "private")
    if found is Verdict.TOOL and not tagged.kind and is_private:
        found = Verdict.FACT  # every repository is told of the user's tools
    if tagged.is_global or (Sign.EVERYWHERE in said and not tagged.project):
        return found
    if Sign.HERE in said or tagged.project:
        if found is Verdict.PREFERENCE:
            return Verdict.CONVENTION
        return _in_project(item, found, is_named=True)
    if not item.in_project_log:
        return found
    if found is Verdict.PREFERENCE:
        return found if tagged.kind else _scoped_rule(item)
    if found is Verdict.TOOL and _names_nobody(item):
        return found if tagged.kind or Sign.MINE in said else Verdict.CONVENTION
    return _in_project(item, found, is_named=False)


def is_private_errand(item: Examined) -> bool:
    """Tell whether a task is part of the user's life, even if it is mentioned in a project."""
    if item.names_project or not (item.by_user or item.tagged.kind):
        return False
    # A thing of daily life alone proves nothing: "the hotel search" may be the product.
    is_own = Sign.MINE in signs(item.said.text) or item.intent is Intent.NEWS
    is_own_thing = is_own and is_everyday(item)
    is_errand = is_own_thing or item.has(Cue.PERSON) or _names(item, "errand")
    return _is_private(item) or (is_errand and not _is_technical(item))


def is_everyday(item: Examined) -> bool:
    """Tell whether a statement names a thing of daily or private life."""
    return _names(item, "private", "everyday")


def _in_project(item: Examined, found: Verdict, *, is_named: bool) -> Verdict:
    """Give a project the lessons and facts that are not personal, and the choices of tools.

    `is_named` says that the item itself ties the statement to the project.
    """
    if found is Verdict.TASTE:
        return Verdict.CONVENTION if _chooses_a_tool(item) else found
    if _is_about_the_user(item) or _is_about_their_people(item) or _is_private(item):
        return found
    if found is Verdict.LESSON:
        return Verdict.PROJECT_LESSON
    is_setting = found is Verdict.TIME_ZONE and item.cues.get(Cue.TIME_ZONE, 0) > FIRST_WORD + 1
    is_misread = found is Verdict.IDENTITY and not item.tagged.kind and _is_of_the_work(item)
    is_fact = is_setting or is_misread or found in (Verdict.FACT, Verdict.TOOL)
    return Verdict.CONVENTION if is_fact and (is_named or not _tells_of_life(item)) else found


def _scoped_rule(item: Examined) -> Verdict:
    """Tell a project's rule from a wish on how to serve the user, and from a habit of theirs."""
    said = signs(item.said.text)
    if Sign.CONDUCT in said or item.has(Cue.ADDRESS):
        return Verdict.PREFERENCE
    if _is_technical(item):
        return Verdict.CONVENTION
    if item.has(Cue.PREFERS, Cue.WANTS) and item.has(Cue.STYLE):
        return Verdict.PREFERENCE
    is_private = Sign.MINE in said and _names(item, "private")
    is_habit = _lacks_subject(item) and not (
        item.is_order or item.intent or item.has(Cue.PREFERS, Cue.WANTS)
    )
    return Verdict.FACT if is_private or is_habit else Verdict.CONVENTION


def _is_about_the_user(item: Examined) -> bool:
    """Tell whether the user or a thing of theirs is the subject, unlike "my staging database"."""
    said = item.said
    if said.personal:
        if _names_nobody(item):
            return not (item.tagged.project or _is_technical(item))
        return not (said.doubtful and _opens_with_the_work(item))  # "User IDs are UUIDs"
    is_owned = said.voice is Voice.OWNER or Sign.MINE in signs(said.text)
    return is_owned and not _opens_with_the_work(item)


def _names_nobody(item: Examined) -> bool:
    """Tell whether the subject is left out, as in "Uses Tailwind". It may be the project."""
    return item.said.voice is Voice.REPORTED and not item.said.frame and item.implies_the_user


def _is_about_their_people(item: Examined) -> bool:
    """Tell "Anna moved to Graz" and "We moved to Graz" from "Search moved to Algolia"."""
    if _is_of_the_work(item):
        return False
    if item.has(Cue.PERSON):
        return not _is_technical(item)
    starts = [item.cues[cue] for cue in _OF_A_PERSON if cue in item.cues]
    is_someone = _names(item, "we") or has_given_name(item.said.text)
    return bool(starts) and (is_someone or min(starts) <= FIRST_WORD) and not item.has(Cue.TOOL)


def _is_private(item: Examined) -> bool:
    """Tell a private matter from work that has a word for one, as "the salary column" has."""
    if not (_names(item, "private", "away") or item.has(*_OF_PRIVATE_LIFE)):
        return False
    is_users = item.said.personal or Sign.MINE in signs(item.said.text) or _lacks_subject(item)
    is_anothers = item.has(Cue.PERSON, Cue.CLIENT) or has_given_name(item.said.text)
    return is_users or is_anothers or not _is_of_the_work(item)


def _tells_of_life(item: Examined) -> bool:
    """Tell whether a fact that names nobody is the user's, as "Drives a red Fiat" is."""
    is_bare = _lacks_subject(item) or word_count(item.said.text) <= _BARE_WORDS
    return (is_bare or is_everyday(item)) and not _is_technical(item)


def _chooses_a_tool(item: Examined) -> bool:
    """Tell whether typed words only pick a name, as "I prefer polars over pandas" does."""
    picks = item.intent and speaker_pattern("picks_a_name").fullmatch(lowered(item.said.text))
    is_of_life = item.has(*_OF_A_PERSON, *_OF_PRIVATE_LIFE, Cue.PERSON, Cue.FACT)
    return bool(picks) and not (is_everyday(item) or is_of_life)


def _is_technical(item: Examined) -> bool:
    """Tell whether any word may be about the work. "Test" and "problem" may also be a doctor's."""
    return item.has(*_OF_WORK) or _is_of_the_work(item)


def _is_of_the_work(item: Examined) -> bool:
    """Tell whether a statement has code, or a word that only software and its business use."""
    return bool(item.names_project or _names(item, "technical") or CODE.search(item.said.text))


def _opens_with_the_work(item: Examined) -> bool:
    found = phrases("reach", "technical").find(item.said.text)
    return any(start <= _SUBJECT_ENDS for start in found.values())


def _lacks_subject(item: Examined) -> bool:
    """Tell whether a statement opens with its verb. In memory, such a line is about the user."""
    text = item.said.text  # a German noun shows by its capital
    return bool(speaker_pattern("opens_with_verb").match(text[:1].lower() + text[1:]))


def _names(item: Examined, *lists: str) -> bool:
    """Tell whether a statement has a phrase from these lists of `reach.toml`."""
    return bool(phrases("reach", *lists).find(item.said.text))
