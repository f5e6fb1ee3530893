"""Control the service as a task of the user's in the Task Scheduler of Windows.

The Task Scheduler restarts only a task that could not be launched, sets no variables and keeps no
output. So the task runs this module as a keeper, which does all three for the daemon. Its
arguments are `FOLDER [NAME=VALUE...] -- COMMAND...`.
"""

import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from html import escape
from pathlib import Path

from hippod.base import system
from hippod.base.errors import HippodError, RefusedError
from hippod.base.storage import Lock
from hippod.config.folders import user_folders
from hippod.daemon.service import NOT_INSTALLED, RESTART_SECONDS, Manager, ServiceStatus

OUTPUT_FILE = "service.log"
_LOCK_SECONDS = 5.0  # for a keeper that has just been ended
# A task's defaults would end it after three days or on battery, and give it the lowest priority.
_TASK = """\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>hippod, the keeper of an AI agent's Markdown memory</Description>
  </RegistrationInfo>
  <Triggers>
    <LogonTrigger>
      <UserId>{user}</UserId>
    </LogonTrigger>
  </Triggers>
  <Principals>
    <Principal id="User">
      <UserId>{user}</UserId>
      <LogonType>InteractiveToken</LogonType>
      <RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
    <RestartOnFailure>
      <Interval>PT1M</Interval>
      <Count>255</Count>
    </RestartOnFailure>
  </Settings>
  <Actions Context="User">
    <Exec>
      <Command>{program}</Command>
      <Arguments>{arguments}</Arguments>
    </Exec>
  </Actions>
</Task>
"""


class TaskScheduler(Manager):
    """This manager controls the service on Windows. It keeps a copy of the task's file."""

    program = ("schtasks",)
    file_encoding = "utf-16"  # `schtasks` reads no other
    output_encoding = "oem" if system.IS_WINDOWS else "utf-8"

    @property
    def path(self) -> Path:
        """Return hippod's copy of the task's definition."""
        return user_folders().user_config_path / "tasks" / f"{self.service.name}.xml"

    def render(self) -> str:
        """Return the definition of a task that starts the keeper without a window."""
        service = self.service
        variables = [f"{name}={value}" for name, value in sorted(service.environment.items())]
        keeper = ["-P", "-m", __name__, str(service.log_folder), *variables]
        arguments = subprocess.list2cmdline([*keeper, "--", *service.command])
        if (found := re.search(r"%(\w+)%", arguments)) and found[1] in os.environ:
            cause = f"The Task Scheduler would read {found[0]} in a path as a variable."
            raise HippodError(cause, "Rename that folder.")
        windowless = Path(sys.executable).with_name("pythonw.exe")
        return _TASK.format(
            user=system.user_name(),
            program=escape(f'"{windowless}"', quote=False),
            arguments=escape(arguments, quote=False),
        )

    def install(self) -> None:
        """Create or replace the task, and restart it."""
        was_installed = self.path.exists()
        self._write_file()
        try:
            self._call("/Create", "/F", "/TN", self.service.name, "/XML", str(self.path))
        except RefusedError:
            if not was_installed:
                self._delete_file()  # or `status` would call it installed
            raise
        self.stop()
        self.start()

    def uninstall(self) -> None:
        """End and delete the task, and delete the copy of its definition."""
        if self.path.exists():
            self.stop()
            if self._definition() is not None:
                self._call("/Delete", "/F", "/TN", self.service.name)
            self._delete_file()

    def start(self) -> None:
        """Run the task, unless its keeper is running."""
        self._require_installed()
        if not self._is_running():
            self._call("/Run", "/TN", self.service.name)

    def stop(self) -> None:
        """End the task at once. The next process finishes a write that this cuts short."""
        self._require_installed()
        if self._is_running():
            self._call("/End", "/TN", self.service.name)
        self._wait_for_stop(self._is_running)

    def status(self) -> ServiceStatus:
        """Ask whether the task exists and is enabled, and whether its keeper runs."""
        definition = self._definition() if self.path.exists() else None
        if definition is None:
            return NOT_INSTALLED
        enabled = "<Enabled>false</Enabled>" not in definition
        return ServiceStatus(installed=True, active=self._is_running(), enabled=enabled)

    def _definition(self) -> str | None:
        """Return the task as the Task Scheduler has it, or None if somebody has deleted it."""
        result = self._try("/Query", "/TN", self.service.name, "/XML")
        return None if result.returncode else result.stdout.replace("\0", "")

    def _is_running(self) -> bool:
        """Ask the keeper's lock, since `schtasks` names a task's state in the user's language."""
        return _keeper_lock(self.service.log_folder).holder() is not None

    def _remedy(self, complaint: str) -> str:
        return f"See the task in the Task Scheduler, and the log in {self.service.log_folder}."


def keep(folder: Path, variables: dict[str, str], command: Sequence[str], pause: float) -> None:
    """Run the command until it ends without a failure. `folder` gets the output of the last run."""
    with _keeper_lock(folder).held(_LOCK_SECONDS):
        while _run(command, dict(os.environ) | variables, folder / OUTPUT_FILE):
            time.sleep(pause)


def _keeper_lock(folder: Path) -> Lock:
    return Lock(folder / "service.lock")


def _run(command: Sequence[str], environment: dict[str, str], output: Path) -> int:
    """Return the command's exit status. It ends with this process, however that is ended."""
    try:
        with (
            open(output, "wb") as file,
            system.started_apart(
                command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, env=environment
            ) as child,
        ):
            return child.wait()
    except OSError:  # a full disk, or an upgrade that is under way
        return 1


if __name__ == "__main__":
    end = sys.argv.index("--")
    settings = dict(word.split("=", 1) for word in sys.argv[2:end])
    keep(Path(sys.argv[1]), settings, sys.argv[end + 1 :], RESTART_SECONDS)
