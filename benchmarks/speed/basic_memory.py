"""Measure basic-memory on a copy of the same logs, by keyword only and without the network.

It has no setting that turns its search model off. But `reindex --search` makes no vectors, and a
search by text needs none, so the model is never loaded.
"""

import json
from itertools import islice
from pathlib import Path
from statistics import median

from msgspec import Struct

from benchmarks.harness import BenchmarkError, scratch_home, seconds_taken
from benchmarks.speed.corpus import QUESTIONS, Corpus, save_as_old

_SETTINGS = (
    "BASIC_MEMORY_DEFAULT_SEARCH_TYPE=text",
    "BASIC_MEMORY_NO_PROMOS=1",  # also turns off its analytics
    "BASIC_MEMORY_AUTO_UPDATE=false",
    "BASIC_MEMORY_LOGFIRE_ENABLED=false",
    "FASTMCP_CHECK_FOR_UPDATES=off",
    "HF_HUB_OFFLINE=1",
    "HF_HUB_DISABLE_TELEMETRY=1",
    "LITELLM_LOCAL_MODEL_COST_MAP=True",
)
_VERSION = "from importlib.metadata import version; print(version('basic-memory'))"


class Times(Struct, frozen=True):
    index: float
    search: float


def describe(command: Path) -> str:
    """Return the program's name and version."""
    with scratch_home() as home:
        version = home.run([str(command.resolve().with_name("python")), "-c", _VERSION])
    return f"basic-memory {version.strip()}"


def searching(command: Path, size: int) -> Times:
    """Time the first index of so many logs, and then a search."""
    corpus, program = Corpus(), ["env", *_SETTINGS, str(command)]
    with scratch_home() as home:

        def search(question: str) -> list[object]:
            return json.loads(home.run([*program, "tool", "search-notes", question]))["results"]

        notes = home.path / "basic-memory"  # its default project
        notes.mkdir()
        home.run([*program, "project", "list"])  # sets up its database, as `hippod init` does
        save_as_old(islice(corpus.past_logs(), size), notes)
        index = seconds_taken(lambda: home.run([*program, "reindex", "--search"]))
        questions = corpus.questions(QUESTIONS)
        if not search(questions[0]):
            raise BenchmarkError("basic-memory's index finds nothing")
        return Times(index, median(seconds_taken(lambda q=q: search(q)) for q in questions))
