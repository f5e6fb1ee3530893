"""Point to the later words that seem to have overtaken an entry, and look them up again.

The receipts hold no text, so a doubt points to a sentence of a log. It ends when that sentence
goes or is taken back, when the entry is edited, said again or confirmed, and when the user says
that it holds.
"""

from collections.abc import Iterable, Iterator
from datetime import date

from msgspec import Struct

from hippod.lang.text import regex
from hippod.markdown.entries import Entry
from hippod.markdown.own_lines import without_frame
from hippod.memory.sources import likeness, log_file, sketch, statement_digest
from hippod.memory.workspace import Workspace
from hippod.search.passages import passage_texts
from hippod.vault.receipts import Event, Happened, Reason

_SENTENCE_BREAK = regex(r"(?<=[.!?])\s+|(?<=[。！？])")
_TAGS_OR_BOLD = regex(r"^(?:\[[^\[\]]{1,80}\] ?)+(?!\()|\*\*")
_DOUBTS = (Happened.DOUBTED, Happened.OVERTAKEN)
_ENDINGS = (Happened.UPHELD, Happened.SOURCE_ADDED, Happened.CONFIRMED, Happened.RESTORED)
_TAKEN_BACK = (Reason.ASKED, Reason.WITHDRAWN, Reason.UNDONE, Reason.VANISHED, Reason.PURGED)


class LaterWords(Struct, frozen=True):
    """These words cast doubt on an entry.

    They are one sentence of a `line` in the log at `path`, and the whole line decides their reach.
    `filed_as` is the entry that they have become, or the one that has taken its place since.
    """

    text: str
    line: str
    path: str
    day: date
    is_likely: bool
    filed_as: str


def pointer(entry: Entry, log: str, item: str, line: str, said: str) -> str:
    """Return what a receipt keeps of a doubt. `said` is the item's text, and `line` its block's."""
    sentence = max(_sentences(line), key=lambda found: likeness(sketch(found), sketch(said)))
    return f"{log} {item} {statement_digest(sentence)} {statement_digest(entry.text)}"


def later_words(ws: Workspace, entries: Iterable[Entry]) -> dict[str, LaterWords]:
    """Return by ID what casts doubt on each of the entries that are in doubt."""
    doubted = {event.entry for event in _all_doubts(ws)}
    found = {entry.id: words_against(ws, entry) for entry in entries if entry.id in doubted}
    return {key: words for key, words in found.items() if words}


def words_against(ws: Workspace, entry: Entry) -> LaterWords | None:
    """Return what casts doubt on an entry, if anything does."""
    event = ws.ledger.latest(entry.id, *_DOUBTS, *_ENDINGS)
    if event is None or event.what not in _DOUBTS:
        return None
    log, item, digest, wording = _parts(event)
    is_likely, file = event.what is Happened.OVERTAKEN, log_file(ws, log)
    if file is None or wording != statement_digest(entry.text):
        return None
    # A likely doubt marks its entry as disputed, so whatever clears that mark has settled it.
    if is_likely and not entry.disputed:
        return None
    receipt = ws.ledger.item(log, item)
    filed_as = _heir(ws, receipt.entry) if receipt and receipt.entry else ""
    if filed_as is None:
        return None
    for line in sorted(passage_texts(ws.db, file.path, flagged_too=False)):
        for sentence in _sentences(line):
            if statement_digest(sentence) == digest:
                day = file.day or event.day
                return LaterWords(sentence, line, file.path, day, is_likely, filed_as)
    return None


def doubts_cast_by(ws: Workspace, log: str) -> list[tuple[str, str]]:
    """Return each doubt that a log has ever cast, as the IDs of the item and of the entry."""
    return [(_parts(e)[1], e.entry) for e in _all_doubts(ws) if _parts(e)[0] == log]


def sentences_in(text: str) -> list[str]:
    """Split a text into its sentences, each with its closing mark."""
    return [sentence for sentence in _SENTENCE_BREAK.split(text) if sentence]


def _all_doubts(ws: Workspace) -> list[Event]:
    return [event for what in _DOUBTS for event in ws.ledger.events(what)]


def _parts(event: Event) -> list[str]:
    """Split what `pointer` has joined."""
    return [*event.other.split(), "", "", "", ""][:4]


def _heir(ws: Workspace, entry_id: str) -> str | None:
    """Follow an entry to the last one that took its place. None says that it was taken back."""
    seen = {entry_id}
    while fate := ws.ledger.fate(entry_id):
        if not fate.successor or fate.successor in seen:
            return None if fate.reason in _TAKEN_BACK and len(seen) == 1 else entry_id
        entry_id = fate.successor
        seen.add(entry_id)
    return entry_id


def _sentences(line: str) -> Iterator[str]:
    for sentence in _SENTENCE_BREAK.split(_TAGS_OR_BOLD.sub("", without_frame(line))):
        yield sentence.rstrip(".。")
