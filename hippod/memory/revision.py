"""Revise what was filed earlier.

A log may since have been renamed, copied, reworded or cut. Or the filing itself needs mending,
because the clock was wrong, the receipts are lost, or the first release had no room for a line.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from difflib import SequenceMatcher
from functools import cache, partial

from msgspec.structs import replace

from hippod.base.model import Place, Section, is_hippod_id
from hippod.cache.files import CachedFile, path_key
from hippod.extract.tags import Verdict
from hippod.lang.text import short_hash
from hippod.markdown.entries import Entry
from hippod.match.relation import Relation, shared_content
from hippod.memory.comparing import differ, relation_of, same_entry
from hippod.memory.effects import is_finished
from hippod.memory.forgetting import expiry
from hippod.memory.operations import (
    Cite,
    Missed,
    Move,
    Operation,
    Record,
    Relink,
    Restore,
    Retire,
    Reword,
)
from hippod.memory.placing import placement
from hippod.memory.sources import likeness, log_file, log_link, sketch
from hippod.memory.statements import TIMELINE_ITEM, ReadLog, Statement, item_of, read_again, reread
from hippod.memory.view import Memory, is_durable, is_task, is_users, last_seen
from hippod.vault.receipts import Cause, Happened, ItemReceipt, LogReceipt, Reason

_SHARED_ITEMS = 0.7  # of a same-day log's items, for a new file to be a later version of it
_MIN_SHARED_ITEMS = 2  # one equal line is a repeat, not a copy
_MAX_PAIRS = 40_000  # past this, a log was replaced rather than edited
_SHARED_WORDS_WEIGHT = 0.7  # two thirds of the words in common make a rewording
_REWORDED = 0.45  # the likeness that makes a new item a rewording of one that has gone
_REWORDED_IF_ALONE = 0.2  # one item went and one came, which is evidence in itself
_TYPO = 0.9  # the share of characters that a corrected line keeps

_Pair = tuple[str, str]  # the IDs of a new item and of one that has gone
_Reports = tuple[str | None, list[str]]  # a log's project, and what it reports as done


def recognise(memory: Memory, log: ReadLog) -> LogReceipt:
    """Return the first receipt of a path, which holds a renamed, a copied or a new log."""
    key = path_key(log.file.path)
    log_id = short_hash(key, log.file.digest, length=10) if memory.ledger.log(key) else key
    candidates = memory.ledger.logs_like(log.file.digest, log.day)
    alike = [other for other in candidates if _is_version_of(log, other)]
    for other in alike:
        if not memory.ws.files.by_key(other.key):
            return replace(other, key=key)
    for other in alike:
        if not _is_of_another_project(memory, other, log):
            return replace(other, log=log_id, key=key, copy_of=other.copy_of or other.log)
    return LogReceipt(log_id, key, "", log.day)


def mend_links(memory: Memory, log: str) -> Iterator[Relink]:
    """Point hippod's lines at a log's new name."""
    for item in memory.ledger.items_of(log):
        entry = memory.get(item.entry)
        is_own = entry and memory.owns(entry) and not entry.barred
        if entry and is_own and memory.relinked(entry).links != entry.links:
            yield Relink(entry.id)


def _is_version_of(log: ReadLog, other: LogReceipt) -> bool:
    if other.digest == log.file.digest:
        return True
    shared = sum(item in log.items for item in other.item_ids)
    return shared >= max(_MIN_SHARED_ITEMS, _SHARED_ITEMS * len(other.item_ids))


def _is_of_another_project(memory: Memory, other: LogReceipt, log: ReadLog) -> bool:
    """Tell whether a log that reads the same was written for another project, so is no original."""
    theirs = read_again(memory, memory.ws.files.by_key(other.key), other) if log.project else None
    return theirs is not None and differ(theirs.project, log.project)


def follow_edits(
    memory: Memory, log: ReadLog, new_items: list[str]
) -> Iterator[Iterable[Operation]]:
    """Yield the operations for each item that was reworded or cut since the log was filed."""
    before = set(log.receipt.item_ids)
    gone = before - log.items.keys()
    receipts = [r for r in memory.ledger.items_of(log.id) if r.entry and item_of(r) in gone]
    old = {receipt.item: receipt for receipt in receipts if receipt.item in gone}
    twins = {item_of(receipt): receipt for receipt in receipts if receipt.item not in gone}
    is_alone, is_saved_over = len(gone) == len(new_items) == 1, gone == before
    for item, earlier in _rewordings(memory, log, new_items, old, is_alone).items():
        statement = log.statement(item, log.route(item))
        if statement is None or _is_another_matter(memory, old[earlier], statement, is_saved_over):
            continue
        if change := _follow(memory, old[earlier], statement):
            if earlier in twins and (twin := statement.twin()):
                change += _follow(memory, twins[earlier], twin)
            yield change
    for receipt in receipts:
        yield _withdraw(memory, receipt)


def grown_items(log: ReadLog, new_items: list[str]) -> list[str]:
    """Return the earlier items that have gained a detail, as a cause does when its fix is added."""
    new, grown, head = set(new_items), [], None
    for item_id, item in log.items.items():
        if item.full_text:
            head = None if item_id in new else item_id
        elif head and item_id in new and item.suggested is Verdict.DETAIL:
            grown.append(head)
    return list(dict.fromkeys(grown))


def follow_details(memory: Memory, log: ReadLog, item: str) -> Iterator[Reword]:
    """Let an untouched entry say all that the log now says under its item."""
    receipt = memory.ledger.item(log.id, item)
    entry = memory.get(receipt.entry) if receipt else None
    if entry and _rests_on_this_log_alone(memory, entry):
        statement = log.statement(item, log.route(item))
        if statement and statement.entry.target.section is entry.target.section:
            yield Reword(replace(entry, text=statement.entry.text))


def _rewordings(
    memory: Memory, log: ReadLog, new_items: list[str], old: dict[str, ItemReceipt], is_alone: bool
) -> dict[str, str]:
    """Pair each new item with the vanished one that it rewords, if there is one."""
    if not 0 < len(new_items) * len(old) <= _MAX_PAIRS:
        return {}
    scores = {}
    for item in new_items:
        text = log.items[item].text
        sketched = sketch(text)
        for earlier, receipt in old.items():
            entry = memory.get(receipt.entry)
            words = _SHARED_WORDS_WEIGHT * shared_content(entry.text, text) if entry else 0
            scores[item, earlier] = max(likeness(sketched, receipt.sketch), words)
    pairs = _best_pairs(scores, _REWORDED_IF_ALONE if is_alone else _REWORDED)
    # A deleted entry has no words left to compare, so the place in the log has to stand in.
    unpaired = {}
    for item, earlier in _in_the_same_place(list(log.items), log.receipt.item_ids):
        is_free = item not in pairs and earlier not in pairs.values()
        if is_free and (item, earlier) in scores and memory.get(old[earlier].entry) is None:
            unpaired[item, earlier] = scores[item, earlier]
    return pairs | _best_pairs(unpaired, _REWORDED_IF_ALONE)


def _best_pairs(scores: dict[_Pair, float], needed: float) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for (new, old), score in sorted(scores.items(), key=lambda pair: -pair[1]):
        if score >= needed and new not in pairs and old not in pairs.values():
            pairs[new] = old
    return pairs


def _in_the_same_place(items: list[str], before: list[str]) -> Iterator[_Pair]:
    """Pair each new item with the old one in its place, counted from an unchanged neighbour."""
    runs = SequenceMatcher(None, items, before, autojunk=False).get_opcodes()
    for change, start, end, old_start, old_end in runs:
        if change == "replace":
            yield from zip(items[start:end], before[old_start:old_end], strict=False)


def _is_another_matter(
    memory: Memory, old: ItemReceipt, statement: Statement, saved_over: bool
) -> bool:
    """Tell whether a new item only sounds like a line of the user's, and must not overwrite it.

    That is asked for an open deadline, and for any such line if no item of the log is left.
    """
    entry = memory.get(old.entry)
    if entry is None or not (_is_open_deadline(memory, entry) or (saved_over and is_users(entry))):
        return False
    is_typo = SequenceMatcher(None, entry.text, statement.entry.text).ratio() >= _TYPO
    return not is_typo and relation_of(entry, statement.entry) is Relation.DISTINCT


def _follow(memory: Memory, old: ItemReceipt, statement: Statement) -> list[Operation]:
    """Let an entry follow its item's new wording; nothing if that must be filed by itself."""
    entry, new = memory.get(old.entry), statement.entry
    cite = Cite(replace(statement.receipt, entry=old.entry))
    if old.proposed or not memory.can_write(new.target.place):
        return []
    if entry and _rests_on_this_log_alone(memory, entry):
        moves_up = is_durable(new.target.place) and not is_durable(entry.target.place)
        if moves_up and memory.ws.settings.promotion == "ask":
            return []
        done = entry.done if new.done is not None and entry.done else new.done
        return [Reword(replace(new, id=entry.id, done=done)), cite]
    if entry and memory.owns(entry) and len(memory.ledger.items_behind(entry.id)) > 1:
        return []
    return [cite]


def _rests_on_this_log_alone(memory: Memory, entry: Entry) -> bool:
    confirmed = memory.ledger.latest(entry.id, Happened.CONFIRMED)
    untouched = memory.owns(entry) and not entry.barred and not confirmed
    return untouched and len(memory.ledger.items_behind(entry.id)) == 1


def _withdraw(memory: Memory, receipt: ItemReceipt) -> Iterator[Operation]:
    """Take back what a cut item supported. The review asks about what may still hold."""
    entry = None if receipt.proposed else memory.get(receipt.entry)
    if entry is None and not receipt.proposed:
        return  # the receipt stays, as the mark of what was deleted
    yield Cite(ItemReceipt(receipt.log, receipt.item))
    if entry is None:
        return
    is_passing = entry.target.place is Place.SHORT_TERM or is_task(entry)
    if memory.ledger.items_behind(entry.id):
        if memory.owns(entry) and not entry.barred:
            yield Reword(memory.relinked(entry))
    elif memory.owns(entry) and is_passing and not _is_open_deadline(memory, entry):
        yield Retire(entry.id, Reason.CUT)
    elif is_hippod_id(entry.id):
        yield Record(Happened.SOURCE_CUT, entry.id)


def _is_open_deadline(memory: Memory, entry: Entry) -> bool:
    """Tell whether the user set this date and it still counts.

    Nobody can tell a cut line from one lost when another conversation saved over the log.
    """
    return is_users(entry) and not entry.done and (entry.due or date.min) >= memory.today


def undo_wrong_clock(memory: Memory) -> Iterator[Operation]:
    """Bring back what expired too early, and have logs that seemed too old filed again.

    An event that is dated after today was recorded under a wrong clock, or it is today's clock
    that is wrong. So this removes no line, and leaves alone whatever was itself said after today.
    """
    ledger = memory.ledger
    for event in ledger.events_after(memory.today, Happened.RETIRED):
        by_calendar = event.reason in (Reason.EXPIRED, Reason.STALE_GUESS)
        if not by_calendar or memory.get(event.entry) or ledger.fate(event.entry) != event:
            continue
        entry = memory.retired.get(event.entry)
        if entry is None or memory.is_misdated(entry.day):
            continue
        still_holds = expiry(entry, memory.today, memory.ws.settings.short_term) is None
        if still_holds and not same_entry(memory, entry):
            yield Restore(entry, Cause.WRONG_DATE)
    for event in ledger.events_after(memory.today, Happened.TOO_OLD):
        if ledger.latest(event.entry, Happened.TOO_OLD, Happened.REOPENED) == event:
            yield from _reopen(memory, event.entry)


def _reopen(memory: Memory, log: str) -> Iterator[Operation]:
    """Let the log wait again, with every item new that has not reached memory."""
    known, file = memory.ledger.log(log), log_file(memory.ws, log)
    if known is None or file is None or memory.is_misdated(file.day):
        return
    document = memory.ws.document(file.path)
    if document is None:
        return  # it is named among the problems, and the next pass tries again
    filed = [item for item in known.item_ids if memory.ledger.item(log, item)]
    yield Cite(replace(known, digest="").with_items(filed))
    yield Record(Happened.REOPENED, log)
    memory.ws.files.put(file, document)


def filed_before_receipts_were_lost(memory: Memory, logs: list[CachedFile]) -> set[str]:
    """Return the paths of those logs that were filed before the receipts were lost.

    Filing them again could bring back what a person deleted.
    """
    if not logs or not memory.ledger.is_empty():
        return set()
    layout, last_pass = memory.ws.layout, memory.ws.state().last_receipt_ns
    own = [entry for entry in memory.entries() if is_hippod_id(entry.id)]
    if not own and not last_pass:
        return set()
    newest = max((entry.day for entry in own if entry.day), default=date.min)
    linked = {link for entry in own for link in entry.links}
    filed = set()
    for file in logs:
        saved_since = os.path.getmtime(layout.locate(file.path)) * 1e9 > last_pass
        is_older = file.day is not None and file.day < newest
        if not saved_since or is_older or log_link(layout, file.path) in linked:
            filed.add(file.path)
    return filed


def refile(memory: Memory, since: date = date.min) -> Iterator[Operation]:
    """File under their projects the decisions and to-dos that the first release had no room for.

    It retired a full project's oldest decisions, and kept other decisions and the agent's to-dos
    in short-term memory, which soon pushed them out. What a person took out has another fate in
    the receipts, and stays out, as does what left before `since`.
    """
    if not memory.is_whole():
        return
    reports_in = cache(partial(_reports, memory))
    for entry_id in memory.ledger.filed_by_first_release():
        fate = memory.ledger.fate(entry_id)
        if fate is None or fate.reason not in (Reason.NO_ROOM, Reason.EXPIRED) or fate.day < since:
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
        is_work = entry.target.section in (Section.IN_PROGRESS, Section.NEXT_STEPS)
        if filed and not filed.project_key and is_work and memory.owns(entry):
            statement = _for_a_project(memory, entry.id)
            if statement and is_task(statement.entry) == is_task(entry):
                yield Move(entry.id, statement.entry.target)


def _is_long_forgotten(memory: Memory, entry: Entry) -> bool:
    age = memory.today - (last_seen(entry) or date.min)
    return is_task(entry) and age.days > memory.ws.settings.review.unused_days


def _was_finished(memory: Memory, task: Entry, reports: Callable[[CachedFile], _Reports]) -> bool:
    """Tell whether a log reported the task as done while it was out of memory."""
    for project, texts in map(reports, memory.ws.files.logs_between(str(task.day), str(date.max))):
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


def _reports(memory: Memory, file: CachedFile) -> _Reports:
    log = read_again(memory, file, memory.ledger.log_at(file.path))
    if log is None:
        return None, []
    return log.project, [routed.text for routed in map(log.route, log.items) if routed.reports_done]
