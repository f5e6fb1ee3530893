"""Run the daemon or its jobs: `run`, `service`, `claim`, `sync`, `review`, `backup`."""

import signal
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import click
import msgspec

from hippod.agents import activity
from hippod.base import system
from hippod.base.errors import FileError, RefusedError
from hippod.base.model import Problem
from hippod.cli.app import Call, bold, command, counted, is_interactive, safe, tell, tell_problems
from hippod.cli.launcher import folder_variables, hippod_command
from hippod.commands.review import ReviewResult, answer, questions, review
from hippod.commands.sync import Synced, claim, reconcile
from hippod.curator.backlog import keep_environment
from hippod.daemon.service import Manager, Service
from hippod.daemon.service.launchd import Launchd
from hippod.daemon.service.systemd import Systemd
from hippod.daemon.service.task_scheduler import TaskScheduler
from hippod.lang.text import shorten
from hippod.memory.filing import Decision
from hippod.memory.workspace import Workspace
from hippod.review.checks import ReviewItem
from hippod.review.report import told_once
from hippod.vault.devices import UNSEEN

MANAGERS: dict[str, type[Manager]] = {
    "systemd": Systemd,
    "launchd": Launchd,
    "task-scheduler": TaskScheduler,
}
_VERBS = ("install", "uninstall", "start", "stop", "status", "show")
_TEXT_CHARS = 110
_ITEMS_OF_A_KIND = 8
_ACTIONS = {"done": "Done", "proposed": "Proposed", "noted": "Noticed"}


@command("run", "run")
def run_command(call: Call) -> None:
    """Run the daemon in the foreground.

    It always uses the real date, and refuses --today. `sync` and `review` take another date.
    """
    from hippod.cli import relayed
    from hippod.daemon.worker import Daemon

    if call.options.today:
        raise click.UsageError("--today is for one-shot commands; the daemon uses the real date.")
    daemon = Daemon(call.options, answer_command=relayed.answer)
    for number in system.STOP_SIGNALS:
        signal.signal(number, lambda *_: daemon.stop())
    daemon.run()


@command("service", "service install")
@click.argument("verb", type=click.Choice(_VERBS))
@click.option("--platform", type=click.Choice(list(MANAGERS)), help="By default, this system's.")
def service_command(call: Call, verb: str, platform: str | None) -> None:
    """Manage this vault's background service.

    `install` also starts it. `show` prints the systemd unit, launchd plist or Windows task.
    """
    ws = call.open()
    manager = service_manager(call, ws, platform)
    service = manager.service
    about = {"name": service.name, "path": manager.path.as_posix()}
    if verb == "show":
        call.show(about | {"content": manager.render()}, [manager.render().rstrip("\n")])
    elif verb == "status":
        now = manager.status()
        state = "running" if now.active else "stopped" if now.installed else "not installed"
        call.show(about | msgspec.structs.asdict(now), [f"{service.name}: {state}"])
    else:
        if verb == "install":
            keep_environment(ws)
        getattr(manager, verb)()
        call.show(about | {"done": verb}, [f"{service.name}: {verb} done ({safe(manager.path)})"])


@command("claim", "claim")
def claim_command(call: Call) -> None:
    """Make this device the one that writes memory."""
    former = claim(call.open())
    handover = f" `{safe(former.name)}` stops once the vault has synced to it." if former else ""
    if former is UNSEEN:  # a sync of only the Markdown does not carry the new marker either
        handover = " If hippod runs on another device, stop it there: it may not learn of this."
    result = {"writer": True, "former": former.name if former else None}
    call.show(result, [f"This device writes the memory.{handover}"])


@command("sync", "sync --dry-run")
@click.option(
    "--dry-run", is_flag=True, help="Write nothing; say where each item would go and why."
)
def sync_command(call: Call, dry_run: bool) -> None:
    """Do now, once, what the daemon does: capture conversations, and file the logs."""
    ws = call.open()
    synced = reconcile(ws, dry_run=True) if dry_run else _sync_with_agents(ws)
    if not dry_run:
        ws.meaning.catch_up(ws.db)
    if fault := ws.meaning.choice().problem:
        synced.problems.append(Problem("search.model", fault))
    verb = "Would change" if dry_run else "Changed"
    lines = [f"{verb} {safe(path)}" for path in synced.changed] or ["Nothing to change."]
    result: dict[str, object] = {"changed": synced.changed, "problems": synced.problems}
    if dry_run:
        result["items"] = synced.decisions
        lines = [*decision_lines(synced.decisions), *lines]
        if ws.settings.agents.capture and activity.has_notes(ws.folders.state):
            lines.append("Conversations wait to be captured, which a dry run does not show.")
    call.show(result, lines)
    tell_problems(() if call.as_json else synced.problems)


@command("review", "--today 2027-01-31 review --dry-run")
@click.option("--dry-run", is_flag=True, help="Write nothing; show the changes as a diff.")
@click.option("--ask/--no-ask", default=True, help="On a terminal, offer to ask the questions.")
def review_command(call: Call, dry_run: bool, ask: bool) -> None:
    """Run the forgetting pass now, and write the report."""
    ws = call.open()
    done = review(ws, dry_run=dry_run)
    call.show(done, _review_lines(done))
    asking = ask and not dry_run and not call.as_json and is_interactive()
    if asking and questions(ws) and click.confirm("Answer the questions now?", err=True):
        _ask_each(ws)


@command("backup", "backup ~/Backups")
@click.argument("destination", metavar="[DEST]", required=False, type=Path)
def backup_command(call: Call, destination: Path | None) -> None:
    """Archive the memory folder outside the vault."""
    from hippod.commands.backup import backup

    made = backup(call.open(), destination)
    lines = [f"Wrote {counted(made.files, 'file')} to {safe(made.archive)}"]
    call.show(made, lines + [f"Left out, as it cannot be read: {safe(p)}" for p in made.skipped])


def service_manager(call: Call, ws: Workspace, platform: str | None = None) -> Manager:
    """Return the manager of this vault's service, by default this system's."""
    run = (*hippod_command(call.options, ws.layout.root), "run")
    service = Service(f"hippod-{ws.folders.name}", run, folder_variables(), ws.folders.logs)
    return MANAGERS[platform or system.SERVICE_MANAGER](service)


def decision_lines(decisions: Sequence[Decision]) -> Iterator[str]:
    """Yield, log by log, where each item goes and why."""
    for path, group in groupby(decisions, lambda decision: decision.path):
        yield bold(path)
        for decision in group:
            where = safe("stays in the log", dim=True)
            if target := decision.target:
                name = f"{target.project or target.place} › {target.section}".replace("_", " ")
                where = safe(f"→ {name} {decision.trust or ''}".strip(), "green")
            yield f"{decision.line:5}  {safe(shorten(decision.text, _TEXT_CHARS))}"
            yield f"       {where}: {safe(decision.reason)}"


def _review_lines(done: ReviewResult) -> Iterator[str]:
    """Yield what the review did, proposes and noticed, and then its diff or its report."""
    for action, title in _ACTIONS.items():
        items = [item for item in done.items if item.action == action]
        if action == "done":
            items = [item for group in told_once(items).values() for item in group]
        if items:
            yield bold(title)
            yield from _item_lines(items)
    for line in (done.diff or "").splitlines():
        yield safe(line, {"+": "green", "-": "red"}.get(line[:1]))
    yield f"Report: {safe(done.report)}" if done.report else "Dry run: nothing was written."


def _item_lines(items: Sequence[ReviewItem]) -> Iterator[str]:
    """Group the items under their reason or question, so that each is said only once."""
    groups: dict[tuple[str, str | None], list[str]] = {}
    for item in items:
        line = safe(shorten(item.text, 2 * _TEXT_CHARS))
        is_notice = item.action != "done" and not item.question
        if is_notice and item.path:
            line += f"  {safe(item.path, dim=True)}"
        kind, reason = (item.kind, None) if is_notice else ("", item.reason)
        lines = groups.setdefault((kind, reason), [])
        # A question that is about no entry is its own heading.
        if item.text != reason and line not in lines:
            lines.append(line)
    for (_, reason), lines in groups.items():
        yield from _group_lines(reason, lines)


def _group_lines(heading: str | None, lines: list[str]) -> Iterator[str]:
    if heading:
        yield f"  {safe(heading, 'cyan')}"
    indent = "    " if heading else "  "
    yield from (indent + line for line in lines[:_ITEMS_OF_A_KIND])
    if len(lines) > _ITEMS_OF_A_KIND:
        yield f"{indent}and {len(lines) - _ITEMS_OF_A_KIND} more, in the report and in `--json`"


def _ask_each(ws: Workspace) -> None:
    for question in questions(ws)[: ws.settings.review.questions]:
        tell("\n" + bold(question.question))
        for line in question.lines:
            tell(f"     {safe(line)}")
        for number, label in enumerate(question.choices.values(), 1):
            tell(f"  {number}  {safe(label)}")
        choices = click.IntRange(0, len(question.choices))
        if picked := click.prompt("Your choice, or 0 for later", 0, type=choices, err=True):
            try:
                answer(ws, question.id, list(question.choices)[picked - 1])
            except RefusedError as error:
                tell(error.cause)


def _sync_with_agents(ws: Workspace) -> Synced:
    """Take in the conversations that wait and the memory that is followed, and run a pass."""
    changed, problems = list[str](), list[Problem]()
    if ws.settings.agents.capture:
        from hippod.agents.capture import capture_noted  # slow to import, as `follow` is

        activity.TranscriptFinder().look(ws)
        for outcome in capture_noted(ws):
            if isinstance(outcome, FileError):
                problems.append(Problem(ws.gate.censor(outcome.path), outcome.message))
            else:
                changed += outcome.logs
    if ws.settings.agents.follow:
        from hippod.importing.bringing import follow, followed_files

        followed = follow(ws, followed_files(ws))
        changed, problems = changed + followed.changed, problems + followed.problems
    synced = reconcile(ws)
    changed = sorted({*changed, *synced.changed})
    return Synced(changed, problems + synced.problems, synced.decisions)
