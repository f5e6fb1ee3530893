"""Score `hippod recall`: python -m benchmarks.recall [--locomo FILE] [--hippod COMMAND].

Each conversation of LoCoMo becomes a vault, each of its sessions a log and each turn a list item.
Its questions of categories 1 to 4 whose evidence exists are asked as they stand. The German and
Chinese sets in `data/` are model-written and model-labelled. Only mean scores are printed.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from datetime import datetime
from pathlib import Path
from statistics import mean
from typing import Any

from msgspec import Struct
from msgspec.json import decode

_DATA = Path(__file__).parent / "data"
_SESSIONS = ".AGENT/02-Memory/Sessions"
_FIRST_ITEM_LINE = 3  # after the title and a blank line
_UNANSWERABLE = 5  # LoCoMo's category of questions with a false premise

Item = tuple[str, int]  # the name of a log, and a place in it from 0


class Question(Struct, frozen=True):
    question: str
    evidence: list[Item]


class Case(Struct, frozen=True):
    """The items of each log of one vault, and the questions about them."""

    logs: dict[str, list[str]]
    questions: list[Question]


def locomo_case(sample: dict[str, Any]) -> Case:
    conversation = sample["conversation"]
    logs: dict[str, list[str]] = {}
    items: dict[str, Item] = {}
    for key in filter(re.compile(r"session_\d+").fullmatch, conversation):
        day = datetime.strptime(conversation[f"{key}_date_time"].split(" on ")[1], "%d %B, %Y")
        name = f"{day:%Y-%m-%d}-chat-{key.removeprefix('session_')}.md"
        logs[name] = [f"{turn['speaker']}: {turn['text']}" for turn in conversation[key]]
        items |= {turn["dia_id"]: (name, place) for place, turn in enumerate(conversation[key])}
    questions = [
        Question(qa["question"], [items[turn] for turn in qa["evidence"]])
        for qa in sample["qa"]
        if qa["category"] < _UNANSWERABLE and qa["evidence"] and items.keys() >= {*qa["evidence"]}
    ]
    return Case(logs, questions)


def ask(case: Case, hippod: str) -> list[list[Item]]:
    """The hits for each question, from a new vault in a scratch home folder."""
    with tempfile.TemporaryDirectory() as home:
        vault = Path(home, "vault")
        vault.mkdir()
        env = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "HIPPOD_"))}

        def run(*args: str, stdin: str = "") -> str:
            command = [hippod, "--vault", str(vault), *args]
            return subprocess.check_output(
                command, input=stdin, env=env | {"HOME": home}, encoding="utf-8"
            )

        run("init", str(vault), "--language", "en", "--yes")
        for name, items in case.logs.items():
            text = "# Chat\n\n" + "".join(f"- {_one_line(item)}\n" for item in items)
            (vault / _SESSIONS / name).write_text(text, encoding="utf-8")
        questions = "".join(_one_line(question.question) + "\n" for question in case.questions)
        answers = run("recall", "--json", "--limit", "50", "-", stdin=questions)
    return [
        [(Path(hit["path"]).name, hit["line"] - _FIRST_ITEM_LINE) for hit in json.loads(a)["hits"]]
        for a in answers.rstrip("\n").split("\n")
    ]


def _one_line(text: str) -> str:
    return " ".join(text.split())


def score(wanted: set[Item], hits: list[Item]) -> dict[str, float]:
    logs = list(dict.fromkeys(name for name, _ in hits))
    wanted_logs = {name for name, _ in wanted}
    return {
        "line recall@5": len(wanted.intersection(hits[:5])) / len(wanted),
        "line recall@10": len(wanted.intersection(hits[:10])) / len(wanted),
        "line MRR": next((1 / rank for rank, hit in enumerate(hits, 1) if hit in wanted), 0.0),
        "log recall@5": len(wanted_logs.intersection(logs[:5])) / len(wanted_logs),
    }


def report(name: str, cases: list[Case], hippod: str) -> None:
    rows = [
        score(set(question.evidence), hits)
        for case in cases
        for question, hits in zip(case.questions, ask(case, hippod), strict=True)
    ]
    means = ", ".join(f"{key} {mean(row[key] for row in rows):.1%}" for key in rows[0])
    print(f"{name}, {len(rows)} questions: {means}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, help="a JSON file of LoCoMo conversations")
    parser.add_argument("--hippod", default=str(Path(sys.executable).with_name("hippod")))
    args = parser.parse_args()
    if args.locomo:
        samples = json.loads(args.locomo.read_bytes())
        report("LoCoMo", [locomo_case(sample) for sample in samples], args.hippod)
    for path in sorted(_DATA.glob("recall_*.json")):
        for language, case in decode(path.read_bytes(), type=dict[str, Case]).items():
            report(f"{path.stem} {language}", [case], args.hippod)


if __name__ == "__main__":
    main()
