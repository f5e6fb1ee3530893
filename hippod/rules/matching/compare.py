"""How a new statement relates to an old one."""

from difflib import SequenceMatcher
from enum import StrEnum, auto

from hippod.rules.matching.claims import LONGEST_TEXT, Statement, is_content, statement_of
from hippod.rules.matching.contradiction import Clash, clash
from hippod.rules.matching.difference import Difference, difference, specific
from hippod.rules.matching.lexicon import Mark
from hippod.rules.matching.wording import wording_of

# Overlaps from which a line is probably a repeat: when it only adds words, and when it is reworded.
_EXTENDED = 0.6
_REWORDED = 0.5


class Relation(StrEnum):
    SAME = auto()  # certainly a repeat: merge
    SIMILAR = auto()  # probably a repeat: propose a merge
    REPLACES = auto()  # the new one plainly changes the old one: replace
    CONFLICT = auto()  # probably contradictory: keep both and ask
    DISTINCT = auto()


def compare(old: str, new: str) -> Relation:
    """SAME and REPLACES are given only when it is safe to act on them without asking."""
    if wording_of(old).matches(wording_of(new)):
        return Relation.SAME
    before, after = statement_of(old), statement_of(new)
    found = clash(before, after)
    if found is Clash.CERTAIN and max(len(old), len(new)) <= LONGEST_TEXT:
        return Relation.REPLACES
    if found:
        return Relation.CONFLICT
    return Relation.SIMILAR if _is_repeat(before, after) else Relation.DISTINCT


def confirms(guess: str, statement: str) -> bool:
    """Whether the statement says what the guess says, hedges and "confirmed that" aside."""
    if wording_of(guess, hedges=False).matches(wording_of(statement, hedges=False)):
        return True
    pair = difference(statement_of(guess).whole, statement_of(statement).whole)
    doubts = {Mark.HEDGE, Mark.LIMIT} | ({Mark.PLAN} - pair.old.marks)
    return (
        pair.old.negated == pair.new.negated
        and pair.old.is_event == pair.new.is_event
        and pair.new.marks.isdisjoint(doubts)
        and pair.overlap == 1
        and not (_has_verb_alone(pair) or _has_swapped_roles(pair))
    )


def _has_verb_alone(pair: Difference) -> bool:
    return all(any(term.is_verb for term in terms) for terms in (pair.old_only, pair.new_only))


def _is_repeat(old: Statement, new: Statement) -> bool:
    pair = difference(old.whole, new.whole)
    if pair.old.negated != pair.new.negated or pair.overlap < _REWORDED:
        return False
    old_only, new_only = specific(pair.old_only), specific(pair.new_only)
    if _is_substitution(old, new) or _has_swapped_roles(pair):
        return False
    if any(Mark.PERSON in term.marks for term in old_only + new_only):
        return False
    if not old_only or not new_only:
        return pair.overlap >= _EXTENDED
    return not all(any(term.is_value for term in terms) for terms in (old_only, new_only))


def _is_substitution(old: Statement, new: Statement) -> bool:
    """The same sentence with other content words: a paraphrase would change its build too."""
    a, b = (
        [token for token in each.tokens if token.marks.isdisjoint((Mark.FILLER, Mark.STOP))]
        for each in (old, new)
    )
    matcher = SequenceMatcher(None, [t.stem for t in a], [t.stem for t in b], autojunk=False)
    edits = [edit for edit in matcher.get_opcodes() if edit[0] != "equal"]
    moved = {token.stem for token in a} & {token.stem for token in b}
    swaps = [
        [[t for t in side if is_content(t) and t.stem not in moved] for side in (a[i:j], b[k:m])]
        for _, i, j, k, m in edits
    ]
    return any(map(all, swaps)) and all(edit[0] == "replace" for edit in edits)


def _has_swapped_roles(pair: Difference) -> bool:
    """The same words in the same build, but in each other's places: who did what to whom."""
    old, new = ([term.stem for term in claim.terms] for claim in (pair.old, pair.new))
    if sorted(old) != sorted(new):
        return False
    moved = [term for term, stem in zip(pair.old.terms, new, strict=True) if term.stem != stem]
    return len(moved) == 2 and len(old) > 2 and moved[0].is_verb == moved[1].is_verb
