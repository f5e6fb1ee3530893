"""Walk the outline of a log, and make each statement an item with its role and its context."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from msgspec import Struct
from msgspec.structs import replace

from hippod.extract.cues import Form, Role, forms_of, role_of, unnumbered
from hippod.extract.lines import (
    MAX_LINE_CHARS,
    is_ticked,
    joined,
    log_pattern,
    names_its_source,
    plain,
    sentences,
    split_block,
    split_label,
    word_count,
)
from hippod.extract.outline import (
    HEADLINED,
    LISTED,
    announced,
    cells_of,
    foreign_lines,
    is_name,
    is_title,
    label_role,
    text_of,
)
from hippod.extract.tags import Verdict
from hippod.lang.words import lowered
from hippod.markdown.blocks import Kind, cells
from hippod.markdown.outline import Node

_MAX_GROUP_WORDS = 2  # a longer parent line is a statement, and its children are details
_MAX_TOPIC_WORDS = 10
_SELF_SUFFICIENT_WORDS = 7  # a shorter line is given the name of its group; a finding needs more
_ASIDE = re.compile(r"\s?[(（][^()（）]{0,40}[)）]$")

# An empty checkbox in one of these sections is a leftover.
_UNSORTED = {Role.OTHER, Role.NOTE, Role.RESULT, Role.GOAL, Role.REQUEST, Role.STATUS}
_FRESH_STARTS = {Role.NEXT_STEP, Role.DECISION, Role.RESULT, Role.METADATA, Role.ROUTINE, Role.ECHO}

_MAX_TOPIC_CELL_WORDS = 3
_NUMBER_OR_BOX = re.compile(r"[\W\d]{0,6}|\[[ xX]\]|[A-Z]{1,4}-?\d{1,4}")
_TRUST = re.compile(r"\[?F[012]\]?")
_COLUMN_ROLES = (Role.DECISION, Role.NEXT_STEP, Role.LESSON, Role.FINDING, Role.QUESTION)


class Item(Struct, frozen=True):
    """An item is one statement of a log, with the role of the place where it stands.

    `text` includes `topic`, the heading or parent line that it needs to make sense alone. `line` is
    the first line of its block, which several items may share. `above` is the heading or parent
    line as written, which may cast doubt on the item. Stored IDs are made from `text` and `done`.

    `notes.py` adds what the layout makes of an item of the agent's: the `suggested` verdict, and
    the `full_text` of a statement that takes several lines.
    """

    text: str
    line: int
    role: Role
    done: bool = False
    topic: str = ""
    above: str = ""
    suggested: Verdict | None = None
    full_text: str = ""

    @property
    def own_text(self) -> str:
        """Return the text without its topic."""
        return self.text[len(self.topic) :].lstrip(":： ") if self.topic else self.text


class _Scope(Struct, frozen=True):
    """A scope is what a line takes over from the headings and lines above it."""

    role: Role = Role.OTHER
    topic: str = ""
    done: bool = False


def read_items(nodes: list[Node], foreign: set[int]) -> list[Item]:
    """Return the items of an outline in its order. `foreign` has the lines of foreign text."""
    items = []
    for item in _walk(nodes, _Scope()):
        items.append(replace(item, role=Role.FOREIGN) if item.line in foreign else item)
    return _ticked_off(items)


def _ticked_off(items: list[Item]) -> list[Item]:
    """Mark a task as done that a log lists again further down, with a tick."""
    own = [item for item in items if item.role is not Role.FOREIGN]
    ticked = {_task_name(item): item.line for item in own if item.done}
    if not ticked:
        return items
    updated = []
    for item in items:
        is_done = item.role is Role.NEXT_STEP and ticked.get(_task_name(item), 0) > item.line
        updated.append(replace(item, done=True) if is_done else item)
    return updated


def _task_name(item: Item) -> tuple[str, str]:
    return item.topic, _ASIDE.sub("", item.own_text)


def _walk(nodes: list[Node], scope: _Scope) -> Iterator[Item]:
    # Beside a list, prose introduces or comments on it.
    has_list = scope.role in LISTED and any(_holds_list(node) for node in nodes)
    for node in nodes:
        if node.block.kind in (Kind.TABLE_HEAD, Kind.ROW):
            yield from _table(node, scope)
        elif not text_of(node):
            yield from _walk(node.children, _detail(scope) if node.block.barred else scope)
        elif has_list and node.block.kind is Kind.PARAGRAPH and not is_name(node):
            yield from _node(node, scope if split_label(text_of(node))[0] else _detail(scope))
        else:
            yield from _node(node, scope)


def _holds_list(node: Node) -> bool:
    if node.block.kind is Kind.PARAGRAPH:
        return any(child.block.kind is Kind.ITEM for child in node.children)
    return node.block.kind is Kind.ITEM


def _node(node: Node, scope: _Scope) -> Iterator[Item]:
    """Yield the items of a node and of all that stands under it."""
    if node.block.checked or is_ticked(node.block.text):
        scope = replace(scope, done=True)
    role, text = announced(node, scope.role)
    if role and not text:
        yield from _walk(node.children, _entered(role, scope))
        return
    if role:
        scope = _entered(role, scope)
    if node.block.checked is False and scope.role in _UNSORTED:
        scope = _Scope(Role.NEXT_STEP)
    if scope.role is Role.DECISION and log_pattern("pending").search(lowered(text)):
        scope = replace(scope, role=Role.QUESTION)
    if node.children or is_name(node):
        yield from _parent(node, unnumbered(text), scope)
    else:
        yield from _statements(node, text, scope)


def _entered(role: Role, scope: _Scope) -> _Scope:
    """Return the scope under a heading or label that announces a role.

    No sub-heading makes an echo new, or an unconfirmed or imagined line the user's word.
    """
    is_unsure = scope.role in (Role.QUESTION, Role.SCENARIO)
    if scope.role is Role.ECHO or (is_unsure and role not in _FRESH_STARTS):
        return scope
    topic = scope.topic if role in LISTED else ""
    return _Scope(role, topic, scope.done and role is not Role.NEXT_STEP)


def _detail(scope: _Scope) -> _Scope:
    """Return the scope of details. Those of an open question are only possible answers."""
    if scope.role not in LISTED:
        return scope
    return _Scope(Role.SCENARIO if scope.role is Role.QUESTION else Role.DETAIL, "", scope.done)


def _parent(node: Node, text: str, scope: _Scope) -> Iterator[Item]:
    """Read a line with others under it, as the name of a group or as itself the statement."""
    if scope.role not in LISTED:
        is_result = scope.role is Role.RESULT and not _labelled(node, Role.RESULT)
        if not is_name(node) or node.block.kind is Kind.PARAGRAPH or is_result:
            yield from _statements(node, text, scope)
        yield from _walk(node.children, _within(node, text, scope))
    elif _is_group(node, text, scope.role):
        yield from _walk(node.children, replace(scope, topic=_group_name(text)))
    else:
        yield from _headline(node, text, scope)


def _within(node: Node, text: str, scope: _Scope) -> _Scope:
    """Return the scope under a line that announces no role."""
    if is_name(node):
        topic = "" if is_title(node) else _group_name(text)
        return _Scope(scope.role, topic, scope.done and scope.role is Role.RESULT)
    return replace(scope, topic=_group_name(text))


def _is_group(node: Node, text: str, role: Role) -> bool:
    """Tell whether the lines under a node are statements of their own, rather than its details."""
    listed = [child for child in node.children if child.block.kind is not Kind.PARAGRAPH]
    if not listed or any(label_role(child) in (Role.REASON, role) for child in node.children):
        return False
    if role is Role.DECISION and _stated(node, role):
        return False
    if text.endswith((":", "：")):
        return role not in HEADLINED or not _is_sentence(text)
    if is_name(node) and role not in HEADLINED:
        return True
    opens_with_prose = node.children[0].block.kind is Kind.PARAGRAPH
    return not opens_with_prose and word_count(_ASIDE.sub("", text)) <= _MAX_GROUP_WORDS


def _is_sentence(text: str) -> bool:
    """Tell whether a line that ends in a colon says something, and does not just introduce."""
    name = text.rstrip(":： ")
    is_long = word_count(name) > _MAX_TOPIC_WORDS
    return is_long and not log_pattern("ordering").match(lowered(name))


def _group_name(text: str) -> str:
    """Return the telling part of a group's name, which "High priority" does not have."""
    name = _ASIDE.sub("", text.rstrip(":： "))
    if ordinal := log_pattern("ordering").match(lowered(name)):
        name = name[ordinal.end() :].lstrip(":：-–—. ")
    return name if word_count(name) <= _MAX_TOPIC_WORDS else ""


def _headline(node: Node, text: str, scope: _Scope) -> Iterator[Item]:
    """Make one statement of a line and what explains it; the rest under it are details."""
    is_lead_in = text.endswith((":", "：")) and _is_sentence(text)
    if is_lead_in:
        text = text.rstrip(":： ")
    elif is_name(node):
        text = _ASIDE.sub("", text)
    stated = _stated(node, scope.role)
    reason = _labelled(node, Role.REASON)
    if stated or (is_name(node) and not (reason or is_lead_in) and scope.role in HEADLINED):
        sentence = _first_sentence(stated or _explanation(node))
        text = sentence if text in sentence else joined(text, sentence)
    if reason:
        text = f"{text.rstrip('.。:：')} — {_first_sentence(reason)}"
    if any(_is_pending_state(child) for child in node.children) and scope.role is Role.DECISION:
        scope = replace(scope, role=Role.QUESTION)
    yield _item(node, text, scope)
    details = [child for child in node.children if child is not stated]
    yield from _walk(details, _detail(scope))


def _is_pending_state(node: Node) -> bool:
    state = lowered(f"({split_label(text_of(node))[1]})")
    return label_role(node) is Role.STATUS and bool(log_pattern("pending").search(state))


def _stated(node: Node, role: Role) -> Node | None:
    """Find the line under a headline that says what was decided, unless it is "Decision 2"."""
    stated = _labelled(node, role)
    if stated is None and role is Role.DECISION and is_name(node):
        stated = _labelled(node, Role.RESULT)  # "Solution: …"
    return None if stated and split_label(text_of(stated))[0][-1:].isdigit() else stated


def _labelled(node: Node, role: Role) -> Node | None:
    return next((child for child in node.children if label_role(child) is role), None)


def _explanation(node: Node) -> Node | None:
    first = node.children[0] if node.children else None
    explains = first and first.block.kind in (Kind.PARAGRAPH, Kind.ITEM) and not is_name(first)
    return first if explains else None


def _first_sentence(node: Node | None) -> str:
    if node is None or foreign_lines([node.block]):
        return ""
    text = split_label(text_of(node))[1] if label_role(node) else text_of(node)
    if is_name(node) or not text:
        return _first_sentence(_explanation(node))
    return sentences(text)[0]


def _statements(node: Node, text: str, scope: _Scope) -> Iterator[Item]:
    prose = node.block.kind is Kind.PARAGRAPH and scope.role not in HEADLINED
    for statement in split_block(text, prose=prose):
        yield _item(node, statement, scope)


def _item(node: Node, text: str, scope: _Scope) -> Item:
    """Make an item, and put its topic in front if it is too short to stand alone."""
    topic = scope.topic if scope.role in LISTED and scope.topic not in text else ""
    enough = _SELF_SUFFICIENT_WORDS * (2 if scope.role is Role.FINDING else 1)
    if topic and (word_count(text) >= enough or names_its_source(text)):
        topic = ""
    above = text_of(node.parent) if node.parent and not is_title(node.parent) else ""
    return Item(joined(topic, text), node.block.line, scope.role, scope.done, topic, above)


def _table(node: Node, scope: _Scope) -> Iterator[Item]:
    has_head = node.block.kind is Kind.TABLE_HEAD
    columns = cells_of(node) if has_head and text_of(node) else []
    if scope.role in (Role.OTHER, Role.NOTE, Role.DETAIL):
        # A leading column such as "Decision" gives its table a role.
        # After "Option" it only judges what was weighed.
        roles = [role for role in map(role_of, columns[:2]) if role in _COLUMN_ROLES]
        is_weighing = columns and Form.WEIGHING in forms_of(columns[0])
        scope = _Scope(roles[0] if roles and not is_weighing else scope.role)
    for row in node.children if has_head else [node]:
        if text_of(row):
            yield from _row(row, columns, scope)


def _row(row: Node, columns: list[str], scope: _Scope) -> Iterator[Item]:
    """Yield a table row as one item, without its number, priority, owner and state."""
    parts: list[str] = []
    level, done, pending = "", False, False
    for column, raw in zip_longest(columns, cells(row.block.text[:MAX_LINE_CHARS]), fillvalue=""):
        cell = plain(raw)
        done = done or is_ticked(f"({raw})") or raw.lower() == "[x]"
        pending = pending or bool(log_pattern("pending").search(lowered(f"({cell})")))
        if _TRUST.fullmatch(cell):
            level = f"[{cell.strip('[]')}] "
        elif not (_NUMBER_OR_BOX.fullmatch(cell) or _is_bookkeeping(column)):
            parts.append(_named(column, cell) if parts else cell)
    if text := level + _row_text(parts):
        role = Role.QUESTION if pending and scope.role is Role.DECISION else scope.role
        done = scope.done or (done and role is not Role.OTHER)  # else a tick means "yes"
        yield _item(row, text, _Scope(role, scope.topic, done))


def _is_bookkeeping(column: str) -> bool:
    return bool(log_pattern("bookkeeping_column").fullmatch(lowered(column)))


def _named(column: str, cell: str) -> str:
    return f"{column} {cell}" if log_pattern("telling_column").match(lowered(column)) else cell


def _row_text(parts: list[str]) -> str:
    if len(parts) > 1 and word_count(parts[0]) <= _MAX_TOPIC_CELL_WORDS:
        parts = [joined(parts[0], parts[1]), *parts[2:]]
    return " — ".join(parts)
