"""Read ChatGPT's and Claude.ai's exports, one conversation at a time."""

import codecs
import re
from collections.abc import Iterator
from datetime import date
from typing import IO

import ijson
from msgspec.structs import replace

from hippod.agents.turns import Record, moment, string, table, tables, texts
from hippod.agents.typed import typed_turn
from hippod.base.errors import FileError
from hippod.base.model import EntryKind
from hippod.importing.source import (
    Chat,
    File,
    Piece,
    Recollection,
    Source,
    naming_the_user,
    note_parts,
)

_MAX_RECORD_MB = 64  # one conversation has to fit into memory
_ORIGIN = re.compile(r"^\[(stated|inferred)\]\s*")
_CUSTOM_INSTRUCTIONS = {"about_user_message": None, "about_model_message": EntryKind.PREFERENCE}
_SUBJECT = re.compile(r"([A-Z]\w+(?: [A-Z]\w+)?) (?:is|works|runs|lives|leads|has) ")
_HALF_A_PAIR = re.compile(rb"(\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..)|\\u[dD][89a-fA-F]..")
_HIDDEN = "is_visually_hidden_from_conversation"
_HISTORY = "brief history"  # what the user once talked about


class _LimitedStream:
    """This stream fails once too much of it has been read for one record.

    It mends half an emoji, which JavaScript writes when it cuts a text and the parser refuses.
    """

    def __init__(self, file: File, stream: IO[bytes]) -> None:
        self._path, self._stream = str(file.path), stream
        self._rest = b""
        self.used = 0

    def read(self, size: int) -> bytes:
        """Read on up to a quotation mark, so that no escape is cut in two."""
        chunks, self._rest = [self._rest], b""
        while chunk := self._stream.read(size):
            self.used += len(chunk)
            if self.used > _MAX_RECORD_MB << 20:
                cause = f"It holds a record of over {_MAX_RECORD_MB} MB, so the rest is not read."
                raise FileError(self._path, cause, "Take that conversation out of the export.")
            start, mark, rest = chunk.rpartition(b'"')
            if mark:
                chunks, self._rest = [*chunks, start, mark], rest
                break
            chunks.append(chunk)
        return _HALF_A_PAIR.sub(lambda found: found[1] or rb"\ufffd", b"".join(chunks))


def _records(file: File) -> Iterator[Record]:
    """Yield the objects of a JSON list, or the one object that the file is."""
    with file.open() as stream:
        if stream.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
            stream.seek(0)
        limited, is_list = _LimitedStream(file, stream), file.head.lstrip().startswith("[")
        try:
            for record in ijson.items(limited, "item" if is_list else "", use_float=True):
                limited.used = 0
                if isinstance(record, dict):
                    yield record
        except (ijson.JSONError, UnicodeError):  # their messages quote the file
            cause = "It is damaged or cut off, so only its start could be read."
            raise FileError(str(file.path), cause, "Download the export again.") from None


def _has_key(file: File, *keys: str) -> bool:
    """Tell whether a file is JSON with one of these keys near its start."""
    start = file.head.lstrip()
    is_json = start.startswith("[") or (start.startswith("{") and file.path.suffix == ".json")
    return is_json and any(re.search(rf'(?<!\\)"{key}"\s*:', start) for key in keys)


def _recollections(
    file: File, text: str, day: date, kind: EntryKind | None = None, project: str | None = None
) -> Iterator[Recollection]:
    """Yield the statements in a text that a chat app has kept about the user."""
    for part in note_parts(file.screened(text)):
        is_past = _HISTORY in map(str.lower, part.headings)
        is_guess = part.text.startswith("[inferred]")
        for statement in part.statements():
            words, own_kind = _ORIGIN.sub("", statement), part.kind or kind
            yield Recollection(words, day, own_kind, project, is_guess=is_guess, is_detail=is_past)


def _chatgpt(file: File) -> Iterator[Piece]:
    """Yield the chats, what ChatGPT saved during them, and the latest custom instructions."""
    instructions: Record = {}
    instructed = date.min  # each conversation has the custom instructions of its time
    for conversation in _records(file):
        if conversation.get("is_do_not_remember"):
            continue
        start = conversation.get("create_time")
        key = string(conversation, "conversation_id") or string(conversation, "id")
        key, turns = f"chatgpt {key or (conversation.get('title'), start)}", []
        for number, (node, message) in enumerate(_live_branch(conversation), 1):
            time, metadata = message.get("create_time") or start, table(message, "metadata")
            role, text = string(table(message, "author"), "role"), _chatgpt_text(message)
            if given := table(metadata, "user_context_message_data"):
                if file.day(time) >= instructed:
                    instructions, instructed = given, file.day(time)
            elif role == "assistant" and message.get("recipient") == "bio":
                yield from _recollections(file, text, file.day(time))
            elif role == "user" and text and not metadata.get(_HIDDEN):
                turns.append(typed_turn(f"{key} {node}", text, moment(time), number))
        yield Chat(key, turns)
    for name, kind in _CUSTOM_INSTRUCTIONS.items():
        yield from _recollections(file, string(instructions, name), instructed, kind)


def _chatgpt_text(message: Record) -> str:
    parts = table(message, "content").get("parts")
    if not isinstance(parts, list):
        return ""
    return "\n\n".join(part for part in parts if isinstance(part, str) and part)


def _live_branch(conversation: Record) -> list[tuple[str, Record]]:
    """Return the messages that lead to the last one, without those that an edit has replaced."""
    nodes = table(conversation, "mapping")
    node = string(conversation, "current_node")
    node = node if node in nodes else next(reversed(nodes), "")
    branch: dict[str, Record] = {}
    while node in nodes and node not in branch:
        branch[node] = table(table(nodes, node), "message")
        node = string(table(nodes, node), "parent")
    return list(reversed(branch.items()))


def _claude_ai(file: File) -> Iterator[Piece]:
    """Yield the memories and the chats in any of the files of Claude.ai's export."""
    for record in _records(file):
        yield from _claude_ai_memories(file, record)
        yield _claude_ai_chat(record)


def _claude_ai_memories(file: File, record: Record) -> Iterator[Recollection]:
    about = list(_recollections(file, string(record, "conversations_memory"), file.day()))
    subject = _SUBJECT.match(about[0].text) if about else None  # it opens with who the user is
    for each in about:
        yield replace(each, text=naming_the_user(each.text, subject[1] if subject else ""))
    projects = table(record, "project_memories")
    for key in projects:
        text, name = string(projects, key), _project_name(file, key)
        yield from _recollections(file, text, file.day(), EntryKind.CONVENTION, name)
    for note in tables(record, "memory_files"):
        yield from _recollections(file, string(note, "content"), file.day(note.get("updated_at")))


def _claude_ai_chat(record: Record) -> Chat:
    key = f"claude.ai {record.get('uuid') or (record.get('name'), record.get('created_at'))}"
    turns = []
    for number, message in enumerate(tables(record, "chat_messages"), 1):
        parts = texts(message.get("content")) or [string(message, "text")]
        if message.get("sender") == "human" and any(parts):
            at = moment(message.get("created_at") or record.get("created_at"))
            own_key = f"{key} {message.get('uuid', number)}"
            turns.append(typed_turn(own_key, "\n\n".join(parts), at, number))
    return Chat(key, turns)


def _project_name(file: File, key: str) -> str:
    """Look a project's name up in the export's other files."""
    names = ("projects.json", f"projects/{key}.json", f"../projects/{key}.json")
    for other in filter(None, map(file.beside, names)):
        for project in _records(other):
            if project.get("uuid", key) == key and string(project, "name"):
                return string(project, "name")
    return f"Claude project {key[:8]}"


CHATGPT = Source("chatgpt", "ChatGPT", lambda file: _has_key(file, "mapping"), _chatgpt)
CLAUDE_AI = Source(
    "claude-ai",
    "Claude.ai",
    lambda file: _has_key(
        file, "chat_messages", "conversations_memory", "project_memories", "memory_files"
    ),
    _claude_ai,
)
