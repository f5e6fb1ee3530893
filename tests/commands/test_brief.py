"""What a repository's brief spends its room on."""

from datetime import date

import pytest

from hippod.commands.remember import ToRemember, forget, remember
from hippod.memory.reach import everything
from hippod.memory.workspace import Options
from tests.repositories import repository


@pytest.fixture
def shop(home):
    return repository(home / "shop", "git@example.com:acme/shop.git")


def write_project(vault, **sections):
    parts = [f"### {name}\n" + "".join(f"- {x}\n" for x in own) for name, own in sections.items()]
    vault.file("project").write_text("# Projects\n## shop\n" + "".join(parts))


def part(brief, heading):
    return next(text for text in brief.split("\n\n") if text.startswith(f"## {heading}"))


def test_rules_come_first_then_deadlines_then_what_is_recent(vault, shop):
    rules = [f"Rule {n}: module {n} is owned by team {n} · F1 · 2025-01-01" for n in range(40)]
    lessons = [f"Trap {n} makes job {n} hang for good · 2026-0{1 + n // 20}-01" for n in range(150)]
    write_project(vault, Conventions=rules, Lessons=lessons, Todos=["[ ] Ship it · due 2026-11-01"])
    brief = vault.json("brief", "--folder", shop)["brief"]
    assert 3800 < len(brief) < 4000
    assert all(f"Rule {n}:" in brief for n in range(40)) and "Ship it (due 2026-11-01)" in brief
    assert "Trap 149 " in brief and "Trap 0 " not in brief
    left_out = 150 - brief.count("- Trap")
    assert brief.endswith(f"Lessons {left_out}. Read .AGENT/02-Memory/Projects.md, or use recall.")


def test_what_all_lines_share_is_said_once(vault, shop):
    write_project(vault, Conventions=["Use tabs · F1 · 2026-01-01", "Use yarn · F1 · 2026-02-01"])
    brief = vault.json("brief", "--folder", shop)["brief"]
    assert part(brief, "Conventions") == "## Conventions (F1)\n- Use yarn\n- Use tabs"


def test_the_last_log_is_named_when_other_projects_fill_the_timeline(vault, shop):
    vault.write_log("2026-09-20-voucher-form", project="shop", results="Built the voucher form")
    for n in range(10):
        vault.write_log(f"post-{n}", project="blog", results=f"Published post number {n}")
    vault.json("sync")
    brief = vault.json("brief", "--folder", shop)["brief"]
    assert part(brief, "Where we stopped").endswith("- Voucher form (2026-09-20)")
    assert "post" not in brief.partition("\n\n")[2]


def test_a_holiday_is_given_at_work_and_its_private_reason_is_not(vault, shop):
    steps = ["On vacation until 20 October · F1", "Away for surgery on Friday · F1"]
    vault.add_by_hand("short_term", "Next steps", *(f"- {x} · due 2026-10-20" for x in steps))
    brief = vault.json("brief", "--folder", shop)["brief"]
    assert "On vacation" in brief and "surgery" not in brief


def test_what_an_agent_changed_is_named_once_where_it_may_be_shown(vault, home, shop):
    vault.json("remember", "The user lives in Leipzig", "--confirmed")
    ws = Options(str(vault.root), today=date.fromisoformat(vault.today)).open()
    forget(ws, vault.entry("Leipzig")["id"], everything)
    remember(ws, ToRemember("Wants short answers", confirmed=True, kind="preference"), everything)
    at_work, at_home, later = (vault.run("brief", "--folder", x).out for x in (shop, home, home))
    assert "short answers (F1, just added by an agent)" in at_work and "Leipzig" not in at_work
    assert "An agent took this out of memory, so tell the user: “Lives in Leipzig”" in at_home
    assert "short answers" in later and "an agent" not in later.lower()


def test_an_agents_status_goes_once_work_has_gone_on_for_a_week(vault, shop):
    vault.save("2026-09-28-ci", project="shop", results="[status] [note] The beta is in review")
    assert "beta is in review" in part(vault.run("brief", "--folder", shop).out, "This project")
    vault.save("cart", project="shop", results="Built the cart page")
    assert "## This project" not in vault.run("brief", "--folder", shop).out


def test_a_stopped_daemon_is_a_warning_only_while_a_log_waits(vault):
    vault.json("sync")
    calm = vault.run("brief").out
    vault.write_log("cart", results="Built the cart page")
    assert "not running" in calm and "## Warnings" not in calm
    assert "not running" in part(vault.run("brief").out, "Warnings")


def test_the_closing_line_is_whole_under_any_budget(vault, shop):
    lessons = [f"Trap {n} hangs" for n in range(60)]
    decisions = [f"Took way {n} because the other one was much too slow" for n in range(2)]
    write_project(vault, Lessons=lessons, Decisions=decisions, Conventions=["Use tabs"])
    for budget in range(700, 1000, 7):
        vault.configure(f"[budgets]\nbrief_chars = {budget}\n")
        assert vault.json("brief", "--folder", shop)["brief"].endswith("or use recall.")
