"""Describe an agent: where it keeps its files, how its hooks speak, and how it is connected."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from hippod.agents.turns import TranscriptParser

# Seconds. Far more than the hook needs, so that a cold disk does not cost the brief.
HOOK_TIMEOUT = 10
# The prompt hook gives up by itself well before.
PROMPT_TIMEOUT = 2
# The most that Codex allows at the end of a session.
END_TIMEOUT = 3


class ShapeError(ValueError):
    """A settings file cannot be edited safely. The message never quotes it: it may hold keys."""


class SettingsPart(ABC):
    """A part is one thing that hippod adds to one settings file of an agent.

    Its methods work on the file's text, which is empty if the file is missing. They raise
    ShapeError for a text that they do not understand.
    """

    what: str  # its name for the user, such as "hooks"

    def __init__(self, path: Path) -> None:
        self.path = path

    @abstractmethod
    def added(self, text: str, command: Sequence[str]) -> str:
        """Return the text with this part up to date. `command` starts hippod."""

    @abstractmethod
    def removed(self, text: str) -> str:
        """Return the text without this part."""

    @abstractmethod
    def own_lines(self, text: str) -> list[str]:
        """Return this part for display, without anything that somebody else added to it."""

    def commands(self, text: str) -> list[list[str]]:
        """Return the words of each command that this part runs."""
        return []

    def set_through_agent(self, before: str, after: str) -> bool:
        """Let the agent's own program make the change. Return False if hippod has to make it."""
        return False


def nested_context(text: str, event: str = "SessionStart") -> dict[str, object]:
    """Return the answer with which a hook gives context to most agents."""
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


class Agent(Struct, frozen=True, kw_only=True):
    """This record holds all that hippod knows about one agent. The defaults fit most agents.

    All file names and glob patterns in it are relative to the agent's folder.
    """

    name: str  # on the command line, and in the names of its logs
    title: str  # as its makers write it
    program: str  # the command that starts it

    folder: str  # in the user's home folder
    folder_variable: str = ""  # the environment variable that moves that folder
    home_variable: str = ""  # the one that stands in for the user's home folder
    has_own_skills: bool = True  # otherwise it reads those in `~/.agents`

    hook_file: str
    hook_events: Mapping[str, Mapping[str, object]]  # each with its handler's further settings
    groups_hooks: bool = True  # an event lists groups of handlers, not the handlers themselves
    hook_file_fields: Mapping[str, object] = {}  # what that file needs beside `hooks`
    reads_comments: bool = True  # otherwise it ignores a hook file that has one
    uses_powershell: bool = True  # to run its hooks on Windows; otherwise `sh`, as elsewhere
    trusts_by_place: bool = False  # a hook that moves in its list loses the user's trust

    start_event: str = "SessionStart"  # the one of `hook_events` that gets the brief
    resumes_with_context: bool = True  # a resumed conversation still has what hooks gave it
    session_field: str = "session_id"  # in a hook's input
    own_field: str = ""  # marks its input, if it also runs the hooks of other agents
    context: Callable[[str], dict[str, object]] = nested_context  # wraps the brief for it

    # What `connect` adds beside the hooks and the skill: in the agent's folder, and in a vault.
    other_parts: Callable[[Path], list[SettingsPart]]
    vault_parts: Callable[[Path], list[SettingsPart]] = lambda vault: []
    advice: Sequence[str]  # what the user has to do after `connect`
    starts_server_in_place: bool = True  # in the folder in which the conversation is held

    instructions: Sequence[str] = ()  # patterns of the files with the user's own rules for it
    reads_all_instructions: bool = True  # otherwise only the first file that exists
    # The patterns of its own memory files, which it loads in the given repository.
    memory: Callable[[Path | None], Sequence[str]] = lambda repository: ()

    transcripts: Sequence[str]  # patterns, with `{id}` for the session
    archives: Sequence[str] = ()  # patterns of the transcripts that it has put away
    parser: type[TranscriptParser]
    current_transcript: Callable[[Path], Path] = Path  # finds the file that has superseded one

    def home(self) -> Path:
        """Return the folder with the agent's user-level settings."""
        if moved := os.environ.get(self.folder_variable):
            return Path(os.path.abspath(os.path.expanduser(moved)))
        return self._user_folder() / self.folder

    def is_installed(self) -> bool:
        """Tell whether the agent's settings folder or its program exists."""
        import shutil  # a hook must not wait for it

        return self.home().is_dir() or shutil.which(self.program) is not None

    def skill_file(self) -> Path:
        """Return the place where the agent looks for hippod's skill."""
        root = self.home() if self.has_own_skills else self._user_folder() / ".agents"
        return root / "skills" / "hippod" / "SKILL.md"

    def instruction_files(self) -> list[Path]:
        """Return the files with the user's own rules that the agent loads in every folder."""
        files = []
        for pattern in self.instructions:
            files += sorted(self.home().glob(pattern))
        return files if self.reads_all_instructions else files[:1]

    def find_transcripts(self, home: Path, session: str = "*") -> Iterator[Path]:
        """Yield the transcripts of one session, or of all, that are in the agent's folder."""
        for pattern in self.transcripts:
            yield from home.glob(pattern.format(id=session))

    def old_transcripts(self) -> list[Path]:
        """Return all transcripts that the agent still has, the archived ones too."""
        found = list(self.find_transcripts(self.home()))
        for pattern in self.archives:
            found += self.home().glob(pattern)
        return sorted(set(map(self.current_transcript, found)))

    def _user_folder(self) -> Path:
        return Path(os.path.abspath(os.environ.get(self.home_variable) or Path.home()))
