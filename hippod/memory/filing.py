"""File the logs that have changed: take each new item into memory, or say why it stays in its log.

This is the middle of the path of a save. `_LogFiling._file` takes one item from its route to a
statement, has that placed, and lets the draft apply the operations.
"""

from collections import Counter
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from hippod.base.errors import HippodError, RefusedError, internal_error
from hippod.base.model import Place, Problem, Section, Target, Trust
from hippod.cache import database
from hippod.cache.files import CachedFile
from hippod.extract.route import Assertion, Route, may_be_durable, read_assertion
from hippod.extract.tags import Effect
from hippod.markdown.entries import Entry
from hippod.memory import revision
from hippod.memory.comparing import follow_twins, is_paraphrased
from hippod.memory.draft import Draft
from hippod.memory.effects import (
    changes_by_agent,
    close_finished,
    ending,
    is_finished,
    meant_entries,
    moved_deadline,
    objections,
)
from hippod.memory.forgetting import give_pages, make_room, replace_again
from hippod.memory.operations import Cite, Record
from hippod.memory.overtaking import cast_doubts, merge_retelling, take_back
from hippod.memory.placing import Consequence, Outcome, placement
from hippod.memory.statements import ReadLog, Statement, update_timeline, with_own_id
from hippod.memory.view import is_task, is_users
from hippod.vault.receipts import Happened

_REFILED = "refiled"  # in the cache, since a second look finds nothing and only costs time
_RULE_FAULTS = (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)
_WAITS = "its memory file cannot be changed now, so it waits"


class Decision(Struct, frozen=True):
    """A decision tells the user what became of one item of a log, and why."""

    path: str
    line: int
    text: str
    reason: str
    target: Target | None = None  # None if it stays in the log
    trust: Trust | None = None
    entry: str | None = None
    retired: str | None = None  # the entry that it took out of memory
    proposed: bool = False  # it would take one out, and the next report asks the user


def file_changed_logs(draft: Draft, *, explain: bool = False) -> list[Decision]:
    """File every log that has changed. With `explain`, return a decision for each new item."""
    _repair_memory(draft)
    draft.apply_each(follow_twins(draft))
    # A log dated in the future goes first, so that it has the last word over none of the others.
    waiting = sorted(draft.ws.files.waiting(), key=lambda file: not draft.is_misdated(file.day))
    already_filed = revision.filed_before_receipts_were_lost(draft, waiting)
    decisions: list[Decision] = []
    for file in draft.ws.progress("Filing", waiting):
        try:
            if log := _read_if_changed(draft, file):
                filing = _LogFiling(draft, log, explain)
                if file.path not in already_filed:
                    filing.file_new_items()
                decisions += filing.finish()
            else:
                draft.ws.files.mark_filed(file.path)
        except (HippodError, *_RULE_FAULTS) as error:
            # A log that trips a rule must not keep all the others out of memory.
            cause = str(error) if isinstance(error, HippodError) else internal_error(error)
            draft.problems.append(Problem(file.path, f"It could not be filed. {cause}"))
    draft.apply_each(make_room(draft))
    draft.apply_each(give_pages(draft))
    return decisions


def _repair_memory(draft: Draft) -> None:
    """Undo what a stale copy of a file, a wrong clock or the first release did to memory."""
    draft.apply_each(replace_again(draft))
    if draft.is_whole():
        draft.apply_each(revision.undo_wrong_clock(draft))
        if not database.get_meta(draft.ws.db, _REFILED):
            draft.apply_each(revision.refile(draft))
            database.set_meta(draft.ws.db, _REFILED, "yes")


def _read_if_changed(draft: Draft, file: CachedFile) -> ReadLog | None:
    """Read a log that says something else than when it was filed, and see that it has a receipt."""
    known = draft.ledger.log_at(file.path)
    if known and known.digest == file.digest:
        return None
    document = draft.ws.files.document(file.path)
    if not document.blocks:  # a log is empty in the middle of a save, so its items were not cut
        return None
    log = ReadLog(draft, file, document, known)
    if known is None:
        log.identify(revision.recognise(draft, log))
        is_renamed = draft.ledger.log(log.id) is not None
        draft.apply([Cite(log.receipt)])  # links to the log are worked out from it
        if is_renamed:
            draft.apply_each(revision.mend_links(draft, log.id))
    return log


class _LogFiling:
    """This files the new items of one log, and notes why the others stay in it."""

    def __init__(self, draft: Draft, log: ReadLog, explains: bool) -> None:
        self._draft = draft
        self._log = log
        self._explains = explains
        self._reports: dict[int, str] = {}  # of finished work, by line
        self._decisions: list[Decision] = []
        self._postponed: set[str] = set()  # items whose memory file cannot be changed now

    def file_new_items(self) -> None:
        """Bring memory in step with all that the log has gained or lost since it was last filed."""
        draft, log = self._draft, self._log
        new, recorded = log.new_items(), len(draft.new_receipts)
        routes = {item: log.route(item) for item in new if self._is_worth_routing(item)}
        assertions = {item: read_assertion(log.items[item]) for item in routes}
        self._close_finished(routes, assertions)
        reworded = self._follow_edits(new)
        if log.is_session:
            draft.attempt(update_timeline(draft, log), log.file.path)
        for item in sorted(routes, key=lambda item: _rank(routes[item])):
            if item not in reworded and not self._end_named_entry(item, routes[item]):
                moved = moved_deadline(draft, assertions[item], log, routes[item])
                self._file(item, moved or routes[item])
        for item, routed in routes.items():
            draft.attempt(take_back(draft, log, item), log.file.path)
            draft.attempt(cast_doubts(draft, log, item, routed, assertions[item]), log.file.path)
        self._follow_details(new)
        if log.came_by_tool(new):
            draft.apply(changes_by_agent(draft, draft.new_receipts[recorded:]))
        if self._explains:
            self._explain_barred()
        if not log.is_old:
            draft.apply_each(make_room(draft))
        elif new:
            draft.apply([Record(Happened.TOO_OLD, log.id)])

    def finish(self) -> list[Decision]:
        """Record how far the log has been filed, and return the decisions by line."""
        draft, log = self._draft, self._log
        waits = self._postponed or not (log.is_old or draft.can_write(Place.SHORT_TERM))
        done = [item for item in log.item_ids() if item not in self._postponed]
        receipt = replace(log.receipt, digest="" if waits else log.file.digest).with_items(done)
        if draft.ledger.log(log.id) != receipt:
            draft.apply([Cite(receipt)])
        if not waits:
            draft.ws.files.mark_filed(log.file.path)
        return sorted(self._decisions, key=lambda decision: decision.line)

    def _file(self, item: str, routed: Route) -> None:
        """Make a statement of a routed item, place it, and apply the operations."""
        draft, log = self._draft, self._log
        taken = self._places_taken  # counted before this item is in memory
        if self._is_too_old(routed):
            return self._explain(item, "the log is too old for short-term memory")
        statement = log.statement(item, routed)
        if statement is None:
            return self._explain(item, routed.reason)
        statement = with_own_id(draft, statement)
        if reason := self._reason_to_skip(statement):
            return self._explain(item, reason)
        approved = log.is_by_request and draft.ws.settings.promotion == "auto"
        placed = placement(draft, statement, approved=approved)
        try:
            draft.apply(placed.operations)
        except RefusedError as error:
            return self._note_refusal(item, error)
        self._add_twin(statement)
        if placed.outcome is Outcome.FILED and (filed := draft.get(statement.entry.id)):
            draft.attempt(merge_retelling(draft, log, filed), log.file.path)
        if placed.outcome is Outcome.FILED and _is_limited(statement.entry):
            taken[statement.entry.target.section] += 1
        reason = "; ".join(filter(None, (routed.reason, placed.outcome, placed.named)))
        if placed.outcome.stays_in_log:
            return self._explain(item, reason)
        return self._explain_filed(statement, reason, placed.named)

    def _is_worth_routing(self, item: str) -> bool:
        """Tell whether an item has a chance. Of an old log, only what lasts can be filed."""
        log = self._log
        if not log.is_old or log.project or self._explains:
            return True
        return may_be_durable(log.items[item])

    def _close_finished(
        self, routes: dict[str, Route], assertions: dict[str, Assertion | None]
    ) -> None:
        """Close what the items finish: in the log's project, or else in the one each names.

        Whatever the user plainly states may finish a to-do, under any heading.
        """
        by_project: dict[str | None, list[str]] = {}
        for item, routed in routes.items():
            said = assertions[item]
            is_users_news = said and said.by_user and not (routed.due or routed.forgets)
            if routed.reports_done or is_users_news:
                report = said.text if said and said.by_user else routed.text
                self._reports[self._log.items[item].line] = report
                by_project.setdefault(self._log.project or routed.project, []).append(report)
        for project, texts in by_project.items():
            self._draft.apply_each(close_finished(self._draft, texts, self._log.day, project))

    def _follow_edits(self, new: list[str]) -> set[str]:
        """Follow the items that were reworded or cut, and return the new ones that only reword."""
        draft, log = self._draft, self._log
        if log.items.keys() >= set(log.receipt.item_ids):
            return set()
        earlier = set(draft.ledger.items_of(log.id))
        for change in revision.follow_edits(draft, log, new):
            draft.attempt(change, log.file.path)
        return {receipt.item for receipt in draft.ledger.items_of(log.id) if receipt not in earlier}

    def _follow_details(self, new: list[str]) -> None:
        """File or complete the statements to which a later save has added lines."""
        draft, log = self._draft, self._log
        for item in revision.grown_items(log, new):
            if draft.ledger.item(log.id, item):
                draft.attempt(revision.follow_details(draft, log, item), log.file.path)
            else:
                self._file(item, log.route(item))

    def _end_named_entry(self, item: str, routed: Route) -> bool:
        """Close or forget what an item names, and tell whether that is all that it says."""
        if routed.effect in (Effect.CLOSES, Effect.FORGETS):
            self._end(item, routed, routed.effect, routed.named)
            return True
        if routed.forgets is None:
            return False
        meant = meant_entries(self._draft, routed.forgets, self._log, routed.project)
        if len(meant) == 1:
            self._end(item, routed, Effect.FORGETS, meant[0].id)
        elif meant:
            self._draft.apply(objections(meant))
            self._explain(item, "it fits several entries, so the next report asks", proposed=True)
        elif routed.forgets.is_sure:
            self._explain(item, "it asks to forget something that is not in memory")
        return routed.target is None if routed.forgets.is_sure else bool(meant)

    def _end(self, item: str, routed: Route, effect: Effect, named: str) -> None:
        draft, old = self._draft, self._draft.get(named)
        if old and not draft.can_write(old.target.place, old.target.project):
            self._postponed.add(item)
            return self._explain(item, _WAITS)
        operations, result = ending(draft, self._log, routed, effect, named)
        try:
            draft.apply(operations)
        except RefusedError as error:
            return self._note_refusal(item, error)
        retired = named if old and not draft.get(named) else None
        return self._explain(item, result, retired=retired, proposed=result is Consequence.PROPOSED)

    def _add_twin(self, statement: Statement) -> None:
        """Give a filed deadline its twin among the project's To-dos."""
        draft, filed = self._draft, self._draft.get(statement.entry.id)
        twin = replace(statement, entry=filed).twin() if filed else None
        if twin and draft.can_write(Place.PROJECT, statement.project):
            draft.attempt(placement(draft, twin, approved=True).operations, self._log.file.path)

    def _is_too_old(self, routed: Route) -> bool:
        short_lived = routed.target is not None and routed.target.place is Place.SHORT_TERM
        still_due = routed.due is not None and routed.due >= self._draft.today
        return self._log.is_old and short_lived and not still_due

    def _reason_to_skip(self, statement: Statement) -> str | None:
        """Say why a statement stays in its log whatever memory holds, or None if it need not."""
        draft, entry, item = self._draft, statement.entry, statement.receipt.item
        if not draft.can_write(entry.target.place, entry.target.project):
            self._postponed.add(item)
            return _WAITS
        if self._log.is_by_request or statement.is_firm or statement.tags.effect:
            return None
        line = self._log.items[item].line
        later_reports = (report for number, report in self._reports.items() if number > line)
        if is_task(entry) and is_finished(entry.text, later_reports):
            return "the log reports it as done further down"
        if self._has_had_its_share(entry):
            return "this log has added its share to that section"
        if entry.target.place is Place.SHORT_TERM and is_paraphrased(draft, entry):
            return "a hand-written line covers it"
        return None

    def _has_had_its_share(self, entry: Entry) -> bool:
        limits, section = self._draft.ws.settings.short_term, entry.target.section
        shares = {
            Section.NEXT_STEPS: limits.steps_per_log,
            Section.TO_CONFIRM: limits.guesses_per_log,
            Section.IN_PROGRESS: limits.in_progress,
        }
        if section not in shares or not _is_limited(entry):
            return False
        return self._places_taken[section] >= shares[section]

    @cached_property
    def _places_taken(self) -> Counter[Section]:
        """Count the places that this log's lines hold, from earlier saves too."""
        entries = (self._draft.get(i.entry) for i in self._draft.ledger.items_of(self._log.id))
        return Counter(entry.target.section for entry in entries if entry and _is_limited(entry))

    def _note_refusal(self, item: str, error: RefusedError) -> None:
        message = f"Line {self._log.items[item].line} was not filed. {error}"
        self._draft.problems.append(Problem(self._log.file.path, message))
        self._explain(item, "the guard refuses it")

    def _explain(
        self, item: str, reason: str, *, retired: str | None = None, proposed: bool = False
    ) -> None:
        """Note why an item stays in its log."""
        if self._explains:
            source = self._log.items[item]
            decision = Decision(self._log.file.path, source.line, source.text, reason)
            self._decisions.append(replace(decision, retired=retired, proposed=proposed))

    def _explain_filed(self, statement: Statement, reason: str, result: Consequence | None) -> None:
        if not self._explains:
            return
        item, new, retired = statement.receipt.item, statement.entry, None
        receipt = self._draft.ledger.item(self._log.id, item)
        entry = receipt.entry if receipt and not receipt.proposed else None
        if result is Consequence.REPLACED:
            new = self._draft.get(entry or "") or new  # it may have taken the old one's place
            retired = statement.tags.entry
        where = (self._log.file.path, self._log.items[item].line)
        decision = Decision(*where, new.text, reason, new.target, new.trust, entry, retired)
        self._decisions.append(replace(decision, proposed=result is Consequence.PROPOSED))

    def _explain_barred(self) -> None:
        for block in self._log.document.blocks:
            if block.barred:
                reason = f"barred by the guard: {block.barred.replace('_', '-')}"
                self._decisions.append(Decision(self._log.file.path, block.line, "", reason))


def _rank(routed: Route) -> int:
    """Order a log's items: statements, guesses about the user, other guesses, changes by ID.

    So the best guesses get the few places, and an ID finds what a line further up has filed.
    """
    if routed.effect:
        return 3
    if routed.trust is not Trust.F0:
        return 0
    return 1 if routed.about_user else 2


def _is_limited(entry: Entry) -> bool:
    """Tell whether a log's share applies. It never does to the user's deadlines and decisions."""
    return not is_users(entry) or (is_task(entry) and not entry.due)
