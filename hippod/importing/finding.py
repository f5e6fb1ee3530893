"""Find what an import would add, in the usual places or under given paths. Nothing is written."""

import os
import re
import sqlite3
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from msgspec.structs import replace

from hippod.agents import AGENTS
from hippod.agents.capture import handled_prompts, has_news
from hippod.agents.prompt_log import prompt_id
from hippod.base.errors import FileError
from hippod.base.model import Problem
from hippod.curator.backlog import is_project_off
from hippod.importing.agent_files import (
    CLAUDE_MEMORY,
    CODEX_MEMORY,
    INSTRUCTIONS,
    folder_of_transcript,
)
from hippod.importing.exports import CHATGPT, CLAUDE_AI
from hippod.importing.notebooks import BASIC_MEMORY, CLAUDE_MEM, OPENCLAW
from hippod.importing.source import Chat, Diary, File, Piece, Recollection, Source
from hippod.lang.text import bare, printable, short_hash
from hippod.markdown.blocks import Barred
from hippod.memory.intake import refresh
from hippod.memory.project_names import listed_folders, name_key, real
from hippod.memory.reach import is_off
from hippod.memory.workspace import Workspace, action
from hippod.vault.reader import file_error

MAX_ARCHIVE_GB = 4
# Capture reads transcripts, so this source yields no pieces.
CONVERSATIONS = Source(
    "conversations",
    "Old conversations",
    lambda file: ".jsonl" in file.path.suffixes and file.path.name != "history.jsonl",
    lambda _: (),
    lambda: [path for agent in AGENTS.values() for path in agent.old_transcripts()],
)
# The first source that recognises a file reads it.
SOURCES = (
    *(INSTRUCTIONS, CODEX_MEMORY, CLAUDE_MEMORY, OPENCLAW, BASIC_MEMORY),
    *(CLAUDE_MEM, CHATGPT, CLAUDE_AI, CONVERSATIONS),
)
_READ_SUFFIXES = {".md", ".json", ".jsonl", ".db"}  # of the files in a folder or an archive
_SKIPPED_FOLDERS = {".git", ".obsidian", ".trash", "node_modules", "plugins", "skills", "subagents"}
_UNKNOWN = "hippod finds nothing to import in it. A repository's instructions stay where they are."


@dataclass
class NewPieces:
    """This record has the pieces of one source that no earlier import has brought."""

    source: Source
    recollections: dict[str, Recollection] = field(default_factory=dict)  # by their keys
    diaries: list[Diary] = field(default_factory=list)  # with their new lines only
    diary_keys: list[str] = field(default_factory=list)  # of those lines
    conversations: int = 0
    files: list[File] = field(default_factory=list)  # that hold those conversations
    barred: Counter[Barred] = field(default_factory=Counter)
    keys: dict[str, list[str]] = field(default_factory=dict)  # of each file's statements, old too
    off: int = 0  # pieces from folders that are switched off

    def __bool__(self) -> bool:
        return bool(self.recollections or self.diaries or self.conversations)


@dataclass
class ImportPlan:
    """A plan has the new pieces of all sources. It is false if there are none."""

    found: dict[str, NewPieces] = field(default_factory=dict)  # by the source's name
    problems: list[Problem] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any(self.found.values())

    def keys_by_file(self) -> dict[str, list[str]]:
        """Return the keys of all statements in each file of the agents' memory that was read."""
        keys: dict[str, list[str]] = {}
        for found in self.found.values():
            if found.source in (CLAUDE_MEMORY, CODEX_MEMORY):
                keys |= found.keys
        return keys


def find(ws: Workspace, paths: Sequence[Path] = (), only: Collection[str] = ()) -> ImportPlan:
    """Read the given files, folders and archives, or else the usual places."""
    problems: list[Problem] = []
    files = [pair for path in paths for pair in _files_under(ws, path, problems)]
    if not paths:
        for source in SOURCES:
            files += [(source, File(ws, path)) for path in dict.fromkeys(source.places())]
    plan = read_files(ws, [pair for pair in files if not only or pair[0].name in only])
    plan.problems[:0] = problems
    return plan


def is_for_capture(ws: Workspace, path: Path) -> bool:
    """Tell whether a named path is a transcript, or else nothing that any source knows."""
    with naming_problems(ws, path, []):
        if path.is_dir() or (path.is_file() and _is_archive(path)):
            return False
        if path.is_file() and path.suffix != ".md":
            return _source_of(File(ws, path)) in (None, CONVERSATIONS)
    return path.suffix != ".md"


def read_files(ws: Workspace, files: Sequence[tuple[Source, File]]) -> ImportPlan:
    """Read each file with its source, and keep what no earlier import has brought."""
    _catch_up(ws)
    plan, sifter = ImportPlan(), _Sifter(ws)
    for source, listed in ws.progress("Looking", files):
        file = File(ws, listed.path, listed.archive)  # the list must not keep what is read
        found = plan.found.setdefault(source.name, NewPieces(source))
        with naming_problems(ws, file.path, plan.problems):
            sifter.read(found, file)
        found.barred.update(file.barred)
    return plan


@contextmanager
def naming_problems(ws: Workspace, path: Path, problems: list[Problem]) -> Iterator[None]:
    """Turn a failure to read a file into a problem, so that the other files go on."""
    try:
        yield
    except FileError as error:
        problems.append(_problem(ws, error.path, error.message))
    except OSError as error:
        problems.append(_problem(ws, path, file_error("", "read", error).message))
    except (BadZipFile, zlib.error, EOFError, RuntimeError, sqlite3.Error, ValueError):
        message = "It is damaged, encrypted or of an unknown version. Export or copy it again."
        problems.append(_problem(ws, path, message))


def keys_file(ws: Workspace, device: str) -> str:
    """Return where a device notes the hashes of all that it has imported."""
    return f"{ws.layout.own}/imported.{device}.txt"


@action
def _catch_up(ws: Workspace) -> None:
    """Load the do-not-record list and the projects. Reading the sources then needs no lock."""
    refresh(ws, ws.layout.memory_files())


class _Sifter:
    """A sifter keeps the pieces that are new and come from no folder that is off."""

    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._seen = handled_prompts(ws)
        for path in ws.layout.root.glob(keys_file(ws, "*")):
            self._seen.update(path.read_text("utf-8", errors="replace").split())
        self._is_off = cache(self._is_switched_off)

    def read(self, found: NewPieces, file: File) -> None:
        """Add the new pieces of one file to those of its source."""
        if not (file.archive or file.path.is_file()):
            raise FileError(str(file.path), "This is not a regular file.", "Check where it leads.")
        before, keys = found.conversations, []
        try:
            if found.source is CONVERSATIONS:
                self._take_transcript(found, file)
            for piece in found.source.read(file):
                self._take(found, piece)
                if isinstance(piece, Recollection) and self._ws.gate.allows(piece.text):
                    keys.append(_key_of(piece))
            found.keys[printable(str(real(file.path)))] = keys
        finally:
            if found.conversations > before:
                found.files.append(File(self._ws, file.path, file.archive))

    def _take_transcript(self, found: NewPieces, file: File) -> None:
        if file.archive:
            raise FileError(str(file.path), "A transcript is not read in an archive.", "Unpack it.")
        if self._is_off(folder_of_transcript(file)):
            found.off += 1
        elif has_news(self._ws, file.path):
            found.conversations += 1

    def _take(self, found: NewPieces, piece: Piece) -> None:
        if isinstance(piece, Chat):
            found.conversations += any(prompt_id(turn) not in self._seen for turn in piece.turns)
        elif self._is_off(piece.home):
            found.off += 1
        elif isinstance(piece, Diary):
            self._take_diary(found, piece)
        elif not self._ws.gate.allows(piece.text):  # joined to its topic, it may be a secret
            found.barred[Barred.SECRET] += 1
        elif (key := _key_of(piece)) not in self._seen:
            found.recollections.setdefault(key, piece)

    def _take_diary(self, found: NewPieces, diary: Diary) -> None:
        """Keep a diary's new lines, each under its heading."""
        times: Counter[str] = Counter()
        lines: list[str] = []
        heading: list[str] = []  # that is not new, and has not been repeated yet
        keys = []
        for line in diary.lines:
            times[line] += 1
            key = short_hash(found.source.name, diary.key, line, str(times[line]), length=10)
            if line.strip() and key not in self._seen:
                lines += [line] if line.startswith("#") else [*heading, line]
                keys.append(key)
                heading = []
            elif line.startswith("#"):
                heading = ["", line]
            elif lines and not line.strip() and lines[-1]:
                lines.append("")
        if any(line and not line.startswith("#") for line in lines):
            found.diaries.append(replace(diary, lines=lines))
            found.diary_keys += keys

    def _is_switched_off(self, home: Path | str | None) -> bool:
        """Tell whether memory is off in a folder, or in any folder of a project with this name."""
        ws = self._ws
        if not (home and ws.settings.agents.off):
            return False
        if isinstance(home, Path):
            return is_off(ws.settings, home)
        folders = listed_folders(ws.settings.agents.off)
        below = [child for folder in folders for child in (folder, *folder.glob("*/"))]
        is_named = name_key(home) in (name_key(folder.name) for folder in below)
        return is_named or ws.run(lambda: is_project_off(ws, home))


def _key_of(piece: Recollection) -> str:
    """Hash a statement without its source and day, to know it again wherever it turns up."""
    home = piece.home.name if isinstance(piece.home, Path) else piece.home or ""
    return short_hash("" if piece.about_user else home, bare(piece.text), length=10)


def _problem(ws: Workspace, path: Path | str, message: str) -> Problem:
    return Problem(ws.gate.censor(printable(str(path))), message)


def _source_of(file: File) -> Source | None:
    return next((source for source in SOURCES if source.recognises(file)), None)


def _is_archive(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def _files_under(ws: Workspace, path: Path, problems: list[Problem]) -> list[tuple[Source, File]]:
    """Return the files at a path that some source recognises."""
    path, known, before = Path(os.path.abspath(path)), [], len(problems)
    for each in _walk(ws, path) if os.path.isdir(path) else [path]:
        with naming_problems(ws, each, problems):
            each.stat()
            if not each.is_file():
                continue
            for file in _members(ws, each) if _is_archive(each) else [File(ws, each)]:
                with naming_problems(ws, file.path, problems):
                    if source := _source_of(file):
                        known.append((source, File(ws, file.path, file.archive)))
    if not known and len(problems) == before:
        problems.append(_problem(ws, path, _UNKNOWN))
    return known


def _walk(ws: Workspace, top: Path) -> Iterator[Path]:
    """Yield the files below a folder that a source might read, without hippod's own memory."""
    memory = real(ws.layout.locate(ws.layout.memory))
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(set(folders) - _SKIPPED_FOLDERS)
        if not real(Path(folder)).is_relative_to(memory):
            paths = (Path(folder, name) for name in sorted(names))
            yield from (p for p in paths if {*_READ_SUFFIXES, ".zip"}.intersection(p.suffixes))


def _members(ws: Workspace, path: Path) -> list[File]:
    """List an archive's files by its directory. Raises FileError if it is too large."""
    cause = f"It is larger than {MAX_ARCHIVE_GB} GB, packed or unpacked, so it is not read."
    too_large = FileError(str(path), cause, "Unpack it, and name the files that you want.")
    if path.stat().st_size > MAX_ARCHIVE_GB << 30:
        raise too_large
    archive = ZipFile(path)
    if sum(member.file_size for member in archive.infolist()) > MAX_ARCHIVE_GB << 30:
        raise too_large
    names = [name for name in archive.namelist() if not re.search(r"^/|\.\./|__MACOSX/", name)]
    members = [File(ws, path / name, archive) for name in sorted(names)]
    return [file for file in members if _READ_SUFFIXES.intersection(file.path.suffixes)]
