"""Tell the user of each leak once: in a note, and on the desktop."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

from hippod.actions import briefs
from hippod.actions.core.draft import Draft
from hippod.actions.core.workspace import Workspace
from hippod.actions.review.ticks import DISMISS
from hippod.errors import FileError
from hippod.guard.finding import family
from hippod.markdown.boxes import box_line
from hippod.markdown.inline import code_span
from hippod.model import Problem
from hippod.vault.state import Leak, changing_state

_NOTIFY_SECONDS = 5
_MAC_SCRIPT = (
    "on run argv",
    'display notification (item 1 of argv) with title "hippod"',
    "end run",
)


def untold_leaks(ws: Workspace) -> list[Leak]:
    state = ws.state()
    told = set(state.told)
    return list({key: x for x in state.open_leaks() if (key := _key(x)) not in told}.values())


def write_note(draft: Draft, leaks: Sequence[Leak]) -> bool:
    """False if the note cannot be written; the next pass tries again."""
    ws = draft.ws
    title = [
        f"# {ws.say('leak.title', day=draft.today)}",
        "",
        f"> [!warning] {ws.say('leak.intro')}",
    ]
    lines = []
    for leak in leaks:
        line, kind = draft.line_after(leak.path, leak.line), briefs.secret_kind(ws, leak.kind)
        place = code_span(f"{leak.path}:{line}" if line else leak.path)
        lines += ["", f"**{ws.say(f'leak.{leak.certainty}', kind=kind)}** {place}", ""]
        lines += [ws.say(f"rotate.{family(leak.kind)}"), ""]
        lines += [box_line(ws.say("choice.dismiss"), leak.fingerprint, DISMISS)]
    try:
        draft.notes.extend(briefs.note_path(ws, "leaks"), title, lines)
    except FileError as error:
        draft.problems.append(Problem(error.path, error.message))
        return False
    return True


def mark_told(ws: Workspace, leaks: Sequence[Leak]) -> None:
    """A finding that has gone is forgotten, so it would be told again if it came back."""
    with changing_state(ws.folders.state) as state:
        still_open = {_key(leak) for leak in state.open_leaks()}
        state.told = sorted({*state.told, *map(_key, leaks)} & still_open)
    if leaks and ws.settings.guard.notify:
        _notify_desktop(ws.say("leak.notification", count=len(leaks)))


def _key(leak: Leak) -> str:
    return f"{leak.fingerprint} {leak.path}"


def _notify_desktop(message: str) -> None:
    """The message is ours alone: no path or text from a note reaches another program."""
    desktop = ("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS")
    if sys.platform == "darwin":
        command = ["osascript", *(part for line in _MAC_SCRIPT for part in ("-e", line)), message]
    elif any(map(os.environ.get, desktop)):
        command = ["notify-send", "--app-name=hippod", "--urgency=critical", "hippod", message]
    else:
        return
    if shutil.which(command[0]):
        with suppress(OSError, subprocess.SubprocessError):
            subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_NOTIFY_SECONDS
            )
