"""Consolidate the logs that have changed."""

import msgspec
from msgspec.structs import replace

from hippod.actions.core.draft import Draft
from hippod.actions.filing import recognition, room
from hippod.actions.filing.admission import Admission, Decision
from hippod.actions.filing.closing import close_finished
from hippod.actions.filing.revision import follow_edits
from hippod.actions.filing.statement import ReadLog
from hippod.actions.filing.timeline import update_timeline
from hippod.errors import HippodError, internal_error
from hippod.markdown.blocks import Document
from hippod.model import Place, Problem
from hippod.rules.routing.route import may_be_durable
from hippod.search.files import CachedFile, path_key
from hippod.vault.receipts import LogReceipt

_RULE_FAULTS = (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)


def consolidate(draft: Draft, *, explain: bool = False) -> list[Decision]:
    """With `explain`, items that are plainly not for memory get a decision too."""
    files = draft.ws.files
    waiting = files.waiting()
    already_filed = recognition.filed_before_receipts_were_lost(draft, waiting) if waiting else ()
    decisions: list[Decision] = []
    for file in draft.ws.progress("Filing", waiting):
        try:
            decisions += _consolidate_log(draft, file, explain, file.path in already_filed)
        except (HippodError, *_RULE_FAULTS) as error:
            # A log that trips a rule must not keep all the others out of memory.
            cause = str(error) if isinstance(error, HippodError) else internal_error(error)
            draft.problems.append(Problem(file.path, f"It could not be filed. {cause}"))
    room.make_room(draft)
    return decisions


def _consolidate_log(
    draft: Draft, file: CachedFile, explain: bool, record_only: bool
) -> list[Decision]:
    files, known = draft.ws.files, draft.ledger.log_at(path_key(file.path))
    unchanged = known is not None and known.digest == file.digest
    document = None if unchanged else _cached_document(draft, file)
    if document is None or not document.blocks:  # empty, as in mid-save, is unknown, not cut
        files.mark_consolidated(file.path)
        return []
    log = ReadLog(draft, file, document, known)
    known = known or _first_receipt(draft, log)
    admission = Admission(draft, log, explain)
    if not record_only:
        _file_changes(draft, log, known, admission)
    waits = admission.postponed or not (log.is_old or draft.can_write(Place.SHORT_TERM))
    done = " ".join(item for item in log.items if item not in admission.postponed)
    receipt = replace(known, digest="" if waits else file.digest, items=done)
    if draft.ledger.log(log.id) != receipt:
        draft.ledger.record(receipt)
    if not waits:
        files.mark_consolidated(file.path)
    return sorted(admission.decisions, key=lambda decision: decision.line)


def _cached_document(draft: Draft, file: CachedFile) -> Document:
    return msgspec.msgpack.decode(draft.ws.files.content(file.path) or b"", type=Document)


def _first_receipt(draft: Draft, log: ReadLog) -> LogReceipt:
    """For a path without one: a new log, or a renamed or copied one."""
    known = recognition.recognise(draft, log)
    renamed = draft.ledger.log(known.log) is not None
    log.identify(known)
    draft.ledger.record(known)  # links to the log are worked out from it
    if renamed:
        recognition.repair_links(draft, log.id)
    return known


def _file_changes(draft: Draft, log: ReadLog, known: LogReceipt, admission: Admission) -> None:
    before = set(known.items.split())
    new = [item for item in log.items if item not in before]
    only_durable = log.is_old and not log.project and not admission.explains
    wanted = (item for item in new if not only_durable or may_be_durable(log.items[item]))
    routes = {item: log.route(log.items[item]) for item in wanted}
    close_finished(draft, [r.text for r in routes.values() if r.reports_done], log.day)
    gone = before - log.items.keys()
    reworded = follow_edits(draft, log, new, known.items.split()) if gone else set()
    if not known.copy_of and not log.is_by_request:
        update_timeline(draft, log)
    admission.admit({item: routed for item, routed in routes.items() if item not in reworded})
    if not log.is_old:
        room.make_room(draft)
