"""Say how the daemon, the schedule, the vault and the search model stand."""

import os
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime
from typing import Literal

from msgspec import Struct

from hippod.base import storage
from hippod.base.errors import FileError
from hippod.base.model import FileKind, Place, Problem
from hippod.commands.entries import cached_entries
from hippod.config.settings import next_firing
from hippod.lang.text import shorten
from hippod.meaning.models import State, is_folder
from hippod.memory.forgetting import Gauge, gauges
from hippod.memory.profile import held_list_problem
from hippod.memory.reading import Look, read
from hippod.memory.sharing import NotTheWriterError, other_writer
from hippod.memory.view import Memory
from hippod.memory.workspace import Workspace
from hippod.review.briefs import waiting_questions
from hippod.review.checks.losses import missing_ids, vanished_lines
from hippod.search import passages
from hippod.vault import devices, listing, rules
from hippod.vault.devices import HEALTH_FILE, DaemonHealth

Job = Literal["review", "scan"]


class ModelStatus(Struct, frozen=True):
    """This is how the search model stands. `waiting` counts the lines without a vector."""

    name: str | None
    state: State
    installed: bool
    waiting: int = 0
    problem: str | None = None


class Status(Struct, frozen=True, kw_only=True):
    """This is the result of `status`."""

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
    last_log: date | None
    questions: int
    vanished: int  # lines that are gone from memory and wait for the user's word
    gauges: list[Gauge]
    projects: dict[str, int]  # how many entries each has, the largest first
    off: tuple[str, ...]  # the folders that are switched off
    model: ModelStatus


class _VaultStatus(Struct, frozen=True):
    """This part of the status is missing if the vault cannot be read."""

    problems: list[Problem]
    last_log: date | None = None
    questions: int = 0
    vanished: int = 0
    projects: dict[str, int] = {}


def status(ws: Workspace) -> Status:
    """Say how things stand. Nothing is written to the vault."""
    try:
        vault = read(ws, lambda: _vault_status(ws), Look.EVERYWHERE)
    except FileError as error:
        vault = _VaultStatus([Problem.of(error)])
    state, pid = ws.state(), ws.daemon_lock.holder()
    stored = storage.load(ws.folders.state / HEALTH_FILE, DaemonHealth) if pid else None
    health = stored or DaemonHealth()
    writer = other_writer(ws)
    problems = [*health.problems, state.failure, *vault.problems]
    model = model_status(ws, fresh=True)
    if model.problem:
        problems.append(Problem("search.model", model.problem))
    return Status(
        running=pid is not None,
        pid=pid,
        writer=writer is None,
        last_review=_to_seconds(state.last_review),
        next_review=next_run(ws, "review"),
        last_scan=_to_seconds(state.last_scan),
        problems=list(dict.fromkeys(filter(None, problems))),
        vault=ws.layout.root.as_posix(),
        language=ws.layout.language,
        writer_device=(writer or devices.this_device()).name,
        watching=health.watching,
        watcher_restarts=health.watcher_restarts,
        next_scan=next_run(ws, "scan"),
        last_log=vault.last_log,
        questions=vault.questions,
        vanished=vault.vanished,
        gauges=gauges(ws),
        projects=vault.projects,
        off=ws.settings.agents.off,
        model=model,
    )


def model_status(ws: Workspace, *, try_it: bool = False, fresh: bool = False) -> ModelStatus:
    """Say how the model stands. With `fresh`, the cache is taken as it is.

    A user's own folder has no checksums, so that model is loaded even without `try_it`.
    """
    choice = ws.meaning.choice()
    if choice.model and (try_it or is_folder(choice.model.name)):
        choice = ws.meaning.check()
    model = choice.model
    if model is None:
        return ModelStatus(choice.name, choice.state, False, problem=choice.problem)
    look = Look.NOWHERE if fresh else Look.EVERYWHERE
    waiting = read(ws, lambda: passages.count_missing(ws.db, model.stamp), look)
    return ModelStatus(choice.name, choice.state, True, waiting)


def next_run(ws: Workspace, job: Job) -> datetime:
    """Return when the job runs next. That lies in the past if it is due."""
    state, now = ws.state(), ws.now()
    last = (state.last_review if job == "review" else state.last_scan) or state.since or now
    # A last run in the future means that the clock was wrong, or `--today` looked ahead.
    start = last if last <= now else min(state.since or now, now)
    return next_firing(getattr(ws.settings.schedule, job), start.astimezone(ws.zone))


def is_due(ws: Workspace, job: Job) -> bool:
    """Tell whether the job's time has come, however often it has been missed."""
    return next_run(ws, job) <= ws.now()


def file_problems(ws: Workspace) -> list[Problem]:
    """List what is wrong with the vault's files, as far as the cache knows them."""
    unread = [Problem(file.path, file.problem or "") for file in ws.files.with_problems()]
    return [*_leak_problems(ws), *unread, *_injection_problems(ws), *_set_up_problems(ws)]


def _vault_status(ws: Workspace) -> _VaultStatus:
    problems = file_problems(ws)
    if other_writer(ws) is devices.UNSEEN:
        notice = str(NotTheWriterError(devices.UNSEEN))
        problems.append(Problem(devices.marker_path(ws.layout), notice))
    last_log = next((log.day for log in ws.files.newest_logs(1)), None)
    if last_log and (ws.today() - last_log).days >= ws.settings.review.silent_days:
        cause = f"There has been no log since {last_log}."
        problems.append(Problem(ws.layout.sessions, f"{cause} Is the agent connected?"))
    vanished = _count_vanished(ws)
    if vanished > 1:  # a single line was most likely deleted on purpose, so it is only asked about
        cause = f"{vanished} lines have vanished from memory, as after a stale copy or a rewrite."
        remedy = "Run `hippod review`, and answer its first question to bring them back or not."
        problems.append(Problem(ws.layout.memory, f"{cause} {remedy}"))
    questions = waiting_questions(ws)[0] or min(vanished, 1)
    projects = Counter(filter(None, (entry.target.project for entry in cached_entries(ws))))
    return _VaultStatus(problems, last_log, questions, vanished, dict(projects.most_common()))


def _count_vanished(ws: Workspace) -> int:
    """Count the lines that have vanished from memory.

    Only the writing device counts, since another may get the receipts before the lines.
    """
    if other_writer(ws) or not missing_ids(ws.ledger, {e.id for e in cached_entries(ws)}):
        return 0
    return len(vanished_lines(Memory(ws)))


def _to_seconds(moment: datetime | None) -> datetime | None:
    return moment and moment.replace(microsecond=0)


def _leak_problems(ws: Workspace) -> Iterator[Problem]:
    for leak in ws.state().open_leaks():
        where = f"Line {leak.line} holds" if leak.line else "It holds"
        erase = "delete it there" if os.path.isabs(leak.path) else "run `hippod redact`"
        if leak.in_transcript:
            erase = f"run `hippod dismiss --rotated {leak.fingerprint}`"
        yield Problem(
            leak.path,
            f"{where} a secret ({leak.kind}). Rotate it, then {erase}; "
            f"for a false alarm, run `hippod dismiss {leak.fingerprint}`.",
        )


def _injection_problems(ws: Workspace) -> Iterator[Problem]:
    for file in ws.files.flagged():
        age = (ws.today() - file.day).days if file.day else 0
        if file.injections and age <= ws.settings.short_term.days:
            lines = ", ".join(map(str, file.injections))
            cause = f"Line {lines} looks like an injected instruction, so it is not filed."
            yield Problem(file.path, f"{cause} Check where it came from, and delete it.")


def _set_up_problems(ws: Workspace) -> Iterator[Problem]:
    layout = ws.layout
    for copy in ws.files.of_kind(FileKind.CONFLICT_COPY):
        yield Problem(
            copy.path,
            f"It is a sync-conflict copy, and is not filed. {_merging_advice(ws, copy.path)}",
        )
    if problem := rules.misdirection(layout, ws.size_limit):
        yield problem
    for folder in layout.log_folders:
        if not layout.locate(folder).is_dir():
            yield Problem(folder, "This log folder is missing. Mount it, or correct `log_folders`.")
    if megabytes := ws.state().large_batch_mb:
        cause = f"{megabytes} MB were added to it at once."
        yield Problem(layout.memory, f"{cause} Keep large files elsewhere, and link to them.")
    if ws.never.held:
        yield held_list_problem(layout, ws.never)
    if any(rule.startswith(("/", "`/")) for rule in ws.never.rules):  # only patterns can be wrong
        from hippod.guard.never import NeverList

        for message in NeverList(ws.never.rules).problems:
            yield Problem(layout.places[Place.PROFILE], message)


def _merging_advice(ws: Workspace, copy: str) -> str:
    lines = sorted(listing.lines_only_in(ws.layout, copy))
    if not lines:
        return "Merge or delete it; it makes no statement that its original lacks."
    shown = shorten(", ".join(map(str, lines)), 60)
    return f"Only this copy has line {shown}: move that to the original, then delete the copy."
