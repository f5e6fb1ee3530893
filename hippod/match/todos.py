"""Match a to-do with its repeats, with a new date for it, and with the report that closes it."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache

from hippod.lang.dates import find_deadline
from hippod.lang.phrases import pattern
from hippod.lang.words import has_chinese, lowered
from hippod.match.sentences import (
    CHANGES,
    DUE,
    LONGEST_TEXT,
    Clause,
    Mark,
    Word,
    marks_of,
    read,
    unrelated,
    weight,
    without,
)
from hippod.match.wording import CACHED_TEXTS, TOPIC, have_equal_words

_ANY_DAY = date(2000, 1, 1)  # only the span of a deadline is needed here
# Days from a former deadline, the nearest first. A date is more often put off than brought forward.
_OFFSETS = sorted(range(-10, 32), key=lambda days: (abs(days), -days))
_DOUBTS = frozenset({Mark.DENIAL, Mark.HEDGE})
_OVER = frozenset({Mark.DONE, Mark.CANCEL})


def are_one(one: str, other: str) -> bool:
    """Tell whether two to-dos have equal words, apart from their deadlines."""
    return have_equal_words(one, other) or have_equal_words(_undated(one), _undated(other))


def moves(news: str, todo: str) -> bool:
    """Tell whether the news says that the to-do has moved: "The report moved to the 18th"."""
    told = read(news)
    if not told.marks & CHANGES or told.marks & _DOUBTS:
        return False
    job = [word for word in read(_undated(todo)).words if word.root != DUE]
    topic = [word for word in read(_undated(news)).words if word.root != DUE]
    topic = [w for w in topic if not (Mark.VALUE in w.marks and w.is_under(Mark.TO, Mark.LINK))]
    if not topic or unrelated(topic, job):
        return False
    unsaid = [word for word in unrelated(job, topic) if not _is_circumstance(word)]
    return weight(unsaid) <= 1 and Mark.VALUE not in marks_of(unsaid)


def new_deadline(news: str, said_on: date, former: date) -> date | None:
    """Return the day that the news names. A bare "to the 18th" is the nearest to the former day."""
    if when := find_deadline(news[:LONGEST_TEXT], said_on):
        return when.day
    ordinal = pattern(TOPIC, "day_of_month").search(lowered(news))
    number = int("".join(filter(str.isdecimal, ordinal[0]))) if ordinal else 0
    for offset in _OFFSETS:
        with suppress(OverflowError):
            if (day := former + timedelta(offset)).day == number:
                return day
    return None


def closes(report: str, todo: str) -> bool:
    """Tell whether the report says that the whole to-do is done, or called off."""
    job, told = read(_undated(todo)), read(report)
    if len(without(job.words, told.words + told.rejected)) == len(job.words):
        return False
    for clause in told.clauses:
        if Mark.UNFINISHED in marks_of(without(clause.all_words, job.words)):
            return False
    sure = [clause for clause in told.clauses if _is_sure(clause, job.marks)]
    said = [word for clause in sure for word in clause.all_words]
    for part in job.clauses:
        if Mark.JOINER in part.marks and unrelated(_job_words(part), said):
            return False  # the to-do has a second half, which is not reported
    first = next(_job_words(part) for part in job.clauses if part.words)
    return any(_reports(clause, first) for clause in sure)


@lru_cache(CACHED_TEXTS)
def _undated(todo: str) -> str:
    when = find_deadline(todo[:LONGEST_TEXT], _ANY_DAY)
    return f"{todo[: when.start]} {todo[when.end :]}" if when else todo


def _job_words(clause: Clause) -> list[Word]:
    """Return what is to be done, without the "still open" that a report would not repeat."""
    rest = [word for word in clause.words[1:] if Mark.UNFINISHED not in word.marks]
    return [*clause.words[:1], *rest]


def _is_sure(clause: Clause, own: frozenset[Mark]) -> bool:
    """Tell whether a clause has no doubt or denial, beyond those of the to-do itself."""
    doubts = _DOUBTS - own
    if Mark.CANCEL in clause.marks and Mark.UNFINISHED not in clause.marks:
        doubts -= {Mark.DENIAL}  # "no longer needed" calls the to-do off
    return not clause.marks & doubts


def _reports(clause: Clause, job: Sequence[Word]) -> bool:
    """Tell whether the job's verb has happened in this clause, to its objects and to no others."""
    verb = _verb(job)
    # A word such as "renamed" steers other sentences, but here it may be the job's own verb.
    said = [word for word in clause.all_words if word.is_content or not without([word], verb)]
    objects = without(job, verb)
    missing = unrelated(objects, said)
    extra = [word for word in unrelated(said, job) if Mark.DONE not in word.marks]
    found = without(objects, missing)
    if not found or (missing and (extra or not _may_go_unsaid(missing, found))):
        return False
    if unrelated(verb, said):
        return not extra and bool(clause.marks & _OVER)
    has_happened = clause.marks & {Mark.PAST, *_OVER} or any(
        word.is_past for word in without(said, extra)
    )
    return bool(has_happened) and all(_only_adds(word, said, objects) for word in extra)


def _verb(job: Sequence[Word]) -> Sequence[Word]:
    """Find the verb of a to-do: it comes first, or last in German, or is listed in Chinese."""
    if has_chinese(job[0].text):
        return [word for word in job if word.is_listed][:1] or job[:2]
    last = job[-1].text
    is_german = last.islower() and last.endswith(("en", "ern", "eln")) and not job[0].is_listed
    return job[-1:] if is_german else job[:1]


def _may_go_unsaid(missing: Sequence[Word], found: Sequence[Word]) -> bool:
    """Tell whether a report that leaves out words still says which to-do it means."""
    if weight(found) >= 2 * weight(missing) and Mark.VALUE not in marks_of(missing):
        return True
    is_specific = weight(found) >= weight(missing) or Mark.NAME in marks_of(found)
    return is_specific and all(map(_is_circumstance, missing))


def _is_circumstance(word: Word) -> bool:
    return Mark.PERIOD in word.marks or word.is_under(Mark.LINK, Mark.ROLE, Mark.TO, Mark.FROM)


def _only_adds(extra: Word, said: Sequence[Word], objects: Sequence[Word]) -> bool:
    """Tell "wrote the new script in Go" from "wrote tests for the script"."""
    following = said[said.index(extra) + 1 :]
    later_objects = [word for word in following if not unrelated([word], objects)]
    if later_objects:
        return later_objects[0].lead == extra.lead and not extra.is_past
    return _is_circumstance(extra)
