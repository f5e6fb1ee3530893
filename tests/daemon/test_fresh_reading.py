"""Readers leave old logs to a daemon that is watching, and still see what was just saved."""

import pytest

from hippod.base import channel
from hippod.memory import reading
from tests.support import wait_for


def says_it_is_current(vault):
    return bool(channel.ask(channel.socket_of(str(vault.root)), channel.CURRENT, b"", 10))


def finds(vault, word):
    return any(word in hit["text"] for hit in vault.json("recall", word)["hits"])


def add(file, word):
    file.write_text(f"{file.read_text()}- Painted the {word}\n")


@pytest.fixture
def logs(live, service, monkeypatch):
    """Thirty logs, the oldest first, under a daemon that has come to rest."""
    monkeypatch.setattr(reading, "_ANSWER_SECONDS", 10)
    files = [live.file("sessions") / f"2020-01-{day:02}-chores.md" for day in range(1, 31)]
    for file in files:
        file.write_text(f"# Chores\n\n## Results\n- Swept floor {file.name[8:10]}\n")
    service.start().files("warm-up")
    wait_for(lambda: says_it_is_current(live), "the daemon's rest")
    return files


@pytest.fixture
def unheard(logs, service):
    """The same on a drive that reports no changes."""
    service.daemon.watcher.stop()
    return logs


def test_an_edit_to_an_old_log_is_found_at_once(live, logs):
    add(logs[0], "fence")
    assert finds(live, "fence")


def test_a_reader_looks_for_memory_and_recent_logs_itself_and_not_for_old_ones(live, unheard):
    add(unheard[0], "fence")
    add(unheard[-1], "gate")
    add(live.file("long_term"), "shed")
    assert [finds(live, word) for word in ("fence", "gate", "shed")] == [False, True, True]


def test_a_new_or_deleted_log_is_noticed_without_the_watcher(live, unheard):
    (live.file("sessions") / "2019-05-05-garden.md").write_text("- Painted the fence\n")
    assert finds(live, "fence")
    (live.file("sessions") / "2019-05-05-garden.md").unlink()
    assert not finds(live, "fence")


def test_every_log_is_looked_at_once_the_daemon_has_stopped(live, service, unheard):
    add(unheard[0], "fence")
    service.stop()
    assert finds(live, "fence")


def test_a_daemon_is_not_current_while_a_save_settles(live, service):
    live.configure("[watch]\nsettle_seconds = 3600\n")
    service.start()
    wait_for(lambda: says_it_is_current(live), "the daemon's rest")
    live.write_log("fence", results="Painted the fence")
    wait_for(lambda: not says_it_is_current(live), "the save to be heard")
