"""Find lines that have had their time, and lines that could make room in a full file."""

from collections.abc import Iterator
from itertools import islice

from hippod.base.model import (
    EntryId,
    Place,
    Section,
    Target,
    is_hippod_id,
)
from hippod.lang.text import fold
from hippod.markdown.entries import Entry, block_id
from hippod.memory.forgetting import expiry, gauges, leaving_order, make_room, may_forget
from hippod.memory.operations import CorrectLink, Move, Operation, Relink, Retire
from hippod.memory.view import Memory
from hippod.review.check import Check, Question, ReviewItem, Survey
from hippod.review.checks.trust import decide_on_entry
from hippod.review.links import DeadLink
from hippod.vault.receipts import Happened, Reason

_PER_FULL_FILE = 3  # questions, so that one full file cannot take all ten


def _expiry(survey: Survey, entry: Entry) -> Reason | None:
    return expiry(entry, survey.day, survey.ws.settings.short_term)


def _retire_expired(survey: Survey) -> Iterator[Operation]:
    for entry in survey.memory.entries():
        if (reason := _expiry(survey, entry)) and may_forget(survey.memory, entry):
            yield Retire(entry.id, reason)


def _expired_by_others(survey: Survey) -> Iterator[Question]:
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
    decide_on_entry,
    _retire_expired,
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
    decide_on_entry,
    one_per_entry=True,
)


def _without_source(survey: Survey) -> Iterator[Question]:
    ledger = survey.memory.ledger
    for entry in survey.entries():
        if ledger.latest(entry.id, Happened.SOURCE_CUT) and not ledger.items_behind(entry.id):
            yield Question(SOURCE_CUT, (entry,))


SOURCE_CUT = Check(
    "source_cut", _without_source, ("retire", "keep"), decide_on_entry, one_per_entry=True
)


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
    for project in projects if place is Place.LONG_TERM else ():
        if fold(project) in fold(entry.text):
            return Question(MOVE, (entry,), censor(project), data=(project,))
    return Question(OVER_BUDGET, (entry,), say(f"file.{place}"))


def _lines_to_move(survey: Survey) -> Iterator[Question]:
    return (question for question in _ways_to_make_room(survey) if question.check is MOVE)


def _move(_memory: Memory, question: Question, choice: str) -> Iterator[Operation]:
    target = Target(Place.LONG_TERM, Section.PREFERENCES)
    if question.data:
        target = Target(Place.PROJECT, Section.OTHER, question.data[0])
    if choice == "move":
        yield Move(question.entries[0].id, target)


MOVE: Check = Check("move", _lines_to_move, ("move", "keep"), _move, kind="over_budget")


def _lines_to_retire(survey: Survey) -> Iterator[Question]:
    return (question for question in _ways_to_make_room(survey) if question.check is OVER_BUDGET)


def _trim_short_term(survey: Survey) -> Iterator[Operation]:
    yield from make_room(survey.memory)


OVER_BUDGET: Check = Check(
    "over_budget", _lines_to_retire, ("retire", "keep"), decide_on_entry, _trim_short_term
)


def _full_files(survey: Survey) -> Iterator[ReviewItem]:
    for gauge in gauges(survey.ws, survey.memory.files):
        if gauge.used > gauge.budget:
            text = survey.ws.say("noted.over_budget", name=gauge.name, percent=gauge.percent)
            yield ReviewItem("over_budget", "noted", text, gauge.path)


FULL_FILES = Check("full_files", _full_files)


_ANYWHERE = Target(Place.LONG_TERM, Section.OTHER)  # a link need not stand in an entry


def _own_entry(memory: Memory, dead: DeadLink) -> Entry | None:
    entry = memory.get(block_id(dead.raw) or "")
    return entry if entry and memory.owns(entry) else None


def _repair_own_lines(survey: Survey) -> Iterator[Operation]:
    for dead in survey.dead_links:
        entry, broken = _own_entry(survey.memory, dead), dead.link.markup
        if entry is None or broken not in entry.links:
            continue
        links = survey.memory.relinked(entry).links
        if broken in links and dead.repair:
            yield Relink(entry.id, tuple(dead.repair if x == broken else x for x in entry.links))
        elif broken not in links and len(links) >= len(entry.links):
            yield Relink(entry.id)


def _moved_targets(survey: Survey) -> Iterator[Question]:
    for dead in survey.dead_links:
        is_retired = _is_hippods(dead) and not survey.memory.get(block_id(dead.raw) or "")
        if dead.repair and not is_retired and not _own_entry(survey.memory, dead):
            line = survey.memory.line_after(dead.path, dead.line)
            link = Entry(
                id=EntryId(""), text=dead.target, target=_ANYWHERE, path=dead.path, line=line
            )
            salt = f"{dead.raw} {dead.link.markup}"
            correction = (dead.path, dead.raw, dead.link.markup, dead.repair)
            yield Question(MOVED_TARGET, (link,), dead.moved_to, salt, correction)


def _repair(_memory: Memory, question: Question, choice: str) -> Iterator[Operation]:
    if choice == "repair":
        yield CorrectLink(*question.data)


MOVED_TARGET = Check("dead_link", _moved_targets, ("repair", "keep"), _repair, _repair_own_lines)


def _missing_targets(survey: Survey) -> Iterator[ReviewItem]:
    memory, say = survey.memory, survey.ws.say
    for dead in survey.dead_links:
        if _is_hippods(dead):
            entry = memory.get(block_id(dead.raw) or "")
            if entry and dead.link.markup in entry.raw:
                text = say("noted.source_missing", target=dead.target, text=entry.text)
                yield ReviewItem("dead_link", "noted", text, entry.path, entry.line, entry.id)
        elif not dead.repair:
            text = say("noted.dead_link", target=dead.target)
            line = memory.line_after(dead.path, dead.line)
            yield ReviewItem("dead_link", "noted", text, dead.path, line)


MISSING_TARGET = Check("missing_target", _missing_targets)


def _is_hippods(dead: DeadLink) -> bool:
    return is_hippod_id(block_id(dead.raw) or "")
