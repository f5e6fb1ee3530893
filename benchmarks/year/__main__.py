"""A simulated year of daily logs with nobody ticking anything, beside appending everything.

    python -m benchmarks.year [--seed N] [--language en|de|zh|all]

The seed decides the days, the noise and the secrets; the sentences are in `data/year_*.toml`.
"""

import argparse

from benchmarks.harness import markdown_table
from benchmarks.year.phrases import LANGUAGES, load_phrases
from benchmarks.year.replay import Week, by_appending, with_hippod
from benchmarks.year.score import Judge
from benchmarks.year.story import Story
from hippod.vault import splicer


def report(language: str, seed: int) -> str:
    logs = Story(load_phrases(language), seed).logs()
    lines = [line for log in logs for line in log.lines]
    weeks, appended = list(with_hippod(logs, language)), list(by_appending(logs))
    scores, baseline = Judge(lines, weeks).scores(), Judge(lines, appended).scores()
    rows = [(ours.name, ours, theirs) for ours, theirs in zip(scores, baseline, strict=True)]
    misses = [f"- {score.name}: {miss}" for score in scores for miss in score.misses]
    parts = [
        f"## {language}, seed {seed}: {len(logs)} logs, {len(lines)} items",
        markdown_table(["", "hippod", "appending everything"], rows),
        "### Sizes by week",
        _size_table(weeks, appended),
        "### Misses",
        "\n".join(misses) or "None.",
    ]
    return "\n\n".join(parts)


def _size_table(weeks: list[Week], appended: list[Week]) -> str:
    sizes = [
        {f"{size.name} ({size.unit})": size for size in ours.sizes + theirs.sizes}
        for ours, theirs in zip(weeks, appended, strict=True)
    ]
    files = sizes[-1]  # projects appear in the course of the year
    budgets = ["budget", *(size.budget for size in files.values())]
    rows = [
        [number, *(week[name].used if name in week else "" for name in files)]
        for number, week in enumerate(sizes, 1)
    ]
    return markdown_table(["week", *files], [budgets, *rows])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.year", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--language", choices=[*LANGUAGES, "all"], default="all")
    options = parser.parse_args()
    splicer.LINGER_SECONDS = 0  # no editor races hippod here, so a write need not wait for one
    for language in LANGUAGES if options.language == "all" else [options.language]:
        print(report(language, options.seed), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
