from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hippod.base.model import Place, Section, Target
from hippod.extract.log import log_day
from hippod.lang.dates import find_deadline, first_date, with_iso_dates
from hippod.lang.periods import find_periods
from hippod.lang.words import value_of
from hippod.markdown.blocks import parse
from hippod.markdown.entries import read_entry

THURSDAY = date(2026, 10, 8)


@pytest.mark.parametrize(
    ("text", "day", "span"),
    [
        ("Send it by Friday.", "2026-10-09", "by Friday"),
        ("Call on Thursday", "2026-10-15", "on Thursday"),
        ("Demo next Wednesday", "2026-10-14", "next Wednesday"),
        ("Demo next week Tuesday", "2026-10-13", "next week Tuesday"),
        ("Demo on Friday next week", "2026-10-16", "on Friday next week"),
        ("Renew it in two weeks", "2026-10-22", "in two weeks"),
        ("Renew it within 3 months", "2027-01-08", "within 3 months"),
        ("Said today that it ships tomorrow", "2026-10-09", "tomorrow"),
        ("Go the day after tomorrow", "2026-10-10", "the day after tomorrow"),
        ("Pay by the end of the month", "2026-10-31", "by the end of the month"),
        ("Pay by end of week", "2026-10-09", "by end of week"),
        ("Pay by year-end", "2026-12-31", "by year-end"),
        ("Pay by the end of February", "2027-02-28", "by the end of February"),
        ("Pay by end of day Monday", "2026-10-12", "by end of day Monday"),
        ("Pay by 11/20", "2026-11-20", "by 11/20"),
        ("Pay by Wed", "2026-10-14", "by Wed"),
        ("Pay by the 5th", "2026-11-05", "by the 5th"),
        ("Essay due March 14", "2027-03-14", "due March 14"),
        ("Party on 29 February", "2028-02-29", "on 29 February"),
        ("Talk on Friday, 20 November", "2026-11-20", "on Friday, 20 November"),
        ("Moved from Monday to Nov 3rd", "2026-11-03", "Nov 3rd"),
        ("Abgabe bis zum 20.11. fertig", "2026-11-20", "bis zum 20.11."),
        ("Übermorgen anrufen", "2026-10-10", "Übermorgen"),
        ("Morgen früh anrufen", "2026-10-09", "Morgen früh"),
        ("Bis Ende des Monats zahlen", "2026-10-31", "Bis Ende des Monats"),
        ("Zum Monatsende kündigen", "2026-10-31", "Zum Monatsende"),
        ("Antwort in 14 Tagen", "2026-10-22", "in 14 Tagen"),
        ("Termin nächsten Mittwoch", "2026-10-14", "nächsten Mittwoch"),
        ("Termin am kommenden Freitag", "2026-10-09", "am kommenden Freitag"),
        ("Vom 3. Mai auf den 7. Juni verlegt", "2027-06-07", "den 7. Juni"),
        ("下周二交报告", "2026-10-13", "下周二"),
        ("周五之前交报告", "2026-10-09", "周五之前"),
        ("要在11月20日前交", "2026-11-20", "在11月20日前"),
        ("十一月二十号交", "2026-11-20", "十一月二十号"),
        ("三天后复查", "2026-10-11", "三天后"),
        ("两个月内完成", "2026-12-08", "两个月内"),
        ("月底交房租", "2026-10-31", "月底"),
        ("11月底交稿", "2026-11-30", "11月底"),
        ("下个月5号体检", "2026-11-05", "下个月5号"),
        ("明年12月1日到期", "2027-12-01", "明年12月1日"),
        ("会议从周一改到周三", "2026-10-14", "周三"),
    ],
)
def test_deadlines_are_counted_from_the_day_of_writing(text: str, day: str, span: str) -> None:
    when = find_deadline(text, THURSDAY)
    assert when
    assert (when.day.isoformat(), text[when.start : when.end]) == (day, span)


@pytest.mark.parametrize(
    "text",
    [
        "Standup every Friday",
        "Gym every Monday and Thursday",
        "Gym on Mondays",
        "Vote on the second Tuesday in January",
        "Am zweiten Dienstag im Januar zum Arzt",
        "一月的第二个周二开会",
        "It broke last Friday",
        "It broke on Friday last week",
        "Do it soon, maybe next week",
        "Upgrade to Python 3.11.",
        "Read today's log",
        "Freitags ist frei",
        "Open Monday to Friday",
        "Montag bis Freitag im Büro",
        "周一到周五上班",
        "Guten Morgen",
        "Heute Morgen lief es",
        "Am Morgen trinkt sie Tee",
        "Am Wochenende wandern",
        "每周五交周报",
        "每月5号前交房租",
        "上周二坏了",
        "一周三次跑步",
        "Party on 31 February",
    ],
)
def test_recurring_past_and_vague_times_are_no_deadline(text: str) -> None:
    assert find_deadline(text, THURSDAY) is None


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("log_2026-10-08_notes", "2026-10-08"),
        ("2026-10-08T09:30:00", "2026-10-08"),
        ("Sitzung 06.11.2025", "2025-11-06"),
        ("15. Januar 2025", "2025-01-15"),
        ("March 14, 2027", "2027-03-14"),
        ("14th of March 2027", "2027-03-14"),
        ("25/02/2024", "2024-02-25"),
        ("日志2026年10月8日", "2026-10-08"),
        ("14 March", None),
        ("01/02/2024", None),
        ("version 1.2.2024", None),
        ("10.11.20.30", None),
        ("2026-13-45", None),
    ],
)
def test_calendar_dates_are_read_and_never_guessed(text: str, day: str | None) -> None:
    assert first_date(text) == (day and date.fromisoformat(day))


@pytest.mark.parametrize(
    ("written", "day"),
    [
        *[(text, date(2026, 3, 4)) for text in ("04-03-2026", "4.3.2026", "2026/3/4")],
        *[(text, date(2026, 3, 4)) for text in ("March 4, 2026", "4. März 2026", "2026年3月4日")],
        *[(text, date(2026, 3, 25)) for text in ("25/03/2026", "03/25/2026", "03-25-2026")],
        ("04/03/2026", None),
    ],
)
def test_every_reader_of_dates_gives_the_same_day(written: str, day: date | None) -> None:
    target = Target(Place.SHORT_TERM, Section.NEXT_STEPS)
    deadline = find_deadline(f"Send the form by {written}", date(2026, 1, 1))
    periods = find_periods(f"what happened on {written}?".lower(), THURSDAY)
    assert (deadline and deadline.day) == day
    assert [period.spans[0] for period in periods] == ([(day, day)] if day else [])
    assert log_day(f"{written} garden.md", parse("")) == day
    assert log_day("garden.md", parse(f"# Garden, {written}")) == day
    assert read_entry(f"Send the form, due {written}", target).due == day
    assert read_entry(f"Sent the form ({written})", target).day == day
    assert with_iso_dates(written).strip() == str(day or written)


def test_a_long_number_is_a_day_in_a_name_but_no_deadline() -> None:
    assert first_date("20261104_1015.md") == date(2026, 11, 4)
    assert find_deadline("Close ticket 20261104", THURSDAY) is None


@pytest.mark.parametrize(
    ("numeral", "value"),
    [("十", 10), ("二十一", 21), ("四千五", 4500), ("一百零五", 105), ("两万", 20000)],
)
def test_chinese_numerals(numeral: str, value: int) -> None:
    assert value_of(numeral) == value


PIECES = [
    *"İß .-/09月日号万十²٣\0",
    "in ",
    "999 years",
    "31",
    "end of ",
    "may",
    "下周",
    "friday",
    "2026",
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES)).map("".join), st.dates())
def test_no_text_and_no_base_raises(text: str, base: date) -> None:
    first_date(text)
    for when in (find_deadline(text, base), *find_periods(text.lower(), base)):
        assert when is None or 0 <= when.start < when.end <= len(text.lower())
