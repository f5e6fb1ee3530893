"""Put together what an agent should know at its start.

In a repository the brief answers: how does this person work, what are this project's rules and
traps, what was decided and why, what is open, and where did we stop.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from enum import StrEnum
from functools import cached_property

from msgspec import Struct

from hippod.base.model import GENERAL, MAX_ENTRY_CHARS, EntryId, Place, Section, Trust, is_hippod_id
from hippod.cache.files import CachedFile
from hippod.commands.entries import cached_lines
from hippod.lang.text import printable, short_hash, shorten
from hippod.markdown.entries import Entry
from hippod.markdown.outline import heading_text, project_title
from hippod.memory.forgetting import expiry
from hippod.memory.identity import twin_id
from hippod.memory.intake import refresh_for_reading
from hippod.memory.notes import Retired
from hippod.memory.project_names import is_conversation
from hippod.memory.reach import Reach, Within, everything
from hippod.memory.sources import News, recalls
from hippod.memory.view import is_guess, is_preamble, last_seen
from hippod.memory.workspace import Workspace
from hippod.review.briefs import waiting_questions


class Part(StrEnum):
    """A part is one heading of the brief. They stand in this order."""

    WARNINGS = "warnings"
    ENDED = "ended"  # what a resumed conversation was given, and has left memory since
    PROFILE = "profile"
    LONG_TERM = "long_term"
    DEADLINES = "deadlines"
    PROJECT = "project"  # its goal and status, and what stands under no heading of its own
    CONVENTIONS = "conventions"
    LESSONS = "lessons"
    DECISIONS = "decisions"
    TODOS = "todos"
    RECENT = "recent"
    ASK = "ask"
    PROJECTS = "projects"  # in the vault, all that are not the agent's own


class Line(Struct, frozen=True):
    """A line that could stand in the brief."""

    part: Part
    text: str
    notes: tuple[str, ...] = ()  # such as its level and date
    path: str = ""
    is_urgent: bool = False  # a rule of the user's, or a change that they should hear of
    worth: int = 0  # the higher, the sooner it gets room
    entry: str = ""  # its ID
    mark: str = ""  # of its entry

    @property
    def key(self) -> str:
        """Return what the line is known by, once a conversation has been given it."""
        return self.mark or short_hash(self.text, length=10)


Given = dict[str, str]  # the keys of lines, each with the ID of its entry

_FILES_NAMED = 3
# Of the room, so that neither crowds out the first line of every other part.
_RULES_SHARE, _DEADLINES_SHARE, _WARNINGS_SHARE = 0.7, 0.2, 0.3
_MOST_LINES = {Part.RECENT: 3, Part.ASK: 3}  # in a project, until all else has room
_HEADED_AS_IN_MEMORY = (Part.CONVENTIONS, Part.LESSONS, Part.DECISIONS, Part.TODOS)


class Page:
    """Chooses the lines that fit, and sets them under their headings."""

    def __init__(self, ws: Workspace, reach: Reach) -> None:
        self._ws = ws
        self._project = reach.project and as_context(
            project_title(reach.project, ws.layout.language)
        )
        self._chosen: dict[Part, list[Line]] = {part: [] for part in Part}
        self._told: set[str] = set()
        self._left = 0

    def text(self, lines: list[Line], given: Given) -> str:
        """Write the page. After `given` lines it has only the others, and is empty without any."""
        ws, limit = self._ws, self._ws.settings.budgets.brief_chars
        title = ws.say("brief.update" if given else "brief.title", day=ws.today())
        title = " · ".join(filter(None, (title, self._project)))
        folder = as_context((ws.layout.root / ws.layout.memory).as_posix())
        opening = f"# {title}\n{ws.say('brief.frame', vault=folder)}"
        if files := _files_of(lines, ws.layout.memory):
            opening += f" {ws.say('brief.files', files=files)}"
        stopped = ws.say("brief.stopped")
        if ws.daemon_lock.holder() is None and all(line.text != stopped for line in lines):
            opening += f" {stopped}"
        lines.sort(key=lambda line: -line.worth)
        self._left = limit - len(opening) - 1
        self._choose(lines)
        if closing := self._closing(lines):  # it takes room too, so choose again with less
            self._chosen, self._told = {part: [] for part in Part}, set()
            self._left = limit - len(opening) - len(self._closing(lines)) - 3
            self._choose(lines)
            closing = self._closing(lines)
        if given:
            closing = ""
            for chosen in self._chosen.values():
                chosen[:] = [line for line in chosen if line.key not in given]
            if not self.lines():
                return ""
        shown = [self._section(part, chosen) for part, chosen in self._chosen.items() if chosen]
        return "\n\n".join(filter(None, (opening, *shown, closing)))[: limit - 1]

    def lines(self) -> list[Line]:
        """Return the lines that the text holds."""
        return [line for lines in self._chosen.values() for line in lines]

    def _choose(self, lines: Sequence[Line]) -> None:
        """Take the user's rules, then deadlines, then what is recent or often recalled."""
        room = self._left
        by_part = {part: [line for line in lines if line.part is part] for part in Part}
        rules = [line for line in lines if line.is_urgent]
        self._take(by_part[Part.WARNINGS], int(room * _WARNINGS_SHARE))
        self._take(rules, int(room * _RULES_SHARE))
        self._take(by_part[Part.DEADLINES], int(room * _DEADLINES_SHARE))
        self._take([own[0] for own in by_part.values() if own], room)
        self._take([*rules, *by_part[Part.DEADLINES]], room)
        most = _MOST_LINES if self._project else {}
        last = {id(x) for part, count in most.items() for x in by_part[part][count:]}
        last |= {id(line) for line in by_part[Part.PROJECTS]}
        self._take([line for line in lines if id(line) not in last], room)
        self._take(lines, room)

    def _take(self, lines: Sequence[Line], allowance: int) -> None:
        for line in lines:
            chosen = self._chosen[line.part]
            if len(line.text) < min(allowance, self._left) and _wording(line) not in self._told:
                before = len(self._section(line.part, chosen)) + 2 if chosen else 0
                cost = len(self._section(line.part, [*chosen, line])) + 2 - before
                if cost <= min(allowance, self._left):
                    chosen.append(line)
                    self._told.add(_wording(line))
                    self._left -= cost
                    allowance -= cost

    def _section(self, part: Part, lines: Sequence[Line]) -> str:
        """Write one part. What all of its lines have in common is said once, in its heading."""
        shared = [note for note in lines[0].notes if all(note in line.notes for line in lines)]
        shared = shared if len(lines) > 1 else []
        heading = self._heading(part)
        written = [f"## {heading} ({', '.join(shared)})" if shared else f"## {heading}"]
        for line in sorted(lines, key=lambda line: (not line.is_urgent, -line.worth)):
            notes = ", ".join(note for note in line.notes if note not in shared)
            written.append(f"- {line.text} ({notes})" if notes else f"- {line.text}")
        return "\n".join(written)

    def _heading(self, part: Part) -> str:
        if part in _HEADED_AS_IN_MEMORY:
            return heading_text(Place.PROJECT, Section(part.value), self._ws.layout.language)
        return self._ws.say(f"brief.{part}")

    def _closing(self, lines: Sequence[Line]) -> str:
        """Say how many lines of each part are left out, and which files have them."""
        left = [line for line in lines if _wording(line) not in self._told]
        if not left:
            return ""
        counts = Counter(line.part for line in left)
        parts = ", ".join(f"{self._heading(part)} {counts[part]}" for part in Part if counts[part])
        paths = Counter(line.path for line in left if line.path).most_common(_FILES_NAMED)
        return self._ws.say("brief.left_out", parts=parts, files=_listed([p for p, _ in paths]))


def _files_of(lines: Sequence[Line], memory: str) -> str:
    """List the files that hold most of the entries, from the memory folder on."""
    paths = Counter(line.path for line in lines if line.entry and line.path)
    named = paths.most_common(len(Place))
    return _listed([path.removeprefix(f"{memory}/") for path, _ in named])


def _listed(paths: Sequence[str]) -> str:
    """List files, with the folder said only when it changes."""
    names, folder = [], None
    for path in sorted(paths, key=lambda path: path.rpartition("/")):
        own, _, name = path.rpartition("/")
        names.append(name if own == folder else path)
        folder = own
    return as_context(", ".join(names))


def _wording(line: Line) -> str:
    """Return what is equal for two lines that tell the same, as a rule in two files does."""
    return f"{line.text} {line.notes}" if line.part is Part.DEADLINES else line.text.casefold()


def as_context(text: str) -> str:
    """Make a text one line that cannot pose as a tag of the agent's own prompt."""
    return shorten(" ".join(printable(text).split()), MAX_ENTRY_CHARS).replace("<", "‹")


_LEAKS_NAMED = 3
_STATUS_DAYS = 7
_LOGS_SEARCHED = 300  # for a project's last one
# A line's worth is the day on which it was last seen or recalled, plus these many days.
_DAYS_FOR_A_RECALL, _MOST_RECALLS = 7, 10
_DAYS_FOR_A_SECOND_SOURCE = 14
_DAYS_FOR_TRUST = {Trust.F1: 30, Trust.F2: 90}
_DAYS_FOR_BASICS = 10_000
_BASICS = (Section.NAME, Section.TIME_ZONE, Section.IDENTITY, Section.GOAL, Section.STATUS)
_OWN_PARTS = {
    Section.CONVENTIONS: Part.CONVENTIONS,
    Section.LESSONS: Part.LESSONS,
    Section.DECISIONS: Part.DECISIONS,
    Section.TODOS: Part.TODOS,
    Section.NEXT_STEPS: Part.TODOS,
}
_LABELLED = (Section.NAME, Section.TIME_ZONE, Section.MOOD, Section.IN_PROGRESS, Section.GOAL)
_DATED = (Part.TODOS, Part.RECENT, Part.ASK)  # the rest holds until it is replaced


def brief(ws: Workspace, within: Within = everything) -> str:
    """Write the brief. It holds only what is `within` reach."""
    return brief_after(ws, within, {})[0]


def brief_after(ws: Workspace, within: Within, given: Given) -> tuple[str, Given]:
    """Write what a conversation that was `given` lines lacks, and return all that it then has."""

    def query() -> tuple[str, Given]:
        reach = within(ws)
        if reach.off:
            return "", given
        page, news = Page(ws, reach), News(ws)
        text = page.text([*_Lines(ws, reach, news, given).all()], given)
        shown = page.lines()
        news.mark_told([line.entry for line in shown])
        ended = {line.entry for line in shown if line.part is Part.ENDED}
        kept = given | {line.key: line.entry for line in shown}
        return text, {key: entry for key, entry in kept.items() if entry not in ended}

    return ws.read(lambda: refresh_for_reading(ws), query)


def mark(entry: Entry) -> str:
    """Return what stands for an entry's wording and date. An edited line counts as new."""
    return short_hash(as_context(entry.text).casefold(), str(entry.due), length=10)


class _Lines:
    """Words the warnings and each entry within reach."""

    def __init__(self, ws: Workspace, reach: Reach, news: News, given: Given) -> None:
        self._given = set(given.values())
        self._ws = ws
        self._reach = reach
        self._news = news
        self._today = ws.today()
        self._recalls = recalls(ws)

    def all(self) -> Iterator[Line]:
        warnings = list(self._warnings())
        if warnings == [self._ws.say("brief.stopped")] and not self._ws.files.waiting():
            warnings = []  # nothing is held up yet, so the opening says it
        for warning in warnings:
            yield Line(Part.WARNINGS, warning)
        current = cached_lines(self._ws, self._reach.foreign_pages())
        yield from self._removals({entry.id for entry in current})
        entries = [entry for entry in current if self._reach.admits(entry) and self._holds(entry)]
        ids = {entry.id for entry in entries}
        yield from self._ended(current)
        # A project's deadline stands in two files, and only its twin names the project.
        lines = [self._line(e) for e in entries if not (e.due and twin_id(e.id) in ids)]
        yield from lines
        if self._reach.project and not any(line.part is Part.RECENT for line in lines):
            yield from self._last_log()
        yield from self._projects_to_ask_for()

    def _projects_to_ask_for(self) -> Iterator[Line]:
        """Name the projects for a chat app, which can ask for one."""
        reach = self._reach
        names = ", ".join(name for name in reach.names.in_memory() if name != GENERAL)
        if names and reach.personal and not (reach.project or reach.every_project):
            yield Line(Part.PROJECTS, self._ws.say("brief.elsewhere", names=as_context(names)))

    def _warnings(self) -> Iterator[str]:
        ws, state = self._ws, self._ws.state()
        if leaks := state.open_leaks():
            named = [x for x in leaks[:_LEAKS_NAMED] if self._may_name(x.path)]
            places = ", ".join(as_context(f"{x.path}:{x.line}") for x in named) or "`hippod scan`"
            yield ws.say("brief.leak", count=len(leaks), places=places)
        if ws.daemon_lock.holder() is None:
            yield ws.say("brief.stopped")
        if state.failure and self._may_name(state.failure.path):
            yield as_context(f"{state.failure.path}: {state.failure.message}")
        count, report = waiting_questions(ws)
        if count:
            yield ws.say("brief.questions", count=count, report=report)

    def _removals(self, current: set[str]) -> Iterator[Line]:
        """Name the lines of the user's that an agent has replaced or retired."""
        retired = Retired(self._ws)
        for entry in map(retired.get, sorted(self._news.entries - current)):
            if entry and self._reach.admits(entry):
                text = self._ws.say("brief.removed", text=as_context(entry.text))
                yield Line(Part.WARNINGS, text, worth=-1, entry=entry.id)

    def _ended(self, current: Sequence[Entry]) -> Iterator[Line]:
        """Name the entries that the conversation was given, and that are done or retired."""
        retired, by_id = Retired(self._ws), {entry.id: entry for entry in current}
        for key in sorted(self._given - {""} - self._news.entries):
            entry = by_id.get(EntryId(key)) or retired.get(key)
            has_ended = entry and (entry.done or key not in by_id) and not entry.barred
            if entry and has_ended and self._reach.admits(entry):
                yield Line(Part.ENDED, as_context(entry.text), is_urgent=True, entry=key)

    def _may_name(self, path: str) -> bool:
        """Tell whether a file's name may be given. That of a note can say what it is about."""
        is_memory = path in self._ws.layout.memory_files() or path == self._ws.layout.memory
        return is_memory or self._reach.personal or self._reach.admits_line(path, "")

    def _holds(self, entry: Entry) -> bool:
        """Tell whether an entry is worth room. A missed deadline is, until the review clears it."""
        section = entry.target.section
        if section is Section.TIMELINE and is_conversation(entry.text):
            return False
        if section is Section.MOOD and expiry(entry, self._today, self._ws.settings.short_term):
            return False
        if section is Section.STATUS and self._is_overtaken(entry):
            return False
        return not (entry.barred or entry.done or is_preamble(entry))

    def _is_overtaken(self, status: Entry) -> bool:
        """Tell whether work on a project went on long after an agent noted this status."""
        seen = last_seen(status)
        if status.trust or not is_hippod_id(status.id) or seen is None:
            return False
        latest = next(self._logs_of(status.target.project), None)
        return bool(latest and latest.day and (latest.day - seen).days >= _STATUS_DAYS)

    def _logs_of(self, project: str | None) -> Iterator[CachedFile]:
        """Yield a project's recent logs, the newest first."""
        return (log for log in self._newest if self._reach.project_of_log(log.path) == project)

    @cached_property
    def _newest(self) -> list[CachedFile]:
        return self._ws.files.newest_logs(_LOGS_SEARCHED)

    def _last_log(self) -> Iterator[Line]:
        """Name the project's last log, since other projects may fill the whole Timeline."""
        for log in self._logs_of(self._reach.project):
            is_telling = log.topic and not is_conversation(log.topic)
            if is_telling and self._reach.admits_line(log.path, log.topic):
                yield Line(Part.RECENT, as_context(log.topic), (str(log.day),), log.path)
                return

    def _line(self, entry: Entry) -> Line:
        ws, part = self._ws, self._part(entry)
        text = ": ".join(filter(None, (self._label(entry, part), as_context(entry.text))))
        is_dated = part in _DATED or entry.target.section is Section.STATUS
        notes = (
            entry.due and ws.say("note.due", day=entry.due),
            part is not Part.ASK and entry.trust,
            entry.disputed and ws.say("brief.disputed"),
            is_dated and not entry.due and last_seen(entry),
            entry.id in self._news.entries and ws.say("brief.by_agent"),
        )
        is_users = entry.trust is not None or not is_hippod_id(entry.id)
        is_rule = part is Part.PROFILE or (part is Part.CONVENTIONS and is_users)
        return Line(
            part,
            ws.say("brief.ask_line", text=text) if part is Part.ASK else text,
            tuple(str(note) for note in notes if note),
            entry.path,
            is_rule or entry.id in self._news.entries,
            -entry.due.toordinal() if part is Part.DEADLINES and entry.due else self._worth(entry),
            entry.id,
            mark(entry),
        )

    def _part(self, entry: Entry) -> Part:
        place, section, reach = entry.target.place, entry.target.section, self._reach
        if is_guess(entry) or section is Section.TO_CONFIRM:
            return Part.ASK
        if entry.due and place in (Place.SHORT_TERM, Place.PROJECT):
            return Part.DEADLINES
        if place is Place.SHORT_TERM:
            return _OWN_PARTS.get(section, Part.RECENT)
        if place is not Place.PROJECT:
            return Part(place.value)
        if reach.project and reach.project in reach.projects_of(entry):
            return _OWN_PARTS.get(section, Part.PROJECT)
        return Part.PROJECTS

    def _label(self, entry: Entry, part: Part) -> str:
        """Return what a line needs in front of it, because its part's heading does not say it."""
        target, language = entry.target, self._ws.layout.language
        labels = []
        if target.project and self._reach.project not in self._reach.projects_of(entry):
            labels.append(project_title(target.project, language))
        is_mixed = part in (Part.PROJECT, Part.PROJECTS) and target.section is not Section.OTHER
        if is_mixed or target.section in _LABELLED:
            labels.append(heading_text(target.place, target.section, language))
        return as_context(", ".join(labels))

    def _worth(self, entry: Entry) -> int:
        seen = max(last_seen(entry) or date.min, self._recalls.last.get(entry.id, date.min))
        # A person who writes a line by hand often leaves out its date.
        worth = min(self._today if seen == date.min else seen, self._today).toordinal()
        worth += _DAYS_FOR_A_RECALL * min(self._recalls.days.get(entry.id, 0), _MOST_RECALLS)
        worth += _DAYS_FOR_A_SECOND_SOURCE * (len(entry.links) > 1)
        worth += _DAYS_FOR_TRUST.get(entry.trust, 0) if entry.trust else 0
        return worth + _DAYS_FOR_BASICS * (entry.target.section in _BASICS)
