import json
import os
import pty
import subprocess
import sys

import pytest

from hippod.agents.connect import installed_commands
from hippod.base.channel import socket_of
from hippod.memory.workspace import Options
from tests.daemon.test_service_manager import LAUNCHCTL, SYSTEMCTL, stand_in
from tests.support import cli, snapshot, wait_for


@pytest.fixture
def computer(home, tmp_path, monkeypatch, no_linger):
    """Two agents and a service manager, all stand-ins, and no way to the model."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.chdir(home)
    stand_in(tmp_path / "systemctl", SYSTEMCTL)
    stand_in(tmp_path / "launchctl", LAUNCHCTL)
    stand_in(tmp_path / "codex", "exit 1")
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text('{"theme": "dark"}')
    return home


def setup(*flags, code=0):
    result = cli("setup", "--yes", "--no-model", "--json", *flags)
    assert result.code == code, result
    return {step["name"]: step["result"] for step in json.loads(result.out)["steps"]}


def test_it_sets_up_a_plain_folder_and_the_agents_that_are_there(computer):
    assert {"vault", "claude-code", "codex", "service"} <= setup("--name", "Mira").keys()
    assert "Mira" in (computer / "Memory/Agent/01-Profile/Profile.md").read_text()
    assert list(installed_commands()) == ["claude-code", "codex"]
    settings = Options().settings()
    assert (settings.agents.folders, settings.agents.capture) == (("/",), True)
    assert settings.curator.use == "off"
    assert json.loads(cli("service", "status", "--json").out)["active"]


def test_a_second_run_changes_nothing(computer):
    def files():
        unsteady = (computer / ".cache", computer / "calls")
        return {
            p: v for p, v in snapshot(computer).items() if not any(map(p.is_relative_to, unsteady))
        }

    setup("--curator")
    before = files()
    setup("--curator")
    assert files() == before
    assert Options().settings().curator.use == "agent"


def test_it_takes_obsidians_latest_vault_and_leaves_the_users_folders_alone(computer):
    (computer / "Old").mkdir()
    (computer / "Notes/agent").mkdir(parents=True)
    known = {
        name: {"path": str(computer / name), "ts": ts} for ts, name in enumerate(("Old", "Notes"))
    }
    obsidian = computer / "snap/obsidian/current/.config/obsidian"
    obsidian.mkdir(parents=True)
    (obsidian / "obsidian.json").write_text(json.dumps({"vaults": known}))
    setup()
    assert Options().open().layout.memory == "Agent-Memory"
    assert list((computer / "Notes/agent").iterdir()) == []


def test_an_existing_memory_stays_where_it_is(computer):
    cli("init", computer / "Notes", "--yes")
    setup()
    assert Options().open().layout.memory == ".AGENT"


def test_it_imports_what_an_agent_remembers_unless_told_not_to(computer):
    (computer / ".claude/CLAUDE.md").write_text("- Always answer in British English.\n")
    assert "import" not in setup("--no-import")
    assert "British" not in cli("list").out
    assert setup()["import"] == "ok"
    assert "British" in cli("list").out
    assert Options().settings().agents.follow
    setup("--remove")
    assert not Options().settings().agents.follow


def test_a_failed_step_stops_no_other(computer, tmp_path):
    (computer / ".claude/settings.json").write_text("{")
    (tmp_path / "systemctl").unlink()
    (tmp_path / "launchctl").unlink()
    steps = setup(code=1)
    assert [steps[name] for name in ("claude-code", "codex", "service")] == [
        "failed",
        "ok",
        "failed",
    ]


def test_removal_leaves_the_memory_and_the_users_own_settings(computer):
    setup("--curator")
    memory = snapshot(computer / "Memory")
    for _ in range(2):
        setup("--remove")
    assert snapshot(computer / "Memory") == memory
    assert (computer / ".claude/settings.json").read_text() == '{"theme": "dark"}'
    assert installed_commands() == {}
    settings = Options().settings()
    assert (settings.agents.folders, settings.agents.capture, settings.curator.use) == (
        (),
        False,
        "off",
    )
    assert not json.loads(cli("service", "status", "--json").out)["installed"]


def test_removal_ends_a_daemon_started_by_hand_and_says_what_stays(computer):
    setup("--no-service")
    ws = Options().open()
    with subprocess.Popen([sys.executable, "-m", "hippod", "run"]) as daemon:
        try:
            wait_for(lambda: os.path.exists(socket_of(str(ws.layout.root))), "the daemon")
            result = cli("setup", "--remove")
            assert (result.code, daemon.wait(30)) == (0, 0)
        finally:
            daemon.kill()
    assert not ws.folders.cache.exists()
    for place in ("Memory/Agent", "Memory/AGENTS.md", ws.folders.state.parent):
        assert f"{computer / place}: " in result.out


def test_the_doctor_is_not_misled_by_the_names_or_dates_of_logs(vault):
    vault.save("2026-10-12-checkout-page", findings="[F1] [fact] The shop sells tea")
    checks = json.loads(vault.run("doctor", "--json").out)["checks"]
    assert [check["result"] for check in checks[:4]] == ["ok"] * 4


def test_without_a_terminal_it_needs_yes(computer):
    assert cli("setup").code == 2
    assert not (computer / "Memory").exists()


def test_on_a_terminal_it_explains_before_it_asks_and_takes_no_for_an_answer(computer):
    answers = ["", "", "", "salary", "Sam", "", "", "n", "n", "n", "n"]
    ours, theirs = pty.openpty()
    os.write(ours, "".join(f"{answer}\n" for answer in answers).encode())
    command = [sys.executable, "-m", "hippod", "setup"]
    subprocess.run(command, stdin=theirs, stdout=theirs, stderr=theirs, check=True, timeout=60)
    os.close(theirs)
    screen = os.read(ours, 1 << 16).decode()
    os.close(ours)
    assert screen.index("To whom:") < screen.index("Turn the curator on?")
    assert screen.index("some sentences on it get through") < screen.index("never be recorded")
    profile = (computer / "Memory/Agent/01-Profile/Profile.md").read_text()
    assert all(f"- {answer}" in profile for answer in ("salary", "Sam", "UTC"))
    assert list(installed_commands()) == ["claude-code", "codex"]
    assert Options().settings().curator.use == "off"
    assert not (computer / "calls").exists()
