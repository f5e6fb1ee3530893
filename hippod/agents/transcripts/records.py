"""Tolerant access to JSON records: a field of the wrong type counts as absent."""

import json
from datetime import UTC, datetime
from typing import Any

import msgspec

Record = dict[str, Any]

# As seconds this is the year 5138, as milliseconds 1973: anything above is milliseconds.
_MILLISECONDS_FROM = 1e11
# Outside these years a time is a placeholder, and may overflow when moved to another zone.
_PLAUSIBLE_YEARS = range(2000, 3000)


def decode(line: bytes) -> Record | None:
    """The JSON object on a line, or None. Bytes that are not UTF-8 are replaced."""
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
    value = record.get(name)
    return value if isinstance(value, dict) else {}


def string(record: Record, name: str) -> str:
    """The field as text that can be written as UTF-8."""
    value = record.get(name)
    return value.encode("utf-8", "replace").decode() if isinstance(value, str) else ""


def blocks(content: object, *kinds: str) -> list[Record]:
    """The blocks of the given types in a message's content. A plain string is one text block."""
    if isinstance(content, str):
        content = [{"type": "text", "text": content}]
    if not isinstance(content, list):
        return []
    return [block for block in content if isinstance(block, dict) and block.get("type") in kinds]


def texts(content: object) -> list[str]:
    return [string(block, "text") for block in blocks(content, "text", "Text", "input_text")]


def moment(value: object) -> datetime | None:
    """An ISO time, or seconds or milliseconds since 1970. Without a zone it is UTC."""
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
