"""Choose the one line that tells what a session achieved."""

from hippod.rules.reading.cues import DOUBTS, Cue, find_cues
from hippod.rules.reading.inline import sentences, word_count
from hippod.rules.reading.item import Item
from hippod.rules.reading.junk import junk_reason
from hippod.rules.reading.markers import read_markers
from hippod.rules.reading.patterns import lowered, pattern
from hippod.rules.reading.roles import Role
from hippod.text import shorten

MAX_RESULT_CHARS = 120
_MIN_WORDS = 2
_MAX_CANDIDATES = 12  # a log whose first dozen results say nothing has none
_UNFIT = {*DOUBTS, Cue.ECHO, Cue.INSULT, Cue.FEELING, Cue.QUESTION}
_RANKS = {Role.SUMMARY: 0, Role.RESULT: 1, Role.STATUS: 2, Role.OTHER: 3, Role.NOTE: 3}


def main_result(items: list[Item]) -> str:
    """The first telling line of the summary, else of the results, else of the finished work."""
    ranked = sorted((item for item in items if item.role in _RANKS), key=lambda i: _RANKS[i.role])
    for item in ranked[:_MAX_CANDIDATES]:
        text = sentences(item.text)[0].rstrip(".。:： ")
        if _is_telling(text, item):
            return shorten(text, MAX_RESULT_CHARS)
    return ""


def _is_telling(text: str, item: Item) -> bool:
    if (
        word_count(text) < _MIN_WORDS
        or junk_reason(text)
        or read_markers(item.text).text != item.text
    ):
        return False
    low = lowered(text)
    if pattern("logs", "empty_result").fullmatch(low) or pattern("speakers", "user").match(low):
        return False
    cues = find_cues(item.text)
    if Cue.SENSITIVE in cues and (Cue.PERSON in cues or Cue.FINISHED not in cues):
        return False
    reports_work = item.role in (Role.SUMMARY, Role.RESULT) or item.done or Cue.FINISHED in cues
    return reports_work and _UNFIT.isdisjoint(cues)
