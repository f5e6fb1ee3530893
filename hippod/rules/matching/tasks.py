"""Matching to-dos with each other, and with the lines that report them done."""

from collections.abc import Iterable

from hippod.rules.matching.claims import Claim, Part, Statement, Term, statement_of
from hippod.rules.matching.difference import Difference, difference, specific, weight
from hippod.rules.matching.lexicon import Mark, kinds_that_are
from hippod.rules.matching.wording import wording_of

_UNFINISHED = frozenset({Mark.PARTIAL, Mark.HEDGE, Mark.PLAN})


def completes(report: str, task: str) -> bool:
    """Whether the report says that the whole task is done, or called off."""
    told, asked = statement_of(report), statement_of(task)
    if len(asked.clauses) > 1 and _closes(told.whole, asked.whole, asked):
        return True
    if Mark.PARTIAL in told.whole.marks:
        return False
    return bool(asked.clauses) and all(
        any(_closes(clause, part, asked) for clause in (told.whole, *told.clauses))
        for part in asked.clauses
    )


def _closes(report: Claim, task: Claim, whole_task: Statement) -> bool:
    cancelled = Mark.CANCEL in report.marks
    if not cancelled and not _reports_success(report, task):
        return False
    pair = difference(task, report)
    missing, extra = _undated(pair.old_only), _undated(pair.new_only)
    missing = [term for term in missing if term.stem not in report.cues]
    if cancelled or Mark.DONE in report.marks:
        missing = _without_verb(missing, task, whole_task) if not extra else missing
    return _is_enough(pair, missing, extra)


def _reports_success(report: Claim, task: Claim) -> bool:
    if not report.marks.isdisjoint(_UNFINISHED):
        return False
    denied = Mark.NEGATION in report.marks - task.marks
    return not denied and not report.marks.isdisjoint((Mark.PAST, Mark.DONE))


def _without_verb(missing: list[Term], task: Claim, whole_task: Statement) -> list[Term]:
    """ "The report is done" stands for whatever was to be done with it."""
    terms = _undated(task.terms)
    verbs = [term for term in terms if term.is_verb]
    if not verbs and not whole_task.lexicon.unspaced:
        verbs = terms[-1:] if whole_task.lexicon.data.get("verb_last") else terms[:1]
    return [term for term in missing if term not in verbs[:1]]


def _is_enough(pair: Difference, missing: list[Term], extra: list[Term]) -> bool:
    """One side may add circumstances; other verbs, objects or names make it another job."""
    if not _undated(pair.shared) or (missing and extra):
        return False
    if all(term.is_verb for term in _undated(pair.shared)) and (missing or extra):
        return False
    return all(term.part in (Part.PHRASE, Part.PURPOSE) for term in missing + extra)


def _undated(terms: Iterable[Term]) -> list[Term]:
    return [term for term in specific(terms) if term.kind not in kinds_that_are("deadlines")]


def same_task(a: str, b: str) -> bool:
    """Whether both are one to-do, whatever its date."""
    if wording_of(a).matches(wording_of(b)):
        return True
    first, second = statement_of(a).whole, statement_of(b).whole
    stems = [[term.stem for term in _undated(claim.terms)] for claim in (first, second)]
    return bool(stems[0]) and stems[0] == stems[1] and first.negated == second.negated


def shared_content(a: str, b: str) -> float:
    """The share of the shorter text's content words that the other has too, from 0 to 1."""
    pair = difference(statement_of(a).whole, statement_of(b).whole)
    shared = weight(specific(pair.shared))
    rest = min(weight(specific(pair.old_only)), weight(specific(pair.new_only)))
    return shared / (shared + rest) if shared else 0.0
