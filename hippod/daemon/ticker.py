"""The scheduler: one plain interval. What is due is worked out from the last runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from apscheduler.schedulers.background import BackgroundScheduler

TICK_SECONDS = 60.0  # cron's own resolution


@contextmanager
def ticking(tick: Callable[[], None]) -> Iterator[None]:
    """Calls `tick` from another thread; once, however many ticks were missed."""
    scheduler = BackgroundScheduler(timezone="UTC")  # a POSIX rule in `TZ` would crash it
    scheduler.add_job(
        tick, "interval", seconds=TICK_SECONDS, misfire_grace_time=None, coalesce=True
    )
    scheduler.start()
    try:
        yield
    finally:
        scheduler.shutdown(wait=False)
