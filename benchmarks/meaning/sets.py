"""Cut each set of questions in two, a part to fit on and a part to report on, and make vaults."""

import argparse
import json
import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec.json import decode

from benchmarks.harness import Hippod, scratch_hippod
from benchmarks.recall import Case, Question, locomo_case
from hippod.base.model import Place, Section
from hippod.commands.recall import recall
from hippod.markdown.outline import heading_text
from hippod.meaning.models import hub_home
from hippod.memory.intake import refresh
from hippod.memory.workspace import Options, Workspace

DATA = Path(__file__).parents[1] / "data"
FIT, REPORT = 0, 1
FIRST_ITEM_LINE = 3
_LOG = "2026-01-05-chat.md"
_UNRELATED_LINES = 60

Named = tuple[str, str, list[Case]]  # the name of a set, its language and its vaults


def arguments(description: str | None) -> argparse.Namespace:
    """Read the paths of the public sets, which are no part of this project."""
    os.environ["HF_HOME"] = str(hub_home())  # the scratch homes use the installed models
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--locomo", type=Path, help="a JSON list of LoCoMo's conversations")
    parser.add_argument("--prefeval", type=Path, help="a JSON list: topic, preference, question")
    parser.add_argument("--prompts", type=Path, help="real prompts, as JSON lines with `text`")
    return parser.parse_args()


def own_set(name: str) -> dict[str, list[dict[str, str]]]:
    return json.loads((DATA / f"{name}.json").read_bytes())


def question_sets(args: argparse.Namespace, part: int) -> Iterator[Named]:
    """Yield one part of every set. No question is in both parts."""
    if args.locomo:
        samples = json.loads(args.locomo.read_bytes())
        yield "LoCoMo", "en", [locomo_case(sample) for sample in samples[part::2]]
    if args.prefeval:
        yield "PrefEval", "en", list(_prefeval(json.loads(args.prefeval.read_bytes()), part))
    for title, name in (("direct", "meaning_direct"), ("indirect", "meaning")):
        for language in ("de", "zh"):
            pairs = own_set(name)[language]
            asked = [Question(pair["question"], [(_LOG, n)]) for n, pair in enumerate(pairs)]
            lines = [pair["line"] for pair in pairs]
            yield f"{title} {language}", language, [Case({_LOG: lines}, asked[part::2])]
    name = "recall_tuning" if part == FIT else "recall_held_out"
    for language, case in decode(
        (DATA / f"{name}.json").read_bytes(), type=dict[str, Case]
    ).items():
        yield f"shared words {language}", language, [case]


def _prefeval(rows: list[dict[str, Any]], part: int) -> Iterator[Case]:
    """Put one preference of each topic among unrelated lines about work."""
    topics: dict[str, list[dict[str, Any]]] = {}
    for row in rows:
        topics.setdefault(row["topic"], []).append(row)
    lessons = [*own_set("meaning")["lessons"], *own_set("meaning_direct")["lessons"]]
    for number in range(part, max(map(len, topics.values())), 2):
        chosen = [topic[number] for topic in topics.values() if number < len(topic)]
        chance = random.Random(number)
        lines = [pair["lesson"] for pair in chance.sample(lessons, _UNRELATED_LINES)]
        lines += [row["preference"] for row in chosen]
        chance.shuffle(lines)
        asked = [Question(r["question"], [(_LOG, lines.index(r["preference"]))]) for r in chosen]
        yield Case({_LOG: lines}, asked)


@contextmanager
def scratch_vault(language: str) -> Iterator[tuple[Hippod, Workspace]]:
    """Make an empty vault in a scratch home, which is this process's home meanwhile."""
    with scratch_hippod() as hippod, hippod.home.entered():
        hippod.init(language)
        ws = Options(str(hippod.vault)).open()
        if ws.meaning.choice().model is None:
            raise SystemExit(f"Run `hippod model install` in a vault in `{language}` first.")
        yield hippod, ws
        ws.close()


def fill(ws: Workspace, case: Case) -> None:
    """Make a case's logs the only ones of the vault, and give them their vectors."""
    sessions = ws.layout.locate(ws.layout.sessions)
    for log in sessions.glob("*.md"):
        log.unlink()
    for name, items in case.logs.items():
        text = "# Chat\n\n" + "".join(f"- {' '.join(item.split())}\n" for item in items)
        (sessions / name).write_text(text, encoding="utf-8")
    ws.run(lambda: refresh(ws))
    ws.meaning.catch_up(ws.db)


def found(ws: Workspace, case: Case, limit: int) -> list[float]:
    """Return for each question the share of its lines that are among the first hits."""
    shares = []
    for asked in case.questions:
        hits = recall(ws, asked.question, limit, fresh=True)
        places = {(Path(hit.path).name, hit.line - FIRST_ITEM_LINE) for hit in hits}
        shares.append(len(places.intersection(asked.evidence)) / len(set(asked.evidence)))
    return shares


def lessons(part: int) -> list[tuple[str, dict[str, str]]]:
    """Return one part of the lessons with their prompts, each with the name of its set."""
    named = (("direct", "meaning_direct"), ("indirect", "meaning"))
    return [(title, pair) for title, name in named for pair in own_set(name)["lessons"][part::2]]


def real_prompts(path: Path, part: int) -> list[str]:
    """Return the prompts of every second conversation."""
    rows = map(json.loads, path.read_bytes().splitlines())
    return [row["text"] for row in rows if row["conversation"] % 2 == part]


def teach(ws: Workspace, lines: list[str]) -> None:
    """Write lessons into long-term memory by hand, and give them their vectors."""
    file = ws.layout.locate(ws.layout.places[Place.LONG_TERM])
    heading = f"# {heading_text(Place.LONG_TERM, Section.LESSONS, ws.layout.language)}\n"
    added = heading + "".join(f"- {line}\n" for line in lines)
    file.write_text(file.read_text(encoding="utf-8").replace(heading, added), encoding="utf-8")
    ws.run(lambda: refresh(ws))
    ws.meaning.catch_up(ws.db)
