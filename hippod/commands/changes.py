"""Change entries and projects on the user's word, and undo the last change."""

import datetime as dt
from collections import Counter

from msgspec import Struct

from hippod.base import storage
from hippod.base.errors import HippodError, RefusedError
from hippod.base.model import GENERAL, Place, Problem, Section, Target
from hippod.commands.sync import reconcile
from hippod.lang.text import nfc, regex, short_hash
from hippod.markdown.entries import Entry
from hippod.markdown.outline import project_name
from hippod.memory.draft import Draft, drafting
from hippod.memory.effects import bring_back, confirmation, entry_id, find_entry
from hippod.memory.forgetting import give_pages
from hippod.memory.index import update_index
from hippod.memory.intake import refresh
from hippod.memory.operations import MergeProject, Promote, RenameProject, Retire, Undo
from hippod.memory.project_names import ProjectNames, name_key
from hippod.memory.view import Memory, last_seen
from hippod.memory.workspace import Workspace, action
from hippod.review.checks import Survey, follow_ups
from hippod.review.checks.pairs import DUPLICATE
from hippod.vault.receipts import Reason

_PROJECT_NAME = regex(r"\w[\w .+#/-]{0,49}")  # anything else could end a tag, a link or a heading


class Undone(Struct, frozen=True):
    """This says what `undo` took back."""

    undone: str | None  # what the change was; None if there is none left
    changed: list[str]
    problems: list[Problem] = []


class Project(Struct, frozen=True):
    """This is a project as `project list` shows it."""

    name: str
    path: str  # its own page, or else the file with its section
    entries: int
    sections: dict[Section, int]  # how many entries each has
    last_seen: dt.date | None
    aliases: list[str]
    folders: list[str]  # its checkouts on this device


class Renamed(Struct, frozen=True):
    """This says what a rename or a merge did."""

    former: str
    project: Project
    changed: list[str]


@action
def confirm(ws: Workspace, typed_id: str) -> Entry:
    """Raise an entry's level, and return the entry."""
    with drafting(ws) as draft:
        change = confirmation(draft, find_entry(draft, typed_id))
        draft.apply([change], by_user=True)
        entry = find_entry(draft, change.to.id if isinstance(change, Promote) else change.id)
        _save(draft, f"confirm {entry.id}")
    return entry


@action
def retire(ws: Workspace, typed_id: str) -> Entry:
    """Move an entry to the change log, and return it."""
    with drafting(ws) as draft:
        entry = find_entry(draft, typed_id)
        draft.apply([Retire(entry.id, Reason.ASKED)], by_user=True)
        if any(other.disputed for other in draft.entries()):
            draft.apply_each(follow_ups(Survey(draft)))
        _save(draft, f"retire {entry.id}")
    return entry


@action
def restore(ws: Workspace, typed_id: str) -> Entry:
    """Bring a retired or vanished entry back, and return it."""
    wanted = entry_id(typed_id)
    with drafting(ws) as draft:
        draft.apply(bring_back(draft, wanted), by_user=True)
        entry = find_entry(draft, wanted)
        draft.apply_each(give_pages(draft))
        _save(draft, f"restore {entry.id}")
    return entry


@action
def undo(ws: Workspace) -> Undone:
    """Take back the last write to memory."""
    with drafting(ws) as draft:
        reversals = ws.writer.journal.reversals()
        if not reversals:
            return Undone(None, [])
        number, reversal = reversals[-1]
        draft.apply([Undo(reversal)], by_user=True)
        changed = _save(draft, "", undoes=number)
    if removed := _remove_logs(ws, reversal.logs):
        changed = sorted({*changed, *removed, *reconcile(ws).changed})
    return Undone(reversal.label, changed, draft.problems)


@action
def list_projects(ws: Workspace) -> list[Project]:
    """Describe each project that memory has."""
    refresh(ws)
    memory = Memory(ws)
    return [_describe(memory, name) for name in memory.projects() if ws.gate.allows(name)]


@action
def rename_project(ws: Workspace, old: str, new: str) -> Renamed:
    """Give a project another name. The former one goes on leading to it."""
    new = " ".join(nfc(new).split())
    if not _PROJECT_NAME.fullmatch(new) or not name_key(new):
        remedy = "Use up to 50 letters, digits, spaces and `. + # / - _`, and start with a word."
        raise HippodError("That is no name for a project.", remedy)
    reconcile(ws)  # its own write, so that `undo` takes back the rename alone
    with drafting(ws) as draft:
        old, names = _find_project(draft, old), ProjectNames(ws, draft.projects())
        taken = GENERAL if project_name(new) == GENERAL else names.canonical(new)
        if taken != old and (names.is_known(new) or taken == GENERAL):
            cause = f"The name `{new}` belongs to the project `{taken}`."
            raise RefusedError(
                cause, "Choose another, or join the two with `hippod project merge`."
            )
        draft.apply([RenameProject(old, new)], by_user=True)
        return _save_project(draft, f"rename of {old} to {new}", old, new)


@action
def merge_projects(ws: Workspace, source: str, into: str) -> Renamed:
    """Move all of one project into another. Lines that say the same become one."""
    reconcile(ws)
    with drafting(ws) as draft:
        source, into = _find_project(draft, source), _find_project(draft, into)
        if source == into:
            raise RefusedError(f"Both names lead to `{into}`.", "See `hippod project list`.")
        draft.apply([MergeProject(source, into)], by_user=True)
        survey = Survey(draft)
        draft.apply_each(DUPLICATE.tidy(survey))
        draft.apply_each(follow_ups(survey))
        return _save_project(draft, f"merge of {source} into {into}", source, into)


def _save(draft: Draft, label: str, undoes: int = 0) -> list[str]:
    update_index(draft)
    return draft.save(label, undoes=undoes)


def _remove_logs(ws: Workspace, checksums: dict[str, str]) -> list[str]:
    """Delete the logs that an import created, except those that have changed since."""
    same = [log for log, mark in checksums.items() if short_hash(ws.text(log) or "") == mark]
    for log in same:
        storage.delete(ws.writer.check(log))
    return same


def _find_project(memory: Memory, typed: str) -> str:
    """Return the project that the user means, even if it has no entries yet."""
    names = ProjectNames(memory.ws, memory.projects())
    name = GENERAL if project_name(typed) == GENERAL else typed
    if not names.is_known(name):
        raise HippodError(f"There is no project `{typed}`.", "`hippod project list` shows them.")
    return names.canonical(name)


def _save_project(draft: Draft, label: str, former: str, name: str) -> Renamed:
    draft.apply_each(give_pages(draft))
    changed = _save(draft, label)
    return Renamed(former, _describe(Memory(draft.ws), name), changed)


def _describe(memory: Memory, name: str) -> Project:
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
