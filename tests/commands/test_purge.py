"""Purge follows a vault that has moved, sees through markup, and says what it has left."""

import shutil
import tarfile

import pytest

from hippod.guard.view import phrase_spans, replace_spans
from tests.support import Vault, files_holding, snapshot

FACT = "[F1] [fact] Project Blue Heron ships in May."


def archive_text(archive):
    with tarfile.open(archive) as tar:
        return b"".join(m.name.encode() + tar.extractfile(m).read() for m in tar).lower()


def moved(vault, name="Moved"):
    return Vault(vault.root.rename(vault.root.with_name(name)))


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("a **Blue** Heron b", "a X b"),
        ("a Blue _Her_`on` b", "a X b"),
        ("a **Blue Heron** b", "a **X** b"),
        ("a [Blue](https://example.com/x) [[birds|Heron]] b", "a X b"),
        ("a Blue<br>Heron, Blue&nbsp;Heron, Blue <!-- c --> Heron", "a X, X, X"),
        ("> a Blue\r\n> Heron b", "> a X\r\n> X b"),
        ("- a Blue He-\n  ron b", "- a X\n  X b"),
        ("blue sky, heron; blueheron", "blue sky, heron; blueheron"),
    ],
)
def test_a_phrase_is_found_through_markup_and_line_breaks(text, left):
    assert replace_spans(text, phrase_spans(text, "Blue Heron"), "X") == left


def test_a_chinese_phrase_is_found_wherever_it_is_wrapped():
    assert len(phrase_spans("做**蓝**鹭\n计划", "蓝鹭计划")) == 2


def test_a_split_phrase_goes_from_every_byte(vault, home):
    vault.save(
        "a", findings=[FACT.replace("Blue", "**Blue**"), "[F1] [fact] Owns a Blue\n  Heron."]
    )
    vault.review()
    archive = vault.json("backup")["archive"]
    assert vault.run("purge", "Blue Heron", "--yes").out.count("Erased.") == 1
    assert files_holding("heron", vault.root, home) == []
    assert b"heron" not in archive_text(archive)


@pytest.mark.parametrize("known_by", ["its ID", "the first release", "nothing"])
def test_purge_reaches_what_was_stored_before_a_move(vault, home, tmp_path, known_by):
    vault.save("a", findings=FACT)
    folders = vault.folders
    if known_by == "the first release":
        (vault.file("own") / "vault.json").unlink()
    archives = [vault.json("backup")["archive"], vault.json("backup", tmp_path / "usb")["archive"]]
    if known_by == "the first release":
        (folders.state / "registration.json").unlink()
    if known_by == "nothing":
        shutil.rmtree(folders.state)
        archives.pop()
    vault = moved(vault)
    assert vault.json("purge", "Blue Heron", "--yes")["done"]
    assert files_holding("heron", vault.root, home) == []
    assert not any(b"heron" in archive_text(archive) for archive in archives)


def test_state_journal_and_the_services_name_follow_a_move(vault):
    vault.save("a", findings=FACT)
    name = vault.json("service", "show")["name"]
    vault = moved(vault)
    assert vault.json("service", "show")["name"] == name
    vault.json("undo")
    assert vault.entries("Heron") == []


def test_a_new_vault_in_the_old_place_gets_folders_of_its_own(vault):
    vault.save("a", findings=FACT)
    old = moved(vault)
    old.json("sync")
    assert Vault(vault.root).init().folders != old.folders
    old.json("undo")
    assert old.entries("Heron") == []


def test_a_copy_leaves_the_originals_state_and_backups_alone(vault, tmp_path):
    vault.save("a", findings=FACT)
    archive = vault.json("backup")["archive"]
    before = snapshot(vault.folders.state)
    copy = Vault(shutil.copytree(vault.root, tmp_path.resolve() / "Copy"))
    copy.save("b", findings="The user lives in Leipzig.")
    assert copy.json("purge", "Blue Heron", "--yes")["done"]
    assert snapshot(vault.folders.state) == before and b"heron" in archive_text(archive)
    assert vault.entry("Heron") and not vault.entries("Leipzig")


def test_a_copy_that_outlives_its_original_purges_what_that_left(vault, home, tmp_path):
    vault.save("a", findings=FACT)
    copy = Vault(shutil.copytree(vault.root, tmp_path.resolve() / "Copy"))
    copy.json("sync")
    shutil.rmtree(vault.root)
    assert copy.json("purge", "Blue Heron", "--yes")["done"]
    assert files_holding("heron", copy.root, home) == []


def test_another_vault_is_out_of_reach(vault, tmp_path):
    other = Vault(tmp_path.resolve() / "Other").init()
    other.save("a", findings=FACT)
    archive = other.json("backup")["archive"]
    assert vault.json("purge", "Blue Heron", "--yes")["done"]
    assert b"heron" in archive_text(archive) and files_holding("heron", other.folders.state)


@pytest.mark.parametrize("name", ["scan.pdf", "draft.md~"])
def test_what_cannot_be_erased_is_named_and_fails_the_command(vault, name):
    (vault.file("scratch") / name).write_bytes(b"\0\1 Blue Heron")
    (vault.file("scratch") / "photo.png").write_bytes(b"\0\1 a duck")
    result = vault.run("purge", "Blue Heron", "--yes")
    assert result.code == 1 and name in result.out
    assert "Erased" not in result.out and "photo" not in result.out


def test_a_damaged_backup_is_named(vault):
    archive = vault.json("backup")["archive"]
    with open(archive, "r+b") as file:
        file.truncate(200)
    result = vault.json("purge", "Blue Heron", "--yes", code=1)
    assert [problem["path"] for problem in result["problems"]] == [archive]
