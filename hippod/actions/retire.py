"""Take an entry out of memory and into the change log."""

from hippod.actions.core.draft import drafting
from hippod.actions.core.index import update_index
from hippod.actions.core.revising import find_entry
from hippod.actions.core.workspace import Workspace, action
from hippod.actions.filing.placing import retire_with_twin
from hippod.actions.review.tidying import update_dispute_marks
from hippod.markdown.entries import Entry
from hippod.vault.receipts import Reason


@action
def retire(ws: Workspace, typed_id: str) -> Entry:
    with drafting(ws) as draft:
        entry = find_entry(draft, typed_id)
        retire_with_twin(draft, entry, Reason.ASKED)
        if any(other.disputed for other in draft.entries()):
            update_dispute_marks(draft)
        update_index(draft)
        draft.save(f"retire {entry.id}")
    return entry
