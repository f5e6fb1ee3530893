"""Read and append the receipts, which record what hippod has done and hold no text of a note."""

import os
from collections.abc import Iterable, Iterator
from datetime import date
from enum import StrEnum
from pathlib import Path

import msgspec
from msgspec import Struct

from hippod.base import system
from hippod.base.model import NO_ENTRY, EntryId, Trust
from hippod.base.storage import newer_format

FILE_NAME = "receipts.jsonl"
FORMAT_VERSION = 1  # also of `text.bare` and `text.short_hash`, which the IDs come from


class Happened(StrEnum):
    """An event records that one of these things happened."""

    WRITTEN = "written"  # `detail` is the digest of the line as hippod wrote it
    FILED = "filed"
    SOURCE_ADDED = "source_added"
    SOURCE_CUT = "source_cut"
    AFFIRMED = "affirmed"  # the user stated what someone's hand-written guess says
    REPORTED_DONE = "reported_done"  # a log finished someone's hand-written task
    OBJECTED = "objected"  # a log would replace a line with `other`, which needs the user's word
    DOUBTED = "doubted"  # later words may have ended an entry; `other` says where they stand
    OVERTAKEN = "overtaken"  # the same, where that is likely
    UPHELD = "upheld"  # the user said that the entry holds all the same
    BY_AGENT = "by_agent"  # an agent's tool call filed, confirmed or retired a line of the user's
    FOLLOWED = "followed"  # a deadline's two lines were put in step; `other` is their date and tick
    CONFIRMED = "confirmed"
    RELINKED = "relinked"
    SIDE_KEPT = "side_kept"  # a line of a sync conflict went to the change log
    RETIRED = "retired"  # `detail` is the Reason; `other` the entry that took its place
    RESTORED = "restored"
    DECLINED = "declined"  # the user would not have a proposed statement filed
    SPOT_CHECK = "spot_check"
    ANSWERED = "answered"  # `entry` is the question; `detail` the choice
    REVIEWED = "reviewed"  # `detail` is the memory's size; `other` the report's digest
    MONTHLY = "monthly"
    TOO_OLD = "too_old"  # `entry` is a log that was too old to add to short-term memory
    REOPENED = "reopened"  # that log was filed again, since the clock had been ahead


class Cause(StrEnum):
    """A cause says why an entry came back, although the user did not ask for that very entry."""

    WRONG_DATE = "wrong_date"
    VANISHED = "vanished"


class Reason(StrEnum):
    """A reason says why an entry left memory."""

    EXPIRED = "expired"
    DONE = "done"
    STALE_GUESS = "stale_f0"
    NO_ROOM = "no_room"
    DUPLICATE = "duplicate"
    REPLACED = "replaced"
    CUT = "cut"
    ASKED = "asked"
    WITHDRAWN = "withdrawn"  # by the conversation that it came from, or by an agent
    UNDONE = "undone"
    VANISHED = "vanished"
    CONFIRMED = "confirmed"  # a hand-written guess became an entry of hippod's
    PURGED = "purged"


class Header(Struct, frozen=True, tag="format", tag_field="is"):
    """The header is the first line of the file, and gives the version of its format."""

    version: int


class LogReceipt(Struct, frozen=True, omit_defaults=True, tag="log", tag_field="is"):
    """This receipt records a log as it was last filed. The latest one of a `log` counts."""

    log: str
    key: str  # the hash of its path
    digest: str  # of its content, secrets masked; empty while some item still waits
    day: date  # the date that its item IDs were minted with
    items: str = ""  # the IDs of all its items, skipped ones too, with spaces between
    copy_of: str = ""

    @property
    def item_ids(self) -> list[str]:
        """Return the IDs of the log's items, in their order."""
        return self.items.split()

    def with_items(self, item_ids: Iterable[str]) -> "LogReceipt":
        """Return the same receipt with these IDs as the log's items."""
        return msgspec.structs.replace(self, items=" ".join(item_ids))


class ItemReceipt(Struct, frozen=True, omit_defaults=True, tag="item", tag_field="is"):
    """This receipt records that an item is a source of `entry`. An item's latest one counts."""

    log: str
    item: str
    entry: EntryId = NO_ENTRY  # empty once the item supports nothing
    digest: str = ""  # of the statement, to know it again in another log
    sketch: str = ""  # to know it again after a rewording
    block: str = ""  # of the list item or paragraph, to mark it in recall
    proposed: bool = False  # it waits for the user's tick


class Event(Struct, frozen=True, omit_defaults=True, tag="event", tag_field="is"):
    """An event records something that happened to an entry or a question."""

    day: date
    what: Happened
    entry: str = ""
    # What these two mean depends on `what`, so read them through the properties.
    detail: str = ""
    other: str = ""

    @property
    def reason(self) -> Reason | None:
        """Return why the entry left, if this is a retirement."""
        is_known = self.what is Happened.RETIRED and self.detail in tuple(Reason)
        return Reason(self.detail) if is_known else None

    @property
    def cause(self) -> Cause | None:
        """Return why the entry came back, if this is a restoration that nobody asked for."""
        is_known = self.what is Happened.RESTORED and self.detail in tuple(Cause)
        return Cause(self.detail) if is_known else None

    @property
    def level(self) -> Trust | None:
        """Return the level that the entry reached, if this is a confirmation."""
        is_known = self.what is Happened.CONFIRMED and self.detail in tuple(Trust)
        return Trust(self.detail) if is_known else None

    @property
    def successor(self) -> EntryId:
        """Return the entry that took a retired one's place or is meant to, or an empty ID."""
        return EntryId(self.other if self.what in (Happened.RETIRED, Happened.OBJECTED) else "")

    @property
    def project_key(self) -> str:
        """Return the hash of the project, if this is a filing. The first release kept none."""
        return self.other if self.what is Happened.FILED else ""

    @property
    def choice(self) -> str:
        """Return what the user chose, if this is an answer."""
        return self.detail if self.what is Happened.ANSWERED else ""

    @property
    def memory_size(self) -> int:
        """Return the number of characters that memory held, if this is a review."""
        return int(self.detail or 0) if self.what is Happened.REVIEWED else 0

    @property
    def report_digest(self) -> str:
        """Return the digest of the report, if this is a review."""
        return self.other if self.what is Happened.REVIEWED else ""


Receipt = LogReceipt | ItemReceipt | Event


def encode(receipts: Iterable[Receipt]) -> str:
    """Turn receipts into lines of JSON. Of several for one log, only the last is written."""
    kept = {r.log if isinstance(r, LogReceipt) else n: r for n, r in enumerate(receipts)}
    return msgspec.json.Encoder().encode_lines(kept.values()).decode()


def decode(lines: Iterable[bytes]) -> Iterator[Receipt]:
    """Read receipts, passing over any line that a crash tore or a merge mangled."""
    decoder = msgspec.json.Decoder(Header | Receipt)
    for line in lines:
        try:
            record = decoder.decode(line)
        except (msgspec.DecodeError, UnicodeError):
            continue
        if not isinstance(record, Header):
            yield record
        elif record.version > FORMAT_VERSION:
            raise newer_format(FILE_NAME)


def size(path: Path) -> int:
    """Return the file's size in bytes, which is 0 if there is none."""
    return path.stat().st_size if path.exists() else 0


def append(path: Path, lines: str, after: int) -> None:
    """Add the lines, unless an interrupted attempt has put them past offset `after` already."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "a+b") as file:
        file.seek(max(after - 1, 0))
        tail = file.read()
        written = set(tail.split(b"\n"))
        missing = [line for line in lines.encode().splitlines() if line not in written]
        if not file.seek(0, os.SEEK_END):
            missing.insert(0, msgspec.json.encode(Header(FORMAT_VERSION)))
        elif tail and not tail.endswith(b"\n"):
            missing.insert(0, b"")
        file.write(b"".join(line + b"\n" for line in missing))
        system.flush(file)
