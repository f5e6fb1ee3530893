"""`hippod run` as a service manager sees it."""

import signal
import socket
import subprocess
import tempfile

import pytest

from hippod.base.storage import Lock
from tests.support import wait_for


@pytest.fixture
def manager(monkeypatch):
    """Stands in for systemd. The folder is its own, since a socket's path must be short."""
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener,
    ):
        listener.bind(f"{folder}/notify")
        listener.settimeout(30)
        monkeypatch.setenv("NOTIFY_SOCKET", f"{folder}/notify")
        monkeypatch.setenv("WATCHDOG_USEC", "800000")
        yield listener


@pytest.fixture
def process(live, manager):
    with subprocess.Popen(live.command("run"), stderr=subprocess.PIPE, text=True) as daemon:
        try:
            assert manager.recv(100) == b"READY=1"
            yield daemon
        finally:
            daemon.kill()


def test_it_reports_that_it_is_alive_and_stops_cleanly_on_sigterm(live, manager, process):
    assert [manager.recv(100) for _ in range(2)] == [b"WATCHDOG=1"] * 2
    process.send_signal(signal.SIGTERM)
    wait_for(lambda: manager.recv(100) == b"STOPPING=1", "the last word")
    assert process.wait(30) == 0
    assert "Traceback" not in process.stderr.read()
    assert live.json("status")["running"] is False


def test_a_second_daemon_is_refused_and_names_the_first(live, process):
    second = live.process("run", timeout=30)
    assert second.returncode == 1 and f"pid {process.pid}" in second.stderr
    assert live.json("status")["pid"] == process.pid


def test_it_stays_alive_and_can_be_stopped_while_a_command_holds_the_vault(live, manager, process):
    with Lock(live.folders.state / "vault.lock").held(30):
        live.write_log("fence", results="Painted the fence")
        assert [manager.recv(100) for _ in range(8)] == [b"WATCHDOG=1"] * 8
        process.terminate()
        assert process.wait(30) == 0
