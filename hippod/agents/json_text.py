"""Read and edit JSON as text, so that comments, spacing and all other members stay as they are.

`keys` is the path to a value: the keys of objects and the positions in arrays, from the top.
"""

import json
import re
from functools import lru_cache
from typing import Any

from msgspec import Struct

from hippod.agents.agent import ShapeError

Keys = tuple[str | int, ...]

_DECODER = json.JSONDecoder()
_STRING_OR_COMMENT = r'(?s)("(?:[^"\\]++|\\.)*+")|//[^\n]*+|/\*.*?\*/'
_SEPARATORS = re.compile(r"[ \t\r\n,:]*+")


class _Member(Struct, frozen=True):
    """This is where one member of an object or an array stands in the text."""

    key: str | int
    start: int
    value_start: int
    end: int


def get(text: str, keys: Keys) -> Any:
    """Return the value at `keys`, or None. Raises ShapeError unless the text is an object."""
    bare = _blanked(text)
    try:
        value: Any = json.loads(bare) if bare.strip() else {}
    except json.JSONDecodeError as error:
        raise ShapeError(f"line {error.lineno} is not valid JSON") from None
    for depth, key in enumerate(keys):
        if isinstance(value, list) and isinstance(key, int):
            value = value[key]
        elif not isinstance(value, dict):
            raise ShapeError(f"{_shown(keys[:depth])} is not an object")
        elif value.get(key) is None:
            return None
        else:
            value = value[key]
    return value


def has_comments(text: str) -> bool:
    """Tell whether a text has a comment outside its strings."""
    return _blanked(text) != text


def put(text: str, keys: Keys, value: object) -> str:
    """Set a member of an object, creating the objects above it, or replace one of an array."""
    if not _blanked(text).strip():
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    parent, key = keys[:-1], keys[-1]
    if parent and get(text, parent) is None:
        return put(text, parent, {key: value})
    if isinstance(key, str) and key not in get(text, parent):
        return _insert(text, _locate(text, parent), json.dumps(key) + ": ", value)
    old = _locate(text, keys)
    return text[: old.value_start] + json.dumps(value, ensure_ascii=False) + text[old.end :]


def append(text: str, keys: Keys, value: object) -> str:
    """Add to the end of an array, creating it if need be."""
    items = get(text, keys)
    if items is None:
        return put(text, keys, [value])
    if not isinstance(items, list):
        raise ShapeError(f"{_shown(keys)} is not a list")
    return _insert(text, _locate(text, keys), "", value)


def delete(text: str, keys: Keys) -> str:
    """Take out a member and the containers that this empties. No text is left of an empty root.

    Comments around the member stay, and so does a container that has one.
    """
    bare = _blanked(text)
    if not keys:
        root = _locate(text, ())
        return text if (text[: root.start] + text[root.end :]).strip() else ""
    container, member = _locate(text, keys[:-1]), _locate(text, keys)
    members = _members(text, container)
    if len(members) == 1:
        rest = _cut(text, member.start, member.end)
        emptied = _locate(rest, keys[:-1])
        inside = rest[emptied.value_start + 1 : emptied.end - 1]
        return rest if inside.strip() else delete(rest, keys[:-1])
    index = members.index(member)
    if index == 0:
        comma = bare.index(",", member.end)
        return text[: member.start] + (text[member.end : comma] + text[comma + 1 :]).lstrip()
    comma = bare.index(",", members[index - 1].end)
    rest = _cut(text, member.start, member.end)
    return rest[:comma] + rest[comma + 1 :]


@lru_cache(maxsize=4)  # one edit asks many times, and `.claude.json` can have megabytes
def _blanked(text: str) -> str:
    """Put spaces in place of the comments, so that everything else keeps its position."""
    if "//" not in text and "/*" not in text:
        return text
    return re.sub(_STRING_OR_COMMENT, lambda found: found[1] or re.sub(".", " ", found[0]), text)


def _cut(text: str, start: int, end: int) -> str:
    """Take out a span with the space before it, unless that would pull text into a comment."""
    before, after = text[:start].rstrip(), text[end:]
    follows_comment = _blanked(before + "x").endswith(" ")
    if follows_comment and after.partition("\n")[0].strip():
        before = text[:start]
    return before + after


def _shown(keys: Keys) -> str:
    return f"`{'.'.join(map(str, keys))}`" if keys else "the top level"


def _skip(text: str, index: int) -> int:
    """Return the position after the spaces, commas and colons at `index`."""
    separators = _SEPARATORS.match(text, index)
    return separators.end() if separators else index


def _locate(text: str, keys: Keys) -> _Member:
    """Find a member. Of two with one key the last counts, as for every JSON reader."""
    text = _blanked(text)
    span = _Member("", _skip(text, 0), _skip(text, 0), len(text.rstrip()))
    for key in keys:
        span = [member for member in _members(text, span) if member.key == key][-1]
    return span


def _members(text: str, container: _Member) -> list[_Member]:
    """List the members of an object or an array."""
    text = _blanked(text)
    members: list[_Member] = []
    start = _skip(text, container.value_start + 1)
    while start < container.end - 1:
        key, value_start = len(members), start
        if text[container.value_start] == "{":
            key, key_end = _DECODER.raw_decode(text, start)
            value_start = _skip(text, key_end)
        _, end = _DECODER.raw_decode(text, value_start)
        members.append(_Member(key, start, value_start, end))
        start = _skip(text, end)
    return members


def _insert(text: str, container: _Member, label: str, value: object) -> str:
    """Add a last member, laid out like its siblings, after any comment on the one before."""
    members, inside = _members(text, container), container.value_start + 1
    first_indent = re.search(r'\n([ \t]++)"', text)
    step = first_indent[1] if first_indent else "  "
    line = text[text.rfind("\n", 0, inside) + 1 : inside]
    margin = "\n" + line[: len(line) - len(line.lstrip())]
    end = len(text[: container.end - 1].rstrip())
    if not members:
        member = margin + step + label + _render(value, step, margin + step)
        return text[:end] + member + margin + text[container.end - 1 :]
    before, comment = text[: members[0].start], text[members[-1].end : end]
    gap = before[len(before.rstrip()) :]
    gap = margin + step if comment and "\n" not in gap else gap
    member = gap + label + _render(value, step, gap)
    return text[: members[-1].end] + "," + comment + member + text[end:]


def _render(value: object, step: str, gap: str) -> str:
    """Write a value on one line, unless `gap`, the space before its member, breaks the line."""
    if "\n" not in gap:
        return json.dumps(value, ensure_ascii=False)
    return json.dumps(value, ensure_ascii=False, indent=step).replace("\n", gap[gap.rfind("\n") :])
