"""Confirm, retire, restore and explain single entries, and undo the last change."""

import datetime as dt
from collections import Counter
from pathlib import Path

from msgspec import Struct

from hippod.base.errors import HippodError, RefusedError
from hippod.base.model import GENERAL, Place, Problem, Section, Target
from hippod.commands.entries import Listed, cached_entries, listed
from hippod.commands.sync import reconcile
from hippod.config.settings import store_settings
from hippod.lang.text import nfc, regex, short_hash
from hippod.markdown.entries import Entry
from hippod.markdown.outline import project_name
from hippod.memory.draft import Draft, drafting
from hippod.memory.effects import bring_back, confirmation, entry_id, find_entry, unknown_entry
from hippod.memory.forgetting import give_pages
from hippod.memory.index import update_index
from hippod.memory.intake import refresh
from hippod.memory.notes import Retired
from hippod.memory.operations import MergeProject, Promote, RenameProject, Retire, Undo
from hippod.memory.project_names import ProjectNames, listed_folders, name_key, real
from hippod.memory.reach import covering
from hippod.memory.view import Memory, last_seen
from hippod.memory.workspace import Options, Workspace, action
from hippod.review.check import Survey
from hippod.review.checks.pairs import DUPLICATE, dispute_marks
from hippod.vault.receipts import Event, Happened, Reason


@action
def confirm(ws: Workspace, typed_id: str) -> Entry:
    """Raise an entry's level, and return the entry."""
    with drafting(ws) as draft:
        change = confirmation(draft, find_entry(draft, typed_id))
        draft.apply([change], by_user=True)
        entry = find_entry(draft, change.to.id if isinstance(change, Promote) else change.id)
        update_index(draft)
        draft.save(f"confirm {entry.id}")
    return entry


@action
def retire(ws: Workspace, typed_id: str) -> Entry:
    """Move an entry to the change log, and return it."""
    with drafting(ws) as draft:
        entry = find_entry(draft, typed_id)
        draft.apply([Retire(entry.id, Reason.ASKED)], by_user=True)
        if any(other.disputed for other in draft.entries()):
            draft.apply_each(dispute_marks(Survey(draft)))
        update_index(draft)
        draft.save(f"retire {entry.id}")
    return entry


@action
def restore(ws: Workspace, typed_id: str) -> Entry:
    """Bring a retired or vanished entry back, and return it."""
    wanted = entry_id(typed_id)
    with drafting(ws) as draft:
        draft.apply(bring_back(draft, wanted), by_user=True)
        entry = find_entry(draft, wanted)
        draft.apply_each(give_pages(draft))
        update_index(draft)
        draft.save(f"restore {entry.id}")
    return entry


class Undone(Struct, frozen=True):
    """What `undo` took back."""

    undone: str | None  # what the change was; None if there is none left
    changed: list[str]
    problems: list[Problem] = []


@action
def undo(ws: Workspace) -> Undone:
    """Take back the last write to memory."""
    with drafting(ws) as draft:
        reversals = ws.writer.journal.reversals()
        if not reversals:
            return Undone(None, [])
        number, reversal = reversals[-1]
        draft.apply([Undo(reversal)], by_user=True)
        update_index(draft)
        changed = draft.save("", undoes=number)
    if removed := _remove_logs(ws, reversal.logs):
        changed = sorted({*changed, *removed, *reconcile(ws).changed})
    return Undone(reversal.label, changed, draft.problems)


def _remove_logs(ws: Workspace, checksums: dict[str, str]) -> list[str]:
    """Delete the logs that an import created, except those that have changed since."""
    same = [log for log, mark in checksums.items() if short_hash(ws.text(log) or "") == mark]
    for log in same:
        ws.writer.check(log).unlink()
    return same


class HistoryStep(Struct, frozen=True):
    """One event in an entry's history."""

    date: dt.date
    what: str
    detail: str | None = None  # the reason or the new level
    other: str | None = None  # the entry that it replaced, or that replaced it
    other_text: str | None = None


class Why(Struct, frozen=True):
    """An entry with its sources and its history."""

    id: str
    present: bool
    entry: Listed | None  # None if its text is gone for good
    sources: list[str]
    history: list[HistoryStep]


@action
def why(ws: Workspace, typed_id: str) -> Why:
    """Explain where an entry comes from and what has happened to it."""
    refresh(ws)
    wanted, retired = entry_id(typed_id), Retired(ws)
    current: dict[str, Entry] = {entry.id: entry for entry in cached_entries(ws)}
    events = [e for e in ws.ledger.history_with_mentions(wanted) if e.what is not Happened.WRITTEN]
    if wanted not in current and not events:
        raise unknown_entry(wanted)

    def find(key: str) -> Entry | None:
        return current.get(key) or retired.get(key)

    def step(event: Event) -> HistoryStep:
        theirs = event.entry != wanted
        other = event.entry if theirs else event.successor
        text = found.text if other and (found := find(other)) else None
        what = "took_over_from" if theirs else event.what
        return HistoryStep(event.day, what, event.detail or None, other or None, text)

    entry = listed(ws, found) if (found := find(wanted)) else None
    return Why(
        wanted, wanted in current, entry, entry.sources if entry else [], [*map(step, events)]
    )


_NAME = regex(r"\w[\w .+#/-]{0,49}")  # anything else could end a tag, a link or a heading


class Project(Struct, frozen=True):
    """A project as `project list` shows it."""

    name: str
    path: str  # its own page, or else the file with its section
    entries: int
    sections: dict[Section, int]  # how many entries each has
    last_seen: dt.date | None
    aliases: list[str]
    folders: list[str]  # its checkouts on this device


class Renamed(Struct, frozen=True):
    """What a rename or a merge did."""

    former: str
    project: Project
    changed: list[str]


@action
def list_projects(ws: Workspace) -> list[Project]:
    """Describe each project that memory has."""
    refresh(ws)
    memory = Memory(ws)
    return [_described(memory, name) for name in memory.projects() if ws.gate.allows(name)]


@action
def rename_project(ws: Workspace, old: str, new: str) -> Renamed:
    """Give a project another name. The former one goes on leading to it."""
    new = " ".join(nfc(new).split())
    if not _NAME.fullmatch(new) or not name_key(new):
        remedy = "Use up to 50 letters, digits, spaces and `. + # / - _`, and start with a word."
        raise HippodError("That is no name for a project.", remedy)
    reconcile(ws)  # its own write, so that `undo` takes back the rename alone
    with drafting(ws) as draft:
        old, names = _existing(draft, old), ProjectNames(ws, draft.projects())
        taken = GENERAL if project_name(new) == GENERAL else names.canonical(new)
        if taken != old and (names.is_known(new) or taken == GENERAL):
            cause = f"The name `{new}` belongs to the project `{taken}`."
            raise RefusedError(
                cause, "Choose another, or join the two with `hippod project merge`."
            )
        draft.apply([RenameProject(old, new)], by_user=True)
        return _saved(draft, f"rename of {old} to {new}", old, new)


@action
def merge_projects(ws: Workspace, source: str, into: str) -> Renamed:
    """Move all of one project into another. Lines that say the same become one."""
    reconcile(ws)
    with drafting(ws) as draft:
        source, into = _existing(draft, source), _existing(draft, into)
        if source == into:
            raise RefusedError(f"Both names lead to `{into}`.", "See `hippod project list`.")
        draft.apply([MergeProject(source, into)], by_user=True)
        survey = Survey(draft)
        draft.apply_each(DUPLICATE.tidy(survey))
        draft.apply_each(dispute_marks(survey))
        return _saved(draft, f"merge of {source} into {into}", source, into)


def _existing(memory: Memory, typed: str) -> str:
    """Return the project that the user means, be it one that only a repository has so far."""
    names = ProjectNames(memory.ws, memory.projects())
    name = GENERAL if project_name(typed) == GENERAL else typed
    if not names.is_known(name):
        raise HippodError(f"There is no project `{typed}`.", "`hippod project list` shows them.")
    return names.canonical(name)


def _saved(draft: Draft, label: str, former: str, name: str) -> Renamed:
    draft.apply_each(give_pages(draft))
    update_index(draft)
    changed = draft.save(label)
    return Renamed(former, _described(Memory(draft.ws), name), changed)


def _described(memory: Memory, name: str) -> Project:
    names, entries = ProjectNames(memory.ws, memory.projects()), memory.entries_of(name)
    aliases = [alias for alias in names.register.aliases if names.canonical(alias) == name]
    return Project(
        name,
        memory.path_for(Target(Place.PROJECT, Section.OTHER, name)),
        len(entries),
        dict(Counter(entry.target.section for entry in entries)),
        max(filter(None, map(last_seen, entries)), default=None),
        list(filter(memory.ws.gate.allows, aliases)),
        [memory.ws.gate.censor(memory.ws.layout.name_of(f)) for f in names.folders_of(name)],
    )


def switch_off(options: Options, folder: Path) -> bool:
    """Add a folder to those that are off, and tell whether it was on until now."""
    listed = options.settings().agents.off
    was_on = covering(real(folder), listed) is None
    if real(folder) not in listed_folders(listed):
        store_settings(options.config_file, {"agents.off": [*listed, real(folder).as_posix()]})
    return was_on


def switch_on(options: Options, folder: Path) -> bool:
    """Take a folder off that list, and tell whether it was on it.

    Raises RefusedError if it would stay off because of a folder above it.
    """
    listed = options.settings().agents.off
    kept = [name for name in listed if listed_folders([name]) != [real(folder)]]
    if above := covering(real(folder), kept):
        cause = f"{real(folder)} is off as a part of {above}."
        raise RefusedError(cause, f"Run `hippod on {above}`, and `off` for what should stay off.")
    if len(kept) < len(listed):
        store_settings(options.config_file, {"agents.off": kept})
    return len(kept) < len(listed)
