"""Run Kingfisher's vendor rules in a child process that lives only while it is needed.

The rules take 45 MB that a process cannot give back, and most notes never call for them. The child
runs this module.
"""

import atexit
import contextlib
import json
import sys
import threading

from hippod.base.channel import Child

_ANSWER_SECONDS = 60  # the first answer includes compiling the rules, some 5 s on an idle machine

Matches = list[tuple[str, str]]  # rule name and secret


class _VendorProcess:
    """Starts, asks and ends the child process, for any number of threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child = Child(__name__, _ANSWER_SECONDS)
        self._broken = False

    def ask(self, excerpts: list[str]) -> list[Matches] | None:
        """Return the child's answer, or None if it fails twice."""
        with self._lock:
            for _ in range(0 if self._broken else 2):
                try:
                    answer = json.loads(self._child.ask(json.dumps(excerpts).encode()))
                    return [[(rule, secret) for rule, secret in matches] for matches in answer]
                except ValueError:
                    self._child.stop()
            self._broken = True
            return None

    def release(self) -> None:
        """End the child, and forget that it failed."""
        with self._lock:
            self._child.stop()
            self._broken = False


_process = _VendorProcess()


def scan(excerpts: list[str]) -> list[Matches] | None:
    """Return what the rules find in each excerpt, or None if they cannot run."""
    return _process.ask(excerpts)


def release() -> None:
    """End the child, if there is one. The next scan starts another, even after a failure."""
    _process.release()


atexit.register(release)


def can_run() -> bool:
    """Tell whether Kingfisher is installed and loads. It has no wheel for some systems."""
    import subprocess  # imported here: only `doctor` asks

    trial = [sys.executable, "-P", "-c", "import kingfisher_sdk"]  # so that we stay small
    return subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0


def warm() -> None:
    """Compile the rules into the cache folder, so that no later scan waits for that."""
    scan([])
    release()


def _serve() -> None:
    """Be the child process: answer each line of JSON with one, until the input closes."""
    # Only these two: Kingfisher's other classes talk to the vendors.
    from kingfisher_sdk import Rules, Scanner
    from platformdirs import user_cache_path

    rule_cache = user_cache_path("hippod") / "vendor-rules"
    with contextlib.suppress(OSError):  # without a cache, loading is only slower
        rule_cache.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    scanner = Scanner(Rules(cache_dir=rule_cache), base64=False)
    for request in sys.stdin:
        answer = [
            [(found.rule_id, found.secret) for found in scanner.scan(excerpt) if found.visible]
            for excerpt in json.loads(request)
        ]
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    _serve()
