"""Read a log's items with their IDs, and turn the routed ones into statements."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from hippod.base.model import MAX_ENTRY_CHARS, EntryId, Place, Section, Target, Trust, hippod_id
from hippod.cache.files import CachedFile
from hippod.extract.items import Item
from hippod.extract.log import read_log
from hippod.extract.route import Route, route
from hippod.extract.speakers import names_in, naming_the_user
from hippod.extract.tags import Tagged, read_tags
from hippod.guard.finding import MASK
from hippod.lang.text import regex, short_hash, shorten
from hippod.markdown.blocks import Document, Kind
from hippod.markdown.entries import Entry
from hippod.markdown.inline import as_entry_text
from hippod.markdown.own_lines import BY_TOOL, is_prompt_comment
from hippod.memory.comparing import belongs_elsewhere, is_on_timeline
from hippod.memory.operations import Add, Operation, Reword
from hippod.memory.project_names import ProjectNames
from hippod.memory.sources import (
    REMEMBER_TOPIC,
    TWIN_SUFFIX,
    item_id,
    log_file,
    log_link,
    project_key,
    sketch,
    statement_digest,
    twin_id,
)
from hippod.memory.view import TASK_SECTIONS, Memory
from hippod.vault.receipts import ItemReceipt, LogReceipt

IMPORTED = "imported"  # in the front matter of a log that `import` wrote
STATEMENTS = "statements"  # its value, if the log holds what another tool remembers
TIMELINE_ITEM = "timeline"
_UNTAGGED = Tagged("")
_REMEMBER_LOG = regex(rf"[\d-]{{11}}{REMEMBER_TOPIC}(?:\.\w+)?\.md")


class Statement(Struct, frozen=True):
    """A statement is an item on its way into memory, with the receipt that it would leave."""

    entry: Entry  # as it would be written
    receipt: ItemReceipt
    project: str | None = None  # the one that it was said in
    tags: Tagged = _UNTAGGED
    curates: str = ""  # the log that the curator read, if its own log is only a companion
    imported: str = ""  # what its log holds, if `import` wrote it

    @property
    def is_firm(self) -> bool:
        """Tell whether its tags say that it is meant for memory, and no guess."""
        return self.tags.is_firm and self.entry.trust is not Trust.F0

    @property
    def home(self) -> str | None:
        """Return the project that its line will have. That of a deadline is its twin's."""
        return self.project if self.twin() else self.entry.target.project

    def twin(self) -> "Statement | None":
        """Return a deadline's second line, which stands among its project's To-dos."""
        is_deadline = self.entry.due and self.entry.target.section is Section.NEXT_STEPS
        if not (is_deadline and self.project):
            return None
        target = Target(Place.PROJECT, Section.TODOS, self.project)
        entry = replace(self.entry, id=twin_id(self.entry.id), target=target)
        item = self.receipt.item + TWIN_SUFFIX
        return Statement(entry, replace(self.receipt, item=item, entry=entry.id))


class ReadLog:
    """This is a log as the guard passed it, with its items by ID.

    `receipt` records how the log was last filed. One that has none yet gets it from `identify`.
    """

    def __init__(
        self, memory: Memory, file: CachedFile, document: Document, known: LogReceipt | None
    ) -> None:
        self._memory = memory
        self._session = read_log(document)
        self._projects = tuple(memory.projects())
        self._names = ProjectNames(memory.ws, self._projects)
        self.file = file
        self.document = document
        self.day = file.day or memory.today
        self.receipt = known or LogReceipt("", "", "", self.day)
        declared = as_entry_text(self._session.project or "")
        named = self._names.canonical(declared) if declared else None
        self.project = named or self._names.of_log(file.path, file.topic)
        self.is_old = (memory.today - self.day).days > memory.ws.settings.short_term.days
        self.is_by_request = is_remember_log(file.path)
        self.imported = document.front.get(IMPORTED, "")
        curated = document.front.get("curates", "")
        original = memory.ledger.log_at(curated) if curated else None
        self.is_companion = bool(curated) or self.imported == STATEMENTS
        self.curates = original.log if original else ""
        self.items = self._items_by_id()

    @property
    def id(self) -> str:
        """Return the ID by which the receipts know the log."""
        return self.receipt.log

    @property
    def is_session(self) -> bool:
        """Tell whether the log stands for a session of its own, and so belongs on the Timeline."""
        return not (self.receipt.copy_of or self.is_by_request or self.is_companion)

    @property
    def timeline_id(self) -> EntryId:
        """Return the ID of the log's line on the Timeline."""
        return hippod_id(short_hash(self.id, TIMELINE_ITEM))

    def item_ids(self) -> list[str]:
        """Return the items' IDs in order. A request that is made again stands there again."""
        if not self.is_by_request:
            return list(self.items)
        return [item for item in map(self._id_of, self._session.items) if item in self.items]

    def new_items(self) -> list[str]:
        """Return the IDs of the items that the log has gained since it was last filed."""
        return list(Counter(self.item_ids()) - Counter(self.receipt.item_ids))

    def came_by_tool(self, items: Sequence[str]) -> bool:
        """Tell whether an agent added one of these items with a tool call."""
        blocks = self.document.blocks
        lines = {b.line for b in blocks if b.kind is Kind.COMMENT and b.text == BY_TOOL}
        return any(self.items[item].line in lines for item in items)

    def identify(self, known: LogReceipt) -> None:
        """Give the log its first receipt. Renamed to another date, it keeps its items' IDs."""
        self.receipt = known
        if known.day != self.day:
            self.items = self._items_by_id()

    def route(self, item: str) -> Route:
        """Decide where in memory the item with this ID belongs."""
        routed = route(self.items[item], self.day, self._projects, self.project)
        target, project = routed.target, routed.project and self._names.canonical(routed.project)
        if target and target.project:
            target = replace(target, project=self._names.canonical(target.project))
        return replace(routed, target=target, project=project)

    def statement(self, item: str, routed: Route) -> Statement | None:
        """Make the statement for a routed item, or None if the item stays in the log."""
        source, text = self.items[item], _entry_text(routed.text)
        if routed.target is None or not text:
            return None
        entry = replace(
            self._entry(hippod_id(item), text, routed.target),
            trust=routed.trust,
            due=routed.due,
            done=False if routed.target.section in TASK_SECTIONS else None,
        )
        receipt = ItemReceipt(
            self.id,
            item,
            entry.id,
            digest=statement_digest(f"{text} {routed.due or ''}"),
            sketch=sketch(source.text),
            block=statement_digest(self.block_texts.get(source.line, "")),
        )
        tags = replace(read_tags(source.text), effect=routed.effect, entry=routed.named)
        return Statement(entry, receipt, routed.project, tags, self.curates, self.imported)

    def timeline(self) -> Statement:
        """Make the log's Timeline line from its topic and its main result."""
        result = self._session.result
        parts = dict.fromkeys(filter(None, (self.file.topic, "" if MASK in result else result)))
        colon = "：" if self._memory.ws.layout.language == "zh" else ": "
        text = _entry_text(colon.join(parts))
        if not self._memory.ws.gate.allows(text):  # "Wifi password: Moved" reads as a secret
            text = _entry_text(self.file.topic)
        text = text or self._memory.ws.say("note.untitled")
        target = Target(Place.SHORT_TERM, Section.TIMELINE)
        entry = self._entry(self.timeline_id, text, target)
        return Statement(entry, ItemReceipt(self.id, TIMELINE_ITEM, entry.id))

    @cached_property
    def block_texts(self) -> dict[int, str]:
        """Return the text of each block of the log, by its first line."""
        return {block.line: block.text for block in self.document.blocks}

    def _id_of(self, item: Item) -> str:
        return item_id(self.receipt.day, item.text, item.done)

    def _items_by_id(self) -> dict[str, Item]:
        """Give each item its ID, from its text as written, so that the profile cannot change it."""
        written, by_id = self._session.items, {}
        for before, item in zip(written, naming_the_user(written, self._user_names()), strict=True):
            if MASK not in item.text:
                by_id[self._id_of(before)] = item
        return by_id

    def _user_names(self) -> list[str]:
        profile = self._memory.file(Place.PROFILE).entries()
        return names_in(
            [entry.text for entry in profile if entry.target.section is Section.NAME],
            [entry.text for entry in profile if entry.target.section is Section.PREFERENCES],
        )

    def _entry(self, entry_id: EntryId, text: str, target: Target) -> Entry:
        link = log_link(self._memory.ws.layout, self.file.path)
        if target.project:
            target = replace(target, project=as_entry_text(target.project))
        return Entry(id=entry_id, text=text, target=target, day=self.day, links=(link,))


def is_remember_log(path: str) -> bool:
    """Tell whether a log is one to which `remember` adds."""
    return _REMEMBER_LOG.fullmatch(path.rpartition("/")[2]) is not None


def item_of(receipt: ItemReceipt) -> str:
    """Return the ID of the item behind a receipt, also if the receipt is for its twin."""
    return receipt.item.removesuffix(TWIN_SUFFIX)


def read_again(memory: Memory, file: CachedFile | None, known: LogReceipt | None) -> ReadLog | None:
    """Read a log from the vault, or return None if it is gone or cannot be read."""
    document = memory.ws.document(file.path) if file else None
    if file is None or document is None:
        return None
    return ReadLog(memory, file, document, known)


def reread(memory: Memory, receipt: ItemReceipt) -> Statement | None:
    """Read the statement behind a receipt from its log again, or None if it is gone."""
    known, item = memory.ledger.log(receipt.log), item_of(receipt)
    log = read_again(memory, log_file(memory.ws, receipt.log), known) if known else None
    if log and item == TIMELINE_ITEM:
        return log.timeline()
    if log is None or item not in log.items:
        return None
    statement = log.statement(item, log.route(item))
    return statement.twin() if statement and item != receipt.item else statement


def with_own_id(memory: Memory, statement: Statement) -> Statement:
    """Give a statement an ID of its own if another project said the same on the same day."""
    entry, project = statement.entry, statement.home
    if not belongs_elsewhere(memory, entry.id, project):
        return statement
    own = hippod_id(short_hash(entry.id, project_key(project)))
    receipt = replace(statement.receipt, entry=own)
    return replace(statement, entry=replace(entry, id=own), receipt=receipt)


def update_timeline(memory: Memory, log: ReadLog) -> Iterator[Operation]:
    """Add the log's Timeline line once, and keep it in step while nobody touches it."""
    entry = memory.get(log.timeline_id)
    if entry and memory.owns(entry):
        yield Reword(log.timeline().entry)
    elif not (entry or log.is_old or memory.ledger.history(log.timeline_id)):
        statement = log.timeline()
        is_needless = is_on_timeline(memory, statement.entry) or _adds_nothing(memory, log)
        if memory.can_write(Place.SHORT_TERM) and not is_needless:
            yield Add(statement.entry, statement.receipt)


def _adds_nothing(memory: Memory, log: ReadLog) -> bool:
    """Tell whether a log holds captured prompts, and its day is on the Timeline already.

    Its line would only say that there was a conversation, which the agent's own log may describe.
    """
    comments = (block.text for block in log.document.blocks if block.kind is Kind.COMMENT)
    if not any(map(is_prompt_comment, comments)):
        return False
    entries = memory.file(Place.SHORT_TERM).entries()
    return any(e.target.section is Section.TIMELINE and e.day == log.day for e in entries)


def _entry_text(text: str) -> str:
    safe = as_entry_text(text)
    if len(safe) <= MAX_ENTRY_CHARS:
        return safe
    return as_entry_text(shorten(safe, MAX_ENTRY_CHARS - 2))
