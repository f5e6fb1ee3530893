"""Keep hippod's own lines within the limits of short-term memory and of each project."""

from hippod.actions.core.draft import Draft
from hippod.markdown.entries import Entry
from hippod.model import Place, Section
from hippod.rules import forgetting
from hippod.vault.receipts import Happened, Reason


def may_forget(draft: Draft, entry: Entry) -> bool:
    """A line that the user brought back gets a full short-term span before it can go again."""
    if not draft.owns(entry):
        return False
    restored = draft.ledger.latest(entry.id, Happened.RESTORED)
    return not restored or (draft.today - restored.day).days > draft.ws.settings.short_term.days


def make_room(draft: Draft) -> None:
    settings, short_term = draft.ws.settings, draft.file(Place.SHORT_TERM)
    own = [entry for entry in short_term.entries() if draft.owns(entry)]
    excess = short_term.size() - settings.budgets.short_term_chars
    if forgetting.crowded_out(own, settings.short_term, excess):
        own = [entry for entry in own if may_forget(draft, entry)]
        for entry in forgetting.crowded_out(own, settings.short_term, excess):
            draft.retire(entry, Reason.NO_ROOM)


def make_room_in_project(draft: Draft, project: str) -> None:
    """Only the agent's own decisions leave unasked; what the user said brings a proposal."""
    file = draft.file(Place.PROJECT)
    excess = file.size(project) - draft.ws.settings.budgets.project_chars
    decisions = [
        entry
        for entry in (file.entries() if excess > 0 else ())
        if (entry.target.project, entry.target.section) == (project, Section.DECISIONS)
        and entry.trust is None
        and may_forget(draft, entry)
    ]
    for entry in forgetting.enough_for(excess, forgetting.leaving_order(decisions)):
        draft.retire(entry, Reason.NO_ROOM)
