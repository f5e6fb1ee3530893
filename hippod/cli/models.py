"""Work with the two optional models: `model` for the search model, `curate` for the curator."""

import json
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click
import msgspec

from hippod.agents import AGENTS
from hippod.agents.agent import Agent
from hippod.base.errors import RefusedError
from hippod.cli.app import Call, command, counted, is_interactive, safe, tell, tell_problems
from hippod.commands.status import ModelStatus, model_status
from hippod.config.settings import store_settings
from hippod.curator.backlog import CURATING_AGENTS, keep_environment, restore_environment
from hippod.memory.workspace import Workspace

if TYPE_CHECKING:
    from hippod.curator.curation import Curated

CURATORS = " or ".join(AGENTS[name].title for name in CURATING_AGENTS)
_OFFER = """
Word lists miss most of what you mention in passing. {title} can read for hippod instead.
  What is sent: what you typed and the agent's last message after it, with the nearest lines of
    your memory. Never tool results, found secrets, or what is on your do-not-record list.
  To whom: only to the agent that you held the conversation with, {curators}, and so
    to its provider, on your account. This includes conversations that hippod has already captured.
  Daily limit: {calls} calls. `hippod curate --dry-run` shows each request.
This also turns on capture, which makes a log from what you type."""


@command("model", "model install")
@click.argument("verb", type=click.Choice(("install", "remove", "status")))
def model_command(call: Call, verb: str) -> None:
    """Manage the model for search by meaning.

    `install` downloads it once from Hugging Face. It then runs on this computer, offline.
    """
    from hippod.commands.init import install_model, remove_model  # `status` needs none of it

    ws = call.open()
    if verb == "install":
        install_model(ws)
    elif verb == "remove":
        remove_model(ws)
    now = model_status(ws, try_it=True)
    lines = [f"Search: {model_line(now)}"]
    if now.problem:
        lines.append(safe(now.problem, "yellow"))
    call.show(now, lines)


@command("curate", "curate --dry-run")
@click.option("--dry-run", is_flag=True, help="Send nothing; print the requests.")
@click.option("--background", is_flag=True, hidden=True)  # as the daemon runs it
def curate_command(call: Call, dry_run: bool, background: bool) -> int:
    """Hand the curator all that waits, up to the daily limit.

    It exits with 1 if the curator is off or fails.
    """
    from hippod.curator.curation import curate, preview  # slow to import, and only needed here

    ws = call.open()
    if ws.settings.curator.use == "off":
        remedy = f"Set `curator.use` in {call.options.config_file}, or run `hippod connect`."
        raise RefusedError("The curator is off, so nothing is sent.", remedy)
    if dry_run:
        result = preview(ws)
        call.show(result, _preview_lines(result))
        return 0
    if background:
        restore_environment(ws)
    else:
        keep_environment(ws)
    # Leaving by an exception ends the curator's processes too.
    before = signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        result = curate(ws, call.options.settings, background=background)
    finally:
        signal.signal(signal.SIGTERM, before)
    call.show(result, _result_lines(result))
    tell_problems(result.problems)
    return int(result.failed and not background)  # `status` tells of it there


def model_line(now: ModelStatus) -> str:
    """Say in one line how search works now."""
    if now.state == "off":
        return "by keywords; the model is switched off"
    if now.state == "not installed" and not now.problem:
        return "by keywords; `hippod model install` adds search by meaning"
    if now.state != "ready":
        return f"by keywords; {safe(now.name)} is {now.state}"
    waiting = f"; {now.waiting} lines wait for their vectors" if now.waiting else ""
    return f"by keywords and meaning, with {safe(now.name)}{waiting}"


def offer_curator(call: Call, ws: Workspace, agent: Agent) -> bool:
    """Ask a person at a terminal whether the agent may curate. Tell whether they agreed."""
    settings = ws.settings.curator
    if (
        settings.use != "off"
        or agent.name not in CURATING_AGENTS
        or call.as_json
        or not is_interactive()
    ):
        return False
    if not agrees_to_curator(ws, agent.title, default=False):
        return False
    turn_curator_on(call, ws)
    return True


def agrees_to_curator(ws: Workspace, title: str, *, default: bool) -> bool:
    """Say what the curator would be sent, and ask. `title` names the agents that can curate."""
    tell(_OFFER.format(title=title, curators=CURATORS, calls=ws.settings.curator.calls_per_day))
    return click.confirm("Turn the curator on?", default=default, err=True)


def turn_curator_on(call: Call, ws: Workspace) -> None:
    """Let the agent that held a conversation curate it, as the offer describes."""
    # `otherwise` is reset, since the user has agreed to nothing but the text above.
    agreed = {"curator.use": "agent", "curator.otherwise": "off", "agents.capture": True}
    store_settings(call.options.config_file, agreed)
    keep_environment(ws)


def _preview_lines(result: "Curated") -> Iterator[str]:
    for curator, request in zip(result.curators, result.requests, strict=True):
        yield f"To {curator}:"
        text = json.dumps(msgspec.to_builtins(request), ensure_ascii=False, indent=2)
        yield from map(safe, text.split("\n"))
    yield f"Would make {counted(len(result.requests), 'call')}; {result.waiting} waiting."


def _result_lines(result: "Curated") -> Iterator[str]:
    if result.calls:
        sent = f"Made {counted(result.calls, 'call')} with {result.characters:,} characters"
        yield f"{sent}, and accepted {counted(result.accepted, 'operation')}."
    if result.judged:
        yield f"The curator judged {counted(result.judged, 'pair')}; see `hippod review`."
    for reason, count in Counter(refused.reason for refused in result.refused).items():
        yield f"Refused {counted(count, 'operation')}: {reason}."
    yield from (f"Changed {safe(path)}" for path in result.changed)
    yield f"{result.waiting} still waiting." if result.waiting else "Nothing waits."
