"""The vault of the stress runs, in which every log earns one line that never has to leave."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from benchmarks.harness import Hippod, scratch_hippod
from hippod.base.model import Place
from hippod.config.folders import default_config_file
from hippod.config.settings import Settings
from hippod.daemon.worker import LOG_FILE
from hippod.vault.devices import folders_for
from hippod.vault.layout import Layout, open_layout

QUICK = "[watch]\nsettle_seconds = 0.02\n"
ROOMY = f"{QUICK}[budgets]\nshort_term_chars = 100_000_000\n[short_term]\ntimeline = 100_000\n"
_EDITOR_LINE = re.compile(r"^- Shelf (\d+) is counted$", re.MULTILINE)
_HIPPOD_LINE = re.compile(r"-crate-(\d+)\]\] \^h-\w+$", re.MULTILINE)


class Tally(Struct, frozen=True):
    lines: int = 0
    lost: int = 0
    doubled: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.lines + other.lines, self.lost + other.lost, self.doubled + other.doubled)


class StressVault(Struct, frozen=True):
    hippod: Hippod
    layout: Layout

    @property
    def short_term(self) -> Path:
        return self.layout.locate(self.layout.places[Place.SHORT_TERM])

    def save_log(self, number: int, result: str = "Packed and labelled the crate") -> None:
        name = f"{datetime.now(UTC).date()}-crate-{number}.md"
        text = f"# Crate {number}\n\n## Results\n- {result} {number}\n"
        (self.layout.locate(self.layout.sessions) / name).write_text(text)

    def editor_tally(self, count: int) -> Tally:
        return _tally(_EDITOR_LINE.findall(self.short_term.read_text()), count)

    def hippod_tally(self, count: int) -> Tally:
        return _tally(_HIPPOD_LINE.findall(self.short_term.read_text()), count)

    def logged(self, words: str) -> int:
        """How many lines of the daemon's log hold `words`."""
        log = folders_for(self.layout).logs / LOG_FILE
        return sum(words in line for line in log.read_text().splitlines())

    def leftovers(self) -> int:
        return sum(1 for _ in self.layout.root.rglob("*.hippod-tmp"))


def editor_line(number: int) -> str:
    return f"- Shelf {number} is counted\n"


@contextmanager
def stress_vault(settings: str) -> Iterator[StressVault]:
    with scratch_hippod() as hippod, hippod.home.entered():
        hippod.init()
        default_config_file().write_text(settings)
        yield StressVault(hippod, open_layout(hippod.vault, Settings()))


def _tally(found: Iterable[str], count: int) -> Tally:
    copies = Counter(map(int, found))
    lost = sum(not copies[number] for number in range(count))
    return Tally(count, lost, copies.total() - len(copies))
