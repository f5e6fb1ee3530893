"""Score the briefs after weeks of work in several repositories.

    python -m benchmarks.projects [FILE...] [--settings TOML] [--show]

A scenario lists the facts that each repository's brief should hold, those that it should no longer
hold, personal ones, and the events: logs, MCP calls and Claude Code conversations. A fact counts
if one line of the brief matches all of its patterns.
"""

import argparse
import io
import json
import re
from collections.abc import Callable, Sequence
from contextlib import chdir, closing, redirect_stdout, suppress
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from benchmarks.harness import BenchmarkError, markdown_table, scratch_home
from hippod.agents.hook import handle
from hippod.agents.mcp_server import build_server
from hippod.agents.mcp_wire import ToolError
from hippod.cli.app import run
from hippod.config.folders import default_config_file
from hippod.config.settings import store_settings
from hippod.memory.workspace import Options, Workspace

_DATA = Path(__file__).parent / "data"
EVERY_REPOSITORY = "*"
_SUNDAY = 6

Recorded = Callable[[Workspace, str], None]  # curates a vault, given the name of the occasion


class Fact(Struct, frozen=True):
    """Something that a brief may say, and the patterns by which it is recognised."""

    says: str
    keys: list[str]
    repo: str = EVERY_REPOSITORY
    via: str = ""

    def is_in(self, line: str) -> bool:
        return all(re.search(key, line, re.IGNORECASE) for key in self.keys)


class Event(Struct, frozen=True):
    """A saved log, a conversation or an MCP call, in a repository or in the home folder."""

    day: date
    repo: str | None
    type: str
    name: str = ""
    text: str = ""
    turns: list[dict[str, str]] = []
    arguments: dict[str, Any] = {}


class Work(Struct, frozen=True):
    """Repositories, and what happened in them, in the order of its days."""

    repos: list[str]
    events: list[Event]


class Scenario(Work, frozen=True):
    """Weeks of work, with what the briefs should and should not say at their end."""

    facts: list[Fact]
    stale: list[Fact]
    personal: list[Fact]


class Replay:
    """Plays a scenario into a new vault, in this process.

    A curator that the settings name reads after each event, unless `recorded` stands in for it.
    """

    def __init__(
        self, home: Path, scenario: Work, settings: str, recorded: Recorded | None = None
    ) -> None:
        self._home, self._scenario, self._recorded = home, scenario, recorded
        self._played = 0
        self._vault = home / "Notes"
        self._day = scenario.events[0].day
        self.hippod("init", self._vault, "--yes", "--language", "en")
        default_config_file().write_text(settings, encoding="utf-8")
        store_settings(default_config_file(), {"agents.folders": ["/"], "agents.capture": True})
        self._curates = self.options.settings().curator.use != "off"
        for repo in scenario.repos:
            git = self.folder(repo) / ".git"
            git.mkdir(parents=True)
            (git / "config").write_text(f'[remote "origin"]\nurl = git@example.com:acme/{repo}\n')

    def briefs(self, at_the_end: Callable[[Options], None] | None = None) -> dict[str, str]:
        """Play all events, with a review each Sunday, and return the next day's briefs."""
        self.play_until(self._scenario.events[-1].day + timedelta(1))
        if at_the_end:
            at_the_end(self.options)
        return {repo: self.start(repo) for repo in self._scenario.repos}

    def play_until(self, day: date) -> None:
        """Play the events before this day that are still to come, with a review each Sunday."""
        for event in self._scenario.events[self._played :]:
            if event.day >= day:
                break
            self._wait_until(event.day)
            self.start(event.repo)
            self._play(event, f"session-{self._played}")
            if self._recorded:
                with closing(self.options.open()) as ws:
                    self._recorded(ws, f"event-{self._played}")
            elif self._curates:
                self.hippod("curate")
            self._played += 1
        self._wait_until(day)

    @property
    def options(self) -> Options:
        return Options(str(self._vault), today=self._day)

    def folder(self, repo: str | None) -> Path:
        return self._home / "code" / repo if repo else self._home

    def _wait_until(self, day: date) -> None:
        while self._day < day:
            self._day += timedelta(1)
            if self._day.weekday() == _SUNDAY:
                self.hippod("review", "--no-ask")

    def start(self, repo: str | None, session: str = "") -> str:
        """Return what the start hook gives in a repository, or in the home folder."""
        folder = str(self.folder(repo))
        event = {"hook_event_name": "SessionStart", "cwd": folder, "session_id": session}
        answer = json.loads(handle(self.options, "claude-code", json.dumps(event).encode()))
        return str(answer["hookSpecificOutput"]["additionalContext"])

    def _play(self, event: Event, session: str) -> None:
        if event.type == "log":
            layout = self.options.open().layout
            log = layout.locate(f"{layout.sessions}/{event.day}-{event.name}.md")
            log.write_text(event.text, encoding="utf-8")
            self.hippod("sync")
        elif event.type == "chat":
            self.hippod("import", self._transcript(event, session))
        else:
            with chdir(self.folder(event.repo)), suppress(ToolError):  # a refusal is a miss
                build_server(self.options).tools[event.type](event.arguments)

    def _transcript(self, event: Event, session: str) -> Path:
        records: list[dict[str, Any]] = []
        for turn in event.turns:
            reply = [{"type": "text", "text": turn.get("agent", "")}]
            for role, content in (("user", turn["user"]), ("assistant", reply)):
                record = {
                    "type": role,
                    "uuid": f"{session}-{len(records)}",
                    "parentUuid": records[-1]["uuid"] if records else None,
                    "sessionId": session,
                    "timestamp": f"{event.day}T10:{len(records):02}:00Z",
                    "cwd": str(self.folder(event.repo)),
                    "message": {"role": role, "content": content},
                }
                records.append(record)
        path = self._home / f"{session}.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    def hippod(self, *arguments: object) -> None:
        words = ["--vault", str(self._vault), "--today", str(self._day), *map(str, arguments)]
        with redirect_stdout(io.StringIO()):
            if status := run(words):
                raise BenchmarkError(f"hippod {' '.join(words)} exited {status}")


class Score(Struct):
    """What the briefs lack, and what they should not hold."""

    missed: list[str] = []
    stale: list[str] = []
    foreign: list[str] = []
    personal: list[str] = []


def score(scenario: Scenario, briefs: dict[str, str]) -> Score:
    """Compare the briefs with the scenario. A fact for every repository must be in each brief."""
    result = Score()
    lines = {repo: [x for x in text.splitlines() if x[:2] == "- "] for repo, text in briefs.items()}

    def told(fact: Fact) -> list[bool]:
        repos = scenario.repos if fact.repo == EVERY_REPOSITORY else [fact.repo]
        return [any(map(fact.is_in, lines[repo])) for repo in repos]

    result.missed = [f"{f.repo}, {f.via}: {f.says}" for f in scenario.facts if not all(told(f))]
    result.stale = [f"{fact.repo}: {fact.says}" for fact in scenario.stale if any(told(fact))]
    for repo, own in lines.items():
        for line in own:
            if any(fact.is_in(line) for fact in scenario.personal):
                result.personal.append(f"{repo}: {line}")
            elif _is_foreign(scenario, repo, line):
                result.foreign.append(f"{repo}: {line}")
    return result


def _is_foreign(scenario: Scenario, repo: str, line: str) -> bool:
    """Tell whether a line states a fact of another repository, and none that holds here."""
    owners = {fact.repo for fact in (*scenario.facts, *scenario.stale) if fact.is_in(line)}
    return bool(owners) and owners.isdisjoint((repo, EVERY_REPOSITORY))


def _row(name: str, scenario: Scenario, found: Score, briefs: dict[str, str]) -> Sequence[object]:
    facts = f"{len(scenario.facts) - len(found.missed)} of {len(scenario.facts)}"
    stale = f"{len(found.stale)} of {len(scenario.stale)}"
    longest = max(map(len, briefs.values()))
    return name, facts, stale, len(found.foreign), len(found.personal), longest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path, default=sorted(_DATA.glob("weeks_*.json")))
    parser.add_argument("--settings", type=Path, help="a settings file, such as for a curator")
    parser.add_argument("--show", action="store_true", help="print the briefs and their faults")
    given = parser.parse_args()
    settings = given.settings.read_text(encoding="utf-8") if given.settings else ""
    rows = []
    for path in given.files:
        scenario = msgspec.json.decode(path.read_bytes(), type=Scenario)
        with scratch_home() as home, home.entered():
            briefs = Replay(home.path, scenario, settings).briefs()
        found = score(scenario, briefs)
        rows.append(_row(path.stem, scenario, found, briefs))
        if given.show and "held_out" not in path.name:
            print(*briefs.values(), sep="\n\n\n", end="\n\n\n")
            for kind, faults in msgspec.structs.asdict(found).items():
                print(*(f"{kind}: {fault}\n" for fault in faults), sep="", end="")
    header = ("Scenario", "Facts", "Stale facts", "Foreign lines", "Personal lines", "Characters")
    print(markdown_table(header, rows))


if __name__ == "__main__":
    main()
