"""Normalise a text into what a reader sees, and keep a way back to what was typed.

Spans of such a text are found, joined and replaced here too.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache

from hippod.lang.words import has_chinese

Span = tuple[int, int]

_INVISIBLE = (
    "\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
    "\U000e0000-\U000e01ef"
)
_MARKS = "\u0300-\u036f\u1160-\u11ff\u3099\u309a"
# Forms that NFKC changes. Chinese sentence punctuation is left out, since it ends a value where
# its ASCII twin may be part of one.
_VARIANTS = (
    "\xa0\u0130\u2000-\u200a\u2010\u2011\u202f\u2126\u212a\u212b\u24b6-\u24e9\u2f00-\u2fd5\u3000"
    "\uf900-\ufb06\uff02-\uff07\uff0a\uff0b\uff0d-\uff1a\uff1c-\uff1e\uff20-\uffee"
    "\U0001d400-\U0001d7ff"
)
_LEFT_OVER = {"，": ",", "；": ";", "！": "!", "？": "?", "（": "(", "）": ")", "’": "'"}
_ASCII = bytes(range(128))
_LINE_END = re.compile(r"\r\n?|\n")

_SEPARATORS = re.compile(r"[\s_-]+")
_UNIT = re.compile("ss|.")
# What a reader does not see: a link's target, a tag, a comment, a footnote, or a sign of markup.
_MARKUP = (
    r"\]\([^()\n]{0,500}\)|\]\[[^\[\]\n]{0,80}\]|\[\[[^\[\]|\n]{0,200}\||\[\^\w{1,40}\]"
    r"|<!--[^<>]{0,500}>|</?[a-z][^<>\n]{0,200}>|%%[^%]{0,500}%%|&#?\w{2,8};|[*_`~=\[\]\\]"
)
_NEXT_LINE = r"-?[ \t]*+\n[ \t>]*+"
_WITHIN_WORDS = rf"(?:{_MARKUP}){{0,12}}"
_WITHIN_OR_WRAPPED = rf"{_WITHIN_WORDS}(?:{_NEXT_LINE}{_WITHIN_WORDS})?"
_BETWEEN_WORDS = rf"(?:{_MARKUP}|\s++|%20|\\[nt]|[>|–-]){{1,24}}"
_LINE_CONTENT = re.compile(r"[^\s>][^\r\n]*")
_CLOSED_BY = {"*": "*", "_": "_", "`": "`", "~": "~", "=": "=", "[": "]"}
_OPENED_BY = {closing: opening for opening, closing in _CLOSED_BY.items()}


class View:
    """Shows a text as a reader sees it, with a way back to the characters that were typed.

    `plain` has no invisible characters, no width or form variants, and only line feeds as line
    ends.

    `lower`, `folded` and `narrow` have the same length as `plain`, so offsets carry over.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self._changed: list[Span] = []  # in `plain`, where a replacement changed the length
        self._sources: list[Span] = []  # the same places in `text`
        if "\r" in text:
            text = text.replace("\r\n", " \n").replace("\r", "\n")
        text = text.replace("：", ":")  # by far the commonest variant, and quicker this way
        beyond_ascii = _without_ascii(text)
        if beyond_ascii and _patterns()[0].search(beyond_ascii):
            text = self._normalise(text)
        self.plain = text
        self.lower = text.lower()
        self.narrow = self.lower.encode("latin-1", "replace")  # with `?` for every other character

    @cached_property
    def folded(self) -> str:
        """Return the text in lower case, with Chinese punctuation narrowed too."""
        folded = self.lower
        for variant, usual in _LEFT_OVER.items():
            folded = folded.replace(variant, usual)
        return folded

    def source(self, start: int, end: int) -> Span:
        """Return where `plain[start:end]` stands in `text`."""
        return self._source_of(start)[0], self._source_of(end - 1)[1]

    def line(self, position: int) -> int:
        """Return the number, from 1, of the line that holds this offset into `plain`."""
        return bisect_left(self._line_ends, position) + 1

    def lines(self, start: int, end: int) -> range:
        """Return the numbers of the lines that a span touches, less whitespace at its edges."""
        text = self.plain[start:end]
        first = start + len(text) - len(text.lstrip())
        return range(self.line(first), self.line(start + len(text.rstrip()) - 1) + 1)

    def around(self, start: int, end: int, reach: int) -> Span:
        """Widen a span over the rest of its line, by up to `reach` characters on each side."""
        first = start - reach if start > reach else 0  # `max` would double the time
        before = self.plain.rfind("\n", first, start)
        last = self.plain.find("\n", end, end + reach)
        if last < 0:
            last = min(len(self.plain), end + reach)
        return first if before < 0 else before + 1, last

    @cached_property
    def _line_ends(self) -> list[int]:
        return [match.start() for match in re.finditer("\n", self.plain)]

    def _source_of(self, position: int) -> Span:
        index = bisect_right(self._changed, position, key=lambda span: span[0]) - 1
        if index >= 0:
            if position < self._changed[index][1]:
                return self._sources[index]
            position += self._sources[index][1] - self._changed[index][1]
        return position, position + 1

    def _normalise(self, text: str) -> str:
        pieces, done, shift = [], 0, 0
        for start, end in _odd_clusters(text):
            usual = _usual_form(text[start:end])
            pieces += [text[done:start], usual]
            if len(usual) != end - start:
                self._changed.append((start + shift, start + shift + len(usual)))
                self._sources.append((start, end))
                shift += len(usual) - (end - start)
            done = end
        return "".join([*pieces, text[done:]])


def byte_classes(members: dict[str, str]) -> bytes:
    """Build a table for `View.narrow.translate` that puts each class's letter for its members.

    Searching the result for a literal is many times quicker than a pattern of classes.
    """
    names = {ord(member): ord(name) for name in members for member in members[name]}
    return bytes(names.get(byte, ord(" ")) for byte in range(256))


def replace_spans(text: str, spans: list[Span], replacement: str) -> str:
    """Replace each span but for its line ends. Spans that overlap become one."""
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], replacement]
        pieces += _LINE_END.findall(text, max(start, done), end)
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def joined(spans: Iterable[Span]) -> list[Span]:
    """Return the spans in order, with those that overlap merged into one."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return merged


def phrase_spans(text: str, phrase: str) -> list[Span]:
    """Find where a phrase stands in a text, with one span for each line that it touches.

    Case, width, Unicode form, invisible characters, markup, line breaks and `-` or `_` for a
    space do not matter.
    """
    if not words_of(phrase):
        return []
    view, spans = View(text), []
    for match in _pattern(phrase).finditer(view.folded):
        start, end = _with_its_markup(text, *view.source(*match.span()))
        spans += [line.span() for line in _LINE_CONTENT.finditer(text, start, end)]
    return spans


def words_of(phrase: str) -> list[str]:
    """Split a phrase into folded words."""
    return [word for word in _SEPARATORS.split(View(phrase).folded.replace("ß", "ss")) if word]


def spelling(words: list[str], between_words: str, within_words: str = "") -> str:
    """Build a pattern that finds the words in `View.folded`, given what may stand among them."""
    pattern, previous = "", ""
    for word in words:
        for index, unit in enumerate(_UNIT.findall(word)):
            if previous and _is_loose(previous, unit, spaced=index == 0):
                pattern += f"(?:{between_words})?"
            elif previous:
                pattern += within_words if index else between_words
            pattern += f"(?:s{within_words}s|ß)" if unit == "ss" else re.escape(unit)
            previous = unit
    return pattern


def _without_ascii(text: str) -> str:
    if text.isascii():
        return ""
    return text.encode("utf-8", "replace").translate(None, _ASCII).decode()


def _odd_clusters(text: str) -> Iterator[Span]:
    """Yield each character that needs normalising, together with its combining marks."""
    runs, cluster, _ = _patterns()
    for run in runs.finditer(text):
        start = run.start()
        if start and _is_mark(text[start]) and text[start - 1] != "\n":
            start -= 1
        for match in cluster.finditer(text, start, run.end()):
            yield match.span()


def _is_mark(character: str) -> bool:
    return bool(unicodedata.combining(character)) or "\u1160" <= character <= "\u11ff"


def _usual_form(cluster: str) -> str:
    usual = unicodedata.normalize("NFKC", _patterns()[2].sub("", cluster))
    # The dotted capital I is the one letter that `lower` lengthens.
    return usual.replace("\u2010", "-").replace("\u0130", "I")


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    odd = _INVISIBLE + _MARKS + _VARIANTS
    # Bounded, since normalising a long row of marks takes quadratic time.
    cluster = f".[{_MARKS}]{{0,8}}"
    return re.compile(f"[{odd}][{odd}！？]*"), re.compile(cluster), re.compile(f"[{_INVISIBLE}]")


@lru_cache(maxsize=1)
def _pattern(phrase: str) -> re.Pattern[str]:
    # Chinese is wrapped anywhere, and other words only after a hyphen.
    within = _WITHIN_OR_WRAPPED if has_chinese(phrase) else _WITHIN_OR_WRAPPED.replace("-?", "-")
    return re.compile(spelling(words_of(phrase), _BETWEEN_WORDS, within))


def _with_its_markup(text: str, start: int, end: int) -> Span:
    """Widen a span over the signs whose partners it holds, as in `**Blue** Heron`."""
    inner = text[start:end]
    while start and _CLOSED_BY.get(text[start - 1], "\0") in inner:
        start -= 1
    while _OPENED_BY.get(text[end : end + 1], "\0") in inner:
        end += 1
    return start, end


def _is_loose(left: str, right: str, spaced: bool) -> bool:
    """Tell whether a space is a matter of taste here, as it is beside a Chinese character."""
    chinese = has_chinese(left) + has_chinese(right)
    return chinese == 1 or (chinese == 2 and spaced)
