"""Load the language packs: names, messages, word lists and templates, one folder a language.

A pack holds one TOML file a topic, and a file is read and checked when a command first needs it.
Only `vault.toml`, with the names, and `messages.toml` are required. The English pack explains
every topic, and the others are checked against it.
"""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from hippod.base.errors import HippodError

_FOLDER = Path(__file__).parent
DEFAULT = "en"

_Table = dict[str, Any]

_REQUIRED_TOPICS = ("vault", "messages")
# What hippod writes must be there in full. In the rest of `vault.toml`, English stands in.
_COMPLETE = {"vault": ("names", "headings"), "messages": ("",)}
# Where the code names every key, another one is a typing error. Elsewhere a pack may add its own.
_FIXED_KEYS = {
    "vault": ("headings", "entries", "projects"),
    "messages": ("",),
    "cues": ("",),
    "logs": ("",),
    "never": ("",),
    "guard": ("numbers", "cues", "ties", "phrases"),
}
_SHAPES = {str: "a string", list: "an array", dict: "a table", bool: "true or false"}


class PackError(HippodError):
    """Says which file of a language pack cannot be used, why, and what to do."""

    def __init__(self, code: str, topic: str, cause: str, remedy: str) -> None:
        super().__init__(f"{_path(code, topic)}: {cause}", remedy)


def _path(code: str, topic: str) -> Path:
    return _FOLDER / code / f"{topic}.toml"


@cache
def codes() -> tuple[str, ...]:
    """Return the installed languages, the default first."""
    found = {path.parent.name for path in _FOLDER.glob("*/*.toml")}
    return (DEFAULT, *sorted(found - {DEFAULT}))


@cache
def codes_with(topic: str) -> tuple[str, ...]:
    """Return the languages whose pack has this topic, the default first."""
    return tuple(code for code in codes() if _path(code, topic).is_file())


@cache
def data(code: str, topic: str) -> _Table:
    """Return the content of `<code>/<topic>.toml`, which is shared and must not be changed.

    It is empty for an optional topic that the pack lacks. A faulty file raises `PackError`.
    """
    table = _parsed(code, topic)
    if code == DEFAULT or not (table or topic in _REQUIRED_TOPICS):
        return table
    english = data(DEFAULT, topic)
    _check(code, topic, "", table, english)
    if topic == "vault":
        for key in ("entries", "projects"):
            table[key] = english[key] | table.get(key, {})
        table.setdefault("zones", {})
    return table


def _parsed(code: str, topic: str) -> _Table:
    try:
        return tomllib.loads(_path(code, topic).read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        if topic not in _REQUIRED_TOPICS:
            return {}
        remedy = f"Copy {DEFAULT}/{topic}.toml there and translate it."
        raise PackError(code, topic, "Every language needs this file.", remedy) from None
    except (OSError, ValueError) as error:
        remedy = "Correct it and save it as UTF-8, or install hippod again."
        raise PackError(code, topic, f"It cannot be read as TOML: {error}.", remedy) from None


def _check(code: str, topic: str, prefix: str, table: _Table, english: _Table) -> None:
    """Compare a table with its English twin. `prefix` is the table's dotted key, with the dot."""
    model = f"{DEFAULT}/{topic}.toml"
    for name in dict.fromkeys([*table, *english]):
        key = prefix + name
        if name not in english:
            if key.startswith(_FIXED_KEYS.get(topic, ())):
                remedy = f"Spell it as in {model}, or remove it."
                raise PackError(code, topic, f"`{key}` is not a known key.", remedy)
        elif not table.get(name) and key.startswith(_COMPLETE.get(topic, ())):
            remedy = f"Copy it from {model} and translate it."
            raise PackError(code, topic, f"`{key}` is missing or empty.", remedy)
        elif name in table:
            if fault := _fault(table[name], english[name]):
                raise PackError(code, topic, f"`{key}` {fault}.", f"Write it as in {model}.")
            if isinstance(table[name], dict):
                _check(code, topic, f"{key}.", table[name], english[name])


def _fault(value: Any, english: Any) -> str | None:
    if type(value) is not type(english):
        return f"must be {_SHAPES.get(type(english), 'a number')}"
    if isinstance(value, list) and english and {type(item) for item in value} - {type(english[0])}:
        return f"must hold only items that are {_SHAPES.get(type(english[0]), 'a number')}"
    return None


def value(code: str, topic: str, key: str) -> Any:
    """Return what stands under a dotted key in one language, or an empty table."""
    found: Any = data(code, topic)
    for part in key.split("."):
        found = found.get(part, {})
    return found


def values(topic: str, key: str) -> list[Any]:
    """Return what stands under a dotted key of a topic, in each language that has it."""
    return [found for code in codes_with(topic) if (found := value(code, topic, key))]


@cache
def merged(topic: str, key: str) -> tuple[str, ...]:
    """Join one array from every language, since a log may be in any of them."""
    return tuple(dict.fromkeys(item for array in values(topic, key) for item in array))


def template(code: str, name: str) -> str:
    """Return the text of a pack's template, or the English one if the pack has none."""
    path = _FOLDER / code / "templates" / name
    return (path if path.is_file() else _FOLDER / DEFAULT / "templates" / name).read_text("utf-8")


def say(code: str, key: str, /, **values: object) -> str:
    """Return the message `table.name` of `messages.toml`, filled in."""
    table, name = key.split(".")
    message: str = data(code, "messages")[table][name]
    try:
        return message.format(**values)
    except (LookupError, ValueError) as error:
        # Only the caller knows the placeholders: a translation may use one that English does not.
        known = ", ".join(f"{{{name}}}" for name in values) or "none"
        cause = f"`{key}` has a faulty placeholder: {error}."
        raise PackError(code, "messages", cause, f"It may use these: {known}.") from None
