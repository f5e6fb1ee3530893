"""Nest the blocks of a log, and tell what a heading or label means where it stands.

A heading can give its lines a role, a purpose for their project, or a topic. It can also announce
foreign text, such as a fetched page, which is nobody's statement whatever tags it has.
"""

import re
from collections.abc import Sequence
from enum import StrEnum, auto
from functools import lru_cache

from msgspec.structs import replace

from hippod.extract.cues import Cue, Purpose, Role, find_cues, purpose_named, role_of, unnumbered
from hippod.extract.lines import (
    MAX_LINE_CHARS,
    PROGRAMS,
    is_ticked,
    is_vague,
    log_pattern,
    mentions_user,
    opens_with_user,
    plain,
    split_label,
    telling_part,
    word_count,
)
from hippod.extract.tags import read_tags
from hippod.lang.phrases import phrases
from hippod.lang.words import lowered
from hippod.markdown.blocks import Block, Document, Kind, cells
from hippod.markdown.outline import Caption, Node, nest

_MAX_CAPTION_WORDS = 4
_READ_KINDS = {Kind.HEADING, Kind.ITEM, Kind.PARAGRAPH, Kind.TABLE_HEAD, Kind.ROW}
_ALL_BOLD = re.compile(r"[^\w*]{0,4}\*\*[^*]{1,100}\*\*\s?(?:[(（][^()]{0,60}[)）])?\W{0,4}")

# Under these, a sub-heading is often the statement itself.
HEADLINED = {Role.DECISION, Role.FINDING, Role.LESSON}
# These sections list statements, each of which has to make sense alone.
LISTED = {*HEADLINED, Role.NEXT_STEP, Role.QUESTION}

_MAX_NAME_WORDS = 3  # of a title or parent line that is a section's name
_MAX_LABEL_WORDS = 5
_TAG_START = re.compile(r"\[|F[012]")
_NUMBER = re.compile(r"#?\d+")
# These labels are part of what the line says.
_KEPT = {Role.METADATA, Role.ROUTINE, Role.REASON, Role.DETAIL, Role.USER}
# Inside a listed statement, these describe it; they do not start something new.
_ATTRIBUTES = {Role.GOAL, Role.STATUS, Role.NOTE, Role.REQUEST}

_MAX_OWN_NAME_WORDS = 7  # anything longer is a sentence
_MAX_TOPIC_WORDS = 14
_ASIDE = re.compile(r"\s?[(（][^()（）]*[)）]")
_YEAR = re.compile(r"\d{4}")
_OPEN_ROLES = (None, Role.OTHER, Role.NOTE, Role.REASON, Role.DETAIL)  # these end no section

_MAX_NAME_CHARS = 200
_MAX_BARE_NAME_WORDS = 6  # a longer line is a sentence, unless it is a heading or ends in a colon
_ADDRESS = re.compile(r"<?(?:https?://|www\.)\S+|\b[\w-]+(?:\.[\w-]+)*\.(?:com|org|net|io|de|cn)\b")
_TOOL = re.compile(rf"`[^`]+`|(?<![a-z])(?:{PROGRAMS})(?![a-z])|[a-z]+_\w+", re.IGNORECASE)
_ORDINAL = re.compile(r"^(?:\w+ ?\d+ ?[:：–—·|-]|[\d:. –—·|-]+) *")  # "Step 3: ", "2026-10-08 "
_CLAUSE_END = re.compile(r"[:：(（—–]| - ")
# Under these, a sub-heading such as "Email" groups the agent's own lines.
_OWN_SECTIONS = {*LISTED, Role.RESULT, Role.SUMMARY, Role.PREFERENCE, Role.USER}


class _Naming(StrEnum):
    """A naming says how surely a name announces foreign text. See `[foreign]` in `logs.toml`."""

    OWN = auto()
    TEXT = auto()
    MAIL = auto()
    TOPIC = auto()


def outline(document: Document) -> list[Node]:
    """Return the outermost nodes of a log's headings, prose, lists and tables."""
    # Prose counts as unindented. Entry IDs come from item texts, which depend on the nesting.
    read = [block for block in document.blocks if block.kind in _READ_KINDS]
    blocks = [replace(block, indent=0) if block.indent else block for block in read]
    return [node for node in nest(blocks, caption_of) if node.parent is None]


def caption_of(block: Block) -> Caption | None:
    """Tell in which way, if any, a paragraph of a log heads what follows it."""
    raw, text = block.text, "" if block.barred else plain(block.text)
    if text.endswith((":", "：")):
        return Caption.LEAD_IN
    if _ALL_BOLD.fullmatch(raw) and not text.endswith((".", "。", "?", "!")):
        return Caption.TITLE
    # A line such as "🔁 Restart steps" is a heading in all but its markup.
    is_decorated = bool(raw) and not raw[0].isalnum() and not raw[0].isascii()
    if is_decorated and not split_label(text)[0] and word_count(text) <= _MAX_CAPTION_WORDS:
        return Caption.LEAD_IN if role_of(text) else None
    return None


def text_of(node: Node) -> str:
    """Return a node's plain text, which is empty for a barred block."""
    return "" if node.block.barred else plain(node.block.text)


def cells_of(row: Node) -> list[str]:
    """Return the plain text of each cell of a table row."""
    return [plain(cell) for cell in cells(row.block.text[:MAX_LINE_CHARS])]


def is_name(node: Node) -> bool:
    """Tell whether a node only names what it holds: a heading or a caption."""
    return node.block.kind is Kind.HEADING or node.caption is not None


def is_title(node: Node) -> bool:
    """Tell whether a node is a heading of the first level."""
    return node.block.kind is Kind.HEADING and node.block.depth == 1


def announced(node: Node, section: Role) -> tuple[Role | None, str]:
    """Return the role that a node's name or label gives it, and the text that is left."""
    label, rest = split_label(text_of(node))
    if not (label and rest):
        may_name = is_name(node) or label or (node.children and word_count(rest) <= _MAX_NAME_WORDS)
        role = _role(label or rest, node, section) if may_name else None
        return (role, "") if role else (None, text_of(node))
    role = _role(label, node, section)
    names_speaker = role is Role.USER and opens_with_user(label)
    if not role or names_speaker or word_count(label) > _MAX_LABEL_WORDS:
        return None, text_of(node)
    if is_name(node) and node.children and (role not in HEADLINED or role_of(rest)):
        return role, ""
    return role, rest if is_name(node) or _is_mere_label(label, role, rest) else text_of(node)


def label_role(node: Node) -> Role | None:
    """Return the role of a node's label or name, wherever it stands."""
    label = split_label(text_of(node))[0] or (text_of(node) if is_name(node) else "")
    return role_of(label) if label else None


def _is_mere_label(label: str, role: Role, rest: str) -> bool:
    """Tell whether a label can be cut off. One with a tag, the user or a topic must stay."""
    if role in _KEPT or _TAG_START.search(label) or mentions_user(label):
        return False
    names_topic = role in HEADLINED and word_count(_NUMBER.sub("", label)) > 1
    return not names_topic or word_count(rest) > _MAX_LABEL_WORDS or is_vague(label)


def _role(name: str, node: Node, section: Role) -> Role | None:
    """Return the role that a name has inside a section, which may differ from its usual one."""
    if section is Role.DECISION and log_pattern("pending").fullmatch(lowered(f"({name})")):
        return Role.QUESTION
    role = role_of(name)
    if role is None or (section is Role.NEXT_STEP and _is_kind_of_task(role, name, node)):
        return None
    if node.block.kind is Kind.HEADING:
        return None if is_title(node) and word_count(name) > _MAX_NAME_WORDS else role
    if section in (Role.ECHO, Role.QUESTION) and not is_name(node):
        return None
    if role is Role.ROUTINE and section is Role.DECISION and not is_name(node):
        return None  # "Tests: pytest only" is a decision
    return _inside(section, role) if section in (*LISTED, Role.DETAIL) else role


def _is_kind_of_task(role: Role, name: str, node: Node) -> bool:
    """Tell whether a name among next steps, such as "Tests", only says what kind follows."""
    if role is Role.RESULT:
        return not is_name(node) and not is_ticked(f"({name})")
    if role is Role.DETAIL:
        is_choice = node.block.kind is Kind.PARAGRAPH or not node.block.depth
        return is_name(node) or bool(is_choice and log_pattern("ordering").match(lowered(name)))
    return role is Role.ROUTINE


def _inside(section: Role, role: Role) -> Role | None:
    """Return what a label means inside a section that lists statements."""
    if role in _ATTRIBUTES:
        return None if section in (Role.FINDING, Role.NEXT_STEP) else Role.DETAIL
    return role


def name_of(node: Node) -> str:
    """Return a node's label, or all its text if it only names what it holds."""
    text = _ASIDE.sub("", unnumbered(text_of(node)))
    name = split_label(text)[0] or (text if is_name(node) or node.children else "")
    return name if word_count(name) <= _MAX_OWN_NAME_WORDS else ""


def purpose_of(node: Node) -> Purpose | None:
    """Return what a node's own name, label or columns announce."""
    if node.block.kind is Kind.TABLE_HEAD:
        columns = {purpose_named(_ASIDE.sub("", cell)) for cell in cells_of(node)}
        is_of_faults = Purpose.CAUSE in columns or {Purpose.PROBLEM, Purpose.FIX} <= columns
        return Purpose.LESSON if is_of_faults else None
    if node.block.kind is Kind.ROW:
        return None
    if not is_title(node):
        purpose = purpose_named(name_of(node))
        return None if purpose is Purpose.MEMORY else purpose
    # A title names what the session worked on, unless the whole file is of one kind.
    title = text_of(node)
    purpose = purpose_named(_ASIDE.sub("", title))
    if purpose is Purpose.MEMORY:
        return None if _YEAR.search(title) else purpose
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


def follows_a_list(node: Node) -> bool:
    """Tell whether a node is prose after the list with which its section opens."""
    if node.block.kind is not Kind.PARAGRAPH or not node.parent:
        return False
    return node.parent.children[0].block.kind is Kind.ITEM and not node.children


def is_under_a_heading_of_its_own(node: Node) -> bool:
    """Tell the section "Why" of a whole log from the reason of one statement."""
    heading = node.parent
    if not heading or heading.block.kind is not Kind.HEADING:
        return False
    return heading.parent is None or is_title(heading.parent)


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
    """Return what a heading or parent line is about, without the label that gives its role."""
    text = _ASIDE.sub("", unnumbered(text_of(node)))
    if node.block.kind is Kind.TABLE_HEAD:
        return ""
    if purpose_of(node) or role_of(name_of(node)):
        text = split_label(text)[1] if split_label(text)[0] else ""
    if ordinal := log_pattern("ordering").match(lowered(text.rstrip(":： "))):
        text = text[ordinal.end() :]
    return telling_part(text) if word_count(text) <= _MAX_TOPIC_WORDS else ""


def foreign_lines(blocks: Sequence[Block]) -> set[int]:
    """Return the first line of each block that is foreign text, or that announces it.

    The heading or label has to name the text itself: "Tool output" does, "Tool output bug" not.
    """
    nodes = nest(blocks, caption_of)
    lines: set[int] = set()
    end = 0
    for node in nodes:
        if node.index >= end:
            end = _foreign_end(node, nodes)
            lines.update(block.line for block in blocks[node.index : end])
    return lines


def _foreign_end(node: Node, nodes: list[Node]) -> int:
    """Return the index after the foreign text that a node announces, or its own if it has none."""
    kind = node.block.kind
    if kind is Kind.TABLE_HEAD:
        columns = [_naming(plain(cell)) for cell in cells(node.block.text)]
        return node.end if _Naming.TEXT in columns else node.index
    if kind not in (Kind.HEADING, Kind.PARAGRAPH, Kind.ITEM):
        return node.index
    tagged = read_tags(text_of(node))
    label, rest = split_label(tagged.text)
    if label and rest and not is_name(node):
        # "Email: a@b.org" is a field, and what the user asks to remember is theirs.
        is_foreign = _naming(label) in (_Naming.TEXT, _Naming.MAIL) and not tagged.remember
        return node.end if is_foreign else node.index
    naming = _naming(tagged.text) if _may_announce(node, tagged.text) else None
    if naming is None or (naming is _Naming.TOPIC and _is_topic(node)):
        return node.index
    if kind is Kind.HEADING:
        return _section_end(node, naming, nodes)
    if kind is Kind.ITEM or node.caption is Caption.TITLE:
        return node.end
    return _passage_end(node, nodes)


def _may_announce(node: Node, text: str) -> bool:
    if is_name(node) or text.endswith((":", "：")):
        return True
    may_hold = bool(node.children) or node.block.kind is Kind.PARAGRAPH
    return may_hold and not text.endswith((".", "。")) and word_count(text) <= _MAX_BARE_NAME_WORDS


@lru_cache(2048)
def _naming(name: str) -> _Naming | None:
    name = _ORDINAL.sub("", unnumbered(name[:_MAX_NAME_CHARS]))
    name = _ADDRESS.sub("; url ;", name).lstrip("; ")
    found = phrases("logs", *(f"foreign.{naming}" for naming in _Naming)).find
    keys = found(name).keys() | found(_TOOL.sub(" tool ", name)).keys()
    naming = next((each for each in _Naming if f"foreign.{each}" in keys), None)
    if naming in (None, _Naming.OWN):
        return None
    # "Output of the linter is cut off" is a finding about the text, and not its name.
    return None if Cue.STATE in find_cues(_CLAUSE_END.split(name)[0]) else naming


def _is_topic(node: Node) -> bool:
    """Tell whether a name such as "Email" is what the agent worked on."""
    return is_title(node) or any(label_role(above) in _OWN_SECTIONS for above in node.ancestors())


def _section_end(heading: Node, naming: _Naming, nodes: list[Node]) -> int:
    if naming is _Naming.MAIL and is_title(heading):
        # A session may be named after a mail, and its sections are then the agent's.
        sections = [child for child in heading.children if child.block.kind is Kind.HEADING]
        return sections[0].index if sections else heading.end
    following = nodes[heading.end] if heading.end < len(nodes) else None
    if following and not heading.children and following.block.depth < heading.block.depth:
        return heading.end if label_role(following) else following.end  # the page's own title
    return heading.end


def _passage_end(label: Node, nodes: list[Node]) -> int:
    """Find where the text under a label line ends. Prose runs on to the next section."""
    start = label.index + 1
    if start == len(nodes) or nodes[start].block.kind in (Kind.CODE, Kind.QUOTE):
        return start
    if nodes[start].block.kind in (Kind.ITEM, Kind.TABLE_HEAD) and label.children:
        return label.end
    # In a log that has headings for its sections, a "Next steps:" is part of the mail.
    has_sections = any(a.block.kind is Kind.HEADING and not is_title(a) for a in label.ancestors())
    for node in map(nodes.__getitem__, range(start, len(nodes))):
        is_section = node.caption is Caption.TITLE or (node.caption and not has_sections)
        if node.block.kind is Kind.HEADING or (is_section and label_role(node)):
            return node.index
    return len(nodes)
