"""Keep a copy of the receipts in the cache and query it, so that a save never reads them all."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import BinaryIO

from msgspec import structs

from hippod.base.model import EntryId
from hippod.cache.database import get_meta, set_meta
from hippod.cache.files import path_key
from hippod.vault import receipts
from hippod.vault.receipts import Event, Happened, ItemReceipt, LogReceipt, Reason, Receipt

SCHEMA = (
    "CREATE TABLE logs (log PRIMARY KEY, key, digest, day, items, copy_of) WITHOUT ROWID",
    "CREATE INDEX logs_by_key ON logs (key)",
    "CREATE INDEX logs_by_digest ON logs (digest)",
    "CREATE INDEX logs_by_day ON logs (day)",
    "CREATE INDEX logs_by_origin ON logs (copy_of) WHERE copy_of != ''",
    "CREATE TABLE items (log, item, entry, digest, sketch, block, proposed, UNIQUE (log, item))",
    "CREATE INDEX items_by_entry ON items (entry)",
    "CREATE INDEX items_by_digest ON items (digest)",
    "CREATE TABLE events (day, what, entry, detail, other)",
    "CREATE INDEX events_by_entry ON events (entry, what)",
    "CREATE INDEX events_replacing ON events (detail) WHERE detail = 'replaced'",
    "CREATE INDEX events_by_kind ON events (what, day)",
)
_FATES = (Happened.FILED, Happened.RESTORED, Happened.RETIRED)
_TAIL_BYTES = 200  # compared to notice that git or a sync tool has swapped the file


class Ledger:
    """A ledger answers questions about the receipts. It cannot change them."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def is_empty(self) -> bool:
        """Tell whether no log has been filed yet."""
        return self._db.execute("SELECT 1 FROM logs LIMIT 1").fetchone() is None

    def log(self, log: str) -> LogReceipt | None:
        """Return the receipt of the log with this ID."""
        return next(iter(self._logs("log = ?", log)), None)

    def log_at(self, path: str) -> LogReceipt | None:
        """Return the receipt of the log that was last filed under this path."""
        return next(iter(self._logs("key = ?", path_key(path))), None)

    def logs_like(self, digest: str, day: date) -> list[LogReceipt]:
        """Return the receipts of the logs with this content, then of those of this date."""
        return self._logs("digest = ?", digest) + self._logs("day = ?", day.isoformat())

    def copies_of(self, log: str) -> list[LogReceipt]:
        """Return the receipts of a log's copies."""
        return self._logs("copy_of = ? AND copy_of != ''", log)

    def item(self, log: str, item: str) -> ItemReceipt | None:
        """Return the receipt of one item of a log."""
        return next(iter(self._items("log = ? AND item = ?", log, item)), None)

    def items_of(self, log: str) -> list[ItemReceipt]:
        """Return the receipts of a log's items."""
        return self._items("log = ?", log)

    def items_behind(self, entry: str) -> list[ItemReceipt]:
        """Return the receipts of the items that are an entry's sources."""
        return self._items("entry = ? AND NOT proposed", entry)

    def logs_behind(self, entry: str) -> set[str]:
        """Return the IDs of the logs that are an entry's sources."""
        return {item.log for item in self.items_behind(entry)}

    def items_saying(self, digest: str) -> list[ItemReceipt]:
        """Return the receipts of the items that make the statement with this digest."""
        return self._items("digest = ? AND entry != ''", digest)

    def proposed_items(self) -> list[ItemReceipt]:
        """Return the receipts of the items that wait for the user's tick."""
        return self._items("proposed = ?", True)

    def history(self, entry: str) -> list[Event]:
        """Return all that happened to an entry, oldest first."""
        return self._events("entry = ?", entry)

    def history_with_mentions(self, entry: str) -> list[Event]:
        """Return an entry's history, with the retirements of those whose place it took."""
        return self._events("entry = ? OR (other = ? AND what = ?)", entry, entry, Happened.RETIRED)

    def events(self, what: Happened) -> list[Event]:
        """Return all events of one kind, oldest first."""
        return self._events("what = ?", what)

    def events_after(self, day: date, what: Happened) -> list[Event]:
        """Return the events of one kind that are dated later than the day."""
        return self._events("what = ? AND day > ?", what, day.isoformat())

    def filed_by_first_release(self) -> list[EntryId]:
        """Return the entries whose `filed` event is silent on their project, oldest first."""
        events = self._events("what = ? AND other = ''", Happened.FILED)
        return list(dict.fromkeys(EntryId(event.entry) for event in events))

    def replacements(self, count: int) -> list[Event]:
        """Return the latest retirements of replaced entries, newest first."""
        recent = "SELECT rowid FROM events WHERE detail = 'replaced' ORDER BY rowid DESC LIMIT ?"
        return self._events(f"rowid IN ({recent})", count)[::-1]

    def still_replaced(self, entries: Sequence[str]) -> list[Event]:
        """Return the retirement of each entry that was replaced, and has not been back since."""
        last = (
            "SELECT (SELECT max(rowid) FROM events INDEXED BY events_by_entry"
            " WHERE entry = value AND what IN (?, ?, ?)) FROM json_each(?)"
            " WHERE value IN (SELECT entry FROM events WHERE detail = 'replaced')"
        )
        events = self._events(f"rowid IN ({last})", *_FATES, json.dumps(entries))
        return [event for event in events if event.reason is Reason.REPLACED]

    def latest(self, entry: str, *kinds: Happened) -> Event | None:
        """Return an entry's last event of any of these kinds."""
        marks = ", ".join("?" * len(kinds))
        events = self._events(f"entry = ? AND what IN ({marks})", entry, *kinds)
        return events[-1] if events else None

    def fate(self, entry: str) -> Event | None:
        """Return the event by which an entry last came into memory or left it."""
        return self.latest(entry, *_FATES)

    def wrote(self, entry: str, digest: str) -> bool:
        """Tell whether hippod ever wrote the entry's line with this digest."""
        query = "entry = ? AND what = ? AND detail = ?"
        return bool(self._events(query, entry, Happened.WRITTEN, digest))

    def since_review(self, before: date | None = None) -> list[Event]:
        """Return what happened after the last review, or after the last one before a day."""
        last = "SELECT coalesce(max(rowid), 0) FROM events WHERE what = ? AND day < ?"
        return self._events(f"rowid > ({last})", Happened.REVIEWED, str(before or date.max))

    def delivered(self) -> list[EntryId]:
        """Return the IDs of the entries that hippod wrote and has not retired since."""
        rows = self._db.execute(
            "SELECT entry, what, max(rowid) FROM events WHERE what IN (?, ?, ?) GROUP BY entry",
            (Happened.WRITTEN, Happened.RESTORED, Happened.RETIRED),
        )
        return [entry for entry, what, _ in rows if what != Happened.RETIRED]

    def _logs(self, where: str, *values: object) -> list[LogReceipt]:
        rows = self._db.execute(f"SELECT * FROM logs WHERE {where} ORDER BY log", values)
        return [
            LogReceipt(log, key, digest, date.fromisoformat(day), items, copy_of)
            for log, key, digest, day, items, copy_of in rows
        ]

    def _items(self, where: str, *values: object) -> list[ItemReceipt]:
        rows = self._db.execute(f"SELECT * FROM items WHERE {where} ORDER BY rowid", values)
        return [structs.replace(ItemReceipt(*row), proposed=bool(row[-1])) for row in rows]

    def _events(self, where: str, *values: object) -> list[Event]:
        rows = self._db.execute(f"SELECT * FROM events WHERE {where} ORDER BY rowid", values)
        return [Event(date.fromisoformat(day), Happened(what), *rest) for day, what, *rest in rows]


class Mirror:
    """A mirror writes the tables that the `Ledger` reads. `path` is the file of receipts.

    Intake copies what that file has gained, and only a draft records new receipts.
    """

    def __init__(self, db: sqlite3.Connection, path: Path) -> None:
        self._db = db
        self._path = path
        self.unsaved: list[Receipt] = []

    def is_behind(self) -> bool:
        """Tell whether `catch_up` has anything to do."""
        offset, tail = self._reached()
        if not self._path.exists():
            return offset > 0
        with open(self._path, "rb") as file:
            return _tail(file, offset) != tail or any(_whole_lines(file))

    def catch_up(self) -> bool:
        """Mirror what the file has gained, and tell whether it was swapped for another."""
        offset, tail = self._reached()
        if not self._path.exists():
            if offset:
                self._start_over()
            return offset > 0
        with open(self._path, "rb") as file:
            swapped = _tail(file, offset) != tail
            if swapped:
                self._start_over()
            file.seek(0 if swapped else offset)
            start = file.tell()
            for receipt in receipts.decode(_whole_lines(file)):
                self._insert(receipt)
            if file.tell() != start:
                self._remember(file, file.tell())
        return swapped

    def record(self, receipt: Receipt) -> None:
        """Add a receipt. Queries see it at once; it lasts once the writer has appended it."""
        self.unsaved.append(receipt)
        self._insert(receipt)

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Forget what is recorded inside the block if it raises."""
        count = len(self.unsaved)
        self._db.execute("SAVEPOINT receipts")
        try:
            yield
        except BaseException:
            del self.unsaved[count:]
            if self._db.in_transaction:  # a full disk ends it
                self._db.execute("ROLLBACK TO receipts")
            raise
        finally:
            if self._db.in_transaction:
                self._db.execute("RELEASE receipts")

    def mark_saved(self) -> None:
        """Note that the writer has appended the unsaved receipts."""
        if self.unsaved:
            self.unsaved = []
            with open(self._path, "rb") as file:
                self._remember(file, receipts.size(self._path))

    def _insert(self, r: Receipt) -> None:
        row: tuple[object, ...]
        if isinstance(r, LogReceipt):
            table, row = "logs", (r.log, r.key, r.digest, r.day.isoformat(), r.items, r.copy_of)
        elif isinstance(r, ItemReceipt):
            table, row = "items", structs.astuple(r)
        else:
            table, row = "events", (r.day.isoformat(), r.what, r.entry, r.detail, r.other)
        self._db.execute(f"INSERT OR REPLACE INTO {table} VALUES ({','.join('?' * len(row))})", row)

    def _start_over(self) -> None:
        for table in ("logs", "items", "events"):
            self._db.execute(f"DELETE FROM {table}")
        set_meta(self._db, "receipts", "0:")

    def _reached(self) -> tuple[int, str]:
        """Return what `_remember` has noted."""
        offset, _, tail = (get_meta(self._db, "receipts") or "0:").partition(":")
        return int(offset), tail

    def _remember(self, file: BinaryIO, offset: int) -> None:
        """Note how far the file has been copied, and the bytes before that point."""
        set_meta(self._db, "receipts", f"{offset}:{_tail(file, offset)}")


def _tail(file: BinaryIO, offset: int) -> str:
    start = file.seek(max(offset - _TAIL_BYTES, 0))
    return file.read(offset - start).hex()


def _whole_lines(file: BinaryIO) -> Iterator[bytes]:
    """Yield the file's lines, stopping before a last one that is still being written."""
    while line := file.readline():
        if not line.endswith(b"\n"):
            file.seek(-len(line), 1)
            return
        yield line
