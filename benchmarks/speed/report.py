"""The figures as Markdown tables, each beside its target."""

from collections.abc import Iterator

from msgspec import Struct

from benchmarks.harness import markdown_table
from benchmarks.speed.probes import Figure, Figures

SMALL, LARGE = 1_000, 10_000  # the sizes between which growth is bounded
_SCALES = {"s": (1, 2), "ms": (1e3, 0), "MB": (1e-6, 0), "%": (100, 3)}  # factor, decimals
_TIMES_BETTER = {
    Figure.FIRST_INDEX: 30,
    Figure.SEARCHABLE: 3,
    Figure.RECALLED: 3,
    Figure.SEARCHABLE_AFTER_IDLE: 3,
    Figure.SEARCH: 40,
    Figure.IDLE_MEMORY: 3,
    Figure.INSTALLED: 3,
}
_GROWTH = {Figure.FIRST_INDEX: 12, Figure.REVIEW: 12, Figure.SEARCHABLE: 1.5, Figure.FILED: 1.5}
_WARM_RECALL_SECONDS = 0.05
_IDLE_CPU_SHARE = 0.001

Row = tuple[str, str, str, bool]  # what, measured, target, whether it is met


class Results(Struct, frozen=True):
    ours: dict[int, Figures]  # by the number of logs
    peer: Figures  # empty if basic-memory was not measured
    peer_size: int
    warm_recall: float
    warm_lines: int


def tables(results: Results) -> str:
    rows = [*_against_peer(results), *_growth(results), *_limits(results)]
    verdicts = [(*cells, "met" if met else "**missed**") for *cells, met in rows]
    return f"{_figures(results)}\n\n{markdown_table(['', 'measured', 'target', ''], verdicts)}"


def _figures(results: Results) -> str:
    columns = {f"hippod, {size:,} logs": figures for size, figures in results.ours.items()}
    if results.peer:
        columns[f"basic-memory, {results.peer_size:,} logs"] = results.peer
    rows = [
        [
            figure.label,
            *(_shown(c[figure], figure.unit) if figure in c else "" for c in columns.values()),
        ]
        for figure in Figure
    ]
    return markdown_table(["", *columns], rows)


def _against_peer(results: Results) -> Iterator[Row]:
    if not results.peer:
        return
    for figure, target in _TIMES_BETTER.items():
        # The peer has one figure for a save, and memory must hold at the largest size too.
        theirs = results.peer.get(figure, results.peer[Figure.SEARCHABLE])
        size = max(results.ours) if figure is Figure.IDLE_MEMORY else results.peer_size
        times = theirs / results.ours[size][figure]
        label = f"{figure.label}: basic-memory ÷ hippod at {size:,} logs"
        yield label, f"{times:.1f}", f"at least {target}", times >= target


def _growth(results: Results) -> Iterator[Row]:
    if not {SMALL, LARGE} <= results.ours.keys():
        return
    for figure, target in _GROWTH.items():
        times = results.ours[LARGE][figure] / results.ours[SMALL][figure]
        label = f"{figure.label}: {LARGE:,} ÷ {SMALL:,} logs"
        yield label, f"{times:.2f}", f"at most {target}", times <= target


def _limits(results: Results) -> Iterator[Row]:
    cpu = max(figures[Figure.IDLE_CPU] for figures in results.ours.values())
    recall = f"warm recall on {results.warm_lines:,} lines, p95"
    for label, value, limit, unit in (
        (recall, results.warm_recall, _WARM_RECALL_SECONDS, "ms"),
        ("idle CPU, at its highest", cpu, _IDLE_CPU_SHARE, "%"),
    ):
        yield label, _shown(value, unit), f"under {_shown(limit, unit)}", value < limit


def _shown(value: float, unit: str) -> str:
    factor, decimals = _SCALES[unit]
    return f"{value * factor:,.{decimals}f} {unit}"
