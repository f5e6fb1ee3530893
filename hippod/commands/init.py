"""Set up or adopt a vault, rename its memory folder, and install the search model."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hippod.base import system
from hippod.base.errors import FileError, HippodError, RefusedError
from hippod.base.model import Edit, EntryId, Place, Section, Target, Trust, is_hippod_id
from hippod.commands.sync import reconcile
from hippod.config.settings import Settings, store_settings
from hippod.guard.gate import Gate
from hippod.guard.never import NeverList
from hippod.lang import packs
from hippod.lang.locale import find_zone
from hippod.lang.text import fold, nfc
from hippod.markdown.entries import SEPARATOR, Entry, block_id
from hippod.markdown.index_page import ROW_ID
from hippod.markdown.inline import as_entry_text
from hippod.markdown.memory_file import MemoryFile
from hippod.markdown.outline import SECTIONS, heading_text
from hippod.meaning.models import chosen_name, is_folder, missing_library
from hippod.memory.draft import rewrite_files
from hippod.memory.sharing import other_writer, require_writer
from hippod.memory.sources import log_link
from hippod.memory.workspace import Options, Workspace, action
from hippod.vault import reader, rules
from hippod.vault.devices import changing_state
from hippod.vault.layout import build_layout, detect_language, memory_folder
from hippod.vault.listing import walk
from hippod.vault.writer import Plan

# What a link, a code span or some file system cannot hold.
_UNFIT_NAME = re.compile(
    r'[\x00-\x1f/\\:*?"<>|\[\]#^`%]|^\s|[\s.]$|^$'
    r"|(?i:^(?:con|prn|aux|nul|com\d|lpt\d)\s*(?:\.|$))"  # devices on Windows
)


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


class Moved(Struct, frozen=True):
    """This is the result of `move`: both names, and the files whose text changed."""

    former: str
    memory: str
    changed: list[str]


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


def init(
    root: Path, settings: Settings, language: str | None, answers: Answers, today: date | None
) -> Initialised:
    """Set up or adopt a vault, adding only what is missing.

    The language of existing files wins over the one asked for.
    """
    _check_answers(answers)
    found = detect_language(root, settings)
    language = settings.language or found or language or packs.DEFAULT
    layout = build_layout(root, settings, language)
    memory = layout.locate(layout.memory)
    adopted = found is not None or (memory.is_dir() and any(memory.iterdir()))
    try:
        memory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise reader.file_error(str(memory), "created", error) from None
    ws = Workspace(root, replace(settings, language=language), today=today)
    changed = _set_up(ws, answers, adopted)
    return Initialised(root.as_posix(), language, adopted, sorted(set(changed)))


def _check_answers(answers: Answers) -> None:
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
    pages = {path: _skeleton(ws, place) for place, path in layout.places.items()}
    pages[layout.index] = _index_head(ws)
    if not adopted:
        pages[first_log] = _first_log(ws)
    edits = [Edit(path, None, lines) for path, lines in pages.items() if not _exists(ws, path)]
    # Not through a draft, which would make this device the writer of an adopted vault.
    changed += ws.writer.commit(Plan([*edits, _manual_edit(ws)]), guarded=False)
    with changing_state(ws.folders.state) as state:
        state.since = state.since if adopted and state.since else ws.now()
        state.last_receipt_ns = state.last_receipt_ns if adopted else 0
    source = str(ws.today()) if adopted else log_link(layout, first_log)
    if answered := list(_answer_edits(ws, answers, source)):
        changed += rewrite_files(ws, answered)  # unguarded: the do-not-record list is among them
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
        lines = ws.lines(path) or []
    except FileError:
        return Edit(path, None, None)
    return Edit(path, lines, rules.renewed(ws.layout, lines, "manual.md"))


def _index_head(ws: Workspace) -> list[str]:
    sessions = ws.layout.sessions.rpartition("/")[2]
    return [f"# {ws.say('file.index')}", "", ws.say("index.intro", sessions=sessions)]


def _first_log(ws: Workspace) -> list[str]:
    results = [f"## {ws.say('log.results')}", f"- {ws.say('setup.result')}"]
    return [f"# {ws.say('setup.title')}", "", *results]


def _answer_edits(ws: Workspace, answers: Answers, source: str) -> Iterator[Edit]:
    """Yield an edit for each memory file that lacks one of the answers."""
    for place, given in _answers_by_place(ws, answers).items():
        path = ws.layout.places[place]
        before = ws.lines(path)
        text = "\n".join(before or _skeleton(ws, place))
        file, placeholders = MemoryFile(path, place, text, ws.layout.language), set()
        for number, (section, answer) in enumerate(given):
            start = fold(answer + SEPARATOR)
            if any(fold(line).lstrip("-* ").startswith(start) for line in file.lines()):
                continue
            level = [] if section is Section.DO_NOT_RECORD else [Trust.F1]
            raw = "- " + SEPARATOR.join([answer, *level, source])
            target = Target(place, section)
            file.add(Entry(id=EntryId(str(number)), text=answer, target=target, raw=raw))
            placeholders.add(_placeholder(ws, section) if place is Place.PROFILE else "-")
        if placeholders:
            yield Edit(path, before, [line for line in file.lines() if line not in placeholders])


def _answers_by_place(ws: Workspace, answers: Answers) -> dict[Place, list[tuple[Section, str]]]:
    given = defaultdict(list)
    sync = answers.sync and ws.say("setup.sync", answer=answers.sync)
    for place, section, text in (
        (Place.PROFILE, Section.NAME, answers.name),
        (Place.PROFILE, Section.TIME_ZONE, answers.timezone),
        (Place.PROFILE, Section.PREFERENCES, answers.communication),
        (Place.LONG_TERM, Section.TOOLS, sync),
        (Place.SHORT_TERM, Section.IN_PROGRESS, answers.matter),
    ):
        if text.strip():
            given[place].append((section, as_entry_text(text)))
    for term in filter(str.strip, answers.never):
        given[Place.PROFILE].append((Section.DO_NOT_RECORD, " ".join(term.split())))
    return given


def _skeleton(ws: Workspace, place: Place) -> list[str]:
    lines = [f"# {ws.say(f'file.{place}')}"]
    for section in () if place is Place.PROJECT else SECTIONS[place]:
        lines += ["", f"## {heading_text(place, section, ws.layout.language)}"]
        lines += [_placeholder(ws, section)] if place is Place.PROFILE else []
    return lines


def _placeholder(ws: Workspace, section: Section) -> str:
    return "- " + ws.say("setup.unanswered", field=ws.say(f"setup.{section}"))


def move(ws: Workspace, name: str, options: Options) -> Moved:
    """Give the memory folder another name at the vault's root. Logs keep their text."""
    former, name = ws.layout.memory, nfc(name).removesuffix("/")
    if name == former:
        return Moved(former, name, [])
    _check_new_name(ws, name)
    reconcile(ws)  # a log that has both changed and moved would pass for a new one
    _rename(ws, name)
    ws.close()
    if not _is_found_unaided(ws, name):
        store_settings(options.config_file, {"names.memory": name})
    renamed = options.open(ws.progress)
    changed = {*_update_mentions(renamed, former), *reconcile(renamed).changed}
    return Moved(former, name, sorted(changed))


def _is_found_unaided(ws: Workspace, name: str) -> bool:
    try:
        return memory_folder(ws.layout.root, ws.settings) == name
    except HippodError:  # a copy of the folder stands beside it
        return False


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
            if lines := ws.lines(path):
                after = [line if _is_own(line) else updated(line) for line in lines]
                edits.append(Edit(path, lines, after))
    return changed + rewrite_files(ws, edits, guarded=True)


def _is_own(line: str) -> bool:
    key = block_id(line) or ""
    return is_hippod_id(key) or key.startswith(ROW_ID)


def install_model(ws: Workspace) -> None:
    """Install the chosen model, unless it is there and runs. Raises RefusedError if that fails."""
    name = _chosen_model(ws)
    try:
        from hippod.meaning.install import install  # imported here: it loads every library

        fault = missing_library()
    except ImportError as error:
        fault = str(error).rstrip(".")
    if fault:
        cause = f"The search model needs a library that does not run here ({fault})."
        raise RefusedError(cause, "Search works by keywords; see docs/platforms.md.")
    if ws.meaning.check().model is None:
        install(name)


def remove_model(ws: Workspace) -> None:
    """Delete the chosen model's download. Raises RefusedError for a folder of the user's."""
    from hippod.meaning.install import remove

    name = _chosen_model(ws)
    if not remove(name) and is_folder(name):
        cause = f"{name} is your own folder, so hippod does not delete it."
        raise RefusedError(cause, 'To stop using it, set `search.model` to "auto" or "off".')


def _chosen_model(ws: Workspace) -> str:
    name = chosen_name(ws.settings, ws.layout.language)
    if name is None:
        raise RefusedError("The search model is switched off.", 'Set `search.model` to "auto".')
    return name
