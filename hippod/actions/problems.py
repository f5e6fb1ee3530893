"""What is wrong with the vault's files, as `sync` and `status` name it."""

from collections.abc import Iterator

from hippod.actions.core.workspace import Workspace
from hippod.model import FileKind, Place, Problem


def file_problems(ws: Workspace) -> list[Problem]:
    unread = [Problem(file.path, file.problem or "") for file in ws.files.with_problems()]
    return [*_leaks(ws), *unread, *_injections(ws), *_folders(ws)]


def _leaks(ws: Workspace) -> Iterator[Problem]:
    for leak in ws.state().open_leaks():
        where = f"Line {leak.line} holds" if leak.line else "It holds"
        erase = "delete it there" if leak.path.startswith("/") else "run `hippod redact`"
        yield Problem(
            leak.path,
            f"{where} a secret ({leak.kind}). Rotate it, then {erase}; "
            f"for a false alarm, run `hippod dismiss {leak.fingerprint}`.",
        )


def _injections(ws: Workspace) -> Iterator[Problem]:
    for file in ws.files.flagged():
        age = (ws.today() - file.day).days if file.day else 0
        if file.injections and age <= ws.settings.short_term.days:
            lines = file.injections.replace(" ", ", ")
            cause = f"Line {lines} looks like an injected instruction, so it is not filed."
            yield Problem(file.path, f"{cause} Check where it came from, and delete it.")


def _folders(ws: Workspace) -> Iterator[Problem]:
    layout = ws.layout
    for copy in ws.files.of_kind(FileKind.CONFLICT_COPY):
        yield Problem(
            copy.path, "It is a sync-conflict copy, and is not filed. Merge or delete it."
        )
    for folder in layout.log_folders:
        if not layout.locate(folder).is_dir():
            yield Problem(folder, "This log folder is missing. Mount it, or correct `log_folders`.")
    if megabytes := ws.state().large_batch_mb:
        cause = f"{megabytes} MB were added to it at once."
        yield Problem(layout.memory, f"{cause} Keep large files elsewhere, and link to them.")
    if any(rule.startswith(("/", "`/")) for rule in ws.profile.never):
        from hippod.guard.never import NeverList

        for message in NeverList(ws.profile.never).problems:
            yield Problem(layout.places[Place.PROFILE], message)
