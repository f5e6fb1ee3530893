"""Read what coding agents keep: Claude Code's and Codex's memory, and user-level instructions."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hippod.agents import AGENTS
from hippod.agents.capture import folder_named
from hippod.agents.claude_code import folder_slug
from hippod.agents.turns import decode, string
from hippod.base.model import MAX_ENTRY_CHARS, EntryKind
from hippod.extract.lines import extended, opens_with_user, plain, split_label
from hippod.importing.source import File, NotePart, Recollection, Source, note_parts
from hippod.markdown.blocks import Document, Kind
from hippod.memory.project_names import real, repository_origin

_TYPE = re.compile(r"""^\s*type:\s*["']?(user|feedback|project|reference)\b""", re.MULTILINE)
_MODIFIED = re.compile(r"""^\s*modified:\s*["']?([\w:.+-]+)""", re.MULTILINE)
_INDEX_LINE = re.compile(r"^\s*[-*] .*\]\([^)]+\.md\).*$", re.MULTILINE)
_QUOTATION = re.compile('["“„「]')  # filing would keep those words alone
_CWD = re.compile(r'"cwd":\s*"(?:[^"\\]|\\.)*"')
_CLAUDE_KINDS = {"user": None, "feedback": EntryKind.PREFERENCE}  # by a memory's type
_ASIDES = ("why", "how to apply")  # the labels with which Claude Code explains a memory

_TASK_GROUP = re.compile(r"^#+ Task Group:", re.MULTILINE)
_APPLIES_TO = re.compile(r"^applies_to:\s*cwd=`?([^;`\n]+)", re.MULTILINE)
_UPDATED = re.compile(r"updated_at=([\w:.+-]+)")
_TASK_MARKS = re.compile(r"(?:\s*\[Tasks? [\d, -]+\])+")
_CODEX_KINDS = {
    "user profile": None,
    "user preferences": EntryKind.PREFERENCE,
    "general tips": EntryKind.LESSON,
    "reusable knowledge": EntryKind.CONVENTION,
    "failures and how to do differently": EntryKind.LESSON,
}

_INCLUDE = re.compile(r"(?<!\S)@(\S+\.md)\b")
_PREAMBLE = re.compile(
    r"(?:This (?:file|document)|You are an?|Diese Datei|Du bist eine?) |本文件|你是"
)
_INCLUDE_DEPTH = 4


def folder_of_transcript(file: File) -> Path | None:
    """Return the folder that the start of an uncompressed transcript names."""
    field = _CWD.search(file.head)
    return folder_named(string(decode(f"{{{field[0]}}}".encode()) or {}, "cwd")) if field else None


def claude_memory_files(home: Path) -> list[Path]:
    """Return the files of the auto memory in Claude Code's folder, or where its settings say."""
    files = sorted(home.glob("projects/*/memory/**/*.md"))
    with suppress(OSError):
        settings = decode((home / "settings.json").read_bytes()) or {}
        if moved := string(settings, "autoMemoryDirectory"):
            files += sorted(Path(os.path.expanduser(moved)).glob("*.md"))
    return files


def is_abandoned(file: File) -> bool:
    """Tell whether a memory of Claude Code's has lost both its folder and its transcripts.

    The name of its project can then only be guessed.
    """
    store = _claude_store(file)
    if store is None or any(store.glob("*.jsonl")):
        return False
    return not os.path.isdir(_claude_folder(file) or "")


def _is_claude_memory(file: File) -> bool:
    if file.path.suffix != ".md" or "\npermalink:" in file.head:
        return False
    is_index = file.path.name == "MEMORY.md" and file.path.parent.name == "memory"
    is_typed = file.head.startswith("---") and bool(_TYPE.search(file.head.partition("\n---")[0]))
    return is_index or is_typed or file.path.match("projects/*/memory/*.md")


def _claude_memory(file: File) -> Iterator[Recollection]:
    """Read one memory. Its points become entries, and the rest is kept as details."""
    document = file.screened(_INDEX_LINE.sub("", file.text))
    # Newer files nest their fields, which `Document.front` does not keep.
    front = file.text.partition("\n---")[0] if file.text.startswith("---") else ""
    type_ = next(iter(_TYPE.findall(front)), "")
    day, folder = file.day(*_MODIFIED.findall(front)), _claude_folder(file)
    body = list(note_parts(document))
    points, texts = _points(document, body, is_list=type_ in ("user", ""))
    summary = document.front.get("description", "")
    if not texts and summary and not file.barred:
        texts = [(summary, None)]
    about_user, usual = type_ == "user", _CLAUDE_KINDS.get(type_, EntryKind.CONVENTION)
    for text, kind in texts:
        is_preference = usual is EntryKind.CONVENTION and opens_with_user(text)
        own_kind = kind or (None if is_preference else usual)
        yield Recollection(text, day, own_kind, folder, about_user)
    for part in body:
        if part not in points and not any(part.text in text for text, _ in texts):
            yield Recollection(part.text, day, None, folder, about_user, is_detail=True)


def _points(
    document: Document, body: list[NotePart], *, is_list: bool
) -> tuple[list[NotePart], list[tuple[str, EntryKind | None]]]:
    """Return the parts that make a memory's points, and the statements in them with their kinds.

    In a list every part is a point. Prose opens with its one point, which gains its reason.
    """
    points = [part for part in body if not _is_aside(part)]
    if is_list or not (points and points[0].is_prose):
        return points, [(text, part.kind) for part in points for text in part.statements()]
    if document.front.get("description") and not _opens_with(document, points[0]):
        return [], []
    reasons = [part.text for part in body if part.text.lower().startswith("why:")]
    reasons = [reason for reason in reasons[:1] if not _QUOTATION.search(reason)]
    return points[:1], [(extended(points[0].text, reasons), None)]


def _opens_with(document: Document, point: NotePart) -> bool:
    """Tell whether a memory starts with a point that fits an entry, and not with a story."""
    first = next(block for block in document.blocks if block.kind is Kind.PARAGRAPH)
    return plain(first.text) == point.text and len(point.text) <= MAX_ENTRY_CHARS


def _is_aside(part: NotePart) -> bool:
    labels = (split_label(part.text)[0], part.topic.rstrip(":"), *part.headings)
    return any(label.lower() in _ASIDES for label in labels)


def _claude_store(file: File) -> Path | None:
    """Return where Claude Code keeps the memory and the transcripts of a file's project."""
    return next((p.parent for p in file.path.parents if p.match("projects/*/memory")), None)


def _claude_folder(file: File) -> Path | None:
    """Find the folder that a memory is about, of whose path only letters and digits are kept."""
    store = _claude_store(file)
    if store is None:
        return None
    for transcript in store.glob("*.jsonl"):
        with suppress(OSError):
            cwd = folder_of_transcript(File(file.ws, transcript))
            for folder in (cwd, *cwd.parents) if cwd else ():
                if folder_slug(folder) == store.name:
                    return folder
    drive = f"{store.name[0]}:/" if re.match(r"[A-Za-z]--", store.name) else "/"
    return _folder_by_slug(Path(drive), store.name)


def _folder_by_slug(start: Path, slug: str) -> Path:
    """Walk down to the folder with this slug. If it is gone, the slug's rest is its name."""
    ways = []
    with suppress(OSError):
        for child in start.iterdir():
            if f"{slug}-".startswith(f"{folder_slug(child)}-") and os.path.isdir(child):
                ways.append(child if folder_slug(child) == slug else _folder_by_slug(child, slug))
    gone = start / slug[len(folder_slug(start)) :].strip("-")
    return max(ways, key=lambda way: (os.path.isdir(way), len(way.parts)), default=gone)


def codex_memory_files(home: Path) -> list[Path]:
    """Return the files of Codex's memories, without those that repeat them."""
    patterns = ("memory_summary.md", "MEMORY.md", "extensions/ad_hoc/**/*.md")
    return [path for pattern in patterns for path in sorted(home.glob(f"memories/{pattern}"))]


def _is_codex_memory(file: File) -> bool:
    is_asked_for = "ad_hoc" in file.path.parts and file.path.suffix == ".md"
    has_groups = file.path.suffix == ".md" and bool(_TASK_GROUP.search(file.head))
    return is_asked_for or has_groups or file.path.name == "memory_summary.md"


def _codex_memory(file: File) -> Iterator[Recollection]:
    """Read a note that the user asked Codex to keep, or the task groups of its own memory."""
    if "ad_hoc" in file.path.parts:
        text = "" if file.path.name == "instructions.md" else file.text  # Codex's own manual
        for part in note_parts(file.screened(text)):
            yield Recollection(part.text, file.day(file.path.name[:10]), part.kind)
        return
    for group in _TASK_GROUP.split(file.text):
        yield from _codex_task_group(file, group)


def _codex_task_group(file: File, group: str) -> Iterator[Recollection]:
    """Read the sections of one task group that hold lasting knowledge."""
    cwd = _APPLIES_TO.search(group)
    folder = folder_named(os.path.expanduser(cwd[1].strip())) if cwd else None
    day = file.day(*sorted(_UPDATED.findall(group), reverse=True))
    for part in note_parts(file.screened(_TASK_MARKS.sub("", group))):
        sections = [name for name in map(str.lower, part.headings) if name in _CODEX_KINDS]
        if not sections:
            continue
        kind = _CODEX_KINDS[sections[0]]
        for text in part.statements():
            # A preference is written as "what the user once said -> the rule".
            if kind is EntryKind.PREFERENCE and text.lower().startswith("when "):
                text = text.rpartition(" -> ")[2]
            yield Recollection(text[:1].upper() + text[1:], day, kind, folder, about_user=not kind)


def _instruction_files() -> Iterator[Path]:
    for agent in AGENTS.values():
        yield from agent.instruction_files()


def _is_instructions(file: File) -> bool:
    """Tell whether a file holds user-level instructions: no repository's, and no workspace's."""
    is_named = any(file.path.name in agent.instructions for agent in AGENTS.values())
    if not is_named or file.beside("SOUL.md") or file.beside("USER.md"):
        return False
    folder = file.path.parent
    is_agents = any(folder == agent.home() for agent in AGENTS.values())
    is_vault = real(folder) == real(file.ws.layout.root)
    return is_agents or not (is_vault or repository_origin(real(folder)))


def _instructions(file: File, depth: int = 0) -> Iterator[Recollection]:
    """Read a file of rules, and those that it includes. Rules for certain paths are skipped."""
    document = file.screened(file.text)
    parts = [] if "paths" in document.front else note_parts(document)
    for part in parts:
        for text in part.statements():
            if not _INCLUDE.search(text):
                is_preamble = bool(_PREAMBLE.match(text))
                yield Recollection(text, file.day(), EntryKind.PREFERENCE, is_detail=is_preamble)
    if depth == _INCLUDE_DEPTH:
        return
    prose = (block.text for block in document.blocks if block.kind in (Kind.ITEM, Kind.PARAGRAPH))
    for name in _INCLUDE.findall(" ".join(prose)):
        other = file.beside(os.path.expanduser(name))
        if other and not real(other.path).is_relative_to(real(file.ws.layout.root)):
            yield from _instructions(other, depth + 1)


CLAUDE_MEMORY = Source(
    "claude-code",
    "Claude Code's memory",
    _is_claude_memory,
    _claude_memory,
    lambda: claude_memory_files(AGENTS["claude-code"].home()),
)
CODEX_MEMORY = Source(
    "codex",
    "Codex's memories",
    _is_codex_memory,
    _codex_memory,
    lambda: codex_memory_files(AGENTS["codex"].home()),
)
INSTRUCTIONS = Source(
    "instructions", "User-level instructions", _is_instructions, _instructions, _instruction_files
)
