import os

import pytest

from hippod.base.errors import RefusedError
from hippod.base.system import SERVICE_MANAGER
from hippod.cli.upkeep import MANAGERS
from hippod.daemon.service import Service, ServiceStatus
from tests.support import cli

# Stand-ins that keep the service's state in a file.
SYSTEMCTL = """
case $2 in
  start|restart) echo active > "$HOME/state" ;;
  stop|disable) echo inactive > "$HOME/state" ;;
  show) read state < "$HOME/state"; echo "ActiveState=$state"; echo UnitFileState=enabled ;;
esac
"""
LAUNCHCTL = """
case $1 in
  bootstrap) [ ! -s "$HOME/state" ] && echo loaded > "$HOME/state" ;;
  bootout) : > "$HOME/state" ;;
  print) [ -s "$HOME/state" ] && printf '\\tstate = running\\n' ;;
esac
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    stand_in(tmp_path / "systemctl", SYSTEMCTL)
    stand_in(tmp_path / "launchctl", LAUNCHCTL)
    return tmp_path


def stand_in(path, script):
    path.write_text(f'#!/bin/sh\necho "$@" >> "$HOME/calls"\n{script}\n')
    path.chmod(0o755)


def manager(platform, home):
    return MANAGERS[platform](Service("hippod-a", ("/opt/hippod", "run"), {}, home / "logs"))


def calls(home):
    return (home / "calls").read_text().splitlines()


@pytest.mark.parametrize("platform", ["systemd", "launchd"])
def test_a_service_is_installed_stopped_started_and_uninstalled(home, platform):
    service = manager(platform, home)
    service.install()
    service.install()
    assert service.path.read_text() == service.render()
    assert service.status() == ServiceStatus(installed=True, active=True, enabled=True)
    service.stop()
    service.stop()
    assert not service.status().active
    service.start()
    service.start()
    assert service.status().active
    service.uninstall()
    service.uninstall()
    assert service.status() == ServiceStatus(installed=False, active=False, enabled=False)
    assert list(service.path.parent.iterdir()) == []


def test_systemd_runs_the_new_unit_at_once(home):
    manager("systemd", home).install()
    assert (home / ".config/systemd/user/hippod-a.service").exists()
    expected = ["daemon-reload", "enable hippod-a.service", "restart hippod-a.service"]
    assert calls(home)[-3:] == [f"--user {call}" for call in expected]


def test_launchd_loads_the_agent_into_the_login_session(home):
    manager("launchd", home).install()
    plist = home / "Library/LaunchAgents/hippod-a.plist"
    assert calls(home)[-1] == f"bootstrap gui/{os.getuid()} {plist}"
    assert (home / "logs").is_dir()


@pytest.mark.parametrize("platform", ["systemd", "launchd"])
def test_starting_needs_an_installed_service(home, platform):
    with pytest.raises(RefusedError, match="service install"):
        manager(platform, home).start()


@pytest.mark.parametrize("platform", ["systemd", "launchd"])
def test_a_missing_control_program_is_explained(home, platform):
    service = manager(platform, home)
    (home / service.program[0]).unlink()
    with pytest.raises(RefusedError, match="hippod run"):
        service.install()
    assert not service.status().installed


@pytest.mark.parametrize(
    ("script", "explanation"),
    [
        ("echo 'Failed to connect to bus: No medium found' >&2; exit 1", "enable-linger"),
        ("echo 'Failed to connect to user scope bus' >&2; exit 1", "enable-linger"),
        ("exit 5", "journalctl"),
    ],
)
def test_a_failing_systemctl_is_explained_and_leaves_no_file(home, script, explanation):
    stand_in(home / "systemctl", script)
    with pytest.raises(RefusedError, match=explanation):
        manager("systemd", home).install()
    assert not (home / ".config").exists()


def test_a_hanging_systemctl_is_given_up(home, monkeypatch):
    monkeypatch.setattr("hippod.daemon.service._CALL_SECONDS", 0.1)
    stand_in(home / "systemctl", "exec /bin/sleep 30")
    with pytest.raises(RefusedError, match="did not answer"):
        manager("systemd", home).install()


def test_only_known_platforms_have_a_manager(vault):
    assert SERVICE_MANAGER in MANAGERS
    refused = cli("--vault", vault.root, "service", "show", "--platform", "upstart")
    assert refused.code == 2 and "launchd" in refused.err
