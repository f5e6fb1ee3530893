import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hippod.search.keywords import keywords


def test_title_words_come_first_then_the_most_telling() -> None:
    texts = ["Requests", "The user asked about Postgres indexes", "Rebuilt one index in Postgres"]
    assert keywords("Session: billing export", texts, 4) == [
        "billing",
        "export",
        "Postgres",
        "indexes",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Session Requests Results Next steps user the and",
        "Sitzung Ergebnisse Nutzer und der",
        "用户的请求和结果",
        "2026-10-08 14:30 42 v1.2.3 Monday October",
        "a3f9c21e deadbeef01 ^ab12cd34 https://example.com/path",
        "[REDACTED:github-token] REDACTED",
        "x" * 25,
    ],
)
def test_leaves_out_what_tells_nothing(text: str) -> None:
    assert keywords(text, [text]) == []


def test_chinese_keywords_are_words() -> None:
    found = keywords("", ["用户对海鲜过敏", "完成了数据库迁移脚本"], 10)
    assert set(found) == {"海鲜", "过敏", "数据库", "迁移", "脚本"}


@settings(derandomize=True)
@given(st.text(), st.lists(st.text()))
def test_keywords_cannot_carry_markup(title: str, texts: list[str]) -> None:
    found = keywords(title, texts, 3)
    assert len(found) == len(set(found)) <= 3
    assert all(re.fullmatch(r"[^\W_][\w.+-]{0,22}[^\W_]", word) for word in found)
