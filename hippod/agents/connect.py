"""Add hippod's hooks, MCP server and skill to an agent's user-level settings, or take them out."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from pathlib import Path

from msgspec import Struct

from hippod.agents import AGENTS, settings_file
from hippod.agents.agent import Agent
from hippod.agents.parts import SettingsPart, SkillFile, is_foreign_skill
from hippod.agents.settings_file import Scaffold, SettingsFile
from hippod.base.errors import FileError, HippodError
from hippod.lang.text import printable

_SKILL_FOLDERS = 2  # `skills/hippod/` and `skills/`
_EMPTY_TEXTS = {".json": "{}\n", ".yml": "[]\n"}


class SettingsChange(Struct, frozen=True):
    """One of hippod's entries that was, or would be, added, updated or removed."""

    path: str
    what: str  # such as "add hooks" or "remove MCP server"
    diff: str  # only hippod's own lines, each after "+ " or "- ": the files hold API keys


class _SettingsEdit(Struct, frozen=True):
    """The new state of a settings file, with all of hippod's parts in it."""

    file: SettingsFile
    parts: Sequence[SettingsPart]
    text: str | None  # None deletes the file
    scaffold: Scaffold | None = None


def connect(
    agent: Agent, command: Sequence[str] | None, *, dry_run: bool = False
) -> list[SettingsChange]:
    """Bring hippod's entries in the agent's settings up to date, and return what that changes.

    `command` is the start of the argv that runs hippod; None takes hippod out. If one of the files
    cannot be parsed or written, this raises FileError before it changes any.
    """
    if command is not None:
        _check_command(command)
    parts = _settings_parts(agent)
    commands = [command] if command is not None else installed_commands().get(agent.name, [])
    for vault in {vault for argv in commands if (vault := vault_of(argv))}:
        parts += agent.vault_parts(vault)
    if command is not None or not _skill_is_shared(agent):
        parts.append(SkillFile(agent.skill_file()))
    planned = []
    for _, in_one_file in groupby(parts, key=lambda part: part.path):
        if edit := _plan(list(in_one_file), command):
            planned.append(edit)
    changes = []
    for edit in planned:
        if not dry_run:
            _carry_out(edit, command)
        changes += [change for part in edit.parts if (change := _change(edit, part))]
    return changes


def installed_commands() -> dict[str, list[list[str]]]:
    """Return the commands that run hippod, by the name of each agent that has any.

    A settings file that cannot be read counts as having none.
    """
    installed: dict[str, list[list[str]]] = {}
    for agent in AGENTS.values():
        for part in _settings_parts(agent):
            with suppress(FileError), settings_file.explained(part.path):
                for argv in part.commands(settings_file.read(part.path).text):
                    installed.setdefault(agent.name, []).append(argv)
    return installed


def vault_of(argv: Sequence[str]) -> Path | None:
    """Return the vault that a command names."""
    return next((Path(value) for flag, value in pairwise(argv) if flag == "--vault"), None)


def advice(agent: Agent) -> list[str]:
    """Return what the user still has to do, or should know, after `connect`."""
    lines, skill = list(agent.advice), agent.skill_file()
    with suppress(FileError), settings_file.explained(skill):
        if is_foreign_skill(settings_file.read(skill).text):
            lines.append(f"{skill} is not hippod's and was kept. Move it away to get hippod's.")
    hooks = agent.hooks().path
    with suppress(FileError), settings_file.explained(hooks):
        if not agent.reads_comments and settings_file.has_comments(settings_file.read(hooks).text):
            lines.append(f"{agent.title} ignores all of {hooks} until you take its comments out.")
    return lines


def _check_command(command: Sequence[str]) -> None:
    if not command or any(printable(word) != word or "\n" in word for word in command):
        raise HippodError(
            "The path of hippod or of the vault cannot be written into an agent's settings.",
            "Use a path in UTF-8 without line breaks or control characters.",
        )


def _settings_parts(agent: Agent) -> list[SettingsPart]:
    return [agent.hooks(), *agent.other_parts()]


def _skill_is_shared(agent: Agent) -> bool:
    """Tell whether another connected agent reads the same skill file, if only through a link."""
    skill = agent.skill_file().resolve()
    others = (AGENTS[name] for name in installed_commands() if name != agent.name)
    return any(other.skill_file().resolve() == skill for other in others)


def _plan(parts: Sequence[SettingsPart], command: Sequence[str] | None) -> _SettingsEdit | None:
    """Work out the edit of the one file that holds these parts; None if it needs none."""
    with settings_file.explained(parts[0].path):
        file = settings_file.read(parts[0].path)
        edit = _removing(file, parts) if command is None else _adding(file, parts, command)
        if (edit.text or "") == file.text:
            return None
        settings_file.check_writable(file.path)
        return edit


def _adding(
    file: SettingsFile, parts: Sequence[SettingsPart], command: Sequence[str]
) -> _SettingsEdit:
    text = file.text
    for part in parts:
        text = part.added(text, command)
    stripped = _without(text, parts)
    is_first_time = file.content is not None and _without(file.text, parts) == file.text
    if is_first_time and (stripped != file.text or not stripped):
        return _SettingsEdit(file, parts, text, settings_file.scaffold_between(stripped, file.text))
    return _SettingsEdit(file, parts, text)


def _removing(file: SettingsFile, parts: Sequence[SettingsPart]) -> _SettingsEdit:
    stripped = _without(file.text, parts)
    original = settings_file.with_scaffold(file.path, stripped) if stripped != file.text else None
    if original is not None:
        return _SettingsEdit(file, parts, original)
    if stripped or not file.path.is_symlink():
        return _SettingsEdit(file, parts, stripped or None)
    # Deleting the target would leave a dead link.
    return _SettingsEdit(file, parts, _EMPTY_TEXTS.get(file.path.suffix, ""))


def _without(text: str, parts: Sequence[SettingsPart]) -> str:
    for part in reversed(parts):
        text = part.removed(text)
    return text


def _carry_out(edit: _SettingsEdit, command: Sequence[str] | None) -> None:
    path, first = edit.file.path, edit.parts[0]
    with settings_file.explained(path):
        is_done = first.set_through_agent(edit.file.text, edit.text or "")
        # Planned anew, since an agent's program that failed may have rewritten the file on its way.
        if not is_done and (fresh := _plan(edit.parts, command)):
            content = None if fresh.text is None else fresh.file.encode(fresh.text)
            settings_file.replace(fresh.file, content)
    if edit.text is None and isinstance(first, SkillFile):
        settings_file.remove_empty_folders(path, _SKILL_FOLDERS)
    if edit.scaffold:
        settings_file.keep_scaffold(path, edit.scaffold)
    elif command is None:
        settings_file.forget_scaffold(path)


def _change(edit: _SettingsEdit, part: SettingsPart) -> SettingsChange | None:
    old, new = part.own_lines(edit.file.text), part.own_lines(edit.text or "")
    if old == new:
        return None
    verb = "add" if not old else "update" if new else "remove"
    diff = [f"- {line}" for line in old if line not in new]
    diff += [f"+ {line}" for line in new if line not in old]
    return SettingsChange(part.path.as_posix(), f"{verb} {part.what}", "\n".join(diff))
