"""Read a log's items with their IDs, and turn the routed ones into statements."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import msgspec
from msgspec.structs import replace

from hippod.base.model import (
    GENERAL,
    MAX_ENTRY_CHARS,
    EntryId,
    Place,
    Section,
    Target,
    Trust,
    hippod_id,
)
from hippod.cache.files import CachedFile
from hippod.extract.items import Item, names_in, naming_the_user
from hippod.extract.log import read_log
from hippod.extract.route import Route, route
from hippod.extract.tags import Tagged, read_tags
from hippod.guard.finding import MASK
from hippod.lang.text import bare, regex, short_hash, shorten
from hippod.lang.words import has_chinese
from hippod.markdown.blocks import Document, Kind
from hippod.markdown.entries import Entry
from hippod.markdown.inline import as_entry_text
from hippod.markdown.own_lines import BY_TOOL
from hippod.memory import identity
from hippod.memory.identity import project_key, twin_id
from hippod.memory.project_names import ProjectNames
from hippod.memory.sources import log_file, log_link
from hippod.memory.view import Memory, is_durable
from hippod.vault.receipts import Happened, ItemReceipt, LogReceipt

IMPORTED = "imported"  # in the front matter of a log that `import` wrote
STATEMENTS = "statements"  # its value, if the log holds what another tool remembers
TIMELINE_ITEM = "timeline"
REMEMBER_TOPIC = "remember"
_UNTAGGED = Tagged("")
_REMEMBER_LOG = regex(rf"[\d-]{{11}}{REMEMBER_TOPIC}(?:\.\w+)?\.md")
_TASKS = (Section.NEXT_STEPS, Section.TODOS)


@dataclass(frozen=True, slots=True)
class Statement:
    """An item that is meant for memory."""

    entry: Entry  # as it would be written
    receipt: ItemReceipt
    project: str | None = None
    tags: Tagged = _UNTAGGED
    curates: str = ""  # the log that the curator read, if its own log is only a companion
    imported: str = ""  # what its log holds, if `import` wrote it

    @property
    def is_firm(self) -> bool:
        """Tell whether its tags say that it is meant for memory, and no guess."""
        return self.tags.is_firm and self.entry.trust is not Trust.F0

    def twin(self) -> "Statement | None":
        """Return a deadline's second line, which stands among its project's To-dos."""
        if not (
            self.project and self.entry.due and self.entry.target.section is Section.NEXT_STEPS
        ):
            return None
        target = Target(Place.PROJECT, Section.TODOS, self.project)
        entry = msgspec.structs.replace(
            self.entry, id=identity.twin_id(self.entry.id), target=target
        )
        item = self.receipt.item + identity.TWIN_SUFFIX
        return Statement(entry, msgspec.structs.replace(self.receipt, item=item, entry=entry.id))


def item_of(receipt: ItemReceipt) -> str:
    """Return the ID of the item behind a receipt, also if the receipt is for its twin."""
    return receipt.item.removesuffix(identity.TWIN_SUFFIX)


class ReadLog:
    """A log, as the guard passed it, with its items by ID."""

    def __init__(
        self, memory: Memory, file: CachedFile, document: Document, known: LogReceipt | None
    ) -> None:
        self._memory = memory
        self._session = read_log(document)
        self.file = file
        self.document = document
        self.day = file.day or memory.today
        self._names = ProjectNames(memory.ws, self._projects)
        declared = as_entry_text(self._session.project or "")
        named = self._names.canonical(declared) if declared else None
        self.project = named or self._names.of_log(file.path, file.topic)
        self.is_old = (memory.today - self.day).days > memory.ws.settings.short_term.days
        self.is_by_request = _REMEMBER_LOG.fullmatch(file.path.rpartition("/")[2]) is not None
        self.id = known.log if known else ""
        curated = document.front.get("curates", "")
        original = memory.ledger.log_at(curated) if curated else None
        self.imported = document.front.get(IMPORTED, "")
        self.is_companion = bool(curated) or self.imported == STATEMENTS  # and so no session
        self.curates = original.log if original else ""
        self.items = self._items_by_id(known.day if known else self.day)

    @property
    def timeline_id(self) -> EntryId:
        """The ID of the log's line on the Timeline."""
        return hippod_id(short_hash(self.id, TIMELINE_ITEM))

    def item_ids(self) -> list[str]:
        """Return the items' IDs in order. A request that is made again stands there again."""
        if not self.is_by_request:
            return list(self.items)
        ids = (identity.item_id(self._minted, x.text, x.done) for x in self._session.items)
        return [item for item in ids if item in self.items]

    def came_by_tool(self, items: Sequence[str]) -> bool:
        """Tell whether an agent added one of these items with a tool call."""
        blocks = self.document.blocks
        lines = {b.line for b in blocks if b.kind is Kind.COMMENT and b.text == BY_TOOL}
        return any(self.items[item].line in lines for item in items)

    def identify(self, known: LogReceipt) -> None:
        """Take the log's ID from its receipt. Renamed to another date, it keeps its items' IDs."""
        self.id = known.log
        if known.day != self.day:
            self.items = self._items_by_id(known.day)

    def route(self, item: Item) -> Route:
        """Decide where in memory one of the log's items belongs."""
        routed = route(item, self.day, self._projects, self.project)
        target, project = routed.target, routed.project and self._names.canonical(routed.project)
        if target and target.project:
            target = msgspec.structs.replace(target, project=self._names.canonical(target.project))
        return msgspec.structs.replace(routed, target=target, project=project)

    def statement(self, item_id: str, routed: Route) -> Statement | None:
        """Make the statement for a routed item, or None if the item stays in the log."""
        text = _entry_text(routed.text)
        if routed.target is None or not text:
            return None
        item = self.items[item_id]
        entry = self._entry(hippod_id(item_id), text, routed.target)
        done = False if routed.target.section in _TASKS else None
        entry = msgspec.structs.replace(entry, trust=routed.trust, due=routed.due, done=done)
        digests = (
            identity.statement_digest(f"{text} {routed.due or ''}"),
            identity.sketch(item.text),
        )
        block = identity.statement_digest(self._block_texts.get(item.line, ""))
        receipt = ItemReceipt(self.id, item_id, entry.id, *digests, block)
        tags = read_tags(item.text)
        tags = msgspec.structs.replace(tags, effect=routed.effect, entry=routed.named)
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
    def _projects(self) -> Sequence[str]:
        return tuple(self._memory.projects())

    def _user_names(self) -> list[str]:
        profile = self._memory.file(Place.PROFILE).entries()
        return names_in(
            [entry.text for entry in profile if entry.target.section is Section.NAME],
            [entry.text for entry in profile if entry.target.section is Section.PREFERENCES],
        )

    @cached_property
    def _block_texts(self) -> dict[int, str]:
        return {block.line: block.text for block in self.document.blocks}

    def _items_by_id(self, minted: date) -> dict[str, Item]:
        """Give each item its ID, from its text as written, so that the profile cannot change it."""
        items, self._minted = self._session.items, minted
        return {
            identity.item_id(minted, written.text, written.done): item
            for written, item in zip(items, naming_the_user(items, self._user_names()), strict=True)
            if MASK not in item.text
        }

    def _entry(self, entry_id: EntryId, text: str, target: Target) -> Entry:
        link = log_link(self._memory.ws.layout, self.file.path)
        if target.project:
            target = msgspec.structs.replace(target, project=as_entry_text(target.project))
        return Entry(id=entry_id, text=text, target=target, day=self.day, links=(link,))


def reread(memory: Memory, receipt: ItemReceipt) -> Statement | None:
    """Read the statement behind a receipt from its log again, or None if it is gone."""
    known, file = memory.ledger.log(receipt.log), log_file(memory.ws, receipt.log)
    document = memory.ws.document(file.path) if file else None
    if known is None or file is None or document is None:
        return None
    log = ReadLog(memory, file, document, known)
    if receipt.item == TIMELINE_ITEM:
        return log.timeline()
    item = log.items.get(item_of(receipt))
    statement = log.statement(item_of(receipt), log.route(item)) if item else None
    return statement.twin() if statement and item_of(receipt) != receipt.item else statement


def _entry_text(text: str) -> str:
    safe = as_entry_text(text)
    return (
        safe if len(safe) <= MAX_ENTRY_CHARS else as_entry_text(shorten(safe, MAX_ENTRY_CHARS - 2))
    )


def project_of(memory: Memory, entry: Entry) -> str | None:
    """Return an entry's project. That of a deadline is the one whose To-dos have its twin."""
    if entry.target.section is Section.NEXT_STEPS and entry.due:
        entry = memory.get(twin_id(entry.id)) or entry
    return entry.target.project


def home_of(statement: Statement) -> str | None:
    """Return the project that a statement's line will have."""
    return statement.project if statement.twin() else statement.entry.target.project


def differ(first: str | None, second: str | None) -> bool:
    """Tell whether these are two projects, rather than one, or one and none."""
    return bool(first and second) and first != second and bare(first or "") != bare(second or "")


def belongs_elsewhere(memory: Memory, entry_id: str, project: str | None) -> bool:
    """Tell whether an entry, present or gone, is known to be another project's."""
    if project is None:
        return False
    if entry := memory.get(entry_id):
        return differ(project_of(memory, entry), project)
    filed = memory.ledger.latest(entry_id, Happened.FILED)
    # A log that leaves its project unsaid may well speak of the one where the line was deleted.
    if filed is None or not filed.other or project == GENERAL:
        return False
    return any(project_key(p) == filed.other and differ(p, project) for p in memory.projects())


def with_own_id(memory: Memory, statement: Statement) -> Statement:
    """Give a statement an ID of its own if another project said the same on the same day."""
    entry, project = statement.entry, home_of(statement)
    if not belongs_elsewhere(memory, entry.id, project):
        return statement
    own = hippod_id(short_hash(entry.id, project_key(project)))
    receipt = replace(statement.receipt, entry=own)
    return Statement(replace(entry, id=own), receipt, statement.project)


def is_exception(first: Entry, second: Entry) -> bool:
    """Tell whether one is a project's line, and the other how things are done everywhere else.

    "This repo uses yarn" does not contradict "Prefers npm".
    """
    own, usual = (first, second) if first.target.project else (second, first)
    if own.target.project in (None, GENERAL) or not is_durable(usual.target.place):
        return False
    is_fact = (usual.target.place, usual.target.section) == (Place.LONG_TERM, Section.FACTS)
    return not is_fact and not names(usual.text, own.target.project)


def names(text: str, project: str | None) -> bool:
    """Tell whether a text has the project's name in it."""
    edge = "" if has_chinese(text) else " "
    return bool(project) and f"{edge}{bare(project or '')}{edge}" in f" {bare(text)} "
