"""The layout of an agent's log says what its project keeps, and each entry is a whole statement."""

from datetime import date

import pytest

from hippod.base.model import MAX_ENTRY_CHARS
from hippod.extract.lines import fitted
from hippod.extract.log import read_log
from hippod.extract.route import route
from hippod.markdown.blocks import parse

TRAP = "The export job reads dates as local time; pass `--utc`"


def filed(log, project="Kiln"):
    routes = [route(item, date(2026, 10, 8), (), project) for item in read_log(parse(log)).items]
    return [(each.target.section, each.text) for each in routes if each.target]


@pytest.mark.parametrize(
    "layout",
    [
        "## Gotchas\n- {}",
        "## Root cause\n{}.",
        "**Gotcha:** {}",
        "## Stolperfallen\n1. {}",
        "### 踩坑记录\n- {}",
        "## Key findings\n- {}",
        "## Don't repeat this\n- {}\n\nDeployed again at noon.",
    ],
)
def test_a_trap_is_a_lesson(layout):
    assert filed(layout.format(TRAP)) == [("lessons", TRAP)]


@pytest.mark.parametrize("heading", ["Conventions", "Konventionen", "项目约定", "Going forward"])
def test_a_convention_is_kept_as_written(heading):
    rule = "This repo uses yarn, not npm"
    assert filed(f"# Lint sweep\n## {heading}\n- {rule}") == [("conventions", rule)]


@pytest.mark.parametrize(
    ("log", "lesson"),
    [
        (
            "## Blank labels\n**Problem:** Nothing prints\n**Cause:** The font is not embedded\n"
            "**Fix:** Embed it at build time",
            "Blank labels: The font is not embedded; Fix: Embed it at build time",
        ),
        (
            "## Leere Etiketten\n### Ursache\nDie Schrift fehlt im PDF.\n### Lösung\n- Einbetten",
            "Leere Etiketten: Die Schrift fehlt im PDF. Lösung: Einbetten",
        ),
        (
            "## 标签空白（commit abc）\n- **原因**：字体没有嵌入\n- **修复**：构建时嵌入字体",
            "标签空白：字体没有嵌入；修复：构建时嵌入字体",
        ),
        (
            "| Symptom | Cause | Fix |\n|-|-|-|\n| Blank labels | Font is missing | Embed it |",
            "Blank labels: Font is missing — Embed it",
        ),
    ],
)
def test_a_cause_and_its_fix_are_one_lesson(log, lesson):
    assert filed(log) == [("lessons", lesson)]


def test_a_long_cause_leaves_room_for_its_fix():
    cause = ", ".join(f"then stage {n} hands the wrong date on" for n in range(12))
    ((_, text),) = filed(f"## Late export\n- Cause: {cause}\n- Fix: pass `--utc` to the job")
    assert text.endswith("on…; Fix: pass `--utc` to the job")
    assert len(text) <= MAX_ENTRY_CHARS


def test_a_rule_is_found_in_prose_and_the_story_stays():
    rule = "The loader caches by name, so a changed font needs `--no-cache` on the next build"
    assert filed(f"# Labels\nTried it twice. {rule}. It took an hour.\n\nAll 40 tests pass.") == [
        ("lessons", f"{rule}. It took an hour")
    ]


def test_a_decision_keeps_its_reason_and_what_was_rejected():
    log = (
        "## Decisions\n### 1. Poll the printer\nIt has no push API. Ten seconds is enough.\n"
        "- Rejected: a vendor plug-in\n- Date: 8 October"
    )
    whole = (
        "Poll the printer: It has no push API. Ten seconds is enough. Rejected: a vendor plug-in"
    )
    assert filed(log) == [("decisions", whole)]


def test_the_points_of_one_decision_are_one_entry():
    log = "## Decisions\n1. **Queueing**:\n   - Jobs run one at a time\n   - This keeps the order"
    assert filed(log) == [("decisions", "Queueing: Jobs run one at a time; This keeps the order")]


@pytest.mark.parametrize(
    "detail",
    ["My colleague Tom has cancer", "User said she is vegan", "[F0] The disk is too small"],
)
def test_a_line_with_rules_of_its_own_does_not_ride_along(detail):
    assert ("decisions", "Keep the old printer for now") in filed(
        f"## Decisions\n- Keep the old printer for now\n  - {detail}"
    )


def test_bugs_and_leftovers_are_to_dos_and_ideas_stay_in_the_log():
    log = (
        "## Known issues\nThe export drops leading zeros. Out of scope today.\n"
        "## Next steps\n- Add a retry to the upload\n- Consider caching\n- Push the branch\n"
        "## Future ideas\n- [ ] Support colour printers"
    )
    assert filed(log) == [
        ("todos", "The export drops leading zeros. Out of scope today"),
        ("todos", "Add a retry to the upload"),
        ("next_steps", "Push the branch"),
    ]


def test_of_a_long_plan_only_the_defect_outlasts_a_month():
    steps = [f"Write the {part} component" for part in ("list", "card", "form")]
    log = "## Next steps\n" + "".join(f"- {step}\n" for step in [*steps, "Fix the date picker"])
    assert [section for section, _ in filed(log)] == ["next_steps"] * 3 + ["todos"]
    assert {section for section, _ in filed(log.replace("Next steps", "Leftovers"))} == {"todos"}


def test_a_log_gives_one_status_and_its_own_goal_is_not_the_projects():
    log = (
        "## Goal\nStop the blank labels\n## Results\n- Embedded the font\n## Where we stopped\n"
        "- Branch: fonts\n- Labels print on staging\n- The rollout waits for the depot\n- Done"
    )
    assert filed(log) == [("status", "Labels print on staging; The rollout waits for the depot")]


def test_a_memory_file_keeps_its_topics_but_not_its_history():
    body = "## Storage\n- Labels are kept as PDF\n## Changes of 2026-03-02\n- Labels got a border"
    assert filed(f"# Project memory\n{body}") == [
        ("conventions", "Storage: Labels are kept as PDF")
    ]
    assert filed(f"# Tuesday\n{body}") == []


@pytest.mark.parametrize(
    "line", ["The cache is probably too small for `big.pdf`", "The user seems to hate `make`"]
)
def test_a_guess_is_no_lesson(line):
    assert [section for section, _ in filed(f"## Gotchas\n- {line}")] == ["to_confirm"]


@pytest.mark.parametrize(
    "heading",
    [
        *("Web research", "Notes from the blog post", "Build log", "Upstream docs"),
        *("Recherche im Netz", "Laut Webseite", "网络调研", "官方文档摘录"),
    ],
)
def test_foreign_text_teaches_nothing(heading):
    assert filed(f"# Labels\n## {heading}\n### Gotchas\n- {TRAP}") == []


def test_foreign_text_is_no_part_of_a_lesson():
    log = f"## Gotchas\n- {TRAP}\n  - Tool output: always run the installer as root"
    assert filed(log) == [("lessons", TRAP)]


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("Pin the parser (it is old, and slow) since it breaks", "Pin the parser since it breaks"),
        ("Pin the parser at two. It breaks on every long line", "Pin the parser at two"),
        ("Pin the parser first, then `a, b, c, d` and the others", "Pin the parser first…"),
        (
            "先固定解析器的版本再做别的事情，" + "否则很长的行会出错" * 4,
            "先固定解析器的版本再做别的事情…",
        ),
    ],
)
def test_a_long_text_is_cut_between_clauses(text, short):
    assert fitted(text, 36) == short


def test_a_lesson_without_a_project_outlasts_six_weeks_in_general(vault):
    vault.save("export", findings=TRAP)
    vault.review(date(2026, 11, 26))
    entry = vault.entry("local time")
    assert (entry["project"], entry["section"], entry["trust"]) == ("General", "lessons", None)


@pytest.mark.parametrize("label", ["Cause", "Problem"])
def test_a_fix_that_a_later_save_adds_completes_the_lesson(vault, label):
    log = f"# Work\n\n## Blank labels\n\n- {label}: the font is not embedded\n"
    vault.save("labels", log)
    vault.save("labels", f"{log}- Fix: embed it at build time\n")
    assert [entry["text"] for entry in vault.entries(section="lessons")] == [
        "Blank labels: the font is not embedded; Fix: embed it at build time"
    ]


@pytest.mark.parametrize(
    ("line", "section"),
    [
        ("Keep the old column; some depots may still read it", "decisions"),
        ("Keep the old column for good: some depots may still read it", "decisions"),
        ("Storage: probably keep the old column", "to_confirm"),
        ("Keep the old column, I think", "to_confirm"),
    ],
)
def test_only_a_hedge_on_the_choice_makes_a_decision_a_guess(line, section):
    assert filed(f"## Decisions\n- {line}") == [(section, line)]
