"""Store and look up what the cache knows about each file."""

import sqlite3
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any

from msgspec import Struct, msgpack, structs

from hippod.base.model import FileKind
from hippod.cache.database import get_meta, peek, set_meta
from hippod.lang.text import short_hash
from hippod.markdown.blocks import Document
from hippod.markdown.entries import Entry

Content = Document | list[Entry] | None  # of a log that waits, or of a memory file

# Each memory file as this process last decoded it, which is a third of a daemon's search.
_DECODED: dict[str, tuple[bytes, list[Entry]]] = {}

SCHEMA = (
    """CREATE TABLE files (path PRIMARY KEY, kind, stamp, size, day, digest, topic, keywords,
        problem, injections, forbidden, hidden, outdated, key, waiting)""",
    "CREATE INDEX files_by_key ON files (key)",
    "CREATE INDEX files_by_day ON files (kind, day, path)",
    "CREATE INDEX files_waiting ON files (day, path) WHERE waiting",
    "CREATE INDEX files_with_problem ON files (path) WHERE problem IS NOT NULL",
    "CREATE INDEX files_flagged ON files (path) WHERE injections || forbidden != ''",
    "CREATE TABLE contents (path PRIMARY KEY, content)",
    "CREATE TABLE page_entries (entry, path, PRIMARY KEY (entry, path)) WITHOUT ROWID",
    "CREATE INDEX page_entries_by_path ON page_entries (path)",
    "CREATE TABLE stale_months (month PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE scanned (path PRIMARY KEY, stamp) WITHOUT ROWID",
)


class CachedFile(Struct, frozen=True):
    """This is one file as it was when it was last read."""

    path: str
    kind: FileKind
    stamp: str
    size: int = 0
    day: date | None = None  # set for a log that has been read
    digest: str = ""
    topic: str = ""
    keywords: str = ""
    problem: str | None = None
    injections: tuple[int, ...] = ()  # line numbers
    forbidden: tuple[int, ...] = ()  # likewise, of do-not-record matches
    hidden: int = 0  # how many blocks the guard kept out
    outdated: int = 0  # how many lines of a project's page had been replaced, and are back


def path_key(path: str) -> str:
    """Return what stands for a log's path in the receipts, which hold no text."""
    return short_hash(path, length=10)


def barred_any_in(cache: Path, path: str) -> bool | None:
    """Tell from a cache of any release whether lines of a file were barred; None if unknown."""
    counts = peek(cache, "SELECT hidden FROM files WHERE path = ?", path)
    if counts:
        return bool(counts[0])
    return False if peek(cache, "SELECT 1 FROM meta WHERE key = 'complete'") else None


def entry_ids_in(cache: Path) -> set[str]:
    """Return the IDs of all entries that hippod wrote, as a cache of any release has them."""
    return set(peek(cache, "SELECT entry FROM events WHERE entry LIKE 'h-%'") or ())


class Files:
    """This is the cache's table of files."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def stamps(self, under: str | None = None) -> dict[str, str]:
        """Return each file's stamp, or those at or below one path."""
        if under is None:
            return dict(self._db.execute("SELECT path, stamp FROM files"))
        # "0" is the character after "/", so the range holds all that is below the folder.
        query = "SELECT path, stamp FROM files WHERE path = ? OR (path > ? AND path < ?)"
        return dict(self._db.execute(query, (under, under + "/", under + "0")))

    def get(self, path: str) -> CachedFile | None:
        """Return the file with this path, if it has been read."""
        return next(iter(self._select("path = ?", path)), None)

    def by_key(self, key: str) -> CachedFile | None:
        """Return the file whose path has this `path_key`."""
        return next(iter(self._select("key = ?", key)), None)

    def named(self, name: str) -> list[CachedFile]:
        """Return the logs with this file name, in any folder. It reads the whole table."""
        end = "/" + name
        return self._select("kind = ? AND substr(path, ?) = ?", FileKind.LOG, -len(end), end)

    def of_kind(self, kind: FileKind) -> list[CachedFile]:
        """Return all files of one kind, oldest first."""
        return self._select("kind = ? ORDER BY day, path", kind)

    def memory_files_in(self, folder: str) -> list[CachedFile]:
        """Return the memory files below a folder, by name."""
        where = "path > ? AND path < ? AND +kind = ? ORDER BY path"
        return self._select(where, folder + "/", folder + "0", FileKind.MEMORY)

    def page_holding(self, entry: str) -> str | None:
        """Return the path of the project's page on which an entry stands, if it is on one."""
        row = self._db.execute("SELECT path FROM page_entries WHERE entry = ?", (entry,)).fetchone()
        return row[0] if row else None

    def set_page_entries(self, path: str, entries: Iterable[str]) -> None:
        """Store the IDs of the entries on a project's page."""
        rows = self._db.execute("SELECT entry, path FROM page_entries WHERE path = ?", (path,))
        old, new = set(rows), {(entry, path) for entry in entries}
        self._db.executemany("DELETE FROM page_entries WHERE entry = ? AND path = ?", old - new)
        self._db.executemany("INSERT INTO page_entries VALUES (?, ?)", new - old)

    def logs_between(self, first: str, last: str) -> list[CachedFile]:
        """Return logs, newest first. The bounds are dates, or their start, as in `2026-10`."""
        where = "kind = ? AND day >= ? AND day <= ? ORDER BY day DESC, path DESC"
        return self._select(where, FileKind.LOG, first, last + "~")

    def newest_logs(self, count: int) -> list[CachedFile]:
        """Return the latest logs, newest first."""
        where = "kind = ? AND day IS NOT NULL ORDER BY day DESC, path DESC LIMIT ?"
        return self._select(where, FileKind.LOG, count)

    def months(self) -> list[str]:
        """Return the months that have logs, newest first, with one index look-up each."""
        query = "SELECT max(day) FROM files WHERE kind = ? AND day < ?"
        months = ["~"]
        while day := self._db.execute(query, (FileKind.LOG, months[-1])).fetchone()[0]:
            months.append(day[:7])
        return months[1:]

    def waiting(self) -> list[CachedFile]:
        """Return the logs that have changed since they were filed, oldest first."""
        return self._select("waiting ORDER BY day, path")

    def flagged(self) -> list[CachedFile]:
        """Return the files with an injected instruction or a do-not-record match."""
        return self._select("injections || forbidden != '' ORDER BY path")

    def with_problems(self) -> list[CachedFile]:
        """Return the files that could not be read in full."""
        return self._select("problem IS NOT NULL ORDER BY path")

    def document(self, path: str) -> Document:
        """Return a waiting log's blocks, as the guard passed them."""
        packed = self._content(path)
        return msgpack.decode(packed, type=Document) if packed else Document(())

    def entries(self, path: str) -> list[Entry]:
        """Return a memory file's entries, and with an empty ID its prose and table rows."""
        if not (packed := self._content(path)):
            return []
        known = _DECODED.get(path)
        if known is None or known[0] != packed:
            known = _DECODED[path] = packed, msgpack.decode(packed, type=list[Entry])
        return list(known[1])

    def put(self, file: CachedFile, content: Content = None) -> None:
        """Store a file. A log that comes with its content waits to be filed."""
        self.remove(file.path)
        waiting = file.kind is FileKind.LOG and content is not None
        row = [*map(_as_column, structs.astuple(file)), path_key(file.path), waiting]
        self._db.execute(f"INSERT INTO files VALUES ({','.join('?' * len(row))})", row)
        self._mark_month(file.day)
        if content is not None:
            packed = msgpack.encode(content)
            self._db.execute("INSERT INTO contents VALUES (?, ?)", (file.path, packed))

    def remove(self, path: str) -> None:
        """Forget a file."""
        if known := self.get(path):
            self._mark_month(known.day)
            self._db.execute("DELETE FROM files WHERE path = ?", (path,))
            self._db.execute("DELETE FROM contents WHERE path = ?", (path,))

    def mark_filed(self, path: str) -> None:
        """Note that a log has been filed, and drop its content."""
        self._db.execute("UPDATE files SET waiting = 0 WHERE path = ?", (path,))
        self._db.execute("DELETE FROM contents WHERE path = ?", (path,))

    def forget_stamps(self) -> None:
        """Have every file read again."""
        self._db.execute("UPDATE files SET stamp = ''")
        self._db.execute("DELETE FROM meta WHERE key = 'complete'")

    def is_complete(self) -> bool:
        """Tell whether a pass over everything has filled the table."""
        return get_meta(self._db, "complete") is not None

    def mark_complete(self) -> None:
        """Note that a pass over everything has filled the table."""
        set_meta(self._db, "complete", "yes")

    def take_stale_months(self) -> list[str]:
        """Return, once, the months whose index page may be out of date."""
        months = [month for (month,) in self._db.execute("SELECT month FROM stale_months")]
        if months:
            self._db.execute("DELETE FROM stale_months")
        return months

    def scan_stamps(self) -> dict[str, str]:
        """Return the stamps that the last leak scan saw outside the watched folders."""
        return dict(self._db.execute("SELECT path, stamp FROM scanned"))

    def set_scan_stamps(self, stamps: dict[str, str]) -> None:
        """Store the stamps that a leak scan saw."""
        self._db.execute("DELETE FROM scanned")
        self._db.executemany("INSERT INTO scanned VALUES (?, ?)", stamps.items())

    def _mark_month(self, day: date | None) -> None:
        if day:
            self._db.execute("INSERT OR IGNORE INTO stale_months VALUES (?)", (str(day)[:7],))

    def _select(self, where: str, *values: object) -> list[CachedFile]:
        rows = self._db.execute(f"SELECT * FROM files WHERE {where}", values)
        return [_from_row(row) for row in rows]

    def _content(self, path: str) -> bytes:
        row = self._db.execute("SELECT content FROM contents WHERE path = ?", (path,)).fetchone()
        return row[0] if row else b""


def _as_column(value: object) -> object:
    if isinstance(value, tuple):
        return " ".join(map(str, value))
    return value.isoformat() if isinstance(value, date) else value


def _from_row(row: tuple[Any, ...]) -> CachedFile:
    path, kind, stamp, size, day, digest, topic, keywords, problem, *rest = row
    injections, forbidden, hidden, outdated, _key, _waiting = rest
    return CachedFile(
        path,
        FileKind(kind),
        stamp,
        size,
        day and date.fromisoformat(day),
        digest,
        topic,
        keywords,
        problem,
        tuple(map(int, injections.split())),
        tuple(map(int, forbidden.split())),
        hidden,
        outdated,
    )
