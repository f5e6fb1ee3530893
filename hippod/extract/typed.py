"""Find the part of the user's own words that is meant to last.

Nearly all that people type to an agent is about the task in hand. So their words stay in the log
unless they have one of a few forms, which the packs list in `typed.toml`.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from hippod.extract.cues import DOUBTS, QUOTED, Cue, Role, Sign, find_cues, signs
from hippod.extract.items import Item
from hippod.extract.lines import (
    log_pattern,
    mentions_user,
    opens_with_user,
    quotation,
    speaker_pattern,
    split_label,
    word_count,
)
from hippod.extract.speakers import has_given_name
from hippod.lang.dates import find_deadline
from hippod.lang.phrases import FIRST_WORD, pattern, phrases
from hippod.lang.words import has_chinese, lowered

_SENTENCE_END = re.compile(
    rf"{QUOTED}|((?<!\b\w\.\w)(?<!\.\d\d)(?<!\d\.\d)(?<!\betc)(?<!\bvs)[.!?]+\s+|[。！？]+)"
)
_NUMBERED = re.compile(r"(\w*)\W*\s\d\d?$")  # a small number, and the word before it
_CLAUSE_START = re.compile(r"[,;:]\s+|\s[-–—]\s|[，；：]")
_CLAUSE_EDGES = " ,;:.!-–—，；：。！"
_NAME = re.compile(r"[^\W\d_]{2,20}(?: [A-ZÄÖÜ][^\W\d_]{1,20})?")
_REASON = re.compile(r"[,;，；]")
CODE = re.compile(r"`|//|\w_\w|\w\(\)|\w/\w+[/.]|#\d|\b[a-z]+[A-Z][a-z]+[A-Z]")
_DATE_CHARS = 16  # "September 30"
_MIN_WORDS = 3
_SELF_SUFFICIENT_WORDS = 6
_MAX_WORDS = 45  # nobody states a rule at greater length, but pasted reviews do
_MAX_DOUBTFUL_WORDS = 20
_MAX_ASIDE_WORDS = 6  # "Just for this chat."
_FRAMING = {Sign.LASTING, Sign.RULE, Sign.PRACTICE, Sign.HERE, Sign.EVERYWHERE}
_ANY_DAY = date(2000, 1, 1)  # it only matters whether a text names a day
_TELLING = {Cue.STYLE, Cue.DECIDED, Cue.FEELING, Cue.FACT}
_OF_THEMSELF = {Cue.IDENTITY, Cue.FACT, Cue.PREFERS, Cue.ANNIVERSARY}


class Intent(Enum):
    """An intent is what the user means by their words. Of several, the first listed counts."""

    REMEMBER = auto()
    TASK = auto()
    RULE = auto()
    SELF = auto()
    NAME = auto()
    NEWS = auto()  # perhaps a deadline, a mood or a decision
    GUESS = auto()  # about themself
    DOUBTFUL = auto()  # a rule, or an order for the task in hand
    PASSING = auto()


class _Part(NamedTuple):
    """A part of a prompt has an intent, a `text` that is fit for an entry, and the words `said`."""

    intent: Intent
    text: str
    said: str


def read_typed(words: str) -> tuple[Intent, str]:
    """Return what a prompt intends above all, and the part of it that says so.

    If no part is meant to last, all of the prompt is a passing remark.
    """
    return next(((part.intent, part.text) for part in _meant(words)), (Intent.PASSING, words))


def with_further_statements(items: Sequence[Item]) -> Iterator[Item]:
    """Yield the items, and after a prompt that states several things, an item for each other one.

    The prompt's own item stays whole, since stored IDs depend on its text.
    """
    for item in items:
        yield item
        label, rest = split_label(item.text)
        words = quotation(rest) if opens_with_user(label) else None
        if not words or len(_sentences(words)) == 1:
            continue
        opening = item.text[: len(item.text) - len(rest) + 1]
        for part in _meant(words)[1:]:
            if part.intent not in (Intent.GUESS, Intent.DOUBTFUL):
                yield replace(item, text=f"{opening}{part.said}{rest.rstrip('.。')[-1]}")


@lru_cache(64)
def _meant(words: str) -> list[_Part]:
    """Return the parts of a prompt that are meant to last, the surest first."""
    if log_pattern("fiction").search(lowered(words)):
        return []
    has_end, parts = Sign.ENDS in signs(words), []
    for sentence in _sentences(words):
        found = _read(sentence, has_end)
        part = _made_whole(_Part(*found, sentence), words) if found else None
        if part and part.intent is Intent.RULE and _reads_as_pasted(words):
            part = part._replace(intent=Intent.DOUBTFUL)
        if part:
            parts.append(part)
    return sorted(parts, key=lambda part: part.intent.value)


def _made_whole(part: _Part, words: str) -> _Part | None:
    """Add the clause that a part leans on, as in "no peanuts, I'm allergic". Alone it is void."""
    if Sign.LEANS not in signs(part.text):
        return part
    before = words[: max(words.find(part.text), 0)]
    clause = _CLAUSE_START.split(_sentences(before.rstrip(_CLAUSE_EDGES))[-1])[-1]
    if word_count(clause) < _MIN_WORDS - 1:
        return None
    text = before[before.rfind(clause) :] + part.text
    return _Part(part.intent, text, text)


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
    return Cue.ORDER not in find_cues(words) and read_typed(words)[0] is not Intent.TASK


def _sentences(words: str) -> list[str]:
    """Split a prompt, in which a sentence need not start with a capital."""
    ends = [end.end() for end in _SENTENCE_END.finditer(words) if _ends_sentence(end)]
    found: list[str] = []
    for start, end in zip([0, *ends], [*ends, len(words)], strict=True):
        if found and Sign.AFTERTHOUGHT in signs(words[start:end]):
            found[-1] += words[start:end]
        else:
            found.append(words[start:end])
    return [_without("filler", sentence.strip()) for sentence in found]


def _ends_sentence(stop: re.Match[str]) -> bool:
    """Tell a full stop from that of "am 8. Mai" or of a numbered list. "Jan 8." has one."""
    number = _NUMBERED.search(stop.string, max(stop.start() - _DATE_CHARS, 0), stop.start())
    if not (stop[1] and stop[1][0] == "." and number):
        return bool(stop[1])
    return find_deadline(f"by {number[0]}", _ANY_DAY) is not None


def _read(sentence: str, has_end: bool) -> tuple[Intent, str] | None:
    """Return what one sentence intends. `has_end` says that its prompt limits itself in time."""
    found = signs(sentence)
    if word_count(sentence) > _MAX_WORDS or sentence.endswith((":", "：")):
        return None
    if task := _task(sentence):
        return (Intent.TASK, task)
    if Sign.ASKED in found and not has_end and not _is_question(sentence):
        kept = _to_be_kept(sentence)
        return (Intent.REMEMBER, kept) if word_count(kept) >= _MIN_WORDS - 1 else None
    if Sign.SYMPTOM in found and Sign.LASTING not in found:
        return None
    rule = None if has_end else _rule(sentence)
    if not rule and Sign.TOLD in signs(_REASON.split(sentence)[0]):
        # Only what was told can count, and "I told you the port" does not say which it is.
        rest = _without("insisting", sentence)
        if rest == sentence:
            return None
        return _read(rest, has_end) or (None if has_end else _figure(next(_parts(rest))))
    return rule or _name(sentence) or _about_self(sentence) or _weaker(sentence, has_end)


def _figure(told: str) -> tuple[Intent, str] | None:
    """Keep a figure that the user has had to give twice, as in "the database is on port 6543"."""
    says_what_it_is = any(map(str.isdigit, told)) and phrases("match", "marks.copula").find(told)
    is_plain = signs(told).isdisjoint({Sign.AT_HAND, Sign.QUESTION})
    return (Intent.REMEMBER, told.rstrip("!！")) if says_what_it_is and is_plain else None


def _task(sentence: str) -> str:
    """Return the task after "todo:", or after "remember to" if it has a deadline."""
    task = _without("listing", sentence)
    if task == sentence and Cue.NOW not in find_cues(sentence):
        task = _without("reminding", sentence)
        task = task if task != sentence and find_deadline(task, _ANY_DAY) else sentence
    is_task = task != sentence and word_count(task) >= _MIN_WORDS - 1
    return task if is_task and not _is_question(sentence) else ""


def _to_be_kept(sentence: str) -> str:
    """Return what stands after the words that ask for it to be kept, or else before them."""
    low = lowered(sentence)
    closing = pattern("typed", "patterns.asking_last").search(low)
    if closing and closing.start():
        return sentence[: closing.start()].rstrip(_CLAUSE_EDGES)
    if clause := _main_clause(sentence):
        return clause
    opening = pattern("typed", "patterns.asking").search(low)
    return _without("filler", sentence[opening.end() if opening else 0 :].strip()).rstrip("?？")


def _main_clause(sentence: str) -> str:
    """Turn "Merk dir, dass ich in Graz wohne" into "ich wohne in Graz", where that is safe."""
    clause = pattern("typed", "patterns.asking_in_a_clause").match(sentence)
    return clause.expand(r"\g<subject> \g<verb>\g<middle>\g<rest>") if clause else ""


def _rule(sentence: str) -> tuple[Intent, str] | None:
    """Find a standing rule, which a question may follow: "I don't want any mocks, why this?"."""
    if repeated := _repeated_rule(sentence):
        return (Intent.RULE, repeated)
    if _is_rule(sentence):
        return (Intent.RULE, _without_lead_in(sentence))
    opening = next(_parts(sentence))
    is_rule = _is_rule(opening) and Sign.AT_HAND not in signs(opening)
    return (Intent.RULE, opening) if is_rule else None


def _repeated_rule(sentence: str) -> str:
    """Return the rule after "I told you". An order that has to be given again and again is one."""
    rest = _without("insisting", sentence)
    if rest == sentence:
        return ""
    rule = next(_parts(rest)).rstrip("!！?？")
    found = signs(rule)
    is_order = Sign.TERSE in found and not _is_question(rule)
    is_again = Sign.AGAIN in signs(sentence.removesuffix(rest)) and Sign.AT_HAND not in found
    return rule if _is_rule(rule) or (is_again and is_order) else ""


def _without_lead_in(sentence: str) -> str:
    """Cut the talk about the task in hand off a rule that is a whole sentence without it."""
    for edge in _CLAUSE_START.finditer(sentence):
        before, rest = sentence[: edge.start()], _without("filler", sentence[edge.end() :])
        if not signs(before).isdisjoint(_FRAMING) or Cue.CONDITION in find_cues(before):
            break
        clause = _CLAUSE_START.split(rest)[0]
        is_whole = word_count(clause) >= _SELF_SUFFICIENT_WORDS and _is_rule(clause)
        if is_whole and Cue.ORDER in find_cues(before) and Sign.REFERS not in signs(clause):
            return rest
    return sentence


def _name(sentence: str) -> tuple[Intent, str] | None:
    """Find the name in "I'm Sam". After a mere "I'm", an unknown word needs a greeting."""
    told = next(_parts(sentence))
    match = pattern("typed", "patterns.introducing").match(lowered(told))
    name = told[match.end() :].rstrip(_CLAUSE_EDGES) if match else ""
    if not (match and _NAME.fullmatch(name)):
        return None
    is_announced = Sign.GREETING in signs(sentence) and (name.istitle() or has_chinese(name))
    return (Intent.NAME, name) if is_announced or has_given_name(name.capitalize()) else None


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
        return (Intent.NEWS, _main_clause(sentence) or sentence)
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
    is_due = Sign.DUE in found and Cue.ORDER not in cues
    return is_bound or is_due or Sign.NEWS in found or Sign.MOVED in found


def _is_rule(sentence: str) -> bool:
    found, cues = signs(sentence), find_cues(sentence)
    is_practice = Sign.PRACTICE in found and Sign.AT_HAND not in found
    if not (is_practice or found & {Sign.LASTING, Sign.RULE}):
        return False
    if word_count(sentence.replace("-", " ")) < _MIN_WORDS and Sign.TERSE not in found:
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
