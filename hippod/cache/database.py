"""Open, create and delete the cache's database."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from hippod.base import system
from hippod.base.storage import private_folder

CACHE_FILE = "cache.sqlite"
_BUSY_SECONDS = 30


def connect(path: Path) -> sqlite3.Connection:
    """Open the database, creating a file that only its owner can read if there is none."""
    private_folder(path.parent)
    if not path.exists():
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))
    return _configured(sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None))


def connect_existing(path: Path, patience: float) -> sqlite3.Connection:
    """Open a cache that is there, for a helper that waits only `patience` seconds to write."""
    db = sqlite3.connect(f"{path.as_uri()}?mode=rw", patience, isolation_level=None, uri=True)
    return _configured(db)


def in_memory() -> sqlite3.Connection:
    """Open an empty database that writes to no disk."""
    db = sqlite3.connect(":memory:", isolation_level=None)
    db.execute("PRAGMA temp_store = MEMORY")
    return db


def copy_in_memory(path: Path) -> sqlite3.Connection:
    """Copy a cache without writing to any disk. The copy is empty if the file cannot be read."""
    # With no log beside it nobody has it open, and a plain reader would have to create one.
    how = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    db, address = in_memory(), f"{path.as_uri()}?{how}"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as source:
        source.backup(db)
    return db


def create(db: sqlite3.Connection, basis: str, fill: Callable[[], None]) -> None:
    """Make the tables. `basis` sums up all that they depend on besides the vault's files."""
    db.execute("PRAGMA journal_mode = WAL")
    with transaction(db):
        db.execute("CREATE TABLE meta (key PRIMARY KEY, value) WITHOUT ROWID")
        fill()
        set_meta(db, "basis", basis)


def basis_of(db: sqlite3.Connection) -> str | None:
    """Return the basis that the cache was made under, or None if it is empty."""
    has_meta = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'meta'").fetchone()
    return get_meta(db, "basis") if has_meta else None


def peek(path: Path, query: str, *values: object) -> list[Any] | None:
    """Return a query's first column from a cache of any release, or None if it cannot tell."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as db:
            return [row[0] for row in db.execute(query, values)]
    except sqlite3.Error:
        return None


def delete(path: Path) -> None:
    """Delete the files. That is the only way to erase, as a full-text index keeps old words."""
    try:
        for suffix in ("", "-wal", "-shm", "-journal"):
            Path(f"{path}{suffix}").unlink(missing_ok=True)
    except PermissionError:
        if not system.IS_WINDOWS:
            raise
        _empty(path)


def generation(db: sqlite3.Connection) -> int:
    """Return a number that changes whenever the cache is emptied in place."""
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def is_corruption(error: sqlite3.Error) -> bool:
    """Tell whether a new cache would mend the error, as it would not a full disk."""
    damaged = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_IOERR)
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in damaged or "no such table" in str(error) or "decode" in str(error)


@contextmanager
def transaction(db: sqlite3.Connection, *, keep: bool = True) -> Iterator[None]:
    """Run a block as one transaction. Without `keep`, only a commit inside the block lasts."""
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        if keep:
            db.execute("COMMIT")
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK")


@contextmanager
def snapshot(db: sqlite3.Connection) -> Iterator[None]:
    """Let a block read one state of the database, whatever others commit meanwhile."""
    db.execute("BEGIN")
    try:
        yield
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK")


def get_meta(db: sqlite3.Connection, key: str) -> str | None:
    """Return a value that the cache keeps about itself."""
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return row[0] if row else None


def set_meta(db: sqlite3.Connection, key: str, value: str) -> None:
    """Store a value that the cache keeps about itself."""
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))


def _configured(db: sqlite3.Connection) -> sqlite3.Connection:
    try:
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA secure_delete = ON")
    except sqlite3.Error:
        db.close()
        raise
    return db


def _empty(path: Path) -> None:
    """Cut a cache down to nothing, since Windows deletes no file that the daemon has open."""
    try:
        with closing(connect(path)) as db:
            db.execute("PRAGMA user_version")
    except sqlite3.DatabaseError:
        os.truncate(path, 0)  # SQLite does not even overwrite a file with a damaged header
    with closing(connect(path)) as db, closing(in_memory()) as nothing:
        nothing.execute(f"PRAGMA user_version = {generation(db) + 1}")
        nothing.backup(db)
        is_busy, *_ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_busy:
        raise sqlite3.OperationalError("another process keeps reading it")
