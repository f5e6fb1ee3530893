"""Know an entry beyond its line: its IDs, its logs, its record in the change log, and its use.

The receipts store the IDs and hashes that are made here, so their results must never change.
"""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from zlib import crc32

from msgspec import Struct
from msgspec.structs import replace

from hippod.base import storage
from hippod.base.errors import FileError
from hippod.base.model import EntryId, Target, hippod_id, is_hippod_id
from hippod.cache.files import CachedFile
from hippod.cache.ledger import Ledger
from hippod.lang.text import bare, regex, short_hash
from hippod.lang.words import CHINESE
from hippod.markdown.entries import Entry, line_digest
from hippod.markdown.inline import Link, find_links, link_to
from hippod.markdown.own_lines import read_changes
from hippod.memory.workspace import Workspace
from hippod.vault import listing
from hippod.vault.layout import Layout
from hippod.vault.receipts import Happened

REMEMBER_TOPIC = "remember"  # names the log to which `remember` adds
TWIN_SUFFIX = "+todo"  # ends the item ID in the receipt of a deadline's twin
_BINS = 32  # the length of a sketch
_SYMBOLS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
_EMPTY = "-"
# Long enough, and more than a date: no daily note or other file is likely to have that name.
_TELLING_NAME = regex(rf"(?![\d._-]{{0,10}}$).{{12}}|.*[{CHINESE}]{{5}}|[\d_-]{{10}}.")
_RECALLS_FILE = "recalls.json"


def item_id(day: date, text: str, done: bool) -> str:
    """Make an item's ID from its date and words alone, so that it survives moves and formatting."""
    return short_hash(day.isoformat(), bare(text), "done" if done else "")


def twin_id(entry_id: str) -> EntryId:
    """Return the ID of a deadline's second line, among its project's To-dos."""
    return hippod_id(short_hash(entry_id, TWIN_SUFFIX))


def heading_id(target: Target) -> str:
    """Return the ID by which the receipts know a subsection that hippod added to a project."""
    return "s-" + short_hash(bare(target.project or ""), target.section)


def project_key(project: str | None) -> str:
    """Return what stands for a project in the receipts, or for having none."""
    return short_hash(bare(project)) if project else "-"


def statement_digest(text: str) -> str:
    """Hash a text's words, to know the same statement in another log."""
    return short_hash(bare(text))


def sketch(text: str) -> str:
    """Make a MinHash of character triples, which is alike for alike texts and unreadable."""
    padded = f" {bare(text)} "
    smallest: dict[int, int] = {}
    for start in range(len(padded) - 2):
        value, slot = divmod(crc32(padded[start : start + 3].encode()), _BINS)
        smallest[slot] = min(value, smallest.get(slot, value))
    symbols = {slot: _SYMBOLS[value % len(_SYMBOLS)] for slot, value in smallest.items()}
    return "".join(symbols.get(slot, _EMPTY) for slot in range(_BINS))


def likeness(first: str, second: str) -> float:
    """Estimate how much of their wording two sketched texts share, from 0 to 1."""
    used = [a == b for a, b in zip(first, second, strict=False) if (a, b) != (_EMPTY, _EMPTY)]
    return sum(used) / len(used) if used else 0.0


def log_link(layout: Layout, path: str) -> str:
    """Write a link to a log, by its name alone if no other note is likely to have that name."""
    note = path[:-3] if path.lower().endswith(".md") else path
    folder, _, name = note.rpartition("/")
    return link_to(name if folder == layout.sessions and _TELLING_NAME.match(name) else note)


def log_file(ws: Workspace, log: str) -> CachedFile | None:
    """Find a log by its ID, wherever it is now. A copy stands in for one that is gone."""
    receipt = ws.ledger.log(log)
    if receipt and (file := ws.files.by_key(receipt.key)):
        return file
    copies = (ws.files.by_key(copy.key) for copy in ws.ledger.copies_of(log))
    return next(filter(None, copies), None)


def sources_of(ws: Workspace, entry: Entry) -> list[CachedFile]:
    """Return the entry's logs that still exist, oldest first, by its receipts and its links."""
    found = [log_file(ws, log) for log in ws.ledger.logs_behind(entry.id)]
    linked = {log_link(ws.layout, file.path) for file in found if file}
    others = " ".join(link for link in entry.links if link not in linked)
    found += [_linked_log(ws, link) for link in find_links(others)]
    unique = {file.path: file for file in found if file and file.day}
    return sorted(unique.values(), key=lambda file: (file.day or date.min, file.path))


def sightings(ws: Workspace, entry: Entry) -> list[date]:
    """Return the date of each of the entry's logs."""
    return [log.day for log in sources_of(ws, entry) if log.day]


def is_untouched(ledger: Ledger, entry: Entry) -> bool:
    """Tell whether the receipts know the entry's line as one that hippod wrote."""
    if not is_hippod_id(entry.id) or entry.has_children:
        return False
    return ledger.wrote(entry.id, line_digest(entry.raw))


def in_step(ledger: Ledger, first: Entry, twin: Entry) -> tuple[Entry, Entry]:
    """Return a deadline's two lines, each with the date and the tick that a person set in either.

    The line that was changed is the one that differs from what the two last had in common.
    """
    if (first.due, first.done) == (twin.due, twin.done):
        return first, twin
    followed = ledger.latest(first.id, Happened.FOLLOWED)
    day, _, tick = (followed.other if followed else "").partition(" ")
    dated = max((twin, first), key=lambda e: (str(e.due) != day, not is_untouched(ledger, e)))
    done = bool(first.done and twin.done) if tick else bool(first.done or twin.done)
    return replace(first, due=dated.due, done=done), replace(twin, due=dated.due, done=done)


def common_state(deadline: Entry) -> str:
    """Return what a receipt keeps of the date and the tick that a deadline's lines now share."""
    return f"{deadline.due} done" if deadline.done else str(deadline.due)


def _linked_log(ws: Workspace, link: Link) -> CachedFile | None:
    """Return the file that a link leads to, if the cache knows it."""
    note = link.note.removesuffix(".md") + ".md"
    file = ws.files.get(f"{ws.layout.sessions}/{note}") or ws.files.get(note)
    return file or next(iter(ws.files.named(note.rpartition("/")[2])), None)


class Retired:
    """This looks up retired entries in the change logs."""

    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._days: dict[date, dict[str, Entry]] = {}
        self._unsaved: dict[str, Entry] = {}

    def add(self, entry: Entry) -> None:
        """Note an entry whose line in the change log is not written yet."""
        self._unsaved[entry.id] = entry

    def get(self, entry_id: str) -> Entry | None:
        """Return an entry as it stood when it left, unless it was not kept or is now barred."""
        event = self._ws.ledger.latest(entry_id, Happened.RETIRED)
        entry = self._unsaved.get(entry_id)
        if entry is None and event:
            entry = self._of_day(event.day).get(entry_id)
        if not entry or entry.barred or not self._ws.gate.allows(entry.raw):
            return None
        return replace(entry, path=self._ws.layout.places[entry.target.place], line=0)

    def _of_day(self, day: date) -> dict[str, Entry]:
        if day not in self._days:
            self._days[day] = {}
            for path in listing.change_logs(self._ws.layout, day):
                with suppress(FileError):
                    self._days[day] |= read_changes(self._ws.text(path) or "")
        return self._days[day]


class Recalls(Struct):
    """This counts on how many `days`, and on which day `last`, each entry was recalled.

    A recall shows that an entry is of use. It is no source, and never goes into the vault. Nothing
    is known of the time before `since`, so no entry counts as unused for longer than that.
    """

    since: date
    days: dict[str, int] = {}
    last: dict[str, date] = {}


def recalls(ws: Workspace) -> Recalls:
    """Return the counts. If they were lost, counting begins today."""
    return storage.load(ws.folders.state / _RECALLS_FILE, Recalls) or Recalls(ws.today())


def note_recalled(ws: Workspace, entry_ids: Iterable[str] = ()) -> None:
    """Count these entries as recalled today. Without any, only begin to count.

    It takes no lock, so of two searches in the same instant one may go uncounted.
    """
    file, today = ws.folders.state / _RECALLS_FILE, ws.today()

    def count() -> None:
        with suppress(OSError):  # a count is not worth a failed search
            known = recalls(ws)
            new = {key for key in entry_ids if known.last.get(key) != today}
            for key in new:
                known.days[key] = known.days.get(key, 0) + 1
                known.last[key] = today
            if new or not file.exists():
                storage.save(file, known)

    ws.once_answered(count)
