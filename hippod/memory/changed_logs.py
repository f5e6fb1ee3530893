"""File the logs that have changed, telling new ones from renamed or copied ones."""

import os
from collections.abc import Iterator

from msgspec.structs import replace

from hippod.base.errors import HippodError, internal_error
from hippod.base.model import (
    Place,
    Problem,
    is_hippod_id,
)
from hippod.cache import database
from hippod.cache.files import CachedFile, path_key
from hippod.lang.text import short_hash
from hippod.memory.draft import Draft
from hippod.memory.filing import Decision, LogFiling
from hippod.memory.forgetting import expiry, give_pages, make_room, replace_again
from hippod.memory.operations import Cite, Record, Relink, Restore
from hippod.memory.placing import same_entry
from hippod.memory.refiling import refile
from hippod.memory.sources import log_file, log_link
from hippod.memory.statements import ReadLog, differ
from hippod.memory.view import Memory
from hippod.vault.receipts import Cause, Happened, LogReceipt, Reason

# Each event in the receipts carries the day on which hippod believed it happened. One that lies
# after today was therefore recorded under a wrong clock, or it is today's clock that is wrong.
# So nothing here removes a line, and whatever was itself said after today is left alone.

_BY_THE_CALENDAR = (Reason.EXPIRED, Reason.STALE_GUESS)


def make_good(draft: Draft) -> None:
    """Bring back what expired too early, and have logs that seemed too old filed again."""
    if draft.is_whole():
        draft.apply_each(_expired_too_early(draft))
        for event in draft.ledger.events_after(draft.today, Happened.TOO_OLD):
            if draft.ledger.latest(event.entry, Happened.TOO_OLD, Happened.REOPENED) == event:
                _reopen(draft, event.entry)


def _expired_too_early(memory: Memory) -> Iterator[Restore]:
    for event in memory.ledger.events_after(memory.today, Happened.RETIRED):
        if event.reason not in _BY_THE_CALENDAR or memory.get(event.entry):
            continue
        is_last_word = memory.ledger.fate(event.entry) == event
        entry = memory.retired.get(event.entry) if is_last_word else None
        if entry is None or memory.is_misdated(entry.day):
            continue
        still_holds = expiry(entry, memory.today, memory.ws.settings.short_term) is None
        if still_holds and not same_entry(memory, entry):
            yield Restore(entry, Cause.WRONG_DATE)


def _reopen(draft: Draft, log: str) -> None:
    """Let the log wait again, with every item new that has not reached memory."""
    ws, known, file = draft.ws, draft.ledger.log(log), log_file(draft.ws, log)
    if known is None or file is None or draft.is_misdated(file.day):
        return
    document = ws.document(file.path)
    if document is None:
        return  # it is named among the problems, and the next pass tries again
    filed = [item for item in known.item_ids if draft.ledger.item(log, item)]
    waiting = replace(known, digest="", items=" ".join(filed))
    draft.apply([Cite(waiting), Record(Happened.REOPENED, log)])
    ws.files.put(file, document)


_SHARED_ITEMS = 0.7  # of a same-day log's items, for a new file to be a later version of it
_MIN_SHARED_ITEMS = 2  # one equal line is a repeat, not a copy
_REFILED = "refiled"  # in the cache, since a second look finds nothing and only costs time
_RULE_FAULTS = (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)


def file_changed_logs(draft: Draft, *, explain: bool = False) -> list[Decision]:
    """File every log that has changed. With `explain`, return a decision for each new item."""
    files = draft.ws.files
    draft.apply_each(replace_again(draft))
    make_good(draft)
    if not database.get_meta(draft.ws.db, _REFILED) and draft.is_whole():
        draft.apply_each(refile(draft))
        database.set_meta(draft.ws.db, _REFILED, "yes")
    # A log dated in the future goes first, so that it has the last word over none of the others.
    waiting = sorted(files.waiting(), key=lambda file: not draft.is_misdated(file.day))
    already_filed = _filed_before_receipts_were_lost(draft, waiting) if waiting else ()
    decisions: list[Decision] = []
    for file in draft.ws.progress("Filing", waiting):
        try:
            decisions += _file_log(draft, file, explain, file.path in already_filed)
        except (HippodError, *_RULE_FAULTS) as error:
            # A log that trips a rule must not keep all the others out of memory.
            cause = str(error) if isinstance(error, HippodError) else internal_error(error)
            draft.problems.append(Problem(file.path, f"It could not be filed. {cause}"))
    draft.apply_each(make_room(draft))
    draft.apply_each(give_pages(draft))
    return decisions


def _file_log(draft: Draft, file: CachedFile, explain: bool, record_only: bool) -> list[Decision]:
    files, known = draft.ws.files, draft.ledger.log_at(file.path)
    unchanged = known is not None and known.digest == file.digest
    document = None if unchanged else files.document(file.path)
    if document is None or not document.blocks:  # empty, as in mid-save, is unknown, not cut
        files.mark_filed(file.path)
        return []
    log = ReadLog(draft, file, document, known)
    known = known or _first_receipt(draft, log)
    filing = LogFiling(draft, log, explain)
    if not record_only:
        filing.file_changes(known)
    waits = filing.postponed or not (log.is_old or draft.can_write(Place.SHORT_TERM))
    done = " ".join(item for item in log.item_ids() if item not in filing.postponed)
    receipt = replace(known, digest="" if waits else file.digest, items=done)
    if draft.ledger.log(log.id) != receipt:
        draft.apply([Cite(receipt)])
    if not waits:
        files.mark_filed(file.path)
    return sorted(filing.decisions, key=lambda decision: decision.line)


def _first_receipt(draft: Draft, log: ReadLog) -> LogReceipt:
    """Record the first receipt of a path, which holds a new, a renamed or a copied log."""
    known = recognise(draft, log)
    renamed = draft.ledger.log(known.log) is not None
    log.identify(known)
    draft.apply([Cite(known)])  # links to the log are worked out from it
    if renamed:
        draft.apply_each(mend_links(draft, log.id))
    return known


def recognise(draft: Draft, log: ReadLog) -> LogReceipt:
    """Return the receipt that a log without one starts from, which may be another log's."""
    key = path_key(log.file.path)
    log_id = short_hash(key, log.file.digest, length=10) if draft.ledger.log(key) else key
    alike = [
        other
        for other in draft.ledger.logs_like(log.file.digest, log.day)
        if other.digest == log.file.digest or _shares_most_items(log, other)
    ]
    if moved := next((other for other in alike if not draft.ws.files.by_key(other.key)), None):
        return replace(moved, key=key)
    if alike := [other for other in alike if not _is_of_another_project(draft, other, log)]:
        return replace(alike[0], log=log_id, key=key, copy_of=alike[0].copy_of or alike[0].log)
    return LogReceipt(log_id, key, "", log.day)


def _is_of_another_project(memory: Memory, other: LogReceipt, log: ReadLog) -> bool:
    """Tell whether a log that reads the same was written for another project, so is no original."""
    file = memory.ws.files.by_key(other.key)
    document = memory.ws.document(file.path) if file and log.project else None
    if file is None or document is None:
        return False
    return differ(ReadLog(memory, file, document, other).project, log.project)


def mend_links(memory: Memory, log: str) -> Iterator[Relink]:
    """Point hippod's lines at a log's new name."""
    for item in memory.ledger.items_of(log):
        entry = memory.get(item.entry)
        is_own = entry and memory.owns(entry) and not entry.barred
        if entry and is_own and memory.relinked(entry).links != entry.links:
            yield Relink(entry.id)


def _filed_before_receipts_were_lost(draft: Draft, logs: list[CachedFile]) -> set[str]:
    """Return the logs that were filed before the receipts were lost.

    Filing them again could bring back what a person deleted.
    """
    ws = draft.ws
    if not draft.ledger.is_empty():
        return set()
    own = [entry for entry in draft.entries() if is_hippod_id(entry.id)]
    last_pass = ws.state().last_receipt_ns
    if not own and not last_pass:
        return set()
    newest = max((entry.day for entry in own if entry.day), default=None)
    linked = {link for entry in own for link in entry.links}

    def is_new(file: CachedFile) -> bool:
        saved_since = os.path.getmtime(ws.layout.locate(file.path)) * 1e9 > last_pass
        if not saved_since or log_link(ws.layout, file.path) in linked:
            return False
        return newest is None or (file.day or newest) >= newest

    return {file.path for file in logs if not is_new(file)}


def _shares_most_items(log: ReadLog, other: LogReceipt) -> bool:
    theirs = other.item_ids
    shared = sum(item in log.items for item in theirs)
    return shared >= max(_MIN_SHARED_ITEMS, _SHARED_ITEMS * len(theirs))
