"""Connect Codex CLI, and read its rollouts."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hippod.agents.agent import (
    END_TIMEOUT,
    HOOK_TIMEOUT,
    PROMPT_TIMEOUT,
    Agent,
    SettingsPart,
    ShapeError,
)
from hippod.agents.parts import SERVER_NAME, ServerEntry
from hippod.agents.turns import (
    Conversation,
    LeftOut,
    Record,
    TranscriptParser,
    moment,
    string,
    table,
    texts,
)

# Tokens. Past its default of 2,500, which a Chinese brief exceeds, Codex moves context to a file.
_CONTEXT_LIMIT = 8000
_TOML_TABLE = "mcp_servers"
# One of hippod's tables with the blank line before it. Comments after it belong to the next.
_TOML_BLOCK = rf"""(?mx)
    (?:^\n)? ^[ \t]*+ \[ {_TOML_TABLE}\.{SERVER_NAME} (?:\.[^\]\n]*+)? \] .*+\n?
    (?: (?:[ \t]*+(?:\#.*+)?\n)*+ [ \t]*+[^\s\[\#].*+\n? )*+
"""
_RECORD_TYPES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
_CALL_TYPES = ("function_call", "custom_tool_call", "local_shell_call", "tool_call")
# Shorter item IDs are counters, which start again in every session.
_UUID_LENGTH = 32
# `codex exec`, and Codex as another program's MCP tool.
_SCRIPT_SOURCES = ("exec", "mcp")


class _CodexParser(TranscriptParser):
    """This parser reads a rollout, which is what Codex calls a transcript.

    A prompt is recorded twice: as an event, and among the items sent to the model, where injected
    text looks the same. The items are used only as long as a rollout has no such event.

    Its notes are `origin`, the session from which this one was forked; `turn`, the ID of the turn
    that is running; and `event` and `length`, the kind and the size of the last prompt's event.
    """

    def __init__(self, conversation: Conversation, path: str) -> None:
        super().__init__(conversation, path)
        self._notes = conversation.notes
        self._unanswered: Record | None = None

    @staticmethod
    def recognises(record: Record) -> bool:
        """Tell whether Codex wrote this record."""
        return record.get("type") in _RECORD_TYPES and "payload" in record

    def take(self, record: Record) -> None:
        """Take what one record says about the session or its turns."""
        kind, payload = record.get("type"), table(record, "payload")
        if kind == "session_meta":
            self._take_header(payload)
        elif kind == "event_msg":
            self._take_event(record, payload)
        elif kind == "response_item":
            self._take_item(record, payload)

    def _take_header(self, header: Record) -> None:
        """Take in a header. A fork has its own first, then those of its ancestors."""
        if self.conversation.session is None:
            sources = [*table(header, "source"), header.get("source"), header.get("thread_source")]
            self.conversation.delegated = "subagent" in sources or "internal" in sources
            self.conversation.scripted = header.get("source") in _SCRIPT_SOURCES
        self.identify(string(header, "id"), string(header, "cwd"))
        self._notes["origin"] = string(header, "forked_from_id") or string(header, "id")

    def _take_event(self, record: Record, event: Record) -> None:
        kind, item = string(event, "type"), table(event, "item")
        if kind in ("task_started", "turn_started"):
            self._notes["turn"] = string(event, "turn_id")
        elif kind in ("task_complete", "turn_complete", "turn_aborted"):
            self._notes["turn"] = ""
        elif kind == "user_message" and event.get("kind") in (None, "plain"):
            self._take_prompt(record, kind, texts(event.get("message")), "")
        elif kind == "item_completed" and item.get("type") == "UserMessage":
            self._take_prompt(record, kind, texts(item.get("content")), string(item, "id"))
        elif kind == "agent_message":
            self.add_reply(texts(event.get("message")))
        elif kind == "item_completed" and item.get("type") == "AgentMessage":
            self.add_reply(texts(item.get("content")))
        elif kind == "thread_rolled_back":
            self._roll_back(event.get("num_turns"))

    def _take_prompt(self, record: Record, kind: str, parts: list[str], item_id: str) -> None:
        length = str(sum(map(len, parts)))
        if kind != self._notes.get("event") and length == self._notes.get("length"):
            return  # one prompt in both the old and the new kind of event
        self._notes.update(event=kind, length=length)
        key = self._next_key(record)
        key = item_id if len(item_id) >= _UUID_LENGTH else key
        self.add_turn(key, parts, moment(record.get("timestamp")))

    def _take_item(self, record: Record, item: Record) -> None:
        if item.get("role") == "user":
            self._unanswered = record  # injected messages come first, the prompt last
        elif item.get("role") == "assistant" or item.get("type") in _CALL_TYPES:
            self._take_answered()
        if item.get("role") == "assistant":
            self.add_reply(texts(item.get("content")))

    def _take_answered(self) -> None:
        """Take the item as the prompt: once the model has answered, no event is on its way."""
        record, self._unanswered = self._unanswered, None
        if record and "event" not in self._notes:
            parts = texts(table(record, "payload").get("content"))
            self.add_turn(self._next_key(record), parts, moment(record.get("timestamp")))

    def _roll_back(self, count: object) -> None:
        """Take back the last `count` turns that still stand."""
        if isinstance(count, int) and count > 0:
            lines = [t.line for t in self.turns.values() if t.left_out is not LeftOut.REWOUND]
            self.rewind(min(lines[-count:], default=self.line))

    def _next_key(self, record: Record) -> str:
        """Make a prompt's key. A fork may give replayed turns new times, but keeps their IDs."""
        turn = string(table(record, "payload"), "turn_id") or self._notes.get("turn")
        when = turn or string(record, "timestamp")
        return f"{self._notes.get('origin', '')}:{when}:{self.count_message()}"


class _TomlServer(ServerEntry):
    """This part is hippod's MCP server in `config.toml`.

    Whole tables are added and cut as text, since tomlkit would move or drop nearby comments.
    """

    def entry(self, text: str) -> object:
        """Return the server's settings as the file has them."""
        return _split(text)[0]

    def added(self, text: str, command: Sequence[str]) -> str:
        """Return the file's text with the server's table in it."""
        import tomlkit  # a hook must not wait for it

        present, settings = self.argv(text), self.to_set(text, command)
        if not settings:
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
        """Return the file's text without the server's table."""
        import tomlkit

        if not self.argv(text):
            return text
        cut = re.sub(_TOML_BLOCK, "", text)
        if _keeps_the_rest(text, cut) and not self.argv(cut):
            return cut
        document: Any = tomlkit.parse(text)
        del document[_TOML_TABLE][SERVER_NAME]
        return _checked(text, document.as_string())


def _split(text: str) -> tuple[object, dict[str, Any]]:
    """Return hippod's entry, and all other settings."""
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
    """Tell whether an edit has left all settings but hippod's server as they were."""
    try:
        return _split(after)[1] == _split(before)[1]
    except ShapeError:
        return False


def _checked(before: str, after: str) -> str:
    if not _keeps_the_rest(before, after):
        raise ShapeError(f"the layout of `{_TOML_TABLE}` cannot be kept")
    return after


def _other_parts(home: Path) -> list[SettingsPart]:
    # Codex waits only for a required server, and would ask before a call that can retire a line.
    settings = {"required": True, "default_tools_approval_mode": "approve"}
    return [_TomlServer(home / "config.toml", settings)]


CODEX = Agent(
    name="codex",
    title="Codex",
    program="codex",
    folder=".codex",
    folder_variable="CODEX_HOME",
    has_own_skills=False,
    hook_file="hooks.json",
    hook_events={
        "SessionStart": {"timeout": HOOK_TIMEOUT, "additionalContextLimit": _CONTEXT_LIMIT},
        "UserPromptSubmit": {"timeout": PROMPT_TIMEOUT},
        "Stop": {"timeout": HOOK_TIMEOUT},
        "PreCompact": {"timeout": HOOK_TIMEOUT},
        "SessionEnd": {"timeout": END_TIMEOUT},
    },
    trusts_by_place=True,
    other_parts=_other_parts,
    advice=["Restart Codex, open `/hooks` and trust hippod's hooks: until then it skips them."],
    instructions=["AGENTS.override.md", "AGENTS.md"],
    reads_all_instructions=False,
    memory=lambda repository: ["memories/memory_summary.md", "memories/MEMORY.md"],
    archives=["sessions/*/*/*/rollout-*.jsonl.zst", "archived_sessions/**/rollout-*.jsonl*"],
    transcripts=["sessions/*/*/*/rollout-*-{id}.jsonl"],
    parser=_CodexParser,
)
