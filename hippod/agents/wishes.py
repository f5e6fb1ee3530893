"""Honour a wish such as "don't record that": find its turns, and erase the agent's echoes.

A wish always covers its own turn. Where it is unclear whether it also means the turn before, it
does: the user is told of a turn that was left out, but never of one that was kept against their
will.

An echo is a line about such a turn that the agent has written itself, with `remember` or in its
log. It names no prompt, so it is known by the tool calls in the transcript and by its words.
"""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from enum import Enum, auto
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hippod.agents.agent import Agent
from hippod.agents.transcript import tool_arguments
from hippod.agents.turns import LeftOut, Turn
from hippod.agents.typed import PRIVATE_PASSAGE
from hippod.base.model import Edit
from hippod.commands.sync import reconcile
from hippod.extract.tags import read_tags
from hippod.guard.gate import Gate
from hippod.lang.phrases import phrases
from hippod.lang.text import bare
from hippod.lang.words import has_chinese, lowered, tokens
from hippod.markdown.blocks import Barred, Kind, parse
from hippod.markdown.own_lines import BY_TOOL, PROMPT_MARK, WITHDRAWN
from hippod.match.sentences import read, weight, without
from hippod.memory.intake import refresh
from hippod.memory.sources import REMEMBER_TOPIC
from hippod.memory.workspace import Workspace
from hippod.vault.writer import Plan

_VERBS = ("keeping", "forgetting", "erasing")
_OBJECTS = ("this", "that", "back", "next", "onwards", "whole")
_OTHERS = ("negation", "memory", "two", "several", "about", "filler")
# The comma before a German "was" or "dass" is inside the wish.
_CLAUSE_END = r"[.!](?!\w)|[?;:()\n。！？；：（）—–…]| - |[,，](?! ?(?:was|dass) )"
# Words that a turn needs before its wish to have said something itself, as "I'm pregnant" has.
_STATEMENT_WORDS = 2


class _Span(Enum):
    """A span says which turns a wish refers to."""

    OWN_TURN = auto()
    BACK = auto()
    NEXT = auto()
    ONWARDS = auto()
    WHOLE = auto()


class _Wish(Struct, frozen=True):
    """A wish is a request that something not be recorded."""

    span: _Span
    turns: int = 1  # how many it reaches back
    subject: Sequence[str] = ()  # the words by which it names earlier turns
    forgets: bool = False  # "forget …" may also mean an earlier conversation


class _WishClause(Struct, frozen=True):
    """This is one clause of a prompt, sorted into the phrases of a wish and other words."""

    text: str
    meanings: set[str]  # the lists of `wishes.toml` that it has phrases of
    other_words: list[str]


def is_wish(gate: Gate, text: str) -> bool:
    """Tell whether a prompt asks that something not be recorded."""
    return _wish_in(gate, text) is not None


def with_wishes_applied(gate: Gate, turns: Sequence[Turn]) -> list[Turn]:
    """Return all the turns of a conversation, with those that a wish covers marked as private."""
    covered: set[str] = set()
    for number, turn in enumerate(turns):
        if wish := _wish_in(gate, turn.text):
            covered.update(each.key for each in _covered_by(wish, turns, number))
    return [replace(t, left_out=LeftOut.PRIVATE) if t.key in covered else t for t in turns]


def _private_words(gate: Gate, turns: Sequence[Turn]) -> dict[int, str]:
    """Return what the user said in each turn that is not to be recorded, by its line.

    The wish itself is left out, and so is the rest of a prompt whose wish is about other turns.
    """
    words = {}
    for turn in turns:
        wish = _wish_in(gate, turn.text) if turn.left_out is LeftOut.PRIVATE else None
        if wish and wish.span not in (_Span.BACK, _Span.NEXT):
            said = (part for part in _split(turn.text) if _read_clause(part).other_words)
            words[turn.line] = ". ".join(said)
        elif turn.left_out is LeftOut.PRIVATE and not wish:
            words[turn.line] = turn.text
    return words


def _covered_by(wish: _Wish, turns: Sequence[Turn], number: int) -> Sequence[Turn]:
    """Return the turns that the wish in turn `number` covers."""
    own, earlier = turns[number], turns[:number]
    if wish.forgets and wish.subject and not _about(wish.subject, earlier):
        return []  # it goes to the log, where it retires the entry that it names
    match wish.span:
        case _Span.WHOLE:
            return turns
        case _Span.ONWARDS:
            return turns[number:]
        case _Span.NEXT:
            return turns[number : number + 2]
        case _Span.BACK:
            # A turn that had been rewound was no longer on the user's screen.
            seen = [turn for turn in earlier if own.left_out or turn.left_out != LeftOut.REWOUND]
            return [own, *(_about(wish.subject, seen) or seen[-wish.turns :])]
    return [own]


def _wish_in(gate: Gate, text: str) -> _Wish | None:
    is_private = _is_private(gate, text)
    if not is_private and not phrases("wishes", *_VERBS).find(text):
        return None
    clauses = [_read_clause(part) for part in _split(text)]
    for number, clause in enumerate(clauses):
        if _asks(clause) or (is_private and _is_private(gate, clause.text)):
            return _wish_of(clause, clauses[:number], clauses[number + 1 :], text)
    return _Wish(_Span.OWN_TURN) if is_private else None


def _is_private(gate: Gate, text: str) -> bool:
    """Tell whether the guard finds "don't record this" in a text. A tag covers only itself."""
    blocks = gate.screen(text.replace(PRIVATE_PASSAGE, "")).document.blocks
    return any(block.barred is Barred.PRIVATE for block in blocks)


def _split(text: str) -> Iterator[str]:
    """Split a prompt into clauses, at punctuation and at words such as "and" or "but"."""
    for part in re.split(_CLAUSE_END, text):
        start = 0
        for _, joint in phrases("wishes", "joints").spans(part):
            yield part[start : joint.start]
            start = joint.end
        yield part[start:]


def _read_clause(text: str) -> _WishClause:
    meanings, rest = set(), text
    for meaning, (start, end) in phrases("wishes", *_VERBS, *_OBJECTS, *_OTHERS).spans(text):
        meanings.add(meaning)
        rest = rest[:start] + " " * (end - start) + rest[end:]
    return _WishClause(text, meanings, _words(rest))


def _words(text: str) -> list[str]:
    return [token for token in tokens(lowered(text)) if token[0].isalnum()]


def _asks(clause: _WishClause) -> bool:
    """Tell whether a clause is made of the parts of a wish, and of nothing else but its subject."""
    has = clause.meanings
    if has.isdisjoint(_OBJECTS) or (clause.other_words and not {"back", "about"} <= has):
        return False
    if "negation" in has:
        return "keeping" in has and "forgetting" not in has
    # "Forget it" only drops a request.
    forgets = "forgetting" in has and not has.isdisjoint(("that", "back", "whole"))
    return forgets or {"erasing", "memory"} <= has


def _wish_of(
    wish: _WishClause, before: list[_WishClause], after: list[_WishClause], text: str
) -> _Wish:
    """Work out a wish's span from its clause and the clauses around it."""
    # "This whole chat, don't record it": a clause with only an object belongs to the wish.
    has = wish.meanings.union(*(c.meanings for c in before[-1:] if not c.other_words))
    said_before = sum(_weight(clause.other_words) for clause in (*before, wish))
    # "I was only venting" gives the reason for the wish, and is not what it is about.
    excuses = phrases("wishes", "excuses")
    says_more = any(clause.other_words and not excuses.find(clause.text) for clause in after)
    if "onwards" in has and not says_more:
        return _Wish(_Span.ONWARDS)
    if "whole" in has and not ("back" not in has and says_more and _announces(wish, text)):
        return _Wish(_Span.WHOLE)
    if "back" in has:
        return _Wish(_Span.BACK, _count(wish), _subject(wish), "forgetting" in has)
    if "next" in has or _announces(wish, text):
        return _Wish(_Span.OWN_TURN if says_more else _Span.NEXT)
    if said_before >= _STATEMENT_WORDS or (says_more and "that" not in wish.meanings):
        return _Wish(_Span.OWN_TURN)
    return _Wish(_Span.BACK)


def _announces(wish: _WishClause, text: str) -> bool:
    """Tell whether a colon or a "but" after the wish leads on to what is not to be recorded."""
    following = text.partition(wish.text)[2]
    if re.match(r"\W*?[:：]", following):
        return True
    return bool(phrases("wishes", "leading_on").find(re.sub(r"^\W+", "", following)))


def _weight(words: Sequence[str]) -> float:
    """Count words. A Chinese character is two thirds of one."""
    return sum(0.7 if has_chinese(word) else 1 for word in words)


def _count(wish: _WishClause) -> int:
    """Return how many turns a clause such as "my last two messages" names."""
    if digit := re.search(r"\b[1-9]\b", wish.text):
        return int(digit[0])
    return 2 if "two" in wish.meanings else 3 if "several" in wish.meanings else 1


def _subject(wish: _WishClause) -> list[str]:
    """Return the words that follow "about", without those that are part of any wish."""
    for _, about in phrases("wishes", "about").spans(wish.text):
        return _read_clause(wish.text[about.end :]).other_words
    return []


def _about(subject: Sequence[str], earlier: Sequence[Turn]) -> list[Turn]:
    """Return the turns that hold most of a subject's words, if any holds half of them."""
    shared = [len(set(subject) & set(_words(turn.text))) for turn in earlier]
    most = max(shared, default=0)
    if not most or 2 * most < len(set(subject)):
        return []
    return [turn for turn, count in zip(earlier, shared, strict=True) if count == most]


# An agent may call `remember` or extend its log before the user says "don't record that". Its lines
# name no prompt, so they are known by the tool calls in the transcript and by their words.

# This share of a line's content words has to come from a prompt, for the line to be about it.
_IF_WRITTEN_HERE = 0.5
_IF_BY_ANY_TOOL = 0.75  # a sub-agent's calls are not in the transcript
_MOST_OF_A_PROMPT = 0.6  # a longer line that holds this share of the prompt counts too


def erase_echoes(ws: Workspace, agent: Agent, transcript: Path, turns: Sequence[Turn]) -> None:
    """Empty the agent's lines about a conversation's private turns. `turns` are all that it has."""
    private = _private_words(ws.gate, turns)
    if not private:
        return
    changed = datetime.fromtimestamp(os.path.getmtime(transcript), ws.zone)
    days = [(turn.at or changed).astimezone(ws.zone).date() for turn in turns]
    first = min(day for day, turn in zip(days, turns, strict=True) if turn.line in private)
    echoes = _Echoes(list(tool_arguments(transcript, agent.parser)), turns, private)
    refresh(ws)
    for log in ws.files.logs_between(str(first), str(date.max)):
        before = [] if log.problem else ws.lines(log.path) or []
        after = echoes.taken_out_of(before, log.path, is_of_those_days=log.day in days)
        if after != before:
            reconcile(ws, [log.path])  # so that a line which someone has cut is not erased too
            ws.writer.commit(Plan([Edit(log.path, before, after)]), guarded=False)
            reconcile(ws, [log.path])


class _Echoes:
    """This class tells which lines of a log repeat the private turns of one conversation."""

    def __init__(
        self, calls: list[tuple[int, str]], turns: Sequence[Turn], private: dict[int, str]
    ) -> None:
        # Each argument of a tool, with its line in the transcript and its bare words.
        self._calls = [(line, text, bare(text)) for line, text in calls]
        self._turns = turns
        self._private = private  # the words of each such turn, by its line in the transcript
        self._public = [turn.text for turn in turns if not turn.left_out]

    def taken_out_of(self, lines: list[str], log: str, *, is_of_those_days: bool) -> list[str]:
        """Return a log's lines with an empty private one in the place of each echo."""
        kept = list(lines)
        is_remembered = f"-{REMEMBER_TOPIC}." in log
        for block in reversed(parse("\n".join(lines)).blocks):
            raw = " ".join(lines[block.line - 1 : block.end])
            text = read_tags(block.text).text
            is_statement = block.kind in (Kind.ITEM, Kind.PARAGRAPH) and bare(text)
            if not is_statement or WITHDRAWN in raw or PROMPT_MARK.search(raw):
                continue
            if is_remembered and self._was_remembered_in_answer(text):
                is_echo = not self._was_said_openly(text)  # `remember` may use any words
            elif self._calls_with(text):
                is_echo = self._is_about_them(text, _IF_WRITTEN_HERE)
            else:
                is_by_tool = is_of_those_days and f"<!-- {BY_TOOL} -->" in raw
                is_echo = is_by_tool and self._is_about_them(text, _IF_BY_ANY_TOOL)
            if is_echo:
                kept[block.line - 1 : block.end] = [WITHDRAWN]
        return kept

    def _calls_with(self, text: str) -> list[tuple[int, str]]:
        """Return the tools' arguments that hold a text, each with its line in the transcript."""
        words = bare(text)
        return [(line, argument) for line, argument, passed in self._calls if words in passed]

    def _was_remembered_in_answer(self, text: str) -> bool:
        """Tell whether a private turn is the one after which `remember` first got a text."""
        calls = self._calls_with(text)
        line = next((line for line, argument in calls if _remembers(argument, text)), 0)
        turn = next((turn for turn in reversed(self._turns) if turn.line < line), None)
        return turn is not None and turn.line in self._private

    def _was_said_openly(self, text: str) -> bool:
        """Tell whether one turn that may be recorded has every content word of a line."""
        words = read(text).words
        return bool(words) and any(not without(words, read(said).words) for said in self._public)

    def _is_about_them(self, text: str, needed: float) -> bool:
        """Tell whether a line rests on a private turn, and on no other turn as much."""
        share = max(_share(text, words) for words in self._private.values())
        return share >= needed and all(_share(text, words) < share for words in self._public)


def _remembers(argument: str, line: str) -> bool:
    """Tell whether an argument that holds a line is just that, or a command to remember it."""
    return "remember" in argument or bare(read_tags(argument).text) == bare(line)


def _share(line: str, prompt: str) -> float:
    """Return how much of a line comes from a prompt, or 1 if it repeats most of the prompt."""
    ours, theirs = read(line).words, read(prompt).words
    shared = weight(ours) - weight(without(ours, theirs))
    if shared >= max(2, _MOST_OF_A_PROMPT * weight(theirs)):
        return 1.0
    return shared / weight(ours) if shared else 0.0
