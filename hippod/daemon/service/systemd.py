"""Write the service's systemd user unit, and control it with `systemctl --user`."""

import os
import re
from pathlib import Path

from hippod.daemon.service import (
    NOT_INSTALLED,
    RESTART_SECONDS,
    RUN_BY_HAND,
    Manager,
    ServiceStatus,
)

_NO_USER_MANAGER = r"(?i)connect to (?:\w{1,20} ){0,2}bus|not been booted with systemd|d-bus"
_PLAIN_WORD = r"[A-Za-z0-9_./=:,+-]+"
# Long enough for a slow pass over a large vault, short enough that a hang does no harm.
_WATCHDOG_SECONDS = 120
_UNIT = """\
[Unit]
Description=hippod, the keeper of an AI agent's Markdown memory
# Never give up: the vault may be on a disk that is mounted later.
StartLimitIntervalSec=0

[Service]
Type=notify
{launch}
SyslogIdentifier={name}
WatchdogSec={watchdog}
Restart=on-failure
RestartSec={restart}
# A missed watchdog aborts the process, and a core dump would hold the text of notes.
LimitCORE=0

# Hardening that needs no user namespaces. The daemon cannot open a network socket.
NoNewPrivileges=yes
LockPersonality=yes
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictAddressFamilies=AF_UNIX
SystemCallArchitectures=native
SystemCallFilter=@system-service
SystemCallErrorNumber=EPERM

[Install]
WantedBy=default.target
"""


class Systemd(Manager):
    """This manager controls the service on Linux."""

    program = ("systemctl", "--user")

    @property
    def path(self) -> Path:
        """Return the unit's file among the user's own units."""
        moved = Path(os.environ.get("XDG_CONFIG_HOME", ""))
        config = moved if moved.is_absolute() else Path.home() / ".config"
        return config / "systemd" / "user" / self._unit

    @property
    def _unit(self) -> str:
        return f"{self.service.name}.service"

    def render(self) -> str:
        """Return the text of the unit."""
        service = self.service
        launch = [f"ExecStart={_command_line(service.command)}"]
        for name, value in sorted(service.environment.items()):
            launch.append("Environment=" + _quoted(f"{name}={value}"))
        return _UNIT.format(
            name=service.name,
            launch="\n".join(launch),
            watchdog=_WATCHDOG_SECONDS,
            restart=RESTART_SECONDS,
        )

    def install(self) -> None:
        """Write and enable the unit, and restart it so that a changed file takes effect."""
        self._call("show-environment")  # with no user manager, fail before anything is written
        self._write_file()
        self._call("daemon-reload")
        self._call("enable", self._unit)
        self._call("restart", self._unit)

    def uninstall(self) -> None:
        """Stop and disable the unit, and delete its file."""
        if self.path.exists():
            self._call("disable", "--now", self._unit)
            self._delete_file()
            self._call("daemon-reload")

    def start(self) -> None:
        """Start the unit."""
        self._require_installed()
        self._call("start", self._unit)

    def stop(self) -> None:
        """Stop the unit, and leave it enabled."""
        self._require_installed()
        self._call("stop", self._unit)

    def status(self) -> ServiceStatus:
        """Ask systemd whether the unit is active and enabled."""
        if not self.path.exists():
            return NOT_INSTALLED
        output = self._call("show", "--property=ActiveState,UnitFileState", self._unit)
        states = dict(re.findall(r"(?m)^(\w++)=(\S++)", output))
        at_login = states.get("UnitFileState")
        return ServiceStatus(
            installed=True,
            active=states.get("ActiveState") in ("active", "reloading"),
            enabled=None if at_login is None else at_login == "enabled",
        )

    def _remedy(self, complaint: str) -> str:
        if re.search(_NO_USER_MANAGER, complaint):
            return (
                "No systemd user manager answers. Log in directly (not through su or sudo) or run"
                f" `loginctl enable-linger`; without systemd, as in a container, {RUN_BY_HAND}"
            )
        return f"See `journalctl --user -u {self._unit}` and `hippod doctor`."


def _command_line(command: tuple[str, ...]) -> str:
    """Quote a command for `ExecStart`.

    systemd expands `$` in arguments, and refuses a program with a quote or a backslash.
    """
    if re.search(r"""["'\\$]""", command[0]):
        # The shell takes the path as data and becomes the daemon, so the process ID stays.
        command = ("/bin/sh", "-c", 'exec "$0" "$@"', *command)
    return " ".join(_quoted(word.replace("$", "$$")) for word in command)


def _quoted(word: str) -> str:
    if re.fullmatch(_PLAIN_WORD, word):
        return word
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
