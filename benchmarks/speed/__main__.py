"""Measures hippod on generated vaults, and basic-memory in the same run if it is installed.

    python -m benchmarks.speed [--sizes 100,1000,10000] [--hippod PATH] [--basic-memory PATH]

Times are on the wall clock, so the machine should be quiet. The installed size is that of the
whole environment around a command: for a true figure, give each program its own.
"""

import argparse
import shutil
import sys
from pathlib import Path

from benchmarks.harness import BenchmarkError
from benchmarks.speed import basic_memory, ours, probes
from benchmarks.speed.report import SMALL, Results, tables


def main() -> None:
    options = _options()
    print(probes.machine(), end="\n\n", flush=True)
    figures = {}
    for size in options.sizes:
        _announce(f"hippod, {size:,} logs")
        figures[size] = ours.measure(options.hippod, size)
    _announce(f"hippod, {options.lines:,} lines")
    warm_recall = ours.warm_recall_p95(options.hippod, options.lines)
    peer_size = min(options.sizes, key=lambda size: abs(size - SMALL))
    peer = _peer_figures(options.basic_memory, peer_size) if options.basic_memory else {}
    print(tables(Results(figures, peer, peer_size, warm_recall, options.lines)))


def _peer_figures(command: Path, size: int) -> probes.Figures:
    """A failure of the peer does not cost the figures that are already measured."""
    _announce(f"basic-memory, {size:,} logs")
    try:
        print(basic_memory.describe(command), end="\n\n")
        return basic_memory.measure(command, size)
    except (BenchmarkError, OSError) as error:
        print(f"basic-memory could not be measured: {error}", end="\n\n")
        return {}


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("--sizes", type=_sizes, default="100,1000,10000", help="numbers of logs")
    add("--lines", type=int, default=50_000, help="size of the vault for warm recall")
    add("--hippod", type=_command, default=str(Path(sys.executable).with_name("hippod")))
    add("--basic-memory", type=_command, default=shutil.which("basic-memory"))
    return parser.parse_args()


def _sizes(text: str) -> list[int]:
    return sorted({int(size) for size in text.split(",")})


def _command(name: str) -> Path:
    if found := shutil.which(name):
        return Path(found).absolute()
    raise argparse.ArgumentTypeError(f"{name} is not a command")


def _announce(stage: str) -> None:
    print(f"measuring {stage}", file=sys.stderr)


if __name__ == "__main__":
    main()
