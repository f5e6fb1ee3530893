"""Change memory: `remember`, `confirm`, `retire`, `restore`, `why`, `undo`, `project`."""

from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path

import click
import msgspec

from hippod.base.errors import HippodError, RefusedError
from hippod.base.model import EntryKind
from hippod.cli.app import Call, OneOf, command, counted, day, global_options, safe, user_path
from hippod.cli.reading import entry_line, place_name
from hippod.cli.upkeep import decision_lines
from hippod.commands.changes import (
    Project,
    confirm,
    list_projects,
    merge_projects,
    rename_project,
    restore,
    retire,
    undo,
)
from hippod.commands.entries import Why, list_entries, listed_after_change, why
from hippod.commands.recall import recall
from hippod.commands.remember import ToRemember, remember
from hippod.lang.text import bare, shorten
from hippod.markdown.entries import Entry
from hippod.memory.reach import is_off
from hippod.memory.sharing import project_for
from hippod.memory.workspace import Workspace


@command("remember", 'remember --confirmed "Prefers metric units"')
@click.argument("text", nargs=-1, required=True)
@click.option("--confirmed", is_flag=True, help="The user said it. Without this it is a guess.")
@click.option("--project", metavar="NAME", help="The project that it belongs to.")
@click.option("--kind", type=OneOf(EntryKind), help="What it is.")
@click.option("--due", type=day, metavar="DATE", help="When it is due.")
@click.option("--replaces", metavar="ID", help="The entry that it corrects.")
@click.option("--folder", type=user_path, metavar="PATH", help="Where the agent works.")
def remember_command(
    call: Call,
    text: tuple[str, ...],
    confirmed: bool,
    project: str | None,
    kind: EntryKind | None,
    due: date | None,
    replaces: str | None,
    folder: Path | None,
) -> int:
    """Put one statement through the gate and into memory."""
    ws = call.open()
    if folder and is_off(ws.settings, folder):
        raise RefusedError("Memory is switched off for that folder.", "Nothing was recorded.")
    said_in = project_for(ws, folder) if folder else None
    logged = remember(
        ws, ToRemember(" ".join(text), confirmed, project, kind, due, replaces, said_in)
    )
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
    _change(call, confirm, entry, "Confirmed, now in")


@command("retire", "retire h-k3x9q2ab")
@click.argument("entry", metavar="ID")
def retire_command(call: Call, entry: str) -> None:
    """Take an entry out of memory; the change log keeps it."""
    _change(call, retire, entry, "Retired from")


@command("restore", "restore h-k3x9q2ab")
@click.argument("entry", metavar="ID")
def restore_command(call: Call, entry: str) -> None:
    """Bring back an entry that was retired or deleted."""
    _change(call, restore, entry, "Back in")


@command("why", "why h-k3x9q2ab")
@click.argument("entry", metavar="ID")
def why_command(call: Call, entry: str) -> None:
    """Show an entry's sources and history.

    In place of the ID, you can give words of the entry in quotes.
    """
    ws = call.open()
    try:
        found = why(ws, entry)
    except HippodError:
        if entry.lstrip("^").startswith(("h-", "m-")):
            raise
        found = why(ws, _id_by_words(ws, entry))
    fields = msgspec.structs.asdict(found)
    listed = fields.pop("entry")
    call.show((msgspec.structs.asdict(listed) if listed else {}) | fields, _history_lines(found))


def _id_by_words(ws: Workspace, words: str) -> str:
    """Return the ID of the one entry that has these words, or say where else they stand."""
    hits = [hit for hit in recall(ws, words) if bare(words) in bare(hit.text)]
    ids = {hit.id: hit.text for hit in hits if hit.id}
    if len(ids) == 1:
        return next(iter(ids))
    if ids:
        named = ", ".join(f"{key} ({shorten(text, 40)})" for key, text in ids.items())
        raise HippodError("Several entries have those words.", f"Give one of their IDs: {named}.")
    if not hits:
        raise HippodError("No entry has that ID or those words.", "Search with `hippod recall`.")
    fate = "was replaced, done or retired" if hits[0].outdated else "was not filed"
    cause = f"No entry has those words. What {hits[0].path}:{hits[0].line} says {fate}."
    raise HippodError(cause, "To keep them, run `hippod remember --confirmed` with the statement.")


@command("undo", "undo")
def undo_command(call: Call) -> None:
    """Reverse hippod's last change to memory.

    What others have written since is kept. Run it again to go further back.
    """
    result = undo(call.open())
    lines = [f"Undid: {result.undone}.", *(f"  {safe(path)}" for path in result.changed)]
    call.show(result, lines if result.undone else ["There is nothing to undo."])


@command("list", "project list")
def _list_projects(call: Call) -> None:
    """Show each project, with where it stands and how much it holds."""
    projects = list_projects(call.open())
    lines = [line for project in projects for line in _project_lines(project)]
    call.show({"projects": projects}, lines or ["There is no project yet."])


@command("rename", "project rename shop webshop")
@click.argument("old")
@click.argument("new")
def _rename_project(call: Call, old: str, new: str) -> None:
    """Give a project another name. The old one still leads to it."""
    done = rename_project(call.open(), old, new)
    call.show(done, [f"Renamed {safe(done.former)}:", *_project_lines(done.project)])


@command("merge", "project merge shop-api shop")
@click.argument("source", metavar="FROM")
@click.argument("into")
def _merge_projects(call: Call, source: str, into: str) -> None:
    """Move all of one project into another, with its sources."""
    done = merge_projects(call.open(), source, into)
    call.show(done, [f"Merged {safe(done.former)} into:", *_project_lines(done.project)])


project_command = click.Group(
    "project",
    [_list_projects, _rename_project, _merge_projects],
    params=global_options(hidden=True),
    help="List, rename or merge projects.",
    epilog="\b\nExample:\n  hippod project list",
)


def _change(
    call: Call, change: Callable[[Workspace, str], Entry], typed_id: str, verb: str
) -> None:
    """Make a change to one entry, and show the entry as it then is."""
    ws = call.open()
    listed = listed_after_change(ws, change(ws, typed_id))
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


def _project_lines(project: Project) -> Iterator[str]:
    lines = counted(project.entries, "line")
    seen = f", last seen {project.last_seen}" if project.last_seen else ""
    yield f"{safe(project.name, 'cyan')}  {lines}{seen}  {safe(project.path, dim=True)}"
    if project.aliases:
        yield f"  also called {safe(', '.join(project.aliases))}"
    yield from (f"  {safe(folder)}" for folder in project.folders)
