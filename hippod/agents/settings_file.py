"""Read and replace a settings file that belongs to an agent.

Removing hippod's entry also removes a list, an object or a file that it leaves empty. If that was
there before, as in `{"mcpServers": {}}`, a `Scaffold` in hippod's state folder brings it back. It
never holds a setting, and is void once anything else in the file changes.
"""

import json
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from hippod.base import storage
from hippod.base.errors import FileError
from hippod.config.folders import user_folders
from hippod.lang.text import short_hash

_BOM = "\ufeff"


class ShapeError(ValueError):
    """The file cannot be edited safely. The message never quotes it, since it may hold keys."""


class SettingsFile(Struct, frozen=True):
    """A settings file as it was read."""

    path: Path
    content: bytes | None  # None if it does not exist

    @property
    def text(self) -> str:
        """Return the text without a BOM, and with LF in place of CRLF where every line has that."""
        text = (self.content or b"").decode("utf-8-sig")
        return text.replace("\r\n", "\n") if self._has_crlf() else text

    def encode(self, text: str) -> bytes:
        """Turn a text into bytes with the BOM and the line ends that the file had."""
        bom = _BOM if (self.content or b"").startswith(_BOM.encode()) else ""
        return (bom + (text.replace("\n", "\r\n") if self._has_crlf() else text)).encode()

    def _has_crlf(self) -> bool:
        content = self.content or b""
        return 0 < content.count(b"\r\n") == content.count(b"\n")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn whatever is wrong with the file into a FileError that does not quote it."""
    remedy = "Correct the file or move it away, then try again."
    try:
        yield
    except OSError as error:
        cause = f"It cannot be read or written: {error.strerror}."
        raise FileError(str(path), cause, "Check its permissions and the disk.") from None
    except ShapeError as error:
        raise FileError(str(path), f"hippod will not edit it: {error}.", remedy) from None
    except UnicodeError:
        raise FileError(str(path), "It is not UTF-8 text.", remedy) from None
    except (ValueError, RecursionError):
        raise FileError(str(path), "It cannot be parsed.", remedy) from None


def read(path: Path) -> SettingsFile:
    """Read a file, which need not exist."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return SettingsFile(path, None)
    if not stat.S_ISREG(mode):
        raise ShapeError("it is not a regular file")
    return SettingsFile(path, path.read_bytes())


def check_writable(path: Path) -> None:
    """Raise FileError if the file could not be replaced."""
    target = path.resolve()
    folder = next(parent for parent in target.parents if parent.exists())
    if not all(os.access(each, os.W_OK) for each in (folder, target) if each.exists()):
        raise FileError(str(path), "It is read-only.", "Make it and its folder writable.")


def replace(file: SettingsFile, content: bytes | None) -> None:
    """Write atomically, through symlinks, keeping the mode; a new file is private. None deletes."""
    if read(file.path) != file:
        cause = "Another program changed it just now."
        raise FileError(str(file.path), cause, "Close the agent and try again.")
    target = file.path.resolve()
    if content is None:
        target.unlink(missing_ok=True)
        return
    mode = storage.PRIVATE if file.content is None else stat.S_IMODE(target.stat().st_mode)
    with storage.replacing(target, mode) as stream:
        stream.write(content)


def remove_empty_folders(path: Path, levels: int) -> None:
    """Remove up to `levels` folders above a deleted file, as far as they are empty."""
    with suppress(OSError):
        for folder in path.parents[:levels]:
            folder.rmdir()


class Scaffold(Struct, frozen=True):
    """The one replacement that turns a text without hippod's entry into the original text."""

    stripped_hash: str
    start: int
    end: int
    original: str


def scaffold_between(stripped: str, original: str) -> Scaffold | None:
    """Work out the replacement; None if the texts differ in several places, around settings."""
    start = _common_length(stripped, original)
    same_end = _common_length(stripped[start:][::-1], original[start:][::-1])
    end, lost = len(stripped) - same_end, original[start : len(original) - same_end]
    only_added = not lost.strip()
    only_dropped = stripped[start:end].strip() in ("", "[]")
    return Scaffold(short_hash(stripped), start, end, lost) if only_added or only_dropped else None


def keep_scaffold(path: Path, scaffold: Scaffold) -> None:
    """Store the scaffold of a settings file for the day when hippod is removed from it."""
    with suppress(OSError):  # without it, removal is still right, only not byte for byte
        storage.write_private(_scaffold_file(path), msgspec.json.encode(scaffold))


def with_scaffold(path: Path, stripped: str) -> str | None:
    """Return the text that the file had before hippod's entry, if its scaffold still applies."""
    try:
        scaffold = msgspec.json.decode(_scaffold_file(path).read_bytes(), type=Scaffold)
    except (OSError, msgspec.DecodeError):
        return None
    if scaffold.stripped_hash != short_hash(stripped):
        return None
    return stripped[: scaffold.start] + scaffold.original + stripped[scaffold.end :]


def forget_scaffold(path: Path) -> None:
    """Delete the scaffold of a settings file, if there is one."""
    with suppress(OSError):
        _scaffold_file(path).unlink()
        remove_empty_folders(_scaffold_file(path), 1)


def _common_length(one: str, other: str) -> int:
    for at, (ours, theirs) in enumerate(zip(one, other, strict=False)):
        if ours != theirs:
            return at
    return min(len(one), len(other))


def _scaffold_file(path: Path) -> Path:
    return user_folders().user_state_path / "connect" / f"{short_hash(str(path))}.json"


Keys = tuple[str | int, ...]

_DECODER = json.JSONDecoder()
_STRING_OR_COMMENT = r'(?s)("(?:[^"\\]++|\\.)*+")|//[^\n]*+|/\*.*?\*/'
_SEPARATORS = re.compile(r"[ \t\r\n,:]*+")


class _Member(Struct, frozen=True):
    """The place of one member of an object or an array."""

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
            raise ShapeError(f"{_name(keys[:depth])} is not an object")
        elif (value := value.get(key)) is None:
            return None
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
        raise ShapeError(f"{_name(keys)} is not a list")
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


def _name(keys: Keys) -> str:
    return f"`{'.'.join(map(str, keys))}`" if keys else "the top level"


def _skip(text: str, index: int) -> int:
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
    step = found[1] if (found := re.search(r'\n([ \t]++)"', text)) else "  "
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
