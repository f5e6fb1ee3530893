"""Put a log through the guard, and work out all that the cache keeps of it.

That is most of the work of a first index, and it depends on nothing but the log and the gate. So
child processes share it when there are many logs. They get texts and touch no file, and whatever
they have not answered is done in this process.
"""

import gc
import os
import stat
import sys
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from datetime import date

import msgspec
from msgspec import Struct

from hippod.base import system
from hippod.base.channel import Child
from hippod.base.errors import FileError
from hippod.extract.log import log_day, log_project, log_topic
from hippod.guard.gate import Gate, Screened
from hippod.guard.never import NeverList
from hippod.lang.text import short_hash
from hippod.markdown.blocks import TEXT_KINDS, Barred, Document, Kind
from hippod.memory.workspace import GateBasis, Workspace
from hippod.search.keywords import keywords, without_private_matters
from hippod.search.passages import Passage, passage_terms
from hippod.vault.layout import inside
from hippod.vault.listing import Listed
from hippod.vault.reader import read_note

_SEARCHED = (Kind.HEADING, *TEXT_KINDS, Kind.QUOTE, Kind.CODE)
_TELLING = (Kind.HEADING, *TEXT_KINDS)  # these give a log its keywords
_BYTES_PER_CHILD = 400_000  # with less, the work is done before a child has warmed up
_MOST_CHILDREN = 3  # more would only wait for this process to store their answers
_BATCH_BYTES = 20_000  # about a twentieth of a second of work
_LARGEST_SENT = 1_000_000


class ScreenedLog(Struct, frozen=True):
    """This is a log as the guard passed it, with its passages and their terms."""

    screened: Screened
    day: date | None
    topic: str
    keywords: str
    digest: str
    passages: list[Passage]
    terms: list[str]


Ahead = dict[str, ScreenedLog]  # what a child has made of a file, by the text that it was sent


def screen_log(gate: Gate, path: str, text: str) -> ScreenedLog:
    """Put the text of a log through the guard, and prepare it for the cache."""
    screened = gate.screen(text)
    document = screened.document
    day, topic = day_and_topic(path, document)
    texts = [b.text for b in document.blocks if b.kind in _TELLING and not b.barred]
    words = ", ".join(keywords(topic, without_private_matters(texts)))
    words = words if gate.allows(words) else ""  # side by side, they may read as a secret
    passed = [f"{b.kind}{b.depth}{b.checked}{b.text}" for b in document.blocks]
    digest = short_hash(*passed, length=12)  # it is never made from a secret
    passages = list(log_passages(document, day))
    terms = passage_terms(topic, passages)
    return ScreenedLog(screened, day, topic, words, digest, passages, terms)


def day_and_topic(path: str, document: Document) -> tuple[date | None, str]:
    """Return the day and the topic that a log's name or its text gives."""
    name = path.rpartition("/")[2]
    return log_day(name, document), log_topic(name, document)


def log_passages(document: Document, day: date | None) -> Iterator[Passage]:
    """Yield the blocks of a log that a search can find."""
    project = log_project(document)
    heading = ""
    for block in document.blocks:
        is_heading = block.kind is Kind.HEADING
        if block.kind in _SEARCHED and block.text and not block.text.startswith(("```", "~~~")):
            yield Passage(
                block.text,
                block.line,
                context="" if is_heading else heading,
                day=day,
                project=project,
                flagged=block.barred is Barred.INJECTION,
                heading=is_heading,
            )
        if is_heading:
            heading = block.text


def screened_ahead(
    ws: Workspace, files: Sequence[Listed]
) -> Generator[tuple[Listed, Ahead], None, None]:
    """Yield each file once, in any order, with what a child has made of it in the meantime."""
    size = sum(_size_to_send(ws, file) for file in files)
    count = min(size // _BYTES_PER_CHILD, system.usable_cores() - 1, _MOST_CHILDREN)
    waiting, screeners = deque(files), list[_Screener]()
    try:
        screeners.extend(_Screener(ws) for _ in range(count))
        while waiting:
            yield waiting.popleft(), {}
            for screener in screeners:
                yield from screener.exchange(waiting)
        for screener in screeners:
            yield from ((file, {}) for file, _ in screener.sent)
    finally:
        for screener in screeners:
            screener.child.stop()


class _Screener:
    """A screener keeps one child busy, and never waits for it. One that fails gets no more."""

    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self.sent: list[tuple[Listed, str]] = []
        self.child = Child(__name__)
        self.child.send(msgspec.json.encode(ws.gate_basis()))

    def exchange(self, waiting: deque[Listed]) -> list[tuple[Listed, Ahead]]:
        """Return the child's answers if they are ready, and send it the next of the files."""
        answer = self.child.answer_if_ready()
        if not answer:
            return []
        answered, self.sent = self.sent, []
        ready: list[tuple[Listed, Ahead]] = []
        size = 0
        while waiting and size < _BATCH_BYTES:
            file = waiting.popleft()
            if text := self._text(file):
                self.sent.append((file, text))
                size += len(text.encode())
            else:
                ready.append((file, {}))
        self.child.send(msgspec.json.encode([(path, text) for (path, _), text in self.sent]))
        logs = msgspec.json.decode(answer, type=list[ScreenedLog])
        for (file, text), log in zip(answered, logs, strict=True):
            ready.append((file, {text: log}))
        return ready

    def _text(self, file: Listed) -> str:
        """Read a plain log. Intake deals with any other file, and names what is wrong with it."""
        path = file[0]
        place = self._ws.layout.locate(path)
        if _size_to_send(self._ws, file) and not os.path.islink(place):
            with suppress(FileError, UnicodeEncodeError):
                if note := read_note(place, path, self._ws.size_limit):
                    (path + note.text).encode()  # JSON cannot hold a lone surrogate
                    return note.text
        return ""


def _size_to_send(ws: Workspace, file: Listed) -> int:
    """Return the size of a file that looks like a log of a usual size, and 0 for any other."""
    path, status = file
    if isinstance(status, OSError) or not stat.S_ISREG(status.st_mode):
        return 0
    folders = (ws.layout.sessions, *ws.layout.log_folders)
    is_log = path.endswith(".md") and any(inside(path, folder) for folder in folders)
    return status.st_size if is_log and status.st_size <= _LARGEST_SENT else 0


def _serve() -> None:
    """Be a child: take the gate's basis, then answer each line of logs until the input closes."""
    gc.set_threshold(100_000)  # as in the command, where it saves a tenth of the time
    rules, key, dismissed = msgspec.json.decode(sys.stdin.buffer.readline(), type=GateBasis)
    gate = Gate(NeverList(rules), key, dismissed)
    logs: list[tuple[str, str]] = []
    while True:
        answer = msgspec.json.encode([screen_log(gate, path, text) for path, text in logs])
        sys.stdout.buffer.write(answer + b"\n")
        sys.stdout.buffer.flush()
        if not (request := sys.stdin.buffer.readline()):
            return
        logs = msgspec.json.decode(request, type=list[tuple[str, str]])


if __name__ == "__main__":
    _serve()
