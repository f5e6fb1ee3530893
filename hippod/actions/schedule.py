"""When the review and the leak scan are due."""

from datetime import UTC, datetime, timedelta
from typing import Literal

from hippod.actions.core.workspace import Workspace
from hippod.config.cron import parse_cron

Job = Literal["review", "scan"]


def next_firing(expression: str, after: datetime) -> datetime:
    """In the zone of `after`."""
    from apscheduler.triggers.cron import CronTrigger

    cron = parse_cron(expression)
    minute, hour, day, month, weekday = (
        ",".join(map(str, values))
        for values in (cron.minutes, cron.hours, cron.days, cron.months, cron.weekdays)
    )
    # APScheduler wants both day fields to match; crontab wants either.
    ways = [(day, "*"), ("*", weekday)] if cron.either_day else [(day, weekday)]
    triggers = (
        CronTrigger(minute=minute, hour=hour, day=d, month=month, day_of_week=w, timezone=UTC)
        for d, w in ways
    )
    # In wall time, so that the hour which autumn repeats fires once.
    start = after.replace(tzinfo=UTC) + timedelta(seconds=1)
    firing: datetime = min(trigger.get_next_fire_time(None, start) for trigger in triggers)
    return firing.replace(tzinfo=after.tzinfo)


def next_run(ws: Workspace, job: Job) -> datetime:
    """In the past when the job is due, however often it has been missed."""
    state, now = ws.state(), ws.now()
    last = (state.last_review if job == "review" else state.last_scan) or state.since or now
    # A last run in the future means that the clock was wrong, or `--today` looked ahead.
    start = last if last <= now else min(state.since or now, now)
    return next_firing(getattr(ws.settings.schedule, job), start.astimezone(ws.zone))


def is_due(ws: Workspace, job: Job) -> bool:
    return next_run(ws, job) <= ws.now()
