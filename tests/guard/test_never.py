import unicodedata

import pytest

from hippod.guard.never import NeverList
from hippod.guard.view import phrase_spans


@pytest.mark.parametrize(
    ("rule", "barred", "free"),
    [
        ("Ann", "Lunch with Ann's sister", "annual planning"),
        ("Ann", "和Ann吃饭", "Anna"),
        ("Falcon, Osprey; 猎鹰", "the ＯＳＰＲＥＹ launch", "an eagle"),
        ("Never mention Project Falcon", "see project_falcon.md", "this project"),
        ("Project Falcon", "**Fal**\u200bcon ships", "this project"),
        ("Project Data", "project-data", "this project"),
        ('"blue, green"', "Blue, green", "blue"),
        ("Falcon · F1 · 2026-10-08 · [[log]] ^h-k3x9q2ab", "falcons", "F1 log 2026-10-08"),
        ("Falcon (user, 2026-10-08)", "falcon", "the user"),
        ("Anything about my health", "Hat morgen einen Arzttermin", "added a health check"),
        ("Nichts über meine Scheidung", "Scheidungstermin im Mai", "Entscheidung im Mai"),
        ("不要记录我的收入", "月薪涨了", "记录一下"),
        ("别记张三", "见了张三", "别记错"),
        ("不要提我的 Falcon", "Falcon ships", "不要提前"),
        ("张和平", "见了张和平", "一张纸"),
        ("Großmann", "GROSSMANN", "groß"),
        ("Müller", unicodedata.normalize("NFD", "Frau Müller"), "Mull"),
        ("Never mention that I am interviewing at Acme", "Acme: interviewing soon", "Uses Acme"),
        ("passwords, tokens and my salary", "her salary", "The password is in KeePass"),
        ("`acme-*`", "acme-billing", "a cme"),
        (r"/PRJ-\d{3,5}/", "see prj-1234", "PRJ-12"),
        (r"/\w+@corp\.test/", "x" * 2_000 + " bo@corp.test", "corp.test"),
    ],
)
def test_a_rule_bars_what_it_means(rule: str, barred: str, free: str) -> None:
    never = NeverList([rule])
    assert (never.matches(barred), never.matches(free), never.problems) == (True, False, [])


@pytest.mark.parametrize(
    "rule",
    [
        *("To confirm", "None.", "(keine)", "待确认", "", "*", "passwords, API keys, ID numbers"),
        *("Passwörter, Ausweis- und Kontonummern", "密码、密钥、身份证号"),
    ],
)
def test_placeholders_and_what_the_scan_covers_bar_nothing(rule: str) -> None:
    assert not NeverList([rule])


@pytest.mark.parametrize("pattern", [r"(zz)\1", "zz(", "z*", "(?=zz", r"\N{zz}", "[zz"])
def test_a_useless_pattern_is_refused_without_being_quoted(pattern: str) -> None:
    never = NeverList(["Falcon", f"/{pattern}/"])
    (problem,) = never.problems
    assert "rule 2" in problem and pattern not in problem
    assert never.matches("Falcon")


@pytest.mark.parametrize(
    ("text", "phrase", "expected"),
    [
        ("A blue\n  WHALE, a blue_whale", "Blue whale", ["blue", "WHALE", "blue_whale"]),
        ("ﬁne ｂｌｕｅ\u3000ｗｈａｌｅ!", "blue-whale", ["ｂｌｕｅ\u3000ｗｈａｌｅ"]),
        ("im Cafe\u0301 Straße", "café strasse", ["Cafe\u0301 Straße"]),
        ("猎鹰 X，好", "猎鹰x,好", ["猎鹰 X，好"]),
        ("a.c abc", "a.c", ["a.c"]),
        ("anything", " - ", []),
    ],
)
def test_a_phrase_is_found_however_it_is_spelled(
    text: str, phrase: str, expected: list[str]
) -> None:
    assert [text[start:end] for start, end in phrase_spans(text, phrase)] == expected
