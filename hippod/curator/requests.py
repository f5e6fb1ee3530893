"""Read the turns that no curator has seen, join them into batches, and make a request of each.

The user's words come from the log, so that what they have deleted or withdrawn there is never
sent. Only the agent's messages come from the transcript.
"""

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
from hippod.cache.files import path_key
from hippod.curator import protocol
from hippod.curator.backlog import Books, Waiting, read_marks
from hippod.curator.protocol import Request, Role, SentLog, SentTurn
from hippod.extract.lines import sentences
from hippod.extract.outline import foreign_lines
from hippod.guard.finding import MASK
from hippod.guard.gate import Gate
from hippod.lang.text import printable, short_hash
from hippod.markdown.blocks import Barred, Block, Kind, split_lines
from hippod.markdown.entries import Entry
from hippod.markdown.outline import nest
from hippod.markdown.own_lines import CURATED_MARK, PROMPT_MARK, without_frame
from hippod.memory.comparing import nearest_to_each
from hippod.memory.reach import Reach, everything, reach_of, reach_of_project
from hippod.memory.statements import ReadLog
from hippod.memory.view import Memory, is_open_to_agents, is_task, is_users
from hippod.memory.workspace import Workspace
from hippod.vault.receipts import LogReceipt

BATCH_CHARS = 12_000

_ENDING_MARK = re.compile(rf"{PROMPT_MARK.pattern}\s*$")
_ESCAPE = re.compile(r"\\(?=[<`])")
_PROSE = (Kind.HEADING, Kind.PARAGRAPH, Kind.ITEM, Kind.TABLE_HEAD, Kind.ROW)
_USER_CHARS = 4_000
_AGENT_CHARS = 1_500
_QUESTION_CHARS = 300
_STRETCH_CHARS = 4_000  # of a log, in one turn
_TURN_OVERHEAD = 40  # the characters of JSON around a turn's text
_MOST_ENTRIES = 40
_NEAREST_TO_A_SENTENCE = 8
_ENTRIES_CHARS = 4_000
_TRIES_WITH_OTHERS = 2  # then a log goes alone, since it may be what the curator fails on


class UnreadTurn(Struct, frozen=True):
    """An unread turn is one message or one stretch of a log, with the place where it stands."""

    role: Role
    text: str
    marks: tuple[str, ...]  # by which it is known to have been read
    blocks: list[Block]  # of the log; for an agent's message, those of its prompt
    prompt: str = ""  # the ID of the prompt that it is or answers
    before: str = ""  # the agent's question before it


class Unread(Struct, frozen=True):
    """This is a waiting log, opened, with the turns that no curator has read."""

    waiting: Waiting
    log: ReadLog
    receipt: LogReceipt
    reach: Reach  # that of the agent who wrote it, which is its curator's too
    turns: list[UnreadTurn]

    def still_holds(self, sent: UnreadTurn) -> UnreadTurn | None:
        """Return a turn that was read earlier, with its lines of now, if it is unchanged."""
        return next((p for p in self.turns if (p.marks, p.text) == (sent.marks, sent.text)), None)


class Filed(Struct, frozen=True):
    """This is what the rules have made of one sentence of a turn."""

    said: str
    entry: str  # its ID; the entry may have left memory since
    is_only_source: bool
    is_proposed: bool


class Cited(Struct, frozen=True):
    """This is a turn of a request, with all that the check of an operation on it needs."""

    unread: Unread
    turn: UnreadTurn
    filed: list[Filed]

    @property
    def day(self) -> date:
        """Return the day on which it was said."""
        return self.unread.waiting.day


Batch = list[Unread]  # each with the turns that go into one request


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
    read, prompts = read_marks(ws, log.id), _prompts(log, split_lines(text))
    if known.copy_of:
        turns = []
    elif prompts:
        turns = [t for t in _conversation(ws.gate, waiting, prompts) if t.marks[0] not in read]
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


def _may_be_sent(block: Block) -> bool:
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
        typed = (without_frame(block.text) for block in blocks if _may_be_sent(block))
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
    """Return the parts of a reply that may be sent, with the conversation's secrets masked."""
    for secret in sorted(secrets, key=len, reverse=True):
        reply = reply.replace(secret, MASK)
    blocks = gate.screen(reply).document.blocks
    foreign = foreign_lines(blocks)
    return "\n".join(_as_markdown(b) for b in blocks if _may_be_sent(b) and b.line not in foreign)


def _stretches(log: ReadLog, read: set[str]) -> Iterator[UnreadTurn]:
    """Yield the unread blocks of a log under their headings, a few thousand characters a turn."""
    foreign = foreign_lines(log.document.blocks)
    blocks = [b for b in log.document.blocks if _may_be_sent(b) and b.line not in foreign]
    stretch: list[Block] = []
    chars = 0
    for node in nest(blocks):
        block = node.block
        if block.kind is Kind.HEADING or short_hash(block.text) in read:
            continue
        if stretch and chars + len(block.text) > _STRETCH_CHARS:
            yield _stretch(stretch)
            stretch, chars = [], 0
        headings = [above.block for above in node.ancestors() if above.block.kind is Kind.HEADING]
        stretch += [*(heading for heading in reversed(headings) if heading not in stretch), block]
        chars += len(block.text)
    if stretch:
        yield _stretch(stretch)


def _stretch(blocks: list[Block]) -> UnreadTurn:
    text = "\n".join(_trimmed(_as_markdown(block), _STRETCH_CHARS) for block in blocks)
    body = [block for block in blocks if block.kind is not Kind.HEADING]
    return UnreadTurn("agent", text, tuple(short_hash(block.text) for block in body), body)


def _as_markdown(block: Block) -> str:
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


def batches(unread: Iterable[Unread], books: Books) -> list[Batch]:
    """Join logs that the same curator may read with the same entries, and split long ones."""
    filled: list[Batch] = []
    filling: dict[object, Batch] = {}
    for one in unread:
        waiting = one.waiting
        is_suspect = books.tries.get(path_key(waiting.file.path), 0) >= _TRIES_WITH_OTHERS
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
            if not (role == "user" and turn.role == "agent"):  # a reply has its prompt's number
                count += 1
            role = turn.role
            cited[f"s{number}-{role[0]}{count}"] = Cited(one, turn, filed_from(memory, one, turn))
    return cited


def filed_from(memory: Memory, unread: Unread, turn: UnreadTurn) -> list[Filed]:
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


def turns_request(memory: Memory, batch: Batch, cited: dict[str, Cited]) -> Request:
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
        [protocol.shown(entry, origins.get(entry.id, "")) for entry in entries],
        [
            SentLog(f"s{number}", one.waiting.day, one.turns[0].before)
            for number, one in enumerate(batch, 1)
        ],
    )


def _nearest(memory: Memory, reach: Reach, cited: Sequence[Cited]) -> list[Entry]:
    """Choose what the rules filed from the turns, then the nearest entries, then the likeliest.

    "nope, yarn" shares no word with the rule that it changes, so spare room goes to open tasks
    and to the user's own lines.
    """
    own = {f.entry for c in cited for f in c.filed if f.is_only_source}  # the turns' own words
    visible: dict[str, Entry] = {}
    for entry in filter(is_open_to_agents, memory.entries()):
        if reach.admits(entry) or (entry.id in own and memory.owns(entry)):
            visible[entry.id] = entry
    chosen = {f.entry: visible[f.entry] for c in cited for f in c.filed if f.entry in visible}
    texts = [c.turn.text for c in sorted(cited, key=lambda c: c.turn.role != "user")]
    parts = [part for text in texts for line in text.split("\n") for part in sentences(line)]
    near = nearest_to_each(memory, reach, parts, _NEAREST_TO_A_SENTENCE)
    ranked = []
    for rank in zip_longest(*near):  # the nearest of each sentence, then the second nearest
        ranked += [entry for entry in rank if entry and entry.id in visible]
    ranked += sorted(visible.values(), key=_likelihood, reverse=True)
    count, room = _MOST_ENTRIES, _ENTRIES_CHARS
    for entry in ranked:
        length = min(len(entry.text), protocol.ENTRY_CHARS)
        if entry.id not in chosen and count and length <= room:
            chosen[entry.id] = entry
            count, room = count - 1, room - length
    return list(chosen.values())


def _likelihood(entry: Entry) -> tuple[bool, bool, date]:
    return is_users(entry), is_task(entry), entry.day or date.min
