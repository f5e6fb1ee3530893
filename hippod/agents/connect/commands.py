"""Telling hippod's hook commands from those of other tools."""

import os
import shlex


def hook_argv(handler: object) -> list[str]:
    """The words of a hook handler's command; none if it has no readable command."""
    if not isinstance(handler, dict) or not isinstance(handler.get("command"), str):
        return []
    if isinstance(handler.get("args"), list):
        return [handler["command"], *map(str, handler["args"])]
    try:
        return shlex.split(handler["command"])
    except ValueError:
        return []


def is_hippod_hook(argv: list[str], agent: str) -> bool:
    """Whether this is `hippod ... hook AGENT` or `python -m hippod ... hook AGENT`."""
    if argv[-2:] != ["hook", agent]:
        return False
    module = argv[argv.index("-m") + 1] if "-m" in argv else ""
    return os.path.basename(argv[0]).startswith("hippod") or module.split(".")[0] == "hippod"
