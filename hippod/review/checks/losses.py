"""Offer back what has gone: hippod's lines, do-not-record rules, and one side of a sync conflict.

A stale copy or an agent's rewrite looks just like a deletion, so only the user can tell. Vanished
lines are numbered in the order in which they were noticed, and a question means "all up to
number N". So a tick still counts after more lines have gone, or some have come back.
"""

from collections.abc import Collection, Iterator
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from hippod.base.errors import FileError
from hippod.base.model import EntryId, FileKind, is_hippod_id, manual_id
from hippod.cache.ledger import Ledger
from hippod.lang.text import bare, short_hash, shorten
from hippod.markdown.blocks import split_lines
from hippod.markdown.entries import Entry
from hippod.memory.comparing import same_entry
from hippod.memory.effects import confirmation
from hippod.memory.operations import Answer, Insert, KeepOtherSide, Missed, Operation, Restore
from hippod.memory.statements import reread
from hippod.memory.view import Memory, is_guess
from hippod.memory.workspace import Workspace
from hippod.review.checks import Check, Question, ReviewItem, Survey
from hippod.vault.listing import conflict_original
from hippod.vault.receipts import Cause, Happened, Reason

_FATES = (Happened.WRITTEN, Happened.RESTORED, Happened.RETIRED, Happened.ANSWERED)
_MARKERS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")  # of a conflict in git
_SIDE_CHARS = 600


def missing_ids(ledger: Ledger, present: Collection[str]) -> dict[str, int]:
    """Number the entries that are gone and that the user has not decided on. No file is read."""
    noted, missing = _recorded_as_vanished(ledger), {}
    for number, key in enumerate(noted, 1):
        fate = ledger.latest(key, *_FATES)
        if key not in present and fate and fate.reason is Reason.VANISHED:
            missing[key] = number
    for number, key in enumerate(_newly_vanished(ledger, present), len(noted) + 1):
        missing[key] = number
    return missing


def vanished_lines(memory: Memory) -> dict[int, Entry]:
    """Return the vanished lines that wait for the user's word, by their numbers."""
    if not memory.is_whole():
        return {}
    texts = {bare(entry.text) for entry in memory.entries()}
    lines = {}
    for key, number in missing_ids(memory.ledger, _present(memory)).items():
        entry = _as_filed(memory, key)
        # An agent's rewrite may have kept the line and dropped only its ID.
        if entry is None or bare(entry.text) in texts or same_entry(memory, entry):
            continue
        answer = memory.ledger.latest(Question(VANISHED, (entry,)).id, Happened.ANSWERED)
        if answer is None or answer.choice != "skip":
            lines[number] = entry
    return dict(sorted(lines.items()))


def _recorded_as_vanished(ledger: Ledger) -> list[str]:
    return [e.entry for e in ledger.events(Happened.RETIRED) if e.reason is Reason.VANISHED]


def _newly_vanished(ledger: Ledger, present: Collection[str]) -> list[EntryId]:
    return [key for key in ledger.delivered() if is_hippod_id(key) and key not in present]


def _present(memory: Memory) -> set[str]:
    return {entry.id for entry in memory.entries()}


def _as_filed(memory: Memory, entry_id: str) -> Entry | None:
    """Read an entry again from a log that still says it, preferring one where it is no guess."""
    entry = None
    for item in memory.ledger.items_behind(entry_id):
        statement = reread(memory, item)
        if statement and (entry is None or not is_guess(statement.entry)):
            entry = statement.entry
        if entry and not is_guess(entry):
            break
    if entry is None:
        return None
    return replace(entry, id=entry_id, path=memory.ws.layout.places[entry.target.place])


def _record_vanished(survey: Survey) -> Iterator[Operation]:
    memory = survey.memory
    if not memory.is_whole():
        return
    for entry_id in _newly_vanished(memory.ledger, _present(memory)):
        yield Missed(entry_id, Reason.VANISHED)


def _ask_about_vanished(survey: Survey) -> Iterator[Question]:
    """Yield one question on all vanished lines, and those that earlier reports may have asked."""
    lines = vanished_lines(survey.memory)
    if not lines:
        return
    newest = max(lines)
    for last in range(
        min(lines), max(newest, len(_recorded_as_vanished(survey.memory.ledger))) + 1
    ):
        entries = tuple(lines[n] for n in takewhile(last.__ge__, lines))
        salt = f"up to {last}"
        yield Question(VANISHED, entries, salt=salt, by_salt_alone=True, outdated=last != newest)
    for entry in lines.values():  # stored reports have a question for each line
        yield Question(VANISHED, (entry,), outdated=True)


def _restore_or_leave(memory: Memory, question: Question, choice: str) -> Iterator[Operation]:
    yield from _record_vanished(Survey(memory))
    for entry in question.entries:
        if memory.get(entry.id):
            continue
        if choice == "restore":
            yield from _restore(memory, entry)
        else:
            yield Answer(entry.id, choice)


def _restore(memory: Memory, entry: Entry) -> Iterator[Operation]:
    """Bring a line back at the level to which the user had raised it."""
    confirmed = memory.ledger.latest(entry.id, Happened.CONFIRMED)
    if confirmed and not is_guess(entry):
        entry = replace(entry, trust=confirmed.level or entry.trust)
    yield Restore(memory.relinked(entry), Cause.VANISHED)
    if confirmed and is_guess(entry):
        yield confirmation(memory, memory.get(entry.id) or entry)


VANISHED: Check = Check(
    "vanished",
    _ask_about_vanished,
    ("restore", "skip"),
    _restore_or_leave,
    rank=20,
    tidy=_record_vanished,
    as_list=True,
)


def held_question(ws: Workspace) -> Question:
    """Return the question on the do-not-record rules that have gone from the profile."""
    return Question(HELD_RULES, (), str(len(ws.never.held)), salt=ws.never.loss)


def _held_rules(survey: Survey) -> Iterator[Question]:
    if survey.ws.never.held:
        yield held_question(survey.ws)


# The answer takes effect only after it is saved: see `ticks.settle_held_rules`.
HELD_RULES = Check("held_rules", _held_rules, ("relist", "lift"), rank=10, kind="do_not_record")


class _Sides(Struct, frozen=True):
    """The sides are the entries in which two versions of a memory file differ."""

    path: str  # of the memory file
    copy: str | None  # None for git's markers inside the file
    ours: list[Entry]  # what only this side has
    theirs: list[Entry]


def _keep_in_change_log(survey: Survey) -> Iterator[Operation]:
    for sides in _conflicted_files(survey.memory):
        for entry in sides.theirs:
            key = short_hash(sides.path, entry.raw)
            if not survey.memory.ledger.latest(key, Happened.SIDE_KEPT):
                yield KeepOtherSide(key, entry)


def _lines_missing_here(survey: Survey) -> Iterator[Question]:
    memory = survey.memory
    for sides in _conflicted_files(memory):
        if not sides.copy:
            continue
        for entry in sides.theirs:
            if memory.get(entry.id) or not memory.ledger.latest(entry.id, Happened.RETIRED):
                yield Question(OTHER_SIDE, (entry,), sides.path.rpartition("/")[2])


def _add(memory: Memory, question: Question, choice: str) -> Iterator[Operation]:
    """Put the other device's version of a line beside this one's, without its block ID."""
    entry = question.entries[0]
    if memory.get(entry.id):
        raw = entry.raw.replace(f" ^{entry.id}", "")
        entry = replace(entry, id=manual_id(short_hash(raw)), raw=raw)
    if choice == "add":
        yield Insert(entry)


def _conflict_copies(survey: Survey) -> Iterator[ReviewItem]:
    def joined(entries: list[Entry]) -> str:
        return shorten("; ".join(entry.text for entry in entries), _SIDE_CHARS) or "–"

    ws, shown = survey.ws, set()
    for sides in _conflicted_files(survey.memory):
        shown.add(sides.copy)
        key = "sides" if sides.theirs or not sides.copy else "nothing_missing"
        text = ws.say(f"noted.{key}", ours=joined(sides.ours), theirs=joined(sides.theirs))
        yield ReviewItem("sync_conflict", "noted", text, sides.copy or sides.path)
    for copy in ws.files.of_kind(FileKind.CONFLICT_COPY):
        if copy.path not in shown:
            yield ReviewItem("sync_conflict", "noted", ws.say("noted.conflict_copy"), copy.path)


OTHER_SIDE = Check(
    "other_side",
    _lines_missing_here,
    ("add", "skip"),
    _add,
    rank=70,
    tell=_conflict_copies,
    tidy=_keep_in_change_log,
    kind="sync_conflict",
)


def _conflicted_files(memory: Memory) -> Iterator[_Sides]:
    for copy in memory.ws.files.of_kind(FileKind.CONFLICT_COPY):
        path = conflict_original(memory.ws.layout, copy.path)
        if path in memory.files:
            theirs = _entries(memory, path, _text(memory, copy.path))
            yield _differences(path, copy.path, list(memory.files[path].entries()), theirs)
    for path, file in memory.files.items():
        if file.conflict_lines:
            ours, theirs = (
                _entries(memory, path, side) for side in _sides_between_markers(_text(memory, path))
            )
            yield _differences(path, None, ours, theirs)


def _differences(path: str, copy: str | None, ours: list[Entry], theirs: list[Entry]) -> _Sides:
    def only(entries: list[Entry], others: list[Entry]) -> list[Entry]:
        texts = {entry.text for entry in others}
        return [entry for entry in entries if entry.text not in texts and not entry.barred]

    moved = [replace(entry, path=copy or path) for entry in only(theirs, ours)]
    return _Sides(path, copy, only(ours, theirs), moved)


def _sides_between_markers(text: str) -> tuple[str, str]:
    """Return each side as a whole file, with blank lines where the other side stood."""
    ours, theirs, part = [], [], ""
    for line in split_lines(text):
        marker = next((m for m in _MARKERS if line.startswith(m)), None)
        if marker and (part or marker == _MARKERS[0]):
            part, line = ("" if marker == _MARKERS[-1] else marker), ""
        ours.append(line if part in ("", _MARKERS[0]) else "")
        theirs.append(line if part in ("", _MARKERS[2]) else "")
    return "\n".join(ours), "\n".join(theirs)


def _entries(memory: Memory, path: str, text: str) -> list[Entry]:
    return list(memory.ws.memory_file(path, text).entries())


def _text(memory: Memory, path: str) -> str:
    try:
        return memory.ws.text(path) or ""
    except FileError:
        return ""
