"""One thing that hippod adds to one settings file."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

SERVER_NAME = "hippod"


class ShapeError(ValueError):
    """The file cannot be edited safely. The message never quotes it, since it may hold keys."""


class Part(ABC):
    """Pure edits of a file's text, which is empty for a file that does not exist."""

    what: str

    def __init__(self, path: Path) -> None:
        self.path = path

    @abstractmethod
    def added(self, text: str, command: Sequence[str]) -> str:
        """The text with hippod's entry up to date; the same text if it already is."""

    @abstractmethod
    def removed(self, text: str) -> str:
        """The text without hippod's entry; the same text if it has none."""

    @abstractmethod
    def own_lines(self, text: str) -> list[str]:
        """hippod's entry for display, without anything that somebody else added to it."""

    def executables(self, text: str) -> list[str]:
        """The programs that hippod's entry runs."""
        return []
