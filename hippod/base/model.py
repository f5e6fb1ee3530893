"""Define the types that every package shares."""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import Any, NewType

from msgspec import Struct

from hippod.base.errors import FileError

MAX_ENTRY_CHARS = 300
GENERAL = "General"  # the project of decisions and lessons that have no other, in any language

# Takes a label and the items to work through, and yields them while it shows the progress.
Progress = Callable[[str, Sequence[Any]], Iterable[Any]]

EntryId = NewType("EntryId", str)  # `h-…` on a line of hippod's, and `m-…` for any other line
NO_ENTRY = EntryId("")
HIPPOD_ID = r"h-[a-z0-9]{8}"  # as a regular expression


def hippod_id(digest: str) -> EntryId:
    """Make the ID of a line that hippod writes, which carries it as its block ID."""
    return EntryId(f"h-{digest}")


def manual_id(digest: str) -> EntryId:
    """Make the ID of a line that someone else wrote, which does not show it."""
    return EntryId(f"m-{digest}")


def is_hippod_id(key: str) -> bool:
    """Tell whether hippod wrote the line with this ID. Someone may have edited it since."""
    return key.startswith("h-")


def is_manual_id(key: str) -> bool:
    """Tell whether this is the ID of a line that someone else wrote."""
    return key.startswith("m-")


class Trust(StrEnum):
    """A trust level says how far an agent may rely on an entry."""

    F0 = "F0"  # a guess: may be asked about, never stated
    F1 = "F1"  # the user said it
    F2 = "F2"  # seen over a month and confirmed


class Place(StrEnum):
    """A place is one of the four memory files that hold entries."""

    PROFILE = "profile"
    LONG_TERM = "long_term"
    SHORT_TERM = "short_term"
    PROJECT = "project"


class Section(StrEnum):
    """A section is a heading of a memory file, whatever its language."""

    NAME = "name"
    TIME_ZONE = "time_zone"
    PREFERENCES = "preferences"
    DO_NOT_RECORD = "do_not_record"
    IDENTITY = "identity"
    FACTS = "facts"
    LESSONS = "lessons"
    TOOLS = "tools"
    TIMELINE = "timeline"
    IN_PROGRESS = "in_progress"
    MOOD = "mood"
    NEXT_STEPS = "next_steps"
    TO_CONFIRM = "to_confirm"
    GOAL = "goal"
    STATUS = "status"
    DECISIONS = "decisions"
    CONVENTIONS = "conventions"
    TODOS = "todos"
    OTHER = "other"


class EntryKind(StrEnum):
    """The kind of an entry is what a tag, `remember` or the curator says that it is."""

    PREFERENCE = "preference"
    IDENTITY = "identity"
    FACT = "fact"
    TOOL = "tool"
    LESSON = "lesson"
    MOOD = "mood"
    DECISION = "decision"
    CONVENTION = "convention"
    TODO = "todo"
    GOAL = "goal"
    STATUS = "status"


class Target(Struct, frozen=True):
    """A target says where an entry stands. `project` is set only for `Place.PROJECT`."""

    place: Place
    section: Section
    project: str | None = None


class Problem(Struct, frozen=True, order=True):
    """A problem needs the user's attention. Its message gives the cause and the remedy."""

    path: str
    message: str

    @classmethod
    def of(cls, error: FileError) -> "Problem":
        """Describe a file that could not be read or written."""
        return cls(error.path, error.message)


class FileKind(StrEnum):
    """The kind of a file decides how hippod reads it."""

    LOG = "log"
    MEMORY = "memory"
    INDEX = "index"
    CHANGE_LOG = "change_log"
    BRIEF = "brief"
    CONFLICT_COPY = "conflict_copy"
    OTHER = "other"


class Edit(Struct, frozen=True):
    """An edit holds a file's lines as they were read and as they should be. None means no file."""

    path: str
    before: list[str] | None
    after: list[str] | None
    undoable: bool = False
