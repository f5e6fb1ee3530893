"""Work out which program calls the MCP tools, and in which folder its agent works.

An agent in a terminal starts the server in its working folder. An editor often starts it in the
home folder, whichever repository is open, and a chat app has no folder at all.
"""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from hippod.agents import AGENTS
from hippod.agents.agent import Agent
from hippod.base.git import repository_around

# Cursor lists its open folders in this variable, and other editors can be set up to.
_FOLDERS_VARIABLE = "WORKSPACE_FOLDER_PATHS"
_EDITOR = re.compile(r"(?:code|cline|copilot|jetbrains|kiro|windsurf|zed)\b")


class Client:
    """A client is the program at the other end, with all that it has told of its folders."""

    def __init__(self) -> None:
        self.name = ""  # from the handshake, in lower case
        self.has_roots = False  # it has offered to list its folders
        self._roots: list[Path] | None = None  # None until it has done so
        self._named: Path | None = None  # by the agent, in a call
        self._home = Path(os.path.realpath(Path.home()))
        self._started_in = _working_folder()
        self._passed = os.environ.get(_FOLDERS_VARIABLE)

    @property
    def agent(self) -> Agent | None:
        """Return the agent, if hippod knows it. Codex, for one, is `codex-mcp-client` here."""
        return next((agent for name, agent in AGENTS.items() if self.name.startswith(name)), None)

    @property
    def should_list_roots(self) -> bool:
        """Tell whether the client's list of folders could say more than the server's folder."""
        return self.has_roots and not self._is_in_repository(self._started_in)

    @property
    def folders(self) -> list[Path]:
        """Return the folders in which the agent is known to work, the likeliest first."""
        start, agent = self._started_in, self.agent
        told = self._roots or _real_folders((self._passed or "").split(","))
        # Of several, the one that holds the server's folder leads, and the home folder comes last.
        told.sort(key=lambda top: (top == self._home, not (start and start.is_relative_to(top))))
        is_in_place = agent.starts_server_in_place if agent else not self._is_editor
        is_telling = start != self._home and (not told or self._is_in_repository(start))
        known = [start] if start and (is_telling or (is_in_place and not told)) else told
        if self._named and not (start and is_telling and is_in_place):
            return [self._named, *known]  # so that naming a folder does not lift `hippod off`
        return known

    @property
    def folder(self) -> Path | None:
        """Return the folder whose project the agent works on."""
        return next(iter(self.folders), None)

    @property
    def is_lost(self) -> bool:
        """Tell whether the agent works in some folder, and nothing has said in which."""
        return not self.folders and (self.agent is not None or self._is_editor)

    def take_roots(self, uris: Iterable[str]) -> None:
        """Note the folders that the client lists as `file:` addresses."""
        from urllib.request import url2pathname  # slow to import, and most clients are not asked

        paths = (re.sub(r"^file:(//[^/]*)?", "", uri) for uri in uris if uri.startswith("file:"))
        self._roots = _real_folders(map(url2pathname, paths))

    def forget_roots(self) -> None:
        """Note that the client has opened other folders than those that it listed."""
        self._roots = self._named = self._passed = None

    def take_named(self, folder: Path, is_personal: Callable[[Path], bool]) -> None:
        """Note the folder that the agent names.

        From a repository it only gets to another one, and to one with personal lines only if
        the client has that open.
        """
        named = next(iter(_real_folders([str(folder)])), None)
        if named is None:
            return
        is_open = any(top != self._home and named.is_relative_to(top) for top in self.folders)
        may_move = self._is_in_repository(named) and (is_open or not is_personal(named))
        if may_move or self.folder in (None, self._home):
            self._named = named

    @property
    def _is_editor(self) -> bool:
        owes_roots = self.has_roots and self._roots is None
        return owes_roots or self._passed is not None or _EDITOR.search(self.name) is not None

    def _is_in_repository(self, folder: Path | None) -> bool:
        return folder is not None and repository_around(folder, self._home) is not None


def _real_folders(paths: Iterable[str]) -> list[Path]:
    """Return the real paths of those that are absolute, as a variable left unexpanded is not."""
    return [Path(os.path.realpath(x)) for x in paths if os.path.isabs(x) and "\0" not in x]


def _working_folder() -> Path | None:
    """Return where the server was started. A chat app has no folder, and starts it at the root."""
    try:
        folder = Path.cwd()
    except OSError:
        return None
    return folder if folder != folder.parent else None
