"""Name the kinds of item, and read and write the tags that state them: `[F1]`, `[preference]`.

A tag says outright what a cue only suggests, so it outranks every cue. Nothing inside reported
words is a tag, and what changes another entry counts only among the tags that open the line.
"""

import re
from datetime import date
from enum import Enum, StrEnum, auto
from functools import cache, lru_cache

from msgspec import Struct
from msgspec.structs import replace

from hippod.base.model import EntryKind, Place, Section, Trust
from hippod.extract.lines import log_pattern, speaker_pattern, split_label
from hippod.lang import packs
from hippod.lang.phrases import listed
from hippod.lang.words import lowered
from hippod.markdown.entries import split_levels
from hippod.markdown.inline import as_entry_text

_TAG = re.compile(
    r"(?<![\[\\])[\[【]([^\[\]【】:：]{1,20})(?:[:：]\s*([^\[\]【】]{1,100}))?[\]】](?![\](])"
)
_BRACKET = re.compile(r"(?<![\[\\])[\[【](?=([^\[\]【】]{1,130}[\]】]))")
_REPORTED = re.compile(r'[:：]\s*["“„「]')
_CLOSING_QUOTES = '"”“」'
_WHOLE_LINE_CHARS = 800  # a longer line may have been cut off inside the reported words
_ENTRY_ID = re.compile(r"[hm]-[0-9a-z]{8}")
_LEVEL_IN_A_NAME = re.compile(r"F[012] (?=[a-z])")
_REMEMBER = "remember"


class Verdict(Enum):
    """A verdict is the kind of an item, and says where in memory that kind belongs.

    `reason` is what a dry run prints. An item whose verdict has no `place` stays in its log.
    """

    PREFERENCE = "a lasting preference", Place.PROFILE, Section.PREFERENCES
    NAME = "a name", Place.PROFILE, Section.NAME
    TIME_ZONE = "a time zone", Place.PROFILE, Section.TIME_ZONE
    TASTE = "a personal taste", Place.LONG_TERM, Section.PREFERENCES
    IDENTITY = "a personal detail", Place.LONG_TERM, Section.IDENTITY
    FACT = "a lasting fact", Place.LONG_TERM, Section.FACTS
    TOOL = "a fact about tools", Place.LONG_TERM, Section.TOOLS
    LESSON = "a lesson", Place.LONG_TERM, Section.LESSONS
    MOOD = "a passing mood", Place.SHORT_TERM, Section.MOOD
    TASK = "a task", Place.SHORT_TERM, Section.NEXT_STEPS
    STEP = "a step of the next session", Place.SHORT_TERM, Section.NEXT_STEPS
    GUESS = "a guess or hearsay", Place.SHORT_TERM, Section.TO_CONFIRM
    FINDING = "the agent's own finding", Place.SHORT_TERM, Section.TO_CONFIRM
    OPEN_POINT = "an open question", Place.SHORT_TERM, Section.TO_CONFIRM
    DECISION = "a decision", Place.PROJECT, Section.DECISIONS
    CONVENTION = "a project's convention", Place.PROJECT, Section.CONVENTIONS
    PROJECT_LESSON = "a project's lesson", Place.PROJECT, Section.LESSONS
    GOAL = "a project's goal", Place.PROJECT, Section.GOAL
    STATUS = "a project's status", Place.PROJECT, Section.STATUS

    FOREIGN = "text of a page, a tool, a mail or a quotation"
    ECHO = "an echo of what is already in memory"
    OUTBURST = "an outburst about a person"
    PRIVATE_MATTER = "another person's private matter"
    NEWS = "news of another person"
    FRAGMENT = "makes no sense alone"
    FINISHED = "finished work"
    IDEA = "an idea rather than a task"
    NO_TASK = "a remark rather than a task"
    DETAIL = "a detail of the line above it"
    RESULT = "a result"
    METADATA = "metadata"
    ROUTINE = "part of a routine or a file list"
    EXAMPLE = "an example"
    SESSION_GOAL = "the goal of one session"
    STORY = "part of the session's story"
    REQUEST = "a one-off request"
    UNSURE_REQUEST = "a request about something uncertain"
    QUESTION = "a question to the agent"
    THINKING_ALOUD = "thinking aloud"
    PASSING = "a passing remark"
    WISH_WITH_AN_END = "a wish with an end"

    def __init__(
        self, reason: str, place: Place | None = None, section: Section = Section.OTHER
    ) -> None:
        self.reason = reason
        self.place = place
        self.section = section


KINDS = {
    EntryKind.PREFERENCE: Verdict.PREFERENCE,
    EntryKind.IDENTITY: Verdict.IDENTITY,
    EntryKind.FACT: Verdict.FACT,
    EntryKind.TOOL: Verdict.TOOL,
    EntryKind.LESSON: Verdict.LESSON,
    EntryKind.MOOD: Verdict.MOOD,
    EntryKind.DECISION: Verdict.DECISION,
    EntryKind.CONVENTION: Verdict.CONVENTION,
    EntryKind.TODO: Verdict.TASK,
    EntryKind.GOAL: Verdict.GOAL,
    EntryKind.STATUS: Verdict.STATUS,
}


class Effect(StrEnum):
    """An effect is what a line does to the entry that it names, as in `[closes: ID]`."""

    REPLACES = auto()
    REPEATS = auto()
    CLOSES = auto()
    FORGETS = auto()


class Tagged(Struct, frozen=True):
    """This holds the text of a line without its tags, and what the tags said."""

    text: str
    trust: Trust | None = None
    kind: Verdict | None = None  # one of KINDS
    project: str | None = None
    remember: bool = False
    by_agent: bool = False  # `[agent]`: the agent's own firm note, which has no level
    is_global: bool = False  # `[global]`: it belongs to no project, whatever the log's is
    said_in: str | None = None  # `[in: NAME]`: stands in for the project of the whole log
    due: date | None = None
    effect: Effect | None = None
    entry: str = ""  # the ID that `effect` applies to

    @property
    def is_firm(self) -> bool:
        """Tell whether the tags say whose word it is, and also that it is meant for memory."""
        is_meant = bool(self.kind or self.remember or self.effect or self.due)
        return self.by_agent or (self.trust is not None and is_meant)


@lru_cache(256)
def read_tags(text: str) -> Tagged:
    """Take the tags out of a text.

    F2 counts as F1, since a log cannot grant it, and of two levels the lower counts.
    """
    if "[" not in text and "F" not in text and "【" not in text:
        return Tagged(text)
    tagged = _opening_tags(Tagged(text))
    has_level = tagged.trust is not None or tagged.by_agent
    around, words = _without_reported_words(tagged.text)

    def take(match: re.Match[str]) -> str:
        nonlocal tagged
        found = _with_topic(tagged, match[1].strip().lower(), (match[2] or "").strip())
        tagged = found or tagged
        return "" if found else match[0]

    around = _TAG.sub(take, around).strip()
    is_other_f1 = "F" in around and _means_no_level(around)
    around, levels = split_levels(around, square_only=is_other_f1 or has_level)
    for level in levels:
        tagged = _with_level(tagged, level)
    text = " ".join(around.split()).lstrip(":： ").replace(" :", ":").replace(" ：", "：")
    text = text.replace("\0", words, 1)
    if tagged.trust and not (tagged.kind or tagged.remember):
        label, rest = split_label(text)
        if rest and (found := _with_topic(tagged, label.lower(), "")):  # "Lesson (F1): …"
            tagged, text = found, rest
    return replace(tagged, text=text)


def tagged_line(tagged: Tagged) -> str:
    """Write the list item that `read_tags` reads back. Nothing in its text becomes a tag."""
    level = tagged.trust or ("agent" if tagged.by_agent else None)
    tags = [
        level,
        tagged.remember and _REMEMBER,
        next((name for name, kind in KINDS.items() if kind is tagged.kind), None),
        tagged.is_global and "global",
        tagged.project and f"project: {_tag_value(tagged.project)}",
        tagged.said_in and f"in: {_tag_value(tagged.said_in)}",
        tagged.due and f"due: {tagged.due}",
        tagged.effect and f"{tagged.effect}: {_tag_value(tagged.entry)}",
    ]
    text = _BRACKET.sub(_escaped_if_tag, as_entry_text(tagged.text))
    return " ".join(["-", *(f"[{tag}]" for tag in tags if tag), text]).rstrip()


def _means_no_level(text: str) -> bool:
    """Tell whether a bare `F1` is a key, a score or part of a name, as in "F2 monorepo: …"."""
    if name := _LEVEL_IN_A_NAME.match(text):
        rest = lowered(text[name.end() :])
        if not any(speaker_pattern(key).match(rest) for key in ("user", "implied_subject")):
            return rest.partition(":")[0] not in _spellings()
    return bool(log_pattern("no_level").search(lowered(text)))


def _opening_tags(tagged: Tagged) -> Tagged:
    """Read tags from the start of the text, up to the first thing that is none."""
    while match := _TAG.match(tagged.text):
        found = _with_tag(tagged, match[1].strip().lower(), (match[2] or "").strip())
        if found is None:
            break
        tagged = replace(found, text=tagged.text[match.end() :].lstrip())
    return tagged


def _with_tag(tagged: Tagged, name: str, value: str) -> Tagged | None:
    """Add what a tag says, or return None if it is no tag."""
    if not value and name.upper() in tuple(Trust):
        return _with_level(tagged, Trust(name.upper()))
    if not value and name == "agent":
        return replace(tagged, by_agent=True, trust=None if tagged.trust != Trust.F0 else Trust.F0)
    if not value and name == "global":
        return replace(tagged, is_global=True)
    if value and name == "in":
        return replace(tagged, said_in=value)
    if name == "due" and (day := _day(value)):
        return replace(tagged, due=day)
    if name in tuple(Effect) and _ENTRY_ID.fullmatch(entry := value.lstrip("^")):
        return tagged if tagged.effect else replace(tagged, effect=Effect(name), entry=entry)
    return _with_topic(tagged, name, value)


def _with_topic(tagged: Tagged, name: str, value: str) -> Tagged | None:
    """Add one of the tags that may stand anywhere in a line: a kind, a project or `[remember]`."""
    if value:
        is_project = name in packs.merged("logs", "front_matter.project")
        return replace(tagged, project=tagged.project or value) if is_project else None
    key = _spellings().get(name)
    if key == _REMEMBER:
        return replace(tagged, remember=True)
    return replace(tagged, kind=tagged.kind or KINDS[EntryKind(key)]) if key else None


def _with_level(tagged: Tagged, level: Trust) -> Tagged:
    if Trust.F0 in (level, tagged.trust):
        return replace(tagged, trust=Trust.F0)
    return tagged if tagged.by_agent else replace(tagged, trust=Trust.F1)


def _without_reported_words(text: str) -> tuple[str, str]:
    """Part `User said: "…"` into the line, with a NUL in place of the words, and those words."""
    opening = _REPORTED.search(text)
    if opening is None:
        return text, ""
    start = opening.end()
    end = max(map(text.rfind, _CLOSING_QUOTES))
    if end < start or len(text) > _WHOLE_LINE_CHARS:
        end = len(text)
    return f"{text[:start]}\0{text[end:]}", text[start:end]


def _day(value: str) -> date | None:
    try:
        return date.fromisoformat(value)
    except ValueError:
        return None


def _tag_value(text: str) -> str:
    return re.sub(r"[\[\]【】]", "", as_entry_text(text))


def _escaped_if_tag(bracket: re.Match[str]) -> str:
    inside = f"[{bracket[1]}"
    return bracket[0] if read_tags(inside) == Tagged(inside) else f"\\{bracket[0]}"


@cache
def _spellings() -> dict[str, str]:
    """Map each spelling of a tag to its key in the packs."""
    keys = (*EntryKind, _REMEMBER)
    return {name: key for key in keys for name in (key, *listed("logs", f"tags.{key}"))}
