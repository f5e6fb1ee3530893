"""Set up a vault, or adopt one. Only what is missing is added."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hippod.base import system
from hippod.base.errors import FileError, HippodError, RefusedError
from hippod.base.model import Edit, EntryId, Place, Section, Target, Trust, is_hippod_id
from hippod.commands.sync import reconcile
from hippod.config.settings import Settings
from hippod.lang import packs
from hippod.lang.locale import find_zone
from hippod.lang.text import fold, nfc
from hippod.markdown.entries import SEPARATOR, Entry, block_id
from hippod.markdown.index_page import ROW_ID
from hippod.markdown.inline import as_entry_text
from hippod.markdown.memory_file import MemoryFile
from hippod.markdown.outline import SECTIONS, heading_text
from hippod.memory.draft import rewrite_files
from hippod.memory.notes import Notes
from hippod.memory.sources import log_link
from hippod.memory.workspace import Workspace, action
from hippod.memory.writing import other_writer, require_writer
from hippod.vault import reader, rules
from hippod.vault.devices import changing_state
from hippod.vault.layout import build_layout, detect_language
from hippod.vault.listing import walk
from hippod.vault.writer import Plan


def known_vaults() -> list[Path]:
    """Return the vaults that Obsidian knows, the most recently opened first."""
    opened = {}
    for home in map(Path, system.obsidian_folders()):
        try:
            for vault in json.loads((home / "obsidian.json").read_bytes())["vaults"].values():
                opened[Path(vault["path"])] = float(vault.get("ts", 0))
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            continue
    return [path for path in sorted(opened, key=lambda path: -opened[path]) if path.is_dir()]


class Answers(Struct, frozen=True):
    """These are the user's answers to `init`. An empty one stays "To confirm"."""

    name: str = ""
    timezone: str = ""
    never: tuple[str, ...] = ()
    sync: str = ""
    matter: str = ""
    communication: str = ""


class Initialised(Struct, frozen=True):
    """This is the result of `init`."""

    vault: str
    language: str
    adopted: bool  # it had a memory already
    changed: list[str]


def init(
    root: Path,
    settings: Settings,
    language: str | None,
    answers: Answers,
    open_workspace: Callable[[Settings], Workspace],
) -> Initialised:
    """Set up or adopt a vault. The language of existing files wins over the one asked for."""
    _check(answers)
    found = detect_language(root, settings)
    language = settings.language or found or language or packs.DEFAULT
    layout = build_layout(root, settings, language)
    memory = layout.locate(layout.memory)
    adopted = found is not None or (memory.is_dir() and any(memory.iterdir()))
    try:
        memory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise reader.file_error(str(memory), "created", error) from None
    changed = _set_up(open_workspace(replace(settings, language=language)), answers, adopted)
    return Initialised(root.as_posix(), language, adopted, sorted(set(changed)))


def _check(answers: Answers) -> None:
    from hippod.guard.gate import Gate
    from hippod.guard.never import NeverList

    if answers.timezone and not find_zone(answers.timezone):
        raise HippodError(
            "That time zone is not known.", "Use a name like Europe/Berlin, or UTC+8."
        )
    typed = (answers.name, answers.sync, answers.matter, answers.communication, *answers.never)
    if Gate(NeverList(), b"").findings("\n".join(typed)):
        raise RefusedError("One of the answers holds a secret.", "Answer again without it.")


@action
def _set_up(ws: Workspace, answers: Answers, adopted: bool) -> list[str]:
    layout = ws.layout
    changed = [layout.rules] if rules.install(layout, ws.size_limit) else []
    if other_writer(ws):
        return changed
    for folder in (layout.sessions, layout.scratch, layout.references, layout.briefs):
        ws.writer.make_folder(folder)
    first_log = f"{layout.sessions}/{ws.today()}-setup.md"
    source = str(ws.today()) if adopted else log_link(layout, first_log)
    edits = [_memory_edit(ws, place, answers, source) for place in Place]
    edits.append(_manual_edit(ws))
    pages = {layout.index: _index_head(ws)}
    pages |= {} if adopted else {first_log: _first_log(ws)}
    edits += [Edit(p, None, lines) for p, lines in pages.items() if not _exists(ws, p)]
    # Unguarded, because the do-not-record list itself is among these lines.
    changed += ws.writer.commit(Plan(edits), guarded=False)
    with changing_state(ws.folders.state) as state:
        state.since = state.since if adopted and state.since else ws.now()
        state.last_receipt_ns = state.last_receipt_ns if adopted else 0
    ws.prepare()  # the list may have gained rules
    if not adopted:
        changed += reconcile(ws).changed
    return changed


@action
def renew_rules(ws: Workspace) -> list[str]:
    """Renew the rules and the manual that an earlier release wrote, and return their paths."""
    layout, changed = ws.layout, []
    outdated = rules.outdated(layout, ws.size_limit)
    if layout.rules in outdated and rules.install(layout, ws.size_limit):
        changed.append(layout.rules)
    if layout.manual in outdated and not other_writer(ws):
        changed += ws.writer.commit(Plan([_manual_edit(ws)]), guarded=False)
    return changed


def _exists(ws: Workspace, path: str) -> bool:
    return os.path.lexists(ws.layout.locate(path))


def _manual_edit(ws: Workspace) -> Edit:
    """Write the manual, or bring an unedited one and its paths up to date."""
    path = ws.layout.manual
    if not _exists(ws, path):
        return Edit(path, None, rules.template(ws.layout, "manual.md"))
    try:
        lines = Notes(ws).lines(path) or []
    except FileError:
        return Edit(path, None, None)
    return Edit(path, lines, rules.renewed(ws.layout, lines, "manual.md"))


def _index_head(ws: Workspace) -> list[str]:
    sessions = ws.layout.sessions.rpartition("/")[2]
    return [f"# {ws.say('file.index')}", "", ws.say("index.intro", sessions=sessions)]


def _first_log(ws: Workspace) -> list[str]:
    results = [f"## {ws.say('log.results')}", f"- {ws.say('setup.result')}"]
    return [f"# {ws.say('setup.title')}", "", *results]


def _memory_edit(ws: Workspace, place: Place, answers: Answers, source: str) -> Edit:
    path, language = ws.layout.places[place], ws.layout.language
    given = [(section, text) for where, section, text in _answered(ws, answers) if where is place]
    try:
        before = Notes(ws).lines(path)
    except FileError:
        if given:
            raise
        return Edit(path, None, None)
    file = MemoryFile(path, place, "\n".join(before or _skeleton(ws, place)), language)
    unanswered = set()
    for number, (section, text) in enumerate(given):
        if not any(
            fold(line).lstrip("-* ").startswith(fold(text + SEPARATOR)) for line in file.lines()
        ):
            level = [] if section is Section.DO_NOT_RECORD else [Trust.F1]
            raw = "- " + SEPARATOR.join([text, *level, source])
            file.add(
                Entry(id=EntryId(str(number)), text=text, target=Target(place, section), raw=raw)
            )
            unanswered.add(_placeholder(ws, section) if place is Place.PROFILE else "-")
    after = [line for line in file.lines() if line not in unanswered]
    return Edit(path, before, after if unanswered or before is None else before)


def _answered(ws: Workspace, answers: Answers) -> Iterator[tuple[Place, Section, str]]:
    sync = answers.sync and ws.say("setup.sync", answer=answers.sync)
    for place, section, text in (
        (Place.PROFILE, Section.NAME, answers.name),
        (Place.PROFILE, Section.TIME_ZONE, answers.timezone),
        (Place.PROFILE, Section.PREFERENCES, answers.communication),
        (Place.LONG_TERM, Section.TOOLS, sync),
        (Place.SHORT_TERM, Section.IN_PROGRESS, answers.matter),
    ):
        if text.strip():
            yield place, section, as_entry_text(text)
    for term in filter(str.strip, answers.never):
        yield Place.PROFILE, Section.DO_NOT_RECORD, " ".join(term.split())


def _skeleton(ws: Workspace, place: Place) -> list[str]:
    lines = [f"# {ws.say(f'file.{place}')}"]
    for section in () if place is Place.PROJECT else SECTIONS[place]:
        lines += ["", f"## {heading_text(place, section, ws.layout.language)}"]
        lines += [_placeholder(ws, section)] if place is Place.PROFILE else []
    return lines


def _placeholder(ws: Workspace, section: Section) -> str:
    return "- " + ws.say("setup.unanswered", field=ws.say(f"setup.{section}"))


# What a link, a code span or some file system cannot hold.
_UNFIT_NAME = re.compile(
    r'[\x00-\x1f/\\:*?"<>|\[\]#^`%]|^\s|[\s.]$|^$'
    r"|(?i:^(?:con|prn|aux|nul|com\d|lpt\d)\s*(?:\.|$))"  # devices on Windows
)


class Moved(Struct, frozen=True):
    """This is the result of `move`: both names, and the files whose text changed."""

    former: str
    memory: str
    changed: list[str]


def move(ws: Workspace, name: str, reopen: Callable[[str], Workspace]) -> Moved:
    """Give the memory folder another name at the vault's root. Logs keep their text.

    `reopen` is called with the name once the folder has it, and returns the vault opened anew.
    """
    former, name = ws.layout.memory, nfc(name).removesuffix("/")
    if name == former:
        return Moved(former, name, [])
    _check_new_name(ws, name)
    reconcile(ws)  # a log that has both changed and moved would pass for a new one
    _rename(ws, name)
    ws.close()
    renamed = reopen(name)
    changed = {*_update_mentions(renamed, former), *reconcile(renamed).changed}
    return Moved(former, name, sorted(changed))


def _check_new_name(ws: Workspace, name: str) -> None:
    require_writer(ws)
    if _UNFIT_NAME.search(name):
        remedy = "Give a plain name such as `Agent`, without slashes or brackets."
        raise HippodError("That cannot be the memory folder's name.", remedy)
    if fold(name) in map(fold, [*os.listdir(ws.layout.root), ws.layout.briefs, ws.layout.rules]):
        raise RefusedError(f"The vault already has something named `{name}`.", "Choose another.")


@action
def _rename(ws: Workspace, name: str) -> None:
    former = ws.layout.memory
    ws.writer.recover()  # an unfinished write names the old paths
    try:
        system.patiently(lambda: ws.layout.locate(former).rename(ws.layout.root / name))
    except OSError as error:
        raise reader.file_error(former, "renamed", error) from None
    ws.writer.journal.follow_rename(former, name)


@action
def _update_mentions(ws: Workspace, former: str) -> list[str]:
    """Change the rules, the manual and people's lines. Filing repairs the links of hippod's."""
    layout = ws.layout
    mention = re.compile(rf"(?<![A-Za-z0-9_.-]){re.escape(former)}(?=/)")

    def updated(text: str) -> str:
        return mention.sub(lambda _: layout.memory, text)

    changed = [layout.rules] if rules.rewrite(layout, ws.size_limit, updated) else []
    edits = []
    pages = [path for path, _ in walk(layout, layout.project_pages) if layout.is_project_page(path)]
    for path in (layout.manual, layout.index, *layout.memory_files(), *pages):
        with suppress(FileError):  # `status` names an unreadable file
            if lines := Notes(ws).lines(path):
                after = [line if _is_own(line) else updated(line) for line in lines]
                edits.append(Edit(path, lines, after))
    return changed + rewrite_files(ws, edits, guarded=True)


def _is_own(line: str) -> bool:
    key = block_id(line) or ""
    return is_hippod_id(key) or key.startswith(ROW_ID)
