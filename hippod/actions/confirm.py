"""Raise an entry's trust, on the user's word."""

from hippod.actions.core.draft import drafting
from hippod.actions.core.index import update_index
from hippod.actions.core.revising import find_entry, raise_trust
from hippod.actions.core.workspace import Workspace, action
from hippod.markdown.entries import Entry


@action
def confirm(ws: Workspace, typed_id: str) -> Entry:
    with drafting(ws) as draft:
        entry = raise_trust(draft, find_entry(draft, typed_id))
        update_index(draft)
        draft.save(f"confirm {entry.id}")
    return entry
