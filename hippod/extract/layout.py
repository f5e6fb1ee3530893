"""Tell what the headings and labels above a line make of it, and which topic they give it."""

import re
from enum import StrEnum, auto
from functools import cache, lru_cache

from hippod.extract.cues import Cue, Role, find_cues, role_of, unnumbered
from hippod.extract.lines import (
    PLACEHOLDER,
    junk_reason,
    log_pattern,
    plain,
    split_label,
    without_asides,
    word_count,
)
from hippod.extract.outline import is_name, is_title, text_of
from hippod.extract.speakers import Voice, attribute
from hippod.extract.tags import read_tags
from hippod.extract.title import telling_part
from hippod.lang.phrases import Phrases, listed
from hippod.lang.words import lowered
from hippod.markdown.blocks import Kind, cells
from hippod.markdown.outline import Node

_MAX_NAME_WORDS = 7  # anything longer is a sentence
_MAX_TOPIC_WORDS = 14
_ASIDE = re.compile(r"\s?[(（][^()（）]*[)）]")
_DATE = re.compile(r"\d{4}")
_OPEN_ROLES = (None, Role.OTHER, Role.NOTE, Role.REASON, Role.DETAIL)  # these end no section


class Purpose(StrEnum):
    """What a heading or label keeps for a project. Each is a key of `[names]` in `notes.toml`."""

    IDEA = auto()
    BUG = auto()
    PLAN = auto()
    CAUSE = auto()
    FIX = auto()
    PROBLEM = auto()
    LESSON = auto()
    CONVENTION = auto()
    STATUS = auto()
    GOAL = auto()
    MEMORY = auto()


def name_of(node: Node) -> str:
    """Return a node's label, or all its text if it only names what it holds."""
    text = _ASIDE.sub("", unnumbered(text_of(node)))
    name = split_label(text)[0] or (text if is_name(node) or node.children else "")
    return name if word_count(name) <= _MAX_NAME_WORDS else ""


def purpose_of(node: Node) -> Purpose | None:
    """Return what a node's own name, label or columns announce."""
    if node.block.kind is Kind.TABLE_HEAD:
        columns = {_named(plain(cell)) for cell in cells(node.block.text)}
        is_of_faults = Purpose.CAUSE in columns or {Purpose.PROBLEM, Purpose.FIX} <= columns
        return Purpose.LESSON if is_of_faults else None
    if node.block.kind is Kind.ROW:
        return None
    if not is_title(node):
        purpose = _named(name_of(node))
        return None if purpose is Purpose.MEMORY else purpose
    # A title names what the session worked on, unless the whole file is of one kind.
    title = text_of(node)
    purpose = _named(title)
    if purpose is Purpose.MEMORY:
        return None if _DATE.search(title) else purpose
    return purpose if word_count(title) <= 2 else None


def section_of(node: Node) -> tuple[Purpose | None, Node | None]:
    """Return the nearest node that says what a line is, with its purpose if it has one."""
    for above in (node, *node.ancestors()):
        if purpose := purpose_of(above):
            return purpose, above
        role = None if is_title(above) else role_of(name_of(above))
        # In a memory file, "Build" or "Testing" is a topic and no report of the day's checks.
        is_topic = role is Role.ROUTINE and is_under(above, Purpose.MEMORY)
        if role not in _OPEN_ROLES and not is_topic:
            return None, above
    return None, None


def is_under(node: Node, purpose: Purpose) -> bool:
    """Tell whether a node, or any that holds it, has this purpose."""
    return purpose in map(purpose_of, (node, *node.ancestors()))


def topic_of(node: Node, *, below: Node | None = None, with_title: bool = False) -> str:
    """Return the nearest heading or parent line that names a subject, looking as far as `below`."""
    if node is below:
        return ""
    for above in node.ancestors():
        if above is below or (is_title(above) and not with_title):
            break
        if topic := _subject(above):
            return topic
    return ""


def _subject(node: Node) -> str:
    text = _ASIDE.sub("", unnumbered(text_of(node)))
    if node.block.kind is Kind.TABLE_HEAD:
        return ""
    if purpose_of(node) or role_of(name_of(node)):
        text = split_label(text)[1] if split_label(text)[0] else ""
    if ordinal := log_pattern("ordering").match(lowered(text.rstrip(":： "))):
        text = text[ordinal.end() :]
    return telling_part(text) if word_count(text) <= _MAX_TOPIC_WORDS else ""


@lru_cache(2048)
def _named(name: str) -> Purpose | None:
    found = _names().find(_ASIDE.sub("", name).replace("&", ";").replace("/", ";"))
    return next((purpose for purpose in Purpose if purpose in found), None)


@cache
def _names() -> Phrases[Purpose]:
    return Phrases({purpose: listed("notes", f"names.{purpose}") for purpose in Purpose})


_MIN_STATUS_WORDS = 3
_UNFIT = {Cue.SENSITIVE, Cue.INSULT, Cue.ECHO}  # a line with these is judged by itself


class Form(StrEnum):
    """What a sentence's grammar shows. Each is a key of `[forms]` in `notes.toml`."""

    NEUTRAL = auto()
    COMMAND = auto()
    RULE = auto()
    REASON = auto()
    GROUND = auto()
    HENCEFORTH = auto()
    HISTORY = auto()
    CONTRAST = auto()
    FAULT = auto()
    CAUSE = auto()
    DEFECT = auto()
    WEIGHING = auto()
    IDEA = auto()
    CHORE = auto()


def forms_of(text: str) -> set[Form]:
    """Return the forms that a text has."""
    return set(_form_phrases().find(text.replace("→", ";")))


def is_fit(part: str) -> bool:
    """Tell whether a sentence may ride along in the agent's note on another line."""
    if attribute(part).voice is not Voice.AGENT or read_tags(part).text != part:
        return False
    return _UNFIT.isdisjoint(find_cues(part)) and junk_reason(part) != PLACEHOLDER


def leans_back(text: str) -> bool:
    """Tell whether a text opens by pointing at what came before, as "This breaks …" does."""
    return find_cues(text).get(Cue.POINTING) == 0


def reports_work(text: str) -> bool:
    """Tell whether a text tells of work that was done or is left."""
    return not find_cues(text).keys().isdisjoint((Cue.FINISHED, Cue.LEFTOVER))


def tells_a_state(text: str) -> bool:
    """Tell whether a line says more than "Done", a path or a number."""
    value = without_asides(split_label(text)[1])
    is_empty = junk_reason(text) or log_pattern("empty_result").fullmatch(lowered(value))
    return word_count(value) >= _MIN_STATUS_WORDS and not is_empty


@cache
def _form_phrases() -> Phrases[Form]:
    return Phrases({form: listed("notes", f"forms.{form}") for form in Form}, Form.NEUTRAL)
