"""Cut the text near a cue word into the values that it might be about."""

import re
from collections.abc import Iterator

from msgspec import Struct

from hippod.guard import cues
from hippod.guard.finding import MASK

_LONGEST = 4_096  # a signed token can be this long
_LONGEST_QUOTED = 200
_QUOTES = {
    '"': '"',
    "'": "'",
    "`": "`",
    "„": '“”"',
    "“": '”"',
    "‚": "‘’",
    "‘": "’",
    "「": "」",
    "『": "』",
    "【": "】",
    "«": "»",
    "»": "«",
}
_CHARACTER = r"[!#-&(-_a-{}~§€£…•À-ÖØ-öø-ÿ]"
_OPENING = re.compile(r"(?:[:=(,;>]|[-=]+>|\*\*(?!\*)|__|~~|-(?![\w-])|\[(?=[^][]*$))*")
_NEXT_FIELD = re.compile(r"[&;,][A-Za-z_ ]{2,30}[=:]|\\n|<[/b][a-z]+/?>|\*\*(?<!\*\*\*)(?!\*)")
_DIGIT_GROUPS = re.compile(r"\d{2,6}(?: \d{2,6}){1,5}(?![\w.:-]\w)", re.ASCII)
_WORD_ROW = re.compile(r"[^\W\d_]{3,12}(?: [^\W\d_]{3,12}){2,23}(?: \d{1,4})?(?![\w-])")


class Candidate(Struct, frozen=True):
    start: int
    end: int
    quoted: bool = False


def between(text: str, start: int, last_start: int) -> Iterator[Candidate]:
    """The candidates that begin in a range, in order. Longer readings of a place come first."""
    pattern = re.compile(f"{_CHARACTER}{{1,{_LONGEST}}}|(?<=[“「])[^\\W\\d]{{2,20}}(?=[”」])")
    limit = min(len(text), last_start + _LONGEST)
    while (match := pattern.search(text, start, limit)) and match.start() <= last_start:
        quoted = _quoted(text, match.start())
        bare, start = _trimmed(text, *match.span())
        if quoted:
            yield quoted
            if " " not in text[quoted.start : quoted.end] and quoted.end >= start:
                start = quoted.end
                continue
        if bare.end > bare.start:
            yield from _spaced(text, bare)
            yield bare


def _quoted(text: str, start: int) -> Candidate | None:
    closers = _QUOTES.get(text[start - 1 : start], "")
    touches_word = start > 1 and text[start - 2].isascii() and text[start - 2].isalnum()
    if not closers or touches_word or text[start] in ":=,":
        return None
    end = re.compile(f"[{closers}\n]").search(text, start, start + _LONGEST_QUOTED)
    if not end or end[0] == "\n" or re.search(r"\w=\w|: ", text[start : end.start()]):
        return None
    return Candidate(start, end.start(), quoted=True)


def _trimmed(text: str, start: int, end: int) -> tuple[Candidate, int]:
    """A run without the markup and punctuation around it, and where to read on."""
    opening = _OPENING.match(text, start, min(end, start + _LONGEST_QUOTED))
    first = opening.end() if opening else start
    if text.startswith(MASK, first):
        return Candidate(first, first + len(MASK)), first + len(MASK)
    field = _NEXT_FIELD.search(text, first + 1, end)
    value = text[first : field.start() if field else end].rstrip(".,;:")
    if len(value) > 2 and value[0] == value[-1] and value[0] in "*_":
        first, value = first + 1, value[1:-1]
    for left, right in ("()", "[]", "{}"):
        if value.endswith(right) and left not in value:
            value = value.rstrip(right + ".,;:")
    bold = text.endswith("**", 0, first) and text.startswith("**", first + len(value))
    return Candidate(first, first + len(value), bold), field.start() + 1 if field else end


def _spaced(text: str, word: Candidate) -> Iterator[Candidate]:
    """Values with spaces and no quotes: digits in groups, and unrelated words in a row."""
    if groups := _DIGIT_GROUPS.match(text, word.start):
        yield Candidate(*groups.span())
    elif row := _WORD_ROW.match(text, word.start):
        function_words = cues.words("words.function")
        words = row[0].split(" ")
        count = next((n for n, w in enumerate(words) if w.lower() in function_words), len(words))
        if count >= 3:
            yield Candidate(word.start, word.start + len(" ".join(words[:count])))
