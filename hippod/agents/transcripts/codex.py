"""Rollouts of Codex CLI.

A prompt is recorded twice: as an event, and among the items sent to the model, where injected text
looks the same. The items are used only as long as a rollout has no such event.
"""

from hippod.agents.transcripts.parser import Conversation, Parser
from hippod.agents.transcripts.records import Record, moment, string, table, texts

_RECORD_TYPES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
_CALL_TYPES = ("function_call", "custom_tool_call", "local_shell_call", "tool_call")
# Shorter item IDs are counters, which start again in every session.
_UUID_LENGTH = 32


class Codex(Parser):
    agent = "codex"
    markers = (
        b'"user',
        b'"assistant"',
        b'_call"',
        b'"item_completed"',
        b'"session_meta"',
        b'"task_',
        b'"turn_',
    )

    def __init__(self, conversation: Conversation, path: str) -> None:
        super().__init__(conversation, path)
        self._unanswered: Record | None = None

    @staticmethod
    def recognises(record: Record) -> bool:
        return record.get("type") in _RECORD_TYPES and "payload" in record

    def take(self, record: Record) -> None:
        kind, payload = record.get("type"), table(record, "payload")
        if kind == "session_meta":
            self._take_header(payload)
        elif kind == "event_msg":
            self._take_event(record, payload)
        elif kind == "response_item":
            self._take_item(record, payload)

    def _take_header(self, header: Record) -> None:
        """A fork has its own header first, then those of its ancestors."""
        if self.conversation.session is None:
            sources = [*table(header, "source"), header.get("source"), header.get("thread_source")]
            self.update(delegated="subagent" in sources or "internal" in sources)
        self.identify(string(header, "id"), string(header, "cwd"))
        self.update(origin=string(header, "forked_from_id") or string(header, "id"))

    def _take_event(self, record: Record, event: Record) -> None:
        kind, item = string(event, "type"), table(event, "item")
        if kind in ("task_started", "turn_started"):
            self.update(turn=string(event, "turn_id"))
        elif kind in ("task_complete", "turn_complete", "turn_aborted"):
            self.update(turn="")
        elif kind == "user_message" and event.get("kind") in (None, "plain"):
            self._take_prompt(record, kind, texts(event.get("message")), "")
        elif kind == "item_completed" and item.get("type") == "UserMessage":
            self._take_prompt(record, kind, texts(item.get("content")), string(item, "id"))
        elif kind == "item_completed" and item.get("type") == "McpToolCall":
            self.add_call({}, item)

    def _take_prompt(self, record: Record, kind: str, parts: list[str], item_id: str) -> None:
        length = sum(map(len, parts))
        if kind != self.conversation.event_kind and length == self.conversation.event_length:
            return  # one prompt in both the old and the new kind of event
        self.update(event_kind=kind, event_length=length)
        key = self._next_key(record)
        key = item_id if len(item_id) >= _UUID_LENGTH else key
        self.add_prompt(key, parts, moment(record.get("timestamp")))

    def _take_item(self, record: Record, item: Record) -> None:
        if item.get("role") == "user":
            self._unanswered = record  # injected messages come first, the prompt last
        elif item.get("role") == "assistant" or item.get("type") in _CALL_TYPES:
            self._take_answered()
        if item.get("type") in _CALL_TYPES:
            self.add_call(item, item.get("arguments") or item.get("input") or item.get("action"))

    def _take_answered(self) -> None:
        """Once the model has answered, the prompt's event can no longer be on its way."""
        record, self._unanswered = self._unanswered, None
        if record and not self.conversation.event_kind:
            parts = texts(table(record, "payload").get("content"))
            self.add_prompt(self._next_key(record), parts, moment(record.get("timestamp")))

    def _next_key(self, record: Record) -> str:
        """A fork may give new times to the turns that it replays, but keeps their IDs."""
        turn = string(table(record, "payload"), "turn_id") or self.conversation.turn
        when = turn or string(record, "timestamp")
        return f"{self.conversation.origin}:{when}:{self.count_message()}"
