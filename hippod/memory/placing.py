"""Decide what one statement does to memory: it is new, a repeat, a change or a contradiction.

Only the user's word changes a line of the user's, and a line that someone else wrote or edited
only gets a proposal.
"""

from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from hippod.base.model import GENERAL, Place, Section, Trust
from hippod.extract.cues import Cue, find_cues
from hippod.extract.lines import split_label, word_count
from hippod.extract.tags import Effect
from hippod.markdown.entries import Entry
from hippod.match.relation import Relation
from hippod.match.sentences import Mark, read
from hippod.memory.comparing import (
    CLASHES,
    belongs_elsewhere,
    can_conflict,
    related_entries,
    relation_of,
    repeated_among,
    with_twin,
)
from hippod.memory.doubts import words_against
from hippod.memory.operations import (
    Add,
    Cite,
    Dispute,
    Merge,
    Missed,
    Operation,
    Promote,
    Record,
    Replace,
    Support,
)
from hippod.memory.statements import STATEMENTS, Statement
from hippod.memory.view import (
    Memory,
    is_durable,
    is_guess,
    is_in_project,
    is_open_to_agents,
    is_task,
    is_users,
)
from hippod.vault.receipts import Happened, Reason

_RECENT_REPLACEMENTS = 200  # looked through for an entry's former wordings
_FATES = (Happened.FILED, Happened.WRITTEN, Happened.RETIRED, Happened.RESTORED, Happened.DECLINED)
_REMOVED_BY_A_PERSON = (Reason.ASKED, Reason.UNDONE, Reason.VANISHED, Reason.PURGED)


class Outcome(StrEnum):
    """An outcome says what becomes of a statement, in the words that `sync --dry-run` shows."""

    FILED = "filed"
    REPLACED = "filed in place of an older entry"
    DISPUTED = "filed, and marked: another entry disagrees"
    SOURCE = "already in memory, and gains a source"
    PROMOTED = "confirms an entry, which moves here"
    PROPOSED = "proposed in the next report"
    DELETED = "someone took it out of memory before"
    DECLINED = "the user declined it before"
    OUTDATED = "a later log has changed it"
    FINISHED = "reported as done before"
    UNRELATED = "it only repeats an entry"

    @property
    def stays_in_log(self) -> bool:
        """Tell whether the statement reaches neither memory nor a proposal."""
        kept_out = (Outcome.DELETED, Outcome.DECLINED, Outcome.OUTDATED, Outcome.FINISHED)
        return self in kept_out or self is Outcome.UNRELATED


class Consequence(StrEnum):
    """A consequence says what becomes of the entry that a line names, in the same way."""

    REPLACED = "replaces the entry that it names"
    CLOSED = "closes a to-do"
    FORGOTTEN = "retires an entry"
    PROPOSED = "someone else wrote the line that it names, so the next report asks about that"
    MISSING = "the entry that it names is not in memory"
    ELSEWHERE = "the entry that it names belongs to another project"
    OUTRANKED = "the entry that it names stays, since only the user's word changes it"
    NO_TASK = "the entry that it names is no to-do"


class Placement(Struct, frozen=True):
    """A placement is a statement's outcome, with the operations that together bring it about."""

    outcome: Outcome
    operations: Iterable[Operation] = ()
    named: Consequence | None = None  # for the entry that its tags name


def placement(memory: Memory, statement: Statement, *, approved: bool = False) -> Placement:
    """Decide what becomes of a statement, and of any entry that its tags replace or repeat.

    With `approved`, the user asked for it to be filed.
    """
    if statement.tags.effect is None:
        return _by_comparison(memory, statement, approved)
    old, new = memory.get(statement.tags.entry), statement.entry
    refusal = reason_to_keep(old, statement.project, by_user=is_users(new))
    if statement.tags.effect is Effect.REPEATS:
        if old is None or refusal is Consequence.ELSEWHERE:
            return Placement(Outcome.UNRELATED, named=refusal)
        return _by_comparison(memory, statement, approved, same=old)
    if old is None and not approved and _was_removed_by_a_person(memory, statement):
        return Placement(Outcome.DELETED)
    if old and not refusal and not is_guess(old) and _stays_a_guess(statement, old):
        refusal = Consequence.OUTRANKED
    if old is None or refusal or old.id == new.id:
        return replace(_by_comparison(memory, statement, approved), named=refusal)
    statement = _as_heir(statement, old)
    placed = _by_comparison(memory, statement, approved, leaving=with_twin(memory, old))
    if placed.outcome.stays_in_log or placed.outcome is Outcome.PROPOSED:
        return placed
    operations = chain(placed.operations, _replacement(memory, statement, old))
    result = Consequence.REPLACED if memory.owns(old) else Consequence.PROPOSED
    return Placement(placed.outcome, operations, result)


def reason_to_keep(old: Entry | None, project: str | None, *, by_user: bool) -> Consequence | None:
    """Say why a line that was said in `project` may not change the entry that it names."""
    if old is None or not is_open_to_agents(old):
        return Consequence.MISSING
    if project and not any(is_in_project(old, home) for home in (project, GENERAL, None)):
        return Consequence.ELSEWHERE
    return Consequence.OUTRANKED if is_users(old) and not by_user else None


def settle_disputes(memory: Memory, leaving: Entry) -> Iterator[Dispute]:
    """Clear the mark of each entry that disagreed only with the one that leaves."""
    for entry in memory.near(leaving.text, leaving.target.project):
        if entry.disputed and entry.id != leaving.id and _clash(entry, leaving):
            others = memory.near(entry.text, entry.target.project)
            if not any(o.id not in (entry.id, leaving.id) and _clash(entry, o) for o in others):
                yield Dispute(entry.id, disputed=False)


def _by_comparison(
    memory: Memory,
    statement: Statement,
    approved: bool,
    same: Entry | None = None,
    leaving: Sequence[Entry] = (),
) -> Placement:
    """Place a statement by how it relates to the entries near it.

    Its tags may name the entry that says the `same`, or those that are `leaving` in its favour.
    """
    new = statement.entry
    related = related_entries(memory, new, statement.home, statement.project)
    related = {old: relation for old, relation in related.items() if old not in leaving}
    same = same or memory.get(new.id) or repeated_among(related)
    if same and not _confirms(memory, statement, same):
        return Placement(Outcome.SOURCE, _support(memory, same, statement))
    if not approved and (held_back := _held_back(memory, statement, same)):
        return held_back
    if same:
        return Placement(Outcome.PROMOTED, _promotion(memory, same, statement))
    if statement.imported:
        related = {old: _newer_wins(old, new, relation) for old, relation in related.items()}
    if later := _later_word(memory, statement, related):
        missed = Missed(new.id, Reason.REPLACED, later.id)
        return Placement(Outcome.OUTDATED, [Cite(statement.receipt), missed])
    replaced, disputed = _contradicted(memory, new, related)
    if replaced and is_durable(replaced[0].target.place) and is_durable(new.target.place):
        new = replace(new, target=replaced[0].target)
    if replaced and not disputed:
        new = replace(new, text=_without_correction(new.text))
    operations: list[Operation] = [Add(replace(new, disputed=bool(disputed)), statement.receipt)]
    operations += [Replace(old.id, by=new.id) for old in replaced]
    operations += [Dispute(old.id) for old in disputed]
    if disputed:
        return Placement(Outcome.DISPUTED, operations)
    return Placement(Outcome.REPLACED if replaced else Outcome.FILED, operations)


# A statement that memory holds already, or once held.


def _confirms(memory: Memory, statement: Statement, entry: Entry) -> bool:
    """Tell whether a statement ends a guess: the user's does, and so does an agent's firm note."""
    if not is_guess(entry) or is_guess(statement.entry):
        return False
    return memory.owns(entry) and (is_users(statement.entry) or statement.is_firm)


def _support(memory: Memory, entry: Entry, statement: Statement) -> list[Operation]:
    """Give an entry a further source. A log and its curated companion are one source.

    What another tool remembers is none: it may have been told by hippod, or in the same words.
    """
    logs = memory.ledger.logs_behind(entry.id)
    raises_level = is_users(statement.entry) and not is_users(entry)
    if (statement.curates in logs or statement.imported == STATEMENTS) and not raises_level:
        return []
    return [Support(entry.id, statement.receipt, statement.entry)]


def _promotion(memory: Memory, guess: Entry, statement: Statement) -> Iterator[Operation]:
    yield Cite(replace(statement.receipt, entry=guess.id))
    yield Promote(guess.id, memory.relinked(replace(statement.entry, id=guess.id)))


def _held_back(memory: Memory, statement: Statement, guess: Entry | None) -> Placement | None:
    """Keep out what was taken out before, and propose what the user wants to be asked about."""
    new = statement.entry
    outcome = None if guess else _earlier_fate(memory, statement)
    asks = memory.ws.settings.promotion == "ask" and outcome is None
    # An ID without a history comes from another log than the line that was deleted.
    said_again = outcome is Outcome.DELETED and memory.ledger.history(new.id) == []
    if is_durable(new.target.place) and (asks or said_again):
        return Placement(Outcome.PROPOSED, [Cite(replace(statement.receipt, proposed=True))])
    return Placement(outcome) if outcome else None


def _earlier_fate(memory: Memory, statement: Statement) -> Outcome | None:
    """Return what became of this statement the last time, if that rules out filing it again."""
    earlier = memory.ledger.items_saying(statement.receipt.digest)
    entries = dict.fromkeys([*(i.entry for i in earlier if not i.proposed), statement.entry.id])
    for entry_id in entries:
        event = None if memory.get(entry_id) else memory.ledger.latest(entry_id, *_FATES)
        if event is None or event.reason in (Reason.CUT, Reason.WITHDRAWN):
            continue
        if belongs_elsewhere(memory, entry_id, statement.home):
            continue
        if event.what is Happened.DECLINED:
            return Outcome.DECLINED
        if event.what is not Happened.RETIRED or event.reason in _REMOVED_BY_A_PERSON:
            return Outcome.DELETED
        said = statement.entry.day or event.day
        if event.reason is Reason.DONE and said <= event.day <= memory.today:
            return Outcome.FINISHED
    return None


# A statement that changes or contradicts entries.


def _newer_wins(old: Entry, new: Entry, relation: Relation) -> Relation:
    """Settle a conflict by its dates. An import spans years, and would bring too many questions."""
    is_dated = old.day and new.day and old.day != new.day
    is_settled = relation is Relation.CONFLICT and is_dated and can_conflict(old, new)
    may_be_another = Cue.PERSON in find_cues(new.text)  # a second daughter does not end the first
    return Relation.REPLACES if is_settled and is_users(new) and not may_be_another else relation


def _later_word(
    memory: Memory, statement: Statement, related: dict[Entry, Relation]
) -> Entry | None:
    """Return the entry by which the user has since changed what the statement says, if any."""
    new = statement.entry
    users = [old for old in related if is_users(old)]
    if statement.imported:  # it must not replace what the user has said since
        for old in users:
            if related[old] is Relation.REPLACES and _is_newer(memory, old, new):
                return old
    for old in users:  # a later log may have arrived first
        is_later = old.day and new.day and old.day > new.day and old.day in memory.days_said(old)
        if is_later and relation_of(new, old) is Relation.REPLACES:
            return old
    return None


def _contradicted(
    memory: Memory, new: Entry, related: dict[Entry, Relation]
) -> tuple[list[Entry], list[Entry]]:
    """Return the entries that the new one replaces, and those that only the user can judge."""
    if new.target.section is Section.STATUS:
        return _former_status(memory, new), []
    if is_guess(new) or new.target.section is Section.MOOD:
        return [], []
    changed = [old for old, relation in related.items() if relation is Relation.REPLACES]
    guesses = [old for old in changed if is_guess(old) and is_users(new) and memory.owns(old)]
    facts = [old for old in changed if not is_guess(old)] or _by_former_wording(memory, new)
    certain = facts if len(facts) == 1 and _may_replace(memory, facts[0], new) else []
    doubted = []
    for old, relation in related.items():
        if relation in CLASHES and can_conflict(old, new) and old not in certain:
            doubted.append(old)
    return certain + guesses, doubted


def _by_former_wording(memory: Memory, new: Entry) -> list[Entry]:
    """Find the entries whose predecessors the new one would replace.

    "Switched from A to B" no longer says what B is for, but the line that it replaced did.
    """
    if not is_durable(new.target.place):
        return []
    heirs: dict[str, Entry] = {}
    found: dict[str, Entry] = {}
    for event in memory.ledger.replacements(_RECENT_REPLACEMENTS):
        heir = memory.get(event.successor) or heirs.get(event.successor)
        if heir and is_durable(heir.target.place) and not memory.get(event.entry):
            heirs[event.entry] = heir
            former = memory.retired.get(event.entry)
            if former and not is_guess(former) and relation_of(former, new) is Relation.REPLACES:
                found[heir.id] = heir
    return list(found.values())


def _may_replace(memory: Memory, old: Entry, new: Entry) -> bool:
    outranks = is_users(new) or not is_users(old)
    is_passing = new.target.place is Place.SHORT_TERM and not new.due
    lasts_as_long = not (is_passing and is_durable(old.target.place))
    return memory.owns(old) and outranks and lasts_as_long and not _is_newer(memory, old, new)


def _is_newer(memory: Memory, old: Entry, new: Entry) -> bool:
    """Tell whether the entry in memory was said after the one that is being filed."""
    return new.day is not None and memory.was_said_after(old, new.day)


def _former_status(memory: Memory, new: Entry) -> list[Entry]:
    """Return the project's earlier status lines, since it has only that of the latest log."""
    former = []
    for old in memory.entries_of(new.target.project, [new.target.section]):
        is_rival = old.target == new.target and old.links != new.links
        if is_rival and memory.owns(old) and not _is_newer(memory, old, new):
            former.append(old)
    return former


def _without_correction(text: str) -> str:
    """Cut off "Correction:", which says nothing once the wrong line is gone."""
    label, rest = split_label(text)
    is_mere_label = rest and word_count(label) == 1 and Mark.CORRECTION in read(f"{label}:").marks
    if not is_mere_label:
        return text
    is_plain_word = rest.split()[0].isalpha() and rest[:3].islower()  # unlike `iPad` or `k8s`
    return rest[0].upper() + rest[1:] if is_plain_word else rest


# A statement whose tags name the entry that it replaces.


def _was_removed_by_a_person(memory: Memory, statement: Statement) -> bool:
    """Tell whether a person took out the line that this one only corrects, from the same log."""
    logs = memory.ledger.logs_behind(statement.tags.entry)
    if logs.isdisjoint((statement.receipt.log, statement.curates)):
        return False
    event = memory.ledger.latest(statement.tags.entry, Happened.RETIRED)
    return event is None or event.reason in _REMOVED_BY_A_PERSON


def _stays_a_guess(statement: Statement, old: Entry) -> bool:
    """Tell whether a line is a guess. An agent's line of no kind is a note if the old one was."""
    tags = statement.tags
    is_note = tags.by_agent and not (tags.trust or tags.kind or is_durable(old.target.place))
    return is_guess(statement.entry) and not is_note


def _as_heir(statement: Statement, old: Entry) -> Statement:
    """Let a line that names no kind stand where the old one stood, with its deadline."""
    new = statement.entry
    if statement.tags.kind is None and not is_guess(old):
        trust, done = Trust.F1 if is_users(new) else None, False if is_task(old) else None
        new = replace(new, target=old.target, trust=trust, done=done)
    if is_task(new) and is_task(old) and not new.due:
        new = replace(new, due=old.due)
    return replace(statement, entry=new)


def _replacement(memory: Memory, statement: Statement, old: Entry) -> Iterator[Operation]:
    """Retire the old entry for the one that the statement has just become, or propose that."""
    receipt = memory.ledger.item(statement.receipt.log, statement.receipt.item)
    heir = memory.get(receipt.entry) if receipt else None
    if heir is None or heir.id == old.id or memory.get(old.id) is None:
        return
    if not memory.owns(old):
        yield Record(Happened.OBJECTED, old.id, heir.id)
        return
    if is_users(heir) and not old.due and relation_of(old, heir) is Relation.SAME:
        yield Merge(heir.id, old.id)  # it is only filed anew, so its sources still hold
    else:
        yield Replace(with_twin(memory, old)[0].id, by=heir.id)
    for settled in settle_disputes(memory, old):
        # What the replaced line has overtaken does not become true again.
        entry = memory.get(settled.id)
        words = words_against(memory.ws, entry) if entry and entry.id != heir.id else None
        if not (words and words.is_likely):
            yield settled


def _clash(one: Entry, other: Entry) -> bool:
    return relation_of(one, other) in CLASHES or relation_of(other, one) in CLASHES
