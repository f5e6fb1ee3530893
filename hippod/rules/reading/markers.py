"""The explicit markers that agents are taught: `[F1]`, `[preference]`, `[project: Atlas]`."""

import re
from enum import StrEnum, auto
from functools import cache

from msgspec import Struct

from hippod import languages
from hippod.model import Trust
from hippod.rules.reading.lexicon import phrases

_TAG = re.compile(
    r"(?<!\[)[\[【]([^\[\]【】:：]{1,20})(?:[:：]\s*([^\[\]【】]{1,60}))?[\]】](?![\](])"
)
# Without square brackets a level counts only at an end: F1 is also a key, a score and a sport.
_LEVEL = re.compile(
    r"[\[【]F([012])(?:[,，;·][^\[\]]{0,60})?[\]】]:?"
    r"|^[(（`]F([012])[)）`]:?|^F([012])(?:\s?[:：·|–—-]\s?|\s)"
    r"|[(（`]F([012])(?:[,，;·][^()]{0,60})?[)）`][.。]?$|(?:[·|–—,，。.-]\s?|\s)F([012])$"
)
_NOT_A_LEVEL = re.compile(
    r"(?i)^F\d[\s-]+(?:\d|=|scores?\b|keys?\b|taste|wert|rac|is\b|ist\b|of\b|on\b|and\b|[分键值]|"
    r"(?:was|went|rose|fell|dropped|improved|opens|shows|stieg|öffnet)\b)|^F\d:\s?[\d.]+"
    r"|\b(?:press\w*|hit|to|on|with|of|the|and|watch\w*|likes|loves|follows|macro|micro|auf|mit|"
    r"taste|schaut|mag)[\s-]F\d$|[按看]\s?F\d$"
)


class Tag(StrEnum):
    PREFERENCE = auto()
    IDENTITY = auto()
    FACT = auto()
    TOOL = auto()
    LESSON = auto()
    DECISION = auto()
    TODO = auto()
    MOOD = auto()
    GOAL = auto()
    STATUS = auto()
    REMEMBER = auto()


class Marked(Struct, frozen=True):
    """A text without its markers, and what they said."""

    text: str
    trust: Trust | None = None
    kind: Tag | None = None
    project: str | None = None
    remember: bool = False


def read_markers(text: str) -> Marked:
    """F2 counts as F1, since a log cannot grant it; of two levels the lower counts."""
    if "[" not in text and "F" not in text and "【" not in text:
        return Marked(text)
    tags: list[Tag] = []
    projects: list[str] = []

    def take(match: re.Match[str]) -> str:
        name = match[1].strip().lower()
        if match[2] and name in languages.merged("logs", "front_matter.project"):
            projects.append(match[2].strip())
        elif not match[2] and name in _tags():
            tags.append(_tags()[name])
        else:
            return match[0]
        return ""

    text, trust = _without_level(_TAG.sub(take, text).strip())
    kind = next((tag for tag in tags if tag is not Tag.REMEMBER), None)
    text = " ".join(text.split()).lstrip(":： ")
    return Marked(text, trust, kind, projects[0] if projects else None, Tag.REMEMBER in tags)


def _without_level(text: str) -> tuple[str, Trust | None]:
    levels: set[str] = set()

    def take(match: re.Match[str]) -> str:
        if match.lastindex in (3, 5) and _NOT_A_LEVEL.search(text):
            return match[0]
        levels.add(match[match.lastindex or 0])
        return " "

    rest = _LEVEL.sub(take, text)
    return rest, (Trust.F0 if "0" in levels else Trust.F1) if levels else None


@cache
def _tags() -> dict[str, Tag]:
    return {name: tag for tag in Tag for name in phrases("logs", "tags", tag)}
