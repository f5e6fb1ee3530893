"""Read any agent's transcript from where the last reading stopped.

The file may be plain or compressed and may still be growing. Memory use is bounded.
"""

import copy
import gzip
import os
import re
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BufferedReader
from pathlib import Path

from msgspec import Struct

from hippod.agents import AGENTS
from hippod.agents.turns import Conversation, LeftOut, Record, TranscriptParser, Turn, decode
from hippod.base.errors import FileError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# A line that grows past this has its long strings cut: they are images or a tool's output.
MAX_LINE = 8 << 20
# One JSON string, which may still be open: its first 32,000 characters, the rest, and its end.
_STRING = rb'(?s)("(?:[^"\\]|\\u....|\\.){0,32000}+)(?:[^"\\]++|\\.)*+("?)'
_CHUNK = 1 << 18
# This much at the start and at the end of what was read tells whether it is still the same file.
_SAMPLE = 4096
# Enough to notice another file, too little to confirm a guess at a secret in the sample.
_CHECKSUM_MASK = 0xFFFFFF
_GZIP_MAGIC = b"\x1f\x8b"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_ZSTD_SKIPPABLE_MAGIC = b"\x2a\x4d\x18"  # follows one byte that varies
_BOM = b"\xef\xbb\xbf"
# Every format shows itself in its first few records; a large foreign file is refused quickly.
_LINES_TO_RECOGNISE = 1000
_ARGUMENTS = ("input", "arguments", "args")  # the formats' names for those of a tool call


class Bookmark(Struct, frozen=True):
    """A bookmark says where to go on reading. It is stored as JSON, and holds no words."""

    offset: int = 0  # in the decompressed content
    lines: int = 0  # the line ends before that offset
    size: int = 0  # the bytes on disk that the checksum is about
    checksum: int = 0
    conversation: Conversation | None = None


class Transcript(Struct, frozen=True):
    """This record has what a transcript holds after a bookmark."""

    conversation: Conversation  # its agent is None while the file is empty
    bookmark: Bookmark
    turns: list[Turn] = []
    # The agent's last message after a turn, by the turn's key, and never a tool's result. That
    # turn may stand before the bookmark, and a later reading may find a later message for it.
    replies: dict[str, str] = {}
    unread_lines: dict[int, LeftOut] = {}
    was_rewound: bool = False  # perhaps to a turn before the bookmark


def read_transcript(
    path: Path, bookmark: Bookmark | None = None, session: str | None = None
) -> Transcript:
    """Return the turns and replies after the bookmark, or all of them.

    A file that was truncated or replaced is read from its start, so a turn can come again, with
    the same key. `session` is the conversation's ID, if an earlier reading has found it.
    Raises FileError if the file cannot be read or is in no known format.
    """
    with _opened(path) as (current, file):
        return _read(_TranscriptLines(file, bookmark or Bookmark()), current, session)


def tool_arguments(path: Path, parser: type[TranscriptParser]) -> Iterator[tuple[int, str]]:
    """Yield the texts that the agent has passed to its tools, each with its line."""
    with _opened(path) as (_, file):
        lines = _TranscriptLines(file, Bookmark())
        for line in lines:
            record = decode(line) or {}
            waiting: list[tuple[object, bool]] = [(record, False)]
            while waiting and parser.may_call_tools(record):
                value, is_argument = waiting.pop()
                if isinstance(value, dict):
                    waiting += [(x, is_argument or key in _ARGUMENTS) for key, x in value.items()]
                elif isinstance(value, list):
                    waiting += [(each, is_argument) for each in value]
                elif isinstance(value, str) and is_argument:
                    # Some formats keep the arguments as JSON inside a string.
                    if nested := decode(value.encode(errors="replace")):
                        waiting.append((nested, True))
                    else:
                        yield lines.number, value


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Path, BufferedReader]]:
    """Open a transcript, or the file that has superseded it. Raises FileError."""
    try:
        for agent in AGENTS.values():
            path = agent.current_transcript(path)
        # Checked before it is opened: a pipe would block, and a device may never end.
        if not stat.S_ISREG(path.stat().st_mode):
            raise FileError(str(path), "This is not a regular file.", "Name a transcript file.")
        with path.open("rb") as file:
            yield path, file
    except OSError as error:
        cause = f"The transcript cannot be read: {error.strerror or error}."
        raise FileError(str(path), cause, "Check its path and its permissions.") from error


class _TranscriptLines:
    """This class yields the complete lines after a bookmark, or all if it no longer fits."""

    def __init__(self, file: BufferedReader, bookmark: Bookmark) -> None:
        self._file = file
        self._size = os.fstat(file.fileno()).st_size
        fits = 0 < bookmark.size <= self._size
        fits = fits and self._checksum(bookmark.size) == bookmark.checksum
        self.start = bookmark if fits else Bookmark()
        self.number = self.start.lines + 1  # of the line that is being read
        self.unread: dict[int, LeftOut] = {}
        self.unfinished = bytearray()
        self._content = _decompressed(file)
        self._offset = self.start.offset  # where the unfinished line begins
        self._length = 0  # of that line in the file, however much of it was cut
        self._is_too_long = False

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._chunks():
            *ends, rest = chunk.split(b"\n")
            for end in ends:
                self._extend(end + b"\n")
                if line := self._finish():
                    yield line
                self.number += 1
            self._extend(rest)
        if decode(bytes(self.unfinished)) is not None:
            yield self._finish()

    def bookmark(self, conversation: Conversation) -> Bookmark:
        """Return where to go on, once all lines have been taken."""
        size = self._offset if self._content is self._file else self._size
        return Bookmark(self._offset, self.number - 1, size, self._checksum(size), conversation)

    def _chunks(self) -> Iterator[bytes]:
        if self.start.size == self._size:
            return
        try:
            self._content.seek(self._offset)
            while chunk := self._content.read1(_CHUNK):
                yield chunk
        except EOFError:
            return  # the last frame is still being written
        except (zstd.ZstdError, gzip.BadGzipFile, zlib.error):
            self.unread[self.number] = LeftOut.DAMAGED  # nothing after the damage can be read

    def _extend(self, piece: bytes) -> None:
        """Add to the line that is being read, and keep it within its limit."""
        self._length += len(piece)
        if self._is_too_long:
            return
        self.unfinished += piece
        if len(self.unfinished) > MAX_LINE:
            shortened = re.sub(_STRING, rb"\1\2", self.unfinished)
            self._is_too_long = len(shortened) > MAX_LINE // 2
            self.unfinished = bytearray(b"" if self._is_too_long else shortened)

    def _finish(self) -> bytes:
        """Return the line that has been read, and start the next."""
        if self._is_too_long:
            self.unread[self.number] = LeftOut.TOO_LONG
        line = bytes(self.unfinished).removeprefix(_BOM).strip()
        self._offset += self._length
        self.unfinished, self._length, self._is_too_long = bytearray(), 0, False
        return line

    def _checksum(self, size: int) -> int:
        length = min(size, _SAMPLE)
        samples = _read_at(self._file, 0, length) + _read_at(self._file, size - length, length)
        return zlib.crc32(samples) & _CHECKSUM_MASK


def _read_at(file: BufferedReader, offset: int, length: int) -> bytes:
    position = file.tell()
    file.seek(offset)
    data = file.read(length)
    file.seek(position)
    return data


def _decompressed(file: BufferedReader) -> BufferedIOBase:
    magic = _read_at(file, 0, len(_ZSTD_MAGIC))
    if magic == _ZSTD_MAGIC or magic[1:] == _ZSTD_SKIPPABLE_MAGIC:
        return zstd.ZstdFile(file)
    return gzip.GzipFile(fileobj=file) if magic.startswith(_GZIP_MAGIC) else file


def _read(lines: _TranscriptLines, path: Path, session: str | None) -> Transcript:
    """Give the records to the parser that the bookmark names, or to the first that knows one."""
    known, parser = lines.start.conversation, None
    if known and known.agent in AGENTS:
        parser = AGENTS[known.agent].parser(copy.deepcopy(known), str(path))
    count = 0
    for count, line in enumerate(lines, 1):
        record = decode(line)
        if record is None:
            lines.unread[lines.number] = LeftOut.DAMAGED
        elif parser is None:
            parser = _parser_for(record, path, session)
        if parser and record is not None:
            parser.line = lines.number
            parser.take(record)
        elif parser is None and count == _LINES_TO_RECOGNISE:
            break
    if parser is None:
        begun = bytes(lines.unfinished).removeprefix(_BOM).lstrip()
        if count or lines.unread or begun[:1] not in (b"", b"{"):
            raise _unknown_format(path)
        return Transcript(Conversation(), Bookmark())  # its first line is still being written
    return Transcript(
        conversation=parser.conversation,
        bookmark=lines.bookmark(parser.conversation),
        turns=list(parser.turns.values()),
        replies=parser.replies,
        unread_lines=lines.unread,
        was_rewound=parser.was_rewound,
    )


def _parser_for(record: Record, path: Path, session: str | None) -> TranscriptParser | None:
    for agent in AGENTS.values():
        if agent.parser.recognises(record):
            known = None if agent.parser.has_ids else session
            return agent.parser(Conversation(agent.name, known), str(path))
    return None


def _unknown_format(path: Path) -> FileError:
    *others, last = (agent.title for agent in AGENTS.values())
    cause = f"This is not a transcript of {', '.join(others)} or {last}."
    return FileError(str(path), cause, "Name one of their .jsonl files, plain or compressed.")
