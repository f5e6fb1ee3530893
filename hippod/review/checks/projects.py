"""Ask about the lines of projects that may be out of date, or that hold for every project.

Only the user retires such a line. A silent project moves to its page, and loses nothing.
"""

import os
from collections.abc import Iterator
from datetime import date
from functools import cache
from pathlib import Path, PurePosixPath

from hippod.base.model import GENERAL, Place, Section, Target, Trust, is_hippod_id
from hippod.lang.text import bare, regex
from hippod.markdown.entries import Entry
from hippod.match.relation import Relation
from hippod.match.sentences import Candidates
from hippod.memory.comparing import differ, relation_of
from hippod.memory.forgetting import give_pages
from hippod.memory.operations import GivePage, Merge, Move, Operation, SetLevel
from hippod.memory.project_names import ProjectNames
from hippod.memory.revision import move_to_projects, refile
from hippod.memory.sources import recalls
from hippod.memory.view import Memory, is_in_project, is_task, is_users, last_seen
from hippod.review.checks import Check, Question, Survey
from hippod.vault.listing import SKIPPED_FOLDERS
from hippod.vault.receipts import Happened

_NOTES = (Section.DECISIONS, Section.CONVENTIONS, Section.LESSONS)
# A relative path with an extension, or a bare file name that is set as code.
_FILE = regex(
    r"(?<![\w./:~@$<>*{}\\-])(?:\./)?(\.?[A-Za-z0-9_-]+/(?:[A-Za-z0-9_.-]+/)*[A-Za-z0-9_.-]+"
    r"\.[a-z][a-z0-9]{0,5})(?![A-Za-z0-9_/*(-])|`([\w-][\w.-]*\.[a-z][a-z0-9]{0,5})(?::\d+)?`"
)
_MOST_FILES = 200_000  # in a larger repository, hippod does not say that a file is missing


def _project_lines(survey: Survey) -> list[Entry]:
    return [entry for entry in survey.entries() if entry.target.project and not entry.done]


def _is_older(survey: Survey, day: date | None, days: int) -> bool:
    return day is not None and (survey.day - day).days > days


def _old_todos(survey: Survey) -> Iterator[Question]:
    days = survey.ws.settings.review.todo_days
    for entry in _project_lines(survey):
        if is_task(entry) and not entry.due and _is_older(survey, last_seen(entry), days):
            yield Question(OLD_TODO, (entry,), survey.ws.gate.censor(entry.target.project or ""))


OLD_TODO = Check("old_todo", _old_todos, ("done", "retire", "keep"), rank=180, one_per_entry=True)


def _unused_notes(survey: Survey) -> Iterator[Question]:
    recalled = recalls(survey.ws).last
    for entry in _project_lines(survey):
        if entry.target.section in _NOTES and is_hippod_id(entry.id) and not is_users(entry):
            used = max(filter(None, (last_seen(entry), recalled.get(entry.id))), default=None)
            if _is_older(survey, used, survey.ws.settings.review.unused_days):
                project = survey.ws.gate.censor(entry.target.project or "")
                yield Question(UNUSED_NOTE, (entry,), project)


UNUSED_NOTE = Check("unused_note", _unused_notes, ("retire", "keep"), rank=250, one_per_entry=True)


def _lines_on_missing_files(survey: Survey) -> Iterator[Question]:
    """Find the lines that name a file which none of the project's checkouts on this device has."""
    folders_of = cache(ProjectNames(survey.ws, survey.memory.projects()).folders_of)
    files_in = cache(_files_in)
    for entry in _project_lines(survey):
        if is_task(entry) or entry.target.section is Section.GOAL:
            continue  # its file may be yet to come
        for path, name in _FILE.findall(entry.text):
            folders = folders_of(entry.target.project or "")
            if not folders or any(os.path.lexists(folder / (path or name)) for folder in folders):
                continue
            if all(_lacks(files_in(folder), path or name) for folder in folders):
                yield Question(MISSING_FILE, (entry,), path or name)
                break


def _lacks(files: list[str], named: str) -> bool:
    """Tell whether the file is missing. `user.name` counts as one only beside other `*.name`."""
    if any(file.endswith(f"/{named}") for file in files):
        return False
    ending = "" if "/" in named else PurePosixPath(named).suffix
    return any(file.endswith(ending) for file in files)


def _files_in(folder: Path) -> list[str]:
    """List a checkout's files, or none if they cannot all be listed."""
    files: list[str] = []
    errors: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=errors.append):
        folders[:] = [name for name in folders if name not in SKIPPED_FOLDERS]
        files += [f"{parent}/{name}".replace(os.sep, "/") for name in names]
        if errors or len(files) > _MOST_FILES:
            return []
    return files


MISSING_FILE = Check(
    "missing_file", _lines_on_missing_files, ("retire", "keep"), rank=160, one_per_entry=True
)


def _shared_rules(survey: Survey) -> Iterator[Question]:
    """Group the conventions that several projects have in common."""
    groups: list[list[Entry]] = []
    firsts = Candidates[int]()
    for entry in _project_lines(survey):
        if entry.target.section is not Section.CONVENTIONS or entry.has_children:
            continue
        alike = (groups[number] for number in firsts.near(entry.text))
        for group in alike:
            if relation_of(group[0], entry) is Relation.SAME:
                group.append(entry)
                break
        else:
            firsts.add(len(groups), entry.text)
            groups.append([entry])
    for group in groups:
        if any(differ(group[0].target.project, entry.target.project) for entry in group):
            projects = ", ".join(dict.fromkeys(entry.target.project or "" for entry in group))
            yield Question(SHARED_RULE, tuple(group), survey.ws.gate.censor(projects))


def _share(_memory: Memory, question: Question, choice: str) -> Iterator[Operation]:
    if choice != "everywhere":
        return
    first, *others = sorted(question.entries, key=lambda entry: not is_hippod_id(entry.id))
    yield Move(first.id, Target(Place.PROFILE, Section.PREFERENCES))
    if not is_users(first):
        yield SetLevel(first.id, Trust.F1)
    yield from (Merge(first.id, other.id) for other in others)


SHARED_RULE = Check(
    "shared_rule", _shared_rules, ("everywhere", "keep"), _share, rank=170, kind="promotion"
)


def _silent_projects(survey: Survey) -> list[str]:
    days, silent = survey.ws.settings.review.dormant_days, []
    for project in survey.memory.file(Place.PROJECT).projects():
        seen = filter(None, map(last_seen, survey.memory.entries_of(project)))
        if project != GENERAL and _is_older(survey, max(seen, default=None), days):
            silent.append(project)
    return silent


def _tidy_projects(survey: Survey) -> Iterator[Operation]:
    yield from give_pages(survey.memory, _silent_projects(survey))


def _sections_that_stay_long(survey: Survey) -> Iterator[Question]:
    """Find the full or silent projects whose section holds lines that hippod may not move."""
    memory, budget = survey.memory, survey.ws.settings.budgets.project_chars
    file, silent = memory.file(Place.PROJECT), _silent_projects(survey)
    for project, size in file.project_sizes().items():
        lines = [entry for entry in file.entries() if is_in_project(entry, project)]
        is_due = size > budget or project in silent
        if is_due and not all(map(memory.owns, lines)) and survey.ws.gate.allows(project):
            yield Question(OWN_PAGE, (), project, salt=bare(project), data=(project,))


def _give_page(_memory: Memory, question: Question, choice: str) -> Iterator[Operation]:
    if choice == "page":
        yield GivePage(question.data[0])


OWN_PAGE = Check(
    "own_page",
    _sections_that_stay_long,
    ("page", "keep"),
    _give_page,
    rank=190,
    tidy=_tidy_projects,
    kind="over_budget",
)


def _refile(survey: Survey) -> Iterator[Operation]:
    """Move lines to the projects that they have come to belong to."""
    memory = survey.memory
    reviews = memory.ledger.events(Happened.REVIEWED)
    yield from move_to_projects(memory)
    yield from refile(memory, since=reviews[-1].day if reviews else date.min)


REFILED = Check("refiled", rank=50, tidy=_refile)
