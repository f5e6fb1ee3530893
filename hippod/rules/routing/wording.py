"""The text of an entry: the statement, trimmed but never rephrased."""

import re
from datetime import date

from hippod.model import MAX_ENTRY_CHARS
from hippod.rules.dates import find_deadline
from hippod.rules.reading.inline import word_count
from hippod.rules.reading.patterns import lowered, pattern
from hippod.text import shorten

_EDGES = " ,;:，；：、—–-"
_LEFT_BY_A_CUT = re.compile(
    r"\s?[(（]\s*[)）]|\s(?=[,;.])|(?<=[\u3400-\u9fff])\s(?=[\u3400-\u9fff])"
)
_PLAIN_WORD = re.compile(r"[a-zäöü]+(?:'[a-z]+)?,?(?: |$)")


def entry_text(text: str, *, trimmed: bool = False) -> str:
    """One line within the limit. A `trimmed` text lost its start, so it gets a capital."""
    text = text.strip(_EDGES.replace("-", ""))
    if text.endswith((".", "。")) and not text.endswith(".."):
        text = text[:-1]
    if trimmed and _PLAIN_WORD.match(text):
        text = text[0].upper() + text[1:]
    return shorten(text, MAX_ENTRY_CHARS)


def task_text(text: str, day: date) -> str:
    """Without "has to" and without the words for its date, where a clean phrase is left."""
    if when := find_deadline(text, day):
        rest = f"{text[: when.start].rstrip(_EDGES)} {text[when.end :].lstrip()}"
        rest = _without(_LEFT_BY_A_CUT.sub("", rest).rstrip(".。").strip(_EDGES), "copula")
        start = lowered(rest if when.start else "")
        is_broken = pattern("speakers", "dangling").search(lowered(rest)) and not _is_obligation(
            start or lowered(rest), when.start
        )
        if word_count(rest) > 1 and not is_broken:
            text = rest
    obligation = pattern("speakers", "obligation").match(lowered(text))
    return text[obligation.end() :] if obligation and word_count(text) > 2 else text


def _is_obligation(low: str, cut: int) -> bool:
    return bool(cut and pattern("speakers", "obligation").match(low))


def without_hedges(text: str) -> str:
    return _without(text, "removable_hedge")


def _without(text: str, name: str) -> str:
    for match in reversed(list(pattern("speakers", name).finditer(lowered(text)))):
        text = text[: match.start()] + text[match.end() :]
    return text
