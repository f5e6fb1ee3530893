"""Write prompts into a session log and withdraw them again.

Each line ends in a comment with its prompt's ID, so that nothing is imported twice even if the
state is lost, and so that a prompt can be found when the user takes it back.
"""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import product
from pathlib import Path

from msgspec import Struct

from hippod.agents.turns import LeftOut, Turn
from hippod.base.errors import HippodError
from hippod.base.model import Edit, FileKind
from hippod.cache.files import path_key
from hippod.commands.brief import note_barred_prompt
from hippod.commands.changes import restore
from hippod.commands.sync import reconcile
from hippod.extract.log import read_log
from hippod.extract.typed import plays_after
from hippod.guard.finding import MASK
from hippod.lang.text import bare, short_hash, shorten
from hippod.markdown.blocks import Barred, Kind, parse
from hippod.markdown.inline import as_entry_text
from hippod.markdown.own_lines import PROMPT_MARK, WITHDRAWN, prompt_mark
from hippod.memory.intake import refresh
from hippod.memory.sharing import project_for
from hippod.memory.sources import item_id, log_file
from hippod.memory.statements import IMPORTED
from hippod.memory.workspace import Workspace
from hippod.vault import receipts
from hippod.vault.receipts import Happened, LogReceipt, Reason
from hippod.vault.writer import Plan

_Prompts = dict[str, list[str]]  # the texts of each prompt, by its ID

_FIRST_RELEASE_CHARS = 1_000  # it cut each text to this length
_TYPED = (Kind.PARAGRAPH, Kind.ITEM, Kind.HEADING)  # any other block counts as pasted
_REFUSALS = {
    Barred.DO_NOT_RECORD: LeftOut.DO_NOT_RECORD,
    Barred.PRIVATE: LeftOut.PRIVATE,
    Barred.INJECTION: LeftOut.INJECTION,
}


class Omission(Struct, frozen=True):
    """An omission names a prompt or an unreadable line that is not in the log, without words."""

    line: int  # in the transcript
    reason: LeftOut
    partly: bool = False  # the rest of the prompt is in the log


def prompt_id(turn: Turn) -> str:
    """Return the ID under which a turn stands in a log and in the state."""
    return short_hash(turn.key)


def front_matter(fields: Mapping[str, str | None]) -> list[str]:
    """Return the lines of front matter with those fields that have a value."""
    lines = [f"{key}: {json.dumps(x, ensure_ascii=False)}" for key, x in fields.items() if x]
    return ["---", *lines, "---"] if lines else []


class ConversationLogs:
    """The logs of one conversation, one for each day, are changed through this class.

    Their file names end in `name`. A turn without a time counts as sent at `undated`.
    """

    def __init__(
        self, ws: Workspace, name: str, title: str, undated: datetime, *, is_old: bool
    ) -> None:
        self._ws = ws
        self._title = ws.say("log.conversation", agent=title)
        self._suffix = f"-{name}.md"
        self._undated = undated
        self._is_old = is_old
        self._opens_in_play: dict[date, bool] = {}
        self.omissions: list[Omission] = []  # what `write` has left out

    def withdraw(self, turns: Sequence[Turn]) -> set[str]:
        """Take the turns that do not count out of the logs. Return the IDs that were there.

        What is not to be recorded goes from every log, also from a renamed one or a fork's parent.
        """
        private = {prompt_id(t) for t in turns if t.left_out is LeftOut.PRIVATE}
        unsaid = {prompt_id(t) for t in turns if t.left_out in (LeftOut.REWOUND, LeftOut.SCRIPT)}
        withdrawn: set[str] = set()
        if private or unsaid:
            refresh(self._ws)
            for log in list(self._ws.files.of_kind(FileKind.LOG)):
                is_own = log.path.endswith(self._suffix)
                if unsaid and is_own:
                    withdrawn |= _withdraw(self._ws, log.path, unsaid, unsaid=True)
                if private and (is_own or not log.problem):
                    withdrawn |= _withdraw(self._ws, log.path, private, unsaid=False)
        return withdrawn

    def follow_play(self, turns: Sequence[Turn], is_playing: bool) -> bool:
        """Note the days that start in a role-play, and tell whether one goes on after the turns."""
        for turn in turns:
            if not turn.left_out:
                self._opens_in_play.setdefault(self._day(turn), is_playing)
                is_playing = plays_after(turn.text, is_playing)
        return is_playing

    def write(
        self,
        turns: Sequence[Turn],
        folder: Path | None = None,
        first_release_ids: Collection[str] = (),
    ) -> dict[str, int]:
        """Add the turns that count to the logs. Return how many prompts each log gained."""
        self.omissions += [Omission(turn.line, turn.left_out) for turn in turns if turn.left_out]
        by_day: dict[date, _Prompts] = {}
        for turn in turns:
            if not turn.left_out and (texts := self._recordable_texts(turn)):
                by_day.setdefault(self._day(turn), {})[prompt_id(turn)] = texts
        if not self._is_old and any(o.reason is LeftOut.DO_NOT_RECORD for o in self.omissions):
            # The whole paragraph goes, since any sentence of it may go on about the subject.
            note_barred_prompt(self._ws, project_for(self._ws, folder) if folder else None)
        counts = {}
        present = _PresentLogs(self._ws, self._log_path, by_day, first_release_ids)
        for day, log, prompts in present.still_to_write():
            lines = self._opening(day, folder) if self._ws.text(log) is None else []
            for prompt, texts in prompts.items():
                lines += [_line(self._ws, prompt, text) for text in texts]
            self._ws.writer.append(log, lines)
            counts[log] = len(prompts)
        return counts

    def _day(self, turn: Turn) -> date:
        return (turn.at or self._undated).astimezone(self._ws.zone).date()

    def _log_path(self, day: date) -> str:
        return f"{self._ws.layout.sessions}/{day}{self._suffix}"

    def _opening(self, day: date, folder: Path | None) -> list[str]:
        """Return the front matter and the headings of a new log."""
        ws, title = self._ws, self._title
        if self._opens_in_play.get(day):
            title += f" ({ws.say('log.role_play')})"
        project = project_for(ws, folder) if folder else None
        front = {"project": project, IMPORTED: "conversation" if self._is_old else None}
        return [*front_matter(front), f"# {title}", "", f"## {ws.say('log.requests')}"]

    def _recordable_texts(self, turn: Turn) -> list[str]:
        """Return the paragraphs and items of a prompt that the guard passes, secrets masked."""
        blocks = self._ws.gate.screen(turn.text).document.blocks
        texts, reasons = [], [LeftOut.PASTED] if turn.had_paste else []
        if not any(bare(block.text) or block.barred for block in blocks):
            texts, blocks = [turn.text], ()  # only signs, as in "?" or "+1"
        for block in blocks:
            if block.barred in _REFUSALS:
                reasons.append(_REFUSALS[block.barred])
            elif block.text.strip() and block.kind in _TYPED:
                texts.append(block.text)
            elif block.text.strip():
                reasons.append(LeftOut.PASTED)
        for reason in dict.fromkeys(reasons):
            self.omissions.append(Omission(turn.line, reason, partly=bool(texts)))
        return texts


def _withdraw(ws: Workspace, log: str, prompts: Collection[str], *, unsaid: bool) -> set[str]:
    """Empty the lines of these prompts in a log, and return the IDs of those that it had.

    An emptied private line tells filing, on whichever device it runs, to erase all that came from
    the words that stood there. If the prompts count as `unsaid`, what they replaced comes back.
    """
    before = ws.lines(log) or []
    after, withdrawn = [], set()
    for line in before:
        mark = PROMPT_MARK.search(line)
        if mark and mark[1] in prompts and not line.startswith(WITHDRAWN):
            withdrawn.add(mark[1])
            line = f"{WITHDRAWN} {mark[0]}"
        after.append(line)
    if withdrawn:
        reconcile(ws, [log])  # so that a line which the user has cut is not erased along with them
        retired_before = len(ws.ledger.events(Happened.RETIRED))
        ws.writer.commit(Plan([Edit(log, before, after)]), guarded=False)
        reconcile(ws, [log])
        for event in ws.ledger.events(Happened.RETIRED)[retired_before:] if unsaid else ():
            if event.reason is Reason.PURGED:
                _restore_replaced(ws, event.entry, {event.entry})
    return withdrawn


def _restore_replaced(ws: Workspace, erased: str, visited: set[str]) -> None:
    """Bring back the entries whose place an erased entry had taken."""
    for event in ws.ledger.history_with_mentions(erased):
        if event.reason is Reason.REPLACED and event.entry not in visited:
            visited.add(event.entry)
            try:
                restore(ws, event.entry)
            except HippodError:  # it was withdrawn too, so the one before it holds
                _restore_replaced(ws, event.entry, visited)


def _line(ws: Workspace, prompt: str, text: str) -> str:
    return f"- {ws.say('log.user_said', text=as_entry_text(text))} {prompt_mark(prompt)}"


class _PresentLogs:
    """This class compares prompts with the logs as they stand, to tell what is still to write.

    The first release counted a prompt as done even when it had dropped it, or a line of it. Such a
    line that is missing today was either dropped or deleted by the user. The receipts tell which,
    since they list the items of every version of a log.
    """

    def __init__(
        self,
        ws: Workspace,
        log_path: Callable[[date], str],
        by_day: Mapping[date, _Prompts],
        first_release_ids: Collection[str],
    ) -> None:
        self._ws = ws
        self._log_path = log_path
        self._by_day = by_day
        self._old = {p for prompts in by_day.values() for p in prompts if p in first_release_ids}
        self._logs = {day: self._where(log_path(day)) for day in by_day}
        self._lines: dict[str, list[str]] = {}  # of each prompt
        for log in filter(None, self._logs.values()):
            for line in ws.lines(log) or []:
                if mark := PROMPT_MARK.search(line):
                    self._lines.setdefault(mark[1], []).append(line)

    def still_to_write(self) -> Iterator[tuple[date, str, _Prompts]]:
        """Yield each day whose log lacks some prompts, with that log and the texts it lacks."""
        for day, prompts in self._by_day.items():
            missing = {}
            for prompt, texts in prompts.items():
                if prompt in self._old:
                    texts = [self._masked(t) for t in texts if self._was_dropped(day, prompt, t)]
                elif prompt in self._lines:
                    continue
                if texts:
                    missing[prompt] = texts
            if missing:
                yield day, self._logs[day] or self._log_path(day), missing

    def _where(self, log: str) -> str | None:
        """Return the path that a log has today, or None if the user has deleted it."""
        if not self._old or self._ws.layout.locate(log).exists():
            return log
        known = next((receipt for receipt in self._history if receipt.key == path_key(log)), None)
        if known is None:
            return log
        file = log_file(self._ws, known.log)
        return file.path if file and self._ws.layout.locate(file.path).exists() else None

    def _was_dropped(self, day: date, prompt: str, text: str) -> bool:
        """Tell whether the first release left a text out of the log, and nobody deleted it."""
        line = _line(self._ws, prompt, shorten(text, _FIRST_RELEASE_CHARS))
        present = self._lines.get(prompt, [])
        if self._logs[day] is None or MASK in line:
            return False
        for other in present:
            # It also left out the sentence that introduces a paste, so its line may be shorter.
            without_closing_quote = PROMPT_MARK.sub("", other).rstrip()[:-1]
            if line.startswith(without_closing_quote) or _masked_parts(other, line):
                return False
        items = self._item_ids([line])
        return bool(items) and items.isdisjoint(self._deleted_items | self._item_ids(present))

    def _item_ids(self, lines: Iterable[str]) -> set[str]:
        """Return the IDs that the items of these lines have on any day of the conversation."""
        text = "\n".join(["# Log", "", f"## {self._ws.say('log.requests')}", *lines])
        items = read_log(parse(text)).items
        return {item_id(day, item.text, item.done) for item in items for day in self._days}

    @cached_property
    def _days(self) -> set[date]:
        """Return the conversation's days with their neighbours, as the time zone may be new."""
        return {day + timedelta(shift) for day in self._by_day for shift in (-1, 0, 1)}

    @cached_property
    def _deleted_items(self) -> set[str]:
        """Return the IDs of the items that these logs once had, and no longer have."""
        keys = {path_key(self._log_path(day)) for day in self._days}
        logs = {receipt.log for receipt in self._history if receipt.key in keys}
        ever = {item for r in self._history if r.log in logs for item in r.items.split()}
        return ever - self._item_ids(line for lines in self._lines.values() for line in lines)

    @cached_property
    def _history(self) -> list[LogReceipt]:
        path = self._ws.receipts_file
        recorded = receipts.decode(path.read_bytes().splitlines() if path.exists() else ())
        return [receipt for receipt in recorded if isinstance(receipt, LogReceipt)]

    @cached_property
    def _purged(self) -> set[str]:
        """Return the words that stand masked in the logs, as `purge` leaves them."""
        purged: set[str] = set()
        for prompts in self._by_day.values():
            for prompt, texts in prompts.items():
                for present, text in product(self._lines.get(prompt, ()), texts):
                    line = _line(self._ws, prompt, shorten(text, _FIRST_RELEASE_CHARS))
                    purged.update(_masked_parts(present, line))
        return purged - {MASK}

    def _masked(self, text: str) -> str:
        """Mask in a text the words that the user has purged from the logs."""
        for phrase in sorted(self._purged):
            text = re.sub(re.escape(phrase), MASK, text, flags=re.IGNORECASE)
        return text


def _masked_parts(masked: str, original: str) -> tuple[str, ...]:
    """Return what the masks of a line stand for; nothing if it is no masked form of `original`."""
    if MASK not in masked:
        return ()
    *pieces, last = map(re.escape, masked.split(MASK))
    shape = pieces[0] + "".join(f"(?>(.+?){piece})" for piece in pieces[1:]) + f"(.+){last}"
    found = re.fullmatch(shape, original)
    return found.groups() if found else ()
