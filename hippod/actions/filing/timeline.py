"""A log's one line on the Timeline."""

from msgspec.structs import replace

from hippod.actions.core.draft import Draft
from hippod.actions.filing.statement import ReadLog
from hippod.model import Place
from hippod.rules.coverage import on_timeline
from hippod.vault.receipts import Happened


def update_timeline(draft: Draft, log: ReadLog) -> None:
    """It is added once, and follows the log for as long as nobody touches it."""
    entry = draft.get(log.timeline_id)
    if entry and draft.owns(entry):
        if draft.may_write(current := replace(log.timeline().entry, path=entry.path)):
            draft.rewrite(current)
    elif not (entry or log.is_old or draft.ledger.history(log.timeline_id)):
        statement = log.timeline()
        covered = on_timeline(statement.entry, draft.file(Place.SHORT_TERM).by_others())
        if draft.can_write(Place.SHORT_TERM) and draft.may_write(statement.entry) and not covered:
            draft.receipt(statement.receipt)
            draft.record(Happened.FILED, statement.entry.id)
            draft.add(statement.entry)
