"""Find the languages' cue words quickly, compiling only the patterns that a text calls for.

In their patterns, `\\b` means that no Latin letter stands on the outer side, so a cue is also
found in `SMTP_PASS` and against Chinese text.
"""

import re
from collections.abc import Iterator
from functools import cache

from hippod import languages
from hippod.guard.view import Span

LETTER = "[a-zß-öø-ÿ]"
_EDGE = f"(?:(?<!{LETTER})|(?!{LETTER}))"
_LITERAL = re.compile(r"(?:\\b)?((?:\w(?![?*{]))+)")
_SHARED_START = 3  # cues that begin alike are looked for in one pass over the text


@cache
def words(key: str) -> frozenset[str]:
    """A word list of `guard.toml`; each of its lines holds several words."""
    return frozenset(word for line in languages.merged("guard", key) for word in line.split())


def unwrapped(source: str) -> str:
    return re.sub(r"\n *", "", source)


def with_edges(source: str) -> str:
    return source.replace(r"\b", _EDGE)


@cache
def either(key: str) -> str:
    """One pattern for any entry of a list in `guard.toml`."""
    return with_edges(unwrapped(f"(?:{'|'.join(languages.merged('guard', key))})"))


@cache
def pattern(key: str, template: str = "{}") -> re.Pattern[str]:
    """`either(key)`, set into a template and compiled."""
    return re.compile(template.replace("{}", either(key)))


def find(key: str, lower: str) -> list[Span]:
    """Where the cues of a list stand, in order. Each of them must start with a literal."""
    spans = [
        match.span()
        for anchor, source in _anchored(key)
        if anchor in lower
        for match in _compiled(source).finditer(lower)
    ]
    return list(joined(sorted(spans))) if len(spans) > 1 else spans


def joined(spans: list[Span]) -> Iterator[Span]:
    """Sorted spans, at least one, with those that touch made into one."""
    start, end = spans[0]
    for next_start, next_end in spans:
        if next_start > end:
            yield start, end
            start = next_start
        end = max(end, next_end)
    yield start, end


@cache
def _anchored(key: str) -> tuple[tuple[str, str], ...]:
    groups: dict[str, list[tuple[str, str]]] = {}
    for cue in map(unwrapped, languages.merged("guard", key)):
        literal = _LITERAL.match(cue)
        if not literal:
            raise ValueError(f"A cue of {key} does not start with a literal: {cue}")
        groups.setdefault(literal[1][:_SHARED_START], []).append((literal[1], cue))
    return tuple(_group(members) for members in groups.values())


def _group(members: list[tuple[str, str]]) -> tuple[str, str]:
    """The common start comes first in the pattern, which lets `re` skip ahead to it."""
    anchor = members[0][0]
    while not all(literal.startswith(anchor) for literal, _ in members):
        anchor = anchor[:-1]
    rests = [
        (f"(?<!{LETTER}{anchor})" if cue.startswith(r"\b") else "")
        + with_edges(cue.removeprefix(r"\b").removeprefix(anchor))
        for _, cue in members
    ]
    return anchor, f"{anchor}(?:{'|'.join(rests)})"


@cache
def _compiled(source: str) -> re.Pattern[str]:
    return re.compile(source)
