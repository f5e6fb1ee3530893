"""Read a note in the encodings that people save it in, or raise an error that names it."""

import codecs
import errno
import os
import re
import stat
import time
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from hippod.base import system
from hippod.base.errors import FileError
from hippod.lang.text import regex

MEGABYTE = 1_000_000
_MAX_LINE_CHARS = 200_000
_BOMS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_WESTERN, _CHINESE = "cp1252", "gb18030"  # the code pages of our languages; GBK is a part of one
_MAX_CHAOS = 1.0  # charset-normalizer's default takes Markdown and code for gibberish
# Not the alphabets between Latin and the symbols, which GBK often spells in UTF-8 by accident.
_OUR_CHARACTER = regex("[\xa0-\xff\u2000-\ufffc]")
# What other code pages look like in Windows-1252: a word of accents, or a sign inside a word.
_GARBLED = regex("[À-ÿ]{4}|[a-z][£¥¹³¿¾±¶¼][a-z]")
_CHARACTER_REFERENCE = regex(r"&#([1-9]\d{2,5});")
_SAVE_SECONDS = 0.5  # how long an editor may take over one save
_EMPTY_SECONDS = 0.05  # how long a file stays empty in mid-save, where leases cannot tell
_POLL_SECONDS = 0.001

_REMEDIES = {
    errno.EACCES: "Give your user access to it.",
    errno.EPERM: "Give your user access to it; on macOS, allow it under Privacy & Security.",
    errno.EDEADLK: "If iCloud has evicted it, download it and choose Keep Downloaded.",
    errno.ENOSPC: "Free some disk space; nothing is lost, and hippod will try again.",
    errno.EDQUOT: "Free some disk space; nothing is lost, and hippod will try again.",
    errno.EROFS: "Mount the disk for writing; nothing is lost, and hippod will try again.",
}


class Note(Struct, frozen=True):
    """A note is a file's text, together with the way it was saved."""

    text: str
    encoding: str = "utf-8"
    bom: bytes = b""

    def encode(self, text: str) -> bytes:
        """Return other text as bytes, saved the way this note was.

        A character that the note's code page lacks becomes a reference such as `&#8594;`, which
        Markdown shows as that character and `decode` reads as that character.
        """
        return self.bom + text.encode(self.encoding, "xmlcharrefreplace")

    def continuation(self, lines: Sequence[str]) -> str:
        """Return the text that adds these lines to the note, with the note's line ends."""
        newline = "\r\n" if "\r\n" in self.text else "\n"
        unterminated = [""] if self.text and not self.text.endswith("\n") else []
        return "".join(line + newline for line in [*unterminated, *lines])


def file_error(name: str, doing: str, error: OSError) -> FileError:
    """Turn a system error into one with a remedy. `doing` is a word such as `read`."""
    remedy = _REMEDIES.get(error.errno or 0, "Check the file and its disk.")
    return FileError(name, f"It cannot be {doing}: {error.strerror}.", remedy)


def read_bytes(path: Path, name: str, limit: int, *, settled: bool = False) -> bytes | None:
    """Return a file's content, or None if there is no such file. Raises FileError.

    With `settled`, a save that is under way is waited for.
    """

    def read() -> bytes:
        return _read_settled(path, name, limit) if settled else _read(path, name, limit)[0]

    try:
        return system.across_exchange(path, read)
    except (FileNotFoundError, NotADirectoryError):
        if system.has_placeholder(path):
            raise FileError(name, "iCloud has evicted it.", _REMEDIES[errno.EDEADLK]) from None
        return None
    except OSError as error:
        raise file_error(name, "read", error) from None


def read_note(path: Path, name: str, limit: int, *, settled: bool = False) -> Note | None:
    """Return a file as text, or None if there is no such file. Raises FileError."""
    data = read_bytes(path, name, limit, settled=settled)
    return None if data is None else decode(data, name)


def decode(data: bytes, name: str) -> Note:
    """Read bytes as Unicode, Windows-1252 or GBK. Raises FileError for anything else."""
    note = _as_unicode(data)
    if note is None and (line := _damaged_line(data)):
        cause = f"It is UTF-8 except for bytes in line {line}, so it is left alone."
        raise FileError(name, cause, "Correct that line, and save the file as UTF-8.")
    note = note or next(iter(_in_code_pages(data)), None)
    if note is None or "\0" in note.text:
        cause = "It is not text in UTF-8, UTF-16, Windows-1252 or GBK, so it is left alone."
        raise FileError(name, cause, "Save it again as UTF-8.")
    lines = note.text.splitlines() if len(note.text) > _MAX_LINE_CHARS else []
    if any(len(line) > _MAX_LINE_CHARS for line in lines):
        cause = f"It has a line of more than {_MAX_LINE_CHARS:,} characters, so it is left alone."
        raise FileError(name, cause, "Break up or remove that line.")
    return note


def readings(data: bytes) -> list[Note]:
    """Return every plausible reading, the likeliest first, and none for a binary file.

    This is for searching: a secret counts also in a file that `decode` refuses.
    """
    if note := _as_unicode(data):
        return [] if "\0" in note.text else [note]
    if b"\0" in data:
        return []
    return _in_code_pages(data) or [Note(data.decode("latin-1"), "latin-1")]


def _as_unicode(data: bytes) -> Note | None:
    """Read UTF-8, or what a byte order mark declares. Neither needs a guess."""
    bom, encoding = next((pair for pair in _BOMS if data.startswith(pair[0])), (b"", "utf-8"))
    try:
        return Note(data[len(bom) :].decode(encoding), encoding, bom)
    except UnicodeError:
        return None


def _damaged_line(data: bytes) -> int | None:
    """Find the first bad line of a file that is mostly UTF-8, which a code page would garble."""
    text = data.decode(errors="replace")
    good, bad = len(_OUR_CHARACTER.findall(text)), text.count("\ufffd")
    return text.count("\n", 0, text.find("\ufffd")) + 1 if good >= bad else None


def _in_code_pages(data: bytes) -> list[Note]:
    """Return the readings in GBK and Windows-1252 that are plausible, the likelier first."""
    from charset_normalizer import from_bytes  # slow to import, and seldom needed

    matches = from_bytes(
        data, threshold=_MAX_CHAOS, cp_isolation=[_WESTERN, _CHINESE], preemptive_behaviour=False
    )
    notes = [Note(_with_references_read(str(m), m.encoding), m.encoding) for m in matches]
    # The library ranks by language, for which a few lines are too little: it reads `für` as `f黵`.
    chinese = [note for note in notes if note.encoding == _CHINESE and _is_everyday(note.text)]
    western = [note for note in notes if note.encoding == _WESTERN]
    return chinese + [note for note in western if not _GARBLED.search(note.text)]


def _is_everyday(chinese: str) -> bool:
    """Tell whether most characters are punctuation or among the 3,755 common ones of GB 2312."""
    codes = [character.encode("gb2312", "ignore") for character in chinese if character > "\x7f"]
    return sum(b"\xa1" <= code < b"\xd8" for code in codes) * 2 >= len(codes)


def _with_references_read(text: str, encoding: str) -> str:
    """Undo `Note.encode`, and leave alone any reference that it would not have written."""

    def read(reference: re.Match[str]) -> str:
        character = chr(int(reference[1]))
        is_ours = not "\ud800" <= character <= "\udfff" and not character.encode(encoding, "ignore")
        return character if is_ours else reference[0]

    return _CHARACTER_REFERENCE.sub(read, text)


def _read_settled(path: Path, name: str, limit: int) -> bytes:
    """Read a file once no editor is in the middle of saving it."""
    started = time.monotonic()
    while True:
        data, busy = _read(path, name, limit, lease=True)
        waited = time.monotonic() - started
        if not busy and (data or busy is False or waited > _EMPTY_SECONDS):
            return data
        if waited > _SAVE_SECONDS:
            cause = "Another program holds it open for writing, so hippod does not change it."
            raise FileError(name, cause, "Close it there; hippod will try again.")
        time.sleep(_POLL_SECONDS)


def _read(path: Path, name: str, limit: int, *, lease: bool = False) -> tuple[bytes, bool | None]:
    """Return a file's content and, with `lease`, whether it is being written, if that is known."""
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise FileError(name, "It is no ordinary file, so it is skipped.", "Move it elsewhere.")
    if status.st_size > limit:
        cause = f"It is larger than {limit // MEGABYTE} MB, so it is not loaded."
        raise FileError(name, cause, "Move it out of the memory folder, and link to it.")
    with system.open_without_waiting(path) as file:
        busy = system.is_being_written(file.fileno()) if lease else None
        return file.read(), busy
