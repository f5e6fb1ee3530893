"""Read the user's do-not-record list, and match text against it.

An item of the list is a term, a list of terms, a sentence, the name of a topic, or a `/pattern/`.
`never.toml` has the words with which a sentence is reduced to its terms, and `topics.toml` the
words that a topic bars.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache

import msgspec
from msgspec import Struct

from hippod.guard import cues, user_patterns
from hippod.guard.sieves import LiteralSieve
from hippod.guard.user_patterns import PatternError, UserPattern
from hippod.guard.view import Span, View, spelling, words_of
from hippod.lang import packs
from hippod.lang.phrases import LATIN, phrases, split_list
from hippod.lang.text import bare, regex
from hippod.markdown.entries import LEVEL

_BETWEEN_WORDS = r"[\s_*`~=\[\]./+-]{0,12}+"
_WITHIN_WORDS = r"[*`~]{0,4}+"
_INFLECTION = r"(?:s|es|e|n|en|er|em|ed|d|ing)?"
# How many letters a term needs before it may take each liberty. "Ann" must not bar "annual".
_INFLECTED_FROM = 5
_PREFIX_FROM = 6
_INFIX_FROM = 9
_ANCHOR_CHARS = 12
_EXCEPTION_REACH = 30
# A sum of money within a few letters: with a currency, or in thousands.
_AMOUNT = (
    r"[^\d\n.,;]{0,14}?(?:[$€£¥] ?\d|\d{1,3}[.,]\d{3}(?![.,]?\d)(?! (?!a |per |im )[a-z])"
    r"|\d[\d.,]{0,9} ?(?:[$€£万千块元]|(?:k|grand|euros?|eur|dollars|usd|pounds)(?![a-z])))"
)

_TOPIC = "never"
_LONGEST_RULE = 2_000
_DATE = r"\d{4}-\d\d-\d\d|\d\d?\.\d\d?\.\d{4}"
_PROVENANCE = (
    rf"\s\^[\w-]+$|\s?[(（\[][^()（）\[\]]{{0,80}}(?:{_DATE}|{LEVEL})[^()（）\[\]]{{0,80}}[)）\]]\]?"
    r"|<!--.*?-->"
)
_QUOTED = (
    r'`([^`]+)`|"([^"]+)"|[„“]([^“”]+)[“”]|[「『«《‘]([^」』»》’]+)[」』»》’]'
    r"|(?<!\w)'([^']+)'(?!\w)"
)
_LINK = r"\[\[(?:[^\[\]|]*/)?([^\[\]|#]+)[^\[\]]*\]\]"
_PART_END = r"[,;:、。()!?|—–]|(?<=\w{4})\.\s|\.$|\s[-/&+]\s|(?<=[^\W\d])/(?=[^\W\d]+(?:$|[\s,/]))"

_INLINE_MARKUP = "*`~"


class BarredTerm(Struct, frozen=True):
    """Matches one word or phrase of the list.

    `words` are folded, and `*` stands for any letters.
    """

    words: tuple[str, ...]
    exact: bool = False  # only inflected, never as part of a longer word
    unless: tuple[str, ...] = ()  # phrases in which it means something else
    before_amount: bool = False  # it counts only before a sum of money

    @property
    def anchor(self) -> str:
        """Return letters that every match contains."""
        runs: list[str] = re.findall(r"[a-z\dß-ÿ]+|[^\Wa-z\dß-ÿ_]+", " ".join(self.words))
        return max(runs, key=len, default="")[:_ANCHOR_CHARS]

    def spans(self, folded: str) -> list[Span]:
        """Return where the term stands in `View.folded`, in any form that counts."""
        matches = _pattern(self.words, self.exact).finditer(folded)
        if self.before_amount:
            matches = (match for match in matches if regex(_AMOUNT).match(folded, match.end()))
        return [match.span() for match in matches if not self._is_excepted(folded, *match.span())]

    def _is_excepted(self, folded: str, start: int, end: int) -> bool:
        first = max(0, start - _EXCEPTION_REACH)
        near = re.sub("[_-]", " ", folded[first : end + _EXCEPTION_REACH])
        offset = start - first
        return any(
            near.find(other, max(0, offset - len(other) + 1), offset + len(other)) >= 0
            for other in self.unless
        )


_Combination = tuple[BarredTerm, ...]


class _BarredTopic(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Says which words a topic such as "health" bars, as one table of `topics.toml` does."""

    names: str  # each of these is a list with commas between
    words: str
    unless: str = ""
    before_amounts: str = ""
    includes: tuple[str, ...] = ()


class NeverList:
    """Matches text against the do-not-record list, given the items under the profile's heading.

    `problems` names the rules that are not enforced as written, by number and without a quote.
    """

    def __init__(self, rules: Sequence[str] = ()) -> None:
        self.problems: list[str] = []
        self._patterns: list[UserPattern] = []
        # Each combination bars a line that holds all of its terms; most have just one.
        self._combinations: dict[_Combination, None] = {}
        for number, rule in enumerate(rules, 1):
            sources, rest = user_patterns.split(without_provenance(rule))
            self._combinations.update(dict.fromkeys(_combinations(rest)))
            for source in sources:
                self._add_pattern(source, number)

    def __bool__(self) -> bool:
        return bool(self._combinations or self._patterns)

    def matches(self, text: str) -> bool:
        """Tell whether the list bars a text."""
        return bool(self) and bool(self.spans(View(text)))

    def spans(self, view: View) -> list[Span]:
        """Return the matches, as offsets into `view.plain`, in no particular order."""
        if not self:
            return []
        squeezed = view.folded.replace("ß", "ss")
        for character in _INLINE_MARKUP:
            squeezed = squeezed.replace(character, "")
        present = self._sieve.present(squeezed)
        return [
            *(span for terms in present for span in _on_one_line(view, terms)),
            *(span for pattern in self._patterns for span in pattern.spans(view)),
        ]

    @cached_property
    def _sieve(self) -> LiteralSieve[_Combination]:
        return LiteralSieve((terms[0].anchor, terms) for terms in self._combinations)

    def _add_pattern(self, source: str, number: int) -> None:
        try:
            pattern = UserPattern(source)
        except PatternError as refusal:
            self.problems.append(
                f"The pattern in rule {number} of the do-not-record list is not in force: "
                f"{refusal}. Simplify it, or list the terms themselves."
            )
            return
        self._patterns.append(pattern)
        if pattern.is_widened:
            self.problems.append(
                f"The pattern in rule {number} of the do-not-record list bars more than it says: "
                "its lookahead or lookbehind is left out. Write it without one."
            )


def without_provenance(rule: str) -> str:
    """Return a rule without the level, date, source and block ID that follow entries."""
    first, *rest = re.sub(_PROVENANCE, "", rule[:_LONGEST_RULE]).split(" · ")
    kept = [part for part in rest if not re.search(rf"{_DATE}|^{LEVEL}|\[\[|[:：]", part)]
    return ", ".join([first, *kept]).strip()


def _term(text: str, exact: bool = False, unless: tuple[str, ...] = ()) -> BarredTerm:
    return BarredTerm(tuple(words_of(text)), exact, unless)


@lru_cache(maxsize=2_048)
def _pattern(words: tuple[str, ...], exact: bool) -> re.Pattern[str]:
    text = " ".join(words)
    stem = text.strip("* ")
    first, *others = (_spelled(piece) for piece in re.split(r"\*+", stem))
    # Atomic, so that several stars cannot multiply the work.
    body = first + "".join(f"(?>[^\\n]{{0,40}}?{piece})" for piece in others)
    return re.compile(_start(text, exact) + body + _end(text, exact))


def _spelled(piece: str) -> str:
    return spelling(piece.split(), _BETWEEN_WORDS, _WITHIN_WORDS)


def _start(text: str, exact: bool) -> str:
    """Return the pattern for what may stand before a term. A long one may end a compound."""
    if text[0].isdigit():
        return r"(?<!\d)"
    inside = not exact and len(text.split()[0]) >= _INFIX_FROM
    return f"(?<!{LATIN})" if re.match(LATIN, text) and not inside else ""


def _end(text: str, exact: bool) -> str:
    """Return the pattern for what may follow a term. The longer it is, the more may."""
    length = len(text.split()[-1])
    if text[-1].isdigit():
        return r"(?!\d)"
    if text[-1] == "*":
        return r"[a-z\dß-ÿ]{0,40}"
    if not re.match(LATIN, text[-1]):
        return ""
    if length < _INFLECTED_FROM:
        return f"s?(?!{LATIN})"
    if exact:
        return f"{_INFLECTION}(?!{LATIN})"
    if length < _PREFIX_FROM:  # a long rest is the second half of a compound
        return f"(?:{LATIN}{{6,40}}|{_INFLECTION}(?!{LATIN}))"
    return f"{LATIN}{{0,40}}"


def _combinations(rule: str) -> Iterator[_Combination]:
    """Yield what a rule bars. A combination matches a line that holds all of its terms."""
    text = re.sub(_LINK, r'"\1"', re.sub(r"\*\*|__|~~|==", "", View(rule).plain))
    if _is("placeholders", bare(text)):
        return
    for quoted in re.finditer(_QUOTED, text):
        yield from _literal(quoted[quoted.lastindex or 0])
    unquoted = View(re.sub(_QUOTED, ",", text)).folded
    for part in re.split(_PART_END, _without_remarks(unquoted)):
        yield from _part(part)


def _literal(text: str) -> Iterator[_Combination]:
    """Yield what a quoted text bars: a topic of that name, or else the text as it stands."""
    if re.search(r"[^\W_]", text):
        yield from _topics_named(text.lower()) or [(_term(text),)]


def _part(part: str) -> Iterator[_Combination]:
    """Yield what one clause of a rule bars, which may list several subjects."""
    subjects = [_subject(piece) for piece in _split("and", part)]
    wanted = [subject for subject in subjects if subject and not _is_covered(subject)]
    # A Chinese name may hold the character for "and", which leaves half a name on one side.
    if any(len(subject) == 1 for subject in subjects):
        wanted = [_subject(part)]
    for subject in wanted:
        yield from _subject_combinations(subject)


def _subject_combinations(subject: str) -> Iterator[_Combination]:
    """Yield a subject's topic, or else its words in a row, in any order, and as a bare name."""
    if topics := _topics_named(subject):
        yield from topics
        return
    yield (_term(subject),)
    if "*" in subject:
        return
    pieces = [piece for piece in " ".join(_split("fillers", subject)).split() if len(piece) > 1]
    if len(pieces) > 1 and (pieces != subject.split() or len(pieces) > 2):
        yield tuple(_term(piece) for piece in sorted(pieces, key=len, reverse=True))
    name = _without_classifier(subject)
    if name != subject and len(name) > 1 and not _is("fillers", name):
        yield (_term(name, exact=True),)
    for piece in pieces:
        yield from _topics_named(piece)


def _subject(part: str) -> str:
    """Return a part without the words of the request around it: "never mention my …"."""
    text = re.sub(r"^\*(.+)\*$", lambda m: m[1] if " " in m[1] else m[0], part.strip(" _"))
    while (shorter := _without_one_filler(text).strip()) != text:
        # In "Project Data" and "The Who", the small word is part of the name.
        if _is("classifiers", shorter) or _is_stray_word(shorter):
            break
        text = shorter
    return text if re.search(r"[^\W_]", text) and not _is("placeholders", bare(text)) else ""


def _without_one_filler(text: str) -> str:
    """Take a filler off the start of a text, or else stray signs, or else a filler off its end."""
    fillers = _spans("fillers", text)
    if fillers and fillers[0][0] == 0:
        return text[fillers[0][1] :].lstrip(" '")
    if signs := re.match(r"[^\w*@#$+]+", text):
        return text[signs.end() :]
    if fillers and fillers[-1][1] == len(text):
        return text[: fillers[-1][0]]
    return text


def _without_classifier(subject: str) -> str:
    """Return "falcon" for "project falcon" and for "falcon项目"."""
    start, end = 0, len(subject)
    for first, last in _spans("classifiers", subject):
        if first == 0:
            start = last
        elif last == len(subject):
            end = first
    return subject[start:end].lstrip(". ").rstrip()


def _without_remarks(text: str) -> str:
    """Cut out each clause in which a rule explains itself, from its "because" on."""
    for start, _ in reversed(_spans("remarks", text)):
        text = text[:start] + re.sub("^[^,;。)]*", "", text[start:])
    return text


def _is_stray_word(text: str) -> bool:
    return text in cues.words("words.function") and not _is("fillers", text)


def _is_covered(subject: str) -> bool:
    """Tell whether the secret scan covers a subject. Barring "password" would bar pointers."""
    return not "".join(_split("secrets", subject)).strip(" -")


def _is(key: str, text: str) -> bool:
    return _spans(key, text) == [(0, len(text))]


def _split(key: str, text: str) -> list[str]:
    """Return the pieces of a text between the phrases of a list of `never.toml`."""
    pieces, done = [], 0
    for start, end in _spans(key, text):
        pieces.append(text[done:start])
        done = end
    return [*pieces, text[done:]]


def _spans(key: str, text: str) -> list[Span]:
    """Return where a list of `never.toml` has its phrases in a text, without overlaps."""
    spans: list[Span] = []
    for start, end in sorted((found for _, found in phrases(_TOPIC, key).spans(text)), key=_rank):
        if not spans or start >= spans[-1][1]:
            spans.append((start, end))
    return spans


def _rank(span: Span) -> tuple[int, int]:
    return span[0], -span[1]


def _topics_named(subject: str) -> list[_Combination]:
    """Return the words of the topics that go by this name, in every language."""
    name = bare(subject)
    named = {key for key, topic in _topics() if name in map(bare, split_list(topic.names))}
    named |= {other for key, topic in _topics() if key in named for other in topic.includes}
    combinations: list[_Combination] = []
    for key, topic in _topics():
        if key in named:
            unless = tuple(split_list(topic.unless))
            combinations += [(_term(word, True, unless),) for word in split_list(topic.words)]
            for word in split_list(topic.before_amounts):
                combinations.append((BarredTerm(tuple(words_of(word)), True, before_amount=True),))
    return combinations


@cache
def _topics() -> list[tuple[str, _BarredTopic]]:
    topics: list[tuple[str, _BarredTopic]] = []
    for code in packs.codes_with("topics"):
        try:
            topics += msgspec.convert(packs.data(code, "topics"), dict[str, _BarredTopic]).items()
        except msgspec.ValidationError as error:
            remedy = f"Write each table as in {packs.DEFAULT}/topics.toml."
            raise packs.PackError(code, "topics", f"{error}.", remedy) from None
    return topics


def _on_one_line(view: View, terms: _Combination) -> Iterator[Span]:
    """Yield the matches of the terms on those lines that hold all of them."""
    found = [term.spans(view.folded) for term in terms]
    shared = set.intersection(*({view.line(start) for start, _ in spans} for spans in found))
    return (span for spans in found for span in spans if view.line(span[0]) in shared)
