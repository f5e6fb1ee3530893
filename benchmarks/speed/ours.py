"""Measure hippod from outside, each time as a whole process."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from statistics import median

from msgspec import Struct

from benchmarks.harness import BenchmarkError, Hippod, scratch_hippod, seconds_taken, wait_for
from benchmarks.speed import probes
from benchmarks.speed.corpus import QUESTIONS, Corpus, Log, save_as_old
from hippod.base import channel
from hippod.config.settings import Settings

FULL_LOGS = 100  # of a grown vault; the rest are short, and add nothing to memory
_LIBRARY = ".AGENT/02-Memory"
_SEARCH_ROUNDS, _HOOK_ROUNDS = 3, 31
_FIRST_PASS_SECONDS = 300
_REST_SECONDS = 10  # for the daemon to let the vendor rules go


class Times(Struct, frozen=True):
    index: float
    sync: float
    search: float
    search_alone: float  # without a daemon


def searching(command: Path, size: int) -> Times:
    """Time the first search of so many logs, which indexes them, a first sync, and searches."""
    corpus = Corpus()
    logs = list(islice(corpus.past_logs(), size))
    questions = corpus.questions(QUESTIONS)
    with _unindexed_vault(command, logs) as hippod:
        index = seconds_taken(lambda: _search(hippod, questions[0]))
    with _unindexed_vault(command, logs) as hippod:
        sync = seconds_taken(lambda: hippod.run("sync"))
        _run_schedule(hippod)
        alone = _search_seconds(hippod, questions)
        with resting_daemon(hippod):
            return Times(index, sync, _search_seconds(hippod, questions), alone)


def review_seconds(command: Path, entries: int) -> float:
    """Return the processor time of a review of so many entries, which a person wrote."""
    with _unindexed_vault(command, []) as hippod:
        file = hippod.vault / _LIBRARY / "Long-term.md"
        lines = file.read_text(encoding="utf-8").split("\n")
        below = next(number for number, line in enumerate(lines, 1) if line.startswith("## "))
        lines[below:below] = [f"- {text}" for text in Corpus().similar_entries(entries)]
        file.write_text("\n".join(lines), encoding="utf-8")
        hippod.run("sync")
        return probes.processor_seconds(lambda: hippod.run("review"))


@contextmanager
def grown_vault(command: Path, size: int) -> Iterator[Hippod]:
    """Make a filed vault whose memory is the same at every size, so that only its files differ."""
    corpus = Corpus()
    logs = chain(islice(corpus.past_logs(), FULL_LOGS), corpus.short_old_logs())
    with _unindexed_vault(command, islice(logs, size)) as hippod:
        hippod.run("sync")
        _run_schedule(hippod)
        yield hippod


def hook_seconds(vaults: Sequence[Hippod]) -> list[float]:
    """Return the start hook's median time in each vault. They take turns, so drift hits all."""

    def start(hippod: Hippod) -> None:
        event = {"hook_event_name": "SessionStart", "cwd": str(hippod.vault)}
        if not hippod.run("hook", "claude-code", stdin=json.dumps(event)):
            raise BenchmarkError("the start hook gave no brief")

    rounds = [[seconds_taken(lambda v=v: start(v)) for v in vaults] for _ in range(_HOOK_ROUNDS)]
    return [median(times) for times in zip(*rounds, strict=True)]


def idle_share(hippod: Hippod) -> float:
    """Return the share of a core that an idle daemon takes, over the time between two rescans."""
    with resting_daemon(hippod) as pid:
        time.sleep(_REST_SECONDS)
        return probes.cpu_share(pid, Settings().watch.rescan_seconds)


@contextmanager
def resting_daemon(hippod: Hippod) -> Iterator[int]:
    """Run the daemon, and yield its process ID once its first pass is over."""
    with hippod.home.entered():
        socket = channel.socket_of(str(hippod.vault))

    def rests() -> bool:
        try:
            return bool(channel.ask(socket, channel.CURRENT, b"", 1))
        except OSError:
            return False

    with hippod.daemon() as daemon:
        wait_for(rests, "the daemon's first pass", _FIRST_PASS_SECONDS)
        yield daemon.pid


@contextmanager
def _unindexed_vault(command: Path, logs: Iterable[Log]) -> Iterator[Hippod]:
    """Make a vault that has no cache, after `init`, which compiles the vendor secret rules."""
    with scratch_hippod((str(command),)) as hippod:
        hippod.init()
        save_as_old(logs, hippod.vault / _LIBRARY / "Sessions")
        for file in list(hippod.home.path.rglob("cache.sqlite*")):
            file.unlink()
        yield hippod


def _run_schedule(hippod: Hippod) -> None:
    """Run the scan and the review, so that a daemon finds nothing overdue."""
    hippod.run("scan")
    hippod.run("review")


def _search(hippod: Hippod, question: str) -> None:
    if not hippod.json("recall", question)["hits"]:
        raise BenchmarkError(f"hippod finds nothing for {question!r}")


def _search_seconds(hippod: Hippod, questions: list[str]) -> float:
    times = [seconds_taken(lambda q=q: _search(hippod, q)) for q in questions * _SEARCH_ROUNDS]
    return median(times)
