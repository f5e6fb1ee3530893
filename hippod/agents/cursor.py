"""Connect Cursor, and read its transcripts."""

import os
import re
from datetime import datetime
from pathlib import PurePath

from hippod.agents.agent import HOOK_TIMEOUT, Agent
from hippod.agents.parts import JsonServer
from hippod.agents.turns import Record, TranscriptParser, moment, table, texts

# As in "Saturday, May 2, 2026, 9:15 PM (UTC+5:30)". `strptime` would follow the locale.
_STAMP = (
    r"<timestamp>(?P<day>[\w, ]{6,30} \d{4}),"
    r" (?P<hour>\d\d?):(?P<minute>\d\d)(?::\d\d)?\s?(?P<half>[AP]M)?"
    r" ?\(UTC(?:(?P<sign>[-+])(?P<hours>\d\d?)(?::(?P<minutes>\d\d))?)?\)"
)


class _CursorParser(TranscriptParser):
    """This parser reads a transcript. Its records have no IDs, and its file names the session."""

    has_ids = False

    @staticmethod
    def recognises(record: Record) -> bool:
        """Tell whether Cursor wrote this record."""
        if "type" in record:
            return bool(record["type"] == "turn_ended")
        return record.get("role") in ("user", "assistant") and "message" in record

    def take(self, record: Record) -> None:
        """Take what one record says about the session or its turns."""
        self.identify(os.path.basename(self.path).split(".")[0], "")
        self.conversation.delegated = PurePath(self.path).parent.name == "subagents"
        content = table(record, "message").get("content")
        if record.get("role") == "user":
            self._take_prompt(texts(content))
        elif record.get("role") == "assistant":
            self.add_reply(texts(content))

    def _take_prompt(self, parts: list[str]) -> None:
        """Take in a message. Where it has a query, everything outside that is attached context."""
        whole = "\n".join(parts)
        before, opening, after = whole.rpartition("<user_query>")
        if opening:
            parts = [after.partition("</user_query>")[0]]
        key = f"{self.conversation.session}:{self.count_message()}"
        self.add_turn(key, parts, _stamp(before or whole))


def _stamp(text: str) -> datetime | None:
    """Return the time that Cursor has written into a message, in words or as an ISO time."""
    from hippod.lang.dates import first_date  # the MCP server's start must not wait for it

    found = re.search(_STAMP, text)
    if not found:
        iso = re.search(r"<timestamp>([^<]{10,40})<", text)
        return moment(iso[1]) if iso else None
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] == "PM" else 0)
    zone = f"{found['sign'] or '+'}{int(found['hours'] or 0):02}:{found['minutes'] or '00'}"
    return moment(f"{first_date(found['day'])}T{hour:02}:{found['minute']}{zone}")


CURSOR = Agent(
    name="cursor",
    title="Cursor",
    program="cursor",
    folder=".cursor",
    hook_file="hooks.json",
    hook_events={
        event: {"timeout": HOOK_TIMEOUT}
        for event in ("sessionStart", "stop", "preCompact", "sessionEnd")
    },
    groups_hooks=False,
    hook_file_fields={"version": 1},
    session_field="conversation_id",
    own_field="cursor_version",  # it also runs the hooks of Claude Code
    context=lambda text: {"additional_context": text},
    other_parts=lambda home: [JsonServer(home / "mcp.json", {"type": "stdio"})],
    advice=["Restart Cursor, and enable the server `hippod` in its MCP settings if it asks."],
    starts_server_in_place=False,
    transcripts=[
        "projects/*/agent-transcripts/{id}/{id}.jsonl",
        "projects/*/agent-transcripts/{id}.jsonl",
    ],
    parser=_CursorParser,
)
