"""Run a `recall` or a hook inside the daemon, for a caller who has come through `relay.py`."""

import json
import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

import click
from msgspec import Struct

from hippod import agents
from hippod.agents.hook import handle, parse_event
from hippod.base import system
from hippod.cli import launcher, relay
from hippod.cli.app import Call, hippod, json_line
from hippod.config.folders import expand
from hippod.daemon.answering import DeclinedError, Lender, LentWorkspace
from hippod.memory.workspace import Options
from hippod.vault.layout import find_vault

# Caller and daemon must agree on these, or they would read other files or have another date.
_SHARED_VARIABLES = (
    *launcher.FOLDER_VARIABLES,
    *("TZ", "HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"),
    *("WIN_PD_OVERRIDE_APPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"),
)


class _Caller(Struct, frozen=True):
    """This says who asks, and either the command line of a `recall` or the agent of a hook."""

    folder: str
    vault: str | None
    variables: dict[str, str]
    arguments: list[str] = []
    is_terminal: bool = False
    agent: str | None = None
    options: dict[str, str] = {}

    def require_same(self, variables: Iterable[str]) -> None:
        """Decline unless these environment variables are the daemon's too."""
        if any(self.variables.get(name) != os.environ.get(name) for name in variables):
            raise DeclinedError


class _CallersOptions(Options, frozen=True, kw_only=True):
    """These options open the vault in the daemon's way."""

    opener: Callable[[Options], LentWorkspace]

    def open(self, *_unused: object, **_named: object) -> LentWorkspace:
        """Open the vault, with no progress bar."""
        return self.opener(self)


@dataclass
class _KeptCall(Call):
    """This call keeps its output for the caller."""

    output: str = ""

    def show(self, result: object, lines: Iterable[str]) -> None:
        """Keep `result` if JSON was asked for, and else `lines`."""
        self.output = "".join(f"{x}\n" for x in ([json_line(result)] if self.as_json else lines))

    def warn(self, message: str) -> None:
        """Decline, since only the caller has the standard error that this belongs on."""
        raise DeclinedError


def answer(lend: Lender, request: bytes, reply: Callable[[bytes], None]) -> None:
    """Reply with what the caller is to print, or not at all.

    What counts as told or recalled is stored only once the reply has gone out, since the caller
    may have stopped waiting and be doing the work itself.
    """
    header, _, payload = request.partition(b"\n")
    fields = json.loads(header)
    if fields.pop("program") != relay.PROGRAM:
        return
    caller, opened = _Caller(**fields), []

    def open_vault(options: Options) -> LentWorkspace:
        opened.append(stack.enter_context(closing(_open(lend, caller, options))))
        return opened[-1]

    with suppress(DeclinedError, click.ClickException), ExitStack() as stack:
        caller.require_same(_SHARED_VARIABLES)
        if caller.agent is None:
            output = _recall(caller, open_vault)
        else:
            output = _hook(caller, caller.agent, payload, open_vault)
        reply(relay.ANSWERED + json.dumps(output).encode())
        for ws in opened:
            ws.catch_up_on_notes()


def _open(lend: Lender, caller: _Caller, options: Options) -> LentWorkspace:
    """Open the vault that the caller's own process would open."""
    here = Path(caller.folder)
    if not caller.vault:
        caller.require_same(["HIPPOD_VAULT"])
        _require_readable(here)
    config = options.config and str(expand(options.config, here))
    chosen = Options(config=config)
    settings = chosen.settings()
    root = find_vault(options.vault or caller.vault, settings, chosen.config_file, here)
    return lend(root, settings, options.today)


def _recall(caller: _Caller, opener: Callable[[Options], LentWorkspace]) -> str:
    if any(word.startswith("--folder") for word in caller.arguments):
        raise DeclinedError  # its path may be relative, or closed to a service
    call = _KeptCall(_CallersOptions(opener=opener))
    with hippod.make_context("hippod", caller.arguments, obj=call) as context:
        hippod.invoke(context)
    return call.output if caller.is_terminal else click.unstyle(call.output)


def _hook(
    caller: _Caller, name: str, payload: bytes, opener: Callable[[Options], LentWorkspace]
) -> str:
    caller.require_same(agents.folder_variables())
    event = parse_event(agents.AGENTS[name], payload) if name in agents.AGENTS else None
    for folder in event.folders if event else ():
        _require_readable(Path(folder))
    named = launcher.parsed(caller.options)
    options = _CallersOptions(named.vault, named.config, named.today, opener=opener)
    return handle(options, name, payload)


def _require_readable(folder: Path) -> None:
    """Decline for a folder in which the caller may see more than the daemon does."""
    if system.is_closed_to_services(folder) or not os.access(folder, os.R_OK | os.X_OK):
        raise DeclinedError
