"""Define the changes that can be made to memory, as plain values.

Whoever wants a change reads a `Memory` and returns these; `Draft.apply` checks and applies them.
Unless its docstring says otherwise, an operation is refused on a line that is not hippod's own
and untouched, except on the user's word.
"""

from msgspec import Struct

from hippod.base.model import NO_ENTRY, Edit, EntryId, Target, Trust
from hippod.markdown.entries import Entry
from hippod.vault.journal import Reversal
from hippod.vault.receipts import Cause, Happened, ItemReceipt, LogReceipt, Reason


class Add(Struct, frozen=True):
    """File a new line, which `source` supports."""

    entry: Entry
    source: ItemReceipt


class Support(Struct, frozen=True):
    """Give an entry one more source, which says `said`. Someone else's line keeps its wording."""

    id: EntryId
    source: ItemReceipt
    said: Entry


class Reword(Struct, frozen=True):
    """Write the entry with this ID anew, in another section if its target has changed."""

    entry: Entry


class Promote(Struct, frozen=True):
    """Turn a guess into the confirmed entry `to`, which keeps the guess's sources."""

    id: EntryId
    to: Entry


class SetLevel(Struct, frozen=True):
    """Confirm an entry at a level. Someone's own line keeps its wording, and gains a date."""

    id: EntryId
    level: Trust


class Dispute(Struct, frozen=True):
    """Set or clear the mark of a contradiction. Someone else's line is left as it is."""

    id: EntryId
    disputed: bool = True


class Relink(Struct, frozen=True):
    """Give a line these links, or else those of its sources."""

    id: EntryId
    links: tuple[str, ...] | None = None


class Move(Struct, frozen=True):
    """Put a line, as it is worded, into another section."""

    id: EntryId
    target: Target


class GivePage(Struct, frozen=True):
    """Move hippod's lines of a project to its page, or on the user's word all its lines."""

    project: str


class LinkPage(Struct, frozen=True):
    """Point a project's link to where its page is now, or take it out if the page is gone."""

    project: str


class RenameProject(Struct, frozen=True):
    """Give a project a name that no other has. It takes the user's word."""

    project: str
    name: str


class MergeProject(Struct, frozen=True):
    """Move a whole project into another, to which its name then leads. It takes the user's word."""

    project: str
    into: str


class Replace(Struct, frozen=True):
    """Retire an entry in favour of the entry `by`."""

    id: EntryId
    by: EntryId


class Merge(Struct, frozen=True):
    """Leave one line with the sources of both. Only `other` has to be hippod's own."""

    survivor: EntryId
    other: EntryId


class Close(Struct, frozen=True):
    """Retire a task as done. Someone else's is only noted, for the review to ask about."""

    id: EntryId


class Retire(Struct, frozen=True):
    """Move a line to the change log, from where `restore` can bring it back."""

    id: EntryId
    reason: Reason


class Erase(Struct, frozen=True):
    """Remove a line and keep no copy of it."""

    id: EntryId


class Restore(Struct, frozen=True):
    """Bring an entry back: as `entry.raw` has it, or without that, written anew."""

    entry: Entry
    cause: Cause | None = None  # why, if the user did not ask for this very entry


class Insert(Struct, frozen=True):
    """Put someone's line, `entry.raw`, in as it is. It takes the user's word."""

    entry: Entry


class CorrectLink(Struct, frozen=True):
    """Change a link in one line of any note. It takes the user's word."""

    path: str
    line: str
    old: str
    new: str


class Rewrite(Struct, frozen=True):
    """Change any lines of a file, barred ones too, and keep no record. It takes the user's word."""

    edit: Edit


class Undo(Struct, frozen=True):
    """Take back an earlier write. It takes the user's word."""

    reversal: Reversal


# The remaining operations change no line of memory. They only add records.


class KeepOtherSide(Struct, frozen=True):
    """Copy a line from the other side of a sync conflict to the change log, under `key`."""

    key: str
    entry: Entry


class Cite(Struct, frozen=True):
    """Record how far a log has been filed, or what one of its items supports now."""

    receipt: ItemReceipt | LogReceipt


class Missed(Struct, frozen=True):
    """Record why an entry is not in memory, although hippod did not take its line out."""

    id: EntryId
    reason: Reason
    successor: EntryId = NO_ENTRY


class Record(Struct, frozen=True):
    """Record an event for an entry or a log, such as a spot check or an objection to a line."""

    what: Happened
    id: str = ""
    other: str = ""  # what it holds depends on `what`; see `Happened`


class Answer(Struct, frozen=True):
    """Record the user's choice, so that the question is not asked again."""

    question: str
    choice: str


class Reviewed(Struct, frozen=True):
    """Record a review, with the memory's size in characters and the digest of its report."""

    size: int
    report: str


Operation = (
    Add
    | Support
    | Reword
    | Promote
    | SetLevel
    | Dispute
    | Relink
    | Move
    | GivePage
    | LinkPage
    | RenameProject
    | MergeProject
    | Replace
    | Merge
    | Close
    | Retire
    | Erase
    | Restore
    | Insert
    | CorrectLink
    | Rewrite
    | Undo
    | KeepOtherSide
    | Cite
    | Missed
    | Record
    | Answer
    | Reviewed
)
