"""Hand a curator what waits, within the daily limit, and file what passes the checks.

The vault's lock is held while a request is made and while its answer is filed, but never while a
curator thinks.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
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
from hippod.curator.backlog import (
    Waiting,
    due_in,
    is_off,
    is_project_off,
    problems_of,
    review_waits,
    waiting_count,
    waiting_logs,
)
from hippod.curator.checks import Accepted, Refusal, judge
from hippod.curator.protocol import (
    CuratorError,
    NotSentError,
    Pair,
    PairVerdict,
    Proposal,
    Request,
    SenselessAnswerError,
    read_answer,
)
from hippod.curator.requests import Batch, Cited, Unread, read_unread, shown
from hippod.lang.text import shorten
from hippod.markdown.entries import Entry
from hippod.match.relation import shared_content
from hippod.memory.changed_logs import file_changed_logs
from hippod.memory.draft import drafting
from hippod.memory.intake import refresh
from hippod.memory.operations import Answer
from hippod.memory.view import Memory, is_open_to_agents
from hippod.memory.workspace import Workspace
from hippod.review.checks.pairs import near_pairs, verdict_key, verdict_on

MOST_PAIRS = 100  # the others have their turn at the next review

Pairs = Sequence[tuple[Entry, Entry]]  # the older entry of each comes first


def unjudged(memory: Memory) -> Pairs:
    """Return the most alike of the pairs that have no verdict yet."""
    off = {project for project in memory.projects() if is_project_off(memory.ws, project)}
    pairs = []
    for old, new in near_pairs(memory):
        are_free = all(is_open_to_agents(e) and e.target.project not in off for e in (old, new))
        if are_free and not verdict_on(memory, old, new):
            pairs.append((old, new))
    pairs.sort(key=lambda pair: -shared_content(pair[0].text, pair[1].text))
    return pairs[:MOST_PAIRS]


def request_for(today: date, pairs: Pairs) -> Request:
    """Make the request for these pairs."""
    entries = {entry.id: shown(entry) for pair in pairs for entry in pair}
    return Request(
        protocol.VERSION,
        protocol.instructions("pairs"),
        protocol.PAIRS_SCHEMA,
        today,
        project=None,
        turns=[],
        entries=list(entries.values()),
        pairs=[Pair(f"p{number}", old.id, new.id) for number, (old, new) in enumerate(pairs, 1)],
    )


def record(ws: Workspace, pairs: Pairs, verdicts: Iterable[PairVerdict]) -> int:
    """Keep the verdicts in the receipts, and bring the report up to date. Return their number."""
    keys = {f"p{number}": verdict_key(*pair) for number, pair in enumerate(pairs, 1)}
    given = {keys[verdict.pair]: verdict.op for verdict in verdicts if verdict.pair in keys}
    if given:
        with drafting(ws) as draft:
            draft.apply(Answer(key, judgement) for key, judgement in given.items())
            draft.save("")
        review(ws)
    return len(given)


Ask = Callable[[str, Request], str]  # takes a curator's name, and returns its answer

_PATIENCE_SECONDS = 900.0  # for a run in the background, which ends by itself
_COMPLAINT_CHARS = 160


class Refused(Struct, frozen=True):
    """An operation that failed a check, named without any of its words."""

    log: str | None
    reason: Refusal


class Curated(Struct):
    """What one run did, as `curate --json` has it."""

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
        return _Run(ws, settings, background, send).all()


def preview(ws: Workspace) -> Curated:
    """Return the requests that `curate` would send. Nothing is sent or written."""

    def look() -> Curated:
        account, result = backlog.load_books(ws), Curated()
        with drafting(ws, dry_run=True) as draft:
            file_changed_logs(draft)
            waiting = waiting_logs(ws, account)
            for batch in _plan(draft, account, waiting, background=False):
                turns = requests.cited_turns(draft, batch)
                result.requests.append(requests.request_for(draft, batch, turns))
                result.curators.append(batch[0].waiting.curator)
            has_room = len(result.requests) < backlog.calls_left(ws, account)
            if has_room and review_waits(ws, account) and (near := unjudged(draft)):
                result.requests.append(request_for(draft.today, near))
                result.curators.append(ws.settings.curator.named)
            result.waiting = waiting_count(ws, account)
        return result

    return ws.run(look)


def _plan(
    memory: Memory, account: backlog.Books, waiting: list[Waiting], *, background: bool
) -> list[Batch]:
    """Choose the batches that the limit allows, and put them in the order in which to send them.

    The latest conversations are chosen first, but sent last: a change must meet what it changes.
    """
    ws = memory.ws
    calls = backlog.calls_left(ws, account)
    opened: list[Unread] = []
    room = calls * requests.BATCH_CHARS
    for one in sorted(waiting, key=partial(_urgency, account)):
        if room > 0 and (unread := read_unread(memory, one)):
            opened.append(unread)
            room -= requests.size(unread.turns)
            _settle(account, unread)
    opened.sort(key=lambda unread: (unread.waiting.day, unread.waiting.changed))
    made = requests.batches(opened, account)
    chosen = sorted(made, key=lambda batch: _urgency(account, batch[-1].waiting))[:calls]
    ordered = [batch for batch in made if any(batch is other for other in chosen)]
    if not background:
        return ordered
    old = [batch for batch in chosen if batch[0].waiting.is_old]
    old = old[: backlog.old_calls_left(ws, account)]
    fresh = [batch for batch in ordered if not batch[0].waiting.is_old]
    return fresh + [batch for batch in ordered if any(batch is other for other in old)]


def _urgency(account: backlog.Books, one: Waiting) -> tuple[bool, bool, bool, int, float]:
    """Rank a log, lowest first. One that has failed must not keep the others waiting."""
    has_failed = path_key(one.file.path) in account.tries
    return one.is_old, has_failed, one.held is None, -one.day.toordinal(), -one.changed.timestamp()


def _settle(account: backlog.Books, unread: Unread) -> None:
    """Take a log off the backlog if none of it is left to read."""
    if not unread.turns:
        account.read[path_key(unread.log.file.path)] = unread.log.file.digest


class _Run:
    """One pass over the backlog."""

    def __init__(
        self, ws: Workspace, settings: Callable[[], Settings], background: bool, ask: Ask
    ) -> None:
        self._ws = ws
        self._settings = settings
        self._background = background
        self._ask = ask
        self._books = backlog.load_books(ws)
        self._result = Curated()
        self._given_up: set[str] = set()  # curators
        self._failed: set[str] = set()  # likewise; a later answer does not clear their problem

    def all(self) -> Curated:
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
        self._result.waiting = ws.run(lambda: waiting_count(ws, self._books))
        self._result.problems = problems_of(ws, self._books, self._result.waiting)
        return self._result

    def _is_still_agreed(self) -> bool:
        """Take in which folders are off now, and tell whether the curator's settings still hold."""
        now = self._settings()
        self._ws.settings = replace(self._ws.settings, agents=now.agents)
        return now.curator == self._ws.settings.curator

    def _begin(self) -> list[Batch]:
        ws = self._ws
        if ws.settings.agents.capture:
            capture_noted(ws)
        self._result.changed += reconcile(ws).changed
        waiting = waiting_logs(ws, self._books)
        if self._background:
            waiting = [one for one in waiting if not due_in(ws, self._books, one)]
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
        return requests.request_for(memory, batch, turns), turns

    def _current(self, memory: Memory, planned: Unread) -> Unread | None:
        """Read planned turns again: the user may have withdrawn some in the meantime."""
        is_switched_off = is_off(self._ws, planned.waiting.file, planned.waiting.held)
        unread = None if is_switched_off else read_unread(memory, planned.waiting)
        marks = {mark for turn in planned.turns for mark in turn.marks}
        kept = [p for p in (unread.turns if unread else ()) if marks.intersection(p.marks)]
        return replace(unread, turns=kept) if unread and kept else None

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
                turns[key] = Cited(unread, turn, requests.filed(memory, unread, turn))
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
        self._result.accepted -= (barred := len(tagged) - len(allowed))
        self._refuse([Refused(unread.waiting.file.path, Refusal.BARRED)] * barred)
        return allowed

    def _refuse(self, refused: list[Refused]) -> None:
        self._result.refused += refused
        self._books.refused += len(refused)

    def _send_pairs(self) -> None:
        ws, curator = self._ws, self._ws.settings.curator.named
        is_resting = self._background and backlog.rest_left(ws, self._books, curator)
        if curator in self._given_up or is_resting or not review_waits(ws, self._books):
            return
        near, request = ws.run(self._prepare_pairs)
        if near and not backlog.calls_left(ws, self._books):
            return
        try:
            if near:
                with self._noting_failure(curator):
                    verdicts, _ = read_answer(
                        self._call(curator, request, is_old=False), PairVerdict
                    )
                    self._result.judged = ws.run(lambda: record(ws, near, verdicts))
        except (CuratorError, FileError):
            return
        self._books.judged_review = ws.state().last_review

    def _prepare_pairs(self) -> tuple[Pairs, Request]:
        refresh(self._ws, ())
        memory = Memory(self._ws)
        near = unjudged(memory)
        return near, request_for(memory.today, near)

    def _call(self, curator: str, request: Request, *, is_old: bool) -> str:
        """Ask a curator. The call is counted beforehand, so that no crash gets round the limit."""
        characters = len(msgspec.json.encode(request).decode())
        self._count(1, characters, is_old)
        try:
            return self._ask(curator, request)
        except NotSentError:
            self._count(-1, -characters, is_old)
            raise

    def _count(self, calls: int, characters: int, is_old: bool) -> None:
        for account in (self._books, self._result):
            account.calls += calls
            account.characters += characters
        self._books.old_calls += calls * is_old
        backlog.save_books(self._ws, self._books)

    @contextmanager
    def _noting_failure(self, curator: str) -> Iterator[None]:
        try:
            yield
        except (CuratorError, FileError) as error:
            complaint = error.complaint if isinstance(error, backends.FailedError) else ""
            said = self._ws.gate.censor(complaint).strip().rpartition("\n")[2]
            said = f' It said: "{shorten(said, _COMPLAINT_CHARS)}"' if said else ""
            backlog.note_failure(
                self._ws, self._books, curator, f"{error.cause}{said} {error.remedy}"
            )
            # One senseless answer may be due to its request; two are due to the curator.
            if curator in self._failed or not isinstance(error, SenselessAnswerError):
                self._given_up.add(curator)
            self._failed.add(curator)
            raise
        if curator not in self._failed:
            self._books.failures.pop(curator, None)
