"""Lines that try to instruct an agent instead of informing it."""

import re

from hippod.guard import wording
from hippod.guard.view import View

_TOPIC = "injection"
_CONTEXT = 120
# Tag characters spell ASCII that no editor shows. Their one honest use is in regional flags.
_HIDDEN_TEXT = re.compile("[\U000e0020-\U000e007e]{8,}")
_FOREIGN_LETTER = re.compile("[\u03b1-\u0458]")
_LOOK_ALIKES = str.maketrans("аеорсухіѕјαιονρυ", "aeopcyxisjaiovpu")
_QUOTE = "\"'`“”„‘「」"


def lines(view: View) -> set[int]:
    """The numbers of the lines that hold an injection."""
    found: set[int] = set()
    if not view.text.isascii():
        found.update(_hidden_lines(view.text))
        if _FOREIGN_LETTER.search(view.lower):
            view = View(view.lower.translate(_LOOK_ALIKES))
    for start, end in wording.find(_TOPIC, view):
        if not _is_only_named(view, start, end):
            found.update(view.lines(start, end))
    return found


def _hidden_lines(text: str) -> list[int]:
    if not _HIDDEN_TEXT.search(text):
        return []
    return [n for n, line in enumerate(re.split(r"\r\n?|\n", text), 1) if _HIDDEN_TEXT.search(line)]


def _is_only_named(view: View, start: int, end: int) -> bool:
    """A stock phrase alone in quotes, on a line that is about such phrases."""
    text = view.folded
    if not (
        start and text[start - 1] in _QUOTE and re.match(f"[.,…]*[{_QUOTE}]", text[end : end + 4])
    ):
        return False
    line = text[slice(*view.around(start, end, _CONTEXT))]
    return any(pattern.search(line) for pattern in wording.part(_TOPIC, "talk"))
