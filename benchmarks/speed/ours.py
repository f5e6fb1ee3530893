"""hippod's figures, each from whole processes."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median, quantiles

from benchmarks.harness import BenchmarkError, Hippod, scratch_hippod, seconds_taken, wait_for
from benchmarks.speed import probes
from benchmarks.speed.corpus import Corpus, Log, logs_with_lines, save_as_old
from benchmarks.speed.probes import Figure, Figures
from hippod.config.settings import Settings

_LIBRARY = ".AGENT/02-Memory"
_SETTLE_SECONDS = Settings().watch.settle_seconds
_COMMAND_RUNS = 9
_SAVES, _SAVES_AFTER_IDLE = 5, 3  # each costs the settle time, or the idle time as well
_REST_SECONDS = 0.5  # for the daemon to write its other files before the next save
_CPU_SECONDS = 10  # five of its periodic checks; the rescan, every five minutes, is not in it
_WARM_UP, _WARM_QUESTIONS = 30, 300


def measure(command: Path, size: int) -> Figures:
    corpus = Corpus()
    logs = list(islice(corpus.past_logs(), size))
    questions = corpus.questions(_COMMAND_RUNS)
    with _unindexed_vault(command, logs) as hippod:
        figures = {
            Figure.FIRST_INDEX: seconds_taken(lambda: hippod.run("sync")),
            Figure.REVIEW: seconds_taken(lambda: hippod.run("review")),
            Figure.SEARCH_ALONE: probes.median_seconds(partial(hippod.run, "recall"), questions),
        }
        with hippod.daemon() as daemon:
            figures |= _saves(hippod, corpus)
            figures |= _commands(hippod, questions)
            figures |= _idle(hippod, corpus, daemon.pid)
    return figures | {Figure.INSTALLED: probes.installed_bytes(command)}


def warm_recall_p95(command: Path, lines: int) -> float:
    with _unindexed_vault(command, logs_with_lines(lines)) as hippod:
        hippod.run("sync")
        with _recalling(hippod) as finds:
            times = probes.each_seconds(finds, Corpus(2).questions(_WARM_UP + _WARM_QUESTIONS))
    return quantiles(times[_WARM_UP:], n=20)[-1]


@contextmanager
def _unindexed_vault(command: Path, logs: Iterable[Log]) -> Iterator[Hippod]:
    """After `init`, which compiles the vendor secret rules, and with no cache of the vault."""
    with scratch_hippod((str(command),)) as hippod:
        hippod.init()
        save_as_old(logs, _sessions(hippod))
        for file in list(hippod.home.path.rglob("cache.sqlite*")):
            file.unlink()
        yield hippod


def _saves(hippod: Hippod, corpus: Corpus) -> Figures:
    _save(hippod, corpus, partial(_is_cached, hippod))  # waits out the daemon's first pass
    alone = [_save(hippod, corpus, partial(_is_cached, hippod)) for _ in range(_SAVES)]
    with _recalling(hippod) as finds:
        finds("start")
        polled = [_save(hippod, corpus, finds) for _ in range(_SAVES)]
    return {
        Figure.SEARCHABLE: median(searchable for searchable, _ in alone),
        Figure.RECALLED: median(searchable for searchable, _ in polled),
        Figure.FILED: median(filed for _, filed in alone + polled) - _SETTLE_SECONDS,
    }


def _commands(hippod: Hippod, questions: list[str]) -> Figures:
    def hook(payload: str) -> None:
        if not hippod.run("hook", "claude-code", stdin=payload):
            raise BenchmarkError("the start hook gave no brief")

    start = json.dumps({"hook_event_name": "SessionStart", "cwd": str(hippod.vault)})
    return {
        Figure.SEARCH: probes.median_seconds(partial(hippod.run, "recall"), questions),
        Figure.HOOK: probes.median_seconds(hook, [start] * _COMMAND_RUNS),
    }


def _idle(hippod: Hippod, corpus: Corpus, pid: int) -> Figures:
    """An idle daemon lets go of what it can, so the next save is timed apart from the others."""
    time.sleep(probes.IDLE_SECONDS)
    memory, cpu = probes.resident_bytes(pid), probes.cpu_share(pid, _CPU_SECONDS)
    times: list[float] = []
    for _ in range(_SAVES_AFTER_IDLE):
        time.sleep(probes.IDLE_SECONDS if times else 0)
        times.append(_save(hippod, corpus, partial(_is_cached, hippod))[0])
    return {
        Figure.IDLE_MEMORY: memory,
        Figure.IDLE_CPU: cpu,
        Figure.SEARCHABLE_AFTER_IDLE: median(times),
    }


def _save(hippod: Hippod, corpus: Corpus, finds: Callable[[str], bool]) -> tuple[float, float]:
    """Seconds until a new log is found, and until short-term memory links to it."""
    log, word = corpus.fresh_log()
    short_term = hippod.vault / _LIBRARY / "Short-term.md"
    start = time.perf_counter()
    searchable = probes.seconds_to_find(log, _sessions(hippod), lambda: finds(word))
    wait_for(lambda: log.name.encode() in short_term.read_bytes(), "filing", pause=0.005)
    filed = time.perf_counter() - start
    time.sleep(_REST_SECONDS)
    return searchable, filed


def _is_cached(hippod: Hippod, word: str) -> bool:
    """Read-only, since `recall` would index the log itself if it got there before the daemon."""
    [cache] = hippod.home.path.glob(".cache/hippod/*/cache.sqlite")
    with closing(sqlite3.connect(f"{cache.as_uri()}?mode=ro", uri=True)) as db:
        return bool(db.execute("SELECT rowid FROM passage_terms(?)", (word,)).fetchone())


@contextmanager
def _recalling(hippod: Hippod) -> Iterator[Callable[[str], bool]]:
    """Asks one long-lived process, and tells whether a hit holds the question's words."""

    def finds(question: str) -> bool:
        probes.send_line(process, question)
        return any(question in hit["text"] for hit in probes.read_object(process)["hits"])

    with hippod.home.start(hippod.command("recall", "--json", "-")) as process:
        yield finds


def _sessions(hippod: Hippod) -> Path:
    return hippod.vault / _LIBRARY / "Sessions"
