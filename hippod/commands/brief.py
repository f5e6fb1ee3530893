"""Put together what an agent should know at its start.

In a repository the brief answers: how does this person work, what are this project's rules and
traps, what was decided and why, what is open, and where did we stop.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property
from itertools import chain, product
from pathlib import Path

from hippod.base import storage
from hippod.base.model import GENERAL, EntryId, Place, Section, Trust, is_hippod_id
from hippod.cache.files import CachedFile
from hippod.commands.brief_page import BriefLine, BriefPage, Part, as_context, in_doubt
from hippod.commands.entries import cached_lines
from hippod.lang.text import bare, short_hash
from hippod.markdown.entries import Entry
from hippod.markdown.outline import heading_text, project_title, section_of
from hippod.memory.agent_changes import AgentChanges, UntoldChanges
from hippod.memory.doubts import LaterWords, later_words
from hippod.memory.forgetting import expiry
from hippod.memory.project_names import is_conversation
from hippod.memory.reach import Reach, Within, everything
from hippod.memory.reading import read, read_promptly
from hippod.memory.sources import REMEMBER_TOPIC, Retired, in_step, recalls, twin_id
from hippod.memory.view import is_guess, is_preamble, is_task, is_users, last_seen
from hippod.memory.workspace import Workspace
from hippod.review.briefs import questions_about, waiting_questions
from hippod.search.terms import content_terms
from hippod.vault.receipts import Happened

Given = dict[str, str]  # the keys of the lines that a conversation has, each with its entry's ID

_LEAKS_NAMED = 3
_STATUS_DAYS = 7
_TERMS_IN_COMMON = 2  # with fewer, two rules are not worth comparing
_LOGS_SEARCHED = 300  # for a project's last one
# These many days are added to a line's worth.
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


def brief_after(
    ws: Workspace, within: Within, given: Given, *, for_hook: bool = False
) -> tuple[str, Given]:
    """Write a brief without the lines that a conversation was `given` before.

    Return its text, and all the lines that the conversation then has. A brief `for_hook` waits
    for no writer, and says when to call the tools, since no hook can tell what the agent learned.
    """

    def query() -> tuple[str, Given]:
        reach = within(ws)
        if reach.off:
            return "", given
        page, news = BriefPage(ws, reach), UntoldChanges(ws)
        candidates = _Candidates(ws, reach, news, given)
        text = page.text(list(candidates.lines()), given, with_advice=for_hook and not given)
        shown = page.lines()
        news.mark_told([*(line.entry for line in shown), *candidates.unremarkable])
        if any(line.text == ws.say("brief.barred_prompt") for line in shown):
            with suppress(OSError):  # it is then told again
                _barred_prompt_file(ws, reach.project).unlink()
        ended = {line.entry for line in shown if line.part is Part.ENDED}
        kept = given | {line.key: line.entry for line in shown}
        return text, {key: entry for key, entry in kept.items() if entry not in ended}

    return read_promptly(ws, query) if for_hook else read(ws, query)


def mark(entry: Entry) -> str:
    """Return a digest by which a line counts as new once it is edited, moved or disputed."""
    state = f"{entry.due} disputed" if entry.disputed else str(entry.due)
    return short_hash(as_context(entry.text).casefold(), state, length=10)


def note_barred_prompt(ws: Workspace, project: str | None) -> None:
    """Have the project's next brief say that the do-not-record list has kept out a prompt."""
    storage.save(_barred_prompt_file(ws, project), ws.today())


def _barred_prompt_file(ws: Workspace, project: str | None) -> Path:
    return ws.folders.state / "barred-prompts" / f"{short_hash(project or '')}.json"


class _Candidates:
    """This class words the warnings and each entry within reach as lines of the brief."""

    def __init__(self, ws: Workspace, reach: Reach, news: UntoldChanges, given: Given) -> None:
        self._given = set(given.values())
        self._ws = ws
        self._reach = reach
        self._news = news
        self._marks: dict[str, str] = {}  # for each entry that an agent has added or changed
        self._warned: set[str] = set()
        self.unremarkable: set[str] = set()  # the entries whose change needs no telling
        self._today = ws.today()
        self._recalls = recalls(ws)
        self._reported = {event.entry for event in ws.ledger.events(Happened.REPORTED_DONE)}

    def lines(self) -> Iterator[BriefLine]:
        """Yield every line that could stand in the brief."""
        current = self._in_step(cached_lines(self._ws, self._reach.foreign_pages()))
        warnings = list(self._warnings(current))
        if warnings == [self._ws.say("brief.stopped")] and not self._ws.files.waiting():
            warnings = []  # nothing is held up yet, so the opening says it
        for warning in warnings:
            yield BriefLine(Part.WARNINGS, warning)
        yield from self._changes_by_agents(current)
        entries = [
            entry for entry in current if self._reach.admits(entry) and self._is_current(entry)
        ]
        ids = {entry.id for entry in entries}
        yield from self._ended(current)
        # A project's deadline stands in two files, and only its twin names the project.
        entries = [e for e in entries if not (is_task(e) and twin_id(e.id) in ids)]
        doubts = later_words(self._ws, entries)
        firm = {entry.id for entry in entries if not is_guess(entry)}
        retold = self._retold([entry for entry in entries if entry.id not in doubts])
        lines = []
        for entry in entries:
            words = doubts.get(entry.id)
            # Later words that were filed stand in the brief already.
            if not (entry.id in retold or (words and words.is_likely and words.filed_as in firm)):
                lines.append(self._line(entry, words))
        yield from lines
        if self._reach.project and not any(line.part is Part.RECENT for line in lines):
            yield from self._last_log()
        yield from self._projects_to_ask_for()

    def _in_step(self, lines: list[Entry]) -> list[Entry]:
        """Let an edit to one line of a deadline count for both, even before the next pass."""
        ws, by_id = self._ws, {line.id: line for line in lines}
        changed: dict[str, Entry] = {}
        for first in lines:
            if first.id and first.target.section is Section.NEXT_STEPS:
                key = twin_id(first.id)
                page = None if key in by_id else ws.files.page_holding(key)
                others = {line.id: line for line in ws.files.entries(page)} if page else by_id
                if key in others:
                    changed[first.id], changed[key] = in_step(ws.ledger, first, others[key])
        return [changed.get(line.id, line) for line in lines]

    def _retold(self, entries: Sequence[Entry]) -> set[str]:
        """Find the user's rules of which another line of that day says all, typed or remembered."""
        days: dict[date, tuple[list[Entry], list[Entry]]] = {}
        for entry in entries:
            is_rule = self._part(entry) in (Part.PROFILE, Part.CONVENTIONS)
            if is_rule and is_users(entry) and entry.day and len(entry.links) == 1:
                is_remembered = f"{entry.day}-{REMEMBER_TOPIC}" in entry.links[0]
                days.setdefault(entry.day, ([], []))[is_remembered].append(entry)
        retold: set[str] = set()
        for typed, remembered in chain.from_iterable(product(*day) for day in days.values()):
            if len(content_terms(typed.text) & content_terms(remembered.text)) < _TERMS_IN_COMMON:
                continue
            # Imported here, since few briefs have such a pair.
            from hippod.match.news import says_all_of
            from hippod.match.wording import spelled_out

            for kept, other in ((remembered, typed), (typed, remembered)):
                if kept.id in retold or other.id in self._marks:
                    continue
                whole, part = spelled_out(kept.text, other.text), spelled_out(other.text, kept.text)
                if says_all_of(whole, part):
                    retold.add(other.id)
        return retold

    def _projects_to_ask_for(self) -> Iterator[BriefLine]:
        """Name the projects for a chat app, which can ask for one."""
        reach = self._reach
        names = ", ".join(name for name in reach.names.in_memory() if name != GENERAL)
        if names and reach.personal and not (reach.project or reach.every_project):
            yield BriefLine(Part.PROJECTS, self._ws.say("brief.elsewhere", names=as_context(names)))

    def _warnings(self, current: Sequence[Entry]) -> Iterator[str]:
        ws, state = self._ws, self._ws.state()
        if leaks := [leak for leak in state.open_leaks() if not leak.in_transcript]:
            named = [x for x in leaks[:_LEAKS_NAMED] if self._may_name(x.path)]
            places = ", ".join(as_context(f"{x.path}:{x.line}") for x in named) or "`hippod scan`"
            yield ws.say("brief.leak", count=len(leaks), places=places)
        if typed := sum(leak.in_transcript for leak in state.open_leaks()):
            yield ws.say("brief.typed_leak", count=typed)
        if _barred_prompt_file(ws, self._reach.project).exists():
            yield ws.say("brief.barred_prompt")
        if ws.daemon_lock.holder() is None:
            yield ws.say("brief.stopped")
        if state.failure and self._may_name(state.failure.path):
            yield as_context(f"{state.failure.path}: {state.failure.message}")
        count, report = waiting_questions(ws)
        if count and not self._reach.is_everything:
            count = questions_about(ws, self._reach, current)
            if not count:
                yield ws.say("brief.other_questions", report=report)
        if count:
            yield ws.say("brief.questions", count=count, report=report)

    def _changes_by_agents(self, current: Sequence[Entry]) -> Iterator[BriefLine]:
        """Warn of the user's lines that an agent took out unasked, and mark those it put in."""
        ws = self._ws
        changes = AgentChanges(ws, {entry.id: entry for entry in current})
        for key in sorted(self._news.entries):
            change = changes.of(key)
            if change is None or not self._reach.admits(change.entry):
                continue
            if changes.was_asked_for(change):
                self.unremarkable.add(key)
            elif change.what in ("removed", "replaced"):
                text = ws.say(f"brief.{change.what}", text=as_context(change.entry.text))
                self._warned.add(key)
                yield BriefLine(Part.WARNINGS, text, worth=-1, entry=key)
            else:
                label = "added_by_agent" if change.what == "added" else "by_agent"
                self._marks[key] = ws.say(f"brief.{label}")

    def _ended(self, current: Sequence[Entry]) -> Iterator[BriefLine]:
        """Name the entries that the conversation was given, and that are done or retired."""
        retired, by_id = Retired(self._ws), {entry.id: entry for entry in current}
        for key in sorted(self._given - {""} - self._warned):
            entry = by_id.get(EntryId(key)) or retired.get(key)
            if entry is None or entry.barred:
                continue
            if (entry.done or key not in by_id) and self._reach.admits(entry):
                yield BriefLine(Part.ENDED, as_context(entry.text), is_urgent=True, entry=key)

    def _may_name(self, path: str) -> bool:
        """Tell whether the agent may see a file's name, which can give away its topic."""
        is_memory = path in self._ws.layout.memory_files() or path == self._ws.layout.memory
        return is_memory or self._reach.personal or self._reach.admits_line(path, "")

    def _is_current(self, entry: Entry) -> bool:
        """Tell whether an entry still matters, as a missed deadline does until the review."""
        section = entry.target.section
        if section is Section.TIMELINE:
            set_up = f"{self._ws.say('setup.title')} {self._ws.say('setup.result')}"
            if is_conversation(entry.text) or bare(entry.text) == bare(set_up):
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

    def _last_log(self) -> Iterator[BriefLine]:
        """Name the project's last log, since other projects may fill the whole Timeline."""
        for log in self._logs_of(self._reach.project):
            is_telling = log.topic and not is_conversation(log.topic)
            if is_telling and self._reach.admits_line(log.path, log.topic):
                yield BriefLine(Part.RECENT, as_context(log.topic), (str(log.day),), log.path)
                return

    def _line(self, entry: Entry, words: LaterWords | None) -> BriefLine:
        ws, part = self._ws, self._part(entry)
        text = as_context(entry.text)
        is_dated = part in _DATED or entry.target.section is Section.STATUS or entry.disputed
        notes: tuple[object, ...] = (
            entry.due and ws.say("note.due", day=entry.due),
            part is not Part.ASK and entry.trust,
            entry.disputed and ws.say("brief.disputed"),
            self._is_reported_done(entry) and ws.say("brief.reported_done"),
            is_dated and not entry.due and last_seen(entry),
            self._marks.get(entry.id),
        )
        if words:
            text, notes = in_doubt(ws, self._reach, entry, words, text, notes)
        text = ": ".join(filter(None, (self._label(entry, part), text)))
        is_theirs = entry.trust is not None or not is_hippod_id(entry.id)
        is_rule = part is Part.PROFILE or (part is Part.CONVENTIONS and is_theirs)
        return BriefLine(
            part,
            ws.say("brief.ask_line", text=text) if part is Part.ASK else text,
            tuple(str(note) for note in notes if note),
            entry.path,
            is_rule or entry.id in self._marks,
            -entry.due.toordinal() if part is Part.DEADLINES and entry.due else self._worth(entry),
            entry.id,
            mark(entry),
        )

    def _is_reported_done(self, entry: Entry) -> bool:
        """Tell whether a log has finished someone's task, and the review has no answer on it."""
        if entry.id not in self._reported:
            return False
        # Imported here, since few briefs have such a line.
        from hippod.review.checks import Question
        from hippod.review.checks.aging import EXPIRED

        return not self._ws.ledger.latest(Question(EXPIRED, (entry,)).id, Happened.ANSWERED)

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
        """Name an entry's project and section, where its heading in the brief does not."""
        target, language = entry.target, self._ws.layout.language
        labels = []
        if target.project and self._reach.project not in self._reach.projects_of(entry):
            labels.append(project_title(target.project, language))
        is_mixed = part in (Part.PROJECT, Part.PROJECTS) and target.section is not Section.OTHER
        own_label, colon, _ = entry.text.replace("：", ":").partition(":")
        is_labelled = colon and section_of(own_label, target.place) is target.section
        if (is_mixed or target.section in _LABELLED) and not is_labelled:
            labels.append(heading_text(target.place, target.section, language))
        return as_context(", ".join(labels))

    def _worth(self, entry: Entry) -> int:
        """Rate an entry by the day on which it was last seen or recalled, plus extra days."""
        seen = max(last_seen(entry) or date.min, self._recalls.last.get(entry.id, date.min))
        # A person who writes a line by hand often leaves out its date.
        worth = min(self._today if seen == date.min else seen, self._today).toordinal()
        worth += _DAYS_FOR_A_RECALL * min(self._recalls.days.get(entry.id, 0), _MOST_RECALLS)
        worth += _DAYS_FOR_A_SECOND_SOURCE * (len(entry.links) > 1)
        worth += _DAYS_FOR_TRUST.get(entry.trust, 0) if entry.trust else 0
        return worth + _DAYS_FOR_BASICS * (entry.target.section in _BASICS)
