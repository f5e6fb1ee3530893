"""Know whether this device is the one that may write, and keep the vault's marker and label."""

import os
from contextlib import suppress

from hippod.base.errors import FileError, RefusedError
from hippod.base.model import Edit
from hippod.memory.notes import Notes
from hippod.memory.workspace import Workspace
from hippod.vault import devices
from hippod.vault.writer import Plan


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
    return Edit(
        devices.marker_path(ws.layout), before, [devices.marker_line(devices.this_device())]
    )


def update_label(ws: Workspace) -> None:
    """Give the vault an ID, and tell other devices whether it has a list. Only the writer may."""
    label, path = devices.read_label(ws.layout), devices.label_path(ws.layout)
    wanted = devices.VaultLabel(label.id if label else os.urandom(8).hex(), bool(ws.never.rules))
    if wanted != label:
        with suppress(FileError):  # a write that matters will name the cause
            edit = Edit(path, Notes(ws).lines(path), [devices.label_line(wanted)])
            ws.writer.commit(Plan([edit]), guarded=False)
            devices.register(ws.folders, ws.layout)
