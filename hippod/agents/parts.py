"""Define the parts that most agents' settings get: hippod's hooks, its MCP server and its skill."""

import json
import os
import re
import shlex
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from hippod.agents import json_text
from hippod.agents.agent import Agent, SettingsPart, ShapeError
from hippod.agents.json_text import Keys
from hippod.base import system

SERVER_NAME = "hippod"
_SERVER_KEYS = ("mcpServers", SERVER_NAME)
_EMPTY_GROUP: dict[str, list[object]] = {"hooks": []}
_IDLE_HANDLER = {"type": "command", "command": "exit 0"}
_SKILL_SOURCE = Path(__file__).parent / "SKILL.md"
_SKILL_SIGNATURE = "<!-- Installed by `hippod connect`"

_QUOTES = "'‘’‚‛"  # PowerShell takes each of these for a single quote
# PowerShell would split an unquoted word such as `-a.b`, and turn `1kb` into a number.
_PLAIN = r"--?[a-z]+|[A-Za-z][\w./:=-]*"
_WORD = rf'[{_QUOTES}]((?:[^{_QUOTES}]|[{_QUOTES}]{{2}})*)[{_QUOTES}]|"([^"]*)"|(\S+)'


class HookList(SettingsPart):
    """This part is hippod's hooks in an agent's JSON file, one for each of its events."""

    what = "hooks"

    def __init__(self, agent: Agent, home: Path | None = None) -> None:
        super().__init__((home or agent.home()) / agent.hook_file)
        self._agent = agent
        in_powershell = system.IS_WINDOWS and agent.uses_powershell
        self._join = join_for_powershell if in_powershell else shlex.join
        self._split = split_for_powershell if in_powershell else shlex.split

    def added(self, text: str, command: Sequence[str]) -> str:
        """Return the file's text with hippod's hooks in it."""
        argv = [*command, "hook", self._agent.name]
        for event in self._agent.hook_events:
            text = self._with_handler(text, event, argv)
        return text

    def removed(self, text: str) -> str:
        """Return the file's text without hippod's hooks."""
        ours = self._ours(text)
        for keys in reversed(ours):
            text = self._without_handler(text, keys)
        is_emptied = ours and json_text.get(text, ()) == self._agent.hook_file_fields
        return "" if is_emptied else text

    def own_lines(self, text: str) -> list[str]:
        """Return the lines that show hippod's hooks to the user."""
        return [f"{keys[1]}: {self._join(argv)}" for keys, argv in self._ours(text).items()]

    def commands(self, text: str) -> list[list[str]]:
        """Return the command lines of hippod's hooks."""
        return list(self._ours(text).values())

    def installed(self) -> dict[str, list[str]]:
        """Return the command of hippod's hook by event, or nothing if the file cannot be read."""
        try:
            ours = self._ours(self.path.read_text("utf-8-sig") if self.path.is_file() else "")
        except (OSError, ValueError, RecursionError):
            return {}
        return {str(keys[1]): argv for keys, argv in ours.items()}

    def _ours(self, text: str, wanted: list[str] | None = None) -> dict[Keys, list[str]]:
        """Return the commands of the handlers that run hippod or `wanted`, by their keys."""
        ours = {}
        for keys, handler in _handlers(text):
            argv = self._argv_of(handler)
            if argv == wanted or _is_hippod_hook(argv, self._agent.name):
                ours[keys] = argv
        return ours

    def _argv_of(self, handler: object) -> list[str]:
        """Return the words of a handler's command; none if it has no readable command."""
        if not isinstance(handler, dict) or not isinstance(handler.get("command"), str):
            return []
        if isinstance(handler.get("args"), list):
            return [handler["command"], *map(str, handler["args"])]
        try:
            return self._split(handler["command"])
        except ValueError:
            return []

    def _with_handler(self, text: str, event: str, argv: list[str]) -> str:
        """Give an event exactly one handler of hippod's, which runs `argv`."""
        ours = self._ours(text, argv)
        old = [keys for keys in ours if keys[1] == event]
        if len(old) == 1 and ours[old[0]] == argv:
            return text
        if len(old) == 1 and "args" not in json_text.get(text, old[0]):
            return json_text.put(text, (*old[0], "command"), self._join(argv))
        for keys in reversed(old):
            text = self._without_handler(text, keys)
        return self._with_new_handler(text, event, argv)

    def _with_new_handler(self, text: str, event: str, argv: list[str]) -> str:
        for name, value in self._agent.hook_file_fields.items():
            if json_text.get(text, (name,)) is None:
                text = json_text.put(text, (name,), value)
        keys = ("hooks", event)
        handler = {"command": self._join(argv), **self._agent.hook_events[event]}
        if not self._agent.groups_hooks:
            return json_text.append(text, keys, handler)
        handlers, groups = [{"type": "command", **handler}], json_text.get(text, keys)
        if self._agent.trusts_by_place and isinstance(groups, list) and _EMPTY_GROUP in groups:
            return json_text.put(text, (*keys, groups.index(_EMPTY_GROUP), "hooks"), handlers)
        return json_text.append(text, keys, {"hooks": handlers})

    def _without_handler(self, text: str, keys: Keys) -> str:
        """Take a handler out. A group goes with its last handler, matcher and all.

        If later hooks have to keep their places, something that does nothing stays behind.
        """
        siblings, groups = json_text.get(text, keys[:-1]), json_text.get(text, keys[:2])
        if self._agent.trusts_by_place and keys[-1] != len(siblings) - 1:
            return json_text.put(text, keys, _IDLE_HANDLER)
        if len(siblings) > 1:
            return json_text.delete(text, keys)
        if self._agent.trusts_by_place and keys[2] != len(groups) - 1:
            return json_text.put(text, keys[:3], _EMPTY_GROUP)
        return json_text.delete(text, keys[:3])


def _handlers(text: str) -> Iterator[tuple[Keys, object]]:
    """Yield each handler of a hook file with its keys, whether it stands in a group or alone."""
    events = json_text.get(text, ("hooks",))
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


def _is_hippod_hook(argv: list[str], agent: str) -> bool:
    """Tell whether this is `hippod ... hook AGENT` or `python -m hippod ... hook AGENT`."""
    if argv[-2:] != ["hook", agent]:
        return False
    module = argv[argv.index("-m") + 1] if "-m" in argv else ""
    return os.path.basename(argv[0]).startswith("hippod") or module.split(".")[0] == "hippod"


def join_for_powershell(argv: Sequence[str]) -> str:
    """Join words into a command line. One that needs no quotes runs in every other shell too."""
    words = []
    for word in argv:
        doubled = re.sub(f"[{_QUOTES}]", r"\g<0>\g<0>", word)
        words.append(word if re.fullmatch(_PLAIN, word) else f"'{doubled}'")
    # Without the call operator, a quoted program is only a text.
    return " ".join(words if words[0] == argv[0] else ["&", *words])


def split_for_powershell(line: str) -> list[str]:
    """Split a PowerShell command line into its words."""
    words = []
    for in_single, in_double, plain in re.findall(_WORD, line.strip().removeprefix("&")):
        words.append(re.sub(f"[{_QUOTES}](.)", r"\1", in_single) or in_double or plain)
    return words


class ServerEntry(SettingsPart):
    """This part is hippod's MCP server. Each file format has a subclass.

    An update sets `command` and `args`, and keeps the rest, such as `env`. `defaults` are further
    settings of the server. One that the user has changed stays as it is.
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
        """Return the lines that show the server to the user."""
        argv = self.argv(text)
        further = [f"{key}: {json.dumps(value)}" for key, value in self._defaults_in(text).items()]
        return [f"{SERVER_NAME}: {shlex.join(argv)}", *further] if argv else []

    def commands(self, text: str) -> list[list[str]]:
        """Return the command lines of the server."""
        argv = self.argv(text)
        return [argv] if argv else []

    def _defaults_in(self, text: str) -> dict[str, object]:
        entry = self.entry(text)
        held = entry if isinstance(entry, dict) else {}
        return {key: held[key] for key in self._defaults if key in held}


def launch_settings(command: Sequence[str]) -> dict[str, Any]:
    """Return the settings that start hippod's MCP server."""
    return {"command": command[0], "args": [*command[1:], "mcp"]}


class JsonServer(ServerEntry):
    """This part is hippod's MCP server under `mcpServers` in a JSON file."""

    def entry(self, text: str) -> object:
        """Return the server's settings as the file has them."""
        return json_text.get(text, _SERVER_KEYS)

    def added(self, text: str, command: Sequence[str]) -> str:
        """Return the file's text with the server in it."""
        settings = self.to_set(text, command)
        if not self.argv(text):
            return json_text.put(text, _SERVER_KEYS, settings)
        for key, value in settings.items():
            text = json_text.put(text, (*_SERVER_KEYS, key), value)
        return text

    def removed(self, text: str) -> str:
        """Return the file's text without the server."""
        return json_text.delete(text, _SERVER_KEYS) if self.argv(text) else text


class SkillFile(SettingsPart):
    """This part is hippod's skill. A file without hippod's signature is left alone."""

    what = "skill"

    def added(self, text: str, command: Sequence[str]) -> str:
        """Return the file's text with the skill in it."""
        return text if is_foreign_skill(text) else _SKILL_SOURCE.read_text(encoding="utf-8")

    def removed(self, text: str) -> str:
        """Return the file's text without the skill."""
        return "" if _SKILL_SIGNATURE in text else text

    def own_lines(self, text: str) -> list[str]:
        """Return the lines that show the skill to the user."""
        return text.splitlines() if _SKILL_SIGNATURE in text else []


def is_foreign_skill(text: str) -> bool:
    """Tell whether somebody else's skill stands where hippod's belongs."""
    return text != "" and _SKILL_SIGNATURE not in text
