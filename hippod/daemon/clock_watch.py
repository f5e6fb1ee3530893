"""Notice sleep, which stops the running time, and a wall clock that has been set."""

import time

from hippod.actions.core.workspace import Clock

_JUMP_SECONDS = 30.0  # smaller corrections change nothing that a schedule can express


class ClockWatch:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._offset = self._current_offset()

    def has_jumped(self) -> bool:
        """Since the last call."""
        before, self._offset = self._offset, self._current_offset()
        return abs(self._offset - before) > _JUMP_SECONDS

    def _current_offset(self) -> float:
        return self._clock().timestamp() - time.monotonic()
