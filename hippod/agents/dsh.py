"""Connect DeepSeek Harness, and read its session logs.

Its settings are a YAML list of patches, and a patch inserts rows that each load a plugin. hippod
adds two rows. They are added and cut as text, so that comments and custom tags survive.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from textwrap import indent
from typing import Any

from hippod.agents.agent import HOOK_TIMEOUT, Agent, SettingsPart, ShapeError
from hippod.agents.parts import SERVER_NAME, ServerEntry, launch_settings
from hippod.agents.turns import Record, TranscriptParser, moment, string, table, texts

_YamlNode = Any  # of PyYAML, which is imported late: a hook must not wait for it

_LOG_NAME = r"session(?:\.v(\d{1,6}))?\.jsonl(?:\.zstd)?"
_HOOK_FILE = "hippod-hooks.json"  # it has no hook file of its own: its bridge is pointed at ours
_BRIDGE_ID = "hippod-hooks"
_BRIDGE_PACKAGE = "@deepseek-ai/dsh-hooks-claude-code"
_MCP_PACKAGE = "@deepseek-ai/dsh-mcp-client"
_DOCUMENT_END = r"(?m)^\.\.\.[ \t]*+$"


class _HarnessParser(TranscriptParser):
    """This parser reads a session log of the harness."""

    @staticmethod
    def recognises(record: Record) -> bool:
        """Tell whether the harness wrote this record."""
        if record.get("type") == "session":
            return "createdAt" in record or "delegationDepth" in record
        return record.get("type") in ("user/message", "turn/start") and "data" in record

    def take(self, record: Record) -> None:
        """Take what one record says about the session or its turns."""
        kind, data = record.get("type"), table(record, "data")
        if kind == "session":
            self.identify(string(record, "id"), string(record, "cwd"))
            self.conversation.delegated = bool(record.get("delegationDepth"))
        elif kind == "user/message" and _is_typed(record):
            number = self.count_message()
            key = string(data, "id") or f"{self.conversation.session}:{number}"
            self.add_turn(key, texts(data.get("content")), moment(record.get("time")))
        elif kind == "assistant/message":
            self.add_reply(texts(table(data, "message").get("content")))


def _newest_generation(path: Path) -> Path:
    """Return the log that supersedes `path`, or `path`. An upgrade leaves the old log behind."""
    if _generation(path) < 0:
        return path
    return max([path, *path.parent.glob("session*")], key=_generation)


def _generation(path: Path) -> int:
    """Return the version in a log's name, or -1 for any other file."""
    name = re.fullmatch(_LOG_NAME, path.name)
    return int(name[1] or 0) if name else -1


def _is_typed(record: Record) -> bool:
    """Tell whether the user typed a message. One that replaces earlier ones is their summary."""
    source = table(table(record, "data"), "source")
    return source.get("kind") == "user" and table(record, "surfaceOp").get("op") != "replace"


class _PatchServer(ServerEntry):
    """This part is hippod's MCP server, as a row in `cordis.patch.yml`."""

    def entry(self, text: str) -> object:
        """Return the server's settings as the file has them."""
        return _config_of(text, SERVER_NAME)

    def added(self, text: str, command: Sequence[str]) -> str:
        """Return the file's text with the server's row in it."""
        if not self.to_set(text, command):
            return text
        config = {"serverName": SERVER_NAME, "transport": "stdio", **launch_settings(command)}
        row = {"id": SERVER_NAME, "name": _MCP_PACKAGE, "config": config}
        return _with_row(self.removed(text), row)

    def removed(self, text: str) -> str:
        """Return the file's text without the server's row."""
        return _without_row(text, SERVER_NAME)


class _HookBridge(SettingsPart):
    """This part is the plugin that runs hippod's hook file. The first release left it disabled."""

    what = "hook bridge"

    def added(self, text: str, command: Sequence[str]) -> str:
        """Return the file's text with the plugin's row in it."""
        hook_file = str(self.path.with_name(_HOOK_FILE))
        if self.own_lines(text) == [f"{_BRIDGE_ID}: {hook_file}"]:
            return text
        row = {"id": _BRIDGE_ID, "name": _BRIDGE_PACKAGE, "config": {"configPath": hook_file}}
        return _with_row(self.removed(text), row)

    def removed(self, text: str) -> str:
        """Return the file's text without the plugin's row."""
        return _without_row(text, _BRIDGE_ID)

    def own_lines(self, text: str) -> list[str]:
        """Return the lines that show the plugin's row to the user."""
        _, row = _find_row(text, _BRIDGE_ID)
        if row is None:
            return []
        hook_file = _plain(_fields(_fields(row).get("config")).get("configPath"))
        is_disabled = _plain(_fields(row).get("disabled")) == "true"
        return [f"{_BRIDGE_ID}: {hook_file}" + (" (disabled)" if is_disabled else "")]


def _config_of(text: str, row_id: str) -> dict[str, Any] | None:
    """Return the strings and lists of strings in the `config` of the row with this ID."""
    _, row = _find_row(text, row_id)
    if row is None:
        return None
    return {key: _plain(node) for key, node in _fields(_fields(row).get("config")).items()}


def _with_row(text: str, row: dict[str, Any]) -> str:
    """Append a patch that inserts the row."""
    import yaml

    root = _root(text)
    block = yaml.safe_dump([{"insert": [row]}], sort_keys=False, allow_unicode=True, width=1 << 16)
    if root is not None and not root.value:  # `[]` has to go
        after = text[root.end_mark.index :]
        text = text[: root.start_mark.index] + after.removeprefix("\n")
    elif root is not None:
        _require_block_style(root)
        block = indent(block, " " * root.start_mark.column)
    document_end = re.search(_DOCUMENT_END, text)
    end = document_end.start() if document_end else len(text)
    gap = "\n" if text[:end] and not text[:end].endswith("\n") else ""
    return _checked(text[:end] + gap + block + text[end:])


def _without_row(text: str, row_id: str) -> str:
    """Take out the row, and its patch if that does nothing else."""
    patch, row = _find_row(text, row_id)
    if row is None:
        return text
    rows = _fields(patch)["insert"]
    parent, node = (_root(text), patch) if len(rows.value) == 1 else (rows, row)
    _require_block_style(parent)
    start = text.rfind("\n", 0, text.rfind("-", 0, node.start_mark.index)) + 1
    end = text.find("\n", _last_index(node) - 1) + 1 or len(text)
    rest = text[:start] + text[end:]
    # The harness refuses a file that has comments and no list.
    return _checked(rest + "[]\n" if rest.strip() and _root(rest) is None else rest)


def _find_row(text: str, row_id: str) -> tuple[_YamlNode, _YamlNode]:
    """Return the patch that inserts the row with this ID, and that row; or None for both."""
    for patch in _items(_root(text)):
        for row in _items(_fields(patch).get("insert")):
            if _plain(_fields(row).get("id")) == row_id:
                return patch, row
    return None, None


def _root(text: str) -> _YamlNode:
    """Parse the list of patches. Return None for a text that has only comments."""
    import yaml

    try:
        root: _YamlNode = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise ShapeError(f"{f'line {mark.line + 1}' if mark else 'it'} is not valid YAML") from None
    if root is None or root.value == "":
        return None
    if root.id != "sequence":
        raise ShapeError("it is not a list of patches")
    return root


def _checked(text: str) -> str:
    """Return an edited text, unless the edit has broken it."""
    try:
        _root(text)
    except ShapeError:
        raise ShapeError("its layout cannot be kept") from None
    return text


def _require_block_style(node: _YamlNode) -> None:
    if node.flow_style:
        raise ShapeError("its list is in [brackets] and not one `- item` a line")


def _fields(node: _YamlNode) -> dict[str, _YamlNode]:
    pairs = node.value if node and node.id == "mapping" else []
    return {key.value: value for key, value in pairs if key.id == "scalar"}


def _items(node: _YamlNode) -> list[_YamlNode]:
    return list(node.value) if node and node.id == "sequence" else []


def _plain(node: _YamlNode) -> str | list[str]:
    if node and node.id == "scalar":
        return str(node.value)
    return [item.value for item in _items(node) if item.id == "scalar"]


def _last_index(node: _YamlNode) -> int:
    """Find where a node's own text ends. A block's end mark lies past the comments after it."""
    if node.id == "scalar" or node.flow_style:
        return int(node.end_mark.index)
    return _last_index(node.value[-1][1] if node.id == "mapping" else node.value[-1])


def _other_parts(home: Path) -> list[SettingsPart]:
    return [_PatchServer(home / "cordis.patch.yml"), _HookBridge(home / "cordis.patch.yml")]


DSH = Agent(
    name="dsh",
    title="DeepSeek Harness",
    program="dsh",
    folder=".dsh",
    folder_variable="DSH_HOME",
    has_own_skills=False,
    hook_file=_HOOK_FILE,
    hook_events={"SessionStart": {"timeout": HOOK_TIMEOUT}, "Stop": {"timeout": HOOK_TIMEOUT}},
    other_parts=_other_parts,
    advice=["Restart DeepSeek Harness. It has to be release 0.1.5-rc.2 or later."],
    starts_server_in_place=False,  # one server answers the conversations of all folders
    instructions=["AGENTS.md"],
    transcripts=["sessions/*/{id}/session*.jsonl", "sessions/*/{id}/session*.jsonl.zstd"],
    parser=_HarnessParser,
    current_transcript=_newest_generation,
)
