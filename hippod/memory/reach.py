"""Decide what an agent in a folder may be given.

A line belongs to a project, to work or to the user's private life. The first is given in that
project, the second everywhere, and the third only where nobody else's work is done. The vault
gets all three, and a folder that is switched off gets none.
"""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path
from re import Pattern
from typing import TYPE_CHECKING

from hippod.base.git import repository_around
from hippod.base.model import GENERAL, Place, Section
from hippod.config.settings import Settings
from hippod.lang import packs
from hippod.lang.phrases import Phrases, phrases
from hippod.lang.text import regex
from hippod.markdown.entries import Entry
from hippod.memory.project_names import (
    ProjectNames,
    cached_pages,
    listed_folders,
    real,
    repository_origin,
)
from hippod.memory.sources import log_file, sources_of, statement_digest
from hippod.memory.workspace import Workspace
from hippod.search.passages import declared_project, passage_texts

if TYPE_CHECKING:
    from hippod.guard.never import NeverList

_WORK = {
    Place.PROFILE: (Section.NAME, Section.TIME_ZONE, Section.PREFERENCES),
    Place.LONG_TERM: (Section.TOOLS, Section.LESSONS),
}
_NEVER_A_PROJECTS = (Section.IDENTITY, Section.PREFERENCES, Section.MOOD)
_MAY_TELL_OF_ABSENCE = (Section.FACTS, Section.NEXT_STEPS, Section.IN_PROGRESS)

Within = Callable[[Workspace], "Reach"]  # works out a reach once the cache is ready


class Reach:
    """A reach says which entries and log lines may be given in one place. Use it in an action."""

    def __init__(
        self,
        ws: Workspace,
        project: str | None = None,
        *,
        personal: bool = False,
        every_project: bool = False,
        off: bool = False,
    ) -> None:
        self.project = project
        self.personal = personal
        self.every_project = every_project
        self.off = off
        self.is_loaded: Callable[[Entry], bool] = lambda _: False  # by the agent itself
        self._ws = ws
        self._log_projects: dict[str, str | None] = {}

    @property
    def is_everything(self) -> bool:
        """Tell whether nothing is held back."""
        return self.personal and self.every_project

    @cached_property
    def names(self) -> ProjectNames:
        """Return the projects' names, which are read once."""
        return ProjectNames(self._ws)

    def admits(self, entry: Entry) -> bool:
        """Tell whether an entry may be given here."""
        if self.is_loaded(entry):
            return False
        if self.off or self.is_everything:
            return not self.off
        if _is_work(entry):
            project = self._confined_to(entry)
            return project is None or self.personal or self._has(project)
        projects = self.projects_of(entry)
        return any(map(self._has, projects)) if projects else self.personal

    def admits_line(self, path: str, text: str, filed_as: Sequence[Entry] = ()) -> bool:
        """Tell whether a line of a log may be given here.

        A line that was filed has the reach of its entries, whether or not they still hold.
        """
        if self.off or self.is_everything:
            return not self.off
        if not all(map(self.admits, filed_as)):
            return False
        if is_private(text):
            return self.personal
        project = self.project_of_line(path, text)
        return self._has(project) if project else self.personal

    def foreign_pages(self) -> set[str]:
        """Return the paths of the projects' pages of which nothing may be given."""
        pages = cached_pages(self._ws)
        return {page.path for page in pages if not self._has(self.names.canonical(page.topic))}

    def projects_of(self, entry: Entry) -> list[str]:
        """Return the projects that an entry belongs to: none, if it is about work or personal.

        Outside the projects' files, an entry has those of its logs, or the one that it names.
        """
        target = entry.target
        if target.project and entry.due and entry.trust and is_private(entry.text):
            return []  # an errand that the user has mentioned in a repository
        if target.project:
            return [self.names.canonical(target.project)]
        if _is_work(entry) or target.section in _NEVER_A_PROJECTS or is_private(entry.text):
            return []
        if target.section is Section.TO_CONFIRM and _has_words(entry.text, "user"):
            return []
        if target.section is Section.NEXT_STEPS and _is_errand(entry.text):
            return []
        # A deadline of a project has a twin among its To-dos.
        is_from_work = target.place is Place.SHORT_TERM and not entry.due
        found = self._projects_of_sources(entry) if is_from_work else []
        named = self.names.named_in(entry.text)
        return found or ([named] if named else [])

    def project_of_line(self, path: str, text: str) -> str | None:
        """Return the project in a log line's tag, else its log's, else the one that it names."""
        if tag := _project_tag().search(text):
            return self.names.canonical(tag[1].strip())
        return self.project_of_log(path) or self.names.named_in(text)

    def project_of_log(self, path: str) -> str | None:
        """Return the project that a log declares, or that its file name or title names."""
        if path not in self._log_projects:
            if declared := declared_project(self._ws.db, path):
                self._log_projects[path] = self.names.canonical(declared)
            else:
                log = self._ws.files.get(path)
                self._log_projects[path] = self.names.of_log(path, log.topic if log else "")
        return self._log_projects[path]

    def _confined_to(self, entry: Entry) -> str | None:
        """Return the project that a work entry names and comes from, as in an old vault."""
        named = self.names.named_in(entry.text)
        return named if named and self._projects_of_sources(entry) == [named] else None

    def _has(self, project: str) -> bool:
        """Tell whether a project is within reach. "General" may be personal where there is none."""
        if project == GENERAL and self.project is None:
            return self.personal
        return self.every_project or project == self.project

    def _projects_of_sources(self, entry: Entry) -> list[str]:
        ws, found = self._ws, []
        for item in ws.ledger.items_behind(entry.id):
            if log := log_file(ws, item.log):
                tagged = filter(_project_tag().search, sorted(passage_texts(ws.db, log.path)))
                text = next((x for x in tagged if statement_digest(x) == item.block), "")
                found.append(self.project_of_line(log.path, text))
        if not found:  # written by hand, with a link to its log
            found = [self.project_of_log(log.path) for log in sources_of(ws, entry)]
        return list(dict.fromkeys(filter(None, found)))


def everything(ws: Workspace) -> Reach:
    """Return the reach of the user's own commands."""
    return Reach(ws, personal=True, every_project=True)


def reach_of(
    ws: Workspace, folder: Path | None, asked_for: str | None = None, *, at_work: bool = False
) -> Reach:
    """Return the reach of an agent in a folder, or of a chat app, which has none.

    An agent that has `asked_for` a project by name gets that one instead of the folder's. If
    it is really `at_work` there, the folder's repository becomes known on this device.
    """
    if folder and is_off(ws.settings, folder):
        return Reach(ws, off=True)
    names = ProjectNames(ws)
    here = real(folder) if folder else None
    origin = names.origin_of(here) if here else None
    own = names.of_origin(origin) if origin else None
    if origin and at_work:
        names.meet(origin)
    in_vault = here is not None and own is None and here.is_relative_to(real(ws.layout.root))
    personal = in_vault or here is None or here == real(Path.home())
    personal = personal or bool(here and covering(here, ws.settings.agents.personal))
    project = names.meant(asked_for, here) if asked_for else own
    return Reach(ws, project, personal=personal, every_project=in_vault)


def reach_of_project(ws: Workspace, project: str | None) -> Reach:
    """Return the reach of a log's author, of whom only the project is known."""
    names = ProjectNames(ws)
    return Reach(ws, names.canonical(project)) if project else Reach(ws, personal=True)


def is_off(settings: Settings, folder: Path) -> bool:
    """Tell whether `hippod off` covers a folder, or the repository whose worktree it is in."""
    return covering(real(folder), settings.agents.off) is not None


def hooks_act_in(ws: Workspace, folder: Path) -> bool:
    """Tell whether a folder is in the vault or a listed folder, or is a checkout of one."""
    agents = ws.settings.agents
    listed = (str(ws.layout.root), *agents.folders, *agents.personal)
    if covering(real(folder), listed):
        return True
    origin = repository_origin(real(folder))
    if origin is None:
        return False
    tops = listed_folders(listed)
    others = map(repository_origin, tops)
    if any(other and other.key == origin.key and other.top in tops for other in others):
        return True
    seen = ProjectNames(ws, in_memory=()).checkouts_of(origin.key)
    return any(covering(top, listed) for top in seen)


def is_private(text: str) -> bool:
    """Tell whether a text seems to be about the user's health, family, money or tastes."""
    found = _words().find(text)
    if "private" in found or "user" not in found:
        return "private" in found
    from hippod.extract.cues import Cue, find_cues  # imported here: most lines need none

    cues = find_cues(text).keys()
    is_taste = Cue.PREFERS in cues and cues.isdisjoint({Cue.STYLE, Cue.CRAFT})
    is_life = is_taste or not cues.isdisjoint({Cue.SENSITIVE, Cue.IDENTITY})
    return is_life or _private_topics().matches(text)


def covering(folder: Path, listed: Sequence[str]) -> Path | None:
    """Return the listed folder that holds a real path, or the repository of its worktree."""
    repository = repository_around(folder, real(Path.home())) if listed else None
    places = [folder]
    if repository:
        places.append(repository.main / folder.relative_to(repository.top))
    # On Windows, `/` stands for whichever drive the folder is on.
    tops = listed_folders(folder.anchor if name == "/" else name for name in listed)
    return next((top for top in tops for place in places if place.is_relative_to(top)), None)


def _is_work(entry: Entry) -> bool:
    """Tell whether an entry is for every agent: how to work with the user, and when they are in."""
    target = entry.target
    if target.section in _WORK.get(target.place, ()):
        return not _has_words(entry.text, "private")
    return (
        target.section in _MAY_TELL_OF_ABSENCE
        and _has_words(entry.text, "away")
        and not is_private(entry.text)
    )


@cache
def _private_topics() -> "NeverList":
    from hippod.guard.never import NeverList

    return NeverList(("health", "finances", "religion", "relationships"))


def _has_words(text: str, key: str) -> bool:
    return key in _words().find(text)


def _is_errand(text: str) -> bool:
    return phrases("reach", "errand", "technical").find(text).keys() == {"errand"}


def _words() -> Phrases[str]:
    return phrases("reach", "away", "private", "user")


@cache
def _project_tag() -> Pattern[str]:
    keys = "|".join([*packs.merged("logs", "front_matter.project"), "in"])
    return regex(rf"(?i)[\[【](?:{keys})[:：]([^\[\]【】]{{1,60}})[\]】]")
