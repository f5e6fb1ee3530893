"""Collect the turns of a conversation from the JSON records of a transcript.

Each agent's module has a parser for its format. The formats are undocumented and change, so a
field of the wrong type counts as absent, and a record of an unknown type holds nothing.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

import msgspec
from msgspec import Struct

from hippod.lang.text import printable, shorten

Record = dict[str, Any]

_MAX_REPLY_CHARS = 4_000
# As seconds this is the year 5138, as milliseconds 1973: anything above is milliseconds.
_MILLISECONDS_FROM = 1e11
# Outside these years a time is a placeholder, and may overflow when moved to another zone.
_PLAUSIBLE_YEARS = range(2000, 3000)


class LeftOut(StrEnum):
    """These are the reasons why a turn, a part of it or a line stays out of the log."""

    PASTED = "pasted"
    SCRIPT = "script"
    REWOUND = "rewound"
    PRIVATE = "private"
    OFF = "off"
    DO_NOT_RECORD = "do_not_record"
    INJECTION = "injection"
    TOO_LONG = "too_long"
    DAMAGED = "damaged"


class Turn(Struct):
    """A turn is one message that the user sent."""

    key: str  # the same in a fork, a replay or a compressed copy; never made from the text
    text: str  # the user's own words, which may be none
    at: datetime | None  # with a time zone
    line: int  # in the transcript
    left_out: LeftOut | None = None  # why none of it counts
    had_paste: bool = False
    cwd: str = ""  # where the agent was by then, if the format tells


class Conversation(Struct):
    """A parser keeps here what it needs of earlier records for later ones, but nobody's words."""

    agent: str | None = None
    session: str | None = None
    cwd: str | None = None
    delegated: bool = False  # a sub-agent's conversation, whose "user" is another agent
    scripted: bool = False  # a script sends the prompts
    messages: int = 0  # the user's so far, for formats whose messages have no ID
    last_turn: str = ""  # the key of the turn that the agent is answering
    notes: dict[str, str] = {}  # whatever else the format's parser has to remember


class TranscriptParser(ABC):
    """A parser collects turns and replies from the records of one format, given in order."""

    has_ids = True  # otherwise only the file's name tells which session it holds

    def __init__(self, conversation: Conversation, path: str) -> None:
        self.conversation = conversation
        self.path = path
        self.line = 0  # the number of the line that is being taken
        self.turns: dict[str, Turn] = {}
        self.replies: dict[str, str] = {}
        self.was_rewound = False
        self._cwd = ""

    @staticmethod
    @abstractmethod
    def recognises(record: Record) -> bool:
        """Tell whether only this agent writes a record of this shape."""

    @staticmethod
    def may_call_tools(record: Record) -> bool:
        """Tell whether a record may hold the agent's tool calls, at their place in the talk."""
        return True

    @abstractmethod
    def take(self, record: Record) -> None:
        """Read one record, and report what it holds through the methods below."""

    def identify(self, session: str, cwd: str) -> None:
        """Note the session and its folder. The first ones named are the conversation's own."""
        self.conversation.session = self.conversation.session or session or None
        self.conversation.cwd = self.conversation.cwd or cwd or None
        self._cwd = cwd or self._cwd

    def count_message(self) -> int:
        """Return the number of the user's next message."""
        self.conversation.messages += 1
        return self.conversation.messages

    def add_turn(self, key: str, parts: Sequence[str], at: datetime | None) -> None:
        """Note a message in the user's name, unless the agent's program wrote all of it."""
        from hippod.agents.typed import typed_turn, unwrapped  # a hook needs neither

        message = "\n\n".join(filter(None, map(unwrapped, parts)))
        if not message or self.conversation.delegated or key in self.turns:
            return
        if self.conversation.scripted:
            turn = Turn(key, "", at, self.line, LeftOut.SCRIPT)
        else:
            turn = typed_turn(key, message, at, self.line)
        turn.cwd = self._cwd
        self.turns[key] = turn
        self.conversation.last_turn = key

    def add_reply(self, parts: Sequence[str]) -> None:
        """Note a message of the agent's. Of those that follow one turn, the last is kept."""
        text = "\n\n".join(parts).strip()
        if text and self.conversation.last_turn:
            self.replies[self.conversation.last_turn] = printable(shorten(text, _MAX_REPLY_CHARS))

    def rewind(self, line: int) -> None:
        """Note that the user has taken back every turn from this line of the transcript on."""
        self.was_rewound = True
        for turn in self.turns.values():
            if turn.line >= line:
                turn.left_out = LeftOut.REWOUND


def decode(line: bytes) -> Record | None:
    """Return the JSON object on a line, or None. Bytes that are not UTF-8 are replaced."""
    try:
        try:
            value = msgspec.json.decode(line)
        except (ValueError, msgspec.DecodeError):
            # The slower parser also takes half a surrogate pair, which JavaScript writes.
            value = json.loads(line.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def table(record: Record, name: str) -> Record:
    """Return a field that is an object, or an empty one."""
    value = record.get(name)
    return value if isinstance(value, dict) else {}


def tables(record: Record, name: str) -> list[Record]:
    """Return the objects in a field that is a list."""
    value = record.get(name)
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def string(record: Record, name: str) -> str:
    """Return a field as text that can be written as UTF-8."""
    value = record.get(name)
    return value.encode("utf-8", "replace").decode() if isinstance(value, str) else ""


def blocks(content: object, *kinds: str) -> list[Record]:
    """Return the blocks of these types in a message's content. A string is one text block."""
    if isinstance(content, str):
        content = [{"type": "text", "text": content}]
    if not isinstance(content, list):
        return []
    return [block for block in content if isinstance(block, dict) and block.get("type") in kinds]


def texts(content: object) -> list[str]:
    """Return the text blocks of a message's content, which tool calls and results are not."""
    kinds = ("text", "Text", "input_text", "output_text")
    return [string(block, "text") for block in blocks(content, *kinds)]


def moment(value: object) -> datetime | None:
    """Read an ISO time, or seconds or milliseconds since 1970. Without a zone it is UTC."""
    try:
        if isinstance(value, str):
            time = datetime.fromisoformat(value)
        elif isinstance(value, int | float):
            time = datetime.fromtimestamp(value / (1000 if value > _MILLISECONDS_FROM else 1), UTC)
        else:
            return None
    except (ValueError, OverflowError, OSError):
        return None
    return time.replace(tzinfo=time.tzinfo or UTC) if time.year in _PLAUSIBLE_YEARS else None
