"""Decide what one statement does to memory: it is new, a repeat, a change or a contradiction."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from hippod.base.model import (
    GENERAL,
    Place,
    Section,
    is_manual_id,
)
from hippod.extract.cues import Cue, find_cues
from hippod.extract.lines import split_label, word_count
from hippod.markdown.entries import Entry
from hippod.match.relation import Claim, Relation, relate
from hippod.match.sentences import Mark, read
from hippod.match.todos import closes
from hippod.memory.operations import (
    Add,
    Cite,
    Close,
    Dispute,
    Missed,
    Operation,
    Promote,
    Replace,
    Support,
)
from hippod.memory.statements import (
    STATEMENTS,
    Statement,
    belongs_elsewhere,
    differ,
    home_of,
    is_exception,
    names,
    project_of,
)
from hippod.memory.view import TASK_SECTIONS, Memory, is_durable, is_guess, is_task, is_users
from hippod.vault.receipts import Happened, Reason

_RECENT_REPLACEMENTS = 200  # looked through for an entry's former wordings
_FATES = (Happened.FILED, Happened.WRITTEN, Happened.RETIRED, Happened.RESTORED, Happened.DECLINED)
REMOVED_BY_A_PERSON = (Reason.ASKED, Reason.UNDONE, Reason.VANISHED, Reason.PURGED)


class Outcome(StrEnum):
    """What becomes of a statement, in the words that `sync --dry-run` shows."""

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
    """What becomes of the entry that a line names, in the words that `sync --dry-run` shows."""

    REPLACED = "replaces the entry that it names"
    CLOSED = "closes a to-do"
    FORGOTTEN = "retires an entry"
    PROPOSED = "someone else wrote the line that it names, so the next report asks about that"
    MISSING = "the entry that it names is not in memory"
    ELSEWHERE = "the entry that it names belongs to another project"
    OUTRANKED = "the entry that it names stays, since only the user's word changes it"
    NO_TASK = "the entry that it names is no to-do"


class Placement(Struct, frozen=True):
    """A statement's outcome, with the operations that bring it about together."""

    outcome: Outcome
    operations: Iterable[Operation] = ()
    named: Consequence | None = None  # for the entry that its tags name


def placement(
    memory: Memory,
    statement: Statement,
    *,
    approved: bool = False,
    same: Entry | None = None,
    leaving: Sequence[Entry] = (),
) -> Placement:
    """Decide what becomes of a statement. With `approved`, the user asked for it to be filed.

    Its tags may name the entry that says the `same`, or those that are `leaving` in its favour.
    """
    new = statement.entry
    related = _related(memory, new, home_of(statement), statement.project)
    related = {old: relation for old, relation in related.items() if old not in leaving}
    same = same or memory.get(new.id) or _repeated(related)
    if same and not (is_guess(same) and not is_guess(new) and _may_settle(memory, same, statement)):
        return Placement(Outcome.SOURCE, _support(memory, same, statement))
    if not approved and (held_back := _held_back(memory, statement, same)):
        return held_back
    if same:
        return Placement(Outcome.PROMOTED, _promotion(memory, same, statement))
    if statement.imported:
        related = {old: _newer_wins(old, new, relation) for old, relation in related.items()}
        later = next((old for old in related if _outdates(memory, old, new, related[old])), None)
    else:
        later = None
    if later := later or next((old for old in related if _has_superseded(memory, old, new)), None):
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
    outcome = Outcome.DISPUTED if disputed else Outcome.REPLACED if replaced else Outcome.FILED
    return Placement(outcome, operations)


def _newer_wins(old: Entry, new: Entry, relation: Relation) -> Relation:
    """Settle a conflict by its dates. An import spans years, and would bring too many questions."""
    is_dated = old.day and new.day and old.day != new.day
    is_settled = relation is Relation.CONFLICT and is_dated and can_conflict(old, new)
    may_be_another = Cue.PERSON in find_cues(new.text)  # a second daughter does not end the first
    return Relation.REPLACES if is_settled and is_users(new) and not may_be_another else relation


def _outdates(memory: Memory, old: Entry, new: Entry, relation: Relation) -> bool:
    """Tell whether an imported line would replace what the user has said since."""
    return relation is Relation.REPLACES and is_users(old) and not _is_not_newer(memory, old, new)


def _may_settle(memory: Memory, guess: Entry, statement: Statement) -> bool:
    """Tell whether a statement ends a guess: the user's does, and so does an agent's firm note."""
    return memory.owns(guess) and (is_users(statement.entry) or statement.is_firm)


def _support(memory: Memory, entry: Entry, statement: Statement) -> list[Operation]:
    """Give an entry a further source. A log and its curated companion are one source.

    What another tool remembers is none: it may have been told by hippod, or in the same words.
    """
    logs = memory.ledger.logs_behind(entry.id)
    raises_level = is_users(statement.entry) and not is_users(entry)
    if (statement.curates in logs or statement.imported == STATEMENTS) and not raises_level:
        return []
    return [Support(entry.id, statement.receipt, statement.entry)]


def same_entry(memory: Memory, entry: Entry) -> Entry | None:
    """Return another entry in memory that says the same as this one, if there is any."""
    return _repeated(_related(memory, entry, entry.target.project))


def is_finished(task: str, reports: Iterable[str]) -> bool:
    """Tell whether one of the reports says that the task is done."""
    return any(closes(report, task) for report in reports)


def close_finished(
    memory: Memory, reports: Sequence[str], day: date, project: str | None = None
) -> Iterator[Close]:
    """Close the tasks that a log of this day reports as done, but none of another project."""
    tasks = memory.entries_of(None, TASK_SECTIONS)
    tasks += memory.entries_of(project or GENERAL, TASK_SECTIONS)
    for task in tasks:
        if not task.barred and is_finished(task.text, reports) and memory.get(task.id):
            first_said = min(memory.days_said(task), default=day)
            if first_said <= day and not differ(project_of(memory, task), project):
                yield Close(task.id)


def relation_of(old: Entry, new: Entry) -> Relation:
    """Tell what the new entry does to the old one. Filing and the review both ask here."""
    relation = relate(_claim(old), _claim(new))
    clashes = relation in (Relation.REPLACES, Relation.CONFLICT)
    return Relation.DISTINCT if clashes and is_exception(old, new) else relation


def _claim(entry: Entry) -> Claim:
    return Claim(entry.text, is_task(entry), entry.due, is_guess(entry), is_users(entry))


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
    return _is_claim(first) and _is_claim(second)


def _is_claim(entry: Entry) -> bool:
    if is_guess(entry) or entry.target.section in (Section.MOOD, Section.STATUS):
        return False
    by_hand = is_manual_id(entry.id) and not is_task(entry)
    return is_users(entry) or by_hand or entry.target.place in (Place.PROFILE, Place.LONG_TERM)


def _related(
    memory: Memory, new: Entry, home: str | None, context: str | None = None
) -> dict[Entry, Relation]:
    """Relate a line to those near it. `home` is its project, and `context` that of its log.

    A line for everywhere meets those of a project only if it names the project.
    """
    is_for_everywhere = is_durable(new.target.place) and not names(new.text, context)
    related = {}
    for old in memory.near(new.text, None if is_for_everywhere else home or context):
        if comparable(old, new) and not differ(project_of(memory, old), home):
            related[old] = relation_of(old, new)
    return related


def _repeated(related: dict[Entry, Relation]) -> Entry | None:
    """Return the entry that says the same. A task that is ticked off may well come up again."""
    for old, relation in related.items():
        if relation is Relation.SAME and not (is_task(old) and old.done):
            return old
    return None


def _held_back(memory: Memory, statement: Statement, guess: Entry | None) -> Placement | None:
    """Keep out what was taken out before, and propose what the user wants to be asked about."""
    new = statement.entry
    outcome = None if guess else _earlier_fate(memory, statement)
    asks = memory.ws.settings.promotion == "ask" and outcome is None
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
        if belongs_elsewhere(memory, entry_id, home_of(statement)):
            continue
        if event.what is Happened.DECLINED:
            return Outcome.DECLINED
        if event.what is not Happened.RETIRED or event.reason in REMOVED_BY_A_PERSON:
            return Outcome.DELETED
        said = statement.entry.day or event.day
        if event.reason is Reason.DONE and said <= event.day <= memory.today:
            return Outcome.FINISHED
    return None


def _promotion(memory: Memory, guess: Entry, statement: Statement) -> Iterator[Operation]:
    yield Cite(replace(statement.receipt, entry=guess.id))
    yield Promote(guess.id, memory.relinked(replace(statement.entry, id=guess.id)))


def _without_correction(text: str) -> str:
    """Cut off "Correction:", which says nothing once the wrong line is gone."""
    label, rest = split_label(text)
    is_mere_label = rest and word_count(label) == 1 and Mark.CORRECTION in read(f"{label}:").marks
    if not is_mere_label:
        return text
    return rest[0].upper() + rest[1:] if rest.split()[0].isalpha() and rest[:3].islower() else rest


def _has_superseded(memory: Memory, old: Entry, new: Entry) -> bool:
    """Tell whether a later log, which arrived first, has changed what the new entry says."""
    if not (is_users(old) and old.day and new.day and old.day > new.day):
        return False
    return old.day in memory.days_said(old) and relation_of(new, old) is Relation.REPLACES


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
        clashes = relation in (Relation.REPLACES, Relation.CONFLICT)
        if clashes and can_conflict(old, new) and old not in certain:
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
    lasts_as_long = new.target.place is not Place.SHORT_TERM or not is_durable(old.target.place)
    return (
        memory.owns(old)
        and outranks
        and _is_not_newer(memory, old, new)
        and (lasts_as_long or bool(new.due))
    )


def _is_not_newer(memory: Memory, old: Entry, new: Entry) -> bool:
    return all(new.day is None or day <= new.day for day in memory.days_said(old))


def _former_status(memory: Memory, new: Entry) -> list[Entry]:
    """Return the project's earlier status lines, since it has only that of the latest log."""
    former = []
    for old in memory.entries_of(new.target.project, [new.target.section]):
        is_rival = old.target == new.target and old.links != new.links
        if is_rival and memory.owns(old) and _is_not_newer(memory, old, new):
            former.append(old)
    return former
