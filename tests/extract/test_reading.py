"""Logs of every shape become items that make sense alone."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from hippod.base.model import Trust
from hippod.extract.cues import Role, role_of
from hippod.extract.log import read_log
from hippod.extract.tags import Tagged, Verdict, read_tags
from hippod.markdown.blocks import Barred, Document, parse


def texts(log: str, role: Role) -> list[str]:
    return [item.text for item in read_log(parse(log)).items if item.role is role]


@pytest.mark.parametrize(
    ("heading", "role"),
    [
        ("What Was Done", Role.RESULT),
        ("Abgeschlossene Tasks", Role.RESULT),
        ("已修复", Role.RESULT),
        ("3. Key Decisions", Role.DECISION),
        ("Architekturentscheidungen", Role.DECISION),
        ("Ausstehende Entscheidungen", Role.QUESTION),
        ("Decisions (pending)", Role.QUESTION),
        ("Next — Soon (an hour)", Role.NEXT_STEP),
        ("Ziele für nächste Session", Role.NEXT_STEP),
        ("二、明日计划", Role.NEXT_STEP),
        ("Lessons Learned", Role.LESSON),
        ("Loaded context", Role.ECHO),
        ("User stories", Role.SCENARIO),
        ("Decision tree pruning", None),
        ("Todo app colours", None),
        ("User", None),
    ],
)
def test_a_heading_announces_its_role(heading: str, role: Role | None) -> None:
    assert role_of(heading) is role


@pytest.mark.parametrize(
    "log",
    [
        "## 🚀 Next steps:\n1) Order the seeds",
        "**Next steps**\n- Order **the** seeds",
        "Next steps:\n* Order the seeds",
        "- **TODO**: Order the seeds",
        "- Next steps\n  - Order the seeds",
        "- 下一步：Order the seeds",
        "## Garden\n- [ ] Order the seeds",
        "## Next steps\nOrder the seeds",
        "## Next steps\n### High priority\n- ⬜ Order the seeds",
        "## Next steps\n- Order the seeds\n  - the heirloom kind",
        "| # | Todo | Priority |\n|---|---|---|\n| 1 | Order the seeds | High |",
    ],
)
def test_every_shape_gives_the_same_text(log: str) -> None:
    assert texts(log, Role.NEXT_STEP) == ["Order the seeds"]


@pytest.mark.parametrize(
    ("body", "decision"),
    [
        (
            "| What | Choice | Why |\n|-|-|-|\n| Soil | Peat-free | Kinder |",
            "Soil: Peat-free — Kinder",
        ),
        (
            "### 1. Raised beds only\nThe ground floods. It did twice.",
            "Raised beds only: The ground floods.",
        ),
        ("### Beds\n**Decision:** Raise them\n**Why:** Floods", "Beds: Raise them — Floods"),
        (
            "- Raise all the beds\n  - Reason: floods\n  - Alternatives: none",
            "Raise all the beds — floods",
        ),
        ("### Watering\n- Drip lines", "Watering: Drip lines"),
        (
            "We settled these:\n- Drip lines go in before the first seedlings do",
            "Drip lines go in before the first seedlings do",
        ),
    ],
)
def test_a_decision_carries_its_context(body: str, decision: str) -> None:
    assert texts(f"## Decisions\n{body}", Role.DECISION) == [decision]


@pytest.mark.parametrize(
    "body", ["### Pending decisions\n- Which hose", "- Hose length (TBD)", "- Buy a pump?"]
)
def test_a_pending_decision_is_a_question(body: str) -> None:
    assert [item.role for item in read_log(parse(f"## Decisions\n{body}")).items] == [Role.QUESTION]


@pytest.mark.parametrize("line", ["[x] Dig it", "✅ Dig it", "~~Dig it~~", "Dig it (done)"])
def test_a_finished_task_is_done(line: str) -> None:
    assert read_log(parse(f"## To-dos\n- {line}")).items[0].done


def test_fences_quotes_and_comments_give_nothing() -> None:
    log = "```\n## Decisions\n- Use clay\n```\n> Use sand\n<!-- Use peat -->"
    assert read_log(parse(log)).items == ()


def test_a_barred_block_gives_no_item_context_or_result() -> None:
    document = parse("## Results\n- Planted hidden beans\n## Next\n### Hidden bed\n- Water it well")
    blocks = [
        replace(block, barred=Barred.SECRET) if "idden" in block.text else block
        for block in document.blocks
    ]
    assert "idden" not in repr(read_log(Document(tuple(blocks))))


def test_prose_and_quotations_are_split_into_statements() -> None:
    log = "We dug, e.g. the north bed. It was wet. The user is vegan.\n\n"
    log += '- User said: "Hi there. I swim."'
    assert [(item.text, item.line) for item in read_log(parse(log)).items] == [
        ("We dug, e.g. the north bed. It was wet.", 1),
        ("The user is vegan.", 1),
        ('User said: "Hi there."', 3),
        ('User said: "I swim."', 3),
    ]


@pytest.mark.parametrize(
    ("log", "result"),
    [
        (
            "## Results\n- Dug two beds\n## Summary\nLaid out the garden. It rained.",
            "Laid out the garden",
        ),
        ("## Outcome\n✅ SUCCESS\n## Changes\n- `make all`\n- Dug two beds", "Dug two beds"),
        ("## Results\n- The pump probably leaks\n- None.", ""),
        ("## Results\n- Wrote a card to a colleague who has cancer", ""),
        ("## Garden\n- Soil is heavy\n- Fixed the gate", "Fixed the gate"),
    ],
)
def test_the_result_is_the_first_firm_and_telling_one(log: str, result: str) -> None:
    assert read_log(parse(log)).result == result


@pytest.mark.parametrize("line", ["project: Atlas", 'Projekt: "[[Work/Atlas]]"', "项目: [[Atlas]]"])
def test_front_matter_names_the_project(line: str) -> None:
    assert read_log(parse(f"---\n{line}\n---\n")).project == "Atlas"


@pytest.mark.parametrize(
    "line",
    ["[F1] Swims", "F1: Swims", "F1 Swims", "(F1) Swims", "Swims (F1)", "Swims · F1", "[F2] Swims"],
)
def test_a_level_is_read_in_its_usual_spellings(line: str) -> None:
    assert read_tags(line) == Tagged("Swims", Trust.F1)


@pytest.mark.parametrize(
    "line",
    ["F1 score is low", "Bound help to F1", "Reached 0.91 (F1)", "See [[status]] and [goal](x)"],
)
def test_what_only_looks_like_a_marker_is_text(line: str) -> None:
    assert read_tags(line) == Tagged(line)


def test_tags_are_read_in_any_language() -> None:
    marked = read_tags("[F1] [决策] [Projekt: Atlas] [remember] Use clay")
    assert marked == Tagged("Use clay", Trust.F1, Verdict.DECISION, "Atlas", remember=True)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.permutations(["Dig the bed", "User is vegan", "Soil: add lime", "买种子"]))
def test_reordering_changes_no_text(lines: list[str]) -> None:
    log = "## Next steps\n" + "".join(f"- {line}\n" for line in lines)
    assert texts(log, Role.NEXT_STEP) == lines
