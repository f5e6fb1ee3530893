"""Show the real daemon at work on a sample vault, in a temporary home folder."""

import json
import math
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import click
import msgspec

from hippod.base import system
from hippod.base.errors import RefusedError
from hippod.cli.app import Call, command, safe
from hippod.cli.reading import level, place_name
from hippod.commands.entries import Listed
from hippod.lang import packs
from hippod.vault.reader import MEGABYTE, read_bytes

_PATIENCE_SECONDS = 60
_POLL_SECONDS = 0.05
_SETTINGS = "[watch]\nsettle_seconds = 0.1\n[guard]\nnotify = false\n"
_REPOSITORIES = ("shop", "blog")
_SESSIONS, _LIBRARY = ".AGENT/02-Memory/Sessions", ".AGENT/02-Memory"


@command("demo", "demo --once")
@click.option("--once", is_flag=True, help="Stop after the tour, even on a terminal.")
def demo_command(call: Call, once: bool) -> None:
    """Watch the real daemon work on a sample vault.

    It touches none of your settings. On a terminal it then keeps running, for logs of your own.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up
    with tempfile.TemporaryDirectory(prefix="hippod-demo-", ignore_cleanup_errors=True) as home:
        tour = _Tour(Path(home).resolve(), quiet=call.as_json)
        with tour.daemon():
            call.show(tour.show(), [])
            if not once and not call.as_json and sys.stdout.isatty():
                with suppress(KeyboardInterrupt):
                    tour.follow()


class _Tour:
    """The tour saves sample logs for a daemon of its own, and prints what becomes of them."""

    def __init__(self, home: Path, quiet: bool) -> None:
        self._home, self._vault, self._quiet = home, home / "Notes", quiet
        self._today = date.today()
        self._shown: dict[str, Listed] = {}
        kept = {
            k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "HIPPOD_", "NOTIFY"))
        }
        self._environment = kept | system.home_variables(home)
        self._environment["PYTHONPATH"] = os.pathsep.join(sys.path)
        (home / "config.toml").write_text(_SETTINGS)

    @contextmanager
    def daemon(self) -> Iterator[None]:
        """Set up the sample vault, and keep a daemon running on it for the block."""
        self._run("init", "--yes", "--language", "en")
        process = subprocess.Popen(
            self._command("run"),
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            self._new_entries()
            self._step(f"The daemon (pid {process.pid}) watches a sample vault.")
            yield
        finally:
            process.terminate()
            process.wait()

    def show(self) -> dict[str, object]:
        """Give the tour, and return what it has shown, for `--json`."""
        key = "AKIA" + "".join(secrets.choice("BCDFGHJKLMNPQRSTVWZ234567") for _ in range(16))
        self._show_filing("trip", "An agent saves its session log:", key)
        self._show_filing(
            "booking", "It saves another, with a change of mind and a leaked key:", key
        )
        leaks = self._run("scan")["findings"]
        for leak in leaks:
            where = f"{leak['path'].rpartition('/')[2]}:{leak['line']}"
            self._say(f"  {safe('!', 'red')}     {leak['kind']} at {where}: reported, never copied")
        briefs = self._show_repositories()
        self._new_entries()
        entries = list(self._shown.values())
        later = self._today + timedelta(days=16)
        self._step("Sixteen days later, the weekly review writes this note:")
        report = self._run("--today", str(later), "review")["report"]
        text = (self._vault / report).read_text(encoding="utf-8")
        lines = text.partition("```mermaid")[0].splitlines()
        self._say_markdown(line.partition(" ^q-")[0] for line in lines)
        self._step("For your own vault, run `hippod init`.")
        return {"entries": entries, "findings": leaks, "report": text, "briefs": briefs}

    def follow(self) -> None:
        """Print each further change to memory, until the user interrupts."""
        self._step(f"Or save a log of your own in {self._vault / _SESSIONS}. Ctrl-C ends the demo.")
        self._new_entries()
        while True:
            self._await_change(self._memory(), patience=math.inf)
            self._show_changes()

    def _show_repositories(self) -> dict[str, str]:
        """Save a log in each of two repositories, and print the brief that each then gets."""
        for name in _REPOSITORIES:
            git = self._home / "code" / name / ".git"
            git.mkdir(parents=True)
            (git / "config").write_text(f'[remote "origin"]\nurl = git@example.com:me/{name}\n')
            self._save_log(name, packs.template("en", f"demo-{name}.md"))
        self._step("Agents save logs in two repositories. Each then gets a brief of its own.")
        briefs = {}
        for name in _REPOSITORIES:
            briefs[name] = self._run("brief", "--folder", str(self._home / "code" / name))["brief"]
            self._step(f"$ hippod brief --folder ~/code/{name}")
            for part in briefs[name].split("\n\n")[1:]:
                if not part.startswith("## Warnings"):
                    self._say_markdown(part.splitlines())
        return briefs

    def _save_log(self, topic: str, text: str) -> None:
        """Save a log, and wait until the daemon has filed it."""
        before = self._memory()
        (self._vault / _SESSIONS / f"{self._today}-{topic}.md").write_text(text, encoding="utf-8")
        self._await_change(before, _PATIENCE_SECONDS)

    def _show_filing(self, topic: str, title: str, key: str) -> None:
        """Print a sample log, save it, and print what it changes in memory."""
        text = packs.template("en", f"demo-{topic}.md").format(key=key)
        self._step(title)
        for line in filter(None, text.replace(key, key[:4] + "…").splitlines()):
            self._say("  " + safe(line, dim=True))
        self._save_log(topic, text)
        self._step("hippod files it:")
        self._show_changes()

    def _show_changes(self) -> None:
        before = self._shown
        for entry in self._new_entries():
            due = f", due {entry.due}" if entry.due else ""
            self._say_entry("+", entry, place_name(entry) + due)
        for entry in before.values():
            if entry.id not in self._shown:
                self._say_entry("-", entry, "to the change log")

    def _say_entry(self, sign: str, entry: Listed, where: str) -> None:
        self._say(f"  {sign} {level(entry.trust)}  {safe(entry.text)}  {safe(where, 'cyan')}")

    def _new_entries(self) -> list[Listed]:
        """Return the entries that have not been shown yet, and count them as shown."""
        entries = msgspec.convert(self._run("list")["entries"], list[Listed])
        before, self._shown = self._shown, {entry.id: entry for entry in entries}
        return [entry for entry in entries if entry.id not in before]

    def _memory(self) -> list[bytes]:
        notes = sorted((self._vault / _LIBRARY).glob("*.md"))
        return [read_bytes(note, note.name, MEGABYTE) or b"" for note in notes]

    def _await_change(self, before: list[bytes], patience: float) -> None:
        deadline = time.monotonic() + patience
        while self._memory() == before:
            if time.monotonic() > deadline:
                cause = "The demo's daemon filed nothing."
                raise RefusedError(cause, "Try `hippod doctor` on a vault.")
            time.sleep(_POLL_SECONDS)
        self._run("sync")  # returns once the daemon has finished its write

    def _command(self, *arguments: str) -> list[str]:
        options = ["--vault", str(self._vault), "--config", str(self._home / "config.toml")]
        return [sys.executable, "-m", "hippod", *options, *arguments]

    def _run(self, *arguments: str) -> dict[str, Any]:
        """Run a command on the sample vault, and return its JSON."""
        command = self._command(*arguments, "--json")
        done = subprocess.run(
            command, env=self._environment, stdin=subprocess.DEVNULL, capture_output=True
        )
        result: dict[str, Any] = json.loads(done.stdout or b'{"error": "A command failed."}')
        if "error" in result:
            raise RefusedError(f"The demo stopped: {result['error']}", result.get("remedy", ""))
        return result

    def _step(self, title: str) -> None:
        self._say(click.style(f"\n{title}", bold=True))

    def _say_markdown(self, lines: Iterable[str]) -> None:
        for line in filter(None, lines):
            self._say("  " + safe(line, "cyan" if line.startswith("#") else None))

    def _say(self, line: str) -> None:
        if not self._quiet:
            click.echo(line)
