"""File under their projects the decisions and to-dos that the first release had no room for.

It retired a full project's oldest decisions, and kept other decisions and the agent's to-dos in
short-term memory, which soon pushed them out. Its lines are those whose `filed` event has no
`other`. What a person took out has another fate in the receipts, and stays out.
"""

from collections.abc import Callable, Iterator
from datetime import date
from functools import cache, partial

from msgspec.structs import replace

from hippod.base.model import Place, Section
from hippod.cache.files import CachedFile
from hippod.markdown.entries import Entry
from hippod.memory.operations import Missed, Move, Operation
from hippod.memory.placing import is_finished, placement
from hippod.memory.statements import TIMELINE_ITEM, ReadLog, Statement, differ, reread
from hippod.memory.view import Memory, is_task, last_seen
from hippod.vault.receipts import Happened, Reason

Reports = tuple[str | None, list[str]]
_PASSING = (Section.IN_PROGRESS, Section.NEXT_STEPS)
_PUSHED_OUT = (Reason.NO_ROOM, Reason.EXPIRED)


def refile(memory: Memory, since: date = date.min) -> Iterator[Operation]:
    """File again the first release's decisions and to-dos that were pushed out since a day."""
    reports_in = cache(partial(_reports, memory))
    for entry_id in memory.ledger.filed_by_first_release() if memory.is_whole() else ():
        fate = memory.ledger.fate(entry_id)
        if fate is None or fate.reason not in _PUSHED_OUT or fate.day < since:
            continue
        statement = None if memory.get(entry_id) else _for_a_project(memory, entry_id)
        if statement is None or _is_long_forgotten(memory, statement.entry):
            continue
        if is_task(statement.entry) and _was_finished(memory, statement.entry, reports_in):
            yield Missed(entry_id, Reason.DONE)
        else:
            yield from placement(memory, statement).operations


def move_to_projects(memory: Memory) -> Iterator[Move]:
    """Move the first release's decisions and to-dos that still stand in short-term memory."""
    for entry in list(memory.file(Place.SHORT_TERM).entries()):
        filed = memory.ledger.latest(entry.id, Happened.FILED)
        if filed and not filed.other and entry.target.section in _PASSING and memory.owns(entry):
            statement = _for_a_project(memory, entry.id)
            if statement and is_task(statement.entry) == is_task(entry):
                yield Move(entry.id, statement.entry.target)


def _is_long_forgotten(memory: Memory, entry: Entry) -> bool:
    age = memory.today - (last_seen(entry) or date.min)
    return is_task(entry) and age.days > memory.ws.settings.review.unused_days


def _was_finished(memory: Memory, task: Entry, reports_in: Callable[[CachedFile], Reports]) -> bool:
    """Tell whether a log reported the task as done while it was out of memory."""
    for project, texts in map(reports_in, memory.ws.files.logs_between(str(task.day), "9")):
        if not differ(project, task.target.project) and is_finished(task.text, texts):
            return True
    return False


def _for_a_project(memory: Memory, entry_id: str) -> Statement | None:
    """Read an entry from its log again, if today's rules file it under a project for good."""
    for item in memory.ledger.items_behind(entry_id):
        if item.item != TIMELINE_ITEM and (statement := reread(memory, item)):
            entry = memory.relinked(replace(statement.entry, id=entry_id))
            lasts = entry.target.section in (Section.DECISIONS, Section.TODOS) and not entry.due
            return Statement(entry, item, statement.project) if lasts else None
    return None


def _reports(memory: Memory, file: CachedFile) -> Reports:
    """Return a log's project, and what it reports as done."""
    document = memory.ws.document(file.path)
    if document is None:
        return None, []
    log = ReadLog(memory, file, document, memory.ledger.log_at(file.path))
    routes = map(log.route, log.items.values())
    return log.project, [routed.text for routed in routes if routed.reports_done]
