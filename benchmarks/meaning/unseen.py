"""Score each conversation of LoCoMo with weights that were fitted on the others alone.

    python -m benchmarks.meaning.unseen --locomo FILE

The weights start from nothing, so no question helps to rank its own answer.
"""

import json
from statistics import mean, stdev

from msgspec.structs import replace

from benchmarks.harness import markdown_table
from benchmarks.meaning import fit, sets
from benchmarks.recall import Case, locomo_case
from hippod.config.settings import Search
from hippod.memory.workspace import Workspace
from hippod.search.ranking import JOINED_WEIGHTS, SENTENCE_WEIGHTS

_HITS = 10


def scores(ws: Workspace, cases: list[Case], weights: dict[str, float]) -> list[list[float]]:
    """Score each question with the ranking's own weights, and with those of the other cases."""
    examples, as_shipped = [], []
    for case in cases:
        sets.fill(ws, case)
        examples.append(list(fit.examples(ws, case, weights)))
        as_shipped += sets.found(ws, case, _HITS)
    unseen = []
    for number, case in enumerate(cases):
        others = [each for other in examples[:number] + examples[number + 1 :] for each in other]
        weighted = [(1 / len(others), each) for each in others]
        weights.update(fit.softmax_regression(weighted, fit.fitted_names(weights), {}))
        sets.fill(ws, case)
        unseen += sets.found(ws, case, _HITS)
    return [unseen, as_shipped]


def _rate(shares: list[float]) -> str:
    return f"{mean(shares):.1%} ± {196 * stdev(shares) / len(shares) ** 0.5:.1f}"


def main() -> None:
    path = sets.arguments(__doc__).locomo
    cases = [locomo_case(sample) for sample in json.loads(path.read_bytes())]
    with sets.scratch_vault("en") as (_, ws):
        with_model = scores(ws, cases, JOINED_WEIGHTS)
        plain = Workspace(ws.layout.root, replace(ws.settings, search=Search("off")))
        by_keywords = scores(plain, cases, SENTENCE_WEIGHTS)
    rows = [
        [name, len(found[0]), *map(_rate, found)]
        for name, found in (("keywords", by_keywords), ("with the model", with_model))
    ]
    print(markdown_table(["", "Questions", "Fitted on the others", "hippod's weights"], rows))


if __name__ == "__main__":
    main()
