"""Add hippod's hooks, MCP server and skill to the text of a settings file, or take them out."""

import json
import os
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from hippod.agents import settings_file
from hippod.agents.settings_file import Keys, ShapeError

_QUOTES = "'‘’‚‛"  # PowerShell takes each of these for a single quote
# PowerShell would split an unquoted word such as `-a.b`, and turn `1kb` into a number.
_PLAIN = r"--?[a-z]+|[A-Za-z][\w./:=-]*"
_WORD = rf'[{_QUOTES}]((?:[^{_QUOTES}]|[{_QUOTES}]{{2}})*)[{_QUOTES}]|"([^"]*)"|(\S+)'


class Shell(Struct, frozen=True):
    """A shell joins words into a command line. Its `split` may raise ValueError."""

    join: Callable[[Sequence[str]], str]
    split: Callable[[str], list[str]]


def _join_for_powershell(argv: Sequence[str]) -> str:
    """Quote only what needs it, since a line without quotes runs in every other shell too."""
    words = []
    for word in argv:
        doubled = re.sub(f"[{_QUOTES}]", r"\g<0>\g<0>", word)
        words.append(word if re.fullmatch(_PLAIN, word) else f"'{doubled}'")
    # Without the call operator, a quoted program is only a text.
    return " ".join(words if words[0] == argv[0] else ["&", *words])


def _split_for_powershell(line: str) -> list[str]:
    found = re.findall(_WORD, line.strip().removeprefix("&"))
    return [
        re.sub(f"[{_QUOTES}](.)", r"\1", single) or double or plain
        for single, double, plain in found
    ]


SH = Shell(shlex.join, shlex.split)
POWERSHELL = Shell(_join_for_powershell, _split_for_powershell)


SERVER_NAME = "hippod"
_SERVER_KEYS = ("mcpServers", SERVER_NAME)
_EMPTY_GROUP: dict[str, list[object]] = {"hooks": []}
_IDLE_HANDLER = {"type": "command", "command": "exit 0"}
_SKILL_SOURCE = Path(__file__).parent / "SKILL.md"
_SKILL_SIGNATURE = "<!-- Installed by `hippod connect`"


class SettingsPart(ABC):
    """One thing that hippod adds to one settings file. A missing file has the empty text."""

    what: str

    def __init__(self, path: Path) -> None:
        self.path = path

    @abstractmethod
    def added(self, text: str, command: Sequence[str]) -> str:
        """Return the text with hippod's entry up to date. `command` starts hippod."""

    @abstractmethod
    def removed(self, text: str) -> str:
        """Return the text without hippod's entry."""

    @abstractmethod
    def own_lines(self, text: str) -> list[str]:
        """Return hippod's entry for display, without anything that somebody else added to it."""

    def commands(self, text: str) -> list[list[str]]:
        """Return the words of each command that hippod's entry runs."""
        return []

    def set_through_agent(self, before: str, after: str) -> bool:
        """Let the agent's own program make the change. Return False if hippod has to make it."""
        return False


class HookList(SettingsPart):
    """hippod's hooks in a JSON file. `Agent` explains the arguments."""

    what = "hooks"

    def __init__(
        self,
        path: Path,
        agent: str,
        events: Mapping[str, Mapping[str, object]],
        is_grouped: bool,
        file_fields: Mapping[str, object],
        keeps_places: bool,
        shell: Shell,
    ) -> None:
        super().__init__(path)
        self._agent = agent
        self._events = events
        self._is_grouped = is_grouped
        self._file_fields = file_fields
        self._keeps_places = keeps_places
        self._shell = shell

    def added(self, text: str, command: Sequence[str]) -> str:
        argv = [*command, "hook", self._agent]
        for event in self._events:
            present = [words for keys, words in self._ours(text, argv) if keys[1] == event]
            if present != [argv]:
                text = self._with_handler(text, event, argv)
        return text

    def removed(self, text: str) -> str:
        ours = self._ours(text)
        for keys, _ in reversed(ours):
            text = self._without_handler(text, keys)
        return "" if ours and settings_file.get(text, ()) == self._file_fields else text

    def own_lines(self, text: str) -> list[str]:
        return [f"{keys[1]}: {self._shell.join(argv)}" for keys, argv in self._ours(text)]

    def commands(self, text: str) -> list[list[str]]:
        return [argv for _, argv in self._ours(text)]

    def installed(self) -> dict[str, list[str]]:
        """Return the command of hippod's hook by event, or nothing if the file cannot be read."""
        try:
            ours = self._ours(settings_file.read(self.path).text)
        except (OSError, ValueError, RecursionError):
            return {}
        return {str(keys[1]): argv for keys, argv in ours}

    def _ours(self, text: str, wanted: list[str] | None = None) -> list[tuple[Keys, list[str]]]:
        ours = []
        for keys, handler in _handlers(text):
            argv = _argv_of(handler, self._shell)
            if argv == wanted or _is_hippod_hook(argv, self._agent):
                ours.append((keys, argv))
        return ours

    def _with_handler(self, text: str, event: str, argv: list[str]) -> str:
        old = [keys for keys, _ in self._ours(text, argv) if keys[1] == event]
        if len(old) == 1 and "args" not in settings_file.get(text, old[0]):
            return settings_file.put(text, (*old[0], "command"), self._shell.join(argv))
        for keys in reversed(old):
            text = self._without_handler(text, keys)
        for name, value in self._file_fields.items():
            if settings_file.get(text, (name,)) is None:
                text = settings_file.put(text, (name,), value)
        handler = {"command": self._shell.join(argv), **self._events[event]}
        entry = {"hooks": [{"type": "command", **handler}]} if self._is_grouped else handler
        entries = settings_file.get(text, ("hooks", event))
        if self._keeps_places and isinstance(entries, list) and _EMPTY_GROUP in entries:
            place = ("hooks", event, entries.index(_EMPTY_GROUP), "hooks")
            return settings_file.put(text, place, entry["hooks"])
        return settings_file.append(text, ("hooks", event), entry)

    def _without_handler(self, text: str, keys: Keys) -> str:
        """Take a handler out. A group goes with its last handler, matcher and all.

        If later hooks have to keep their places, something that does nothing stays behind.
        """
        siblings, groups = settings_file.get(text, keys[:-1]), settings_file.get(text, keys[:2])
        if self._keeps_places and keys[-1] != len(siblings) - 1:
            return settings_file.put(text, keys, _IDLE_HANDLER)
        if len(siblings) > 1:
            return settings_file.delete(text, keys)
        if self._keeps_places and keys[2] != len(groups) - 1:
            return settings_file.put(text, keys[:3], _EMPTY_GROUP)
        return settings_file.delete(text, keys[:3])


def _handlers(text: str) -> Iterator[tuple[Keys, object]]:
    events = settings_file.get(text, ("hooks",))
    if not isinstance(events, dict | None):
        raise ShapeError("`hooks` is not an object")
    for event, entries in (events or {}).items():
        for index, entry in enumerate(entries if isinstance(entries, list) else []):
            group = entry.get("hooks") if isinstance(entry, dict) else None
            if isinstance(group, list):
                for place, handler in enumerate(group):
                    yield ("hooks", event, index, "hooks", place), handler
            else:
                yield ("hooks", event, index), entry


def _argv_of(handler: object, shell: Shell) -> list[str]:
    """Return the words of a hook handler's command; none if it has no readable command."""
    if not isinstance(handler, dict) or not isinstance(handler.get("command"), str):
        return []
    if isinstance(handler.get("args"), list):
        return [handler["command"], *map(str, handler["args"])]
    try:
        return shell.split(handler["command"])
    except ValueError:
        return []


def _is_hippod_hook(argv: list[str], agent: str) -> bool:
    """Tell whether this is `hippod ... hook AGENT` or `python -m hippod ... hook AGENT`."""
    if argv[-2:] != ["hook", agent]:
        return False
    module = argv[argv.index("-m") + 1] if "-m" in argv else ""
    return os.path.basename(argv[0]).startswith("hippod") or module.split(".")[0] == "hippod"


class ServerEntry(SettingsPart):
    """hippod's MCP server. An update sets `command` and `args`, and keeps the rest, as `env`.

    `defaults` are further settings of the server. One that the user has changed stays as it is.
    """

    what = "MCP server"

    def __init__(self, path: Path, defaults: Mapping[str, object] | None = None) -> None:
        super().__init__(path)
        self._defaults = defaults or {}

    @abstractmethod
    def entry(self, text: str) -> object:
        """Return the settings of the server called hippod, or None."""

    def argv(self, text: str) -> list[str]:
        """Return the words of the server's command; none if there is no such server."""
        entry = self.entry(text)
        if entry is None:
            return []
        if not isinstance(entry, dict) or "command" not in entry:
            raise ShapeError(f"its server `{SERVER_NAME}` has no command")
        arguments = entry.get("args")
        return [str(entry["command"]), *map(str, arguments if isinstance(arguments, list) else [])]

    def to_set(self, text: str, command: Sequence[str]) -> dict[str, Any]:
        """Return the settings that the entry lacks, or that start another hippod."""
        launch = {} if self.argv(text) == [*command, "mcp"] else launch_settings(command)
        present = self._defaults_in(text)
        return launch | {key: value for key, value in self._defaults.items() if key not in present}

    def own_lines(self, text: str) -> list[str]:
        argv = self.argv(text)
        further = [f"{key}: {json.dumps(value)}" for key, value in self._defaults_in(text).items()]
        return [f"{SERVER_NAME}: {shlex.join(argv)}", *further] if argv else []

    def _defaults_in(self, text: str) -> dict[str, object]:
        entry = self.entry(text)
        held = entry if isinstance(entry, dict) else {}
        return {key: held[key] for key in self._defaults if key in held}

    def commands(self, text: str) -> list[list[str]]:
        argv = self.argv(text)
        return [argv] if argv else []


def launch_settings(command: Sequence[str]) -> dict[str, Any]:
    """Return the settings that start hippod's MCP server."""
    return {"command": command[0], "args": [*command[1:], "mcp"]}


class JsonServer(ServerEntry):
    """hippod's MCP server under `mcpServers` in a JSON file."""

    def entry(self, text: str) -> object:
        return settings_file.get(text, _SERVER_KEYS)

    def added(self, text: str, command: Sequence[str]) -> str:
        settings = self.to_set(text, command)
        if not self.argv(text):
            return settings_file.put(text, _SERVER_KEYS, settings)
        for key, value in settings.items():
            text = settings_file.put(text, (*_SERVER_KEYS, key), value)
        return text

    def removed(self, text: str) -> str:
        return settings_file.delete(text, _SERVER_KEYS) if self.argv(text) else text


class SkillFile(SettingsPart):
    """hippod's skill. A file without hippod's signature is somebody else's, and is left alone."""

    what = "skill"

    def added(self, text: str, command: Sequence[str]) -> str:
        return text if is_foreign_skill(text) else _SKILL_SOURCE.read_text(encoding="utf-8")

    def removed(self, text: str) -> str:
        return "" if _SKILL_SIGNATURE in text else text

    def own_lines(self, text: str) -> list[str]:
        return text.splitlines() if _SKILL_SIGNATURE in text else []


def is_foreign_skill(text: str) -> bool:
    """Tell whether somebody else's skill stands where hippod's belongs."""
    return text != "" and _SKILL_SIGNATURE not in text
