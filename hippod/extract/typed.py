"""Find the part of the user's own words that is meant to last.

Nearly all that people type to an agent is about the task in hand. So their words stay in the log
unless they have one of a few forms, which the packs list in `typed.toml`.
"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, StrEnum, auto
from functools import cache, lru_cache

from msgspec.structs import replace

from hippod.extract.cues import DOUBTS, Cue, Role, find_cues
from hippod.extract.items import Item
from hippod.extract.lines import (
    log_pattern,
    mentions_user,
    quotation,
    speaker_pattern,
    split_label,
    word_count,
)
from hippod.lang.phrases import FIRST_WORD, Phrases, listed, pattern
from hippod.lang.words import lowered

_QUOTED = r"`[^`]*`|\"[^\"]{0,400}\"|[“„「][^“”„」]{0,400}[”“」]"
_SENTENCE_END = re.compile(
    rf"{_QUOTED}|((?<!\b\w\.\w)(?<!\s\d)(?<!\s\d\d)(?<!\.\d\d)(?<!\betc)(?<!\bvs)[.!?]+\s+|[。！？]+)"
)
_CLAUSE_START = re.compile(r"[,;:]\s+|\s[-–—]\s|[，；：]")
_REASON = re.compile(r"[,;，；]")
CODE = re.compile(r"`|//|\w_\w|\w\(\)|\w/\w+[/.]|#\d|\b[a-z]+[A-Z][a-z]+[A-Z]")
_MIN_WORDS = 3
_MAX_WORDS = 45  # nobody states a rule at greater length, but pasted reviews do
_MAX_DOUBTFUL_WORDS = 20
_MAX_ASIDE_WORDS = 6  # "Just for this chat."
_TELLING = {Cue.STYLE, Cue.DECIDED, Cue.FEELING, Cue.FACT}
_OF_THEMSELF = {Cue.IDENTITY, Cue.FACT, Cue.PREFERS, Cue.ANNIVERSARY}


class Sign(StrEnum):
    """A sign is a form of words. Each is a key of `typed.toml`, which explains it."""

    NEUTRAL = auto()
    ASKED = auto()
    LASTING = auto()
    RULE = auto()
    PRACTICE = auto()
    DOUBTFUL = auto()
    FORMAL = auto()
    SELF = auto()
    HABIT = auto()
    NAMING = auto()
    NEWS = auto()
    MOVED = auto()
    FEELING = auto()
    AT_HAND = auto()
    SYMPTOM = auto()
    ENDS = auto()
    EVERYWHERE = auto()
    HERE = auto()
    MINE = auto()
    CONDUCT = auto()
    AGENT = auto()
    AFTERTHOUGHT = auto()
    QUESTION = auto()
    REQUEST = auto()
    PLAY = auto()
    END_OF_PLAY = auto()
    CORRECTION = auto()


class Intent(Enum):
    """An intent is what the user means by their words. Of several, the first listed counts."""

    REMEMBER = auto()
    RULE = auto()
    SELF = auto()
    NEWS = auto()  # perhaps a deadline, a mood or a decision
    GUESS = auto()  # about themself
    DOUBTFUL = auto()  # a rule, or an order for the task in hand
    PASSING = auto()


def read_typed(words: str) -> tuple[Intent, str]:
    """Return what a prompt intends, and the part of it that says so.

    If no part is meant to last, all of the prompt is a passing remark.
    """
    found = [(Intent.PASSING, words)]
    if not log_pattern("fiction").search(lowered(words)):
        has_end = Sign.ENDS in signs(words)
        found += filter(None, (_read(sentence, has_end) for sentence in _sentences(words)))
    intent, text = min(found, key=lambda part: part[0].value)
    if intent is Intent.RULE and _reads_as_pasted(words):
        return Intent.DOUBTFUL, text
    return intent, text


def _reads_as_pasted(words: str) -> bool:
    """Tell whether a rule is worded as in a manual or an error message, with nobody behind it."""
    is_own = not signs(words).isdisjoint({Sign.MINE, Sign.LASTING, Sign.HERE, Sign.ASKED})
    if is_own or Cue.ASKS in find_cues(words):
        return False
    return any(Sign.FORMAL in signs(s) and s[:1].isupper() for s in _sentences(words))


def is_worth_noting(words: str) -> bool:
    """Tell whether words that an agent quotes as a finding can be read like its own report."""
    found, cues = signs(words), find_cues(words)
    is_chatter = Cue.CHATTER in cues and Cue.FEELING not in cues
    if is_chatter or log_pattern("fiction").search(lowered(words)):
        return False
    is_telling = Sign.MINE in found or not _TELLING.isdisjoint(cues)
    return is_telling and found.isdisjoint({Sign.QUESTION, Sign.SYMPTOM, Sign.ENDS})


@lru_cache(256)
def signs(text: str) -> frozenset[Sign]:
    """Return the signs of a text, apart from those in code and quotations."""
    return frozenset(_phrases().find(re.sub(_QUOTED, "x", text)))


def plays_after(words: str, was_playing: bool) -> bool:
    """Tell whether a role-play is going on after these words of the user's."""
    found = signs(words)
    return (was_playing or Sign.PLAY in found) and Sign.END_OF_PLAY not in found


def without_pretence(items: Sequence[Item], title: str) -> list[Item]:
    """Mark as a scenario what the user says in a role-play, or in a prompt that names its end.

    A log whose title ends in "(role-play)" starts in one.
    """
    limited = {item.line for item in items if _only_names_an_end(_words(item))}
    marked, is_playing = [], Sign.PLAY in signs(title.partition("(")[2])
    for item in items:
        is_users = item.role is not Role.FOREIGN and mentions_user(item.text)
        if is_users or item.role is Role.REQUEST:
            is_playing = plays_after(_words(item), plays_after(item.above, is_playing))
        is_pretence = is_users and (is_playing or item.line in limited)
        marked.append(replace(item, role=Role.SCENARIO) if is_pretence else item)
    return marked


def _words(item: Item) -> str:
    return quotation(split_label(item.text)[1]) or item.text


def _only_names_an_end(words: str) -> bool:
    """Tell whether a sentence only limits those around it, as "Just for this chat" does."""
    if word_count(words) > _MAX_ASIDE_WORDS or Sign.ENDS not in signs(words):
        return False
    return Cue.ORDER not in find_cues(words)


def _sentences(words: str) -> list[str]:
    """Split a prompt, in which a sentence need not start with a capital."""
    ends = [end.end() for end in _SENTENCE_END.finditer(words) if end[1]]
    found: list[str] = []
    for start, end in zip([0, *ends], [*ends, len(words)], strict=True):
        if found and Sign.AFTERTHOUGHT in signs(words[start:end]):
            found[-1] += words[start:end]
        else:
            found.append(words[start:end])
    return [_without("filler", sentence.strip()) for sentence in found]


def _read(sentence: str, has_end: bool) -> tuple[Intent, str] | None:
    """Return what one sentence intends. `has_end` says that its prompt limits itself in time."""
    found = signs(sentence)
    if word_count(sentence) > _MAX_WORDS or sentence.endswith((":", "：")):
        return None
    if Sign.ASKED in found and not has_end and not _is_question(sentence):
        kept = _without("asking", sentence).rstrip("?？")
        return (Intent.REMEMBER, kept) if word_count(kept) >= _MIN_WORDS - 1 else None
    if Sign.SYMPTOM in found and Sign.LASTING not in found:
        return None
    rule = None if has_end else _rule(sentence)
    return rule or _about_self(sentence) or _weaker(sentence, has_end)


def _rule(sentence: str) -> tuple[Intent, str] | None:
    """Find a standing rule, which a question may follow: "I don't want any mocks, why this?"."""
    if _is_rule(sentence):
        return (Intent.RULE, sentence)
    opening = next(_parts(sentence))
    is_rule = _is_rule(opening) and Sign.AT_HAND not in signs(opening)
    return (Intent.RULE, opening) if is_rule else None


def _weaker(sentence: str, has_end: bool) -> tuple[Intent, str] | None:
    """Find a guess, a piece of news or a doubtful rule, which only short-term memory takes."""
    found, cues = signs(sentence), find_cues(sentence)
    if Sign.QUESTION in found:
        return None
    if not DOUBTS.isdisjoint(cues):
        is_of_life = Sign.MINE in found and (Cue.LIFE in cues or Cue.FACT in cues)
        is_of_work = Cue.WORK in cues or CODE.search(sentence)
        return (Intent.GUESS, sentence) if is_of_life and not is_of_work else None
    if Sign.AT_HAND in found:
        return None
    if _is_news(sentence):
        return (Intent.NEWS, sentence)
    is_on_style = Cue.STYLE in cues and Cue.ORDER in find_cues(_without("polite", sentence))
    may_be_rule = (Sign.DOUBTFUL in found or is_on_style) and not (has_end or Cue.NOW in cues)
    is_short = _MIN_WORDS <= word_count(sentence) <= _MAX_DOUBTFUL_WORDS
    return (Intent.DOUBTFUL, sentence) if may_be_rule and is_short else None


def _is_news(sentence: str) -> bool:
    found, cues = signs(sentence), find_cues(sentence)
    if Cue.FEELING in cues and Cue.WORK not in cues:
        return Sign.FEELING in found or Cue.NOW in cues
    is_own = speaker_pattern("first_person").match(lowered(sentence)) or Cue.DEADLINE in cues
    is_bound = Sign.MINE in found and bool(is_own) and (Cue.OBLIGED in cues or Cue.EVENT in cues)
    return is_bound or Sign.NEWS in found or Sign.MOVED in found


def _is_rule(sentence: str) -> bool:
    found, cues = signs(sentence), find_cues(sentence)
    is_practice = Sign.PRACTICE in found and Sign.AT_HAND not in found
    if not (is_practice or found & {Sign.LASTING, Sign.RULE}) or word_count(sentence) < _MIN_WORDS:
        return False
    if _is_question(sentence) or (Cue.NOW in cues and Sign.LASTING not in found):
        return False
    if Cue.HEARSAY in cues and Cue.ADDRESS not in cues and Cue.PERSON in cues:
        return False
    return Cue.MAYBE not in cues or Cue.RULE in cues


def _is_question(sentence: str) -> bool:
    """Tell a question from a polite order, such as "Could you always …?"."""
    is_polite = find_cues(sentence).get(Cue.ASKS) == FIRST_WORD
    return Sign.QUESTION in signs(sentence) and not is_polite


def _about_self(sentence: str) -> tuple[Intent, str] | None:
    """Find what the user tells of themself, as in "I am vegan, can you find a café?"."""
    is_correction = Sign.CORRECTION in signs(sentence)
    for told in _parts(sentence):
        before, head = sentence[: sentence.find(told)], _REASON.split(told)[0]
        found = signs(head)
        if Sign.QUESTION in signs(told) or Cue.CONDITION in find_cues(before):
            continue
        is_plain = Sign.SELF in found and Sign.AT_HAND not in found and not CODE.search(head)
        opens = sentence.startswith(told) or Cue.BECAUSE in find_cues(before) or is_correction
        is_habit = opens and (is_correction or _is_habit(head))
        if is_plain or (is_habit and not _is_at_hand(head) and Sign.ENDS not in signs(told)):
            return (Intent.SELF, sentence if is_correction else told)
    return None


def _is_habit(clause: str) -> bool:
    if Sign.HABIT in signs(clause):
        return True
    is_first_person = speaker_pattern("first_person").match(lowered(clause))
    return bool(is_first_person) and not _OF_THEMSELF.isdisjoint(find_cues(clause))


def _parts(sentence: str) -> Iterator[str]:
    """Yield the rest of the sentence from each of its clauses on, up to the next request."""
    breaks = list(_CLAUSE_START.finditer(sentence))
    for start in [0, *(found.end() for found in breaks)]:
        requests = (b for b in breaks if b.start() > start and _turns_to_agent(sentence[b.end() :]))
        end = next((found.start() for found in requests), len(sentence))
        yield _without("filler", sentence[start:end])


def _turns_to_agent(rest: str) -> bool:
    clause = _CLAUSE_START.split(rest)[0]
    return not signs(clause).isdisjoint({Sign.REQUEST, Sign.QUESTION})


def _is_at_hand(text: str) -> bool:
    if Sign.AT_HAND in signs(text) or CODE.search(text):
        return True
    cues = find_cues(text)
    return Cue.NOW in cues or (Cue.WORK in cues and Cue.PREFERS not in cues)


def _without(name: str, text: str) -> str:
    """Remove the words that a pattern of `typed.toml` finds at the start of a text."""
    opening = pattern("typed", f"patterns.{name}", "{}{1,3}").match(lowered(text))
    return text[opening.end() :].lstrip() if opening else text


@cache
def _phrases() -> Phrases[Sign]:
    return Phrases({sign: listed("typed", f"signs.{sign}") for sign in Sign}, mask=Sign.NEUTRAL)
