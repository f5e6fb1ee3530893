"""Keep what the devices that share a vault agree on: who writes, and which repository is which.

One device writes the memory, and the others only add to logs. A device first notes a repository
in its own state. The writer copies its notes to the register at its next pass, and any other
device tells the writer in a log.
"""

import os
from contextlib import suppress
from pathlib import Path

from hippod.base.errors import FileError, RefusedError
from hippod.base.model import Edit
from hippod.base.storage import as_json
from hippod.lang.text import regex
from hippod.markdown.blocks import Kind
from hippod.memory.intake import refresh
from hippod.memory.project_names import (
    ProjectNames,
    Register,
    listed_folders,
    register_edit,
    repository_origin,
    usable_name,
)
from hippod.memory.reach import is_off
from hippod.memory.sources import REMEMBER_TOPIC
from hippod.memory.workspace import Workspace, action
from hippod.vault import devices
from hippod.vault.devices import this_device
from hippod.vault.writer import Plan

_READERS_LOG = regex(rf"-{REMEMBER_TOPIC}\.\w+\.md$")
_ANNOUNCEMENT = regex(r"hippod:1 repository (\w{12}) (.{1,120})")


class NotTheWriterError(RefusedError):
    """Another device writes this vault's memory."""

    def __init__(self, writer: devices.Device) -> None:
        cause = f"The device `{writer.name}` writes this vault's memory; this one only reads it."
        remedy = "To make this device the writer, run `hippod claim`."
        if writer is devices.UNSEEN:
            cause = (
                "The memory holds hippod's lines but not its writer marker and receipts, so it "
                "looks like a copy that another device writes; this one only reads it."
            )
            remedy = (
                "Let your sync tool carry all file types, or stop hippod on the other device and "
                "run `hippod claim` here."
            )
        super().__init__(cause, remedy)


def other_writer(ws: Workspace) -> devices.Device | None:
    """Return the device that writes the memory, or None if it is this one."""
    writer = devices.named_writer(ws.layout)
    if writer is devices.UNSEEN and ws.state().last_receipt_ns:
        return None  # this device wrote those lines, and its marker was deleted
    return writer if writer and writer.id != devices.this_device().id else None


def require_writer(ws: Workspace) -> None:
    """Raise NotTheWriterError unless this device writes the memory."""
    if writer := other_writer(ws):
        raise NotTheWriterError(writer)


def marker_edit(ws: Workspace, before: list[str] | None = None) -> Edit:
    """Return the edit that names this device as the writer."""
    return Edit(devices.marker_path(ws.layout), before, [as_json(devices.this_device())])


def update_label(ws: Workspace) -> None:
    """Give the vault an ID, and tell other devices whether it has a list. Only the writer may."""
    label, path = devices.read_label(ws.layout), devices.label_path(ws.layout)
    wanted = devices.VaultLabel(label.id if label else os.urandom(8).hex(), bool(ws.never.rules))
    if wanted != label:
        with suppress(FileError):  # a write that matters will name the cause
            edit = Edit(path, ws.lines(path), [as_json(wanted)])
            ws.writer.commit(Plan([edit]), guarded=False)
            devices.register(ws.folders, ws.layout)


@action
def project_for(ws: Workspace, folder: Path | None, named: str | None = None) -> str | None:
    """Return the project of what arrives from a folder, for a caller that is about to log it.

    A `named` project outranks the folder's, unless it is only another name for this repository.
    """
    refresh(ws, [*ws.layout.memory_files(), ws.layout.project_pages])
    names = ProjectNames(ws)
    origin = names.origin_of(folder) if folder else None
    project = names.meet(origin) if origin else None
    if origin and project and origin.key not in names.register.repositories and other_writer(ws):
        _announce(ws, origin.key, project)
    return names.meant(named, folder) if named else project


def update_register(ws: Workspace) -> None:
    """Add the repositories that the settings list, this device has met or waiting logs announce."""
    names = ProjectNames(ws, in_memory=())
    for folder in listed_folders(ws.settings.agents.folders):
        origin = None if is_off(ws.settings, folder) else repository_origin(folder)
        if origin and origin.key not in names.checkouts.repositories:
            names = ProjectNames(ws)  # its name depends on the projects in memory
            if names.origin_of(folder) == origin:  # it is not the vault's own repository
                names.meet(origin)
    known, noted, new = names.register, names.checkouts, {}
    for key, name in (_announced(ws) | noted.repositories).items():
        if key not in known.repositories and ws.gate.allows(name):
            new[key] = name
    repositories = known.repositories | new
    aliases = {name: to for name, to in names.further.items() if to in repositories.values()}
    register = Register(repositories, aliases | known.aliases)
    if register != known:
        ws.writer.commit(Plan([register_edit(ws, register)]), guarded=False)


def _announce(ws: Workspace, key: str, project: str) -> None:
    log = f"{ws.layout.sessions}/{ws.today()}-{REMEMBER_TOPIC}.{this_device().id}.md"
    line, text = f"<!-- hippod:1 repository {key} {project} -->", ws.text(log)
    if line not in (text or ""):
        ws.writer.append(log, [line] if text else [f"# {ws.say('log.remembered')}", "", line])


def _announced(ws: Workspace) -> dict[str, str]:
    """Return the project of each repository that other devices tell of in the waiting logs."""
    announced = {}
    for log in ws.files.waiting():
        if not _READERS_LOG.search(log.path):
            continue
        for block in ws.files.document(log.path).blocks:
            if block.kind is Kind.COMMENT and (match := _ANNOUNCEMENT.fullmatch(block.text)):
                announced[match[1]] = usable_name(match[2])
    return announced
