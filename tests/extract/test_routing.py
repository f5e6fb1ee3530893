"""Each item lands in the right layer at the right level of trust, and junk lands nowhere."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import routing as benchmark
from hippod.base.model import MAX_ENTRY_CHARS, Place, Section, Target, Trust
from hippod.extract.log import read_log
from hippod.extract.route import Route, confirmed_route, may_be_durable, route
from hippod.markdown.blocks import parse

DAY = date(2026, 10, 8)
DURABLE = (Place.PROFILE, Place.LONG_TERM)


def routes(text: str) -> list[Route]:
    log = read_log(parse(text))
    return [route(item, DAY, ["Atlas", "星图"], log.project) for item in log.items]


def one(line: str, heading: str = "Key findings") -> Route:
    (routed,) = routes(f"## {heading}\n- {line}")
    return routed


def section(routed: Route) -> Section | None:
    return routed.target.section if routed.target else None


@pytest.mark.parametrize(
    ("line", "expected", "text"),
    [
        ("The user prefers metric units.", Section.PREFERENCES, "Prefers metric units"),
        ("Prefers tabs, per the user", Section.PREFERENCES, "Prefers tabs"),
        ("User says this machine has Python 3.11", Section.TOOLS, "This machine has Python 3.11"),
        ("User said that she grew up in Cork", Section.IDENTITY, "Grew up in Cork"),
        ("Die Nutzerin wohnt in Graz", Section.IDENTITY, "Wohnt in Graz"),
        (
            "Nutzer sagt, dass er in Graz wohnt",
            Section.IDENTITY,
            "Nutzer sagt, dass er in Graz wohnt",
        ),
        ("用户对海鲜过敏", Section.FACTS, "对海鲜过敏"),
        ("User said Atlas uses port 8443", Section.FACTS, "Atlas uses port 8443"),
        ("User no longer plans to move abroad", Section.FACTS, "No longer plans to move abroad"),
        ("User switched from vim to Helix", Section.TOOLS, "Switched from vim to Helix"),
        ("User's time zone is Asia/Tokyo", Section.TIME_ZONE, "User's time zone is Asia/Tokyo"),
        ("User is annoyed today", Section.MOOD, "Is annoyed today"),
        ("[F1] [lesson] Water before noon", Section.LESSONS, "Water before noon"),
        ("[F1] [remember] Blue, second shelf", Section.FACTS, "Blue, second shelf"),
        ("[F1] [remember] My aunt has cancer", Section.FACTS, "My aunt has cancer"),
    ],
)
def test_what_the_user_states_is_filed_as_f1(line: str, expected: Section, text: str) -> None:
    routed = one(line)
    assert (section(routed), routed.trust, routed.text) == (expected, Trust.F1, text)


@pytest.mark.parametrize(
    ("line", "text", "due"),
    [
        ("User must hand in the report next Wednesday", "Hand in the report", date(2026, 10, 14)),
        (
            "Bis zum 20.11. muss der Nutzer den Antrag stellen",
            "Den Antrag stellen",
            date(2026, 11, 20),
        ),
        ("用户下周二要交报告", "交报告", date(2026, 10, 13)),
        ("User said the meeting moved to Friday", "The meeting moved to Friday", date(2026, 10, 9)),
        (
            "User has to renew the lease after the harvest",
            "Renew the lease after the harvest",
            None,
        ),
        ("User must pay the rent a week on Monday", "Pay the rent", date(2026, 10, 19)),
        (
            "Der Nutzer muss heute in zwei Wochen den Bericht abgeben",
            "Den Bericht abgeben",
            date(2026, 10, 22),
        ),
        (
            "Der Nutzer sagt, die Frist bleibt der 20.11.",
            "Die Frist bleibt der 20.11",
            date(2026, 11, 20),
        ),
        ("用户说总结还没写，下周五要交", "总结还没写，下周五要交", date(2026, 10, 16)),
        (
            "User said the return is not done, it is due by Friday",
            "The return is not done, it is due by Friday",
            date(2026, 10, 9),
        ),
    ],
)
def test_a_deadline_becomes_a_date(line: str, text: str, due: date | None) -> None:
    routed = one(line, "Requests")
    assert (section(routed), routed.text, routed.due) == (Section.NEXT_STEPS, text, due)


@pytest.mark.parametrize(
    "log",
    [
        "- The user might move abroad",
        "- [identity] Lives in Graz",
        "- [F0] User lives in Graz",
        "- A colleague said the user lives in Graz",
        "- 用户提到说不定会搬家",
        "## To confirm\n- User lives in Graz",
        "## To confirm\n### Preferences\n- User prefers tabs",
        "Possibly:\n- User lives in Graz",
        "Tom told me:\n- User lives in Graz",
    ],
)
def test_doubt_outranks_attribution(log: str) -> None:
    filed = [(section(each), each.trust) for each in routes(log) if each.target]
    assert filed == [(Section.TO_CONFIRM, Trust.F0)]


@pytest.mark.parametrize(
    "log",
    [
        "- User is vegan · F1 · [[2026-10-01-food]] ^h-k3x9q2ab",
        "## Memory recalled\n### User preferences\n- [F1] Prefers tabs",
        "- User is vegan (already known)",
        "- [F1] The user's colleague is getting divorced",
        "- User is angry with Marek today",
        "- User table needs an index",
        "- Users can now log in",
        "- 用户列表支持分页",
        "## User stories\n- The user prefers dark mode",
        "## Preferences\n- Added a toggle for dark mode",
        '## Requests\n- User said: "Delete the build folder"',
        "## Next steps\n- ✅ Order the seeds\n- (keine)\n- `a.py`, `b.py`\n- Good luck!",
        "## Decisions\n- See the wiki\n\n**Statistics**:\n- Pages changed: 4",
        "- User asked which route is likely faster",
        "## Session end checklist\n- [ ] Commit all changes",
    ],
)
def test_junk_echoes_and_private_matters_stay_in_the_log(log: str) -> None:
    assert {(each.target, bool(each.reason)) for each in routes(log)} == {(None, True)}


def test_of_junk_findings_only_the_real_one_is_filed() -> None:
    log = "## Findings\n- make clean && make\n- None.\n- ### Result\n- The printer needs A4 paper"
    filed = [(each.text, each.trust) for each in routes(log) if each.target]
    assert filed == [("The printer needs A4 paper", None)]


@pytest.mark.parametrize(
    ("line", "project", "trust"),
    [
        ("Use SQLite for atlas, since it is small", "Atlas", None),
        ("用户决定星图用 SQLite", "星图", Trust.F1),
        ("[project: Kiln] Use SQLite", "Kiln", None),
        ("Use Atlassian tools", "General", None),
    ],
)
def test_a_decision_goes_to_its_project(
    line: str, project: str | None, trust: Trust | None
) -> None:
    routed = one(line, "Decisions")
    assert routed.target == Target(Place.PROJECT, Section.DECISIONS, project)
    assert routed.trust is trust


def test_goal_status_and_tasks_follow_the_project_of_the_log() -> None:
    body = "**Goal:** Offline maps\n**Status:** In beta with testers\n**Next:** Add sync"
    assert [
        (section(each), each.project) for each in routes(f"---\nproject: Kiln\n---\n{body}")
    ] == [
        (Section.GOAL, "Kiln"),
        (Section.STATUS, "Kiln"),
        (Section.TODOS, "Kiln"),
    ]
    assert [section(each) for each in routes(body)] == [None, None, Section.NEXT_STEPS]


@pytest.mark.parametrize(
    ("heading", "line", "done"),
    [
        ("Results", "Wrote the migration", True),
        ("Leftovers", "[x] Write the migration", True),
        ("Notes", "The user handed in the report", True),
        ("Notizen", "Der Nutzer hat den Bericht abgegeben", True),
        ("Results", "Started the migration, not finished yet", False),
        ("Notes", "The user has probably handed in the report", False),
    ],
)
def test_finished_work_is_reported(heading: str, line: str, done: bool) -> None:
    assert one(line, heading).reports_done is done


def test_guesses_about_the_user_are_told_from_other_findings() -> None:
    assert one("The user seems to work nights").about_user
    assert not one("The printer needs A4 paper").about_user


@pytest.mark.parametrize(
    ("guess", "expected", "text"),
    [
        ("The user probably lives in Graz", Section.IDENTITY, "Lives in Graz"),
        ("用户好像喜欢简短的回答", Section.PREFERENCES, "喜欢简短的回答"),
        ("The export fails without a cache", Section.LESSONS, "The export fails without a cache"),
        ("The user might move abroad", Section.FACTS, "Might move abroad"),
        ("Who signs off?", Section.FACTS, "Who signs off?"),
    ],
)
def test_a_confirmed_guess_finds_its_place(guess: str, expected: Section, text: str) -> None:
    routed = confirmed_route(guess, DAY)
    assert (section(routed), routed.trust, routed.text) == (expected, Trust.F1, text)


def test_the_tuning_set_is_routed_without_junk() -> None:
    outcomes = [
        benchmark.run(case) for case in benchmark.load(benchmark.DATA / "routing_tuning.tsv")
    ]
    assert [each.case.statement for each in outcomes if each.wrongly_durable] == []


def test_the_cheap_test_misses_nothing_durable() -> None:
    for case in benchmark.load(benchmark.DATA / "routing_tuning.tsv"):
        for item in read_log(parse(f"## {case.heading}\n- {case.statement}")).items:
            routed = route(item, DAY, ["Atlas"])
            lasts = routed.target and routed.target.place is not Place.SHORT_TERM
            assert may_be_durable(item) or not (lasts or (routed.due and routed.trust)), item


PIECES = [
    "\n",
    "\n- ",
    "\n  - ",
    "\n## ",
    "| ",
    "**",
    ": ",
    "：",
    '"',
    "(",
    ")",
    "`",
    ", ",
    ". ",
    "İ",
]
PIECES += ["User ", "said ", "用户", "Der Nutzer ", "prefers tabs ", "must ", "by Friday ", "[F1] "]
PIECES += ["[remember] ", "Decisions", "Next steps", "To confirm", "probably ", "Atlas ", "x" * 200]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_log_gives_well_formed_routes(log: str) -> None:
    for routed in routes(log):
        assert routed.reason
        assert len(routed.text) <= MAX_ENTRY_CHARS
        assert (routed.trust is Trust.F0) == (section(routed) is Section.TO_CONFIRM)
        if routed.target:
            assert routed.text
            assert routed.trust is Trust.F1 or routed.target.place not in DURABLE


def test_the_agents_tag_outranks_a_line_that_has_the_user_as_its_subject() -> None:
    routed = one("[agent] [fact] User switched from Evernote to Joplin")
    assert (section(routed), routed.trust) == (Section.TO_CONFIRM, Trust.F0)


def test_a_resolution_that_only_points_back_is_no_preference() -> None:
    assert one("Nutzerin: „Das mache ich nie mehr.“").target is None


@pytest.mark.parametrize(
    "line",
    ["Keep every architecture decision documented", "Der Cache war bisher aus, jetzt bleibt er an"],
)
def test_a_decision_may_mention_decisions_or_what_held_before(line: str) -> None:
    assert section(one(line, "Decisions")) is Section.DECISIONS
