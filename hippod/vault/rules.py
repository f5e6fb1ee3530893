"""Keep the rules in `AGENTS.md` and the manual, which tell an agent where its memory is."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from hippod.base.errors import FileError
from hippod.base.model import Problem
from hippod.base.storage import replacing
from hippod.lang import packs
from hippod.lang.text import fold, nfc
from hippod.markdown.blocks import split_lines
from hippod.vault.layout import USUAL_MEMORY, Layout
from hippod.vault.reader import Note, file_error, read_note

_RULES_MARK = "<!-- hippod rules -->"
# What earlier releases wrote. It is brought up to date as long as nobody has edited it.
_EARLIER_TEMPLATES = {"rules.md": ("rules.1.md",), "manual.md": ("manual.1.md",)}
_MAX_FOLDER_CHARS = 200
# A name with spaces is known only inside backticks.
_FOLDER_AT_END = re.compile(r"`([^`\n]+)\Z|([^\s`\[(\"']+)\Z")


def template(layout: Layout, name: str) -> list[str]:
    """Return the lines of a template of the vault's language, with the vault's paths in them."""
    paths = {role: getattr(layout, role) for role in layout.__struct_fields__}
    paths |= {str(place): path for place, path in layout.places.items()}
    return split_lines(packs.template(layout.language, name).format_map(paths))


def install(layout: Layout, size_limit: int) -> bool:
    """Renew hippod's rules in `AGENTS.md`, or else add them. Tell whether the file changed."""

    def with_rules(text: str) -> str:
        if _RULES_MARK in text:
            return "".join(renewed(layout, text.splitlines(keepends=True), "rules.md"))
        gap = [""] if text else []
        return text + Note(text).continuation([*gap, _RULES_MARK, *template(layout, "rules.md")])

    return rewrite(layout, size_limit, with_rules)


def rewrite(layout: Layout, size_limit: int, change: Callable[[str], str]) -> bool:
    """Change the text of `AGENTS.md`, and tell whether it differs. Every other byte stays.

    This is the one write outside the memory and briefs folders.
    """
    note = read_note(layout.locate(layout.rules), layout.rules, size_limit) or Note("")
    text = change(note.text)
    if text != note.text:
        _write(layout, note.encode(text))
    return text != note.text


def renewed(layout: Layout, lines: Sequence[str], template_name: str) -> list[str]:
    """Put today's template in place of an earlier, unedited one, and mend its paths."""
    for former in _EARLIER_TEMPLATES[template_name]:
        old = template(layout, former)
        found = [nfc(line.rstrip("\r\n")) for line in _with_paths_mended(layout, lines, former)]
        wanted = list(map(nfc, old))
        start = next((n for n in range(len(found)) if found[n : n + len(old)] == wanted), None)
        if start is not None:
            ending = lines[start][len(lines[start].rstrip("\r\n")) :]
            new = [line + ending for line in template(layout, template_name)]
            return [*lines[:start], *new, *lines[start + len(old) :]]
    return _with_paths_mended(layout, lines, template_name)


def outdated(layout: Layout, size_limit: int) -> list[str]:
    """Return the paths of the rules and the manual, if they are still an earlier release's."""
    paths = []
    for path, name in ((layout.rules, "rules.md"), (layout.manual, "manual.md")):
        with suppress(FileError):  # `status` names a file that cannot be read
            note = read_note(layout.locate(path), path, size_limit)
            lines = split_lines(note.text) if note else []
            if renewed(layout, lines, name) != _with_paths_mended(layout, lines, name):
                paths.append(path)
    return paths


def misdirection(layout: Layout, size_limit: int) -> Problem | None:
    """Return a problem if `AGENTS.md` sends agents to a folder where the memory is not."""
    try:
        note = read_note(layout.locate(layout.rules), layout.rules, size_limit)
    except FileError as error:
        return Problem.of(error)
    lines = split_lines(note.text) if note else []
    for number, line in enumerate(lines, 1):
        if folders := _former_folders(layout, line):
            names = ("rules.md", *_EARLIER_TEMPLATES["rules.md"])
            is_ours = any(_with_paths_mended(layout, lines, n)[number - 1] != line for n in names)
            remedy = "Run `hippod init` to mend it." if is_ours else "Correct that line."
            cause = f"Line {number} sends agents to `{folders[0]}/`;"
            return Problem(layout.rules, f"{cause} the memory is in `{layout.memory}/`. {remedy}")
    return None


def _with_paths_mended(layout: Layout, lines: Sequence[str], template_name: str) -> list[str]:
    """Point the template's own, untouched lines to the memory folder's present name."""
    wanted = template(layout, template_name)
    repairs = {}
    for former in _former_folders(layout, "\n".join(lines)):
        for line in wanted:
            repairs[line.replace(f"`{layout.memory}/", f"`{former}/")] = line
    result = []
    for line in lines:
        text = line.rstrip("\r\n")
        result.append(repairs.get(nfc(text), text) + line[len(text) :])
    return result


def _former_folders(layout: Layout, text: str) -> list[str]:
    """Find the folders, other than the memory folder, in which a text places the memory."""
    text = nfc(text)
    named = set()
    if re.search(rf"(?<![\w.]){re.escape(USUAL_MEMORY)}/", text, re.ASCII):
        named.add(USUAL_MEMORY)
    for path in (*layout.places.values(), layout.index, layout.sessions):
        inner = path.removeprefix(layout.memory).removesuffix(".md")
        for before in text.split(inner)[:-1]:
            if folder := _FOLDER_AT_END.search(before[-_MAX_FOLDER_CHARS:]):
                named.add(folder[1] or folder[2])
    here = fold(layout.memory)
    return sorted(name for name in named if not _is_same_folder(fold(name), here))


def _is_same_folder(named: str, memory: str) -> bool:
    """Tell whether a name means the memory folder, even after a path or when cut at a space."""
    ends_in_it = re.search(rf"(?<![a-z0-9._-]){re.escape(memory)}$", named)
    return bool(ends_in_it) or memory.endswith(f" {named}")


def _write(layout: Layout, data: bytes) -> None:
    """Replace `AGENTS.md` in one step, through a symlink only if that stays in the vault."""
    target = layout.locate(layout.rules).resolve()
    if not target.is_relative_to(layout.root):
        raise FileError(layout.rules, "It is a symlink out of the vault.", "Add the rules by hand.")
    try:
        with open(target, "ab"):  # a new file gets the usual mode, and a read-only one is refused
            mode = target.stat().st_mode
        with replacing(target, mode) as file:
            file.write(data)
    except OSError as error:
        raise file_error(layout.rules, "written", error) from None
