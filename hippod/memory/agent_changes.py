"""Find what an agent's tools changed in the user's lines, since an agent can be misled.

A change needs no telling if the user's own typed words of that day ask for it.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from datetime import date, timedelta
from typing import Literal

from msgspec import Struct

from hippod.base import storage
from hippod.base.errors import FileError
from hippod.lang.phrases import phrases
from hippod.markdown.entries import Entry
from hippod.markdown.own_lines import BY_TOOL, prompt_frames
from hippod.memory.sources import Retired, sources_of
from hippod.memory.workspace import Workspace
from hippod.search.terms import content_terms
from hippod.vault.receipts import Event, Happened, Reason

_DEEDS = (Happened.FILED, Happened.CONFIRMED, Happened.RETIRED)
_HALF = 0.5
_WAYS_TO_ASK = ("sure", "unsure", "removal", "closing")  # the lists of `forget.toml`


class AgentChange(Struct, frozen=True):
    """This is what an agent did to one entry."""

    what: Literal["added", "changed", "replaced", "removed"]
    entry: Entry
    day: date
    successor: Entry | None = None  # of one that was replaced


class AgentChanges:
    """This class tells from the receipts what an agent did, given the `current` entries by ID."""

    def __init__(self, ws: Workspace, current: Mapping[str, Entry]) -> None:
        self._ws = ws
        self._current = current
        self._retired = Retired(ws)
        self._prompts: dict[date, list[tuple[str, str]]] = {}

    def of(self, entry_id: str) -> AgentChange | None:
        """Return the last change to an entry, unless it only closed a to-do or no longer stands."""
        history = self._ws.ledger.history_with_mentions(entry_id)
        deed = _last_deed([event for event in history if event.entry == entry_id])
        if deed is None:
            return None
        if deed.what is not Happened.RETIRED:
            entry = self._current.get(entry_id)
            is_new = deed.what is Happened.FILED and all(e.entry == entry_id for e in history)
            return AgentChange("added" if is_new else "changed", entry, deed.day) if entry else None
        entry = None if entry_id in self._current else self._retired.get(entry_id)
        if entry and deed.reason is Reason.REPLACED:
            successor = self._current.get(deed.successor) or self._retired.get(deed.successor)
            return AgentChange("replaced", entry, deed.day, successor)
        if entry and deed.reason in (Reason.ASKED, Reason.WITHDRAWN):
            return AgentChange("removed", entry, deed.day)
        return None

    def was_asked_for(self, change: AgentChange) -> bool:
        """Tell whether one prompt of that day has the words that the change is about."""
        words = content_terms(change.entry.text)
        sources: set[str] = set()
        if change.successor:
            sources = {log.path for log in sources_of(self._ws, change.successor)}
            new = content_terms(change.successor.text)
            words = new - words or new
        if change.day not in self._prompts:
            self._prompts[change.day] = list(_prompts_of(self._ws, change.day))
        for path, prompt in self._prompts[change.day]:
            share = len(words & content_terms(prompt)) / max(len(words), 1)
            if change.what == "removed":
                is_request = share >= _HALF and bool(phrases("forget", *_WAYS_TO_ASK).find(prompt))
            else:
                # A conversation that is itself a source of the new line needs fewer of its words.
                is_request = share >= _HALF if path in sources else share > _HALF
            if is_request:
                return True
        return False


class UntoldChanges:
    """This holds the `entries` that an agent changed and that no brief has named yet.

    After as long as short-term memory lasts, a change is left to the review's report.
    """

    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._file = ws.folders.state / "told-changes.json"
        since = ws.today() - timedelta(ws.settings.short_term.days)
        events = ws.ledger.events_after(since, Happened.BY_AGENT)
        # An entry can be changed again, so what counts is how many changes it has had.
        self._changes = {
            key: sum(event.what is Happened.BY_AGENT for event in ws.ledger.history(key))
            for key in {event.entry for event in events}
        }
        self._told = (storage.load(self._file, dict[str, int]) if events else None) or {}
        self.entries = {key for key, count in self._changes.items() if self._told.get(key) != count}

    def mark_told(self, named: Collection[str]) -> None:
        """Note that a brief has named these entries, or has no need to."""
        if not self.entries.isdisjoint(named):
            waiting = self.entries.difference(named)
            told = {key: count for key, count in self._changes.items() if key not in waiting}
            self._ws.once_answered(lambda: self._save(told))

    def _save(self, told: dict[str, int]) -> None:
        with suppress(OSError):  # a full disk must not stop a reader
            storage.save(self._file, told)


def _last_deed(history: list[Event]) -> Event | None:
    """Return the event that the last record of an agent's tool call refers to."""
    latest = deed = None
    for event in history:
        if event.what in _DEEDS:
            latest = event
        elif event.what is Happened.BY_AGENT:
            deed = latest
    return deed


def _prompts_of(ws: Workspace, day: date) -> Iterator[tuple[str, str]]:
    """Yield a day's captured prompts, each after its log. No tool call can pass for one."""
    for log in ws.files.logs_between(str(day), str(day)):
        with suppress(FileError):
            for line in (ws.text(log.path) or "").splitlines():
                for opening, _ in prompt_frames():
                    if line.startswith(f"- {opening}") and f"<!-- {BY_TOOL} -->" not in line:
                        yield log.path, line.removeprefix(f"- {opening}")
