"""Work out what a line does to entries that it neither names nor plainly contradicts.

It may cast doubt on them, take back the prompt before it, or say again what an agent has just
remembered. Whether the line is itself worth filing makes no difference.
"""

from collections.abc import Iterator
from itertools import takewhile

from hippod.base.model import GENERAL, Section
from hippod.extract.cues import Role
from hippod.extract.route import Assertion, Route
from hippod.extract.speakers import Voice, attribute
from hippod.extract.tags import Effect, read_tags
from hippod.lang.words import has_chinese
from hippod.markdown.blocks import Kind
from hippod.markdown.entries import Entry
from hippod.markdown.own_lines import is_prompt_comment
from hippod.match.news import (
    LIKELY,
    POSSIBLE,
    News,
    common_terms,
    evidence,
    says_all_of,
    says_done,
    takes_back,
    tells_of_change,
)
from hippod.match.relation import shared_content
from hippod.meaning.models import MULTILINGUAL
from hippod.memory.comparing import differ, project_of, with_twin
from hippod.memory.doubts import doubts_cast_by, pointer, words_against
from hippod.memory.operations import Dispute, Merge, Operation, Record, Retire
from hippod.memory.placing import settle_disputes
from hippod.memory.sources import sources_of
from hippod.memory.statements import ReadLog, is_remember_log
from hippod.memory.view import (
    TASK_SECTIONS,
    Memory,
    is_durable,
    is_guess,
    is_open_to_agents,
    is_task,
    is_users,
)
from hippod.vault.receipts import Happened, Reason

_NO_NEWS = (Role.METADATA, Role.ROUTINE)
_NO_PROMPT = (Role.FOREIGN, Role.ECHO, Role.SCENARIO)
_PASSING = (Section.STATUS, Section.MOOD)
# Cosines. The nearest entry gains a point if it leads clearly, and a far one loses a point.
_NEAR, _LEAD, _FAR = 0.42, 0.1, 0.3
_RETOLD = 0.5  # of the shorter line's words, in two lines of one day that say the same


def cast_doubts(
    memory: Memory, log: ReadLog, item: str, routed: Route, said: Assertion | None
) -> Iterator[Operation]:
    """Doubt the entries that an item seems to have overtaken, once the item has been placed."""
    if routed.effect is Effect.REPLACES:
        yield from _doubt_retellings(memory, log, item, routed.named)
    news = _news(log, item, routed, said)
    if news is None:
        return
    project = routed.project or log.project
    near = list(dict.fromkeys(memory.near(news.text, project or GENERAL)))
    rivals = near if tells_of_change(news) else list(filter(is_task, near))
    common = common_terms(entry.text for entry in near) if rivals else set()
    points = {}
    for entry in rivals:
        found = evidence(news, entry.text, common, is_todo=is_task(entry))
        if found > 0 and _is_open_to(memory, entry, log, item, routed, news):
            points[entry] = found
    if points and not log.is_old:  # a first pass over years of logs would take minutes
        points = _with_meaning(memory, news, points, _older(memory, near, log, item))
    most = max(points.values(), default=0)
    for entry in points:
        if points[entry] >= max(POSSIBLE, min(most, LIKELY)):
            if is_task(entry):  # a report of progress must not hide what is still open
                may_yield = log.items[item].done or says_done(news.text)
            else:
                may_yield = news.by_user or not is_users(entry)
            yield from _doubt(memory, entry, log, item, is_likely=may_yield and most >= LIKELY)


def take_back(memory: Memory, log: ReadLog, item: str) -> list[Operation]:
    """Withdraw the entries and doubts of the prompt before, if this one says "scratch that"."""
    if not takes_back(_users_words(log, item)):
        return []
    earlier = [key for key in takewhile(item.__ne__, log.items) if _users_words(log, key)]
    last = [key for key in earlier if log.items[key].line == log.items[earlier[-1]].line]
    receipts = filter(None, (memory.ledger.item(log.id, key) for key in last))
    operations: list[Operation] = []
    for entry in dict.fromkeys(filter(None, (memory.get(r.entry) for r in receipts))):
        if memory.owns(entry) and entry.day == log.day:  # else it was only said again
            operations += [Retire(line.id, Reason.WITHDRAWN) for line in with_twin(memory, entry)]
            operations += settle_disputes(memory, entry)
    doubted = (memory.get(key) for by, key in doubts_cast_by(memory.ws, log.id) if by in last)
    for entry in dict.fromkeys(filter(None, doubted)):
        words = words_against(memory.ws, entry)
        operations.append(Record(Happened.UPHELD, entry.id))
        if words and words.is_likely and memory.owns(entry):
            operations.append(Dispute(entry.id, disputed=False))
    return operations


def merge_retelling(memory: Memory, log: ReadLog, new: Entry) -> list[Merge]:
    """Join a captured prompt with what an agent remembered of it, if one has all the other's words.

    The line that says more survives, or else the agent's, which is worded to stand alone.
    """
    if not (log.is_by_request or _is_captured(log)) or new.due or not memory.owns(new):
        return []
    for old in memory.near(new.text, new.target.project):
        is_beside = old.day == new.day and not differ(old.target.project, new.target.project)
        is_alike = is_task(old) == is_task(new) and old.target.place is new.target.place
        if old.id == new.id or old.due or not (is_beside and is_alike and memory.owns(old)):
            continue
        typed, remembered = (old, new) if log.is_by_request else (new, old)
        for survivor, other in ((remembered, typed), (typed, remembered)):
            if says_all_of(survivor.text, other.text) and _is_retold(memory, typed, remembered):
                return [Merge(survivor.id, other.id)]
    return []


def _is_retold(memory: Memory, typed: Entry, remembered: Entry) -> bool:
    """Tell whether the first entry has the user's word from a log, and the second from a call."""
    first, second = (
        {is_remember_log(log.path) for log in sources_of(memory.ws, entry)}
        for entry in (typed, remembered)
    )
    return is_users(typed) and first == {False} and second == {True}


def _is_captured(log: ReadLog) -> bool:
    return any(b.kind is Kind.COMMENT and is_prompt_comment(b.text) for b in log.document.blocks)


def _users_words(log: ReadLog, item: str) -> str:
    """Return what the user says in an item, or nothing if it is not theirs."""
    source = log.items[item]
    said = attribute(read_tags(source.text).text)
    is_theirs = said.voice in (Voice.QUOTED, Voice.REPORTED) and source.role not in _NO_PROMPT
    return (said.words or said.text) if is_theirs else ""


def _news(log: ReadLog, item: str, routed: Route, said: Assertion | None) -> News | None:
    """Return what an item tells, unless it asks, guesses, sets a task, or names its entry."""
    is_new_task = routed.target is not None and routed.target.section in TASK_SECTIONS
    if routed.effect or is_new_task or log.is_companion or log.items[item].role in _NO_NEWS:
        return None
    if routed.forgets and routed.forgets.is_sure:  # it must not be quoted back
        return None
    is_lasting = routed.target is not None
    if said:
        return News(said.text, said.by_user, routed.reports_done, is_lasting)
    words = _users_words(log, item)  # a wish or an order announces a change too
    is_plain = words and not words.endswith(("?", "？")) and not routed.about_user
    return News(words, True, False, is_lasting) if is_plain or (words and routed.trust) else None


def _is_open_to(
    memory: Memory, entry: Entry, log: ReadLog, item: str, routed: Route, news: News
) -> bool:
    """Tell whether an item may doubt an entry. One project's ways do not end the user's own."""
    if is_guess(entry) or not is_open_to_agents(entry) or entry.target.section in _PASSING:
        return False
    project = routed.project or log.project
    if differ(project_of(memory, entry), project or GENERAL):
        return False
    if is_durable(entry.target.place):
        is_for_everywhere = routed.target is not None and is_durable(routed.target.place)
        if not news.by_user or (project and not is_for_everywhere):
            return False
    return bool(_older(memory, [entry], log, item))


def _older(memory: Memory, entries: list[Entry], log: ReadLog, item: str) -> list[Entry]:
    """Keep the entries that were said before the item. An agent's log is one account."""
    is_in_turns = log.is_by_request or bool(_users_words(log, item))

    def is_later(key: str) -> bool:
        return not is_in_turns or key not in log.items or log.items[key].line >= line

    line, older = log.items[item].line, []
    for entry in entries:
        own = [r.item for r in memory.ledger.items_behind(entry.id) if r.log == log.id]
        if not (any(map(is_later, own)) or memory.was_said_after(entry, log.day)):
            older.append(entry)
    return older


def _with_meaning(
    memory: Memory, news: News, points: dict[Entry, int], near: list[Entry]
) -> dict[Entry, int]:
    """Let the search model add a point or take one, where it is installed and reads the text."""
    meaning, text = memory.ws.meaning, news.text
    if has_chinese(text) and meaning.choice().name != MULTILINGUAL:
        return points
    found = meaning.pair([text], [entry.text for entry in near], len(near))[0]
    cosines = {near[place]: cosine for place, cosine in found.items()}
    weighed = dict(points)
    for entry in points.keys() & cosines.keys():
        second = max((cosines[other] for other in cosines if other is not entry), default=0)
        # Lines on one subject are near whether or not they disagree, so that never hides a fact.
        is_theirs = news.by_user and is_users(entry)
        may_gain = is_task(entry) or (is_theirs and points[entry] < POSSIBLE)
        weighed[entry] += may_gain and cosines[entry] >= max(_NEAR, second + _LEAD)
        weighed[entry] -= cosines[entry] < _FAR
    return weighed


def _doubt_retellings(memory: Memory, log: ReadLog, item: str, named: str) -> Iterator[Operation]:
    """Doubt what said the same as a replaced entry, in other words and on the same day."""
    old = None if memory.get(named) else memory.retired.get(named)
    if old is None or is_task(old):
        return
    for entry in _older(memory, memory.near(old.text, old.target.project), log, item):
        is_beside = (entry.day, entry.target.project) == (old.day, old.target.project)
        is_alike = entry.links != old.links and shared_content(entry.text, old.text) >= _RETOLD
        if is_beside and is_alike:
            yield from _doubt(memory, entry, log, item, is_likely=is_users(old) >= is_users(entry))


def _doubt(
    memory: Memory, entry: Entry, log: ReadLog, item: str, *, is_likely: bool
) -> Iterator[Operation]:
    """Record a doubt, unless a stronger one stands. Someone else's line always stays in view."""
    block = log.block_texts.get(log.items[item].line, "")
    said = _users_words(log, item) or read_tags(log.items[item].own_text).text
    for line in with_twin(memory, entry):
        known, where = words_against(memory.ws, line), pointer(line, log.id, item, block, said)
        if is_likely and memory.owns(line):
            yield Dispute(line.id)
            yield Record(Happened.OVERTAKEN, line.id, where)
        elif not (known and known.is_likely):
            yield Record(Happened.DOUBTED, line.id, where)
