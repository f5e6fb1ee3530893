"""Strings that mix letters, digits and symbols as only passwords do, with no cue word near."""

import re
import string
from collections.abc import Iterator

from hippod.guard import candidates, links, values
from hippod.guard.finding import Certainty, Hit
from hippod.guard.links import Link
from hippod.guard.values import Strength
from hippod.guard.view import View, byte_classes

_SHORTEST, _LONGEST = 7, 36
_CONTEXT = 40
_CLASSES = byte_classes({"!": "!#$%&@", "0": string.digits, "a": string.ascii_letters + "_-*?^+"})
_SYMBOL_IN_WORD = re.compile(rb"!(?<=[a0]!)")
_MIXED = r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[A-Za-z\d][\w!#$%&@*?^+-]{6,31}"
# Exclamations, issue and line references, spreadsheet cells, pinned versions, escapes, templates,
# and two names joined by an ampersand.
_HARMLESS = (
    r"[A-Za-z_-]+\d{0,2}[A-Za-z]?[!?]+|[\w-]+%|[A-Za-z][A-Za-z_-]*\d?#[A-Za-z_-]*\d*(?:-L?\d+)?|\w+![A-Z$]{1,4}\d+"
    r"|[\w-]+@(?:[vk]?\d{1,3}x?|[a-z][a-z\d-]{2,}|[\da-f]{7,})|.*%[\dA-F]{2}.*|[\w-]+\$[A-Z_]+\d?"
    r"|.*[A-Z]&[A-Z].*|[A-Za-z]+\$\d|.*[CF]#.*|[\w-]+#[a-z\d]+(?:-[a-z\d]+)+"
)


def find(view: View) -> Iterator[Hit]:
    classes, end = view.ascii.translate(_CLASSES) + b" ", 0
    while symbol := _SYMBOL_IN_WORD.search(classes, end):
        start, end = classes.rfind(b" ", 0, symbol.start()) + 1, classes.find(b" ", symbol.end())
        if _SHORTEST <= end - start <= _LONGEST and b"0" in classes[start:end]:
            for value in candidates.between(view.plain, start, symbol.start()):
                if _is_password(view, value):
                    yield Hit("password", value.start, value.end, Certainty.LIKELY)


def _is_password(view: View, value: candidates.Candidate) -> bool:
    text = view.plain[value.start : value.end]
    if not re.fullmatch(_MIXED, text, re.ASCII) or re.fullmatch(_HARMLESS, text):
        return False
    first, last = view.around(value.start, value.end, _CONTEXT)
    before, after = view.lower[first : value.start], view.lower[value.end : last]
    if re.search(r"[\w/.]$", before, re.ASCII):  # the end of something longer
        return False
    return (
        values.as_password(text) is Strength.PLAIN and links.backward(before, after, "") > Link.NONE
    )
