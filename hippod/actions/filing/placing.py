"""Put one statement into memory: as a new line, a further source, or a replacement."""

from enum import StrEnum

from msgspec.structs import replace

from hippod.actions.core.draft import Draft
from hippod.actions.filing.replacing import contradicted, has_superseded
from hippod.actions.filing.statement import Statement, twin_id
from hippod.markdown.entries import Entry
from hippod.model import Trust
from hippod.rules.forgetting import is_durable, is_guess, is_task, is_users
from hippod.rules.matching.compare import Relation, compare, confirms
from hippod.rules.matching.tasks import same_task
from hippod.rules.pairing import comparable
from hippod.vault.receipts import Happened, Reason

_FATES = (Happened.FILED, Happened.WRITTEN, Happened.RETIRED, Happened.RESTORED, Happened.DECLINED)
_REMOVED_BY_A_PERSON = (Reason.ASKED, Reason.UNDONE, Reason.VANISHED, Reason.PURGED)


class Outcome(StrEnum):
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

    @property
    def stays_in_log(self) -> bool:
        return self in (Outcome.DELETED, Outcome.DECLINED, Outcome.OUTDATED, Outcome.FINISHED)


def place(draft: Draft, statement: Statement, *, approved: bool = False) -> Outcome:
    """With `approved`, the user has asked for this very statement to be filed."""
    new = statement.entry
    related = [entry for entry in draft.near(new.text) if comparable(entry, new)]
    same = draft.get(new.id) or next((old for old in related if _says_the_same(old, new)), None)
    if same and not _confirms_own_guess(draft, same, new):
        return _support(draft, same, statement)
    if not approved and (outcome := _held_back(draft, statement, same)):
        return outcome
    if same:
        return _promote(draft, same, statement)
    return _file(draft, statement, related)


def dispute(draft: Draft, entry: Entry) -> None:
    """Mark a line of hippod's own as contradicted. It may no longer be quoted as fact."""
    if draft.owns(entry) and not entry.disputed:
        trust = Trust.F1 if entry.trust is Trust.F2 else entry.trust
        draft.rewrite(replace(entry, disputed=True, trust=trust))


def retire_with_twin(draft: Draft, entry: Entry, reason: Reason, new: Entry | None = None) -> None:
    draft.retire(entry, reason, new)
    twin = draft.get(twin_id(entry.id)) if entry.due else None
    if twin and draft.owns(twin):
        draft.retire(twin, reason)


def _says_the_same(old: Entry, new: Entry) -> bool:
    if is_task(old) and is_task(new):
        if old.due and new.due and old.due != new.due:
            return False
        return not old.done and same_task(old.text, new.text)
    if is_task(old) or is_task(new):
        return False
    if is_guess(old) != is_guess(new):
        return confirms(old.text, new.text) if is_guess(old) else confirms(new.text, old.text)
    return compare(old.text, new.text) is Relation.SAME


def _confirms_own_guess(draft: Draft, old: Entry, new: Entry) -> bool:
    return is_guess(old) and is_users(new) and draft.owns(old)


def _support(draft: Draft, entry: Entry, statement: Statement) -> Outcome:
    known = {item.log for item in draft.ledger.items_behind(entry.id)}
    draft.receipt(replace(statement.receipt, entry=entry.id))
    if statement.receipt.log not in known:
        draft.record(Happened.SOURCE_ADDED, entry.id)
    new = statement.entry
    if draft.owns(entry):
        trust = entry.trust or (new.trust if is_users(new) else None)
        draft.rewrite(replace(draft.relinked(entry), trust=trust, due=entry.due or new.due))
    elif is_guess(entry) and is_users(new):
        draft.record(Happened.AFFIRMED, entry.id)
    return Outcome.SOURCE


def _held_back(draft: Draft, statement: Statement, guess: Entry | None) -> Outcome | None:
    new = statement.entry
    outcome = None if guess else _earlier_fate(draft, statement)
    asks = draft.ws.settings.promotion == "ask" and outcome is None
    said_again = outcome is Outcome.DELETED and draft.ledger.history(new.id) == []
    if is_durable(new.target.place) and (asks or said_again):
        draft.receipt(replace(statement.receipt, proposed=True))
        return Outcome.PROPOSED
    return outcome


def _earlier_fate(draft: Draft, statement: Statement) -> Outcome | None:
    """What became of this statement the last time, if that rules out filing it again."""
    earlier = draft.ledger.items_saying(statement.receipt.digest)
    entries = dict.fromkeys([*(i.entry for i in earlier if not i.proposed), statement.entry.id])
    for entry_id in entries:
        event = None if draft.get(entry_id) else draft.ledger.latest(entry_id, *_FATES)
        if event is None or event.detail == Reason.CUT:
            continue
        if event.what is Happened.DECLINED:
            return Outcome.DECLINED
        if event.what is not Happened.RETIRED or event.detail in _REMOVED_BY_A_PERSON:
            return Outcome.DELETED
        if event.detail == Reason.DONE and (statement.entry.day or event.day) <= event.day:
            return Outcome.FINISHED
    return None


def _promote(draft: Draft, guess: Entry, statement: Statement) -> Outcome:
    draft.receipt(replace(statement.receipt, entry=guess.id))
    promoted = draft.relinked(replace(statement.entry, id=guess.id, path=guess.path))
    draft.log_change(draft.ws.say("reason.confirmed"), guess, promoted)
    draft.rewrite(promoted)
    draft.record(Happened.CONFIRMED, guess.id, promoted.trust or "")
    return Outcome.PROMOTED


def _file(draft: Draft, statement: Statement, related: list[Entry]) -> Outcome:
    new = statement.entry
    if later := next((old for old in related if has_superseded(old, new)), None):
        draft.receipt(statement.receipt)
        draft.record(Happened.RETIRED, new.id, Reason.REPLACED, later.id)
        return Outcome.OUTDATED
    replaced, disputed = contradicted(draft, new, related)
    if replaced and is_durable(replaced[0].target.place) and is_durable(new.target.place):
        new = replace(new, target=replaced[0].target)
    draft.receipt(statement.receipt)
    draft.record(Happened.FILED, new.id)
    new = draft.add(replace(new, disputed=bool(disputed)))
    for old in replaced:
        retire_with_twin(draft, old, Reason.REPLACED, new)
    for old in disputed:
        dispute(draft, old)
    return Outcome.DISPUTED if disputed else Outcome.REPLACED if replaced else Outcome.FILED
