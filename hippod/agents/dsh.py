"""Connect DeepSeek Harness, and read its session logs."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import indent
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from hippod.agents.agent import HOOK_TIMEOUT, Agent
from hippod.agents.parts import SERVER_NAME, ServerEntry, SettingsPart, launch_settings
from hippod.agents.settings_file import ShapeError
from hippod.agents.turns import Record, TranscriptParser, moment, string, table, texts

BRIDGE_PACKAGE = "@deepseek-ai/dsh-hooks-claude-code"
BRIDGE_ID = "hippod-hooks"
_LOG_NAME = r"session(?:\.v(\d{1,6}))?\.jsonl(?:\.zstd)?"


class _HarnessParser(TranscriptParser):
    """Reads a session log."""

    markers = (b'"user/message"', b'"assistant/message"', b'"session"')

    @staticmethod
    def recognises(record: Record) -> bool:
        if record.get("type") == "session":
            return "createdAt" in record or "delegationDepth" in record
        return record.get("type") in ("user/message", "turn/start") and "data" in record

    def take(self, record: Record) -> None:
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
    name = re.fullmatch(_LOG_NAME, path.name)
    return int(name[1] or 0) if name else -1


def _is_typed(record: Record) -> bool:
    """Tell whether the user typed a message. One that replaces earlier ones is their summary."""
    source = table(table(record, "data"), "source")
    return source.get("kind") == "user" and table(record, "surfaceOp").get("op") != "replace"


def _other_parts() -> list[SettingsPart]:
    # a hook must not wait for PyYAML

    patch = DSH.home() / "cordis.patch.yml"
    return [PatchServer(patch), HookBridge(patch)]


DSH: Agent = Agent(
    name="dsh",
    title="DeepSeek Harness",
    program="dsh",
    folder=".dsh",
    folder_variable="DSH_HOME",
    has_own_skills=False,
    hook_file="hippod-hooks.json",  # it has no hook file of its own: its bridge is pointed at ours
    hook_events={"SessionStart": {"timeout": HOOK_TIMEOUT}, "Stop": {"timeout": HOOK_TIMEOUT}},
    other_parts=_other_parts,
    advice=["Restart DeepSeek Harness. It has to be release 0.1.5-rc.2 or later."],
    instructions=["AGENTS.md"],
    transcripts=["sessions/*/{id}/session*.jsonl", "sessions/*/{id}/session*.jsonl.zstd"],
    parser=_HarnessParser,
    current_transcript=_newest_generation,
)


_MCP_PACKAGE = "@deepseek-ai/dsh-mcp-client"
_EMPTY_LIST = "[]\n"
_DOCUMENT_END = r"(?m)^\.\.\.[ \t]*+$"


class PatchServer(ServerEntry):
    """hippod's MCP server, as a plugin row in `cordis.patch.yml`."""

    def entry(self, text: str) -> object:
        return _config_of(text, SERVER_NAME)

    def added(self, text: str, command: Sequence[str]) -> str:
        if self.argv(text) == [*command, "mcp"]:
            return text
        config = {"serverName": SERVER_NAME, "transport": "stdio", **launch_settings(command)}
        row = {"id": SERVER_NAME, "name": _MCP_PACKAGE, "config": config}
        return _with_row(self.removed(text), row)

    def removed(self, text: str) -> str:
        return _without_row(text, SERVER_NAME)


class HookBridge(SettingsPart):
    """The plugin that runs hippod's hook file. The harness ships it from release 0.1.5-rc.2 on."""

    what = "hook bridge"

    def added(self, text: str, command: Sequence[str]) -> str:
        config = {"configPath": str(DSH.hooks().path)}
        if config.items() <= (_config_of(text, BRIDGE_ID) or {}).items() and not _is_disabled(text):
            return text
        row = {"id": BRIDGE_ID, "name": BRIDGE_PACKAGE, "config": config}
        return _with_row(self.removed(text), row)

    def removed(self, text: str) -> str:
        return _without_row(text, BRIDGE_ID)

    def own_lines(self, text: str) -> list[str]:
        config = _config_of(text, BRIDGE_ID)
        if config is None:
            return []
        return [f"{BRIDGE_ID}: {config.get('configPath')}" + " (disabled)" * _is_disabled(text)]


def _is_disabled(text: str) -> bool:
    return any(_plain(_fields(row).get("disabled")) == "true" for _, row in _rows(text, BRIDGE_ID))


def _config_of(text: str, row_id: str) -> dict[str, Any] | None:
    """Return the strings and lists of strings in the `config` of the inserted row with this ID."""
    for _, row in _rows(text, row_id):
        return {key: _plain(node) for key, node in _fields(_fields(row).get("config")).items()}
    return None


def _with_row(text: str, row: dict[str, Any]) -> str:
    """Append a patch that inserts the row."""
    root = _root(text)
    block = yaml.safe_dump([{"insert": [row]}], sort_keys=False, allow_unicode=True, width=1 << 16)
    if root is not None and not root.value:
        after = text[root.end_mark.index :]
        text = text[: root.start_mark.index] + after.removeprefix("\n")
    elif root is not None:
        _require_block_style(root)
        block = indent(block, " " * root.start_mark.column)
    end = found.start() if (found := re.search(_DOCUMENT_END, text)) else len(text)
    gap = "\n" if text[:end] and not text[:end].endswith("\n") else ""
    return _checked(text[:end] + gap + block + text[end:])


def _without_row(text: str, row_id: str) -> str:
    """Take out the row, and its patch if that does nothing else."""
    for patch, row in _rows(text, row_id):
        rows = _fields(patch)["insert"]
        parent, node = (_root(text), patch) if len(rows.value) == 1 else (rows, row)
        _require_block_style(parent)
        start = text.rfind("\n", 0, text.rfind("-", 0, node.start_mark.index)) + 1
        end = text.find("\n", _last_index(node) - 1) + 1 or len(text)
        rest = text[:start] + text[end:]
        # The harness refuses a file that has comments and no list.
        return _checked(rest + _EMPTY_LIST if rest.strip() and _root(rest) is None else rest)
    return text


def _root(text: str) -> SequenceNode | None:
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise ShapeError(f"{f'line {mark.line + 1}' if mark else 'it'} is not valid YAML") from None
    if root is None or (isinstance(root, ScalarNode) and not root.value):
        return None
    if not isinstance(root, SequenceNode):
        raise ShapeError("it is not a list of patches")
    return root


def _checked(text: str) -> str:
    try:
        _root(text)
    except ShapeError:
        raise ShapeError("its layout cannot be kept") from None
    return text


def _require_block_style(node: Node | None) -> None:
    if getattr(node, "flow_style", False):
        raise ShapeError("its list is in [brackets] and not one `- item` a line")


def _fields(node: Node | None) -> dict[str, Node]:
    pairs = node.value if isinstance(node, MappingNode) else []
    return {key.value: value for key, value in pairs if isinstance(key, ScalarNode)}


def _items(node: Node | None) -> list[Node]:
    return list(node.value) if isinstance(node, SequenceNode) else []


def _plain(node: Node | None) -> str | list[str]:
    if isinstance(node, ScalarNode):
        return str(node.value)
    return [item.value for item in _items(node) if isinstance(item, ScalarNode)]


def _rows(text: str, row_id: str) -> Iterator[tuple[Node, Node]]:
    for patch in _items(_root(text)):
        for row in _items(_fields(patch).get("insert")):
            if _plain(_fields(row).get("id")) == row_id:
                yield patch, row


def _last_index(node: Node) -> int:
    """Find where a node's own text ends. A block's end mark lies past the comments after it."""
    if isinstance(node, ScalarNode) or getattr(node, "flow_style", False):
        return int(node.end_mark.index)
    return _last_index(node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1])
