"""Tell a new log from a renamed, copied or already consolidated one."""

import os

from msgspec.structs import replace

from hippod.actions.core.draft import Draft
from hippod.actions.core.sources import log_link
from hippod.actions.filing.statement import ReadLog
from hippod.search.files import CachedFile, path_key
from hippod.text import short_hash
from hippod.vault.receipts import Happened, LogReceipt

_SHARED_ITEMS = 0.7  # of a same-day log's items, for a new file to be a later version of it
_MIN_SHARED_ITEMS = 2  # one equal line is a repeat, not a copy


def recognise(draft: Draft, log: ReadLog) -> LogReceipt:
    """The receipt that a log without one starts from."""
    key = path_key(log.file.path)
    log_id = short_hash(key, log.file.digest, length=10) if draft.ledger.log(key) else key
    alike = [
        other
        for other in draft.ledger.logs_like(log.file.digest, log.day)
        if other.digest == log.file.digest or _shares_most_items(log, other)
    ]
    if moved := next((other for other in alike if not draft.ws.files.by_key(other.key)), None):
        return replace(moved, key=key)
    if alike:
        return replace(alike[0], log=log_id, key=key, copy_of=alike[0].copy_of or alike[0].log)
    return LogReceipt(log_id, key, "", log.day)


def repair_links(draft: Draft, log: str) -> None:
    for item in draft.ledger.items_of(log):
        entry = draft.get(item.entry)
        if entry and draft.owns(entry) and (mended := draft.relinked(entry)).links != entry.links:
            draft.rewrite(mended)
            draft.record(Happened.RELINKED, entry.id)


def filed_before_receipts_were_lost(draft: Draft, logs: list[CachedFile]) -> set[str]:
    """Without receipts, filing these again could bring back what a person deleted."""
    ws = draft.ws
    if not draft.ledger.is_empty():
        return set()
    own = [entry for entry in draft.entries() if entry.id.startswith("h-")]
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
    theirs = other.items.split()
    shared = sum(item in log.items for item in theirs)
    return shared >= max(_MIN_SHARED_ITEMS, _SHARED_ITEMS * len(theirs))
