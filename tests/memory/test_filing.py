"""Where a log's items go, and with what trust."""

import pytest

from tests.support import log_text, snapshot


@pytest.mark.parametrize(
    ("statement", "place", "section", "trust"),
    [
        ("The user dislikes being called by their full name.", "profile", "preferences", "F1"),
        ("The user says this machine has Python 3.11.", "long_term", "tools", "F1"),
        ("The user lives in Leipzig.", "long_term", "identity", "F1"),
        ("The user might move abroad.", "short_term", "to_confirm", "F0"),
        ("The user is annoyed today.", "short_term", "mood", "F1"),
        ("Der Nutzer möchte kürzere Antworten.", "profile", "preferences", "F1"),
        ("用户可能会搬去上海。", "short_term", "to_confirm", "F0"),
    ],
)
def test_a_statement_lands_in_its_layer(vault, statement, place, section, trust):
    log = vault.save("chat", findings=statement)
    [entry] = vault.entries(place=place, section=section)
    assert (entry["trust"], entry["date"]) == (trust, vault.today)
    assert entry["sources"] == [log.relative_to(vault.root).as_posix()]
    line = (vault.root / entry["path"]).read_text().splitlines()[entry["line"] - 1]
    assert line.endswith(f" · {trust} · [[{log.stem}]] ^{entry['id']}")


def test_a_deadline_in_a_project_stands_in_both_places_and_closes_in_both(vault):
    vault.save("plan", project="Atlas", requests="The user must hand in the report next Wednesday.")
    tasks = vault.entries("hand in the report", due="2026-10-14")
    assert [(task["section"], task["project"]) for task in tasks] == [
        ("next_steps", None),
        ("todos", "Atlas"),
    ]
    assert vault.json("review")["items"][-1]["kind"] == "backup"
    assert len(vault.entries(due="2026-10-14")) == 2
    vault.save("2026-10-09-done", results="The user handed in the report.")
    assert vault.entries(due="2026-10-14") == []


def test_a_project_has_a_goal_one_status_and_its_decisions(vault):
    decision = "Use SQLite for the index, because it needs no server."
    vault.save("a", project="Atlas", goal="Ship an offline map viewer.", status="Prototype runs.")
    vault.save("2026-10-09-b", project="Atlas", status="Beta is with testers.", decisions=decision)
    sections = {entry["section"]: entry["text"] for entry in vault.entries(project="Atlas")}
    assert len(vault.entries(project="Atlas")) == 3
    assert "offline map" in sections["goal"]
    assert "Beta" in sections["status"]
    assert "SQLite" in sections["decisions"]


def test_junk_is_not_filed(vault):
    findings = ["make clean && make", "None.", "### Result", "The printer needs A4 paper"]
    vault.save("printer", findings=findings)
    filed = [entry for entry in vault.entries() if entry["section"] != "timeline"]
    assert [(e["text"], e["trust"]) for e in filed] == [("The printer needs A4 paper", None)]


def test_a_log_adds_two_guesses_the_users_first_and_five_steps(vault):
    guesses = ["The cache may be too small.", "The proxy may drop headers.", "The user might move."]
    rooms = ["kitchen", "attic", "garage", "cellar", "porch", "hallway", "shed"]
    vault.save("many", to_confirm=guesses, leftovers=[f"Paint the {room}" for room in rooms])
    assert len(vault.entries(section="to_confirm")) == 2
    assert vault.entry("might move")
    assert len(vault.entries(section="next_steps")) == 5


def test_sources_accumulate_on_one_entry(vault):
    for day in ("01", "03", "05"):
        vault.save(f"2026-10-{day}-talk-{day}", findings="The user prefers metric units.")
    assert len(vault.entry("metric")["sources"]) == 3
    assert vault.entry("metric")["trust"] == "F1"


def test_a_hand_written_fact_gains_a_source_and_keeps_its_bytes(vault):
    vault.add_by_hand("long_term", "Identity", "- User lives in Leipzig [F1] (2026-01-02)")
    before = vault.text("long_term")
    vault.save("chat", findings="The user lives in Leipzig.")
    assert vault.text("long_term") == before
    assert len(vault.entry("Leipzig")["sources"]) == 1


def test_a_guess_that_the_user_confirms_moves_up_and_keeps_its_id(vault):
    vault.save("2026-10-07-guess", to_confirm="The user might be allergic to peanuts.")
    guess = vault.entry("peanuts")
    vault.save("chat", findings="The user said they are allergic to peanuts.")
    assert vault.entry("peanuts", id=guess["id"], place="long_term", trust="F1")


def test_a_repeated_guess_stays_a_guess(vault):
    vault.save("2026-10-06-one", to_confirm="The user might be vegetarian.")
    vault.save("2026-10-07-two", to_confirm="The user might be vegetarian.")
    assert len(vault.entry("vegetarian", trust="F0", section="to_confirm")["sources"]) == 2


def test_a_line_copied_from_memory_is_no_second_source(vault):
    vault.save("2026-10-07-one", findings="The user prefers metric units.")
    [line] = [line for line in vault.text("profile").splitlines() if "metric" in line]
    vault.save("two", findings=line.removeprefix("- "))
    assert len(vault.entry("metric")["sources"]) == 1


def test_a_change_of_mind_replaces_and_the_change_log_keeps_both(vault):
    vault.save("2026-10-01-home", findings="The user lives in Leipzig.")
    log = vault.save("move", findings="The user now lives in Hamburg.")
    assert vault.entries("Leipzig") == []
    assert vault.entry("Hamburg")["sources"] == [log.relative_to(vault.root).as_posix()]
    change_log = (vault.file("changes") / "2026-10-08-hippod.md").read_text()
    assert "Leipzig ([[2026-10-01-home]], 2026-10-01) → Now lives in Hamburg (" in change_log


def test_an_old_log_that_arrives_late_does_not_undo_a_change(vault):
    vault.save("move", findings="The user now lives in Hamburg.")
    vault.save("2026-10-01-home", findings="The user lives in Leipzig.")
    assert [entry["text"] for entry in vault.entries(place="long_term")] == ["Now lives in Hamburg"]


def test_the_users_own_line_is_not_replaced_but_the_new_one_is_marked(vault):
    vault.add_by_hand("long_term", "Identity", "- Lives in Leipzig · F1 · 2026-01-02")
    vault.save("move", findings="The user now lives in Hamburg.")
    assert "- Lives in Leipzig · F1 · 2026-01-02\n" in vault.text("long_term")
    assert vault.entry("Hamburg")["disputed"]


def test_with_promotion_ask_a_fact_waits_for_its_tick(vault):
    vault.configure('promotion = "ask"')
    vault.save("chat", findings=["The user prefers metric units.", "The user lives in Leipzig."])
    assert vault.entries("metric") == vault.entries("Leipzig") == []
    vault.tick(vault.review()["report"], "metric")
    vault.json("sync")
    assert vault.entry("metric", place="profile", trust="F1")
    assert vault.entries("Leipzig") == []


def test_an_old_log_adds_only_what_is_durable(vault):
    findings = ["The user lives in Leipzig.", "The user is annoyed today."]
    vault.save("2026-03-01-old", findings=findings, leftovers="Paint the shed")
    assert [e["text"] for e in vault.entries(date="2026-03-01")] == ["Lives in Leipzig"]
    assert "[[2026-03-01-old]]" in vault.text("index")


def test_a_further_log_folder_is_read_and_never_written(vault, tmp_path):
    folder = tmp_path / "work logs"
    folder.mkdir()
    (folder / "2026-10-07-chat.md").write_text(log_text(findings="The user lives in Leipzig."))
    before = snapshot(folder)
    vault.configure(f'log_folders = ["{folder}"]')
    vault.json("sync")
    assert vault.entry("Leipzig")["sources"] == [str(folder / "2026-10-07-chat.md")]
    assert not [item for item in vault.review()["items"] if item["kind"] == "dead_link"]
    assert snapshot(folder) == before


def test_no_paraphrase_stands_beside_an_agents_own_lines(vault):
    vault.add_by_hand("short_term", "Timeline", "- 2026-10-08 Fixed the importer")
    vault.add_by_hand("short_term", "Next steps", "- Importer still lacks tests")
    leftovers = ["Write tests for the importer", "Order a new keyboard"]
    vault.save("importer", results="Repaired the CSV importer.", leftovers=leftovers)
    own = [e["text"] for e in vault.entries() if e["id"][0] == "h" and "set-up" not in e["text"]]
    assert own == ["Order a new keyboard"]


def test_short_term_memory_loses_the_oldest_and_the_report_says_which(vault):
    vault.save("2026-09-20-tax", requests="The user must file the tax return by 2026-12-01.")
    for day in range(21, 31):
        vault.save(f"2026-09-{day}-topic-{day}", results=f"Finished part {day}.")
    dates = [entry["date"] for entry in vault.entries(section="timeline")]
    assert dates == ["2026-10-08", *(f"2026-09-{day}" for day in range(30, 23, -1))]
    report = vault.review()["report"]
    assert "Finished part 21”" in (vault.root / report).read_text().partition("Made room")[2]
    vault.configure("[budgets]\nshort_term_chars = 10")
    vault.json("sync")
    assert [entry["due"] for entry in vault.entries(place="short_term")] == ["2026-12-01"]


def test_a_dry_run_explains_each_item_and_writes_nothing(vault):
    vault.write_log("chat", findings=["The user prefers metric units.", "make clean && make"])
    before = snapshot(vault.root)
    filed, skipped = vault.json("sync", "--dry-run")["items"]
    assert (filed["target"]["place"], skipped["target"]) == ("profile", None)
    assert "command" in skipped["reason"]
    assert snapshot(vault.root) == before
    assert vault.json("sync")["changed"]


def test_remember_files_through_the_days_log(vault):
    [fact] = vault.json("remember", "--confirmed", "The spare key is with the neighbour")["entries"]
    for guess in ("[F1] Likes jazz", "Owns a boat", "Plays chess"):
        assert vault.json("remember", guess)["entries"][0]["trust"] == "F0"
    assert (fact["place"], fact["trust"]) == ("long_term", "F1")
    assert fact["sources"] == [".AGENT/02-Memory/Sessions/2026-10-08-remember.md"]


def test_confirm_raises_a_guess_but_f2_needs_a_months_sightings(vault):
    vault.save("guess", to_confirm="The user might be vegetarian.")
    entry = vault.json("confirm", vault.entry("vegetarian")["id"])["entry"]
    assert (entry["trust"], entry["place"]) == ("F1", "long_term")
    assert "might" not in entry["text"]
    assert "F2 needs" in vault.json("confirm", entry["id"], code=1)["error"]
    assert [step["what"] for step in vault.json("why", entry["id"])["history"]] == [
        "filed",
        "confirmed",
    ]


def test_confirming_a_hand_written_line_keeps_its_wording(vault):
    vault.add_by_hand("long_term", "Tools", "* [F0] Uses *Helix* (2026-01-02)")
    vault.json("confirm", vault.entry("Helix")["id"])
    assert "* [F1] Uses *Helix* (2026-01-02)\n" in vault.text("long_term")


def test_a_remembered_guess_is_confirmed_by_remembering_it_as_the_users_word(vault):
    vault.json("remember", "Owns a boat")
    vault.json("remember", "--confirmed", "Owns a boat")
    assert vault.entry("boat", place="long_term", trust="F1")


def test_the_profiles_name_stands_for_the_user(vault):
    vault.init("--name", "Mira")
    vault.save("names", findings=["Mira prefers metric units.", "Miranda lives in Leipzig."])
    assert vault.entry("metric", place="profile", trust="F1")
    assert vault.entries("Leipzig", trust="F1") == []


def test_a_third_value_replaces_a_second_that_no_longer_names_its_purpose(vault):
    vault.save("2026-10-01-a", findings="The user uses Thunderbird as their mail client.")
    vault.save("2026-10-02-b", findings="The user switched from Thunderbird to Evolution.")
    vault.save("2026-10-03-c", findings="The user now uses Zimbrella as their mail client.")
    assert ["Zimbrella" in entry["text"] for entry in vault.entries(place="long_term")] == [True]


def test_a_deadline_with_a_new_date(vault):
    for day in ("07", "08"):
        vault.save(
            f"2026-10-{day}-a", leftovers=["Renew the certificate by tomorrow", f"Plan {day}"]
        )
    assert vault.entry("certificate")["due"] == "2026-10-09"
    vault.save("2026-10-08-b", requests="The user must hand in the report by 2026-10-14.")
    vault.save("2026-10-09-c", requests="The user must hand in the report by 2026-10-21.")
    assert vault.entry("report", trust="F1")["due"] == "2026-10-21"
    vault.save("2026-10-09-d", requests="The user must hand in the report by 2026-10-16.")
    assert [entry["disputed"] for entry in vault.entries("report", trust="F1")] == [True, True]
