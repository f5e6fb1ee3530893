"""What the readers of the four formats have in common."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from datetime import datetime
from typing import ClassVar

from msgspec import Struct, structs

from hippod.agents.transcripts import tool_calls
from hippod.agents.transcripts.pasted import without_pasted
from hippod.agents.transcripts.records import Record, string
from hippod.agents.transcripts.wrappers import unwrapped


class Prompt(Struct, frozen=True):
    """Words that the user typed."""

    key: str  # the same in a fork, a replay or a compressed copy; never made from the text
    text: str
    at: datetime | None  # with a time zone


class Conversation(Struct, frozen=True):
    """What earlier records said that later ones depend on. It holds nobody's words."""

    agent: str | None = None
    session: str | None = None
    cwd: str | None = None
    delegated: bool = False  # a sub-agent's conversation, whose "user" is another agent
    messages: int = 0  # the user's so far, for formats whose messages have no ID
    origin: str = ""  # Codex: the session from which this one was forked
    turn: str = ""  # Codex: the turn that is running
    event_kind: str = ""  # Codex: the kind of event that held the last prompt
    event_length: int = 0  # Codex: that prompt's length


class Parser(ABC):
    """Collects prompts and written files from the records of one format, in order."""

    agent: ClassVar[str]
    markers: ClassVar[tuple[bytes, ...]]  # a line with none of them is not worth decoding

    def __init__(self, conversation: Conversation, path: str) -> None:
        self.conversation = structs.replace(conversation, agent=self.agent)
        self.path = path
        self.prompts: dict[str, Prompt] = {}
        self.written_paths: dict[str, None] = {}

    @staticmethod
    @abstractmethod
    def recognises(record: Record) -> bool:
        """Whether only this agent writes a record of this shape."""

    @abstractmethod
    def take(self, record: Record) -> None:
        """Note what the record holds. Records of unknown types hold nothing."""

    def update(self, **fields: object) -> None:
        self.conversation = structs.replace(self.conversation, **fields)

    def identify(self, session: str, cwd: str) -> None:
        """The first session and folder named are the conversation's own."""
        known = self.conversation
        if (session and not known.session) or (cwd and not known.cwd):
            self.update(session=known.session or session or None, cwd=known.cwd or cwd or None)

    def count_message(self) -> int:
        self.update(messages=self.conversation.messages + 1)
        return self.conversation.messages

    def add_prompt(self, key: str, parts: Iterable[str], at: datetime | None) -> None:
        if self.conversation.delegated or key in self.prompts:
            return
        text = without_pasted("\n\n".join(filter(None, map(unwrapped, parts))))
        if text:
            self.prompts[key] = Prompt(key, text, at)

    def add_call(self, call: Record, arguments: object) -> None:
        name = f"{string(call, 'namespace')} {string(call, 'name')}".strip()
        if tool_calls.writes_log(name, arguments):
            self.written_paths[tool_calls.WRITE_LOG] = None
        for path in tool_calls.markdown_written(name, arguments):
            folder = "" if path.startswith(("~", "$")) else self.conversation.cwd or ""
            self.written_paths[os.path.normpath(os.path.join(folder, path))] = None
