"""Transcripts of Cursor. Their records have no IDs, and the file's name is the session."""

import re
from datetime import datetime, timedelta, timezone
from pathlib import PurePath

from hippod.agents.transcripts.parser import Parser
from hippod.agents.transcripts.records import Record, blocks, moment, table, texts

# As in "Saturday, May 2, 2026, 9:15 PM (UTC+5:30)". `strptime` would follow the locale.
_STAMP = (
    r"<timestamp>(?:\w{3,9}, )?(?P<month>\w{3})\w{0,6} (?P<day>\d\d?), (?P<year>\d{4}),"
    r" (?P<hour>\d\d?):(?P<minute>\d\d)(?::\d\d)?\s?(?P<half>[AP]M)?"
    r" ?\(UTC(?:(?P<sign>[-+])(?P<hours>\d\d?)(?::(?P<minutes>\d\d))?)?\)"
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


class Cursor(Parser):
    agent = "cursor"
    markers = (b'"user"', b'"tool_use"')

    @staticmethod
    def recognises(record: Record) -> bool:
        if "type" in record:
            return bool(record["type"] == "turn_ended")
        return record.get("role") in ("user", "assistant") and "message" in record

    def take(self, record: Record) -> None:
        if self.conversation.session is None:
            path = PurePath(self.path)
            self.update(session=path.name.split(".")[0], delegated=path.parent.name == "subagents")
        content = table(record, "message").get("content")
        if record.get("role") == "user":
            self._take_prompt(texts(content))
        elif record.get("role") == "assistant":
            for call in blocks(content, "tool_use"):
                self.add_call(call, call.get("input"))

    def _take_prompt(self, parts: list[str]) -> None:
        """Where a message has a query, everything outside it is attached context."""
        whole = "\n".join(parts)
        before, opening, after = whole.rpartition("<user_query>")
        if opening:
            parts = [after.partition("</user_query>")[0]]
        key = f"{self.conversation.session}:{self.count_message()}"
        self.add_prompt(key, parts, _stamp(before or whole))


def _stamp(text: str) -> datetime | None:
    found = re.search(_STAMP, text)
    if not found:
        iso = re.search(r"<timestamp>([^<]{10,40})<", text)
        return moment(iso[1]) if iso else None
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] == "PM" else 0)
    offset = timedelta(hours=int(found["hours"] or 0), minutes=int(found["minutes"] or 0))
    try:
        zone = timezone(-offset if found["sign"] == "-" else offset)
        day = (int(found["year"]), _MONTHS.index(found["month"]) + 1, int(found["day"]))
        return moment(datetime(*day, hour, int(found["minute"]), tzinfo=zone).isoformat())
    except ValueError:
        return None
