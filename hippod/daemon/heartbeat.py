"""Signs of life for systemd's watchdog, sent only while the working loop makes headway."""

import time
from math import inf

from hippod.daemon import sd_notify


class Heartbeat:
    def __init__(self) -> None:
        self.due = 0.0

    def beat(self) -> None:
        """Cheap enough to call for every file."""
        now = time.monotonic()
        if now < self.due:
            return
        interval = sd_notify.watchdog_interval()
        self.due = now + interval / 2 if interval else inf  # half, since a step may overrun
        if interval:
            sd_notify.notify("WATCHDOG=1")
