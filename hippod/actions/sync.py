"""`reconcile`: the one pass behind a save, a rescan, start-up and `sync`."""

from msgspec import Struct

from hippod.actions import alerts
from hippod.actions.core.draft import drafting
from hippod.actions.core.index import update_index
from hippod.actions.core.refresh import Scope, refresh
from hippod.actions.core.workspace import Workspace, action
from hippod.actions.core.writing import NotTheWriterError, other_writer
from hippod.actions.filing.admission import Decision
from hippod.actions.filing.consolidation import consolidate
from hippod.actions.problems import file_problems
from hippod.actions.review.ticks import Ticks
from hippod.errors import FileError
from hippod.model import Problem
from hippod.vault.devices import marker_path
from hippod.vault.state import changing_state


class Synced(Struct, frozen=True):
    changed: list[str]  # in a dry run, what would change
    problems: list[Problem]
    decisions: list[Decision]
    unfinished: bool = False  # something waits for a file or disk, and is worth another try


@action
def reconcile(
    ws: Workspace, scope: Scope = None, *, dry_run: bool = False, explain: bool = False
) -> Synced:
    if not dry_run and (writer := other_writer(ws)):
        refresh(ws, scope)
        alerts.mark_told(ws, alerts.untold_leaks(ws))
        notice = Problem(marker_path(ws.layout), str(NotTheWriterError(writer)))
        return Synced([], [notice, *file_problems(ws)], [])
    failure = None
    try:
        synced = _pass(ws, scope, dry_run, explain or dry_run)
    except FileError as error:
        failure = Problem(error.path, error.message)
        synced = Synced([], [failure], [], unfinished=True)
    if not dry_run:
        with changing_state(ws.folders.state) as state:
            state.since = min(state.since or ws.now(), ws.now())  # the clock may have been ahead
            state.failure = failure or next(iter(synced.problems), None)
    problems = sorted({*synced.problems, *file_problems(ws)})
    return Synced(synced.changed, problems, synced.decisions, synced.unfinished)


def _pass(ws: Workspace, scope: Scope, dry_run: bool, explain: bool) -> Synced:
    with drafting(ws, scope, dry_run=dry_run) as draft:
        ticks = Ticks(draft)
        ticks.carry_out()
        decisions = consolidate(draft, explain=explain)
        update_index(draft)
        leaks = alerts.untold_leaks(ws)
        if leaks and not alerts.write_note(draft, leaks):
            leaks = []
        if dry_run:
            return Synced(sorted(edit.path for edit in draft.edits()), draft.problems, decisions)
        changed = draft.save("sync")
    alerts.mark_told(ws, leaks)
    if ticks.dismissed:
        dismiss(ws, ticks.dismissed)
        changed = sorted({*changed, *_pass(ws, None, dry_run, explain).changed})
    return Synced(changed, draft.problems, decisions, unfinished=bool(ws.files.waiting()))


@action
def dismiss(ws: Workspace, fingerprints: list[str]) -> None:
    """Mark findings as false alarms. Their lines are then read like any other."""
    with changing_state(ws.folders.state) as state:
        state.dismissed = sorted({*state.dismissed, *fingerprints})
    ws.prepare()
