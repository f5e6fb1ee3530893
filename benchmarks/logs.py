"""How much of what real session logs teach is in memory six weeks later, and how much is junk.

    python -m benchmarks.logs FOLDER [--entries]

FOLDER holds a folder of logs for each project, and `labels.tsv` with the columns log, keep and
key. `keep` is `must` or `may`, and `key` is text that a faithful entry contains. An entry that
holds no key of its log is junk. Each log is filed in a vault of its own, with its project named.
"""

import argparse
import csv
import io
import json
import re
from contextlib import redirect_stderr, redirect_stdout
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from msgspec import Struct

from benchmarks.harness import BenchmarkError, markdown_table, scratch_home
from hippod.cli.app import run
from hippod.config.settings import Settings
from hippod.extract.log import log_day
from hippod.lang.text import bare
from hippod.markdown.blocks import parse
from hippod.vault.layout import open_layout

_UNDATED = date(2026, 6, 1)
_WEEKS = 6
_OPEN_WORK = ("todos", "status")


class Label(Struct, frozen=True):
    """A label marks something in a log that a colleague should still be told a month later."""

    log: str
    keep: str
    key: str


class Kept(Struct, frozen=True):
    """An entry that is still in memory after six weeks, with the log that it came from."""

    log: str
    section: str
    text: str

    def holds(self, label: Label) -> bool:
        """Tell whether this is an entry for the label."""
        return label.log == self.log and bare(label.key) in bare(self.text)


def read_labels(folder: Path) -> list[Label]:
    """Read the labels of a folder of logs."""
    with (folder / "labels.tsv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [Label(row["log"], row["keep"], row["key"]) for row in rows]


def kept_of(log: Path) -> list[Kept]:
    """File a log on its own day, run six weekly reviews, and return what memory then holds."""
    text = log.read_text(encoding="utf-8")
    day = log_day(log.name, parse(text)) or _UNDATED
    project = log.parent.name.rpartition("+")[2]
    front, body = ("", text[4:]) if re.match(r"---\n", text) else ("---\n", text)
    with scratch_home() as home, home.entered():
        vault = home.path / "Notes"
        _hippod_on(vault, day, "init", str(vault), "--yes")
        layout = open_layout(vault, Settings())
        saved = layout.locate(layout.sessions) / f"{day}-{log.name}"
        saved.write_text(f"---\nproject: {project}\n{front}{body}", encoding="utf-8")
        _hippod_on(vault, day, "sync")
        for _ in range(_WEEKS):
            day += timedelta(weeks=1)
            _hippod_on(vault, day, "review")
        entries = _hippod_on(vault, day, "list")["entries"]
    name = f"{log.parent.name}/{log.name}"
    return [Kept(name, entry["section"], entry["text"]) for entry in entries]


def _hippod_on(vault: Path, today: date, *arguments: str) -> Any:
    """Run a command in this process as on the given day, and return its JSON."""
    out, errors = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(errors):
        code = run(["--vault", str(vault), "--today", str(today), *arguments, "--json"])
    if code:
        raise BenchmarkError(f"{arguments[0]} exited {code} on {today}: {errors.getvalue()}")
    return json.loads(out.getvalue())


def _share(hits: list[bool]) -> str:
    return f"{sum(hits)} of {len(hits)} ({sum(hits) / len(hits):.0%})" if hits else "none"


def main() -> None:
    """Print the scores for a folder of labelled logs."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--entries", action="store_true", help="list the entries and the misses")
    arguments = parser.parse_args()
    labels = read_labels(arguments.folder)
    kept = [entry for log in sorted(arguments.folder.glob("*/*.md")) for entry in kept_of(log)]
    found = {label: any(entry.holds(label) for entry in kept) for label in labels}
    junk = {entry: not any(map(entry.holds, labels)) for entry in kept}
    if arguments.entries:
        for entry in kept:
            print("junk" if junk[entry] else "good", f"[{entry.section}]", entry.text)
        for label in labels:
            if label.keep == "must" and not found[label]:
                print("missed", label.log, label.key)
    lasting = [entry for entry in kept if entry.section not in _OPEN_WORK]
    rows = [
        ("`must` items in memory", _share([found[x] for x in labels if x.keep == "must"])),
        ("`may` items in memory", _share([found[x] for x in labels if x.keep == "may"])),
        ("junk among all entries", _share(list(junk.values()))),
        ("junk, without To-dos and Status", _share([junk[entry] for entry in lasting])),
    ]
    print(markdown_table(("After six weeks", "Score"), rows))


if __name__ == "__main__":
    main()
