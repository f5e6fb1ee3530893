"""The change log's lines: a sentence for people, and a comment from which `restore` works."""

import re

import msgspec
from msgspec import Struct

from hippod.markdown.entries import Entry
from hippod.markdown.inline import inert
from hippod.model import Target

FORMAT_VERSION = 1
_RECORD = re.compile(rf"<!-- hippod:{FORMAT_VERSION} (\{{.*\}}) -->\s*$", re.MULTILINE)


class Retired(Struct, frozen=True):
    id: str
    target: Target
    text: str
    raw: str


def describe(entry: Entry) -> str:
    """`text (source, date)`."""
    origin = ", ".join(str(part) for part in (" ".join(entry.links), entry.day) if part)
    return f"{inert(entry.text)} ({origin})" if origin else inert(entry.text)


def change_line(decision: str, old: Entry, new: Entry | None = None) -> str:
    sides = describe(old) + (f" → {describe(new)}" if new else "")
    record = msgspec.json.encode(Retired(old.id, old.target, old.text, old.raw)).decode()
    record = record.replace("-->", "--\\u003e")
    return f"- {decision}: {sides} <!-- hippod:{FORMAT_VERSION} {record} -->"


def read_changes(text: str) -> dict[str, Retired]:
    """The last record of each entry. One that somebody has damaged is passed over."""
    records = {}
    for match in _RECORD.finditer(text):
        try:
            record = msgspec.json.decode(match[1], type=Retired)
        except msgspec.DecodeError:
            continue
        records[record.id] = record
    return records
