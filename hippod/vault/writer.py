"""Change the vault's files, so that a write happens whole or not at all.

A write is first recorded in the journal. Then come the receipts, and then the files, beginning with
those that lose no line. Whatever step a crash interrupts, the next process finishes the rest.
"""

import errno
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hippod.base import system
from hippod.base.errors import FileError
from hippod.base.model import Edit
from hippod.markdown import patch
from hippod.vault import receipts
from hippod.vault.journal import FilePatch, Journal, PendingWrite, Reversal, Step
from hippod.vault.layout import Layout
from hippod.vault.reader import Note, file_error, read_note
from hippod.vault.receipts import ItemReceipt, Receipt
from hippod.vault.splicer import Splicer

Allows = Callable[[str], bool]


class Plan(Struct, frozen=True):
    """A plan holds all that one write changes. After a crash it is either absent or finished."""

    edits: Sequence[Edit] = ()
    receipts: Sequence[Receipt] = ()
    label: str = ""  # what `undo` calls this write
    superseded: Sequence[ItemReceipt] = ()
    undoes: int = 0  # the number of the reversal that this write uses up


class Writer:
    """The writer writes every line that it is given, so a caller has to ask the guard first."""

    def __init__(self, layout: Layout, state: Path, size_limit: int, allows: Allows) -> None:
        """Prepare to write. `allows` asks the guard, to keep barred lines out of the journal."""
        self.journal = Journal(state)
        self._layout = layout
        self._limit = size_limit
        self._allows = allows
        self._splicer = Splicer(layout, self.journal, size_limit)
        self._receipts = f"{layout.own}/{receipts.FILE_NAME}"
        self._receipts_size = 0

    def commit(self, plan: Plan, *, guarded: bool = True) -> list[str]:
        """Carry out a plan and return the changed paths.

        A write that is not `guarded` edits barred lines, so the journal keeps none of its lines.
        """
        edits = [edit for edit in plan.edits if edit.before != edit.after]
        allows = cache(self._allows)  # patch, journal and undo all ask about each line
        patches = [self._patch(edit, allows) for edit in edits]
        patches = [change for change in patches if change.changes or change.deletes]
        # A line that moves is added to its new file before it leaves the old one.
        patches.sort(key=lambda file: any(change.new is None for change in file.changes))
        if patches or plan.receipts or plan.undoes:
            journalled = [_journalled(change, allows) for change in patches] if guarded else []
            reversal = self._reversal(plan, edits, allows)
            self._carry_out(self._begin(journalled, plan, reversal), patches)
        return [change.path for change in patches]

    def recover(self) -> None:
        """Finish a write that a crash, a full disk or a busy file interrupted."""
        self.journal.sweep()
        if pending := self.journal.unfinished():
            made = self._clear_leftovers(pending)
            self._carry_out(pending, [p for p in pending.patches if p.path not in made])

    def replay(self) -> list[str]:
        """Write again what an editor's stale copy has just wiped out. Only the daemon does so."""
        if receipts.size(self._layout.locate(self._receipts)) != self._receipts_size:
            self._splicer.forget_recent()  # another process may have removed lines on purpose
        writes = self._splicer.overwritten()
        if writes:
            pending = self._begin([], Plan(), None)
            with self._writing(writes[0].path):
                self._splicer.write_again(writes)
            self._carry_out(pending, [])
        return sorted({write.path for write in writes})

    def append(self, path: str, lines: Sequence[str]) -> None:
        """Add lines to a log, which is never replaced: its author may still hold it open."""
        with self._writing(path) as target:
            note = read_note(target, path, self._limit) or Note("")
            target.parent.mkdir(parents=True, exist_ok=True)
            with open(target, "ab") as file:
                file.write(note.encode(note.continuation(lines)).removeprefix(note.bom))
                system.flush(file)

    def move(self, path: str, destination: str) -> None:
        """Rename a file within the folders that hippod may write."""
        with self._writing(path) as source, self._writing(destination) as target:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)

    def make_folder(self, path: str) -> None:
        """Create a folder, with any missing parents."""
        try:
            self.check(path).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise file_error(path, "written", error) from None

    def check(self, path: str) -> Path:
        """Return the file's location, or raise FileError if hippod may not or cannot write it.

        Asking beforehand keeps a write that can never end from holding up the rest.
        """
        target = self._layout.locate(path)
        if not self._layout.may_write(target):
            cause = "It leads outside the memory and briefs folders, so hippod does not write it."
            raise FileError(path, cause, "Replace the symlink with the file or folder itself.")
        if error := _why_unwritable(target):
            raise file_error(path, "written", error)
        return target

    def require_memory(self) -> None:
        """Raise FileError if the memory folder is empty, as a mount point without its disk is."""
        memory = self._layout.memory
        try:
            is_there = any(self._layout.locate(memory).iterdir())
        except FileNotFoundError:
            is_there = False
        except OSError as error:
            raise file_error(memory, "read", error) from None
        if not is_there:
            cause = "It is empty or missing, so nothing is written."
            raise FileError(memory, cause, "Mount its disk, restore it, or run `hippod init`.")

    @contextmanager
    def _writing(self, path: str) -> Iterator[Path]:
        """Give a block the checked location of a file, and turn its OSError into a FileError."""
        self.require_memory()
        try:
            yield self.check(path)
        except OSError as error:
            raise file_error(path, "written", error) from None

    def _patch(self, edit: Edit, allows: Allows) -> FilePatch:
        self.check(edit.path)
        may_anchor = allows if edit.undoable else bool
        changes = patch.diff(edit.before or [], edit.after or [], may_anchor)
        return FilePatch(edit.path, changes, edit.before is None, edit.after is None)

    def _reversal(self, plan: Plan, edits: list[Edit], allows: Allows) -> Reversal | None:
        """Return what `undo` needs to take back the undoable edits, or None if there are none."""
        backwards = [Edit(e.path, e.after, e.before, True) for e in edits if e.undoable]
        patches = [_journalled(self._patch(edit, allows), allows) for edit in backwards]
        return Reversal(plan.label, patches, list(plan.superseded)) if patches else None

    def _begin(
        self, journalled: list[FilePatch], plan: Plan, reversal: Reversal | None
    ) -> PendingWrite:
        """Finish any interrupted write, and record the new one in the journal."""
        self.require_memory()
        self.recover()
        pending = PendingWrite(
            journalled,
            receipts.encode(plan.receipts),
            receipts.size(self._layout.locate(self._receipts)),
            reversal,
            self.journal.next_number() if reversal else plan.undoes,
        )
        self.journal.begin(pending)
        return pending

    def _clear_leftovers(self, pending: PendingWrite) -> set[str]:
        """Remove temporary files, and return the paths that were written before the crash."""
        steps = self.journal.steps()
        made = {step.path for step in steps if step.done}
        removed = [c.old for change in pending.patches for c in change.changes if c.old]
        for step in {step.temporary: step for step in steps if step.temporary}.values():
            with self._writing(step.path):
                leftover = self._splicer.leftover(step)
                if leftover.was_put_in_place():
                    made.add(step.path)
                    self.journal.note(Step(step.path, done=True))  # the evidence is about to go
                self._splicer.rescue(leftover, removed)
        return made

    def _carry_out(self, pending: PendingWrite, patches: list[FilePatch]) -> None:
        """Write the receipts and the patches, wait for editors, and close the journal's record."""
        with self._writing(self._receipts) as path:
            if pending.receipts:
                receipts.append(path, pending.receipts, pending.receipts_size)
            self._receipts_size = receipts.size(path)
        for change in patches:
            with self._writing(change.path):
                self._splicer.splice(change)
        with self._writing(self._layout.memory):
            self._splicer.settle()
        self.journal.finish(pending)


def _journalled(change: FilePatch, allows: Allows) -> FilePatch:
    """Return the patch without its changes to barred lines, of which no copy may be kept."""
    kept = [c for c in change.changes if all(map(allows, filter(None, (c.old, c.new))))]
    return replace(change, changes=kept)


def _why_unwritable(target: Path) -> OSError | None:
    """Return the error that writing would give. A file is replaced, so its folder decides."""
    real = Path(os.path.realpath(target))
    folder = next(path for path in (real, *real.parents) if os.path.isdir(path))
    if os.access(folder, os.W_OK):
        return None
    code = errno.EROFS if system.is_mounted_read_only(folder) else errno.EACCES
    return OSError(code, os.strerror(code))
