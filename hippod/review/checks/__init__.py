"""Define what a check of the review is, and run all checks.

A new check is a module in this folder that holds a `Check`, and its messages. It is found there,
so nothing else has to name it.
"""

import pkgutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property
from importlib import import_module
from typing import Any, TypeVar, cast

from msgspec import Struct

from hippod.base.model import Place, Section, Target, Trust
from hippod.lang.text import short_hash, shorten
from hippod.markdown.entries import Entry
from hippod.memory.effects import confirmation
from hippod.memory.operations import Close, Move, Operation, Replace, Retire, SetLevel
from hippod.memory.view import Memory
from hippod.memory.workspace import Workspace
from hippod.review.briefs import QUOTED_CHARS
from hippod.vault.receipts import Happened, Reason

T = TypeVar("T")
Escape = Callable[[str], str]  # makes a note's text safe for the place where it is shown


class Survey:
    """A survey is what the checks look at: the memory, as of the review's day."""

    def __init__(self, memory: Memory, day: date | None = None) -> None:
        self.memory = memory
        self.ws = memory.ws
        self.day = day or memory.today
        self._results: dict[object, Any] = {}

    def entries(self) -> list[Entry]:
        """Return the entries that a question may quote."""
        return [entry for entry in self.memory.entries() if not entry.barred]

    def once(self, compute: Callable[["Survey"], T]) -> T:
        """Call a costly function on this survey the first time, and then return that result."""
        if compute not in self._results:
            self._results[compute] = compute(self)
        return cast(T, self._results[compute])


class ReviewItem(Struct, frozen=True):
    """An item is one thing that a review did, proposes or noticed, as `review --json` lists it."""

    kind: str
    action: str  # done, proposed or noted
    text: str
    path: str | None = None
    line: int | None = None
    id: str | None = None  # of the entry; for a secret, its fingerprint
    reason: str | None = None  # why it was done, or the question
    question: str | None = None  # the ID by which a proposal is answered


@dataclass(frozen=True)
class Question:
    """A question is a proposal for the user to decide.

    Questions are not stored. Each is worked out from the vault, and its ID from the text of its
    entries: so an unanswered one carries over, and one whose entry has changed is no longer found.
    """

    check: "Check"
    entries: tuple[Entry, ...]
    detail: str = ""  # evidence or destination, shown with the question
    salt: str = ""  # tells apart questions on the same entries
    data: tuple[str, ...] = ()  # whatever else the check's `apply` needs
    by_salt_alone: bool = False  # it stays the same question when its entries change
    quoted_from: tuple[str, str] | None = None  # the log and the line that `detail` quotes
    outdated: bool = False  # it is not asked, but a tick in an earlier report still counts

    @cached_property
    def id(self) -> str:
        """Return the ID that its tick boxes carry."""
        entries = () if self.by_salt_alone else self.entries
        subjects = sorted(f"{entry.id} {entry.text} {entry.due}" for entry in entries)
        return short_hash(self.check.topic, self.salt, *subjects)

    @property
    def kind(self) -> str:
        """Return its `kind` in JSON."""
        return self.check.kind or self.check.topic

    @property
    def is_list(self) -> bool:
        """Tell whether its entries stand in a list, rather than in the labels of its choices."""
        return self.check.as_list and len(self.entries) > 1

    def is_open(self, memory: Memory) -> bool:
        """Tell whether the user has yet to answer it."""
        return memory.ledger.latest(self.id, Happened.ANSWERED) is None

    def title(self, ws: Workspace, escape: Escape = str) -> str:
        """Word the question in the vault's language."""
        return self._say(ws, f"question.{self.check.topic}", escape)

    def label(self, ws: Workspace, choice: str, escape: Escape = str) -> str:
        """Word one of its choices in the vault's language."""
        return self._say(ws, f"choice.{choice}", escape)

    def listed(self, ws: Workspace, escape: Escape = str) -> list[str]:
        """Word the entries that stand in a list under the question, if it has one."""
        return [_quoted(ws, entry, escape) for entry in self.entries] if self.is_list else []

    def _say(self, ws: Workspace, key: str, escape: Escape) -> str:
        if self.is_list:
            return ws.say(f"{key}_many", count=len(self.entries))
        quoted = [_quoted(ws, entry, escape) for entry in self.entries] or [""]
        return ws.say(key, a=quoted[0], b=quoted[-1], detail=escape(self.detail))


def _quoted(ws: Workspace, entry: Entry, escape: Escape) -> str:
    text = ws.say("note.quoted", text=escape(shorten(entry.text, QUOTED_CHARS)))
    when = ws.say("note.due", day=entry.due) if entry.due else entry.day
    return ws.say("note.dated", text=text, day=when) if when else text


def apply_common_choice(memory: Memory, question: Question, choice: str) -> Iterator[Operation]:
    """Carry out a choice that many checks offer. Any other, such as `keep`, changes nothing."""
    if not question.entries:
        return
    entry = memory.get(question.entries[0].id) or question.entries[0]
    second = question.entries[-1]
    match choice:
        case "retire":
            yield Retire(entry.id, Reason.ASKED)
        case "done":
            yield Close(entry.id)
        case "confirm":
            yield confirmation(memory, entry)
        case "date":
            yield SetLevel(entry.id, entry.trust or Trust.F1)
        case "demote":
            yield Move(entry.id, Target(Place.SHORT_TERM, Section.TO_CONFIRM))
        case "first":
            yield Replace(second.id, by=entry.id)
        case "second":
            yield Replace(entry.id, by=second.id)


def _nothing(_survey: Survey) -> tuple[()]:
    return ()


@dataclass(frozen=True)
class Check:
    """A check is one thing that the review looks for. It may tidy, ask, tell, or do all three.

    Its questions are worded by the messages `question.TOPIC` and `choice.CHOICE`. Checks run by
    `rank`, the lowest first, and a report has room only for the first ten questions.
    """

    topic: str  # part of each question's ID, so it never changes
    ask: Callable[[Survey], Iterable[Question]] = _nothing
    choices: tuple[str, ...] = ()
    apply: Callable[[Memory, Question, str], Iterable[Operation]] = apply_common_choice
    rank: int = 500  # do-not-record rules have 10, contradictions 60, and unused notes 250
    tell: Callable[[Survey], Iterable[ReviewItem]] = _nothing  # what no tick can settle
    tidy: Callable[[Survey], Iterable[Operation]] = _nothing  # unasked, on hippod's own lines
    follow_up: Callable[[Survey], Iterable[Operation]] = _nothing  # after any tidying or answer
    kind: str = ""  # of its questions in JSON, if that is not the topic
    one_per_entry: bool = False  # of all such checks, only the first asks about an entry
    as_list: bool = False  # several entries are listed, and worded by the `_many` messages


@cache
def all_checks() -> list[Check]:
    """Return every `Check` that a module in this folder holds, by rank."""
    checks: set[Check] = set()
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        values = vars(import_module(module.name)).values()
        checks.update(value for value in values if isinstance(value, Check))
    return sorted(checks, key=lambda check: (check.rank, check.topic))


def tidying(survey: Survey) -> Iterator[Operation]:
    """Yield what the review does unasked. Each operation must be applied before the next."""
    for check in all_checks():
        yield from check.tidy(survey)
    yield from follow_ups(survey)


def follow_ups(survey: Survey) -> Iterator[Operation]:
    """Yield what has to be brought up to date once entries have changed."""
    for check in all_checks():
        yield from check.follow_up(survey)


def answerable_questions(survey: Survey) -> dict[str, Question]:
    """Return by ID every question that a tick could answer now, be it asked or not."""
    questions = {}
    for check in all_checks():
        for question in check.ask(survey):
            if question.is_open(survey.memory):
                questions[question.id] = question
    return questions


def open_questions(survey: Survey) -> list[Question]:
    """Return the questions to ask, the most important first."""
    questions, asked_about = [], set()
    for question in answerable_questions(survey).values():
        if question.check.one_per_entry:
            if question.entries[0].id in asked_about:
                continue
            asked_about.add(question.entries[0].id)
        if not question.outdated:
            questions.append(question)
    return questions


def noticed_items(survey: Survey) -> list[ReviewItem]:
    """Return what the checks have to tell the user without asking anything."""
    return [item for check in all_checks() for item in check.tell(survey)]


def is_monthly(memory: Memory) -> bool:
    """Tell whether today's review is the first of its month, or a repeat of that on its day."""
    month = memory.today.replace(day=1)
    return not any(month <= e.day < memory.today for e in memory.ledger.events(Happened.MONTHLY))
