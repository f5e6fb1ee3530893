"""The tests of this folder run on every system, and `make test-windows` runs them under Wine."""

import json
import subprocess
from contextlib import contextmanager

import pytest

from hippod.base import system
from hippod.vault.devices import HEALTH_FILE
from tests.support import Vault, wait_for


class Installed(Vault):
    """A vault with an awkward name, for the daemon and hooks as processes of their own."""

    @contextmanager
    def daemon(self):
        with system.started_apart(self.command("run"), stdin=subprocess.DEVNULL) as process:
            wait_for((self.folders.state / HEALTH_FILE).exists, "the start", 120)
            yield process

    def output(self, *arguments, given=b""):
        done = subprocess.run(self.command(*arguments), input=given, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def hook(self, event, **fields):
        payload = {"hook_event_name": event, "session_id": "s1", "cwd": str(self.root), **fields}
        return self.output("hook", "claude-code", given=json.dumps(payload).encode())

    def wait_until_filed(self, words, role="long_term"):
        def is_filed():
            try:
                return words in self.text(role)
            except OSError:  # Windows, in the midst of a swap
                return False

        wait_for(is_filed, f"{words!r} in memory", 90)


@pytest.fixture
def installed(tmp_path, no_linger):
    vault = Installed(tmp_path.resolve() / "Jörg's 笔记", today=None).init()
    vault.configure("[watch]\nsettle_seconds = 0.1\n[guard]\nnotify = false\n")
    return vault
