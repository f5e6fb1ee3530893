"""The daemon's pieces of work. None of them can take the daemon down."""

from collections.abc import Callable

from structlog.stdlib import BoundLogger

from hippod.actions.core.refresh import Scope, refresh
from hippod.actions.core.workspace import Workspace
from hippod.actions.core.writing import other_writer
from hippod.actions.review.run import review
from hippod.actions.scan import scan_vault
from hippod.actions.schedule import is_due
from hippod.actions.sync import reconcile
from hippod.agents import inbox
from hippod.daemon.service_log import where
from hippod.errors import FileError, HippodError
from hippod.model import Problem

_PATHS_LOGGED = 10


class Jobs:
    """Each method returns False if it is worth trying again later."""

    def __init__(self, ws: Workspace, log: BoundLogger) -> None:
        self.ws = ws
        self.failures: dict[str, Problem] = {}
        self._log = log
        self._logged: set[Problem] = set()

    def index(self, scope: Scope) -> bool:
        """Make a save searchable, and put back what an editor's stale copy has wiped out."""

        def work() -> bool:
            if replayed := self.ws.writer.replay():
                self._log.info("wrote again over a stale copy", paths=replayed)
            refresh(self.ws, scope)
            return True

        return self.attempt("index", lambda: self.ws.run(work))

    def file(self, scope: Scope) -> bool:
        def work() -> bool:
            synced = reconcile(self.ws, scope)
            if synced.changed:
                changed = synced.changed[:_PATHS_LOGGED]
                self._log.info("synced", changed=changed, files=len(synced.changed))
            for problem in set(synced.problems) - self._logged:
                self._log.warning("problem", path=problem.path, message=problem.message)
            self._logged = set(synced.problems)
            return not synced.unfinished

        return self.attempt("sync", work)

    def run_due(self) -> bool:
        """The scan goes first, so that the report has its findings."""
        return all([self.attempt("scan", self._scan), self.attempt("review", self._review)])

    def capture(self) -> bool:
        def work() -> bool:
            from hippod.agents.capture import import_transcript  # most users never capture

            for transcript in inbox.take(self.ws.folders.state):
                try:
                    imported = import_transcript(self.ws, transcript)
                except FileError as error:
                    self._log.warning("transcript skipped", message=self.ws.gate.censor(str(error)))
                else:
                    self._log.info("captured", logs=imported.logs, prompts=imported.prompts)
            return self.file(None)

        return self.attempt("capture", work)

    def attempt(self, name: str, work: Callable[[], bool]) -> bool:
        try:
            finished = work()
        except Exception as error:
            problem = self._problem(error)
            if problem not in self.failures.values():
                self._log.error(f"{name} failed", path=problem.path, message=problem.message)
            self.failures[name] = problem
            return False
        self.failures.pop(name, None)
        return finished

    def _scan(self) -> bool:
        if self.ws.run(lambda: is_due(self.ws, "scan")):
            self._log.info("scanned", findings=len(scan_vault(self.ws).findings))
            self.file(())
        return True

    def _review(self) -> bool:
        if self.ws.run(lambda: is_due(self.ws, "review")) and not other_writer(self.ws):
            done = review(self.ws)
            self._log.info("reviewed", report=done.report, items=len(done.items))
        return True

    def _problem(self, error: Exception) -> Problem:
        if isinstance(error, FileError):
            return Problem(error.path, error.message)
        if isinstance(error, HippodError):
            return Problem(self.ws.layout.memory, str(error))
        if isinstance(error, OSError):
            return Problem(self.ws.layout.memory, f"{error.strerror}. Check the disk.")
        return Problem(self.ws.layout.memory, f"Internal error: {where(error)}. Please report it.")
