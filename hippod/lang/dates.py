"""Turn the dates and deadlines in a text into days.

This is the one date parser; `periods` uses its phrases for days in the past. Dates of digits alone
are read the same in every language, and all others by the patterns of the packs' `dates.toml`.

`04.03.2026` and `04-03-2026` are the 4th of March. `04/03/2026` is no date, since both orders are
common with slashes; `25/03/2026` and `03/25/2026` leave no doubt.

Weeks begin on Monday. "Next Wednesday" is the Wednesday of the following week; a bare weekday,
or one with "this" or "by", is the first such day after the day of writing.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from functools import cache, lru_cache
from itertools import pairwise

from msgspec import Struct

from hippod.lang import packs
from hippod.lang.phrases import compiled, pattern, split_list
from hippod.lang.text import regex
from hippod.lang.words import CHARACTERS, has_chinese, lowered, value_of

_TOPIC = "dates"
_FULL_YEAR = r"(?:19|20|21)\d\d"
_YEAR_FIRST = regex(
    rf"(?<!\d)({_FULL_YEAR}) ?[-_./年] ?(\d\d?) ?[-_./月] ?(\d\d?)(?!\d)"
    r"(?: ?[日号號]|t\d\d:\d\d(?::\d\d)?z?)?"
)
_YEAR_LAST = regex(rf"(?<!\d)(?<!\d[.,/])(\d\d?)([-_./])(\d\d?)\2({_FULL_YEAR})(?!\.?\d)")
_RUN_TOGETHER = regex(r"(?<!\d)(20\d\d) ?(\d\d) ?(\d\d)(?:\d{4}|\d{6})?(?!\d)")
_VERSION = regex(r"(?:\bv|version|release|kapitel|abschnitt|punkt|§|版本) ?$")
_MONTHS = 12

_PLACEHOLDER = regex(r"\{([a-z]+)(?::([a-z]+))?\}")
_INNERMOST_GROUP = regex(r"\([^()]*\)")
_NUMBERS = {"day": r"\d\d?", "mm": r"\d\d?", "year": _FULL_YEAR, "count": r"\d{1,3}"}
_NUMERAL = rf"(?<![\d{CHARACTERS}])(?:\d{{1,3}}|[{CHARACTERS}]{{1,3}})"
_FLAGS = ("end", "running", "weekend")  # groups that count by being there
_LETTER = "[0-9a-zß-ÿ]"
_DIGIT = regex(r"\d")
_CONTEXT = 40  # characters: more than the longest lead or veto

NO_YEAR = "0000"
_YEAR = regex(_FULL_YEAR)
_CACHED_TEXTS = 1_024  # the entries that one log gave share its link
# The language data gives units in days; from this length on they count calendar months.
_MONTH = 30
_WEEK = 7
_FRIDAY = 4
_LEAP_GAP = 8  # years: the longest wait for a 29 February
_WEEKDAY_GAP = len(", the ")  # between the halves of "Friday, the 20th of November"


class DatePhrase(Struct, frozen=True):
    """Holds a span of text, and the number that each named part of its pattern stands for."""

    start: int
    end: int
    parts: dict[str, int]

    @property
    def year(self) -> int | None:
        """Return the year that it names, with four digits."""
        return 2000 + self.parts["yy"] if "yy" in self.parts else self.parts.get("year")

    @property
    def month(self) -> int | None:
        """Return the month that it names, by a word or by a number."""
        return self.parts.get("month", self.parts.get("mm"))


class _Language:
    """Matches one language's patterns. Each is compiled when a text first has its words."""

    def __init__(self, code: str) -> None:
        self._code = code
        self._data = packs.data(code, _TOPIC)
        self._unspaced: bool = self._data.get("unspaced", False)
        self._compiled: dict[str, re.Pattern[str]] = {}
        self.tables: dict[str, dict[str, int]] = {}
        for name, table in self._data.get("words", {}).items():
            self.tables[name] = {}
            for number, words in table.items():
                self.tables[name].update(dict.fromkeys(split_list(words), int(number)))

    def find(self, key: str, text: str) -> Iterator[DatePhrase]:
        """Yield what the patterns under a key find in a text."""
        if self._unspaced and text.isascii():
            return
        has_digit, holds = _DIGIT.search(text), text.__contains__
        known = {"numeral": self._unspaced}

        def is_present(name: str) -> bool:
            if name not in known:
                is_a_number = bool(has_digit) and name in _NUMBERS
                known[name] = is_a_number or any(map(holds, self.tables.get(name, ())))
            return known[name]

        for source in self._data.get(key, ()):
            if all(map(is_present, _needs(source))):
                yield from map(self._read, self._compile(key, source).finditer(text))

    def _read(self, match: re.Match[str]) -> DatePhrase:
        found = match.groupdict().items()
        parts = {name: self._value(name, word) for name, word in found if word}
        return DatePhrase(match.start(), match.end(), parts)

    def _value(self, name: str, word: str) -> int:
        if name in _FLAGS:
            return 1
        known = self.tables.get(name, {}).get(word)
        return value_of(word) if known is None else known

    def _compile(self, key: str, source: str) -> re.Pattern[str]:
        if source not in self._compiled:
            body = _PLACEHOLDER.sub(self._group, source)
            whole = body if self._unspaced else f"(?<!{_LETTER})(?:{body})(?!{_LETTER})"
            self._compiled[source] = compiled(whole, self._code, _TOPIC, key)
        return self._compiled[source]

    def _group(self, placeholder: re.Match[str]) -> str:
        kind, name = placeholder.groups()
        if kind == "numeral":
            return f"(?P<{name}>{_NUMERAL})"
        options = sorted(map(re.escape, self.tables.get(kind, ())), key=len, reverse=True)
        if kind in _NUMBERS:
            options.append(rf"(?<!\d){_NUMBERS[kind]}(?!\d)")
        return f"(?P<{kind}>{'|'.join(options) or '(?!)'})"


class When(Struct, frozen=True):
    """Holds a day and the span that names it, with its preposition, so that it can be cut out."""

    day: date
    start: int
    end: int


def words_for(code: str, table: str) -> dict[str, int]:
    """Return a language's words of one table, such as `month`, each with its number."""
    return _language(code).tables.get(table, {})


def matching(key: str, text: str) -> Iterator[DatePhrase]:
    """Yield what the patterns under `key` find in a `lowered` text, overlaps included."""
    for code in packs.codes_with(_TOPIC):
        yield from _language(code).find(key, text)


def numeric_phrases(text: str, *, in_name: bool = False) -> list[DatePhrase]:
    """Return the dates of digits alone in a `lowered` text, in order.

    `20260304` counts only `in_name`, such as a file name or title: in a sentence it is a number.
    """
    found = []
    for form in (_YEAR_FIRST, _RUN_TOGETHER) if in_name else (_YEAR_FIRST,):
        for match in form.finditer(text):
            if in_name or not ("." in match[0] and _is_version(text, match.start())):
                found.append(_numeric(match, *map(int, match.groups())))
    for match in _YEAR_LAST.finditer(text):
        day, month = int(match[1]), int(match[3])
        # The day comes first, unless it cannot. With slashes both orders are common.
        is_doubtful = match[2] == "/" and day != month and max(day, month) <= _MONTHS
        if month > _MONTHS and match[2] != ".":
            day, month = month, day
        is_padded = len(match[1] + match[3]) == len("ddmm")
        if not is_doubtful and (is_padded or not _is_version(text, match.start())):
            found.append(_numeric(match, int(match[4]), month, day))
    return sorted(found, key=lambda phrase: phrase.start)


def calendar_phrases(text: str) -> list[DatePhrase]:
    """Return the calendar dates in a `lowered` text, with or without a year, in order."""
    if not (_DIGIT.search(text) or has_chinese(text)):
        return []
    worded = [each for each in matching("absolute", text) if not _is_version(text, each.start)]
    return _leftmost_longest([*numeric_phrases(text), *worded])


@lru_cache(_CACHED_TEXTS)
def first_date(text: str) -> date | None:
    """Return the day that a file name, title, link or field gives, with its year.

    A date of digits alone wins over one in words.
    """
    if not _YEAR.search(text):
        return None
    text = lowered(text)
    numeric = numeric_phrases(text, in_name=True)
    return _first_day(numeric) or _first_day(calendar_phrases(text))


def with_iso_dates(text: str) -> str:
    """Spell each calendar date as `2026-03-04`, with spaces around it and `NO_YEAR` for no year."""
    for phrase in reversed(calendar_phrases(lowered(text))):
        if ":" not in text[phrase.start : phrase.end]:
            iso = f"{phrase.year or NO_YEAR}-{phrase.month or 0:02}-{phrase.parts['day']:02}"
            text = f"{text[: phrase.start]} {iso} {text[phrase.end :]}"
    return text


def find_deadline(text: str, base: date) -> When | None:
    """Find the day by which something is due, counted from `base`.

    Recurring, past and vague expressions give None, but a date with its year is returned
    even when it is over. Of a date that was moved, the new one counts, and the span covers it
    alone. "Today" counts only when no other day is named, since it mostly dates the remark.
    """
    text = lowered(text)
    phrases = _without_superseded(text, _joined(text, _day_phrases(text)))
    for phrase in sorted(phrases, key=lambda each: each.parts.get("near") == 0):
        if not _is_vetoed(text, phrase) and (day := _day_of(phrase, base)):
            return When(day, *_widened(text, phrase.start, phrase.end))
    return None


@cache
def _needs(source: str) -> frozenset[str]:
    """Return the placeholders outside all groups, without which a pattern cannot match."""
    while (shorter := _INNERMOST_GROUP.sub("", source)) != source:
        source = shorter
    return frozenset(kind for kind, _ in _PLACEHOLDER.findall(source))


@cache
def _language(code: str) -> _Language:
    return _Language(code)


def _numeric(match: re.Match[str], year: int, month: int, day: int) -> DatePhrase:
    return DatePhrase(match.start(), match.end(), {"year": year, "mm": month, "day": day})


def _is_version(text: str, start: int) -> bool:
    return _VERSION.search(text, max(0, start - _CONTEXT), start) is not None


def _day_phrases(text: str) -> list[DatePhrase]:
    """Return the calendar dates and the coming days, such as "next Monday", in order."""
    return _leftmost_longest([*calendar_phrases(text), *matching("relative", text)])


def _leftmost_longest(phrases: Iterable[DatePhrase]) -> list[DatePhrase]:
    """Drop overlaps. Of two that overlap, one that names a month is the more exact."""
    kept: list[DatePhrase] = []
    for phrase in sorted(phrases, key=lambda each: (each.start, -each.end)):
        if not kept or phrase.start >= kept[-1].end:
            kept.append(phrase)
        elif phrase.end > kept[-1].end and phrase.month and not kept[-1].month:
            kept[-1] = phrase
    return kept


def _is_vetoed(text: str, phrase: DatePhrase) -> bool:
    """Tell whether the words around a phrase make it recurring, past, or no date at all."""
    # The null shows where the phrase begins, and lets a pattern look at both sides.
    before = text[max(0, phrase.start - _CONTEXT) : phrase.start]
    marked = f"{before}\0{text[phrase.start : phrase.end]}"
    return bool(
        pattern(_TOPIC, "not_after", f"(?<!{_LETTER}){{}} ?\0").search(marked)
        or pattern(_TOPIC, "not_before").match(text, phrase.end)
        or pattern(_TOPIC, "not_at").match(text, phrase.start)
    )


def _is_moved(text: str, first: DatePhrase, second: DatePhrase) -> bool:
    """Tell whether the text says that the second date takes the place of the first."""
    between = pattern(_TOPIC, "moved_to", "[ ,，]?+ ?{} ?")
    return between.fullmatch(text, first.end, second.start) is not None


def _widened(text: str, start: int, end: int) -> tuple[int, int]:
    """Return a date's span with the preposition before or after it."""
    before = pattern(_TOPIC, "lead", f"(?<!{_LETTER}){{}} ?$")
    lead = before.search(text, max(0, start - _CONTEXT), start)
    trail = pattern(_TOPIC, "trail").match(text, end)
    return lead.start() if lead else start, trail.end() if trail else end


def _first_day(phrases: list[DatePhrase]) -> date | None:
    return next(filter(None, (_day_of(phrase, None) for phrase in phrases)), None)


def _joined(text: str, phrases: list[DatePhrase]) -> list[DatePhrase]:
    """Read a weekday and the calendar date right after it as one phrase."""
    joined: list[DatePhrase] = []
    for phrase in phrases:
        last = joined[-1] if joined else None
        if last and _introduces(last, phrase) and not _is_moved(text, last, phrase):
            joined[-1] = DatePhrase(last.start, phrase.end, phrase.parts)
        else:
            joined.append(phrase)
    return joined


def _introduces(first: DatePhrase, second: DatePhrase) -> bool:
    gap = second.start - first.end
    return "weekday" in first.parts and "day" in second.parts and gap <= _WEEKDAY_GAP


def _without_superseded(text: str, phrases: list[DatePhrase]) -> list[DatePhrase]:
    kept = [old for old, new in pairwise(phrases) if not _is_moved(text, old, new)]
    return kept + phrases[-1:]


def _day_of(phrase: DatePhrase, base: date | None) -> date | None:
    """Return the day, or None if the calendar lacks it or it cannot be told without `base`."""
    try:
        if "day" in phrase.parts and phrase.year:
            return date(phrase.year, phrase.month or 0, phrase.parts["day"])
        return _counted(phrase, base) if base else None
    except (ValueError, OverflowError):
        return None


def _counted(phrase: DatePhrase, base: date) -> date | None:
    """Return the coming day that a phrase without a full date names, seen from `base`."""
    parts = phrase.parts
    if "near" in parts:
        return _later(base + timedelta(parts["near"]), parts.get("count", 0), parts.get("unit", 1))
    if phrase.month is not None:
        return _in_named_month(phrase, base)
    if "day" in parts:
        return _day_of_month(parts["day"], parts.get("shift"), base)
    if "end" in parts:
        return _end_of(parts["unit"], parts.get("shift", 0), base)
    if "weekday" in parts:
        base = _weekday(parts["weekday"], parts.get("shift", 0), base)
    return _later(base, parts.get("count", 0), parts.get("unit", 1))


def _in_named_month(phrase: DatePhrase, base: date) -> date | None:
    parts, month, year = phrase.parts, phrase.month or 0, phrase.year
    for candidate in range(year or base.year + parts.get("shift", 0), base.year + _LEAP_GAP + 1):
        last = _days_in(candidate, month)
        day = parts.get("day", last)
        if day <= last and (year or date(candidate, month, day) >= base):
            return date(candidate, month, day)
    return None


def _day_of_month(day: int, shift: int | None, base: date) -> date:
    months = int(day < base.day) if shift is None else shift
    return _later(base, months, _MONTH).replace(day=day)


def _weekday(weekday: int, weeks: int, base: date) -> date:
    ahead = weekday - base.weekday()
    return base + timedelta(ahead + weeks * _WEEK if weeks else ahead % _WEEK or _WEEK)


def _end_of(unit: int, shift: int, base: date) -> date:
    """Return a period's last day. A week ends on Friday, or on Sunday once that is over."""
    day = _later(base, shift, unit)
    if unit < _WEEK:
        return day
    if unit < _MONTH:
        friday = day + timedelta(_FRIDAY - day.weekday())
        return friday if friday >= base else friday + timedelta(2)
    months = unit // _MONTH
    month = day.month + -day.month % months
    return date(day.year, month, _days_in(day.year, month))


def _later(base: date, count: int, unit: int) -> date:
    if unit < _MONTH:
        return base + timedelta(count * unit)
    year, month = divmod(base.year * 12 + base.month - 1 + count * (unit // _MONTH), 12)
    return date(year, month + 1, min(base.day, _days_in(year, month + 1)))


def _days_in(year: int, month: int) -> int:
    from calendar import monthrange  # hooks and searches come through this module without it

    return monthrange(year, month)[1]
