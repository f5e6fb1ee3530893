"""Fit the ranking's weights and the prompt hook's thresholds, on the part of each set that
`python -m benchmarks.meaning` does not report on. It prints them for the source code."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.meaning import sets
from benchmarks.recall import Case
from hippod.agents.prompt_hook import fits
from hippod.memory.workspace import Workspace
from hippod.search.passages import PassageIndex
from hippod.search.question import read_question
from hippod.search.ranking import JOINED_WEIGHTS, SENTENCE_WEIGHTS, examine

_SET_BY_HAND = ("entry", "exact")
_SHARES = {"LoCoMo": 3.0, "PrefEval": 1.0}  # of the loss; each of the small sets has a fifth
# Towards the weights without a model. Chats alone would favour a line's neighbours over the line.
_PULL, _STRONG_PULL = 0.0005, {"own": 0.01, "share": 0.01}
_STEPS = 15
_SPEAKS_ON = 0.05  # of unrelated prompts: half of what is still bearable

Example = tuple[np.ndarray, np.ndarray]  # each candidate's signals, and its share of the answer


def fitted_names(weights: dict[str, float]) -> list[str]:
    return [name for name in weights if name not in _SET_BY_HAND]


def examples(ws: Workspace, case: Case, weights: dict[str, float]) -> Iterator[Example]:
    """Yield the signals that these weights weigh, for each question that can be answered."""
    index = PassageIndex(ws.db)
    compare = ws.meaning.compare if "meaning" in weights else None
    for asked in case.questions:
        question = read_question(asked.question, ws.today(), index.exists)
        rows, signals = examine(index, question, 50, compare)
        places = [(Path(r.path).name, r.passage.line - sets.FIRST_ITEM_LINE) for r in rows]
        right = np.array([place in asked.evidence for place in places])
        if right.any() and signals.keys() == weights.keys():
            lines = np.array([not row.passage.heading for row in rows])
            values = np.array([signals[name] for name in fitted_names(weights)], float).T
            yield values[lines], right[lines] / right.sum()


def softmax_regression(
    weighted: list[tuple[float, Example]], names: list[str], towards: dict[str, float]
) -> dict[str, float]:
    """Find the weights under which the right lines are likeliest, by damped Newton steps."""
    prior = np.array([towards.get(name, 0.0) for name in names])
    pull = np.array([_STRONG_PULL.get(name, _PULL) for name in names])
    weights = np.zeros(len(names))
    for _ in range(_STEPS):
        slope, curvature = pull * (weights - prior), np.diag(pull)
        for share, (values, right) in weighted:
            odds = np.exp(values @ weights - (values @ weights).max())
            odds /= odds.sum()
            mean = odds @ values
            slope += share * (mean - right @ values)
            curvature += share * ((values.T * odds) @ values - np.outer(mean, mean))
        weights -= np.linalg.solve(curvature, slope) / 2
    return dict(zip(names, weights.round(1).tolist(), strict=True))


def least_fit(language: str, prompts: list[str]) -> float:
    """Return the fit that only a few unrelated prompts reach with any of 45 lessons."""
    with sets.scratch_vault(language) as (_, ws):
        sets.teach(ws, [pair["lesson"] for _, pair in sets.lessons(sets.FIT)])
        best = [max(fits(ws, prompt, 0.2).values(), default=0) for prompt in prompts]
    return round(float(np.quantile(best, 1 - _SPEAKS_ON)), 2)


def main() -> None:
    args = sets.arguments(__doc__)
    if args.prompts:
        prompts = sets.real_prompts(args.prompts, sets.FIT)
        english, multilingual = least_fit("en", prompts), least_fit("de", prompts)
        print("LEAST_FIT =", {"english": english, "multilingual": multilingual})
    if args.locomo and args.prefeval:
        weighted = []
        for name, language, cases in sets.question_sets(args, sets.FIT):
            found: list[Example] = []
            with sets.scratch_vault(language) as (_, ws):
                for case in cases:
                    sets.fill(ws, case)
                    found += examples(ws, case, JOINED_WEIGHTS)
            weighted += [(_SHARES.get(name, 0.2) / len(found), example) for example in found]
        print(
            "JOINED_WEIGHTS =",
            softmax_regression(weighted, fitted_names(JOINED_WEIGHTS), SENTENCE_WEIGHTS),
        )


if __name__ == "__main__":
    main()
