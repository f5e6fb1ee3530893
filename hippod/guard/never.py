"""Read the user's do-not-record list, and match text against it.

An item of the list is a term, a list of terms, a sentence, the name of a topic, or a `/pattern/`.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import takewhile
from typing import Any

import msgspec
from msgspec import Struct

from hippod.guard import cues
from hippod.guard.cues import Sieve
from hippod.guard.view import Span, View, spelling, words_of
from hippod.lang import packs, phrases
from hippod.lang.phrases import LATIN, listed, split_list
from hippod.lang.text import bare, regex
from hippod.markdown.entries import LEVEL

# Patterns are written as for Python, whose engine cannot be interrupted. RE2 takes linear
# time, but knows fewer constructs, and its `\w` and `\b` know only ASCII. So a pattern is first
# rewritten. Where RE2 cannot say the same, the rewritten pattern bars more lines and never fewer.

_WRITTEN = regex(
    r"(?:^|(?<=[\s,;:，；：、(]))`?/((?:\\.|[^/\\])++)/[imsxug]{0,4}`?(?=$|[\s,;，；、).])"
)
_ESCAPE = r"\\(?:u[\dA-Fa-f]{4}|U[\dA-Fa-f]{8}|[NpP]\{[^}]*\}|.)"
_PIECE = regex(
    rf"{_ESCAPE}|\[\^?\]?(?:\\.|[^]\\])*\]|\(\?(?:#[^)]*\)|<?[=!]|>|[a-zL-]*[:)])"
    r"|(?:[*+?]|\{\d*,\d*\}|\{\d+\})[+?]?|."
)
_REPEAT = regex(r"([*+?]|\{(\d*)(,?)(\d*)\})[+?]?")
_LINE = regex(r"(?m)^[ \t]*+(?:[-*+] )?(.*\S)")
_FOREIGN_LETTER = regex(r"[^\W\x00-\x7f]")
_CLASSES = {
    r"\w": r"\pL\pN_",
    r"\W": r"\pS\pZ\pC\pM\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}",
    r"\d": r"\p{Nd}",
    r"\D": r"\P{Nd}",
    r"\s": r"\s\v\pZ\x85",
}
_BOUNDARIES = (r"\b", r"\B")
_LOOKS = ("(?=", "(?!", "(?<=", "(?<!")
_MOST_REPEATS = 100  # RE2 spells out each round of a count, and a Unicode class is large
_MEMORY = 64 << 20  # the most that RE2 may take for one pattern


class PatternError(Exception):
    """A pattern cannot be enforced. The message says why, without quoting the pattern."""


def split(rule: str) -> tuple[list[str], str]:
    """Return the `/patterns/` in a rule, and the rest of it."""
    return _WRITTEN.findall(rule), _WRITTEN.sub(",", rule)


class UserPattern:
    """One regular expression of the list. Building it raises `PatternError` if it is of no use.

    `is_widened` tells that a lookaround had to go, so that it bars more than it says.
    """

    def __init__(self, source: str) -> None:
        source = unicodedata.normalize("NFKC", source)
        # An open repeat at either end changes nothing about which lines match.
        source = re.sub(r"^\^?\.\*\??(?!\+)|(?<!\\)\.\*\$?$", "", source)
        if re.match(r"\(\?[a-z]*x", source):  # verbose: spaces and a comment mean nothing
            written = takewhile(lambda piece: piece != "#", _PIECE.findall(source))
            source = "".join(piece for piece in written if piece != " ")
        pieces, self.is_widened = _without_lookarounds(_PIECE.findall(source))
        self._strict = _compiled(pieces)
        if self._strict.search("") and not self.is_widened:
            raise PatternError("it matches every line")
        unbounded = [piece for piece in pieces if piece not in _BOUNDARIES]
        self._unbounded = _compiled(unbounded) if unbounded != pieces else None

    def spans(self, view: View) -> Iterator[Span]:
        """Yield the matches within single lines. `^` also matches after a bullet."""
        text = view.folded.encode("utf-8", "replace").decode()  # RE2 takes no lone surrogate
        for line in _LINE.finditer(text):
            for start, end in self._in_line(line[1]):
                if end > start:
                    yield line.start(1) + start, line.start(1) + end

    def _in_line(self, line: str) -> Iterator[Span]:
        for match in self._strict.finditer(line):
            yield match.span()
        if self._unbounded and not line.isascii():
            # RE2 sees no edge of a word at `ü` or `张`, so near such a letter none is asked for.
            for match in self._unbounded.finditer(line):
                if _FOREIGN_LETTER.search(line, max(0, match.start() - 1), match.end() + 1):
                    yield match.span()


def _compiled(pieces: list[str]) -> Any:
    import re2  # type: ignore[import-untyped]  # few lists hold a pattern

    options = re2.Options()
    options.case_sensitive = False
    options.log_errors = False  # the log would quote the pattern
    options.max_mem = _MEMORY
    try:
        return re2.compile("".join(map(_for_re2, pieces)), options)
    except (re2.error, KeyError, UnicodeError):
        raise PatternError("it is not a valid regular expression, or refers back") from None


def _without_lookarounds(pieces: list[str]) -> tuple[list[str], bool]:
    """Return the pieces without lookarounds, and whether that lets them match more lines.

    What must stand before or after the whole match can as well be part of it.
    """
    kept: list[str] = []
    index, widened = 0, False
    while index < len(pieces):
        piece = pieces[index]
        end = _group_end(pieces, index) if piece in _LOOKS else None
        if end is None:
            kept.append(piece)
        elif (piece == "(?<=" and index == 0) or (piece == "(?=" and end == len(pieces) - 1):
            kept.append("(?:")
        else:
            kept.append("(?:)")
            index, widened = end, True
        index += 1
    return kept, widened


def _group_end(pieces: list[str], start: int) -> int | None:
    depth = 0
    for index, piece in enumerate(pieces[start:], start):
        depth += piece.startswith("(") - (piece[0] in "()" and piece.endswith(")"))
        if not depth:
            return index
    return None


def _for_re2(piece: str) -> str:
    """Return one escape, class, repeat or opening bracket as RE2 writes it."""
    if piece in _CLASSES:
        return f"[{_CLASSES[piece]}]"
    if piece.startswith("\\"):
        return _escape(piece)
    if piece.startswith("[") and len(piece) > 1:
        return "[" + re.sub(rf"{_ESCAPE}|\[", lambda part: _in_class(part[0]), piece[1:])
    if piece.startswith("(?"):  # flags and comments go, and an atomic group becomes a plain one
        return "" if piece.endswith(")") else piece if piece in _LOOKS else "(?:"
    if repeat := _REPEAT.fullmatch(piece):
        return _repeat(repeat) + "?" * (len(piece) > 1 and piece.endswith("?"))
    return piece


def _in_class(part: str) -> str:
    return r"\[" if part == "[" else _CLASSES.get(part) or _escape(part)


def _escape(escape: str) -> str:
    if escape[1:2] in ("u", "U") and len(escape) > 2:
        return rf"\x{{{escape[2:]}}}"
    if escape.startswith(r"\N{"):
        return rf"\x{{{ord(unicodedata.lookup(escape[3:-1])):x}}}"
    if not escape.isascii():
        return escape[1:]
    return r"\z" if escape == r"\Z" else escape


def _repeat(repeat: re.Match[str]) -> str:
    if not repeat[1].startswith("{"):
        return repeat[1]
    least, most = int(repeat[2] or 0), repeat[4] if repeat[3] else repeat[2]
    if not most or int(most) > _MOST_REPEATS:
        return f"{{{min(least, _MOST_REPEATS)},}}"
    return f"{{{least},{most}}}"


_BETWEEN_WORDS = r"[\s_*`~=\[\]./+-]{0,12}+"
_WITHIN_WORDS = r"[*`~]{0,4}+"
_INFLECTION = r"(?:s|es|e|n|en|er|em|ed|d|ing)?"
# How many letters a term needs before it may take each liberty. "Ann" must not bar "annual".
_INFLECTED_FROM = 5
_PREFIX_FROM = 6
_INFIX_FROM = 9
_ANCHOR_CHARS = 12
_EXCEPTION_REACH = 30


class BarredTerm(Struct, frozen=True):
    """One word or phrase of the list. `words` are folded, and `*` stands for any letters."""

    words: tuple[str, ...]
    exact: bool = False  # only inflected, never as part of a longer word
    unless: tuple[str, ...] = ()  # phrases in which it means something else

    @property
    def anchor(self) -> str:
        """Return letters that every match contains."""
        runs: list[str] = re.findall(r"[a-z\dß-ÿ]+|[^\Wa-z\dß-ÿ_]+", " ".join(self.words))
        return max(runs, key=len, default="")[:_ANCHOR_CHARS]

    def spans(self, folded: str) -> list[Span]:
        """Return where the term stands in `View.folded`, in any form that counts."""
        matches = _pattern(self.words, self.exact).finditer(folded)
        return [match.span() for match in matches if not self._is_excepted(folded, *match.span())]

    def _is_excepted(self, folded: str, start: int, end: int) -> bool:
        first = max(0, start - _EXCEPTION_REACH)
        near = re.sub("[_-]", " ", folded[first : end + _EXCEPTION_REACH])
        offset = start - first
        return any(
            near.find(other, max(0, offset - len(other) + 1), offset + len(other)) >= 0
            for other in self.unless
        )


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
    if text[0].isdigit():
        return r"(?<!\d)"
    inside = not exact and len(text.split()[0]) >= _INFIX_FROM
    return f"(?<!{LATIN})" if re.match(LATIN, text) and not inside else ""


def _end(text: str, exact: bool) -> str:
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

_Combination = tuple[BarredTerm, ...]


class _BarredTopic(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One table of `topics.toml`, which says what words a topic such as "health" bars."""

    names: str  # each of these is a list with commas between
    words: str
    unless: str = ""
    includes: tuple[str, ...] = ()


def without_provenance(rule: str) -> str:
    """Return a rule without the level, date, source and block ID that follow entries."""
    first, *rest = re.sub(_PROVENANCE, "", rule[:_LONGEST_RULE]).split(" · ")
    kept = [part for part in rest if not re.search(rf"{_DATE}|^{LEVEL}|\[\[|[:：]", part)]
    return ", ".join([first, *kept]).strip()


def _combinations(rule: str) -> Iterator[_Combination]:
    """Yield what a rule bars. A combination matches a line that holds all of its terms."""
    text = re.sub(_LINK, r'"\1"', re.sub(r"\*\*|__|~~|==", "", View(rule).plain))
    if _is("placeholders", bare(text)):
        return
    for quoted in re.finditer(_QUOTED, text):
        yield from _literal(quoted[quoted.lastindex or 0])
    unquoted = View(re.sub(_QUOTED, ",", text)).folded
    unquoted = _words("remarks", "{}[^,;。)]*").sub("", unquoted)
    for part in re.split(_PART_END, unquoted):
        yield from _part(part)


def _literal(text: str) -> Iterator[_Combination]:
    if re.search(r"[^\W_]", text):
        yield from _topics_named(text.lower()) or [(_term(text),)]


def _part(part: str) -> Iterator[_Combination]:
    subjects = [_subject(piece) for piece in _words("and").split(part)]
    wanted = [subject for subject in subjects if subject and not _is_covered(subject)]
    # A Chinese name may hold the character for "and", which leaves half a name on one side.
    if any(len(subject) == 1 for subject in subjects):
        wanted = [_subject(part)]
    for subject in wanted:
        yield from _subject_combinations(subject)


def _subject_combinations(subject: str) -> Iterator[_Combination]:
    if topics := _topics_named(subject):
        yield from topics
        return
    yield (_term(subject),)
    if "*" in subject:
        return
    pieces = [piece for piece in _words("fillers").sub(" ", subject).split() if len(piece) > 1]
    if len(pieces) > 1 and (pieces != subject.split() or len(pieces) > 2):
        yield tuple(_term(piece) for piece in sorted(pieces, key=len, reverse=True))
    name = _words("classifiers", r"^{}\.? ?| ?{}$").sub("", subject)
    if name != subject and len(name) > 1 and not _is("fillers", name):
        yield (_term(name, exact=True),)
    for piece in pieces:
        yield from _topics_named(piece)


def _subject(part: str) -> str:
    """Return a part without the words of the request around it: "never mention my …"."""
    text = re.sub(r"^\*(.+)\*$", lambda m: m[1] if " " in m[1] else m[0], part.strip(" _"))
    filler = _words("fillers", r"^{}[\s']*+|(?:\s|'(?=s$))?{}$|^[^\w*@#$+]+")
    while (shorter := filler.sub("", text, count=1).strip()) != text:
        # In "Project Data" and "The Who", the small word is part of the name.
        if _is("classifiers", shorter) or _is_stray_word(shorter):
            break
        text = shorter
    return text if re.search(r"[^\W_]", text) and not _is("placeholders", bare(text)) else ""


def _is_stray_word(text: str) -> bool:
    return text in cues.words("words.function") and not _is("fillers", text)


def _is_covered(subject: str) -> bool:
    """Tell whether the secret scan covers a subject. Barring "password" would bar pointers."""
    return bool(_words("secrets", r"(?:{}[\s-]*+)++").fullmatch(subject))


def _is(key: str, text: str) -> bool:
    return bool(_words(key).fullmatch(text))


@cache
def _words(key: str, template: str = "{}") -> re.Pattern[str]:
    """Compile a list of `never.toml`, longest word first, and Latin ones as whole words."""
    either = "|".join(sorted(listed(_TOPIC, key), key=len, reverse=True))
    return re.compile(template.replace("{}", phrases.source(rf"(?:\b(?:{either})\b)")))


def _topics_named(subject: str) -> list[_Combination]:
    """Return the words of the topics that go by this name, in every language."""
    name = bare(subject)
    named = {key for key, topic in _topics() if name in map(bare, split_list(topic.names))}
    named |= {other for key, topic in _topics() if key in named for other in topic.includes}
    return [
        (_term(word, exact=True, unless=tuple(split_list(topic.unless))),)
        for key, topic in _topics()
        if key in named
        for word in split_list(topic.words)
    ]


@cache
def _topics() -> list[tuple[str, _BarredTopic]]:
    tables = (packs.data(code, "topics") for code in packs.codes_with("topics"))
    return [pair for t in tables for pair in msgspec.convert(t, dict[str, _BarredTopic]).items()]


_INLINE_MARKUP = "*`~"


class NeverList:
    """The do-not-record list, built from the items under the profile's heading.

    `problems` names the rules that are not enforced as written, by number and without a quote.
    """

    def __init__(self, rules: Sequence[str] = ()) -> None:
        self.problems: list[str] = []
        self._patterns: list[UserPattern] = []
        # Each combination bars a line that holds all of its terms; most have just one.
        self._combinations: dict[_Combination, None] = {}
        for number, rule in enumerate(rules, 1):
            sources, rest = split(without_provenance(rule))
            self._combinations.update(dict.fromkeys(_combinations(rest)))
            for source in sources:
                self._add_pattern(source, number)
        self._sieve = Sieve((terms[0].anchor, terms) for terms in self._combinations)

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
        present = self._sieve.present(view if squeezed == view.folded else View(squeezed))
        return [
            *(span for terms in present for span in _on_one_line(view, terms)),
            *(span for pattern in self._patterns for span in pattern.spans(view)),
        ]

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


def _on_one_line(view: View, terms: _Combination) -> Iterator[Span]:
    found = [term.spans(view.folded) for term in terms]
    shared = set.intersection(*({view.line(start) for start, _ in spans} for spans in found))
    return (span for spans in found for span in spans if view.line(span[0]) in shared)
