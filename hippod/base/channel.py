"""Ask hippod's other processes: a vault's daemon through its socket, and a child through pipes.

Only the user can open the socket. A request is a word for its kind, a line break and a body, and
each side ends its turn by closing. The prompt hook comes through here, so this module imports next
to nothing.
"""

import os
import socket
import sys
import time
import zlib
from contextlib import suppress

from hippod.base import system

TYPE_CHECKING = False  # as in `typing`, which is costly to import
if TYPE_CHECKING:
    from subprocess import Popen

MODEL, PROMPT, CURRENT, COMMAND = b"model", b"prompt", b"current", b"command"
STOP = b"stop"
PROMPT_EVENT = "UserPromptSubmit"
# Set for a curator, which gets no memory and leaves no log even if it does fire hooks.
CURATOR_VARIABLE = "HIPPOD_CURATOR"
_MAX_BYTES = 64_000_000


def socket_of(vault: str) -> str:
    """Return the path of a vault's socket. It is short, since such a path has a low limit."""
    name = zlib.crc32(os.fsencode(os.path.realpath(vault)))
    return os.path.join(system.socket_folder(), f"{name:08x}")


def ask(path: str, kind: bytes, body: bytes, patience: float) -> bytes:
    """Send a request and return the answer. Raises OSError if none comes in `patience` seconds."""
    deadline = time.monotonic() + patience
    with system.connected(path, patience) as connection:
        connection.sendall(kind + b"\n" + body)
        connection.shutdown(socket.SHUT_WR)
        return receive(connection, deadline)


def receive(connection: socket.socket, deadline: float) -> bytes:
    """Read until the other side ends its turn. Raises OSError if it takes or sends too much."""
    data = bytearray()
    while (left := deadline - time.monotonic()) > 0 and len(data) < _MAX_BYTES:
        connection.settimeout(left)
        if not (chunk := connection.recv(1 << 18)):
            return bytes(data)
        data += chunk
    raise TimeoutError


class Child:
    """A child runs a module of hippod in a process of its own, and answers each line with one.

    Work that takes memory which a process cannot give back runs in a child, and ends with it.
    A question starts the child whenever it is not running.
    """

    def __init__(self, module: str, patience: float = 0, **variables: str) -> None:
        self.process: Popen[bytes] | None = None
        self._module = module
        self._patience = patience
        self._variables = variables

    def ask(self, line: bytes) -> bytes:
        """Send a line and return the answer, or nothing if the child fails or takes too long."""
        answer = b""
        try:
            with suppress(OSError):
                answer = self._send_and_read(line)
        finally:
            if not answer:  # also after Ctrl-C, or a late answer would pass for the next one
                self.stop()
        return answer

    def send(self, line: bytes) -> None:
        """Send a line without waiting for the answer. If the child fails, none will come."""
        try:
            self._send(line)
        except OSError:
            self.stop()

    def answer_if_ready(self) -> bytes:
        """Return the answer to what was sent, or nothing if it has not come or never will."""
        pipe = self.process and self.process.stdout
        if not (pipe and system.has_input(pipe, 0)):
            return b""
        if (answer := pipe.readline()).endswith(b"\n"):
            return answer
        self.stop()
        return b""

    def has_died(self) -> bool:
        """Tell whether the process has ended by itself."""
        return self.process is not None and self.process.poll() is not None

    def interrupt(self) -> None:
        """End the process from any thread."""
        if process := self.process:
            process.kill()

    def stop(self) -> None:
        """End the process, if there is one, and wait for it."""
        process, self.process = self.process, None
        if process:
            with suppress(OSError), process:  # leaving closes the pipes and waits
                process.kill()

    def _send_and_read(self, line: bytes) -> bytes:
        import threading

        if self.has_died():
            self.stop()
        process = self.process = self.process or self._start()
        assert process.stdout
        watchdog = threading.Timer(self._patience, process.kill)
        watchdog.start()
        try:
            self._send(line)
            answer = process.stdout.readline()
            return answer if answer.endswith(b"\n") else b""
        finally:
            watchdog.cancel()

    def _send(self, line: bytes) -> None:
        process = self.process = self.process or self._start()
        assert process.stdin
        process.stdin.write(line + b"\n")
        process.stdin.flush()

    def _start(self) -> "Popen[bytes]":
        import subprocess  # imported here: most commands start no child

        return subprocess.Popen(
            # -P keeps the working folder, which may be a vault, off the import path.
            [sys.executable, "-P", "-m", self._module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # a traceback might quote a note
            env=os.environ | self._variables,
        )
