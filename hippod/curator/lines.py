"""Write accepted operations into logs, as tagged lines that are filed like any others.

The rules may have filed an entry from the same words already, which is called the operation's
rival here. The operation confirms, corrects or retires that entry, but never doubles it.
"""

import json
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from hippod.base.model import Trust
from hippod.curator.checks import Accepted
from hippod.curator.protocol import kind_of
from hippod.curator.requests import Cited, Filed, Unread
from hippod.extract.tags import KINDS, Effect, Tagged, tagged_line
from hippod.lang.text import bare
from hippod.markdown.entries import Entry
from hippod.markdown.own_lines import prompt_mark
from hippod.match.relation import shared_content
from hippod.memory.private_lines import companion_path, mark_for
from hippod.memory.sources import log_link
from hippod.memory.view import Memory, is_durable, is_guess, is_users
from hippod.memory.workspace import Workspace
from hippod.vault.receipts import Happened, Reason

_ALIKE = 0.5  # the share of content words from which two lines are about one thing
_FADED = (Reason.STALE_GUESS, Reason.NO_ROOM)
_EFFECTS = {
    "replace": Effect.REPLACES,
    "repeat": Effect.REPEATS,
    "close": Effect.CLOSES,
    "forget": Effect.FORGETS,
}


def without_doubles(
    memory: Memory, accepted: Sequence[Accepted], turns: Mapping[str, Cited]
) -> Iterator[Accepted]:
    """Yield the operations so that memory says each thing once, and each entry changes once."""
    changed = {one.target for one in accepted if one.verb in ("replace", "close", "forget")}
    rivals = _rivals(memory, accepted, turns)
    seen = set()
    for one in accepted:
        key = (one.verb, one.target, "" if one.verb != "add" else bare(one.text), one.project)
        if one.verb == "replace" and key in seen:
            one = replace(one, verb="add", target="")  # one entry is split into several
            key = (one.verb, "", bare(one.text), one.project)
        if key in seen or (one.verb == "repeat" and one.target in changed):
            continue
        seen.add(key)
        yield from _beside_rival(memory, one, rivals.get(one), turns[one.turn])


def _rivals(
    memory: Memory, accepted: Sequence[Accepted], turns: Mapping[str, Cited]
) -> dict[Accepted, Filed]:
    """Pair operations with what the rules filed from the same words, the likeliest pairs first."""
    judged, scored = {one.target for one in accepted}, []
    for one in accepted:
        if one.verb in ("close", "forget"):
            continue
        for turn, cited in turns.items():
            if cited.unread.log.id != turns[one.turn].unread.log.id:
                continue
            for filed in cited.filed:
                if filed.entry not in judged:
                    scored.append((_likeness(one, filed, turn == one.turn), one, filed))
    rivals: dict[Accepted, Filed] = {}
    for score, one, filed in sorted(scored, key=lambda triple: -triple[0]):
        is_free = filed not in rivals.values() or memory.get(filed.entry) is None
        if score and one not in rivals and is_free:
            rivals[one] = filed
    return rivals


def _likeness(one: Accepted, filed: Filed, is_same_turn: bool) -> float:
    """Score how surely the two come from one statement; 0 if they do not."""
    shared = shared_content(one.text, filed.said)
    if not is_same_turn:  # an agent tends to say back what it was told
        return shared if one.level != "F1" and shared > _ALIKE else 0
    if bare(one.quote) in bare(filed.said):
        return 2 + shared
    is_in_quote = shared_content(one.quote, filed.said) >= _ALIKE
    return 1 + shared if is_in_quote and shared >= _ALIKE else 0


def _beside_rival(
    memory: Memory, one: Accepted, rival: Filed | None, cited: Cited
) -> Iterator[Accepted]:
    """Yield what is left of an operation beside the rules' entry from the same words."""
    if one.verb == "repeat" and any(filed.entry == one.target for filed in cited.filed):
        target = memory.get(one.target)
        if target and is_guess(target) and one.level == "F1":
            yield one
        return  # the same conversation is no second source
    entry = memory.get(rival.entry) if rival else None
    if rival is None or (entry is None and _has_faded(memory, rival)):
        yield one
    elif one.verb != "add":
        yield one
        if entry and _may_correct(memory, one, rival, entry):
            yield Accepted("forget", one.turn, one.quote, one.text, one.level, target=entry.id)
    elif entry and is_guess(entry) and one.level == "F1" and not rival.is_only_source:
        yield replace(one, verb="repeat", target=entry.id)
    elif entry and _may_correct(memory, one, rival, entry) and not _agrees(one, entry):
        due = one.due or (entry.due if one.kind == "todo" else None)
        yield replace(one, verb="replace", target=entry.id, due=due)


def _has_faded(memory: Memory, filed: Filed) -> bool:
    """Tell whether an entry has left memory by itself, without anybody turning it down."""
    event = memory.ledger.latest(filed.entry, Happened.RETIRED)
    return not filed.is_proposed and event is not None and event.reason in _FADED


def _may_correct(memory: Memory, one: Accepted, filed: Filed, entry: Entry) -> bool:
    outranks = one.level == "F1" or not (is_users(entry) or is_durable(entry.target.place))
    return outranks and filed.is_only_source and memory.owns(entry)


def _agrees(one: Accepted, entry: Entry) -> bool:
    return (
        bare(one.text) == bare(entry.text)
        and (one.level == "F0") == is_guess(entry)
        and (one.level == "F0" or one.kind == kind_of(entry))
        and bare(one.project or "") == bare(entry.target.project or "")
        and one.due in (None, entry.due)
    )


def line_for(one: Accepted, cited: Cited) -> str:
    """Write an operation as a line of a log. It goes when its prompt is withdrawn."""
    tagged = Tagged(
        one.text,
        trust=None if one.level == "agent" else Trust(one.level),
        by_agent=one.level == "agent",
        kind=KINDS[one.kind] if one.kind else None,
        project=one.project,
        is_global=one.kind is not None and one.project is None,
        due=one.due,
        effect=_EFFECTS.get(one.verb),
        entry=one.target,
    )
    source = max(cited.turn.blocks, key=lambda block: shared_content(one.quote, block.text))
    quoted = (block for block in cited.turn.blocks if bare(one.quote) in bare(block.text))
    line = f"{tagged_line(tagged)} {mark_for(next(quoted, source))}"
    return f"{line} {prompt_mark(cited.turn.prompt)}" if cited.unread.waiting.held else line


def append_lines(ws: Workspace, unread: Unread, lines: Sequence[str]) -> str:
    """Add lines to a conversation's log, or to the companion of another log. Return its path.

    A log that someone else wrote is never changed.
    """
    path = unread.waiting.file.path
    if unread.waiting.held:
        ws.writer.append(path, lines)
        return path
    companion = companion_path(ws, unread.receipt)
    title = ws.say("log.curated", log=log_link(ws.layout, path))
    head = ["---", f"curates: {json.dumps(path, ensure_ascii=False)}", "---", f"# {title}", ""]
    ws.writer.append(companion, [*([] if ws.layout.locate(companion).exists() else head), *lines])
    return companion
