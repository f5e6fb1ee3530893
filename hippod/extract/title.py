"""Forward to `log.py`, until the last importers have moved."""

from hippod.extract.log import log_day, names_a_topic

__all__ = ["log_day", "names_a_topic"]
