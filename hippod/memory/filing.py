"""File one log: decide which of its items get into memory, and say why the others do not."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from hippod.base.model import (
    Place,
    Section,
    Target,
    Trust,
)
from hippod.extract.requests import Progress, read_progress
from hippod.extract.route import Route, may_be_durable
from hippod.extract.tags import Effect
from hippod.lang.dates import first_date
from hippod.lang.text import bare, fold
from hippod.markdown.blocks import Kind
from hippod.markdown.entries import Entry
from hippod.markdown.inline import find_links
from hippod.markdown.own_lines import is_prompt_comment
from hippod.match.relation import shared_content
from hippod.memory.draft import Draft
from hippod.memory.effects import (
    ending,
    full_placement,
    meant_entries,
    moved_deadline,
    named_changes,
    objections,
)
from hippod.memory.forgetting import make_room
from hippod.memory.operations import (
    Add,
    Operation,
    Record,
    Reword,
)
from hippod.memory.placing import Consequence, Outcome, close_finished, is_finished, placement
from hippod.memory.revision import follow_details, follow_edits, grown_items
from hippod.memory.statements import ReadLog, Statement, with_own_id
from hippod.memory.view import Memory, is_task, is_users
from hippod.vault.receipts import Happened, LogReceipt

# Shares of content words. In a section that the agent updated itself, little overlap is enough:
# a paraphrase beside its line is worse than a miss.
_ALIKE_IN_SECTION = 0.2
_ALIKE = 0.5


def update_timeline(memory: Memory, log: ReadLog) -> Iterator[Operation]:
    """Add the log's line once, and keep it in step with the log while nobody touches it."""
    entry = memory.get(log.timeline_id)
    if entry and memory.owns(entry):
        yield Reword(log.timeline().entry)
    elif not (entry or log.is_old or memory.ledger.history(log.timeline_id)):
        statement = log.timeline()
        covered = _on_timeline(statement.entry, memory.file(Place.SHORT_TERM).by_others())
        if memory.can_write(Place.SHORT_TERM) and not covered and not _adds_nothing(memory, log):
            yield Add(statement.entry, statement.receipt)


def _adds_nothing(memory: Memory, log: ReadLog) -> bool:
    """Tell whether a log holds captured prompts, and its day is on the Timeline already.

    Its line would only say that there was a conversation, which the agent's own log may describe.
    """
    comments = (block.text for block in log.document.blocks if block.kind is Kind.COMMENT)
    if not any(map(is_prompt_comment, comments)):
        return False
    entries = memory.file(Place.SHORT_TERM).entries()
    return any(e.target.section is Section.TIMELINE and e.day == log.day for e in entries)


def _on_timeline(entry: Entry, by_others: Sequence[Entry]) -> bool:
    lines = (other for other in by_others if other.target.section is Section.TIMELINE)
    return any(_covers(other, entry) for other in lines)


def paraphrases(entry: Entry, by_others: Sequence[Entry]) -> bool:
    """Tell whether someone has already written by hand what the entry says, in other words."""
    if not any(_covers(other, entry) for other in by_others):
        return False
    for other in by_others:
        if other.target.section is Section.TIMELINE or (other.day and not _covers(other, entry)):
            continue
        shared = shared_content(other.text, entry.text)
        beside = other.target.section is entry.target.section and not is_users(entry)
        if shared >= (_ALIKE_IN_SECTION if beside else _ALIKE):
            return bare(other.text) != bare(entry.text)  # the same words gain a source instead
    return False


def _covers(other: Entry, entry: Entry) -> bool:
    """Tell whether a line is about the entry's log, by its link or else by its date."""
    theirs, ours = _linked_names(other), _linked_names(entry)
    dated_links = any(first_date(name) for name in theirs)
    return bool(theirs & ours) or (other.day == entry.day and not dated_links)


def _linked_names(entry: Entry) -> set[str]:
    links = find_links(" ".join(entry.links))
    return {fold(link.note).rpartition("/")[2].removesuffix(".md") for link in links}


_WAITS = "its memory file cannot be changed now, so it waits"


class Decision(Struct, frozen=True):
    """What became of one item of a log, and why."""

    path: str
    line: int
    text: str
    reason: str
    target: Target | None = None  # None if it stays in the log
    trust: Trust | None = None
    entry: str | None = None
    retired: str | None = None  # the entry that it took out of memory
    proposed: bool = False  # it would take one out, and the next report asks the user


class LogFiling:
    """Files the new items of one log, and notes why the others stay in it."""

    def __init__(self, draft: Draft, log: ReadLog, explains: bool) -> None:
        self._draft = draft
        self._log = log
        self._explains = explains
        self._reports: dict[int, str] = {}  # of finished work, by line
        self.decisions: list[Decision] = []
        self.postponed: set[str] = set()  # items whose memory file cannot be changed now

    def file_changes(self, known: LogReceipt) -> None:
        """Bring memory in step with the log, which was last filed as `known` records."""
        draft, log = self._draft, self._log
        new = list(Counter(log.item_ids()) - Counter(known.item_ids))
        routes, recorded = self._routes(new), len(draft.new_receipts)
        told = {item: read_progress(log.items[item]) for item in routes}
        self._close_finished(routes, told)
        reworded = self._follow_edits(new, known.item_ids)
        if not (known.copy_of or log.is_by_request or log.is_companion):
            draft.attempt(update_timeline(draft, log), log.file.path)
        for item in sorted(routes, key=lambda item: _rank(routes[item])):
            if item not in reworded and not self._ends_an_entry(item, routes[item]):
                moved = moved_deadline(draft, told[item], log, routes[item])
                self._file(item, moved or routes[item])
        self._follow_details(new)
        if log.came_by_tool(new):
            draft.apply(named_changes(draft, draft.new_receipts[recorded:]))
        if self._explains:
            self._explain_barred()
        if not log.is_old:
            draft.apply_each(make_room(draft))
        elif new:
            draft.apply([Record(Happened.TOO_OLD, log.id)])

    def _follow_details(self, new: list[str]) -> None:
        """File or complete the statements to which a later save has added lines."""
        draft, log = self._draft, self._log
        for item in grown_items(log, new):
            if draft.ledger.item(log.id, item):
                draft.attempt(follow_details(draft, log, item), log.file.path)
            else:
                self._file(item, log.route(log.items[item]))

    def _routes(self, items: list[str]) -> dict[str, Route]:
        """Route the items, sparing the work for those of an old log that cannot last."""
        log = self._log
        if log.is_old and not log.project and not self._explains:
            items = [item for item in items if may_be_durable(log.items[item])]
        return {item: log.route(log.items[item]) for item in items}

    def _close_finished(self, routes: dict[str, Route], told: dict[str, Progress | None]) -> None:
        """Close what the items finish: in the log's project, or else in the one each names.

        Whatever the user plainly states may finish a to-do, under any heading.
        """
        by_project: dict[str | None, list[str]] = {}
        for item, routed in routes.items():
            said = told[item]
            is_users_news = said and said.by_user and not (routed.due or routed.forgets)
            if routed.reports_done or is_users_news:
                report = said.text if said and said.by_user else routed.text
                self._reports[self._log.items[item].line] = report
                by_project.setdefault(self._log.project or routed.project, []).append(report)
        for project, texts in by_project.items():
            self._draft.apply_each(close_finished(self._draft, texts, self._log.day, project))

    def _follow_edits(self, new: list[str], before: list[str]) -> set[str]:
        """Follow the items that were reworded or cut, and return the new ones that only reword."""
        draft, log = self._draft, self._log
        if log.items.keys() >= set(before):
            return set()
        earlier = set(draft.ledger.items_of(log.id))
        for change in follow_edits(draft, log, new, before):
            draft.attempt(change, log.file.path)
        return {receipt.item for receipt in draft.ledger.items_of(log.id) if receipt not in earlier}

    def _ends_an_entry(self, item: str, routed: Route) -> bool:
        """Close or forget what an item names, and tell whether that is all that it says."""
        if routed.effect in (Effect.CLOSES, Effect.FORGETS):
            self._end(item, routed, routed.effect, routed.named)
            return True
        if routed.forgets is None:
            return False
        draft, log = self._draft, self._log
        meant = meant_entries(draft, routed.forgets, log, routed.project)
        if len(meant) == 1:
            self._end(item, routed, Effect.FORGETS, meant[0].id)
        elif meant:
            draft.apply(objections(meant))
            self._leave(item, "it fits several entries, so the next report asks", proposed=True)
        elif routed.forgets.is_sure:
            self._leave(item, "it asks to forget something that is not in memory")
        return routed.target is None if routed.forgets.is_sure else bool(meant)

    def _end(self, item: str, routed: Route, effect: Effect, named: str) -> None:
        draft, log = self._draft, self._log
        by_user = routed.trust is not None or routed.forgets is not None
        old = draft.get(named)
        if old and not draft.can_write(old.target.place, old.target.project):
            self.postponed.add(item)
            return self._leave(item, _WAITS)
        operations, result = ending(draft, log, effect, named, routed.project, by_user=by_user)
        if not draft.attempt(operations, log.file.path, log.items[item].line):
            return self._leave(item, "the guard refuses it")
        retired = named if old and not draft.get(named) else None
        return self._leave(item, result, retired=retired, proposed=result is Consequence.PROPOSED)

    def _file(self, item: str, routed: Route) -> None:
        draft, log, taken = self._draft, self._log, self._taken
        statement = log.statement(item, routed)
        if self._is_too_old(routed):
            return self._leave(item, "the log is too old for short-term memory")
        if statement is None:
            return self._leave(item, routed.reason)
        statement = with_own_id(draft, statement)
        if refusal := self._refusal(statement):
            return self._leave(item, refusal)
        approved = log.is_by_request and draft.ws.settings.promotion == "auto"
        placed = full_placement(draft, statement, approved=approved)
        if not draft.attempt(placed.operations, log.file.path, log.items[item].line):
            return self._leave(item, "the guard refuses it")
        self._update_project(statement)
        if placed.outcome is Outcome.FILED and _is_limited(statement.entry):
            taken[statement.entry.target.section] += 1
        reason = "; ".join(filter(None, (routed.reason, placed.outcome, placed.named)))
        if placed.outcome.stays_in_log:
            return self._leave(item, reason)
        return self._explain_placed(statement, reason, placed.named)

    def _update_project(self, statement: Statement) -> None:
        """Give a filed deadline its twin among the project's To-dos."""
        draft, filed = self._draft, self._draft.get(statement.entry.id)
        if (
            filed
            and (twin := dataclasses.replace(statement, entry=filed).twin())
            and draft.can_write(Place.PROJECT, statement.project)
        ):
            draft.attempt(placement(draft, twin, approved=True).operations, self._log.file.path)

    def _is_too_old(self, routed: Route) -> bool:
        short_lived = routed.target is not None and routed.target.place is Place.SHORT_TERM
        still_due = routed.due is not None and routed.due >= self._draft.today
        return self._log.is_old and short_lived and not still_due

    def _refusal(self, statement: Statement) -> str | None:
        draft, entry, item = self._draft, statement.entry, statement.receipt.item
        if not draft.can_write(entry.target.place, entry.target.project):
            self.postponed.add(item)
            return _WAITS
        if self._log.is_by_request or statement.is_firm or statement.tags.effect:
            return None
        if is_task(entry) and self._is_ticked_further_down(item, entry.text):
            return "the log reports it as done further down"
        if self._has_had_its_share(entry):
            return "this log has added its share to that section"
        short_term = draft.file(Place.SHORT_TERM)
        if entry.target.place is Place.SHORT_TERM and paraphrases(entry, short_term.by_others()):
            return "a hand-written line covers it"
        return None

    def _is_ticked_further_down(self, item: str, task: str) -> bool:
        line = self._log.items[item].line
        return is_finished(task, (report for n, report in self._reports.items() if n > line))

    def _has_had_its_share(self, entry: Entry) -> bool:
        limits = self._draft.ws.settings.short_term
        share = {
            Section.NEXT_STEPS: limits.steps_per_log,
            Section.TO_CONFIRM: limits.guesses_per_log,
            Section.IN_PROGRESS: limits.in_progress,
        }.get(entry.target.section)
        return (
            share is not None and _is_limited(entry) and self._taken[entry.target.section] >= share
        )

    @cached_property
    def _taken(self) -> Counter[Section]:
        """Count the places that this log's lines hold, from earlier saves too."""
        entries = (self._draft.get(i.entry) for i in self._draft.ledger.items_of(self._log.id))
        return Counter(entry.target.section for entry in entries if entry and _is_limited(entry))

    def _leave(
        self, item: str, reason: str, *, retired: str | None = None, proposed: bool = False
    ) -> None:
        if self._explains:
            source = self._log.items[item]
            decision = Decision(self._log.file.path, source.line, source.text, reason)
            self.decisions.append(replace(decision, retired=retired, proposed=proposed))

    def _explain_placed(
        self, statement: Statement, reason: str, result: Consequence | None
    ) -> None:
        if not self._explains:
            return
        item, new = statement.receipt.item, statement.entry
        receipt = self._draft.ledger.item(self._log.id, item)
        entry = receipt.entry if receipt and not receipt.proposed else None
        if result is Consequence.REPLACED:
            new = self._draft.get(entry or "") or new  # it may have taken the old one's place
        retired = statement.tags.entry if result is Consequence.REPLACED else None
        where = (self._log.file.path, self._log.items[item].line)
        decision = Decision(*where, new.text, reason, new.target, new.trust, entry, retired)
        self.decisions.append(replace(decision, proposed=result is Consequence.PROPOSED))

    def _explain_barred(self) -> None:
        for block in self._log.document.blocks:
            if block.barred:
                reason = f"barred by the guard: {block.barred.replace('_', '-')}"
                self.decisions.append(Decision(self._log.file.path, block.line, "", reason))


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
