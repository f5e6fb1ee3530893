"""Bring the cache up to date with the files. It writes nothing to the vault."""

from collections.abc import Collection

from hippod.actions.core.workspace import Workspace
from hippod.search import cache
from hippod.vault import listing
from hippod.vault.layout import inside
from hippod.vault.listing import Listed

Scope = Collection[str] | None  # files and folders; None is everything


def refresh(ws: Workspace, scope: Scope = None) -> None:
    with cache.transaction(ws.db):
        if ws.ledger.catch_up():
            ws.files.forget_stamps()
        if not ws.files.is_complete():
            scope = None
        changed, gone, seen = _compare(ws, scope)
        if not changed and not gone:
            return
        # Imported here, with the guard behind it: most calls find nothing new.
        from hippod.actions.core.intake import Intake

        intake = Intake(ws)
        for path in gone:
            intake.remove(path)
        for path, status in ws.progress("Reading", changed):
            intake.add(path, status)
        intake.finish(everything=seen if scope is None else None)
        ws.files.mark_complete()
    if intake.hid_cached_text:
        rebuild(ws)


def rebuild(ws: Workspace) -> None:
    """Start from an empty cache: SQLite keeps deleted words in its pages."""
    ws.drop_cache()
    ws.prepare()
    refresh(ws)


def _compare(ws: Workspace, scope: Scope) -> tuple[list[Listed], list[str], set[str]]:
    """Changed files, vanished ones, and all that were seen."""
    layout = ws.layout
    folders = listing.watched_folders(layout)
    known = ws.files.stamps() if scope is None else {}
    found = {}
    for start in folders if scope is None else _within(scope, folders, layout.own):
        if scope is not None:
            known |= ws.files.stamps(under=start)
        for path, status in listing.walk(layout, start, skip=layout.own.__eq__):
            found[path] = FileExistsError() if scope is None and path in found else status
    changed = [
        (path, status)
        for path, status in found.items()
        if isinstance(status, OSError) or known.get(path) != listing.stamp(status)
    ]
    return sorted(changed, key=lambda pair: pair[0]), sorted(known.keys() - found), set(found)


def _within(scope: Collection[str], folders: tuple[str, ...], own: str) -> list[str]:
    watched = (path for path in scope if any(inside(f"{path}/", f) for f in folders))
    return [path for path in watched if not inside(f"{path}/", own)]
