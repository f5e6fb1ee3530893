import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from math import inf

from hippod.cache.files import Files
from hippod.daemon.timing import Debounce
from hippod.daemon.worker import LOG_FILE
from hippod.vault import splicer
from tests.support import files_holding, log_text, made_up_key, snapshot, wait_for


def is_cached(vault, file):
    with closing(sqlite3.connect(vault.folders.cache / "cache.sqlite")) as db:
        return Files(db).get(vault.layout.name_of(file)) is not None


def test_a_save_is_searchable_before_the_settle_time_and_filed_after_it(live, service):
    live.configure("[watch]\nsettle_seconds = 3600\n")
    first = live.write_log("warm-up", results="Swept the floor")
    service.start().wait_until_filed(first)
    log = live.write_log("fence", results="Painted the fence")
    wait_for(lambda: is_cached(live, log), "the cache")
    assert live.json("recall", "fence")["hits"]
    assert "fence" not in live.text("short_term")
    service.configure("")
    service.wait_until_filed(log)


def test_saves_by_rename_and_in_vims_way_are_filed_once(live, running):
    temporary = live.write_log("fence", "\n").with_suffix(".tmp")
    temporary.write_text(log_text("Fence", results="Painted the fence"))
    running.wait_until_filed(log := temporary.replace(temporary.with_suffix(".md")))
    backup = log.rename(f"{log}~")
    log.with_name(f".{log.name}.swp").write_bytes(b"b0VIM\0")
    log.write_text(log_text("Fence", results="Painted the fence", leftovers="Oil the gate hinges"))
    backup.unlink()
    wait_for(lambda: "Oil the gate" in live.text("short_term"), "the next step")
    assert len(live.entries("Painted the fence")) == 1
    assert live.json("status")["problems"] == []


def test_ten_logs_at_once_are_all_indexed_and_left_as_they_are(live, running):
    logs = [live.write_log(f"crate-{n}", results=f"Packed crate {n}") for n in range(10)]
    saved = [log.read_bytes() for log in logs]
    wait_for(lambda: all(log.stem in live.text("index") for log in logs), "the index")
    assert [log.read_bytes() for log in logs] == saved


def test_a_renamed_folder_of_logs_leaves_no_dead_path(live, running):
    (folder := live.file("sessions") / "old").mkdir()
    log = live.write_log("fence", results="Painted the fence")
    running.wait_until_filed(log := log.rename(folder / log.name))
    wait_for(lambda: is_cached(live, log), "the cache")
    moved = folder.rename(folder.with_name("new")) / log.name
    wait_for(lambda: is_cached(live, moved) and not is_cached(live, log), "the new path")
    wait_for(lambda: live.entry("Painted")["sources"] == [live.layout.name_of(moved)], "the source")


def test_nothing_is_written_once_idle(live, running):
    live.json("sync")  # returns when the daemon's pass is over
    before = snapshot(live.root)
    for rescan in range(1, 4):
        running.configure(f"[review]\nquestions = {rescan}\n")
        wait_for(lambda n=rescan: len(running.events("settings reloaded")) == n, "a rescan")
    running.stop()
    assert snapshot(live.root) == before


def test_a_line_wiped_out_by_a_stale_copy_is_written_again(live, running, monkeypatch):
    monkeypatch.setattr(splicer, "REPLAY_SECONDS", 60)  # however slow the machine is
    stale = live.text("short_term")
    running.wait_until_filed(log := live.write_log("fence", results="Painted the fence"))
    live.file("short_term").write_text(stale + "- Buy seed trays\n")
    running.wait_until_filed(log)
    assert "- Buy seed trays" in live.text("short_term")


def test_a_tick_in_the_report_is_carried_out(live, running):
    live.json("sync")  # returns when the daemon's pass is over
    live.add_by_hand("short_term", "Next steps", "- [ ] Renew the permit · due 2020-01-05")
    live.tick(live.review()["report"], "Renew the permit")
    wait_for(lambda: "Renew the permit" not in live.text("short_term"), "the tick")


def test_the_log_is_json_and_holds_no_text_from_notes(live, running):
    key = made_up_key()
    running.wait_until_filed(live.write_log("fence", results=["Painted it mauve", f"Used {key}"]))
    wait_for(lambda: running.events("problem"), "the leak")
    running.stop()
    lines = (live.folders.logs / LOG_FILE).read_text().splitlines()
    assert all({"event", "level", "timestamp"} <= json.loads(line).keys() for line in lines)
    assert not files_holding("mauve", live.folders.logs) + files_holding(key, live.folders.logs)


def test_what_the_user_told_one_session_reaches_the_next(live, running, tmp_path):
    running.configure("[agents]\ncapture = true\n")
    transcript = tmp_path / "session.jsonl"
    message = {"role": "user", "content": "Remember that I am allergic to walnuts."}
    stamp = datetime.now(UTC).isoformat()
    record = {"type": "user", "uuid": "u", "sessionId": "s", "timestamp": stamp, "message": message}
    transcript.write_text(json.dumps(record) + "\n")

    def hook(event):
        fields = {"hook_event_name": event, "cwd": str(live.root), "session_id": "s"}
        payload = json.dumps(fields | {"transcript_path": str(transcript)})
        return live.process("hook", "claude-code", input=payload).stdout

    hook("Stop")
    wait_for(lambda: "walnuts" in live.text("long_term"), "the fact")
    brief = hook("SessionStart")
    assert "walnuts" in brief and live.file("long_term").name in brief


def test_a_path_that_never_rests_is_still_due():
    debounce = Debounce(quiet=2, longest=10)
    for now in range(20):
        debounce.add("log.md", now)
    assert (debounce.due, debounce.take(), debounce.due) == (10, {"log.md"}, inf)
