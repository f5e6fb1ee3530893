"""List the current entries from the cache, and explain where one comes from."""

import datetime as dt
from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from hippod.base.model import Place, Section, Trust, is_manual_id
from hippod.markdown.entries import Entry
from hippod.memory.intake import refresh
from hippod.memory.project_names import ProjectNames, memory_paths
from hippod.memory.reading import read
from hippod.memory.sources import Retired, is_untouched, sources_of
from hippod.memory.workspace import Workspace, action
from hippod.vault.receipts import Happened


class Listed(Struct, frozen=True):
    """This is an entry as `list` and the other commands show it."""

    id: str
    text: str
    trust: Trust | None
    place: Place
    section: Section
    path: str
    line: int | None
    date: dt.date | None
    due: dt.date | None
    sources: list[str]
    project: str | None
    disputed: bool


class HistoryStep(Struct, frozen=True):
    """A step is one event in an entry's history."""

    date: dt.date
    what: str
    detail: str | None = None  # the reason or the new level
    other: str | None = None  # the entry that it replaced, or that replaced it
    other_text: str | None = None


class Why(Struct, frozen=True):
    """This is the result of `why`: an entry with its sources and its history."""

    id: str
    present: bool
    entry: Listed | None  # None if its text is gone for good
    sources: list[str]
    history: list[HistoryStep]


def list_entries(
    ws: Workspace,
    place: Place | None = None,
    trust: Trust | None = None,
    project: str | None = None,
) -> list[Listed]:
    """List the current entries, or those of one place, level or project."""

    def query() -> list[Listed]:
        entries = [entry for entry in cached_entries(ws) if place in (None, entry.target.place)]
        if project:
            name = ProjectNames(ws).canonical(project)
            entries = [entry for entry in entries if entry.target.project == name]
        return [listed(ws, entry) for entry in entries if trust in (None, entry.trust)]

    return read(ws, query)


@action
def why(ws: Workspace, typed_id: str) -> Why:
    """Explain where an entry comes from and what has happened to it."""
    from hippod.memory.effects import entry_id, unknown_entry  # which `recall` does not need

    refresh(ws)
    wanted, retired = entry_id(typed_id), Retired(ws)
    current: dict[str, Entry] = {entry.id: entry for entry in cached_entries(ws)}
    unsaid = (Happened.WRITTEN, Happened.FOLLOWED)
    events = [e for e in ws.ledger.history_with_mentions(wanted) if e.what not in unsaid]
    if wanted not in current and not events:
        raise unknown_entry(wanted)
    history = []
    for event in events:
        took_over = event.entry != wanted
        what = "took_over_from" if took_over else event.what
        key = event.entry if took_over else event.successor
        other = (current.get(key) or retired.get(key)) if key else None
        text = other.text if other else None
        history.append(HistoryStep(event.day, what, event.detail or None, key or None, text))
    found = current.get(wanted) or retired.get(wanted)
    entry = listed(ws, found) if found else None
    return Why(wanted, wanted in current, entry, entry.sources if entry else [], history)


def cached_entries(ws: Workspace) -> list[Entry]:
    """Return the current entries, without reading the vault."""
    return [entry for entry in cached_lines(ws) if entry.id]


def cached_lines(ws: Workspace, skipped: Collection[str] = ()) -> list[Entry]:
    """Return the current entries, and with an empty ID the memory files' prose and table rows.

    A replaced line that a stale copy has brought back is not current, unless someone edited it.
    The files that are `skipped` are not decoded.
    """
    lines: list[Entry] = []
    for path in memory_paths(ws):
        if path not in skipped:
            lines += ws.files.entries(path)
    # While a project moves to its page, or after a stale copy, two files hold the same line.
    unique = {(line.id or number, line.text): line for number, line in enumerate(lines)}
    lines = list(unique.values())
    replaced = {event.entry for event in ws.ledger.still_replaced([line.id for line in lines])}
    return [line for line in lines if not (line.id in replaced and _is_as_it_was(ws, line))]


def _is_as_it_was(ws: Workspace, line: Entry) -> bool:
    """Tell whether nobody has reworded a line. A hand-written one has its words as its ID."""
    return is_manual_id(line.id) or is_untouched(ws.ledger, line)


def listed(ws: Workspace, entry: Entry) -> Listed:
    """Describe an entry, with the logs that it comes from."""
    target, sources = entry.target, sources_of(ws, entry)
    return Listed(
        entry.id,
        entry.text,
        entry.trust,
        target.place,
        target.section,
        entry.path,
        entry.line or None,
        entry.day or (sources[0].day if sources else None),
        entry.due,
        [log.path for log in sources],
        target.project,
        entry.disputed,
    )


@action
def listed_after_change(ws: Workspace, entry: Entry) -> Listed:
    """Describe an entry that has just been changed, with the line where it now stands, if any."""
    current = (other for other in cached_entries(ws) if other.id == entry.id)
    return listed(ws, next(current, replace(entry, line=0)))
