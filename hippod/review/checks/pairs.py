"""Find duplicates, contradictions and overtaken lines among the entries, and settle them."""

from collections.abc import Iterator
from datetime import date

from msgspec.structs import replace

from hippod.base.model import MAX_ENTRY_CHARS, EntryId, is_manual_id
from hippod.lang.text import short_hash, shorten
from hippod.markdown.entries import Entry
from hippod.match.relation import Relation
from hippod.memory.comparing import (
    can_conflict,
    comparable,
    differ,
    near_in_meaning,
    project_of,
    relation_of,
    with_twin,
)
from hippod.memory.doubts import LaterWords, later_words
from hippod.memory.effects import bring_back
from hippod.memory.operations import Close, Dispute, Merge, Operation, Record, Replace, Retire
from hippod.memory.sources import twin_id
from hippod.memory.view import Memory, is_compared, is_durable, is_guess, is_task
from hippod.review.checks import Check, Question, Survey
from hippod.vault.receipts import Happened, Reason

_NEIGHBOURS = 4  # an entry itself and the three that are nearest in meaning
_LEAST_COSINE = 0.5


def _dispute_marks(survey: Survey) -> Iterator[Operation]:
    """Mark both sides of each open contradiction and what is likely overtaken, and no others."""
    memory, disputed = survey.memory, set()
    for question in _conflicts(survey):
        if question.is_open(memory):
            disputed |= {entry.id for entry in question.entries}
    for entry, words in _doubted(survey):
        if words.is_likely:
            disputed |= {line.id for line in with_twin(memory, entry)}
    for entry in memory.entries():
        if entry.disputed != (entry.id in disputed):
            yield Dispute(entry.id, entry.id in disputed)


def _conflicts(survey: Survey) -> Iterator[Question]:
    for old, new in _pairs(survey, Relation.CONFLICT):
        # Bringing a side back makes it a new question, or both would stand there unmarked.
        restored = _times_restored(survey.memory, old) + _times_restored(survey.memory, new)
        yield Question(CONFLICT, (old, new), salt=str(restored or ""))


CONFLICT = Check(
    "conflict", _conflicts, ("first", "second", "both"), rank=60, follow_up=_dispute_marks
)


def _doubted(survey: Survey) -> Iterator[tuple[Entry, LaterWords]]:
    """Yield the entries that later words cast doubt on, unless a conflict is about just that."""
    entries: dict[str, Entry] = {entry.id: entry for entry in survey.entries()}
    found = later_words(survey.ws, entries.values())
    conflicts = _pairs(survey, Relation.CONFLICT) if found else []
    pairs = {frozenset((old.id, new.id)) for old, new in conflicts}
    twins = set(map(twin_id, found))
    for key, words in sorted(found.items(), key=lambda doubt: not doubt[1].is_likely):
        if frozenset((key, words.filed_as)) not in pairs and key not in twins:
            yield entries[key], words


def _overtaken(survey: Survey) -> Iterator[Question]:
    for entry, words in _doubted(survey):
        quoted = survey.ws.say("note.quoted", text=shorten(words.text, MAX_ENTRY_CHARS))
        salt, heir = short_hash(words.text), (words.filed_as,)
        yield Question(
            OVERTAKEN, (entry,), quoted, salt, heir, quoted_from=(words.path, words.line)
        )


def _settle_doubt(memory: Memory, question: Question, choice: str) -> Iterator[Operation]:
    entry, heir = question.entries[0], memory.get(question.data[0])
    if choice == "true":
        yield from (Record(Happened.UPHELD, line.id) for line in with_twin(memory, entry))
    elif is_task(entry):
        yield Close(entry.id)
    elif heir and not is_guess(heir):
        yield Replace(entry.id, by=heir.id)
    else:
        yield Retire(entry.id, Reason.ASKED)


OVERTAKEN = Check(
    "overtaken", _overtaken, ("retire", "true"), _settle_doubt, rank=65, one_per_entry=True
)


def _back_again(survey: Survey) -> Iterator[Question]:
    """Ask about the hand-written lines that were replaced, since hippod may not take them out."""
    by_hand = {entry.id: entry for entry in survey.entries() if is_manual_id(entry.id)}
    for event in survey.memory.ledger.still_replaced([*by_hand]):
        times = str(len(survey.memory.ledger.history(event.entry)))
        yield Question(BACK_AGAIN, (by_hand[EntryId(event.entry)],), "", times, (event.successor,))


def _settle_return(memory: Memory, question: Question, choice: str) -> Iterator[Operation]:
    if choice == "restore":
        yield from bring_back(memory, question.entries[0].id)
    else:
        yield Replace(question.entries[0].id, by=EntryId(question.data[0]))


BACK_AGAIN = Check("back_again", _back_again, ("retire", "restore"), _settle_return, rank=50)


def _duplicates(survey: Survey) -> Iterator[Question]:
    for pair in _pairs(survey, Relation.SAME, Relation.SIMILAR):
        yield Question(DUPLICATE, pair)


def _merge(_memory: Memory, question: Question, choice: str) -> Iterator[Operation]:
    if choice == "merge":
        survivor, other = _survivor_first(*question.entries)
        yield Merge(survivor.id, other.id)


def _merge_certain_ones(survey: Survey) -> Iterator[Operation]:
    memory = survey.memory
    for pair in _pairs(survey, Relation.SAME):
        survivor, other = _survivor_first(*pair)
        both_there = memory.get(survivor.id) and memory.get(other.id)
        if both_there and memory.owns(other) and not _times_restored(memory, other):
            yield Merge(survivor.id, other.id)


DUPLICATE = Check(
    "duplicate", _duplicates, ("merge", "both"), _merge, rank=140, tidy=_merge_certain_ones
)


def _times_restored(memory: Memory, entry: Entry) -> int:
    """Count how often the user has picked this very entry to be brought back."""
    history = memory.ledger.history(entry.id)
    return sum(event.what is Happened.RESTORED and not event.cause for event in history)


def _survivor_first(old: Entry, new: Entry) -> tuple[Entry, Entry]:
    """Let the older survive a merge, unless the newer is surer, more lasting or has details."""

    def standing(entry: Entry) -> tuple[bool, bool, bool]:
        return not is_guess(entry), is_durable(entry.target.place), entry.has_children

    return (new, old) if standing(new) > standing(old) else (old, new)


def _pairs(survey: Survey, *wanted: Relation) -> list[tuple[Entry, Entry]]:
    """Return the pairs of entries that are related in one of these ways, the older one first."""
    found, relations = [], survey.once(_known_relations)
    for old, new in _near_pairs_once(survey):
        key = replace(old, line=0), replace(new, line=0)  # a line that moves says the same
        if key not in relations:
            relations[key] = _judged(survey.memory, old, new)
        if relations[key] in wanted:
            found.append((old, new))
    return found


def _near_pairs_once(survey: Survey) -> list[tuple[Entry, Entry]]:
    """Return the near pairs, which are sought anew only after an entry has changed."""
    entries = {entry.id: entry for entry in survey.memory.entries()}
    state = tuple(replace(entry, line=0, raw="", disputed=False) for entry in entries.values())
    known = survey.once(_known_pairs)
    if state not in known:
        known[state] = [(old.id, new.id) for old, new in near_pairs(survey.memory)]
    return [(entries[old], entries[new]) for old, new in known[state]]


def _known_pairs(_survey: Survey) -> dict[tuple[Entry, ...], list[tuple[EntryId, EntryId]]]:
    """Start the table of a survey's near pairs, for each state of the entries."""
    return {}


def _known_relations(_survey: Survey) -> dict[tuple[Entry, Entry], Relation]:
    """Start the table of a survey's relations, since one review asks for each several times."""
    return {}


def near_pairs(memory: Memory) -> list[tuple[Entry, Entry]]:
    """Return the pairs of entries that are worth comparing, the older one first."""
    entries = [entry for entry in memory.entries() if is_compared(entry) and not entry.done]
    age = {entry.id: (entry.day or date.min, n) for n, entry in enumerate(entries)}
    projects = {entry.id: project_of(memory, entry) for entry in entries}
    near = {}
    texts = [entry.text for entry in entries]
    by_meaning = near_in_meaning(memory, texts, entries, _NEIGHBOURS, _LEAST_COSINE)
    for entry, alike in zip(entries, by_meaning, strict=True):
        for other in (*memory.near(entry.text, entry.target.project), *alike):
            is_in_scope = other.id in age and not differ(projects[entry.id], projects[other.id])
            if is_in_scope and comparable(entry, other):
                old, new = sorted((entry, other), key=lambda side: age[side.id])
                near[old.id, new.id] = old, new
    return list(near.values())


def verdict_key(old: Entry, new: Entry) -> str:
    """Return the ID under which the receipts keep a curator's verdict on these two wordings."""
    return short_hash("verdict", *sorted(f"{e.id} {e.text} {e.due}" for e in (old, new)))


def verdict_on(memory: Memory, old: Entry, new: Entry) -> str:
    """Return a curator's verdict on a pair, or nothing if it has given none."""
    answer = memory.ledger.latest(verdict_key(old, new), Happened.ANSWERED)
    return answer.choice if answer else ""


def _judged(memory: Memory, old: Entry, new: Entry) -> Relation:
    """Relate two entries with a curator's help. It can neither merge them nor hide a conflict."""
    relation, verdict = _relation(old, new), verdict_on(memory, old, new)
    if not verdict or relation in (Relation.SAME, Relation.CONFLICT):
        return relation
    if verdict in ("changed", "conflict") and not (is_guess(old) or is_guess(new)):
        return Relation.CONFLICT
    return Relation.SIMILAR if verdict == "same" else Relation.DISTINCT


def _relation(old: Entry, new: Entry) -> Relation:
    """Relate two entries. A change counts as a conflict, since a review never replaces unasked."""
    relation = relation_of(old, new)
    if relation in (Relation.SAME, Relation.SIMILAR):
        return relation
    if relation is Relation.DISTINCT and old.day == new.day:
        relation = relation_of(new, old)  # either may be the later word
    contradicts = relation in (Relation.CONFLICT, Relation.REPLACES) and can_conflict(old, new)
    return Relation.CONFLICT if contradicts else Relation.DISTINCT
