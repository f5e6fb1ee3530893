from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from hippod.config.settings import next_firing
from hippod.daemon import timing
from tests.support import wait_for

BERLIN = ZoneInfo("Europe/Berlin")


def firings(expression, start, count):
    moment = datetime.fromisoformat(start).replace(tzinfo=BERLIN)
    found = []
    for _ in range(count):
        # As in the daemon: the last run is a little after the firing, and stored with its offset.
        fired = next_firing(expression, moment)
        found.append(f"{fired:%m-%d %H:%M}")
        moment = datetime.fromtimestamp(fired.timestamp() + 30, BERLIN)
    return found


@pytest.mark.parametrize(
    ("expression", "start", "expected"),
    [
        ("0 4 * * 0", "2026-10-08", ["10-11 04:00", "10-18 04:00", "10-25 04:00"]),
        ("0 4 * * 7", "2026-10-08", ["10-11 04:00", "10-18 04:00"]),
        ("0 4 * * 1", "2026-10-08", ["10-12 04:00"]),
        ("0 4 13 * fri", "2026-10-08", ["10-09 04:00", "10-13 04:00", "10-16 04:00"]),
        ("30 2 * * *", "2026-10-24", ["10-24 02:30", "10-25 02:30", "10-26 02:30"]),
        ("0 4 * * *", "2027-03-27", ["03-27 04:00", "03-28 04:00", "03-29 04:00"]),
    ],
)
def test_schedules_have_crontabs_meaning_also_when_clocks_change(expression, start, expected):
    assert firings(expression, start, len(expected)) == expected


def test_a_time_that_spring_skips_still_fires_once_that_day():
    assert [f[:5] for f in firings("30 2 * * *", "2027-03-27", 3)] == ["03-27", "03-28", "03-29"]


def test_a_gap_of_three_weeks_gives_one_scan_and_one_report(live, service):
    service.configure("[short_term]\ndays = 100\n")
    service.shift = timedelta(weeks=3)
    service.start()
    wait_for(lambda: service.events("reviewed"), "the review")
    service.stop()
    service.start().go_round()
    assert (len(service.events("scanned")), len(service.events("reviewed"))) == (1, 1)
    assert len(list(live.file("briefs").glob("*.md"))) == 1


def test_waking_runs_what_was_slept_through_without_waiting_for_a_tick(running):
    running.shift = timedelta(days=8)
    wait_for(lambda: running.events("reviewed"), "the review")
    wait_for(lambda: running.events("woke, or the clock was set"), "the waking")


def test_the_scheduler_starts_a_job_when_its_time_comes(live, service, monkeypatch):
    monkeypatch.setattr(timing, "TICK_SECONDS", 0.05)
    due = datetime.fromisoformat(live.json("status")["next_scan"])
    service.shift = due - service.now() - timedelta(seconds=20)
    service.start().files("warm-up")
    service.shift += timedelta(seconds=20)  # too little to pass for a sleep
    wait_for(lambda: service.events("scanned"), "the scan")


def test_a_clock_set_back_neither_stops_the_schedule_nor_repeats_it(running):
    running.shift = timedelta(days=700)
    wait_for(lambda: running.events("reviewed"), "the review under the wrong clock")
    running.shift = timedelta(days=8)
    wait_for(lambda: len(running.events("reviewed")) == 2, "the review under the right one")
    running.go_round()
    assert len(running.events("reviewed")) == 2


def test_the_schedule_follows_the_system_into_another_zone(live, service, monkeypatch):
    monkeypatch.setattr(timing, "TICK_SECONDS", 0.05)
    midnight = (service.now() + timedelta(days=2)).replace(hour=0, minute=0)
    service.shift = midnight - service.now()
    service.start()
    wait_for(lambda: service.events("scanned"), "the missed scan")
    service.shift += timedelta(hours=1)
    service.go_round()
    assert len(service.events("scanned")) == 1
    monkeypatch.setenv("TZ", "Asia/Dubai")  # where 04:30 has just passed
    wait_for(lambda: len(service.events("scanned")) == 2, "the scan in the new zone")
