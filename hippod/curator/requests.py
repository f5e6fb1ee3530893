"""Join unread turns into small batches, and make a request of each, with the nearest entries."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from itertools import zip_longest
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hippod.agents.prompt_log import prompt_id
from hippod.agents.transcript import read_transcript
from hippod.base.errors import FileError
from hippod.base.model import EntryKind, Section
from hippod.cache.files import path_key
from hippod.curator import protocol
from hippod.curator.backlog import Books, Waiting, read_marks
from hippod.curator.protocol import Request, Role, SentLog, SentTurn, Shown
from hippod.extract.lines import sentences
from hippod.extract.outline import foreign_lines
from hippod.guard.finding import MASK
from hippod.guard.gate import Gate
from hippod.lang.text import printable, short_hash, shorten
from hippod.markdown.blocks import Barred, Block, Kind, split_lines
from hippod.markdown.entries import Entry
from hippod.markdown.own_lines import CURATED_MARK, PROMPT_MARK, without_frame
from hippod.memory.nearest import nearest_to_each
from hippod.memory.reach import Reach, everything, reach_of, reach_of_project
from hippod.memory.statements import ReadLog
from hippod.memory.view import Memory, is_open_to_agents, is_task, is_users
from hippod.memory.workspace import Workspace
from hippod.vault.receipts import LogReceipt

# The user's words come from the log, so that what they have deleted or withdrawn there is never
# sent. Only the agent's messages come from the transcript.

_ENDING_MARK = re.compile(rf"{PROMPT_MARK.pattern}\s*$")
_ESCAPE = re.compile(r"\\(?=[<`])")
_PROSE = (Kind.HEADING, Kind.PARAGRAPH, Kind.ITEM, Kind.TABLE_HEAD, Kind.ROW)
_USER_CHARS = 4_000
_AGENT_CHARS = 1_500
_QUESTION_CHARS = 300
_STRETCH_CHARS = 4_000  # of a log, in one turn


class UnreadTurn(Struct, frozen=True):
    """The text of one turn, with where it stands."""

    role: Role
    text: str
    marks: tuple[str, ...]  # by which it is known to have been read
    blocks: list[Block]  # of the log; for an agent's message, those of its prompt
    prompt: str = ""  # the ID of the prompt that it is or answers
    before: str = ""  # the agent's question before it


class Unread(Struct, frozen=True):
    """A waiting log with the turns that no curator has read."""

    waiting: Waiting
    log: ReadLog
    receipt: LogReceipt
    reach: Reach  # that of the agent who wrote it, which is its curator's too
    turns: list[UnreadTurn]

    def still_holds(self, sent: UnreadTurn) -> UnreadTurn | None:
        """Return a turn that was read earlier, with its lines of now, if it is unchanged."""
        return next((p for p in self.turns if (p.marks, p.text) == (sent.marks, sent.text)), None)


def read_unread(memory: Memory, waiting: Waiting) -> Unread | None:
    """Open a waiting log. Return None while it cannot be read, or the rules have not filed it."""
    ws, path = memory.ws, waiting.file.path
    file, known = ws.files.get(path), memory.ledger.log_at(path)
    try:
        text = ws.text(path)
    except FileError:
        return None
    if text is None or file is None or known is None or known.digest != file.digest:
        return None
    log = ReadLog(memory, file, ws.gate.screen(text).document, known)
    read = read_marks(ws, log.id)
    if known.copy_of:
        turns = []
    elif prompts := _prompts(log, split_lines(text)):
        turns = [p for p in _conversation(ws.gate, waiting, prompts) if p.marks[0] not in read]
    else:
        turns = [] if waiting.held else list(_stretches(log, read))
    return Unread(waiting, log, known, _reach(ws, waiting), turns)


def _reach(ws: Workspace, waiting: Waiting) -> Reach:
    """Take the project from the log, since a conversation's folder may be gone by now."""
    project = everything(ws).project_of_log(waiting.file.path)
    if not (waiting.held and waiting.held.folder):
        return reach_of_project(ws, project)
    there = reach_of(ws, Path(waiting.held.folder))
    project = project or there.project
    return Reach(ws, project, personal=there.personal, every_project=there.every_project)


def _is_passed(block: Block) -> bool:
    return block.kind in _PROSE and block.barred in (None, Barred.SECRET) and bool(block.text)


def _prompts(log: ReadLog, lines: list[str]) -> dict[str, list[Block]]:
    """Return the blocks of each prompt that a log holds, by the prompt's ID."""
    prompts: dict[str, list[Block]] = {}
    for block in log.document.blocks:
        line = lines[block.line - 1]
        mark = _ENDING_MARK.search(line)
        if mark and block.kind is Kind.ITEM and not CURATED_MARK.search(line):
            prompts.setdefault(mark[1], []).append(block)
    return prompts


def _conversation(
    gate: Gate, waiting: Waiting, prompts: dict[str, list[Block]]
) -> Iterator[UnreadTurn]:
    """Yield each prompt that still stands in the log, and the agent's last message after it."""
    replies, before = _replies(gate, waiting), ""
    for prompt, blocks in prompts.items():
        typed = (without_frame(block.text) for block in blocks if _is_passed(block))
        text = _ESCAPE.sub("", "\n".join(typed))
        if text:
            yield UnreadTurn("user", _trimmed(text, _USER_CHARS), (prompt,), blocks, prompt, before)
        is_whole = MASK not in text and not any(block.barred for block in blocks)
        reply = replies.get(prompt, "") if is_whole else ""
        if reply:
            mark = short_hash(prompt, reply)
            yield UnreadTurn("agent", _trimmed(reply, _AGENT_CHARS), (mark,), blocks, prompt)
        end = reply[-_QUESTION_CHARS:]
        before = end if "?" in end or "？" in end else ""


def _replies(gate: Gate, waiting: Waiting) -> dict[str, str]:
    """Return the agent's last message after each prompt; none if the transcript is gone."""
    read = None
    if waiting.held:
        with suppress(FileError):
            read = read_transcript(Path(waiting.held.transcript))
    if read is None:
        return {}
    secrets = {t.text[f.start : f.end] for t in read.turns for f in gate.findings(t.text)}
    replies = {}
    for turn in read.turns:
        # An agent repeats what it was told, in words that the guard may not know again.
        if turn.key in read.replies and not turn.left_out and gate.allows(turn.text):
            replies[prompt_id(turn)] = _guarded(gate, read.replies[turn.key], secrets)
    return replies


def _guarded(gate: Gate, reply: str, secrets: set[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        reply = reply.replace(secret, MASK)
    blocks = gate.screen(reply).document.blocks
    foreign = foreign_lines(blocks)
    return "\n".join(_shown(b) for b in blocks if _is_passed(b) and b.line not in foreign)


def _stretches(log: ReadLog, read: set[str]) -> Iterator[UnreadTurn]:
    """Yield the unread blocks of a log under their headings, a few thousand characters a turn."""
    foreign = foreign_lines(log.document.blocks)
    headings: list[Block] = []
    stretch: list[Block] = []
    size = 0
    for block in log.document.blocks:
        if not _is_passed(block) or block.line in foreign:
            continue
        if block.kind is Kind.HEADING:
            headings = [*(h for h in headings if h.depth < block.depth), block]
        elif short_hash(block.text) not in read:
            if stretch and size + len(block.text) > _STRETCH_CHARS:
                yield _stretch(stretch)
                stretch, size = [], 0
            stretch += [*(heading for heading in headings if heading not in stretch), block]
            size += len(block.text)
    if stretch:
        yield _stretch(stretch)


def _stretch(blocks: list[Block]) -> UnreadTurn:
    text = "\n".join(_trimmed(_shown(block), _STRETCH_CHARS) for block in blocks)
    marks = tuple(short_hash(block.text) for block in blocks if block.kind is not Kind.HEADING)
    return UnreadTurn(
        "agent", text, marks, [block for block in blocks if block.kind is not Kind.HEADING]
    )


def _shown(block: Block) -> str:
    """Write a block with as much of its Markdown as says what it is."""
    text = printable(block.text)
    if block.kind is Kind.HEADING:
        return f"{'#' * block.depth} {text}"
    if block.kind is Kind.ITEM:
        box = {None: "", True: "[x] ", False: "[ ] "}[block.checked]
        return f"{'  ' * block.depth}- {box}{text}"
    return text


def _trimmed(text: str, limit: int) -> str:
    """Cut the middle out of a long text: its point tends to stand at the start or at the end."""
    if len(text) <= limit:
        return text
    return f"{text[: limit * 2 // 3]} […] {text[-(limit // 3) :]}"


BATCH_CHARS = 12_000

_TURN_OVERHEAD = 40  # the characters of JSON around a turn's text
_MOST_ENTRIES = 40
_NEAREST_TO_A_SENTENCE = 8
_ENTRIES_CHARS = 4_000
_ENTRY_CHARS = 300
_TRIES_IN_COMPANY = 2  # then a log goes alone, since it may be what the curator fails on
_KINDS = {
    Section.NAME: EntryKind.IDENTITY,
    Section.TIME_ZONE: EntryKind.IDENTITY,
    Section.IDENTITY: EntryKind.IDENTITY,
    Section.PREFERENCES: EntryKind.PREFERENCE,
    Section.LESSONS: EntryKind.LESSON,
    Section.TOOLS: EntryKind.TOOL,
    Section.MOOD: EntryKind.MOOD,
    Section.NEXT_STEPS: EntryKind.TODO,
    Section.TODOS: EntryKind.TODO,
    Section.IN_PROGRESS: EntryKind.STATUS,
    Section.STATUS: EntryKind.STATUS,
    Section.GOAL: EntryKind.GOAL,
    Section.DECISIONS: EntryKind.DECISION,
    Section.CONVENTIONS: EntryKind.CONVENTION,
}


class Filed(Struct, frozen=True):
    """What the rules made of one sentence of a turn."""

    said: str
    entry: str  # its ID; the entry may have left memory since
    is_only_source: bool
    is_proposed: bool


class Cited(Struct, frozen=True):
    """A turn of a request, with all that is needed to check an operation that cites it."""

    unread: Unread
    turn: UnreadTurn
    filed: list[Filed]

    @property
    def day(self) -> date:
        """The day on which it was said."""
        return self.unread.waiting.day


Batch = list[Unread]  # each with the turns that go into one request


def batches(unread: Iterable[Unread], books: Books) -> list[Batch]:
    """Join logs that the same curator may read with the same entries, and split long ones."""
    filled: list[Batch] = []
    filling: dict[object, Batch] = {}
    for one in unread:
        waiting = one.waiting
        is_suspect = books.tries.get(path_key(waiting.file.path), 0) >= _TRIES_IN_COMPANY
        reach = (one.reach.project, one.reach.personal, one.reach.every_project)
        key = (waiting.curator, reach, waiting.is_old, is_suspect and one.log.id)
        for turns in _split(one.turns):
            batch = filling.get(key)
            if batch is None or sum(size(b.turns) for b in batch) + size(turns) > BATCH_CHARS:
                batch = filling[key] = []
                filled.append(batch)
            batch.append(replace(one, turns=turns))
    return filled


def size(turns: Iterable[UnreadTurn]) -> int:
    """Return about how many characters these turns take in a request."""
    return sum(len(turn.text) + _TURN_OVERHEAD for turn in turns)


def _split(turns: Sequence[UnreadTurn]) -> Iterator[list[UnreadTurn]]:
    part: list[UnreadTurn] = []
    for turn in turns:
        if part and size([*part, turn]) > BATCH_CHARS:
            yield part
            part = []
        part.append(turn)
    if part:
        yield part


def cited_turns(memory: Memory, batch: Batch) -> dict[str, Cited]:
    """Give each turn of a batch its ID in the request."""
    cited = {}
    for number, one in enumerate(batch, 1):
        count, role = 0, ""
        for turn in one.turns:
            count += not (role == "user" and turn.role == "agent")
            role = turn.role
            cited[f"s{number}-{role[0]}{count}"] = Cited(one, turn, filed(memory, one, turn))
    return cited


def filed(memory: Memory, unread: Unread, turn: UnreadTurn) -> list[Filed]:
    """Return what the rules have filed from a turn."""
    found: list[Filed] = []
    if turn.role == "agent" and turn.prompt:
        return found  # an agent's message is in no log
    lines = {block.line for block in turn.blocks}
    for receipt in memory.ledger.items_of(unread.log.id):
        item = unread.log.items.get(receipt.item)
        if item and receipt.entry and item.line in lines:
            sources = memory.ledger.logs_behind(receipt.entry)
            found.append(Filed(item.text, receipt.entry, len(sources) <= 1, receipt.proposed))
    return found


def request_for(memory: Memory, batch: Batch, cited: dict[str, Cited]) -> Request:
    """Make the request for a batch."""
    origins = {f.entry: key for key, c in cited.items() for f in c.filed if f.is_only_source}
    entries = _nearest(memory, batch[0].reach, list(cited.values()))
    return Request(
        protocol.VERSION,
        protocol.instructions("turns"),
        protocol.TURNS_SCHEMA,
        memory.today,
        batch[0].reach.project,
        [SentTurn(key, c.turn.role, c.turn.text) for key, c in cited.items()],
        [shown(entry, origins.get(entry.id, "")) for entry in entries],
        [
            SentLog(f"s{number}", one.waiting.day, one.turns[0].before)
            for number, one in enumerate(batch, 1)
        ],
    )


def shown(entry: Entry, filed_from: str = "") -> Shown:
    """Describe an entry for a curator."""
    text, project = shorten(entry.text, _ENTRY_CHARS), entry.target.project
    return Shown(
        entry.id, text, kind_of(entry), project, entry.trust, entry.day, entry.due, filed_from
    )


def kind_of(entry: Entry) -> EntryKind:
    """Return the kind that an entry's section stands for."""
    return _KINDS.get(entry.target.section, EntryKind.FACT)


def _nearest(memory: Memory, reach: Reach, cited: Sequence[Cited]) -> list[Entry]:
    """Choose what the rules filed from the turns, then the nearest entries, then the likeliest.

    "nope, yarn" shares no word with the rule that it changes, so spare room goes to open tasks
    and to the user's own lines.
    """
    own = {f.entry for c in cited for f in c.filed if f.is_only_source}  # the turns' own words
    visible: dict[str, Entry] = {
        e.id: e
        for e in memory.entries()
        if is_open_to_agents(e) and (reach.admits(e) or (e.id in own and memory.owns(e)))
    }
    chosen = {f.entry: visible[f.entry] for c in cited for f in c.filed if f.entry in visible}
    texts = [c.turn.text for c in sorted(cited, key=lambda c: c.turn.role != "user")]
    parts = [part for text in texts for line in text.split("\n") for part in sentences(line)]
    near = nearest_to_each(memory, reach, parts, _NEAREST_TO_A_SENTENCE)
    ranked = [
        entry for rank in zip_longest(*near) for entry in rank if entry and entry.id in visible
    ]
    ranked += sorted(visible.values(), key=_likelihood, reverse=True)
    count, room = _MOST_ENTRIES, _ENTRIES_CHARS
    for entry in ranked:
        length = min(len(entry.text), _ENTRY_CHARS)
        if entry.id not in chosen and count and length <= room:
            chosen[entry.id] = entry
            count, room = count - 1, room - length
    return list(chosen.values())


def _likelihood(entry: Entry) -> tuple[bool, bool, date]:
    return is_users(entry), is_task(entry), entry.day or date.min
