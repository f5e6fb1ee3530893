"""Read a request to forget something, such as "Forget that I live in Graz"."""

import re

from msgspec import Struct

from hippod.base.model import Trust
from hippod.extract.cues import DOUBTS, Cue, Role, find_cues
from hippod.extract.examining import Examined
from hippod.extract.items import Item
from hippod.extract.speakers import Voice, attribute
from hippod.extract.tags import read_tags
from hippod.lang.phrases import Found, phrases

_CLAUSE_END = re.compile(r"[,;!?—–]\s*|\.(?:\s+|$)|[，；。！？]|\s-\s")
_PUNCTUATION = " ,:，：!"
_VERBS = ("sure", "unsure", "removal")
_TAILS = ("of_memory", "closing")
_LISTS = ("opener", *_VERBS, *_TAILS)


class Forget(Struct, frozen=True):
    """What the user wants forgotten. Unless `is_sure`, they may mean the task at hand instead."""

    topic: str
    is_sure: bool
    clause: str  # the whole request, as it stands in the line


def forget_request(s: Examined) -> Forget | None:
    """Return the request to forget that a statement of the user's opens with, if there is one."""
    if s.tagged.kind or s.tagged.effect or not (s.by_user or s.item.role is Role.REQUEST):
        return None
    text = s.said.text
    spans = list(phrases("forget", *_LISTS).spans(text))
    start = 0
    while opener := _starting_at(text, start, spans, "opener"):
        start = opener.end
    verbs = {key: found for key in _VERBS if (found := _starting_at(text, start, spans, key))}
    begin = next(iter(verbs.values())).end if verbs else start
    stop = _CLAUSE_END.search(text, begin)
    if stop and _starting_at(text, stop.end(), spans, "closing"):  # "Dass …, kannst du vergessen"
        stop = _CLAUSE_END.search(text, stop.end())
    end = stop.start() if stop else len(text)
    tails = {
        key: found for key, found in spans[::-1] if key in _TAILS and begin <= found.start < end
    }
    is_sure = "sure" in verbs or "closing" in tails or bool(verbs and tails)
    if not (is_sure or ("unsure" in verbs and not s.has(Cue.NOW))) or s.has(Cue.CONDITION):
        return None
    topic = text[begin:end]
    for tail in sorted(tails.values()):  # one may lie inside the other
        topic = topic.replace(text[tail.start : min(tail.end, end)], " ")
    return Forget(topic.strip(_PUNCTUATION), is_sure, text[: stop.end()] if stop else text)


def _starting_at(text: str, start: int, spans: list[tuple[str, Found]], key: str) -> Found | None:
    start = len(text) - len(text[start:].lstrip(_PUNCTUATION))
    return next((found for name, found in spans if name == key and found.start == start), None)


_NOBODYS_WORD = (Role.FOREIGN, Role.ECHO, Role.SCENARIO, Role.QUESTION)
_NO_REPORT = {*DOUBTS, Cue.QUESTION, Cue.CONDITION, Cue.ECHO, Cue.ASKS, Cue.WANTS}


class Progress(Struct, frozen=True):
    """A plain statement, such as "We dropped the Redis upgrade", and whether it is the user's."""

    text: str
    by_user: bool
    is_note: bool = False  # it is tagged as the agent's own word


def read_progress(item: Item) -> Progress | None:
    """Return what an item states for sure, or None for a question, a wish or a guess."""
    tagged = read_tags(item.text)
    if item.role in _NOBODYS_WORD or tagged.effect or tagged.due or tagged.trust is Trust.F0:
        return None
    said = attribute(tagged.text)
    if not _NO_REPORT.isdisjoint(find_cues(f"{said.preface} {said.claim}")):
        return None
    by_user = tagged.trust is Trust.F1 or (said.voice is not Voice.AGENT and not tagged.by_agent)
    return Progress(said.text, by_user, tagged.by_agent)
