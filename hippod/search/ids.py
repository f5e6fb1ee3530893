"""The row ID of a passage: its day, the number of its file, and its place in that file.

So the index alone tells which hits are neighbours, share a log or fall in a period, and it yields
the newest first.
"""

from datetime import date

PLACE_BITS = 20
FILE_BITS = 21  # the 22 bits that remain hold any date
MAX_PLACES = 1 << PLACE_BITS
MAX_FILES = 1 << FILE_BITS
_DAY_SHIFT = FILE_BITS + PLACE_BITS
ONE_DAY = 1 << _DAY_SHIFT
EVERYTHING = range((1 << 63) - 1)


def passage_id(day: date | None, file: int, place: int) -> int:
    return (day.toordinal() if day else 0) << _DAY_SHIFT | file << PLACE_BITS | place


def day_of(passage: int) -> date | None:
    ordinal = passage >> _DAY_SHIFT
    return date.fromordinal(ordinal) if ordinal else None


def between(first: date | None, last: date | None) -> range:
    """The IDs of these days, both included. Any bound leaves out what has no day."""
    if first is None and last is None:
        return EVERYTHING
    start = (first or date.min).toordinal()
    stop = (last or date.max).toordinal() + 1
    return range(start << _DAY_SHIFT, stop << _DAY_SHIFT)


def overlap(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))
