"""Transcripts of Claude Code."""

from pathlib import PurePath

from hippod.agents.transcripts.parser import Parser
from hippod.agents.transcripts.records import Record, blocks, moment, string, table, texts

_NOT_TYPED_FLAGS = (
    "isMeta",
    "isSidechain",
    "isCompactSummary",
    "isVisibleInTranscriptOnly",
    "teamName",
)
_HUMAN_ORIGINS = ("human", "user", "cli")


class ClaudeCode(Parser):
    agent = "claude-code"
    markers = (b'"user"', b'"tool_use"', b'"queued_command"')

    @staticmethod
    def recognises(record: Record) -> bool:
        kind = string(record, "type")
        return (
            (kind in ("user", "assistant") and "message" in record)
            or (kind != "" and ("sessionId" in record or "leafUuid" in record))
            or kind in ("attachment", "file-history-snapshot")
        )

    def take(self, record: Record) -> None:
        self.identify(string(record, "sessionId"), string(record, "cwd"))
        kind, content = record.get("type"), table(record, "message").get("content")
        attachment = table(record, "attachment")
        if kind == "user":
            self._take_prompt(record, string(record, "uuid"), content)
        elif kind == "assistant":
            for call in blocks(content, "tool_use"):
                self.add_call(call, call.get("input"))
        elif _is_queued_prompt(attachment):
            key = string(attachment, "source_uuid") or string(record, "uuid")
            self._take_prompt(record, key, attachment.get("prompt"))

    def _take_prompt(self, record: Record, key: str, content: object) -> None:
        parts = texts(content)
        if not parts or not _is_typed(record) or PurePath(self.path).parent.name == "subagents":
            return
        number = self.count_message()
        key = key or f"{self.conversation.session or ''}:{string(record, 'timestamp')}:{number}"
        self.add_prompt(key, parts, moment(record.get("timestamp")))


def _is_queued_prompt(attachment: Record) -> bool:
    """A prompt that was typed while the agent worked."""
    return (
        attachment.get("type") == "queued_command"
        and attachment.get("commandMode") in (None, "prompt")
        and _is_typed(attachment)
    )


def _is_typed(record: Record) -> bool:
    if any(record.get(flag) for flag in _NOT_TYPED_FLAGS):
        return False
    source, origin = record.get("promptSource"), string(table(record, "origin"), "kind")
    if origin:  # editors send what a person types through the SDK, and say so here
        return origin in _HUMAN_ORIGINS and source != "system"
    return source not in ("system", "sdk")
