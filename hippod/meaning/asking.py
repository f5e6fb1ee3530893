"""Ask the model: through the daemon where one runs, and otherwise in this process."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from hippod.base import channel
from hippod.base.model import Progress
from hippod.config.settings import Settings
from hippod.lang.text import shorten
from hippod.meaning.models import Choice, Model, choose, faulty
from hippod.search import passages
from hippod.vault.layout import Layout

if TYPE_CHECKING:
    from hippod.meaning.vectors import Answerer

_PATIENCE_SECONDS = 8.0  # for the daemon to load the model and to make a few vectors
_BYTES_A_SECOND = 5_000  # of further texts that it may have to read
_SKIP_SECONDS = 60.0  # for so long, a daemon that has not answered is not asked again
_BATCH = 64


class UnusableModelError(Exception):
    """The model's files are there, but they do not load or run."""


class ModelRequest(Struct, frozen=True, tag=True):
    """Every request names the model and the cache, so whoever answers needs no settings."""

    model: Model
    cache: str


class CatchUp(ModelRequest, frozen=True):
    """Load the model, and go on to make the missing vectors."""


class Compare(ModelRequest, frozen=True):
    """Compare a question with the passages `keys`, and with the `count` that are nearest to it.

    The nearest have an ID from `start` and below `stop`. The passages before and after each one
    are compared too. With `among`, no others than those are.
    """

    question: str
    count: int
    start: int
    stop: int
    among: list[int] | None
    keys: list[int]


class FindNearest(ModelRequest, frozen=True):
    """Find for each of the `texts` the `count` nearest of the `others`, by their positions."""

    texts: list[str]
    others: list[str]
    count: int


AnyRequest = CatchUp | Compare | FindNearest


class ModelAnswer(Struct, frozen=True):
    """An answer holds the cosines for each text of a request, or why the model is of no use."""

    cosines: list[dict[int, float]] = []
    fault: str | None = None


class Meaning:
    """This compares texts for one vault. Without a usable model, every answer is empty.

    `send` hands a request to the daemon. It raises OSError if none listens.
    """

    def __init__(self, settings: Settings, layout: Layout, cache: Path, progress: Progress) -> None:
        self._settings = settings
        self._layout = layout
        self._cache = str(cache)
        self._socket = channel.socket_of(str(layout.root))
        self._progress = progress
        self._own: Answerer | None = None
        self._faults: dict[Model, str] = {}
        self._skip_daemon_until = 0.0
        self.send: Callable[[bytes], bytes] = self._through_socket

    def choice(self) -> Choice:
        """Return the chosen model and its state now. It may be installed or removed at any time."""
        found = choose(self._settings, self._layout.language)
        if found.model and (fault := self._faults.get(found.model)):
            return faulty(found.model.name, "unusable", f"does not run ({shorten(fault, 200)})")
        return found

    def check(self) -> Choice:
        """Load the model, and return its state then."""
        if model := self.choice().model:
            self._ask(CatchUp(model, self._cache))
        return self.choice()

    def wake(self) -> None:
        """Have a running daemon load the model, and do not wait for it."""
        if model := self.choice().model:
            with suppress(OSError):
                request = msgspec.json.encode(CatchUp(model, self._cache))
                channel.ask(self._socket, channel.MODEL, request, 0.001)

    def catch_up(self, db: sqlite3.Connection) -> None:
        """Make the missing vectors, or leave them to a running daemon. Not in a transaction."""
        model = self.choice().model
        if model is None or not passages.count_missing(db, model.stamp):
            return
        request = CatchUp(model, self._cache)
        if self._ask_daemon(request) is not None:
            return
        try:
            vectors = self._answerer().vectors_for(request)
            missing = vectors.missing()
            for done, _ in enumerate(self._progress("Reading for meaning", missing)):
                if done % _BATCH == 0:
                    vectors.make(missing[done : done + _BATCH])
        except UnusableModelError as error:
            self._faults[model] = str(error)
        except sqlite3.OperationalError:
            pass  # another process is writing, or the disk is full; the next call goes on

    def compare(
        self, question: str, count: int, within: range, among: list[int] | None, keys: list[int]
    ) -> dict[int, float]:
        """Return cosines by passage ID, as a `Compare` request describes."""
        if (model := self.choice().model) is None:
            return {}
        limits = (count, within.start, within.stop, among, keys)
        found = self._ask(Compare(model, self._cache, _encodable(question), *limits))
        return found[0] if found else {}

    def pair(self, texts: list[str], others: list[str], count: int) -> list[dict[int, float]]:
        """Return for each text the positions of the nearest `others`, with their cosines."""
        found: list[dict[int, float]] = []
        if texts and others and (model := self.choice().model):
            both = list(map(_encodable, texts)), list(map(_encodable, others))
            found = self._ask(FindNearest(model, self._cache, *both, count))
        return found or [{} for _ in texts]

    def close(self) -> None:
        """Let go of the cache. The model stays loaded."""
        if self._own and self._own.vectors:
            self._own.vectors.close()

    def _ask(self, request: AnyRequest) -> list[dict[int, float]]:
        answer = self._ask_daemon(request) or self._answerer().answer(request)
        if answer.fault is not None:
            self._faults[request.model] = answer.fault
        return answer.cosines

    def _ask_daemon(self, request: AnyRequest) -> ModelAnswer | None:
        if time.monotonic() < self._skip_daemon_until:
            return None
        try:
            return msgspec.json.decode(self.send(msgspec.json.encode(request)), type=ModelAnswer)
        except TimeoutError:
            self._skip_daemon_until = time.monotonic() + _SKIP_SECONDS
        except (OSError, msgspec.DecodeError):
            pass  # no daemon runs, or it has just stopped
        return None

    def _through_socket(self, request: bytes) -> bytes:
        patience = _PATIENCE_SECONDS + len(request) / _BYTES_A_SECOND
        return channel.ask(self._socket, channel.MODEL, request, patience)

    def _answerer(self) -> "Answerer":
        from hippod.meaning.vectors import Answerer  # imported here: it takes 150 ms

        self._own = self._own or Answerer()
        return self._own


def _encodable(text: str) -> str:
    """Replace what a command line or a broken JSON escape can hold, and UTF-8 cannot."""
    return text.encode(errors="replace").decode()
