"""Kingfisher's vendor rules, kept in a child process that runs only while it is needed.

The rules take 45 MB that a process cannot give back, and most notes never call for them.
"""

import contextlib
import json
import os
import sys
import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import Popen

_ANSWER_SECONDS = 60  # the first answer includes compiling the rules, some 5 s on an idle machine
_WORKER = "hippod.guard.vendor_worker"

Matches = list[tuple[str, str]]  # rule name and secret


class _Child:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: Popen[bytes] | None = None
        self._broken = False

    def ask(self, excerpts: list[str]) -> list[Matches] | None:
        with self._lock:
            # A child that was killed since the last question gets one successor.
            for _ in range(0 if self._broken else 2):
                try:
                    return self._exchange(excerpts)
                except (OSError, ValueError):
                    self._stop()
            self._broken = True
            return None

    def release(self) -> None:
        with self._lock:
            self._stop()
            self._broken = False

    def _exchange(self, excerpts: list[str]) -> list[Matches]:
        process = self._process = self._process or _start()
        assert process.stdin and process.stdout
        watchdog = threading.Timer(_ANSWER_SECONDS, process.kill)
        watchdog.start()
        try:
            process.stdin.write(json.dumps(excerpts).encode() + b"\n")
            process.stdin.flush()
            answer = json.loads(process.stdout.readline())
        except KeyboardInterrupt:
            self._stop()  # or its late answer would be taken for the next one
            raise
        finally:
            watchdog.cancel()
        return [[(rule, secret) for rule, secret in matches] for matches in answer]

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with contextlib.suppress(OSError), process:  # leaving closes the pipes and waits
                process.kill()


_child = _Child()


def scan(excerpts: list[str]) -> list[Matches] | None:
    """What the rules find in each excerpt, or None if they cannot run."""
    return _child.ask(excerpts)


def release() -> None:
    """End the child, if there is one. The next scan starts another, even after a failure."""
    _child.release()


def warm() -> None:
    """Compile the rules into the cache folder, so that no later scan waits for that."""
    scan([])
    release()


def _start() -> "Popen[bytes]":
    import atexit
    import subprocess

    from platformdirs import user_cache_path

    atexit.unregister(release)
    atexit.register(release)
    rule_cache = user_cache_path("hippod") / "vendor-rules"
    return subprocess.Popen(
        # -P keeps the working folder, which may be a vault, off the import path.
        [sys.executable, "-P", "-m", _WORKER, os.fspath(rule_cache)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # a traceback might quote the text
    )
