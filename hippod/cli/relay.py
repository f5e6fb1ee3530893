"""Let a running daemon answer `recall` and the hooks, since it has the program loaded already.

The daemon runs the same code on the caller's options, folder and settings file. It declines
whenever its answer could differ, or would need the vault's lock, and the caller then does the work
itself. So does a caller who has loaded the program before the answer came.

The caller's half imports next to nothing. The daemon's half is in `relayed.py`.
"""

import json
import os
import select
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress

import hippod
from hippod.base import channel, system

ANSWERED = b"="  # opens an answer, which may be empty otherwise
# Of the environment, only such variables are sent. They include all that move hippod's folders,
# an agent's folder or the time zone.
_SENT_VARIABLES = ("HOME", "_DIR", "APPDATA", "USERPROFILE", "TZ")
_HEAD_START_SECONDS = 0.04  # enough for most answers, which loading the program would only slow
_LOOK_SECONDS = 0.002
_TRANSFER_SECONDS = 1.0  # for the rest of an answer that has begun

# An upgrade under a running daemon changes the file's time, even if the version stays.
PROGRAM = f"{hippod.__version__} {hippod.__file__} {os.stat(hippod.__file__).st_mtime_ns}"


def recall_by_daemon(arguments: list[str], options: dict[str, str]) -> str | None:
    """Return what a command line with `recall` prints, or None if no daemon answers it."""
    is_terminal = sys.stdout is not None and sys.stdout.isatty()
    needs_this_process = any(word in ("-", "--help", "--version") for word in arguments)
    if needs_this_process or (is_terminal and system.IS_WINDOWS):  # click colours a console there
        return None
    request = {"arguments": arguments, "is_terminal": is_terminal}
    return _ask(options, request, b"", "hippod.cli.reading")


def hook_by_daemon(options: dict[str, str], agent: str, payload: bytes) -> str | None:
    """Return what a hook prints, or None if no daemon answers it."""
    return _ask(options, {"agent": agent, "options": options}, payload, "hippod.agents.hook")


def _ask(
    options: dict[str, str], request: dict[str, object], payload: bytes, module: str
) -> str | None:
    """Put a request to the daemons for as long as it takes to import `module`."""
    named = options.get("vault") or os.environ.get("HIPPOD_VAULT")
    try:
        folder = os.getcwd()
        sockets = [channel.socket_of(os.path.expanduser(named))] if named else _all_sockets()
    except OSError:
        return None
    variables = {name: text for name, text in os.environ.items() if name.endswith(_SENT_VARIABLES)}
    caller = {"program": PROGRAM, "folder": folder, "vault": named, "variables": variables}
    message = b"\n".join([channel.COMMAND, json.dumps(caller | request).encode(), payload])
    loading = _Loading(module)
    for path in sockets:
        with suppress(OSError), system.connected(path, _HEAD_START_SECONDS) as connection:
            connection.sendall(message)
            connection.shutdown(socket.SHUT_WR)
            if not loading.is_outrun_by(connection):
                # From now on the daemon's reply fails, so it knows that nothing was told.
                connection.shutdown(socket.SHUT_RD)
            answer = channel.receive(connection, time.monotonic() + _TRANSFER_SECONDS)
            if answer.startswith(ANSWERED):
                with suppress(ValueError):  # the daemon has died in the middle of it
                    return str(json.loads(answer.removeprefix(ANSWERED)))
    loading.finish()
    return None


def _all_sockets() -> list[str]:
    """Return every vault's socket. Only a daemon has the time to work out whose vault is meant."""
    folder = system.socket_folder()
    return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]


class _Loading:
    """This imports a module in the background, so that waiting for a daemon loses no time."""

    def __init__(self, module: str) -> None:
        self._module = module
        self._has_begun = self._is_done = False
        self.finish: Callable[[], None] = lambda: None  # waits for the import, if it has begun

    def is_outrun_by(self, connection: socket.socket) -> bool:
        """Wait until the answer begins or the module is loaded, and tell which came first."""
        while not self._is_done:
            patience = _LOOK_SECONDS if self._has_begun else _HEAD_START_SECONDS
            if select.select([connection], [], [], patience)[0]:
                return True
            if not self._has_begun:
                self._begin()
        return False

    def _begin(self) -> None:
        import threading

        sys.setswitchinterval(_LOOK_SECONDS / 4)  # or each step of taking the answer waits 5 ms
        thread = threading.Thread(target=self._load, daemon=True)
        self._has_begun, self.finish = True, thread.join
        thread.start()

    def _load(self) -> None:
        with suppress(Exception):  # the caller's own import raises it again
            __import__(self._module)
        self._is_done = True
