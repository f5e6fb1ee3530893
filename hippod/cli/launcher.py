"""Let other programs start hippod: give them a command line, and run `hook` and `mcp` for them.

An agent gives its hooks and servers an environment of its own. With other `XDG_*` variables hippod
would take another lock and another device ID, so the installed commands pin them with `--xdg`.

Every prompt waits for the hook, so this module imports next to nothing, and not click.
"""

from __future__ import annotations

import json
import os
import sys
import time

from hippod.base import channel, system

TYPE_CHECKING = False  # as in `typing`, which the prompt hook has no time to import
if TYPE_CHECKING:
    from collections.abc import Sequence
    from pathlib import Path

    from hippod.memory.workspace import Options, Workspace

FOLDER_VARIABLES = (
    "XDG_CONFIG_HOME",
    "XDG_CACHE_HOME",
    "XDG_STATE_HOME",
    "XDG_DATA_HOME",
    "HF_HOME",
)
_PIN = "--xdg"
_NONE_SET = "none"
_DEADLINE_SECONDS = 8  # inside the 10 s that `connect` gives the start hook
_PROMPT_SECONDS = 0.3  # with Python's start, inside half a second
_INPUT_SECONDS = 1
_MAX_PAYLOAD_BYTES = 16_000_000


def hippod_command(options: Options, vault: Path, *, pinned: bool = False) -> list[str]:
    """Return the words that start this hippod on a vault.

    A `pinned` command needs nothing from its environment.
    """
    folder, name = os.path.split(os.path.abspath(sys.argv[0]))
    script = os.path.join(folder, system.PROGRAM_NAME)
    installed = name in ("hippod", system.PROGRAM_NAME) and os.access(script, os.X_OK)
    command = [script] if installed else [sys.executable, "-m", "hippod"]
    if pinned:
        for pin in [f"{name}={path}" for name, path in folder_variables().items()] or [_NONE_SET]:
            command += [_PIN, pin]
    config = ["--config", str(options.config_file)] if options.config else []
    return [system.slashed(word) for word in (*command, "--vault", vault, *config)]


def folder_variables() -> dict[str, str]:
    """Return the variables that move hippod's settings, cache, state and model in this process."""
    return {name: os.environ[name] for name in FOLDER_VARIABLES if os.environ.get(name)}


def pinned_variables(argv: Sequence[str]) -> dict[str, str]:
    """Return the variables that a command line pins with `--xdg`."""
    pins = (argv[at].partition("=") for at in range(1, len(argv)) if argv[at - 1] == _PIN)
    return {name: path for name, _, path in pins if name in FOLDER_VARIABLES}


def apply_pins(arguments: list[str]) -> list[str]:
    """Let the pins at the start of the arguments replace all the variables; return the rest."""
    end = 0
    while arguments[end : end + 1] == [_PIN] and end + 1 < len(arguments):
        end += 2
    if end:
        for name in FOLDER_VARIABLES:
            os.environ.pop(name, None)
        os.environ.update(pinned_variables(arguments[:end]))
    return arguments[end:]


def run_server(options: dict[str, str]) -> None:
    """Serve MCP for the vault that the options choose, until the input ends."""
    from contextlib import suppress

    from hippod.agents.mcp_server import build_server

    with suppress(KeyboardInterrupt):
        build_server(_LateOptions(options)).run()


def run_hook(options: dict[str, str], words: list[str]) -> None:
    """Answer the event on standard input in time, and end with status 0 whatever happens."""
    started = time.monotonic()
    try:
        payload, event = _read_payload()
        if channel.CURATOR_VARIABLE in os.environ:
            output = ""
        elif event == channel.PROMPT_EVENT:
            output = _ask_daemon(options, words[0], payload, started + _PROMPT_SECONDS)
        else:
            output = system.within(_DEADLINE_SECONDS, lambda: _handle(options, words[0], payload))
        if output:
            print(output, flush=True)
    except (Exception, KeyboardInterrupt) as error:
        print(f"hippod hook: {getattr(error, 'cause', type(error).__name__)}", file=sys.stderr)
    os._exit(0)  # also skips flushing a pipe that the agent has closed


class _LateOptions:
    """These options load the rest of the program only when the vault is first opened."""

    def __init__(self, options: dict[str, str]) -> None:
        self._options = options

    def open(self) -> Workspace:
        """Open the vault that the options choose."""
        return parsed(self._options).open()


def parsed(options: dict[str, str]) -> Options:
    """Turn the global options of a command line into values."""
    from datetime import date

    from hippod.memory.workspace import Options

    today = date.fromisoformat(options["today"]) if "today" in options else None
    return Options(options.get("vault"), options.get("config"), today)


def _handle(options: dict[str, str], agent: str, payload: bytes) -> str:
    from hippod.cli.relay import hook_by_daemon

    if (output := hook_by_daemon(options, agent, payload)) is not None:
        return output
    from hippod.agents.hook import handle

    return handle(parsed(options), agent, payload)


def _ask_daemon(options: dict[str, str], agent: str, payload: bytes, deadline: float) -> str:
    """Return the daemon's answer to a prompt, or nothing if there is none in time."""

    def ask() -> bytes:
        vault = options.get("vault") or os.environ.get("HIPPOD_VAULT")
        if not vault:  # `connect` always names it
            chosen = parsed(options)
            vault = str(chosen.root(chosen.settings()))
        socket = channel.socket_of(os.path.expanduser(vault))
        request = os.fsencode(agent) + b"\n" + payload
        return channel.ask(socket, channel.PROMPT, request, _PROMPT_SECONDS)

    try:
        return system.within(deadline - time.monotonic(), ask).decode()
    except OSError:
        return ""


def _read_payload() -> tuple[bytes, object]:
    """Return the input and its event's name, even if the agent never closes the pipe."""
    payload = bytearray()

    def read() -> object:
        while len(payload) < _MAX_PAYLOAD_BYTES and (chunk := os.read(0, 1 << 20)):
            payload.extend(chunk)
            if chunk.rstrip().endswith(b"}") and (event := _event_in(payload)):
                return event
        return None

    try:
        event = system.within(_INPUT_SECONDS, read)
    except TimeoutError:
        event = None
    return bytes(payload), event


def _event_in(payload: bytearray) -> object:
    try:
        return json.loads(payload.decode("utf-8-sig", "replace")).get("hook_event_name")
    except (ValueError, AttributeError, RecursionError):
        return None
