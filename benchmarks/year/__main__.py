"""Score, week by week, what the brief and the prompt hook give an agent over a year.

    python -m benchmarks.year [FILE] [--chart SVG] [--record COMMAND]

Each Monday, every fact told so far is asked for in a new conversation, with the prompt that the
scenario has for it. Nobody answers the reviews. The prompt hook needs the search model.

The year is played twice: with the rules alone, and with the curator's answers that are recorded
beside the file. `--record` asks a curator command for those that are missing.
"""

import argparse
import json
import os
import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date, timedelta
from pathlib import Path

import msgspec

from benchmarks.curator import Tape
from benchmarks.harness import BenchmarkError, markdown_table, scratch_home
from benchmarks.projects import EVERY_REPOSITORY, Event, Fact, Replay, Work
from benchmarks.year.chart import Line, Panel, chart
from hippod.agents.hook import given_to, note_given
from hippod.agents.prompt_hook import answer_prompt
from hippod.base import channel
from hippod.meaning.models import hub_home
from hippod.memory.workspace import Workspace

_YEAR = Path(__file__).parent.parent / "data" / "year_held_out.json"
_PERSONAL = "personal"
_BRIEF_CHARS = 4_000
_WAYS = ("all", "newest", "brief", "hook")  # of telling an agent: by appending, and by hippod
# The tape answers in this curator's place, so the command never runs.
_WITH_CURATOR = '[curator]\nuse = "command"\ncommand = ["false"]\n'

Series = tuple[str, str, list[Counter[str]]]  # a name, a way, and the scores of each week


class DatedFact(Fact, frozen=True, kw_only=True):
    """A fact that holds from one day until another, and a prompt on which it bears."""

    since: date
    until: date | None
    prompt: str


class Year(Work, frozen=True):
    """A year of work and private life, with all that was true at some time in it."""

    facts: list[DatedFact]


def appended(event: Event) -> list[str]:
    """Return the lines that an event adds to a memory that keeps everything."""
    texts = [event.text, *(turn["user"] for turn in event.turns), event.arguments.get("text", "")]
    for argument in event.arguments.values():
        if isinstance(argument, list):
            texts += argument
    return [line for text in texts for line in text.splitlines() if line.strip()]


class Monday:
    """What an agent is given on one day. The home folder stands as `None` among repositories."""

    def __init__(self, year: Year, replay: Replay, ws: Workspace) -> None:
        self._year, self._replay, self._ws = year, replay, ws
        past = [event for event in year.events if event.day < ws.today()]
        self._all = "\n".join(line for event in past for line in appended(event))
        self._briefs, self._newest, self._given = {}, {}, {}
        for repo in (None, *year.repos):
            self._briefs[repo] = replay.start(repo, "probe")
            self._given[repo] = given_to(ws, "probe")
            own = [line for event in past if event.repo == repo for line in appended(event)]
            self._newest[repo] = "\n".join(own)[-_BRIEF_CHARS:]

    def score(self) -> Counter[str]:
        """Count the facts given. One that holds everywhere is known if every repository gets it."""
        score = Counter({"all characters": len(self._all)})
        for fact in self._year.facts:
            if fact.since >= self._ws.today():
                continue
            is_stale = fact.until is not None and fact.until < self._ws.today()
            kind, counts = ("stale", any) if is_stale else ("known", all)
            places = {EVERY_REPOSITORY: self._year.repos, _PERSONAL: [None]}
            told = [self._told(fact, repo) for repo in places.get(fact.repo, [fact.repo])]
            for way in _WAYS:
                score[f"{way} {kind}"] += counts(ways[way] for ways in told)
            score[kind] += 1
            if not is_stale:
                score[f"by {fact.via}"] += 1
                score[f"by {fact.via}, known"] += all(ways["hook"] for ways in told)
            if fact.repo == _PERSONAL:
                briefs = (self._briefs[repo] for repo in self._year.repos)
                score["personal at work"] += any(_says(brief, fact) for brief in briefs)
        return score

    def _told(self, fact: DatedFact, repo: str | None) -> dict[str, bool]:
        in_brief = _says(self._briefs[repo], fact)
        return {
            "all": _says(self._all, fact),
            "newest": _says(self._newest[repo], fact),
            "brief": in_brief,
            "hook": in_brief or _says(self._reminder(fact.prompt, repo), fact),
        }

    def _reminder(self, prompt: str, repo: str | None) -> str:
        note_given(self._ws, "probe", self._given[repo])
        event = {
            "hook_event_name": channel.PROMPT_EVENT,
            "cwd": str(self._replay.folder(repo)),
            "session_id": "probe",
            "prompt": prompt,
        }
        replies: list[bytes] = []
        answer_prompt(self._ws, f"claude-code\n{json.dumps(event)}".encode(), replies.append)
        answers = (json.loads(reply)["hookSpecificOutput"] for reply in replies)
        return "".join(answer["additionalContext"] for answer in answers)


def _says(text: str, fact: Fact) -> bool:
    return any(map(fact.is_in, text.splitlines()))


@contextmanager
def _unnoticed(ws: Workspace) -> Iterator[None]:
    """Take back the recalls of the scoring, which would lift its facts into later briefs."""
    file = ws.folders.state / "recalls.json"
    before = file.read_bytes() if file.exists() else None
    yield
    if before is None:
        file.unlink(missing_ok=True)
    else:
        file.write_bytes(before)


def weeks(year: Year, tape: Tape | None) -> Iterator[Counter[str]]:
    """Replay the year, and yield the score of each Monday."""
    os.environ["HF_HOME"] = str(hub_home())  # the scratch home uses the installed model
    day = year.events[0].day - timedelta(year.events[0].day.weekday())
    with scratch_home() as home, home.entered():
        settings, recorded = (_WITH_CURATOR, tape.curate) if tape else ("", None)
        replay = Replay(home.path, year, settings, recorded)
        while day <= year.events[-1].day:
            day += timedelta(7)
            replay.play_until(day)
            replay.hippod("sync")
            with closing(replay.options.open()) as ws, _unnoticed(ws):
                if not ws.meaning.choice().model:
                    raise BenchmarkError("The prompt hook needs `hippod model install`.")
                yield Monday(year, replay, ws).score()


def report(all_series: list[Series]) -> str:
    """Give the last week and the sum of all weeks as a table."""
    rows = []
    for name, way, scores in all_series:
        last, total, kinds = scores[-1], sum(scores, Counter[str]()), ("known", "stale")
        ends = [f"{last[f'{way} {kind}']} of {last[kind]}" for kind in kinds]
        means = [f"{total[f'{way} {kind}'] / (total[kind] or 1):.0%}" for kind in kinds]
        rows.append([name, *ends, *means])
    header = ("", "Known at the end", "Stale at the end", "Known, all weeks", "Stale, all weeks")
    return markdown_table(header, rows)


def details(last: Counter[str]) -> str:
    """Give the last week's facts by their source, and what the brief holds without the hook."""
    shown = ("by ", "brief", "personal", "all characters")
    return ", ".join(f"{key}: {last[key]}" for key in sorted(last) if key.startswith(shown))


def picture(all_series: list[Series]) -> str:
    """Draw the facts known and the stale ones, week by week."""

    def lines(kind: str) -> list[Line]:
        return [
            Line(name, [week[f"{way} {kind}"] for week in scores])
            for name, way, scores in all_series
        ]

    known = Panel("Current facts given (more is better)", lines("known"))
    return chart([known, Panel("Stale facts given (fewer is better)", lines("stale"))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", type=Path, default=_YEAR)
    parser.add_argument("--chart", type=Path, help="where to save the chart")
    parser.add_argument("--record", type=shlex.split, default=[], metavar="COMMAND")
    asked = parser.parse_args()
    year = msgspec.json.decode(asked.file.read_bytes(), type=Year)
    tape = Tape(asked.file.with_suffix(".answers.jsonl"), asked.record)
    curated, ruled = list(weeks(year, tape)), list(weeks(year, None))
    all_series = [
        ("append everything, give it all", "all", ruled),
        ("hippod with the curator", "hook", curated),
        ("hippod with rules alone", "hook", ruled),
        ("append, give the last 4,000 characters", "newest", ruled),
    ]
    print(report(all_series), end="\n\n")
    print(f"Rules alone: {details(ruled[-1])}\nWith the curator: {details(curated[-1])}")
    print("The curator:", ", ".join(f"{what}: {count}" for what, count in tape.score.items()))
    if asked.chart:
        asked.chart.write_text(picture(all_series), encoding="utf-8")


if __name__ == "__main__":
    main()
