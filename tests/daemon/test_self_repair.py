import errno
import logging
import os
import shutil

import pytest
from watchdog.events import EventsLostEvent
from watchdog.observers.api import BaseObserver

from hippod.base import system
from hippod.base.storage import Lock
from hippod.daemon import jobs, worker
from hippod.daemon.watcher import Watcher
from hippod.memory.workspace import Options
from hippod.vault import journal, receipts
from tests.support import Vault, wait_for


def failing(code):
    def fail(*_, **__):
        raise OSError(code, os.strerror(code))

    return fail


def messages(vault):
    return " ".join(problem["message"] for problem in vault.json("status")["problems"])


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_dead_watcher_is_restarted_and_status_says_so(live, running, monkeypatch):
    def die(*_):
        patched.undo()
        raise RuntimeError

    with monkeypatch.context() as patched:
        patched.setattr(Watcher, "dispatch", die)
        running.files("fence")
    running.files("gate")
    status = live.json("status")
    assert (status["watching"], status["watcher_restarts"]) == (True, 1)


def test_lost_events_bring_a_rescan(live, running, monkeypatch):
    dispatch = Watcher.dispatch
    overflow = EventsLostEvent(str(live.file("memory")))
    monkeypatch.setattr(Watcher, "dispatch", lambda watcher, _: dispatch(watcher, overflow))
    running.files("fence")


def test_at_the_watch_limit_rescans_take_over_until_watching_works(live, service, monkeypatch):
    live.configure("[watch]\nsettle_seconds = 0.05\nrescan_seconds = 0.2\n")
    with monkeypatch.context() as limit:
        limit.setattr(BaseObserver, "start", failing(errno.ENOSPC))
        service.start().go_round()
        assert "max_user_watches" in messages(live)
    wait_for(lambda: live.json("status")["watching"], "the watcher")


def test_a_folder_left_unwatched_later_is_reported(running):
    error = OSError(errno.ENOSPC, "inotify watch limit reached")
    logging.getLogger("watchdog.observers.inotify").warning("Unable to watch %r: %s", "a", error)
    wait_for(lambda: "max_user_watches" in running.problems(), "the problem")


def test_a_memory_folder_that_is_deleted_and_restored_is_watched_again(live, running, tmp_path):
    memory = live.file("memory")
    live.json("sync")  # returns when the daemon's pass is over
    shutil.copytree(memory, tmp_path / "copy")
    shutil.rmtree(memory)
    wait_for(running.problems, "the problem")
    assert not memory.exists()
    shutil.copytree(tmp_path / "copy", memory)
    running.go_round()
    wait_for(lambda: not running.problems(), "the all-clear")
    assert len(live.entries("Finished the warm-up")) == 1


@pytest.mark.parametrize("mounted", ["", ".AGENT"])
def test_an_empty_mount_point_is_never_written_into(live, running, tmp_path, mounted):
    point = live.root / mounted
    live.json("sync")
    disk = point.rename(tmp_path / "disk")
    point.mkdir()
    wait_for(running.problems, "the problem")
    assert not list(point.iterdir())
    disk.replace(point)
    running.go_round()
    wait_for(lambda: not running.problems(), "the all-clear")


def test_a_half_restored_german_vault_does_not_turn_english(home, tmp_path):
    vault = Vault(tmp_path.resolve() / "Notizen", today=None).init(language="de")
    daemon = worker.Daemon(Options(str(vault.root)))
    for folder in [path for path in vault.file("memory").iterdir() if path.is_dir()]:
        shutil.rmtree(folder)
    assert not daemon._layout_has_changed()


@pytest.mark.parametrize("while_running", [False, True])
def test_a_corrupt_cache_is_rebuilt(live, service, while_running):
    live.save("fence", results="Painted the fence")
    if while_running:
        service.start().files("gate")
    # In mid-transaction this would change SQLite's shared memory, which no fault of a disk does.
    with Lock(live.folders.state / "vault.lock").held(30):
        for file in live.folders.cache.glob("cache.sqlite*"):
            with file.open("r+b") as opened:
                opened.write(b"\xa5" * file.stat().st_size)
    (service if while_running else service.start()).go_round()
    assert live.json("recall", "fence")["hits"]
    assert len(live.entries("Painted the fence")) == 1


def test_new_settings_apply_and_broken_ones_are_named_and_ignored(live, running):
    live.configure("[wacht]\n")
    wait_for(lambda: "last good settings" in running.problems(), "the problem")
    running.files("fence")
    running.configure("[short_term]\ntimeline = 1\n")
    wait_for(lambda: running.events("settings reloaded") and not running.problems(), "the reload")
    wait_for(lambda: len(live.entries(section="timeline")) == 1, "the new limit")


@pytest.mark.parametrize(
    ("code", "owner", "step", "words"),
    [
        (errno.ENOSPC, journal.Journal, "begin", "have room"),
        (errno.ENOSPC, system, "exchange", "Free some disk space"),
        (errno.EROFS, receipts, "append", "Mount the disk for writing"),
    ],
)
def test_a_full_or_read_only_disk_is_named_and_loses_nothing(
    live, running, monkeypatch, code, owner, step, words
):
    with monkeypatch.context() as disk:
        disk.setattr(owner, step, failing(code))
        log = live.write_log("fence", results="Painted the fence")
        wait_for(lambda: words in messages(live), "the problem")
    running.wait_until_filed(log)
    wait_for(lambda: not messages(live), "the all-clear")
    assert len(live.entries("Painted the fence")) == 1
    assert not list(live.root.rglob("*.hippod-tmp"))


def test_an_internal_error_is_named_without_its_text_and_the_daemon_goes_on(
    live, running, monkeypatch
):
    with monkeypatch.context() as bug:
        bug.setattr(jobs, "reconcile", lambda *_: int("mauve"))
        log = live.write_log("fence", results="Painted the fence")
        wait_for(lambda: "ValueError" in running.problems(), "the problem")
        assert "mauve" not in running.problems()
    running.wait_until_filed(log)
