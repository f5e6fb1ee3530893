"""Ask whether lines are true: proposals, guesses, promotions, corrections and spot checks."""

from collections.abc import Iterator
from datetime import date
from random import Random

from msgspec.structs import replace

from hippod.base.model import Place, Section, Trust
from hippod.markdown.outline import heading_text
from hippod.memory.forgetting import earns_f2
from hippod.memory.operations import Cite, Operation, Record
from hippod.memory.placing import placement
from hippod.memory.sources import sightings
from hippod.memory.statements import reread
from hippod.memory.view import Memory, is_guess, is_task
from hippod.review.checks import Check, Question, Survey, is_monthly
from hippod.vault.receipts import Happened, ItemReceipt

_EVIDENCE_DAYS = 4  # shown with a promotion


def _proposals(survey: Survey) -> Iterator[Question]:
    """Ask about each statement that filing has only proposed, once for all of its repeats."""
    memory, layout = survey.memory, survey.ws.layout
    by_statement = {receipt.digest: receipt for receipt in memory.ledger.proposed_items()}
    for receipt in by_statement.values():
        if statement := reread(memory, receipt):
            target = statement.entry.target
            heading = heading_text(target.place, target.section, layout.language)
            entry = replace(statement.entry, path=layout.places[target.place])
            yield Question(FILING, (entry,), heading, data=(receipt.log, receipt.item))


def _file_or_decline(memory: Memory, question: Question, choice: str) -> Iterator[Operation]:
    """Decide on a proposed statement, and with it on each of its repeats."""
    receipt = memory.ledger.item(*question.data)
    statement = reread(memory, receipt) if receipt else None
    if statement is None:
        return
    repeats = [r for r in memory.ledger.items_saying(statement.receipt.digest) if r.proposed]
    if choice == "file":
        yield from placement(memory, statement, approved=True).operations
        if filed := memory.ledger.item(*question.data):
            yield from (Cite(replace(r, entry=filed.entry, proposed=False)) for r in repeats)
    else:
        for repeat in repeats:
            yield Cite(ItemReceipt(repeat.log, repeat.item, repeat.entry, repeat.digest))
            yield Record(Happened.DECLINED, repeat.entry)


FILING = Check("filing", _proposals, ("file", "skip"), _file_or_decline, rank=80, kind="promotion")


def _draw_spot_checks(survey: Survey) -> Iterator[Operation]:
    """Draw a few long confirmed entries to ask about, in the first review of each month."""
    memory = survey.memory
    drawn_on = {event.day for event in memory.ledger.events(Happened.MONTHLY)}
    if memory.today in drawn_on or not is_monthly(memory):
        return
    yield Record(Happened.MONTHLY)
    facts = [entry.id for entry in survey.entries() if entry.trust is Trust.F2]
    count = min(survey.ws.settings.review.spot_checks, len(facts))
    # Seeded by the month, so that a dry run shows the same ones.
    for entry_id in Random(f"{memory.today:%Y-%m}").sample(facts, count):
        yield Record(Happened.SPOT_CHECK, entry_id)


def _spot_checks(survey: Survey) -> Iterator[Question]:
    events = survey.memory.ledger.events(Happened.SPOT_CHECK)
    drawn = {event.entry: event.day for event in events if event.day <= survey.day}
    for entry in survey.entries():
        if entry.id in drawn and entry.trust is Trust.F2:
            yield Question(SPOT_CHECK, (entry,), salt=str(drawn[entry.id]))


SPOT_CHECK = Check("spot_check", _spot_checks, ("true", "retire"), rank=90, tidy=_draw_spot_checks)


def _guesses_among_facts(survey: Survey) -> Iterator[Question]:
    for entry in survey.entries():
        if entry.trust is Trust.F0 and entry.target.section is not Section.TO_CONFIRM:
            yield Question(GUESS_AMONG_FACTS, (entry,))


GUESS_AMONG_FACTS = Check(
    "guess_in_long_term",
    _guesses_among_facts,
    ("confirm", "demote", "keep"),
    rank=100,
    kind="f0_in_long_term",
    one_per_entry=True,
)


def _repeated_guesses(survey: Survey) -> Iterator[Question]:
    for entry in filter(is_guess, survey.entries()):
        days = sightings(survey.ws, entry)
        if len(days) > 1 or survey.memory.ledger.latest(entry.id, Happened.AFFIRMED):
            yield Question(PROMOTION_TO_F1, (entry,), _evidence(days))


PROMOTION_TO_F1 = Check(
    "promotion_f1",
    _repeated_guesses,
    ("confirm", "keep"),
    rank=110,
    kind="promotion",
    one_per_entry=True,
)


def _proven_facts(survey: Survey) -> Iterator[Question]:
    for entry in survey.entries():
        lasting = entry.target.place is not Place.SHORT_TERM and not is_task(entry)
        if lasting and entry.trust is Trust.F1 and not entry.disputed:
            days = sightings(survey.ws, entry)
            if earns_f2(days, survey.ws.settings.review):
                yield Question(PROMOTION_TO_F2, (entry,), _evidence(days))


PROMOTION_TO_F2 = Check(
    "promotion_f2",
    _proven_facts,
    ("confirm", "keep"),
    rank=230,
    kind="promotion",
    one_per_entry=True,
)


def _undated_facts(survey: Survey) -> Iterator[Question]:
    for entry in survey.entries():
        is_fact = entry.target.place is Place.LONG_TERM and entry.trust is not Trust.F0
        if is_fact and entry.day is None:
            yield Question(UNDATED, (entry,))


UNDATED = Check("undated", _undated_facts, ("date", "retire", "keep"), rank=240, one_per_entry=True)


def _evidence(days: list[date]) -> str:
    return ", ".join(str(day) for day in sorted(set(days))[-_EVIDENCE_DAYS:])


def _objections(survey: Survey) -> Iterator[Question]:
    """Ask about the lines that a conversation wanted gone, and that only the user may remove."""
    memory = survey.memory
    latest = {event.entry: event for event in memory.ledger.events(Happened.OBJECTED)}
    for event in latest.values():
        entry, successor = memory.get(event.entry), memory.get(event.successor)
        if entry is None or entry.barred:
            continue
        if not event.successor:
            yield Question(OBJECTION, (entry,), salt=str(event.day))
        elif successor and not successor.barred:
            yield Question(REPLACEMENT, (entry, successor), salt=str(event.day))


def _to_forget(survey: Survey) -> Iterator[Question]:
    return (question for question in _objections(survey) if question.check is OBJECTION)


def _to_replace(survey: Survey) -> Iterator[Question]:
    return (question for question in _objections(survey) if question.check is REPLACEMENT)


REPLACEMENT: Check = Check(
    "replace", _to_replace, ("first", "second", "both"), rank=30, kind="conflict"
)
OBJECTION: Check = Check("forget", _to_forget, ("retire", "keep"), rank=40, one_per_entry=True)
