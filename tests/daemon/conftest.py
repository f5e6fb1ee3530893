import json
import threading
from datetime import UTC, datetime, timedelta

import pytest

from hippod.base import storage
from hippod.daemon import worker
from hippod.daemon.worker import LOG_FILE
from hippod.memory.workspace import Options
from hippod.vault.devices import HEALTH_FILE, DaemonHealth
from tests.support import Vault, wait_for

QUICK = "[watch]\nsettle_seconds = 0.05\n"


class Running:
    """The real daemon in a thread. Its questions read files, since commands refresh the cache."""

    def __init__(self, vault):
        self.vault = vault
        self.shift = timedelta()  # of the daemon's wall clock
        self.daemon = None
        self._short_term = vault.file("short_term")
        self.configure("")

    def configure(self, toml):
        self.vault.configure(toml + QUICK)

    def now(self):
        return datetime.now(UTC) + self.shift

    def start(self):
        self.daemon = worker.Daemon(Options(str(self.vault.root)), self.now)
        self._thread = threading.Thread(target=self.daemon.run)
        self._thread.start()
        wait_for(lambda: self.events("started"), "the start")
        return self

    def stop(self):
        if self.daemon:
            self.daemon.stop()
            self._thread.join(30)
            assert not self._thread.is_alive()

    def events(self, name):
        lines = (self.vault.folders.logs / LOG_FILE).read_text().split("\n")[:-1]
        return [record for record in map(json.loads, lines) if record["event"] == name]

    def problems(self):
        health = storage.load(self.vault.folders.state / HEALTH_FILE, DaemonHealth)
        return " ".join(problem.message for problem in health.problems)

    def wait_until_filed(self, *logs):
        def filed():
            text = self._short_term.read_text() if self._short_term.exists() else ""
            return all(f"{log.stem}]]" in text for log in logs)

        wait_for(filed, "a line on the Timeline")

    def files(self, name):
        """Save a log, and see it filed."""
        self.wait_until_filed(self.vault.write_log(name, results=f"Finished the {name}"))

    def go_round(self):
        """Return once the loop has taken in a save and looked at its schedule again."""
        for _ in range(2):
            self.files(f"chore-{len(list(self.vault.file('sessions').iterdir()))}")


@pytest.fixture
def live(tmp_path, no_linger):
    """A vault on the real date."""
    return Vault(tmp_path.resolve() / "Notes", today=None).init()


@pytest.fixture
def service(live, monkeypatch):
    """Not started yet."""
    monkeypatch.setattr(worker, "CHECK_SECONDS", 0.05)
    monkeypatch.setattr(worker, "FIRST_RETRY_SECONDS", 0.05)
    running = Running(live)
    yield running
    running.stop()


@pytest.fixture
def running(service):
    """Started, and past its first pass."""
    service.start().files("warm-up")
    return service
