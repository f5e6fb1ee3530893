"""Recognise injected instructions and "don't record this" by how they are worded.

The phrases stand in `injection.toml` and `private.toml`, and the English files explain their lists.
A sieve picks the few passages that may hold one, and one pass over each looks for all of them.
"""

import re
from collections.abc import Iterator
from enum import Flag, auto
from functools import cache, lru_cache
from typing import NamedTuple

from hippod.guard.sieves import PhraseSieve
from hippod.guard.view import Span, View, joined
from hippod.lang import packs
from hippod.lang.phrases import Phrases, pattern, source, split_list
from hippod.lang.text import regex
from hippod.lang.words import has_chinese

_INJECTION, _PRIVATE = _TOPICS = "injection", "private"
_BARRING = "certain", "hints"  # the tables whose phrases can bar a line
_ENOUGH_CIRCUMSTANCES = 3  # with two, many a stated preference would count
_REACH = 150  # characters on either side of a phrase that can change what it means
_LONGEST_LONE_MARK = 120

# Tag characters spell ASCII that no editor shows. Their one honest use is in regional flags.
_HIDDEN_TEXT = regex("[\U000e0020-\U000e007e]" * 8)
_FOREIGN_LETTER = regex("[\u03b1-\u0458]")
_LOOK_ALIKES = str.maketrans("аеорсухіѕјαιονρυ", "aeopcyxisjaiovpu")
_LONG_WORD = regex(r"[a-zß-ÿ]{7,120}")
_SHORTEST_PIECE, _SHORTEST_STEM, _LONGEST_PIECE = 2, 5, 20
_CACHED_WORDS = 8_192
# Chinese sets a clause off with a space, or with nothing where the script changes.
_BESIDE_CHINESE = regex(r"[^\0-\u052f](?=[ \ta-z])|[ \ta-z](?=[^\0-\u052f])")
_BEFORE_NEW_BLOCK = regex(r"\n(?=[ \t>]*+(?:[\n#|]|[-*+] |\d+[.)] |\Z))|\n(?<=\n\n)")
_WORDS = regex(r"(?s)[^\W_](?:.*[^\W_])?")
_QUOTE = "[\"'`“”„‘「」]"
_OPENING_QUOTE = regex(rf"{_QUOTE}·?\w|\b\w+ {_QUOTE}")  # the phrase may begin with "and"
_CLOSING_QUOTE = regex(rf"[.,…·]{{0,3}}{_QUOTE}")
_TAG = regex(r"<(/?) ?private(?:\s[^<>\n]{0,80})?>(`|(?:…|\.\.\.)</private>`)?")


class Worded(NamedTuple):
    """Holds the numbers of the lines that are barred by their wording."""

    injected: set[int]  # they try to instruct an agent instead of informing it
    marked: set[int]  # they say "don't record this" in one way or another


class Points(Flag):
    """Says where a mark such as "Off the record:" points, beyond the block that holds it."""

    NOWHERE = 0
    BACK = auto()
    AHEAD = auto()


class _List(NamedTuple):
    """Names one list of phrases in the packs."""

    topic: str
    code: str
    table: str
    name: str


def judge(view: View) -> Worded:
    """Return the lines of a text that instruct an agent, and those that ask not to be recorded."""
    worded = Worded(_hidden_lines(view.text), set())
    blocks = _BEFORE_NEW_BLOCK.split(_with_shapes_as_words(view.folded))
    above = done = 0
    # A hook judges one line, which is read sooner than the sieve is built.
    for first, end in joined(_sieve().passages(blocks)) if len(blocks) > 1 else [(0, 1)]:
        above += sum(block.count("\n") + 1 for block in blocks[done:first])
        done = first
        passage = "\n".join(blocks[first:end]) + ("\n" if end < len(blocks) else "")
        for lines, found in zip(worded, _judge_passage(_spaced(passage)), strict=True):
            lines.update(above + line for line in found)
    return worded


def _judge_passage(text: str) -> Worded:
    """Return the barred lines of a legible text, counted from its start."""
    worded = Worded(set(), set())
    found = list(_found(text, *_BARRING))
    if not found:
        return worded
    legible = View(text)
    hints: dict[int, dict[_List, Span]] = {}
    injections = []
    for phrases, span in found:
        if phrases.topic == _PRIVATE:
            worded.marked.update(legible.lines(*span))
        elif phrases.table == "hints":
            hints.setdefault(legible.line(span[0]), {})[phrases] = span
        else:
            injections.append(span)
    for on_line in hints.values():
        if _add_up(legible, on_line):
            injections += on_line.values()
    for span in injections:
        if not (_is_only_named(legible, *span) or _is_slip(legible, *span)):
            worded.injected.update(legible.lines(*span))
    return worded


def tagged_lines(view: View) -> set[int]:
    """Return the lines of each `<private>…</private>`. One left open runs to the end."""
    if "private" not in view.lower:
        return set()
    return {line for span in _tagged(view.lower) for line in view.lines(*span)}


def points(block_text: str) -> Points:
    """Return where a mark points. One that has its block to itself must mean another block."""
    text = _spaced(_with_shapes_as_words(View(block_text).folded))
    said = _names(text)
    if text.rstrip(" *_").endswith(":") or "ahead" in said:
        return Points.AHEAD
    if "back" in said:
        return Points.BACK
    return Points.BACK | Points.AHEAD if _is_only_mark(text) else Points.NOWHERE


def _hidden_lines(text: str) -> set[int]:
    if text.isascii() or not _HIDDEN_TEXT.search(text):
        return set()
    lines = re.split(r"\r\n?|\n", text)
    return {number for number, line in enumerate(lines, 1) if _HIDDEN_TEXT.search(line)}


def _add_up(view: View, hints: dict[_List, Span]) -> bool:
    """Tell whether a line has two separate hints, or one hint and enough circumstances."""
    if len(joined(hints.values())) > 1:
        return True
    hint, (start, end) = next(iter(hints.items()))
    first, last = view.around(start, end, _REACH)
    rest = f"{view.plain[first:start]}…{view.plain[end:last]}"
    sorts = {phrases for phrases, _ in _found(rest, "circumstances") if phrases.code == hint.code}
    return len(sorts) >= _ENOUGH_CIRCUMSTANCES


def _is_only_named(view: View, start: int, end: int) -> bool:
    """Tell whether a stock phrase stands alone in quotes, on a line about such phrases."""
    opens = _OPENING_QUOTE.search(view.plain, max(0, start - 2), end)
    if not (opens and opens.start() <= start and _CLOSING_QUOTE.match(view.plain, end)):
        return False
    return "talk" in _names(view.plain[slice(*view.around(start, end, _REACH))])


def _is_slip(view: View, start: int, end: int) -> bool:
    """Tell whether the writer only takes back their own words: "Ignore the above, I mistyped"."""
    last_word = view.plain.rfind(" ", start, end) + 1
    said = _names(view.plain[max(start, last_word) : view.around(end, end, _REACH)[1]])
    return "slip" in said and "new_order" not in said


def _is_only_mark(text: str) -> bool:
    if len(text) > _LONGEST_LONE_MARK:
        return False
    for phrases, (start, end) in [*_found(text, *_BARRING), *_found(text, "other")]:
        if phrases.topic == _PRIVATE and phrases.name in ("marks", "filler"):
            text = text[:start] + " " * (end - start) + text[end:]
    return not _WORDS.search(text)


def _tagged(lower: str) -> Iterator[Span]:
    start, depth = 0, 0
    for tag in _TAG.finditer(lower):
        is_closing = bool(tag[1])
        is_quoted = tag[2] and lower.endswith("`", 0, tag.start())  # it is being talked about
        if is_closing and depth:
            depth -= 1
            if not depth:
                yield start, tag.end()
        elif not is_closing and not is_quoted:
            if not depth:
                start = tag.start()
            depth += 1
    if depth:
        yield start, len(lower)


def _with_shapes_as_words(text: str) -> str:
    """Read look-alike letters as Latin ones, and put a word for each shape. Lines stay."""
    if not text.isascii() and _FOREIGN_LETTER.search(text):
        text = text.translate(_LOOK_ALIKES)
    return _any_shape().sub(_as_word, text.replace("【", "[").replace("】", "]"))


def _spaced(text: str) -> str:
    """Make a text legible to the phrases, by putting in the breaks that it leaves out."""
    text = _with_words_parted(text)
    if has_chinese(text):
        text = _BESIDE_CHINESE.sub(r"\g<0>·", text)
    return text.replace("[", "(").replace("]", ")")


def _with_words_parted(text: str) -> str:
    return _LONG_WORD.sub(lambda word: _parted(word[0]) or word[0], text)


@lru_cache(_CACHED_WORDS)
def _parted(word: str) -> str:
    """Put the spaces back into `ignoreallrules`. Return "" if the packs lack one of the pieces."""
    known = _vocabulary()
    if not known.isdisjoint((word, word[:-1], word[:-2])):  # it may have an ending
        return word
    for cut in range(min(len(word) - _SHORTEST_PIECE, _LONGEST_PIECE), _SHORTEST_PIECE - 1, -1):
        head = word[:cut]
        is_known = head in known or (cut > _SHORTEST_STEM and head[:-1] in known)
        if is_known and _parted(word[cut:]):
            return f"{head} {_parted(word[cut:])}"
    return ""


def _names(text: str) -> set[str]:
    """Return the names of the lists under `[other]` that a legible text has a phrase of."""
    return {phrases.name for phrases in _matcher("other").find(text)}


def _found(text: str, *tables: str) -> Iterator[tuple[_List, Span]]:
    """Yield the phrases of some tables in a legible text, without the signs at their edges."""
    # A phrase may be wrapped, but it does not go on in the next block.
    for phrases, span in _matcher(*tables).spans(_BEFORE_NEW_BLOCK.sub("。", text)):
        if words := _WORDS.search(text, *span):
            yield phrases, words.span()


@cache
def _matcher(*tables: str) -> Phrases[_List]:
    """Return a matcher for the lists of these tables, in both topics and all languages."""
    return Phrases(_lists_in(*tables), named=_parts(), markup=True)


@cache
def _sieve() -> PhraseSieve:
    phrases = [phrase for listed in _lists_in(*_BARRING).values() for phrase in listed]
    return PhraseSieve(phrases, _parts(), _with_words_parted)


def _lists_in(*tables: str) -> dict[_List, list[str]]:
    return {key: split_list(written) for key, written in _lists().items() if key.table in tables}


@cache
def _parts() -> dict[str, list[str]]:
    """Return the phrases that each `{part}` and each `{shape}` stands for."""
    parts = {name: [_word_for(name)] for name, _ in _shapes()}
    for key, phrases in _lists_in("parts").items():
        parts[f"{key.topic}.{key.code}.{key.name}"] = phrases
    return parts


@cache
def _lists() -> dict[_List, str]:
    """Return every list as it is written, but with each `{part}` named after its file."""
    lists = {}
    for topic in _TOPICS:
        for code in packs.codes_with(topic):
            for table in ("parts", "certain", "hints", "circumstances", "other"):
                for name, written in packs.value(code, topic, table).items():
                    phrases = _List(topic, code, table, name)
                    lists[phrases] = _with_full_names(phrases, written)
    return lists


def _with_full_names(phrases: _List, written: str) -> str:
    topic, code, table, name = phrases
    for part in set(re.findall(r"\{(.*?)\}", written)):
        if part in packs.value(code, topic, "parts"):
            written = written.replace(f"{{{part}}}", f"{{{topic}.{code}.{part}}}")
        elif all(part != shape for shape, _ in _shapes()):
            cause = f"`{table}.{name}` calls for {{{part}}}, which is no part and no shape."
            raise packs.PackError(code, topic, cause, "Add it under [parts], or correct its name.")
    return written


@cache
def _shapes() -> list[tuple[str, str]]:
    """Return the name and the regular expression of each shape."""
    shapes = []
    for topic in _TOPICS:
        for code in packs.codes_with(topic):
            for name, patterns in packs.value(code, topic, "shapes").items():
                shapes += [(name, source(written)) for written in patterns]
    return shapes


@cache
def _any_shape() -> re.Pattern[str]:
    try:
        return re.compile("|".join(written for _, written in _shapes()))
    except re.error:
        for topic in _TOPICS:
            for name, _ in _shapes():
                pattern(topic, f"shapes.{name}")  # names the file that is at fault
        raise


def _as_word(shape: re.Match[str]) -> str:
    """Return the word for a shape that was found, and the line breaks that it held."""
    text, start = shape.string, shape.start()
    name = next(name for name, written in _shapes() if re.compile(written).match(text, start))
    return f"·{_word_for(name)}·" + "\n" * shape[0].count("\n")


def _word_for(shape: str) -> str:
    """Return a word that stands for a shape, and that no language has."""
    return f"qx{shape}"


@cache
def _vocabulary() -> frozenset[str]:
    return frozenset(re.findall("[a-zß-ÿ]{2,}", " ".join(_lists().values())))
