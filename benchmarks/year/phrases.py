"""The sentences of which logs are made, and the form of a log."""

import re
import tomllib
from collections.abc import Iterable
from enum import IntEnum
from pathlib import Path

import msgspec
from msgspec import Struct

LANGUAGES = ("en", "de", "zh")
_DATA = Path(__file__).parent.parent / "data"
_MARK = re.compile(r"\{([^{}]+)\}")


class Part(IntEnum):
    """The sections of a log, in the order of `Phrases.headings`."""

    REQUESTS = 0
    RESULTS = 1
    FINDINGS = 2
    LEFTOVERS = 3
    TO_CONFIRM = 4


class Phrases(Struct, frozen=True, forbid_unknown_fields=True):
    """One language's file; `year_en.toml` explains the keys."""

    headings: list[str]
    weekdays: list[str]
    months: list[str]
    facts: list[list[str]]
    repeats: list[str]
    guesses: list[str]
    moods: list[str]
    deadlines: list[str]
    steps: list[tuple[str, str]]
    secrets: list[str]
    work: list[tuple[str, str, str]]
    things: list[str]
    noise: list[str]
    decisions: dict[str, list[list[str]]]

    def log(self, topic: str, items: Iterable[tuple[Part, str]], project: str | None = None) -> str:
        """A log in the method's form."""
        lines = ["---", f"project: {project}", "---"] if project else []
        lines.append(f"# {topic.replace('-', ' ').capitalize()}")
        sections: dict[Part, list[str]] = {}
        for part, text in items:
            sections.setdefault(part, []).append(f"- {text}")
        for part in sorted(sections):
            lines += ["", f"## {self.headings[part]}", *sections[part]]
        return "\n".join(lines) + "\n"


def load_phrases(language: str) -> Phrases:
    text = (_DATA / f"year_{language}.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomllib.loads(text), Phrases)


def marks_of(phrase: str) -> tuple[str, ...]:
    """The words by which the phrase is recognised in memory, in lower case."""
    return tuple(mark.lower() for mark in _MARK.findall(phrase))


def unmarked(phrase: str) -> str:
    return _MARK.sub(r"\1", phrase)
