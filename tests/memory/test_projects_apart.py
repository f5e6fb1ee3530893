"""What one project says never changes, closes or swallows a line of another."""

import pytest

RULE = "We decided to keep migrations in the db folder because the deploy script reads it"


def by_project(vault, words):
    entries = vault.entries(words, place="project")
    assert not any(entry["disputed"] for entry in entries)
    return sorted(entry["project"] for entry in entries)


def test_two_projects_may_decide_the_opposite(vault):
    vault.save("a", project="atlas", decisions="The user decided to use yarn as package manager")
    vault.save("b", project="borealis", decisions="The user decided to use npm as package manager")

    assert by_project(vault, "package manager") == ["atlas", "borealis"]
    assert not {"conflict", "duplicate"} & {item["kind"] for item in vault.review()["items"]}


@pytest.mark.parametrize("second_day", ["2026-10-08", "2026-10-09"])
def test_the_same_log_in_two_projects_gives_each_its_lines(vault, second_day):
    text = (
        f"# Notes\n\n## Decisions\n- {RULE}\n- We chose Redis for the queue because it is there\n"
    )
    vault.save("one", f"---\nproject: atlas\n---\n{text}")
    vault.today = second_day
    vault.save("two", f"---\nproject: borealis\n---\n{text}")
    vault.review()

    assert by_project(vault, "migrations") == by_project(vault, "Redis") == ["atlas", "borealis"]
    assert [len(entry["sources"]) for entry in vault.entries("migrations", place="project")] == [
        1,
        1,
    ]
    assert vault.json("sync")["changed"] == []


def test_a_line_deleted_in_one_project_stays_out_of_that_one_only(vault):
    vault.save("a", project="atlas", decisions=RULE)
    vault.delete_line("project", "migrations")

    vault.save("b", project="borealis", decisions=RULE)
    vault.today = "2026-10-09"
    vault.save("c", project="atlas", decisions=RULE)

    assert by_project(vault, "migrations") == ["borealis"]


def test_a_to_do_is_closed_only_from_its_own_project(vault):
    task = "The user has to renew the TLS certificate by 2026-11-20"
    vault.save("a", project="atlas", requests=task)
    vault.save("b", project="borealis", requests=task)
    assert by_project(vault, "certificate") == ["atlas", "borealis"]
    vault.review()

    vault.save("c", project="borealis", results="Renewed the TLS certificate")

    assert by_project(vault, "certificate") == ["atlas"]
    assert len(vault.entries("certificate", section="next_steps")) == 1


def test_a_projects_choice_leaves_the_users_usual_one_alone(vault):
    vault.add_by_hand("long_term", "Tools", "- Uses npm as package manager · F1 · 2026-10-01")
    vault.save("a", project="atlas", decisions="The user decided to use yarn as package manager")

    assert by_project(vault, "yarn") == ["atlas"]
    assert "conflict" not in {item["kind"] for item in vault.review()["items"]}


def test_tags_count_in_the_second_project_that_says_the_same_on_one_day(vault):
    tasks = ["Renew the certificate", "Archive the invoices", "Upgrade Postgres", "Pay the host"]
    tasks += ["Write the handbook", "Order new cables"]  # one more than an untagged log may add
    lines = "".join(f"- [agent] [todo] [due: 2026-11-20] {task}\n" for task in tasks)
    for project in ("atlas", "borealis"):
        vault.save(project, f"---\nproject: {project}\n---\n# Notes\n\n{lines}")

    assert [by_project(vault, task) for task in tasks] == [["atlas", "borealis"]] * len(tasks)
