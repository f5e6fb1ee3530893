"""Write and recognise the lines that hippod puts into notes other than the memory files.

They are the marked lines in logs, the tick boxes in reports, and the lines of the change log.
"""

from collections.abc import Sequence
from functools import cache

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hippod.base.model import Place, Section, Target
from hippod.lang import packs
from hippod.lang.text import regex
from hippod.markdown.blocks import TEXT_KINDS, Kind, parse, split_lines
from hippod.markdown.entries import Entry, read_entry
from hippod.markdown.inline import inert

BY_TOOL = "mcp"  # the comment on a line that an agent added with a tool call
PROMPT_MARK = regex(r"<!-- prompt (\w+) -->")
CURATED_MARK = regex(r"<!-- curator (\d+) (\w+) -->")
WITHDRAWN = "- <private>…</private>"  # filing erases all that came from what stood here

BOX_MARK = "^q-"  # starts the block ID of a box
_BOX = regex(r"[-*+]\s+\[ ?(.) ?\]\s+(.*?)\s\^q-([a-z0-9]+)-([a-z]+)(\s+✅.*)?\s*")
_TICKS = "xX✓✔√"  # not `-` or `/`, which themes show as cancelled and as half done

FORMAT_VERSION = 1  # of the comment on a line of the change log
_RECORD = regex(rf"(?m)(?<!\\)<!-- hippod:{FORMAT_VERSION} (\{{.*\}}) -->\s*$")
_OWN_LINE = regex(r"<!--\s+hippod:\d|:\s+`[hms]-\w+`\s*$")
_STARTS_BLOCK = regex(r"\s*$|[-*+#]")


class Box(Struct, frozen=True):
    """A box offers one choice of one question. `index` is its line, from 0."""

    index: int
    ticked: bool
    label: str
    question: str
    choice: str


class _RestoreData(Struct, frozen=True, omit_defaults=True):
    """The comment on a line of the change log holds all that `restore` needs."""

    id: str
    place: Place
    section: Section
    line: str
    project: str | None = None


def prompt_mark(prompt: str) -> str:
    """Return the comment that ties a line to the prompt with this ID."""
    return f"<!-- prompt {prompt} -->"


def curated_mark(line: int, digest: str) -> str:
    """Return the comment that ties a curator's line to the line that it read."""
    return f"<!-- curator {line} {digest} -->"


def is_prompt_comment(comment: str) -> bool:
    """Tell whether the text of a comment is a prompt's mark."""
    return comment.startswith("prompt ")


@cache
def prompt_frames() -> list[tuple[str, str]]:
    """Return what stands before and after a captured prompt, in each language."""
    frames = (frame.partition("{text}") for frame in packs.values("messages", "log.user_said"))
    return [(opening, closing) for opening, _, closing in frames]


def without_frame(text: str) -> str:
    """Return a captured prompt without the `User said: "…"` around it, and other text as it is."""
    for opening, closing in prompt_frames():
        if text.startswith(opening):
            return text.removeprefix(opening).removesuffix(closing)
    return text


def box_line(label: str, question: str, choice: str) -> str:
    """Return the line of an empty box."""
    return f"- [ ] {label} {BOX_MARK}{question}-{choice}"


def read_boxes(lines: Sequence[str]) -> list[Box]:
    """Find hippod's boxes among the lines of a note."""
    boxes = []
    for index, line in enumerate(lines):
        if BOX_MARK in line and (match := _BOX.fullmatch(line)):
            tick, label, question, choice, _ = match.groups()
            boxes.append(Box(index, tick in _TICKS, label, question, choice))
    return boxes


def with_result(
    lines: Sequence[str], question: str, choices: Sequence[str], result: str
) -> list[str]:
    """Return the lines with a question answered.

    The chosen boxes stay, ticked and followed by the result. The question's other boxes go.
    """
    boxes = {box.index: box for box in read_boxes(lines) if box.question == question}
    answered = []
    for index, line in enumerate(lines):
        if index not in boxes:
            answered.append(line)
        elif boxes[index].choice in choices:
            answered.append(f"- [x] {boxes[index].label} — **{result}**")
    return answered


def change_line(decision: str, old: Entry, new: Entry | None = None) -> str:
    """Return the line of the change log that records what became of an entry."""
    sides = " → ".join(_describe(entry) for entry in (old, new) if entry)
    record = _RestoreData(old.id, old.target.place, old.target.section, old.raw, old.target.project)
    hidden = msgspec.json.encode(record).decode().replace("-->", "--\\u003e")
    return f"- {decision}: {sides} <!-- hippod:{FORMAT_VERSION} {hidden} -->"


def read_changes(text: str) -> dict[str, Entry]:
    """Return the entries of a change log by ID, each as its last undamaged record has it."""
    entries = {}
    for match in _RECORD.finditer(text):
        try:
            record = msgspec.json.decode(match[1], type=_RestoreData)
        except msgspec.DecodeError:
            continue
        for block in parse(record.line.lstrip()).blocks:
            if block.kind is Kind.ITEM:
                entry = read_entry(block.text, Target(record.place, record.section, record.project))
                entries[record.id] = replace(
                    entry, id=record.id, raw=record.line, done=block.checked
                )
                break  # further items are nested in it
    return entries


def by_others(text: str) -> str | None:
    """Return a note with empty lines in place of hippod's, or None if it is only a change log.

    An agent that works on hippod gives its log the very name of the change log.
    """
    blocks: list[list[str]] = []  # a formatter may have wrapped a line
    for line in split_lines(text):
        if _STARTS_BLOCK.match(line) or not blocks or blocks[-1][0][:1] in ("", "#"):
            blocks.append([])
        blocks[-1].append(line)
    kept: list[str] = []
    for lines in blocks:
        kept += [""] * len(lines) if _OWN_LINE.search(" ".join(lines)) else lines
    rest = "\n".join(kept) + "\n"
    says_something = any(block.kind in TEXT_KINDS for block in parse(rest).blocks)
    return rest if says_something else None


def _describe(entry: Entry) -> str:
    """Describe an entry as `text (source, date)`."""
    origin = ", ".join(str(part) for part in (" ".join(entry.links), entry.day) if part)
    return f"{inert(entry.text)} ({origin})" if origin else inert(entry.text)
