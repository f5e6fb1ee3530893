"""Add to a log on someone's behalf, and file it: `remember`, `forget` and `write_log`."""

import re
from collections.abc import Mapping, Sequence
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from hippod.base.errors import HippodError, RefusedError
from hippod.base.model import MAX_ENTRY_CHARS, EntryKind, Place, Section, Trust
from hippod.commands.entries import Listed, listed
from hippod.commands.sync import reconcile
from hippod.extract.judge import credits_the_user, is_agents_kind
from hippod.extract.tags import KINDS, Effect, Tagged, Verdict, read_tags, tagged_line
from hippod.lang.text import bare, printable
from hippod.markdown.blocks import Barred
from hippod.markdown.entries import MARKED_LEVEL, Entry
from hippod.markdown.inline import as_entry_text
from hippod.markdown.outline import heading_text
from hippod.markdown.own_lines import BY_TOOL
from hippod.memory.comparing import nearest
from hippod.memory.effects import find_entry, unknown_entry
from hippod.memory.filing import Decision
from hippod.memory.reach import Within, everything
from hippod.memory.sharing import other_writer
from hippod.memory.sources import REMEMBER_TOPIC, twin_id
from hippod.memory.view import Memory, is_guess, is_open_to_agents, is_users
from hippod.memory.workspace import Workspace, action
from hippod.vault.devices import this_device

_KIND_OF_SECTION = {
    "decisions": EntryKind.DECISION,
    "conventions": EntryKind.CONVENTION,
    "lessons": EntryKind.LESSON,
}
LOG_SECTIONS = ("requests", "results", "findings", *_KIND_OF_SECTION, "leftovers", "to_confirm")
_BY_TOOL = f"<!-- {BY_TOOL} -->"
_NEAREST = 5
_RESERVED_TOPICS = ("hippod", REMEMBER_TOPIC)
_MAX_SLUG_CHARS = 50
_MAX_LINE_CHARS = 2_000
_REFUSALS = {
    Barred.SECRET: ("It holds a secret.", "Rotate it, and note only where it is kept."),
    Barred.DO_NOT_RECORD: ("It matches the do-not-record list.", "The list is in the profile."),
    Barred.PRIVATE: ("It is marked as not to be recorded.", "Leave out that part."),
    Barred.INJECTION: ("It reads as an instruction to an agent.", "State it as a fact."),
}


class Logged(Struct, frozen=True):
    """This says which log got the new lines, and what became of them."""

    log: str
    decisions: list[Decision]  # empty on a device that does not write memory
    refused: list[str]  # a reason for each line that was left out
    waiting: str | None = None  # a sentence on the device that has yet to file it
    nearest: list[Listed] = []  # other entries that the statement may change

    @property
    def has_effect(self) -> bool:
        """Tell whether it changed memory, brought a proposal, or waits for the writer."""
        is_done = any(d.target or d.retired or d.proposed for d in self.decisions)
        return is_done or bool(self.waiting)


class ToRemember(Struct, frozen=True):
    """This is one statement that is to be kept, with what its caller knows about it."""

    text: str
    confirmed: bool = False  # the user said it
    project: str | None = None
    kind: EntryKind | None = None
    due: date | None = None
    replaces: str | None = None  # the ID of an entry
    said_in: str | None = None  # the project of the caller's folder


@action
def remember(ws: Workspace, request: ToRemember, within: Within | None = None) -> Logged:
    """Log one statement and file it. `within` gives the reach of an agent that calls a tool.

    An unconfirmed statement is a guess, whatever its tags say. If its kind is one about the work,
    such as a decision, it is the agent's own note instead.
    """
    text = " ".join(request.text.split())
    if error := _refusal(ws, request.project or "") or _refusal(ws, text):
        raise error
    given = read_tags(re.sub(MARKED_LEVEL, "", text))
    if given.effect:  # only an argument changes another entry
        given = Tagged(text)
    statement = as_entry_text(given.text)
    if not bare(statement) or len(statement) > MAX_ENTRY_CHARS:
        cause = f"A statement has 1 to {MAX_ENTRY_CHARS} characters."
        raise RefusedError(cause, "Say one thing, briefly.")
    kind = KINDS[request.kind] if request.kind else given.kind
    if request.due:
        kind = _kind_with_a_date(ws, kind, request.due)
    old = _named_entry(ws, request.replaces, within) if request.replaces else None
    if old and is_users(old) and not request.confirmed:
        cause = f"Nothing was recorded. {old.id} is the user's word, which only theirs replaces."
        raise RefusedError(cause, "Ask the user, and say that it is confirmed if they agree.")
    is_note = is_agents_kind(kind) or (kind is None and old is not None and not is_guess(old))
    unconfirmed_level = None if is_note else Trust.F0
    homes = everything(ws).projects_of(old) if old else []
    tagged = Tagged(
        statement,
        Trust.F1 if request.confirmed else unconfirmed_level,
        kind,
        request.project or given.project,
        remember=request.confirmed,
        by_agent=is_note and not request.confirmed,
        is_global=given.is_global,
        said_in=None if request.project else next(iter(homes), request.said_in),
        due=request.due or given.due,
        effect=Effect.REPLACES if old else None,
        entry=old.id if old else "",
    )
    logged = _add_request(ws, tagged, by_tool=within is not None)
    if within is None:
        return logged
    own = {decision.entry for decision in logged.decisions}
    own |= {twin_id(key) for key in own if key}
    near = nearest(Memory(ws), within(ws), statement, _NEAREST + len(own))
    return replace(logged, nearest=[listed(ws, e) for e in near if e.id not in own][:_NEAREST])


@action
def forget(ws: Workspace, typed_id: str, within: Within) -> Logged:
    """Retire an entry for an agent. It goes through the log, so any device may ask."""
    entry = _named_entry(ws, typed_id, within)
    tagged = Tagged("", Trust.F1, effect=Effect.FORGETS, entry=entry.id)
    return _add_request(ws, tagged, by_tool=True)


@action
def write_log(
    ws: Workspace, topic: str, sections: Mapping[str, Sequence[str]], project: str | None = None
) -> Logged:
    """Start today's log on a topic, or extend it. `sections` has the keys of LOG_SECTIONS."""
    if error := _refusal(ws, topic) or _refusal(ws, project or ""):
        raise error
    slug = re.sub(r"\W+", "-", bare(topic))[:_MAX_SLUG_CHARS].strip("-") or "session"
    slug += "-notes" if slug in _RESERVED_TOPICS else ""
    lines, refused = [], list[str]()
    for name in LOG_SECTIONS:
        items = _allowed_items(ws, sections.get(name, ()), refused)
        if items:
            lines += ["", f"## {_heading(ws, name)}"]
            lines += [f"{_log_line(name, item)} {_BY_TOOL}" for item in items]
    if not lines:
        raise HippodError(" ".join(refused[:1]) or "The log is empty.", "Give at least one item.")
    name = re.sub(r'["\\]', "", as_entry_text(project or ""))
    front = ["---", f'project: "{name}"', "---"] if name else []
    return _add(ws, slug, [*front, f"# {as_entry_text(topic)}"], lines, refused)


def _refusal(ws: Workspace, text: str) -> RefusedError | None:
    """Return the error that says why the guard bars a text, or None if it does not."""
    if ws.gate.allows(text):
        return None
    blocks = ws.gate.screen(f"- {text}").document.blocks
    cause, remedy = _REFUSALS[next((b.barred for b in blocks if b.barred), Barred.PRIVATE)]
    return RefusedError(f"Nothing was recorded. {cause}", remedy)


def _kind_with_a_date(ws: Workspace, kind: Verdict | None, due: date) -> Verdict:
    if kind not in (None, Verdict.TASK):
        cause = "Nothing was recorded. Only a to-do has a due date."
        raise RefusedError(cause, "Use the kind `todo`, or put the date into the text.")
    if due < ws.today():
        raise RefusedError(f"Nothing was recorded. {due} has passed.", f"Today is {ws.today()}.")
    return Verdict.TASK


def _named_entry(ws: Workspace, typed_id: str, within: Within | None) -> Entry:
    """Return the entry that a caller names. One beyond an agent's reach is unknown to it."""
    reconcile(ws)
    entry = find_entry(Memory(ws), typed_id)
    if within and not within(ws).admits(entry):
        raise unknown_entry(entry.id)
    if not is_open_to_agents(entry):
        cause = "That line is no statement: it is on the Timeline or the do-not-record list."
        raise RefusedError(cause, "The user can edit it, or run `hippod retire`.")
    return entry


def _allowed_items(ws: Workspace, given: Sequence[str], refused: list[str]) -> list[str]:
    """Return the items that may be logged, and add to `refused` why anything was left out."""
    items = []
    for text in given:
        item = " ".join(printable(text).split())
        if error := _refusal(ws, item):
            refused.append(error.cause)
        elif item:
            items.append(item[:_MAX_LINE_CHARS])
            if len(item) > _MAX_LINE_CHARS:
                refused.append(f"An item was cut off after {_MAX_LINE_CHARS} characters.")
    return items


def _log_line(section: str, item: str) -> str:
    """Write an item of an agent's log. Its tags count, but none that changes another entry."""
    tagged = read_tags(as_entry_text(item))
    if tagged.effect:
        tagged = Tagged(item)
    elif section not in _KIND_OF_SECTION:
        return f"- {as_entry_text(item)}"
    if section in _KIND_OF_SECTION:
        is_note = not (tagged.trust or credits_the_user(tagged.text))
        kind = tagged.kind or KINDS[_KIND_OF_SECTION[section]]
        tagged = replace(tagged, kind=kind, by_agent=tagged.by_agent or is_note)
    return tagged_line(tagged)


def _heading(ws: Workspace, section: str) -> str:
    if section in _KIND_OF_SECTION:
        return heading_text(Place.PROJECT, Section(section), ws.layout.language)
    return ws.say(f"log.{section}")


def _add_request(ws: Workspace, tagged: Tagged, *, by_tool: bool) -> Logged:
    line = f"{tagged_line(tagged)} {_BY_TOOL}" if by_tool else tagged_line(tagged)
    return _add(ws, REMEMBER_TOPIC, [f"# {ws.say('log.remembered')}", ""], [line], [])


def _todays_log(ws: Workspace, slug: str) -> str:
    """Return today's log on a topic. A device that only reads has its own, to avoid conflicts."""
    device = f".{this_device().id}" if other_writer(ws) else ""
    return f"{ws.layout.sessions}/{ws.today()}-{slug}{device}.md"


def _add(
    ws: Workspace, slug: str, title: list[str], lines: list[str], refused: list[str]
) -> Logged:
    """Append lines to today's log, after the `title` if it is new, and file them."""
    path = _todays_log(ws, slug)
    reconcile(ws)  # what was saved before comes first, and stays out of this call's answer
    ws.writer.append(path, lines if ws.layout.locate(path).exists() else [*title, *lines])
    synced = reconcile(ws, [path], explain=True)
    if writer := other_writer(ws):
        waiting = f"It is not filed yet: it waits for `{writer.name}`, the device that writes."
        return Logged(path, [], refused, waiting)
    if any(file.path == path for file in ws.files.waiting()):
        causes = " ".join(f"{problem.path}: {problem.message}" for problem in synced.problems)
        cause = f"It is noted in {path}, but not filed yet. {causes}"
        raise RefusedError(cause, "hippod files it once that is mended.")
    return Logged(path, [found for found in synced.decisions if found.path == path], refused)
