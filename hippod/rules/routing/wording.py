"""The text of an entry: the statement, trimmed but never rephrased."""

import re
from datetime import date

from hippod.model import MAX_ENTRY_CHARS
from hippod.rules.dates import When, find_deadline
from hippod.rules.reading.inline import sentences, word_count
from hippod.rules.reading.patterns import lowered, pattern
from hippod.text import shorten

_MIN_TASK_WORDS = 2
_GLANCE_CHARS = 200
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


def leading_sentences(text: str) -> str:
    """As many whole sentences as a reader takes in at a glance, and at least one."""
    if len(text) <= _GLANCE_CHARS:
        return text
    first, *others = sentences(text)
    end = len(first)
    for sentence in others:
        if (further := text.index(sentence, end) + len(sentence)) > _GLANCE_CHARS:
            break
        end = further
    return text[:end]


def task_text(text: str, day: date) -> str:
    """Without "has to" and without the words for its date, where a clean phrase is left."""
    when = find_deadline(text, day)
    undated = _cut(text, when) if when else ""
    for phrase in (_without(undated, "obligation"), _without(text, "obligation")):
        lost_its_head = when and not when.start and _matches("headless", phrase)
        if word_count(phrase) >= _MIN_TASK_WORDS and not (
            lost_its_head or _matches("dangling", phrase)
        ):
            return phrase
    return text


def _cut(text: str, when: When) -> str:
    rest = f"{text[: when.start].rstrip(_EDGES)} {text[when.end :].lstrip()}"
    return _without(_LEFT_BY_A_CUT.sub("", rest).rstrip(".。").strip(_EDGES), "copula")


def _matches(name: str, text: str) -> bool:
    return bool(pattern("speakers", name).search(lowered(text)))


def without_hedges(text: str) -> str:
    """Without those hedges that can go and leave a sentence."""
    return _without(text, "removable_hedge")


def _without(text: str, name: str) -> str:
    for match in reversed(list(pattern("speakers", name).finditer(lowered(text)))):
        text = text[: match.start()] + text[match.end() :]
    return text
