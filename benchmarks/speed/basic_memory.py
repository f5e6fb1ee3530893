"""basic-memory's figures on a copy of the same logs, with telemetry and updates off."""

import json
import subprocess
import time
from itertools import count, islice
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.harness import BenchmarkError, scratch_home, seconds_taken
from benchmarks.speed import probes
from benchmarks.speed.corpus import Corpus, save_as_old
from benchmarks.speed.probes import Figure, Figures

_QUIET = (
    "BASIC_MEMORY_NO_PROMOS=1",  # also turns off its analytics
    "BASIC_MEMORY_AUTO_UPDATE=false",
    "BASIC_MEMORY_LOGFIRE_ENABLED=false",
    "FASTMCP_CHECK_FOR_UPDATES=off",
    "HF_HUB_DISABLE_TELEMETRY=1",
    "LITELLM_LOCAL_MODEL_COST_MAP=True",
)
_SEARCHES, _SAVES = 3, 6
_REST_SECONDS = 2  # it rewrites each new note, and then sees its own change
_POLL_SECONDS = 0.02  # its searches share an event loop with its indexing
_DESCRIBE = """
import sqlite3, sys
from importlib.metadata import version
vectors = hasattr(sqlite3.Connection, "enable_load_extension")
mode = "with its model" if vectors else "searching by keyword only"
print(f"basic-memory {version('basic-memory')} on Python {sys.version.split()[0]}, {mode}")
"""


def describe(command: Path) -> str:
    with scratch_home() as home:
        return home.run([str(command.resolve().with_name("python")), "-c", _DESCRIBE]).strip()


def measure(command: Path, size: int) -> Figures:
    corpus, program = Corpus(), ["env", *_QUIET, str(command)]
    with scratch_home() as home:
        notes = home.path / "basic-memory"  # its default project
        notes.mkdir()
        home.run([*program, "project", "list"])  # sets up its database, as `hippod init` does
        save_as_old(islice(corpus.past_logs(), size), notes)
        figures = {
            Figure.FIRST_INDEX: seconds_taken(lambda: home.run([*program, "reindex", "--search"])),
            Figure.SEARCH: probes.median_seconds(
                lambda question: home.run([*program, "tool", "search-notes", question]),
                corpus.questions(_SEARCHES),
            ),
        }
        with home.start([*program, "mcp"]) as server:
            figures |= _while_serving(server, corpus, notes)
    return figures | {Figure.INSTALLED: probes.installed_bytes(command)}


def _while_serving(server: subprocess.Popen[str], corpus: Corpus, notes: Path) -> Figures:
    client = _Client(server)

    def save() -> float:
        time.sleep(_REST_SECONDS)
        log, word = corpus.fresh_log()
        return probes.seconds_to_find(log, notes, lambda: client.finds(word), _POLL_SECONDS)

    time.sleep(probes.IDLE_SECONDS)  # its watcher starts after the handshake
    save()  # waits out its first pass
    searchable = median(save() for _ in range(_SAVES))
    time.sleep(probes.IDLE_SECONDS)
    return {Figure.SEARCHABLE: searchable, Figure.IDLE_MEMORY: probes.resident_bytes(server.pid)}


class _Client:
    """As much of MCP over standard input and output as a search takes."""

    def __init__(self, server: subprocess.Popen[str]) -> None:
        self._server = server
        self._ids = count(1)
        client = {"name": "benchmark", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    def finds(self, word: str) -> bool:
        arguments = {"query": word, "search_type": "text", "output_format": "json"}
        answer = self._ask("tools/call", name="search_notes", arguments=arguments)
        return bool(json.loads(answer["content"][0]["text"])["results"])

    def _ask(self, method: str, **parameters: object) -> Any:
        number = next(self._ids)
        self._send(id=number, method=method, params=parameters)
        while (reply := probes.read_object(self._server)).get("id") != number:
            pass
        if "error" in reply or reply["result"].get("isError"):
            raise BenchmarkError(f"basic-memory answered {reply}")
        return reply["result"]

    def _send(self, **message: object) -> None:
        probes.send_line(self._server, json.dumps({"jsonrpc": "2.0", **message}))
