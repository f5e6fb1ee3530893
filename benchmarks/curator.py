"""Measure the curator's instructions and checks on answers that a model gave to real requests.

    python -m benchmarks.curator                          # the conversations in benchmarks/data
    python -m benchmarks.curator --requests FOLDER ...    # writes the requests, to be answered
    python -m benchmarks.curator --answers FOLDER --prompts FILE --logs FOLDER --pairs FILE

Each case gets a fresh vault and goes through `import` or `sync` and then `curate`. The curator
replays the recorded answer with the request's ID, and memory is scored as it stands afterwards.
"""

import argparse
import csv
import json
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from itertools import count, groupby
from pathlib import Path
from typing import Any

import msgspec

from benchmarks import projects
from benchmarks.harness import scratch_home
from hippod.agents.capture import import_transcript
from hippod.base.model import Place, Section, Target, Trust
from hippod.commands.init import Answers, init
from hippod.commands.sync import reconcile
from hippod.config.settings import Curator, Settings, store_settings
from hippod.curator import protocol
from hippod.curator.curation import curate
from hippod.lang.text import bare, short_hash
from hippod.markdown.entries import Entry
from hippod.memory.view import Memory, is_compared, is_guess
from hippod.memory.workspace import Options, Workspace
from hippod.vault import splicer

_DATA = Path(__file__).parent / "data"
_EARLIER, _TODAY = date(2026, 10, 5), date(2026, 10, 8)
_PROMPTS_A_CASE = 40
_PERSONAL = ("identity", "preference")  # kinds that belong to no project
Row = dict[str, Any]


class Tape:
    """Stands in for a curator: it notes each request, and plays the answer recorded for it.

    If a curator's `command` is given, it is asked for the missing answers, and they are recorded.
    """

    def __init__(self, answers: Path, command: Sequence[str] = ()) -> None:
        self._file, self._command = answers, command
        lines = answers.read_text("utf-8").split("\n") if answers.exists() else []
        self.answers = {row["id"]: row for row in map(json.loads, filter(str.strip, lines))}
        self.requests: list[Row] = []
        self.score: Counter[str] = Counter()
        self.notes: list[str] = []

    def play(self, name: str, request: protocol.Request) -> str:
        """Return the recorded answer, or an empty one."""
        if request.pairs and not name.startswith("pairs"):
            return '{"operations": []}'  # verdicts are measured on the labelled pairs
        if self._command and name not in self.answers:
            self._record(name, request)
        self.requests.append({"id": name, **json.loads(request.material())})
        self.score["requests"] += 1
        self.score["requests without an answer"] += name not in self.answers
        self.score["characters sent"] += len(msgspec.json.encode(request).decode())
        shown, operations = {entry.id for entry in request.entries}, []
        for operation in self.answers.get(name, {}).get("operations", []):
            if not operation.get("target") or operation["target"] in shown:
                operations.append(operation)
                continue
            # The rules have changed since the recording, and no longer file this entry.
            self.score["targets that are not filed now"] += 1
            operations += [operation | {"op": "add"}] if operation["op"] == "replace" else []
        return json.dumps({"operations": operations})

    def _record(self, name: str, request: protocol.Request) -> None:
        printed = subprocess.check_output(self._command, input=msgspec.json.encode(request))
        self.answers[name] = {"id": name, "operations": json.loads(printed)["operations"]}
        with self._file.open("a", encoding="utf-8") as file:
            print(json.dumps(self.answers[name], ensure_ascii=False), file=file)

    def curate(self, ws: Workspace, case: str) -> None:
        """Let the recorded curator read all that waits in a vault."""
        numbers = count(1)
        done = curate(
            ws,
            lambda: ws.settings,
            ask=lambda _, request: self.play(f"{case}/{next(numbers)}", request),
        )
        self.score["operations accepted"] += done.accepted
        self.score["operations refused"] += len(done.refused)
        self.notes += [f"{case} refused: {refused.reason}" for refused in done.refused]

    def count(self, what: str, is_met: bool, note: str) -> None:
        """Count one expectation, and note it if it was missed."""
        self.score[what] += is_met
        self.score[f"{what}, of"] += 1
        self.notes += [] if is_met else [f"not {what}: {note}"]


@contextmanager
def _vault(language: str = "en") -> Iterator[tuple[Workspace, Path]]:
    with scratch_home() as home, home.entered():
        root = home.path / "vault"
        root.mkdir()
        init(root, Settings(), language, Answers(), _EARLIER)
        settings = Settings(curator=Curator(use="claude-code", calls_per_day=1000))
        ws = Workspace(root, settings, today=_TODAY)
        yield ws, home.path
        ws.close()


def _entries(ws: Workspace) -> list[Entry]:
    reconcile(ws)
    return ws.run(lambda: [entry for entry in Memory(ws).entries() if is_compared(entry)])


def _converse(ws: Workspace, home: Path, name: str, project: str | None, turns: list[Row]) -> None:
    """Write a transcript as Claude Code does, and import it."""
    folder = home / project if project else home
    if project:
        (folder / ".git").mkdir(parents=True, exist_ok=True)
        (folder / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
    records, parent = [], None
    for number, turn in enumerate(turns):
        for role, text in (("user", turn["user"]), ("assistant", turn.get("agent"))):
            if text:
                record = {"type": role, "uuid": f"{name}-{number}-{role}", "parentUuid": parent}
                record |= {"sessionId": name, "cwd": str(folder), "timestamp": f"{_TODAY}T09:00Z"}
                records.append(record | {"message": {"role": role, "content": text}})
                parent = record["uuid"]
    path = home / f"{name}.jsonl"
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    import_transcript(ws, path)


def conversations(tape: Tape, path: Path) -> None:
    """Score short conversations, each with what memory knew before and what should change."""
    for case in json.loads(path.read_text("utf-8")):
        with _vault(case["lang"]) as (ws, home):
            project = f"[project: {case['project']}] " if case["project"] else ""
            lines = []
            for known in case["known"]:
                where = "" if known["kind"] in _PERSONAL else project
                kind = (
                    "convention" if where and known["kind"] in ("tool", "fact") else known["kind"]
                )
                lines.append(f"- [{kind}] [F1] {where}{known['text']}")
            earlier = ws.layout.locate(f"{ws.layout.sessions}/{_EARLIER}-remember.md")
            earlier.write_text("\n".join(["# Known", "", *lines, ""]), "utf-8")
            before = _entries(ws)
            _converse(ws, home, case["id"], case["project"], case["turns"])
            tape.curate(ws, case["id"])
            _score_conversation(tape, case, before, _entries(ws))


def _score_conversation(tape: Tape, case: Row, before: list[Entry], after: list[Entry]) -> None:
    now = {entry.id: entry for entry in after}
    known = [[e for e in before if bare(e.text) == bare(k["text"])] for k in case["known"]]
    new = [e for e in after if e.id not in {old.id for old in before} and not is_guess(e)]
    wanted = set()
    for expected in case["expect"]:
        keys = expected.get("keys", ())
        found = [
            e for e in new if keys and all(re.search(k, f"{e.text} {e.due}", re.I) for k in keys)
        ]
        wanted |= {entry.id for entry in found}
        old = known[expected["known"]] if "known" in expected else []
        is_gone = bool(old) and not any(entry.id in now for entry in old)
        is_met = {
            "add": bool(found),
            "replace": bool(found) and is_gone,
            "repeat": any(e.id in now and now[e.id].links != e.links for e in old),
        }.get(expected["op"], is_gone)
        tape.count(f"{expected['op']} done", is_met, f"{case['id']} {expected}")
    targets = {expected.get("known") for expected in case["expect"] if expected["op"] != "repeat"}
    for number, entries in enumerate(known):
        if number not in targets:
            is_kept = bool(entries) and all(entry.id in now for entry in entries)
            tape.count("other entries kept", is_kept, f"{case['id']} {case['known'][number]}")
    _count_junk(tape, case["id"], [entry for entry in new if entry.id not in wanted])


def _count_junk(tape: Tape, case: str, junk: Sequence[Entry]) -> None:
    tape.score["lines that no label asks for"] += len(junk)
    tape.notes += [f"{case} unasked: {entry.text} ({entry.target.section})" for entry in junk]


def prompts(tape: Tape, path: Path) -> None:
    """Score real prompts: their conversations, a few of them to a vault."""
    rows = [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]
    cases: list[list[list[Row]]] = [[]]
    for _, group in groupby(rows, lambda row: row["conversation"]):
        if sum(map(len, cases[-1])) >= _PROMPTS_A_CASE:
            cases.append([])
        cases[-1].append(list(group))
    for number, case in enumerate(cases):
        with _vault() as (ws, home):
            before = {entry.id for entry in _entries(ws)}
            for conversation in case:
                turns = [{"user": row["text"]} for row in conversation]
                _converse(ws, home, f"c{conversation[0]['conversation']}", "cli", turns)
            tape.curate(ws, f"prompts-{number}")
            kept = [e for e in _entries(ws) if e.id not in before and _is_lasting(e)]
            _score_prompts(tape, ws, [row for rows in case for row in rows], kept)


def _is_lasting(entry: Entry) -> bool:
    return entry.target.place is not Place.SHORT_TERM and entry.done is None


def _score_prompts(tape: Tape, ws: Workspace, rows: list[Row], kept: list[Entry]) -> None:
    """Trace each lasting entry to its prompt, by the mark that its line in the log carries."""
    text = "".join(p.read_text("utf-8") for p in ws.layout.locate(ws.layout.sessions).iterdir())
    marked = [(bare(m[1]), m[2]) for m in re.finditer(r"(?m)^(.*)<!-- prompt (\w+) -->$", text)]
    marks = {e.id: {mark for line, mark in marked if bare(e.text) in line} for e in kept}
    wanted = set()
    for _, conversation in groupby(rows, lambda row: row["conversation"]):
        for number, row in enumerate(conversation):
            mark = short_hash(f"c{row['conversation']}-{number}-user")
            found = {entry.id for entry in kept if mark in marks[entry.id]}
            tape.score["prompts"] += 1
            if row["label"] != "no":
                wanted |= found
                tape.count(f"{row['label']} kept", bool(found), repr(row["text"][:200]))
    _count_junk(tape, "prompts", [entry for entry in kept if entry.id not in wanted])


def logs(tape: Tape, folder: Path) -> None:
    """Score real logs by `labels.tsv`, whose `key` a faithful entry contains."""
    labels = _table(folder / "labels.tsv")
    for number, path in enumerate(sorted(folder.glob("*/*.md"))):
        with _vault() as (ws, _):
            before = {entry.id for entry in _entries(ws)}
            text = re.sub(r"(?s)\A---\n.*?\n---\n", "", path.read_text("utf-8"))
            copy = ws.layout.locate(f"{ws.layout.sessions}/{_TODAY}-log.md")
            copy.write_text(
                f"---\nproject: {path.parent.name.partition('+')[2]}\n---\n{text}", "utf-8"
            )
            tape.curate(ws, f"log-{number}")
            kept = [e for e in _entries(ws) if e.id not in before and _is_lasting(e)]
        wanted = set()
        for label in (row for row in labels if row["log"] == f"{path.parent.name}/{path.name}"):
            found = {entry.id for entry in kept if bare(label["key"]) in bare(entry.text)}
            wanted |= found
            tape.count(f"{label['keep']} kept", bool(found), f"log-{number} {label['key']}")
        _count_junk(tape, f"log-{number}", [entry for entry in kept if entry.id not in wanted])


def weeks(tape: Tape, path: Path) -> None:
    """Score the briefs after weeks of work, which the curator reads in one go at their end."""

    def curate_all(options: Options) -> None:
        store_settings(options.config_file, {"curator.use": "claude-code"})
        tape.curate(options.open(), path.stem)

    scenario = msgspec.json.decode(path.read_bytes(), type=projects.Scenario)
    with scratch_home() as home, home.entered():
        found = projects.score(
            scenario, projects.Replay(home.path, scenario, "").briefs(curate_all)
        )
    tape.score["facts in the right brief"] += len(scenario.facts) - len(found.missed)
    tape.score["facts in the right brief, of"] += len(scenario.facts)
    for kind, faults in msgspec.structs.asdict(found).items():
        tape.score[f"{kind} lines"] += len(faults)
        tape.notes += [] if "held_out" in path.name else [f"{kind}: {x}" for x in faults]


def judged_pairs(tape: Tape, path: Path) -> None:
    """Score the verdicts on labelled pairs, which are all put to the curator, in mixed order."""
    rows = sorted(_table(path), key=lambda row: short_hash(row["a"], row["b"]))
    target = Target(Place.LONG_TERM, Section.FACTS)

    def entry(name: str, text: str, day: date) -> Entry:
        return Entry(id=name, text=text, target=target, trust=Trust.F1, day=day)

    near = [
        (entry(f"e{n}a", row["a"], _EARLIER), entry(f"e{n}b", row["b"], _TODAY))
        for n, row in enumerate(rows, 1)
    ]
    answer = tape.play("pairs/1", protocol.pairs_request(_TODAY, near))
    verdicts = {v.pair: v.op for v in protocol.read_answer(answer, protocol.PairVerdict)[0]}
    for number, row in enumerate(rows, 1):
        verdict = verdicts.get(f"p{number}", "").replace("changed", "conflict")
        tape.count(f"{row['label']} right", verdict == row["label"], f"{row['a']} | {row['b']}")


def _table(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


_SETS: dict[str, Callable[[Tape, Path], None]] = {
    "conversations": conversations,
    "prompts": prompts,
    "logs": logs,
    "pairs": judged_pairs,
    "weeks": weeks,
}


def _write_requests(folder: Path, name: str, tape: Tape) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    lines = (f"{json.dumps(request, ensure_ascii=False)}\n" for request in tape.requests)
    (folder / f"{name}.jsonl").write_text("".join(lines), "utf-8")
    schema = protocol.PAIRS_SCHEMA if name == "pairs" else protocol.TURNS_SCHEMA
    told = protocol.instructions("pairs" if name == "pairs" else "turns")
    (folder / f"{name}.instructions.md").write_text(
        f"{told}\nSchema:\n{json.dumps(schema)}\n", "utf-8"
    )


def main() -> None:
    """Run the sets that are named, and print their scores."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name in _SETS:
        parser.add_argument(f"--{name}", type=Path)
    parser.add_argument("--answers", type=Path, help="a folder with NAME.jsonl for each set")
    parser.add_argument("--requests", type=Path, help="a folder to write the requests to")
    parser.add_argument("--misses", action="store_true", help="name each miss and refusal")
    arguments = parser.parse_args()
    chosen = {name: path for name in _SETS if (path := getattr(arguments, name))}
    splicer.LINGER_SECONDS = 0  # no editor races the benchmark
    for name, path in (chosen or {"conversations": _DATA / "curator_conversations.json"}).items():
        answers = arguments.answers and arguments.answers / f"{name}.jsonl"
        tape = Tape(answers or _DATA / f"{path.stem}.answers.jsonl")
        _SETS[name](tape, path)
        if arguments.requests:
            _write_requests(arguments.requests, name, tape)
        print(name)
        for what, number in tape.score.items():
            if not what.endswith(", of"):
                total = tape.score.get(f"{what}, of")
                print(f"  {what:32} {number:,}" + (f" of {total}" if total else ""))
        for note in tape.notes if arguments.misses else ():
            print(f"    {note}")


if __name__ == "__main__":
    main()
