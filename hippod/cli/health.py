"""Show how the vault and the set-up stand, and manage the model: `status`, `doctor`, `model`."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime

import click
import msgspec

from hippod.agents import AGENTS
from hippod.agents.activity import last_fired
from hippod.agents.agent import Agent
from hippod.agents.capture import CaptureReport, capture_reports, describe
from hippod.agents.connect import advice, connect, installed_commands, vault_of
from hippod.base.errors import HippodError
from hippod.cli.app import Call, command, counted, safe
from hippod.cli.launcher import folder_variables, pinned_variables
from hippod.commands.doctor import Diagnosis, doctor, how_to_start
from hippod.commands.status import ModelStatus, Status, model_status, status
from hippod.curator.backlog import Standing, standing
from hippod.memory.workspace import Workspace

_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "failed": ("✗", "red")}
_TRANSCRIPTS_SHOWN = 3
_PROJECTS_SHOWN = 6


@command("status", "status")
def status_command(call: Call) -> None:
    """Show how things stand."""
    ws = call.open()
    now, agents, reports = status(ws), list(installed_commands()), capture_reports(ws)
    unread = filter(None, (report.problem() for report in reports))
    curator, held_up = standing(ws)
    now = msgspec.structs.replace(now, problems=[*now.problems, *unread, *held_up])
    result = msgspec.structs.asdict(now) | {
        "agents": agents,
        "capture": reports,
        "curator": curator,
    }
    call.show(result, _status_lines(now, agents, reports, curator))


@command("doctor", "doctor")
def doctor_command(call: Call) -> int:
    """Check the whole set-up, and name a remedy for each failure.

    It exits with 1 if a check fails; a warning alone does not.
    """
    checks = check_up(call.open())
    healthy = all(check.result != "failed" for check in checks)
    call.show({"ok": healthy, "checks": checks}, check_lines(checks))
    return int(not healthy)


def check_up(ws: Workspace) -> list[Diagnosis]:
    """Check the vault, the daemon, each connected agent and the curator."""
    agents = [
        _check_agent(ws, AGENTS[name], commands) for name, commands in installed_commands().items()
    ]
    none = Diagnosis("agents", "warning", "No agent is connected.", "Run `hippod setup`.")
    curator = [Diagnosis("curator", "warning", problem.message) for problem in standing(ws)[1]]
    return doctor(ws, [*(agents or [none]), *curator])


def check_lines(checks: Iterable[Diagnosis]) -> Iterator[str]:
    """Yield a line for each check, with its remedy below it."""
    for check in checks:
        yield f"{safe(*_MARKS[check.result])} {check.name:14} {safe(check.message)}"
        if check.remedy:
            yield f"{'':16} {safe(check.remedy, dim=True)}"


def _check_agent(ws: Workspace, agent: Agent, commands: list[list[str]]) -> Diagnosis:
    """Judge an agent by its settings, and then by whether it has really run its hook."""
    name, again = agent.name, f"Run `hippod connect {agent.name}` again."
    if not all(shutil.which(argv[0]) for argv in commands):
        return Diagnosis(
            "agents", "failed", f"{name} calls a hippod that is no longer there.", again
        )
    if any(pinned_variables(argv) != folder_variables() for argv in commands):
        message = f"{name} starts hippod with other XDG folders than this shell has."
        return Diagnosis("agents", "failed", message, again)
    if (vault := vault_of(commands[0])) and vault != ws.layout.root:
        return Diagnosis("agents", "warning", f"{name} is connected to the vault {vault}.", again)
    with suppress(HippodError):  # `connect` names a file that it cannot edit
        # Each command ends with `mcp`, or with `hook AGENT`.
        launch = commands[0][: -1 if commands[0][-1] == "mcp" else -2]
        if due := connect(agent, launch, dry_run=True):
            message = f"{name}'s settings are behind: {', '.join(c.what for c in due)}."
            return Diagnosis("agents", "warning", message, again)
    if fired := last_fired(ws, name):
        return Diagnosis("agents", "ok", f"{name}: its hook last fired {fired:%Y-%m-%d %H:%M}.")
    message = f"{name} is connected, but its hook has not been seen to fire."
    return Diagnosis("agents", "warning", message, " ".join(advice(agent)))


def _status_lines(
    now: Status, agents: Sequence[str], reports: Sequence[CaptureReport], curator: Standing
) -> Iterator[str]:
    waiting = f"; {counted(now.questions, 'question')} waiting" if now.questions else ""
    facts = {
        "Vault": f"{safe(now.vault)} ({now.language})",
        "Daemon": _daemon_line(now),
        "Writer": "this device" if now.writer else f"another device, {safe(now.writer_device)}",
        "Agents": ", ".join(agents) or "none connected",
        "Curator": _curator_line(curator),
        "Search": _model_line(now.model),
        "Projects": _projects_line(now.projects),
        "Off in": safe(", ".join(now.off)),
        "Last log": str(now.last_log or "none"),
        "Review": f"last {_moment(now.last_review)}, next {_moment(now.next_review)}{waiting}",
        "Leak scan": f"last {_moment(now.last_scan)}, next {_moment(now.next_scan)}",
    }
    yield from (f"{name:10} {value}" for name, value in facts.items() if value)
    yield from _capture_lines([report for report in reports if report.left_out])
    yield ""
    for gauge in now.gauges:
        bar = safe(gauge.bar, "red" if gauge.used > gauge.budget else "green")
        yield f"{bar} {gauge.percent:3}%  {safe(gauge.name)}"
    yield ""
    yield from (f"{safe(p.path, 'yellow')}: {safe(p.message)}" for p in now.problems)
    if not now.problems:
        yield "No problems."


def _capture_lines(reports: Sequence[CaptureReport]) -> Iterator[str]:
    for report in reports[:_TRANSCRIPTS_SHOWN]:
        yield f"{'Capture':10} {safe(report.transcript)}"
        yield from (f"{'':10} {sentence}" for sentence in describe(report.left_out))
    if older := reports[_TRANSCRIPTS_SHOWN:]:
        count = sum(len(report.left_out) for report in older)
        yield f"{'':10} {count} more in {counted(len(older), 'transcript')}; `--json` names them."


def _projects_line(counts: dict[str, int]) -> str:
    named = [f"{safe(name)} ({count})" for name, count in counts.items()][:_PROJECTS_SHOWN]
    more = len(counts) - len(named)
    if more:
        named.append(f"and {more} more")
    return ", ".join(named) or "none yet"


def _curator_line(curator: Standing) -> str:
    if curator.use == "off":
        return "off"
    calls = f"{curator.calls_today} of {curator.calls_per_day} calls"
    sent = f"today {calls} with {curator.characters_today:,} characters"
    if curator.refused_today:
        sent += f", {counted(curator.refused_today, 'operation')} refused"
    return f"{curator.use}; {curator.waiting} waiting; {sent}"


def _daemon_line(now: Status) -> str:
    if not now.running:
        return safe("not running", "yellow") + f". {how_to_start()}"
    how = "watching for saves" if now.watching else "rescanning only"
    if now.watcher_restarts:
        how += f", watcher restarted {counted(now.watcher_restarts, 'time')}"
    return f"{safe('running', 'green')}, pid {now.pid}, {how}"


def _moment(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M}" if moment else "never"


@command("model", "model install")
@click.argument("verb", type=click.Choice(("install", "remove", "status")))
def model_command(call: Call, verb: str) -> None:
    """Manage the model for search by meaning.

    `install` downloads it once from Hugging Face. It then runs on this computer, offline.
    """
    ws = call.open()
    if verb == "install":
        from hippod.commands.init import install_model

        install_model(ws)
    elif verb == "remove":
        from hippod.commands.init import remove_model

        remove_model(ws)
    now = model_status(ws, try_it=True)
    lines = [f"Search: {_model_line(now)}"]
    if now.problem:
        lines.append(safe(now.problem, "yellow"))
    call.show(now, lines)


def _model_line(now: ModelStatus) -> str:
    """Say in one line how search works now."""
    if now.state == "off":
        return "by keywords; the model is switched off"
    if now.state == "not installed" and not now.problem:
        return "by keywords; `hippod model install` adds search by meaning"
    if now.state != "ready":
        return f"by keywords; {safe(now.name)} is {now.state}"
    waiting = f"; {now.waiting} lines wait for their vectors" if now.waiting else ""
    return f"by keywords and meaning, with {safe(now.name)}{waiting}"
