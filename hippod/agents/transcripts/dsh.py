"""Session logs of DeepSeek Harness."""

import re
from pathlib import Path

from hippod.agents.transcripts.parser import Parser
from hippod.agents.transcripts.records import Record, blocks, moment, string, table, texts

_LOG_NAME = r"session(?:\.v(\d{1,6}))?\.jsonl(?:\.zstd)?"


class DeepSeekHarness(Parser):
    agent = "dsh"
    markers = (b'"user/message"', b'"tool/call"', b'"tool-call"', b'"session"')

    @staticmethod
    def recognises(record: Record) -> bool:
        if record.get("type") == "session":
            return "createdAt" in record or "delegationDepth" in record
        return record.get("type") in ("user/message", "turn/start") and "data" in record

    def take(self, record: Record) -> None:
        kind, data = record.get("type"), table(record, "data")
        if kind == "session":
            self.identify(string(record, "id"), string(record, "cwd"))
            self.update(delegated=bool(record.get("delegationDepth")))
        elif kind == "user/message" and _is_typed(record):
            number = self.count_message()
            key = string(data, "id") or f"{self.conversation.session}:{number}"
            self.add_prompt(key, texts(data.get("content")), moment(record.get("time")))
        elif kind == "tool/call":
            self.add_call(data, data.get("arguments"))
        elif kind == "assistant/message":
            for call in blocks(table(data, "message").get("content"), "tool-call"):
                self.add_call(call, call.get("arguments"))


def newest_generation(path: Path) -> Path:
    """The log that supersedes `path`, or `path`. An upgrade copies a log and leaves the old one."""
    if _generation(path) < 0:
        return path
    return max([path, *path.parent.glob("session*")], key=_generation)


def _generation(path: Path) -> int:
    name = re.fullmatch(_LOG_NAME, path.name)
    return int(name[1] or 0) if name else -1


def _is_typed(record: Record) -> bool:
    """A message that replaces earlier ones is a summary of them."""
    source = table(table(record, "data"), "source")
    return source.get("kind") == "user" and table(record, "surfaceOp").get("op") != "replace"
