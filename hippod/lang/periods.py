"""Find the past days and periods that a question names, in any language."""

from contextlib import suppress
from datetime import date, timedelta

from msgspec import Struct

from hippod.lang import dates, packs
from hippod.lang.dates import DatePhrase

_YEARS_BACK = 10  # how far a date without a year is looked for
_SEASON_MONTHS = 3
_WEEK, _MONTH = 7, 30  # the packs give units by their length in days

Days = tuple[date, date]  # the first and the last


class Period(Struct, frozen=True):
    """Describes a period that a question names.

    `spans` has the first and last day of each reading, the latest first.
    `start` and `end` are its place in the question. A `calendar` date may be written in a line
    with the same words, which is not true of "yesterday".
    """

    spans: tuple[Days, ...]
    start: int
    end: int
    calendar: bool


def find_periods(question: str, today: date) -> list[Period]:
    """Return the periods of a lower-case question in its order. An impossible date is none."""
    phrases = [*dates.calendar_phrases(question), *dates.matching("past", question)]
    found: list[Period] = []
    for phrase in sorted(phrases, key=lambda each: each.start - each.end):  # the longest says most
        if any(phrase.start < other.end and other.start < phrase.end for other in found):
            continue
        calendar = phrase.year is not None or phrase.month is not None
        with suppress(ValueError, OverflowError):
            spans = _calendar(phrase, today) if calendar else [_relative(phrase.parts, today)]
            if spans:
                found.append(Period(tuple(spans), phrase.start, phrase.end, calendar))
    return _widened(sorted(found, key=lambda period: period.start), question, today)


def written_forms(day: date, year: int) -> list[str]:
    """Return the ways in which a line may give this day of that year."""
    forms = []
    for code in packs.codes_with("dates"):
        months = dates.words_for(code, "month")
        names = [name for name, number in months.items() if number == day.month]
        for form in packs.data(code, "dates").get("written", ()):
            values = {"year": year, "mm": day.month, "day": day.day}
            forms += [form.format(month=name, **values) for name in names or [""]]
    return forms


def calendar_words() -> set[str]:
    """Return the names of the months and weekdays in every language."""
    words: set[str] = set()
    for code in packs.codes():
        words.update(dates.words_for(code, "month"), dates.words_for(code, "weekday"))
    return {word for word in words if " " not in word}


def _widened(periods: list[Period], question: str, today: date) -> list[Period]:
    """Read "since Monday" and "from 3 May to 9 May" as one period each."""
    if len(periods) == 1:
        (only,) = periods
        near = question[: only.start].split()[-2:] + question[only.start : only.end].split()
        if not set(packs.merged("dates", "since")).isdisjoint(near):
            return [Period(((only.spans[0][0], today),), only.start, only.end, calendar=False)]
    if len(periods) == 2:
        one, other = periods
        between = question[one.end : other.start].split()
        if between and between[0] in packs.merged("dates", "until") and len(between) <= 2:
            return [Period(_joined(one, other) or other.spans, one.start, other.end, one.calendar)]
    return periods


def _joined(one: Period, other: Period) -> tuple[Days, ...]:
    """Pair each end with the latest start before it."""
    starts = [first for first, _ in one.spans]
    ends = [last for _, last in other.spans if last >= starts[-1]]
    return tuple((next(first for first in starts if first <= last), last) for last in ends)


def _calendar(phrase: DatePhrase, today: date) -> list[Days]:
    if phrase.year or "back" in phrase.parts:
        return [_in_year(phrase, phrase.year or today.year - phrase.parts["back"])]
    spans = []
    for year in range(today.year, today.year - _YEARS_BACK, -1):
        with suppress(ValueError):  # 29 February
            spans.append(_in_year(phrase, year))
    return [span for span in spans if span[0] <= today]


def _in_year(phrase: DatePhrase, year: int) -> Days:
    parts = phrase.parts
    if phrase.month is None:
        first, length = (parts["season"], _SEASON_MONTHS) if "season" in parts else (1, 12)
        return _months(date(year, first, 1), 0, length)
    day = date(year, phrase.month, parts.get("day", 1))
    return (day, day) if "day" in parts else _months(day, 0, 1)


def _months(day: date, back: int, length: int) -> Days:
    """Return `length` whole months, from the one that lies `back` months before `day`."""
    start = day.year * 12 + day.month - 1 - back
    first, after = (date(index // 12, index % 12 + 1, 1) for index in (start, start + length))
    return first, after - timedelta(1)


def _relative(parts: dict[str, int], today: date) -> Days:
    if "ago" in parts:
        return _unit_back(1, parts["ago"], today)
    if "weekday" in parts:
        days = today.weekday() - parts["weekday"]
        days = days + _WEEK * parts["back"] if "back" in parts else days % _WEEK or _WEEK
        return _unit_back(1, days, today)
    count = parts.get("count", parts.get("some", parts.get("back", 0)))
    if "weekend" in parts:
        sunday = _unit_back(_WEEK, count, today)[1]
        return sunday - timedelta(1), sunday
    if "running" in parts:
        unit = parts["unit"]
        return today - timedelta(count * (365 if unit == 12 * _MONTH else unit)), today
    return _unit_back(parts["unit"], count, today)


def _unit_back(unit: int, back: int, today: date) -> Days:
    """Return the whole day, week, month, quarter or year that lies `back` before today's."""
    if unit < _WEEK:
        return today - timedelta(back), today - timedelta(back)
    if unit < _MONTH:
        sunday = today + timedelta(6 - today.weekday() - unit * back)
        return sunday - timedelta(unit - 1), sunday
    months = unit // _MONTH
    return _months(today, (today.month - 1) % months + back * months, months)
