"""Follow a filed log when its items are reworded or cut."""

from collections.abc import Iterable, Iterator
from datetime import date
from difflib import SequenceMatcher

from msgspec.structs import replace

from hippod.base.model import Place, is_hippod_id
from hippod.extract.tags import DETAIL
from hippod.markdown.entries import Entry
from hippod.match.relation import Relation, shared_content
from hippod.memory import identity
from hippod.memory.operations import Cite, Operation, Record, Retire, Reword
from hippod.memory.placing import relation_of
from hippod.memory.statements import TIMELINE_ITEM, ReadLog, Statement, item_of
from hippod.memory.view import Memory, is_durable, is_task, is_users
from hippod.vault.receipts import Happened, ItemReceipt, Reason

_MAX_PAIRS = 40_000  # past this, a log was replaced rather than edited
_SHARED_WORDS_WEIGHT = 0.7  # two thirds of the words in common make a rewording
_TYPO = 0.9  # the share of characters that a corrected line keeps


def follow_edits(
    memory: Memory, log: ReadLog, new_items: list[str], before: list[str]
) -> Iterator[Iterable[Operation]]:
    """Yield a change for each item that was reworded or cut. `before` is in the log's order."""
    gone = set(before) - log.items.keys()
    receipts = [
        receipt
        for receipt in memory.ledger.items_of(log.id)
        if receipt.entry and receipt.item != TIMELINE_ITEM and item_of(receipt) in gone
    ]
    old = {receipt.item: receipt for receipt in receipts if receipt.item == item_of(receipt)}
    alone = len(gone) == len(new_items) == 1
    saved_over = gone == set(before)
    scores = _scores(memory, log, new_items, old)
    pairs = identity.rewordings(scores, alone=alone)
    # A deleted entry has no words left to compare, so the place in the log has to stand in.
    unpaired = {}
    for item, earlier in _in_the_same_place(list(log.items), before) if scores else ():
        is_free = item not in pairs and earlier not in pairs.values()
        if is_free and (item, earlier) in scores and memory.get(old[earlier].entry) is None:
            unpaired[item, earlier] = scores[item, earlier]
    for item, earlier in (pairs | identity.rewordings(unpaired, alone=True)).items():
        statement = log.statement(item, log.route(log.items[item]))
        if statement is None or _is_another_matter(memory, old[earlier], statement, saved_over):
            continue
        if change := _follow(memory, old[earlier], statement):
            twin = statement.twin()
            for receipt in receipts:
                if twin and item_of(receipt) == earlier != receipt.item:
                    change += _follow(memory, receipt, twin)
            yield change
    for receipt in receipts:
        yield _withdraw(memory, receipt)


def grown_items(log: ReadLog, new_items: list[str]) -> list[str]:
    """Return the earlier items that have gained a detail, as a cause does when its fix is added."""
    new, grown, head = set(new_items), [], None
    for item_id, item in log.items.items():
        if item.note and item.note.text:
            head = None if item_id in new else item_id
        elif head and item_id in new and item.note and item.note.verdict is DETAIL:
            grown.append(head)
    return list(dict.fromkeys(grown))


def follow_details(memory: Memory, log: ReadLog, item: str) -> Iterator[Reword]:
    """Let an untouched entry say all that the log now says under its item."""
    receipt = memory.ledger.item(log.id, item)
    entry = memory.get(receipt.entry) if receipt else None
    if entry and _rests_on_this_log_alone(memory, entry):
        statement = log.statement(item, log.route(log.items[item]))
        if statement and statement.entry.target.section is entry.target.section:
            yield Reword(replace(entry, text=statement.entry.text))


def _in_the_same_place(items: list[str], before: list[str]) -> list[tuple[str, str]]:
    """Pair each new item with the old one in its place, counted from an unchanged neighbour."""
    runs = SequenceMatcher(None, items, before, autojunk=False).get_opcodes()
    changed = [
        (items[a:a_end], before[b:b_end]) for tag, a, a_end, b, b_end in runs if tag == "replace"
    ]
    return [pair for new, old in changed for pair in zip(new, old, strict=False)]


def _scores(
    memory: Memory, log: ReadLog, new_items: list[str], old: dict[str, ItemReceipt]
) -> dict[tuple[str, str], float]:
    scores = {}
    for item in new_items if 0 < len(new_items) * len(old) <= _MAX_PAIRS else ():
        text = log.items[item].text
        sketch = identity.sketch(text)
        for earlier, receipt in old.items():
            entry = memory.get(receipt.entry)
            words = _SHARED_WORDS_WEIGHT * shared_content(entry.text, text) if entry else 0
            scores[item, earlier] = max(identity.likeness(sketch, receipt.sketch), words)
    return scores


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
