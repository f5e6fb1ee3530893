"""Open a vault with its settings, clock, lock, cache, guard and writer."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, tzinfo
from functools import cached_property, partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from msgspec import Struct

from hippod import __version__
from hippod.base.errors import FileError, RefusedError
from hippod.base.model import Place, Progress
from hippod.base.storage import Lock
from hippod.base.system import local_zone
from hippod.cache import database, files, ledger
from hippod.cache.files import Files
from hippod.cache.ledger import Ledger
from hippod.config.folders import VaultFolders, default_config_file
from hippod.config.settings import Settings, load_settings
from hippod.lang import packs
from hippod.lang.locale import check_locale, find_zone
from hippod.lang.text import short_hash
from hippod.markdown.blocks import Document, split_lines
from hippod.memory import profile
from hippod.memory.profile import KeptList, Profile
from hippod.search import passages, terms
from hippod.vault import devices, receipts
from hippod.vault.devices import State, fingerprint_key, load_state
from hippod.vault.layout import find_vault, open_layout
from hippod.vault.reader import MEGABYTE, read_note

if TYPE_CHECKING:
    from hippod.guard.gate import Gate, Screened
    from hippod.markdown.memory_file import MemoryFile
    from hippod.meaning.asking import Meaning
    from hippod.vault.writer import Writer

P = ParamSpec("P")
R = TypeVar("R")
Clock = Callable[[], datetime]
GateBasis = tuple[Sequence[str], bytes, frozenset[str]]

PATIENCE_SECONDS = 300.0  # longer than the first pass over a very large vault


class CacheError(RefusedError):
    """The cache cannot be opened or written."""


def system_clock() -> datetime:
    """Return the real time. Tests pass another clock."""
    return datetime.now(UTC)


def no_progress(_label: str, items: Sequence[Any]) -> Iterable[Any]:
    """Go through the items without showing progress."""
    return items


class Workspace:
    """A workspace holds all that a command needs to work on one vault.

    Use it from one thread. `files`, `ledger` and `db` are ready inside an action.
    """

    db: sqlite3.Connection
    files: Files
    ledger: Ledger

    def __init__(
        self,
        root: Path,
        settings: Settings,
        clock: Clock = system_clock,
        *,
        today: date | None = None,
        progress: Progress = no_progress,
        folders: VaultFolders | None = None,
    ) -> None:
        self.settings = settings
        self.layout = open_layout(root, settings)
        self.folders = folders or devices.folders_for(self.layout)
        self.progress = progress
        self.size_limit = settings.guard.large_file_mb * MEGABYTE
        self.lock = Lock(self.folders.state / "vault.lock")
        self.daemon_lock = Lock(self.folders.state / "daemon.lock")
        self.cache_file = self.folders.cache / database.CACHE_FILE
        self.receipts_file = self.layout.locate(f"{self.layout.own}/{receipts.FILE_NAME}")
        self.profile = Profile()
        self.never = KeptList()  # the do-not-record list as it is in force
        self.is_read_only = False  # the cache is a copy in memory, and no state can be saved
        self.current_cache: Callable[[], bytes] | None = None  # inside the daemon, its own answer
        self._clock = clock
        self._today = today
        self._basis = ""
        self._last_read: dict[str, tuple[str, Screened, MemoryFile]] = {}  # under this basis
        self._cache_inode: int | None = None
        self.in_action = False

    @property
    def zone(self) -> tzinfo:
        """Return the time zone of the settings, else the profile's, else the system's."""
        chosen = find_zone(self.settings.timezone) if self.settings.timezone else None
        return chosen or self.profile.zone or local_zone()

    def now(self) -> datetime:
        """Return the user's local time, on the day that `--today` names if it is given."""
        now = self._clock().astimezone(self.zone)
        return datetime.combine(self._today, now.timetz()) if self._today else now

    def today(self) -> date:
        """Return the user's local date."""
        return self._today or self.now().date()

    def state(self) -> State:
        """Load what this device remembers about the vault."""
        return load_state(self.folders.state)

    def say(self, key: str, /, **values: object) -> str:
        """Return a message in the vault's language."""
        return packs.say(self.layout.language, key, **values)

    def text(self, path: str) -> str | None:
        """Read a note as it is on disk, or None if there is none. Raises FileError."""
        note = read_note(self.layout.locate(path), path, self.size_limit, settled=True)
        return note.text if note else None

    def lines(self, path: str) -> list[str] | None:
        """Read a note's lines as they are on disk, or None if there is none. Raises FileError."""
        text = self.text(path)
        return None if text is None else split_lines(text)

    def memory_file(self, path: str, text: str) -> "MemoryFile":
        """Parse a memory file, with its secrets masked and its barred lines marked."""
        return self.screened_memory(path, text)[1].copy()

    def screened_memory(self, path: str, text: str) -> tuple["Screened", "MemoryFile"]:
        """Return the guard's verdicts on a memory file, and the file, which must not be changed.

        The last reading of each is kept, since a pass reads what the one before took in.
        """
        known = self._last_read.get(path)
        if known is None or known[0] != text:
            screened = self.gate.screen(text)
            known = self._last_read[path] = text, screened, self._parsed(path, text, screened)
        return known[1:]

    def _parsed(self, path: str, text: str, screened: "Screened") -> "MemoryFile":
        from hippod.markdown.memory_file import MemoryFile

        layout = self.layout
        barred = {}
        for block in screened.document.blocks:
            if block.barred:
                barred.update(dict.fromkeys(range(block.line, block.end + 1), block.barred))
        masked = self.gate.mask(text) if screened.findings else None
        place, page_of = layout.memory_files().get(path, Place.PROJECT), None
        if layout.is_project_page(path):  # without a title, its name gives the project
            name = path.rpartition("/")[2].removesuffix(".md")
            page_of = name.partition("-")[2] or name
        return MemoryFile(path, place, text, layout.language, masked, barred, page_of)

    def document(self, path: str) -> Document | None:
        """Read a note through the guard, or None if it is missing or cannot be read."""
        try:
            text = self.text(path)
            return None if text is None else self.gate.screen(text).document
        except FileError:
            return None  # the next pass names it among the problems

    @cached_property
    def gate(self) -> "Gate":
        """Return the gate for the current do-not-record list and false alarms."""
        from hippod.guard.gate import Gate  # imported here: a search of a fresh cache needs none
        from hippod.guard.never import NeverList

        rules, key, dismissed = self.gate_basis()
        return Gate(NeverList(rules), key, dismissed)

    def gate_basis(self) -> GateBasis:
        """Return what the gate is made from, so that a child process can make the same one."""
        return self.never.rules, self._key(), frozenset(self.state().dismissed)

    @cached_property
    def writer(self) -> "Writer":
        """Return the writer, through which every change to the vault goes."""
        from hippod.vault.writer import Writer

        # The gate is looked up for each line, since it is replaced when the profile changes.
        return Writer(
            self.layout, self.folders.state, self.size_limit, lambda x: self.gate.allows(x)
        )

    @cached_property
    def meaning(self) -> "Meaning":
        """Return what compares texts by meaning, if a model is installed."""
        from hippod.meaning.asking import Meaning

        return Meaning(self.settings, self.layout, self.cache_file, self.progress)

    def prepare(self) -> None:
        """Take in the current do-not-record list, and open a cache that was built under it."""
        self._read_basis()
        if not self._connect():
            self.drop_cache()
            self._connect()
            database.create(self.db, self._basis, self._create_tables)

    def drop_cache(self) -> None:
        """Delete the cache's files. `prepare` makes new ones."""
        if self.is_read_only:
            self._use(database.in_memory())
        else:
            self.close()
            database.delete(self.cache_file)

    def close(self) -> None:
        """Close the cache. The next action opens it again."""
        if "meaning" in self.__dict__:
            self.meaning.close()
        if self._cache_inode is not None:
            self._cache_inode = None
            with suppress(sqlite3.Error):
                self.db.close()

    def run(self, action: Callable[[], R], patience: float = PATIENCE_SECONDS) -> R:
        """Run under the lock. A damaged cache is rebuilt, and the action run again."""
        if self.in_action:
            return action()
        with self.lock.held(patience):
            self.in_action = True
            try:
                return self._run_on_sound_cache(action)
            except sqlite3.OperationalError as error:
                cause = f"The cache {self.cache_file} cannot be used: {error}."
                raise CacheError(cause, "Check that its disk has room and is writable.") from None
            finally:
                self.in_action = False

    def once_answered(self, note: Callable[[], None]) -> None:
        """Store that a reader was given something. Only the daemon has to wait to know that."""
        note()

    def run_on_a_copy(self, action: Callable[[], R]) -> R:
        """Run without the lock, on a copy of the cache in memory."""
        self.close()
        self._use(database.copy_in_memory(self.cache_file))
        self.in_action = self.is_read_only = True
        try:
            return self._run_on_sound_cache(action)
        finally:
            self.in_action = self.is_read_only = False  # the next reader must not get the copy

    def open_as_it_is(self) -> bool:
        """Open the cache without the lock, and tell whether it is whole and may be read."""
        self._read_basis()
        return self.cache_file.exists() and self._connect() and self.files.is_complete()

    def _key(self) -> bytes:
        try:
            return fingerprint_key()
        except OSError:
            if not self.is_read_only:
                raise
            return bytes(32)  # no fingerprint made with it is ever stored

    def _run_on_sound_cache(self, action: Callable[[], R]) -> R:
        """Run an action, and once more on a new cache if the old one turns out damaged."""
        try:
            self.prepare()
            return action()
        except sqlite3.DatabaseError as error:
            if not database.is_corruption(error):
                raise
        self.drop_cache()
        self.prepare()
        return action()

    def _read_basis(self) -> None:
        """Sum up all that the cache and the gate depend on besides the vault's notes."""
        if not self.layout.locate(self.layout.memory).is_dir():
            open_layout(self.layout.root, self.settings)  # raises, with the reason
        if self.in_action:
            devices.register(self.folders, self.layout)
        self._read_profile()
        versions = f"{__version__} {terms.VERSION}"
        parts = (versions, self._key().hex(), repr(self.layout), str(self.size_limit))
        basis = short_hash(*parts, *self.never.rules, *self.state().dismissed, length=12)
        if basis != self._basis:
            self._basis = basis
            self.__dict__.pop("gate", None)
            self._last_read.clear()

    def _read_profile(self) -> None:
        """Read the profile, and work out the do-not-record list that is in force."""
        self.profile = profile.read_profile(self.layout, self.size_limit)
        kept = profile.load_kept_list(self.folders.state)
        if kept is None:
            profile.require_known_list(self.profile, self.layout, self.cache_file)
        self.never = profile.follow_list(kept or KeptList(), self.profile)
        if self.never != kept and self.in_action:
            with suppress(OSError):  # a full disk must not stop a reader
                profile.save_kept_list(self.folders.state, self.never)

    def _connect(self) -> bool:
        """Open the cache, and tell whether it fits. Another process may have replaced the file."""
        if not self.is_read_only and (
            not self.cache_file.exists() or os.stat(self.cache_file).st_ino != self._cache_inode
        ):
            self.close()
            self._use(database.connect(self.cache_file))
            self._cache_inode = os.stat(self.cache_file).st_ino
        return database.basis_of(self.db) == self._basis

    def _use(self, db: sqlite3.Connection) -> None:
        self.db, self.files, self.ledger = db, Files(db), Ledger(db)

    def _create_tables(self) -> None:
        for statement in (*files.SCHEMA, *ledger.SCHEMA):
            self.db.execute(statement)
        passages.create_tables(self.db)


def action(
    function: Callable[Concatenate[Workspace, P], R],
) -> Callable[Concatenate[Workspace, P], R]:
    """Make a function run under the vault's lock, with the cache ready."""

    @wraps(function)
    def locked(ws: Workspace, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return ws.run(partial(function, ws, *args, **kwargs))

    return locked


class Options(Struct, frozen=True):
    """These options of the command line choose the vault, the settings and the date."""

    vault: str | None = None
    config: str | None = None
    today: date | None = None

    @property
    def config_file(self) -> Path:
        """Return the settings file that was named, or the usual one."""
        return Path(self.config).expanduser().absolute() if self.config else default_config_file()

    def settings(self) -> Settings:
        """Load the settings. Raises HippodError if they are bad."""
        settings = load_settings(self.config_file, required=self.config is not None)
        return check_locale(settings, self.config_file)

    def root(self, settings: Settings) -> Path:
        """Return the vault's folder."""
        return find_vault(self.vault, settings, self.config_file)

    def open(self, progress: Progress = no_progress, clock: Clock = system_clock) -> Workspace:
        """Open the vault that these options choose."""
        settings = self.settings()
        return Workspace(self.root(settings), settings, clock, today=self.today, progress=progress)
