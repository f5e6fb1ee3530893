"""Consolidate the logs that have changed."""

from collections import Counter

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hippod.actions.core.draft import Draft
from hippod.actions.filing import recognition, room
from hippod.actions.filing.closing import close_finished
from hippod.actions.filing.placing import Outcome, place
from hippod.actions.filing.revision import follow_edits
from hippod.actions.filing.statement import TIMELINE_ITEM, ReadLog, Statement
from hippod.markdown.blocks import Document
from hippod.markdown.entries import Entry
from hippod.model import Place, Section, Target, Trust
from hippod.rules import coverage
from hippod.rules.forgetting import is_task, is_users
from hippod.rules.matching.tasks import completes
from hippod.rules.routing.route import Route, may_be_durable
from hippod.search.files import CachedFile, path_key
from hippod.vault.receipts import Happened, LogReceipt

REMEMBER_TOPIC = "remember"


class Decision(Struct, frozen=True):
    """What became of one item, and why."""

    path: str
    line: int
    text: str
    reason: str
    target: Target | None = None  # None if it stays in the log
    trust: Trust | None = None
    entry: str | None = None


def consolidate(draft: Draft, *, explain: bool = False) -> list[Decision]:
    """With `explain`, items that are plainly not for memory get a decision too."""
    files = draft.ws.files
    waiting = files.waiting()
    already_filed = recognition.filed_before_receipts_were_lost(draft, waiting) if waiting else ()
    decisions: list[Decision] = []
    for file in draft.ws.progress("Filing", waiting):
        known = draft.ledger.log_at(path_key(file.path))
        if not known or known.digest != file.digest:
            filing = _Filing(draft, file, known, explain)
            finished = filing.run(record_only=file.path in already_filed)
            decisions += filing.decisions
            if not finished:
                continue
        files.mark_consolidated(file.path)
    room.make_room(draft)
    return decisions


class _Filing:
    def __init__(
        self, draft: Draft, file: CachedFile, known: LogReceipt | None, explain: bool
    ) -> None:
        content = draft.ws.files.content(file.path) or b""
        document = msgspec.msgpack.decode(content, type=Document)
        self._draft = draft
        self._log = ReadLog(draft, file, document, known.day if known else file.day or draft.today)
        self._known = known or recognition.recognise(draft, self._log)
        self._log.id = self._known.log
        if self._known.day != self._log.day and not known:
            self._log.items = self._log.items_by_id(self._known.day)
        self._moved = known is None and draft.ledger.log(self._known.log) is not None
        self._explain = explain
        self._is_old = (draft.today - self._log.day).days > draft.ws.settings.short_term.days
        self._by_request = file.path.rpartition("/")[2][11:].startswith(f"{REMEMBER_TOPIC}.")
        self._reports: dict[int, str] = {}  # of finished work, by line
        self._postponed: set[str] = set()
        self.decisions: list[Decision] = []

    def run(self, record_only: bool) -> bool:
        """False if an item waits for a memory file that cannot be written now."""
        draft, log = self._draft, self._log
        if not log.document.blocks:
            return True  # empty, as in the middle of a save: unknown, not cut
        receipt = replace(self._known, digest=log.file.digest, items=" ".join(log.items))
        if not self._known.digest or self._moved:
            draft.ledger.record(receipt)  # links are worked out from it
        if self._moved:
            recognition.repair_links(draft, log.id)
        if not record_only:
            self._file_changes()
        if self._postponed:
            done = (item for item in log.items if item not in self._postponed)
            receipt = replace(receipt, digest="", items=" ".join(done))
        if draft.ledger.log(log.id) != receipt:
            draft.ledger.record(receipt)
        return not self._postponed

    def _file_changes(self) -> None:
        draft, log = self._draft, self._log
        before = set(self._known.items.split())
        new = [item for item in log.items if item not in before]
        routes = {item: log.route(log.items[item]) for item in new if self._worth_routing(item)}
        self._reports = {log.items[i].line: r.text for i, r in routes.items() if r.reports_done}
        close_finished(draft, list(self._reports.values()), log.day)
        gone = before - log.items.keys()
        reworded = follow_edits(draft, log, new, gone) if gone else set()
        self._update_timeline()
        self._file_all({item: routed for item, routed in routes.items() if item not in reworded})
        if self._explain:
            self._explain_barred()
        if not self._is_old:
            room.make_room(draft)

    def _worth_routing(self, item: str) -> bool:
        log = self._log
        return (
            not self._is_old
            or self._explain
            or bool(log.project)
            or may_be_durable(log.items[item])
        )

    def _update_timeline(self) -> None:
        draft, log = self._draft, self._log
        if (self._is_old and not self._known.digest) or self._by_request or self._known.copy_of:
            return
        statement = log.timeline()
        entry = draft.get(statement.entry.id)
        if not draft.can_write(Place.SHORT_TERM):
            self._postponed.add(TIMELINE_ITEM)
        elif entry and draft.owns(entry):
            draft.rewrite(replace(statement.entry, path=entry.path))
        elif not (entry or self._is_old or self._was_on_timeline(statement.entry)):
            draft.receipt(statement.receipt)
            draft.record(Happened.FILED, statement.entry.id)
            draft.add(statement.entry)

    def _was_on_timeline(self, entry: Entry) -> bool:
        by_hand = coverage.on_timeline(entry, self._lines_by_others())
        return by_hand or bool(self._draft.ledger.history(entry.id))

    def _file_all(self, routes: dict[str, Route]) -> None:
        statements = []
        for item, routed in routes.items():
            if statement := self._log.statement(item, routed):
                statements.append(statement)
            elif self._explain:
                self._decide(item, routed.reason)
        # Guesses come last, those about the user first, so the best ones get the few places.
        statements.sort(key=lambda s: (s.entry.trust is Trust.F0) * (2 - s.about_user))
        taken = self._places_taken() if statements else Counter()
        for statement in statements:
            item = statement.receipt.item
            if refusal := self._refusal(statement, taken):
                self._decide(item, refusal)
            else:
                self._place(statement, routes[item].reason, taken)
        self.decisions.sort(key=lambda decision: decision.line)

    def _place(self, statement: Statement, reason: str, taken: Counter[Section]) -> None:
        draft, entry = self._draft, statement.entry
        approved = self._by_request and draft.ws.settings.promotion == "auto"
        outcome = place(draft, statement, approved=approved)
        twin = statement.twin()
        if twin and draft.get(entry.id) and draft.can_write(Place.PROJECT):
            place(draft, twin, approved=True)
        if outcome is Outcome.FILED and _counts_towards_limit(entry):
            taken[entry.target.section] += 1
        if entry.target.project and (filed := draft.get(entry.id)):
            room.make_room_in_project(draft, filed.target.project or "")
        self._decide(statement.receipt.item, f"{reason}; {outcome}", statement, outcome)

    def _refusal(self, statement: Statement, taken: Counter[Section]) -> str | None:
        draft, entry = self._draft, statement.entry
        limit = self._limits().get(entry.target.section)
        short_lived = entry.target.place is Place.SHORT_TERM
        if self._is_old and short_lived and not (entry.due and entry.due >= draft.today):
            return "the log is too old for short-term memory"
        if not draft.can_write(entry.target.place):
            self._postponed.add(statement.receipt.item)
            return "its memory file cannot be changed now; it waits"
        if not draft.ws.gate.allows(f"{entry.target.project or ''} {entry.text}"):
            return "the guard refuses it"
        if self._by_request:
            return None
        if is_task(entry) and self._is_ticked_further_down(statement):
            return "the log reports it as done further down"
        if (
            limit is not None
            and _counts_towards_limit(entry)
            and taken[entry.target.section] >= limit
        ):
            return f"a log adds at most {limit} lines to this section"
        if short_lived and coverage.paraphrases(entry, self._lines_by_others()):
            return "a hand-written line covers it"
        return None

    def _is_ticked_further_down(self, task: Statement) -> bool:
        line = self._log.items[task.receipt.item].line
        return any(n > line and completes(r, task.entry.text) for n, r in self._reports.items())

    def _limits(self) -> dict[Section, int]:
        limits = self._draft.ws.settings.short_term
        return {
            Section.NEXT_STEPS: limits.steps_per_log,
            Section.TO_CONFIRM: limits.guesses_per_log,
            Section.IN_PROGRESS: limits.in_progress,
            Section.DECISIONS: limits.in_progress,
        }

    def _places_taken(self) -> Counter[Section]:
        entries = (
            self._draft.get(item.entry) for item in self._draft.ledger.items_of(self._log.id)
        )
        return Counter(e.target.section for e in entries if e and _counts_towards_limit(e))

    def _lines_by_others(self) -> list[Entry]:
        entries = self._draft.file(Place.SHORT_TERM).entries()
        return [entry for entry in entries if entry.id.startswith("m-") and not entry.barred]

    def _decide(
        self, item: str, reason: str, filed: Statement | None = None, outcome: Outcome | None = None
    ) -> None:
        source = self._log.items[item]
        decision = Decision(self._log.file.path, source.line, source.text, reason)
        if filed and outcome and not outcome.stays_in_log:
            receipts = self._draft.ledger.items_of(self._log.id)
            entry = next((r.entry for r in receipts if r.item == item and not r.proposed), None)
            new = filed.entry
            decision = replace(
                decision, text=new.text, target=new.target, trust=new.trust, entry=entry
            )
        self.decisions.append(decision)

    def _explain_barred(self) -> None:
        path = self._log.file.path
        for block in self._log.document.blocks:
            if block.barred:
                reason = f"barred by the guard: {block.barred.replace('_', '-')}"
                self.decisions.append(Decision(path, block.line, "", reason))


def _counts_towards_limit(entry: Entry) -> bool:
    """What the user said, a deadline above all, is never turned away for lack of room."""
    return not is_users(entry) or (is_task(entry) and not entry.due)
