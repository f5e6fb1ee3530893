"""Follow the agents' own memory: bring in what they add, and retire what they take out."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from hippod.base import storage
from hippod.base.errors import HippodError
from hippod.base.model import FileKind
from hippod.commands.changes import restore
from hippod.commands.sync import Synced, reconcile
from hippod.importing.agent_files import is_abandoned
from hippod.importing.bringing import FOLLOWED, Followed, followed_file, key_comment, write_pieces
from hippod.importing.finding import ImportPlan, read_files
from hippod.importing.source import File, Source
from hippod.markdown.blocks import Kind
from hippod.markdown.entries import Entry
from hippod.memory.comparing import with_twin
from hippod.memory.draft import drafting
from hippod.memory.operations import Operation, Retire
from hippod.memory.placing import settle_disputes
from hippod.memory.project_names import listed_folders, real
from hippod.memory.sharing import other_writer
from hippod.memory.statements import read_again
from hippod.memory.view import Memory
from hippod.memory.workspace import Workspace, action
from hippod.vault.receipts import Happened, Reason


def followed_files(ws: Workspace) -> dict[Path, tuple[int, int]]:
    """Return the files of the agents' own memory, each with its time and size."""
    stamps = {}
    for path in _sources(ws):
        with suppress(OSError):
            stamps[path] = (path.stat().st_mtime_ns, path.stat().st_size)
    return stamps


@action
def follow(ws: Workspace, paths: Collection[Path]) -> Synced:
    """Log the new lines of these followed files, and retire what no file says any longer.

    The caller has the logs filed. The old entries leave first, since a reworded line could
    otherwise pass for a repeat of one that is about to go.
    """
    sources = _sources(ws)
    files = [(sources[path], File(ws, path)) for path in paths if path in sources]
    # Under a guessed project, all statements of an abandoned file would seem to have changed.
    plan = read_files(ws, [(source, file) for source, file in files if not is_abandoned(file)])
    folders = {real(path.parent) for path in sources}
    changed = [] if other_writer(ws) else _follow_changes(ws, plan, folders)
    write_pieces(ws, plan, confirmed=False)
    return Synced(changed, plan.problems, [])


def _sources(ws: Workspace) -> dict[Path, Source]:
    """Return the memory files in the followed folders, each with its source."""
    sources: dict[Path, Source] = {}
    for folder in listed_folders(ws.settings.agents.follow):
        for source, files_in in FOLLOWED.values():
            sources |= dict.fromkeys(files_in(folder), source)
    return sources


def _follow_changes(ws: Workspace, plan: ImportPlan, folders: set[Path]) -> list[str]:
    """Retire the entries whose statements have left the files, and restore those that are back.

    Return the paths that this has changed.
    """
    known = storage.load(followed_file(ws), Followed) or Followed()
    tops = [*listed_folders(ws.settings.agents.follow), *folders]
    files = {path: keys for path, keys in known.files.items() if not _was_deleted(Path(path), tops)}
    files |= plan.keys_by_file()
    present = {key for keys in files.values() for key in keys}
    gone = {key for keys in known.files.values() for key in keys} - present
    retired, changed = dict(known.retired), []
    if gone:
        changed += reconcile(ws).changed
        with drafting(ws) as draft:
            for key, entry in _entries_from(draft, gone):
                draft.apply(_retirement(draft, entry))
                retired[key] = entry.id
            changed += draft.save("sync")
    for key in present.intersection(retired):
        with suppress(HippodError):  # the user has erased it since
            changed.append(restore(ws, retired.pop(key)).path)
    if Followed(files, retired) != known:
        storage.save(followed_file(ws), Followed(files, retired))
    return changed


def _was_deleted(path: Path, followed: Collection[Path]) -> bool:
    """Tell whether an agent has deleted a memory. A whole folder goes for other reasons."""
    try:
        path.lstat()
    except FileNotFoundError:
        return os.path.isdir(path.parent) and any(map(path.is_relative_to, followed))
    except OSError:
        pass  # its folder is closed or its drive is failing, so it may well be there
    return False


def _retirement(memory: Memory, entry: Entry) -> list[Operation]:
    lines = with_twin(memory, entry)
    return [*(Retire(line.id, Reason.WITHDRAWN) for line in lines), *settle_disputes(memory, entry)]


def _entries_from(memory: Memory, keys: Collection[str]) -> Iterator[tuple[str, Entry]]:
    """Yield the entries that nothing but these imported statements stands behind, with the keys."""
    ledger, comments = memory.ledger, {key_comment(key): key for key in keys}
    for file in memory.ws.files.of_kind(FileKind.LOG):
        if not any(f"-import-{name}" in file.path for name in FOLLOWED):
            continue
        text = "" if file.problem else memory.ws.text(file.path) or ""
        has_any = any(comment in text for comment in comments)
        log = read_again(memory, file, ledger.log_at(file.path)) if has_any else None
        if log is None:
            continue
        blocks = log.document.blocks
        lines = {b.line: comments.get(b.text) for b in blocks if b.kind is Kind.COMMENT}
        for item_id, item in log.items.items():
            key, receipt = lines.get(item.line), ledger.item(log.id, item_id)
            entry = memory.get(receipt.entry) if receipt else None
            if key and entry and _is_only_the_agents(memory, entry):
                yield key, entry


def _is_only_the_agents(memory: Memory, entry: Entry) -> bool:
    """Tell whether an entry has one source, and no person has edited or confirmed it."""
    is_confirmed = memory.ledger.latest(entry.id, Happened.CONFIRMED) is not None
    is_untouched = memory.owns(entry) and not entry.barred and not is_confirmed
    return is_untouched and len(memory.ledger.items_behind(entry.id)) == 1
