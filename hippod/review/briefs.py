"""Name and find hippod's notes in the briefs folder, and count the questions that wait there."""

import re
from collections.abc import Sequence

from hippod.base.errors import FileError
from hippod.base.model import FileKind
from hippod.lang import packs
from hippod.lang.text import bare, shorten
from hippod.markdown.blocks import split_lines
from hippod.markdown.entries import Entry
from hippod.markdown.own_lines import read_boxes
from hippod.memory.reach import Reach
from hippod.memory.workspace import Workspace
from hippod.vault.listing import conflict_original
from hippod.vault.reader import read_note

QUOTED_CHARS = 200  # of an entry, in a question
_NAME = re.compile(r"(\d{4}-\d\d-\d\d)-(review|leaks)(?:-(\d{1,4}))?\.md")


def secret_kind(ws: Workspace, kind: str) -> str:
    """Name a kind of secret in the vault's language. A vendor's token keeps the vendor's name."""
    names = packs.data(ws.layout.language, "messages")["secret"]
    return str(names.get(kind, kind))


def note_path(ws: Workspace, topic: str, number: int = 1) -> str:
    """Return the path of today's note on a topic, or of a further one with this number."""
    suffix = f"-{number}" if number > 1 else ""
    return f"{ws.layout.briefs}/{ws.today()}-{topic}{suffix}.md"


def is_ours(ws: Workspace, path: str) -> bool:
    """Tell whether the path is one of hippod's notes, or a sync tool's conflict copy of one."""
    original = conflict_original(ws.layout, path) or path
    return _NAME.fullmatch(original.removeprefix(ws.layout.briefs + "/")) is not None


def notes_on(ws: Workspace, topic: str) -> list[str]:
    """List the notes on a topic, oldest first. One dated after today counts as the oldest."""
    matches = []
    for file in ws.files.of_kind(FileKind.BRIEF):
        match = _NAME.fullmatch(file.path.removeprefix(ws.layout.briefs + "/"))
        if match and match[2] == topic:
            matches.append(match)
    today = str(ws.today())
    matches.sort(key=lambda match: (match[1] <= today, match[1], int(match[3] or 1)))
    return [f"{ws.layout.briefs}/{match[0]}" for match in matches]


def waiting_questions(ws: Workspace) -> tuple[int, str | None]:
    """Return how many questions the latest report still shows, and that report's path."""
    labels, report = _open_labels(ws)
    return len(labels), report


def questions_about(ws: Workspace, reach: Reach, entries: Sequence[Entry]) -> int:
    """Count the latest report's questions that quote no other entries than those within reach.

    The quotes tell, because working the questions out anew would take too long for a hook.
    """
    quoted = re.compile(ws.say("note.quoted", text="(.+?)"))
    known = {bare(shorten(e.text, QUOTED_CHARS)) for e in entries if reach.admits(e)}
    count = 0
    for labels in _open_labels(ws)[0].values():
        quotes = set(map(bare, quoted.findall(labels)))
        count += quotes <= known if quotes else reach.personal
    return count


def _open_labels(ws: Workspace) -> tuple[dict[str, str], str | None]:
    """Return the labels of each question that the latest report still shows, and its path."""
    report = next(reversed(notes_on(ws, "review")), None)
    try:
        note = read_note(ws.layout.locate(report), report, ws.size_limit) if report else None
    except FileError:
        note = None
    labels: dict[str, str] = {}
    for box in read_boxes(split_lines(note.text if note else "")):
        labels[box.question] = f"{labels.get(box.question, '')}{box.label}\n"
    return labels, report
