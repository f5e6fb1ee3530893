"""Provide the steps that operations are made of: checks, changes to lines, and their records.

Only `Draft` uses them, so that no change can get round a check.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from hippod.base.errors import FileError, RefusedError
from hippod.base.model import GENERAL, Edit, Place, Problem, Section, Target, Trust
from hippod.cache.ledger import Mirror
from hippod.lang.text import bare, short_hash
from hippod.markdown import own_lines, patch
from hippod.markdown.blocks import join_lines, split_lines
from hippod.markdown.entries import Entry, render, with_fields, with_level
from hippod.markdown.inline import link_to
from hippod.markdown.memory_file import PAGE_LINK_ID, MemoryFile, spelling_key
from hippod.markdown.outline import project_title
from hippod.memory.project_names import ProjectNames, renamed
from hippod.memory.sources import heading_id, twin_id
from hippod.memory.view import Memory
from hippod.memory.workspace import Workspace
from hippod.vault import listing
from hippod.vault.receipts import Event, Happened, ItemReceipt, Reason

_PAGE_NAME_CHARS = 40  # Windows limits a whole path to 260
_EDIT_INSTEAD = "Use `hippod redact` or `hippod purge`, or edit the line."


class Editor(Memory):
    """An editor changes single lines and records what it did. `Draft` builds operations on it."""

    def __init__(self, ws: Workspace) -> None:
        super().__init__(ws)
        self.notes = Notes(ws)  # the index, reports and other notes that go into the same write
        self.problems = list(self._locked.values())
        self._mirror = Mirror(ws.db, ws.receipts_file)
        self._superseded: list[ItemReceipt] = []
        self._by_user = False
        self._touched: dict[str, Iterator[str]] = {}  # the files before the running `apply`
        self._taken_over: list[str] = []  # the entries that hippod did not own before it

    # The checks.

    def _present(self, entry_id: str) -> Entry:
        if entry := self.get(entry_id):
            return entry
        raise RefusedError(f"The entry {entry_id} is no longer in memory.", "See `hippod list`.")

    def _changeable(self, entry_id: str) -> Entry:
        """Return an entry that hippod owns or that the user asked to change, or refuse."""
        entry = self._present(entry_id)
        self._require_unlocked(entry.path)
        if not self.owns(entry):
            self._require_the_users_word()
        return entry

    def _require_the_users_word(self) -> None:
        if not self._by_user:
            cause = "Someone else wrote or edited that line, so hippod leaves it as it is."
            raise RefusedError(cause, "Edit it yourself, or answer the review's question.")

    def _require_allowed(self, *texts: str | None) -> None:
        if not all(self.ws.gate.allows(text) for text in texts if text):
            raise RefusedError("It holds something that hippod may not copy.", _EDIT_INSTEAD)

    def _require_unlocked(self, path: str) -> None:
        if problem := self._locked.get(path):
            raise FileError(path, problem.message, "Then try again.")

    # The lines.

    def _changing(self, path: str) -> MemoryFile:
        """Return the file, having noted its lines in case the running `apply` is refused."""
        file = self._open(path)
        self._require_unlocked(path)
        if path not in self._touched:
            self._touched[path] = file.snapshot()
        return file

    def _as_own(self, entry: Entry) -> Entry:
        """Return the entry with its line in hippod's spelling, and note that hippod owns it."""
        if not self._owned.get(entry.id):
            self._taken_over.append(entry.id)
        self._owned[entry.id] = True
        return replace(entry, raw=render(entry, self.ws.layout.language))

    def _write(self, entry: Entry) -> Entry:
        """Write an entry's line anew, as hippod's own."""
        return self._put(self._as_own(entry))

    def _put(self, entry: Entry) -> Entry:
        """Check `entry.raw`, and put it in its section in place of any line with its ID."""
        current, target = self.get(entry.id), entry.target
        if current is None or current.barred or current.text != entry.text:
            self._require_allowed(entry.text)
        if current and current.target == target:
            entry = replace(entry, path=current.path)
            self._changing(current.path).update(entry)
        else:
            self._require_allowed(target.project)
            nested = self._take_out(current) if current else []
            entry = self._place(replace(entry, raw="\n".join([entry.raw, *nested])))
        for among, candidates in self._candidates.get(spelling_key(target.project), {}).items():
            if among(entry):
                candidates.add(entry.id, entry.text)
            else:
                candidates.discard(entry.id)
        return entry

    def _place(self, entry: Entry) -> Entry:
        """Insert a line, and record any subsection that is added to a project for it."""
        target = entry.target
        file = self._changing(self.path_for(target))
        if target.project and target.section is not Section.OTHER and not file.has_section(target):
            self._record(Happened.WRITTEN, heading_id(target))
        return file.add(entry)

    def _take_out(self, entry: Entry) -> list[str]:
        """Remove a line and return its nested lines. An emptied subsection of hippod's goes too."""
        file, target = self._changing(entry.path), entry.target
        nested = file.nested_lines(entry.id)
        if not all(map(self.ws.gate.allows, nested)):
            cause = "A line nested under it holds something that hippod may not copy."
            raise RefusedError(cause, _EDIT_INSTEAD)
        file.remove(entry.id)
        if target.project and self.ledger.latest(heading_id(target), Happened.WRITTEN):
            file.drop_if_empty(target)
        for candidates in self._candidates.get(spelling_key(target.project), {}).values():
            candidates.discard(entry.id)
        return nested

    def _move_to_page(self, project: str) -> None:
        """Move hippod's lines out of the project's section. Other people's stay where they are."""
        path = self.page_of(project) or self._new_page(project)
        for entry in self.movable_to_page(project):
            self._take_out(entry)
            if not self._open(path).get(entry.id):  # a stale copy brings moved lines back
                self._place(entry)
        self._candidates.pop(spelling_key(project), None)

    def _move_whole(self, project: str, paths: list[str], to: str) -> None:
        """Move all that these files hold of a project, whoever wrote it, to where `to` is filed."""
        home = self.path_for(Target(Place.PROJECT, Section.OTHER, to))
        before = self.entries_of(project)
        for path in paths:
            file = self._changing(path)
            for excerpt in file.cut_project(project, keep_heading=project == to):
                self._require_allowed(excerpt.heading, "\n".join(excerpt.lines))
                self._changing(home).paste(to, excerpt)
            for changed in (path, home):
                self._set_lines(changed, self._changing(changed).lines())
        self._follow_new_ids(before, to)

    def _rename(self, project: str, name: str) -> None:
        """Give a project's heading and its page another name."""
        self._require_allowed(name)
        before, section = self.entries_of(project), self.ws.layout.places[Place.PROJECT]
        self._set_lines(section, self._changing(section).retitled(project, name))
        if page := self.page_of(project):
            lines = self._changing(page).retitled(project, name)
            self._require_allowed("\n".join(lines))
            self._set_lines(page, [])
            self._set_lines(self._new_page(name), lines)
        self._follow_new_ids(before, name)

    def _follow_new_ids(self, before: list[Entry], project: str) -> None:
        """Keep the sources of hand-written lines, whose IDs depend on their file."""
        now = {entry.text: entry for entry in self.entries_of(project)}
        for entry in before:
            if not self.get(entry.id) and entry.text in now:
                self._hand_over_sources(entry, now[entry.text])

    def _pass_name_on(self, former: str, project: str) -> None:
        """Let a project's former name, and its repositories, lead to another from now on."""
        if former != GENERAL:  # what has no project goes on being filed there
            edit = renamed(self.ws, former, project)
            self.notes.set(edit.path, edit.after)

    def _under_present_name(self, entry: Entry) -> Entry:
        """Return a retired entry with its project as that is called now."""
        if not entry.target.project:
            return entry
        project = ProjectNames(self.ws, self.projects()).canonical(entry.target.project)
        return replace(entry, target=replace(entry.target, project=project))

    def _patch_register(self, path: str, changes: list[patch.Change]) -> None:
        """Change the register's lines, unless the result would no longer be JSON."""
        text = patch.apply(self.ws.text(path) or "", changes)
        try:
            json.loads(text or "{}")
        except ValueError:
            cause = "It has changed since, so the project's former name still leads to the new one."
            self.problems.append(Problem(path, f"{cause} Use `hippod project rename`."))
        else:
            self.notes.set(path, split_lines(text) or None)

    def _set_lines(self, path: str, lines: list[str]) -> None:
        self._changing(path)
        self._parse(path, join_lines(lines))

    def _new_page(self, project: str) -> str:
        self._require_allowed(project)
        path = _page_path(self.ws, project, taken=self._pages)
        self._set_lines(path, [f"# {project_title(project, self.ws.layout.language)}"])
        return path

    def _link_page(self, project: str) -> None:
        """Put the link to a project's page in its section, or take it out if there is no page."""
        line = None
        if page := self.page_of(project):
            text = self.ws.say("page.link", link=link_to(page.removesuffix(".md")))
            line = f"{text} ^{PAGE_LINK_ID}{short_hash(bare(project))}"
        self._changing(self.ws.layout.places[Place.PROJECT]).link_page(project, line)

    def _remove(self, entry: Entry, reason: Reason, successor: str = "") -> None:
        """Take a line out of memory, with its receipt and its record in the change log."""
        entry = replace(entry, raw="\n".join([entry.raw, *self._take_out(entry)]))
        self._record(Happened.RETIRED, entry.id, reason, successor)
        self.retired.add(entry)
        self._log_change(reason, entry, self.get(successor))

    def _remove_with_twin(self, entry: Entry, reason: Reason, successor: str = "") -> None:
        self._remove(entry, reason, successor)
        twin = self.get(twin_id(entry.id)) if entry.due else None
        if twin and self.owns(twin):
            self._remove(twin, reason)

    def _give_level(self, entry: Entry, level: Trust) -> Entry:
        if self.owns(entry):
            return self._write(replace(entry, trust=level))
        raw = with_level(entry, level, None if entry.day else self.today)
        return self._put(replace(entry, raw=raw, trust=level, day=entry.day or self.today))

    def _take_on_level_and_links(self, entry: Entry, other: Entry) -> None:
        """Give someone's line the links and the higher level of the line merged into it."""
        if other.trust and other.trust > (entry.trust or Trust.F0):
            entry = self._give_level(entry, other.trust)
        if links := [link for link in other.links if link not in entry.raw]:
            raw = with_fields(entry.raw, [" ".join(links)])
            self._put(replace(entry, raw=raw, links=(*entry.links, *links)))

    def _patch(self, path: str, changes: list[patch.Change]) -> None:
        """Change a file's lines, whatever entries they belong to."""
        allowed = [c for c in changes if not c.new or self.ws.gate.allows(c.new)]
        if left_out := len(changes) - len(allowed):
            cause = f"The guard now bars {left_out} of its former lines, so they stay out."
            self.problems.append(Problem(path, cause))
        text = join_lines(self._changing(path).lines())
        self._parse(path, patch.apply(text, allowed))
        self._owned = {}

    # The receipts and the change log.

    def _record(self, what: Happened, entry: str = "", detail: str = "", other: str = "") -> None:
        """Add an event to the receipts. `Happened` says what each kind keeps in the two fields."""
        self._mirror.record(Event(self.today, what, entry, detail, other))

    def _cite(self, item: ItemReceipt) -> None:
        """Record what an item supports now, remembering for `undo` what it supported before."""
        earlier = self.ledger.item(item.log, item.item)
        self._superseded.append(earlier or ItemReceipt(item.log, item.item))
        self._mirror.record(item)

    def _hand_over_sources(self, entry: Entry, heir: Entry) -> None:
        for receipt in self.ledger.items_behind(entry.id):
            self._cite(replace(receipt, entry=heir.id))

    def _log_change(self, why: str, old: Entry, new: Entry | None = None) -> None:
        """Add a line to the change log. What the guard bars is named by its ID alone."""
        decision, allows = self.ws.say(f"reason.{why}"), self.ws.gate.allows
        if old.barred or not allows(old.raw) or not allows(old.target.project or ""):
            self.notes.log_change(f"- {decision}: `{old.id}`")
        else:
            shown = None if new is None or new.barred else new
            self.notes.log_change(own_lines.change_line(decision, old, shown))


class Notes:
    """This reads the index, reports and change logs, and collects the edits to them."""

    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._read: dict[str, list[str] | None] = {}
        self._wanted: dict[str, list[str] | None] = {}
        self._corrections: dict[str, dict[str, str]] = {}

    def lines(self, path: str) -> list[str] | None:
        """Return the note's lines with the pending edits applied."""
        if path not in self._read:
            self._read[path] = self._ws.lines(path)
        return self._wanted.get(path, self._read[path])

    def set(self, path: str, lines: Sequence[str] | None) -> None:
        """Give a note these lines, or delete it with None.

        Raises FileError now, so that one unwritable note does not stop the whole write.
        """
        if self._ws.layout.place_of(path):
            raise ValueError(f"{path} holds entries, so only an operation may change it")
        self._ws.writer.check(path)
        self.lines(path)
        self._wanted[path] = None if lines is None else list(lines)

    def add(self, edit: Edit) -> None:
        """Take the edit of a `Rewrite`, whose author has read the file."""
        self._read[edit.path], self._wanted[edit.path] = edit.before, edit.after

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Forget the changes made inside the block if it raises."""
        wanted = dict(self._wanted)
        corrections = {path: dict(lines) for path, lines in self._corrections.items()}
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


def _page_path(ws: Workspace, project: str, taken: Collection[str]) -> str:
    """Return the path for a project's new page.

    The name holds only lower-case words, so every system takes it and no two differ only in case.
    Its prefix keeps it apart from names such as `con`, and from the user's note on the project.
    """
    words = bare(project_title(project, ws.layout.language)).replace(" ", "-")
    start = f"{ws.layout.project_pages}/{ws.say('page.prefix')}-"
    short = words.replace("#", "")[:_PAGE_NAME_CHARS]
    short = short if ws.gate.allows(f"{start}{short}.md") else ""
    name = short if short == words else f"{short}-{short_hash(words, length=4)}"
    while f"{start}{name}.md".lower() in map(str.lower, taken):
        name = f"{short}-{short_hash(name, length=4)}"
    return f"{start}{name}.md"
