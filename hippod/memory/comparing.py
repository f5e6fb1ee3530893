"""Compare entries: find those near a line, and tell which repeat, change or contradict it."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from hippod.base.model import GENERAL, Place, Section, is_manual_id
from hippod.lang.dates import first_date
from hippod.lang.text import bare, fold
from hippod.lang.words import has_chinese
from hippod.markdown.entries import Entry
from hippod.markdown.inline import find_links
from hippod.match.relation import Claim, Relation, relate, shared_content
from hippod.match.todos import are_one
from hippod.memory.operations import Record, Reword
from hippod.memory.reach import Reach
from hippod.memory.sources import REMEMBER_TOPIC, common_state, in_step, project_key, twin_id
from hippod.memory.view import (
    Memory,
    is_compared,
    is_durable,
    is_guess,
    is_open_to_agents,
    is_task,
    is_users,
)
from hippod.vault.receipts import Happened

_LEAST_COSINE = 0.3  # below it, two lines are about different things
# Shares of content words. In a section that the agent updated itself, little overlap is enough:
# a paraphrase beside its line is worse than a miss.
_ALIKE_IN_SECTION = 0.2
_ALIKE = 0.5
CLASHES = (Relation.REPLACES, Relation.CONFLICT)


def relation_of(old: Entry, new: Entry) -> Relation:
    """Tell what the new entry does to the old one. Filing and the review both ask here."""
    relation = relate(_claim(old), _claim(new))
    if relation is Relation.REPLACES and _may_be_two_appointments(old, new):
        relation = Relation.CONFLICT
    return Relation.DISTINCT if relation in CLASHES and _is_exception(old, new) else relation


def comparable(first: Entry, second: Entry) -> bool:
    """Tell whether two entries may be compared.

    Those of two projects may not, nor a deadline with its twin in To-dos, nor a mood with a fact.
    """
    if first.id == second.id or differ(first.target.project, second.target.project):
        return False
    if is_task(first) and is_task(second):
        return first.target.place is second.target.place
    return (first.target.section is Section.MOOD) == (second.target.section is Section.MOOD)


def can_conflict(first: Entry, second: Entry) -> bool:
    """Tell whether a difference would be a contradiction, as it is not for guesses or moods."""
    if is_task(first) and is_task(second):
        # Once the first date has passed, the same task with a later one is its next round.
        return bool(first.due and second.due and first.due >= (second.day or first.due))
    return _is_asserted(first) and _is_asserted(second)


def related_entries(
    memory: Memory, new: Entry, home: str | None, said_in: str | None = None
) -> dict[Entry, Relation]:
    """Relate a line to those near it. `home` is its project, and `said_in` that of its log.

    A line for everywhere meets those of a project only if it names the project.
    """
    is_for_everywhere = is_durable(new.target.place) and not _names_project(new.text, said_in)
    related = {}
    for old in memory.near(new.text, None if is_for_everywhere else home or said_in):
        if comparable(old, new) and not differ(project_of(memory, old), home):
            related[old] = relation_of(old, new)
    return related


def repeated_among(related: dict[Entry, Relation]) -> Entry | None:
    """Return the entry that says the same. A task that is ticked off may well come up again."""
    for old, relation in related.items():
        if relation is Relation.SAME and not (is_task(old) and old.done):
            return old
    return None


def same_entry(memory: Memory, entry: Entry) -> Entry | None:
    """Return another entry in memory that says the same as this one, if there is any."""
    return repeated_among(related_entries(memory, entry, entry.target.project))


def differ(first: str | None, second: str | None) -> bool:
    """Tell whether these are two projects, rather than one, or one and none."""
    return bool(first and second) and first != second and bare(first or "") != bare(second or "")


def project_of(memory: Memory, entry: Entry) -> str | None:
    """Return an entry's project. That of a deadline is the one whose To-dos have its twin."""
    if entry.target.section is Section.NEXT_STEPS and entry.due:
        entry = memory.get(twin_id(entry.id)) or entry
    return entry.target.project


def with_twin(memory: Memory, entry: Entry) -> list[Entry]:
    """Return a deadline's line in Next steps and its twin among the To-dos, given either."""
    if not entry.due:
        return [entry]
    steps = memory.file(Place.SHORT_TERM).entries()
    first = next((e for e in steps if twin_id(e.id) == entry.id and memory.owns(e)), entry)
    twin = memory.get(twin_id(first.id))
    return [first, twin] if twin and memory.owns(twin) else [first]


def follow_twins(memory: Memory) -> Iterator[Reword | Record]:
    """Give hippod's line of a deadline the date or the tick that a person gave its other line."""
    for first in memory.entries_of(None, [Section.NEXT_STEPS]):
        twin = memory.get(twin_id(first.id))
        if twin is None or first.barred or twin.barred:
            continue
        for line, wanted in zip((first, twin), in_step(memory.ledger, first, twin), strict=True):
            if common_state(line) == common_state(wanted):
                continue
            if memory.owns(line):
                yield Reword(wanted)
                yield Record(Happened.FOLLOWED, first.id, common_state(wanted))
            elif wanted.done and not memory.ledger.latest(line.id, Happened.REPORTED_DONE):
                yield Record(Happened.REPORTED_DONE, line.id)


def belongs_elsewhere(memory: Memory, entry_id: str, project: str | None) -> bool:
    """Tell whether an entry, present or gone, is known to be another project's."""
    if project is None:
        return False
    if entry := memory.get(entry_id):
        return differ(project_of(memory, entry), project)
    filed = memory.ledger.latest(entry_id, Happened.FILED)
    # A log that leaves its project unsaid may well speak of the one where the line was deleted.
    if filed is None or not filed.project_key or project == GENERAL:
        return False
    others = (name for name in memory.projects() if differ(name, project))
    return filed.project_key in map(project_key, others)


def is_on_timeline(memory: Memory, entry: Entry) -> bool:
    """Tell whether someone has put the entry's log on the Timeline by hand."""
    by_hand = memory.file(Place.SHORT_TERM).by_others()
    lines = (other for other in by_hand if other.target.section is Section.TIMELINE)
    return any(_is_about_its_log(other, entry) for other in lines)


def is_paraphrased(memory: Memory, entry: Entry) -> bool:
    """Tell whether a hand-written line of short-term memory says the same in other words."""
    by_hand = memory.file(Place.SHORT_TERM).by_others()
    if not any(_is_about_its_log(other, entry) for other in by_hand):
        return False
    for other in by_hand:
        is_of_another_log = other.day and not _is_about_its_log(other, entry)
        if other.target.section is Section.TIMELINE or is_of_another_log:
            continue
        beside = other.target.section is entry.target.section and not is_users(entry)
        if shared_content(other.text, entry.text) >= (_ALIKE_IN_SECTION if beside else _ALIKE):
            return bare(other.text) != bare(entry.text)  # the same words gain a source instead
    return False


def nearest(memory: Memory, reach: Reach, text: str, limit: int) -> list[Entry]:
    """Return the entries within reach that a text may repeat or change, the nearest first."""
    return nearest_to_each(memory, reach, [text], limit)[0]


def nearest_to_each(
    memory: Memory, reach: Reach, texts: Sequence[str], limit: int
) -> list[list[Entry]]:
    """Return each text's nearest entries: by meaning and by words in turn, or by words alone."""
    projects: Sequence[str | None] = memory.projects() if reach.every_project else [reach.project]
    homes = list(dict.fromkeys([*projects, GENERAL]))
    by_meaning: list[list[Entry]] = [[] for _ in texts]
    if memory.ws.meaning.choice().model:
        entries: list[Entry] = []
        for home in dict.fromkeys([None, *homes]):
            entries += filter(is_compared, memory.entries_of(home))
        by_meaning = near_in_meaning(memory, texts, _shown(entries, reach), limit, _LEAST_COSINE)
    found = []
    for text, alike in zip(texts, by_meaning, strict=True):
        by_words = _shown([entry for home in homes for entry in memory.near(text, home)], reach)
        by_words.sort(key=lambda entry: -shared_content(entry.text, text))
        in_turn = filter(None, chain.from_iterable(zip_longest(alike, by_words)))
        found.append(list({entry.id: entry for entry in in_turn}.values())[:limit])
    return found


def near_in_meaning(
    memory: Memory, texts: Sequence[str], entries: Sequence[Entry], limit: int, least: float
) -> list[list[Entry]]:
    """Return for each text the entries that are nearest in meaning, down to a cosine of `least`."""
    found = []
    for cosines in memory.ws.meaning.pair(list(texts), [entry.text for entry in entries], limit):
        ranked = sorted((-cosine, place) for place, cosine in cosines.items() if cosine >= least)
        found.append([entries[place] for _, place in ranked])
    return found


def _claim(entry: Entry) -> Claim:
    return Claim(entry.text, is_task(entry), entry.due, is_guess(entry), is_users(entry))


def _is_asserted(entry: Entry) -> bool:
    """Tell whether an entry states a fact that another could contradict."""
    if is_guess(entry) or entry.target.section in (Section.MOOD, Section.STATUS):
        return False
    by_hand = is_manual_id(entry.id) and not is_task(entry)
    return is_users(entry) or by_hand or is_durable(entry.target.place)


def _may_be_two_appointments(old: Entry, new: Entry) -> bool:
    """Tell whether one session gives a task of the user's two dates, as for two dentist visits."""
    is_one_session = old.links == new.links and REMEMBER_TOPIC not in "".join(old.links)
    return is_one_session and is_users(old) and is_task(old) and are_one(old.text, new.text)


def _is_exception(first: Entry, second: Entry) -> bool:
    """Tell whether one is a project's line, and the other how things are done everywhere else.

    "This repo uses yarn" does not contradict "Prefers npm".
    """
    own, usual = (first, second) if first.target.project else (second, first)
    if own.target.project in (None, GENERAL) or not is_durable(usual.target.place):
        return False
    is_fact = (usual.target.place, usual.target.section) == (Place.LONG_TERM, Section.FACTS)
    return not is_fact and not _names_project(usual.text, own.target.project)


def _names_project(text: str, project: str | None) -> bool:
    if not project:
        return False
    edge = "" if has_chinese(text) else " "
    return f"{edge}{bare(project)}{edge}" in f" {bare(text)} "


def _is_about_its_log(other: Entry, entry: Entry) -> bool:
    """Tell whether a line is about the entry's log, by its link or else by its date."""
    theirs, ours = _linked_names(other), _linked_names(entry)
    dated_links = any(first_date(name) for name in theirs)
    return bool(theirs & ours) or (other.day == entry.day and not dated_links)


def _linked_names(entry: Entry) -> set[str]:
    links = find_links(" ".join(entry.links))
    return {fold(link.note).rpartition("/")[2].removesuffix(".md") for link in links}


def _shown(entries: Sequence[Entry], reach: Reach) -> list[Entry]:
    """Keep what is within reach, with each entry and each deadline once."""
    kept = {e.id: e for e in entries if is_open_to_agents(e) and reach.admits(e)}
    twins = {twin_id(entry.id) for entry in kept.values() if entry.due}
    return [entry for entry in kept.values() if entry.id not in twins]
