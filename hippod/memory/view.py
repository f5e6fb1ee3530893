"""Read the memory: its entries, their kinds, who owns them, and the receipts behind them."""

from collections.abc import Callable, Collection
from datetime import date, timedelta

from msgspec.structs import replace

from hippod.base.errors import FileError
from hippod.base.model import Place, Problem, Section, Target, Trust
from hippod.cache.ledger import Ledger
from hippod.lang.dates import first_date
from hippod.markdown import patch
from hippod.markdown.blocks import split_lines
from hippod.markdown.entries import Entry
from hippod.markdown.memory_file import FileView, MemoryFile, spelling_key
from hippod.match.sentences import Candidates
from hippod.memory.intake import topic_keywords
from hippod.memory.project_names import cached_pages, note_name
from hippod.memory.sources import Retired, is_untouched, log_link, sources_of
from hippod.memory.workspace import Workspace
from hippod.vault.receipts import Happened

TASK_SECTIONS = (Section.NEXT_STEPS, Section.TODOS)
_AHEAD = timedelta(days=1)  # a log's author may be in a time zone where it is tomorrow
Among = Callable[[Entry], bool]


class Memory:
    """This is a read-only view of the memory files. It shows each operation once it is applied.

    A project's page is read when it is first asked for. `entries` and `files` ask for them all,
    so a save uses `entries_of`, `near` and `get`.
    """

    def __init__(self, ws: Workspace) -> None:
        self.ws = ws
        self.ledger: Ledger = ws.ledger
        self.today: date = ws.today()
        self.retired = Retired(ws)
        self.unread: set[str] = set()  # their content is unknown, not empty
        self._files: dict[str, MemoryFile] = {}
        self._read: dict[str, list[str] | None] = {}  # each file as it is on disk
        self._locked: dict[str, Problem] = {}  # why a file cannot be changed now
        self._owned: dict[str, bool] = {}
        self._candidates: dict[str, dict[Among, Candidates[str]]] = {}  # by project
        self._cached_pages = {page.path: page for page in cached_pages(ws)}
        self._pages = {path: page.topic for path, page in self._cached_pages.items() if page.topic}
        for path in ws.layout.memory_files():
            self._open(path)
        for page in self._cached_pages.values():
            if page.problem or page.hidden or page.outdated:  # every pass has to look at these
                self._open(page.path)

    @property
    def files(self) -> dict[str, FileView]:
        """Return the memory files and the projects' pages, by path."""
        paths = (*self.ws.layout.memory_files(), *sorted(self._pages))
        return {path: self._open(path) for path in paths}

    def file(self, place: Place) -> FileView:
        """Return the file that hippod files into for this place."""
        return self._files[self.ws.layout.places[place]]

    def projects(self) -> list[str]:
        """Name the projects, those with a section first."""
        names: dict[str, str] = {}
        for name in (*self.file(Place.PROJECT).projects(), *sorted(self._pages.values())):
            names.setdefault(spelling_key(name), name)
        return list(names.values())

    def page_of(self, project: str) -> str | None:
        """Return the path of the project's own page, if it has one."""
        return min(self._pages_of(project), default=None)

    def keywords(self, page: str) -> str:
        """Return the words under which the index lists a project's page."""
        if page in self._files and self._files[page].lines() != self._read[page]:
            return topic_keywords(self.ws, self._pages[page], self._files[page].entries())
        return self._cached_pages[page].keywords if page in self._cached_pages else ""

    def path_for(self, target: Target) -> str:
        """Return the file into which a line for this target is filed."""
        page = self.page_of(target.project) if target.project else None
        return page or self.ws.layout.places[target.place]

    def movable_to_page(self, project: str) -> list[Entry]:
        """Return hippod's untouched lines in the project's section."""
        lines = (e for e in self.file(Place.PROJECT).entries() if is_in_project(e, project))
        return [entry for entry in lines if not entry.barred and self._is_as_written(entry)]

    def can_write(self, place: Place, project: str | None = None) -> bool:
        """Tell whether the place's file, or the project's page, can be changed now."""
        path = self.path_for(Target(place, Section.OTHER, project))
        return self._open(path).path not in self._locked

    def is_whole(self) -> bool:
        """Tell whether every file could be read, so that a line not found is really gone."""
        return not self._locked

    def entries(self) -> list[Entry]:
        """Return all entries, in the order of the files."""
        return [entry for file in self.files.values() for entry in file.entries()]

    def entries_at_hand(self) -> list[Entry]:
        """Return the entries of the files that have been read, among them all that have changed."""
        return [entry for file in self._files.values() for entry in file.entries()]

    def entries_of(self, project: str | None, sections: Collection[Section] = ()) -> list[Entry]:
        """Return the entries of one project, or those of none; with `sections`, only of these."""

        def is_wanted(target: Target) -> bool:
            is_own = spelling_key(target.project) == spelling_key(project)
            return is_own and (not sections or target.section in sections)

        paths = [*self.ws.layout.memory_files(), *(self._pages_of(project) if project else ())]
        return [entry for path in paths for entry in self._open(path).entries_under(is_wanted)]

    def get(self, entry_id: str) -> Entry | None:
        """Return the entry with this ID, if it is in memory."""
        for file in self._files.values():
            if entry := file.get(entry_id):
                return entry
        page = self.ws.files.page_holding(entry_id)
        return self._open(page).get(entry_id) if page else None

    def near(
        self, text: str, project: str | None = None, among: Among | None = None
    ) -> list[Entry]:
        """Return the entries that might say the same as the text, or the opposite.

        They are those of the project, and those of none. Each test that is given as `among` gets
        an index of the entries that pass it, so that no others crowd them out.
        """
        homes = (project, None) if project else (None,)
        indexes = filter(None, (self._candidates_of(home, among or is_compared) for home in homes))
        keys = [key for index in indexes for key in index.near(text)]
        return [entry for key in keys if (entry := self.get(key))]

    def owns(self, entry: Entry) -> bool:
        """Tell whether hippod wrote the line and nobody has touched it."""
        if entry.id not in self._owned:
            self._owned[entry.id] = is_untouched(self.ledger, entry)
        return self._owned[entry.id] and entry.path not in self._locked

    def relinked(self, entry: Entry) -> Entry:
        """Return the entry with links to its first and its latest source."""
        logs = sources_of(self.ws, replace(entry, links=()))
        links = dict.fromkeys(log_link(self.ws.layout, log.path) for log in logs[:1] + logs[-1:])
        return replace(entry, links=tuple(links), day=logs[0].day) if logs else entry

    def is_misdated(self, day: date | None) -> bool:
        """Tell whether a log's date lies in the future, so that it must be wrong."""
        return day is not None and day > self.today + _AHEAD

    def days_said(self, entry: Entry) -> list[date]:
        """Return the dates that the entry shows, without any that lay ahead when it was filed."""
        filed = self.ledger.latest(
            entry.id, Happened.FILED, Happened.SOURCE_ADDED, Happened.CONFIRMED
        )
        latest = min(filed.day, self.today) if filed else self.today
        days = (entry.day, *map(first_date, entry.links))
        return [day for day in days if day and day <= latest + _AHEAD]

    def was_said_after(self, entry: Entry, day: date) -> bool:
        """Tell whether the entry has a source that is later than the day."""
        return any(said > day for said in self.days_said(entry))

    def line_after(self, path: str, line: int) -> int:
        """Return the number that a line, as it was read, will have once the draft is saved."""
        if not line or path not in self._files:
            return line
        return patch.line_after(self._read[path] or [], self._files[path].lines(), line)

    def _is_as_written(self, entry: Entry) -> bool:
        """Tell as `owns` does, but of this very line, since a page may hold another with its ID."""
        is_new = self._owned.get(entry.id) and not self.ws.files.page_holding(entry.id)
        return bool(is_new) or is_untouched(self.ledger, entry)

    def _pages_of(self, project: str) -> list[str]:
        key = spelling_key(project)
        return sorted(path for path, name in self._pages.items() if spelling_key(name) == key)

    def _candidates_of(self, project: str | None, among: Among) -> Candidates[str]:
        indexes = self._candidates.setdefault(spelling_key(project), {})
        if among not in indexes:
            indexes[among] = Candidates[str]()
            for entry in filter(among, self.entries_of(project)):
                indexes[among].add(entry.id, entry.text)
        return indexes[among]

    def _open(self, path: str) -> MemoryFile:
        """Return a file, which is read at first use. One that must not be changed is locked."""
        if path in self._files:
            return self._files[path]
        fault, text = None, None
        try:
            text = self.ws.text(path)
            self.ws.writer.check(path)
        except FileError as error:
            fault = error.message
            self.unread.add(path)
        self._read[path] = None if text is None else split_lines(text)
        if text is None:
            text = "" if self.ws.layout.is_project_page(path) else f"# {note_name(path)}\n"
        self._parse(path, text)
        if fault := fault or self._files[path].fault:
            self._locked[path] = Problem(path, fault)
        return self._files[path]

    def _parse(self, path: str, text: str) -> None:
        """Let a text stand for a file, and note whether it is a project's page."""
        file = self.ws.memory_file(path, text)
        if path in self._files:
            self._candidates.clear()
        self._files[path] = file
        if file.page_of and (text.strip() or (path in self.unread and path in self._cached_pages)):
            self._pages[path] = file.page_of
        else:
            self._pages.pop(path, None)


def is_in_project(entry: Entry, project: str | None) -> bool:
    """Tell whether an entry stands in this project, however it is spelled, or like None in none."""
    return spelling_key(entry.target.project) == spelling_key(project)


def is_compared(entry: Entry) -> bool:
    """Tell whether other lines are compared with this one, as none are with the Timeline."""
    return not entry.barred and entry.target.section is not Section.TIMELINE


def is_users(entry: Entry) -> bool:
    """Tell whether the user has said or confirmed the entry."""
    return entry.trust in (Trust.F1, Trust.F2)


def is_task(entry: Entry) -> bool:
    """Tell whether the entry stands among the next steps or a project's to-dos."""
    return entry.target.section in TASK_SECTIONS


def is_guess(entry: Entry) -> bool:
    """Tell whether the entry is F0, or an unmarked line under "To confirm" in its file."""
    unmarked_question = entry.target.section is Section.TO_CONFIRM and entry.trust is None
    return entry.trust is Trust.F0 or unmarked_question


def is_durable(place: Place) -> bool:
    """Tell whether a place's entries stay until something changes them."""
    return place in (Place.PROFILE, Place.LONG_TERM)


def last_seen(entry: Entry) -> date | None:
    """Return the date of the entry's latest source."""
    return max(filter(None, (entry.day, *map(first_date, entry.links))), default=None)


def is_open_to_agents(entry: Entry) -> bool:
    """Tell whether an agent or a curator may name an entry. The do-not-record list is private."""
    return is_compared(entry) and entry.target.section is not Section.DO_NOT_RECORD


def is_preamble(line: Entry) -> bool:
    """Tell whether a line is prose that stands in no known section and in no project."""
    return not line.id and line.target.section is Section.OTHER and not line.target.project
