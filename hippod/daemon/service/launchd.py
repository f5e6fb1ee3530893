"""Write the service's launchd agent, and control it in the user's login session."""

import plistlib
import re
from pathlib import Path

from hippod.base import system
from hippod.daemon.service import NOT_INSTALLED, RESTART_SECONDS, Manager, ServiceStatus, writing


class Launchd(Manager):
    """This manager controls the service on macOS."""

    program = ("launchctl",)

    @property
    def path(self) -> Path:
        """Return the agent's file among the user's launch agents."""
        return Path.home() / "Library" / "LaunchAgents" / f"{self.service.name}.plist"

    @property
    def _domain(self) -> str:
        return f"gui/{system.user_name()}"

    @property
    def _target(self) -> str:
        return f"{self._domain}/{self.service.name}"

    def render(self) -> str:
        """Return the agent's property list."""
        service = self.service
        log = str(service.log_folder / f"{service.name}.log")
        job: dict[str, object] = {
            "Label": service.name,
            "ProgramArguments": list(service.command),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": RESTART_SECONDS,
            # Without this, reading a note that iCloud has evicted fails in a background job.
            "MaterializeDatalessFiles": True,
            "StandardOutPath": log,
            "StandardErrorPath": log,
        }
        if service.environment:
            job["EnvironmentVariables"] = service.environment
        return plistlib.dumps(job).decode()

    def install(self) -> None:
        """Unload any earlier agent, then write the file and load it."""
        self._unload()
        with writing(self.service.log_folder):
            self.service.log_folder.mkdir(parents=True, exist_ok=True)
        self._write_file()
        self._load()

    def uninstall(self) -> None:
        """Unload the agent, and delete its file."""
        if self.path.exists():
            self._unload()
            self._delete_file()

    def start(self) -> None:
        """Load the agent, or start it if it is loaded already."""
        self._require_installed()
        if self._is_loaded():
            self._call("kickstart", self._target)
        else:
            self._load()

    def stop(self) -> None:
        """Stop the service by unloading it, since a job that is only killed is started again."""
        self._require_installed()
        self._unload()

    def status(self) -> ServiceStatus:
        """Ask launchd whether the agent runs and is enabled."""
        if not self.path.exists():
            return NOT_INSTALLED
        running = re.search(r"(?m)^\s?state = running$", self._try("print", self._target).stdout)
        return ServiceStatus(installed=True, active=bool(running), enabled=self._is_enabled())

    def _is_enabled(self) -> bool | None:
        overrides = self._try("print-disabled", self._domain)
        disabled = rf'"{re.escape(self.service.name)}" => (?:disabled|true)'
        return None if overrides.returncode else not re.search(disabled, overrides.stdout)

    def _is_loaded(self) -> bool:
        return self._try("print", self._target).returncode == 0

    def _load(self) -> None:
        self._call("enable", self._target)
        self._call("bootstrap", self._domain, str(self.path))

    def _unload(self) -> None:
        if self._is_loaded():
            # `bootout` can fail with "in progress", or return, while the job is still ending.
            # `bootstrap` fails until it is gone.
            self._try("bootout", self._target)
            self._wait_for_stop(self._is_loaded)

    def _remedy(self, complaint: str) -> str:
        if "domain" in complaint.lower():
            return "Log in at the Mac's own screen once: over SSH alone there is no such session."
        return f"See `launchctl print {self._target}` and the log in {self.service.log_folder}."
