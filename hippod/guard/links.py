"""How firmly the words between a cue and a value tie the two together."""

import re
from enum import IntEnum

from hippod.guard import cues

_MARKUP = r"[*`\"'„“”‘’‚「」『』【】«»~\\\[\]]|__"
_CLAUSE_END = r"[,;，；。！？|—–]|[.!?] | - |\((?![^()]*\))|（(?![^（）]*）)"


class Link(IntEnum):
    NONE = 0  # the value is said to be something else
    FAINT = 1  # the line is about password policies, managers and the like
    NEAR = 2  # on the same line
    BESIDE = 3  # password X
    TOLD = 4  # the password for the NAS is X; use X as the password
    ASSIGNED = 5  # password: X


def forward(gap: str, after: str) -> Link:
    """For a value that follows its cue. Both texts are lower-case."""
    words = _words(gap)
    if re.fullmatch(r"s?(?:\([^()]*\) ?)?(?::?=>?|:|\||-?->|→)", words):
        return Link.NONE if _is_measure(after) else Link.ASSIGNED
    joint = cues.pattern(
        "links.joints", f"(?:{{}}(?:[ ,]?{cues.either('links.fillers')})*[ :,]*)+$"
    )
    told = joint.search(words, max(0, len(words) - 40))
    subject = words[: told.start()].rstrip() if told else words
    clauses = re.split(_CLAUSE_END + "|" + cues.either("links.conjunctions"), subject)
    if _is_measure(after) or _names_other(clauses, told=bool(told)):
        return Link.NONE
    if cues.pattern("links.topics", "s?[ _-]?{}").match(subject):
        return Link.FAINT
    if cues.pattern("links.pointers").search(clauses[-1]):
        return Link.FAINT
    if told:
        return Link.TOLD if len(clauses) == 1 or _refers_back(clauses[-1]) else Link.BESIDE
    return Link.BESIDE if len(words.strip("(（,， ")) <= 1 else _nearness(words)


def backward(before: str, gap: str, after_cue: str) -> Link:
    """For a value that comes before its cue."""
    if _names_other([_words(before)], told=False) or _is_measure(gap):
        return Link.NONE
    if cues.pattern("links.topics", "s?[ _-]?{}").match(after_cue):
        return Link.FAINT
    if cues.pattern("links.backward").fullmatch(_words(gap)):
        return Link.TOLD
    owner = cues.pattern("links.owners").fullmatch(_words(gap))
    return Link.FAINT if owner else _nearness(gap + after_cue)


def ends_statement(after: str) -> bool:
    """Whether nothing follows that would make a word the start of a longer remark."""
    ending = rf"(?:{_MARKUP})*+\s*+(?:$|[.,;|)(}}，。；（—–·]|- |#|[^\x00-\u2e7f]|{{}})"
    return bool(cues.pattern("links.afterthoughts", ending).match(after))


def is_direct(gap: str) -> bool:
    """Whether the gap ends in a plain `is` or colon: after `to`, a word is no password."""
    return bool(cues.pattern("links.direct", "{}$").search(_words(gap)))


def _words(gap: str) -> str:
    return " ".join(re.sub(_MARKUP, " ", gap).split())


def _nearness(words: str) -> Link:
    return Link.FAINT if cues.pattern("links.pointers").search(words) else Link.NEAR


def _is_measure(after: str) -> bool:
    return bool(cues.pattern("links.units", "[ -]?{}").match(after))


def _refers_back(clause: str) -> bool:
    return not clause.strip() or bool(cues.pattern("links.pronouns").search(clause))


def _names_other(clauses: list[str], told: bool) -> bool:
    """`ticket X`, `in X`, and `…, the host is X`; but not `the password of the host is X`."""
    last = clauses[-1].rstrip(" #")[-40:]
    if not told and cues.pattern("links.places", "{}$").search(last):
        return True
    other = cues.pattern("links.others", "{}$").search(last)
    if not other or not told:
        return bool(other)
    return len(clauses) > 1 or not cues.pattern("links.of").search(clauses[-1])
