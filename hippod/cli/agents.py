"""Work with agents: `connect`, `off`, `on`, `mcp`, `hook`, and `curate` for the curator."""

import json
import signal
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from hippod.agents import AGENTS
from hippod.agents.activity import note_connected, pass_over_the_past
from hippod.agents.agent import Agent
from hippod.agents.connect import SettingsChange, advice, connect
from hippod.agents.hook import EVERYWHERE
from hippod.agents.parts import SERVER_NAME, launch_settings
from hippod.base.errors import RefusedError
from hippod.cli.app import Call, command, counted, is_interactive, safe, tell, tell_problems
from hippod.cli.launcher import hippod_command, run_hook
from hippod.commands.init import renew_rules
from hippod.config.settings import store_settings
from hippod.curator.backlog import CURATING_AGENTS, keep_environment, restore_environment
from hippod.memory.project_names import listed_folders, real
from hippod.memory.reach import covering, hooks_act_in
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
_FOLDER = click.Path(file_okay=False, path_type=Path)


@command("connect", "connect claude-code --folder ~/code/atlas --capture")
@click.argument("agent", type=click.Choice(list(AGENTS)), required=False)
@click.option("--folder", "folders", multiple=True, type=_FOLDER, help="Let hooks act here too.")
@click.option("--everywhere", is_flag=True, help="Let hooks act in every folder.")
@click.option("--capture/--no-capture", default=None, help="Make logs from transcripts.")
@click.option("--remove", is_flag=True, help="Take out what `connect` added.")
@click.option("--dry-run", is_flag=True, help="Write nothing; show the changes.")
@click.option("--print", "printing", is_flag=True, help="Print the settings for any MCP client.")
def connect_command(
    call: Call,
    agent: str | None,
    folders: tuple[Path, ...],
    everywhere: bool,
    capture: bool | None,
    remove: bool,
    dry_run: bool,
    printing: bool,
) -> None:
    """Install hooks, MCP server and skill for an agent."""
    if printing:
        launch = hippod_command(call.options, call.open().layout.root, pinned=True)
        pasted = {"mcpServers": {SERVER_NAME: launch_settings(launch)}}
        call.show(pasted, map(safe, json.dumps(pasted, indent=2, ensure_ascii=False).split("\n")))
        return
    if agent is None:
        raise click.UsageError(f"Name an agent ({', '.join(AGENTS)}), or use --print.")
    if remove:  # works without the vault, which may be gone
        changes = connect(AGENTS[agent], None, dry_run=dry_run)
        call.show({"changes": changes}, _change_lines(changes, dry_run))
        return
    ws = call.open()
    named = [folder.expanduser().resolve().as_posix() for folder in folders]
    if everywhere:
        named.append(EVERYWHERE)
    allowed = list(dict.fromkeys([*ws.settings.agents.folders, *named]))
    capturing = ws.settings.agents.capture if capture is None else capture
    changes, notes = connect_agent(call, ws, AGENTS[agent], dry_run=dry_run), []
    if not dry_run:
        settings: dict[str, object] = {"agents.folders": allowed} if named else {}
        settings |= {} if capture is None else {"agents.capture": capture}
        store_settings(call.options.config_file, settings)
        if capture is not False and _offer_curator(call, ws, AGENTS[agent]):
            capturing = True
        notes = [f"{path} was brought up to date." for path in renew_rules(ws)]
    notes += [*_scope_notes(ws, allowed, capturing), *advice(AGENTS[agent])]
    result = {"changes": changes, "folders": allowed, "capture": capturing, "notes": notes}
    call.show(result, [*_change_lines(changes, dry_run), "", *map(safe, notes)])


@command("off", "off ~/code/client")
@click.argument("folder", type=_FOLDER, default=".")
def off_command(call: Call, folder: Path) -> None:
    """Give nothing to agents in a folder, and take nothing from it."""
    folder, off = real(folder.expanduser()), call.options.settings().agents.off
    changed = covering(folder, off) is None
    if folder not in listed_folders(off):
        store_settings(call.options.config_file, {"agents.off": [*off, folder.as_posix()]})
    lines = [f"Memory is {'now' if changed else 'already'} off in {safe(folder)} and below."]
    if not folder.is_dir():
        lines.append("That folder does not exist yet.")
    call.show({"folder": folder.as_posix(), "off": True, "changed": changed}, lines)


@command("on", "on ~/code/client")
@click.argument("folder", type=_FOLDER, default=".")
def on_command(call: Call, folder: Path) -> None:
    """Undo `off` for a folder."""
    folder, off = real(folder.expanduser()), call.options.settings().agents.off
    kept = [name for name in off if listed_folders([name]) != [folder]]
    if above := covering(folder, kept):
        cause = f"{folder} is off as a part of {above}."
        raise RefusedError(cause, f"Run `hippod on {above}`, and `off` for what should stay off.")
    changed = len(kept) < len(off)
    if changed:
        store_settings(call.options.config_file, {"agents.off": kept})
    lines = [f"Memory is {'on again' if changed else 'not off'} in {safe(folder)}."]
    ws = call.open()
    if changed:
        pass_over_the_past(ws)
    if not hooks_act_in(ws, folder):
        lines.append("Hooks do not act there; `hippod connect AGENT --folder PATH` adds it.")
    call.show({"folder": folder.as_posix(), "off": False, "changed": changed}, lines)


@command("mcp", "mcp")
def mcp_command(call: Call) -> None:
    """Serve memory to an agent over MCP, on standard input and output."""
    from hippod.agents.mcp_server import build_server

    build_server(call.options).run()


@command("hook", "hook claude-code < event.json")
@click.argument("agent", type=click.Choice(list(AGENTS)))
def hook_command(call: Call, agent: str) -> None:
    """Answer an agent's hook; `connect` sets this up.

    It reads the event on standard input, and always exits with 0.
    """
    run_hook({}, [agent])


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
    call.show(result, _curated_lines(result))
    tell_problems(result.problems)
    return int(result.failed and not background)  # `status` tells of it there


def connect_agent(
    call: Call, ws: Workspace, agent: Agent, *, dry_run: bool = False
) -> list[SettingsChange]:
    """Connect an agent to this vault, and let the daemon know where its files are."""
    launch = hippod_command(call.options, ws.layout.root, pinned=True)
    changes = connect(agent, launch, dry_run=dry_run)
    if not dry_run:
        note_connected(ws, agent, has_new_hooks=any(c.what.endswith("hooks") for c in changes))
        if not ws.settings.agents.capture:
            pass_over_the_past(ws)
    return changes


def _offer_curator(call: Call, ws: Workspace, agent: Agent) -> bool:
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


def _change_lines(changes: Sequence[SettingsChange], dry_run: bool) -> Iterator[str]:
    for change in changes:
        yield f"{safe(change.path)}: {'would ' * dry_run}{change.what}"
        yield from (f"    {safe(line)}" for line in change.diff.splitlines() if dry_run)
    if not changes:
        yield "Nothing to change."


def _scope_notes(ws: Workspace, folders: Sequence[str], capturing: bool) -> Iterator[str]:
    if EVERYWHERE in folders:
        yield "Hooks act in every folder. A repository gets its own memory, and nothing personal."
    else:
        yield "Hooks act only in the vault and in the folders that you name:"
        yield from (f"  {folder}" for folder in (ws.layout.root, *folders))
        yield "Add more with `--folder PATH` or `--everywhere`."
    yield "The MCP tools answer in any folder, but only when the agent calls them."
    if capturing:
        yield "Capture is on: the daemon makes a log from what you type in each conversation."
    else:
        yield "Capture is off. With `--capture`, logs are made from what you type."


def _preview_lines(result: "Curated") -> Iterator[str]:
    for curator, request in zip(result.curators, result.requests, strict=True):
        yield f"To {curator}:"
        text = json.dumps(msgspec.to_builtins(request), ensure_ascii=False, indent=2)
        yield from map(safe, text.split("\n"))
    yield f"Would make {counted(len(result.requests), 'call')}; {result.waiting} waiting."


def _curated_lines(result: "Curated") -> Iterator[str]:
    if result.calls:
        sent = f"Made {counted(result.calls, 'call')} with {result.characters:,} characters"
        yield f"{sent}, and accepted {counted(result.accepted, 'operation')}."
    if result.judged:
        yield f"The curator judged {counted(result.judged, 'pair')}; see `hippod review`."
    for reason, count in Counter(refused.reason for refused in result.refused).items():
        yield f"Refused {counted(count, 'operation')}: {reason}."
    yield from (f"Changed {safe(path)}" for path in result.changed)
    yield f"{result.waiting} still waiting." if result.waiting else "Nothing waits."
