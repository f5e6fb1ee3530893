"""Make the passages' vectors, keep them in the cache, and find the nearest.

Only passages are read, so nothing gets a vector that the guard has not let through. Vectors are
stored in the cache's own file, and so they go whenever it is deleted.

Run as a program, this is the daemon's model process. It answers each line of standard input with
one line, and makes the missing vectors in between. It ends when its input closes, which is how the
daemon gets the model's memory back.
"""

import os
import sqlite3
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from hippod.base import system
from hippod.cache import database
from hippod.meaning.asking import (
    AnyRequest,
    CatchUp,
    Compare,
    FindNearest,
    ModelAnswer,
    ModelRequest,
    UnusableModelError,
)
from hippod.meaning.models import Model
from hippod.search import passages, terms

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read when the library loads

Vector = NDArray[np.float32]

_MAX_TOKENS = 128  # the length that the models were trained on
_MAX_CHARS = 2_000
_FATAL_ONLY = 4  # the runtime's log level
_BATCH = 16  # lines between two looks at whether someone is asking
_MADE_ANEW = 24  # vectors; as many as the entries near one line
_AWAITED = 500  # a question waits for so many missing vectors, and does without more
_BLOCK_ROWS = 1024  # as floats, a block fits the processor's cache
_WRITE_SECONDS = 0.02
_RETRY_SECONDS = 0.25  # while the daemon writes to the cache
_REMEMBERED_TEXTS = 20_000
# The last serial and the number of the stored vectors. One of them shows any change.
_VERSION = "SELECT (SELECT coalesce(max(serial), 0) FROM vectors), (SELECT count(*) FROM vectors)"


class Encoder:
    """An encoder holds a loaded model. Raises UnusableModelError if it does not load and run."""

    def __init__(self, model: Model) -> None:
        try:
            import onnxruntime  # here, since not every system has these two
            from tokenizers import Tokenizer, Truncation

            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1  # a line is too short to be worth sharing out
            options.log_severity_level = _FATAL_ONLY
            tokenizer = Tokenizer.from_file(model.tokenizer)
            tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            del tokenizer  # before the graph is loaded, which can then use its memory
            self._session = onnxruntime.InferenceSession(
                model.graph, options, ["CPUExecutionProvider"]
            )
        except Exception as error:  # both libraries raise plain ones
            raise UnusableModelError(str(error)) from None
        self._inputs = [given.name for given in self._session.get_inputs()]
        self.size = len(self.encode("a"))
        system.return_free_memory()  # loading takes several times what stays

    def encode(self, text: str) -> Vector:
        """Return the mean of the text's token vectors, with a length of 1.

        Texts go through one by one, since in a quantised model those of a batch affect each other.
        """
        try:
            ids = np.array([self._tokenizer.encode(text[:_MAX_CHARS]).ids or [0]], np.int64)
            known = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            states = self._session.run(None, {name: known[name] for name in self._inputs})[0]
        except Exception as error:
            raise UnusableModelError(type(error).__name__) from None  # it may quote the text
        return unit(states.reshape(-1, states.shape[-1]).mean(axis=0))


def unit(vectors: Vector) -> Vector:
    """Scale a vector, or each row, to a length of 1."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)


class _Block:
    """A block holds some stored vectors. They stay bytes, or 50,000 would take 77 MB."""

    def __init__(self, rows: Sequence[tuple[int, int, bytes]]) -> None:
        serials, keys, vectors = zip(*rows, strict=True)
        self.serials, self.keys = np.array(serials), np.array(keys)
        self.steps = np.frombuffer(b"".join(vectors), np.int8).reshape(len(rows), -1)
        self.lengths = np.maximum(np.linalg.norm(self.steps.astype(np.float32), axis=1), 1)

    def cosines(self, vector: Vector, rows: slice | NDArray[np.bool_]) -> Vector:
        """Return the cosines of a unit vector with these rows."""
        return np.asarray(self.steps[rows].astype(np.float32) @ vector / self.lengths[rows])


class Vectors:
    """This keeps the vectors of one cache under one model, over a connection of its own."""

    def __init__(self, model: Model, cache: Path) -> None:
        self.model = model
        self.cache = cache
        self._encoder = Encoder(model)
        self._db: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._generation = 0
        self._blocks: list[_Block] = []
        self._loaded = (0, 0)  # the version of the vectors that the blocks hold
        self._of_text: dict[str, bytes] = {}

    def close(self) -> None:
        """Let go of the cache and of all that was read from it."""
        if self._db:
            self._db.close()
        self._db, self._inode = None, None
        self._blocks, self._loaded, self._of_text = [], (0, 0), {}

    def missing(self) -> list[int]:
        """List the passages that lack a vector: entries first, then the newest lines."""
        db, stamp = self._open(), self.model.stamp
        if not passages.count_missing(db, stamp):
            return []
        is_ours = passages.has_vectors_of(db, stamp)
        lacking = "WHERE id NOT IN (SELECT passage FROM vectors)" if is_ours else ""
        query = f"SELECT id FROM passages {lacking} ORDER BY entry IS NULL, id DESC"
        return [key for (key,) in db.execute(query)]

    def make(self, keys: Sequence[int]) -> None:
        """Store these passages' vectors. Raises sqlite3.Error while another process writes."""
        db = self._open()
        query = "SELECT id, text FROM passages WHERE id IN (SELECT value FROM json_each(?))"
        texts = db.execute(query, (_json(keys),)).fetchall()
        made = [(self._stored_form(text), key, text) for key, text in texts]
        with database.transaction(db):
            if not passages.has_vectors_of(db, self.model.stamp):
                db.execute("DELETE FROM vectors")
                db.execute("DELETE FROM vector_model")
                db.execute("INSERT INTO vector_model VALUES (?)", (self.model.stamp,))
            # The passage with that ID may have got another text in the meantime.
            query = """INSERT OR IGNORE INTO vectors (passage, vector)
                SELECT id, ? FROM passages WHERE id = ? AND text = ?"""
            db.executemany(query, made)

    def compare(self, request: Compare) -> dict[int, float]:
        """Return the cosine of the question with each passage that the request asks for."""
        with suppress(sqlite3.OperationalError):
            if 0 < passages.count_missing(self._open(), self.model.stamp) <= _AWAITED:
                self.make(self.missing())
        self.load()
        if not self._blocks:
            return {}
        asked = self._encoder.encode(request.question)
        keys = np.concatenate([block.keys for block in self._blocks])
        rows: Sequence[slice | NDArray[np.bool_]] = [slice(None)] * len(self._blocks)
        if request.among is not None:
            is_among = _within(keys, np.array(request.among, np.int64))
            rows = np.split(is_among, np.cumsum([len(block.keys) for block in self._blocks])[:-1])
            keys = keys[is_among]
        parts = zip(self._blocks, rows, strict=True)
        cosines = np.concatenate([block.cosines(asked, some) for block, some in parts])
        allowed = (keys >= request.start) & (keys < request.stop)
        nearest = keys[allowed][_highest(cosines[allowed], request.count)]
        chosen = np.concatenate([nearest, np.array(request.keys, np.int64)])
        wanted = _within(keys, np.concatenate([chosen - 1, chosen, chosen + 1]))
        return dict(zip(keys[wanted].tolist(), _rounded(cosines[wanted]), strict=True))

    def pair(self, request: FindNearest) -> list[dict[int, float]]:
        """Return for each text the positions of the nearest others, with their cosines."""
        if not request.others:
            return [{} for _ in request.texts]
        # Reading all stored vectors takes longer the larger memory is, so a few are made anew.
        if len({*request.others} - self._of_text.keys()) > _MADE_ANEW:
            with suppress(sqlite3.Error, OSError):
                self._remember_entries()
        others, found = self._matrix(request.others), []
        for vector in self._matrix(request.texts):
            cosines = others @ vector
            best = _highest(cosines, request.count)
            found.append(dict(zip(best.tolist(), _rounded(cosines[best]), strict=True)))
        if len(self._of_text) > _REMEMBERED_TEXTS:
            self._of_text = {}
        return found

    def load(self) -> None:
        """Bring the vectors in memory up to date. Only blocks that have changed are read."""
        db = self._open()
        db.execute("BEGIN")  # one view of a table that others change
        try:
            now = db.execute(_VERSION).fetchone()
            if not passages.has_vectors_of(db, self.model.stamp):
                self._blocks, self._loaded = [], (0, 0)
            elif now != self._loaded:
                self._reload(db)
                self._loaded = now
        finally:
            db.execute("ROLLBACK")

    def _reload(self, db: sqlite3.Connection) -> None:
        """Keep the full blocks none of whose vectors has gone, and read all other vectors."""
        (serials,) = db.execute("SELECT json_group_array(serial) FROM vectors").fetchone()
        live = np.array(msgspec.json.decode(serials), np.int64)
        is_live = np.zeros(max(self._loaded[0], live.max(initial=0)) + 1, bool)
        is_live[live] = True
        self._blocks = [
            block
            for block in self._blocks
            if len(block.serials) == _BLOCK_ROWS and is_live[block.serials].all()
        ]
        for block in self._blocks:
            is_live[block.serials] = False
        query = """SELECT serial, passage, vector FROM vectors
            WHERE serial IN (SELECT value FROM json_each(?))"""
        rows = db.execute(query, (_json(np.flatnonzero(is_live).tolist()),))
        while some := rows.fetchmany(_BLOCK_ROWS):
            self._blocks.append(_Block(some))

    def _remember_entries(self) -> None:
        """Take the stored vectors of the memory entries, which saves making them again."""
        db = self._open()
        if passages.has_vectors_of(db, self.model.stamp):
            query = """SELECT text, vector FROM passages JOIN vectors ON passage = id
                WHERE id IN (SELECT rowid FROM passage_terms(?))"""
            self._of_text.update(db.execute(query, (terms.any_of(terms.ENTRY_TAG),)))

    def _matrix(self, texts: Iterable[str]) -> Vector:
        rows = []
        for text in texts:
            self._of_text[text] = self._stored_form(text)
            rows.append(self._of_text[text])
        steps = np.frombuffer(b"".join(rows), np.int8).reshape(-1, self._encoder.size)
        return unit(steps.astype(np.float32))

    def _stored_form(self, text: str) -> bytes:
        """Return a text's vector with one byte a number. Only its direction matters."""
        if known := self._of_text.get(text):
            return known
        vector = self._encoder.encode(text)
        return bytes(np.rint(vector * 127 / max(abs(vector).max(), 1e-12)).astype(np.int8).data)

    def _open(self) -> sqlite3.Connection:
        """Connect to the cache, anew if it has been replaced. It is never created here."""
        inode = os.stat(self.cache).st_ino if self.cache.exists() else None
        if self._db is None or inode != self._inode:
            self.close()
            self._db, self._inode = database.connect_existing(self.cache, _WRITE_SECONDS), inode
        if (generation := database.generation(self._db)) != self._generation:
            self._generation = generation
            self._blocks, self._loaded, self._of_text = [], (0, 0), {}
        return self._db


class Answerer:
    """An answerer keeps the model of the last request loaded."""

    def __init__(self) -> None:
        self.vectors: Vectors | None = None

    def vectors_for(self, request: ModelRequest) -> Vectors:
        """Return the vectors that a request is about. Raises UnusableModelError."""
        known, cache = self.vectors, Path(request.cache)
        if known and (known.model, known.cache) == (request.model, cache):
            return known
        self.close()
        self.vectors = Vectors(request.model, cache)
        return self.vectors

    def answer(self, request: AnyRequest) -> ModelAnswer:
        """Answer a request. A cache that is just being rebuilt gives no cosines."""
        try:
            vectors = self.vectors_for(request)
            if isinstance(request, Compare):
                return ModelAnswer([vectors.compare(request)])
            return ModelAnswer(vectors.pair(request) if isinstance(request, FindNearest) else [])
        except UnusableModelError as error:
            return ModelAnswer(fault=str(error))
        except (sqlite3.Error, OSError):
            return ModelAnswer()

    def close(self) -> None:
        """Let go of the model and the cache."""
        if self.vectors:
            self.vectors.close()
        self.vectors = None


def _within(keys: NDArray[np.int64], wanted: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Tell for each key whether it is wanted. `np.isin` would sort all the keys to find out."""
    ordered = np.sort(np.append(wanted, -1))
    return np.asarray(ordered[np.searchsorted(ordered, keys, "right") - 1] == keys)


def _highest(values: Vector, count: int) -> NDArray[np.intp]:
    """Return the positions of the `count` highest values, in no order."""
    if count >= len(values):
        return np.arange(len(values))
    return np.argpartition(-values, count)[:count]


def _rounded(cosines: Vector) -> list[float]:
    """Round away the last digits, which depend on a vector's place in its block."""
    return list(cosines.astype(float).round(4).tolist())


def _json(numbers: Sequence[int]) -> str:
    return msgspec.json.encode(numbers).decode()


def _serve() -> None:
    """Answer until the daemon closes the pipe."""
    answerer = Answerer()
    missing: list[int] = []
    pause: float | None = None
    while True:
        if system.has_input(sys.stdin, pause):
            if not (line := sys.stdin.buffer.readline()):
                return
            request = msgspec.json.decode(line, type=AnyRequest)
            sys.stdout.buffer.write(msgspec.json.encode(answerer.answer(request)) + b"\n")
            sys.stdout.buffer.flush()
            if isinstance(request, CatchUp):
                missing, pause = [], 0  # listed anew, so that what was just saved comes first
        else:
            pause = _work(answerer.vectors, missing) if answerer.vectors else None


def _work(vectors: Vectors, missing: list[int]) -> float | None:
    """Make the next few vectors. Return how long to wait then, or None if all is done."""
    try:
        if not missing:
            missing += vectors.missing()
        if not missing:
            vectors.load()
            system.return_free_memory()
            return None
        vectors.make(missing[:_BATCH])
    except sqlite3.Error as error:
        return _RETRY_SECONDS if error.sqlite_errorname.startswith("SQLITE_BUSY") else None
    except (OSError, UnusableModelError):
        return None
    del missing[:_BATCH]
    return 0


if __name__ == "__main__":
    _serve()
