"""Measure hippod on generated vaults, and print each figure beside its target.

The parts, with their times on two cores:

    search   first index, first sync and search, beside basic-memory (4 minutes)
    hook     the start hook in a large vault, beside a small one (1 minute)
    review   a review of many similar entries, beside the first release (1 minute)
    idle     an idle daemon in the large vault, over one rescan (6 minutes)

Times are on the wall clock unless a row says otherwise, so the machine should be quiet. Both
programs search by keyword only.
"""

import argparse
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import markdown_table
from benchmarks.speed import basic_memory, ours, probes

PARTS = ("search", "hook", "review", "idle")
_INDEX_TIMES, _SEARCH_TIMES = 50, 80  # as fast as basic-memory
_HOOK_GROWTH = 1.1
_REVIEW_TIMES = 3  # as fast as the first release
_IDLE_PERCENT = 0.1

Row = tuple[str, str, str, str, str]  # what, hippod, beside, their ratio, target


def main() -> None:
    options = _options()
    for name in ("HF_HOME", "PYTHONDONTWRITEBYTECODE"):  # no search model, and compiled modules
        os.environ.pop(name, None)
    print(probes.machine(), end="\n\n")
    print(markdown_table(["", "hippod", "beside", "ratio", "target"], []), flush=True)
    for row in _rows(options):  # each at once, so that a late failure costs no earlier figure
        print(f"| {' | '.join(row)} |", flush=True)


def _rows(options: argparse.Namespace) -> Iterator[Row]:
    if "search" in options.parts:
        yield from _search(options.hippod, options.basic_memory, options.logs)
    if "review" in options.parts:
        yield _review(options.hippod, options.released, options.entries)
    if {"hook", "idle"}.isdisjoint(options.parts):
        return
    with ours.grown_vault(options.hippod, options.large) as large:
        if "hook" in options.parts:
            with ours.grown_vault(options.hippod, min(ours.FULL_LOGS, options.large)) as small:
                yield from _hook(large, small, options.large)
        if "idle" in options.parts:
            percent = 100 * ours.idle_share(large)
            target = _verdict(f"at most {_IDLE_PERCENT}%", percent <= _IDLE_PERCENT)
            label = f"idle daemon, {options.large:,} logs, over one rescan"
            yield label, f"{percent:.3f}% of a core", "", "", target


def _search(hippod: Path, peer: Path | None, logs: int) -> Iterator[Row]:
    own = ours.searching(hippod, logs)
    theirs = basic_memory.searching(peer, logs) if peer else None
    name = basic_memory.describe(peer) if peer else ""
    index, search = (theirs.index, theirs.search) if theirs else (None, None)
    for label, seconds, other, times in (
        ("first index, until keywords are searchable", own.index, index, _INDEX_TIMES),
        ("whole first sync, with filing", own.sync, index, None),
        ("search from the command line, with a daemon", own.search, search, _SEARCH_TIMES),
        ("search from the command line, without one", own.search_alone, search, _SEARCH_TIMES),
    ):
        yield _faster(f"{label}, {logs:,} logs", seconds, name, other, times)


def _review(hippod: Path, released: Path | None, entries: int) -> Row:
    seconds = ours.review_seconds(hippod, entries)
    before = ours.review_seconds(released, entries) if released else None
    label = f"review of {entries:,} entries, processor time"
    return _faster(label, seconds, "first release", before, _REVIEW_TIMES)


def _hook(large: ours.Hippod, small: ours.Hippod, logs: int) -> Iterator[Row]:
    alone = ours.hook_seconds([large, small])
    with ours.resting_daemon(large), ours.resting_daemon(small):
        served = ours.hook_seconds([large, small])
    for how, (seconds, base) in (("with a daemon", served), ("without one", alone)):
        target = _verdict(f"at most {_HOOK_GROWTH} times", seconds / base <= _HOOK_GROWTH)
        beside = f"{min(ours.FULL_LOGS, logs)} logs: {_shown(base)}"
        ratio = f"{seconds / base:.2f} times the time"
        yield f"start hook, {how}, {logs:,} logs", _shown(seconds), beside, ratio, target


def _faster(label: str, seconds: float, name: str, other: float | None, times: int | None) -> Row:
    """Make the row of a time that should be so many `times` shorter than another program's."""
    target = f"{times} times" if times else ""
    if other is None:
        return label, _shown(seconds), "not measured", "", target
    ratio = other / seconds
    target = _verdict(target, ratio >= times) if times else ""
    return label, _shown(seconds), f"{name}: {_shown(other)}", f"{ratio:.1f} times as fast", target


def _verdict(target: str, is_met: bool) -> str:
    return f"{target}: {'met' if is_met else '**missed**'}"


def _shown(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.speed",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS)
    add("--logs", type=int, default=1_000, help="for the first index and the search")
    add("--large", type=int, default=10_000, help="logs for the hook and the idle daemon")
    add("--entries", type=int, default=2_000, help="for the review")
    add("--hippod", type=_command, default=str(Path(sys.executable).with_name("hippod")))
    add("--basic-memory", type=_command, default=shutil.which("basic-memory"))
    add("--released", type=_command, help="the `hippod` command of the first release")
    return parser.parse_args()


def _command(name: str) -> Path:
    if found := shutil.which(name):
        return Path(found).absolute()
    raise argparse.ArgumentTypeError(f"{name} is not a command")


if __name__ == "__main__":
    main()
