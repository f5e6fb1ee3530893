"""Run the daemon's model process: one request a line on standard input, one answer a line.

Between requests it makes the missing vectors. It ends when its input closes, which is how the
daemon gets the model's memory back.
"""

import sqlite3
import sys

import msgspec

from hippod.base import system
from hippod.meaning.asking import AnyRequest, CatchUp, UnusableModelError
from hippod.meaning.vectors import BATCH, Answerer, Vectors

_RETRY_SECONDS = 0.25  # while the daemon writes to the cache


def serve() -> None:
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
        vectors.make(missing[:BATCH])
    except sqlite3.Error as error:
        return _RETRY_SECONDS if error.sqlite_errorname.startswith("SQLITE_BUSY") else None
    except (OSError, UnusableModelError):
        return None
    del missing[:BATCH]
    return 0


if __name__ == "__main__":
    serve()
