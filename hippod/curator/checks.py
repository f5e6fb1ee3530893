"""Check each operation that a curator proposes against its turn and against memory."""

import re
from collections.abc import Collection, Iterator, Mapping
from datetime import date, timedelta
from enum import StrEnum
from typing import Literal

from msgspec import Struct

from hippod.base.model import MAX_ENTRY_CHARS, EntryKind, Section
from hippod.curator.protocol import Proposal, Verb, kind_of
from hippod.curator.requests import Cited
from hippod.extract.lines import PROGRAMS
from hippod.extract.tags import read_tags
from hippod.guard.finding import MASK
from hippod.lang.text import bare, fold, shorten
from hippod.lang.words import CHINESE, has_chinese
from hippod.markdown.entries import Entry
from hippod.markdown.inline import as_entry_text
from hippod.memory.view import Memory, is_durable, is_guess, is_task, is_users

Level = Literal["F1", "F0", "agent"]

_AN_AGENTS_KINDS = (
    EntryKind.DECISION,
    EntryKind.LESSON,
    EntryKind.CONVENTION,
    EntryKind.STATUS,
    EntryKind.TODO,
)
_ONLY_IN_A_PROJECT = (EntryKind.DECISION, EntryKind.CONVENTION, EntryKind.GOAL, EntryKind.STATUS)
_NEVER_IN_A_PROJECT = (EntryKind.IDENTITY, EntryKind.MOOD)
_A_PROJECTS_CONVENTIONS = (EntryKind.PREFERENCE, EntryKind.FACT, EntryKind.TOOL)
_FARTHEST_DUE = timedelta(days=5 * 366)

# What follows finds the numbers, addresses and commands of a text, which a turn must hold too.
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_FULL_HOUR = re.compile(r"(?<=\d):00\b(?!:)")
_LEADING_ZEROS = re.compile(r"^0+(?=\d)")
_CODE_SPAN = re.compile(r"`+([^`]+)`+")
_WORD = re.compile(rf"[^\s`\"'“”„«»()\[\]<>,;，。；：（）、{CHINESE}]+")
# An address, a host or file name, a path, a flag, a variable, or a shell's operator.
_LITERAL = re.compile(r"://|\w@\w|\w\w\.(?!js$)[a-z]{2}|^(?:[~.]{0,2}/\w|--?[a-z]|\$\D)|\||&&")
_RUN = r"(?:run|runs|running|execute|call|运行|执行)"
_START = r"(?<![a-z0-9_.-])"
_PROGRAM = re.compile(
    rf"(?P<run>{_RUN}:? ?)?{_START}(?P<program>{PROGRAMS})(?= (?P<argument>[a-z][a-z0-9_:-]*))"
)
# These programs are plain words too, and count as programs only after a word such as "run".
_ALSO_WORDS = re.compile("bundle|cat|echo|export|find|go|make|node|poetry|source|tail|touch")
# "npm for installs" and "npm statt yarn" only name a program.
_NO_ARGUMENTS = re.compile(
    "and|anymore|as|because|before|but|for|from|in|instead|is|of|on|only|or|over|rather|than|to|"
    "when|with|als|anstatt|auf|ist|mehr|nicht|oder|statt|und|zu"
)
_SHORTEST_QUOTE = 5  # bytes, which two Chinese characters have


class Refusal(StrEnum):
    """A refusal says why an operation was not accepted, in the words that `curate` prints."""

    MALFORMED = "it does not follow the schema"
    NO_TURN = "it cites no turn of the request"
    NO_QUOTE = "its quotation is not in the turn"
    UNGROUNDED = "a number, address or command in it is not in the turn"
    BAD_TEXT = "its text is empty or too long, or holds tags"
    BAD_DATE = "its date cannot be right"
    BARRED = "the guard refuses it"
    NO_TARGET = "its target is no entry of the request"
    NO_TASK = "it closes what is no to-do"
    OUTRANKED = "only the user's own, firm word can do that"
    LISTED = "the log lists it as a decision, and no later turn takes it back"
    OUTDATED = "its target is newer than the turn"


class Accepted(Struct, frozen=True):
    """This is an operation that has passed the checks, with the level and project that it gets."""

    verb: Verb
    turn: str
    quote: str
    text: str  # for `repeat`, `close` and `forget`, the quotation
    level: Level
    kind: EntryKind | None = None
    project: str | None = None
    due: date | None = None
    target: str = ""


def judge(
    memory: Memory, proposal: Proposal, turns: Mapping[str, Cited], shown: Collection[str]
) -> Accepted | Refusal:
    """Check one operation against its turn and against memory as it is now."""
    cited = turns.get(proposal.turn)
    if cited is None:
        return Refusal.NO_TURN
    target = None
    if proposal.op != "add":
        target = memory.get(proposal.target)
        if target is None or target.barred or proposal.target not in shown:
            return Refusal.NO_TARGET
    supported = f"{proposal.text} {target.text if target else ''}"
    if not is_quoted(proposal.quote, cited.turn.text, supported):
        return Refusal.NO_QUOTE
    if target and (refusal := _fault_of_target(memory, proposal, cited, target)):
        return refusal
    if target and proposal.op != "replace":
        level: Level = "F1" if cited.turn.role == "user" else "agent"
        # A guess that the user confirms needs a place, which only the curator can name.
        if proposal.op == "repeat" and is_guess(target) and level == "F1":
            return _statement(proposal, cited, target, target.text)
        quote = shorten(proposal.quote, MAX_ENTRY_CHARS)
        return Accepted(proposal.op, proposal.turn, quote, quote, level, target=target.id)
    text = as_entry_text(proposal.text)
    refusal = _fault_of_text(memory, proposal, cited, text)
    return refusal or _statement(proposal, cited, target, text)


def _fault_of_target(
    memory: Memory, proposal: Proposal, cited: Cited, target: Entry
) -> Refusal | None:
    if proposal.op == "close" and not _can_be_closed(target):
        return Refusal.NO_TASK
    if proposal.op != "repeat" and min(memory.days_said(target), default=date.min) > cited.day:
        return Refusal.OUTDATED
    is_agents = cited.turn.role == "agent"
    if proposal.op == "close":
        return Refusal.OUTRANKED if proposal.unsure else None
    is_listed = target.target.section is Section.DECISIONS
    is_its_source = any(filed.entry == target.id for filed in cited.filed)
    if proposal.op == "forget" and is_agents and is_listed and is_its_source:
        return Refusal.LISTED
    is_a_note = not (is_users(target) or is_durable(target.target.place))
    if (is_agents or proposal.unsure) and not is_a_note:
        return Refusal.OUTRANKED
    if is_agents and proposal.op == "repeat" and is_guess(target):
        return Refusal.OUTRANKED  # an agent that repeats a guess may only have read it
    return None


def _can_be_closed(entry: Entry) -> bool:
    return is_task(entry) or entry.done is False or entry.target.section is Section.IN_PROGRESS


def _fault_of_text(memory: Memory, proposal: Proposal, cited: Cited, text: str) -> Refusal | None:
    has_tags = bare(read_tags(text).text) != bare(text) or "<!--" in text
    if not bare(text) or len(text) > MAX_ENTRY_CHARS or has_tags:
        return Refusal.BAD_TEXT
    if MASK in text or not all(map(memory.ws.gate.allows, (proposal.text, text))):
        return Refusal.BARRED
    written = proposal.text.replace(str(proposal.due), "") if proposal.due else proposal.text
    if not is_grounded(written, cited.turn.text):
        return Refusal.UNGROUNDED
    if proposal.due and abs(proposal.due - cited.day) > _FARTHEST_DUE:
        return Refusal.BAD_DATE
    return None


def _statement(proposal: Proposal, cited: Cited, target: Entry | None, text: str) -> Accepted:
    """Work out a new line's kind, level and project. What is left out is as the target has it."""
    usual = EntryKind.TODO if proposal.due else EntryKind.FACT
    kind = proposal.kind or (kind_of(target) if target else usual)
    level: Level = "F1"
    if cited.turn.role == "agent":
        level = "agent" if kind in _AN_AGENTS_KINDS else "F0"
    if proposal.unsure:
        level = "F0"
    is_of_project = level == "agent" or _belongs_to_project(proposal, kind, target)
    if kind == EntryKind.CONVENTION and not is_of_project:
        kind = EntryKind.PREFERENCE
    project = (target and target.target.project) or cited.unread.reach.project
    if is_of_project and project and level == "F1" and kind in _A_PROJECTS_CONVENTIONS:
        kind = EntryKind.CONVENTION
    return Accepted(
        proposal.op,
        proposal.turn,
        proposal.quote,
        text,
        level,
        kind,
        project if is_of_project else None,
        proposal.due if kind == EntryKind.TODO else None,
        target.id if target else "",
    )


def _belongs_to_project(proposal: Proposal, kind: EntryKind, target: Entry | None) -> bool:
    if kind in _NEVER_IN_A_PROJECT:
        return False
    if proposal.scope:
        return proposal.scope == "project"
    if target and not is_guess(target):
        return bool(target.target.project)
    return kind in (*_ONLY_IN_A_PROJECT, EntryKind.LESSON, EntryKind.TODO)


def is_quoted(quote: str, turn: str, text: str) -> bool:
    """Tell whether a quotation stands in a turn, and says enough to support the text.

    Case, punctuation and Markdown do not count. A word as short as "the" is enough only if it is
    a whole clause, as "yes" may be, or if the text has it too, as it may have "npm".
    """
    words = _spaced(quote)
    if not words.strip() or words not in _spaced(turn):
        return False
    if len(words.encode()) - 2 >= _SHORTEST_QUOTE:
        return True
    is_a_clause = any(words == _spaced(clause) for clause in re.split(r"[.!?,\n。！？，]", turn))
    return is_a_clause or (len(words.strip()) > 2 and words in _spaced(text))


def is_grounded(text: str, turn: str) -> bool:
    """Tell whether each number, address and command of a text stands in the turn."""
    text, turn = fold(text), " ".join(fold(turn).replace("`", "").split())
    if not set(_numbers(text)) <= set(_numbers(turn)):
        return False
    for literal in _literals(text):
        whole = rf"(?<![a-z0-9_-]){re.escape(literal)}(?![a-z0-9_-]|\.[a-z0-9])"
        if not re.search(whole, turn):
            return False
    said = set(_spaced(turn).split())
    return all(set(bare(word).split()) <= said for word in _command_words(text))


def _spaced(text: str) -> str:
    """Return the words between single spaces, so that `in` finds only whole words."""
    words = bare("".join(f" {char} " if has_chinese(char) else char for char in text))
    return f" {words} "


def _numbers(text: str) -> Iterator[str]:
    """Yield the numbers, with "09:00" as "9" and "5,000" as "5000"."""
    for number in _NUMBER.findall(_FULL_HOUR.sub("", text)):
        yield _LEADING_ZEROS.sub("", re.sub(r",(?=\d{3}\b)", "", number))


def _literals(text: str) -> Iterator[str]:
    for span in _CODE_SPAN.findall(text):
        yield " ".join(span.split())
    for word in _WORD.findall(text):
        literal = word.rstrip(".:!?")
        if _LITERAL.search(literal):
            yield literal


def _command_words(text: str) -> Iterator[str]:
    """Yield the words of commands that stand in a text without backticks."""
    for match in _PROGRAM.finditer(text):
        is_word = _ALSO_WORDS.fullmatch(match["program"]) and not match["run"]
        if not is_word and not _NO_ARGUMENTS.fullmatch(match["argument"]):
            yield match["program"]
            if match["run"]:
                yield match["argument"]
