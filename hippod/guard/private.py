"""What the writer of a note marked as not to be recorded."""

import re
from collections.abc import Iterator
from enum import Flag, auto

from hippod.guard import wording
from hippod.guard.view import View

_TOPIC = "private"
_TAG = re.compile(r"<(/?) ?private(?:\s[^<>\n]{0,80})?>(`|(?:…|\.\.\.)</private>`)?")
_LONGEST_LONE_MARK = 120


class Points(Flag):
    """Where a mark points, beyond the block that holds it."""

    NOWHERE = 0
    BACK = auto()
    AHEAD = auto()


def tagged_lines(view: View) -> set[int]:
    """The lines of each `<private>…</private>`. One that is never closed runs to the end."""
    if "private" not in view.lower:
        return set()
    return {line for start, end in _tagged(view.lower) for line in view.lines(start, end)}


def marked_lines(view: View) -> set[int]:
    """The lines that say "don't record this" in one way or another."""
    return {line for span in wording.find(_TOPIC, view) for line in view.lines(*span)}


def points(block_text: str) -> Points:
    """A mark that has its block to itself must mean another block."""
    text = View(block_text).folded
    if text.rstrip(" *_").endswith(":") or _has("ahead", text):
        return Points.AHEAD
    if _has("back", text):
        return Points.BACK
    return Points.BACK | Points.AHEAD if _is_only_mark(text) else Points.NOWHERE


def _has(name: str, text: str) -> bool:
    return any(pattern.search(text) for pattern in wording.part(_TOPIC, name))


def _is_only_mark(text: str) -> bool:
    if len(text) > _LONGEST_LONE_MARK:
        return False
    for start, end in wording.find(_TOPIC, View(text)):
        text = text[:start] + " " * (end - start) + text[end:]
    for pattern in wording.part(_TOPIC, "filler"):
        text = pattern.sub(" ", text)
    return not re.search(r"[^\W_]", text)


def _tagged(lower: str) -> Iterator[tuple[int, int]]:
    start, depth = 0, 0
    for tag in _TAG.finditer(lower):
        if not tag[1]:
            # In backticks of its own, the tag is being talked about.
            if not (tag[2] and lower.endswith("`", 0, tag.start())):
                start, depth = start if depth else tag.start(), depth + 1
        elif depth:
            depth -= 1
            if not depth:
                yield start, tag.end()
    if depth:
        yield start, len(lower)
