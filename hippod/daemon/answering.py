"""Answer on the daemon's socket, and keep the model in a process that ends when it is idle.

All of it runs in one thread, with a workspace of its own. It never takes the vault's lock, so a
long pass does not hold up a search or a prompt.
"""

import os
import select
import socket
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import NoReturn

import msgspec
from structlog.stdlib import BoundLogger

from hippod.base import channel, system
from hippod.base.channel import Child
from hippod.base.errors import HippodError, internal_error
from hippod.base.model import Problem
from hippod.config.settings import Settings
from hippod.meaning.asking import CatchUp, ModelAnswer
from hippod.memory.intake import cache_identity
from hippod.memory.workspace import Clock, Workspace

IDLE_SECONDS = 45 * 60.0  # longer than most pauses in a conversation
_LOOK_SECONDS = 2.0
_REQUEST_SECONDS = 1.0  # for a client to send its request, or to take the answer
_ANSWER_SECONDS = 120.0  # then the model's process is taken to hang
_NO_ANSWER = msgspec.json.encode(ModelAnswer())


class ModelProcess(Child):
    """This child process holds the search model."""

    def __init__(self) -> None:
        super().__init__("hippod.meaning.vectors", _ANSWER_SECONDS, OPENBLAS_NUM_THREADS="1")
        self._last_use = 0.0

    def ask(self, line: bytes) -> bytes:
        """Return the answer to a request. If the process dies or hangs, it has no cosines."""
        answer = super().ask(line.replace(b"\n", b" "))
        self._last_use = time.monotonic()
        return answer or _NO_ANSWER

    def is_idle(self) -> bool:
        """Tell whether nothing has been asked for a long time."""
        return time.monotonic() - self._last_use > IDLE_SECONDS


class DeclinedError(Exception):
    """The daemon leaves a command to its caller."""


class LentWorkspace(Workspace):
    """The daemon lends such a workspace to another process's command. It only reads."""

    def __init__(self, root: Path, settings: Settings, today: date | None) -> None:
        super().__init__(root, settings, today=today)
        self._notes: list[Callable[[], None]] = []

    def run(self, *_unused: object, **_named: object) -> NoReturn:
        """Decline, since a wait for the lock would hold up every prompt."""
        raise DeclinedError

    def run_on_a_copy(self, *_unused: object, **_named: object) -> NoReturn:
        """Decline, since filling the copy would hold them up too."""
        raise DeclinedError

    def once_answered(self, note: Callable[[], None]) -> None:
        """Put a note off until `catch_up_on_notes`."""
        self._notes.append(note)

    def catch_up_on_notes(self) -> None:
        """Store what was put off, now that the caller has the answer."""
        for note in self._notes:
            note()


Lender = Callable[[Path, Settings, date | None], LentWorkspace]
# It gets a lender, the request and a function that replies.
CommandAnswerer = Callable[[Lender, bytes, Callable[[bytes], None]], None]


class Answering:
    """This thread serves the vault's socket. If it cannot, `problem` says why."""

    def __init__(
        self,
        ws: Workspace,
        clock: Clock,
        log: BoundLogger,
        is_current: Callable[[], bool],
        answer_command: CommandAnswerer | None,
        stop_daemon: Callable[[], None],
    ) -> None:
        self._stop_daemon = stop_daemon
        self._is_current = is_current
        self._answer_command = answer_command
        self.problem: Problem | None = None
        self._ws = Workspace(ws.layout.root, ws.settings, clock, folders=ws.folders)
        self._log = log
        self._model = ModelProcess()
        self._ws.meaning.send = self._model.ask
        self._path = channel.socket_of(str(ws.layout.root))
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._stopping = False
        self._seen: object = None  # the model and the cache's times when vectors were last made

    def start(self) -> None:
        """Open the socket, and answer from now on."""
        try:
            self._listener = system.listen(self._path)
        except OSError as error:
            cause = f"The socket cannot be opened ({error}), so prompts get no memory."
            self.problem = Problem(self._path, f"{cause} Check the folder, and restart hippod.")
            return
        self._thread.start()

    def stop(self) -> None:
        """Close the socket, and end the model's process."""
        self._stopping = True
        if self._thread.is_alive():
            with suppress(OSError):
                channel.ask(self._path, b"", b"", 0.001)  # wakes the thread
            while self._thread.is_alive():
                self._model.interrupt()
                self._thread.join(0.05)
            with suppress(OSError):
                os.unlink(self._path)

    def _serve(self) -> None:
        next_look = 0.0
        with self._listener, closing(self._ws):
            while not self._stopping:
                if time.monotonic() >= next_look:
                    with self._surviving():
                        self._tend_model()
                    next_look = time.monotonic() + _LOOK_SECONDS
                if select.select([self._listener], [], [], _LOOK_SECONDS)[0]:
                    with self._surviving(), self._listener.accept()[0] as client:
                        self._answer(client)
            self._model.stop()

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        """Keep the thread alive whatever goes wrong inside the block."""
        try:
            yield
        except (OSError, HippodError, sqlite3.Error):
            pass  # a client has left, or the vault or the cache is away, which the main loop tells
        except Exception as error:
            self._log.error("answer failed", message=internal_error(error))

    def _answer(self, client: socket.socket) -> None:
        def reply(answer: bytes) -> None:
            client.sendall(answer)
            client.shutdown(socket.SHUT_WR)

        request = channel.receive(client, time.monotonic() + _REQUEST_SECONDS)
        client.settimeout(_REQUEST_SECONDS)
        kind, _, body = request.partition(b"\n")
        if kind == channel.MODEL:
            reply(self._model.ask(body))
        elif kind == channel.STOP:
            self._stop_daemon()
        elif kind == channel.CURRENT:
            reply(self._current_cache())
        elif kind == channel.COMMAND and self._answer_command:
            self._answer_command(self._lend, body, reply)
        elif kind == channel.PROMPT:
            from hippod.agents.prompt_hook import answer_prompt  # not needed without a model

            answer_prompt(self._ws, body, reply)

    def _current_cache(self) -> bytes:
        return cache_identity(self._ws) if self._is_current() else b""

    def _lend(self, root: Path, settings: Settings, today: date | None) -> LentWorkspace:
        """Open the daemon's own vault with a caller's settings, and decline any other."""
        if root != self._ws.layout.root:
            raise DeclinedError
        ws = LentWorkspace(root, settings, today)
        ws.meaning.send, ws.current_cache = self._model.ask, self._current_cache
        return ws

    def _tend_model(self) -> None:
        """Have the missing vectors made whenever the cache or the model has changed."""
        ws = self._ws
        model = ws.meaning.choice().model
        files = (ws.cache_file, ws.cache_file.with_name(f"{ws.cache_file.name}-wal"))
        stamp = model and (model, [file.stat().st_mtime_ns for file in files if file.exists()])
        if model and (stamp != self._seen or self._model.has_died()):
            self._seen = stamp
            ws.close()  # or a cache that has been deleted would live on in this process
            self._model.ask(msgspec.json.encode(CatchUp(model, str(ws.cache_file))))
        elif model is None or self._model.is_idle():
            self._seen = stamp
            self._model.stop()
