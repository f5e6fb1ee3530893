"""An agent may run hippod where the home folder cannot be written."""

import json
import os
import shutil
import subprocess
import time

import pytest

from hippod.agents import activity
from hippod.agents.activity import TranscriptFinder
from hippod.memory.workspace import Options
from tests.support import Vault, made_up_key

_READ_ONLY = 'mount --bind "$HOME" "$HOME"; mount -o remount,bind,ro "$HOME"; exec "$@"'


def sandboxed(vault, *arguments, **options):
    box = ["unshare", "--map-root-user", "--mount", "sh", "-ec", _READ_ONLY, "box"]
    if not shutil.which("unshare") or subprocess.run([*box, "true"]).returncode:
        pytest.skip("no read-only mount can be made here")
    command = [*box, *vault.command(*arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("lost", ["", ".cache", ".local"])
def test_reading_needs_no_write(home, vault, lost):
    vault.configure("[agents]\ncapture = true\n")
    vault.json("remember", "--confirmed", "The user prefers rooibos tea.")
    vault.add_by_hand("profile", "Preferences", "- Likes quince", f"- Key {made_up_key()}")
    if lost:
        shutil.rmtree(home / lost)
    event = {"hook_event_name": "SessionStart", "cwd": str(vault.root), "session_id": "s"}
    brief = sandboxed(vault, "hook", "dsh", input=json.dumps(event))
    assert "rooibos" in brief
    assert "quince" in brief
    assert made_up_key() not in brief
    assert "quince" in sandboxed(vault, "recall", "quince")
    stop = event | {"hook_event_name": "Stop", "transcript_path": "/a.jsonl"}
    assert sandboxed(vault, "hook", "dsh", input=json.dumps(stop)) == ""


def test_the_daemon_finds_what_a_hook_would_have_noted(agent_home, vault, monkeypatch):
    def converse(name, folder, written):
        path = agent_home / "moved/sessions/--x--" / name / "session.jsonl"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps({"type": "session", "createdAt": 1, "cwd": str(folder)}) + "\n")
        os.utime(path, (written, written))
        return path

    def found():
        ws = Options(str(vault.root)).open()
        TranscriptFinder().look(ws)
        return [transcript for transcript, _ in activity.take_notes(ws.folders.state)]

    code, began = agent_home / "code", time.time() - 100
    with monkeypatch.context() as earlier:
        earlier.setenv("DSH_HOME", str(agent_home / "moved"))
        earlier.setattr(time, "time", lambda: began)
        vault.json("connect", "dsh", "--folder", code, "--capture")
    vault.json("off", code / "client")
    converse("before", code, began - 1)
    converse("elsewhere", agent_home, began + 1)
    converse("off", code / "client", began + 1)
    wanted = converse("wanted", code / "shop", began + 1)
    assert found() == [wanted]
    assert found() == []
    converse("while-off", code / "client", began + 2)
    vault.json("on", code / "client")
    assert found() == []


def test_the_daemon_leaves_an_agent_that_has_gone_to_another_vault(agent_home, vault, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(time, "time", lambda: 1e9)
        vault.json("connect", "dsh", "--everywhere", "--capture")
    Vault(agent_home / "Work").init().json("connect", "dsh")
    path = agent_home / ".dsh/sessions/--x--/one/session.jsonl"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps({"type": "session", "createdAt": 1, "cwd": "/code"}) + "\n")
    os.utime(path, (1.1e9, 1.1e9))
    ws = Options(str(vault.root)).open()
    TranscriptFinder().look(ws)
    assert not activity.has_notes(ws.folders.state)
