"""Planning the edit of one settings file, and carrying it out."""

from collections.abc import Sequence

from msgspec import Struct

from hippod.agents.connect import claude_cli, leftovers, locations, settings_file
from hippod.agents.connect.leftovers import Leftover
from hippod.agents.connect.part import Part
from hippod.agents.connect.servers import JsonServer
from hippod.agents.connect.settings_file import SettingsFile
from hippod.agents.connect.skill import Skill

# `skills/hippod/` and `skills/`.
_SKILL_FOLDERS = 2


class Edit(Struct, frozen=True):
    """The new state of a file. `parts` are all of hippod's parts in it."""

    file: SettingsFile
    parts: Sequence[Part]
    text: str | None  # None deletes the file
    leftover: Leftover | None = None

    @property
    def changes_anything(self) -> bool:
        return (self.text or "") != self.file.text


def plan_adding(file: SettingsFile, parts: Sequence[Part], command: Sequence[str]) -> Edit:
    text = file.text
    for part in parts:
        text = part.added(text, command)
    stripped = _without(text, parts)
    is_first_time = file.content is not None and _without(file.text, parts) == file.text
    needs_note = is_first_time and (stripped != file.text or not stripped)
    return Edit(file, parts, text, leftovers.between(stripped, file.text) if needs_note else None)


def plan_removing(file: SettingsFile, parts: Sequence[Part]) -> Edit:
    stripped = _without(file.text, parts)
    original = leftovers.restored(file.path, stripped) if stripped != file.text else None
    if original is not None:
        return Edit(file, parts, original)
    if stripped or not file.path.is_symlink():
        return Edit(file, parts, stripped or None)
    # Deleting the target would leave a dead link.
    return Edit(file, parts, {".json": "{}\n", ".yml": "[]\n"}.get(file.path.suffix, ""))


def apply(edit: Edit) -> None:
    path = edit.file.path
    if path == locations.claude_state_file():
        _apply_through_claude(edit)
    else:
        _write(edit)
    if edit.text is None and isinstance(edit.parts[0], Skill):
        settings_file.remove_empty_folders(path, _SKILL_FOLDERS)
    if edit.leftover:
        leftovers.keep(path, edit.leftover)
    elif not any(part.own_lines(edit.text or "") for part in edit.parts):
        leftovers.forget(path)


def _without(text: str, parts: Sequence[Part]) -> str:
    for part in reversed(parts):
        text = part.removed(text)
    return text


def _write(edit: Edit) -> None:
    settings_file.replace(edit.file, None if edit.text is None else edit.file.encode(edit.text))


def _apply_through_claude(edit: Edit) -> None:
    server = JsonServer(edit.file.path)
    argv = server.argv(edit.text or "")
    if claude_cli.set_server(argv, is_present=bool(server.argv(edit.file.text))):
        return
    # A `claude` that failed may have rewritten the file on its way.
    file = settings_file.read(edit.file.path)
    _write(plan_adding(file, [server], argv[:-1]) if argv else plan_removing(file, [server]))
