"""Memory follows when an agent rewrites or deletes what it remembers."""

import shutil
import subprocess

import pytest

from hippod.base import system
from hippod.importing.bringing import _was_deleted
from tests.importing import stores
from tests.support import wait_for

OLD, NEW = "The staging database runs on port 5544.", "Previews get their data from a Neon branch."


@pytest.fixture
def write(vault, home):
    """Let Claude Code write a memory in the repository `web-shop`."""
    shop = stores.repository(home)
    (home / ".claude").mkdir()
    return lambda text, name="db": stores.claude_memory(
        home, shop, name, "project", text, vault.today or "2026-06-01"
    )


def texts(vault):
    vault.json("sync")
    return [entry["text"] + "." for entry in vault.entries(project="web-shop")]


@pytest.mark.parametrize("was_imported", [False, True])
def test_a_rewritten_memory_takes_the_place_of_the_old_one(vault, write, was_imported):
    if was_imported:
        write(OLD)
    vault.json("import", "--yes")
    if not was_imported:
        write(OLD)
        assert texts(vault) == [OLD]
    old = vault.entry("5544")["id"]
    write(NEW)
    assert texts(vault) == [NEW]
    vault.json("restore", old)
    assert sorted(texts(vault)) == [NEW, OLD]


def test_a_deleted_memory_leaves_and_comes_back_when_it_is_written_again(vault, write):
    vault.json("import", "--yes")
    for _ in range(2):
        file = write(OLD)
        assert texts(vault) == [OLD]
        file.unlink()
        assert texts(vault) == []


def test_what_the_user_retired_does_not_come_back(vault, write):
    file = write(OLD)
    vault.json("import", "--yes")
    vault.json("retire", vault.entry("5544")["id"])
    file.unlink()
    assert texts(vault) == []
    write(OLD)
    assert texts(vault) == []


@pytest.mark.parametrize("how", ["edited", "confirmed", "said", "moved", "unreadable", "cleared"])
def test_an_entry_stays_unless_it_is_only_the_agents_and_the_agent_dropped_it(vault, write, how):
    vault.json("import", "--yes")
    file = write(OLD)
    assert texts(vault) == [OLD]
    file.unlink()
    if how == "edited":
        vault.file("project").write_text(vault.text("project").replace("runs", "listens"))
    elif how == "confirmed":
        vault.json("confirm", vault.entry("5544")["id"])
    elif how == "said":
        vault.today, shop = "2026-10-09", file.parents[4] / "code/web-shop"
        vault.json("remember", "--confirmed", "--folder", shop, "--kind", "convention", OLD)
    elif how == "moved":
        write(OLD, name="database")
    elif how == "unreadable":
        file.mkdir()
    else:
        shutil.rmtree(file.parents[1])
    assert "5544" in " ".join(texts(vault))


def test_a_file_that_cannot_be_looked_up_does_not_count_as_deleted(tmp_path):
    (tmp_path / "memory").mkdir()
    assert _was_deleted(tmp_path / "memory/db.md", [tmp_path])
    # A name that is too long fails as a closed folder does, and for root too.
    assert system.IS_WINDOWS or not _was_deleted(tmp_path / "memory" / ("x" * 300), [tmp_path])


def test_a_half_written_memory_leaves_no_trace(vault, write):
    file = write(OLD)
    vault.json("import", "--yes")
    whole, before = file.read_text(), vault.entry("5544")
    file.write_text(whole.partition("database runs")[0] + "database runs on")
    texts(vault)
    file.write_text(whole)
    assert texts(vault) == [OLD]
    assert all(vault.entry("5544")[key] == before[key] for key in ("id", "trust", "disputed"))


def test_a_memory_stays_when_its_repository_and_transcripts_are_gone(vault, home):
    shop = stores.repository(home, "web_shop")
    (home / ".claude").mkdir()
    file = stores.claude_memory(home, shop, "db", "project", OLD, "2026-06-01")
    vault.json("import", "--yes")
    before = vault.entries("5544")
    shutil.rmtree(shop)
    for transcript in file.parents[1].glob("*.jsonl"):
        transcript.unlink()
    vault.json("sync")
    assert vault.entries("5544") == before


def test_the_daemon_notices_a_deletion(vault, write):
    vault.today = None
    file = write(OLD)
    vault.json("import", "--yes")
    file.unlink()
    with subprocess.Popen(vault.command("run"), stderr=subprocess.DEVNULL) as daemon:
        try:
            wait_for(lambda: "5544" not in vault.text("project"), seconds=60)
        finally:
            daemon.terminate()
