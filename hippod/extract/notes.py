"""Read the agent's notes for a project from the layout of its log.

An item is one line, and its text makes its ID. What a project keeps often takes several: a cause
and its fix, a decision and what was rejected. So the first of those items gets a suggested verdict
and the full text, and the others are marked as its details. No item's own text changes here.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from hippod.base.model import MAX_ENTRY_CHARS
from hippod.extract.cues import (
    DOUBTS,
    Cue,
    Form,
    Purpose,
    Role,
    find_cues,
    forms_of,
    role_of,
)
from hippod.extract.items import Item
from hippod.extract.lines import (
    PLACEHOLDER,
    extended,
    fitted,
    followed_by,
    joined,
    junk_reason,
    log_pattern,
    names_its_source,
    sentences,
    split_label,
    without_asides,
    word_count,
)
from hippod.extract.outline import (
    cells_of,
    follows_a_list,
    is_name,
    is_under,
    is_under_a_heading_of_its_own,
    name_of,
    purpose_of,
    section_of,
    text_of,
    topic_of,
)
from hippod.extract.speakers import Voice, attribute
from hippod.extract.tags import Verdict, read_tags
from hippod.lang.dates import first_date
from hippod.lang.text import bare
from hippod.lang.words import lowered
from hippod.markdown.blocks import Kind
from hippod.markdown.outline import Node

_CODE = re.compile(r"`|[a-z]_[a-z]")
_MAX_TOPIC_CHARS = 70
_FIX_CHARS = 120  # the room that a long cause leaves for its fix
_MAX_PARTS = 12  # no entry holds more lines
_MAX_PLANNED_TASKS = 3  # a longer plan breaks one piece of work down into steps
_MIN_RULE_WORDS = 6
_MIN_TELLING_WORDS = 3
_MAX_NAME_WORDS = 2
_SELF_SUFFICIENT_WORDS = 10  # a shorter cause needs the log's title to say what it caused

_NOT_THE_AGENTS = {Role.FOREIGN, Role.ECHO, Role.QUESTION, Role.SCENARIO}
_NOT_THE_AGENTS |= {Role.USER, Role.PREFERENCE, Role.MOOD}
_NO_DETAILS = {Role.NEXT_STEP, Role.METADATA, Role.ROUTINE}
_NO_RULES = {*_NO_DETAILS, Role.REQUEST, Role.GOAL}
_OF_A_PROJECT = {Role.GOAL, Role.STATUS, Role.DECISION, Role.NEXT_STEP, Role.REASON, Role.DETAIL}
_UNFIT = {Cue.SENSITIVE, Cue.INSULT, Cue.ECHO}  # a line with these is judged by itself
_OF_A_TRAP = {Form.RULE, Form.REASON, Form.FAULT, Form.CAUSE}


def with_notes(nodes: Sequence[Node], items: Sequence[Item]) -> list[Item]:
    """Return the items of an outline, each with what the layout makes of it, if anything."""
    reader = _Reader(nodes, items)
    return [reader.noted(item) or item for item in items]


class _Reader:
    """A reader goes through the items in order, and knows which lines a note already holds."""

    def __init__(self, nodes: Sequence[Node], items: Sequence[Item]) -> None:
        self._nodes = {node.block.line: node for top in nodes for node in _subtree(top)}
        self._items: dict[int, list[Item]] = {}
        for item in items:
            self._items.setdefault(item.line, []).append(item)
        self._told: dict[int, str] = {}  # for a line, the text of the note that holds it
        self._has_status = False

    def noted(self, item: Item) -> Item | None:
        """Return the item with its suggested verdict, or None if the layout suggests none."""
        node = self._nodes[item.line]
        if not _is_the_agents(item):
            return _question(item, node)
        purpose, section = section_of(node)
        if section is not node and follows_a_list(node) and item.role is not Role.NEXT_STEP:
            purpose = purpose if purpose is Purpose.CAUSE else None  # the log goes on in prose
        if item.role is Role.NEXT_STEP or (purpose is Purpose.BUG and item.line not in self._told):
            return self._task(item, node, purpose, section)
        if item.line in self._told:
            return self._detail(item, node)
        if section and (pair := _cause_and_fix(section, purpose)):
            return self._remedy(item, *pair)
        if purpose is Purpose.GOAL or (item.role is Role.GOAL and self._describes_project):
            return replace(item, suggested=Verdict.GOAL)
        if purpose is Purpose.STATUS and section:
            return self._status(item, section) or self._rule(item, node)
        if item.role is Role.DECISION and _is_undecided(item, node):
            return replace(item, suggested=Verdict.IDEA)
        if kept := _kept_as(item, node, purpose):
            return self._statement(kept, item, node, section, is_cause=purpose is Purpose.CAUSE)
        return self._rule(item, node)

    def _detail(self, item: Item, node: Node) -> Item | None:
        """Mark an item as a detail of an earlier note, unless that note had no room for it."""
        opening = sentences(split_label(item.own_text)[1] or item.text)[0]
        if bare(opening) in self._told[item.line]:
            return replace(item, suggested=Verdict.DETAIL)
        return self._rule(item, node)

    def _task(self, item: Item, node: Node, purpose: Purpose | None, section: Node | None) -> Item:
        """Tell work that is owed from an idea, and from the steps of the next session."""
        forms = forms_of(split_label(item.own_text)[1]) | forms_of(item.own_text)
        if Form.IDEA in forms or is_under(node, Purpose.IDEA) or _is_only_suggested(item):
            return replace(item, suggested=Verdict.IDEA)
        if purpose is Purpose.BUG and item.role is not Role.NEXT_STEP:
            return self._statement(Verdict.TASK, item, node, section)
        if purpose is Purpose.BUG or Form.DEFECT in forms or not is_under(node, Purpose.PLAN):
            return replace(item, suggested=Verdict.TASK)
        is_step = Form.CHORE in forms or self._planned_steps > _MAX_PLANNED_TASKS
        return replace(item, suggested=Verdict.STEP if is_step else Verdict.TASK)

    @cached_property
    def _planned_steps(self) -> int:
        firsts = (items[0] for items in self._items.values())
        tasks = (item for item in firsts if item.role is Role.NEXT_STEP and not item.done)
        return sum(is_under(self._nodes[task.line], Purpose.PLAN) for task in tasks)

    def _statement(
        self, kept: Verdict, item: Item, node: Node, section: Node | None, is_cause: bool = False
    ) -> Item:
        """Join a line with its topic and with what stands under it."""
        group = node.parent
        is_member = group and group is not section and group.block.line not in self._items
        unit = group if group and is_member and group.block.kind is Kind.ITEM else node
        text = item.own_text
        if purpose_of(node) is Purpose.FIX or Form.LABEL in forms_of(split_label(text)[0]):
            text = split_label(text)[1] or text
        topic = topic_of(node, below=section) or item.topic
        if not topic and (is_cause or _leans_back(text)):
            is_short = word_count(text) < _SELF_SUFFICIENT_WORDS
            topic = topic_of(node, with_title=is_short or not is_cause)
        lines = [each for each in self._lines(unit) if each.index >= node.index]
        parts = self._parts(lines, after=item)
        parts = [part for part in parts if bare(split_label(part)[1]) not in bare(text)]
        if not parts and _is_bare_name(node, text):
            return replace(item, suggested=Verdict.FRAGMENT)
        is_headline = node.block.kind is Kind.ROW or (node.children and text_of(node) == text)
        if parts and is_headline and text[-1].isalnum() and not split_label(text)[0]:
            text += ":"
        note = replace(item, suggested=kept, full_text=extended(_with_topic(topic, text), parts))
        # A member of a group that found no room is a statement of its own.
        own, told = set(_subtree(node)), bare(note.full_text)
        self._mark_told(note, [n for n in lines if n in own or bare(text_of(n)) in told])
        return note

    def _remedy(self, item: Item, cause: Node, fix: Node) -> Item:
        """Join a cause or a problem with its fix, under the name of what went wrong."""
        before = [line for line in self._lines(cause) if line.index < fix.index]
        told = self._parts(before, without_label=cause)
        steps = self._parts(self._lines(fix), without_label=fix)
        remedy = joined(name_of(fix), extended("", steps, _FIX_CHARS)) if steps else ""
        topic = topic_of(cause, with_title=True)
        opening = _with_topic(topic, told[0] if told else "")
        text = extended(opening, told[1:], MAX_ENTRY_CHARS - len(remedy) - 2)
        if remedy:
            text = extended(followed_by(text, f"{name_of(fix)}:"), steps)
        note = replace(item, suggested=Verdict.PROJECT_LESSON, full_text=text)
        self._mark_told(note, [*_subtree(cause), *_subtree(fix)])
        return note

    @cached_property
    def _describes_project(self) -> bool:
        """Tell whether a log's goal is its project's: it gives a status, and no account of work."""
        roles = {items[0].role for items in self._items.values()}
        return Role.STATUS in roles and roles <= _OF_A_PROJECT

    def _status(self, item: Item, section: Node) -> Item | None:
        """Join the lines that say where a project's work stands. A log gives one status."""
        is_routine = any(role_of(name_of(above)) in _NO_DETAILS for above in section.ancestors())
        is_plan = role_of(sentences(item.above)[-1]) is Role.NEXT_STEP  # "Status: …. Next steps:"
        if self._has_status or is_routine or is_plan or not _tells_a_state(item.text):
            return None
        if self._is_starting_point(item):
            return None
        self._has_status = True
        node = self._nodes[item.line]
        lines = [each for each in self._lines(section) if each.index >= node.index]
        lines = [each for each in lines if section_of(each)[1] is section]
        parts = filter(_tells_a_state, self._parts(lines, after=item))
        return replace(item, suggested=Verdict.STATUS, full_text=extended(item.text, parts))

    def _is_starting_point(self, status: Item) -> bool:
        """Tell whether a state stands between a session's goal and its work, so is from before."""
        roles = {line: items[0].role for line, items in self._items.items()}
        before = {role for line, role in roles.items() if line < status.line}
        before -= {Role.METADATA, Role.ROUTINE, Role.STATUS}
        return before == {Role.GOAL} and not self._describes_project

    def _rule(self, item: Item, node: Node) -> Item | None:
        """Find a lesson in a line that no heading announces: it says what must be so, and why."""
        text = item.own_text
        if item.role in _NO_RULES or item.done or word_count(text) < _MIN_RULE_WORDS:
            return None
        forms = forms_of(without_asides(text))
        if Form.COMMAND in forms and Form.REASON not in forms:
            return replace(item, suggested=Verdict.CONVENTION, full_text=fitted(text))
        is_choice = Form.CONTRAST in forms or log_pattern("decision").search(lowered(text))
        if is_choice and Form.REASON in forms:
            return replace(item, suggested=Verdict.DECISION, full_text=fitted(text))
        is_on_code = node.block.kind is Kind.PARAGRAPH and "`" in text and _holds_on(text, forms)
        is_new_way = is_on_code and Form.HENCEFORTH in forms and item.role is not Role.RESULT
        if is_new_way and Form.REASON not in forms:
            return replace(item, suggested=Verdict.CONVENTION, full_text=fitted(text))
        is_caveat = item.role is Role.NOTE and Form.FAULT in forms and "`" in text
        if is_caveat or (is_on_code and Form.REASON in forms):
            forms.add(Form.RULE)
        is_grounded = Form.REASON in forms or _CODE.search(text)
        is_rule = Form.RULE in forms and is_grounded and not _reports_work(text)
        is_lesson = is_rule or Form.CAUSE in forms
        is_design = Form.GROUND in forms and _holds_on(text, forms)
        if not (is_lesson or is_design) or node.block.kind is Kind.ROW:
            return None
        needs_topic = _leans_back(text) or word_count(text) < _SELF_SUFFICIENT_WORDS
        topic = topic_of(node, with_title=_leans_back(text)) if needs_topic else ""
        kept = Verdict.PROJECT_LESSON if is_lesson else Verdict.DECISION
        return replace(item, suggested=kept, full_text=fitted(_with_topic(topic, text)))

    def _lines(self, node: Node) -> list[Node]:
        """Return a node and those under it, as far as they are the agent's words on one matter."""
        lines = [node]
        for child in node.children[:_MAX_PARTS]:
            items = self._items.get(child.block.line, ())
            is_aside = role_of(name_of(child)) in _NO_DETAILS or child.block.kind is Kind.TABLE_HEAD
            is_own = all(_is_the_agents(each) and each.role is not Role.NEXT_STEP for each in items)
            if len(lines) < _MAX_PARTS and text_of(child) and is_own and not is_aside:
                lines += self._lines(child)
        return lines

    def _parts(
        self, lines: list[Node], after: Item | None = None, without_label: Node | None = None
    ) -> list[str]:
        """Return the sentences of some lines, from those after an item on."""
        parts = []
        for line in lines:
            items = self._items.get(line.block.line, [])
            if line.block.kind is Kind.ROW:  # its item lacks a state that is a sentence
                texts = [c for c in cells_of(line) if word_count(c) >= _MIN_TELLING_WORDS]
            elif after and line.block.line == after.line:
                texts = [each.text for each in items[items.index(after) + 1 :]]
            elif not items or not all(map(_is_the_agents, items)):
                texts = []
            else:
                texts = [split_label(text_of(line))[1] if line is without_label else text_of(line)]
            for text in texts:
                parts += [part for part in sentences(text) if _is_fit(part)]
        return parts

    def _mark_told(self, note: Item, lines: list[Node]) -> None:
        self._told |= dict.fromkeys((line.block.line for line in lines), bare(note.full_text))


def _holds_on(text: str, forms: set[Form]) -> bool:
    """Tell whether a sentence says how something is, and not what happened today."""
    return Form.HISTORY not in forms and not _reports_work(text)


def _subtree(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children:
        yield from _subtree(child)


def _is_the_agents(item: Item) -> bool:
    """Tell whether an item is the agent's own word, with no tag that would outrank the layout."""
    if item.role in _NOT_THE_AGENTS or read_tags(item.own_text).text != item.own_text:
        return False
    return attribute(item.text).voice is not Voice.QUOTED


def _question(item: Item, node: Node) -> Item | None:
    """Put the log's subject in front of a short question about the work, which needs it."""
    is_open = item.role is Role.QUESTION and item.text.endswith(("?", "？"))
    if not is_open or item.topic or names_its_source(item.text):
        return None
    if word_count(item.text) >= _SELF_SUFFICIENT_WORDS:
        return None
    text = _with_topic(topic_of(node, with_title=True), item.text)
    return replace(item, suggested=Verdict.OPEN_POINT, full_text=text)


def _is_bare_name(node: Node, text: str) -> bool:
    """Tell whether a short heading such as "API contracts" has only names or code under it."""
    return bool(node.children) and is_name(node) and word_count(text) <= _MAX_NAME_WORDS


def _is_only_suggested(item: Item) -> bool:
    """Tell whether a lead-in such as "Further work might be:" hedges its list."""
    return item.above.endswith((":", "：")) and not DOUBTS.isdisjoint(find_cues(item.above))


def _is_undecided(item: Item, node: Node) -> bool:
    """Tell whether a line among the decisions is still being weighed, or its row is open."""
    states = cells_of(node)[1:] if node.block.kind is Kind.ROW else []
    is_open = any(log_pattern("pending").match(lowered(state)) for state in states)
    return is_open or Form.WEIGHING in forms_of(item.own_text)


def _is_timeless(item: Item) -> bool:
    """Tell what a memory file says of its project from its history, and from bare fields."""
    is_dated = first_date(f"{item.above} {split_label(item.text)[0]}") is not None
    return not is_dated and _tells_a_state(item.text) and not _reports_work(item.text)


def _kept_as(item: Item, node: Node, purpose: Purpose | None) -> Verdict | None:
    """Return the section of its project that a line belongs in by its place in the log."""
    if purpose is Purpose.CONVENTION:
        return Verdict.CONVENTION
    if Role.DECISION in (item.role, role_of(name_of(node))) and item.role is not Role.DETAIL:
        return Verdict.DECISION
    if purpose is Purpose.CAUSE:
        is_evidence = node.block.kind is Kind.ROW
        is_mere_reason = item.role is Role.REASON and not is_under_a_heading_of_its_own(node)
        return None if is_evidence or is_mere_reason else Verdict.PROJECT_LESSON
    if purpose is Purpose.FIX and Form.REASON in forms_of(item.text):
        return Verdict.PROJECT_LESSON
    if purpose is Purpose.MEMORY and item.above and _is_timeless(item):
        return Verdict.CONVENTION
    if item.done or item.role in (*_NO_RULES, Role.DETAIL):
        return None
    if purpose is Purpose.LESSON or item.role is Role.LESSON:
        return Verdict.PROJECT_LESSON
    if item.role is Role.FINDING:
        would_bite = "`" in item.text or forms_of(item.text) & _OF_A_TRAP
        return Verdict.PROJECT_LESSON if would_bite else None
    return None


def _cause_and_fix(section: Node, purpose: Purpose | None) -> tuple[Node, Node] | None:
    """Pair a cause with the fix that follows it. A problem stands in where no cause is given."""
    if purpose not in (Purpose.CAUSE, Purpose.PROBLEM) or not section.parent:
        return None
    siblings = section.parent.children
    start = bisect_right(siblings, section.index, key=lambda node: node.index)
    for later in [*section.children[:_MAX_PARTS], *siblings[start : start + _MAX_PARTS]]:
        following = purpose_of(later)
        if following is Purpose.FIX:
            return section, later
        if following in (Purpose.CAUSE, Purpose.PROBLEM):
            break
    return None


def _with_topic(topic: str, text: str) -> str:
    is_needless = bare(topic) in bare(text) or not _is_fit(topic)
    return text if is_needless else joined(fitted(topic, _MAX_TOPIC_CHARS), text)


def _is_fit(part: str) -> bool:
    """Tell whether a sentence may be added to the agent's note on another line."""
    if attribute(part).voice is not Voice.AGENT or read_tags(part).text != part:
        return False
    return _UNFIT.isdisjoint(find_cues(part)) and junk_reason(part) != PLACEHOLDER


def _leans_back(text: str) -> bool:
    """Tell whether a text opens by pointing at what came before, as "This breaks …" does."""
    return find_cues(text).get(Cue.POINTING) == 0


def _reports_work(text: str) -> bool:
    """Tell whether a text tells of work that was done or is left."""
    return not find_cues(text).keys().isdisjoint((Cue.FINISHED, Cue.LEFTOVER))


def _tells_a_state(text: str) -> bool:
    """Tell whether a line says more than "Done", a path or a number."""
    value = without_asides(split_label(text)[1])
    is_empty = junk_reason(text) or log_pattern("empty_result").fullmatch(lowered(value))
    return word_count(value) >= _MIN_TELLING_WORDS and not is_empty
