"""Store the searchable lines of a file, and look them up. The caller owns the transaction.

The ID of a passage is made of its day, the number of its file and its place in that file. So the
index alone tells which hits are neighbours, share a log or fall in a period, and it yields the
newest first.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from datetime import date

import msgspec
from msgspec import Struct

from hippod.base.model import Trust
from hippod.search import terms

PLACE_BITS = 20
_FILE_BITS = 21  # the 22 bits that remain hold any date
_MAX_PLACES = 1 << PLACE_BITS
_MAX_FILES = 1 << _FILE_BITS
_DAY_SHIFT = _FILE_BITS + PLACE_BITS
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
    # `meaning.vectors` fills these two. A serial is never used again, so whoever holds vectors in
    # memory can tell what has changed.
    """CREATE TABLE IF NOT EXISTS vectors (
        serial INTEGER PRIMARY KEY AUTOINCREMENT, passage INTEGER NOT NULL UNIQUE,
        vector BLOB NOT NULL)""",
    "CREATE TABLE IF NOT EXISTS vector_model (stamp TEXT NOT NULL)",
)
_MAX_HEADING_CHARS = 200  # a heading's words are repeated for each line below it

_MATCHING = "FROM passage_terms(?) WHERE rowid >= ? AND rowid < ?"


class Passage(Struct, frozen=True):
    """A passage is a list item, paragraph, table row, heading or code line, or a memory entry.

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


class StoredPassage(Struct, frozen=True):
    """This is a passage as the index holds it, with its file and its terms."""

    path: str
    passage: Passage
    terms: str


class PassageIndex(Struct, frozen=True):
    """This looks up the passages with an ID `within` a range that match `required`."""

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


def create_tables(db: sqlite3.Connection) -> None:
    """Create the tables of the index, unless they exist."""
    for statement in _SCHEMA:
        db.execute(statement)


def replace_passages(
    db: sqlite3.Connection, path: str, title: str, passages: Sequence[Passage]
) -> None:
    """Make these, in the file's order, the passages of `path`. Unchanged ones keep their vector."""
    query = """SELECT text, vector FROM passage_files
        JOIN passages ON file = number JOIN vectors ON passage = id WHERE path = ?"""
    vectors = dict(db.execute(query, (path,)))
    remove_passages(db, path)
    passages = passages[:_MAX_PLACES]
    number = _add_file(db, path, len(passages))
    rows = sorted(_rows(number, title, passages))
    db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
    db.executemany("INSERT INTO passage_terms (rowid, terms) VALUES (?, ?)", [r[:2] for r in rows])
    if vectors:
        lines = db.execute("SELECT id, text FROM passages WHERE file = ?", (number,)).fetchall()
        kept = [(key, vectors[text]) for key, text in lines if text in vectors]
        db.executemany("INSERT INTO vectors (passage, vector) VALUES (?, ?)", kept)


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
    query = "DELETE FROM vectors WHERE passage IN (SELECT id FROM passages WHERE file = ?)"
    db.execute(query, number)
    db.execute("DELETE FROM passages WHERE file = ?", number)
    db.execute("DELETE FROM passage_files WHERE number = ?", number)


def has_vectors_of(db: sqlite3.Connection, stamp: str) -> bool:
    """Tell whether the stored vectors were made by the model with this stamp."""
    return db.execute("SELECT 1 FROM vector_model WHERE stamp = ?", (stamp,)).fetchone() is not None


def count_missing(db: sqlite3.Connection, stamp: str) -> int:
    """Count the passages that have no vector of the model with this stamp."""
    (passages,) = db.execute("SELECT total(size) FROM passage_files").fetchone()
    (vectors,) = db.execute("SELECT count(*) FROM vectors").fetchone()
    return int(passages - vectors if has_vectors_of(db, stamp) else passages)


def ids_between(first: date | None, last: date | None) -> range:
    """Return the IDs of these days, both included. Any bound leaves out what has no day."""
    if first is None and last is None:
        return EVERYTHING
    start = (first or date.min).toordinal()
    stop = (last or date.max).toordinal() + 1
    return range(start << _DAY_SHIFT, stop << _DAY_SHIFT)


def _passage_id(day: date | None, file: int, place: int) -> int:
    return (day.toordinal() if day else 0) << _DAY_SHIFT | file << PLACE_BITS | place


def _day_of(passage: int) -> date | None:
    ordinal = passage >> _DAY_SHIFT
    return date.fromordinal(ordinal) if ordinal else None


def _add_file(db: sqlite3.Connection, path: str, size: int) -> int:
    """Number a file by its path, so that IDs do not tell in which order files were indexed."""
    number = zlib.crc32(path.encode()) % _MAX_FILES
    while db.execute("SELECT 1 FROM passage_files WHERE number = ?", (number,)).fetchone():
        number = (number + 1) % _MAX_FILES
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
