"""Work out the day and the topic of a log."""

import re
from collections.abc import Iterator
from datetime import date
from functools import cache

from hippod.extract.cues import Role, role_of, unnumbered
from hippod.extract.lines import (
    log_pattern,
    opens_with_user,
    plain,
    sentences,
    split_label,
    word_count,
)
from hippod.extract.outline import foreign_lines
from hippod.lang import packs
from hippod.lang.dates import first_date, numeric_phrases
from hippod.lang.phrases import listed
from hippod.lang.text import nfc, shorten
from hippod.lang.words import lowered
from hippod.markdown.blocks import Block, Document, Kind

_DATE_BLOCKS = 15  # a date further down is about something else
_MAX_DATE_LINE_CHARS = 200
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_LABEL = re.compile(r"[\W_]{0,6}([^\W_][\w ]{0,20}?)[*_ ]{0,3}[:：|]")
_MAX_BARE_DATE_CHARS = 32


def log_day(name: str, document: Document) -> date | None:
    """Find a log's day in its file name, else its front matter, else the head of its body."""
    keys = packs.merged("logs", "front_matter.date")
    # A name in words comes later: "Plan for 4 March 2026" was not written on that day.
    is_stamped = numeric_phrases(lowered(name), in_name=True)
    front = [document.front.get(key, "") for key in keys]
    if day := _first_date([name if is_stamped else "", *front]):
        return day
    head = [block for block in document.blocks if block.kind is not Kind.FRONT_MATTER]
    head = head[:_DATE_BLOCKS]
    foreign = foreign_lines(head[1:])  # a title may name a mail, and the day of the session too
    head = [block for block in head if not (block.barred or block.line in foreign)]
    labelled = [block.text for block in head if _label(block) in keys]
    titles = [block.text for block in head if _may_be_dateline(block)]
    return _first_date([name, *labelled, document.front.get("title", ""), *titles])


def _label(block: Block) -> str:
    match = _LABEL.match(block.text) if block.kind is not Kind.CODE else None
    return match[1].lower() if match else ""


def _may_be_dateline(block: Block) -> bool:
    if block.kind in (Kind.PARAGRAPH, Kind.QUOTE):
        text = block.text.strip("*_ ")
        return len(text) <= _MAX_BARE_DATE_CHARS and bool(
            _YEAR.match(text) or _YEAR.search(text[-4:])
        )
    return block.kind is Kind.HEADING and block.depth <= 2


def _first_date(texts: list[str]) -> date | None:
    heads = (text[:_MAX_DATE_LINE_CHARS] for text in texts if text)
    return next(filter(None, map(first_date, heads)), None)


MAX_TOPIC_CHARS = 60
_MAX_PLAIN_TITLE_WORDS = 6
_TOPIC_BLOCKS = 80  # a topic further down describes a detail
# A null stands where a date was.
_DATE_OR_TIME = re.compile(
    r"\0(?:(?:[T_ -]\d\d[-:]?\d\d(?:[-:]?\d\d)?)?Z?(?!\w))?"
    r"|(?<!\d)(?:\d\d?:\d\d(?::\d\d)?|\d\d?月\d\d?日)(?!\d)|\{\{[^{}]*\}\}"
)
_SEPARATOR = re.compile(r"(\s[-–—|·]\s|[:：—｜]\s?|\s{2})")
_EMPTY_BRACKETS = re.compile(r"[(（\[【]\s*+[)）\]】]")
_WORD = re.compile(r"[^\W\d_]{2,}")
_EDGES = " -–—|·:：,，_#.。"


def log_topic(name: str, document: Document) -> str:
    """Find a log's topic in its title, else its name, else its first goal or topical heading."""
    topics = (telling_part(text) for text in _candidates(name, document))
    return shorten(next(filter(None, topics), ""), MAX_TOPIC_CHARS)


def names_a_topic(title: str) -> bool:
    """Tell whether a title says more than a date and words such as "Session"."""
    return bool(telling_part(title))


def _candidates(name: str, document: Document) -> Iterator[str]:
    kinds = (Kind.HEADING, Kind.ITEM, Kind.PARAGRAPH)
    blocks = [block for block in document.blocks[:_TOPIC_BLOCKS] if block.kind in kinds]
    blocks = [block for block in blocks if not block.barred]
    headings = [block for block in blocks if block.kind is Kind.HEADING]
    if headings and _is_title(headings, blocks[0]):
        yield plain(headings[0].text)
    for key in packs.merged("logs", "front_matter.title"):
        yield plain(document.front.get(key, ""))
    if blocks and _is_plain_title(blocks[0]):
        yield plain(blocks[0].text)
    stem = _without_dates(nfc(name).removesuffix(".md"))
    yield re.sub(r"(?<!\d)-|-(?!\d)|_", " ", stem)
    foreign = foreign_lines(document.blocks[:_TOPIC_BLOCKS])
    yield from _body_topics([block for block in blocks if block.line not in foreign])


def _is_title(headings: list[Block], first_block: Block) -> bool:
    """Tell whether the first heading is a title: of level 1, or at the top and above all others."""
    first, text = headings[0], plain(headings[0].text)
    if first.depth == 1:
        return not _is_section_name(text)
    is_above_all = all(later.depth > first.depth for later in headings[1:])
    return first is first_block and is_above_all and role_of(text) is None


def _is_plain_title(first: Block) -> bool:
    """Tell whether a log opens with a few words that are no sentence, label or section's name."""
    text = plain(first.text)
    if first.kind is not Kind.PARAGRAPH or not text[-1:].isalnum() or split_label(text)[0]:
        return False
    return word_count(text) <= _MAX_PLAIN_TITLE_WORDS and role_of(text) is None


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
        elif log_pattern("topic_label").fullmatch(lowered(label)):
            yield sentences(rest)[0]
        elif states_goal and not opens_with_user(text):
            yield sentences(text)[0]


def telling_part(text: str) -> str:
    """Remove the dates from a text, and leading or trailing parts such as "Session 12"."""
    parts = _SEPARATOR.split(_EMPTY_BRACKETS.sub("", _without_dates(text)))
    telling = [n for n in range(0, len(parts), 2) if not _is_generic(parts[n])]
    if not telling:
        return ""
    topic = " ".join("".join(parts[telling[0] : telling[-1] + 1]).split()).strip(_EDGES)
    numbered = log_pattern("session_number").match(lowered(topic))
    return topic[numbered.end() :].lstrip(_EDGES) if numbered else topic


def _without_dates(text: str) -> str:
    for phrase in reversed(numeric_phrases(lowered(text), in_name=True)):
        text = f"{text[: phrase.start]}\0{text[phrase.end :]}"
    return _DATE_OR_TIME.sub("  ", text)


def _is_generic(part: str) -> bool:
    return all(word in _generic_words() for word in _WORD.findall(part.lower()))


@cache
def _generic_words() -> frozenset[str]:
    return frozenset(listed("logs", "titles.generic"))
