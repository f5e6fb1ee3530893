"""Write prompts into a session log and withdraw them again.

Each line ends in a comment with its prompt's ID, so that nothing is imported twice even if the
state is lost, and so that a prompt can be found when the user takes it back.
"""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import date, timedelta
from functools import cached_property
from itertools import product

from hippod.agents.turns import Turn
from hippod.base.errors import HippodError
from hippod.base.model import Edit
from hippod.cache.files import path_key
from hippod.commands.changes import restore
from hippod.commands.sync import reconcile
from hippod.extract.log import read_log
from hippod.guard.finding import MASK
from hippod.lang.text import short_hash, shorten
from hippod.markdown.blocks import parse, split_lines
from hippod.markdown.inline import as_entry_text
from hippod.markdown.own_lines import PROMPT_MARK, WITHDRAWN, prompt_mark
from hippod.memory.identity import item_id
from hippod.memory.sources import log_file
from hippod.memory.workspace import Workspace
from hippod.vault import receipts
from hippod.vault.receipts import Happened, LogReceipt, Reason
from hippod.vault.writer import Plan

Prompts = dict[str, list[str]]  # the texts of each prompt, by its ID

_FIRST_RELEASE_CHARS = 1_000  # it cut each text to this length


def prompt_id(turn: Turn) -> str:
    """Return the ID under which a turn stands in a log and in the state."""
    return short_hash(turn.key)


def front_matter(fields: Mapping[str, str | None]) -> list[str]:
    """Return the lines of front matter with those fields that have a value."""
    lines = [f"{key}: {json.dumps(x, ensure_ascii=False)}" for key, x in fields.items() if x]
    return ["---", *lines, "---"] if lines else []


def append(
    ws: Workspace, log: str, title: str, prompts: Prompts, front: Mapping[str, str | None]
) -> None:
    """Add prompts that the guard has passed to a log, which need not exist."""
    is_new = ws.text(log) is None
    lines = [f"# {title}", "", f"## {ws.say('log.requests')}"] if is_new else []
    if is_new:
        lines = [*front_matter(front), *lines]
    for prompt, texts in prompts.items():
        lines += [_line(ws, prompt, text) for text in texts]
    ws.writer.append(log, lines)


def withdraw(ws: Workspace, log: str, prompts: Collection[str], *, unsaid: bool) -> set[str]:
    """Empty the lines of these prompts in a log, and return the IDs of those that it had.

    An emptied private line tells filing, on whichever device it runs, to erase all that came from
    the words that stood there. If the prompts count as `unsaid`, what they replaced comes back.
    """
    before = split_lines(ws.text(log) or "")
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


class ConversationLogs:
    """The logs of one conversation as they stand, which tell what is still to be written.

    The first release counted a prompt as done even when it had dropped it, or a line of it. Such a
    line that is missing today was either dropped or deleted by the user. The receipts tell which,
    since they list the items of every version of a log.
    """

    def __init__(
        self,
        ws: Workspace,
        log_path: Callable[[date], str],
        by_day: Mapping[date, Prompts],
        first_release_ids: Collection[str],
    ) -> None:
        self._ws = ws
        self._log_path = log_path
        self._by_day = by_day
        self._old = {p for prompts in by_day.values() for p in prompts if p in first_release_ids}
        self._logs = {day: self._where(log_path(day)) for day in by_day}
        self._lines: dict[str, list[str]] = {}  # of each prompt
        for log in filter(None, self._logs.values()):
            for line in split_lines(ws.text(log) or ""):
                if mark := PROMPT_MARK.search(line):
                    self._lines.setdefault(mark[1], []).append(line)

    def still_to_write(self) -> Iterator[tuple[str, Prompts]]:
        """Yield each log that lacks some of its day's prompts, with the texts that it lacks."""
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
                yield self._logs[day] or self._log_path(day), missing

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
