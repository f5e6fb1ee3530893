"""Find passwords, PINs and other secrets that have no format of their own.

Sentence templates miss most of what people write. So each value near a cue word is rated twice: how
much it looks like a secret (`values`), and how firmly the words between tie it to the cue (`ties`).
The looser the tie, the more the value must look the part. With no cue at all, a value has to be
built the way people make passwords up.
"""

import re
import string
from collections.abc import Callable, Iterator

from msgspec import Struct

from hippod.guard import candidates, cues, ties, values
from hippod.guard.candidates import Candidate
from hippod.guard.finding import Certainty, Sighting
from hippod.guard.ties import Tie
from hippod.guard.values import Strength
from hippod.guard.view import Span, View, byte_classes

# Signs: what a value of each sort has and an ordinary word lacks. Each begins with one class of
# characters, which lets `re` skip ahead.
_ANY = re.compile(r"\S")
_MIXED = re.compile(
    r"[\d!#$%&@^+§€A-Z._-](?:(?<=[A-Za-z][\d!#$%&@^+§€])|(?<=[a-z][A-Z])|(?<=\d)(?:[A-Za-z]|\d{5})"
    r"|(?<=[A-Za-z][-_.])(?:\d|[A-Za-z]++[-_.]\w))"
)
_DIGITS = re.compile(
    r"\d(?<!\d.)(?!\d{3}-\d\d-\d\d\b)(?:\d\d|\d?[ -]\d|\d?[A-Za-z]|(?<=[A-Za-z].))"
)
_KEYED = re.compile(r"\d(?<!\d.)(?!\d{3}-\d\d-\d\d\b)(?:\d\d|\d?[ -]\d)")
_GENERATED = re.compile(r"[\dA-Z](?:(?<=[A-Za-z]\d)|(?<=\d)[A-Za-z]|(?<=[a-z][A-Z])[a-z]?[A-Z])")

_, _WORD, _WEAK, _FAIR, _GOOD, _PLAIN = Strength

_REACH = 140  # characters between a cue and its value: a long sentence
_CONTEXT = 40  # characters on either side that can change what a word means
_PAIR = r"([A-Za-z][\w.@+-]{1,40})[/:](?=[^/]+$)"
_PAIR_START = r"""(?<![\w.@+-])([a-z][\w.@+-]{1,40}+)[`*"']*+ ?/ ?[`*"']*$"""

_SHORTEST, _LONGEST = 7, 36
_HINT_REACH = 120
_LETTERS = string.ascii_lowercase + "".join(map(chr, range(0xDF, 0x100)))
_CLASSES = byte_classes({"0": string.digits + "!#$%&@", "a": _LETTERS, "-": "_-.*^+/\\"})
# Rules out most words in one step: paths, files, block IDs, tickets, hashes, slugs, exclamations.
_COMMONPLACE = re.compile(
    r"[*_]*+(?:[^ ]*?(?:[/\\]|#\^|\.[a-z]{1,5}\b|\d\.\d|\d{4}-\d\d)|(?:[A-Z\d_#-]++|[a-f\d-]++"
    r"|\^[\w-]++|h-[a-z\d]{8}"
    r"|(?:[a-z]++[-_])++v?\d++|[A-Za-z]++!++)[.*]*+$)"
)
_WELL_FORMED = r"(?!.*\.\$)[^\W_][\w!#$%&@*?^+.-]{6,31}"
_MIXED_UP = r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)|(?=.*\d)(?=.*[a-z]{4}).*[a-z\d][!#$%&@]"
# Exclamations, issue and line references, spreadsheet cells, pinned versions, escapes, templates,
# and two names joined by an ampersand.
_HARMLESS = (
    r"[A-Za-z_-]+\d{0,2}[A-Za-z]?[!?]+|[\w-]+%|[A-Za-z][A-Za-z_-]*\d?#[A-Za-z_-]*\d*(?:-L?\d+)?|\w+![A-Z$]{1,4}\d+"
    r"|[\w-]+@(?:[vk]?\d{1,3}x?|[a-z][a-z\d-]{2,}|[\da-f]{7,})|.*%[\dA-F]{2}.*|[\w-]+\$[A-Z_]+\d?"
    r"|.*[A-Z]&[A-Z].*|[A-Za-z]+\$\d|.*[CF]#.*|[\w-]+#[a-z\d]+(?:-[a-z\d]+)+|[a-z\d.-]+#[\w-]+"
)
# Before a slash, a user's name announces a password. A product's name announces another product.
_ALTERNATIVE = r"(?<![\w.@-])(?:(?<=`)|(?=[\w.-]*[A-Z]))[\w.-]*\d[\w.-]*\W? / \W?$"


class CueSort(Struct, frozen=True):
    """Says what one sort of cue word asks of a value before that counts as a secret."""

    kind: str
    rate: Callable[[str], Strength]
    sign: re.Pattern[str]
    needs: tuple[Strength, ...]  # the least that will do for each tie, from the firmest down
    typed: Strength | None = None  # the least for a value that is said to be entered
    opens: bool = False  # whether talk of opening ties a value to it
    pairs: bool = False  # whether `name / value` is worth reading after it
    sentences: bool = False  # whether unquoted words in a row can be its value, grammar and all
    adjacent: bool = False  # whether only what follows at once can be its value
    ambiguous: bool = False  # whether a word before it can make it harmless: `public key`

    def may_accept(self, strength: int) -> bool:
        """Tell whether any tie would do for this strength. Judging the tie takes much longer."""
        return self.accepts(strength, Tie.ASSIGNED) or strength >= (self.typed or _PLAIN + 1)

    def accepts(self, strength: int, tie: Tie) -> bool:
        """Tell whether a value of this strength counts when it is tied so firmly."""
        rank = Tie.ASSIGNED - tie
        return rank < len(self.needs) and strength >= self.needs[rank]


# By the name of their list under `[cues]` in `guard.toml`.
_SORTS = {
    "pin": CueSort(
        "pin", values.as_pin, _DIGITS, (_WEAK, _WEAK, _WEAK, _GOOD), _WEAK, ambiguous=True
    ),
    "password": CueSort(
        "password",
        values.as_password,
        _ANY,
        (_WORD, _WORD, _WEAK, _FAIR, _PLAIN),
        _FAIR,
        pairs=True,
    ),
    "phrase": CueSort("password", values.as_sentence, _ANY, (_GOOD,) * 5, sentences=True),
    "lock": CueSort("pin", values.as_code, _KEYED, (_GOOD,) * 3, _WEAK, opens=True, ambiguous=True),
    "token": CueSort(
        "token", values.as_token, _GENERATED, (_WEAK, _WEAK, _FAIR, _PLAIN), ambiguous=True
    ),
    "key": CueSort("token", values.as_token, _GENERATED, (_FAIR, _FAIR, _PLAIN), ambiguous=True),
    "secret": CueSort(
        "password", values.as_made_up, _MIXED, (_FAIR, _FAIR, _GOOD, _PLAIN), _FAIR, ambiguous=True
    ),
    "login": CueSort("password", values.as_made_up, _MIXED, (_PLAIN,) * 4, _FAIR, pairs=True),
    "entry": CueSort("password", values.as_password, _ANY, (), adjacent=True),
    "code": CueSort("pin", values.as_code, _KEYED, (_GOOD,) * 2, _GOOD, ambiguous=True),
    "account": CueSort("bank-account", values.as_number, _DIGITS, (_GOOD,) * 3),
    "identity": CueSort("id-number", values.as_number, _DIGITS, (_GOOD,) * 3),
    "recovery": CueSort("recovery-phrase", values.as_seed, _ANY, (_PLAIN,) * 4, sentences=True),
}


class _Vicinity:
    """Searches the text around one cue word for its value."""

    def __init__(self, view: View, sort: CueSort, span: Span) -> None:
        self._view = view
        self._sort = sort
        self._start, self._end = span

    def sightings(self, first: int, last: int) -> list[Sighting]:
        """Return the cue's secrets between two offsets, or else those below its line."""
        if self._sort.adjacent:
            return list(self._entered(last))
        if self._sort.sign.search(self._view.plain, first, last + _CONTEXT) or self._sort.pairs:
            found = list(self._following(last)) or [*self._preceding(first), *self._below()]
        else:
            found = list(self._below())
        return [] if found and self._is_harmless() else found

    def _is_harmless(self) -> bool:
        """Tell whether the cue announces no secret after all: `public key`, `sent the pw to X`."""
        before = self._before(self._start)
        if self._sort.ambiguous:
            return ties.is_harmless(before, names_token=self._sort is _SORTS["token"])
        return ties.is_handed_over(before, self._after(self._end))

    def _entered(self, last: int) -> Iterator[Sighting]:
        """Yield what stands right after `unlocks with`: plain words too, if nothing follows."""
        for value in candidates.between(self._view.plain, self._end, min(last, self._end + 3)):
            text, strength = self._text(value), self._rate(value)
            word = ties.is_long_word(text)
            fits = strength >= Strength.FAIR or (strength and (word or " " in text))
            if values.is_product(text):
                continue
            if fits and (value.quoted or self._ends_statement(value)):
                yield Sighting(self._sort.kind, value.start, value.end, Certainty.LIKELY)
                return

    def _following(self, last: int) -> Iterator[Sighting]:
        text, done = self._view.plain, 0
        paired = self._sort.pairs and "/" in text[self._end : last]
        sign = None if paired else self._sort.sign
        for value in candidates.between(text, self._end, last, sign):
            if value.start >= done and (sighting := self._after_cue(value)):
                done = sighting.end
                yield sighting

    def _after_cue(self, value: Candidate) -> Sighting | None:
        text, gap = self._text(value), self._view.lower[self._end : value.start]
        if not gap and self._view.plain[self._end - 1].isascii():
            return None  # `password123`: the cue is part of a longer word
        if self._sort.pairs and (sighting := self._second_of_pair(value, gap)):
            return sighting
        after = self._after(value.end)
        if self._is_words(value):
            return self._as_words(value, gap, after)
        strength = self._worth(value)
        first_of_pair = self._sort.pairs and re.match(r"""[`*"']* / \S""", after)
        if not strength or (first_of_pair and (strength < Strength.PLAIN or "@" in text)):
            return None
        return self._sighting(value, strength, ties.forward(gap, after))

    def _as_words(self, value: Candidate, gap: str, after: str) -> Sighting | None:
        strength = self._worth(value)
        if not strength or (self._sort.pairs and after.startswith(" / ")):
            return None
        tie = ties.for_plain_words(self._text(value), self._before(self._start), gap, after)
        return self._sighting(value, strength, tie) if tie else None

    def _second_of_pair(self, value: Candidate, gap: str) -> Sighting | None:
        """Find the X of `admin / X`, `admin/X` and `admin:X`."""
        if pair := re.match(_PAIR, self._text(value)):
            value = Candidate(value.start + pair.end(), value.end)
        elif "/" in gap[-_CONTEXT:] and (pair := re.search(_PAIR_START, gap)):
            gap = gap[: pair.start()]
        if not pair or not gap or ties.forward(gap, "") < Tie.NEAR:
            return None
        usual_name = "@" in pair[1] or pair[1].lower() in cues.words("words.user_names")
        # With spaces, the slash is no path's; with nothing after it, no choice of two.
        spaced = self._before(value.start).endswith(" / ") and ties.is_long_word(self._text(value))
        last = spaced and ties.is_direct(gap) and self._ends_statement(value)
        if self._rate(value) < (Strength.WORD if usual_name or last else Strength.FAIR):
            return None
        return Sighting(self._sort.kind, value.start, value.end, Certainty.LIKELY)

    def _preceding(self, first: int) -> Iterator[Sighting]:
        view = self._view
        for value in candidates.between(view.plain, first, self._start - 1, self._sort.sign):
            cut_short = value.start == first > 0 and view.plain[first - 1] != "\n"
            gap = view.lower[value.end : self._start]
            if cut_short or value.end > self._start:
                continue
            if self._is_words(value) and not ties.is_used_as(gap):
                continue
            strength, after = self._worth(value), self._after(self._end)
            if strength and not (strength <= Strength.WEAK and ties.starts_compound(after)):
                tie = ties.backward(self._before(value.start), gap, after)
                if sighting := self._sighting(value, strength, tie):
                    yield sighting

    def _below(self) -> Iterator[Sighting]:
        for value, tie in candidates.below(self._view, self._start, self._end, self._worth):
            if sighting := self._sighting(value, self._rate(value), tie):
                yield sighting

    def _sighting(self, value: Candidate, strength: Strength, tie: Tie) -> Sighting | None:
        """Return a sighting if the value is strong enough for its tie."""
        if tie < Tie.TOLD and self._is_in_code() and not self._touches(value):
            tie = min(tie, Tie.FAINT)
        if self._names_product(value, strength, tie):
            return None
        set_off = bool(strength) and value.quoted and self._counts_in_quotes(value, tie)
        if not (self._sort.accepts(strength + set_off, tie) or self._is_used(value, strength)):
            return None
        sure = tie is Tie.ASSIGNED and strength >= Strength.GOOD
        end = candidates.whole(self._view.plain, value)
        return Sighting(self._sort.kind, value.start, end, Certainty.of(sure))

    def _names_product(self, value: Candidate, strength: Strength, tie: Tie) -> bool:
        """Tell whether a value such as `SpringBoot3` is tied too loosely to be a secret."""
        text = self._text(value)
        if values.is_versioned(text) and self._is_about_software(value, tie):
            return True
        if not (values.is_product(text) or values.may_be_product(text)):
            return False
        if ties.is_topic(self._after(self._end)):
            return True
        if self._sort.kind == "token":  # a unit of text as often as a secret
            return tie < Tie.ASSIGNED or not self._ends_statement(value)
        firm = tie >= Tie.BESIDE or self._sort.accepts(Strength.FAIR, tie)
        return not (firm or self._is_used(value, strength))

    def _is_about_software(self, value: Candidate, tie: Tie) -> bool:
        """Tell whether the cue names a part of a program, and nothing gives the value to it."""
        if tie < Tie.BESIDE and ties.is_topic(self._after(self._end)):
            return True
        if not ties.is_software(self._after(self._start)) or tie is Tie.ASSIGNED:
            return False
        if value.start < self._end:
            return tie < Tie.TOLD
        gap = self._view.lower[self._end : value.start]
        return not ties.gives_to_software(self._before(self._start), gap, self._after(value.end))

    def _ends_statement(self, value: Candidate) -> bool:
        return ties.ends_statement(self._after(value.end))

    def _is_in_code(self) -> bool:
        """Tell whether the cue is in a name from code, such as `reset_password_form`."""
        before, after = self._before(self._start), self._after(self._end)
        joined = re.search(r"[a-z\d]_$", before) or re.match(r"_[a-z]", after)
        spanned = before.endswith("`") and after.startswith("`")
        return bool(joined or spanned or self._view.plain[self._start] == "_")

    def _touches(self, value: Candidate) -> bool:
        return value.start > self._end and not self._view.plain[self._end : value.start].strip(
            " `\"'("
        )

    def _counts_in_quotes(self, value: Candidate, tie: Tie) -> bool:
        return tie is Tie.BESIDE or (tie is Tie.NEAR and values.is_glued(self._text(value)))

    def _is_used(self, value: Candidate, strength: Strength) -> bool:
        """Tell whether the line tells of getting in with the value, instead of naming it."""
        needed = self._sort.typed
        if (
            needed is None
            or strength + value.quoted < needed
            or ties.is_topic(self._after(self._end))
        ):
            return False
        before, after = self._before(value.start), self._after(value.end)
        if self._sort.opens and strength >= Strength.GOOD:
            line = self._view.lower[slice(*self._view.around(self._start, self._end, _REACH))]
            if ties.tells_of_opening(line, before, after):
                return True
        return ties.is_typed(before, after)

    def _worth(self, value: Candidate) -> Strength:
        """Rate a value, and as nothing if no tie could make it count."""
        strength = self._rate(value)
        return strength if self._sort.may_accept(strength + value.quoted) else Strength.NONE

    def _rate(self, value: Candidate) -> Strength:
        text = self._text(value)
        if not (value.quoted or self._sort.sentences) and values.is_remark(text):
            return Strength.NONE
        return self._sort.rate(text)

    def _is_words(self, value: Candidate) -> bool:
        return not value.quoted and ties.are_plain(self._text(value))

    def _text(self, value: Candidate) -> str:
        return self._view.plain[value.start : value.end]

    def _before(self, position: int) -> str:
        return self._view.lower[self._view.around(position, position, _CONTEXT)[0] : position]

    def _after(self, position: int) -> str:
        return self._view.lower[position : self._view.around(position, position, _CONTEXT)[1]]


def find_announced(view: View, found: cues.Places) -> Iterator[Sighting]:
    """Yield the secrets that a cue word nearby gives away."""
    for name in filter(found.__contains__, _SORTS):
        sort, spans = _SORTS[name], found[name]
        for index, span in enumerate(spans):
            first, last = view.around(*span, _REACH)
            # No stretch of text is read for more than a few cues, however many crowd a line.
            if index:
                first = max(first, spans[index - 1][1])
            if index + 2 < len(spans):
                last = min(last, spans[index + 2][0])
            yield from _Vicinity(view, sort, span).sightings(first, last)


def find_unannounced(view: View) -> Iterator[Sighting]:
    """Yield the passwords that no cue word announces, found by how people make them up.

    The search starts from the value, so the list of words that hint at a login can be long.
    """
    # A digit or symbol after a letter, or after two letters and a hyphen.
    classes, end = view.narrow.translate(_CLASSES).replace(b"aa-0", b"aaa0") + b" ", 0
    while mark := classes.find(b"a0", end) + 1:
        start, end = classes.rfind(b" ", 0, mark) + 1, classes.find(b" ", mark)
        if _SHORTEST <= end - start <= _LONGEST and not _COMMONPLACE.match(view.plain, start, end):
            for value in candidates.between(view.plain, start, mark):
                if _is_password(view, value):
                    yield Sighting("password", value.start, value.end, Certainty.LIKELY)


def _is_password(view: View, value: Candidate) -> bool:
    text = view.plain[value.start : value.end]
    if not re.fullmatch(_WELL_FORMED, text):
        return False
    evident = _speaks_for_itself(text)
    if not evident and (not values.is_invented(text) or values.is_product(text)):
        return False
    first, last = view.around(value.start, value.end, _CONTEXT)
    before, after = view.lower[first : value.start], view.lower[value.end : last]
    if re.search(r"[\w/.]$", before[-1:], re.ASCII):  # the end of something longer
        return False
    if evident:
        return ties.backward(before, after, "") > Tie.NONE
    if values.as_password(text) < Strength.GOOD:
        return False
    if re.search(_ALTERNATIVE, view.plain[first : value.start]):
        before = before.rpartition("/")[0] + "or "
    first, last = view.around(value.start, value.end, _HINT_REACH)
    rest = f"{view.lower[first : value.start]} {view.lower[value.end : last]}"
    if values.is_versioned(text):
        hinted = ties.hands_over(before, after, rest)
    elif values.may_be_product(text):
        given = ties.is_offered(before, after) or ties.is_typed(before, after)
        hinted = given and ties.tells_of_access(rest)
    else:
        hinted = ties.tells_of_access(rest) or ties.is_offered(before, after)
    return hinted and ties.stands_free(before, after)


def _speaks_for_itself(text: str) -> bool:
    """Tell whether letters, digits and symbols are mixed as only passwords mix them."""
    if values.is_respelt(text):
        return values.as_password(text) >= Strength.GOOD
    return bool(
        re.search("[!#$%&@]", text)
        and re.match(_MIXED_UP, text)
        and not re.fullmatch(_HARMLESS, text)
        and values.as_password(text) is Strength.PLAIN
    )
