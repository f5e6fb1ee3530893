"""Turn what the user typed to an agent into session logs, and take out what they took back."""

import os
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hippod.agents import AGENTS, activity, wishes
from hippod.agents.activity import Held, note_conversation
from hippod.agents.prompt_log import ConversationLogs, append, prompt_id, withdraw
from hippod.agents.transcript import Bookmark, Transcript, read_transcript
from hippod.agents.turns import LeftOut, Turn
from hippod.base import storage, system
from hippod.base.errors import FileError
from hippod.base.model import FileKind, Problem
from hippod.extract.typed import plays_after
from hippod.lang.text import bare, printable, short_hash
from hippod.markdown.blocks import Barred, Kind
from hippod.memory.arrivals import project_for
from hippod.memory.intake import leaks_of, refresh
from hippod.memory.reach import is_off
from hippod.memory.statements import IMPORTED
from hippod.memory.workspace import Workspace, action
from hippod.vault.devices import Leak, changing_state
from hippod.vault.layout import inside

_FILE_NAME = "left-out.json"
_LINES_NAMED = 10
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


class Omission(Struct, frozen=True):
    """A prompt or an unreadable line that is not in the log, named without any of its words."""

    line: int  # in the transcript
    reason: LeftOut
    partly: bool = False  # the rest of the prompt is in the log


class CaptureReport(Struct, frozen=True):
    """What the daemon has left out of one transcript."""

    transcript: str
    day: date  # when it last did so
    left_out: list[Omission]
    failure: str | None = None  # why the last reading failed altogether

    def problem(self) -> Problem | None:
        """Return what could not be read. The rest was left out on purpose, and is no problem."""
        unread = " ".join(describe([o for o in self.left_out if o.reason in _UNREAD]))
        if self.failure:
            return Problem(self.transcript, f"It was not captured. {self.failure}")
        if unread:
            return Problem(self.transcript, f"{unread} If you typed something there, say it again.")
        return None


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
    stored = storage.load(ws.folders.state / _FILE_NAME, list[CaptureReport]) or []
    return [r for r in stored if (ws.today() - r.day).days <= ws.settings.short_term.days]


def report_capture(
    ws: Workspace, transcript: str, omissions: Sequence[Omission], failure: str | None = None
) -> None:
    """Add the outcome of the daemon's latest reading to the report on that transcript."""
    reports = {report.transcript: report for report in capture_reports(ws)}
    known = reports.pop(transcript, None)
    if not (omissions or failure or (known and known.failure)):
        return
    left_out = list(dict.fromkeys([*(known.left_out if known else ()), *omissions]))
    own = [CaptureReport(transcript, ws.today(), left_out, failure)] if left_out or failure else []
    storage.save(ws.folders.state / _FILE_NAME, [*own, *reports.values()])


_TYPED = (Kind.PARAGRAPH, Kind.ITEM, Kind.HEADING)
_REFUSALS = {
    Barred.DO_NOT_RECORD: LeftOut.DO_NOT_RECORD,
    Barred.PRIVATE: LeftOut.PRIVATE,
    Barred.INJECTION: LeftOut.INJECTION,
}


class Imported(Struct, frozen=True):
    """What one reading of a transcript did."""

    transcript: str
    logs: list[str]  # those that gained prompts
    prompts: int
    skipped: str | None = None  # why nothing was imported
    secrets: int = 0
    left_out: list[Omission] = []
    withdrawn: int = 0  # prompts that an earlier reading had put into a log


class _CaptureState(Struct, frozen=True):
    """How far one transcript has been read."""

    bookmark: Bookmark | None = None
    has_wish: bool = False  # the user has asked that something not be recorded
    is_playing: bool = False  # a role-play has been announced, and not ended


@action
def import_transcript(
    ws: Workspace, path: Path, folder: Path | None = None, *, is_old: bool = False
) -> Imported:
    """Read on from where the last call stopped. The caller has the changed logs filed.

    `folder` is where the conversation was held, for a transcript that does not tell. One that
    `is_old` is marked as imported, so that the curator needs the user's word to read it.
    Raises FileError if the transcript cannot be read or a log cannot be written.
    """
    real = system.slashed(os.path.realpath(path))
    kept = ws.folders.state / "transcripts"
    state_file = _state_file(ws, path)
    state = storage.load(state_file, _CaptureState) or _CaptureState()
    latest, has_wish, turns = _read(ws, path, state)
    shown = ws.gate.censor(real)
    folder = _folder(latest.conversation.cwd) or folder
    if folder and is_off(ws.settings, folder):
        return Imported(shown, [], 0, "its folder is off")
    turns = [replace(t, left_out=LeftOut.OFF) if _was_off(ws, t) else t for t in turns]
    handled = handled_prompts(ws)  # of all transcripts, since forks replay turns
    new = [turn for turn in turns if prompt_id(turn) not in handled]
    leaks = _report_secrets(ws, shown, new)
    agent = latest.conversation.agent or ""
    session = latest.conversation.session or path.name.partition(".")[0]
    name, title = f"{agent}-{short_hash(session, length=6)}", AGENTS[agent].title if agent else ""
    undated = datetime.fromtimestamp(path.stat().st_mtime, ws.zone)
    capture = _Capture(ws, name, title, undated, is_old=is_old)
    capture.omissions += [Omission(line, why) for line, why in latest.unread_lines.items()]
    capture.note(Held(agent, printable(real), str(folder) if folder else None, is_old))
    withdrawn = capture.withdraw(turns)
    capture.omit(t for t in turns if prompt_id(t) in withdrawn and prompt_id(t) in handled)
    is_playing = capture.follow_play(new, state.is_playing)
    written = capture.write(new, _read_ids(kept / "prompts-v1.txt"), folder)
    _note_handled(ws, new)
    storage.save(state_file, _CaptureState(latest.bookmark, has_wish, is_playing))
    left_out = sorted(capture.omissions, key=lambda omission: omission.line)
    skipped = None if written else "nothing to record" if left_out else "nothing new"
    count = sum(written.values())
    return Imported(shown, list(written), count, skipped, len(leaks), left_out, len(withdrawn))


@action
def import_chat(ws: Workspace, export: str, title: str, name: str, turns: list[Turn]) -> Imported:
    """Write the new turns of a conversation in an export to the logs that end in `name`."""
    unwanted = wishes.unwanted(turns, partial(_is_private_mark, ws))
    turns = [replace(t, left_out=LeftOut.PRIVATE) if t.key in unwanted else t for t in turns]
    handled, shown = handled_prompts(ws), ws.gate.censor(export)
    new = [turn for turn in turns if prompt_id(turn) not in handled]
    leaks = _report_secrets(ws, shown, new)
    capture = _Capture(ws, name, title, ws.now(), is_old=True)
    withdrawn = capture.withdraw([turn for turn in turns if new and prompt_id(turn) in handled])
    capture.follow_play(turns, is_playing=False)
    written = capture.write(new, set(), None)
    _note_handled(ws, new)
    count = sum(written.values())
    return Imported(shown, [*written], count, None, len(leaks), capture.omissions, len(withdrawn))


def handled_prompts(ws: Workspace) -> set[str]:
    """Return the IDs of the prompts that this device has dealt with."""
    return _read_ids(ws.folders.state / "transcripts" / "prompts-v2.txt")


def has_news(ws: Workspace, path: Path) -> bool:
    """Tell whether a transcript has changed since it was last read."""
    state_file, status = _state_file(ws, path), path.stat()
    state = storage.load(state_file, _CaptureState)
    if state is None or state.bookmark is None:
        return status.st_size > 0
    return state.bookmark.size != status.st_size and state_file.stat().st_mtime <= status.st_mtime


def first_prompt(ws: Workspace, path: Path) -> str:
    """Return the first words of a transcript that may be shown, as a sample."""
    turns = _read(ws, path, _CaptureState())[2]
    texts = (turn.text for turn in turns if not (turn.left_out or _was_off(ws, turn)))
    return next(filter(ws.gate.allows, texts), "")


def _state_file(ws: Workspace, path: Path) -> Path:
    return ws.folders.state / "transcripts" / f"{short_hash(os.path.realpath(path))}-v2.json"


def _note_handled(ws: Workspace, turns: Sequence[Turn]) -> None:
    kept = storage.private_folder(ws.folders.state / "transcripts")
    with open(kept / "prompts-v2.txt", "a", encoding="utf-8") as file:
        file.writelines(f"{prompt_id(turn)}\n" for turn in turns)


def _read(ws: Workspace, path: Path, state: _CaptureState) -> tuple[Transcript, bool, list[Turn]]:
    """Return what is new, whether the conversation holds a wish, and the turns to deal with.

    A wish and a rewind reach back, so after either the turns are those of the whole conversation.
    """
    latest = read_transcript(path, state.bookmark)
    is_mark = partial(_is_private_mark, ws)
    has_wish = state.has_wish or any(wishes.is_wish(t.text, is_mark) for t in latest.turns)
    turns = latest.turns
    if state.bookmark and (latest.was_rewound or (has_wish and turns)):
        turns = read_transcript(path).turns
    unwanted = wishes.unwanted(turns, is_mark) if has_wish else set()
    turns = [replace(t, left_out=LeftOut.PRIVATE) if t.key in unwanted else t for t in turns]
    return latest, has_wish, turns


def _folder(cwd: str | None) -> Path | None:
    return Path(cwd) if cwd and os.path.isabs(cwd) and printable(cwd) == cwd else None


def _was_off(ws: Workspace, turn: Turn) -> bool:
    """Tell whether the conversation had moved to a folder that is off when a turn was typed."""
    folder = _folder(turn.cwd)
    return not turn.left_out and folder is not None and is_off(ws.settings, folder)


def _is_private_mark(ws: Workspace, text: str) -> bool:
    """Tell whether the guard finds "don't record this" in a text. A tag covers only itself."""
    blocks = ws.gate.screen(text.replace("<private>…</private>", "")).document.blocks
    return any(block.barred is Barred.PRIVATE for block in blocks)


def _read_ids(path: Path) -> set[str]:
    return set(path.read_text(errors="replace").split()) if path.exists() else set()


def _report_secrets(ws: Workspace, transcript: str, turns: Sequence[Turn]) -> list[Leak]:
    findings = (finding for turn in turns for finding in ws.gate.findings(turn.text))
    leaks = [replace(leak, line=0) for leak in leaks_of(transcript, findings)]
    if leaks:
        with changing_state(ws.folders.state) as state:
            state.leaks[transcript] = sorted({*state.leaks.get(transcript, ()), *leaks})
    return leaks


class _Capture:
    """Changes the logs of one conversation, one for each day, and notes what it leaves out."""

    def __init__(
        self, ws: Workspace, name: str, title: str, undated: datetime, *, is_old: bool
    ) -> None:
        self._ws = ws
        self._title = ws.say("log.conversation", agent=title)
        self._suffix = f"-{name}.md"
        self._undated = undated
        self._front = {IMPORTED: "conversation" if is_old else None}
        self._opens_in_play: dict[str, bool] = {}  # by the path of a day's log
        self.omissions: list[Omission] = []

    def note(self, held: Held) -> None:
        """Record with whom and where the conversation was held."""
        note_conversation(self._ws.folders.state, self._log_path(self._undated.date()), held)

    def withdraw(self, turns: Sequence[Turn]) -> set[str]:
        """Take the turns that do not count out of the logs. Return the IDs that were there.

        What is not to be recorded goes from every log, also from a renamed one or a fork's parent.
        """
        private = {prompt_id(t) for t in turns if t.left_out is LeftOut.PRIVATE}
        void = {prompt_id(t) for t in turns if t.left_out in (LeftOut.REWOUND, LeftOut.SCRIPT)}
        withdrawn: set[str] = set()
        if private or void:
            refresh(self._ws)
            for log in list(self._ws.files.of_kind(FileKind.LOG)):
                is_own = log.path.endswith(self._suffix)
                if void and is_own:
                    withdrawn |= withdraw(self._ws, log.path, void, unsaid=True)
                if private and (is_own or not log.problem):
                    withdrawn |= withdraw(self._ws, log.path, private, unsaid=False)
        return withdrawn

    def omit(self, turns: Iterable[Turn]) -> None:
        """Note turns of which nothing is recorded."""
        self.omissions += [Omission(turn.line, turn.left_out) for turn in turns if turn.left_out]

    def follow_play(self, turns: Sequence[Turn], is_playing: bool) -> bool:
        """Note the logs that start in a role-play, and tell whether one goes on after the turns."""
        for turn in turns:
            if not turn.left_out:
                self._opens_in_play.setdefault(self._log_path(self._day(turn)), is_playing)
                is_playing = plays_after(turn.text, is_playing)
        return is_playing

    def write(
        self, turns: Sequence[Turn], first_release_ids: set[str], folder: Path | None
    ) -> dict[str, int]:
        """Add the turns that count to the logs. Return how many prompts each log gained."""
        self.omit(turns)
        by_day: dict[date, dict[str, list[str]]] = {}
        for turn in turns:
            if not turn.left_out and (texts := self._texts(turn)):
                by_day.setdefault(self._day(turn), {})[prompt_id(turn)] = texts
        counts = {}
        logs = ConversationLogs(self._ws, self._log_path, by_day, first_release_ids)
        for log, prompts in logs.still_to_write():
            title = self._title
            if self._opens_in_play.get(log):
                title += f" ({self._ws.say('log.role_play')})"
            project = project_for(self._ws, folder) if folder else None
            append(self._ws, log, title, prompts, {"project": project, **self._front})
            counts[log] = len(prompts)
        return counts

    def _day(self, turn: Turn) -> date:
        return (turn.at or self._undated).astimezone(self._ws.zone).date()

    def _log_path(self, day: date) -> str:
        return f"{self._ws.layout.sessions}/{day}{self._suffix}"

    def _texts(self, turn: Turn) -> list[str]:
        """Return the paragraphs and items of a prompt that the guard passes, secrets masked."""
        texts, reasons = [], [LeftOut.PASTED] if turn.had_paste else []
        for text, reason in self._judged(turn.text):
            if reason:
                reasons.append(reason)
            else:
                texts.append(text)
        for reason in dict.fromkeys(reasons):
            self.omissions.append(Omission(turn.line, reason, partly=bool(texts)))
        return texts

    def _judged(self, prompt: str) -> Iterator[tuple[str, LeftOut | None]]:
        blocks = self._ws.gate.screen(prompt).document.blocks
        if not any(bare(block.text) or block.barred for block in blocks):
            yield prompt, None  # only signs, as in "?" or "+1"
            return
        for block in blocks:
            if block.barred in _REFUSALS:
                yield "", _REFUSALS[block.barred]
            elif block.text.strip():
                yield block.text, None if block.kind in _TYPED else LeftOut.PASTED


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
            report_capture(
                ws, ws.gate.censor(system.slashed(os.path.realpath(transcript))), [], error.message
            )
            outcomes.append(error)
        else:
            report_capture(ws, imported.transcript, imported.left_out)
            outcomes.append(imported)
    return outcomes
