"""Where an item of a log goes, at which level of trust, and why."""

from collections.abc import Sequence
from datetime import date
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from hippod.model import Place, Section, Target, Trust
from hippod.rules.reading.cues import DOUBTS, Cue, find_cues
from hippod.rules.reading.item import Item
from hippod.rules.reading.junk import junk_reason
from hippod.rules.reading.markers import Tag, read_markers
from hippod.rules.reading.patterns import lowered, pattern
from hippod.rules.reading.roles import Role
from hippod.rules.routing import verdict
from hippod.rules.routing.agent_rules import agents_verdict, if_whole, open_point
from hippod.rules.routing.attribution import Voice
from hippod.rules.routing.refusals import asks_to_remember, refusal
from hippod.rules.routing.statement import Statement, examine
from hippod.rules.routing.user_rules import users_verdict
from hippod.rules.routing.verdict import Verdict
from hippod.rules.routing.wording import entry_text, task_text, without_hedges

_MAY_BE_DURABLE = {Role.USER, Role.PREFERENCE, Role.REQUEST, Role.DECISION, Role.GOAL, Role.STATUS}
_HEDGES = frozenset({Cue.HEDGE, Cue.MAYBE})
_DURABLE = (Place.PROFILE, Place.LONG_TERM)
# What an agent may file on its own word. Its other tagged lines are guesses.
_AGENTS_TAGS = (Tag.DECISION, Tag.TODO, Tag.GOAL, Tag.STATUS)


class Route(Struct, frozen=True):
    """Without a `target`, the item stays in its log; `reason` says why either way."""

    target: Target | None
    text: str
    trust: Trust | None = None
    due: date | None = None
    project: str | None = None
    about_user: bool = False
    reports_done: bool = False
    reason: str = ""


def route(
    item: Item, day: date, projects: Sequence[str] = (), log_project: str | None = None
) -> Route:
    """Route an item of the log of `day`. `projects` are the names that have a section."""
    marked = read_markers(item.text)
    if junk := junk_reason(read_markers(item.own_text).text if item.topic else marked.text):
        return Route(None, entry_text(marked.text), reports_done=item.done, reason=junk)
    statement = examine(item, marked, day, projects, log_project)
    return _routed(statement, refusal(statement) or _verdict(statement))


def may_be_durable(item: Item) -> bool:
    """False only for an item that is no deadline of the user's and cannot outlast a month."""
    text = item.text
    if item.role in _MAY_BE_DURABLE or "F1" in text or "F2" in text or "[" in text or "【" in text:
        return True
    return bool(pattern("speakers", "durable_hint").search(text.lower()))


def confirmed_route(text: str, day: date, projects: Sequence[str] = ()) -> Route:
    """Where an F0 entry goes once the user has confirmed it; always somewhere, at F1."""
    marked = replace(read_markers(without_hedges(text)), trust=Trust.F1)
    statement = examine(Item(marked.text, 0, Role.OTHER), marked, day, projects, None)
    cues = {cue: at for cue, at in statement.cues.items() if cue not in DOUBTS}
    statement = replace(statement, cues={Cue.CONFIRMED: 0} | cues)
    found = verdict.TAGGED[marked.kind] if marked.kind else users_verdict(statement)
    if not found.place:
        is_technical = not statement.said.personal and statement.has(
            Cue.WORK, Cue.CHATTER, Cue.TOOL
        )
        found = verdict.LESSON if is_technical else verdict.FACT
    routed = _routed(statement, found)
    return replace(routed, text=entry_text(routed.text, trimmed=marked.text != text))


def _verdict(s: Statement) -> Verdict:
    marked = s.marked
    if marked.trust is Trust.F0:
        return verdict.GUESS
    if s.item.role is Role.QUESTION and not marked.trust:
        return open_point(s)
    if s.by_user:
        return _guess(s) if s.doubted else _users_statement(s)
    if marked.kind or marked.remember:
        found = verdict.TAGGED[marked.kind] if marked.kind in _AGENTS_TAGS else verdict.GUESS
        return verdict.GUESS if s.doubted else _unless_done(s, found)
    return agents_verdict(s)


def _guess(s: Statement) -> Verdict:
    """A hedged line of the user's, unless it is only a polite order or thinking aloud."""
    if s.marked.trust or s.marked.remember:
        return verdict.GUESS
    if s.said.voice is Voice.QUOTED:
        is_own = s.said.personal or s.has(Cue.OWN)
        if not is_own or s.has(Cue.WORK, Cue.POINTING, Cue.ASKS, Cue.QUESTION, Cue.CHATTER):
            return Verdict("thinking aloud")
    return if_whole(s, verdict.GUESS)


def _users_statement(s: Statement) -> Verdict:
    marked = s.marked
    found = verdict.TAGGED[marked.kind] if marked.kind else users_verdict(s)
    if found.place in _DURABLE and _is_cast_into_doubt(s):
        return verdict.GUESS
    if found.place:
        return _unless_done(s, found)
    if marked.remember or (asks_to_remember(s) and not s.has(Cue.QUESTION, Cue.POINTING)):
        return verdict.FACT
    is_statement = not s.has(Cue.ASKS, Cue.QUESTION, Cue.NOW, Cue.POINTING, Cue.FINISHED)
    return verdict.FACT if marked.trust and is_statement else found


def _is_cast_into_doubt(s: Statement) -> bool:
    """A last look before a lasting entry: at the line as a whole, and at the line above it."""
    line, above = s.marked.text, s.item.above
    if line != s.said.claim and not _HEDGES.isdisjoint(find_cues(line)):
        return True
    return bool(above) and not s.marked.trust and _casts_doubt(above)


@lru_cache(256)
def _casts_doubt(above: str) -> bool:
    is_the_users = pattern("speakers", "user").search(lowered(above))
    return not (_HEDGES if is_the_users else DOUBTS).isdisjoint(find_cues(above))


def _unless_done(s: Statement, found: Verdict) -> Verdict:
    return verdict.FINISHED if found is verdict.TASK and s.item.done else found


def _routed(s: Statement, found: Verdict) -> Route:
    about_user = s.said.mentions_user and (
        s.said.voice is not Voice.REPORTED or s.said.personal or s.has(Cue.OWN)
    )
    stays = Route(
        None, entry_text(s.marked.text), None, None, s.project, about_user, False, found.reason
    )
    if found.place is None:
        return replace(stays, reports_done=_reports_done(s))
    target = _target(found.place, found.section, s.project)
    if found.section is Section.TO_CONFIRM:
        return replace(stays, target=target, trust=Trust.F0)
    due = s.due if found is verdict.TASK else None
    text = s.said.text
    if found is verdict.TASK and not s.has(Cue.CHANGE):
        text = task_text(text, s.day)
    text = entry_text(text, trimmed=not s.marked.text.startswith(text[:8]))
    reason = f"{found.reason} that the user stated" if s.by_user else found.reason
    return Route(
        target, text, Trust.F1 if s.by_user else None, due, s.project, about_user, False, reason
    )


def _target(place: Place, section: Section, project: str | None) -> Target:
    if place is not Place.PROJECT:
        return Target(place, section)
    return (
        Target(place, section, project)
        if project
        else Target(Place.SHORT_TERM, Section.IN_PROGRESS)
    )


def _reports_done(s: Statement) -> bool:
    if s.item.role is Role.ECHO or s.has(Cue.ECHO):
        return False
    if s.item.done:
        return True
    if s.doubted or pattern("logs", "unfinished").search(lowered(s.marked.text)):
        return False
    return s.item.role in (Role.RESULT, Role.SUMMARY) or s.has(Cue.FINISHED)
