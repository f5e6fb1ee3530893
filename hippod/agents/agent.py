"""Describe an agent: where it keeps its files, how its hooks speak, and how it is connected."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from hippod.agents.parts import POWERSHELL, SH, HookList, SettingsPart, Shell
from hippod.agents.turns import TranscriptParser
from hippod.base import system

# Seconds. Far more than the hook needs, so that a cold disk does not cost the brief.
HOOK_TIMEOUT = 10
# The prompt hook gives up by itself well before.
PROMPT_TIMEOUT = 2
# The most that Codex allows at the end of a session.
END_TIMEOUT = 3


def nested_context(text: str, event: str = "SessionStart") -> dict[str, object]:
    """Return the answer with which a hook gives context to Claude Code and its imitators."""
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def folder_slug(folder: Path) -> str:
    """Return the name under which Claude Code keeps what belongs to a folder."""
    return re.sub(r"[^A-Za-z0-9]", "-", str(folder))


class Agent(Struct, frozen=True, kw_only=True):
    """All that hippod knows about one agent. The defaults are what most agents do."""

    name: str  # on the command line, and in the names of its logs
    title: str  # as its makers write it
    program: str  # the command that starts it

    folder: str  # in the home folder
    folder_variable: str = ""  # the environment variable that moves that folder
    home_variable: str = ""  # the one that stands in for the home folder
    has_own_skills: bool = True  # otherwise it reads those in `~/.agents`

    hook_file: str  # in its folder
    hook_events: Mapping[str, Mapping[str, object]]  # each with its handler's further settings
    groups_hooks: bool = True  # an event lists groups of handlers, not the handlers themselves
    hook_file_fields: Mapping[str, object] = {}  # what that file needs beside `hooks`
    reads_comments: bool = True  # otherwise it ignores a hook file that has one
    windows_shell: Shell = POWERSHELL  # runs its hooks there; elsewhere that is `sh`
    trusts_by_place: bool = False  # a hook that moves in its list loses the user's trust
    resumes_with_context: bool = True  # a resumed conversation still has what hooks gave it
    session_field: str = "session_id"  # in a hook's input
    own_field: str = ""  # marks its input, if it also runs the hooks of other agents
    context: Callable[[str], dict[str, object]] = nested_context

    other_parts: Callable[[], list[SettingsPart]]  # what `connect` adds beside hooks and skill
    vault_parts: Callable[[Path], list[SettingsPart]] = lambda _: []  # and what it adds in a vault
    advice: Sequence[str]  # what the user has to do after `connect`

    instructions: Sequence[str] = ()  # patterns in its folder of the user's own rules for it
    memory: Sequence[str] = ()  # and of the memory that it loads, with `{project}` for a slug

    transcripts: Sequence[str]  # patterns in its folder, with `{id}` for the session
    archives: Sequence[str] = ()  # patterns of those that it has put away
    parser: type[TranscriptParser]
    current_transcript: Callable[[Path], Path] = Path  # finds the file that has superseded one

    def home(self) -> Path:
        """Return the folder with the agent's user-level settings."""
        moved = os.environ.get(self.folder_variable)
        if moved:
            return Path(os.path.abspath(os.path.expanduser(moved)))
        return self._user_folder() / self.folder

    def is_installed(self) -> bool:
        """Tell whether the agent's settings folder or its program exists."""
        import shutil  # a hook must not wait for it

        return self.home().is_dir() or shutil.which(self.program) is not None

    def hooks(self, home: Path | None = None) -> HookList:
        """Return hippod's hooks, as a part of the agent's settings."""
        return HookList(
            (home or self.home()) / self.hook_file,
            self.name,
            self.hook_events,
            self.groups_hooks,
            self.hook_file_fields,
            self.trusts_by_place,
            self.windows_shell if system.IS_WINDOWS else SH,
        )

    def skill_file(self) -> Path:
        """Return the place where the agent looks for hippod's skill."""
        root = self.home() if self.has_own_skills else self._user_folder() / ".agents"
        return root / "skills" / "hippod" / "SKILL.md"

    def find_transcript(self, session: str) -> Path | None:
        """Find a session's transcript, for a hook that was told only the session's ID."""
        if re.fullmatch(r"[\w-]{1,128}", session):
            for pattern in self.transcripts:
                for path in self.home().glob(pattern.format(id=session)):
                    return path
        return None

    def old_transcripts(self) -> list[Path]:
        """Return all transcripts that the agent still has."""
        patterns = [*(pattern.format(id="*") for pattern in self.transcripts), *self.archives]
        found = (path for pattern in patterns for path in self.home().glob(pattern))
        return sorted(set(map(self.current_transcript, found)))

    def _user_folder(self) -> Path:
        return Path(os.path.abspath(os.environ.get(self.home_variable) or Path.home()))
