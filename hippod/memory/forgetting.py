"""Keep memory within its budgets: decide which entries leave, and which projects get a page."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date
from math import ceil

from msgspec import Struct

from hippod.base.errors import FileError
from hippod.base.model import Place, Section
from hippod.config.settings import Review, ShortTerm
from hippod.markdown.blocks import split_lines
from hippod.markdown.entries import Entry
from hippod.markdown.memory_file import FileView, MemoryFile
from hippod.memory.operations import GivePage, LinkPage, Replace, Retire
from hippod.memory.project_names import note_name
from hippod.memory.view import Memory, is_guess, is_task, is_users, last_seen
from hippod.memory.workspace import Workspace
from hippod.vault.reader import read_note
from hippod.vault.receipts import Happened, Reason

_BAR_CELLS = 10
# Of two lines from one day, the one whose section comes first here leaves first.
_LEAST_USEFUL_FIRST = (
    Section.TO_CONFIRM,
    Section.IN_PROGRESS,
    Section.MOOD,
    Section.NEXT_STEPS,
    Section.TIMELINE,
)


class Gauge(Struct, frozen=True):
    """A gauge shows how much of its budget a file or a project uses."""

    name: str
    path: str
    used: int
    budget: int
    unit: str = "characters"

    @property
    def percent(self) -> int:
        """Return the share that is used, rounded up so that 100% is never over budget."""
        return ceil(100 * self.used / self.budget)

    @property
    def bar(self) -> str:
        """Draw the share that is used, in ten cells."""
        full = min(round(_BAR_CELLS * self.used / self.budget), _BAR_CELLS)
        return "█" * full + "░" * (_BAR_CELLS - full)


def gauges(ws: Workspace, drafts: Mapping[str, FileView] | None = None) -> list[Gauge]:
    """Measure every file: on disk, or as `drafts` has it if it is about to be written."""
    layout, budgets = ws.layout, ws.settings.budgets

    def file_of(place: Place) -> FileView:
        path = layout.places[place]
        return drafts[path] if drafts else MemoryFile(path, place, _text(ws, path), layout.language)

    found = []
    for place, budget in (
        (Place.PROFILE, budgets.profile_chars),
        (Place.LONG_TERM, budgets.long_term_chars),
        (Place.SHORT_TERM, budgets.short_term_chars),
    ):
        file = file_of(place)
        found.append(Gauge(ws.say(f"file.{place}"), file.path, file.size(), budget))
    projects = file_of(Place.PROJECT)
    for name, size in projects.project_sizes().items():
        found.append(Gauge(ws.gate.censor(name), projects.path, size, budgets.project_chars))
    found += _fullest(ws, "index", layout.index, budgets.index_lines, budgets.index_chars)
    found += _fullest(ws, "rules", layout.rules, budgets.rules_lines, budgets.rules_chars)
    found += _fullest(ws, "manual", layout.manual, budgets.manual_lines, None)
    return found


def expiry(entry: Entry, today: date, limits: ShortTerm) -> Reason | None:
    """Return why the entry has had its time, or None while it has not."""
    if entry.done:
        return Reason.DONE
    if entry.due and not is_guess(entry) and entry.target.section is not Section.TIMELINE:
        about_a_task = (
            is_task(entry) or entry.done is False or entry.target.place is Place.SHORT_TERM
        )
        return Reason.EXPIRED if about_a_task and entry.due < today else None
    seen = last_seen(entry)
    if entry.target.place is not Place.SHORT_TERM or seen is None:
        return None
    age = (today - seen).days
    if is_guess(entry):
        return Reason.STALE_GUESS if age > limits.guess_days else None
    days = limits.mood_days if entry.target.section is Section.MOOD else limits.days
    return Reason.EXPIRED if age > days else None


def leaving_order(entries: Sequence[Entry]) -> list[Entry]:
    """Sort entries, given in the file's order: the agent's before the user's, the oldest first."""

    def rank(numbered: tuple[int, Entry]) -> tuple[bool, date, int, int]:
        position, entry = numbered
        section = entry.target.section
        usefulness = _LEAST_USEFUL_FIRST.index(section) if section in _LEAST_USEFUL_FIRST else 0
        age = -position if section is Section.TIMELINE else position
        return is_users(entry), last_seen(entry) or date.min, usefulness, age

    return [entry for _, entry in sorted(enumerate(entries), key=rank)]


def earns_f2(days: Sequence[date], limits: Review) -> bool:
    """Tell whether sightings on these days are enough, and far enough apart, for F2."""
    distinct = set(days)
    enough = len(distinct) >= limits.f2_sightings
    return enough and (max(distinct) - min(distinct)).days >= limits.f2_days


def may_forget(memory: Memory, entry: Entry) -> bool:
    """Tell whether a line may go unasked. One that the user brought back first gets a full span."""
    if not memory.owns(entry):
        return False
    restored = memory.ledger.latest(entry.id, Happened.RESTORED)
    if restored is None or restored.cause:
        return True
    return not 0 <= (memory.today - restored.day).days <= memory.ws.settings.short_term.days


def make_room(memory: Memory) -> list[Retire]:
    """Retire the short-term lines that are over their section's limit or the file's budget."""
    settings, short_term = memory.ws.settings, memory.file(Place.SHORT_TERM)
    own = [entry for entry in short_term.entries() if memory.owns(entry)]
    excess = short_term.size() - settings.budgets.short_term_chars
    if not _crowded_out(own, settings.short_term, excess):
        return []  # the usual case, which needs no look at the receipts
    own = [entry for entry in own if may_forget(memory, entry)]
    return [Retire(e.id, Reason.NO_ROOM) for e in _crowded_out(own, settings.short_term, excess)]


def replace_again(memory: Memory) -> Iterator[Replace]:
    """Take out the replaced lines that a stale copy of a memory file has brought back."""
    for event in memory.ledger.still_replaced([entry.id for entry in memory.entries_at_hand()]):
        entry = memory.get(event.entry)
        if entry and memory.owns(entry):
            yield Replace(entry.id, by=event.successor)


def give_pages(memory: Memory, silent: Collection[str] = ()) -> Iterator[GivePage | LinkPage]:
    """Move the projects that are over budget or `silent`, and keep the links to pages alive."""
    if not memory.can_write(Place.PROJECT):
        return
    file = memory.file(Place.PROJECT)
    # A stale copy of the file brings back lines that stand on a page by now.
    doubled = {e.target.project for e in file.entries() if memory.ws.files.page_holding(e.id)}
    links = file.page_links()
    for project, size in file.project_sizes().items():
        page = memory.page_of(project)
        must_move = size > memory.ws.settings.budgets.project_chars or project in silent
        if (must_move or (page and project in doubled)) and memory.movable_to_page(project):
            if memory.can_write(Place.PROJECT, project):
                yield GivePage(project)
        elif project in links and not (page and note_name(page) in links[project]):
            yield LinkPage(project)


def _crowded_out(own: Sequence[Entry], limits: ShortTerm, excess_chars: int) -> list[Entry]:
    """Return those of hippod's short-term lines that must leave. Open deadlines never do."""
    order = leaving_order([entry for entry in own if not entry.due or is_guess(entry)])
    leaving: list[Entry] = []
    for section in _LEAST_USEFUL_FIRST:
        peers = [entry for entry in order if entry.target.section is section]
        leaving += peers[: max(len(peers) - getattr(limits, section), 0)]
    excess_chars -= sum(len(entry.raw) + 1 for entry in leaving)
    for entry in order:
        if excess_chars > 0 and entry not in leaving:
            leaving.append(entry)
            excess_chars -= len(entry.raw) + 1
    return leaving


def _fullest(ws: Workspace, role: str, path: str, lines: int, chars: int | None) -> Iterator[Gauge]:
    """Measure a file by lines or by characters, whichever is nearer its limit."""
    text, name = _text(ws, path), ws.say(f"file.{role}")
    ways = [Gauge(name, path, len(split_lines(text)), lines, "lines")]
    ways += [Gauge(name, path, len(text), chars)] if chars else []
    if text:
        yield max(ways, key=lambda gauge: gauge.used / gauge.budget)


def _text(ws: Workspace, path: str) -> str:
    try:
        note = read_note(ws.layout.locate(path), path, ws.size_limit)
    except FileError:
        return ""  # named among the problems already
    return note.text.replace("\r\n", "\n") if note else ""
