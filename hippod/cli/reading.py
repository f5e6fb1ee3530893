"""Read the memory: `recall`, `brief` and `list`."""

import sys
import time
from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from itertools import groupby
from pathlib import Path

import click

from hippod.base.model import Place, Trust
from hippod.cli.app import Call, OneOf, bold, command, day, print_json, safe, user_path
from hippod.commands.entries import Listed, list_entries
from hippod.commands.recall import Hit, recall
from hippod.memory.reach import Reach, Within, everything, reach_of
from hippod.memory.reading import read
from hippod.memory.workspace import Workspace
from hippod.search.ranking import Filters

_TRUST = OneOf(Trust, case_sensitive=False)
_COLOURS = {Trust.F0: "yellow", Trust.F1: "green", Trust.F2: "cyan"}
_REFRESH_SHARE = 40  # a stream of queries spends one part in this many on looking at the files
_FRESH_SECONDS = 5  # but it looks at least this often


@command("recall", 'recall "which port does the staging database use?"')
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--limit", type=click.IntRange(1, 10_000), default=10, metavar="N", help="At most N hits."
)
@click.option("--since", type=day, metavar="YYYY-MM-DD", help="Only from this date on.")
@click.option("--until", type=day, metavar="YYYY-MM-DD", help="Only up to this date.")
@click.option("--trust", type=_TRUST, help="Only entries of this level.")
@click.option("--project", metavar="NAME", help="Only what concerns this project.")
@click.option("--folder", type=user_path, metavar="PATH", help="Only what an agent there may get.")
def recall_command(
    call: Call,
    query: tuple[str, ...],
    limit: int,
    since: date | None,
    until: date | None,
    trust: Trust | None,
    project: str | None,
    folder: Path | None,
) -> None:
    """Search memory and all logs.

    With `-`, read one query a line and print one JSON object a line.
    """
    ws = call.open()
    filters = Filters(since, until, trust, project)
    within: Within = everything
    if folder:
        within = partial(reach_of, folder=folder, asked_for=project)
    if query == ("-",):
        _answer_each_line(ws, limit, filters, within)
    else:
        hits = recall(ws, " ".join(query), limit, filters, within)
        call.show({"hits": hits}, _hit_lines(hits))
    if fault := ws.meaning.choice().problem:
        call.warn(safe(fault, "yellow"))


recall_command.context_settings["ignore_unknown_options"] = True  # a query may start with `-`


@command("brief", "brief --folder ~/code/atlas")
@click.option("--folder", type=user_path, metavar="PATH", help="Where the agent works.")
def brief_command(call: Call, folder: Path | None) -> None:
    """Print what an agent should know at its start."""
    from hippod.commands.brief import brief

    within = partial(reach_of, folder=folder) if folder else _here
    text = brief(call.open(), within)
    call.show({"brief": text}, [text])


@command("list", "list --place long_term --trust F1")
@click.option("--place", type=OneOf(Place), help="Only this file.")
@click.option("--trust", type=_TRUST, help="Only this level.")
@click.option("--project", metavar="NAME", help="Only this project.")
def list_command(call: Call, place: Place | None, trust: Trust | None, project: str | None) -> None:
    """Show the current entries."""
    entries = list_entries(call.open(), place, trust, project)
    call.show({"entries": entries}, _entry_lines(entries) if entries else ["No entries."])


def level(trust: Trust | None) -> str:
    """Return a trust level in its colour, or blanks of the same width."""
    return safe(trust, _COLOURS[trust]) if trust else "  "


def entry_line(entry: Listed) -> str:
    """Return an entry as one line: its ID, level, text and notes."""
    notes = (entry.due and f"due {entry.due}", entry.disputed and "to confirm")
    suffix = "".join(f" ({note})" for note in notes if note)
    return f"{safe(entry.id, dim=True)}  {level(entry.trust)}  {safe(entry.text)}{suffix}"


def place_name(entry: Listed) -> str:
    """Say where an entry stands, as in "long term › tools"."""
    place, section = (name.replace("_", " ") for name in (entry.place, entry.section))
    return f"{entry.project or place} › {section}"


def _entry_lines(entries: Sequence[Listed]) -> Iterator[str]:
    """Yield the entries' lines under the names of their places."""
    for name, group in groupby(entries, place_name):
        yield bold(name)
        yield from (f"  {entry_line(entry)}" for entry in group)


def _here(ws: Workspace) -> Reach:
    """Return the working folder's reach if memory knows its project, and else the user's own."""
    reach = reach_of(ws, Path())
    is_known = reach.project is not None and reach.names.is_known(reach.project)
    return reach if is_known or reach.off else everything(ws)


def _answer_each_line(ws: Workspace, limit: int, filters: Filters, within: Within) -> None:
    fresh_until = 0.0
    for line in sys.stdin:
        if (started := time.monotonic()) >= fresh_until:
            read(ws, lambda: None)
            fresh_until = started + min(
                (time.monotonic() - started) * _REFRESH_SHARE, _FRESH_SECONDS
            )
        print_json({"hits": recall(ws, line, limit, filters, within, fresh=True)})


def _hit_lines(hits: Sequence[Hit]) -> Iterator[str]:
    if not hits:
        yield "Nothing in memory or in the logs fits that."
    for hit in hits:
        marks = "[outdated] " * hit.outdated + "[injected instruction] " * hit.injection
        yield f"{level(hit.trust)}  {safe(marks, 'red')}{safe(hit.text)}"
        if hit.doubted_by:
            yield f"    {safe('[in doubt] ', 'red')}{safe(f'Later it was said: {hit.doubted_by}')}"
        notes = (hit.date or "undated", hit.project, f"{hit.path}:{hit.line}")
        yield "    " + safe("  ".join(str(note) for note in notes if note), dim=True)
