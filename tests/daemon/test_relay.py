"""A daemon answers `recall` and the hooks as the caller's own process would, or not at all."""

import json
import os
import signal
import subprocess

import pytest

from hippod import agents
from hippod.base import channel, system
from hippod.cli import relay, relayed
from tests.support import Vault, cli, wait_for

posix_only = pytest.mark.skipif(system.IS_WINDOWS, reason="it stops a process with a signal")


def rests(vault):
    try:
        return bool(channel.ask(channel.socket_of(str(vault.root)), channel.CURRENT, b"", 10))
    except OSError:
        return False


def asked(*arguments, vault=None):
    named = ["--vault", str(vault.root)] if vault else []
    options = {"vault": str(vault.root)} if vault else {}
    return relay.recall_by_daemon([*named, "recall", *arguments], options)


def start_event(vault, **fields):
    event = {"hook_event_name": "SessionStart", "cwd": str(vault.root), "session_id": "one"}
    return json.dumps(event | fields)


def started(vault, **fields):
    payload = start_event(vault, **fields).encode()
    return relay.hook_by_daemon({"vault": str(vault.root)}, "claude-code", payload)


@pytest.fixture
def daemon(live, monkeypatch):
    """The daemon as a process of its own, at rest, and a caller that waits for it."""
    monkeypatch.setattr(relay, "_HEAD_START_SECONDS", 30)
    monkeypatch.setattr(relay, "_TRANSFER_SECONDS", 30)
    live.configure("[watch]\nsettle_seconds = 0.05\n")
    live.save("garden", "- User prefers green tea\n\n## Results\n- Painted the fence grün\n")
    with subprocess.Popen(live.command("run"), stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: rests(live) and asked("tea", vault=live), "the daemon's rest")
            yield process
        finally:
            process.kill()


def test_the_daemon_prints_what_the_command_would(live, daemon):
    for arguments in (
        ["fence"],
        ["grün", "--json"],
        ["tea", "--limit", "1", "--trust", "F1"],
        ["fence", "--since", "2999-01-01"],
        ["fence", "last", "week", "--today", "2031-05-05", "--json"],
    ):
        assert asked(*arguments, vault=live) == live.run("recall", *arguments).out
    assert "green tea" in live.process("recall", "tea").stdout


def test_the_vault_is_the_one_that_the_caller_would_choose(live, daemon, tmp_path, monkeypatch):
    other = Vault(tmp_path.resolve() / "Other", today=None).init()
    monkeypatch.chdir(live.file("sessions"))
    assert "green tea" in asked("tea")
    monkeypatch.chdir(other.root)
    assert asked("tea") is None
    assert "green tea" not in cli("recall", "tea").out
    assert "green tea" in relay.recall_by_daemon(
        ["--vault", "../Notes", "recall", "tea"], {"vault": "../Notes"}
    )


def test_a_caller_that_differs_or_errs_is_left_to_itself(live, daemon, tmp_path, monkeypatch):
    assert asked("tea", "--limit", "none", vault=live) is None
    assert asked("tea", "--folder", ".", vault=live) is None
    assert asked("tea", "--config", "missing.toml", vault=live) is None
    for name, value in (("TZ", "Asia/Tokyo"), ("XDG_CONFIG_HOME", str(tmp_path))):
        with monkeypatch.context() as changed:
            changed.setenv(name, value)
            assert asked("tea", vault=live) is None
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    assert started(live) is None
    monkeypatch.setattr(relay, "PROGRAM", "an upgrade")
    assert asked("tea", vault=live) is None


def test_every_variable_that_is_compared_is_sent():
    compared = {*relayed._SHARED_VARIABLES, *agents.folder_variables()}
    assert all(name.endswith(relay._SENT_VARIABLES) for name in compared)


def test_a_save_is_found_at_once(live, daemon):
    for word in ("gate", "shed", "porch"):
        live.write_log(word, results=f"Varnished the {word}")
        assert f"Varnished the {word}" in live.process("recall", word).stdout


def test_a_brief_is_the_same_and_counts_as_given(live, daemon):
    own = live.process("hook", "claude-code", input=start_event(live, session_id="two")).stdout
    assert "green tea" in own
    assert started(live) == own.strip()
    assert "green tea" not in started(live, source="resume")


@posix_only
def test_a_brief_that_came_too_late_does_not_count_as_given(live, daemon, monkeypatch):
    os.kill(daemon.pid, signal.SIGSTOP)
    with monkeypatch.context() as impatient:
        impatient.setattr(relay, "_HEAD_START_SECONDS", 0)
        assert started(live) is None
    os.kill(daemon.pid, signal.SIGCONT)
    assert "green tea" in started(live, source="resume")


@posix_only
def test_a_hung_daemon_holds_nothing_up(live, daemon):
    os.kill(daemon.pid, signal.SIGSTOP)
    assert "green tea" in live.process("recall", "tea", timeout=30).stdout
    assert "green tea" in live.process("hook", "claude-code", input=start_event(live)).stdout
