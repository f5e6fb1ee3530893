"""Read the stores of other memory tools: OpenClaw, basic-memory and claude-mem."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from hippod.agents.turns import Record, decode, string, table
from hippod.base.errors import FileError
from hippod.base.model import EntryKind
from hippod.extract.lines import joined, plain, split_block, word_count
from hippod.importing.source import (
    Diary,
    File,
    Piece,
    Recollection,
    Source,
    naming_the_user,
    note_parts,
)
from hippod.lang.dates import first_date
from hippod.markdown.blocks import Kind

_CURATED = ("USER.md", "MEMORY.md")
_WORKSPACE = re.compile(r"""["']?workspace["']?\s*:\s*["']([^"'\n]+)""")  # the settings are JSON5
_NAME = re.compile(r"^[-* ]*Name\**:\** *(\w[\w ]*)", re.MULTILINE)
_TEMPLATE_CLOSING = re.compile(r"^The more you know, the better you can help\..*", re.MULTILINE)

_OBSERVATION = re.compile(r"\[([^\[\]()]{2,40})\]\s+(.+)")
_LISTED_OBSERVATION = re.compile(r"^\s*[-*] \[[^\[\]()]{2,40}\]\s", re.MULTILINE)
_TAGS = re.compile(r"\s#[^\s#\d][^\s#]*")
_SELF_SUFFICIENT_WORDS = 4
_CATEGORIES = {kind.value: kind for kind in EntryKind} | {
    "fact": None,  # its wording tells a personal detail from a tool
    "gotcha": EntryKind.LESSON,
    "learning": EntryKind.LESSON,
    "requirement": EntryKind.CONVENTION,
    "task": EntryKind.TODO,
}
_UNSETTLED = ("idea", "question", "hypothesis", "assumption")

_SUMMARY_SECTIONS = {"completed": "results", "learned": "findings", "next_steps": "leftovers"}


def _folder(variable: str, usual: str) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable) or f"~/{usual}"))


def _notes_in(folder: Path) -> list[Path]:
    """Return the notes below a folder, without those in hidden folders."""
    notes = sorted(folder.rglob("*.md"))
    return [note for note in notes if "/." not in f"/{note.relative_to(folder).as_posix()}"]


def _openclaw_files() -> Iterator[Path]:
    home, named = _folder("OPENCLAW_STATE_DIR", ".openclaw"), []
    with suppress(OSError):
        named = _WORKSPACE.findall((home / "openclaw.json").read_text("utf-8", "replace"))
    for workspace in (home / "workspace", *(Path(os.path.expanduser(name)) for name in named)):
        yield from (workspace / name for name in _CURATED if os.path.isfile(workspace / name))
        yield from sorted(workspace.glob("memory/*.md"))


def _is_openclaw(file: File) -> bool:
    is_note = file.path.match("memory/*.md")
    is_in_workspace = any(file.beside(f"../{name}") for name in _CURATED)
    is_daily = first_date(file.path.name) is not None
    return file.path.name in _CURATED or (is_note and (is_daily or is_in_workspace))


def _openclaw(file: File) -> Iterator[Piece]:
    """Read a daily note as a diary, and any other note as recollections."""
    if day := first_date(file.path.name):
        yield Diary(file.path.name, day, file.allowed_lines(file.text))
    elif file.path.name != "DREAMS.md":
        profile = file.beside("USER.md") or file.beside("../USER.md")
        named = _NAME.search(profile.head) if profile else None
        name = named[1].strip() if named else ""
        for part in note_parts(file.screened(_TEMPLATE_CLOSING.sub("", file.text))):
            for text in part.statements():
                yield Recollection(naming_the_user(text, name), file.day(), part.kind)


def _basic_memory_projects() -> dict[Path, str]:
    """Return each folder of notes with the name of its project."""
    projects = {_folder("BASIC_MEMORY_HOME", "basic-memory"): "main"}
    with suppress(OSError):
        settings = _folder("BASIC_MEMORY_CONFIG_DIR", ".basic-memory") / "config.json"
        listed = table(decode(settings.read_bytes()) or {}, "projects")
        for name in listed:
            if path := string(listed, name) or string(table(listed, name), "path"):
                projects[Path(os.path.expanduser(path))] = name
    return projects


def _is_basic_memory(file: File) -> bool:
    has_marks = "\npermalink:" in file.head or _LISTED_OBSERVATION.search(file.head)
    return file.path.suffix == ".md" and bool(has_marks)


def _basic_memory(file: File) -> Iterator[Piece]:
    """Read a note's observations. A dated note is a log too."""
    document, dated = file.screened(file.text), first_date(file.path.name)
    front, projects = document.front, _basic_memory_projects()
    named = [projects[folder] for folder in file.path.parents if folder in projects]
    project = front.get("project") or next((name for name in named if name != "main"), None)
    day = dated or file.day(front.get("modified"), front.get("created"))
    for block in document.blocks:
        if block.kind is not Kind.ITEM or block.barred or block.checked is not None:
            continue
        marked = _OBSERVATION.fullmatch(block.text)
        if marked or (_TAGS.search(block.text) and "[[" not in block.text):
            category = marked[1].lower() if marked else ""
            text = plain(_TAGS.sub("", marked[2] if marked else block.text))
            if word_count(text) < _SELF_SUFFICIENT_WORDS and category != "preference":
                text = joined(front.get("title") or file.path.stem, text)
            kind = _CATEGORIES.get(category)
            yield Recollection(text, day, kind, project, is_guess=category in _UNSETTLED)
    if dated:
        file.barred.clear()  # the same lines are screened again
        lines = [x for x in file.allowed_lines(file.text) if not _LISTED_OBSERVATION.match(x)]
        yield Diary(f"{file.path.parent.name}/{file.path.name}", dated, lines, project)


def _claude_mem(file: File) -> Iterator[Diary]:
    """Write each summary in the form of a session log."""
    if file.archive:
        raise FileError(str(file.path), "A database cannot be read in an archive.", "Unpack it.")
    # Even a reader creates files beside a database in WAL mode, unless it is called immutable.
    mode = "mode=ro" if file.beside(f"{file.path.name}-wal") else "immutable=1"
    with closing(sqlite3.connect(f"{file.path.absolute().as_uri()}?{mode}", uri=True)) as db:
        db.row_factory, db.text_factory = sqlite3.Row, lambda data: data.decode("utf-8", "replace")
        for row in map(dict, db.execute("SELECT * FROM session_summaries")):
            day = file.day(row.get("created_at"), row.get("created_at_epoch"))
            key = " ".join(str(row.get(name)) for name in ("id", "memory_session_id", "created_at"))
            lines = file.allowed_lines("\n".join(_summary_lines(file, row)))
            yield Diary(key, day, lines, string(row, "project") or None)


def _summary_lines(file: File, row: Record) -> Iterator[str]:
    """Yield the lines of the log that one of claude-mem's summaries becomes."""
    yield f"# {' '.join(string(row, 'request').split()) or 'claude-mem'}"
    for column, section in _SUMMARY_SECTIONS.items():
        if lines := [line.strip("-*• \t") for line in string(row, column).splitlines()]:
            yield from ("", f"## {file.ws.say(f'log.{section}')}")
            for line in filter(None, lines):
                yield from (f"- {sentence}" for sentence in split_block(line, prose=True))
    for column in ("investigated", "notes"):
        if text := " ".join(string(row, column).split()):
            yield from ("", f"> {text}")


OPENCLAW = Source("openclaw", "OpenClaw's files", _is_openclaw, _openclaw, _openclaw_files)
BASIC_MEMORY = Source(
    "basic-memory",
    "basic-memory's notes",
    _is_basic_memory,
    _basic_memory,
    lambda: [note for folder in _basic_memory_projects() for note in _notes_in(folder)],
)
CLAUDE_MEM = Source(
    "claude-mem",
    "claude-mem's summaries",
    lambda file: file.head.startswith("SQLite format 3") and "session_summaries" in file.head,
    _claude_mem,
    lambda: _folder("CLAUDE_MEM_DATA_DIR", ".claude-mem").glob("claude-mem.db"),
)
