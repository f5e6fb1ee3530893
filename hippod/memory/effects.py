"""Work out what happens to an entry that a log or a command names.

A log can close it, forget it or move its deadline. The user can confirm it or bring it back.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date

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
from hippod.extract.route import Assertion, Forget, Route, confirmed_route
from hippod.extract.tags import Effect
from hippod.lang.text import short_hash
from hippod.markdown.blocks import Barred
from hippod.markdown.entries import Entry
from hippod.markdown.inline import as_entry_text
from hippod.match.sentences import read, unrelated, weight
from hippod.match.todos import closes, moves, new_deadline
from hippod.memory.comparing import differ, project_of, with_twin
from hippod.memory.forgetting import earns_f2
from hippod.memory.intake import HIDDEN
from hippod.memory.operations import (
    Close,
    Dispute,
    Operation,
    Promote,
    Record,
    Restore,
    Retire,
    SetLevel,
)
from hippod.memory.placing import Consequence, reason_to_keep, settle_disputes
from hippod.memory.reach import everything
from hippod.memory.sources import log_link, sightings, sources_of, twin_id
from hippod.memory.statements import ReadLog, reread
from hippod.memory.view import TASK_SECTIONS, Memory, is_guess, is_task, is_users
from hippod.vault.listing import current_change_log
from hippod.vault.receipts import Event, Happened, Reason, Receipt

_MOST_OF_AN_ENTRY = 0.6  # of its words, for a request that may not be about memory at all
_MOST_PROPOSALS = 3
_OPEN_WORK = (Section.IN_PROGRESS, Section.TO_CONFIRM)


def ending(
    memory: Memory, log: ReadLog, routed: Route, effect: Effect, named: str
) -> tuple[list[Operation], Consequence]:
    """Close or forget the entry with this ID, for a log's item. An agent may close any to-do."""
    old, is_closing = memory.get(named), effect is Effect.CLOSES
    by_user = routed.trust is not None or routed.forgets is not None
    refusal = reason_to_keep(old, routed.project, by_user=by_user or is_closing)
    if old is None or refusal:
        return [], refusal or Consequence.MISSING
    is_open_work = old.target.section in _OPEN_WORK and not is_users(old)
    if is_closing and not (is_task(old) or old.done is False or is_open_work):
        return [], Consequence.NO_TASK
    if not memory.owns(old):
        return [Close(old.id)] if is_closing else objections([old]), Consequence.PROPOSED
    lines = with_twin(memory, old)
    if is_closing:
        return [Close(lines[0].id)], Consequence.CLOSED
    # What a conversation takes back itself, or an agent drops, may be filed if it is said again.
    is_final = by_user and not memory.ledger.logs_behind(old.id) <= {log.id, log.curates}
    reason = Reason.ASKED if is_final else Reason.WITHDRAWN
    operations: list[Operation] = [Retire(entry.id, reason) for entry in lines]
    return [*operations, *settle_disputes(memory, old)], Consequence.FORGOTTEN


def meant_entries(
    memory: Memory, request: Forget, log: ReadLog, project: str | None
) -> list[Entry]:
    """Return the entries that hold all that a request to forget names, and were said before it.

    If it names most of some entries, it does not mean those of which it names only a part.
    """
    topic = read(request.topic).words
    if weight(topic) < 1:
        return []
    wholly, partly = list[Entry](), list[Entry]()
    for entry in memory.near(request.topic, project or GENERAL):
        words = read(entry.text).words + read(entry.text).rejected
        if unrelated(topic, words) or memory.was_said_after(entry, log.day):
            continue
        if weight(topic) >= max(2, _MOST_OF_AN_ENTRY * weight(words)):
            wholly.append(entry)
        elif request.is_sure:
            partly.append(entry)
    twins = {twin_id(entry.id) for entry in wholly + partly}
    wholly = [entry for entry in wholly if entry.id not in twins]
    return wholly or [entry for entry in partly if entry.id not in twins]


def objections(entries: list[Entry]) -> list[Operation]:
    """Have the next report ask the user whether these entries should go."""
    return [Record(Happened.OBJECTED, entry.id) for entry in entries[:_MOST_PROPOSALS]]


def is_finished(task: str, reports: Iterable[str]) -> bool:
    """Tell whether one of the reports says that the task is done."""
    return any(closes(report, task) for report in reports)


def close_finished(
    memory: Memory, reports: Sequence[str], day: date, project: str | None = None
) -> Iterator[Close]:
    """Close the tasks that a log of this day reports as done, but none of another project."""
    home, finished = project or GENERAL, set[str]()
    for report in reports:
        finished.update(t.id for t in memory.near(report, home, _is_todo) if closes(report, t.text))
    for owner in (None, home) if finished else ():  # in the order of the files
        for task in memory.entries_of(owner, TASK_SECTIONS):
            if task.id not in finished or not memory.get(task.id):
                continue
            first_said = min(memory.days_said(task), default=day)
            if first_said <= day and not differ(project_of(memory, task), project):
                yield Close(task.id)


def moved_deadline(
    memory: Memory, told: Assertion | None, log: ReadLog, routed: Route
) -> Route | None:
    """Turn "The report moved to the 18th" into the one to-do that it fits, with its new day."""
    if told is None:
        return None
    project, found = log.project or routed.project, []
    for task in memory.near(told.text, project or GENERAL, _is_deadline):
        may_change = not (told.is_note and is_users(task))
        if may_change and moves(told.text, task.text):
            found.append(with_twin(memory, task)[0])
    found = [task for task in dict.fromkeys(found) if not differ(project_of(memory, task), project)]
    if len(found) != 1 or memory.was_said_after(found[0], log.day):
        return None
    task = found[0]
    due = task.due and new_deadline(told.text, log.day, task.due)
    if due in (None, task.due):
        return None
    # The task stays the user's, whoever reports its new day.
    trust, home = Trust.F1 if told.by_user or is_users(task) else None, project_of(memory, task)
    moved = Route(task.target, task.text, trust, due, home, reason="a deadline that has moved")
    return replace(moved, effect=Effect.REPLACES, named=task.id)


def changes_by_agent(memory: Memory, receipts: Sequence[Receipt]) -> Iterator[Record]:
    """Record what a tool call changed in the profile or in the user's lines, to tell the user."""
    kinds = (Happened.FILED, Happened.CONFIRMED, Happened.RETIRED)
    changed = [r.entry for r in receipts if isinstance(r, Event) and r.what in kinds]
    twins = set(map(twin_id, changed))
    for entry_id in dict.fromkeys(changed):
        entry = memory.get(entry_id) or memory.retired.get(entry_id)
        matters = entry and (is_users(entry) or entry.target.place is Place.PROFILE)
        if matters and entry_id not in twins:
            yield Record(Happened.BY_AGENT, entry_id)


def entry_id(typed: str) -> EntryId:
    """Read an ID as people copy it: with or without `^` and `h-`."""
    key = typed.strip().lstrip("^")
    return EntryId(key) if is_hippod_id(key) or is_manual_id(key) else hippod_id(key)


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
    if entry.barred in (Barred.SECRET, *HIDDEN):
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


def _is_todo(entry: Entry) -> bool:
    return is_task(entry) and not entry.barred


def _is_deadline(entry: Entry) -> bool:
    return _is_todo(entry) and entry.due is not None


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
        done=False if target.section in TASK_SECTIONS else None,
        day=entry.day or memory.today,
        links=entry.links or (record,),
    )
