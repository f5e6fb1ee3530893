import os
import socket
import sys
import tempfile

import pytest

from hippod.daemon.timing import notify, watchdog_interval


@pytest.fixture
def listener():
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.settimeout(5)
        yield channel


@pytest.fixture
def address():
    """Shorter than `tmp_path`, which can exceed the 104 bytes that a socket's path may have."""
    with tempfile.TemporaryDirectory() as folder:
        yield os.path.join(folder, "notify")


def test_a_state_arrives(listener, address, monkeypatch):
    listener.bind(address)
    monkeypatch.setenv("NOTIFY_SOCKET", address)
    notify("READY=1\nSTATUS=Größe")
    assert listener.recv(99).decode() == "READY=1\nSTATUS=Größe"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has abstract sockets")
def test_a_state_arrives_at_an_abstract_socket(listener, monkeypatch):
    listener.bind("")  # the kernel picks a free name
    monkeypatch.setenv("NOTIFY_SOCKET", "@" + listener.getsockname()[1:].decode())
    notify("WATCHDOG=1")
    assert listener.recv(99) == b"WATCHDOG=1"


def test_a_full_queue_does_not_block(listener, address, monkeypatch):
    listener.bind(address)
    monkeypatch.setenv("NOTIFY_SOCKET", address)
    for _ in range(2000):
        notify("WATCHDOG=1")
    assert listener.recv(99) == b"WATCHDOG=1"


@pytest.mark.parametrize("pattern", ["", "relative", "{}", "{}" + "x" * 300])
def test_a_missing_socket_is_ignored(address, monkeypatch, pattern):
    monkeypatch.setenv("NOTIFY_SOCKET", pattern.format(address))
    notify("READY=1")


@pytest.mark.parametrize(
    ("microseconds", "pid", "interval"),
    [
        ("120000000", "", 60.0),
        ("120000000", "{}", 60.0),
        ("120000000", "{}0", None),
        ("", "", None),
        ("0", "", None),
        ("soon", "", None),
    ],
)
def test_pings_are_due_at_half_the_limit(monkeypatch, microseconds, pid, interval):
    monkeypatch.setenv("WATCHDOG_USEC", microseconds)
    monkeypatch.setenv("WATCHDOG_PID", pid.format(os.getpid()))
    assert watchdog_interval() == interval
