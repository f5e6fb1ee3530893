"""Turn what the user typed to an agent into session logs, and take out what they took back.

Whatever stays out of the logs is reported, by its line in the transcript and never by its words.
"""

import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hippod.agents import AGENTS, activity, wishes
from hippod.agents.activity import Held
from hippod.agents.prompt_log import ConversationLogs, Omission, prompt_id
from hippod.agents.transcript import Bookmark, Transcript, read_transcript
from hippod.agents.turns import Conversation, LeftOut, Turn
from hippod.base import storage, system
from hippod.base.errors import FileError
from hippod.base.model import Problem
from hippod.commands.scan import MAX_FILE_BYTES
from hippod.lang.text import printable, short_hash
from hippod.memory.intake import find_leaks, leaks_of
from hippod.memory.reach import is_off
from hippod.memory.workspace import Workspace, action
from hippod.vault import reader
from hippod.vault.devices import Leak, changing_state
from hippod.vault.layout import inside

# These three files are in the state folder.
_REPORTS_FILE = "left-out.json"
_HANDLED_IDS = "transcripts/prompts-v2.txt"
_FIRST_RELEASE_IDS = "transcripts/prompts-v1.txt"
_LINES_NAMED = 10
_OPENING_BYTES = 4096
_REASONS = {
    LeftOut.PASTED: "pasted or quoted text",
    LeftOut.SCRIPT: "sent by a script",
    LeftOut.REWOUND: "rewound",
    LeftOut.PRIVATE: "marked as not to be recorded",
    LeftOut.OFF: "typed in a folder that is off",
    LeftOut.DO_NOT_RECORD: "on the do-not-record list",
    LeftOut.INJECTION: "reads as an injected instruction",
    LeftOut.TOO_LONG: "too long to read",
    LeftOut.DAMAGED: "damaged",
}
_UNREAD = (LeftOut.TOO_LONG, LeftOut.DAMAGED)


class Imported(Struct, frozen=True):
    """This record says what one reading of a conversation did."""

    transcript: str
    logs: list[str]  # those that gained prompts
    prompts: int
    skipped: str | None = None  # why nothing was imported
    secrets: int = 0
    left_out: list[Omission] = []
    withdrawn: int = 0  # prompts that an earlier reading had put into a log


class CaptureReport(Struct, frozen=True):
    """A report says what the daemon has left out of one transcript."""

    transcript: str
    day: date  # when it last did so
    left_out: list[Omission]
    failure: str | None = None  # why the last reading failed altogether

    def problem(self) -> Problem | None:
        """Name what could not be read as a problem. The rest was left out on purpose."""
        unread = " ".join(describe([o for o in self.left_out if o.reason in _UNREAD]))
        if self.failure:
            return Problem(self.transcript, f"It was not captured. {self.failure}")
        if unread:
            return Problem(self.transcript, f"{unread} If you typed something there, say it again.")
        return None


class _CaptureState(Struct, frozen=True):
    """This record says how far one transcript has been read."""

    bookmark: Bookmark | None = None
    has_wish: bool = False  # the user has asked that something not be recorded
    is_playing: bool = False  # a role-play has been announced, and not ended


@action
def capture_noted(ws: Workspace) -> list[Imported | FileError]:
    """Turn each noted transcript into logs, and return what came of it. `status` tells the same."""
    outcomes: list[Imported | FileError] = []
    for transcript, folder in activity.take_notes(ws.folders.state):
        try:
            imported = import_transcript(ws, transcript, folder)
        except FileError as error:
            if inside(error.path, ws.layout.memory):
                raise  # the log could not be written, so the note stays for another try
            _report(ws, ws.gate.censor(_real_path(transcript)), [], error.message)
            outcomes.append(error)
        else:
            _report(ws, imported.transcript, imported.left_out)
            outcomes.append(imported)
    return outcomes


@action
def import_transcript(
    ws: Workspace, path: Path, folder: Path | None = None, *, is_old: bool = False
) -> Imported:
    """Read on from where the last call stopped. The caller has the changed logs filed.

    `folder` is where the conversation was held, for a transcript that does not tell. One that
    `is_old` is marked as imported, so that the curator needs the user's word to read it.
    Raises FileError if the transcript cannot be read or a log cannot be written.
    """
    state = _state_of(ws, path)
    latest, has_wish, turns = _read(ws, path, state)
    shown = ws.gate.censor(_real_path(path))
    folder = folder_named(latest.conversation.cwd) or folder
    if folder and is_off(ws.settings, folder):
        return Imported(shown, [], 0, "its folder is off")
    handled = handled_prompts(ws)  # of all transcripts, since forks replay turns
    new = [turn for turn in turns if prompt_id(turn) not in handled]
    secrets = _report_secrets(ws, shown, new)

    logs = _logs_of(ws, path, latest.conversation, folder, is_old=is_old)
    withdrawn = logs.withdraw(turns)
    agent = AGENTS.get(latest.conversation.agent or "")
    if agent and has_wish:
        wishes.erase_echoes(ws, agent, path, turns)
    is_playing = logs.follow_play(new, state.is_playing)
    written = logs.write(new, folder, _read_ids(ws, _FIRST_RELEASE_IDS))
    _note_handled(ws, new)
    storage.save(_state_file(ws, path), _CaptureState(latest.bookmark, has_wish, is_playing))
    if agent and not agent.parser.has_ids:
        storage.save(_opening_file(ws, path), printable(os.path.realpath(path)))

    left_out = [Omission(line, reason) for line, reason in latest.unread_lines.items()]
    for turn in turns:
        if turn.left_out and prompt_id(turn) in withdrawn and prompt_id(turn) in handled:
            left_out.append(Omission(turn.line, turn.left_out))
    left_out = sorted([*left_out, *logs.omissions], key=lambda omission: omission.line)
    skipped = None if written else "nothing to record" if left_out else "nothing new"
    count = sum(written.values())
    return Imported(shown, list(written), count, skipped, secrets, left_out, len(withdrawn))


@action
def import_chat(ws: Workspace, export: str, title: str, name: str, turns: list[Turn]) -> Imported:
    """Write the new turns of a conversation in an export to the logs that end in `name`."""
    handled, shown = handled_prompts(ws), ws.gate.censor(export)
    if handled.issuperset(map(prompt_id, turns)):
        return Imported(shown, [], 0)
    turns = wishes.with_wishes_applied(ws.gate, turns)
    new = [turn for turn in turns if prompt_id(turn) not in handled]
    secrets = _report_secrets(ws, shown, new)
    logs = ConversationLogs(ws, name, title, ws.now(), is_old=True)
    withdrawn = logs.withdraw([turn for turn in turns if prompt_id(turn) in handled])
    logs.follow_play(turns, is_playing=False)
    written = logs.write(new)
    _note_handled(ws, new)
    count = sum(written.values())
    return Imported(shown, list(written), count, None, secrets, logs.omissions, len(withdrawn))


@action
def recheck_secrets(ws: Workspace) -> None:
    """Look again at the transcripts in which secrets were seen, and let go of those now gone."""
    with changing_state(ws.folders.state) as state:
        for path in {leak.path for leak in state.open_leaks() if leak.in_transcript}:
            with suppress(FileError):  # an export, or a file that is unreadable, keeps its warning
                state.leaks[path] = _still_there(ws, path, state.leaks[path])


def handled_prompts(ws: Workspace) -> set[str]:
    """Return the IDs of the prompts that this device has dealt with."""
    return _read_ids(ws, _HANDLED_IDS)


def has_news(ws: Workspace, path: Path) -> bool:
    """Tell whether a transcript has changed since it was last read."""
    state_file, status = _state_file(ws, path), path.stat()
    bookmark = _state_of(ws, path).bookmark
    is_written_since = not state_file.exists() or state_file.stat().st_mtime <= status.st_mtime
    if bookmark is None:
        return status.st_size > 0
    return bookmark.size != status.st_size and is_written_since


def first_prompt(ws: Workspace, path: Path) -> str:
    """Return the first words of a transcript that may be shown, as a sample."""
    _, _, turns = _read(ws, path, _CaptureState())
    texts = (turn.text for turn in turns if not turn.left_out)
    return next(filter(ws.gate.allows, texts), "")


def folder_named(cwd: str | None) -> Path | None:
    """Return the folder that another program's file names, if it is a usable absolute path."""
    return Path(cwd) if cwd and os.path.isabs(cwd) and printable(cwd) == cwd else None


def describe(omissions: Sequence[Omission]) -> Iterator[str]:
    """Yield a sentence for each reason, with the count and the transcript's line numbers."""
    groups: dict[tuple[LeftOut, bool], list[int]] = {}
    for omission in omissions:
        groups.setdefault((omission.reason, omission.partly), []).append(omission.line)
    for (reason, partly), lines in groups.items():
        plural = "s" if len(lines) > 1 else ""
        what = f"{len(lines)} {'line' if reason in _UNREAD else 'prompt'}{plural}"
        places = ", ".join(map(str, lines[:_LINES_NAMED])) + (", …" * (len(lines) > _LINES_NAMED))
        yield f"Left out {'part of ' * partly}{what}, {_REASONS[reason]} (line{plural} {places})."


def capture_reports(ws: Workspace) -> list[CaptureReport]:
    """Return the daemon's reports, the latest first, for as long as short-term memory lasts."""
    stored = storage.load(ws.folders.state / _REPORTS_FILE, list[CaptureReport]) or []
    return [r for r in stored if (ws.today() - r.day).days <= ws.settings.short_term.days]


def _read(ws: Workspace, path: Path, state: _CaptureState) -> tuple[Transcript, bool, list[Turn]]:
    """Return what is new, whether the conversation holds a wish, and the turns to deal with.

    A wish and a rewind reach back, so after either the turns are those of the whole conversation.
    """
    latest = read_transcript(path, state.bookmark)
    turns = latest.turns
    has_wish = state.has_wish or any(wishes.is_wish(ws.gate, turn.text) for turn in turns)
    if state.bookmark and (latest.was_rewound or (has_wish and turns)):
        turns = read_transcript(path, session=latest.conversation.session).turns
    if has_wish:
        turns = wishes.with_wishes_applied(ws.gate, turns)
    for turn in turns:
        folder = folder_named(turn.cwd)  # a conversation can move to another folder
        if not turn.left_out and folder and is_off(ws.settings, folder):
            turn.left_out = LeftOut.OFF
    return latest, has_wish, turns


def _logs_of(
    ws: Workspace, path: Path, conversation: Conversation, folder: Path | None, *, is_old: bool
) -> ConversationLogs:
    """Name the logs of a transcript, and record with whom and where its conversation was held."""
    agent = conversation.agent or ""
    session = conversation.session or path.name.partition(".")[0]
    name, title = f"{agent}-{short_hash(session, length=6)}", AGENTS[agent].title if agent else ""
    changed = datetime.fromtimestamp(path.stat().st_mtime, ws.zone)
    if agent:  # an empty file has none
        held = Held(agent, printable(_real_path(path)), str(folder) if folder else None, is_old)
        activity.note_conversation(ws.folders.state, name, held)
    return ConversationLogs(ws, name, title, changed, is_old=is_old)


def _leaks_in(ws: Workspace, transcript: str, turns: Sequence[Turn]) -> list[Leak]:
    leaks: list[Leak] = []
    for turn in turns:
        found = leaks_of(transcript, ws.gate.findings(turn.text))
        leaks += [replace(leak, line=turn.line) for leak in found]
    return leaks


def _still_there(ws: Workspace, transcript: str, known: list[Leak]) -> list[Leak]:
    """Return the known secrets that a transcript still holds. Raises FileError."""
    wanted, path = {leak.fingerprint for leak in known}, Path(transcript)
    found = _leaks_in(ws, transcript, read_transcript(path).turns)
    if gone := wanted - {leak.fingerprint for leak in found}:  # the agent may have repeated one
        data = reader.read_bytes(path, transcript, MAX_FILE_BYTES) or b""
        found += [x for x in find_leaks(ws.gate, transcript, data) if x.fingerprint in gone]
    return sorted({leak for leak in found if leak.fingerprint in wanted})


def _report_secrets(ws: Workspace, transcript: str, turns: Sequence[Turn]) -> int:
    """Note the secrets in these turns for `status` and the report, and return their number."""
    leaks = _leaks_in(ws, transcript, turns)
    if leaks:
        with changing_state(ws.folders.state) as state:
            state.leaks[transcript] = sorted({*state.leaks.get(transcript, ()), *leaks})
    return len(leaks)


def _report(
    ws: Workspace, transcript: str, omissions: Sequence[Omission], failure: str | None = None
) -> None:
    """Add the outcome of the daemon's latest reading to the report on that transcript."""
    reports = {report.transcript: report for report in capture_reports(ws)}
    known = reports.pop(transcript, None)
    if not (omissions or failure or (known and known.failure)):
        return
    left_out = list(dict.fromkeys([*(known.left_out if known else ()), *omissions]))
    own = [CaptureReport(transcript, ws.today(), left_out, failure)] if left_out or failure else []
    storage.save(ws.folders.state / _REPORTS_FILE, [*own, *reports.values()])


def _real_path(path: Path) -> str:
    return system.slashed(os.path.realpath(path))


def _state_of(ws: Workspace, path: Path) -> _CaptureState:
    """Return how far a transcript has been read, under its present name or a former one.

    Should the file only begin as the former one did, the bookmark will not fit it.
    """
    state = storage.load(_state_file(ws, path), _CaptureState)
    if state is None and os.path.isfile(path):
        with suppress(OSError):  # the reading will name the cause
            former = storage.load(_opening_file(ws, path), str)
            if former and not os.path.exists(former):
                state = storage.load(_state_file(ws, Path(former)), _CaptureState)
    return state or _CaptureState()


def _opening_file(ws: Workspace, path: Path) -> Path:
    """Return the file that says where a transcript with this first line was last read."""
    with path.open("rb") as file:
        # It is too short to confirm a guess at the words.
        checksum = zlib.crc32(file.readline(_OPENING_BYTES).rstrip()) & 0xFFFF
    return ws.folders.state / "transcripts" / f"opening-{checksum:04x}.json"


def _state_file(ws: Workspace, path: Path) -> Path:
    return ws.folders.state / "transcripts" / f"{short_hash(os.path.realpath(path))}-v2.json"


def _read_ids(ws: Workspace, name: str) -> set[str]:
    path = ws.folders.state / name
    return set(path.read_text(errors="replace").split()) if path.exists() else set()


def _note_handled(ws: Workspace, turns: Sequence[Turn]) -> None:
    path = ws.folders.state / _HANDLED_IDS
    storage.private_folder(path.parent)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(f"{prompt_id(turn)}\n" for turn in turns)
