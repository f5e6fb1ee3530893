"""Check the set-up, and try filing and recall on a scratch copy. Each failure has a remedy."""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from hippod.base import system
from hippod.base.errors import FileError, HippodError
from hippod.base.model import Place, Section
from hippod.base.storage import write_private
from hippod.commands.brief import brief
from hippod.commands.entries import list_entries
from hippod.commands.recall import recall
from hippod.commands.status import Status, status
from hippod.commands.sync import claim, reconcile
from hippod.config.folders import VaultFolders
from hippod.guard import vendor
from hippod.markdown.outline import heading_text
from hippod.meaning.models import missing_library
from hippod.memory.sharing import NotTheWriterError, other_writer
from hippod.memory.workspace import Workspace, action
from hippod.review.checks.links import DeadLink, Resolver
from hippod.vault import listing, rules

_KEPT, _FORBIDDEN = "quillwort", "zephyranth"  # words that no real memory holds
_OVERDUE = timedelta(minutes=10)  # the daemon looks at the schedule every minute
_REHEARSED = {
    "write": "A test fact in a log was filed, on a scratch copy.",
    "read": "Recall found it again.",
    "do-not-record": "A listed term was neither filed nor recalled.",
    "links": "Its links lead to its log.",
}


class Diagnosis(Struct, frozen=True):
    """A diagnosis is one line of the doctor's report."""

    name: str
    result: Literal["ok", "warning", "failed"]
    message: str
    remedy: str | None = None


def doctor(ws: Workspace, further: Iterable[Diagnosis]) -> list[Diagnosis]:
    """Run every check. The caller's `further` results, such as the agents', go in the middle."""
    now = status(ws)
    return [
        *_rehearsal(ws),
        *_daemon(ws, now),
        _writer(ws),
        *further,
        *_rules(ws),
        *_budgets(now),
        *_permissions(ws),
        *_libraries(ws),
        *(Diagnosis("files", "failed", f"{p.path}: {p.message}") for p in now.problems),
        *_visibility(ws),
    ]


def has_service_manager() -> bool:
    """Tell whether this machine can run a service, which a container often cannot."""
    return system.SERVICE_MANAGER != "systemd" or os.path.isdir("/run/systemd/system")


def how_to_start() -> str:
    """Say how the daemon is started on this machine."""
    if has_service_manager():
        return "Run `hippod service install`, or `hippod run` in a terminal."
    return "systemd does not run here, so start `hippod run` yourself and leave it running."


def _rehearsal(ws: Workspace) -> Iterator[Diagnosis]:
    try:
        results = _rehearse(ws)
        dead = _dead_links(ws)
    except HippodError as error:
        yield Diagnosis("write", "failed", error.cause, error.remedy)
        return
    for name, passed in results.items():
        if name == "links" and dead:
            where = f"Dead links: {len(dead)}, the first at {dead[0].path}:{dead[0].line}."
            yield Diagnosis(name, "failed", where, "`hippod review` repairs or lists them.")
        elif passed:
            yield Diagnosis(name, "ok", _REHEARSED[name])
        else:
            files = (ws.layout.places[place] for place in (Place.LONG_TERM, Place.PROFILE))
            remedy = f"Check that {' and '.join(files)} are whole, and what the latter excludes."
            yield Diagnosis(name, "failed", f"The {name} check failed on a scratch copy.", remedy)


def _rehearse(ws: Workspace) -> dict[str, bool]:
    """Try writing, reading, the do-not-record list and links on a copy, and tell which work."""
    with _scratch_copy(ws) as copy:
        name = f"{copy.today()}-rehearsal"
        log = f"{copy.layout.sessions}/{name}.md"
        facts = [
            f"- [F1] [fact] The shelf is made of {_KEPT}",
            f"- [F1] [fact] Owns a {_FORBIDDEN}",
        ]
        write_private(copy.layout.locate(log), "\n".join(["# Check", *facts, ""]).encode())
        claim(copy)
        reconcile(copy)
        texts = " ".join(entry.text for entry in list_entries(copy))
        return {
            "write": _KEPT in texts,
            "read": any(hit.id for hit in recall(copy, _KEPT)) and bool(brief(copy)),
            "do-not-record": _FORBIDDEN not in texts and not recall(copy, _FORBIDDEN),
            "links": not any(dead.link.note.endswith(name) for dead in _dead_links(copy)),
        }


@action
def _dead_links(ws: Workspace) -> list[DeadLink]:
    return list(Resolver(ws).dead_links())


@contextmanager
def _scratch_copy(ws: Workspace) -> Iterator[Workspace]:
    """Open a temporary copy of the memory files, whose do-not-record list has one more term."""
    layout = ws.layout
    heading = heading_text(Place.PROFILE, Section.DO_NOT_RECORD, layout.language)
    with tempfile.TemporaryDirectory(prefix="hippod-doctor-") as folder:
        home = Path(os.path.realpath(folder))
        for path in (*layout.places.values(), layout.index):
            text = ""
            with suppress(FileError):  # named by another check
                text = ws.gate.mask(ws.text(path) or "")
            if path == layout.places[Place.PROFILE]:
                text += f"\n\n## {heading}\n- {_FORBIDDEN}\n"
            write_private(home / "vault" / path, text.encode())
        quiet = replace(ws.settings.guard, notify=False)
        names = replace(ws.settings.names, memory=layout.memory)
        settings = replace(ws.settings, promotion="auto", log_folders=(), guard=quiet, names=names)
        settings = replace(settings, search=replace(settings.search, model="off"))
        folders = VaultFolders("check", home / "cache", home / "state", home / "logs")
        # The copy has no receipts, so a log older than its entries would count as filed already.
        today = max([ws.today(), *(entry.date for entry in list_entries(ws) if entry.date)])
        copy = Workspace(home / "vault", settings, today=today, folders=folders)
        try:
            yield copy
        finally:
            copy.close()


def _daemon(ws: Workspace, now: Status) -> Iterator[Diagnosis]:
    if not now.running:
        remedy = how_to_start()
        yield Diagnosis("daemon", "warning", "The daemon is not running.", remedy)
        yield Diagnosis("watcher", "warning", "Nothing is watching for saves.", remedy)
    else:
        yield Diagnosis("daemon", "ok", f"Running, with pid {now.pid}.")
        if now.watching:
            yield Diagnosis("watcher", "ok", f"Watching; restarted {now.watcher_restarts} times.")
        else:
            remedy = "`hippod status` names the cause."
            yield Diagnosis("watcher", "failed", "Saves are noticed only by the rescan.", remedy)
    if now.writer and now.next_review < ws.now() - _OVERDUE:
        message = f"The review has been due since {now.next_review:%Y-%m-%d}."
        yield Diagnosis("schedule", "failed", message, "Start the daemon, or run `hippod review`.")
    else:
        review, scan = (f"{when:%Y-%m-%d %H:%M}" for when in (now.next_review, now.next_scan))
        yield Diagnosis("schedule", "ok", f"Next review {review}, next leak scan {scan}.")


def _writer(ws: Workspace) -> Diagnosis:
    if writer := other_writer(ws):
        error = NotTheWriterError(writer)
        return Diagnosis("writer", "warning", error.cause, error.remedy)
    return Diagnosis("writer", "ok", "This device writes the memory.")


def _rules(ws: Workspace) -> Iterator[Diagnosis]:
    for path in rules.outdated(ws.layout, ws.size_limit):
        message = f"{path} is that of an earlier release, so agents do not learn the new tags."
        yield Diagnosis("rules", "warning", message, "Run `hippod init`, which renews it.")


def _budgets(now: Status) -> Iterator[Diagnosis]:
    over = [gauge for gauge in now.gauges if gauge.used > gauge.budget]
    for gauge in over:
        message = f"{gauge.name} is at {gauge.percent}% of its budget."
        yield Diagnosis(
            "budgets", "warning", message, "Shorten it, or answer the review's proposals."
        )
    if not over:
        yield Diagnosis("budgets", "ok", "Every file is within its budget.")


def _permissions(ws: Workspace) -> Iterator[Diagnosis]:
    layout = ws.layout
    folders = [layout.locate(f) for f in (layout.memory, layout.sessions, layout.briefs)]
    closed = [f for f in folders if f.exists() and not os.access(f, os.R_OK | os.W_OK | os.X_OK)]
    if closed:
        remedy = "Give your user write access, or mount the disk for writing."
        yield Diagnosis("permissions", "failed", f"{closed[0]} cannot be written.", remedy)
    else:
        yield Diagnosis("permissions", "ok", "The memory and briefs folders can be written.")
    if system.is_closed_to_services(layout.root):
        message = "The vault is in a folder that macOS guards; a service lacks Terminal's access."
        remedy = f"Give {Path(sys.executable).resolve()} Full Disk Access under Privacy & Security."
        yield Diagnosis("permissions", "warning", message, remedy)
    evicted = [found for found in listing.walk(layout, layout.memory) if system.is_evicted(*found)]
    if evicted:
        message = f"iCloud has evicted {len(evicted)} files of the memory folder."
        yield Diagnosis("permissions", "failed", message, "In Finder, choose Keep Downloaded.")


def _libraries(ws: Workspace) -> Iterator[Diagnosis]:
    """Tell what hippod does without, on a system for which a library has no wheel."""
    remedy = "docs/platforms.md names the systems on which it runs."
    if not vendor.can_run():
        message = "Kingfisher does not run here, so only hippod's own rules look for secrets."
        yield Diagnosis("secrets", "warning", message, remedy)
    if ws.settings.search.model != "off" and (library := missing_library()):
        message = f"{library} is not installed, so only keywords are searched."
        yield Diagnosis("search", "warning", message, remedy)


def _visibility(ws: Workspace) -> Iterator[Diagnosis]:
    if ws.layout.memory.startswith("."):
        message = f"Obsidian and Obsidian Sync skip dot-folders such as `{ws.layout.memory}`."
        remedy = "Sync it with git or Syncthing, or run `hippod move Agent`."
        yield Diagnosis("obsidian", "warning", message, remedy)
