"""Fit the lines of a brief into its budget, and set them under their headings."""

from collections import Counter
from collections.abc import Collection, Sequence
from enum import StrEnum

from msgspec import Struct

from hippod.base.model import MAX_ENTRY_CHARS, Place, Section
from hippod.lang.text import printable, short_hash, shorten
from hippod.markdown.entries import Entry
from hippod.markdown.outline import heading_text, project_title
from hippod.memory.doubts import LaterWords
from hippod.memory.reach import Reach
from hippod.memory.view import is_task
from hippod.memory.workspace import Workspace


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


_FILES_NAMED = 3
# At first each of these gets only a share of the room, so that every other part gets a line.
_RULES_SHARE, _DEADLINES_SHARE, _WARNINGS_SHARE = 0.7, 0.2, 0.3
_MOST_LINES = {Part.RECENT: 3, Part.ASK: 3}  # in a project, until all else has room
_HEADED_AS_IN_MEMORY = (Part.CONVENTIONS, Part.LESSONS, Part.DECISIONS, Part.TODOS)


class BriefLine(Struct, frozen=True):
    """This line stands in the brief if there is room for it."""

    part: Part
    text: str
    notes: tuple[str, ...] = ()  # such as its level and date
    path: str = ""
    is_urgent: bool = False  # a rule of the user's, or a change that they should hear of
    worth: int = 0  # the higher, the sooner it gets room
    entry: str = ""  # its ID
    mark: str = ""  # a digest of its entry's wording and due date

    @property
    def key(self) -> str:
        """Return the key under which hippod notes that a conversation has this line."""
        return self.mark or short_hash(self.text, length=10)


class BriefPage:
    """A page chooses the lines that fit, and writes the text of one brief."""

    def __init__(self, ws: Workspace, reach: Reach) -> None:
        self._ws = ws
        self._project = reach.project and as_context(
            project_title(reach.project, ws.layout.language)
        )
        self._chosen: dict[Part, list[BriefLine]] = {}
        self._told: set[str] = set()  # the wording of each chosen line
        self._left = 0  # characters

    def text(self, lines: list[BriefLine], given: Collection[str], *, with_advice: bool) -> str:
        """Write the page, leaving out the lines whose keys were `given` before.

        If some were given and nothing is new, the page is empty.
        """
        limit = self._ws.settings.budgets.brief_chars
        opening = self._opening(lines, is_update=bool(given), with_advice=with_advice)
        lines = sorted(lines, key=lambda line: -line.worth)
        self._choose(lines, limit - len(opening) - 1)
        if self._left_out(lines):
            # The closing takes room too. At its longest, it names every line as left out.
            self._choose(lines, limit - len(opening) - len(self._closing(lines)) - 3)
        closing = self._closing(self._left_out(lines))
        if given:
            closing = ""
            for chosen in self._chosen.values():
                chosen[:] = [line for line in chosen if line.key not in given]
            if not self.lines():
                return ""
        shown = [self._section(part, chosen) for part, chosen in self._chosen.items() if chosen]
        return "\n\n".join(filter(None, (opening, *shown, closing)))[: limit - 1]

    def lines(self) -> list[BriefLine]:
        """Return the lines that the text holds."""
        return [line for lines in self._chosen.values() for line in lines]

    def _opening(self, lines: Sequence[BriefLine], *, is_update: bool, with_advice: bool) -> str:
        ws = self._ws
        title = ws.say("brief.update" if is_update else "brief.title", day=ws.today())
        title = " · ".join(filter(None, (title, self._project)))
        folder = as_context((ws.layout.root / ws.layout.memory).as_posix())
        # The advice stands above the frame, which says that what follows it is no order.
        advice = f"{ws.say('brief.advice')}\n" if with_advice else ""
        opening = f"# {title}\n{advice}{ws.say('brief.frame', vault=folder)}"
        if files := _files_of(lines, ws.layout.memory):
            opening += f" {ws.say('brief.files', files=files)}"
        stopped = ws.say("brief.stopped")
        if ws.daemon_lock.holder() is None and all(line.text != stopped for line in lines):
            opening += f" {stopped}"
        return opening

    def _choose(self, lines: Sequence[BriefLine], room: int) -> None:
        """Take the user's rules, then deadlines, then what is recent or often recalled."""
        self._chosen, self._told, self._left = {part: [] for part in Part}, set(), room
        by_part = {part: [line for line in lines if line.part is part] for part in Part}
        rules = [line for line in lines if line.is_urgent]
        self._take(by_part[Part.WARNINGS], int(room * _WARNINGS_SHARE))
        self._take(rules, int(room * _RULES_SHARE))
        self._take(by_part[Part.DEADLINES], int(room * _DEADLINES_SHARE))
        self._take([own[0] for own in by_part.values() if own], room)
        self._take([*rules, *by_part[Part.DEADLINES]], room)
        last = {id(line) for line in by_part[Part.PROJECTS]}  # these wait until all else has room
        if self._project:
            for part, most in _MOST_LINES.items():
                last.update(map(id, by_part[part][most:]))
        self._take([line for line in lines if id(line) not in last], room)
        self._take(lines, room)

    def _take(self, lines: Sequence[BriefLine], allowance: int) -> None:
        """Choose each of the lines that still fits, up to `allowance` characters in all."""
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

    def _section(self, part: Part, lines: Sequence[BriefLine]) -> str:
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

    def _left_out(self, lines: Sequence[BriefLine]) -> list[BriefLine]:
        return [line for line in lines if _wording(line) not in self._told]

    def _closing(self, left: Sequence[BriefLine]) -> str:
        """Say how many lines of each part are `left` out, and which files have them."""
        if not left:
            return ""
        counts = Counter(line.part for line in left)
        parts = ", ".join(f"{self._heading(part)} {counts[part]}" for part in Part if counts[part])
        paths = Counter(line.path for line in left if line.path).most_common(_FILES_NAMED)
        return self._ws.say("brief.left_out", parts=parts, files=_file_list([p for p, _ in paths]))


def as_context(text: str) -> str:
    """Make a text one line that cannot pose as a tag of the agent's own prompt."""
    return shorten(" ".join(printable(text).split()), MAX_ENTRY_CHARS).replace("<", "‹")


def in_doubt(
    ws: Workspace, reach: Reach, entry: Entry, words: LaterWords, text: str, notes: Sequence[object]
) -> tuple[str, tuple[object, ...]]:
    """Return a doubted entry's text and notes, with the later words in its place or beside it."""
    if not reach.admits_line(words.path, words.line):
        return text, (*notes, not entry.disputed and ws.say("brief.disputed"))
    later = as_context(words.text)
    if not words.is_likely:
        return text, (*notes, ws.say("brief.since", day=words.day, text=later))
    opening = "brief.probably_done" if is_task(entry) else "brief.probably_changed"
    return ws.say(opening, text=later), (words.day, ws.say("brief.in_place_of", id=entry.id))


def _files_of(lines: Sequence[BriefLine], memory: str) -> str:
    """List the files that hold most of the entries, from the memory folder on."""
    paths = Counter(line.path for line in lines if line.entry and line.path)
    named = paths.most_common(len(Place))
    return _file_list([path.removeprefix(f"{memory}/") for path, _ in named])


def _file_list(paths: Sequence[str]) -> str:
    """List files, with the folder said only when it changes."""
    names, folder = [], None
    for path in sorted(paths, key=lambda path: path.rpartition("/")):
        own, _, name = path.rpartition("/")
        names.append(name if own == folder else path)
        folder = own
    return as_context(", ".join(names))


def _wording(line: BriefLine) -> str:
    """Return a key that is equal for lines that say the same, such as one rule in two files."""
    return f"{line.text} {line.notes}" if line.part is Part.DEADLINES else line.text.casefold()
