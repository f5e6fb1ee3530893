"""Say where an item of a log goes, in which words, at which level of trust, and why.

An entry's text is the statement, trimmed but never rephrased.
"""

import re
from collections.abc import Sequence
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from hippod.base.model import GENERAL, Place, Section, Target, Trust
from hippod.extract import tags
from hippod.extract.cues import DOUBTS, Cue, Role
from hippod.extract.examining import Examined, examine, is_private_errand, scoped
from hippod.extract.items import Item
from hippod.extract.judge import as_tagged, confirmed_verdict, judge, tagged_verdict
from hippod.extract.lines import (
    PLACEHOLDER,
    fitted,
    junk_reason,
    log_pattern,
    sentences,
    speaker_pattern,
    word_count,
)
from hippod.extract.requests import Forget, forget_request
from hippod.extract.speakers import Voice
from hippod.extract.tags import Effect, Verdict, read_tags
from hippod.lang.dates import When, find_deadline
from hippod.lang.phrases import phrases
from hippod.lang.words import CHINESE, lowered

_FOREIGN = "text of a page, a tool, a mail or a quotation"
_MAY_BE_DURABLE = {Role.USER, Role.PREFERENCE, Role.REQUEST, Role.DECISION, Role.GOAL, Role.STATUS}

_MIN_TASK_WORDS = 2
_MIN_CLAUSE_WORDS = 3
_GLANCE_CHARS = 200
_EDGES = " ,;:，；：、—–-"
_LEFT_BY_A_CUT = re.compile(rf"\s?[(（]\s*[)）]|\s(?=[,;.])|(?<=[{CHINESE}])\s(?=[{CHINESE}])")
_CLAUSE_END = re.compile(r"[,;]\s|[，；]")
_PLAIN_WORD = re.compile(r"[a-zäöü]+(?:'[a-z]+)?,?(?: |$)")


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


def route(
    item: Item, day: date, projects: Sequence[str] = (), log_project: str | None = None
) -> Route:
    """Route an item of the log of `day`. `projects` are the names that have a section."""
    tagged = read_tags(item.text)
    if item.role is Role.FOREIGN:
        return Route(None, _entry_text(tagged.text), reason=_FOREIGN)
    junk = junk_reason(read_tags(item.own_text).text if item.topic else tagged.text)
    is_ending = tagged.effect in (Effect.CLOSES, Effect.FORGETS)
    if junk and not (is_ending or (junk != PLACEHOLDER and (tagged.is_firm or tagged.remember))):
        return Route(None, _entry_text(tagged.text), reports_done=item.done, reason=junk)
    statement = as_tagged(examine(item, tagged, day, projects, tagged.said_in or log_project))
    trust = Trust.F1 if statement.by_user and tagged.trust is not Trust.F0 else None
    stays = Route(None, _entry_text(tagged.text), trust, project=statement.project)
    if item.role is Role.ECHO and tagged.effect:
        return replace(stays, reason=judge(statement).reason)
    if is_ending:
        return replace(stays, effect=tagged.effect, named=tagged.entry)
    request = forget_request(statement)
    if request and request.is_sure:
        return replace(_rest(statement, request, projects, log_project) or stays, forgets=request)
    routed = _routed(statement, scoped(statement, tagged_verdict(statement) or judge(statement)))
    return replace(routed, effect=tagged.effect, named=tagged.entry, forgets=request)


def _rest(
    s: Examined, request: Forget, projects: Sequence[str], project: str | None
) -> Route | None:
    """Route what a line says after its request to forget, as in "…, I live in Linz now"."""
    rest = s.item.text.replace(request.clause, "", 1)
    if rest == s.item.text or request.clause == s.said.text:
        return None
    return route(replace(s.item, text=rest), s.day, projects, project)


def may_be_durable(item: Item) -> bool:
    """Tell cheaply whether an item could be a deadline of the user's or outlast a month."""
    text = item.text
    if item.note or item.role in _MAY_BE_DURABLE:
        return True
    if "F1" in text or "F2" in text or "[" in text or "【" in text:
        return True
    return bool(speaker_pattern("durable_hint").search(text.lower()))


def confirmed_route(
    text: str, day: date, projects: Sequence[str] = (), log_project: str | None = None
) -> Route:
    """Say where an F0 entry goes once the user has confirmed it: always somewhere, at F1."""
    tagged = replace(read_tags(_without_hedges(text)), trust=Trust.F1)
    statement = examine(Item(tagged.text, 0, Role.OTHER), tagged, day, projects, log_project)
    cues = {cue: at for cue, at in statement.cues.items() if cue not in DOUBTS}
    statement = replace(statement, cues={Cue.CONFIRMED: 0} | cues)
    routed = _routed(statement, scoped(statement, confirmed_verdict(statement)))
    return replace(routed, text=_entry_text(routed.text, trimmed=tagged.text != text))


def _routed(s: Examined, found: Verdict) -> Route:
    if found is tags.TASK and is_private_errand(s):
        s = replace(s, project=None)
    stays = Route(None, _entry_text(s.tagged.text), None, None, s.project, _is_about_user(s))
    if found.place is None:
        return replace(stays, reports_done=_reports_done(s), reason=found.reason)
    target = _target(found.place, found.section, s.project)
    if found is tags.TASK and _is_projects_task(s):
        target = Target(Place.PROJECT, Section.TODOS, s.project)
    if found.section is Section.TO_CONFIRM:
        text = _entry_text(_leading_sentences(stays.text)) if found is tags.FINDING else stays.text
        return replace(stays, target=target, text=text, trust=Trust.F0, reason=found.reason)
    return replace(
        stays,
        target=target,
        text=_text(s, found),
        trust=Trust.F1 if s.by_user else None,
        due=_due(s) if found.section is Section.NEXT_STEPS else None,
        reports_done=found is tags.PROJECT_LESSON and _reports_done(s),
        reason=f"{found.reason} that the user stated" if s.by_user else found.reason,
    )


def _due(s: Examined) -> date | None:
    """Return a task's deadline. A day in the account of an open bug is none."""
    is_account = s.item.note and s.item.note.text and not s.by_user
    return None if is_account else s.tagged.due or s.due


def _is_projects_task(s: Examined) -> bool:
    """Tell a project's to-do from a deadline, and from an errand that the user only mentions."""
    is_listed = s.item.role is Role.NEXT_STEP or s.tagged.kind is not None
    return bool(s.project) and not _due(s) and (is_listed or s.names_project or not s.by_user)


def _text(s: Examined, found: Verdict) -> str:
    note = s.item.note
    if note and note.text and note.verdict is found and not s.by_user:
        return _entry_text(note.text)
    text = s.said.text if any(map(str.isalnum, s.said.text)) else s.tagged.text
    keeps_its_date = s.tagged.due or (s.by_user and s.has(Cue.CHANGE))
    if found.section is Section.NEXT_STEPS and not keeps_its_date:
        text = _task_text(text, s.day)
    return _entry_text(text, trimmed=not s.tagged.text.startswith(text.partition(" ")[0]))


def _is_about_user(s: Examined) -> bool:
    """Tell whether the user is the subject, and not only the one who said it."""
    if s.said.voice in (Voice.REPORTED, Voice.QUOTED):
        return s.said.personal or s.has(Cue.OWN)
    return s.said.mentions_user or bool(
        speaker_pattern("implied_subject").match(lowered(s.said.text))
    )


def _target(place: Place, section: Section, project: str | None) -> Target:
    if place is not Place.PROJECT:
        return Target(place, section)
    return Target(place, section, project or GENERAL)


def _reports_done(s: Examined) -> bool:
    if s.item.role is Role.ECHO or s.has(Cue.ECHO):
        return False
    if s.item.done:
        return True
    if s.doubted or log_pattern("unfinished").search(lowered(s.tagged.text)):
        return False
    if s.item.role in (Role.RESULT, Role.SUMMARY) or s.has(Cue.FINISHED):
        return True
    if not s.by_user or s.has(Cue.QUESTION, Cue.ASKS, Cue.CONDITION):
        return False
    is_over = phrases("match", "marks.done", "marks.cancel").find(s.said.text)
    return bool(is_over or s.is_past or speaker_pattern("past").match(lowered(s.said.claim)))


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
    if len(text) <= _GLANCE_CHARS:
        return text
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
        if word_count(phrase) >= _MIN_TASK_WORDS and not (
            lost_its_head or _matches("dangling", phrase)
        ):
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
    before, after = text[: when.start], text[when.end :].lstrip()
    goes_on = before.endswith(("，", "；", "：")) and after[:1].isalnum()
    rest = before + after if goes_on else f"{before.rstrip(_EDGES)} {after}"
    return _without(_LEFT_BY_A_CUT.sub("", rest).rstrip(".。").strip(_EDGES), "copula")


def _matches(name: str, text: str) -> bool:
    return bool(speaker_pattern(name).search(lowered(text)))


def _without_hedges(text: str) -> str:
    """Remove those hedges that can go and leave a sentence."""
    return _without(text, "removable_hedge")


def _without(text: str, name: str) -> str:
    for match in reversed(list(speaker_pattern(name).finditer(lowered(text)))):
        text = text[: match.start()] + text[match.end() :]
    return text
