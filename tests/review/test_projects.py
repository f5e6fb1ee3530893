"""The review asks about a project's old lines, and retires none of them by itself."""

import shutil
from datetime import date

from hippod.memory.sharing import project_for
from hippod.memory.sources import note_recalled
from hippod.memory.workspace import Options
from tests.memory.test_project_pages import THINGS, decision, grow, page, texts


def asked(review, kind):
    return [i["text"] for i in review["items"] if (i["kind"], i["action"]) == (kind, "proposed")]


def test_a_to_do_is_asked_about_after_60_days(vault):
    todo = "- [ ] Add a retry to the export job · 2026-10-08"
    vault.file("project").write_text(f"# Projects\n\n## atlas\n### To-dos\n{todo}\n")

    assert asked(vault.review("2026-12-07"), "old_todo") == []
    review = vault.review("2026-12-08")
    assert asked(review, "old_todo") == texts(vault) == ["Add a retry to the export job"]

    vault.tick(review["report"], "Done:")
    vault.json("sync")
    assert texts(vault) == []


def test_a_note_is_asked_about_once_neither_seen_nor_recalled_for_180_days(vault):
    grow(vault, things=THINGS[:3])
    vault.save("said", project="atlas", decisions="The user decided to host it in Frankfurt")
    vault.today = "2027-01-05"
    grow(vault, things=THINGS[:1])
    ws = Options(str(vault.root), today=date(2027, 1, 5)).open()
    note_recalled(ws, [vault.entry(THINGS[1], place="project")["id"]])

    [note] = asked(vault.review("2027-04-10"), "unused_note")
    assert THINGS[2] in note

    shutil.rmtree(vault.folders.state)
    vault.review("2027-04-17")
    assert len(texts(vault)) == 4


def test_a_silent_project_shrinks_to_a_link(vault):
    grow(vault, things=THINGS[:2])
    vault.review("2027-04-06")
    assert not page(vault).exists()
    grow(vault, "borealis", THINGS[:2])

    vault.review("2027-04-07")

    section = vault.text("project").split("## atlas\n")[1].split("## borealis")[0]
    assert len(section.strip().splitlines()) == 1 and "project-atlas]]" in section
    assert len(texts(vault)) == 2 and not page(vault, "borealis").exists()


def test_a_long_hand_written_project_moves_only_on_a_tick(vault):
    lines = "".join(f"- {decision(thing)}\n  - {thing[::-1]}\n" for thing in THINGS)
    text = f"# Projects\n\n## Atlas (2026)\nA map.\n\n### Rules\n{lines}\n## Globe\n- Small\n"
    vault.file("project").write_text(text)
    before = texts(vault, "Atlas")

    review = vault.review()
    assert vault.text("project") == text
    vault.tick(review["report"], "page of its own")
    vault.json("sync")

    assert texts(vault, "Atlas") == before
    assert page(vault).read_text() == f"# Atlas\n\nA map.\n\n## Conventions\n{lines}"
    assert len(vault.text("project")) < 200 and texts(vault, "Globe") == ["Small"]


def test_the_same_rule_in_two_projects_is_proposed_for_all(vault):
    rule = "Commit messages use the imperative mood"
    for project in ("atlas", "borealis"):
        vault.json("remember", "--confirmed", "--kind", "convention", "--project", project, rule)

    review = vault.review()
    assert len(vault.entries(rule, section="conventions")) == 2
    vault.tick(review["report"], "for all projects")
    vault.json("sync")

    entry = vault.entry(rule)
    assert (entry["place"], entry["trust"], entry["project"]) == ("profile", "F1", None)


def test_a_line_is_asked_about_when_its_file_has_left_the_repository(vault, tmp_path):
    repository = tmp_path / "atlas"
    for name in (".git/HEAD", "scripts/deploy.sh", "app/src/db.py", "app/setup.py"):
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        (repository / name).write_text("ref: refs/heads/main\n")
    ws = Options(vault=str(vault.root)).open()
    assert project_for(ws, repository) == "atlas"
    ws.close()
    lines = [
        "Deploy with scripts/deploy.sh.",
        "Queries live in `src/db.py`, and `setup.py` builds them",
        "Set `user.name` and read ~/.ssh/id.pub or https://example.org/a/b.html, with Node.js",
    ]
    items = "".join(f"- {line}\n" for line in lines)
    todo = "### To-dos\n- [ ] Write docs/api.md\n"
    vault.file("project").write_text(f"# Projects\n\n## atlas\n### Conventions\n{items}{todo}")
    assert asked(vault.review(), "missing_file") == []

    (repository / "scripts/deploy.sh").unlink()
    (repository / "app/setup.py").unlink()
    assert asked(vault.review(), "missing_file") == lines[:2]

    shutil.rmtree(repository)
    assert asked(vault.review(), "missing_file") == []
