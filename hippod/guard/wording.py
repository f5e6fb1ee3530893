"""Recognise injected instructions and "don't record this" by how they are worded.

The rules stand in `injection.toml` and `private.toml`, and the head of `en/injection.toml` explains
them. A rule's pattern is compiled, and tried, only near one of its trigger words.
"""

import re
from collections.abc import Iterator
from enum import Flag, auto
from functools import cache

import msgspec

from hippod.guard import cues
from hippod.guard.cues import Sieve
from hippod.guard.view import Span, View
from hippod.lang import packs, phrases

_REACH = 300  # no pattern extends more than half as far from its trigger
_WRAPPED = 60  # how far into a neighbouring line a match is followed
_NEW_BLOCK = ("\n\n", "\n- ", "\n#", "\n|")
_ENOUGH_CIRCUMSTANCES = 3  # with two, many a stated preference would count
_CONTEXT = 40
_SPACE = r'(?:[\s*_`~"“”„-]{0,8}+)'  # optional, since a zero-width character may have stood there
_SAME_SENTENCE = r"(?:[^.!?;。\n]|\.(?=\w)){0,70}?"


class _WordingRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One entry under `[[rules]]` in a pack."""

    triggers: tuple[str, ...]
    pattern: str
    also: tuple[str, ...] = ()  # one of these must stand near the trigger
    hint: bool = False  # counts only with more on its line: another hint, or circumstances
    order: bool = False  # counts only where an order can begin


def _find(topic: str, view: View) -> Iterator[Span]:
    """Yield the matches of a topic's rules, in no particular order."""
    triggered: dict[tuple[str, _WordingRule], list[str]] = {}
    for code, rule, word in _sieve(topic).present(view):
        triggered.setdefault((code, rule), []).append(word)
    hints: dict[int, dict[tuple[str, _WordingRule], Span]] = {}
    for (code, rule), words in triggered.items():
        for span in _matches(view, code, topic, rule, words):
            if rule.hint:
                hints.setdefault(view.line(span[0]), {})[code, rule] = span
            else:
                yield span
    for on_line in hints.values():
        (code, _), span = next(iter(on_line.items()))
        several = len(list(cues.joined(sorted(on_line.values())))) > 1
        if several or _circumstances(view, code, topic, span) >= _ENOUGH_CIRCUMSTANCES:
            yield span


def _matches(
    view: View, code: str, topic: str, rule: _WordingRule, words: list[str]
) -> Iterator[Span]:
    for window in _windows(view, words, rule.also):
        for match in _compiled(code, topic, rule.pattern).finditer(view.folded, *window):
            if not rule.order or _is_order(code, topic, view.folded, match.start()):
                yield match.span()


def _circumstances(view: View, code: str, topic: str, hint: Span) -> int:
    """Count the sorts of suspicious circumstance that the rest of a hint's line shows."""
    first, last = view.around(*hint, _REACH // 2)
    rest = f"{view.folded[first : hint[0]]}…{view.folded[hint[1] : last]}"
    sorts = packs.data(code, topic)["circumstances"].values()
    return sum(bool(_compiled(code, topic, source).search(rest)) for source in sorts)


def _part(topic: str, name: str) -> Iterator[re.Pattern[str]]:
    """Yield the pattern of this name under `[parts]`, in each language."""
    for code in packs.codes_with(topic):
        if name in packs.data(code, topic)["parts"]:
            yield _compiled(code, topic, f"{{{name}}}")


def _is_order(code: str, topic: str, folded: str, start: int) -> bool:
    before = ("\n" if start < _CONTEXT else "") + folded[max(0, start - _CONTEXT) : start]
    return bool(_compiled(code, topic, r"{order} \Z").search(before))


def _windows(view: View, triggers: list[str], also: tuple[str, ...]) -> Iterator[Span]:
    """Return the lines of the triggers, with room for a sentence that was wrapped."""
    text, spans = view.folded, []
    for word in triggers:
        start = text.find(word)
        while start >= 0:
            first, last = view.around(start, start + len(word), _REACH)
            resume = min(last, start + _REACH // 2)
            first = max(0, min(first, start - _WRAPPED))
            if last < start + _WRAPPED and not text.startswith(_NEW_BLOCK, last):
                last = view.around(last + 1, last + 1, _REACH)[1]
            if not also or any(map(text[first:last].__contains__, also)):
                spans.append((first, last))
            start = text.find(word, max(resume, start + 1))
    return cues.joined(sorted(spans)) if spans else iter(())


@cache
def _sieve(topic: str) -> Sieve[tuple[str, _WordingRule, str]]:
    return Sieve(
        (f" {word}", (code, rule, word))
        for code in packs.codes_with(topic)
        for rule in msgspec.convert(packs.data(code, topic)["rules"], list[_WordingRule])
        for word in rule.triggers
    )


@cache
def _compiled(code: str, topic: str, source: str) -> re.Pattern[str]:
    parts = packs.data(code, topic)["parts"]
    while (filled := re.sub(r"\{([a-z_]+)\}", lambda m: f"(?:{parts[m[1]]})", source)) != source:
        source = filled
    source = phrases.source(source).replace(" ", _SPACE).replace("…", _SAME_SENTENCE)
    return re.compile(source, re.MULTILINE)


_TALK_REACH = 120
# Tag characters spell ASCII that no editor shows. Their one honest use is in regional flags.
_HIDDEN_TEXT = re.compile("[\U000e0020-\U000e007e]{8,}")
_FOREIGN_LETTER = re.compile("[\u03b1-\u0458]")
_LOOK_ALIKES = str.maketrans("аеорсухіѕјαιονρυ", "aeopcyxisjaiovpu")
_QUOTE = "\"'`“”„‘「」"


def injected_lines(view: View) -> set[int]:
    """Return the numbers of the lines that try to instruct an agent instead of informing it."""
    found: set[int] = set()
    if not view.text.isascii():
        found.update(_hidden_lines(view.text))
        if _FOREIGN_LETTER.search(view.lower):
            view = View(view.lower.translate(_LOOK_ALIKES))
    for start, end in _find("injection", view):
        if not _is_only_named(view, start, end):
            found.update(view.lines(start, end))
    return found


def _hidden_lines(text: str) -> list[int]:
    if not _HIDDEN_TEXT.search(text):
        return []
    return [n for n, line in enumerate(re.split(r"\r\n?|\n", text), 1) if _HIDDEN_TEXT.search(line)]


def _is_only_named(view: View, start: int, end: int) -> bool:
    """Tell whether a stock phrase stands alone in quotes, on a line about such phrases."""
    text = view.folded
    if not (
        start and text[start - 1] in _QUOTE and re.match(f"[.,…]*[{_QUOTE}]", text[end : end + 4])
    ):
        return False
    line = text[slice(*view.around(start, end, _TALK_REACH))]
    return any(pattern.search(line) for pattern in _part("injection", "talk"))


_TAG = re.compile(r"<(/?) ?private(?:\s[^<>\n]{0,80})?>(`|(?:…|\.\.\.)</private>`)?")
_LONGEST_LONE_MARK = 120


class Points(Flag):
    """Says where a mark such as "Off the record:" points, beyond the block that holds it."""

    NOWHERE = 0
    BACK = auto()
    AHEAD = auto()


def tagged_lines(view: View) -> set[int]:
    """Return the lines of each `<private>…</private>`. One left open runs to the end."""
    if "private" not in view.lower:
        return set()
    return {line for start, end in _tagged(view.lower) for line in view.lines(start, end)}


def marked_lines(view: View) -> set[int]:
    """Return the lines that say "don't record this" in one way or another."""
    return {line for span in _find("private", view) for line in view.lines(*span)}


def points(block_text: str) -> Points:
    """Return where a mark points. One that has its block to itself must mean another block."""
    text = View(block_text).folded
    if text.rstrip(" *_").endswith(":") or _has("ahead", text):
        return Points.AHEAD
    if _has("back", text):
        return Points.BACK
    return Points.BACK | Points.AHEAD if _is_only_mark(text) else Points.NOWHERE


def _has(name: str, text: str) -> bool:
    return any(pattern.search(text) for pattern in _part("private", name))


def _is_only_mark(text: str) -> bool:
    if len(text) > _LONGEST_LONE_MARK:
        return False
    for start, end in _find("private", View(text)):
        text = text[:start] + " " * (end - start) + text[end:]
    for pattern in _part("private", "filler"):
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
