"""Define what a curator is sent and what it answers. `docs/curator.md` describes both."""

import json
from collections.abc import Sequence
from datetime import date
from importlib.resources import files
from typing import Any, Literal, TypeVar, get_args

import msgspec
from msgspec import Struct

from hippod.base.errors import RefusedError
from hippod.base.model import EntryKind, Section
from hippod.lang.text import shorten
from hippod.markdown.entries import Entry

VERSION = 1
MAX_OPERATIONS = 200
ENTRY_CHARS = 300  # of an entry's text in a request

_KINDS = {
    Section.NAME: EntryKind.IDENTITY,
    Section.TIME_ZONE: EntryKind.IDENTITY,
    Section.IDENTITY: EntryKind.IDENTITY,
    Section.PREFERENCES: EntryKind.PREFERENCE,
    Section.LESSONS: EntryKind.LESSON,
    Section.TOOLS: EntryKind.TOOL,
    Section.MOOD: EntryKind.MOOD,
    Section.NEXT_STEPS: EntryKind.TODO,
    Section.TODOS: EntryKind.TODO,
    Section.IN_PROGRESS: EntryKind.STATUS,
    Section.STATUS: EntryKind.STATUS,
    Section.GOAL: EntryKind.GOAL,
    Section.DECISIONS: EntryKind.DECISION,
    Section.CONVENTIONS: EntryKind.CONVENTION,
}

Schema = dict[str, Any]
Role = Literal["user", "agent"]
Verb = Literal["add", "replace", "repeat", "close", "forget"]
Judgement = Literal["same", "changed", "conflict", "distinct"]
Scope = Literal["project", "global"]
Pairs = Sequence[tuple[Entry, Entry]]  # the older entry of each comes first
T = TypeVar("T")


class CuratorError(RefusedError):
    """A curator could not be asked, or gave no answer. The work waits."""


class NotSentError(CuratorError):
    """The request never left this computer, so it does not count against the daily limit."""


class UnusableAnswerError(CuratorError):
    """The curator works, but its answer to this request cannot be used."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, "If this goes on, name a stronger `curator.model`.")


class SentTurn(Struct, frozen=True):
    """A sent turn is one message of a conversation, or one stretch of a log."""

    id: str
    role: Role
    text: str


class SentLog(Struct, frozen=True, omit_defaults=True):
    """A sent log is the conversation or log whose turns have IDs that start with `id`."""

    id: str
    day: date
    before: str = ""  # the agent's question to which the first new turn may be the answer


class Shown(Struct, frozen=True, omit_defaults=True):
    """This is an entry of the memory as a curator sees it."""

    id: str
    text: str
    kind: EntryKind
    project: str | None
    trust: str | None
    day: date | None = None
    due: date | None = None
    filed_from: str = ""  # the turn of this request from which the rules have filed it


class Pair(Struct, frozen=True):
    """A pair names two similar entries by their IDs."""

    id: str
    older: str
    newer: str


class Request(Struct, frozen=True, omit_defaults=True):
    """A request holds all that a curator is told in one call."""

    version: int
    instructions: str
    schema: Schema
    today: date
    project: str | None
    turns: list[SentTurn]
    entries: list[Shown]
    sources: list[SentLog] = []
    pairs: list[Pair] = []

    def material(self) -> str:
        """Return the request as JSON, without the parts that a model is given separately."""
        fields = msgspec.to_builtins(self)
        del fields["instructions"], fields["schema"]
        return msgspec.json.encode(fields).decode()

    def system_prompt(self) -> str:
        """Return the instructions with the schema, since not every server enforces a schema."""
        return f"{self.instructions}\nThe JSON Schema of your answer:\n{json.dumps(self.schema)}"


class Proposal(Struct, frozen=True):
    """A proposal is one operation of a curator. Nothing in it is trusted before it is checked."""

    op: Verb
    turn: str = ""
    quote: str = ""
    text: str = ""
    kind: EntryKind | None = None
    scope: Scope | None = None
    due: date | None = None
    target: str = ""
    unsure: bool = False


class PairVerdict(Struct, frozen=True):
    """This is a curator's answer on how the two entries of a pair relate."""

    op: Judgement
    pair: str


def shown(entry: Entry, filed_from: str = "") -> Shown:
    """Describe an entry for a curator."""
    text, project = shorten(entry.text, ENTRY_CHARS), entry.target.project
    return Shown(
        entry.id, text, kind_of(entry), project, entry.trust, entry.day, entry.due, filed_from
    )


def kind_of(entry: Entry) -> EntryKind:
    """Return the kind that an entry's section stands for."""
    return _KINDS.get(entry.target.section, EntryKind.FACT)


def pairs_request(today: date, pairs: Pairs) -> Request:
    """Make the request for a verdict on each of these pairs."""
    entries = {entry.id: shown(entry) for pair in pairs for entry in pair}
    return Request(
        VERSION,
        instructions("pairs"),
        PAIRS_SCHEMA,
        today,
        project=None,
        turns=[],
        entries=list(entries.values()),
        pairs=[Pair(f"p{number}", old.id, new.id) for number, (old, new) in enumerate(pairs, 1)],
    )


def instructions(name: Literal["turns", "pairs"]) -> str:
    """Return the instructions for one of the two kinds of request."""
    return files(__package__).joinpath(f"{name}.md").read_text(encoding="utf-8")


def _schema(required: list[str], **properties: Schema) -> Schema:
    operation = {"type": "object", "properties": properties, "required": required}
    operations = {"type": "array", "items": operation}
    return {"type": "object", "properties": {"operations": operations}, "required": ["operations"]}


def _one_of(choices: object) -> Schema:
    return {"type": "string", "enum": list(get_args(choices))}


_TEXT: Schema = {"type": "string"}
PAIRS_SCHEMA = _schema(["pair", "op"], pair=_TEXT, op=_one_of(Judgement))
TURNS_SCHEMA = _schema(
    ["turn", "quote", "op"],
    turn=_TEXT,
    quote=_TEXT,
    op=_one_of(Verb),
    target=_TEXT,
    text=_TEXT,
    kind=_TEXT | {"enum": [kind.value for kind in EntryKind]},
    scope=_one_of(Scope),
    due=_TEXT,
    unsure={"type": "boolean"},
)


def strict(schema: Schema) -> Schema:
    """Return the schema as OpenAI demands it: every key is required, and may be null instead."""
    if schema["type"] == "array":
        return schema | {"items": strict(schema["items"])}
    if schema["type"] != "object":
        return schema
    properties = {}
    for name, inner in schema["properties"].items():
        is_needed = name in schema["required"]
        properties[name] = strict(inner) if is_needed else {"anyOf": [inner, {"type": "null"}]}
    closed = {"required": list(properties), "additionalProperties": False}
    return schema | {"properties": properties} | closed


def read_answer(answer: str, kind: type[T]) -> tuple[list[T], int]:
    """Return the well-formed operations of an answer, and how many others it had.

    Raises UnusableAnswerError if there is no list of operations, or none of them is well-formed.
    """
    # Small models think aloud first, or put their answer into a code fence.
    text = answer.rpartition("</think>")[2] if answer.lstrip().startswith("<think>") else answer
    try:
        listed = msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1])["operations"]
    except (msgspec.DecodeError, KeyError, ValueError, RecursionError):
        listed = None
    if not isinstance(listed, list):
        raise UnusableAnswerError("Its answer is not a JSON object with a list of `operations`.")
    if len(listed) > MAX_OPERATIONS:
        raise UnusableAnswerError(f"Its answer has more than {MAX_OPERATIONS} operations.")
    operations = []
    for fields in listed:
        try:
            given = {key: value for key, value in fields.items() if value not in (None, "")}
            operations.append(msgspec.convert(given, kind))
        except (AttributeError, msgspec.ValidationError):
            continue
    if listed and not operations:
        raise UnusableAnswerError("No operation in its answer follows the schema.")
    return operations, len(listed) - len(operations)
