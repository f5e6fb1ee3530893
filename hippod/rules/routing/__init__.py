"""Decide where an item of a log belongs in memory, and how far to trust it."""
