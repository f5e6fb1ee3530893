"""Measure how well `relate` tells repeats, conflicts and distinct statements apart.

A file has the columns lang, label (same, conflict or distinct), a and b; all are model-labelled.
Only totals are printed, so that the held-out pairs stay unseen.
"""

import argparse
import csv
from collections import Counter
from pathlib import Path

from hippod.match.relation import Claim, Relation, relate
from hippod.match.sentences import Candidates

_DATA = Path(__file__).parent / "data"
_ACTS_ALONE = (Relation.SAME, Relation.REPLACES)
_RATES = (
    ("repeats merged or proposed", "same", (Relation.SAME, Relation.SIMILAR)),
    ("  merged without asking", "same", (Relation.SAME,)),
    ("repeats taken for conflicts", "same", (Relation.REPLACES, Relation.CONFLICT)),
    ("conflicts replaced or proposed", "conflict", (Relation.REPLACES, Relation.CONFLICT)),
    ("  replaced without asking", "conflict", (Relation.REPLACES,)),
    ("conflicts merged", "conflict", (Relation.SAME,)),
    ("distinct: merged or replaced, either order", "distinct", _ACTS_ALONE),
    ("distinct: false conflict", "distinct", (Relation.CONFLICT,)),
    ("distinct: merge proposed", "distinct", (Relation.SIMILAR,)),
)


def outcomes(path: Path) -> Counter[tuple[str, Relation]]:
    """Count how often each label got each relation."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return Counter((row["label"], _relation(row["label"], row["a"], row["b"])) for row in rows)


def _relation(label: str, a: str, b: str) -> Relation:
    """A distinct pair has no order, so it counts as harmed if it is in either."""
    if label == "distinct" and (backwards := relate(Claim(b), Claim(a))) in _ACTS_ALONE:
        return backwards
    found = relate(Claim(a), Claim(b))
    return found if label == "distinct" or _is_near(a, b) else Relation.DISTINCT


def _is_near(old: str, new: str) -> bool:
    """A pair that the index does not bring together is never compared, and so is missed."""
    candidates = Candidates[str]()
    candidates.add(old, old)
    return bool(candidates.near(new))


def _print_rates(path: Path) -> None:
    counts = outcomes(path)
    print(f"{path.name}: {counts.total()} pairs")
    for title, label, relations in _RATES:
        hits = sum(counts[label, relation] for relation in relations)
        total = sum(counts[label, relation] for relation in Relation)
        print(f"  {title:44}{hits:4} of {total:<4}{hits / (total or 1):5.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    defaults = [_DATA / "pairs_tuning.tsv", _DATA / "pairs_held_out.tsv"]
    parser.add_argument("files", nargs="*", type=Path, default=defaults)
    for path in parser.parse_args().files:
        _print_rates(path)


if __name__ == "__main__":
    main()
