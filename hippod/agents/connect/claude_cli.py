"""Registering the MCP server through Claude Code's own command.

Claude Code rewrites its file of servers as it runs, and could undo an edit made from outside.
"""

import shutil
import subprocess

from hippod.agents.connect.part import SERVER_NAME

# Seconds; the command starts a whole JavaScript runtime.
_TIMEOUT = 30


def set_server(argv: list[str], *, is_present: bool) -> bool:
    """Register `argv`, or only unregister if it is empty. False if `claude` is missing or fails."""
    if is_present and not _run("remove", "--scope", "user", SERVER_NAME):
        return False
    return not argv or _run("add", "--scope", "user", SERVER_NAME, "--", *argv)


def _run(*arguments: str) -> bool:
    program = shutil.which("claude")
    if program is None:
        return False
    try:
        subprocess.run(
            [program, "mcp", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return True
