"""Hand a curator what waits, within the daily limit, and file what passes the checks.

The vault's lock is held while a request is made and while its answer is filed, but never while a
curator thinks.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hippod.agents.capture import capture_noted
from hippod.base.errors import FileError
from hippod.base.model import Problem
from hippod.cache.files import path_key
from hippod.commands.review import review
from hippod.commands.sync import reconcile
from hippod.config.settings import Settings
from hippod.curator import backends, backlog, lines, protocol, requests
from hippod.curator.backlog import Books, Waiting
from hippod.curator.checks import Accepted, Refusal, judge
from hippod.curator.protocol import (
    CuratorError,
    NotSentError,
    Pairs,
    PairVerdict,
    Proposal,
    Request,
    UnusableAnswerError,
    read_answer,
)
from hippod.curator.requests import Batch, Cited, Unread, read_unread
from hippod.lang.text import shorten
from hippod.match.relation import shared_content
from hippod.memory.draft import drafting
from hippod.memory.filing import file_changed_logs
from hippod.memory.intake import refresh
from hippod.memory.operations import Answer
from hippod.memory.view import Memory, is_open_to_agents
from hippod.memory.workspace import Workspace
from hippod.review.checks.pairs import near_pairs, verdict_key, verdict_on

Ask = Callable[[str, Request], str]  # takes a curator's name, and returns its answer

_PATIENCE_SECONDS = 900.0  # for a run in the background, which ends by itself
_COMPLAINT_CHARS = 160
_MOST_PAIRS = 100  # the others have their turn at the next review


class Refused(Struct, frozen=True):
    """This tells of an operation that failed a check, without any of its words."""

    log: str | None
    reason: Refusal


class Curated(Struct):
    """This is what one run did, as `curate --json` gives it."""

    calls: int = 0
    characters: int = 0
    accepted: int = 0
    judged: int = 0  # pairs
    refused: list[Refused] = []
    changed: list[str] = []
    waiting: int = 0
    failed: bool = False
    problems: list[Problem] = []
    requests: list[Request] = []  # in a dry run
    curators: list[str] = []  # to whom each of those would go


def curate(
    ws: Workspace,
    settings: Callable[[], Settings],
    *,
    background: bool = False,
    ask: Ask | None = None,
) -> Curated:
    """Send what waits. In the `background`, only what is due, and few old conversations.

    `settings` loads them anew, since the user may switch a folder or the curator off meanwhile.
    """
    with backlog.curator_lock(ws).held(0 if background else _PATIENCE_SECONDS):
        send = ask or (lambda name, request: backends.ask(name, ws.settings.curator, request))
        return _Run(ws, settings, background, send).send_all()


def preview(ws: Workspace) -> Curated:
    """Return the requests that `curate` would send. Nothing is sent or written."""

    def look() -> Curated:
        books, result = backlog.load_books(ws), Curated()
        with drafting(ws, dry_run=True) as draft:
            file_changed_logs(draft)
            waiting = backlog.waiting_logs(ws, books)
            for batch in _plan(draft, books, waiting, background=False):
                turns = requests.cited_turns(draft, batch)
                result.requests.append(requests.turns_request(draft, batch, turns))
                result.curators.append(batch[0].waiting.curator)
            has_room = len(result.requests) < backlog.calls_left(ws, books)
            if has_room and backlog.review_waits(ws, books) and (near := _unjudged_pairs(draft)):
                result.requests.append(protocol.pairs_request(draft.today, near))
                result.curators.append(ws.settings.curator.named)
            result.waiting = backlog.waiting_count(ws, books)
        return result

    return ws.run(look)


def _plan(memory: Memory, books: Books, waiting: list[Waiting], *, background: bool) -> list[Batch]:
    """Choose the batches that the limit allows, and put them in the order in which to send them.

    The latest conversations are chosen first, but sent last: a change must meet what it changes.
    """
    ws = memory.ws
    calls = backlog.calls_left(ws, books)
    opened: list[Unread] = []
    room = calls * requests.BATCH_CHARS
    for one in sorted(waiting, key=partial(_urgency, books)):
        if room <= 0:
            break
        if unread := read_unread(memory, one):
            opened.append(unread)
            room -= requests.size(unread.turns)
            _settle(books, unread)
    opened.sort(key=lambda unread: (unread.waiting.day, unread.waiting.changed))
    made = requests.batches(opened, books)
    chosen = sorted(range(len(made)), key=lambda n: _urgency(books, made[n][-1].waiting))[:calls]
    if not background:
        return [made[n] for n in sorted(chosen)]
    fresh = [n for n in chosen if not made[n][0].waiting.is_old]
    old = [n for n in chosen if n not in fresh][: backlog.old_calls_left(ws, books)]
    return [made[n] for n in sorted(fresh) + sorted(old)]


def _urgency(books: Books, one: Waiting) -> tuple[bool, bool, bool, int, float]:
    """Rank a log, lowest first. One that has failed must not keep the others waiting."""
    has_failed = path_key(one.file.path) in books.tries
    return one.is_old, has_failed, one.held is None, -one.day.toordinal(), -one.changed.timestamp()


def _settle(books: Books, unread: Unread) -> None:
    """Take a log off the backlog if none of it is left to read."""
    if not unread.turns:
        books.read[path_key(unread.log.file.path)] = unread.log.file.digest


def _unjudged_pairs(memory: Memory) -> Pairs:
    """Return the most alike of the pairs that have no verdict yet."""
    off = {project for project in memory.projects() if backlog.is_project_off(memory.ws, project)}
    pairs = []
    for old, new in near_pairs(memory):
        are_free = all(is_open_to_agents(e) and e.target.project not in off for e in (old, new))
        if are_free and not verdict_on(memory, old, new):
            pairs.append((old, new))
    pairs.sort(key=lambda pair: -shared_content(pair[0].text, pair[1].text))
    return pairs[:_MOST_PAIRS]


def _record_verdicts(ws: Workspace, pairs: Pairs, verdicts: Iterable[PairVerdict]) -> int:
    """Keep the verdicts in the receipts, and bring the report up to date. Return their number."""
    keys = {f"p{number}": verdict_key(*pair) for number, pair in enumerate(pairs, 1)}
    given = {keys[verdict.pair]: verdict.op for verdict in verdicts if verdict.pair in keys}
    if given:
        with drafting(ws) as draft:
            draft.apply(Answer(key, judgement) for key, judgement in given.items())
            draft.save("")
        review(ws)
    return len(given)


class _Run:
    """A run is one pass over the backlog."""

    def __init__(
        self, ws: Workspace, settings: Callable[[], Settings], background: bool, ask: Ask
    ) -> None:
        self._ws = ws
        self._settings = settings
        self._background = background
        self._ask = ask
        self._books = backlog.load_books(ws)
        self._result = Curated()
        self._given_up: set[str] = set()  # the curators that this run asks no more
        self._failed: set[str] = set()  # a later answer does not clear these curators' problem

    def send_all(self) -> Curated:
        """Send each batch and then the review's pairs, and return what came of it."""
        ws = self._ws
        for batch in ws.progress("Curating", ws.run(self._begin)):
            if batch[0].waiting.curator not in self._given_up and self._is_still_agreed():
                self._send_turns(batch)
        if self._is_still_agreed():
            self._send_pairs()
        self._books.runs += 1
        backlog.save_books(ws, self._books)
        self._result.changed = sorted(set(self._result.changed))
        self._result.failed = bool(self._failed)
        self._result.waiting = ws.run(lambda: backlog.waiting_count(ws, self._books))
        self._result.problems = backlog.problems_of(ws, self._books, self._result.waiting)
        return self._result

    def _is_still_agreed(self) -> bool:
        """Take in which folders are off now, and tell whether the curator's settings still hold."""
        now = self._settings()
        self._ws.settings = replace(self._ws.settings, agents=now.agents)
        return now.curator == self._ws.settings.curator

    def _begin(self) -> list[Batch]:
        """Bring logs and memory up to date, and plan the batches."""
        ws = self._ws
        if ws.settings.agents.capture:
            capture_noted(ws)
        self._result.changed += reconcile(ws).changed
        waiting = backlog.waiting_logs(ws, self._books)
        if self._background:
            waiting = [one for one in waiting if not backlog.due_in(ws, self._books, one)]
        return _plan(Memory(ws), self._books, waiting, background=self._background)

    def _send_turns(self, planned: Batch) -> None:
        ws, first = self._ws, planned[0].waiting
        prepared = ws.run(lambda: self._prepare(planned))
        if prepared is None:
            return
        request, turns = prepared
        keys = [path_key(one.waiting.file.path) for one in planned]
        try:
            with self._noting_failure(first.curator):
                answer = self._call(first.curator, request, is_old=first.is_old)
                proposals, malformed = read_answer(answer, Proposal)
                self._refuse([Refused(None, Refusal.MALFORMED)] * malformed)
                if self._is_still_agreed():
                    ws.run(lambda: self._file(request, turns, proposals))
        except NotSentError:
            pass
        except (CuratorError, FileError):
            self._books.tries |= {key: self._books.tries.get(key, 0) + 1 for key in keys}
        else:
            self._books.tries = {k: n for k, n in self._books.tries.items() if k not in keys}
        backlog.save_books(ws, self._books)

    def _prepare(self, planned: Batch) -> tuple[Request, dict[str, Cited]] | None:
        refresh(self._ws, ())
        memory = Memory(self._ws)
        batch = [current for one in planned if (current := self._current(memory, one))]
        if not batch:
            return None
        turns = requests.cited_turns(memory, batch)
        return requests.turns_request(memory, batch, turns), turns

    def _current(self, memory: Memory, planned: Unread) -> Unread | None:
        """Read planned turns again: the user may have withdrawn some in the meantime."""
        is_switched_off = backlog.is_off(self._ws, planned.waiting.file, planned.waiting.held)
        unread = None if is_switched_off else read_unread(memory, planned.waiting)
        if unread is None:
            return None
        marks = {mark for turn in planned.turns for mark in turn.marks}
        kept = [turn for turn in unread.turns if marks.intersection(turn.marks)]
        return replace(unread, turns=kept) if kept else None

    def _file(self, request: Request, sent: dict[str, Cited], proposals: list[Proposal]) -> None:
        """Check an answer against the logs as they are now, write it into them, and file them."""
        ws = self._ws
        logs = {cited.unread.log.id: cited.unread for cited in sent.values()}
        self._result.changed += reconcile(ws, [x.waiting.file.path for x in logs.values()]).changed
        memory = Memory(ws)
        current = {log: self._current(memory, unread) for log, unread in logs.items()}
        turns = {}
        for key, cited in sent.items():
            unread = current[cited.unread.log.id]
            if unread and (turn := unread.still_holds(cited.turn)):
                turns[key] = Cited(unread, turn, requests.filed_from(memory, unread, turn))
        accepted = self._accepted(memory, request, turns, proposals)
        for log, unread in logs.items():
            own = [one for one in accepted if turns[one.turn].unread.log.id == log]
            tagged = [lines.line_for(one, turns[one.turn]) for one in own]
            if tagged := self._allowed(unread, tagged):
                path = lines.append_lines(ws, unread, tagged)
                self._result.changed += [path, *reconcile(ws, [path]).changed]
            read = [c.turn for c in turns.values() if c.unread.log.id == log]
            backlog.add_read_marks(ws, log, (mark for turn in read for mark in turn.marks))
        memory = Memory(ws)
        for unread in logs.values():
            if left := read_unread(memory, unread.waiting):
                _settle(self._books, left)

    def _accepted(
        self, memory: Memory, request: Request, turns: dict[str, Cited], proposals: list[Proposal]
    ) -> list[Accepted]:
        shown, accepted = {entry.id for entry in request.entries}, []
        for proposal in proposals:
            outcome = judge(memory, proposal, turns, shown)
            if isinstance(outcome, Accepted):
                accepted.append(outcome)
            else:
                cited = turns.get(proposal.turn)
                self._refuse([Refused(cited.unread.waiting.file.path if cited else None, outcome)])
        self._result.accepted += len(accepted)
        return list(lines.without_doubles(memory, accepted, turns))

    def _allowed(self, unread: Unread, tagged: list[str]) -> list[str]:
        """Leave out a line that reads as barred only beside its tags, or it would hold up all."""
        allowed = [line for line in tagged if self._ws.gate.allows(line)]
        barred = len(tagged) - len(allowed)
        self._result.accepted -= barred
        self._refuse([Refused(unread.waiting.file.path, Refusal.BARRED)] * barred)
        return allowed

    def _refuse(self, refused: list[Refused]) -> None:
        self._result.refused += refused
        self._books.refused += len(refused)

    def _send_pairs(self) -> None:
        ws, curator = self._ws, self._ws.settings.curator.named
        is_resting = self._background and backlog.rest_left(ws, self._books, curator)
        if curator in self._given_up or is_resting or not backlog.review_waits(ws, self._books):
            return
        near = ws.run(self._prepare_pairs)
        if near and not backlog.calls_left(ws, self._books):
            return
        try:
            if near:
                with self._noting_failure(curator):
                    answer = self._call(curator, protocol.pairs_request(ws.today(), near))
                    verdicts, _ = read_answer(answer, PairVerdict)
                    self._result.judged = ws.run(lambda: _record_verdicts(ws, near, verdicts))
        except (CuratorError, FileError):
            return
        self._books.judged_review = ws.state().last_review

    def _prepare_pairs(self) -> Pairs:
        refresh(self._ws, ())
        return _unjudged_pairs(Memory(self._ws))

    def _call(self, curator: str, request: Request, *, is_old: bool = False) -> str:
        """Ask a curator. The call is counted beforehand, so that no crash gets round the limit."""
        characters = len(msgspec.json.encode(request).decode())
        self._count(1, characters, is_old)
        try:
            return self._ask(curator, request)
        except NotSentError:
            self._count(-1, -characters, is_old)
            raise

    def _count(self, calls: int, characters: int, is_old: bool) -> None:
        for books in (self._books, self._result):
            books.calls += calls
            books.characters += characters
        self._books.old_calls += calls * is_old
        backlog.save_books(self._ws, self._books)

    @contextmanager
    def _noting_failure(self, curator: str) -> Iterator[None]:
        """Record a curator's failure in the block, or that it works again."""
        try:
            yield
        except (CuratorError, FileError) as error:
            complaint = error.complaint if isinstance(error, backends.FailedError) else ""
            said = self._ws.gate.censor(complaint).strip().rpartition("\n")[2]
            said = f' It said: "{shorten(said, _COMPLAINT_CHARS)}"' if said else ""
            message = f"{error.cause}{said} {error.remedy}"
            backlog.note_failure(self._ws, self._books, curator, message)
            # One unusable answer may be due to its request; two are due to the curator.
            if curator in self._failed or not isinstance(error, UnusableAnswerError):
                self._given_up.add(curator)
            self._failed.add(curator)
            raise
        if curator not in self._failed:
            self._books.failures.pop(curator, None)
