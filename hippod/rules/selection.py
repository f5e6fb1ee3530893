"""Choose the lines of the brief that fit."""

from collections.abc import Sequence

from msgspec import Struct


class Part(Struct, frozen=True):
    heading: str
    lines: Sequence[str]  # the most wanted first
    share: float  # of the room, set aside so that a long part cannot starve those after it


def fit(parts: Sequence[Part], room: int) -> list[int]:
    """How many lines of each part fit. Parts are in order of priority."""
    counts = [0] * len(parts)
    left = room
    for reserved in (True, False):
        for n, part in enumerate(parts):
            allowance = int(room * part.share) if reserved else room
            for line in part.lines[counts[n] :]:
                cost = len(line) + 1 + (0 if counts[n] else len(part.heading) + 2)
                if cost > min(left, allowance):
                    break
                counts[n] += 1
                left -= cost
                allowance -= cost
    return counts
