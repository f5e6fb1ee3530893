"""Change or explain single entries: `remember`, `confirm`, `retire`, `restore`, `why`, `undo`."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import click
import msgspec

from hippod.base.errors import RefusedError
from hippod.base.model import EntryKind
from hippod.cli.app import Call, command, counted, global_options, safe
from hippod.cli.reading import entry_line, place_name
from hippod.cli.upkeep import decision_lines
from hippod.commands.changes import (
    Project,
    Why,
    confirm,
    list_projects,
    merge_projects,
    rename_project,
    restore,
    retire,
    undo,
    why,
)
from hippod.commands.entries import as_listed, list_entries
from hippod.commands.remember import ToRemember, remember
from hippod.markdown.entries import Entry
from hippod.memory.arrivals import project_for
from hippod.memory.reach import is_off
from hippod.memory.workspace import Workspace


@command("remember", 'remember --confirmed "Prefers metric units"')
@click.argument("text", nargs=-1, required=True)
@click.option("--confirmed", is_flag=True, help="The user said it. Without this it is a guess.")
@click.option("--project", metavar="NAME", help="The project that it belongs to.")
@click.option("--kind", type=click.Choice([kind.value for kind in EntryKind]), help="What it is.")
@click.option("--due", type=click.DateTime(["%Y-%m-%d"]), metavar="DATE", help="When it is due.")
@click.option("--replaces", metavar="ID", help="The entry that it corrects.")
@click.option("--folder", type=Path, metavar="PATH", help="Where the agent works.")
def remember_command(
    call: Call,
    text: tuple[str, ...],
    confirmed: bool,
    project: str | None,
    kind: str | None,
    due: datetime | None,
    replaces: str | None,
    folder: Path | None,
) -> int:
    """Put one statement through the gate and into memory."""
    ws = call.open()
    details = (EntryKind(kind) if kind else None, due.date() if due else None, replaces)
    if folder and is_off(ws.settings, folder.expanduser()):
        raise RefusedError("Memory is switched off for that folder.", "Nothing was recorded.")
    said_in = project_for(ws, folder.expanduser()) if folder else None
    logged = remember(ws, ToRemember(" ".join(text), confirmed, project, *details, said_in))
    filed = {decision.entry for decision in logged.decisions}
    entries = [entry for entry in list_entries(ws) if entry.id in filed]
    result = {"log": logged.log, "entries": entries, "decisions": logged.decisions}
    noted = safe(f"Noted in {logged.log}. {logged.waiting or 'Nothing in it was filed.'}")
    lines = [*decision_lines(logged.decisions)] or [noted]
    call.show({**result, "waiting": logged.waiting}, lines)
    return int(not logged.has_effect)


@command("confirm", "confirm h-k3x9q2ab")
@click.argument("entry", metavar="ID")
def confirm_command(call: Call, entry: str) -> None:
    """Raise an entry's trust: F0 to F1, or F1 to F2."""
    ws = call.open()
    _show(call, ws, "Confirmed, now in", confirm(ws, entry))


@command("retire", "retire h-k3x9q2ab")
@click.argument("entry", metavar="ID")
def retire_command(call: Call, entry: str) -> None:
    """Take an entry out of memory; the change log keeps it."""
    ws = call.open()
    _show(call, ws, "Retired from", retire(ws, entry))


@command("restore", "restore h-k3x9q2ab")
@click.argument("entry", metavar="ID")
def restore_command(call: Call, entry: str) -> None:
    """Bring back an entry that was retired or deleted."""
    ws = call.open()
    _show(call, ws, "Back in", restore(ws, entry))


@command("why", "why h-k3x9q2ab")
@click.argument("entry", metavar="ID")
def why_command(call: Call, entry: str) -> None:
    """Show an entry's sources and history."""
    found = why(call.open(), entry)
    fields = msgspec.structs.asdict(found)
    listed = fields.pop("entry")
    call.show((msgspec.structs.asdict(listed) if listed else {}) | fields, _history_lines(found))


@command("undo", "undo")
def undo_command(call: Call) -> None:
    """Reverse hippod's last change to memory.

    What others have written since is kept. Run it again to go further back.
    """
    result = undo(call.open())
    lines = [f"Undid: {result.undone}.", *(f"  {safe(path)}" for path in result.changed)]
    call.show(result, lines if result.undone else ["There is nothing to undo."])


def _show(call: Call, ws: Workspace, verb: str, entry: Entry) -> None:
    listed = as_listed(ws, entry)
    call.show({"entry": listed}, [f"{verb} {safe(place_name(listed))}:", f"  {entry_line(listed)}"])


def _history_lines(found: Why) -> Iterator[str]:
    if found.entry:
        yield entry_line(found.entry)
        yield f"{'Stands' if found.present else 'Stood'} in {safe(place_name(found.entry))}."
    yield "Sources:" if found.sources else "No log is its source."
    yield from (f"  {safe(path)}" for path in found.sources)
    yield "History:" if found.history else "It was written by hand; hippod has no history of it."
    for step in found.history:
        what = step.what.replace("_", " ") + (f" ({step.detail})" if step.detail else "")
        other = f": {step.other} {safe(step.other_text or '')}" if step.other else ""
        yield f"  {step.date}  {what}{other}"


@command("list", "project list")
def _list(call: Call) -> None:
    """Show each project, with where it stands and how much it holds."""
    projects = list_projects(call.open())
    lines = [line for project in projects for line in _lines(project)]
    call.show({"projects": projects}, lines or ["There is no project yet."])


@command("rename", "project rename shop webshop")
@click.argument("old")
@click.argument("new")
def _rename(call: Call, old: str, new: str) -> None:
    """Give a project another name. The old one still leads to it."""
    done = rename_project(call.open(), old, new)
    call.show(done, [f"Renamed {safe(done.former)}:", *_lines(done.project)])


@command("merge", "project merge shop-api shop")
@click.argument("source", metavar="FROM")
@click.argument("into")
def _merge(call: Call, source: str, into: str) -> None:
    """Move all of one project into another, with its sources."""
    done = merge_projects(call.open(), source, into)
    call.show(done, [f"Merged {safe(done.former)} into:", *_lines(done.project)])


project_command = click.Group(
    "project",
    [_list, _rename, _merge],
    params=[*global_options(hidden=True)],
    help="List, rename or merge projects.",
    epilog="\b\nExample:\n  hippod project list",
)


def _lines(project: Project) -> Iterator[str]:
    lines = counted(project.entries, "line")
    seen = f", last seen {project.last_seen}" if project.last_seen else ""
    yield f"{safe(project.name, 'cyan')}  {lines}{seen}  {safe(project.path, dim=True)}"
    if project.aliases:
        yield f"  also called {safe(', '.join(project.aliases))}"
    yield from (f"  {safe(folder)}" for folder in project.folders)
