"""Read and change the notes beside the memory files: index, reports and change logs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from datetime import date

from msgspec.structs import replace

from hippod.base.errors import FileError
from hippod.base.model import Edit
from hippod.markdown.blocks import split_lines
from hippod.markdown.entries import Entry
from hippod.markdown.own_lines import read_changes
from hippod.memory.workspace import Workspace
from hippod.vault import listing
from hippod.vault.receipts import Happened


class Notes:
    """Reads notes, and collects the edits to them that go into one write."""

    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._read: dict[str, list[str] | None] = {}
        self._wanted: dict[str, list[str] | None] = {}
        self._corrections: dict[str, dict[str, str]] = {}

    def lines(self, path: str) -> list[str] | None:
        """Return the note's lines with the pending edits applied."""
        if path not in self._read:
            text = self._ws.text(path)
            self._read[path] = None if text is None else split_lines(text)
        return self._wanted.get(path, self._read[path])

    def set(self, path: str, lines: Sequence[str] | None) -> None:
        """Give a note these lines, or delete it with None.

        Raises FileError now, so that one unwritable note does not stop the whole write.
        """
        self._ws.writer.check(path)
        self.lines(path)
        self._wanted[path] = None if lines is None else list(lines)

    def add(self, edit: Edit) -> None:
        """Take an edit whose author has read the note."""
        self._read[edit.path], self._wanted[edit.path] = edit.before, edit.after

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Forget the changes made inside the block if it raises."""
        wanted, corrections = dict(self._wanted), deepcopy(self._corrections)
        try:
            yield
        except BaseException:
            self._wanted, self._corrections = wanted, corrections
            raise

    def extend(self, path: str, title: Sequence[str], lines: Sequence[str]) -> None:
        """Add lines to a note, which starts with `title` if it is new."""
        self.set(path, [*(self.lines(path) or title), *lines])

    def log_change(self, line: str) -> None:
        """Add a line to today's change log."""
        day = self._ws.today()
        title = [f"# {self._ws.say('note.change_log', day=day)}", ""]
        self.extend(listing.current_change_log(self._ws.layout, day), title, [line])

    def correct(self, path: str, line: str, old: str, new: str) -> None:
        """Change a part of one line of any note, be it an entry or not."""
        corrections = self._corrections.setdefault(path, {})
        so_far = corrections.get(line, line)
        corrections[line] = corrections[so_far] = so_far.replace(old, new)
        if not self._ws.layout.place_of(path):
            self.set(path, self.corrected(path, self.lines(path) or []))

    def corrected(self, path: str, lines: list[str]) -> list[str]:
        """Return the lines with the pending corrections applied."""
        corrections = self._corrections.get(path)
        return [corrections.get(line, line) for line in lines] if corrections else lines

    def edits(self) -> list[Edit]:
        """Return the pending edits."""
        return [Edit(path, self._read[path], lines) for path, lines in self._wanted.items()]


class Retired:
    """Looks up retired entries in the change logs."""

    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._days: dict[date, dict[str, Entry]] = {}
        self._unsaved: dict[str, Entry] = {}

    def add(self, entry: Entry) -> None:
        """Note an entry whose line in the change log is not written yet."""
        self._unsaved[entry.id] = entry

    def get(self, entry_id: str) -> Entry | None:
        """Return an entry as it stood when it left, unless it was not kept or is now barred."""
        event = self._ws.ledger.latest(entry_id, Happened.RETIRED)
        entry = self._unsaved.get(entry_id) or (event and self._of_day(event.day).get(entry_id))
        if not entry or entry.barred or not self._ws.gate.allows(entry.raw):
            return None
        return replace(entry, path=self._ws.layout.places[entry.target.place], line=0)

    def _of_day(self, day: date) -> dict[str, Entry]:
        if day not in self._days:
            self._days[day] = {}
            for path in listing.change_logs(self._ws.layout, day):
                with suppress(FileError):
                    self._days[day] |= read_changes(self._ws.text(path) or "")
        return self._days[day]
