"""What `redact` and `purge` share: reading every note that hippod may change."""

from collections.abc import Iterator

from hippod.actions.core.workspace import Workspace
from hippod.errors import FileError
from hippod.model import Problem
from hippod.text import printable
from hippod.vault import listing, reader
from hippod.vault.devices import marker_path
from hippod.vault.receipts import FILE_NAME


def writable_files(ws: Workspace) -> list[str]:
    layout = ws.layout
    formats = (marker_path(layout), f"{layout.own}/{FILE_NAME}")  # they hold no text
    paths = (
        path
        for folder in (layout.memory, layout.briefs)
        for path, _ in listing.walk(layout, folder)
    )
    return sorted(path for path in paths if path not in formats)


def readable_texts(ws: Workspace) -> Iterator[tuple[str, str, Problem | None]]:
    """Each text file with its text, and the reason if it cannot be rewritten."""
    for path in writable_files(ws):
        shown, data = printable(ws.gate.censor(path)), b""
        try:
            data = reader.read_bytes(ws.writer.check(path), shown, ws.size_limit) or b""
            yield path, reader.decode(data, shown).text, None
        except FileError as error:
            text = "\n".join(note.text for note in reader.readings(data))
            yield path, text, Problem(shown, error.message)
