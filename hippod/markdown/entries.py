"""Read a list item as a memory entry, in any usual spelling, and write it in hippod's own.

An entry has a text and fields, which give its level, its dates and its sources.
"""

import re
from collections.abc import Sequence
from datetime import date
from functools import cache, lru_cache

from msgspec import Struct

from hippod.base.model import HIPPOD_ID, EntryId, Target, Trust, manual_id
from hippod.lang import packs
from hippod.lang.dates import first_date, with_iso_dates
from hippod.lang.text import bare, regex, short_hash
from hippod.markdown.blocks import Barred
from hippod.markdown.inline import MARKDOWN_LINK, WIKILINK, find_links

# Parts for other patterns: a level as a word of its own, and one in brackets, emphasis or code.
LEVEL = r"(?<![A-Za-z0-9])F[012](?![A-Za-z0-9])"
MARKED_LEVEL = r"[*`]{0,2}[\[(（【]F[012][\])）】][*`]{0,2}|[*`]{1,2}F[012][*`]{1,2}"

# Without square brackets a level counts only at an end or after a label, since F1 is also a key,
# a score and a sport.
_LEVEL_MARK = regex(
    r"(?<!\\)[\[【]F([012])(?:[,，;·][^\[\]]{0,60})?[\]】]"
    r"|^[(（`]F([012])[)）`]:?|^F([012])(?:\s?[:：·|–—-]\s?|\s)"
    r"|[(（`]F([012])(?:[,，;·][^()]{0,60})?[)）`][.。]?$|(?:[·|–—,，。.-]\s?|\s)F([012])$"
    r"|[(（]F([012])(?:[,，;·][^()]{0,60})?[)）](?=\s?[:：])"
)
_IN_SQUARE_BRACKETS = 1  # the group of `_LEVEL_MARK`

SEPARATOR = " · "
_CACHED_LINES = 4_096  # each save reads the memory files again with few lines changed
_MAX_FIELD_CHARS = 1_000  # longer text is no level, date or source

_BLOCK_ID = regex(r"\s\^([A-Za-z0-9-]+)\s*$")
_OWN_ID = regex(HIPPOD_ID)
_OWN_BLOCK_ID = regex(rf"\^({HIPPOD_ID})")
_BULLET = regex(r"^\s*(?:[-*+•]|\d+[.)、])\s*(?:\[.\]\s)?")
_LEVEL = regex(LEVEL)
# The dates that are cut off a hand-written line. Its ID is made from the rest, so this is fixed.
_DATE_PATTERN = r"(?<!\d)(?:\d{4}[-/._年]\d\d?[-/._月]\d\d?日?|\d\d?\.\d\d?\.\d{4})(?!\d)"
_DATE = regex(_DATE_PATTERN)
_ANY_LINK = regex(f"{WIKILINK}|{MARKDOWN_LINK}")
_LEADING_FIELD = regex(
    rf"(?:{MARKED_LEVEL}|F[012](?=\s?[:：·|—–-]|\s[^a-z])|[*\[(]{{0,2}}{_DATE_PATTERN}[*\])]{{0,2}})"
    r"[\s:：·|—–-]*"
)
_TRAILING_FIELDS = (
    regex(r"[*_]?[(（\[【][^()（）\[\]【】]{1,200}[)）\]】][*_]?[.。]?$"),
    regex(r"[*_]?[(（][^()（）]{1,200}[)）][*_]?[.。]?$"),
    regex(r"(?:·|\s[|—–→-]\s|→)(?:(?!\s[|—–-]\s)[^·→]){0,500}$"),
    regex(rf"(?:{MARKED_LEVEL}|{LEVEL})$"),
)


class Entry(Struct, frozen=True, kw_only=True):
    """An entry is one list item of a memory file, with its level, dates and sources."""

    id: EntryId  # empty for prose and table rows
    text: str
    target: Target
    trust: Trust | None = None
    day: date | None = None
    due: date | None = None
    done: bool | None = None  # None without a checkbox
    disputed: bool = False
    links: tuple[str, ...] = ()
    raw: str = ""  # its lines in the file, with any secret masked
    path: str = ""
    line: int = 0
    has_children: bool = False
    barred: Barred | None = None


def line_digest(raw: str) -> str:
    """Hash a line so that an edit changes the result, and a new bullet, wrap or tick does not."""
    return short_hash(" ".join(_BULLET.sub("", raw).split()))


def block_id(line: str) -> str | None:
    """Return the Obsidian block ID at the end of a line, without its `^`."""
    return match[1] if "^" in line and (match := _BLOCK_ID.search(line)) else None


def hippod_ids_in(text: str) -> set[EntryId]:
    """Return the IDs of hippod's lines that stand anywhere in a text."""
    return set(_OWN_BLOCK_ID.findall(text))


def render(entry: Entry, language: str) -> str:
    """Return the line that hippod writes for an entry."""
    words = packs.data(language, "vault")["entries"]
    shown_day = first_date(entry.links[0]) if entry.links else None
    fields = (
        entry.text,
        f"{words['due'][0]} {entry.due}" if entry.due else "",
        entry.trust or "",
        words["to_confirm"][0] if entry.disputed else "",
        str(entry.day) if entry.day and entry.day != shown_day else "",
        " ".join(entry.links),
    )
    box = {None: "", False: "[ ] ", True: "[x] "}[entry.done]
    return f"- {box}{SEPARATOR.join(filter(None, fields))} ^{entry.id}"


@lru_cache(maxsize=_CACHED_LINES)
def read_entry(item: str, target: Target) -> Entry:
    """Read the text of a list item as an entry. The caller adds what only the file knows."""
    found = block_id(item)
    own_id = EntryId(found) if found and _OWN_ID.fullmatch(found) else None
    body = _BLOCK_ID.sub("", item) if found else item
    text, fields = _split_hippods(body) if own_id and SEPARATOR in body else _split_by_hand(body)
    all_fields = SEPARATOR.join(fields)
    # A person may have spelled a date in a way that stays in the text.
    dated_text = with_iso_dates(text) if not own_id and first_date(text) else ""
    due = _due_pattern().search(all_fields) or _due_pattern().search(dated_text)
    links = tuple(link.markup for link in find_links(all_fields if own_id else body))
    other_fields = _ANY_LINK.sub("", _due_pattern().sub("", all_fields))
    return Entry(
        id=own_id or manual_id(short_hash(bare(text))),
        text=text,
        target=target,
        trust=_level_in(other_fields),
        day=first_date(other_fields) or first_date(" ".join(links)) or _day_at_an_end(dated_text),
        due=first_date(due[0]) if due else None,
        disputed=any(bare(field) in _words("to_confirm") for field in fields),
        links=links,
    )


def split_levels(text: str, *, square_only: bool = False) -> tuple[str, set[Trust]]:
    """Return the text with a space in place of each level mark, and the levels that it named.

    Pass `square_only` for a text in which a bare `F1` means something else.
    """
    levels: set[Trust] = set()

    def take(mark: re.Match[str]) -> str:
        if square_only and mark.lastindex != _IN_SQUARE_BRACKETS:
            return mark[0]
        levels.add(Trust("F" + mark[mark.lastindex or 0]))
        return " "

    return _LEVEL_MARK.sub(take, text), levels


def with_level(entry: Entry, level: Trust, day: date | None) -> str:
    """Return the entry's line as it is written, with this level and, if it is given, this day."""
    marks = list(_LEVEL.finditer(entry.raw)) if entry.trust else []
    raw, fields = entry.raw, [str(day)] if day else []
    if marks:
        mark = marks[0] if _LEADING_FIELD.match(_BULLET.sub("", raw)) else marks[-1]
        raw = raw[: mark.start()] + level + raw[mark.end() :]
    else:
        fields.insert(0, level)
    return with_fields(raw, fields)


def with_fields(raw: str, fields: Sequence[str]) -> str:
    """Return someone's line with these fields at its end, before any block ID."""
    end = found.start() if (found := _BLOCK_ID.search(raw)) else len(raw.rstrip())
    return SEPARATOR.join([raw[:end], *fields]) + raw[end:]


@lru_cache(maxsize=_CACHED_LINES)
def is_placeholder(text: str) -> bool:
    """Tell whether a text says nothing, as `None.`, `[待填写]` and `Time zone: To confirm` do."""
    value = bare(re.split("[:：]", text)[-1])
    return value in _words("placeholders") or not bare(text)


def _day_at_an_end(text: str) -> date | None:
    """Return the date that opens or closes a text, unless it is a deadline."""
    fields = _split_by_hand(text)[1] if text else []
    return first_date(_due_pattern().sub("", SEPARATOR.join(fields)))


def _level_in(fields: str) -> Trust | None:
    """Return the level that fields name, or else F1 for the user as source and F0 for a guess."""
    if level := _LEVEL.search(fields):
        return Trust(level[0])
    words = {bare(_DATE.sub("", part)) for part in re.split("[·,，;；:：]", fields)}
    if words & _words("by_user"):
        return Trust.F1
    return Trust.F0 if words & _words("inferred") else None


def _split_hippods(body: str) -> tuple[str, list[str]]:
    """Split a line that hippod wrote into its text and its fields."""
    text, *fields = body.split(SEPARATOR)
    added = [field for field in fields if not _is_field(field)]  # by someone who edited the line
    return SEPARATOR.join([text, *added]), [field for field in fields if field not in added]


def _split_by_hand(body: str) -> tuple[str, list[str]]:
    """Split a person's line into its text and the fields at both of its ends."""
    text, fields = body.strip(), list[str]()
    while (head := _LEADING_FIELD.match(text)) and head.end() < len(text):
        fields.append(head[0])
        text = text[head.end() :]
    while tail := _trailing_field(text):
        fields.append(tail)
        text = text[: -len(tail)].rstrip(" ,;，；")
    return text, fields


def _trailing_field(text: str) -> str | None:
    end = text[-_MAX_FIELD_CHARS:]
    labelled = _source_pattern().search(end)
    link = re.search(f"(?<=[.!?。)）\\]])\\s?{WIKILINK}$", end)
    for match in (*(pattern.search(end) for pattern in _TRAILING_FIELDS), labelled, link):
        if match and len(match[0]) < len(text) and _is_field(match[0]):
            return match[0]
    return None


def _is_field(text: str) -> bool:
    """Tell whether a text gives only a level, a date or a source."""
    rest = _LEVEL.sub(" ", _DATE.sub(" ", _ANY_LINK.sub(" ", text)))
    if _source_pattern().match(rest.lstrip(" ·|—–-(（[*_")):
        return True
    words = [bare(part) for part in re.split("[·,，;；]", rest)]
    # Beside a level, a few other words name the source: `(F1, phone call, 2026-10-08)`.
    beside_level = _LEVEL.search(text) and re.search(r"F[012]\s?[,，;/]|[,，;/]\s?F[012]", text)
    known = _words("by_user", "inferred", "source", "due", "to_confirm")
    return known.issuperset(filter(None, words)) or bool(beside_level and len("".join(words)) < 40)


@cache
def _words(*kinds: str) -> frozenset[str]:
    """Return the words of these kinds from the `entries` table of every language."""
    tables = (packs.merged("vault", f"entries.{kind}") for kind in kinds)
    return frozenset(bare(word) for table in tables for word in table)


@cache
def _due_pattern() -> re.Pattern[str]:
    words = "|".join(packs.merged("vault", "entries.due_before"))
    return re.compile(rf"(?:(?<![a-z])(?:{words})|📅)[\s:：*]{{0,5}}{_DATE_PATTERN}", re.IGNORECASE)


@cache
def _source_pattern() -> re.Pattern[str]:
    words = "|".join(packs.merged("vault", "entries.source_labels"))
    return re.compile(rf"(?<![a-z])(?:{words})\s?[:：].{{0,200}}$", re.IGNORECASE)
