"""The day that a log is about."""

import re
from datetime import date

from hippod import languages
from hippod.markdown.blocks import Block, Document, Kind

_HEAD_BLOCKS = 15  # a date further down is about something else
_MAX_DATE_LINE_CHARS = 200
_YEAR_FIRST = re.compile(
    r"(?<!\d)((?:19|20)\d\d)\s?[-_./年 ]\s?(\d\d?)\s?[-_./月 ]\s?(\d\d?)(?!\d)"
)
_COMPACT = re.compile(r"(?<!\d)(20\d\d)(\d\d)(\d\d)(?:\d{4}|\d{6})?(?!\d)")
_DAY_FIRST = re.compile(r"(?<!\d)(\d\d?)[._-](\d\d?)[._-]((?:19|20)\d\d)(?!\d)")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_LABEL = re.compile(r"[\W_]{0,6}([^\W_][\w ]{0,20}?)[*_ ]{0,3}[:：|]")
_MAX_BARE_DATE_CHARS = 32


def log_day(name: str, document: Document) -> date | None:
    """From the file name, else the front matter, else the head of the body."""
    keys = languages.merged("logs", "front_matter.date")
    if day := _numeric_date(name) or _first_date([document.front.get(key, "") for key in keys]):
        return day
    head = [block for block in document.blocks if block.kind is not Kind.FRONT_MATTER]
    head = [block for block in head[:_HEAD_BLOCKS] if not block.barred]
    labelled = [block.text for block in head if _label(block) in keys]
    titles = [block.text for block in head if _may_be_dateline(block)]
    return _first_date([name, *labelled, document.front.get("title", ""), *titles])


def _label(block: Block) -> str:
    match = _LABEL.match(block.text) if block.kind is not Kind.CODE else None
    return match[1].lower() if match else ""


def _may_be_dateline(block: Block) -> bool:
    if block.kind in (Kind.PARAGRAPH, Kind.QUOTE):
        text = block.text.strip("*_ ")
        return len(text) <= _MAX_BARE_DATE_CHARS and bool(
            _YEAR.match(text) or _YEAR.search(text[-4:])
        )
    return block.kind is Kind.HEADING and block.depth <= 2


def _first_date(texts: list[str]) -> date | None:
    heads = (text[:_MAX_DATE_LINE_CHARS] for text in texts if text)
    return next(filter(None, (_numeric_date(text) or _written_date(text) for text in heads)), None)


def _numeric_date(text: str) -> date | None:
    candidates = [*_YEAR_FIRST.findall(text), *_COMPACT.findall(text)]
    candidates += [parts[::-1] for parts in _DAY_FIRST.findall(text)]
    for year, month, day in candidates:
        try:
            return date(int(year), int(month), int(day))
        except ValueError:
            continue
    return None


def _written_date(text: str) -> date | None:
    if not _YEAR.search(text):
        return None
    from hippod.rules.dates import find_absolute  # imported here: few logs spell out a month

    when = find_absolute(text)
    return when.day if when else None
