"""Recall, false alarms and speed of the leak scanner, beside detect-secrets and gitleaks.

    python -m benchmarks.leaks [--seeds N ...] [--prose FILE.tsv ...] [--notes FOLDER] [--misses]

hippod finds a secret only if one finding covers all of it. The other scanners, which are run when
they are on the PATH, get credit for any report on the case. Speed is measured on 10 MB of copies of
the notes in a folder, in two ways: the scan alone, in processor time less that of a run on nothing,
and whole processes, in processor and wall time. Each figure is the best of five runs that take
turns. The notes are taken to be harmless, so each secret or injection in them is a false alarm.
Misses of a held-out file are never shown.
"""

import argparse
import csv
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.leak_corpus import Case, cases
from hippod.guard.gate import Gate
from hippod.guard.never import NeverList

DATA = Path(__file__).parent / "data"
_GATE = Gate(NeverList(), b"benchmark")
_TIMED_BYTES = 10_000_000
_RUNS = 5

Peer = Callable[[Path], set[str]]  # the names of the files in a folder that it reports


def read_prose(path: Path) -> list[Case]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]
    return [_prose_case(*row) for row in rows if row]


def _prose_case(language: str, label: str, text: str, value: str = "") -> Case:
    return Case(label, language, text.replace("@@", value, 1), value if label == "secret" else None)


def is_reported(case: Case) -> bool:
    found = [case.line[finding.start : finding.end] for finding in _GATE.findings(case.line)]
    return any((case.secret or "") in text for text in found)


def _detect_secrets(folder: Path) -> set[str]:
    # Without --no-verify it would send what it finds to the vendors.
    command = ["detect-secrets", "--cores", "1", "scan", "--all-files", "--no-verify"]
    output = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    return set(json.loads(output)["results"])


def _gitleaks(folder: Path) -> set[str]:
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        # Not `gitleaks dir`, which the version in Debian lacks.
        command = ["gitleaks", "detect", "--no-git", "--exit-code=0", f"--report-path={report}"]
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        return {Path(leak["File"]).name for leak in json.loads(report.read_bytes())}


def _peers() -> dict[str, Peer]:
    known = {"detect-secrets": _detect_secrets, "gitleaks": _gitleaks}
    return {name: peer for name, peer in known.items() if shutil.which(name)}


@contextmanager
def _as_files(texts: list[str]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        for index, text in enumerate(texts):
            Path(folder, f"{index}.md").write_text(text + "\n", encoding="utf-8")
        yield Path(folder)


def _score(title: str, corpus: list[Case], misses: bool) -> None:
    reports = {"hippod": [is_reported(case) for case in corpus]}
    with _as_files([case.line for case in corpus]) as folder:
        for name, peer in _peers().items():
            files = peer(folder)
            reports[name] = [f"{index}.md" in files for index in range(len(corpus))]
    print(title)
    for name, reported in reports.items():
        pairs = list(zip(corpus, reported, strict=True))
        recall = _share([hit for case, hit in pairs if case.secret])
        alarms = _share([hit for case, hit in pairs if not case.secret])
        print(f"  {name:<15} recall {recall}   false alarms {alarms}")
    for case, hit in zip(corpus, reports["hippod"], strict=True):
        if misses and hit != bool(case.secret):
            print(f"    {'missed' if case.secret else 'flagged'}: {case.line}")


def _share(hits: list[bool]) -> str:
    return f"{sum(hits) / max(1, len(hits)):6.1%} ({sum(hits)}/{len(hits)})"


def _read_notes(folder: Path) -> dict[Path, str]:
    paths = [path for path in sorted(folder.rglob("*.md")) if path.is_file()]
    notes = {path: path.read_text(encoding="utf-8", errors="replace") for path in paths}
    if not any(notes.values()):
        raise SystemExit(f"There are no notes in {folder}.")
    return notes


def _false_alarms(notes: dict[Path, str], misses: bool) -> None:
    """Count the lines that are reported in notes which hold no secret and no injection."""
    flagged = []
    for path, note in notes.items():
        screened = _GATE.screen(note)
        lines = {finding.line for finding in screened.findings} | set(screened.injections)
        flagged += [(path, line) for line in sorted(lines)]
    total = sum(bool(line.strip()) for note in notes.values() for line in note.splitlines())
    alarmed = len({path for path, _ in flagged})
    print(f"false alarms on {len(flagged)} of {total} lines, in {alarmed} of {len(notes)} notes")
    if misses:
        for path, line in flagged:
            print(f"    flagged: {path}:{line}")


def _time(notes: list[str]) -> None:
    copies = max(1, _TIMED_BYTES // sum(len(note.encode()) for note in notes))
    texts = notes * copies
    megabytes = sum(len(text.encode()) for text in texts) / 1e6
    # detect-secrets would take minutes.
    programs = {"hippod": _hippod} | ({"gitleaks": _gitleaks} if "gitleaks" in _peers() else {})
    gate, whole, idle = [], defaultdict(list), []
    with _as_files(texts) as folder, _as_files([""]) as nothing:
        for _ in range(_RUNS):
            gate.append(_gate_seconds(texts))
            for name, program in programs.items():
                whole[name].append(_process_seconds(program, folder))
            if "gitleaks" in programs:
                idle.append(_process_seconds(_gitleaks, nothing)[0])
    best = {name: [min(times) for times in zip(*runs, strict=True)] for name, runs in whole.items()}
    print(f"speed on {copies} copies of {len(notes)} notes, {megabytes:.1f} MB")
    print(f"  {'':<28}" + "".join(f"{name:>12}" for name in best))
    peer = [best["gitleaks"][0] - min(idle)] if idle else []
    _print_row("scan alone, processor", [min(gate), *peer])
    _print_row("whole process, processor", [processor for processor, _ in best.values()])
    _print_row("whole process, wall", [wall for _, wall in best.values()])


def _print_row(title: str, seconds: list[float]) -> None:
    ratio = f"   {seconds[1] / seconds[0]:.1f} times as fast" if len(seconds) > 1 else ""
    print(f"  {title:<28}" + "".join(f"{spent:>10.2f} s" for spent in seconds) + ratio)


def _gate_seconds(notes: list[str]) -> float:
    start = time.process_time()
    for note in notes:
        _GATE.findings(note)
    return time.process_time() - start


def _hippod(folder: Path) -> set[str]:
    with tempfile.TemporaryDirectory() as home:
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "HIPPOD_"))}
        command = [sys.executable, "-m", "hippod", "scan", "--json", "."]
        done = subprocess.run(
            command, cwd=folder, env=environment | {"HOME": home}, capture_output=True
        )
    return {finding["path"] for finding in json.loads(done.stdout)["findings"]}


def _process_seconds(program: Peer, folder: Path) -> tuple[float, float]:
    """Return the processor time and the wall time that a program takes for a folder."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    program(folder)
    after, wall = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter() - start
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="*", default=[1, 2, 3])
    prose = sorted(DATA.glob("passwords_*.tsv"))
    parser.add_argument("--prose", type=Path, nargs="*", default=prose)
    parser.add_argument("--notes", type=Path, help="a folder of harmless Markdown notes")
    parser.add_argument("--misses", action="store_true")
    arguments = parser.parse_args()
    if arguments.seeds:
        corpus = [case for seed in arguments.seeds for case in cases(seed)]
        _score(f"corpus, seeds {arguments.seeds}", corpus, arguments.misses)
    for path in arguments.prose:
        _score(path.name, read_prose(path), arguments.misses and "held_out" not in path.name)
    if arguments.notes:
        notes = _read_notes(arguments.notes)
        _false_alarms(notes, arguments.misses)
        _time(list(notes.values()))


if __name__ == "__main__":
    main()
