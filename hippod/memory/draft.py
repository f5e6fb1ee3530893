"""Apply operations to memory, and save them as one write.

Only a draft checks who owns a line, asks the guard, and writes change log and receipts.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import singledispatchmethod
from itertools import islice

from msgspec.structs import replace

from hippod.base.errors import RefusedError
from hippod.base.model import Edit, Place, Problem, Section, Trust
from hippod.cache import database
from hippod.markdown.blocks import join_lines
from hippod.markdown.entries import line_digest
from hippod.memory import operations as op
from hippod.memory.editing import Editor
from hippod.memory.intake import Scope, rebuild, refresh
from hippod.memory.project_names import register_path
from hippod.memory.sharing import marker_edit, require_writer
from hippod.memory.sources import project_key, sources_of, twin_id
from hippod.memory.view import is_guess, is_users
from hippod.memory.workspace import Workspace
from hippod.vault import devices
from hippod.vault.devices import changing_state
from hippod.vault.receipts import Cause, Happened, ItemReceipt, LogReceipt, Reason, Receipt
from hippod.vault.writer import Plan


@contextmanager
def drafting(ws: Workspace, scope: Scope = None, *, dry_run: bool = False) -> Iterator["Draft"]:
    """Open a draft. Unless it is saved, it leaves no trace, in the cache's ledger either."""
    if not dry_run:
        require_writer(ws)
        ws.writer.recover()
    # The cache says which project's page holds an entry, so it must know the pages as they are.
    refresh(ws, None if scope is None else [*scope, ws.layout.project_pages])
    with database.transaction(ws.db, keep=False):
        yield (draft := Draft(ws))
    if draft.hid_text and not dry_run:
        rebuild(ws)


def rewrite_files(ws: Workspace, edits: Iterable[Edit], *, guarded: bool = False) -> list[str]:
    """Make edits that the user has asked for, in a write of their own. Return the changed paths."""
    with drafting(ws, scope=()) as draft:
        draft.apply(map(op.Rewrite, edits), by_user=True)
        return draft.save("", guarded=guarded)


class Draft(Editor):
    """A draft is a working copy of the memory. Whatever only decides gets it as a `Memory`."""

    def __init__(self, ws: Workspace) -> None:
        super().__init__(ws)
        self.hid_text = False  # the cache may hold words that are now private

    def apply(self, operations: Iterable[op.Operation], *, by_user: bool = False) -> None:
        """Apply all of the operations or, raising a HippodError that says why, none of them.

        `by_user` says that the user asked for them, by a command or a tick. A generator sees
        the effect of each operation that it has yielded.
        """
        self._by_user, self._touched, self._taken_over = by_user, {}, []
        owned, judged, superseded = self._owned, len(self._owned), len(self._superseded)
        try:
            with self._mirror.savepoint(), self.notes.savepoint():
                for operation in operations:
                    self._apply(operation)
        except BaseException:
            for path, lines in self._touched.items():
                self._parse(path, join_lines(lines))
            owned.update(dict.fromkeys(self._taken_over, False))
            self._owned = dict(islice(owned.items(), judged))  # what was added since comes last
            del self._superseded[superseded:]
            raise

    def attempt(self, operations: Iterable[op.Operation], path: str) -> None:
        """Do as `apply` does, but name a refusal in `problems`, with the note that caused it."""
        try:
            self.apply(operations)
        except RefusedError as error:
            self.problems.append(Problem(path, f"A change to memory was refused. {error}"))

    def apply_each(self, operations: Iterable[op.Operation]) -> None:
        """Attempt operations that do not depend on each other, one by one."""
        for operation in operations:
            entry = self.get(getattr(operation, "id", ""))
            self.attempt([operation], entry.path if entry else self.ws.layout.memory)

    @property
    def new_receipts(self) -> Sequence[Receipt]:
        """Return the receipts that saving would add, oldest first."""
        return self._mirror.unsaved

    def renumber(self) -> None:
        """Give each entry the line number that it will have."""
        for file in self._files.values():
            file.renumber()

    def edits(self) -> list[Edit]:
        """Return what saving would do to each file."""
        # `undo` takes back a project's new name in the register together with its heading.
        register = register_path(self.ws)
        edits = [replace(edit, undoable=edit.path == register) for edit in self.notes.edits()]
        for path, file in self._files.items():
            before, lines = self._read[path], self.notes.corrected(path, file.lines())
            if path in self._locked:
                continue
            if file.page_of and not any(lines):
                if any(before or ()):  # a page that has just been emptied goes
                    edits.append(Edit(path, before, None, undoable=True))
            elif before is not None or any(file.entries()) or file.projects():
                edits.append(Edit(path, before, lines, undoable=True))
        return [edit for edit in edits if edit.before != edit.after]

    def save(self, label: str, *, guarded: bool = True, undoes: int = 0) -> list[str]:
        """Write the draft and return the changed paths. With no `label` it cannot be undone."""
        for entry in self.entries_at_hand():
            digest = self._owned.get(entry.id) and line_digest(entry.raw)
            if digest and not self.ledger.wrote(entry.id, digest):
                self._record(Happened.WRITTEN, entry.id, digest)
        edits = self.edits() if label else [replace(e, undoable=False) for e in self.edits()]
        ws, receipts, started = self.ws, self.new_receipts, time.time_ns()
        if (edits or receipts) and devices.named_writer(ws.layout) in (None, devices.UNSEEN):
            edits.insert(0, marker_edit(ws))
        plan = Plan(edits, receipts, label, self._superseded, undoes)
        changed = ws.writer.commit(plan, guarded=guarded)
        self._mirror.mark_saved()
        ws.db.execute("COMMIT")
        if receipts:
            with changing_state(ws.folders.state) as state:
                state.last_receipt_ns = started
        if changed:
            refresh(ws, changed)
        return sorted(path for path in changed if path != devices.marker_path(ws.layout))

    @singledispatchmethod
    def _apply(self, operation: object) -> None:
        """Pass an operation to the method below that is registered for its type."""
        raise TypeError(f"{type(operation).__name__} is no operation")

    @_apply.register
    def _add(self, add: op.Add) -> None:
        self._cite(add.source)
        self._record(Happened.FILED, add.entry.id, other=project_key(add.entry.target.project))
        self._put(self._as_own(add.entry))

    @_apply.register
    def _support(self, support: op.Support) -> None:
        entry, said = self._present(support.id), support.said
        known = self.ledger.logs_behind(entry.id)
        self._cite(replace(support.source, entry=entry.id))
        if support.source.log not in known:
            self._record(Happened.SOURCE_ADDED, entry.id)
        if self.owns(entry) and not entry.barred:
            trust = entry.trust or (said.trust if is_users(said) else None)
            self._write(replace(self.relinked(entry), trust=trust, due=entry.due or said.due))
        elif is_guess(entry) and is_users(said):
            self._record(Happened.AFFIRMED, entry.id)

    @_apply.register
    def _reword(self, reword: op.Reword) -> None:
        self._changeable(reword.entry.id)
        self._write(reword.entry)

    @_apply.register
    def _promote(self, promote: op.Promote) -> None:
        guess, confirmed = self._changeable(promote.id), promote.to
        if confirmed.id == guess.id:
            self._log_change(Reason.CONFIRMED, guess, confirmed)
            self._write(confirmed)
        else:
            self._write(confirmed)
            self._hand_over_sources(guess, confirmed)
            self._remove(guess, Reason.CONFIRMED, confirmed.id)
        self._record(Happened.CONFIRMED, confirmed.id, confirmed.trust or "")

    @_apply.register
    def _set_level(self, change: op.SetLevel) -> None:
        self._give_level(self._changeable(change.id), change.level)
        self._record(Happened.CONFIRMED, change.id, change.level)

    @_apply.register
    def _dispute(self, dispute: op.Dispute) -> None:
        entry = self._present(dispute.id)
        if self.owns(entry) and not entry.barred and entry.disputed != dispute.disputed:
            # What is contradicted may no longer be quoted as fact.
            trust = Trust.F1 if dispute.disputed and entry.trust is Trust.F2 else entry.trust
            self._write(replace(entry, disputed=dispute.disputed, trust=trust))

    @_apply.register
    def _relink(self, relink: op.Relink) -> None:
        entry = self._changeable(relink.id)
        self._write(replace(entry, links=relink.links) if relink.links else self.relinked(entry))
        self._record(Happened.RELINKED, entry.id)

    @_apply.register
    def _move(self, move: op.Move) -> None:
        self._put(replace(self._changeable(move.id), target=move.target))

    @_apply.register
    def _give_page(self, give: op.GivePage) -> None:
        self._move_to_page(give.project)
        if self._by_user:
            self._move_whole(give.project, [self.ws.layout.places[Place.PROJECT]], give.project)
        self._link_page(give.project)

    @_apply.register
    def _relink_page(self, link: op.LinkPage) -> None:
        self._link_page(link.project)

    @_apply.register
    def _rename_project(self, rename: op.RenameProject) -> None:
        self._require_the_users_word()
        self._rename(rename.project, rename.name)
        self._pass_name_on(rename.project, rename.name)

    @_apply.register
    def _merge_project(self, merge: op.MergeProject) -> None:
        self._require_the_users_word()
        pages = self._pages_of(merge.project)
        if pages:  # two projects have no more room in a section than one had
            self._move_to_page(merge.into)
            self._link_page(merge.into)
        self._move_whole(merge.project, [self.ws.layout.places[Place.PROJECT], *pages], merge.into)
        self._pass_name_on(merge.project, merge.into)

    @_apply.register
    def _replace(self, change: op.Replace) -> None:
        self._remove_with_twin(self._changeable(change.id), Reason.REPLACED, change.by)

    @_apply.register
    def _merge(self, merge: op.Merge) -> None:
        survivor, other = self._present(merge.survivor), self._changeable(merge.other)
        self._hand_over_sources(other, survivor)
        for log in sources_of(self.ws, other):
            if known := self.ledger.log_at(log.path):
                self._cite(ItemReceipt(known.log, other.id, survivor.id))
        if self.owns(survivor):
            trust = max(filter(None, (survivor.trust, other.trust)), default=None)
            due = survivor.due or other.due
            self._write(replace(self.relinked(survivor), trust=trust, due=due))
        self._remove(other, Reason.DUPLICATE, survivor.id)
        if self._by_user and not self.owns(survivor):
            self._take_on_level_and_links(survivor, other)

    @_apply.register
    def _close(self, close: op.Close) -> None:
        task = self._present(close.id)
        steps = self.entries_of(None, [Section.NEXT_STEPS])
        first = next((step for step in steps if twin_id(step.id) == task.id), task)
        for line in filter(None, (first, self.get(twin_id(first.id)))):
            if self.owns(line) or (self._by_user and line.id == task.id):
                self._remove(line, Reason.DONE)
            else:
                self._record(Happened.REPORTED_DONE, line.id)

    @_apply.register
    def _retire(self, retire: op.Retire) -> None:
        remove = self._remove_with_twin if self._by_user else self._remove
        remove(self._changeable(retire.id), retire.reason)

    @_apply.register
    def _erase(self, erase: op.Erase) -> None:
        self._take_out(self._changeable(erase.id))
        self._record(Happened.RETIRED, erase.id, Reason.PURGED)

    @_apply.register
    def _restore(self, restore: op.Restore) -> None:
        entry = self.get(restore.entry.id)
        if entry is None:
            entry = self._under_present_name(restore.entry)
            entry = self._put(entry) if entry.raw else self._write(entry)
        self._record(Happened.RESTORED, entry.id, restore.cause or "")
        by_date = restore.cause is Cause.WRONG_DATE
        self._log_change(Cause.WRONG_DATE if by_date else Happened.RESTORED, entry)

    @_apply.register
    def _insert(self, insert: op.Insert) -> None:
        self._require_the_users_word()
        self._require_allowed(insert.entry.raw)
        self._put(insert.entry)

    @_apply.register
    def _correct_link(self, link: op.CorrectLink) -> None:
        self._require_the_users_word()
        self._require_allowed(link.new)
        self.notes.correct(link.path, link.line, link.old, link.new)

    @_apply.register
    def _rewrite(self, rewrite: op.Rewrite) -> None:
        self._require_the_users_word()
        self.notes.add(rewrite.edit)

    @_apply.register
    def _undo(self, undo: op.Undo) -> None:
        self._require_the_users_word()
        before = {entry.id: entry for entry in self.entries()}
        for change in undo.reversal.patches:
            if self.ws.layout.place_of(change.path):
                self._patch(change.path, change.changes)
            elif change.path == register_path(self.ws):
                self._patch_register(change.path, change.changes)
        after = {entry.id: entry for entry in self.entries()}
        for entry in before.values():
            if entry.id not in after:
                self._record(Happened.RETIRED, entry.id, Reason.UNDONE)
                self._log_change(Reason.UNDONE, entry)
        for entry in after.values():
            if entry.id not in before:
                self._record(Happened.RESTORED, entry.id)
                self._log_change(Happened.RESTORED, entry)
        for earlier in reversed(undo.reversal.items):
            now = self.ledger.item(earlier.log, earlier.item)
            # The receipt of a line that has now gone stays, so that it is not filed again.
            if now and (now.entry in after or earlier.entry in after):
                self._mirror.record(earlier)

    @_apply.register
    def _keep_other_side(self, side: op.KeepOtherSide) -> None:
        self._record(Happened.SIDE_KEPT, side.key)
        self._log_change("other_side", side.entry)

    @_apply.register
    def _keep_receipt(self, cite: op.Cite) -> None:
        if isinstance(cite.receipt, LogReceipt):
            self._mirror.record(cite.receipt)
        else:
            self._cite(cite.receipt)

    @_apply.register
    def _missed(self, missed: op.Missed) -> None:
        self._record(Happened.RETIRED, missed.id, missed.reason, missed.successor)

    @_apply.register
    def _event(self, event: op.Record) -> None:
        self._record(event.what, event.id, other=event.other)

    @_apply.register
    def _answer(self, answer: op.Answer) -> None:
        self._record(Happened.ANSWERED, answer.question, answer.choice)

    @_apply.register
    def _reviewed(self, review: op.Reviewed) -> None:
        self._record(Happened.REVIEWED, "", str(review.size), review.report)
