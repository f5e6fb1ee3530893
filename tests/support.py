"""A vault on a real temporary folder, and ways to drive hippod on it."""

import io
import json
import random
import string
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from hippod.base.model import Place
from hippod.cli.app import run
from hippod.config.folders import default_config_file
from hippod.config.settings import Settings
from hippod.vault.devices import folders_for
from hippod.vault.layout import build_layout, open_layout

TODAY = "2026-10-08"  # a Thursday
HEADINGS = {
    "requests": "Requests",
    "results": "Results",
    "findings": "Key findings",
    "leftovers": "Leftovers",
    "to_confirm": "To confirm",
}


def log_text(title="Work", project=None, **sections):
    """A log in the method's form. Each keyword is a section: one item, or a list of them."""
    lines = ["---", f"project: {project}", "---"] if project else []
    lines.append(f"# {title}")
    for name, items in sections.items():
        items = [items] if isinstance(items, str) else items
        lines += ["", f"## {HEADINGS.get(name, name.title())}", *(f"- {item}" for item in items)]
    return "\n".join(lines) + "\n"


def made_up_key(seed=1):
    alphabet = string.ascii_uppercase + "234567"
    return "AKIA" + "".join(random.Random(seed).choices(alphabet, k=16))


def wait_for(condition, what="the condition", seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def snapshot(folder):
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.rglob("*") if p.is_file()}


def files_holding(text, *folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in files if text.lower().encode() in path.read_bytes().lower())


@dataclass
class Result:
    code: int
    out: str
    err: str


def cli(*arguments):
    """Run a command in this process."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        code = run([str(argument) for argument in arguments])
    return Result(code, out.getvalue(), err.getvalue())


class Vault:
    def __init__(self, root: Path, today=TODAY):
        self.root = root
        self.today = today  # None for the real date, as a daemon has it

    def init(self, *flags, language="en"):
        self.json("init", self.root, "--yes", "--language", language, *flags)
        return self

    @property
    def layout(self):
        return open_layout(self.root, Settings())

    @property
    def folders(self):
        return folders_for(build_layout(self.root, Settings(), "en"))

    def file(self, role):
        """A memory file by its place, or `index`, `sessions`, `briefs`, `own`…"""
        layout = self.layout
        return layout.locate(layout.places[role] if role in list(Place) else getattr(layout, role))

    def text(self, role):
        return self.file(role).read_text(encoding="utf-8")

    def configure(self, toml):
        default_config_file().write_text(toml, encoding="utf-8")

    def run(self, *arguments):
        return cli("--vault", self.root, *(["--today", self.today] * bool(self.today)), *arguments)

    def json(self, *arguments, code=0):
        result = self.run(*arguments, "--json")
        assert result.code == code, result
        return json.loads(result.out)

    def command(self, *arguments):
        """For a process of its own."""
        return [sys.executable, "-m", "hippod", "--vault", str(self.root), *map(str, arguments)]

    def process(self, *arguments, **options):
        return subprocess.run(self.command(*arguments), capture_output=True, text=True, **options)

    def write_log(self, name, text=None, **sections):
        """`name` without a date gets today's."""
        name = name if name[0].isdigit() else f"{self.today or time.strftime('%Y-%m-%d')}-{name}"
        path = self.file("sessions") / f"{name}.md"
        title = name[11:].replace("-", " ").capitalize()
        path.write_text(text or log_text(title, **sections), encoding="utf-8")
        return path

    def save(self, name, text=None, **sections):
        path = self.write_log(name, text, **sections)
        self.json("sync")
        return path

    def add_by_hand(self, role, heading, *lines):
        text = self.text(role)
        assert f"# {heading}\n" in text
        added = f"# {heading}\n" + "".join(f"{line}\n" for line in lines)
        self.file(role).write_text(text.replace(f"# {heading}\n", added, 1), encoding="utf-8")

    def delete_line(self, role, words):
        lines = self.text(role).splitlines(keepends=True)
        assert any(words in line for line in lines)
        self.file(role).write_text("".join(x for x in lines if words not in x), encoding="utf-8")

    def entries(self, words="", **fields):
        """Entries whose text holds `words` and whose fields are as given."""
        return [
            entry
            for entry in self.json("list")["entries"]
            if words.lower() in entry["text"].lower() and fields.items() <= entry.items()
        ]

    def entry(self, words, **fields):
        [found] = self.entries(words, **fields)
        return found

    def review(self, today=None):
        self.today = today or self.today
        return self.json("review")

    def tick(self, report, words):
        path = self.root / report
        lines = path.read_text(encoding="utf-8").splitlines()
        [index] = [n for n, line in enumerate(lines) if line.startswith("- [ ]") and words in line]
        lines[index] = lines[index].replace("[ ]", "[x]", 1)
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
