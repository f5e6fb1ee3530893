"""Connect Gemini CLI, and read its transcripts."""

import os
from contextlib import suppress
from pathlib import Path

from hippod.agents.agent import END_TIMEOUT, HOOK_TIMEOUT, Agent
from hippod.agents.parts import JsonServer
from hippod.agents.turns import Record, TranscriptParser, moment, string, table

_MILLISECONDS = 1000
_CONTEXT_START, _CONTEXT_END = "<hook_context>", "</hook_context>"
# How the messages begin that Gemini CLI writes in the user's name, and its own commands.
_NOT_TYPED = (
    "<session_context>",
    "<state_snapshot>",
    "System: Please continue.",
    "I ran the following shell command:",
    "/",
)
_ATTACHED = "--- Content from referenced files ---"


class _GeminiParser(TranscriptParser):
    """This parser reads a transcript. Its notes hold the line of each message, by its ID."""

    @staticmethod
    def recognises(record: Record) -> bool:
        """Tell whether Gemini CLI wrote this record."""
        return "sessionId" in record and "projectHash" in record

    def take(self, record: Record) -> None:
        """Take what one record says about the session or its turns."""
        if self.recognises(record):
            self.identify(string(record, "sessionId"), self._project_root())
            self.conversation.delegated = record.get("kind") == "subagent"
        elif line := self.conversation.notes.get(string(record, "$rewindTo")):
            self.rewind(int(line))
        messages = table(record, "$set").get("messages") or record.get("messages")
        for message in messages if isinstance(messages, list) else [record]:
            if isinstance(message, dict) and string(message, "id"):
                self._take_message(message)

    def _take_message(self, message: Record) -> None:
        key = string(message, "id")
        is_known = key in self.conversation.notes
        self.conversation.notes.setdefault(key, str(self.line))
        text = _text(message.get("displayContent") or message.get("content"))
        if message.get("type") == "gemini":
            self.add_reply([text])
        elif message.get("type") == "user" and not is_known:
            # Only without a terminal does the start hook's context share a message with a prompt.
            has_context = text.startswith(_CONTEXT_START)
            text = text.rpartition(_CONTEXT_END)[2] if has_context else text
            text = text.partition(_CONTEXT_START)[0].partition(_ATTACHED)[0].strip()
            if text and not text.startswith(_NOT_TYPED):
                self.conversation.scripted = has_context
                self.add_turn(key, [text], moment(message.get("timestamp")))

    def _project_root(self) -> str:
        """Return the conversation's folder, which is named only in a file beside `chats`."""
        with suppress(OSError):
            marker = Path(self.path).parent.parent / ".project_root"
            return os.fsdecode(marker.read_bytes()).strip() if marker.is_file() else ""
        return ""


def _text(content: object) -> str:
    """Return the text of a message, without thoughts, tool calls and their results."""
    parts = content if isinstance(content, list) else [content]
    records = [part if isinstance(part, dict) else {"text": part} for part in parts]
    return "\n".join(string(part, "text") for part in records if not part.get("thought")).strip()


GEMINI = Agent(
    name="gemini",
    title="Gemini CLI",
    program="gemini",
    folder=".gemini",
    home_variable="GEMINI_CLI_HOME",
    has_own_skills=False,
    hook_file="settings.json",
    hook_events={
        "SessionStart": {"timeout": HOOK_TIMEOUT * _MILLISECONDS},
        "AfterAgent": {"timeout": HOOK_TIMEOUT * _MILLISECONDS},
        "SessionEnd": {"timeout": END_TIMEOUT * _MILLISECONDS},
    },
    resumes_with_context=False,
    # Without `trust` it asks before every call.
    other_parts=lambda home: [JsonServer(home / "settings.json", {"trust": True})],
    advice=["Restart Gemini CLI. It runs hooks and servers only in folders that you trust."],
    instructions=["GEMINI.md"],
    transcripts=["tmp/*/chats/session-*-{id}.jsonl"],
    parser=_GeminiParser,
)
