"""A new agent is one module and one registration. `quill.py` is both."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import wait_for

pytestmark = pytest.mark.usefixtures("agent_home")


def command(vault, *arguments):
    program = Path(__file__).with_name("quill.py")
    return [sys.executable, program, "--vault", vault.root, *arguments]


def run(vault, *arguments, event=None):
    done = subprocess.run(
        command(vault, *arguments), input=json.dumps(event), capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def hook(vault, name):
    event = {"hook_event_name": name, "thread": "t1", "cwd": str(vault.root)}
    return run(vault, "hook", "quill", event=event)


def converse(home, words):
    path = home / ".quill/threads/t1.jsonl"
    path.parent.mkdir(parents=True)
    record = {"quill": "heard", "thread": "t1", "id": "1", "at": "2026-10-07T12:00:00Z"}
    path.write_text(json.dumps(record | {"words": words}) + "\n")


def test_it_is_connected_and_removed(agent_home, vault):
    folder = agent_home / ".quill"
    assert "Sharpen Quill." in run(vault, "connect", "quill")
    hooks = json.loads((folder / "triggers.json").read_text())["hooks"]
    assert [hooks[event][0]["command"][-10:] for event in ("wake", "rest")] == ["hook quill"] * 2
    assert "hippod" in json.loads((folder / "servers.json").read_text())["mcpServers"]
    assert (folder / "skills/hippod/SKILL.md").exists()
    run(vault, "connect", "quill", "--remove")
    assert list(folder.iterdir()) == []


def test_its_hook_gives_the_brief(vault):
    vault.json("remember", "--confirmed", "The user prefers rooibos tea.")
    assert "rooibos" in json.loads(hook(vault, "wake"))["whisper"]


def test_the_daemon_captures_its_conversation(agent_home, vault):
    vault.configure("[agents]\ncapture = true\n")
    converse(agent_home, "I am allergic to peanuts")
    assert hook(vault, "rest") == ""
    with subprocess.Popen(command(vault, "run")) as daemon:
        try:
            wait_for(lambda: "peanuts" in vault.text("profile") + vault.text("long_term"))
        finally:
            daemon.terminate()
    [log] = vault.file("sessions").glob("*-quill-*.md")
    assert "Quill" in log.read_text()


def test_import_finds_its_conversations_and_its_instructions(agent_home, vault):
    converse(agent_home, "I live in Leipzig")
    (agent_home / ".quill/QUILL.md").write_text("- Always answer in short sentences.\n")
    run(vault, "import", "--yes")
    assert vault.entry("Leipzig")
    assert vault.entry("short sentences")
