"""Work out what a line does to an entry that it names: it replaces, closes or forgets it.

Only the user's word changes a line of the user's, and a line that someone else wrote or edited
only gets a proposal.
"""

import dataclasses
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hippod.base.errors import HippodError, RefusedError
from hippod.base.model import (
    GENERAL,
    EntryId,
    Place,
    Section,
    Trust,
    hippod_id,
    is_hippod_id,
    is_manual_id,
)
from hippod.extract.requests import Forget, Progress
from hippod.extract.route import Route, confirmed_route
from hippod.extract.tags import Effect
from hippod.lang.text import short_hash
from hippod.markdown.entries import Entry
from hippod.markdown.inline import as_entry_text
from hippod.match.relation import Relation
from hippod.match.sentences import CHANGES, read, unrelated, weight
from hippod.match.todos import moves, new_deadline
from hippod.memory import identity
from hippod.memory.forgetting import earns_f2
from hippod.memory.operations import (
    Close,
    Dispute,
    Merge,
    Object,
    Operation,
    Promote,
    Record,
    Replace,
    Restore,
    Retire,
    SetLevel,
)
from hippod.memory.placing import (
    REMOVED_BY_A_PERSON,
    Consequence,
    Outcome,
    Placement,
    placement,
    relation_of,
)
from hippod.memory.reach import everything
from hippod.memory.sources import log_link, sightings, sources_of
from hippod.memory.statements import ReadLog, Statement, differ, project_of, reread
from hippod.memory.view import (
    Memory,
    is_durable,
    is_guess,
    is_in_project,
    is_open_to_agents,
    is_task,
    is_users,
)
from hippod.vault.listing import current_change_log
from hippod.vault.receipts import Event, Happened, Reason, Receipt

_MOST_OF_AN_ENTRY = 0.6  # of its words, for a request that may not be about memory at all
_MOST_PROPOSALS = 3
_OPEN_WORK = (Section.IN_PROGRESS, Section.TO_CONFIRM)
_CLASHES = (Relation.CONFLICT, Relation.REPLACES)


def full_placement(memory: Memory, statement: Statement, *, approved: bool = False) -> Placement:
    """Place a statement, and tell what becomes of the entry that it replaces or repeats."""
    if statement.tags.effect is None:
        return placement(memory, statement, approved=approved)
    old, new = memory.get(statement.tags.entry), statement.entry
    refusal = _refusal(old, statement.project, by_user=is_users(new))
    if statement.tags.effect is Effect.REPEATS:
        if old is None or refusal is Consequence.ELSEWHERE:
            return Placement(Outcome.UNRELATED, named=refusal)
        return placement(memory, statement, approved=approved, same=old)
    if old is None and not approved and _was_removed_by_a_person(memory, statement):
        return Placement(Outcome.DELETED)
    if old and not refusal and not is_guess(old) and _stays_a_guess(statement, old):
        refusal = Consequence.OUTRANKED
    if old is None or refusal or old.id == new.id:
        return replace(placement(memory, statement, approved=approved), named=refusal)
    statement = _as_heir(statement, old)
    placed = placement(memory, statement, approved=approved, leaving=_with_twin(memory, old))
    if placed.outcome.stays_in_log or placed.outcome is Outcome.PROPOSED:
        return placed
    operations = _replacement(memory, placed, statement, old)
    result = Consequence.REPLACED if memory.owns(old) else Consequence.PROPOSED
    return Placement(placed.outcome, operations, result)


def ending(
    memory: Memory, log: ReadLog, effect: Effect, named: str, project: str | None, *, by_user: bool
) -> tuple[list[Operation], Consequence]:
    """Close or forget the entry with this ID, for a line of a log. An agent may close any to-do."""
    old, is_closing = memory.get(named), effect is Effect.CLOSES
    refusal = _refusal(old, project, by_user=by_user or is_closing)
    if old is None or refusal:
        return [], refusal or Consequence.MISSING
    is_open_work = old.target.section in _OPEN_WORK and not is_users(old)
    if is_closing and not (is_task(old) or old.done is False or is_open_work):
        return [], Consequence.NO_TASK
    if not memory.owns(old):
        return [Close(old.id) if is_closing else Object(old.id)], Consequence.PROPOSED
    first, *twin = _with_twin(memory, old)
    if is_closing:
        return [Close(first.id)], Consequence.CLOSED
    # What a conversation takes back itself, or an agent drops, may be filed if it is said again.
    is_final = by_user and not memory.ledger.logs_behind(old.id) <= {log.id, log.curates}
    reason = Reason.ASKED if is_final else Reason.WITHDRAWN
    operations: list[Operation] = [Retire(entry.id, reason) for entry in (first, *twin)]
    return [*operations, *_settled(memory, old)], Consequence.FORGOTTEN


def meant_entries(
    memory: Memory, request: Forget, log: ReadLog, project: str | None
) -> list[Entry]:
    """Return the entries that hold all that a request to forget names, and were said before it."""
    topic = read(request.topic).words
    found = []
    for entry in memory.near(request.topic, project or GENERAL) if weight(topic) >= 1 else ():
        words = read(entry.text).words + read(entry.text).rejected
        is_whole = weight(topic) >= max(2, _MOST_OF_AN_ENTRY * weight(words))
        is_earlier = all(day <= log.day for day in memory.days_said(entry))
        if is_earlier and not unrelated(topic, words) and (request.is_sure or is_whole):
            found.append((is_whole, entry))
    twins = {identity.twin_id(entry.id) for _, entry in found}
    found = [(is_whole, entry) for is_whole, entry in found if entry.id not in twins]
    return [entry for is_whole, entry in found if is_whole] or [entry for _, entry in found]


def moved_deadline(
    memory: Memory, told: Progress | None, log: ReadLog, routed: Route
) -> Route | None:
    """Turn "The report moved to the 18th" into the one to-do that it fits, with its new day."""
    if told is None or not read(told.text).marks & CHANGES:
        return None
    project, found = log.project or routed.project, []
    for task in memory.near(told.text, project or GENERAL):
        may_change = not (told.is_note and is_users(task))
        if task.due and is_task(task) and may_change and moves(told.text, task.text):
            found.append(_with_twin(memory, task)[0])
    found = [task for task in dict.fromkeys(found) if not differ(project_of(memory, task), project)]
    if len(found) != 1 or any(day > log.day for day in memory.days_said(found[0])):
        return None
    task = found[0]
    due = task.due and new_deadline(told.text, log.day, task.due)
    if due in (None, task.due):
        return None
    # The task stays the user's, whoever reports its new day.
    trust, home = Trust.F1 if told.by_user or is_users(task) else None, project_of(memory, task)
    moved = Route(task.target, task.text, trust, due, home, reason="a deadline that has moved")
    return replace(moved, effect=Effect.REPLACES, named=task.id)


def named_changes(memory: Memory, receipts: Sequence[Receipt]) -> Iterator[Record]:
    """Mark what a tool call did in the profile or to the user's word, for brief and report."""
    kinds = (Happened.FILED, Happened.CONFIRMED, Happened.RETIRED)
    changed = [r.entry for r in receipts if isinstance(r, Event) and r.what in kinds]
    twins = set(map(identity.twin_id, changed))
    for entry_id in dict.fromkeys(changed):
        entry = memory.get(entry_id) or memory.retired.get(entry_id)
        is_named = entry and (is_users(entry) or entry.target.place is Place.PROFILE)
        if is_named and entry_id not in twins:
            yield Record(Happened.BY_AGENT, entry_id)


def objections(entries: list[Entry]) -> list[Operation]:
    """Leave it to the user which of several entries they meant."""
    return [Object(entry.id) for entry in entries[:_MOST_PROPOSALS]]


def _refusal(old: Entry | None, project: str | None, *, by_user: bool) -> Consequence | None:
    if old is None or not is_open_to_agents(old):
        return Consequence.MISSING
    if project and not any(is_in_project(old, home) for home in (project, GENERAL, None)):
        return Consequence.ELSEWHERE
    return Consequence.OUTRANKED if is_users(old) and not by_user else None


def _was_removed_by_a_person(memory: Memory, statement: Statement) -> bool:
    """Tell whether a person took out the line that this one only corrects, from the same log."""
    logs = memory.ledger.logs_behind(statement.tags.entry)
    if logs.isdisjoint((statement.receipt.log, statement.curates)):
        return False
    event = memory.ledger.latest(statement.tags.entry, Happened.RETIRED)
    return event is None or event.reason in REMOVED_BY_A_PERSON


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
    return dataclasses.replace(statement, entry=new)


def _replacement(
    memory: Memory, placed: Placement, statement: Statement, old: Entry
) -> Iterator[Operation]:
    yield from placed.operations
    receipt = memory.ledger.item(statement.receipt.log, statement.receipt.item)
    heir, first = memory.get(receipt.entry) if receipt else None, _with_twin(memory, old)[0]
    if heir is None or heir.id == old.id or memory.get(old.id) is None:
        return
    if not memory.owns(old):
        yield Object(old.id, heir.id)
    elif is_users(heir) and not old.due and relation_of(old, heir) is Relation.SAME:
        yield Merge(heir.id, old.id)  # it is only filed anew, so its sources still hold
    else:
        yield Replace(first.id, by=heir.id)
    yield from _settled(memory, old) if memory.owns(old) else ()


def _with_twin(memory: Memory, entry: Entry) -> list[Entry]:
    """Return a deadline's line in Next steps and its twin among the To-dos, given either."""
    steps = memory.file(Place.SHORT_TERM).entries() if entry.due else ()
    first = next((e for e in steps if identity.twin_id(e.id) == entry.id and memory.owns(e)), entry)
    twin = memory.get(identity.twin_id(first.id)) if entry.due else None
    return [first, twin] if twin and memory.owns(twin) else [first]


def _settled(memory: Memory, leaving: Entry) -> Iterator[Dispute]:
    """Clear the mark of each entry that disagreed only with the one that leaves."""
    for entry in memory.near(leaving.text, leaving.target.project):
        if entry.disputed and entry.id != leaving.id and _clash(entry, leaving):
            others = memory.near(entry.text, entry.target.project)
            if not any(o.id not in (entry.id, leaving.id) and _clash(entry, o) for o in others):
                yield Dispute(entry.id, disputed=False)


def _clash(one: Entry, other: Entry) -> bool:
    return relation_of(one, other) in _CLASHES or relation_of(other, one) in _CLASHES


def entry_id(typed: str) -> EntryId:
    """Read an ID as people copy it: with or without `^` and `h-`."""
    bare = typed.strip().lstrip("^")
    return EntryId(bare) if is_hippod_id(bare) or is_manual_id(bare) else hippod_id(bare)


def unknown_entry(wanted: str) -> HippodError:
    """Make the error for an ID that no entry has ever had."""
    return HippodError(f"No entry has the ID {wanted}.", "`hippod list` shows the IDs.")


def find_entry(memory: Memory, typed: str) -> Entry:
    """Return the entry that the user names, or raise an error that says why it cannot be used."""
    wanted = entry_id(typed)
    entry = memory.get(wanted)
    if entry is None and memory.ledger.latest(wanted, Happened.FILED, Happened.RETIRED):
        remedy = f"`hippod why {wanted}` tells why, and `hippod restore {wanted}` brings it back."
        raise RefusedError("That entry is no longer in memory.", remedy)
    if entry is None:
        raise unknown_entry(wanted)
    if entry.barred in ("secret", "do_not_record", "private"):
        cause = "That line holds something that hippod may not copy, so it cannot keep a record."
        raise RefusedError(cause, "Use `hippod redact` or `hippod purge`, or edit the line.")
    return entry


def confirmation(memory: Memory, entry: Entry) -> Promote | SetLevel:
    """Raise an entry's level: F0 becomes F1 and leaves "To confirm", and F1 becomes F2.

    Raises RefusedError if its sources do not allow F2.
    """
    if entry.target.section is Section.TIMELINE and entry.trust is None:
        cause = "A Timeline line records a session, and has no level to raise."
        raise RefusedError(cause, "State the fact with `hippod remember --confirmed`.")
    if is_guess(entry) or entry.trust is None:
        level = Trust.F1
    else:
        _require_f2_evidence(memory, entry)
        level = Trust.F2
    if entry.target.section is Section.TO_CONFIRM:
        return Promote(entry.id, _out_of_to_confirm(memory, entry))
    return SetLevel(entry.id, level)


def bring_back(memory: Memory, wanted: EntryId) -> Iterator[Operation]:
    """Restore a retired or vanished entry. It and what had replaced it are marked as disputed."""
    present = memory.get(wanted)
    if present and not memory.ledger.still_replaced([wanted]):
        return
    if not memory.ledger.history(wanted):
        raise unknown_entry(wanted)
    retired = memory.ledger.latest(wanted, Happened.RETIRED)
    entry = present or memory.retired.get(wanted) or _from_its_log(memory, wanted)
    if entry is None:
        cause = "Neither the change log nor a session log still holds that entry."
        raise RefusedError(cause, "State it again with `hippod remember`.")
    yield Restore(entry)
    if retired and retired.reason is Reason.REPLACED and memory.get(retired.successor):
        yield Dispute(retired.successor)
        yield Dispute(wanted)


def _from_its_log(memory: Memory, wanted: EntryId) -> Entry | None:
    for item in memory.ledger.items_behind(wanted):
        if statement := reread(memory, item):
            return memory.relinked(replace(statement.entry, id=wanted))
    return None


def _require_f2_evidence(memory: Memory, entry: Entry) -> None:
    limits = memory.ws.settings.review
    days = sightings(memory.ws, entry)
    if entry.trust is Trust.F1 and not earns_f2(days, limits):
        cause = (
            f"It stays F1: F2 needs sightings on {limits.f2_sightings} days spread over "
            f"{limits.f2_days} or more, and it has been seen on {len(set(days))}."
        )
        raise RefusedError(cause, "The review will propose F2 once that is so.")


def _out_of_to_confirm(memory: Memory, entry: Entry) -> Entry:
    """Return the guess as a confirmed entry. A hand-written one gets an ID of hippod's."""
    logs = sources_of(memory.ws, entry)
    said_in = everything(memory.ws).project_of_log(logs[0].path) if logs else None
    routed = confirmed_route(entry.text, entry.day or memory.today, memory.projects(), said_in)
    target = routed.target or replace(entry.target, place=Place.LONG_TERM, section=Section.FACTS)
    record = log_link(memory.ws.layout, current_change_log(memory.ws.layout, memory.today))
    return replace(
        entry,
        id=entry.id if is_hippod_id(entry.id) else hippod_id(short_hash(entry.id)),
        text=as_entry_text(routed.text) or entry.text,
        target=target,
        trust=Trust.F1,
        due=routed.due,
        done=False if target.section in (Section.NEXT_STEPS, Section.TODOS) else None,
        day=entry.day or memory.today,
        links=entry.links or (record,),
    )
