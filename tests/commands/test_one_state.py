"""Briefs, questions and hits give one state of a thing, however many lines stand for it."""

import json
import re
from datetime import date

import pytest

from hippod.agents.hook import handle
from hippod.agents.mcp_server import build_server
from hippod.memory.workspace import Options
from tests.agents.test_hook_and_import import transcript
from tests.memory.test_overtaken import say
from tests.repositories import repository
from tests.support import made_up_key

FILES = ("short_term", "project")


@pytest.fixture
def shop(vault, home, monkeypatch):
    vault.configure('[agents]\nfolders = ["/"]\n')
    folder = repository(home / "shop", "git@example.com:acme/shop.git")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def deadline(vault, shop):
    vault.save(
        "plan", findings="[F1] [todo] [project: shop] [due: 2026-10-14] Ship the cancel flow"
    )


def options(vault):
    return Options(str(vault.root), today=date.fromisoformat(vault.today))


def call(vault, tool, **given):
    return build_server(options(vault)).tools[tool](given)


def brief(vault, folder):
    return vault.json("brief", "--folder", folder)["brief"]


def edit(vault, role, old, new):
    assert old in vault.text(role)
    vault.file(role).write_text(vault.text(role).replace(old, new), encoding="utf-8")


@pytest.mark.parametrize("role", FILES)
def test_a_tick_counts_for_both_lines_and_can_be_taken_back(vault, shop, home, deadline, role):
    edit(vault, role, "[ ] Ship", "[x] Ship")
    assert "Ship the" not in brief(vault, shop) + brief(vault, home)
    vault.json("sync")
    assert all("[x] Ship" in vault.text(each) for each in FILES)
    edit(vault, role, "[x] Ship", "[ ] Ship")
    vault.json("sync")
    assert all("[ ] Ship" in vault.text(each) for each in FILES)
    edit(vault, role, "[ ] Ship", "[x] Ship")
    assert not [item for item in vault.review()["items"] if item["action"] == "proposed"]
    assert not vault.entries("Ship the")


@pytest.mark.parametrize("role", FILES)
def test_a_new_date_counts_for_both_lines(vault, shop, home, deadline, role):
    for old, new in (("10-14", "10-19"), ("10-19", "10-12"), ("10-12", "10-14")):
        edit(vault, role, old, new)
        assert all(f"flow (due 2026-{new}" in brief(vault, folder) for folder in (shop, home))
        vault.json("sync")
        assert [entry["due"] for entry in vault.entries("Ship the")] == [f"2026-{new}"] * 2
        assert vault.json("sync")["changed"] == []


@pytest.mark.parametrize("by_tick", [True, False])
def test_an_edited_line_is_marked_as_reported_done_until_answered(vault, shop, deadline, by_tick):
    edit(vault, "project", "10-14", "10-19")
    vault.json("sync")
    if by_tick:
        edit(vault, "short_term", "[ ] Ship", "[x] Ship")
    else:
        first = vault.entry("Ship the", place="short_term")["id"]
        vault.save("out", project="shop", results=f"[agent] [closes: {first}] It is out")
    report = vault.review()["report"]
    assert "Ship the cancel flow (due 2026-10-19, F1, reported done)" in brief(vault, shop)
    vault.tick(report, "Leave it as it is")
    vault.json("sync")
    assert "Ship the cancel flow (due 2026-10-19, F1)" in brief(vault, shop)


def test_a_brief_counts_the_questions_that_its_folder_can_list(vault, shop, home, deadline):
    edit(vault, "short_term", "10-14", "10-09")
    edit(vault, "project", "10-14", "10-09")
    vault.review("2026-10-10")
    listed = call(vault, "list_questions")["questions"]
    assert len(listed) == 2 and "Questions waiting for the user: 2" in brief(vault, shop)
    blog = repository(home / "blog", "git@example.com:acme/blog.git")
    assert "Questions waiting" not in brief(vault, blog)
    assert "Questions on other matters" in brief(vault, blog)


def test_only_the_finished_sentence_of_a_prompt_is_outdated(vault):
    say(vault, "a", "todo: add rate limiting to /login. the grey box behind the door hums at night")
    vault.save("b", project="shop", results="Added rate limiting to /login")
    [hit] = vault.json("recall", "grey box hums")["hits"]
    assert not hit["outdated"] and "grey box" in hit["text"] and "rate" not in hit["text"]
    [old] = [hit for hit in vault.json("recall", "rate limiting")["hits"] if hit["outdated"]]
    assert "rate limiting" in old["text"] and "grey box" not in old["text"]
    assert "was not filed" in vault.run("why", "the grey box behind the door").err


def test_the_start_hook_says_when_to_write_a_trap_down(vault, shop):
    traps = [f"- Trap {n} makes job {n} hang for good\n" for n in range(200)]
    vault.file("project").write_text("# Projects\n## shop\n### Lessons\n" + "".join(traps))
    event = {"hook_event_name": "SessionStart", "cwd": str(shop)}
    output = json.loads(handle(options(vault), "claude-code", json.dumps(event).encode()))
    text = output["hookSpecificOutput"]["additionalContext"]
    assert "`write_log`" in text and len(text) < 4000 and text.endswith("or use recall.")
    call(vault, "write_log", topic="Maps", lessons=["The map tests fail unless FAKE_GPS is set"])
    assert vault.entry("FAKE_GPS", section="lessons")["project"] == "shop"


def test_setting_memory_up_is_not_where_we_stopped(vault, home):
    assert vault.entries("Memory set-up") and "Where we stopped" not in brief(vault, home)


@pytest.mark.parametrize(
    ("remembered", "lines"),
    [
        ("No emojis in commit messages", 1),
        ("No emojis in commit hooks", 2),
        ("Put emojis in commit messages", 2),
    ],
)
def test_a_retold_rule_is_given_once(vault, shop, remembered, lines):
    say(vault, "talk", "from now on dont put emojis in commit msgs")
    call(vault, "remember", text=remembered, kind="preference", confirmed=True)
    assert len(vault.entries("emojis")) == 2
    assert brief(vault, shop).count("emojis") == lines


def test_a_replacement_that_the_user_typed_is_no_warning(vault, shop):
    say(vault, "one", "always use riverpod for state in this app")
    old = vault.entry("riverpod")["id"]
    say(vault, "two", "i said we use bloc now!!")
    given = {"text": "Use bloc for state management", "kind": "convention", "confirmed": True}
    call(vault, "remember", **given)
    call(vault, "remember", **given, replaces=old)
    assert not vault.entries("riverpod") and "An agent replaced" not in brief(vault, shop)
    assert "agent_change" not in [item["kind"] for item in vault.review()["items"]]


def test_two_secrets_in_one_prompt_can_be_told_apart(vault, home):
    typed = f"try {made_up_key(1)} or {made_up_key(2)}"
    vault.run("import", transcript(home / "talk.jsonl", typed))
    report = (vault.root / vault.review()["report"]).read_text(encoding="utf-8")
    first, second = re.findall(r"`hippod (dismiss --rotated \w+)`", report)
    assert first != second and vault.run(*first.split()).code == 0
    assert [item["kind"] for item in vault.review()["items"]].count("secret") == 1
