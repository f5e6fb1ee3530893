"""Split the text of a block into statements, recognise junk, and join and shorten statements.

Nothing is reworded: sentences are joined in their order, and a text is cut between clauses.
"""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from hippod.base.model import MAX_ENTRY_CHARS
from hippod.extract.cues import DOUBTS, Cue, find_cues
from hippod.lang.dates import numeric_phrases
from hippod.lang.phrases import listed, pattern, words
from hippod.lang.text import shorten
from hippod.lang.words import CHINESE, has_chinese, lowered
from hippod.markdown.inline import without_markup

MAX_LINE_CHARS = 2_000  # far more than an entry holds; it bounds the work on a hostile line

_EMOJI = re.compile(
    "[\U0001f000-\U0001faff\u2600-\u27bf\u2b00-\u2bff\u23e9-\u23fa\u231a\u231b\u2139\ufe0f\u200d\u20e3]"
)
_TICK = re.compile("[✅✔✓☑]|^~~")
_LABEL = re.compile(rf"([^:：`\"“„。，]{{1,60}}?)(?::(?:\s+|$)|：\s*|:(?=[{CHINESE}]))")
_MAY_END_A_SENTENCE = re.compile("[.?!] |[。！？]")  # a quick test; most lines are one sentence
_SENTENCE_END = re.compile(
    r"`[^`]*`|\"[^\"]{0,400}\"|[“„][^“”„]{0,400}[”“]|\([^()]{0,200}\)"
    r"|((?:(?<=[^\W\d]{3}|[\w.:]\d\d|\.\w\w)|(?<=[`)\]])|(?<=\.\d)|(?<=\s(?:it|me|up|on|so|us)))"
    r"[.!?]\s+(?=[A-ZÄÖÜ`])|[。！？]\s*(?=[^\s”）)]))"
)
_QUOTATION = re.compile(r"[\"“„「«»']([^\n]*)[\"”“」»«'][.。]?")
_WORD = re.compile(
    rf"[{CHINESE}]{{1,2}}|[^\s{CHINESE}，。、：；（）]*?[^\W_{CHINESE}][^\s{CHINESE}]*"
)

# A tag speaks for its whole line, so such a line stays in one piece.
_TAGGED = re.compile(r"\bF[012]\b|^\[")
_LAST_CLAUSE = re.compile(r"(.+)[,;，；]\s*+([^,;，；]{5,})")
_OF_THEMSELF = {Cue.IDENTITY, Cue.FACT, Cue.TOOL, Cue.SETTLED}
_REQUESTS = {Cue.ASKS, Cue.ORDER, Cue.QUESTION}
_BEARS_ON_THE_REST = {*DOUBTS, Cue.CONDITION, Cue.REMEMBER, Cue.REMINDER, Cue.STYLE, Cue.STANDING}

PLACEHOLDER = "a placeholder"

# What is no statement.
_CODE = re.compile(r"`[^`]*`")
_LETTERS = re.compile(rf"[^\W\d_]{{2}}|[{CHINESE}]")
_TEMPLATE = re.compile(
    r"(?:\[[^\[\]]*\][\s,:|–—-]*+)+|<[^<>]*>|\{\{?[^{}]*\}\}?|[(（][^()]*[)）]|.*\{\{.*"
)
_SHORT_ASIDE = re.compile(r"[(（][^()（）]{0,80}[)）]")
_REFERENCE = re.compile(
    r"\[\[[^\[\]]*\]\]|(?<!\S)(?:[\w.~:@?=&%#+-]*+[/\\]\S*|[\w.-]{1,80}\.[a-z]{1,5}\b|[0-9a-f]{7,40}\b)"
)
PROGRAMS = (
    "apt(?:-get)?|bash|brew|bun|bundle|cargo|cat|cd|chmod|chown|cmake|conda|cp|curl|docker"
    "(?:-compose)?|dotnet|echo|export|find|gh|git|go|gradlew?|grep|helm|kubectl|ls|make|mkdir|mv|"
    "mvn|mypy|node|np[mx]|pip[3x]?|pnpm|poetry|psql|pwsh|py|pytest|python3?|rg|rm|rsync|ruff|scp|"
    "sed|sh|source|ssh|sudo|systemctl|tail|tar|terraform|touch|tox|uvx?|wget|yarn"
)
_COMMAND = re.compile(rf"(?:{PROGRAMS})(?: [ -~]*)?|\$ .*|\.{{1,2}}[/\\]\S+(?: -.*)?")
_SHELL_SYNTAX = re.compile(r" --?[a-z]| && | \| |^\$ ")
_MAX_PLAIN_COMMAND_WORDS = 4
_LOG_OUTPUT = re.compile(
    r"Traceback \(|File \"|at [\w.$]+\(|\w+(?:Error|Exception): |\[?\d\d:\d\d:\d\d|npm ERR"
)

_MAX_VAGUE_CHARS = 60  # a longer line always holds a telling word
_TICKET = re.compile(r"\w*\s?#\d+")

_MIN_CLAUSE_CHARS = 40  # with less room than this, a further sentence is not begun
_MIN_SHARE = 0.4  # of its room that a cut text has to fill
_BRACKETED = re.compile(r"(`[^`]*`)|\s\([^()`]*\)|（[^（）`]*）")
# Code and brackets are matched only so that no cut falls inside them.
_CUT = re.compile(
    r"`[^`]*`|\([^()]*\)|（[^（）]*）|(?P<sentence>[.!?](?=\s[^a-z])|[。！？])"
    r"|(?P<clause>[,;]\s|[，；]|\s[—–-]\s|——)"
)

# The parts of a title. A null stands where a date was.
_DATE_OR_TIME = re.compile(
    r"\0(?:(?:[T_ -]\d\d[-:]?\d\d(?:[-:]?\d\d)?)?Z?(?!\w))?"
    r"|(?<!\d)(?:\d\d?:\d\d(?::\d\d)?|\d\d?月\d\d?日)(?!\d)|\{\{[^{}]*\}\}"
)
_SEPARATOR = re.compile(r"(\s[-–—|·]\s|[:：—｜]\s?|\s{2})")
_EMPTY_BRACKETS = re.compile(r"[(（\[【]\s*+[)）\]】]")
_TITLE_WORD = re.compile(r"[^\W\d_]{2,}")
_TITLE_EDGES = " -–—|·:：,，_#.。"


@cache
def log_pattern(name: str) -> re.Pattern[str]:
    """Return a pattern of the packs' `logs.toml`, for `lowered` text."""
    return pattern("logs", f"patterns.{name}")


@cache
def speaker_pattern(name: str) -> re.Pattern[str]:
    """Return a pattern of the packs' `speakers.toml`, for `lowered` text unless it says so."""
    return pattern("speakers", f"patterns.{name}")


def opens_with_user(text: str) -> bool:
    """Tell whether a text starts with a word for the user."""
    return bool(speaker_pattern("user").match(lowered(text)))


def mentions_user(text: str) -> bool:
    """Tell whether a text has a word for the user anywhere."""
    return bool(speaker_pattern("user").search(lowered(text)))


@lru_cache(1024)
def plain(text: str) -> str:
    """Return a line without emphasis, link targets and emoji. Inline code stays as it is."""
    text = without_markup(text[:MAX_LINE_CHARS])
    return " ".join((text if text.isascii() else _EMOJI.sub(" ", text)).split())


def is_ticked(text: str) -> bool:
    """Tell whether a raw line is marked as finished: a tick, struck through, or `(done)`."""
    return bool(_TICK.search(text) or log_pattern("done").search(lowered(text[-20:])))


def split_label(text: str) -> tuple[str, str]:
    """Split `Label: rest` into its two parts; the label is empty where there is none."""
    match = _LABEL.match(text) if ":" in text or "：" in text else None
    return (match[1].strip(), text[match.end() :]) if match else ("", text)


def sentences(text: str) -> list[str]:
    """Split at sentence ends outside code, quotation marks and brackets."""
    if not _MAY_END_A_SENTENCE.search(text):
        return [text]
    found, start = [], 0
    for match in _SENTENCE_END.finditer(text):
        before = lowered(text[max(match.start() - 12, 0) : match.start()])
        if match[1] and not log_pattern("abbreviation").search(before):
            found.append(text[start : match.end()].strip())
            start = match.end()
    return [*found, text[start:]]


def quotation(text: str) -> str | None:
    """Return the words inside the marks, if the whole text is one quotation."""
    match = _QUOTATION.fullmatch(text)
    return match[1].strip() if match else None


def word_count(text: str) -> int:
    """Measure a text's length in words, with two Chinese characters as one."""
    return len(_WORD.findall(text[:400]))


def joined(topic: str, statement: str) -> str:
    """Put in front of a statement the topic that it needs in order to make sense."""
    topic = topic.rstrip(":：.。 ")
    if not topic or not statement:
        return topic or statement
    if topic.endswith(("?", "？")):
        return f"{topic} {statement}"
    return f"{topic}：{statement}" if _is_wide(topic[-1]) else f"{topic}: {statement}"


def _is_wide(character: str) -> bool:
    return has_chinese(character) or character >= "\uff00"  # full-width brackets and the like


def split_block(text: str, *, prose: bool) -> list[str]:
    """Split a block into statements: prose by sentence, a list item where the user comes in."""
    if text.endswith(('"', "”", "“")) and (quoted := _quoted_sentences(text)):
        return quoted
    parts = sentences(text)
    if len(parts) == 1 or _TAGGED.search(text):
        return [text]
    return _regrouped(parts, prose=prose or opens_with_user(parts[0]))


def names_its_source(text: str) -> bool:
    """Tell whether a line carries a tag or mentions the user."""
    return bool(_TAGGED.search(text)) or mentions_user(text)


def _quoted_sentences(text: str) -> list[str]:
    """Split `User said: "A. B."` into `User said: "A."` and `User said: "B."`."""
    speaker, rest = split_label(text)
    spoken = quotation(rest) if speaker else None
    if not spoken:
        return []
    opening = text[: len(text) - len(rest) + 1]
    if log_pattern("fiction").search(lowered(spoken)):
        return [text]  # what follows "imagine" or "translate" is not the user's own word
    quoted = []
    for sentence in _regrouped(sentences(spoken), prose=True):
        quoted += [f"{opening}{clause}{text[-1]}" for clause in _clauses(sentence)]
    return quoted


def _clauses(sentence: str) -> list[str]:
    """Split a fact about the user from a request, as in "I am vegan, can you find a café?"."""
    match = _LAST_CLAUSE.fullmatch(sentence)
    subject = speaker_pattern("first_person").match(lowered(sentence))
    if not (match and subject):
        return [sentence]
    told, asked = find_cues(match[1][subject.end() :]).keys(), find_cues(match[2]).keys()
    is_request = asked & _REQUESTS and not asked & _BEARS_ON_THE_REST
    return [match[1], match[2]] if is_request and told & _OF_THEMSELF else [sentence]


def _regrouped(parts: list[str], *, prose: bool) -> list[str]:
    """Join each sentence to the one before it, unless it can stand alone."""
    groups = parts[:1]
    for part in parts[1:]:
        leans_back = log_pattern("continuation").match(lowered(part))
        if opens_with_user(part) or (prose and not leans_back):
            groups.append(part)
        else:
            groups[-1] += part if groups[-1][-1] in "。！？" else f" {part}"
    return groups


def junk_reason(text: str) -> str | None:
    """Say why a text is no statement, or return None if it may be one."""
    if text.startswith("#") and text.lstrip("#").startswith(" "):
        return "a stray heading"
    if _is_placeholder(text) or not any(map(str.isalnum, text)):
        return PLACEHOLDER
    if _is_command(_SHORT_ASIDE.sub("", text).strip()) or _LOG_OUTPUT.match(text):
        return "a bare command or its output"
    if not _LETTERS.search(_REFERENCE.sub("", _SHORT_ASIDE.sub("", _CODE.sub("", text)))):
        return "only code, files or links"
    if text.endswith((":", "：")):
        return "a label with nothing after it"
    return None


def _is_placeholder(text: str) -> bool:
    for whole_or_value in {text, split_label(text)[1] or text}:
        part = whole_or_value.strip(" .。!-–—…_")
        if not part or _TEMPLATE.fullmatch(part):
            return True
        if log_pattern("placeholder").fullmatch(lowered(part)):
            return True
    return False


def _is_command(text: str) -> bool:
    if not _COMMAND.fullmatch(text):
        return False
    if log_pattern("prose_word").search(text):
        return False
    return bool(_SHELL_SYNTAX.search(text)) or text.count(" ") < _MAX_PLAIN_COMMAND_WORDS


def is_vague(text: str) -> bool:
    """Tell whether every word could stand in any log: "Continue with phase 3", "Fix it"."""
    if len(text) > _MAX_VAGUE_CHARS:
        return False
    if not text.isascii():
        text = _vague_chinese().sub(" ", text)
    return _vague_words().issuperset(words(_TICKET.sub("", text) if "#" in text else text))


@cache
def _vague_words() -> frozenset[str]:
    return frozenset([*listed("logs", "lines.vague"), *";?'0", "0.0"])


@cache
def _vague_chinese() -> re.Pattern[str]:
    unspaced = (word for word in _vague_words() if has_chinese(word))
    return re.compile("|".join(sorted(unspaced, key=lambda word: (-len(word), word))))


def fitted(text: str, limit: int = MAX_ENTRY_CHARS) -> str:
    """Fit a text into `limit` characters. Asides go first, since the reason tends to come last."""
    if len(text) <= limit:
        return text
    lean = without_asides(text)
    if len(lean) <= limit:
        return lean
    cuts = [cut for cut in _CUT.finditer(text) if limit * _MIN_SHARE <= cut.start() < limit]
    last = next((cut for cut in reversed(cuts) if cut.lastgroup), None)
    if last is None:
        return shorten(text, limit)
    return text[: last.start()] + ("" if last.lastgroup == "sentence" else "…")


def without_asides(text: str) -> str:
    """Remove what stands in brackets, outside code."""
    return _BRACKETED.sub(lambda match: match[1] or "", text)


def extended(text: str, parts: Iterable[str], limit: int = MAX_ENTRY_CHARS) -> str:
    """Add to a text as many of the parts as fit. Of a long first part, its start is added."""
    for number, part in enumerate(parts):
        longer = followed_by(text, part)
        if len(longer) > limit:
            has_room = not number and limit - len(text) >= _MIN_CLAUSE_CHARS
            return fitted(longer if has_room else text, limit)
        text = longer
    return fitted(text, limit)


def followed_by(text: str, part: str) -> str:
    """Join two statements with the sign that their language and the first one's end call for."""
    if not text or text.endswith((":", "：")):
        return joined(text, part)
    if text.endswith(("。", "！", "？", "；")):
        return text + part
    if text.endswith((".", "!", "?", ";")):
        return f"{text} {part}"
    return f"{text}；{part}" if has_chinese(text) else f"{text}; {part}"


def telling_part(text: str) -> str:
    """Return what a title says, without dates and outer parts such as "Session 12"."""
    parts = _SEPARATOR.split(_EMPTY_BRACKETS.sub("", without_dates(text)))
    telling = [n for n in range(0, len(parts), 2) if not _is_generic(parts[n])]
    if not telling:
        return ""
    topic = " ".join("".join(parts[telling[0] : telling[-1] + 1]).split()).strip(_TITLE_EDGES)
    numbered = log_pattern("session_number").match(lowered(topic))
    return topic[numbered.end() :].lstrip(_TITLE_EDGES) if numbered else topic


def without_dates(text: str) -> str:
    """Put two spaces in place of each date, time of day and template field in a title."""
    for phrase in reversed(numeric_phrases(lowered(text), in_name=True)):
        text = f"{text[: phrase.start]}\0{text[phrase.end :]}"
    return _DATE_OR_TIME.sub("  ", text)


def _is_generic(part: str) -> bool:
    return all(word in _generic_words() for word in _TITLE_WORD.findall(part.lower()))


@cache
def _generic_words() -> frozenset[str]:
    return frozenset(listed("logs", "titles.generic"))
