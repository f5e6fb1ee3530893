"""Store the searchable lines of a file, and look them up. The caller owns the transaction.

The ID of a passage is made of its day, the number of its file and its place in that file. So the
index alone tells which hits are neighbours, share a log or fall in a period, and it yields the
newest first.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Mapping, Sequence
from datetime import date

import msgspec
from msgspec import Struct

from hippod.base.model import Trust
from hippod.search import terms

SCHEMA = (
    # A serial is never used again, so whoever holds vectors in memory can tell what has changed.
    """CREATE TABLE IF NOT EXISTS vectors (
        serial INTEGER PRIMARY KEY AUTOINCREMENT, passage INTEGER NOT NULL UNIQUE,
        vector BLOB NOT NULL)""",
    "CREATE TABLE IF NOT EXISTS vector_model (stamp TEXT NOT NULL)",
)
_IN_LIST = "IN (SELECT value FROM json_each(?))"
_ENTRIES = "IN (SELECT rowid FROM passage_terms(?))"


def is_of(db: sqlite3.Connection, stamp: str) -> bool:
    """Tell whether the stored vectors are this model's."""
    return db.execute("SELECT 1 FROM vector_model WHERE stamp = ?", (stamp,)).fetchone() is not None


def version(db: sqlite3.Connection) -> tuple[int, int]:
    """Return the last serial and the number of the vectors. One of them shows any change."""
    (last,) = db.execute("SELECT coalesce(max(serial), 0) FROM vectors").fetchone()
    return last, db.execute("SELECT count(*) FROM vectors").fetchone()[0]


def count_missing(db: sqlite3.Connection, stamp: str) -> int:
    """Count the passages that have no vector of this model."""
    (passages,) = db.execute("SELECT total(size) FROM passage_files").fetchone()
    return int(passages) - (version(db)[1] if is_of(db, stamp) else 0)


def missing(db: sqlite3.Connection, stamp: str) -> list[int]:
    """List the IDs of those passages: entries first, and then the newest lines."""
    if not count_missing(db, stamp):
        return []
    lacking = "WHERE id NOT IN (SELECT passage FROM vectors)" if is_of(db, stamp) else ""
    query = f"SELECT id FROM passages {lacking} ORDER BY entry IS NULL, id DESC"
    return [key for (key,) in db.execute(query)]


def texts(db: sqlite3.Connection, keys: Sequence[int]) -> dict[int, str]:
    """Return the texts of the passages that have these IDs."""
    return dict(db.execute(f"SELECT id, text FROM passages WHERE id {_IN_LIST}", (_list(keys),)))


def store(db: sqlite3.Connection, stamp: str, made: Iterable[tuple[int, str, bytes]]) -> None:
    """Store each vector, if the passage of that ID still has that text. Another model's go."""
    if not is_of(db, stamp):
        db.execute("DELETE FROM vectors")
        db.execute("DELETE FROM vector_model")
        db.execute("INSERT INTO vector_model VALUES (?)", (stamp,))
    query = """INSERT OR IGNORE INTO vectors (passage, vector)
        SELECT id, ? FROM passages WHERE id = ? AND text = ?"""
    db.executemany(query, [(vector, key, text) for key, text, vector in made])


def serials(db: sqlite3.Connection) -> list[int]:
    """List the serials of all vectors."""
    (found,) = db.execute("SELECT json_group_array(serial) FROM vectors").fetchone()
    return msgspec.json.decode(found, type=list[int])


def rows(db: sqlite3.Connection, wanted: Sequence[int]) -> sqlite3.Cursor:
    """Read the serial, the passage's ID and the vector for each of these serials."""
    query = f"SELECT serial, passage, vector FROM vectors WHERE serial {_IN_LIST}"
    return db.execute(query, (_list(wanted),))


def of_entries(db: sqlite3.Connection, stamp: str) -> dict[str, bytes]:
    """Return this model's vectors of the memory entries, by their text."""
    query = f"SELECT text, vector FROM passages JOIN vectors ON passage = id WHERE id {_ENTRIES}"
    return dict(db.execute(query, (terms.any_of(terms.ENTRY_TAG),))) if is_of(db, stamp) else {}


def of_file(db: sqlite3.Connection, path: str) -> dict[str, bytes]:
    """Return the vectors of a file's passages, by their text."""
    query = """SELECT text, vector FROM passage_files
        JOIN passages ON file = number JOIN vectors ON passage = id WHERE path = ?"""
    return dict(db.execute(query, (path,)))


def carry_over(db: sqlite3.Connection, file: int, vectors: Mapping[str, bytes]) -> None:
    """Give the lines of a changed file the vectors that their texts had before."""
    lines = db.execute("SELECT id, text FROM passages WHERE file = ?", (file,)).fetchall()
    kept = [(key, vectors[text]) for key, text in lines if text in vectors]
    db.executemany("INSERT INTO vectors (passage, vector) VALUES (?, ?)", kept)


def remove_file(db: sqlite3.Connection, file: int) -> None:
    """Delete the vectors of a file's passages, while those are still stored."""
    query = "DELETE FROM vectors WHERE passage IN (SELECT id FROM passages WHERE file = ?)"
    db.execute(query, (file,))


def _list(keys: Sequence[int]) -> str:
    return msgspec.json.encode(keys).decode()


PLACE_BITS = 20
FILE_BITS = 21  # the 22 bits that remain hold any date
MAX_PLACES = 1 << PLACE_BITS
MAX_FILES = 1 << FILE_BITS
_DAY_SHIFT = FILE_BITS + PLACE_BITS
ONE_DAY = 1 << _DAY_SHIFT
EVERYTHING = range((1 << 63) - 1)

_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS passage_files (
        number INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, size INTEGER NOT NULL)""",
    """CREATE TABLE IF NOT EXISTS passages (
        id INTEGER PRIMARY KEY, terms TEXT NOT NULL, file INTEGER NOT NULL,
        heading INTEGER NOT NULL, text TEXT NOT NULL, line INTEGER NOT NULL,
        context TEXT NOT NULL, trust TEXT, project TEXT, entry TEXT, flagged INTEGER NOT NULL)""",
    "CREATE INDEX IF NOT EXISTS passages_by_file ON passages (file)",
    # Only lists of IDs are read from it, so it keeps no positions, lengths or text.
    f"""CREATE VIRTUAL TABLE IF NOT EXISTS passage_terms USING fts5 (
        terms, content='', detail=none, columnsize=0,
        tokenize="ascii tokenchars '{terms.TERM_CHARACTERS}'")""",
    *SCHEMA,
)
_MAX_HEADING_CHARS = 200  # a heading's words are repeated for each line below it

_MATCHING = "FROM passage_terms(?) WHERE rowid >= ? AND rowid < ?"


def _passage_id(day: date | None, file: int, place: int) -> int:
    return (day.toordinal() if day else 0) << _DAY_SHIFT | file << PLACE_BITS | place


def _day_of(passage: int) -> date | None:
    ordinal = passage >> _DAY_SHIFT
    return date.fromordinal(ordinal) if ordinal else None


def ids_between(first: date | None, last: date | None) -> range:
    """Return the IDs of these days, both included. Any bound leaves out what has no day."""
    if first is None and last is None:
        return EVERYTHING
    start = (first or date.min).toordinal()
    stop = (last or date.max).toordinal() + 1
    return range(start << _DAY_SHIFT, stop << _DAY_SHIFT)


class Passage(Struct, frozen=True):
    """One list item, paragraph, table row, heading or code line of a log, or one memory entry.

    `context` is the heading above it. `entry` is the ID of a memory entry, whose neighbours are
    unrelated to it. `flagged` is only passed through. A `heading` ranks low, and so does a passage
    whose text is the title or the context of another.
    """

    text: str
    line: int
    context: str = ""
    day: date | None = None
    trust: Trust | None = None
    project: str | None = None
    entry: str | None = None
    flagged: bool = False
    heading: bool = False


def create_tables(db: sqlite3.Connection) -> None:
    """Create the tables of the index, unless they exist."""
    for statement in _SCHEMA:
        db.execute(statement)


def replace_passages(
    db: sqlite3.Connection, path: str, title: str, passages: Sequence[Passage]
) -> None:
    """Make these the passages of `path`. They are given in the order of the file."""
    vectors = of_file(db, path)
    remove_passages(db, path)
    passages = passages[:MAX_PLACES]
    number = _add_file(db, path, len(passages))
    rows = sorted(_rows(number, title, passages))
    db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
    db.executemany("INSERT INTO passage_terms (rowid, terms) VALUES (?, ?)", [r[:2] for r in rows])
    if vectors:
        carry_over(db, number, vectors)


def passage_texts(db: sqlite3.Connection, path: str) -> set[str]:
    """Return the texts that are stored for a file."""
    query = "SELECT text FROM passages JOIN passage_files ON file = number WHERE path = ?"
    return {text for (text,) in db.execute(query, (path,))}


def declared_project(db: sqlite3.Connection, path: str) -> str | None:
    """Return the project that a log declares, which all of its passages carry."""
    query = "SELECT project FROM passages JOIN passage_files ON file = number WHERE path = ?"
    row = db.execute(query, (path,)).fetchone()
    return row[0] if row else None


def remove_passages(db: sqlite3.Connection, path: str) -> None:
    """Take a file out of the index, if it is there."""
    number = db.execute("SELECT number FROM passage_files WHERE path = ?", (path,)).fetchone()
    if number is None:
        return
    db.executemany(
        "INSERT INTO passage_terms (passage_terms, rowid, terms) VALUES ('delete', ?, ?)",
        db.execute("SELECT id, terms FROM passages WHERE file = ? ORDER BY id", number).fetchall(),
    )
    remove_file(db, number[0])
    db.execute("DELETE FROM passages WHERE file = ?", number)
    db.execute("DELETE FROM passage_files WHERE number = ?", number)


def _add_file(db: sqlite3.Connection, path: str, size: int) -> int:
    """Number a file by its path, so that IDs do not tell in which order files were indexed."""
    number = zlib.crc32(path.encode()) % MAX_FILES
    while db.execute("SELECT 1 FROM passage_files WHERE number = ?", (number,)).fetchone():
        number = (number + 1) % MAX_FILES
    db.execute("INSERT INTO passage_files VALUES (?, ?, ?)", (number, path, size))
    return number


def _rows(file: int, title: str, passages: Sequence[Passage]) -> list[tuple[object, ...]]:
    above = {heading: _above(heading) for heading in {title, *[p.context for p in passages]}}
    rows: list[tuple[object, ...]] = []
    for place, p in enumerate(passages):
        found = terms.index_terms(p.text) + above[p.context] + _tags(p)
        if place == 0 and p.entry is None:
            found += above[title]
        is_heading = p.heading or (p.entry is None and p.text in above)
        key = _passage_id(p.day, file, place)
        stored = (p.text, p.line, p.context, p.trust, p.project, p.entry, int(p.flagged))
        rows.append((key, found, file, int(is_heading), *stored))
    return rows


def _above(heading: str) -> str:
    found = terms.index_terms(heading[:_MAX_HEADING_CHARS]).split()
    return "".join([f" {terms.ABOVE}{term}" for term in found if term[0] != terms.INNER])


def _tags(passage: Passage) -> str:
    found = ""
    if passage.trust:
        found += " " + terms.tag("trust", passage.trust)
    if passage.project:
        found += " " + terms.tag("project", passage.project) + _above(passage.project)
    if passage.entry:
        found += " " + terms.ENTRY_TAG
    return found


class StoredPassage(Struct, frozen=True):
    """A passage as the index holds it, with its file and its terms."""

    path: str
    passage: Passage
    terms: str


class PassageIndex(Struct, frozen=True):
    """A view of the passages with an ID `within` a range that match the expression `required`."""

    db: sqlite3.Connection
    within: range = EVERYTHING
    required: str = ""

    def narrowed(self, within: range) -> "PassageIndex":
        """Return a view of only those of its passages that are also within this range."""
        return PassageIndex(
            self.db,
            range(max(self.within.start, within.start), min(self.within.stop, within.stop)),
            self.required,
        )

    def size(self) -> tuple[int, int]:
        """Count how many files and passages there are in all."""
        query = "SELECT count(*), total(size) FROM passage_files"
        files, passages = self.db.execute(query).fetchone()
        return files, int(passages)

    def newest(self, expression: str, limit: int) -> list[int]:
        """Return the IDs of the matching passages. No expression matches all of them."""
        if expression or self.required:
            source, values = _MATCHING, self._values(expression)
        else:
            source, values = "FROM passages WHERE id >= ? AND id < ?", self._values("")[1:]
        # One JSON array is read several times faster than as many rows.
        query = f"SELECT json_group_array(k) FROM (SELECT rowid k {source} ORDER BY 1 DESC LIMIT ?)"
        (found,) = self.db.execute(query, (*values, limit)).fetchone()
        return msgspec.json.decode(found, type=list[int])

    def exists(self, expression: str) -> bool:
        """Tell whether any passage matches."""
        return bool(self.newest(expression, 1))

    def count(self, expression: str) -> int:
        """Count the matching passages."""
        query = f"SELECT count(*) {_MATCHING}"
        return int(self.db.execute(query, self._values(expression)).fetchone()[0])

    def rows(self, keys: Iterable[int]) -> dict[int, StoredPassage]:
        """Return the stored passages among these IDs, whether or not they are within this view."""
        found = self.db.execute(
            """SELECT id, path, terms, heading, text, line, context, trust, project, entry, flagged
            FROM passages JOIN passage_files ON number = file
            WHERE id IN (SELECT value FROM json_each(?))""",
            (msgspec.json.encode(list(keys)).decode(),),
        )
        rows = {}
        for key, path, own, heading, text, line, context, trust, project, entry, flag in found:
            day, level = _day_of(key), Trust(trust) if trust else None
            passage = Passage(
                text, line, context, day, level, project, entry, bool(flag), bool(heading)
            )
            rows[key] = StoredPassage(path, passage, own)
        return rows

    def _values(self, expression: str) -> tuple[str | int, ...]:
        both = " AND ".join([f"({part})" for part in (expression, self.required) if part])
        return both, self.within.start, self.within.stop
