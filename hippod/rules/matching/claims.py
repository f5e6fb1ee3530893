"""The loose reading of a line: what it claims about whom, and what it gives up."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from hippod.rules.matching.lexicon import Lexicon, Mark, kinds_that_are, lexicon_for
from hippod.rules.matching.tokens import Token, plain, tokens_of
from hippod.rules.matching.wording import CACHED_TEXTS

HOME = "<home>"
# Nothing that long is one fact, and the cut bounds the cost of a comparison.
LONGEST_TEXT = 600
_MOST_CLAUSES = 6

VERBS = frozenset({Mark.LIGHT, Mark.HABIT, Mark.ACTION})
_CONTENT = VERBS | {Mark.MANY, Mark.SOFT, Mark.PERSON, Mark.SINGLE, Mark.NAME}
_CHANGES = frozenset({Mark.CHANGE, Mark.SWITCH, Mark.MOVE, Mark.ENDING})
_PREDICATES = VERBS | _CHANGES | {Mark.COPULA, Mark.NEGATION, Mark.HEDGE, Mark.PLAN, Mark.DONE}
_CUES = _CHANGES | {Mark.DONE, Mark.CANCEL, Mark.COPULA, Mark.STOP, Mark.FILLER}
_LINKS = frozenset({Mark.LINK, Mark.PURPOSE, Mark.FROM, Mark.TO})


class Part(Enum):
    SUBJECT = auto()
    BODY = auto()
    PHRASE = auto()  # after a preposition
    PURPOSE = auto()  # after "for": it narrows the claim
    REJECTED = auto()  # after "instead of", or the "from" of a change


class Term(Struct, frozen=True):
    """A content word, and the part of the sentence in which it stands."""

    stem: str
    part: Part
    marks: frozenset[Mark] = frozenset()
    kind: str = ""
    names_kind: str = ""
    weight: float = 1.0

    @property
    def is_verb(self) -> bool:
        return not self.marks.isdisjoint(VERBS)

    @property
    def is_specific(self) -> bool:
        """False for the likes of "use" and "usually", which rarely tell two facts apart."""
        return self.marks.isdisjoint((Mark.LIGHT, Mark.SOFT))

    @property
    def is_value(self) -> bool:
        return bool(self.kind) or Mark.NAME in self.marks


class Claim(Struct, frozen=True):
    """A sentence or one clause of it. `marks` are those of all its words."""

    terms: tuple[Term, ...]
    rejected: tuple[Term, ...]
    marks: frozenset[Mark]
    cues: frozenset[str]  # the stems of words such as "renamed", which a task has as its verb
    negated: bool
    past: bool

    @property
    def stems(self) -> frozenset[str]:
        return frozenset(term.stem for term in self.terms)

    @property
    def subject(self) -> tuple[Term, ...]:
        return tuple(term for term in self.terms if term.part is Part.SUBJECT)

    @property
    def changed(self) -> bool:
        return not self.marks.isdisjoint(_CHANGES)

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
    whole = _claim(tokens, lexicon)
    runs = list(_clause_runs(tokens))
    clauses = _clauses(runs, lexicon) if 1 < len(runs) <= _MOST_CLAUSES else (whole,)
    return Statement(whole, clauses, tuple(tokens), lexicon)


def is_content(token: Token) -> bool:
    if not token.marks.isdisjoint(_CUES):
        return False
    if token.kind or token.names_kind or not token.marks.isdisjoint(_CONTENT):
        return True
    return token.marks <= {Mark.PAST}


def _is_predicate(token: Token) -> bool:
    return not token.marks.isdisjoint(_PREDICATES)


def _clause_runs(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    """Cut at a comma or conjunction only between two predicates, so that lists stay whole."""
    start = 0
    cut = None
    has_predicate = False
    for at, token in enumerate(tokens):
        if Mark.JOINER in token.marks and has_predicate:
            cut = at
        if _is_predicate(token) or Mark.PAST in token.marks:
            if cut is not None:
                yield tokens[start:cut]
                start, cut = cut, None
            has_predicate = True
    yield tokens[start:]


def _clauses(runs: list[Sequence[Token]], lexicon: Lexicon) -> tuple[Claim, ...]:
    """A clause takes over the subject, and the word of change, of the one before."""
    clauses = [_claim(runs[0], lexicon)]
    for run in runs[1:]:
        clause, last = _claim(run, lexicon), clauses[-1]
        if not clause.subject and not any(Mark.USER in token.marks for token in run[:3]):
            clause = replace(clause, terms=last.subject + clause.terms)
        if last.changed:
            clause = replace(clause, marks=clause.marks | {Mark.CHANGE})
        clauses.append(clause)
    return tuple(clause for clause in clauses if clause.terms or clause.rejected)


def _claim(tokens: Sequence[Token], lexicon: Lexicon) -> Claim:
    marks = frozenset[Mark]().union(*(token.marks for token in tokens))
    terms = list(_terms(tokens, _subject_end(tokens, lexicon), marks))
    if Mark.MOVE in marks and _moves_house(terms):
        terms.append(Term(HOME, Part.BODY, frozenset({Mark.HABIT, Mark.SINGLE})))
    denials = sum(not token.marks.isdisjoint((Mark.NEGATION, Mark.ENDING)) for token in tokens)
    return Claim(
        terms=tuple(term for term in terms if term.part is not Part.REJECTED),
        rejected=tuple(term for term in terms if term.part is Part.REJECTED),
        marks=marks,
        cues=frozenset(token.stem for token in tokens if token.marks & _CUES),
        negated=denials % 2 == 1,
        past=_is_past(tokens, lexicon),
    )


def _subject_end(tokens: Sequence[Token], lexicon: Lexicon) -> int:
    """Where the predicate begins; failing a known one, the first preposition or value."""
    for at, token in enumerate(tokens):
        if _is_predicate(token) or (Mark.USER in token.marks and not lexicon.unspaced):
            return at
    if tokens and Mark.USER in tokens[0].marks:
        return 0
    ends = (at for at, token in enumerate(tokens) if at and (token.kind or token.marks & _LINKS))
    return next(ends, 1)


def _terms(tokens: Sequence[Token], subject_end: int, marks: frozenset[Mark]) -> Iterator[Term]:
    leaves = not marks.isdisjoint((Mark.SWITCH, Mark.MOVE, Mark.CHANGE)) and Mark.TO in marks
    part = Part.BODY
    for at, token in enumerate(tokens):
        part = _part_after(token, part, leaves=leaves)
        if is_content(token):
            is_subject = at < subject_end and part is not Part.REJECTED and _can_be_subject(token)
            place = Part.SUBJECT if is_subject or Mark.PERSON in token.marks else part
            yield Term(token.stem, place, token.marks, token.kind, token.names_kind, token.weight)


def _can_be_subject(token: Token) -> bool:
    return token.kind not in kinds_that_are("calendar") and Mark.SOFT not in token.marks


def _part_after(token: Token, part: Part, *, leaves: bool) -> Part:
    if Mark.OVER in token.marks or (leaves and Mark.FROM in token.marks):
        return Part.REJECTED
    if Mark.PURPOSE in token.marks:
        return Part.PURPOSE
    if not token.marks.isdisjoint(_LINKS):
        return Part.PHRASE
    if Mark.JOINER in token.marks or _is_predicate(token):
        return Part.BODY
    return part


def _moves_house(terms: Sequence[Term]) -> bool:
    """People move to places; meetings, data and people too move to many other things."""
    if any(term.part is Part.SUBJECT and not _may_be_person(term) for term in terms):
        return False
    goals = [term for term in terms if term.part not in (Part.SUBJECT, Part.REJECTED)]
    if not goals or any(term.stem == HOME for term in terms):
        return False
    if goals[0].kind:
        return goals[0].kind == "place"
    return len(goals) <= 2 and all(Mark.NAME in term.marks for term in goals)


def _may_be_person(term: Term) -> bool:
    return Mark.PERSON in term.marks or not (term.kind or term.names_kind)


def _is_past(tokens: Sequence[Token], lexicon: Lexicon) -> bool:
    """A participle after "is" describes the present."""
    if lexicon.unspaced:
        return any(Mark.PAST in token.marks for token in tokens)
    for token in tokens:
        if Mark.PAST in token.marks and Mark.STOP not in token.marks and not token.kind:
            return True
        if not token.marks.isdisjoint((Mark.COPULA, Mark.PLAN)):
            return False
        if token.marks & VERBS and token.stem != "<have>":
            return False
    return False
