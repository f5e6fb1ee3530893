"""Read the arguments, print text or JSON, and set the exit status."""

import gc
import io
import os
import sys

from hippod.base import system
from hippod.cli.launcher import apply_pins, run_hook, run_server

_OPTIONS_WITH_VALUE = ("--vault", "--config", "--today")
_ALLOCATIONS_PER_COLLECTION = 100_000  # with the default of 700, imports are a tenth slower


def main() -> None:
    """Run the `hippod` command. Hooks and the MCP server take short paths, without click."""
    system.prepare_process()
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
            if stream is not sys.stdin:
                stream.reconfigure(newline="\n")  # the same bytes on every system
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    arguments = apply_pins(sys.argv[1:])
    options, words = _split(arguments)
    if words[:1] == ["hook"] and "--help" not in words:
        # Not through click: a usage error exits with 2, which would block the agent.
        run_hook(options, words[1:])
    elif words == ["mcp"] and "today" not in options:
        run_server(options)
    else:
        if words[:1] == ["recall"]:
            _end_if_a_daemon_answers(arguments, options)
        from hippod.cli.app import run

        status = run(arguments)
        gc.freeze()  # spares a last collection over every imported module
        sys.exit(status)


def _end_if_a_daemon_answers(arguments: list[str], options: dict[str, str]) -> None:
    from hippod.cli.relay import recall_by_daemon

    if (output := recall_by_daemon(arguments, options)) is None:
        return
    try:
        print(output, end="", flush=True)
    except OSError:  # a closed pipe or a full disk, which the long way reports as it always does
        return
    os._exit(0)  # without waiting for an import that has begun meanwhile


def _split(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    """Separate the global options from the other words of a command line."""
    options, words = {}, []
    remaining = iter(arguments)
    for argument in remaining:
        name, has_value, value = argument.partition("=")
        if name in _OPTIONS_WITH_VALUE:
            options[name[2:]] = value if has_value else next(remaining, "")
        elif argument != "--json":
            words.append(argument)
    return options, words
