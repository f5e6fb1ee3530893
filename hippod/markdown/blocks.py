"""Split a note into blocks that know their lines.

This reads notes as people and Obsidian write them rather than as CommonMark defines them:
non-breaking spaces after bullets, `1、` lists, `%%` comments, merge conflict markers, and one
statement a line without blank lines between. It takes one pass and never changes the text.
"""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from hippod.lang.text import nfc, regex
from hippod.lang.words import is_wide

_MAX_DEPTH = 32  # deeper list items count as this deep
NESTING_INDENT = 2  # one stray space before a line does not nest it
_WRAPPED_LINE_CHARS = 60  # a shorter line was ended on purpose
_MAX_JOINED_CHARS = 4_000

_SPACES = {"\xa0": " ", "\u202f": " ", "\u2007": " ", "\u3000": "  ", "\ufeff": ""}
_LINE_END = regex(r"\r\n|\r|\n")
_TERMINAL_COLOUR = regex(r"\x1b\[[0-9;:]*[mK]")
_HEADING = regex(r"(#{1,6})(?:[ \t]+|$)|(#{2,6})(?=[^\s#])")
_BULLET = regex(r"(?:[-*+•](?:\s+|$)|(\d{1,3})(?:[.)](?:\s+|$)|[、）]\s*))(?:\[(.)\](?:\s+|$))?")
_FENCE = regex(r"(`{3,})[^`]*$|(~{3,})")
_RULE = regex(r"(?:-\s*){3,}$|(?:\*\s*){3,}$|(?:_\s*){3,}$|={3,}$")
_TABLE_RULE = regex(r"(?=.*\|)(?=.*-)[\s|:-]+$")
_CELL_BORDER = regex(r"\[\[[^\[\]]*\]\]|`[^`]*`|\\\||(\|)")
_CODE_OR_COMMENT = regex(r"\\.|`[^`]*`|(<!--|%%)")
_COMMENT_END = {"<!--": "-->", "%%": "%%"}
_STARTS_A_STATEMENT = regex(r"\*\*|__|[^\w\s(\[`\"'“„]|[^\s:：]{1,20}[:：]")

_MAX_HEADER_CHARS = 64_000
_MAX_BRACKETS = 500
_KEY_LINE = regex(r"""["']?[^\s:#>|*\[`-][^:]{0,80}:(\s|$)""")
_ALIAS = regex(r"(?:^|[:\-\[,{][ \t]*)&[\w-]+(?:\s|$)", re.MULTILINE)
_PLAIN_FIELD = regex(r"^([\w-]+):[ \t]+(\S.*)$", re.MULTILINE)
_REMEDY = "Correct the lines between the two `---`; the rest of the note is read as usual."


class Kind(StrEnum):
    """The kind of a block is the Markdown element that it is."""

    HEADING = "heading"
    ITEM = "item"
    PARAGRAPH = "paragraph"
    TABLE_HEAD = "table_head"
    ROW = "row"
    QUOTE = "quote"  # this kind and those below are one block a line
    CODE = "code"
    COMMENT = "comment"
    CONFLICT = "conflict"  # between git's conflict markers, the markers included
    FRONT_MATTER = "front_matter"


# The kinds of block in which a note says something in its own words.
TEXT_KINDS = (Kind.ITEM, Kind.PARAGRAPH, Kind.ROW)


class Barred(StrEnum):
    """A block is barred from memory by the guard for one of these reasons."""

    SECRET = "secret"  # the text is kept, with the secret masked
    INJECTION = "injection"  # the text is kept, to be marked when recalled
    DO_NOT_RECORD = "do_not_record"  # the text is emptied
    PRIVATE = "private"  # the text is emptied


class Block(Struct, frozen=True, array_like=True):
    """A block is one heading, list item, paragraph or other element of a note.

    Its text is in NFC, on one line, without bullet, checkbox, `#` or comments.
    """

    kind: Kind
    text: str
    line: int  # the first line, from 1
    end: int  # the last line
    depth: int = 0  # a heading's level; an item's nesting, from 0
    checked: bool | None = None  # None without a checkbox
    ordered: bool = False
    barred: Barred | None = None
    indent: int = 0  # the columns before its first line


class Document(Struct, frozen=True):
    """A document holds a note's blocks and the fields of its front matter."""

    blocks: tuple[Block, ...]
    front: dict[str, str] = {}
    problem: str | None = None  # about the front matter


def split_lines(text: str) -> list[str]:
    """Split a text as an editor does. `str.splitlines` also breaks at form feeds and the like."""
    lines = _LINE_END.split(text) if "\r" in text else text.split("\n")
    return lines[:-1] if not lines[-1] else lines


def join_lines(lines: Iterable[str]) -> str:
    """Make a text of lines, each with its line end."""
    return "".join(f"{line}\n" for line in lines)


@lru_cache(maxsize=1)  # a memory file is read for its entries right after the guard has read it
def parse(text: str) -> Document:
    """Split a note's text into its blocks, and read its front matter."""
    if "\x1b" in text:
        text = _TERMINAL_COLOUR.sub("", text)
    if not text.isascii():
        text = nfc(text)
        for odd, usual in _SPACES.items():  # `translate` takes twenty times as long
            text = text.replace(odd, usual)
    lines = split_lines(text)
    header = _header_length(lines)
    blocks = _Scanner(lines, header).scan()
    if not header:
        return Document(blocks)
    front, problem = _header_fields("\n".join(lines[1 : header - 1]))
    return Document(blocks, front, problem)


def is_left_open(text: str, blocks: Sequence[Block]) -> bool:
    """Tell whether a code fence or a comment runs on to the end of a text with these blocks."""
    may_be = "<!--" in text or "%%" in text or any(last.kind is Kind.CODE for last in blocks[-1:])
    return may_be and parse(f"{text}\n\n# end\n").blocks[-1].kind is not Kind.HEADING


def cells(row: str) -> list[str]:
    """Split a table row into its cells. A `|` inside a link or code does not end a cell."""
    borders = [match.start() for match in _CELL_BORDER.finditer(row) if match[1]]
    parts = [row[left + 1 : right].strip() for left, right in pairwise([-1, *borders, len(row)])]
    has_closing_border = bool(borders) and borders[-1] == len(row) - 1
    return parts[1 if row.startswith("|") else 0 : -1 if has_closing_border else None]


class _Scanner:
    """A scanner goes through a note's lines once, and collects its blocks."""

    def __init__(self, lines: list[str], header: int) -> None:
        self._lines = lines
        self._header = header
        self._blocks: list[Block] = []
        self._indents: list[int] = []  # of the open list items
        self._fence = ""
        self._comment_end = ""
        self._in_conflict = False
        self._in_table = False

    def scan(self) -> tuple[Block, ...]:
        """Return the blocks of all lines, in order."""
        for number, line in enumerate(self._lines, 1):
            if number <= self._header:
                self._add(Kind.FRONT_MATTER, line.strip(), number)
            elif not self._read_verbatim(line.strip(), number):
                self._read_line(self._without_comments(line, number), number)
        return tuple(self._blocks)

    def _add(self, kind: Kind, text: str, number: int) -> None:
        indent = _indent_of(self._lines[number - 1])
        self._blocks.append(Block(kind, text, number, number, indent=indent))

    def _read_verbatim(self, text: str, number: int) -> bool:
        """Add the line if it is in a code fence or a merge conflict, and tell whether it is."""
        if self._fence:
            if text.startswith(self._fence) and not text.strip(self._fence[0]):
                self._fence = ""
        elif self._in_conflict or text.startswith("<<<<<<< "):
            self._in_conflict = not text.startswith(">>>>>>>")
            self._add(Kind.CONFLICT, text, number)
            return True
        elif not self._comment_end and (fence := _FENCE.match(text.removeprefix("- "))):
            self._fence = fence[1] or fence[2]
        else:
            return False
        self._add(Kind.CODE, text, number)
        return True

    def _without_comments(self, line: str, number: int) -> str:
        """Add a line's comments as a block of their own, and return the rest of the line."""
        if not self._comment_end and "<!--" not in line and "%%" not in line:
            return line
        shown, hidden, position = [], [], 0
        while position < len(line):
            if self._comment_end:
                end = line.find(self._comment_end, position)
                hidden.append(line[position : end if end >= 0 else None])
                if end < 0:
                    break
                position, self._comment_end = end + len(self._comment_end), ""
            else:
                start, after, self._comment_end = _next_comment(line, position)
                shown.append(line[position:start])
                position = after
        if hidden:
            self._add(Kind.COMMENT, " ".join(hidden).strip(), number)
        return "".join(shown)

    def _read_line(self, line: str, number: int) -> None:
        """Read a line that is neither front matter, code nor a comment, by what it starts with."""
        text = line.strip()
        indent = _indent_of(line)
        self._in_table = self._in_table and "|" in text
        if not text:
            return
        if text[0] == "#" and indent < 4 and (heading := _HEADING.match(text)):
            self._add_heading(text[heading.end() :], len(heading[1] or heading[2]), number, number)
        elif text[0] == ">":
            self._add(Kind.QUOTE, text.lstrip("> "), number)
        elif _RULE.match(text):
            self._read_rule(text, number)
        elif "|" in text and self._read_table_line(text, number):
            return
        elif bullet := _BULLET.match(text):
            self._add_item(bullet, text, indent, number)
        else:
            self._read_prose(text, indent, number)

    def _add_heading(self, text: str, level: int, first: int, last: int) -> None:
        self._indents.clear()
        unclosed = text.rstrip("#")
        title = unclosed if unclosed.endswith(" ") else text
        self._blocks.append(Block(Kind.HEADING, title.strip(), first, last, level))

    def _read_rule(self, text: str, number: int) -> None:
        """Read a horizontal rule, which may be the underline of a heading."""
        self._indents.clear()
        above = self._block_just_above(number)
        if above and above.kind is Kind.PARAGRAPH and text[0] in "=-" and _is_title(above):
            self._blocks.pop()
            self._add_heading(above.text, 1 if text[0] == "=" else 2, above.line, number)

    def _read_table_line(self, text: str, number: int) -> bool:
        """Read the line as a part of a table if it is one, and tell whether it is."""
        if _TABLE_RULE.match(text):
            above = self._block_just_above(number)
            if above and above.kind in (Kind.ROW, Kind.PARAGRAPH):
                self._blocks[-1] = replace(above, kind=Kind.TABLE_HEAD, end=number)
            self._in_table = True
        elif text[0] == "|" or (self._in_table and not _BULLET.match(text)):
            self._add(Kind.ROW, text, number)
        else:
            return False
        return True

    def _add_item(self, bullet: re.Match[str], text: str, indent: int, number: int) -> None:
        while self._indents and self._indents[-1] > indent - NESTING_INDENT:
            self._indents.pop()
        depth = len(self._indents)
        if depth < _MAX_DEPTH:
            self._indents.append(indent)
        checked = None if bullet[2] is None else bullet[2] in "xX✓✔"
        body, ordered = text[bullet.end() :], bool(bullet[1])
        item = Block(Kind.ITEM, body, number, number, depth, checked, ordered, indent=indent)
        self._blocks.append(item)

    def _read_prose(self, text: str, indent: int, number: int) -> None:
        """Add a plain line to the block above if it is wrapped, and else as a new block."""
        above = self._block_just_above(number)
        if above and self._continues(above, text, indent):
            gap = "" if is_wide(above.text[-1:]) and is_wide(text[0]) else " "
            self._blocks[-1] = replace(above, text=f"{above.text}{gap}{text}".strip(), end=number)
        elif indent >= 4 and not self._indents and not (above and above.kind is Kind.PARAGRAPH):
            self._add(Kind.CODE, text, number)
        else:
            if not indent:
                self._indents.clear()
            self._add(Kind.PARAGRAPH, text, number)

    def _block_just_above(self, number: int) -> Block | None:
        return self._blocks[-1] if self._blocks and self._blocks[-1].end == number - 1 else None

    def _continues(self, above: Block, text: str, indent: int) -> bool:
        """Tell whether a line is the rest of a wrapped one, and no statement of its own."""
        if above.kind not in (Kind.ITEM, Kind.PARAGRAPH) or len(above.text) > _MAX_JOINED_CHARS:
            return False
        if above.kind is Kind.ITEM and indent:
            return True
        previous = self._lines[above.end - 1].rstrip()
        if _STARTS_A_STATEMENT.match(text) or previous.endswith(tuple(".!?:。！？：")):
            return False
        if above.kind is Kind.ITEM:
            return text[0].islower()
        return text[0].islower() or len(previous) >= _WRAPPED_LINE_CHARS or previous[-1] in ",，、"


def _indent_of(line: str) -> int:
    """Count the columns of white space at the start of a line."""
    if not line[:1].isspace():
        return 0
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _next_comment(line: str, position: int) -> tuple[int, int, str]:
    """Return where the next comment opens, where its text starts, and what will close it."""
    for match in _CODE_OR_COMMENT.finditer(line, position):
        # A lone `%%` in the middle of a line is a format string more often than a comment.
        lone = match[1] == "%%" and line.find("%%", match.end()) < 0
        if match[1] and not (lone and line[: match.start()].strip()):
            return match.start(), match.end(), _COMMENT_END[match[1]]
    return len(line), len(line), ""


def _is_title(block: Block) -> bool:
    """Tell whether an underlined paragraph is a heading.

    Agents put `---` right under ordinary sentences and label lines, meaning a rule.
    """
    text = block.text
    return len(text) < _WRAPPED_LINE_CHARS and not re.search(r"[:：]|[.!?。！？]$", text)


def _header_length(lines: list[str]) -> int:
    """Count the leading lines that are front matter. Text between two rules is none."""
    if not lines or lines[0].rstrip() != "---":
        return 0
    end = next((n for n in range(1, len(lines)) if lines[n].rstrip() in ("---", "...")), None)
    if end is None:
        return 0
    first = next((line for line in lines[1:end] if line.strip() and line[0] != "#"), None)
    is_mapping = _KEY_LINE.match(first) if first else end == 1
    return end + 1 if is_mapping else 0


def _header_fields(header: str) -> tuple[dict[str, str], str | None]:
    """Return the front matter's fields under lower-case keys, and what is wrong with it.

    A list gives its first value. Broken front matter still gives its plain `key: value` lines.
    """
    if len(header) > _MAX_HEADER_CHARS:
        return {}, f"Its front matter is longer than {_MAX_HEADER_CHARS:,} characters. {_REMEDY}"
    if _ALIAS.search(header) or header.count("[") + header.count("{") > _MAX_BRACKETS:
        return _plain_fields(header), f"Its front matter uses anchors or deep nesting. {_REMEDY}"
    try:
        return _yaml_fields(header), None
    except Exception:  # YAML raises many kinds, and its messages quote the note
        return _plain_fields(header), f"Its front matter is not valid YAML. {_REMEDY}"


def _yaml_fields(header: str) -> dict[str, str]:
    import yaml  # imported here: most logs have no front matter
    from frontmatter.default_handlers import YAMLHandler

    # The base loader keeps `12:30`, `0123` and `no` as they were typed.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    loaded = YAMLHandler().load(header, Loader=loader) or {}
    values = {str(key).lower(): _first_value(value) for key, value in loaded.items()}
    return {key: value for key, value in values.items() if value}


def _first_value(value: object) -> str:
    while isinstance(value, list) and value:
        value = value[0]
    return value.strip() if isinstance(value, str) else ""


def _plain_fields(header: str) -> dict[str, str]:
    return {key.lower(): value.strip("\"' ") for key, value in _PLAIN_FIELD.findall(header)}
