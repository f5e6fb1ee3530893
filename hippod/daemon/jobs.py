"""Run the daemon's jobs, the curator's process among them, so that none can take it down."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from math import inf
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from structlog.stdlib import BoundLogger

from hippod.agents import folder_variables
from hippod.base.errors import FileError, HippodError, RefusedError, internal_error
from hippod.base.model import Problem
from hippod.base.storage import LockBusyError
from hippod.commands.review import review
from hippod.commands.scan import scan_vault
from hippod.commands.status import is_due
from hippod.commands.sync import reconcile
from hippod.curator.backlog import curator_lock, load_books, work_due_in
from hippod.memory.intake import Scope, refresh
from hippod.memory.sharing import other_writer
from hippod.memory.workspace import Options, Workspace

P = ParamSpec("P")
R = TypeVar("R")

_PATHS_LOGGED = 10  # of one pass; the count stands for the rest
_LOCK_SECONDS = 0.25  # between signs of life while another process has the vault
_SOON_SECONDS = 15.0  # after a save, so that many saves cost one look for the curator's work
_RUNNING_SECONDS = 1.0  # between looks at the curator while it runs
_START_SECONDS = 30.0
_STOP_SECONDS = 5.0
_WRITING_NS = 10**9  # a followed file that is younger waits for the next look
_PASSED_ON = re.compile(r"HOME|PATH|TZ|LANG|TMPDIR|XDG_\w+_HOME")
_ONLY_THE_DAEMONS = ("NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID")


def _job(
    work: Callable[Concatenate["Jobs", P], R],
) -> Callable[Concatenate["Jobs", P], R | None]:
    """Make a method of `Jobs` run under the vault's lock, and return None if it fails."""

    @wraps(work)
    def attempted(jobs: "Jobs", /, *args: P.args, **kwargs: P.kwargs) -> R | None:
        return jobs.attempt(work.__name__.strip("_"), lambda: work(jobs, *args, **kwargs))

    return attempted


class Jobs:
    """These are the daemon's jobs.

    A failure is logged once, and stays in `failures` until the same job succeeds.
    """

    def __init__(self, ws: Workspace, log: BoundLogger, keep_alive: Callable[[], None]) -> None:
        self.ws = ws
        self.failures: dict[str, Problem] = {}  # by the job's name
        self._log = log
        self._keep_alive = keep_alive
        self._logged: set[Problem] = set()
        self._followed: dict[Path, tuple[int, int]] | None = None  # the files' stamps, once read

    @_job
    def index(self, scope: Scope) -> None:
        """Make a save searchable."""
        refresh(self.ws, scope)

    @_job
    def sync(self, scope: Scope) -> bool:
        """File the changed logs, and tell whether nothing is left to try again later."""
        return self._file(scope)

    @_job
    def scan(self) -> None:
        """Scan the whole vault for secrets, if that is due."""
        if is_due(self.ws, "scan"):
            from hippod.agents.capture import recheck_secrets  # not needed at every start

            recheck_secrets(self.ws)
            self._log.info("scanned", findings=len(scan_vault(self.ws).findings))
            self._file(())

    @_job
    def review(self) -> None:
        """Run the review, if it is due and this device writes."""
        if is_due(self.ws, "review") and not other_writer(self.ws):
            done = review(self.ws)
            self._log.info("reviewed", report=done.report, items=len(done.items))

    @_job
    def capture(self) -> None:
        """Turn the transcripts that hooks have noted into logs, and file them."""
        from hippod.agents.capture import capture_noted  # most users never capture

        for outcome in capture_noted(self.ws):
            if isinstance(outcome, FileError):
                self._log.warning("transcript skipped", message=self.ws.gate.censor(str(outcome)))
            else:
                self._log.info("captured", logs=outcome.logs, prompts=outcome.prompts)
        self._file(None)

    @_job
    def curate(self, curator: "CuratorProcess") -> None:
        """Start the curator if it has work."""
        curator.look(self.ws)

    def follow(self) -> None:
        """Bring memory in step with what agents have changed in their own."""
        from hippod.importing.bringing import followed_files  # not everybody follows

        stamps, known = followed_files(self.ws), self._followed or {}
        changed = [path for path, stamp in stamps.items() if known.get(path) != stamp]
        if any(abs(time.time_ns() - stamps[path][0]) < _WRITING_NS for path in changed):
            return  # it may be half written, and what it lacks would be retired
        if stamps != self._followed and self._follow(changed):  # only work takes the lock
            self._followed = stamps

    @_job
    def _follow(self, paths: list[Path]) -> bool:
        from hippod.importing.bringing import follow

        for problem in follow(self.ws, paths).problems:
            self._log.warning("memory skipped", path=problem.path, message=problem.message)
        self._file(None)
        return True

    def attempt(self, name: str, work: Callable[[], R]) -> R | None:
        """Do the work once the vault is free. If it fails, note the failure and return None."""
        try:
            result = self._when_free(work)
        except Exception as error:
            problem = self._problem(error)
            if problem not in self.failures.values():
                self._log.error(f"{name} failed", path=problem.path, message=problem.message)
            self.failures[name] = problem
            return None
        self.failures.pop(name, None)
        return result

    def _when_free(self, work: Callable[[], R]) -> R:
        while True:
            with suppress(LockBusyError), self.ws.lock.held(_LOCK_SECONDS):
                return self.ws.run(lambda: self._with_replay(work))
            self._keep_alive()

    def _with_replay(self, work: Callable[[], R]) -> R:
        """Do the work, and before and after it write again what a stale copy has wiped out."""
        self.ws.writer.require_memory()
        self._replay()
        result = work()
        self._replay()
        return result

    def _replay(self) -> None:
        while paths := self.ws.writer.replay():
            self._log.info("wrote again over a stale copy", paths=paths)
            self._keep_alive()

    def _file(self, scope: Scope) -> bool:
        synced = reconcile(self.ws, scope)
        self.failures.pop("index", None)  # a pass takes in the same files
        if synced.changed:
            changed = synced.changed[:_PATHS_LOGGED]
            self._log.info("synced", changed=changed, files=len(synced.changed))
        for problem in set(synced.problems) - self._logged:
            self._log.warning("problem", path=problem.path, message=problem.message)
        self._logged = set(synced.problems)
        return not synced.unfinished

    def _problem(self, error: Exception) -> Problem:
        if isinstance(error, FileError):
            return Problem.of(error)
        if isinstance(error, HippodError):
            return Problem(self.ws.layout.memory, str(error))
        if isinstance(error, OSError):
            cause = f"The vault or hippod's own folders cannot be used: {error.strerror}."
            remedy = "Check that their disks have room and are writable; hippod will try again."
            return Problem(self.ws.layout.memory, f"{cause} {remedy}")
        return Problem(self.ws.layout.memory, internal_error(error))


class CuratorProcess:
    """The curator runs in a process of its own, which this class starts and watches.

    So the daemon never waits for a language model, and never opens a network connection itself.
    """

    def __init__(self, options: Options) -> None:
        self.due = 0.0  # the monotonic time of the next look
        self._options = options
        self._child: subprocess.Popen[bytes] | None = None
        self._started = 0.0
        self._runs = 0  # how many runs had ended when the child was started

    def look_soon(self, ws: Workspace) -> None:
        """Note that there may be new work, which cannot be due before it has rested."""
        delay = min(ws.settings.curator.quiet_seconds, _SOON_SECONDS)
        self.due = min(self.due, time.monotonic() + delay)

    def look(self, ws: Workspace) -> None:
        """Start a run if work is due and none is under way. Raises if the last one broke off."""
        now = time.monotonic()
        self.due = now + _RUNNING_SECONDS
        if (self._child and self._child.poll() is None) or curator_lock(ws).holder():
            return
        if self._child and load_books(ws).runs == self._runs:
            if not self._child.returncode and now < self._started + _START_SECONDS:
                return  # systemd has taken the order, and is still starting it
            self._child, self.due = None, inf
            cause = "The curator's process broke off, so its work waits."
            raise RefusedError(cause, "Run `hippod curate` to see why.")
        self._child, self.due = None, inf
        if wait := work_due_in(ws):
            self.due = now + wait
        else:
            self._started, self._runs = now, load_books(ws).runs
            self._start(ws)
            self.due = now + _RUNNING_SECONDS

    def stop(self) -> None:
        """End a run that is under way. Its work waits for the next start."""
        if self._child:
            self._child.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(_STOP_SECONDS)
            self._child = None

    def _start(self, ws: Workspace) -> None:
        argv = [sys.executable, "-P", "-m", "hippod", "--vault", str(ws.layout.root)]
        argv += ["--config", str(self._options.config_file)] if self._options.config else []
        argv += ["curate", "--background"]
        if unit := _own_unit():
            argv = _in_a_unit_of_its_own(argv, unit)
        self._child = subprocess.Popen(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            env={name: v for name, v in os.environ.items() if name not in _ONLY_THE_DAEMONS},
        )


def _own_unit() -> str | None:
    """Return the name of the systemd user service that this process is, if it is one."""
    if not (os.environ.get("INVOCATION_ID") and os.environ.get("NOTIFY_SOCKET")):
        return None
    with suppress(OSError):
        found = re.search(r"(?m)/([\w.@-]+\.service)$", Path("/proc/self/cgroup").read_text())
        return found[1] if found else None
    return None


def _in_a_unit_of_its_own(argv: list[str], unit: str) -> list[str]:
    """Have systemd run the command, since a child would inherit the ban on network sockets.

    `--wait` would need a session bus, which a server may lack; the curator's lock tells instead.
    """
    command = ["systemd-run", "--user", "--quiet", "--collect", "--description=hippod's curator"]
    for setting in (f"BindsTo={unit}", f"After={unit}", "LimitCORE=0", "StandardOutput=null"):
        command += ["--property", setting]
    for name, value in os.environ.items():
        if _PASSED_ON.fullmatch(name) or name in folder_variables():
            command.append(f"--setenv={name}={value}")
    return [*command, "--", argv[0], *(word.replace("$", "$$") for word in argv[1:])]
