"""Reverse hippod's last change to memory, keeping what others have written since."""

from msgspec import Struct

from hippod.actions.core.draft import Draft, drafting
from hippod.actions.core.index import update_index
from hippod.actions.core.workspace import Workspace, action
from hippod.markdown.entries import Entry
from hippod.vault.journal import Reversal
from hippod.vault.receipts import Happened, Reason


class Undone(Struct, frozen=True):
    undone: str | None  # what the change was; None if there is none left
    changed: list[str]


@action
def undo(ws: Workspace) -> Undone:
    with drafting(ws) as draft:
        reversals = ws.writer.journal.reversals()
        if not reversals:
            return Undone(None, [])
        number, reversal = reversals[-1]
        before = {entry.id: entry for entry in draft.entries()}
        for change in reversal.patches:
            draft.apply(change)
        _record(draft, before)
        _take_back_sources(draft, reversal)
        update_index(draft)
        return Undone(reversal.label, draft.save("", undoes=number))


def _record(draft: Draft, before: dict[str, Entry]) -> None:
    after = {entry.id: entry for entry in draft.entries()}
    for entry in before.values():
        if entry.id not in after:
            draft.record(Happened.RETIRED, entry.id, Reason.UNDONE)
            draft.log_change(draft.ws.say("reason.undone"), entry)
    for entry in after.values():
        if entry.id not in before:
            draft.record(Happened.RESTORED, entry.id)
            draft.log_change(draft.ws.say("reason.restored"), entry)


def _take_back_sources(draft: Draft, reversal: Reversal) -> None:
    """The receipt of a line that has now gone stays, so that it is not filed again."""
    for earlier in reversed(reversal.items):
        now = draft.ledger.item(earlier.log, earlier.item)
        if now and (draft.get(now.entry) or draft.get(earlier.entry)):
            draft.ledger.record(earlier)
