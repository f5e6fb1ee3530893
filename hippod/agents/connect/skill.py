"""hippod's skill in an agent's skills folder."""

from collections.abc import Sequence
from pathlib import Path

from hippod.agents.connect.part import Part

_SOURCE = Path(__file__).parent.parent / "SKILL.md"
_SIGNATURE = "<!-- Installed by `hippod connect`"


class Skill(Part):
    """A file without hippod's signature is somebody else's, and is left alone."""

    what = "skill"

    def added(self, text: str, command: Sequence[str]) -> str:
        return text if is_foreign(text) else _SOURCE.read_text(encoding="utf-8")

    def removed(self, text: str) -> str:
        return "" if _SIGNATURE in text else text

    def own_lines(self, text: str) -> list[str]:
        return text.splitlines() if _SIGNATURE in text else []


def is_foreign(text: str) -> bool:
    return text != "" and _SIGNATURE not in text
