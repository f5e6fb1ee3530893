"""Read a session log: its items, its project, and the result that the Timeline shows."""

import re
from collections.abc import Sequence
from itertools import islice

from msgspec import Struct

from hippod.extract.cues import DOUBTS, Cue, Role, find_cues, role_of
from hippod.extract.items import Item, read_items
from hippod.extract.lines import (
    junk_reason,
    log_pattern,
    plain,
    sentences,
    speaker_pattern,
    split_label,
    word_count,
)
from hippod.extract.notes import with_notes
from hippod.extract.outline import foreign_lines, is_name, outline, text_of
from hippod.extract.tags import read_tags
from hippod.extract.title import names_a_topic
from hippod.extract.typed import without_pretence
from hippod.lang import packs
from hippod.lang.text import bare, shorten
from hippod.lang.words import lowered
from hippod.markdown.blocks import Document, Kind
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


class SessionLog(Struct, frozen=True):
    """A session log as it was read. The result comes from the lines before `first_topic_end`."""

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
    items = without_pretence(items, title)
    return SessionLog(title, log_project(document), tuple(items), _end_of_first_topic(nodes))


def _end_of_first_topic(nodes: list[Node]) -> int | None:
    """Find where the first section of a daily log ends, since it names the log and its result."""
    if len(nodes) != 1:
        return None
    sections = [node for node in nodes[0].children if node.block.kind is Kind.HEADING]
    if len(sections) < 2 or role_of(text_of(sections[0])) or names_a_topic(text_of(nodes[0])):
        return None
    has_report = any(role_of(text_of(node)) in (Role.SUMMARY, Role.RESULT) for node in sections)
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
    text = sentences(item.text)[0].rstrip(".。:： ")
    is_new = bare(text.partition(" (")[0]) not in bare(title)
    return text if is_new and _is_telling(text, item) else ""


def _is_reference(text: str) -> bool:
    """Tell whether a line only points to a file, as "Plan: `docs/plan.md`" does."""
    label, rest = split_label(text)
    return bool(label and junk_reason(rest)) and Cue.FINISHED not in find_cues(label)


def _is_telling(text: str, item: Item) -> bool:
    if (
        word_count(text) < _MIN_WORDS
        or junk_reason(text)
        or _is_reference(text)
        or read_tags(item.text).text != item.text
    ):
        return False
    low = lowered(text)
    if log_pattern("empty_result").fullmatch(low) or speaker_pattern("user").match(low):
        return False
    cues = find_cues(item.text)
    if Cue.SENSITIVE in cues and (Cue.PERSON in cues or Cue.FINISHED not in cues):
        return False
    reports_work = item.role in _REPORTS or item.done
    return _UNFIT.isdisjoint(cues) and (reports_work or Cue.FINISHED in find_cues(text))
