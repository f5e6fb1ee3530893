"""The fuzz targets hold on their seeds, and on extremes that mutation is slow to reach."""

import json

import pytest

from benchmarks.fuzz import TARGETS, seeds

EXTREMES = [
    "",
    "- The user must pay by 9999-12-31, or 3 weeks after 0001-01-01, or 0000-00-00",
    "- The user must pay in 99999999 years, in 9999 months or on 31 February",
    "- 用户说九千九百九十九年后交报告，9999年12月底",
    "- Der Nutzer muss bis Ende Dezember 9999 zahlen, KW 99",
    "- The user must pay İİİİİİİİ by Friday ẞ ﬃ",
    "- The user must pay in ²³ days, in ٣ days or on ２０２６-１０-１４",
    "- a · due 2026-02-30 · F1 · [[]] ^h-aaaaaaaa\n- a ^h-aaaaaaaa",
    "---\ndate: 2026-02-30\nproject: [[a]]\n---\n---\n",
    "- [a](%ff%00) [[a\\|b#]] [](<>) ![[#^]]",
    "|\n|-|\n||\n\n>\n```\n<!--",
    "\r\r- a\x0c\x1c\x85\u2028b\r",
]
ODD_VALUES = [
    "\ud800",
    1e300,
    -1,
    None,
    [],
    {},
    "9999-12-31T23:59:59-23:59",
    "0001-01-01T00:00+23:59",
]


@pytest.mark.parametrize("name", TARGETS)
def test_the_seeds_pass(name):
    for text in seeds(name):
        TARGETS[name](text)


@pytest.mark.parametrize("name", TARGETS)
def test_extreme_text_is_read_without_a_crash(name):
    for text in EXTREMES:
        TARGETS[name](text)


def with_each_field(value, odd):
    """Copies of a JSON value, each with another of its parts replaced."""
    yield odd
    if isinstance(value, dict):
        for key, part in value.items():
            yield from (value | {key: changed} for changed in with_each_field(part, odd))
    elif isinstance(value, list):
        for n, part in enumerate(value):
            yield from ([*value[:n], x, *value[n + 1 :]] for x in with_each_field(part, odd))


@pytest.mark.parametrize("odd", ODD_VALUES, ids=ascii)
def test_an_odd_value_anywhere_in_a_transcript_is_read_without_a_crash(odd):
    for seed in seeds("transcript"):
        records = list(map(json.loads, seed.splitlines()))
        for changed in list(with_each_field(records, odd))[1:]:
            TARGETS["transcript"]("\n".join(map(json.dumps, changed)))
