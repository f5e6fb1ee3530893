"""Read a session log: its items, day, topic and project, and the result for the Timeline."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice

from msgspec import Struct

from hippod.extract.cues import DOUBTS, Cue, Role, find_cues, has_wording, role_of, unnumbered
from hippod.extract.items import Item, read_items
from hippod.extract.lines import (
    junk_reason,
    log_pattern,
    opens_with_user,
    plain,
    sentences,
    split_label,
    telling_part,
    without_dates,
    word_count,
)
from hippod.extract.notes import with_notes
from hippod.extract.outline import foreign_lines, is_name, outline, text_of
from hippod.extract.tags import read_tags
from hippod.extract.typed import with_further_statements, without_pretence
from hippod.lang import packs
from hippod.lang.dates import first_date, numeric_phrases
from hippod.lang.text import bare, nfc, shorten
from hippod.lang.words import lowered
from hippod.markdown.blocks import Block, Document, Kind
from hippod.markdown.outline import Node

MAX_RESULT_CHARS = 120
_HEAD_BLOCKS = 10  # a label further down is about something else
_MAX_PROJECT_WORDS = 4
_AFTER_NAME = re.compile(r"\s[-–—|·]\s|\s?[(（,，;；]")
_BETWEEN_FIELDS = re.compile(r"\s[|·•]\s")  # as in "Date: Monday · Project: Atlas"
_MIN_WORDS = 2
_SELF_SUFFICIENT_WORDS = 5  # "Login form" alone tells little
_MAX_JOINED = 3
_MAX_CANDIDATES = 24  # a log whose first two dozen results say nothing has none
_ASIDE = re.compile(r"\s\([^()`]*(?:`[^`]*`[^()`]*)*\)|（[^（）]*）")
_UNFIT = {*DOUBTS, Cue.ECHO, Cue.INSULT, Cue.FEELING, Cue.QUESTION, Cue.POINTING}
_RANKS = {
    Role.SUMMARY: 0,
    Role.RESULT: 1,
    Role.STATUS: 2,
    Role.OTHER: 3,
    Role.NOTE: 3,
}
_REPORTS = (Role.SUMMARY, Role.RESULT)

_DATE_BLOCKS = 15  # a date further down is about something else
_MAX_DATE_LINE_CHARS = 200
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_LABEL = re.compile(r"[\W_]{0,6}([^\W_][\w ]{0,20}?)[*_ ]{0,3}[:：|]")
_MAX_BARE_DATE_CHARS = 32

MAX_TOPIC_CHARS = 60
_MAX_PLAIN_TITLE_WORDS = 6
_TOPIC_BLOCKS = 80  # a topic further down describes a detail


class SessionLog(Struct, frozen=True):
    """This is a log as it was read. Its result comes from the lines before `first_topic_end`."""

    title: str
    project: str | None
    items: tuple[Item, ...]
    first_topic_end: int | None

    @property
    def result(self) -> str:
        """Return the main result, for the Timeline; it is empty if the log reports none."""
        end = self.first_topic_end
        return _main_result([item for item in self.items if not end or item.line < end], self.title)


def read_log(document: Document) -> SessionLog:
    """Read every statement outside code, quotes, comments and barred blocks, in order."""
    nodes = outline(document)
    title = text_of(nodes[0]) if nodes and is_name(nodes[0]) else ""
    items = with_notes(nodes, read_items(nodes, foreign_lines(document.blocks)))
    items = without_pretence(list(with_further_statements(items)), title)
    return SessionLog(title, log_project(document), tuple(items), _end_of_first_topic(nodes))


def _end_of_first_topic(nodes: list[Node]) -> int | None:
    """Find where the first section of a daily log ends, since it names the log and its result."""
    if len(nodes) != 1:
        return None
    sections = [node for node in nodes[0].children if node.block.kind is Kind.HEADING]
    if len(sections) < 2 or role_of(text_of(sections[0])) or names_a_topic(text_of(nodes[0])):
        return None
    has_report = any(role_of(text_of(node)) in _REPORTS for node in sections)
    return None if has_report else sections[1].block.line


def log_project(document: Document) -> str | None:
    """Return the project that a log names in its front matter, or in a label near its top."""
    keys = packs.merged("logs", "front_matter.project")
    value = next((document.front[key] for key in keys if key in document.front), "")
    return _project_name(value or _labelled_project(document, keys))


def _labelled_project(document: Document, keys: Sequence[str]) -> str:
    head = [block for block in document.blocks if block.kind is not Kind.FRONT_MATTER]
    head = head[:_HEAD_BLOCKS]
    for block in head:
        if block.barred or block.kind not in (Kind.PARAGRAPH, Kind.ITEM, Kind.QUOTE):
            continue
        for field in _BETWEEN_FIELDS.split(block.text):
            label, rest = split_label(plain(field))
            name = _AFTER_NAME.split(rest)[0].strip("`. ").rstrip("/").rpartition("/")[2]
            is_label = lowered(label) in keys and word_count(name) <= _MAX_PROJECT_WORDS
            is_name_given = is_label and not junk_reason(f"{label}: {name}")
            if is_name_given and block.line not in foreign_lines(head):
                return name.removesuffix(".git")
    return ""


def _project_name(value: str) -> str | None:
    if value.startswith("[["):
        value = value.strip("[]").rpartition("|")[2].rpartition("#")[2].rpartition("/")[2]
    name = " ".join(value.split())
    return name if name and not name.startswith(("{{", "<")) and name not in ("~", "null") else None


def _main_result(items: list[Item], title: str) -> str:
    """Return the first telling line of the summary, else of the results or of finished work.

    A line that only repeats the title is passed over. A very short one is joined by its siblings.
    """
    ranked = sorted((item for item in items if item.role in _RANKS), key=lambda i: _RANKS[i.role])
    first = next((item for item in ranked[:_MAX_CANDIDATES] if _result(item, title)), None)
    if first is None:
        return ""
    text = _result(first, title)
    if word_count(text) < _SELF_SUFFICIENT_WORDS:
        siblings = (i for i in ranked if (i.role, i.above) == (first.role, first.above))
        results = list(islice(filter(None, (_result(i, title) for i in siblings)), _MAX_JOINED))
        while len(results) > 1 and len("; ".join(results)) > MAX_RESULT_CHARS:
            results.pop()
        text = "; ".join(results)
    if len(text) > MAX_RESULT_CHARS:
        text = _ASIDE.sub("", text)
    return shorten(text, MAX_RESULT_CHARS)


def _result(item: Item, title: str) -> str:
    """Return an item's first sentence if it can stand as the log's result, or else nothing."""
    text = sentences(item.text)[0].rstrip(".。:： ")
    is_new = bare(text.partition(" (")[0]) not in bare(title)
    return text if is_new and _is_telling(text, item) else ""


def _is_reference(text: str) -> bool:
    """Tell whether a line only points to a file, as "Plan: `docs/plan.md`" does."""
    label, rest = split_label(text)
    return bool(label and junk_reason(rest)) and Cue.FINISHED not in find_cues(label)


def _is_telling(text: str, item: Item) -> bool:
    """Tell whether a sentence reports finished work, and is neither junk nor private."""
    if (
        word_count(text) < _MIN_WORDS
        or junk_reason(text)
        or _is_reference(text)
        or read_tags(item.text).text != item.text
    ):
        return False
    if log_pattern("empty_result").fullmatch(lowered(text)) or opens_with_user(text):
        return False
    cues = find_cues(item.text)
    if Cue.SENSITIVE in cues and (Cue.PERSON in cues or Cue.FINISHED not in cues):
        return False
    reports_work = item.role in _REPORTS or item.done
    return _UNFIT.isdisjoint(cues) and (reports_work or Cue.FINISHED in find_cues(text))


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


def log_topic(name: str, document: Document) -> str:
    """Find a log's topic in its title, else its name, else its first goal or topical heading."""
    topics = (telling_part(text) for text in _topic_candidates(name, document))
    return shorten(next(filter(None, topics), ""), MAX_TOPIC_CHARS)


def names_a_topic(title: str) -> bool:
    """Tell whether a title says more than a date and words such as "Session"."""
    return bool(telling_part(title))


def _topic_candidates(name: str, document: Document) -> Iterator[str]:
    """Yield the texts that may hold a log's topic, the most reliable first."""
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
    stem = without_dates(nfc(name).removesuffix(".md"))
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
        elif has_wording("topic_label", label):
            yield sentences(rest)[0]
        elif states_goal and not opens_with_user(text):
            yield sentences(text)[0]
