"""Run the daemon as a user service. Each module here has the `Manager` of one platform."""

import re
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from hippod.base.errors import FileError, HippodError, RefusedError
from hippod.base.storage import replacing
from hippod.lang.text import printable, shorten

RUN_BY_HAND = "start `hippod run` some other way, such as from your desktop's autostart."
# A vault on a disk that is not mounted yet is tried again at this pace, for ever.
RESTART_SECONDS = 30
_CALL_SECONDS = 100  # systemd itself gives a start or a stop 90
_STOP_SECONDS = 25  # launchd kills a job 20 seconds after asking it to end
_POLL_SECONDS = 0.1
_COMPLAINT_CHARS = 300  # the first lines of a program's complaint say what matters
# Control characters, and the bytes of a path that is not UTF-8: no service file can carry them.
_UNWRITABLE = "[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]"


class Service(Struct, frozen=True):
    """A service says how to run one vault's daemon. It refuses what no file could describe."""

    name: str
    command: tuple[str, ...]  # the whole argv
    environment: dict[str, str]
    log_folder: Path  # under systemd, the output goes to the journal

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w.-]{0,199}", self.name, re.ASCII):
            raise HippodError(
                f"{self.name!r} cannot be the name of a service.",
                "Use ASCII letters, digits, dots and dashes.",
            )
        settings = (f"{name}={value}" for name, value in self.environment.items())
        for text in (*self.command, *settings, str(self.log_folder)):
            if re.search(_UNWRITABLE, text):
                raise HippodError(
                    f"{text!r} cannot be written into a service file.",
                    "Use a path in UTF-8 without line breaks or control characters.",
                )


class ServiceStatus(Struct, frozen=True):
    """This is what the platform says about a service."""

    installed: bool
    active: bool
    enabled: bool | None  # whether it starts at login; None if that is unknown


NOT_INSTALLED = ServiceStatus(installed=False, active=False, enabled=False)


class Manager(ABC):
    """A manager controls one service on one platform. Every failure is a HippodError."""

    program: ClassVar[tuple[str, ...]]
    file_encoding: ClassVar[str] = "utf-8"
    output_encoding: ClassVar[str] = "utf-8"

    def __init__(self, service: Service) -> None:
        self.service = service

    @property
    @abstractmethod
    def path(self) -> Path:
        """Return where the service file is installed."""

    @abstractmethod
    def render(self) -> str:
        """Return the text of the service file."""

    @abstractmethod
    def install(self) -> None:
        """Write the file, and run the service from it now and at every login."""

    @abstractmethod
    def uninstall(self) -> None:
        """Stop the service and delete its file. Does nothing if it is not installed."""

    @abstractmethod
    def start(self) -> None:
        """Start the installed service, unless it is running."""

    @abstractmethod
    def stop(self) -> None:
        """Stop the installed service until the next `start` or login."""

    @abstractmethod
    def status(self) -> ServiceStatus:
        """Report whether the service is installed and runs. If it is not, no program is called."""

    @abstractmethod
    def _remedy(self, complaint: str) -> str:
        """Say what to do about a failed call."""

    def _require_installed(self) -> None:
        if not self.path.exists():
            raise RefusedError("The service is not installed.", "Run `hippod service install`.")

    def _wait_for_stop(self, is_running: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _STOP_SECONDS
        while is_running():
            if time.monotonic() > deadline:
                cause = f"`{self.program[0]}` did not stop the service."
                raise RefusedError(cause, self._remedy(""))
            time.sleep(_POLL_SECONDS)

    def _write_file(self) -> None:
        # launchd refuses a file that others can write.
        with writing(self.path), replacing(self.path, mode=0o644) as file:
            file.write(self.render().encode(self.file_encoding))

    def _delete_file(self) -> None:
        with writing(self.path):
            self.path.unlink(missing_ok=True)

    def _call(self, *arguments: str) -> str:
        """Return the output of a call that has to succeed."""
        result = self._try(*arguments)
        if result.returncode != 0:
            said = " ".join((result.stderr or result.stdout).split()).rstrip(".")
            complaint = shorten(printable(said), _COMPLAINT_CHARS) or f"status {result.returncode}"
            cause = f"`{' '.join(result.args)}` failed: {complaint}."
            raise RefusedError(cause, self._remedy(complaint))
        return result.stdout

    def _try(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Call the platform's program, and return the result whatever its exit status is."""
        argv = [*self.program, *arguments]
        try:
            return subprocess.run(
                argv,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding=self.output_encoding,
                errors="replace",
                timeout=_CALL_SECONDS,
            )
        except subprocess.TimeoutExpired:
            cause = f"`{' '.join(argv)}` did not answer within {_CALL_SECONDS} seconds."
            raise RefusedError(cause, self._remedy("")) from None
        except OSError as error:
            cause = f"`{argv[0]}` cannot be run: {error.strerror}."
            raise RefusedError(cause, f"If this system does not have it, {RUN_BY_HAND}") from None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn an OSError inside the block into a FileError that names `path`."""
    try:
        yield
    except OSError as error:
        cause = f"It cannot be written: {error.strerror}."
        raise FileError(str(path), cause, "Check the folder's permissions and the disk.") from None
