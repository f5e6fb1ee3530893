"""The method's four acceptance checks, on a scratch copy of the memory files."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from hippod.actions.brief import brief
from hippod.actions.core.notes import Notes
from hippod.actions.core.workspace import Workspace
from hippod.actions.entries import list_entries
from hippod.actions.recall import recall
from hippod.actions.review.links import Resolver
from hippod.actions.sync import reconcile
from hippod.config.folders import VaultFolders
from hippod.errors import FileError
from hippod.markdown.headings import heading_text
from hippod.model import Place, Section
from hippod.storage import write_private

_KEPT, _FORBIDDEN = "quillwort", "zephyranth"  # words that no real memory holds


def rehearse(ws: Workspace) -> dict[str, bool]:
    """Whether each of write, read, do-not-record and links works."""
    with _scratch_copy(ws) as copy:
        log = f"{copy.layout.sessions}/{ws.today()}-check.md"
        facts = [
            f"- [F1] [fact] The shelf is made of {_KEPT}",
            f"- [F1] [fact] Owns a {_FORBIDDEN}",
        ]
        write_private(copy.layout.locate(log), "\n".join(["# Check", *facts, ""]).encode())
        reconcile(copy)
        texts = " ".join(entry.text for entry in list_entries(copy))
        own_links = (dead for dead in copy.run(lambda: list(Resolver(copy).dead_links())))
        return {
            "write": _KEPT in texts,
            "read": any(hit.id for hit in recall(copy, _KEPT)) and bool(brief(copy)),
            "do-not-record": _FORBIDDEN not in texts and not recall(copy, _FORBIDDEN),
            "links": not any("-check" in dead.link.note for dead in own_links),
        }


@contextmanager
def _scratch_copy(ws: Workspace) -> Iterator[Workspace]:
    layout = ws.layout
    heading = heading_text(Place.PROFILE, Section.DO_NOT_RECORD, layout.language)
    with tempfile.TemporaryDirectory(prefix="hippod-doctor-") as folder:
        home = Path(os.path.realpath(folder))
        for path in (*layout.places.values(), layout.index):
            text = ""
            with suppress(FileError):  # named by another check
                text = ws.gate.mask(Notes(ws).text(path) or "")
            if path == layout.places[Place.PROFILE]:
                text += f"\n\n## {heading}\n- {_FORBIDDEN}\n"
            write_private(home / "vault" / path, text.encode())
        quiet = replace(ws.settings.guard, notify=False)
        settings = replace(ws.settings, promotion="auto", log_folders=(), guard=quiet)
        folders = VaultFolders("check", home / "cache", home / "state", home / "logs")
        copy = Workspace(home / "vault", settings, today=ws.today(), folders=folders)
        try:
            yield copy
        finally:
            copy.close()
