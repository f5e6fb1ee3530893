"""Run a module of hippod in a process of its own, which answers each line with one line.

Work that takes memory which a process cannot give back runs in such a child, and ends with it.
"""

import os
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import Popen


class Child:
    """A child is a helper process. A question starts it, whenever it is not running."""

    def __init__(self, module: str, patience: float, **variables: str) -> None:
        self.process: Popen[bytes] | None = None
        self._module = module
        self._patience = patience
        self._variables = variables

    def ask(self, line: bytes) -> bytes:
        """Send a line and return the answer, or nothing if the child fails or takes too long."""
        answer = b""
        try:
            with suppress(OSError):
                answer = self._exchange(line)
        finally:
            if not answer:  # also after Ctrl-C, or a late answer would pass for the next one
                self.stop()
        return answer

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

    def _exchange(self, line: bytes) -> bytes:
        if self.has_died():
            self.stop()
        process = self.process = self.process or self._start()
        assert process.stdin and process.stdout
        watchdog = threading.Timer(self._patience, process.kill)
        watchdog.start()
        try:
            process.stdin.write(line + b"\n")
            process.stdin.flush()
            answer = process.stdout.readline()
            return answer if answer.endswith(b"\n") else b""
        finally:
            watchdog.cancel()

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
