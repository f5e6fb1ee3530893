"""How things stand."""

from datetime import date, datetime

from msgspec import Struct

from hippod import storage
from hippod.actions.briefs import waiting_questions
from hippod.actions.core.refresh import refresh
from hippod.actions.core.workspace import Workspace
from hippod.actions.core.writing import other_writer
from hippod.actions.gauges import Gauge, gauges
from hippod.actions.problems import file_problems
from hippod.actions.schedule import next_run
from hippod.errors import FileError
from hippod.model import Problem
from hippod.vault import devices
from hippod.vault.state import HEALTH_FILE, DaemonHealth


class Status(Struct, frozen=True, kw_only=True):
    running: bool
    pid: int | None
    writer: bool  # whether this device is the one that writes
    last_review: datetime | None
    next_review: datetime
    last_scan: datetime | None
    problems: list[Problem]
    vault: str
    language: str
    writer_device: str
    watching: bool
    watcher_restarts: int
    next_scan: datetime
    last_log: date | None = None
    questions: int = 0
    gauges: list[Gauge]


def status(ws: Workspace) -> Status:
    try:
        last_log, questions, problems = ws.read(lambda: refresh(ws), lambda: _from_cache(ws))
    except FileError as error:
        last_log, questions, problems = None, 0, [Problem(error.path, error.message)]
    state, pid = ws.state(), ws.daemon_lock.holder()
    health = (pid and storage.load(ws.folders.state / HEALTH_FILE, DaemonHealth)) or DaemonHealth()
    writer = other_writer(ws)
    return Status(
        running=pid is not None,
        pid=pid,
        writer=writer is None,
        last_review=_to_seconds(state.last_review),
        next_review=next_run(ws, "review"),
        last_scan=_to_seconds(state.last_scan),
        problems=list(dict.fromkeys(filter(None, [*health.problems, state.failure, *problems]))),
        vault=str(ws.layout.root),
        language=ws.layout.language,
        writer_device=(writer or devices.this_device()).name,
        watching=health.watching,
        watcher_restarts=health.watcher_restarts,
        next_scan=next_run(ws, "scan"),
        last_log=last_log,
        questions=questions,
        gauges=gauges(ws),
    )


def _from_cache(ws: Workspace) -> tuple[date | None, int, list[Problem]]:
    problems = file_problems(ws)
    last_log = next((log.day for log in ws.files.newest_logs(1)), None)
    if last_log and (ws.today() - last_log).days >= ws.settings.review.silent_days:
        cause = f"There has been no log since {last_log}."
        problems.append(Problem(ws.layout.sessions, f"{cause} Is the agent connected?"))
    return last_log, waiting_questions(ws)[0], problems


def _to_seconds(moment: datetime | None) -> datetime | None:
    return moment and moment.replace(microsecond=0)
