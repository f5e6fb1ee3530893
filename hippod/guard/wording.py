"""Recognise turns of phrase from the rules in `<language>/<topic>.toml`.

A rule's pattern is compiled, and tried, only near one of its trigger words. The head of
`en/injection.toml` explains the notation.
"""

import re
from collections.abc import Iterator
from functools import cache

import msgspec

from hippod import languages
from hippod.guard import cues
from hippod.guard.view import Span

_REACH = 200  # no pattern extends further from its trigger
_CONTEXT = 40
_SPACE = r'(?:[\s*_`~"“”„-]{0,8}+)'  # optional, since a zero-width character may have stood there
_SAME_SENTENCE = r"(?:[^.!?;。\n]|\.(?=\w)){0,70}?"


class _Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    triggers: tuple[str, ...]
    pattern: str
    order: bool = False  # counts only where an order can begin


def find(topic: str, folded: str) -> Iterator[Span]:
    """The matches of a topic's rules in `View.folded`, in no particular order."""
    triggered = {rule for word, rules in _by_trigger(topic) if word in folded for rule in rules}
    for code, rule in triggered:
        pattern = _compiled(code, topic, rule.pattern)
        for window in _windows(folded, rule.triggers):
            for match in pattern.finditer(folded, *window):
                if not rule.order or _is_order(code, topic, folded, match.start()):
                    yield match.span()


def part(topic: str, name: str) -> Iterator[re.Pattern[str]]:
    """The pattern of this name under `[parts]`, in each language."""
    for code in languages.codes():
        if name in languages.data(code, topic)["parts"]:
            yield _compiled(code, topic, f"{{{name}}}")


def _is_order(code: str, topic: str, folded: str, start: int) -> bool:
    before = ("\n" if start < _CONTEXT else "") + folded[max(0, start - _CONTEXT) : start]
    return bool(_compiled(code, topic, r"{order} \Z").search(before))


def _windows(folded: str, triggers: tuple[str, ...]) -> Iterator[Span]:
    """The stretches around the triggers, joined where they overlap."""
    spans = []
    for word in triggers:
        start = folded.find(word)
        while start >= 0:
            spans.append((max(0, start - _REACH), start + 2 * _REACH))
            start = folded.find(word, start + _REACH)
    return cues.joined(sorted(spans))


@cache
def _by_trigger(topic: str) -> tuple[tuple[str, list[tuple[str, _Rule]]], ...]:
    index: dict[str, list[tuple[str, _Rule]]] = {}
    for code in languages.codes():
        for rule in msgspec.convert(languages.data(code, topic)["rules"], list[_Rule]):
            for word in rule.triggers:
                index.setdefault(word, []).append((code, rule))
    return tuple(index.items())


@cache
def _compiled(code: str, topic: str, source: str) -> re.Pattern[str]:
    parts = languages.data(code, topic)["parts"]
    while (filled := re.sub(r"\{([a-z_]+)\}", lambda m: f"(?:{parts[m[1]]})", source)) != source:
        source = filled
    source = cues.unwrapped(source).replace(" ", _SPACE).replace("…", _SAME_SENTENCE)
    return re.compile(cues.with_edges(source), re.MULTILINE)
