"""Add hippod's parts to an agent's user-level settings, or take them out again.

Removing a part also removes a list, an object or a file that it leaves empty. If that was there
before, as in `{"mcpServers": {}}`, a `_Scaffold` in hippod's state folder brings it back.
"""

import codecs
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby, pairwise
from pathlib import Path

from msgspec import DecodeError, Struct, json

from hippod.agents import AGENTS, json_text
from hippod.agents.agent import Agent, SettingsPart, ShapeError
from hippod.agents.parts import HookList, SkillFile, is_foreign_skill
from hippod.base import storage
from hippod.base.errors import FileError, HippodError
from hippod.config.folders import user_folders
from hippod.lang.text import printable, short_hash

_EMPTY_TEXTS = {".json": "{}\n", ".yml": "[]\n"}


class SettingsChange(Struct, frozen=True):
    """A change is one of hippod's parts that was, or would be, added, updated or removed."""

    path: str
    what: str  # such as "add hooks" or "remove MCP server"
    diff: str  # only hippod's own lines, each after "+ " or "- ": the files hold API keys


class _Scaffold(Struct, frozen=True):
    """A scaffold is the one replacement that turns a text without hippod into the original.

    It never holds a setting, and is void once anything else in the file changes.
    """

    stripped_hash: str
    start: int
    end: int
    original: str


def connect(
    agent: Agent, command: Sequence[str] | None, *, dry_run: bool = False
) -> list[SettingsChange]:
    """Bring hippod's parts in the agent's settings up to date, and return what that changes.

    `command` is the start of the argv that runs hippod; None takes hippod out. If one of the files
    cannot be parsed or written, this raises FileError before it changes any.
    """
    if command is not None:
        _check_command(command)
    parts = _settings_parts(agent)
    commands = [command] if command is not None else installed_commands().get(agent.name, [])
    for vault in filter(None, set(map(vault_of, commands))):
        parts += agent.vault_parts(vault)
    if command is not None or not _skill_is_shared(agent):
        parts.append(SkillFile(agent.skill_file()))
    by_file = [list(in_file) for _, in_file in groupby(parts, key=lambda part: part.path)]
    edits = [(in_file, *_plan(in_file, command)) for in_file in by_file]
    changes = []
    for in_file, before, after in edits:
        if (after or "") == before:
            continue
        if not dry_run:
            _carry_out(in_file, command, before, after)
        for part in in_file:
            if change := _change(part, before, after or ""):
                changes.append(change)
    return changes


def installed_commands() -> dict[str, list[list[str]]]:
    """Return the commands that run hippod, by the name of each agent that has any.

    A settings file that cannot be read counts as having none.
    """
    installed: dict[str, list[list[str]]] = {}
    for agent in AGENTS.values():
        for part in _settings_parts(agent):
            with suppress(FileError), _explained(part.path):
                for argv in part.commands(_text(_read(part.path))):
                    installed.setdefault(agent.name, []).append(argv)
    return installed


def vault_of(argv: Sequence[str]) -> Path | None:
    """Return the vault that a command names."""
    return next((Path(value) for flag, value in pairwise(argv) if flag == "--vault"), None)


def advice(agent: Agent) -> list[str]:
    """Return what the user still has to do, or should know, after `connect`."""
    lines, skill, hooks = list(agent.advice), agent.skill_file(), HookList(agent).path
    with suppress(FileError), _explained(skill):
        if is_foreign_skill(_text(_read(skill))):
            lines.append(f"{skill} is not hippod's and was kept. Move it away to get hippod's.")
    with suppress(FileError), _explained(hooks):
        if not agent.reads_comments and json_text.has_comments(_text(_read(hooks))):
            lines.append(f"{agent.title} ignores all of {hooks} until you take its comments out.")
    return lines


def _check_command(command: Sequence[str]) -> None:
    if not command or any(printable(word) != word or "\n" in word for word in command):
        raise HippodError(
            "The path of hippod or of the vault cannot be written into an agent's settings.",
            "Use a path in UTF-8 without line breaks or control characters.",
        )


def _settings_parts(agent: Agent) -> list[SettingsPart]:
    return [HookList(agent), *agent.other_parts(agent.home())]


def _skill_is_shared(agent: Agent) -> bool:
    """Tell whether another connected agent reads the same skill file, if only through a link."""
    skill = agent.skill_file().resolve()
    others = (AGENTS[name] for name in installed_commands() if name != agent.name)
    return any(other.skill_file().resolve() == skill for other in others)


def _plan(parts: Sequence[SettingsPart], command: Sequence[str] | None) -> tuple[str, str | None]:
    """Return the text of the file with these parts, now and after the edit, which may delete it."""
    path = parts[0].path
    with _explained(path):
        before = _text(_read(path))
        after = _edited(before, parts, command)
        if (after or "") != before:
            _check_writable(path)
        return before, after


def _edited(text: str, parts: Sequence[SettingsPart], command: Sequence[str] | None) -> str | None:
    """Return a file's text with the parts, or without them; None if the file is to be deleted."""
    if command is not None:
        for part in parts:
            text = part.added(text, command)
        return text
    path, stripped = parts[0].path, _without(text, parts)
    if stripped == text:
        return text
    scaffold = _stored_scaffold(path)
    if scaffold and scaffold.stripped_hash == short_hash(stripped):
        return stripped[: scaffold.start] + scaffold.original + stripped[scaffold.end :]
    if not stripped and path.is_symlink():  # deleting the target would leave a dead link
        return _EMPTY_TEXTS.get(path.suffix, "")
    return stripped or None


def _without(text: str, parts: Sequence[SettingsPart]) -> str:
    for part in reversed(parts):
        text = part.removed(text)
    return text


def _carry_out(
    parts: Sequence[SettingsPart], command: Sequence[str] | None, before: str, after: str | None
) -> None:
    """Make a planned edit of one file, and store or delete its scaffold."""
    path = parts[0].path
    with _explained(path):
        is_first_time = path.exists() and _without(before, parts) == before
        if not parts[0].set_through_agent(before, after or ""):
            # It is read anew, since an agent's program that failed may have rewritten it.
            content = _read(path)
            text = _edited(_text(content), parts, command)
            if text != _text(content):
                _replace(path, content, text)
        if after and is_first_time:
            _store_scaffold(path, _without(after, parts), before)
    if command is None:
        with suppress(OSError):
            _scaffold_file(path).unlink()
            _scaffold_file(path).parent.rmdir()
    if after is None and isinstance(parts[0], SkillFile):
        with suppress(OSError):  # only an empty folder goes
            path.parent.rmdir()  # `skills/hippod/`
            path.parent.parent.rmdir()


def _change(part: SettingsPart, before: str, after: str) -> SettingsChange | None:
    """Describe what an edit does to one part, if anything."""
    old, new = part.own_lines(before), part.own_lines(after)
    if old == new:
        return None
    verb = "add" if not old else "update" if new else "remove"
    diff = [f"- {line}" for line in old if line not in new]
    diff += [f"+ {line}" for line in new if line not in old]
    return SettingsChange(part.path.as_posix(), f"{verb} {part.what}", "\n".join(diff))


def _store_scaffold(path: Path, stripped: str, original: str) -> None:
    """Store how the original differs from what a removal would leave, if only in its layout."""
    if stripped and stripped == original:
        return
    start = _common_length(stripped, original)
    same_end = _common_length(stripped[start:][::-1], original[start:][::-1])
    end, lost = len(stripped) - same_end, original[start : len(original) - same_end]
    # Otherwise the texts differ in several places, and settings stand between those.
    if not lost.strip() or stripped[start:end].strip() in ("", "[]"):
        scaffold = _Scaffold(short_hash(stripped), start, end, lost)
        with suppress(OSError):  # without it, removal is still right, only not byte for byte
            storage.save(_scaffold_file(path), scaffold)


def _common_length(one: str, other: str) -> int:
    for at, (ours, theirs) in enumerate(zip(one, other, strict=False)):
        if ours != theirs:
            return at
    return min(len(one), len(other))


def _stored_scaffold(path: Path) -> _Scaffold | None:
    file = _scaffold_file(path)
    try:
        # The first release stored it without a version.
        return storage.load(file, _Scaffold) or json.decode(file.read_bytes(), type=_Scaffold)
    except (OSError, DecodeError):
        return None


def _scaffold_file(path: Path) -> Path:
    return user_folders().user_state_path / "connect" / f"{short_hash(str(path))}.json"


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Turn whatever is wrong with a settings file into a FileError that does not quote it."""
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


def _read(path: Path) -> bytes:
    """Return the content of a settings file, which is empty if the file is missing."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return b""
    if not stat.S_ISREG(mode):
        raise ShapeError("it is not a regular file")
    return path.read_bytes()


def _text(content: bytes) -> str:
    """Decode a file without its BOM, and with LF in place of CRLF if every line has that."""
    return content.decode("utf-8-sig").replace(_line_end(content), "\n")


def _line_end(content: bytes) -> str:
    return "\r\n" if 0 < content.count(b"\r\n") == content.count(b"\n") else "\n"


def _check_writable(path: Path) -> None:
    target = path.resolve()
    folder = next(parent for parent in target.parents if parent.exists())
    if not all(os.access(each, os.W_OK) for each in (folder, target) if each.exists()):
        raise FileError(str(path), "It is read-only.", "Make it and its folder writable.")


def _replace(path: Path, content: bytes, text: str | None) -> None:
    """Write a text in place of the content that was read, or with None delete the file.

    A symlink, the mode, the BOM and the line ends stay as they were. A new file is private.
    """
    if _read(path) != content:
        cause = "Another program changed it just now."
        raise FileError(str(path), cause, "Close the agent and try again.")
    target = path.resolve()
    if text is None:
        storage.delete(target)
        return
    bom = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else storage.PRIVATE
    with storage.replacing(target, mode) as stream:
        stream.write(bom + text.replace("\n", _line_end(content)).encode())
