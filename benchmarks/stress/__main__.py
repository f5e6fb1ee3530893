"""Does hippod lose or double a line under racing editors, kills and load?

    python -m benchmarks.stress [races] [syncs] [kills] [flood] [memory] [idle] [--scale 0.1]

`--seed` fixes pauses and kill times; how they fall against hippod's steps is up to the machine.
Exits with 1 if a target is missed.
"""

import argparse
import random
import sys
from collections.abc import Callable
from functools import partial

from benchmarks.harness import markdown_table
from benchmarks.stress.idle import idle
from benchmarks.stress.kills import Kills, kill_writes
from benchmarks.stress.load import flood, memory_over_saves
from benchmarks.stress.races import EDITORS, Editor, Race, race_daemon, race_syncs
from benchmarks.stress.vault import Tally

# A fresh vault after so many keeps the file within ten times its usual budget.
_EDITS_A_VAULT = 1_200
_KILLS_A_VAULT = 50
_FLAT_MEGABYTES = 5.0  # SQLite's page cache alone may grow by 2
_IDLE_SHARE = 0.001  # of a core
_TALLIES = ("Editor's lines", "lost", "doubled", "hippod's lines", "lost", "doubled")

Racer = Callable[[Editor, int, random.Random], Race]


def _races(racer: Racer, edits: int, chance: random.Random, *, replays: bool) -> bool:
    """Without `replays`, a line of hippod's that a stale copy wipes out counts as deleted."""
    rounds = _rounds(-(-edits // len(EDITORS)), _EDITS_A_VAULT)
    races = {
        name: sum((racer(editor, count, chance) for count in rounds), Race())
        for name, editor in EDITORS.items()
    }
    rows = [(name, *_cells(r.editor, r.hippod), r.writes) for name, r in races.items()]
    print(markdown_table(("Editor", *_TALLIES, "hippod's writes meanwhile"), rows))
    total = sum(races.values(), Race())
    kept = not total.hippod.doubled and not (replays and total.hippod.lost)
    return kept and _is_whole(total.editor) and all(race.writes for race in races.values())


def _kills(kills: int, chance: random.Random) -> bool:
    total = sum((kill_writes(count, chance) for count in _rounds(kills, _KILLS_A_VAULT)), Kills())
    row = (kills, total.interrupted, *_cells(total.editor, total.hippod), total.leftovers)
    print(markdown_table(("Kills", "in mid-write", *_TALLIES, "Temporary files left"), [row]))
    return _is_whole(total.editor + total.hippod) and not total.leftovers


def _flood(logs: int, _chance: random.Random) -> bool:
    indexed, seconds = flood(logs)
    print(markdown_table(("Logs at once", "Indexed", "Seconds"), [(logs, indexed, round(seconds))]))
    return indexed == logs


def _memory(saves: int, _chance: random.Random) -> bool:
    samples = memory_over_saves(saves)
    print(markdown_table(("Saves", "Resident MB"), [(n, f"{mb:.1f}") for n, mb in samples.items()]))
    first, *_, last = samples.values()
    return last - first < _FLAT_MEGABYTES


def _idle(logs: int, _chance: random.Random) -> bool:
    cost = idle(logs)
    row = (logs, round(cost.seconds), f"{cost.cpu_share:.3%}", ", ".join(cost.written) or "nothing")
    print(markdown_table(("Logs", "Seconds idle", "Of one core", "Written"), [row]))
    return cost.cpu_share < _IDLE_SHARE and not cost.written


_PARTS: dict[str, tuple[int, Callable[[int, random.Random], bool]]] = {
    "races": (10_000, partial(_races, race_daemon, replays=True)),
    "syncs": (10_000, partial(_races, race_syncs, replays=False)),
    "kills": (500, _kills),
    "flood": (5_000, _flood),
    "memory": (10_000, _memory),
    "idle": (10_000, _idle),
}


def _rounds(total: int, most: int) -> list[int]:
    return [min(most, total - done) for done in range(0, total, most)]


def _cells(*tallies: Tally) -> list[int]:
    return [cell for tally in tallies for cell in (tally.lines, tally.lost, tally.doubled)]


def _is_whole(tally: Tally) -> bool:
    return not tally.lost and not tally.doubled


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.stress", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(_PARTS)}; by default all")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every count")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.parts) - _PARTS.keys():
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    missed = []
    for name in options.parts or _PARTS:
        count, run = _PARTS[name]
        print(f"\n## {name}\n", flush=True)
        if not run(max(round(count * options.scale), 2), random.Random(options.seed)):
            missed.append(name)
    print(f"\nTargets missed: {', '.join(missed)}" if missed else "\nEvery target is met.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
