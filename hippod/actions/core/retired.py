"""Entries that have left memory, from the change log."""

from datetime import date

from msgspec.structs import replace

from hippod.actions.core.notes import Notes, change_log_path
from hippod.actions.core.workspace import Workspace
from hippod.errors import FileError
from hippod.markdown.change_log import read_changes
from hippod.markdown.entries import Entry
from hippod.vault.receipts import Happened


class Retired:
    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._days: dict[date, dict[str, Entry]] = {}
        self._unsaved: dict[str, Entry] = {}

    def add(self, entry: Entry) -> None:
        """One whose change log line is not written yet."""
        self._unsaved[entry.id] = entry

    def get(self, entry_id: str) -> Entry | None:
        """As it stood when it left; None if it was not kept, or the guard now bars it."""
        event = self._ws.ledger.latest(entry_id, Happened.RETIRED)
        entry = self._unsaved.get(entry_id) or (event and self._of_day(event.day).get(entry_id))
        if not entry or entry.barred or not self._ws.gate.allows(entry.raw):
            return None
        return replace(entry, path=self._ws.layout.places[entry.target.place], line=0)

    def _of_day(self, day: date) -> dict[str, Entry]:
        if day not in self._days:
            try:
                text = Notes(self._ws).text(change_log_path(self._ws, day))
            except FileError:
                text = None
            self._days[day] = read_changes(text or "")
        return self._days[day]
