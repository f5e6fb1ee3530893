"""The day and the topic of a log."""

from datetime import date

import pytest

from hippod.extract.log import MAX_TOPIC_CHARS, log_day, log_topic
from hippod.markdown.blocks import parse

DAY = date(2026, 3, 4)


@pytest.mark.parametrize(
    "name",
    [
        "2026-03-04-garden.md",
        "SESSION-2026-03-04_2.md",
        "session-0012_2026-03-04_garden.md",
        "session_2026_03_04.md",
        "20260304_101500.md",
        "2026-03-04T21-42-00Z-garden.md",
        "04.03.2026.md",
        "2026年3月4日.md",
    ],
)
def test_the_name_outranks_the_body(name: str) -> None:
    assert log_day(name, parse("**Date:** 2020-01-01")) == DAY


@pytest.mark.parametrize(
    "log",
    [
        "---\ncreated: 2026-03-04\n---\n# 2020-01-01",
        "---\ndate: {{date}}\n---\n**Datum:** 04.03.2026",
        "# Sitzung vom 4. März 2026",
        "# Garden\n- **Date**: March 4, 2026",
        "# Garden\n*2026-03-04*",
    ],
)
def test_an_undated_name_leaves_it_to_the_note(log: str) -> None:
    assert log_day("2026-13-45-notes.md", parse(log)) == DAY


def test_a_date_that_is_only_mentioned_is_not_the_day() -> None:
    assert log_day("notes.md", parse("# Garden\n- Seeds arrive on 2026-03-04")) is None


@pytest.mark.parametrize(
    ("name", "log", "topic"),
    [
        ("a.md", "# Session 12 - 2026-03-04 10:00 - Raised beds", "Raised beds"),
        ("a.md", "# Raised beds (2026-03-04)", "Raised beds"),
        ("2026-03-04-raised-beds.md", "# Session", "raised beds"),
        ("2026-03-04.md", "# 2026-03-04 工作日志\n## 花园规划", "花园规划"),
        ("SESSION_2026-03-04.md", "# Session\n## Goal\nPlan the beds. Then rest.", "Plan the beds"),
        ("2026-03-04.md", "# Session log\n## Results\n- Dug", ""),
    ],
)
def test_the_topic_is_the_first_telling_name(name: str, log: str, topic: str) -> None:
    assert log_topic(name, parse(log)) == topic


def test_a_long_title_is_shortened() -> None:
    assert len(log_topic("a.md", parse("# " + "beds " * 40))) <= MAX_TOPIC_CHARS
