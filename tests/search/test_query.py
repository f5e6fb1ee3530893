import random
import sqlite3
import unicodedata
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hippod.base.model import Trust
from hippod.search.passages import Passage, create_tables, remove_passages, replace_passages
from hippod.search.ranking import Filters, Match, search

TODAY = date(2026, 10, 14)  # a Wednesday
DAY = date(2026, 9, 1)
FILLER = ["Watered the plants", "Den Keller aufgeräumt", "整理了书架"]


def database(files: dict[str, list[Passage]]) -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", isolation_level=None)
    create_tables(db)
    for path, passages in files.items():
        replace_passages(db, path, "", passages)
    return db


def log(*lines: str, day: date = DAY) -> list[Passage]:
    return [Passage(text, number, day=day) for number, text in enumerate(lines, 1)]


def find(db: sqlite3.Connection, question: str, limit: int = 10, **filters: object) -> list[str]:
    matches = search(db, question, TODAY, limit, Filters(**filters))  # type: ignore[arg-type]
    return [match.passage.text for match in matches]


@pytest.mark.parametrize(
    ("question", "line"),
    [
        ("deploying", "Deployed the site"),
        ("What did she buy?", "Bought a kettle"),
        ("Anna's", "Met Anna"),
        ("Häuser", "Das Haus ist alt"),
        ("Rechnungen", "Asked about the Rechnung and the invoices"),
        ("kaufen", "Milch gekauft"),
        ("Wer ist angemeldet?", "Paul anmelden"),
        ("Steuer", "Steuererklärung abgegeben"),
        ("Datenbank", "Die Produktionsdatenbank läuft"),
        ("Versicherung", "Der Krankenversicherungsbeitrag steigt"),
        ("Zug", "Der Nachtzug fällt aus"),
        ("Produktionsdatenbank", "Die Datenbank läuft"),
        ("Zahnarzttermin", "Termin beim Zahnarzt"),
        ("Mueller", "Frau Müller"),
        ("Müller", "Frau Mueller"),
        ("strasse", "Die Straße"),
        ("Tür", unicodedata.normalize("NFD", "Die Tür klemmt")),
        ("cafe", "At the café"),
        ("ＡＰＩ", "The API is slow"),
        ("过敏", "用户对海鲜过敏"),
        ("我对什么过敏？", "用户对海鲜过敏"),
        ("猫", "家里养了一只猫叫团团"),
        ("redis", "缓存改用Redis了"),
        ("foo-bar", "Renamed foo_bar"),
        ("token", "Split parseTokenList"),
        ("parse_token_list", "Split parseTokenList"),
        ("C++", "Ported it to C++"),
        ("AI", "An AI wrote it"),
        ("IT", "Called IT about it"),
        ("3.11", "Needs Python 3.11.7"),
        ("5432", "Listens on localhost:5432"),
        ("a3f9c21", "Reverted a3f9c21e77"),
        ("When did the war end?", "The war was long"),
        ("What is on 22 April?", "Kontrolle am 22.04.2026"),
        ("4月22日", "Exam on 2026-04-22"),
    ],
)
def test_finds_a_line_by_another_form_of_its_word(question: str, line: str) -> None:
    db = database({"a.md": log(*FILLER), "b.md": log(line)})
    assert find(db, question) == [line]


@pytest.mark.parametrize(
    "question",
    [
        "",
        "the and of",
        "was ist das",
        "的了吗",
        "这是什么",
        "zeppelin",
        "过程",
        "量子力学",
        "C#",
        "car",
        "What kind of zeppelin is it?",
        "quantum",
        "nonexistentplan",
        "yesterday",
        "31 February",
    ],
)
def test_says_nothing_when_nothing_fits(question: str) -> None:
    lines = ["The kind of career plan", "Das ist was", "孩子的过敏是这样", "C++ quantity"]
    assert find(database({"a.md": log(*lines)}), question) == []


@pytest.mark.parametrize(
    "question",
    [
        '"',
        "a OR",
        "NEAR(x y)",
        "plants*",
        "terms:x",
        "-x ^y",
        "\0",
        "\ud800",
        "ﷺ" * 2000,
        "'",
        "x" * 10**6,
        "word " * 10**5,
        "书" * 10**6,
        "99 years ago",
        "0月0日",
        "十十十天前",
        "ͅ",
    ],
    ids=lambda question: ascii(question[:12]),
)
def test_odd_questions_and_projects_are_safe(question: str) -> None:
    db = database({"a.md": log(*FILLER)})
    find(db, question)
    find(db, "plants", project=question)


PIECES = ["since", "8", "may", "2026", "-", ".", "'", '"', "*", "+", "月", "上周", "的", " ", "ß"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4)).map("".join))
def test_any_text_can_be_indexed_and_asked(text: str) -> None:
    db = database({"a.md": log(text, *FILLER)})
    assert all(match.score > 0 for match in search(db, text, TODAY, 5))
    remove_passages(db, "a.md")
    assert find(db, text) == []


@pytest.mark.parametrize(
    ("question", "day"),
    [
        ("What did we do yesterday?", date(2026, 10, 13)),
        ("what happened on 8 October", date(2026, 10, 8)),
        ("Was haben wir letzte Woche gemacht?", date(2026, 10, 8)),
        ("上周我们做了什么？", date(2026, 10, 8)),
        ("2025-10-08", date(2025, 10, 8)),
    ],
)
def test_a_date_alone_gives_the_lines_of_that_date(question: str, day: date) -> None:
    days = [date(2025, 10, 8), date(2026, 10, 8), date(2026, 10, 13), TODAY]
    db = database({f"{d}.md": log("What work we did", "More", day=d) for d in days})
    found = search(db, question, TODAY, 10)
    assert [(match.passage.day, match.passage.line) for match in found] == [(day, 1), (day, 2)]


def test_a_named_date_decides_between_like_lines() -> None:
    db = database({"a.md": log("Baked bread", day=date(2026, 3, 4)), "b.md": log("Baked a pie")})
    assert find(db, "What did I bake in March?")[0] == "Baked bread"


def test_a_question_finds_the_reply_of_the_person_whom_it_names() -> None:
    chat = log("Ben: Nice weather.", "Ben: What is your thesis about?", "Ida: Glaciers, mostly.")
    db = database({"a.md": chat, "b.md": log("Ben: My thesis is dull.")})
    assert find(db, "What is Ida's thesis about?")[0] == "Ida: Glaciers, mostly."


def test_keywords_give_only_lines_that_have_them_and_headings_last() -> None:
    passages = [Passage("Backup", 1), Passage("The backup runs nightly", 2, "Backup")]
    db = database({"a.md": [*passages, Passage("Lunch", 3, "Other")]})
    assert find(db, "backup") == ["The backup runs nightly", "Backup"]


@pytest.mark.parametrize("question", ["peanuts", "Is the user allergic to peanuts in snacks?"])
def test_an_entry_ranks_above_its_source(question: str) -> None:
    entry = Passage("Allergic to peanuts", 7, day=DAY, entry="abc", trust=Trust.F1, flagged=True)
    source = log("Are the snacks safe?", "User is allergic to peanuts", "Snacks with peanuts went")
    db = database({"log.md": source, "memory.md": [entry]})
    found = [(match.path, match.passage) for match in search(db, question, TODAY, 10)]
    assert found.index(("memory.md", entry)) < found.index(("log.md", source[1]))


def test_the_neighbours_of_an_entry_are_not_found_with_it() -> None:
    entries = [Passage(text, n, entry=str(n)) for n, text in enumerate(["Has a boat", "Vegan"])]
    assert find(database({"memory.md": entries}), "Where is the boat?") == ["Has a boat"]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"since": TODAY}, {"Budget of Atlas-Web"}),
        ({"until": DAY}, {"Budget cut", "Budget of Atlases"}),
        ({"trust": Trust.F1}, {"Budget cut"}),
        ({"project": "atlas"}, {"Budget cut", "Budget of Atlas-Web"}),
        ({"since": TODAY, "until": DAY}, set()),
    ],
)
def test_filters(filters: dict[str, object], expected: set[str]) -> None:
    entry = Passage("Budget cut", 1, day=DAY, trust=Trust.F1, project="ATLAS", entry="a")
    files = {"a.md": log("Budget of Atlas-Web", day=TODAY), "b.md": log("Budget of Atlases")}
    db = database(files | {"memory.md": [entry], "undated.md": [Passage("Budget", 1)]})
    assert set(find(db, "budget", **filters)) == expected


def many_logs() -> dict[str, list[Passage]]:
    choose = random.Random(1).choice
    lines = ["Ran the tests", "Built the server", "Tests of the parser", "Server restarted"]
    return {
        f"{n}.md": log(*[choose(lines) for _ in range(20)], day=DAY - timedelta(n // 30))
        for n in range(300)
    }


def test_the_order_of_indexing_changes_no_result() -> None:
    files = many_logs()
    shuffled = database({"gone.md": log("tests"), "7.md": log("server")})
    for path in random.Random(2).sample(sorted(files), len(files)):
        replace_passages(shuffled, path, "", files[path])
    remove_passages(shuffled, "gone.md")

    def results(db: sqlite3.Connection) -> list[list[Match]]:
        questions = ["tests", "When was the server built?", "last month"]
        return [search(db, question, TODAY, 20) for question in questions]

    assert results(shuffled) == results(database(files))


@pytest.mark.parametrize("question", ["server tests", "server walrus", "server in 2020"])
def test_an_old_line_is_found_among_thousands_with_its_words(question: str) -> None:
    old = {"old.md": log("Server tests with a walrus", day=date(2020, 1, 1))}
    other = {"other.md": log("A walrus")}
    assert find(database(many_logs() | old | other), question, 1) == ["Server tests with a walrus"]
