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
_WORDS = re.compile(r"[^\W\d_][a-zß-ÿ]{0,14}(?: .*)?|[A-Z]+")
# What a value of each sort has, and an ordinary word lacks.
_ANY = re.compile(r"\S")
_MIXED = re.compile(
    r"[\d!#$%&*?@^+§€A-Z._-](?:(?<=[A-Za-z][\d!#$%&@^+§€])|(?<=[a-z][A-Z])|(?<=\d)(?:[A-Za-z]|\d{5})"
    r"|(?<=[A-Za-z][-_.*])(?:\d|[A-Za-z]++[-_.]\w))"
)
_DIGITS = re.compile(
    r"\d(?<!\d.)(?!\d{3}-\d\d-\d\d\b)(?:\d\d|\d?[ -]\d|\d?[A-Za-z]|(?<=[A-Za-z].))"
)
_GENERATED = re.compile(r"[\dA-Z](?:(?<=[A-Za-z]\d)|(?<=\d)[A-Za-z]|(?<=[a-z][A-Z])[a-z]?[A-Z])")


class _Cue(Struct, frozen=True):
    key: str  # of its words in `guard.toml`
    kind: str
    rate: Callable[[str], Strength]
    sign: re.Pattern[str]
    needs: tuple[Strength, ...]  # the least that will do for each link, from the firmest down
    typed: Strength | None = None  # the least for a value that is said to be entered
    pairs: bool = False  # whether `name / value` is worth reading after it


_, _WORD, _WEAK, _FAIR, _GOOD, _PLAIN = Strength
_PASSWORD_NEEDS = (_WORD, _WORD, _FAIR, _GOOD, _PLAIN)
_CUES = (
    _Cue("password", "password", values.as_password, _ANY, _PASSWORD_NEEDS, _FAIR, pairs=True),
    _Cue("phrase", "password", values.as_sentence, _ANY, (_GOOD,) * 5),
    _Cue("pin", "pin", values.as_pin, _DIGITS, (_WEAK, _WEAK, _GOOD), _WEAK),
    _Cue("lock", "pin", values.as_code, _DIGITS, (_GOOD, _WEAK), _WEAK),
    _Cue("token", "token", values.as_token, _GENERATED, (_WEAK, _WEAK, _FAIR, _PLAIN)),
    _Cue("key", "token", values.as_token, _GENERATED, (_FAIR, _FAIR, _PLAIN)),
    _Cue("secret", "password", values.as_password, _MIXED, (_FAIR, _FAIR, _GOOD, _PLAIN), _FAIR),
    _Cue("login", "password", values.as_password, _MIXED, (_PLAIN,) * 4, _FAIR, pairs=True),
    _Cue("account", "bank-account", values.as_number, _DIGITS, (_GOOD,) * 3),
    _Cue("identity", "id-number", values.as_number, _DIGITS, (_GOOD,) * 3),
    _Cue("recovery", "recovery-phrase", values.as_seed, _ANY, (_PLAIN,) * 4),
)


def find(view: View) -> Iterator[Hit]:
    found = cues.find(view)
    for cue in _CUES:
        spans = found.get(cue.key, [])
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

    def hits(self, first: int, last: int) -> list[Hit]:
        found = list(self._following(last)) or [*self._preceding(first), *self._below()]
        return [] if found and self._is_disowned() else found

    def _is_disowned(self) -> bool:
        """A `public key` or a `page token` is no secret."""
        if self._cue.kind not in ("token", "pin"):
            return False
        before = self._view.lower[max(0, self._start - _CONTEXT) : self._start]
        return bool(cues.pattern("links.harmless", "{}[ _-]?$").search(before))

    def _following(self, last: int) -> Iterator[Hit]:
        done = 0
        paired = self._cue.pairs and " / " in self._view.plain[self._end : last]
        sign = None if paired else self._cue.sign
        for value in candidates.between(self._view.plain, self._end, last, sign):
            if value.start >= done and (hit := self._after_cue(value)):
                done = hit.end
                yield hit

    def _after_cue(self, value: Candidate) -> Hit | None:
        text = self._view.plain[value.start : value.end]
        gap = self._view.lower[self._end : value.start]
        if self._cue.pairs and (hit := self._second_of_pair(value, text, gap)):
            return hit
        if not gap and self._continues_cue(text):
            return None
        after = self._after(value.end)
        wordy = not value.quoted and _WORDS.fullmatch(text)
        if wordy and not (links.ends_statement(after) and links.is_direct(gap)):
            return None
        strength = self._rate(value)
        names_pair = self._cue.pairs and re.match(r"[`*\"']* / \S", after)
        if not strength or (names_pair and strength < Strength.PLAIN):
            return None
        return self._hit(value, strength, links.forward(gap, after))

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
        strength = self._rate(value)
        usual_name = "@" in name or name.lower() in cues.words("words.user_names")
        if strength >= (Strength.WORD if usual_name else Strength.FAIR):
            return Hit(self._cue.kind, value.start, value.end, Certainty.LIKELY)
        return None

    def _preceding(self, first: int) -> Iterator[Hit]:
        view = self._view
        for value in candidates.between(view.plain, first, self._start - 1, self._cue.sign):
            if not value.quoted and _WORDS.fullmatch(view.plain, value.start, value.end):
                continue
            strength = self._rate(value)
            cut_short = value.start == first > 0 and view.plain[first - 1] != "\n"
            if cut_short or value.end > self._start or not strength:
                continue
            before = view.lower[max(first, value.start - _CONTEXT) : value.start]
            gap = view.lower[value.end : self._start]
            link = links.backward(before, gap, self._after(self._end))
            if hit := self._hit(value, strength, link):
                yield hit

    def _below(self) -> Iterator[Hit]:
        for value, link in layout.below(self._view, self._start, self._end):
            strength = self._rate(value)
            if hit := self._hit(value, strength, link):
                yield hit

    def _rate(self, value: Candidate) -> Strength:
        text = self._view.plain[value.start : value.end]
        if (
            self._cue.rate in (values.as_password, values.as_pin)
            and not value.quoted
            and values.is_remark(text)
        ):
            return Strength.NONE
        return self._cue.rate(text)

    def _after(self, position: int) -> str:
        return self._view.lower[position : self._view.around(position, position, _CONTEXT)[1]]

    def _hit(self, value: Candidate, strength: Strength, link: Link) -> Hit | None:
        needs, rank = self._cue.needs, Link.ASSIGNED - link
        marked = value.quoted and link is Link.BESIDE and strength >= Strength.WORD
        tied = rank < len(needs) and strength + marked >= needs[rank]
        if not tied and not self._is_typed(value, strength, link):
            return None
        sure = link is Link.ASSIGNED and strength >= Strength.GOOD
        certainty = Certainty.CERTAIN if sure else Certainty.LIKELY
        return Hit(self._cue.kind, value.start, value.end, certainty)

    def _is_typed(self, value: Candidate, strength: Strength, link: Link) -> bool:
        needed = self._cue.typed
        if needed is None or strength < needed:
            return False
        if link is Link.FAINT and links.is_topic(self._after(self._end)):
            return False
        first = self._view.around(value.start, value.start, _CONTEXT)[0]
        if self._cue.key == "lock" and strength >= Strength.GOOD:
            line = self._view.lower[slice(*self._view.around(self._start, self._end, _REACH))]
            if links.tells_of_opening(
                line, self._view.lower[first : value.start], self._after(value.end)
            ):
                return True
        return links.is_typed(self._view.lower[first : value.start], self._after(value.end))
