"""Find the vault's files, and tell what each one is: a log, a memory file, a conflict copy."""

import os
import re
import stat
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from functools import lru_cache

from hippod.base import system
from hippod.base.errors import FileError
from hippod.base.model import FileKind
from hippod.lang.text import bare, nfc, regex
from hippod.lang.words import CHINESE
from hippod.markdown import own_lines
from hippod.markdown.blocks import TEXT_KINDS, Block, parse
from hippod.markdown.entries import is_placeholder
from hippod.vault.layout import Layout, inside
from hippod.vault.reader import MEGABYTE, read_note

TEMPORARY_SUFFIX = ".hippod-tmp"
_CHANGE_LOG_NAME = regex(r"\d{4}-\d\d-\d\d-hippod(?:\.changes)?\.md")
_CHANGE_LOG_BYTES = 100 * MEGABYTE
_EDITOR_FILE = regex(
    r"\.(?:sw[a-p]|swx|tmp|hippod-tmp|crswap|part)$|~$|^(?:\.#|#.*#$|\.~|~\$|\._|4913$|\.DS_Store$)"
)
SKIPPED_FOLDERS = frozenset({".git", ".stversions", ".stfolder", "node_modules"})
_COARSE_TICK_NS = 2_000_000_000  # the step of file times, where only whole seconds are stored

# No person names a file like this, so the name is proof enough.
_CONFLICT_MARK = regex(
    r"\.sync-conflict-\d{8}-\d{6}(?:-\w+)?"  # Syncthing
    # Dropbox, Nextcloud and Obsidian Sync. The device's name in it may hold any brackets.
    r"| ?[(（](?:[^()（）]|[(（][^()（）]*[)）])*"
    r"(?:conflicted copy|in Konflikt stehende Kopie|冲突副本|Case Conflict).*[)）]"
    r"|[-_ ]NSConflict\b.*(?=\.\w+$)"  # Nutstore
    r"|_conflict-\d{8}-\d{6}"  # ownCloud
    r"|[._](?:BACKUP|BASE|LOCAL|REMOTE)_\d+",  # git mergetool
    re.IGNORECASE,
)
# These endings mean a copy where the file without them is there too.
_COPY_ENDING = regex(
    r"(?: [2-9]| ?[(（]\d\d?[)）]"  # iCloud, Google Drive, Baidu
    r"|-(?:DESKTOP|LAPTOP)-[A-Z0-9]{7,8}(?:-\d+)?)$"  # OneDrive, with a name that Windows made up
)
# OneDrive appends any other device's name, which looks like the rest of a topic: `-Annas-iMac`.
_DEVICE_NAME = regex(rf"(?=.*[A-Z{CHINESE}]).{{2,}}")
_COMPARED_BYTES = 10 * MEGABYTE

Listed = tuple[str, os.stat_result | OSError]


def walk(layout: Layout, start: str, skip: Callable[[str], bool] | None = None) -> Iterator[Listed]:
    """Yield every file at or below `start`. A folder that cannot be listed comes with its error."""
    path = layout.locate(start)
    try:
        if os.path.isdir(path) and not _is_link_within_watched(layout, start):
            yield from _walk(layout, str(path), skip)
        elif not _EDITOR_FILE.search(path.name) and SKIPPED_FOLDERS.isdisjoint(start.split("/")):
            yield start, _status(str(path))
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        yield start, error


def watched_folders(layout: Layout) -> tuple[str, ...]:
    """Return the folders in which a change concerns hippod."""
    further = [folder for folder in layout.log_folders if not inside(folder, layout.memory)]
    return (layout.memory, layout.briefs, *further)


def leaves_vault(layout: Layout, path: str) -> bool:
    """Tell whether a symlink leads to somewhere that hippod was not asked to read."""
    real = system.slashed(os.path.realpath(layout.locate(path)))
    allowed = (layout.root.as_posix(), *filter(os.path.isabs, layout.log_folders))
    return not any(inside(real, folder) for folder in allowed)


def stamp(status: os.stat_result) -> str:
    """Return a text that changes whenever the file does."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def changed_ns_in(stamped: str) -> int:
    """Return the `st_ctime_ns` that a stamp holds, or 0 for an empty one."""
    return int(stamped.split(":")[2]) if stamped else 0


def lasting_stamp(status: os.stat_result) -> str:
    """Return a stamp to store, or "" if the file is so fresh that it could change again unseen."""
    changed = system.changed_ns(status)
    tick = system.CLOCK_TICK_NS if changed % 1_000_000_000 else _COARSE_TICK_NS
    return "" if 0 <= time.time_ns() - changed < tick else stamp(status)


def kind_of(layout: Layout, path: str) -> FileKind:
    """Tell what a file is, from its name and, where that is not enough, from its content."""
    name = path.rpartition("/")[2]
    if not name.lower().endswith((".md", ".markdown")) or name.startswith("."):
        return FileKind.OTHER
    if conflict_original(layout, path):
        return FileKind.CONFLICT_COPY
    if layout.place_of(path):
        return FileKind.MEMORY
    if path == layout.index or inside(path, layout.index_pages):
        return FileKind.INDEX
    if inside(path, layout.briefs):
        return FileKind.BRIEF
    if inside(path, layout.own) or name.lower() == "readme.md":
        return FileKind.OTHER
    if inside(path, layout.changes) and _CHANGE_LOG_NAME.fullmatch(name):
        return FileKind.CHANGE_LOG
    if not any(inside(path, folder) for folder in (layout.sessions, *layout.log_folders)):
        return FileKind.OTHER
    is_ours = _CHANGE_LOG_NAME.fullmatch(name) and not _holds_a_log(layout, path)
    return FileKind.CHANGE_LOG if is_ours else FileKind.LOG


def change_logs(layout: Layout, day: date) -> list[str]:
    """Return where a day's changes can stand. The first release kept them among the logs."""
    folders = (layout.sessions, layout.changes)
    return [f"{folder}/{day}-hippod{end}.md" for folder in folders for end in ("", ".changes")]


def current_change_log(layout: Layout, day: date) -> str:
    """Return the path of the day's change log, with a name that links cannot take for a log's."""
    among_logs, _, usual, spare = change_logs(layout, day)
    is_taken = layout.locate(among_logs).exists() or layout.locate(spare).exists()
    return spare if is_taken else usual


def log_text(path: str, text: str) -> str:
    """Return a log's text without the change log's lines, if the two share a file."""
    is_shared = _CHANGE_LOG_NAME.fullmatch(path.rpartition("/")[2])
    return (own_lines.by_others(text) or "") if is_shared else text


def conflict_original(layout: Layout, path: str) -> str | None:
    """Return the file of which a sync tool made this copy, or None if it is no copy."""
    folder, _, name = path.rpartition("/")
    if _CONFLICT_MARK.search(name):
        return f"{folder}/{_CONFLICT_MARK.sub('', name)}"
    stem, _, extension = name.rpartition(".")
    original = f"{folder}/{_COPY_ENDING.sub('', stem)}.{extension}"
    if original != path and _is_there(layout, original):
        return original
    for shorter in _without_device_name(stem):
        original = f"{folder}/{shorter}.{extension}"
        if _is_there(layout, original) and _say_much_the_same(layout, path, original):
            return original
    return None


def lines_only_in(layout: Layout, copy: str) -> set[int]:
    """Return the numbers of the lines on which a copy says what its original does not."""
    original = conflict_original(layout, copy)
    known = _text_blocks(layout, original) if original else {}
    return {block.line for said, block in _text_blocks(layout, copy).items() if said not in known}


def _is_there(layout: Layout, path: str) -> bool:
    """Tell whether a file exists, without the search through its folder that `locate` may make."""
    folder, _, name = path.rpartition("/")
    names = {name, unicodedata.normalize("NFD", name)}
    return any(os.path.exists(os.path.join(layout.locate(folder), each)) for each in names)


def _without_device_name(stem: str) -> Iterator[str]:
    """Yield the names that are left when what could be a device's name is cut off the end."""
    for at in range(len(stem) - 1, 0, -1):
        if stem[at] == "-" and _DEVICE_NAME.fullmatch(stem[at + 1 :]):
            yield stem[:at]


def _say_much_the_same(layout: Layout, first: str, second: str) -> bool:
    """Tell whether at least half of the shorter file's blocks are in the other one too."""
    ours, theirs = _text_blocks(layout, first), _text_blocks(layout, second)
    shared = len(ours.keys() & theirs.keys())
    return shared > 0 and shared * 2 >= min(len(ours), len(theirs))


def _text_blocks(layout: Layout, path: str) -> dict[str, Block]:
    """Return a note's blocks of text by their wording. A note that cannot be read has none."""
    blocks: tuple[Block, ...] = ()
    with suppress(FileError):
        if note := read_note(layout.locate(path), path, _COMPARED_BYTES):
            blocks = parse(note.text).blocks
    said = [block for block in blocks if block.kind in TEXT_KINDS]
    return {bare(block.text): block for block in said if not is_placeholder(block.text)}


def _holds_a_log(layout: Layout, path: str) -> bool:
    """Tell whether someone has written a log into a file that is named like a change log."""
    try:
        note = read_note(layout.locate(path), path, _CHANGE_LOG_BYTES)
    except FileError:
        return False
    return note is not None and _is_by_others(note.text)


@lru_cache(maxsize=1)  # it is asked for each line that is added to the change log
def _is_by_others(text: str) -> bool:
    return own_lines.by_others(text) is not None


def _is_link_within_watched(layout: Layout, path: str) -> bool:
    """Tell whether a path is a symlink, other than a watched folder itself. It is not followed."""
    return path not in watched_folders(layout) and layout.locate(path).is_symlink()


def _status(path: str) -> os.stat_result:
    """Return the status of a file, also through a symlink, but never that of a linked folder."""
    try:
        status = os.stat(path)
    except OSError:
        return os.lstat(path)
    return os.lstat(path) if stat.S_ISDIR(status.st_mode) else status


def _walk(layout: Layout, start: str, skip: Callable[[str], bool] | None) -> Iterator[Listed]:
    """Yield the files below a real folder. The only linked folder that is entered is the logs'."""
    folders = [start]
    while folders:
        folder = folders.pop()
        try:
            children = list(os.scandir(folder))
        except FileNotFoundError:
            continue
        except OSError as error:
            yield layout.name_of(folder), error
            continue
        prefix = layout.name_of(os.path.join(folder, ""))
        for child in children:
            name = child.name
            path = prefix + (name if name.isascii() else nfc(name))
            if name in SKIPPED_FOLDERS or (skip and skip(path)):
                continue
            if child.is_dir(follow_symlinks=False) or (path == layout.sessions and child.is_dir()):
                folders.append(child.path)
            # The first test spares nearly every note the slower second one.
            elif (name.endswith(".md") and name[0].isalnum()) or not _EDITOR_FILE.search(name):
                try:
                    yield path, _status(child.path)
                except FileNotFoundError:
                    pass  # it has gone meanwhile
                except OSError as error:
                    yield path, error
