"""Store the searchable lines of a file, and look them up. The caller owns the transaction.

The ID of a passage is made of its day, the number of its file and its place in that file. So the
index alone tells which hits are neighbours, share a log or fall in a period, and it yields the
newest first.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import lru_cache
from typing import Any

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
_WIDEST_GAP = 8  # between two places; ranking looks less far for a neighbour
_CACHED_ENTRIES, _CACHED_HEADINGS = 8192, 256

_COLUMNS = "id, terms, text, file, heading, context, trust, project, entry, flagged, line"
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


def passage_terms(title: str, passages: Sequence[Passage]) -> list[str]:
    """Return the terms by which each passage of a file is found."""
    found = []
    for p in passages:
        own = terms.index_terms(p.text) if p.entry is None else _entry_terms(p.text)
        found.append(own + _above(p.context) + _tags(p.trust, p.project, bool(p.entry)))
    if passages and passages[0].entry is None:
        found[0] += _above(title)
    return found


def replace_passages(
    db: sqlite3.Connection,
    path: str,
    title: str,
    passages: Sequence[Passage],
    their_terms: Sequence[str] = (),
    *,
    index_later: bool = False,
) -> None:
    """Make these, in the file's order, the passages of `path`, and write only what has changed.

    A text that the file had before keeps its vector. `their_terms` spares the call of
    `passage_terms`. With `index_later`, no search finds them until `index_all` has run.
    """
    passages = passages[:_MAX_PLACES]
    number = _number_file(db, path, len(passages))
    new = _rows(number, title, passages, their_terms or passage_terms(title, passages))
    gone, moved = [], []
    for old in db.execute(f"SELECT {_COLUMNS} FROM passages WHERE file = ?", (number,)).fetchall():
        key, row = old[0], new.get(old[0])
        if row is None or row[:-1] != old[:-1]:
            gone.append(key)
        elif new.pop(key) != old:
            moved.append((row[-1], key))
    vectors = _delete(db, gone)
    db.executemany("UPDATE passages SET line = ? WHERE id = ?", moved)
    rows = sorted(new.values())
    db.executemany(f"INSERT INTO passages ({_COLUMNS}) VALUES (?,?,?,?,?,?,?,?,?,?,?)", rows)
    if not index_later:
        indexed = [row[:2] for row in rows]
        db.executemany("INSERT INTO passage_terms (rowid, terms) VALUES (?, ?)", indexed)
    kept = [(key, vectors[text]) for key, _, text, *_ in rows if text in vectors]
    db.executemany("INSERT INTO vectors (passage, vector) VALUES (?, ?)", kept)


def index_all(db: sqlite3.Connection) -> None:
    """Index every passage anew. In the order of their IDs, that is far quicker than by file."""
    db.execute("INSERT INTO passage_terms (passage_terms) VALUES ('delete-all')")
    db.execute(
        "INSERT INTO passage_terms (rowid, terms) SELECT id, terms FROM passages ORDER BY id"
    )


def passage_texts(db: sqlite3.Connection, path: str, *, flagged_too: bool = True) -> set[str]:
    """Return the texts that are stored for a file, with or without the flagged ones."""
    query = "SELECT text, flagged FROM passages JOIN passage_files ON file = number WHERE path = ?"
    return {text for text, flagged in db.execute(query, (path,)) if flagged_too or not flagged}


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
    _delete(db, [key for (key,) in db.execute("SELECT id FROM passages WHERE file = ?", number)])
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


def _number_file(db: sqlite3.Connection, path: str, size: int) -> int:
    """Number a file by its path, so that IDs do not tell in which order files were indexed."""
    if known := db.execute("SELECT number FROM passage_files WHERE path = ?", (path,)).fetchone():
        db.execute("UPDATE passage_files SET size = ? WHERE number = ?", (size, *known))
        return int(known[0])
    number = zlib.crc32(path.encode()) % _MAX_FILES
    while db.execute("SELECT 1 FROM passage_files WHERE number = ?", (number,)).fetchone():
        number = (number + 1) % _MAX_FILES
    db.execute("INSERT INTO passage_files VALUES (?, ?, ?)", (number, path, size))
    return number


def _delete(db: sqlite3.Connection, keys: list[int]) -> dict[str, bytes]:
    """Delete passages, and return the vectors that their texts had."""
    if not keys:
        return {}
    listed, among = (msgspec.json.encode(keys).decode(),), "IN (SELECT value FROM json_each(?))"
    query = f"SELECT text, vector FROM passages JOIN vectors ON passage = id WHERE id {among}"
    vectors = dict(db.execute(query, listed))
    rows = db.execute(f"SELECT id, terms FROM passages WHERE id {among} ORDER BY id", listed)
    db.executemany(
        "INSERT INTO passage_terms (passage_terms, rowid, terms) VALUES ('delete', ?, ?)",
        rows.fetchall(),
    )
    db.execute(f"DELETE FROM vectors WHERE passage {among}", listed)
    db.execute(f"DELETE FROM passages WHERE id {among}", listed)
    return vectors


def _rows(
    file: int, title: str, passages: Sequence[Passage], their_terms: Sequence[str]
) -> dict[int, tuple[Any, ...]]:
    """Return the values of `_COLUMNS` for each passage, by its ID."""
    headings = {title, *[p.context for p in passages]}
    rows = {}
    for p, found, place in zip(passages, their_terms, _places(passages), strict=False):
        key = _passage_id(p.day, file, place)
        is_heading = p.heading or (p.entry is None and p.text in headings)
        labels = (p.context, p.trust, p.project, p.entry, int(p.flagged))
        rows[key] = (key, found, p.text, file, int(is_heading), *labels, p.line)
    return rows


def _places(passages: Sequence[Passage]) -> Iterator[int]:
    """Number the passages of each day, with gaps that tell only how near they stand.

    So a new line in a memory file leaves the IDs of nearly all others as they are.
    """
    last: dict[date | None, tuple[int, int]] = {}
    for position, passage in enumerate(passages):
        earlier, place = last.get(passage.day, (0, 0))
        place += min(position - earlier, _WIDEST_GAP)
        last[passage.day] = position, place
        yield place


# A memory file is indexed anew after each save, with few lines changed.
_entry_terms = lru_cache(_CACHED_ENTRIES)(terms.index_terms)


@lru_cache(_CACHED_HEADINGS)
def _above(heading: str) -> str:
    found = terms.index_terms(heading[:_MAX_HEADING_CHARS]).split()
    return "".join([f" {terms.ABOVE}{term}" for term in found if term[0] != terms.INNER])


@lru_cache(_CACHED_HEADINGS)
def _tags(trust: Trust | None, project: str | None, is_entry: bool) -> str:
    found = ""
    if trust:
        found += " " + terms.tag("trust", trust)
    if project:
        found += " " + terms.tag("project", project) + _above(project)
    if is_entry:
        found += " " + terms.ENTRY_TAG
    return found
