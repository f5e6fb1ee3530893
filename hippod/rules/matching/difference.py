"""What two claims share, and what each has alone."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from hippod.rules.matching.claims import Claim, Part, Term
from hippod.rules.matching.tokens import NO_YEAR

_SHORTEST_PART = 4  # letters: shorter ones turn up inside unrelated words
_SHORTEST_REST = 3


class Difference(Struct, frozen=True):
    old: Claim
    new: Claim
    shared: tuple[Term, ...]
    old_only: tuple[Term, ...]
    new_only: tuple[Term, ...]

    @property
    def same_subject(self) -> bool:
        """Whether each claim mentions all of the other's subject."""
        return not any(
            term.part is Part.SUBJECT and term.is_specific for term in self.old_only + self.new_only
        )

    @property
    def overlap(self) -> float:
        """The shared part of the specific words of both, from 0 to 1."""
        shared = 2 * weight(specific(self.shared))
        return shared and shared / (shared + weight(specific(self.old_only + self.new_only)))


def specific(terms: Iterable[Term]) -> list[Term]:
    return [term for term in terms if term.is_specific]


def weight(terms: Iterable[Term]) -> float:
    return sum(term.weight for term in terms)


def difference(old: Claim, new: Claim) -> Difference:
    """Compare as sets. "Editor" counts for nothing beside the name of an editor."""
    olds, news = _aligned(old.terms, new.terms), _aligned(new.terms, old.terms)
    kinds = {term.kind for term in (*olds.values(), *news.values()) if term.kind}

    def alone(mine: dict[str, Term], others: dict[str, Term]) -> tuple[Term, ...]:
        terms = (term for stem, term in mine.items() if stem not in others)
        return tuple(term for term in terms if term.names_kind not in kinds)

    shared = tuple(term for stem, term in olds.items() if stem in news)
    return Difference(old, new, shared, alone(olds, news), alone(news, olds))


def _aligned(terms: Sequence[Term], others: Sequence[Term]) -> dict[str, Term]:
    """The terms by stem, spelled like their counterparts among the others."""
    stems = [other.stem for other in others]
    aligned: dict[str, Term] = {}
    for term in terms:
        for part in (term,) if term.stem in stems else _respelled(term, stems):
            aligned.setdefault(part.stem, part)
    return aligned


def _respelled(term: Term, stems: Sequence[str]) -> Iterator[Term]:
    """A date without its year, or a compound in its parts, if the others have it so."""
    if term.kind == "date" and (yearless := NO_YEAR + term.stem[len(NO_YEAR) :]) in stems:
        yield replace(term, stem=yearless)
    elif not term.kind and (parts := _compound_parts(term.stem, stems)):
        yield from (replace(term, stem=part) for part in parts)
    else:
        yield term


def _compound_parts(compound: str, stems: Sequence[str]) -> tuple[str, ...]:
    if len(compound) < _SHORTEST_PART + _SHORTEST_REST or not compound.isalpha():
        return ()
    room = len(compound) - _SHORTEST_REST
    fitting = [stem for stem in stems if _SHORTEST_REST <= len(stem) <= room]
    head = next((stem for stem in fitting if compound.startswith(stem)), "")
    tail = next((stem for stem in fitting if compound.endswith(stem)), "")
    if head and tail:
        return head, tail
    if len(head or tail) < _SHORTEST_PART:
        return ()
    return head or compound.removesuffix(tail), tail or compound.removeprefix(head)
