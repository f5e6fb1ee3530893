"""Write what was found into logs and file them: for `import`, and for following an agent."""

import os
import re
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import date
from functools import cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hippod.agents import AGENTS
from hippod.agents.capture import Imported, import_chat, import_transcript
from hippod.agents.prompt_log import front_matter
from hippod.base import storage
from hippod.base.errors import HippodError
from hippod.base.model import EntryId, EntryKind, FileKind, Place, Problem, Section, Trust
from hippod.commands.changes import restore
from hippod.commands.entries import cached_entries
from hippod.commands.sync import Synced, reconcile
from hippod.config.settings import store_settings
from hippod.extract.cues import Cue, Role, Sign, role_of, signs
from hippod.extract.examining import meant_cues
from hippod.extract.items import Item
from hippod.extract.lines import fitted
from hippod.extract.log import names_a_topic
from hippod.extract.route import Route, route
from hippod.extract.tags import KINDS, Tagged, tagged_line
from hippod.importing import agent_files
from hippod.importing.agent_files import is_abandoned
from hippod.importing.finding import (
    CONVERSATIONS,
    ImportPlan,
    NewPieces,
    keys_file,
    naming_problems,
    read_files,
)
from hippod.importing.source import Chat, Diary, File, Recollection, Source
from hippod.lang.text import short_hash
from hippod.markdown.blocks import Kind
from hippod.markdown.entries import Entry
from hippod.markdown.inline import as_entry_text
from hippod.memory.comparing import with_twin
from hippod.memory.draft import drafting
from hippod.memory.intake import refresh
from hippod.memory.operations import Operation, Retire
from hippod.memory.placing import settle_disputes
from hippod.memory.project_names import listed_folders, real, usable_name
from hippod.memory.reach import is_private
from hippod.memory.sharing import other_writer, project_for
from hippod.memory.statements import IMPORTED, STATEMENTS, read_again
from hippod.memory.view import Memory
from hippod.memory.workspace import Options, Workspace, action
from hippod.vault.devices import this_device
from hippod.vault.receipts import Happened, Reason

# The agents whose memory the daemon can follow, each with its source and its files.
FOLLOWED = {
    "claude-code": (agent_files.CLAUDE_MEMORY, agent_files.claude_memory_files),
    "codex": (agent_files.CODEX_MEMORY, agent_files.codex_memory_files),
}
_DIGITS_AS_LETTERS = str.maketrans("0123456789", "abcdefghij")
_QUOTES = re.compile('["“”„「」]')
# In these sections a followed line is the agent's own note. Anywhere else it is a guess.
_AGENTS_KINDS = {
    Section.DECISIONS: EntryKind.DECISION,
    Section.CONVENTIONS: EntryKind.CONVENTION,
    Section.LESSONS: EntryKind.LESSON,
    Section.TODOS: EntryKind.TODO,
}


class Brought(Struct):
    """This record says what an import did."""

    entries: int = 0  # that are new in memory
    logs: int = 0  # that are new in the vault
    imported: list[Imported] = []  # one for each conversation
    changed: list[str] = []
    problems: list[Problem] = []

    @property
    def summary(self) -> str:
        """Return one sentence on the outcome."""
        if not (self.entries or self.logs):
            return "Nothing new was imported."
        return f"New entries: {self.entries}. New logs: {self.logs}. `hippod undo` takes all back."


class Followed(Struct, frozen=True):
    """This record says what the agents' own memory held at the last look, and has no words."""

    files: dict[str, list[str]] = {}  # the keys of the statements in each file
    retired: dict[str, EntryId] = {}  # the entries that left with their statements, by key


@action
def bring(ws: Workspace, plan: ImportPlan, *, chats: bool = False) -> Brought:
    """Import the plan's pieces as the user's word, in one step of `undo`.

    The conversations of exports come along only with `chats`.
    """
    if not _unfiled_imports(ws):  # otherwise this goes on with an import that was interrupted
        reconcile(ws)
    first, before = ws.writer.journal.next_number(), {entry.id for entry in cached_entries(ws)}
    brought = Brought(problems=[*plan.problems])
    _write_pieces(ws, plan, confirmed=True)
    # An agent may rewrite a memory before it is first looked at again.
    known = storage.load(_followed_file(ws), Followed) or Followed()
    if (files := plan.keys_by_file() | known.files) != known.files:
        storage.save(_followed_file(ws), replace(known, files=files))
    for found in plan.found.values():
        if chats or found.source is CONVERSATIONS:
            _capture(ws, found, brought)
    logs = _unfiled_imports(ws)
    synced = reconcile(ws)
    if not other_writer(ws):
        checksums = {log: short_hash(ws.text(log) or "") for log in logs}
        ws.writer.journal.join(first, "import", checksums)
    brought.entries = sum(entry.id not in before for entry in cached_entries(ws))
    brought.logs, brought.changed = len(logs), synced.changed
    brought.problems += synced.problems
    return brought


def start_following(options: Options, agents: list[str]) -> None:
    """Have the daemon follow these agents' memory. A service would not find their folders."""
    folders = [*options.settings().agents.follow, *(str(AGENTS[name].home()) for name in agents)]
    store_settings(options.config_file, {"agents.follow": list(dict.fromkeys(folders))})


def _followed_file(ws: Workspace) -> Path:
    """Return where this device stores its `Followed` record."""
    return ws.folders.state / "followed.json"


def _key_comment(key: str) -> str:
    """Return the text of the comment that ties a line in a log to an agent's statement.

    With its digits, the key would look like the password that some lines speak of.
    """
    return f"memory {key.translate(_DIGITS_AS_LETTERS)}"


def is_hedged(recollection: Recollection) -> bool:
    """Tell whether a recollection stays a guess even when the user accepts the list."""
    cues = meant_cues(recollection.text)
    present = [cue for cue in (Cue.HEDGE, Cue.MAYBE, Cue.RULE, Cue.CONDITION) if cue in cues]
    first = min(present, key=lambda cue: cues[cue], default=None)
    # In "Ask before you delete what may be needed", the doubt is part of a firm rule.
    return recollection.is_guess or first in (Cue.HEDGE, Cue.MAYBE)


def _unfiled_imports(ws: Workspace) -> list[str]:
    """Return the logs that an import has created and that were never filed."""
    refresh(ws)
    logs = []
    for log in ws.files.waiting():
        is_new = ws.ledger.log_at(log.path) is None
        if is_new and IMPORTED in ws.files.document(log.path).front:
            logs.append(log.path)
    return logs


def _capture(ws: Workspace, found: NewPieces, brought: Brought) -> None:
    """Write a source's conversations to logs."""
    source, problems = found.source, list[Problem]()
    bar = iter(ws.progress("Importing", range(found.conversations)))  # a file may hold many
    for file in found.files:
        with naming_problems(ws, file.path, problems):
            if source is CONVERSATIONS:
                next(bar, None)
                brought.imported.append(import_transcript(ws, file.path, is_old=True))
            for chat in source.read(file):
                if not isinstance(chat, Chat):
                    continue
                name = f"import-{source.name}-{short_hash(chat.key, length=6)}"
                done = import_chat(ws, str(file.path), source.title, name, chat.turns)
                if done.prompts or done.left_out:
                    next(bar, None)
                    brought.imported.append(done)
    deque(bar, maxlen=0)  # runs the progress bar to its end
    brought.problems += [problem for problem in problems if problem not in brought.problems]


def _write_pieces(ws: Workspace, plan: ImportPlan, *, confirmed: bool) -> None:
    """Write recollections and diaries into logs, and note their keys so that none comes again."""
    project_of = cache(lambda home: _project(ws, home))
    device = f".{this_device().id}" if other_writer(ws) else ""
    for name, found in plan.found.items():
        by_day: dict[date, list[str]] = {}
        for key, recollection in found.recollections.items():
            line = _line(recollection, project_of(recollection.home), confirmed=confirmed)
            if name in FOLLOWED:
                line += f" <!-- {_key_comment(key)} -->"
            by_day.setdefault(recollection.day, []).append(line)
        for day, lines in by_day.items():
            stem = f"{ws.layout.sessions}/{day}-import-{name}"
            log = _unfiled_name(ws, stem, device)
            _append(ws, log, {IMPORTED: STATEMENTS}, [f"# {found.source.title}", "", *lines])
        for diary in ws.progress("Importing", found.diaries):
            mark = short_hash(diary.key, length=6)
            log = f"{ws.layout.sessions}/{diary.day}-import-{name}-{mark}{device}.md"
            front = {"title": _topic(diary) or name, "project": project_of(diary.home)}
            _append(ws, log, {**front, IMPORTED: "note"}, diary.lines)
        if keys := [*found.recollections, *found.diary_keys]:
            _append(ws, keys_file(ws, this_device().id), {"version": "1"}, keys)


def _topic(diary: Diary) -> str:
    """Return the first heading of a note that names a topic, since its log's name has none."""
    headings = (line.lstrip("# ") for line in diary.lines if line.startswith("#"))
    return next((text for text in headings if names_a_topic(text) and not role_of(text)), "")


def _unfiled_name(ws: Workspace, stem: str, device: str) -> str:
    """Return the first of `STEM.md`, `STEM-2.md` and so on that names no log that was filed."""
    log, number = f"{stem}{device}.md", 1
    while ws.ledger.log_at(log):
        number += 1
        log = f"{stem}-{number}{device}.md"
    return log


def _append(ws: Workspace, path: str, front: dict[str, str | None], lines: list[str]) -> None:
    """Add lines to a file, unless an interrupted import has got that far."""
    text = ws.text(path)
    if text is None:
        ws.writer.append(path, [*front_matter(front), *lines])
    elif "\n".join(lines) not in text:
        ws.writer.append(path, lines)


def _project(ws: Workspace, home: Path | str | None) -> str | None:
    """Return a piece's project. A folder that has a memory is one, even if it is gone."""
    if isinstance(home, Path):
        if project := project_for(ws, home):
            return project
        folder = real(home)
        is_none = real(Path.home()).is_relative_to(folder) or folder == real(ws.layout.root)
        home = None if is_none else folder.name
    name = usable_name(home) if home else None
    return project_for(ws, None, name) if name and ws.gate.allows(name) else None


def _line(recollection: Recollection, project: str | None, *, confirmed: bool) -> str:
    """Write a recollection as a tagged line, or as a quotation if it is to make no entry."""
    text = fitted(recollection.text)
    if recollection.about_user and Sign.HERE not in signs(text):
        project = None
    plain = Tagged(text, Trust.F1, is_global=not project, said_in=project)
    if len(_routed(replace(plain, remember=True), recollection).text) < len(text) // 2:
        plain = replace(plain, text=_QUOTES.sub("'", text))  # or only a quotation in it is filed
    # `[remember]` would also let through another person's private matter, so that is tried first.
    if (
        recollection.is_detail
        or _routed(replace(plain, kind=KINDS[EntryKind.FACT]), recollection).target is None
    ):
        return f"> {f'[in: {project}] ' if project else ''}{as_entry_text(recollection.text)}"
    if is_hedged(recollection):
        return tagged_line(replace(plain, trust=Trust.F0))
    tagged = _with_kind(replace(plain, remember=True), recollection)
    if confirmed:
        return tagged_line(tagged)
    target = _routed(tagged, recollection).target
    if target and not recollection.about_user and (kind := _AGENTS_KINDS.get(target.section)):
        return tagged_line(replace(plain, trust=None, by_agent=True, kind=KINDS[kind]))
    return tagged_line(replace(plain, trust=Trust.F0))


def _with_kind(tagged: Tagged, recollection: Recollection) -> Tagged:
    """Give a line the kind that its source names, unless its wording has a better place."""
    routed = _routed(tagged, recollection)
    kind, place = recollection.kind, routed.target and routed.target.place
    section = routed.target and routed.target.section
    is_passing = place is Place.SHORT_TERM and not routed.due
    if kind is EntryKind.PREFERENCE:
        is_unplaced = is_passing or (section is Section.FACTS and not is_private(tagged.text))
        kind = (EntryKind.CONVENTION if tagged.said_in else kind) if is_unplaced else None
    elif kind is EntryKind.CONVENTION and (place is Place.PROJECT or not tagged.said_in):
        kind = None
    if routed.due or routed.forgets:
        return tagged
    kind = kind or (EntryKind.FACT if is_passing else None)
    return replace(tagged, kind=KINDS[kind], remember=False) if kind else tagged


def _routed(tagged: Tagged, recollection: Recollection) -> Route:
    """Return what filing would make of a tagged line."""
    return route(Item(tagged_line(tagged).removeprefix("- "), 0, Role.OTHER), recollection.day)


def followed_files(ws: Workspace) -> dict[Path, tuple[int, int]]:
    """Return the files of the agents' own memory, each with its time and size."""
    stamps = {}
    for path in _sources(ws):
        with suppress(OSError):
            stamps[path] = (path.stat().st_mtime_ns, path.stat().st_size)
    return stamps


@action
def follow(ws: Workspace, paths: Collection[Path]) -> Synced:
    """Log the new lines of these followed files, and retire what no file says any longer.

    The caller has the logs filed. The old entries leave first, since a reworded line could
    otherwise pass for a repeat of one that is about to go.
    """
    sources = _sources(ws)
    files = [(sources[path], File(ws, path)) for path in paths if path in sources]
    # Under a guessed project, all statements of an abandoned file would seem to have changed.
    plan = read_files(ws, [(source, file) for source, file in files if not is_abandoned(file)])
    folders = {real(path.parent) for path in sources}
    changed = [] if other_writer(ws) else _follow_changes(ws, plan, folders)
    _write_pieces(ws, plan, confirmed=False)
    return Synced(changed, plan.problems, [])


def _sources(ws: Workspace) -> dict[Path, Source]:
    """Return the memory files in the followed folders, each with its source."""
    sources: dict[Path, Source] = {}
    for folder in listed_folders(ws.settings.agents.follow):
        for source, files_in in FOLLOWED.values():
            sources |= dict.fromkeys(files_in(folder), source)
    return sources


def _follow_changes(ws: Workspace, plan: ImportPlan, folders: set[Path]) -> list[str]:
    """Retire the entries whose statements have left the files, and restore those that are back.

    Return the paths that this has changed.
    """
    known = storage.load(_followed_file(ws), Followed) or Followed()
    tops = [*listed_folders(ws.settings.agents.follow), *folders]
    files = {path: keys for path, keys in known.files.items() if not _was_deleted(Path(path), tops)}
    files |= plan.keys_by_file()
    present = {key for keys in files.values() for key in keys}
    gone = {key for keys in known.files.values() for key in keys} - present
    retired, changed = dict(known.retired), []
    if gone:
        changed += reconcile(ws).changed
        with drafting(ws) as draft:
            for key, entry in _entries_from(draft, gone):
                draft.apply(_retirement(draft, entry))
                retired[key] = entry.id
            changed += draft.save("sync")
    for key in present.intersection(retired):
        with suppress(HippodError):  # the user has erased it since
            changed.append(restore(ws, retired.pop(key)).path)
    if Followed(files, retired) != known:
        storage.save(_followed_file(ws), Followed(files, retired))
    return changed


def _was_deleted(path: Path, followed: Collection[Path]) -> bool:
    """Tell whether an agent has deleted a memory. A whole folder goes for other reasons."""
    try:
        path.lstat()
    except FileNotFoundError:
        return os.path.isdir(path.parent) and any(map(path.is_relative_to, followed))
    except OSError:
        pass  # its folder is closed or its drive is failing, so it may well be there
    return False


def _retirement(memory: Memory, entry: Entry) -> list[Operation]:
    lines = with_twin(memory, entry)
    return [*(Retire(line.id, Reason.WITHDRAWN) for line in lines), *settle_disputes(memory, entry)]


def _entries_from(memory: Memory, keys: Collection[str]) -> Iterator[tuple[str, Entry]]:
    """Yield the entries that nothing but these imported statements stands behind, with the keys."""
    ledger, comments = memory.ledger, {_key_comment(key): key for key in keys}
    for file in memory.ws.files.of_kind(FileKind.LOG):
        if not any(f"-import-{name}" in file.path for name in FOLLOWED):
            continue
        text = "" if file.problem else memory.ws.text(file.path) or ""
        has_any = any(comment in text for comment in comments)
        log = read_again(memory, file, ledger.log_at(file.path)) if has_any else None
        if log is None:
            continue
        blocks = log.document.blocks
        lines = {b.line: comments.get(b.text) for b in blocks if b.kind is Kind.COMMENT}
        for item_id, item in log.items.items():
            key, receipt = lines.get(item.line), ledger.item(log.id, item_id)
            entry = memory.get(receipt.entry) if receipt else None
            if key and entry and _is_only_the_agents(memory, entry):
                yield key, entry


def _is_only_the_agents(memory: Memory, entry: Entry) -> bool:
    """Tell whether an entry has one source, and no person has edited or confirmed it."""
    is_confirmed = memory.ledger.latest(entry.id, Happened.CONFIRMED) is not None
    is_untouched = memory.owns(entry) and not entry.barred and not is_confirmed
    return is_untouched and len(memory.ledger.items_behind(entry.id)) == 1
