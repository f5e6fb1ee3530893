"""Say where an item of a log goes, in which words, at which level of trust, and why.

`route` takes an item all the way: it reads the tags, lets `examine` gather the speaker and the
cues, lets `judge` give the verdict, and writes the entry's text, trimmed but never rephrased.
"""

import re
from collections.abc import Sequence
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from hippod.base.model import GENERAL, Place, Section, Target, Trust
from hippod.extract.cues import DOUBTS, Cue, Role, find_cues, has_wording
from hippod.extract.examining import Examined, examine
from hippod.extract.items import Item
from hippod.extract.judge import judge, judge_confirmed
from hippod.extract.lines import (
    PLACEHOLDER,
    fitted,
    junk_reason,
    sentences,
    speaker_pattern,
    word_count,
)
from hippod.extract.scope import is_private_errand
from hippod.extract.speakers import Voice, attribute
from hippod.extract.tags import Effect, Verdict, read_tags
from hippod.extract.typed import Intent
from hippod.lang.dates import When, find_deadline
from hippod.lang.phrases import Found, phrases
from hippod.lang.words import CHINESE, lowered

_MAY_BE_DURABLE = {Role.USER, Role.PREFERENCE, Role.REQUEST, Role.DECISION, Role.GOAL, Role.STATUS}

_NOBODYS_WORD = (Role.FOREIGN, Role.ECHO, Role.SCENARIO, Role.QUESTION)
_NO_REPORT = {*DOUBTS, Cue.QUESTION, Cue.CONDITION, Cue.ECHO, Cue.ASKS, Cue.WANTS}

_REQUEST_END = re.compile(r"[,;!?—–]\s*|\.(?:\s+|$)|[，；。！？]|\s-\s")
_PUNCTUATION = " ,:，：!"
# The lists of `forget.toml`.
_VERBS = ("sure", "unsure", "removal")
_TAILS = ("of_memory", "closing")
_FORGET_LISTS = ("opener", *_VERBS, *_TAILS)

_MIN_TASK_WORDS = 2
_MIN_CLAUSE_WORDS = 3
_GLANCE_CHARS = 200
_EDGES = " ,;:，；：、—–-"
_LEFT_BY_A_CUT = re.compile(rf"\s?[(（]\s*[)）]|\s(?=[,;.])|(?<=[{CHINESE}])\s(?=[{CHINESE}])")
_CLAUSE_END = re.compile(r"[,;]\s|[，；]")
_PLAIN_WORD = re.compile(r"[a-zäöü]+(?:'[a-z]+)?,?(?: |$)")


class Forget(Struct, frozen=True):
    """This is what the user wants forgotten. Unless `is_sure`, they may mean the task in hand."""

    topic: str
    is_sure: bool
    clause: str  # the whole request, as it stands in the line


class Route(Struct, frozen=True):
    """A route says where an item goes and why. Without a `target`, it stays in its log."""

    target: Target | None
    text: str
    trust: Trust | None = None
    due: date | None = None
    project: str | None = None
    about_user: bool = False
    reports_done: bool = False
    reason: str = ""
    effect: Effect | None = None  # what it does to the entry whose ID is `named`
    named: str = ""
    forgets: Forget | None = None


class Assertion(Struct, frozen=True):
    """An assertion is what an item states for sure. It may close a task or move its deadline."""

    text: str
    by_user: bool
    is_note: bool = False  # it is tagged as the agent's own word


def route(
    item: Item, day: date, projects: Sequence[str] = (), log_project: str | None = None
) -> Route:
    """Route an item of the log of `day`. `projects` are the names that have a section."""
    tagged = read_tags(item.text)
    text = _entry_text(tagged.text)
    if item.role is Role.FOREIGN:
        return Route(None, text, reason=Verdict.FOREIGN.reason)
    is_ending = tagged.effect in (Effect.CLOSES, Effect.FORGETS)
    junk = junk_reason(read_tags(item.own_text).text if item.topic else tagged.text)
    is_wanted = junk != PLACEHOLDER and (tagged.is_firm or tagged.remember)
    if junk and not (is_ending or is_wanted):
        return Route(None, text, reports_done=item.done, reason=junk)

    examined = examine(item, tagged, day, projects, tagged.said_in or log_project)
    trust = Trust.F1 if examined.by_user and tagged.trust is not Trust.F0 else None
    stays = Route(None, text, trust, project=examined.project)
    if item.role is Role.ECHO and tagged.effect:
        return replace(stays, reason=Verdict.ECHO.reason)
    if is_ending:
        return replace(stays, effect=tagged.effect, named=tagged.entry)
    request = _forget_request(examined)
    if request and request.is_sure:
        # More may follow the request, as in "…, I live in Linz now".
        rest = item.text.replace(request.clause, "", 1)
        if rest != item.text and request.clause != examined.said.text:
            stays = route(replace(item, text=rest), day, projects, log_project)
        return replace(stays, forgets=request)
    routed = _routed(examined, judge(examined))
    return replace(routed, effect=tagged.effect, named=tagged.entry, forgets=request)


def may_be_durable(item: Item) -> bool:
    """Tell cheaply whether an item could be a deadline of the user's or outlast a month."""
    text = item.text
    if item.suggested or item.role in _MAY_BE_DURABLE:
        return True
    if "F1" in text or "F2" in text or "[" in text or "【" in text:
        return True
    return bool(speaker_pattern("durable_hint").search(text.lower()))


def confirmed_route(
    text: str, day: date, projects: Sequence[str] = (), log_project: str | None = None
) -> Route:
    """Say where an F0 entry goes once the user has confirmed it: always somewhere, at F1."""
    tagged = replace(read_tags(_without(text, "removable_hedge")), trust=Trust.F1)
    item = examine(Item(tagged.text, 0, Role.OTHER), tagged, day, projects, log_project)
    item = replace(item, cues={Cue.CONFIRMED: 0} | item.cues)
    routed = _routed(item, judge_confirmed(item))
    return replace(routed, text=_entry_text(routed.text, trimmed=tagged.text != text))


def read_assertion(item: Item) -> Assertion | None:
    """Return what an item states for sure, or None for a question, a wish or a guess."""
    tagged = read_tags(item.text)
    if item.role in _NOBODYS_WORD or tagged.effect or tagged.due or tagged.trust is Trust.F0:
        return None
    said = attribute(tagged.text)
    if not _NO_REPORT.isdisjoint(find_cues(f"{said.preface} {said.claim}")):
        return None
    by_user = tagged.trust is Trust.F1 or (said.voice is not Voice.AGENT and not tagged.by_agent)
    return Assertion(said.text, by_user, tagged.by_agent)


def _forget_request(item: Examined) -> Forget | None:
    """Return the request that an item opens with, as in "Forget that I live in Graz"."""
    if item.tagged.kind or item.tagged.effect or not (item.by_user or item.role is Role.REQUEST):
        return None
    text = item.said.text
    spans = list(phrases("forget", *_FORGET_LISTS).spans(text))
    start = 0
    while opener := _starting_at(text, start, spans, "opener"):
        start = opener.end
    verbs = {}
    for key in _VERBS:
        if found := _starting_at(text, start, spans, key):
            verbs[key] = found
    begin = next(iter(verbs.values())).end if verbs else start
    stop = _REQUEST_END.search(text, begin)
    if stop and _starting_at(text, stop.end(), spans, "closing"):  # "Dass …, kannst du vergessen"
        stop = _REQUEST_END.search(text, stop.end())
    end = stop.start() if stop else len(text)
    tails = {
        key: found for key, found in spans[::-1] if key in _TAILS and begin <= found.start < end
    }
    is_sure = "sure" in verbs or "closing" in tails or bool(verbs and tails)
    if not (is_sure or ("unsure" in verbs and not item.has(Cue.NOW))) or item.has(Cue.CONDITION):
        return None
    topic = text[begin:end]
    for tail in sorted(tails.values()):  # one may lie inside the other
        topic = topic.replace(text[tail.start : min(tail.end, end)], " ")
    return Forget(topic.strip(_PUNCTUATION), is_sure, text[: stop.end()] if stop else text)


def _starting_at(text: str, start: int, spans: list[tuple[str, Found]], key: str) -> Found | None:
    start = len(text) - len(text[start:].lstrip(_PUNCTUATION))
    return next((found for name, found in spans if name == key and found.start == start), None)


def _routed(item: Examined, found: Verdict) -> Route:
    """Turn a verdict into a route, with the entry's target, text, level and deadline."""
    project = None if found is Verdict.TASK and is_private_errand(item) else item.project
    text, about_user = _entry_text(item.tagged.text), _is_about_user(item)
    routed = Route(None, text, project=project, about_user=about_user, reason=found.reason)
    if found.place is None:
        return replace(routed, reports_done=_reports_done(item))
    target = Target(found.place, found.section)
    if found.section is Section.TO_CONFIRM:
        if found is Verdict.FINDING:
            text = _entry_text(_leading_sentences(text))
        elif found is item.suggested and item.full_text:
            text = _entry_text(item.full_text)
        return replace(routed, target=target, text=text, trust=Trust.F0)
    due = _due(item) if found.section is Section.NEXT_STEPS else None
    if found.place is Place.PROJECT:
        target = Target(found.place, found.section, project or GENERAL)
    elif found is Verdict.TASK and project and not due and _is_projects_task(item):
        target = Target(Place.PROJECT, Section.TODOS, project)
    return replace(
        routed,
        target=target,
        text=_text(item, found),
        trust=Trust.F1 if item.by_user else None,
        due=due,
        reports_done=found is Verdict.PROJECT_LESSON and _reports_done(item),
        reason=f"{found.reason} that the user stated" if item.by_user else found.reason,
    )


def _due(item: Examined) -> date | None:
    """Return a task's deadline. A day in the account of an open bug is none."""
    is_account = item.full_text and not item.by_user
    return None if is_account else item.tagged.due or item.due


def _is_projects_task(item: Examined) -> bool:
    """Tell a project's to-do from an errand that the user only mentions."""
    is_listed = item.role is Role.NEXT_STEP or item.intent is Intent.TASK
    return is_listed or item.tagged.kind is not None or item.names_project or not item.by_user


def _text(item: Examined, found: Verdict) -> str:
    """Return the text of the entry: the agent's whole note, or the claim without its frame."""
    if item.full_text and item.suggested is found and not item.by_user:
        return _entry_text(item.full_text)
    text = item.said.text if any(map(str.isalnum, item.said.text)) else item.tagged.text
    keeps_its_date = item.tagged.due or (item.by_user and item.has(Cue.CHANGE))
    if found.section is Section.NEXT_STEPS and not keeps_its_date:
        text = _task_text(text, item.day)
    return _entry_text(text, trimmed=not item.tagged.text.startswith(text.partition(" ")[0]))


def _is_about_user(item: Examined) -> bool:
    """Tell whether the user is the subject, and not only the one who said it."""
    if item.said.voice in (Voice.REPORTED, Voice.QUOTED):
        return item.said.personal or item.has(Cue.OWN)
    return item.said.mentions_user or item.implies_the_user


def _reports_done(item: Examined) -> bool:
    """Tell whether an item reports finished work, so that it may close a to-do."""
    if item.role is Role.ECHO or item.has(Cue.ECHO):
        return False
    if item.done:
        return True
    if item.doubted or has_wording("unfinished", item.tagged.text):
        return False
    if item.role in (Role.RESULT, Role.SUMMARY) or item.has(Cue.FINISHED):
        return True
    if not item.by_user or item.has(Cue.QUESTION, Cue.ASKS, Cue.CONDITION):
        return False
    is_over = phrases("match", "marks.done", "marks.cancel").find(item.said.text)
    return bool(is_over or item.is_past or speaker_pattern("past").match(lowered(item.said.claim)))


def _entry_text(text: str, *, trimmed: bool = False) -> str:
    """Fit a text into one entry. A `trimmed` text lost its start, so it gets a capital."""
    text = text.strip(_EDGES.replace("-", ""))
    if text.endswith((".", "。")) and not text.endswith(".."):
        text = text[:-1]
    if trimmed and _PLAIN_WORD.match(text):
        text = text[0].upper() + text[1:]
    return fitted(text)


def _leading_sentences(text: str) -> str:
    """Return as many whole sentences as a reader takes in at a glance, and at least one."""
    first, *others = sentences(text)
    end = len(first)
    for sentence in others:
        if (further := text.index(sentence, end) + len(sentence)) > _GLANCE_CHARS:
            break
        end = further
    return text[:end]


def _task_text(text: str, day: date) -> str:
    """Cut "has to" and the words for the date out of a task, if a clean phrase is left."""
    when = find_deadline(text, day)
    undated = _cut(text, when) if when and not _carries_its_clause(text, when) else ""
    for phrase in (_without(undated, "obligation"), _without(text, "obligation")):
        lost_its_head = when and not when.start and _matches("headless", phrase)
        is_broken = lost_its_head or _matches("dangling", phrase)
        if word_count(phrase) >= _MIN_TASK_WORDS and not is_broken:
            return phrase
    return text


def _carries_its_clause(text: str, when: When) -> bool:
    """Tell whether the date is all that its clause says, as in "…, it is due by Friday"."""
    *earlier, before = _CLAUSE_END.split(text[: when.start])
    after, *later = _CLAUSE_END.split(text[when.end :])
    if not any(map(word_count, earlier + later)):
        return False
    is_subject = not before and _matches("headless", after.lstrip())
    return is_subject or 0 < word_count(f"{before} {after}") < _MIN_CLAUSE_WORDS


def _cut(text: str, when: When) -> str:
    """Remove the words for a date from a text, with the punctuation that they leave behind."""
    before, after = text[: when.start], text[when.end :].lstrip()
    goes_on = before.endswith(("，", "；", "：")) and after[:1].isalnum()
    rest = before + after if goes_on else f"{before.rstrip(_EDGES)} {after}"
    return _without(_LEFT_BY_A_CUT.sub("", rest).rstrip(".。").strip(_EDGES), "copula")


def _matches(name: str, text: str) -> bool:
    return bool(speaker_pattern(name).search(lowered(text)))


def _without(text: str, name: str) -> str:
    for match in reversed(list(speaker_pattern(name).finditer(lowered(text)))):
        text = text[: match.start()] + text[match.end() :]
    return text
