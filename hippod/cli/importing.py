"""Show what other tools remember, let the user choose, and bring it along: `import`."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import click

from hippod.agents import AGENTS
from hippod.agents.capture import describe, first_prompt, import_transcript
from hippod.base.errors import FileError
from hippod.base.model import Problem
from hippod.cli.app import Call, command, counted, is_interactive, safe, tell, tell_problems
from hippod.commands.sync import reconcile
from hippod.config.settings import store_settings
from hippod.importing.bringing import FOLLOWED, Brought, bring, is_hedged, start_following
from hippod.importing.finding import (
    CONVERSATIONS,
    SOURCES,
    ImportPlan,
    NewPieces,
    find,
    is_for_capture,
)
from hippod.lang.text import printable, shorten
from hippod.markdown.blocks import Barred
from hippod.memory.workspace import Workspace

_SAMPLES, _SAMPLE_CHARS = 3, 100
_LOGS_A_CALL = 5  # short conversations share a request
_OLD_SHARE = 4  # old conversations get a quarter of the curator's calls


@command("import", "import ~/Downloads/export.zip --dry-run")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=Path)
@click.option("--dry-run", is_flag=True, help="Write nothing; list all that would come.")
@click.option("--yes", is_flag=True, help="Accept the whole list, and follow the agents' memory.")
@click.option(
    "--only",
    multiple=True,
    type=click.Choice([source.name for source in SOURCES]),
    help="Read this source alone.",
)
@click.option("--conversations", is_flag=True, help="Make logs of an export's conversations too.")
@click.option("--curator", is_flag=True, help="Let the curator read imported logs.")
@click.option("--no-follow", is_flag=True, help="Do not go on reading the agents' own memory.")
def import_command(
    call: Call,
    paths: tuple[Path, ...],
    dry_run: bool,
    yes: bool,
    only: tuple[str, ...],
    conversations: bool,
    curator: bool,
    no_follow: bool,
) -> int:
    """Bring along old conversations and other tools' memory.

    Without a path it looks in the usual places. Named transcripts are imported without a question.
    """
    ws = call.open()
    if paths and not dry_run and all(is_for_capture(ws, path) for path in paths):
        return _import_transcripts(call, ws, paths)
    plan = find(ws, paths, only)
    has_failed = bool(plan.problems) and not plan
    listed = [_as_json(ws, found) for found in plan.found.values()]
    result = {"found": listed, "imported": [], "changed": [], "problems": plan.problems}
    if dry_run or not (yes or is_interactive()):
        advice = "Nothing was imported." if plan else "Nothing new was found."
        if plan and not dry_run:
            advice += " `--yes` accepts all of it, and `--dry-run` lists all of it."
        call.show(result, [*_plan_lines(ws, plan, whole=dry_run), advice])
        tell_problems(plan.problems)
        return int(has_failed or (bool(plan) and not dry_run))
    offered = [name for name in FOLLOWED if _can_follow(ws, name) and (not only or name in only)]
    lines = list(_plan_lines(ws, plan)) if yes else []
    if not yes:
        declined = choose_sources(ws, plan)
        offered = [name for name in offered if name not in declined]
        conversations = conversations or _wants_chats(plan)
    brought = bring(ws, plan, chats=conversations)
    problems = brought.problems
    lines += [*_left_out_lines(brought), brought.summary]
    if not conversations and _chats(plan):
        lines.append("An export's conversations come along only with `--conversations`.")
    if offered and not (paths or no_follow) and (yes or _wants_following(offered)):
        start_following(call.options, offered)
        lines.append(f"The daemon follows the memory of {_titles(offered)} from now on.")
    lines += _ask_curator(call, ws, brought, agreed=curator, asking=not yes)
    done = {"imported": brought.imported, "changed": brought.changed, "problems": problems}
    call.show(result | done | {"entries": brought.entries, "logs": brought.logs}, lines)
    tell_problems(problems)
    return int(has_failed)


def choose_sources(ws: Workspace, plan: ImportPlan) -> list[str]:
    """Show each source and ask about it. Take out those that the user declines, and name them."""
    declined = []
    for name, found in list(plan.found.items()):
        for line in _source_lines(ws, found):
            tell(line)
        question = "Import it? Yes confirms its entries. [y]es, [n]o, [l]ist all"
        answer = "l" if found else "y"
        while answer == "l":
            choices = click.Choice("ynl", case_sensitive=False)
            answer = click.prompt(question, "y", type=choices, show_choices=False, err=True)
            if answer == "l":
                tell("\n".join(_source_lines(ws, found, whole=True)))
        if answer == "n":
            declined.append(name)
            del plan.found[name]
    return declined


def _counts(found: NewPieces) -> str:
    """Say in one line how much a source has that is new."""
    numbers = {
        "statement": sum(
            not recollection.is_detail for recollection in found.recollections.values()
        ),
        "dated note": len(found.diaries),
        "conversation": found.conversations,
    }
    parts = [counted(number, noun) for noun, number in numbers.items() if number]
    return f"{found.source.title}: {', '.join(parts) or 'nothing new'}"


def _plan_lines(ws: Workspace, plan: ImportPlan, whole: bool = False) -> Iterator[str]:
    for found in plan.found.values():
        yield from _source_lines(ws, found, whole)


def _source_lines(ws: Workspace, found: NewPieces, whole: bool = False) -> Iterator[str]:
    """Yield how much a source has, and a few samples or the `whole` of it."""
    yield _counts(found)
    for text in islice(_texts(ws, found), None if whole else _SAMPLES):
        yield f"  {safe(text if whole else shorten(text, _SAMPLE_CHARS))}"
    if found.off:
        yield f"  Left out, from folders that are off: {found.off}."
    for reason, number in found.barred.items():
        advice = " Rotate it!" if reason is Barred.SECRET else ""
        yield f"  Left out by the guard ({reason.replace('_', '-')}): {number}.{advice}"


def _texts(ws: Workspace, found: NewPieces) -> Iterator[str]:
    """Yield a line for each piece, with its day and where it was learned."""
    for recollection in found.recollections.values():
        if not recollection.is_detail:
            home = (
                recollection.home.name if isinstance(recollection.home, Path) else recollection.home
            )
            notes = (
                None if recollection.about_user else home,
                "unsure" if is_hedged(recollection) else None,
            )
            marks = "".join(f"[{ws.gate.censor(note)}] " for note in notes if note)
            yield f"{recollection.day}  {marks}{recollection.text}"
    for diary in found.diaries:
        telling = (x.strip("#-* ") for x in diary.lines if x and not x.startswith("##"))
        yield f"{diary.day}  {next((x for x in telling if x != str(diary.day)), '')}"
    for number, file in enumerate(found.files):
        is_sample = found.source is CONVERSATIONS and number < _SAMPLES
        with suppress(FileError, OSError):  # the import names it
            opening = shorten(first_prompt(ws, file.path), _SAMPLE_CHARS) if is_sample else ""
            yield f"{file.day()}  {opening or ws.gate.censor(printable(str(file.path)))}"


def _as_json(ws: Workspace, found: NewPieces) -> dict[str, object]:
    return {
        "source": found.source.name,
        "statements": sum(
            not recollection.is_detail for recollection in found.recollections.values()
        ),
        "notes": len(found.diaries),
        "conversations": found.conversations,
        "barred": found.barred.total(),
        "off": found.off,
        "items": list(_texts(ws, found)),
    }


def _chats(plan: ImportPlan) -> int:
    """Count the conversations in chat apps' exports, which come along only when asked for."""
    found = plan.found.values()
    return sum(each.conversations for each in found if each.source is not CONVERSATIONS)


def _wants_chats(plan: ImportPlan) -> bool:
    question = f"Also make logs of the export's {counted(_chats(plan), 'conversation')}?"
    return bool(_chats(plan)) and click.confirm(question, err=True)


def _can_follow(ws: Workspace, name: str) -> bool:
    home = AGENTS[name].home()
    return home.is_dir() and str(home) not in ws.settings.agents.follow


def _titles(agents: Sequence[str]) -> str:
    return " and ".join(AGENTS[name].title for name in agents)


def _wants_following(agents: Sequence[str]) -> bool:
    question = f"Go on reading the memory of {_titles(agents)}, so that other agents learn from it?"
    return click.confirm(question, default=True, err=True)


def _ask_curator(
    call: Call, ws: Workspace, brought: Brought, *, agreed: bool, asking: bool
) -> list[str]:
    """Let the curator have imported logs if the user agrees, and say how long it will take."""
    settings = ws.settings.curator
    if settings.use == "off":
        return ["The curator is off, so it reads nothing."] if agreed else []
    logs = sum(len(one.logs) for one in brought.imported)
    days = math.ceil(logs / _LOGS_A_CALL / max(settings.calls_per_day // _OLD_SHARE, 1))
    time = f"It takes them after new ones, and needs about {counted(days, 'day')} for these."
    if asking and logs and not (agreed or settings.imports):
        question = f"Send the imported conversations to the curator's model too? {time}"
        agreed = click.confirm(question, err=True)
    if agreed:
        store_settings(call.options.config_file, {"curator.imports": True})
    if agreed or settings.imports:
        return [f"The curator reads imported logs. {time if logs else ''}".strip()]
    if logs:
        return [f"The curator reads imported logs only after `import --curator`. {time}"]
    return []


def _left_out_lines(brought: Brought) -> Iterator[str]:
    if omitted := sum(len(one.left_out) for one in brought.imported):
        yield f"Left out, wholly or in part: {counted(omitted, 'prompt')}. `--json` says why."
    if secrets := sum(one.secrets for one in brought.imported):
        yield safe(f"They hold {counted(secrets, 'secret')}, not copied. Rotate!", "red")


def _import_transcripts(call: Call, ws: Workspace, transcripts: Sequence[Path]) -> int:
    imported, problems = [], []
    for transcript in ws.progress("Importing", transcripts):
        try:
            imported.append(import_transcript(ws, transcript))
        except FileError as error:
            problems.append(Problem(ws.gate.censor(error.path), error.message))
    changed, lines = reconcile(ws).changed, []
    for one in imported:
        outcome = one.skipped or f"{counted(one.prompts, 'prompt')} → {', '.join(one.logs)}"
        lines.append(safe(f"{one.transcript}: {outcome}"))
        lines += [f"  {sentence}" for sentence in describe(one.left_out)]
        if one.withdrawn:
            lines.append(f"  Withdrew {counted(one.withdrawn, 'prompt')} from logs and memory.")
        if one.secrets:
            lines.append(
                safe(f"  It holds {counted(one.secrets, 'secret')}, not copied. Rotate!", "red")
            )
    call.show({"imported": imported, "changed": changed, "problems": problems}, lines)
    tell_problems(problems)
    return int(not imported)
