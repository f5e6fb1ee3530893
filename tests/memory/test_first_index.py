"""A first index is shared with child processes, and can be searched before it is filed."""

import os
import sqlite3
import subprocess
import sys
from collections import deque
from contextlib import closing, suppress
from pathlib import Path

import pytest

from hippod.base import system
from hippod.memory import screening
from hippod.memory.draft import drafting
from hippod.memory.intake import refresh
from hippod.memory.workspace import Options
from hippod.vault import listing
from tests.support import files_holding, made_up_key, wait_for

pytestmark = pytest.mark.skipif(system.usable_cores() < 2, reason="one core gets no children")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it looks into /proc")
FILLER = [
    f"The nightly export number {n} of the Lagerliste 报表 went well again" for n in range(40)
]


def write_logs(vault, count=170):
    """Enough for one child. Each has a secret, a forbidden word and a word of its own."""
    vault.add_by_hand("profile", "Do not record", "- Zanzibar")
    for n in range(count):
        lines = [f"The key is {made_up_key(n)}", "We flew to Zanzibar", f"Fixed the zq{n}x job"]
        path = vault.write_log(f"2025-03-{n % 28 + 1:02}-job-{n}", results=[*lines, *FILLER])
        if n % 10 == 0:
            path.rename(path.with_name(f"undated-{n}.md"))
    (vault.file("sessions") / "2025-03-15-broken.md").write_bytes(b"\0\xff\xfe" * 20)


def cached(ws):
    queries = (
        "SELECT path, kind, day, digest, topic, keywords, problem, forbidden, hidden FROM files",
        "SELECT * FROM contents",
        "SELECT path, line, text, terms, id>>41 FROM passages JOIN passage_files ON file = number",
    )
    return [sorted(ws.db.execute(query), key=repr) for query in queries], ws.state().leaks


def children_of(pid):
    found = []
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        with suppress(OSError):
            if b"screening" in Path(f"/proc/{child}/cmdline").read_bytes():
                found.append(int(child))
    return found


def is_running(pid):
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


def test_a_child_makes_of_a_log_what_this_process_would(vault):
    write_logs(vault)
    with closing(Options(str(vault.root)).open()) as ws:
        ws.run(lambda: None)
        files = sorted(listing.walk(ws.layout, ws.layout.sessions))
        screener = screening._Screener(ws)
        waiting = deque(files)
        ready = wait_for(lambda: screener.exchange(waiting))
        screener.child.stop()
        for (path, _), ahead in ready:
            text = ws.text(path)
            assert ahead == {text: screening.screen_log(ws.gate, path, text)}
            assert ahead[text].screened.findings and ahead[text].screened.forbidden


def test_all_logs_at_once_give_the_same_cache_as_one_by_one(vault):
    with closing(Options(str(vault.root)).open()) as ws:
        write_logs(vault)
        ws.run(lambda: refresh(ws))
        at_once = cached(ws)
        ws.db.execute("UPDATE files SET stamp = ''")
        ws.run(lambda: [refresh(ws, [path]) for path in ws.files.stamps()])
        assert cached(ws) == at_once
    assert len(at_once[1]) == 170
    assert not files_holding(made_up_key(169), vault.folders.cache)


@linux_only
def test_no_log_is_missed_when_a_child_dies(vault):
    write_logs(vault, 300)
    with subprocess.Popen(vault.command("recall", "zq1x"), stdout=subprocess.PIPE) as recall:
        os.kill(wait_for(lambda: children_of(recall.pid))[0], 9)
        assert b"zq1x" in recall.communicate()[0]
    with closing(sqlite3.connect(vault.folders.cache / "cache.sqlite")) as db:
        found = db.execute("SELECT count(*) FROM passages WHERE text LIKE 'Fixed the zq%'")
        assert found.fetchone() == (300,)


@linux_only
def test_no_child_outlives_a_kill(vault):
    write_logs(vault, 300)
    with subprocess.Popen(vault.command("recall", "zq1x"), stdout=subprocess.PIPE) as recall:
        children = wait_for(lambda: children_of(recall.pid))
        recall.kill()
    wait_for(lambda: not any(map(is_running, children)), "the children to end")


@pytest.mark.parametrize("is_daemon", [False, True])
def test_a_search_that_waits_for_the_index_does_not_wait_for_the_filing(vault, is_daemon):
    vault.write_log("export", results="Fixed the zebra export")

    def index_and_keep_filing():
        ws.drop_cache()
        ws.prepare()
        with subprocess.Popen(vault.command("recall", "zebra"), stdout=subprocess.PIPE) as recall:
            with pytest.raises(subprocess.TimeoutExpired):
                recall.wait(1.5)
            with drafting(ws):
                assert b"zebra export" in recall.communicate(timeout=60)[0]

    ws = Options(str(vault.root)).open()
    with closing(ws), (ws.daemon_lock if is_daemon else ws.lock).held(1):
        ws.run(index_and_keep_filing)
