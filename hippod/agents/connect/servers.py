"""hippod's MCP server in JSON settings (Claude Code, Cursor) and in TOML (Codex)."""

import re
import shlex
import tomllib
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import tomlkit

from hippod.agents.connect import json_text
from hippod.agents.connect.part import SERVER_NAME, Part, ShapeError

_JSON_KEYS = ("mcpServers", SERVER_NAME)
_TOML_TABLE = "mcp_servers"
# One of hippod's tables with the blank line before it. Comments after it belong to the next.
_TOML_BLOCK = rf"""(?mx)
    (?:^\n)? ^[ \t]*+ \[ {_TOML_TABLE}\.{SERVER_NAME} (?:\.[^\]\n]*+)? \] .*+\n?
    (?: (?:[ \t]*+(?:\#.*+)?\n)*+ [ \t]*+[^\s\[\#].*+\n? )*+
"""


class Server(Part):
    """An update sets `command` and `args`, and keeps what the user added, such as `env`."""

    what = "MCP server"

    @abstractmethod
    def entry(self, text: str) -> object:
        """The settings of the server called hippod, or None."""

    def argv(self, text: str) -> list[str]:
        entry = self.entry(text)
        if entry is None:
            return []
        if not isinstance(entry, dict) or "command" not in entry:
            raise ShapeError(f"its server `{SERVER_NAME}` has no command")
        arguments = entry.get("args")
        return [str(entry["command"]), *map(str, arguments if isinstance(arguments, list) else [])]

    def own_lines(self, text: str) -> list[str]:
        argv = self.argv(text)
        return [f"{SERVER_NAME}: {shlex.join(argv)}"] if argv else []

    def executables(self, text: str) -> list[str]:
        return self.argv(text)[:1]


def launch_settings(command: Sequence[str]) -> dict[str, Any]:
    return {"command": command[0], "args": [*command[1:], "mcp"]}


class JsonServer(Server):
    def entry(self, text: str) -> object:
        return json_text.get(text, _JSON_KEYS)

    def added(self, text: str, command: Sequence[str]) -> str:
        present, settings = self.argv(text), launch_settings(command)
        if not present:
            return json_text.put(text, _JSON_KEYS, {"type": "stdio", **settings})
        if present != [*command, "mcp"]:
            for key, value in settings.items():
                text = json_text.put(text, (*_JSON_KEYS, key), value)
        return text

    def removed(self, text: str) -> str:
        return json_text.delete(text, _JSON_KEYS) if self.argv(text) else text


class TomlServer(Server):
    """Whole tables are added and cut as text, since tomlkit would move or drop nearby comments."""

    def entry(self, text: str) -> object:
        return _split(text)[0]

    def added(self, text: str, command: Sequence[str]) -> str:
        present, settings = self.argv(text), launch_settings(command)
        if present == [*command, "mcp"]:
            return text
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        appended = f"{text}{gap}[{_TOML_TABLE}.{SERVER_NAME}]\n{tomlkit.dumps(settings)}"
        if not present and _keeps_the_rest(text, appended):
            return appended
        document: Any = tomlkit.parse(text)
        if not present:  # the servers are an inline table, to which no header can add
            document[_TOML_TABLE][SERVER_NAME] = tomlkit.inline_table()
        document[_TOML_TABLE][SERVER_NAME].update(settings)
        return _checked(text, document.as_string())

    def removed(self, text: str) -> str:
        if not self.argv(text):
            return text
        cut = re.sub(_TOML_BLOCK, "", text)
        if _keeps_the_rest(text, cut) and not self.argv(cut):
            return cut
        document: Any = tomlkit.parse(text)
        del document[_TOML_TABLE][SERVER_NAME]
        return _checked(text, document.as_string())


def _split(text: str) -> tuple[object, dict[str, Any]]:
    """hippod's entry, and all other settings."""
    try:
        settings = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at (line \d+)", str(error))
        raise ShapeError(f"{line[1] if line else 'its end'} is not valid TOML") from None
    servers = settings.setdefault(_TOML_TABLE, {})
    if not isinstance(servers, dict):
        raise ShapeError(f"`{_TOML_TABLE}` is not a table")
    return servers.pop(SERVER_NAME, None), settings


def _keeps_the_rest(before: str, after: str) -> bool:
    try:
        return _split(after)[1] == _split(before)[1]
    except ShapeError:
        return False


def _checked(before: str, after: str) -> str:
    if not _keeps_the_rest(before, after):
        raise ShapeError(f"the layout of `{_TOML_TABLE}` cannot be kept")
    return after
