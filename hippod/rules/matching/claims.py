"""The loose reading of a line: what it claims about whom, and what it gives up."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from hippod.rules.matching.lexicon import Lexicon, Mark, lexicon_for
from hippod.rules.matching.terms import CHANGES, SWITCHES, VERBS, Part, Term, is_predicate, terms_of
from hippod.rules.matching.tokens import Token, plain, tokens_of
from hippod.rules.matching.wording import CACHED_TEXTS

# Labels in the language data.
HOME = "<home>"
EMPLOYER = "<employer>"
HAVE = "<have>"
# Nothing that long is one fact, and the cuts bound the cost of a comparison.
LONGEST_TEXT = 600
MOST_CLAUSES = 6
_LONGEST_PLACE = 2  # words


class Claim(Struct, frozen=True):
    """A sentence or one clause of it. `marks` are those of all its words."""

    terms: tuple[Term, ...]
    rejected: tuple[Term, ...]
    marks: frozenset[Mark]
    negated: bool
    past: bool
    is_list: bool

    @property
    def stems(self) -> frozenset[str]:
        return frozenset(term.stem for term in self.terms)

    @property
    def subject(self) -> tuple[Term, ...]:
        return tuple(term for term in self.terms if term.part is Part.SUBJECT)

    @property
    def changed(self) -> bool:
        return not self.marks.isdisjoint(CHANGES)

    @property
    def is_event(self) -> bool:
        """Something that happened once, which nothing later can make untrue."""
        return self.past and not self.changed


class Statement(Struct, frozen=True):
    whole: Claim
    clauses: tuple[Claim, ...]
    tokens: tuple[Token, ...]
    lexicon: Lexicon


@lru_cache(CACHED_TEXTS)
def statement_of(text: str) -> Statement:
    text = text[:LONGEST_TEXT]
    lexicon = lexicon_for(text)
    tokens = tokens_of(plain(text, lexicon), lexicon)
    whole = claim_of(tokens, lexicon)
    runs = list(_clause_runs(tokens))
    clauses = _clauses(runs, lexicon) if 1 < len(runs) <= MOST_CLAUSES else ()
    return Statement(whole, clauses or (whole,), tuple(tokens), lexicon)


def _clause_runs(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    """Cut at a comma or conjunction only between two predicates, so that lists stay whole."""
    start = 0
    cut = None
    has_predicate = False
    for at, token in enumerate(tokens):
        if Mark.JOINER in token.marks and has_predicate:
            cut = at
        if is_predicate(token) or (Mark.PAST in token.marks and not token.kind):
            if cut is not None:
                yield tokens[start:cut]
                start, cut = cut, None
            has_predicate = True
    yield tokens[start:]


def _clauses(runs: list[Sequence[Token]], lexicon: Lexicon) -> tuple[Claim, ...]:
    """A clause takes over the subject, and the word of change, of the one before."""
    clauses = [claim_of(runs[0], lexicon)]
    for run in runs[1:]:
        clause, last = claim_of(run, lexicon), clauses[-1]
        if not clause.subject and not any(Mark.USER in token.marks for token in run[:3]):
            clause = replace(clause, terms=last.subject + clause.terms)
        if last.changed:
            clause = replace(clause, marks=clause.marks | {Mark.CHANGE})
        clauses.append(clause)
    return tuple(clause for clause in clauses if clause.terms or clause.rejected)


def claim_of(tokens: Sequence[Token], lexicon: Lexicon) -> Claim:
    marks = frozenset[Mark]().union(*(token.marks for token in tokens))
    past = _is_past(tokens, lexicon)
    terms = [term for term in terms_of(tokens, marks, lexicon) if not (past and term.stem == HAVE)]
    if slot := _implied_slot(terms, marks, lexicon):
        terms.append(Term(slot, Part.BODY, frozenset({Mark.HABIT, Mark.SINGLE})))
    denials = sum(not token.marks.isdisjoint((Mark.NEGATION, Mark.ENDING)) for token in tokens)
    return Claim(
        terms=tuple(term for term in terms if term.part is not Part.REJECTED),
        rejected=tuple(term for term in terms if term.part is Part.REJECTED),
        marks=marks,
        negated=denials % 2 == 1,
        past=past,
        is_list=_is_list(tokens),
    )


def _is_list(tokens: Sequence[Token]) -> bool:
    """Whether a comma or conjunction stands between content words that are not synonyms."""
    content = [at for at, token in enumerate(tokens) if token.is_content]
    return any(
        tokens[left].stem != tokens[right].stem
        and any(Mark.JOINER in token.marks for token in tokens[left:right])
        for left, right in pairwise(content)
    )


def _implied_slot(terms: Sequence[Term], marks: frozenset[Mark], lexicon: Lexicon) -> str:
    """Moving to a place changes the home, and switching to a company the employer."""
    said = (term for term in terms if term.part is Part.BODY)
    goals = [term for term in said if term.is_specific and not term.is_verb]
    if not goals or any(term.part is Part.SUBJECT and term.kind for term in terms):
        return ""
    if goals[0].kind == "company" and marks & SWITCHES and not lexicon.unspaced:
        return EMPLOYER
    is_name = len(goals) <= _LONGEST_PLACE and all(Mark.NAME in term.marks for term in goals)
    return HOME if Mark.MOVE in marks and (goals[0].kind == "place" or is_name) else ""


def _is_past(tokens: Sequence[Token], lexicon: Lexicon) -> bool:
    """The first verb decides, so that a participle after "is" describes the present."""
    if lexicon.unspaced:
        return any(Mark.PAST in token.marks for token in tokens)
    if lexicon.data.get("verb_last") and _ends_in_perfect(tokens, lexicon):
        return True
    for token in tokens:
        if _tells_of_the_past(token):
            return not lexicon.pattern("also_present").search(token.word)
        if not token.marks.isdisjoint((Mark.COPULA, Mark.PLAN, Mark.NEGATION)):
            return False
        if token.marks & VERBS and token.stem != HAVE:
            return False
    return False


def _tells_of_the_past(token: Token) -> bool:
    """Not "decided to use X", "a cat named X" or "detailed"."""
    is_label = Mark.SINGLE in token.marks and Mark.HABIT not in token.marks
    return Mark.PAST in token.marks and not (is_label or token.kind or Mark.STOP in token.marks)


def _ends_in_perfect(tokens: Sequence[Token], lexicon: Lexicon) -> bool:
    words = [token.word for token in tokens if token.word[0].isalnum()]
    has_auxiliary = any(token.stem == HAVE for token in tokens[:-1])
    return has_auxiliary and bool(words and lexicon.pattern("participle").fullmatch(words[-1]))
