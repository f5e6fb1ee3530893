"""A reader takes no lock unless something has changed, and never waits for a writer to finish."""

import json
import shutil
from contextlib import closing
from datetime import date

import pytest

from hippod.agents.hook import handle
from hippod.base.storage import Lock
from hippod.memory import reading
from hippod.memory.workspace import Options


@pytest.fixture
def locked(vault, monkeypatch):
    """A filed vault whose lock another holds. A reader that waits for it fails."""
    vault.save("tea", "- User prefers green tea\n")
    vault.json("recall", "tea")
    monkeypatch.setattr(reading, "PATIENCE_SECONDS", 0)
    with Lock(vault.folders.state / "vault.lock").held(1):
        yield vault


def test_readers_answer_while_another_process_writes(locked):
    for arguments in (["recall", "tea"], ["brief"], ["list"]):
        assert "green tea" in locked.run(*arguments).out


def test_a_save_beside_the_writer_is_found(locked):
    locked.write_log("fence", results="Painted the fence")
    assert "Painted the fence" in locked.run("recall", "fence").out


def test_the_many_logs_of_an_import_are_left_to_it(locked):
    for number in range(60):
        locked.write_log(f"chat-{number}", results=f"Painted fence {number}")
    assert "green tea" in locked.run("brief").out
    assert not locked.json("recall", "fence")["hits"]


def test_a_start_does_not_wait_for_the_first_index_of_many_logs(locked):
    for number in range(110):
        locked.write_log(f"2026-01-01-chat-{number}", results=f"Painted fence {number}")
    shutil.rmtree(locked.folders.cache)
    options = Options(str(locked.root), today=date.fromisoformat(locked.today))
    event = {"hook_event_name": "SessionStart", "cwd": str(locked.root)}
    assert "green tea" in handle(options, "claude-code", json.dumps(event).encode())


def test_a_copy_of_the_cache_serves_one_query_only(locked):
    for number in range(110):
        locked.write_log(f"2026-01-01-chat-{number}", results=f"Painted fence {number}")
    shutil.rmtree(locked.folders.cache)
    with closing(Options(str(locked.root)).open()) as ws:
        reading.read_promptly(ws, lambda: None)
        assert not ws.open_as_it_is()  # the copy has only the newest logs
