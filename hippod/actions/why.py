"""An entry's sources and its whole history."""

import datetime as dt

from msgspec import Struct

from hippod.actions.core.refresh import refresh
from hippod.actions.core.retired import Retired
from hippod.actions.core.revising import entry_id, unknown_entry
from hippod.actions.core.workspace import Workspace, action
from hippod.actions.entries import Listed, cached_entries, listed
from hippod.markdown.entries import Entry
from hippod.vault.receipts import Event, Happened


class Step(Struct, frozen=True):
    date: dt.date
    what: str
    detail: str | None = None  # the reason or the new level
    other: str | None = None  # the entry that it replaced, or that replaced it
    other_text: str | None = None


class Why(Struct, frozen=True):
    id: str
    present: bool
    entry: Listed | None  # None if its text is gone for good
    sources: list[str]
    history: list[Step]


@action
def why(ws: Workspace, typed_id: str) -> Why:
    refresh(ws)
    wanted, retired = entry_id(typed_id), Retired(ws)
    current = {entry.id: entry for entry in cached_entries(ws)}
    events = [e for e in ws.ledger.history_with_mentions(wanted) if e.what is not Happened.WRITTEN]
    if wanted not in current and not events:
        raise unknown_entry(wanted)

    def find(key: str) -> Entry | None:
        return current.get(key) or retired.get(key)

    def step(event: Event) -> Step:
        theirs = event.entry != wanted
        other = event.entry if theirs else event.other
        text = found.text if other and (found := find(other)) else None
        what = "took_over_from" if theirs else event.what
        return Step(event.day, what, event.detail or None, other or None, text)

    entry = listed(ws, found) if (found := find(wanted)) else None
    return Why(
        wanted, wanted in current, entry, entry.sources if entry else [], [*map(step, events)]
    )
