"""Make this device the one that writes."""

from hippod.actions.core.notes import Notes
from hippod.actions.core.workspace import Workspace, action
from hippod.actions.core.writing import marker_edit
from hippod.vault import devices
from hippod.vault.writer import Plan


@action
def claim(ws: Workspace) -> devices.Device | None:
    """Returns the device that wrote until now, if it was another."""
    former = devices.named_writer(ws.layout)
    if former and former.id == devices.this_device().id:
        return None
    ws.writer.commit(Plan([marker_edit(ws, Notes(ws).lines(devices.marker_path(ws.layout)))]))
    return former
