"""Secrets with no format of their own, which only a word nearby gives away.

Sentence templates miss most of what people write. So each value near a cue word is rated twice:
how much it looks like a secret, and how firmly the words between tie it to the cue. The looser
the tie, the more the value must look the part.
"""

import re
from collections.abc import Callable, Iterator

from msgspec import Struct

from hippod.guard import candidates, cues, layout, links, values
from hippod.guard.candidates import Candidate
from hippod.guard.finding import Certainty, Hit
from hippod.guard.links import Link
from hippod.guard.values import Strength
from hippod.guard.view import Span, View

_REACH = 140  # characters between a cue and its value: a long sentence
_CONTEXT = 40
_USER_NAME = r"[A-Za-z][\w.@+-]{1,40}"
_TELLING = re.compile(r"[\d!#$%&*?@^+§€]|[a-z][A-Z]|\w[-_.]\w+[-_.]\w")


class _Cue(Struct, frozen=True):
    key: str  # of its words in `guard.toml`
    kind: str
    rate: Callable[[str], Strength]
    needs: dict[Link, Strength]  # the least that will do for each link; other links never do
    pairs: bool = False  # whether `name / value` is worth reading after it


def _needs(*strengths: Strength) -> dict[Link, Strength]:
    """From the firmest link down."""
    return dict(zip(sorted(Link, reverse=True), strengths, strict=False))


_, _WORD, _WEAK, _FAIR, _GOOD, _PLAIN = Strength
_CUES = (
    _Cue(
        "password", "password", values.as_password, _needs(_WORD, _WORD, _FAIR, _GOOD, _PLAIN), True
    ),
    _Cue("pin", "pin", values.as_pin, _needs(_WEAK, _WEAK, _GOOD)),
    _Cue("token", "token", values.as_token, _needs(_WEAK, _WEAK, _FAIR, _PLAIN)),
    _Cue("key", "token", values.as_token, _needs(_FAIR, _FAIR, _PLAIN)),
    _Cue("secret", "password", values.as_password, _needs(_FAIR, _FAIR, _GOOD, _PLAIN)),
    _Cue("login", "password", values.as_password, _needs(_PLAIN, _PLAIN, _PLAIN, _PLAIN), True),
    _Cue("account", "bank-account", values.as_number, _needs(_GOOD, _GOOD, _GOOD)),
    _Cue("identity", "id-number", values.as_number, _needs(_GOOD, _GOOD, _GOOD)),
    _Cue("recovery", "recovery-phrase", values.as_recovery_phrase, _needs(*[_PLAIN] * 4)),
)


def find(view: View) -> Iterator[Hit]:
    for cue in _CUES:
        spans = cues.find(f"cues.{cue.key}", view.lower)
        for index, span in enumerate(spans):
            first, last = view.around(*span, _REACH)
            # Each stretch of text belongs to its nearest cues, which keeps the work linear.
            if index:
                first = max(first, spans[index - 1][1])
            if index + 2 < len(spans):
                last = min(last, spans[index + 2][0])
            yield from _Reading(view, cue, span).hits(first, last)


class _Reading:
    """The text around one cue word."""

    def __init__(self, view: View, cue: _Cue, span: Span) -> None:
        self._view = view
        self._cue = cue
        self._start, self._end = span

    def hits(self, first: int, last: int) -> Iterator[Hit]:
        if self._is_disowned():
            return
        following = list(self._following(last))
        yield from following
        if not following:
            yield from self._preceding(first)
            yield from self._below()

    def _is_disowned(self) -> bool:
        """A `public key` or a `page token` is no secret."""
        if self._cue.kind != "token":
            return False
        before = self._view.lower[max(0, self._start - _CONTEXT) : self._start]
        return bool(cues.pattern("links.harmless", "{}[ _-]?$").search(before))

    def _following(self, last: int) -> Iterator[Hit]:
        view, done = self._view, 0
        wordy = self._cue.needs[Link.ASSIGNED] is Strength.WORD or self._cue.key == "recovery"
        if not wordy and not _TELLING.search(view.plain, self._end, last + _CONTEXT):
            return
        for value in candidates.between(view.plain, self._end, last):
            if value.start >= done and (hit := self._after_cue(value)):
                done = hit.end
                yield hit

    def _after_cue(self, value: Candidate) -> Hit | None:
        text = self._view.plain[value.start : value.end]
        gap = self._view.lower[self._end : value.start]
        if self._cue.pairs and (hit := self._second_of_pair(value, text, gap)):
            return hit
        strength = self._cue.rate(text)
        if not strength or (not gap and self._continues_cue(text)):
            return None
        after = self._after(value.end)
        if self._cue.pairs and re.match(r"[`*\"']* / \S", after) and strength < Strength.PLAIN:
            return None  # the name of a pair
        link = links.forward(gap, after)
        wordy = strength is Strength.WORD or (" " in text and not text[0].isdigit())
        if (
            wordy
            and not value.quoted
            and not (links.is_direct(gap) and links.ends_statement(after))
        ):
            return None
        return self._hit(value, strength, link)

    def _continues_cue(self, text: str) -> bool:
        """In `password123` or `token_v2`, the cue is part of a longer word."""
        return self._view.plain[self._end - 1].isascii() and text[0].isascii()

    def _second_of_pair(self, value: Candidate, text: str, gap: str) -> Hit | None:
        """`admin / X`, `admin/X` and `admin:X`."""
        if joined := re.match(f"({_USER_NAME})[/:](?=[^/]+$)", text):
            value, name = Candidate(value.start + joined.end(), value.end), joined[1]
        elif spaced := re.search(f"({_USER_NAME})[`*\"']*(?: / |/)[`*\"']*$", gap[-60:]):
            name, gap = spaced[1], gap[: -len(spaced[0])]
        else:
            return None
        if not gap or links.forward(gap, "") < Link.NEAR:
            return None
        strength = self._cue.rate(self._view.plain[value.start : value.end])
        usual_name = "@" in name or name.lower() in cues.words("words.user_names")
        if strength >= (Strength.WORD if usual_name else Strength.FAIR):
            return Hit(self._cue.kind, value.start, value.end, Certainty.LIKELY)
        return None

    def _preceding(self, first: int) -> Iterator[Hit]:
        view = self._view
        if not _TELLING.search(view.plain, first, self._start) and self._cue.key != "password":
            return
        for value in candidates.between(view.plain, first, self._start - 1):
            strength = self._cue.rate(view.plain[value.start : value.end])
            cut_short = value.start == first > 0 and view.plain[first - 1] != "\n"
            if cut_short or value.end > self._start or strength + value.quoted < Strength.WEAK:
                continue
            before = view.lower[max(first, value.start - _CONTEXT) : value.start]
            gap = view.lower[value.end : self._start]
            link = links.backward(before, gap, self._after(self._end))
            spaced = " " in view.plain[value.start : value.end] and not value.quoted
            if not spaced and (hit := self._hit(value, strength, link)):
                yield hit

    def _below(self) -> Iterator[Hit]:
        for value, link in layout.below(self._view, self._start, self._end):
            strength = self._cue.rate(self._view.plain[value.start : value.end])
            if hit := self._hit(value, strength, link):
                yield hit

    def _after(self, position: int) -> str:
        return self._view.lower[position : self._view.around(position, position, _CONTEXT)[1]]

    def _hit(self, value: Candidate, strength: Strength, link: Link) -> Hit | None:
        needed = self._cue.needs.get(link)
        marked = value.quoted and link is Link.BESIDE and strength >= Strength.WORD
        if needed is None or strength + marked < needed:
            return None
        sure = link is Link.ASSIGNED and strength >= Strength.GOOD
        certainty = Certainty.CERTAIN if sure else Certainty.LIKELY
        return Hit(self._cue.kind, value.start, value.end, certainty)
