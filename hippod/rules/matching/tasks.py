"""Matching to-dos with each other, and with the lines that report them done."""

from collections.abc import Iterable, Iterator
from datetime import date
from functools import lru_cache
from itertools import islice

from hippod.rules.dates import find_deadline
from hippod.rules.matching.claims import (
    LONGEST_TEXT,
    MOST_CLAUSES,
    Claim,
    Statement,
    claim_of,
    statement_of,
)
from hippod.rules.matching.difference import difference, specific, weight
from hippod.rules.matching.lexicon import Lexicon, Mark, kinds_that_are
from hippod.rules.matching.terms import Term
from hippod.rules.matching.wording import CACHED_TEXTS, wording_of

_UNFINISHED = frozenset({Mark.HEDGE, Mark.PLAN})
_DIRECTIONS = frozenset({Mark.FROM, Mark.TO, Mark.OVER})
_ANY_DAY = date(2000, 1, 1)  # only the span of a deadline is needed here
_STRAY = 0.5  # the weight of a lone Chinese character, mostly a particle or a result such as 好


def completes(report: str, task: str) -> bool:
    """Whether the report says that the whole task is done, or called off."""
    told, asked = statement_of(report), _job(task)
    if Mark.PARTIAL in told.whole.marks - asked.whole.marks:
        return False
    stems = {token.stem for token in told.tokens}
    claims = list(_readings(told))

    def is_closed(job: Claim) -> bool:
        return any(_closes(claim, job, stems, asked.lexicon) for claim in claims)

    return is_closed(asked.whole) or all(map(is_closed, asked.clauses))


def _readings(report: Statement) -> Iterator[Claim]:
    """The whole line, its clauses, and its beginnings: what follows a comma is often a remark."""
    yield report.whole
    yield from report.clauses
    cuts = (at for at, token in enumerate(report.tokens[:-1]) if Mark.JOINER in token.marks)
    for cut in islice(cuts, MOST_CLAUSES):
        yield claim_of(report.tokens[:cut], report.lexicon)


def _closes(report: Claim, task: Claim, stems: set[str], lexicon: Lexicon) -> bool:
    """`stems` are all the report's, since a task's verb may read as a cue, like "renamed"."""
    cancelled = Mark.CANCEL in report.marks
    if not cancelled and not _reports_success(report, task):
        return False
    pair = difference(task, report)
    verb = _verb(task, lexicon)
    missing = _undated(pair.old_only)
    extra = [term for term in _undated(pair.new_only) if not term.is_measure]
    if verb and verb.stem in stems and (verb not in missing or report.changed):
        extra = [term for term in extra if not (term.is_verb or Mark.PAST in term.marks)]
    elif verb in missing and not (cancelled or Mark.DONE in report.marks):
        return False
    elif verb is None and (cancelled or Mark.DONE in report.marks) and weight(missing) <= 1:
        missing = missing if extra else []  # the characters of a verb that is not listed
    missing = [term for term in missing if term != verb]
    objects = [term for term in _undated(pair.shared) if term != verb]
    return _is_enough(objects, missing, extra) and not _is_demoted(objects, extra, report)


def _reports_success(report: Claim, task: Claim) -> bool:
    if not report.marks.isdisjoint(_UNFINISHED) or Mark.NEGATION in report.marks - task.marks:
        return False
    return not report.marks.isdisjoint((Mark.PAST, Mark.DONE))


def _verb(task: Claim, lexicon: Lexicon) -> Term | None:
    """The known verb, or else the word in the place where the language puts a command."""
    terms = [term for term in task.terms if term.is_verb or _undated([term])]
    if lexicon.data.get("verb_last"):
        terms.reverse()
    if lexicon.unspaced:
        return next((term for term in terms if term.is_verb), None)
    return terms[0] if terms else None


def _is_enough(objects: list[Term], missing: list[Term], extra: list[Term]) -> bool:
    """One side may add circumstances; other objects or names make it another job."""
    if not objects:
        return False
    if missing and (extra or any(term.is_measure for term in missing)):
        return False
    if not all(term.is_circumstance for term in missing):
        return False
    return weight(term for term in extra if not term.is_circumstance) <= _STRAY


def _is_demoted(objects: list[Term], extra: list[Term], report: Claim) -> bool:
    """In "asked for help with the report", the report is not what was worked on."""
    stems = {term.stem for term in objects}
    places = [at for at, term in enumerate(report.terms) if term.stem in stems]
    before = report.terms[: min(places, default=0)]
    return any(term.is_circumstance and term in extra for term in before)


def _undated(terms: Iterable[Term]) -> list[Term]:
    return [term for term in specific(terms) if term.kind not in kinds_that_are("deadlines")]


def same_task(a: str, b: str) -> bool:
    """Whether both are one to-do, whatever its date."""
    if wording_of(a).matches(wording_of(b)):
        return True
    if max(len(a), len(b)) > LONGEST_TEXT:
        return False
    first, second = _job(a), _job(b)
    return (
        bool(_outline(first))
        and _outline(first) == _outline(second)
        and first.whole.negated == second.whole.negated
        and not difference(first.whole, second.whole).differs_in_verb
    )


@lru_cache(CACHED_TEXTS)
def _job(task: str) -> Statement:
    when = find_deadline(task[:LONGEST_TEXT], _ANY_DAY)
    return statement_of(f"{task[: when.start]} {task[when.end :]}" if when else task)


def _outline(task: Statement) -> list[str]:
    """What is to be done, in order, and in which direction."""
    stems = {term.stem for term in _undated(task.whole.terms + task.whole.rejected)}
    kept = [token for token in task.tokens if token.stem in stems or token.marks & _DIRECTIONS]
    return [token.stem for token in kept] if stems else []


def shared_content(a: str, b: str) -> float:
    """The share of the shorter text's content words that the other has too, from 0 to 1."""
    pair = difference(statement_of(a).whole, statement_of(b).whole)
    shared = weight(specific(pair.shared))
    rest = min(weight(specific(pair.old_only)), weight(specific(pair.new_only)))
    return shared / (shared + rest) if shared else 0.0
