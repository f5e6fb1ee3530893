"""The topic of a log, for its Timeline line and its row in the index."""

import re
from collections.abc import Iterator
from functools import cache

from hippod import languages
from hippod.markdown.blocks import Block, Document, Kind
from hippod.rules.reading.inline import plain, sentences, split_label
from hippod.rules.reading.lexicon import phrases
from hippod.rules.reading.patterns import lowered, pattern
from hippod.rules.reading.roles import Role, role_of, unnumbered
from hippod.text import nfc, shorten

MAX_TOPIC_CHARS = 60
_HEAD_BLOCKS = 80  # a topic further down describes a detail
_DATE_OR_TIME = re.compile(
    r"(?<!\d)(?:\d{4}\s?[-_./年]\s?\d\d?\s?[-_./月]\s?\d\d?日?"
    r"(?:[T_ -]\d\d[-:]?\d\d(?:[-:]?\d\d)?Z?(?!\w))?"
    r"|20\d{6}(?:[T_-]?\d{4,6}Z?)?|\d\d?\.\d\d?\.\d{4}|\d\d?:\d\d(?::\d\d)?|\d\d?月\d\d?日)(?!\d)|\{\{[^{}]*\}\}"
)
_SEPARATOR = re.compile(r"(\s[-–—|·]\s|[:：—｜]\s?|\s{2})")
_EMPTY_BRACKETS = re.compile(r"[(（\[【]\s*+[)）\]】]")
_WORD = re.compile(r"[^\W\d_]{2,}")
_EDGES = " -–—|·:：,，_#.。"


def log_topic(name: str, document: Document) -> str:
    """From the title, else the file name, else the first goal or topical heading; or ""."""
    topics = (_telling_part(text) for text in _candidates(name, document))
    return shorten(next(filter(None, topics), ""), MAX_TOPIC_CHARS)


def names_a_topic(title: str) -> bool:
    return bool(_telling_part(title))


def _candidates(name: str, document: Document) -> Iterator[str]:
    kinds = (Kind.HEADING, Kind.ITEM, Kind.PARAGRAPH)
    blocks = [b for b in document.blocks[:_HEAD_BLOCKS] if b.kind in kinds and not b.barred]
    first = next((block for block in blocks if block.kind is Kind.HEADING), None)
    if first and first.depth == 1 and not _is_section_name(plain(first.text)):
        yield plain(first.text)
    for key in languages.merged("logs", "front_matter.title"):
        yield plain(document.front.get(key, ""))
    stem = _DATE_OR_TIME.sub("  ", nfc(name).removesuffix(".md"))
    yield re.sub(r"(?<!\d)-|-(?!\d)|_", " ", stem)
    yield from _body_topics(blocks)


def _is_section_name(title: str) -> bool:
    return title.count(" ") < 2 and len(title) < 16 and role_of(title) is not None


def _body_topics(blocks: list[Block]) -> Iterator[str]:
    states_goal = False
    for block in blocks:
        text = plain(block.text)
        label, rest = split_label(text)
        if block.kind is Kind.HEADING or (block.text == f"**{text}**" and role_of(text)):
            role = role_of(label or text)
            states_goal = role in (Role.GOAL, Role.REQUEST)
            if role is None:
                yield unnumbered(text)
        elif pattern("logs", "topic_label").fullmatch(lowered(label)):
            yield sentences(rest)[0]
        elif states_goal and not pattern("speakers", "user").match(lowered(text)):
            yield sentences(text)[0]


def _telling_part(text: str) -> str:
    """The text without dates, and without leading or trailing parts such as "Session 12"."""
    parts = _SEPARATOR.split(_EMPTY_BRACKETS.sub("", _DATE_OR_TIME.sub("  ", text)))
    telling = [n for n in range(0, len(parts), 2) if not _is_generic(parts[n])]
    if not telling:
        return ""
    topic = " ".join("".join(parts[telling[0] : telling[-1] + 1]).split()).strip(_EDGES)
    numbered = pattern("logs", "session_number").match(lowered(topic))
    return topic[numbered.end() :].lstrip(_EDGES) if numbered else topic


def _is_generic(part: str) -> bool:
    return all(word in _generic_words() for word in _WORD.findall(part.lower()))


@cache
def _generic_words() -> frozenset[str]:
    return frozenset(phrases("logs", "titles", "generic"))
