"""Read a session log."""

from msgspec import Struct

from hippod import languages
from hippod.markdown.blocks import Document
from hippod.rules.reading.item import Item
from hippod.rules.reading.items import read_items
from hippod.rules.reading.outline import outline
from hippod.rules.reading.result import main_result

__all__ = ["Item", "SessionLog", "read_log"]


class SessionLog(Struct, frozen=True):
    """`result` is the main result, for the Timeline; empty if the log reports none."""

    result: str
    project: str | None
    items: tuple[Item, ...]


def read_log(document: Document) -> SessionLog:
    """Every statement outside code, quotes, comments and barred blocks, in the log's order."""
    nodes = outline(document)
    items = read_items(nodes)
    title = nodes[0].text if nodes and nodes[0].caption else ""
    return SessionLog(main_result(items, title), _project(document), tuple(items))


def _project(document: Document) -> str | None:
    keys = languages.merged("logs", "front_matter.project")
    value = next((document.front[key] for key in keys if key in document.front), "")
    if value.startswith("[["):
        value = value.strip("[]").rpartition("|")[2].rpartition("#")[2].rpartition("/")[2]
    name = " ".join(value.split())
    return name if name and not name.startswith(("{{", "<")) and name not in ("~", "null") else None
