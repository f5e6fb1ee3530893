"""Record and look up the later words that seem to have overtaken an entry.

The receipts hold no text, so a doubt points to a sentence of a log. It ends when that sentence
goes, when the entry is edited, said again or confirmed, and when the user says that it holds.
"""

from collections.abc import Iterable, Iterator
from datetime import date

from msgspec import Struct

from hippod.lang.text import regex
from hippod.markdown.entries import Entry
from hippod.markdown.own_lines import without_frame
from hippod.memory.operations import Record
from hippod.memory.sources import likeness, log_file, sketch, statement_digest
from hippod.memory.workspace import Workspace
from hippod.search.passages import passage_texts
from hippod.vault.receipts import Happened

_SENTENCE_BREAK = regex(r"(?<=[.!?])\s+|(?<=[。！？])")
_TAGS_OR_BOLD = regex(r"^(?:\[[^\[\]]{1,80}\] ?)+(?!\()|\*\*")
_DOUBTS = (Happened.DOUBTED, Happened.OVERTAKEN)
_ENDINGS = (Happened.UPHELD, Happened.SOURCE_ADDED, Happened.CONFIRMED, Happened.RESTORED)


class LaterWords(Struct, frozen=True):
    """These words of the log at `path` cast doubt on an entry. They may be `filed_as` another."""

    text: str
    path: str
    day: date
    is_likely: bool
    filed_as: str


def doubt(what: Happened, entry: Entry, log: str, item: str, line: str, said: str) -> Record:
    """Record the doubt that an item casts. `said` is its text, and `line` that of its block."""
    sentence = max(_sentences(line), key=lambda found: likeness(sketch(found), sketch(said)))
    where = f"{log} {item} {statement_digest(sentence)} {_wording(entry)}"
    return Record(what, entry.id, where)


def later_words(ws: Workspace, entries: Iterable[Entry]) -> dict[str, LaterWords]:
    """Return by ID what casts doubt on each of the entries that are in doubt."""
    doubted = {event.entry for what in _DOUBTS for event in ws.ledger.events(what)}
    found = {entry.id: words_against(ws, entry) for entry in entries if entry.id in doubted}
    return {key: words for key, words in found.items() if words}


def words_against(ws: Workspace, entry: Entry) -> LaterWords | None:
    """Return what casts doubt on an entry, if anything does."""
    event = ws.ledger.latest(entry.id, *_DOUBTS, *_ENDINGS)
    if event is None or event.what not in _DOUBTS:
        return None
    log, item, digest, wording = [*event.other.split(), "", "", "", ""][:4]
    is_likely, file = event.what is Happened.OVERTAKEN, log_file(ws, log)
    # A likely doubt marks its entry as disputed, so whatever clears that mark has settled it.
    if file is None or wording != _wording(entry) or (is_likely and not entry.disputed):
        return None
    receipt = ws.ledger.item(log, item)
    for line in sorted(passage_texts(ws.db, file.path)):
        for sentence in _sentences(line):
            if statement_digest(sentence) == digest:
                filed_as = receipt.entry if receipt else ""
                return LaterWords(sentence, file.path, file.day or event.day, is_likely, filed_as)
    return None


def _sentences(line: str) -> Iterator[str]:
    for sentence in _SENTENCE_BREAK.split(_TAGS_OR_BOLD.sub("", without_frame(line))):
        yield sentence.rstrip(".。")


def _wording(entry: Entry) -> str:
    return statement_digest(entry.text)
