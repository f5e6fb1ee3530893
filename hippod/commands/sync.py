"""Run the pass behind every save and `sync`, settle findings, and claim the writing."""

from msgspec import Struct
from msgspec.structs import replace

from hippod.base.errors import FileError
from hippod.base.model import Problem
from hippod.commands.status import file_problems
from hippod.memory.draft import drafting
from hippod.memory.filing import Decision, file_changed_logs
from hippod.memory.index import update_index
from hippod.memory.intake import Scope, refresh
from hippod.memory.private_lines import PrivateLines, empty_curated_lines
from hippod.memory.sharing import (
    NotTheWriterError,
    marker_edit,
    other_writer,
    update_label,
    update_register,
)
from hippod.memory.sources import note_recalled
from hippod.memory.workspace import Workspace, action
from hippod.review.ticks import Ticks, mark_told, settle_held_rules, untold_leaks, write_leak_note
from hippod.vault import devices
from hippod.vault.devices import changing_state, marker_path
from hippod.vault.writer import Plan


class Synced(Struct, frozen=True):
    """This says what a pass changed, what went wrong, and what became of each item."""

    changed: list[str]  # in a dry run, what would change
    problems: list[Problem]
    decisions: list[Decision]
    unfinished: bool = False  # something waits for a file or disk, and is worth another try


@action
def reconcile(
    ws: Workspace, scope: Scope = None, *, dry_run: bool = False, explain: bool = False
) -> Synced:
    """Run a pass over the files in `scope`: read them, carry out ticks, file logs, and save.

    A device that does not write only reads. With `explain`, each new item gets a decision.
    """
    if dry_run:
        return _with_file_problems(ws, _try_pass(ws, scope, dry_run=True, explain=True))
    with changing_state(ws.folders.state) as state:
        state.since = min(state.since or ws.now(), ws.now())  # the clock may have been ahead
    note_recalled(ws)
    if writer := other_writer(ws):
        refresh(ws, scope)
        mark_told(ws, untold_leaks(ws))
        notice = Problem(marker_path(ws.layout), str(NotTheWriterError(writer)))
        return Synced([], [notice, *file_problems(ws)], [])
    synced = _try_pass(ws, scope, dry_run=False, explain=explain)
    with changing_state(ws.folders.state) as state:
        state.failure = next(iter(synced.problems), None)
    return _with_file_problems(ws, synced)


@action
def dismiss(ws: Workspace, fingerprints: list[str]) -> None:
    """Mark findings as false alarms. Their lines are then read like any other."""
    with changing_state(ws.folders.state) as state:
        state.dismissed = sorted({*state.dismissed, *fingerprints})
    ws.prepare()


@action
def mark_rotated(ws: Workspace, fingerprints: list[str]) -> bool:
    """Drop the warnings of secrets in transcripts, and tell whether there was one.

    Unlike a false alarm, such a secret is still kept out of memory, and is told if it comes again.
    """
    with changing_state(ws.folders.state) as state:
        typed = (leak for leak in state.open_leaks() if leak.in_transcript)
        rotated = [leak for leak in typed if leak.fingerprint in fingerprints]
        for leak in rotated:
            state.leaks[leak.path].remove(leak)
    return bool(rotated)


@action
def claim(ws: Workspace) -> devices.Device | None:
    """Make this device the writer. Return the device that wrote until now, if it was another."""
    former = devices.named_writer(ws.layout)
    if former and former.id == devices.this_device().id:
        return None
    ws.writer.commit(Plan([marker_edit(ws, ws.lines(marker_path(ws.layout)))]))
    return former


def _try_pass(ws: Workspace, scope: Scope, *, dry_run: bool, explain: bool) -> Synced:
    try:
        return _pass(ws, scope, dry_run, explain)
    except FileError as error:
        return Synced([], [Problem.of(error)], [], unfinished=True)


def _with_file_problems(ws: Workspace, synced: Synced) -> Synced:
    return replace(synced, problems=sorted({*synced.problems, *file_problems(ws)}))


def _pass(ws: Workspace, scope: Scope, dry_run: bool, explain: bool) -> Synced:
    with drafting(ws, scope, dry_run=dry_run) as draft:
        with_hidden_lines = [log for log in ws.files.waiting() if log.hidden]
        private = PrivateLines(draft)
        draft.hid_text = erases = private.erase_in_vault()
        ticks = Ticks(draft)
        ticks.carry_out()
        if not dry_run:
            update_register(ws)
        decisions = file_changed_logs(draft, explain=explain)
        update_index(draft)
        leaks = untold_leaks(ws)
        if leaks and not write_leak_note(draft, leaks):
            leaks = []
        if dry_run:
            return Synced(sorted(edit.path for edit in draft.edits()), draft.problems, decisions)
        if erases:
            private.erase_in_journal()
        # A pass that erases cannot be undone, since the journal would keep the erased lines.
        changed = draft.save("" if erases else "sync")
    update_label(ws)
    mark_told(ws, leaks)
    if ticks.rotated:
        mark_rotated(ws, ticks.rotated)
    if ticks.dismissed:
        dismiss(ws, ticks.dismissed)
    if settle_held_rules(ws) or ticks.dismissed:  # then the guard reads everything anew
        changed = sorted({*changed, *_pass(ws, None, dry_run, explain).changed})
    if emptied := empty_curated_lines(ws, with_hidden_lines):
        changed = sorted({*changed, *emptied, *_pass(ws, emptied, dry_run, explain).changed})
    return Synced(changed, draft.problems, decisions, unfinished=bool(ws.files.waiting()))
