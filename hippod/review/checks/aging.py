"""Find lines that have had their time, and lines that could make room in a full file."""

from collections.abc import Iterator
from itertools import islice

from hippod.base.model import Place, Section, Target
from hippod.lang.text import fold
from hippod.markdown.entries import Entry
from hippod.memory.forgetting import expiry, gauges, leaving_order, make_room, may_forget
from hippod.memory.operations import Move, Operation, Retire
from hippod.memory.view import Memory
from hippod.review.checks import Check, Question, ReviewItem, Survey
from hippod.vault.receipts import Happened, Reason

_PER_FULL_FILE = 3  # questions, so that one full file cannot take all ten


def _expiry(survey: Survey, entry: Entry) -> Reason | None:
    return expiry(entry, survey.day, survey.ws.settings.short_term)


def _retire_expired(survey: Survey) -> Iterator[Operation]:
    for entry in survey.memory.entries():
        if (reason := _expiry(survey, entry)) and may_forget(survey.memory, entry):
            yield Retire(entry.id, reason)


def _expired_by_others(survey: Survey) -> Iterator[Question]:
    """Ask about the lines that are over, but that hippod may not retire by itself."""
    memory = survey.memory
    for entry in survey.entries():
        reason = _expiry(survey, entry)
        is_over = reason or memory.ledger.latest(entry.id, Happened.REPORTED_DONE)
        if is_over and reason is not Reason.STALE_GUESS and not memory.owns(entry):
            yield Question(EXPIRED, (entry,))


EXPIRED = Check(
    "expired",
    _expired_by_others,
    ("retire", "keep"),
    rank=120,
    tidy=_retire_expired,
    one_per_entry=True,
)


def _stale_guesses_by_others(survey: Survey) -> Iterator[Question]:
    for entry in survey.entries():
        if _expiry(survey, entry) is Reason.STALE_GUESS and not survey.memory.owns(entry):
            yield Question(STALE_GUESS, (entry,))


STALE_GUESS = Check(
    "stale_f0",
    _stale_guesses_by_others,
    ("retire", "confirm", "keep"),
    rank=130,
    one_per_entry=True,
)


def _without_source(survey: Survey) -> Iterator[Question]:
    ledger = survey.memory.ledger
    for entry in survey.entries():
        if ledger.latest(entry.id, Happened.SOURCE_CUT) and not ledger.items_behind(entry.id):
            yield Question(SOURCE_CUT, (entry,))


SOURCE_CUT = Check("source_cut", _without_source, ("retire", "keep"), rank=150, one_per_entry=True)


def _ways_to_make_room(survey: Survey) -> Iterator[Question]:
    """Offer a few lines of each file that is over budget, those that can move first."""
    memory, budgets = survey.memory, survey.ws.settings.budgets
    projects = memory.projects()
    limits = {Place.PROFILE: budgets.profile_chars, Place.LONG_TERM: budgets.long_term_chars}
    for place, limit in limits.items():
        file = memory.file(place)
        if file.size() <= limit:
            continue
        entries = list(filter(_can_leave, file.entries()))
        ways = [_way_out(survey, entry, projects) for entry in leaving_order(entries)]
        ways.sort(key=lambda question: question.check is not MOVE)
        yield from islice((way for way in ways if way.is_open(memory)), _PER_FULL_FILE)


def _can_leave(entry: Entry) -> bool:
    is_basic = entry.target.section in (Section.NAME, Section.TIME_ZONE)
    return not (is_basic or entry.has_children or entry.barred)


def _way_out(survey: Survey, entry: Entry, projects: list[str]) -> Question:
    """Ask to move the entry to where there is more room, or else to retire it."""
    place, say, censor = entry.target.place, survey.ws.say, survey.ws.gate.censor
    if place is Place.PROFILE:
        return Question(MOVE, (entry,), say("file.long_term"))
    for project in projects:
        if fold(project) in fold(entry.text):
            return Question(MOVE, (entry,), censor(project), data=(project,))
    return Question(OVER_BUDGET, (entry,), say(f"file.{place}"))


def _lines_to_move(survey: Survey) -> Iterator[Question]:
    return (question for question in _ways_to_make_room(survey) if question.check is MOVE)


def _move(_memory: Memory, question: Question, choice: str) -> Iterator[Operation]:
    if choice != "move":
        return
    target = Target(Place.LONG_TERM, Section.PREFERENCES)
    if question.data:
        target = Target(Place.PROJECT, Section.OTHER, project=question.data[0])
    yield Move(question.entries[0].id, target)


MOVE: Check = Check("move", _lines_to_move, ("move", "keep"), _move, rank=200, kind="over_budget")


def _lines_to_retire(survey: Survey) -> Iterator[Question]:
    return (question for question in _ways_to_make_room(survey) if question.check is OVER_BUDGET)


def _full_files(survey: Survey) -> Iterator[ReviewItem]:
    for gauge in gauges(survey.ws, survey.memory.files):
        if gauge.used > gauge.budget:
            text = survey.ws.say("noted.over_budget", name=gauge.name, percent=gauge.percent)
            yield ReviewItem("over_budget", "noted", text, gauge.path)


OVER_BUDGET: Check = Check(
    "over_budget",
    _lines_to_retire,
    ("retire", "keep"),
    rank=210,
    tell=_full_files,
    tidy=lambda survey: make_room(survey.memory),
)
