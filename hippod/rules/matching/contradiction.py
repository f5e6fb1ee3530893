"""Whether a new claim contradicts an old one, and whether that is beyond doubt."""

from collections.abc import Iterable, Sequence
from enum import IntEnum

from hippod.rules.matching.claims import HOME, Claim, Part, Statement, Term
from hippod.rules.matching.difference import Difference, difference, specific, weight
from hippod.rules.matching.lexicon import Mark, kinds_that_are

# The kind of value that each slot takes, where the value is known at all.
_SLOTS = {HOME: "place", "<employer>": "company"}
_LONGEST_VALUE = 3  # words
_CLOSE = 0.6  # the overlap from which two claims are taken to be about one thing


class Clash(IntEnum):
    NONE = 0
    LIKELY = 1
    CERTAIN = 2  # same subject, same slot, and a word of change


def clash(old: Statement, new: Statement) -> Clash:
    """The strongest clash of any clause, as long as replacing `old` loses nothing else."""
    standing = [clause for clause in old.clauses if not (clause.negated and clause.changed)]
    olds = standing or old.clauses
    found = Clash.NONE
    for before in olds:
        for after in new.clauses:
            found = max(found, _clash(difference(before, after)))
    if found and Mark.ALSO in new.whole.marks and not new.whole.negated:
        return Clash.NONE
    if len(olds) > 1 or not _is_plain(new.whole):
        return min(found, Clash.LIKELY)
    return found


def _is_plain(claim: Claim) -> bool:
    """Not a guess, an exception or a mere intention. Giving up an intention is plain."""
    if not claim.marks.isdisjoint((Mark.HEDGE, Mark.LIMIT)):
        return False
    return claim.negated or Mark.PLAN not in claim.marks


def _clash(pair: Difference) -> Clash:
    old, new = pair.old, pair.new
    if not pair.same_subject:
        return _handed_over(pair)
    if old.negated != new.negated:
        found = _reversed(pair)
    elif old.negated:
        return Clash.NONE
    else:
        found = max(_abandoned(pair), _slot_refilled(pair), _value_swapped(pair))
    if old.is_event or new.is_event:
        return Clash.NONE if old.past and not new.negated else min(found, Clash.LIKELY)
    return found if new.changed else min(found, Clash.LIKELY)


def _handed_over(pair: Difference) -> Clash:
    """ "Lena leads it", then "It is now led by Tom": the old subject was the value."""
    old_only, new_only = specific(pair.old_only), specific(pair.new_only)
    is_likely = (
        pair.new.changed
        and pair.old.negated == pair.new.negated
        and bool(pair.new.subject and old_only and new_only)
        and all(term.part is not Part.SUBJECT for term in new_only)
        and all(term.part is not Part.SUBJECT for term in pair.shared)
        and len(specific(pair.shared)) >= 2
    )
    return Clash.LIKELY if is_likely else Clash.NONE


def _reversed(pair: Difference) -> Clash:
    """One claim denies what the other affirms."""
    denied, affirmed = pair.new_only, pair.old_only
    if pair.old.negated:
        denied, affirmed = affirmed, denied
    if not _predicate(pair) or _is_rejected_by_both(pair):
        return Clash.NONE
    if _telling(denied):
        is_close = not _telling(affirmed) and not any(term.is_value for term in denied)
        is_close = is_close or (pair.new.changed and not _has_values(denied + affirmed))
        return Clash.LIKELY if is_close and pair.overlap >= _CLOSE else Clash.NONE
    if _differ_in(pair, Mark.SOFT) and not pair.new.changed:
        return Clash.NONE
    if _differ_in(pair, Mark.HABIT):
        return Clash.NONE
    if _differ_in_verb(pair) or _differ_in(pair, Mark.SOFT) or not _is_covered(affirmed, pair):
        return Clash.LIKELY if pair.new.changed or pair.overlap >= _CLOSE / 2 else Clash.NONE
    narrower = pair.new.negated and any(Mark.SOFT in term.marks for term in denied)
    return Clash.LIKELY if narrower else Clash.CERTAIN


def _is_rejected_by_both(pair: Difference) -> bool:
    return any(term.stem in pair.new.stems for term in pair.old.rejected) and pair.new.negated


def _abandoned(pair: Difference) -> Clash:
    """The new claim names the old value as the one that it gives up."""
    given_up = {term.stem for term in specific(pair.new.rejected)} - pair.new.stems
    named = [term for term in pair.old_only if term.stem in given_up]
    if not named or not _telling(pair.new_only):
        return Clash.NONE
    rest = [term for term in pair.old_only if term.stem not in given_up]
    scopes = [term for term in _telling(pair.new_only) if term.part is Part.PURPOSE]
    if scopes and any(term.part is Part.PURPOSE for term in _telling(rest)):
        return Clash.NONE
    if any(Mark.MANY in term.marks and term.is_specific for term in rest):
        return Clash.NONE
    if not _is_covered(rest, pair):
        return Clash.LIKELY if _has_values(named) and weight(_telling(rest)) <= 1 else Clash.NONE
    unknown = given_up - {term.stem for term in named}
    return Clash.LIKELY if len(unknown) > len(named) else Clash.CERTAIN


def _slot_refilled(pair: Difference) -> Clash:
    """A person has one home and one employer, whatever else the sentences say."""
    slot = next((term.stem for term in pair.shared if term.stem in _SLOTS), None)
    if slot is None or _differ_in(pair, Mark.SOFT):
        return Clash.NONE
    old, new = _filler(pair.old, _SLOTS[slot]), _filler(pair.new, _SLOTS[slot])
    if not old or not new or old <= new or new <= old:
        return Clash.NONE
    more = [term for term in _telling(pair.old_only) if term.stem not in old]
    loses_more = Mark.JOINER in pair.old.marks and any(term.part is Part.BODY for term in more)
    return Clash.LIKELY if loses_more else Clash.CERTAIN


def _filler(claim: Claim, kind: str) -> set[str]:
    """The stems of the claim's value of that kind, or else of the name that may be one."""
    terms = [term for term in _telling(claim.terms) if term.part is not Part.SUBJECT]
    if known := {term.stem for term in terms if term.kind == kind}:
        return known
    name: set[str] = set()
    for term in terms:
        if Mark.NAME not in term.marks and term.weight == 1:
            break
        name.add(term.stem)
    return name


def _value_swapped(pair: Difference) -> Clash:
    """The claims are alike but for one value."""
    old, new = _telling(pair.old_only), _telling(pair.new_only)
    if not old or not new or _differ_in(pair, Mark.SOFT, besides_values=True):
        return Clash.NONE
    kinds = _kinds(old) & _kinds(new)
    if kinds:
        return _kind_swapped(pair, kinds)
    return _name_swapped(pair, old, new)


def _kinds(terms: Iterable[Term]) -> set[str]:
    """The kinds of the values, with all the ways to name a day or an hour as one."""
    calendar = kinds_that_are("calendar")
    return {"calendar" if term.kind in calendar else term.kind for term in terms if term.kind}


def _kind_swapped(pair: Difference, kinds: set[str]) -> Clash:
    if len(kinds) > 1:
        return Clash.NONE
    (kind,) = kinds
    old_rest = [term for term in _telling(pair.old_only) if _kinds([term]) != kinds]
    new_rest = [term for term in _telling(pair.new_only) if _kinds([term]) != kinds]
    found = _exclusiveness(pair, kind)
    if _differ_in(pair, Mark.HABIT) and kind not in kinds_that_are("ways"):
        return Clash.NONE
    if not old_rest and not new_rest:
        return min(found, Clash.LIKELY) if _loses_detail(pair, kinds) else found
    if (old_rest and new_rest and _has_values(old_rest + new_rest)) or not _frame(pair):
        return min(
            found, Clash.LIKELY if pair.new.changed and not (old_rest and new_rest) else Clash.NONE
        )
    if old_rest and new_rest and not pair.new.changed:
        return Clash.NONE
    is_close = weight(old_rest + new_rest) <= weight(_frame(pair)) + pair.new.changed
    return min(found, Clash.LIKELY) if is_close else Clash.NONE


def _exclusiveness(pair: Difference, kind: str) -> Clash:
    """How surely a second value of this kind, in this sentence, rules out the first."""
    marks = pair.old.marks | pair.new.marks
    framed = bool(_frame(pair))
    if kind in kinds_that_are("measures"):
        return Clash.CERTAIN if framed else Clash.NONE
    if Mark.MANY in marks and not (framed and kind in kinds_that_are("exclusive")):
        return Clash.NONE
    if kind in kinds_that_are("exclusive") or any(Mark.SINGLE in t.marks for t in pair.shared):
        return Clash.CERTAIN
    if kind in kinds_that_are("several") and not framed:
        return Clash.LIKELY if Mark.SWITCH in pair.new.marks else Clash.NONE
    if pair.new.changed:
        return Clash.CERTAIN
    return Clash.LIKELY if framed else Clash.NONE


def _loses_detail(pair: Difference, kinds: set[str]) -> bool:
    """A new hour says nothing about the day, and one value does not replace a list."""
    old = [term.kind for term in pair.old_only if _kinds([term]) == kinds]
    new = [term.kind for term in pair.new_only if _kinds([term]) == kinds]
    if kinds == {"calendar"}:
        return (set(new) == {"time"}) != (set(old) == {"time"})
    return len(old) > len(new)


def _name_swapped(pair: Difference, old: Sequence[Term], new: Sequence[Term]) -> Clash:
    """Values of no known kind: only the rest of the sentence can show that they share a slot."""
    frame = _frame(pair)
    if not frame or max(weight(old), weight(new)) > _LONGEST_VALUE:
        return Clash.NONE
    if Mark.MANY in pair.old.marks | pair.new.marks or _differ_in(pair, Mark.HABIT):
        return Clash.NONE
    if _kinds(old) and _kinds(new):
        return Clash.LIKELY if Mark.SWITCH in pair.new.marks else Clash.NONE
    if any(term.part is Part.PURPOSE for term in (*old, *new)):
        return Clash.NONE
    if any(term.is_value and term.part in (Part.BODY, Part.PHRASE) for term in frame):
        return Clash.NONE
    return _names_clash(pair, [*old, *new])


def _names_clash(pair: Difference, swapped: Sequence[Term]) -> Clash:
    frame = _frame(pair)
    is_single = any(Mark.SINGLE in term.marks or term.names_kind for term in frame)
    are_names = all(term.is_value for term in swapped)
    if any(term.kind in kinds_that_are("measured") for term in swapped):
        return Clash.LIKELY if pair.new.changed and len(swapped) == 2 else Clash.NONE
    if any(term.stem in _SLOTS for term in frame):
        return Clash.NONE
    if any(Mark.SINGLE in term.marks for term in frame) or (is_single and are_names):
        return Clash.CERTAIN
    if are_names and any(term.part is not Part.SUBJECT and not term.is_verb for term in frame):
        return Clash.CERTAIN if pair.new.changed else Clash.LIKELY
    return Clash.LIKELY if pair.new.changed and (are_names or weight(frame) >= 2) else Clash.NONE


def _telling(terms: Iterable[Term]) -> list[Term]:
    """The specific terms but for verbs such as "drink", which their object implies."""
    return [term for term in specific(terms) if Mark.HABIT not in term.marks]


def _frame(pair: Difference) -> list[Term]:
    """The shared terms that say what the claims are about."""
    return [
        term
        for term in specific(pair.shared)
        if Mark.HABIT not in term.marks or Mark.SINGLE in term.marks
    ]


def _predicate(pair: Difference) -> list[Term]:
    """The shared terms, unless they only name the subject of two different predicates."""
    shared = specific(pair.shared)
    said = [term for term in shared if term.part is not Part.SUBJECT]
    return shared if said or not _telling(pair.old_only + pair.new_only) else []


def _has_values(terms: Iterable[Term]) -> bool:
    return any(term.is_value for term in terms)


def _differ_in(pair: Difference, mark: Mark, *, besides_values: bool = False) -> bool:
    """Whether each claim has a word with this mark that the other lacks."""
    return all(
        any(mark in term.marks and not (besides_values and term.kind) for term in terms)
        for terms in (pair.old_only, pair.new_only)
    )


def _differ_in_verb(pair: Difference) -> bool:
    return all(any(term.is_verb for term in terms) for terms in (pair.old_only, pair.new_only))


def _is_covered(rest: Sequence[Term], pair: Difference) -> bool:
    """Whether these further terms only add circumstances, which end with the claim itself."""
    extra = [term for term in _telling(rest) if term.kind not in kinds_that_are("measured")]
    if not extra:
        return True
    return Mark.JOINER not in pair.old.marks and all(
        term.part in (Part.PHRASE, Part.PURPOSE) for term in extra
    )
