"""Gather changed paths until they have been quiet, but not for ever."""

from collections.abc import Collection
from math import inf

_MAX_PATHS = 500  # past this, looking at everything is quicker than looking at each


class Debounce:
    def __init__(self, quiet: float, longest: float) -> None:
        self._quiet = quiet
        self._longest = longest
        self._paths: set[str] | None = set()  # None stands for everything
        self._first = self.due = inf

    def add(self, path: str | None, now: float) -> None:
        if path is None or self._paths is None or len(self._paths) >= _MAX_PATHS:
            self._paths = None
        else:
            self._paths.add(path)
        self._first = min(self._first, now)
        self.due = min(now + self._quiet, self._first + self._longest)

    def add_everything(self, now: float) -> None:
        """Due at once, unless a save is still settling."""
        self._paths = None
        self.due = now if self.due == inf else self.due

    def take(self) -> Collection[str] | None:
        paths, self._paths = self._paths, set()
        self._first = self.due = inf
        return paths
