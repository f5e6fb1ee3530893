"""Cut the text near a cue word into the values that it might be about."""

import re
from collections.abc import Iterator
from functools import cache

from msgspec import Struct

from hippod.guard import cues
from hippod.guard.finding import MASK

LONGEST = 200  # enough to judge a value by
_SIGN_WITHIN = 40  # characters from the start of a value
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
_NEXT_FIELD = re.compile(r"[&;,][A-Za-z_ ]{2,30}[=:]|\]\(|\\n|<[/b][a-z]+/?>|\*\*(?<!\*\*\*)(?!\*)")
_TOKEN_REST = re.compile(r"[\w+/.~-]{0,8000}[\w=]=*", re.ASCII)
_DIGIT_GROUPS = re.compile(r"\d{2,6}(?: \d{2,6}){1,5}(?![\w.:-]\w)", re.ASCII)
_WORD_ROW = re.compile(r"[^\W\d_]{1,15}+(?: [A-Za-zß-ÿÄÖÜ\d]{1,15}+(?![\w-])){2,23}+!?")


class Candidate(Struct, frozen=True):
    start: int
    end: int
    quoted: bool = False


def between(
    text: str, start: int, last_start: int, sign: re.Pattern[str] | None = None
) -> Iterator[Candidate]:
    """The candidates that begin in a range, in order. Longer readings of a place come first.

    With a `sign`, words in which it is not found are skipped.
    """
    limit = min(len(text), last_start + LONGEST + 1)
    while True:
        if sign:
            signed = sign.search(text, start, last_start + _SIGN_WITHIN)
            if not signed:
                return
            start = max(start, text.rfind(" ", start, signed.start()) + 1)
        run = _run().search(text, start, limit)
        if not run or run.start() > last_start:
            return
        quoted = _quoted(text, run.start())
        bare, start = _trimmed(text, *run.span())
        if quoted:
            yield quoted
        if quoted and " " not in text[quoted.start : quoted.end] and quoted.end >= start:
            start = quoted.end
        elif bare.end > bare.start:
            yield from _spaced(text, bare)
            yield bare


def whole(text: str, value: Candidate) -> int:
    """Where a value ends that may have been cut short for judging."""
    rest = _TOKEN_REST.match(text, value.end) if value.end - value.start > LONGEST // 2 else None
    return rest.end() if rest else value.end


@cache
def _run() -> re.Pattern[str]:
    return re.compile(f"{_CHARACTER}{{1,{LONGEST}}}|(?<=[“「])[^\\W\\d]{{2,20}}(?=[”」])")


def _quoted(text: str, start: int) -> Candidate | None:
    closers = _QUOTES.get(text[start - 1 : start], "")
    touches_word = start > 1 and text[start - 2].isascii() and text[start - 2].isalnum()
    if not closers or touches_word or text[start] in ":=,":
        return None
    end = re.compile(f"[{closers}\n]").search(text, start, start + LONGEST)
    if not end or end[0] == "\n" or re.search(r"\w=\w|: ", text[start : end.start()]):
        return None
    return Candidate(start, end.start(), quoted=True)


def _trimmed(text: str, start: int, end: int) -> tuple[Candidate, int]:
    """A run without the markup and punctuation around it, and where to read on."""
    opening = _OPENING.match(text, start, min(end, start + LONGEST))
    first = opening.end() if opening else start
    if text.startswith(MASK, first):
        return Candidate(first, first + len(MASK)), first + len(MASK)
    field = _NEXT_FIELD.search(text, first + 1, end)
    value = text[first : field.start() if field else end].rstrip(".,;:")
    if len(value) > 2 and value[0] == value[-1] and value[0] in "*_":
        first, value = first + 1, value[1:-1]
    if field and field[0] == "](" and value.startswith("["):  # the text of a link
        first, value = first + 1, value[1:]
    for left, right in ("()", "[]", "{}"):
        if value.endswith(right) and left not in value:
            value = value.rstrip(right + ".,;:")
    bold = text.endswith("**", 0, first) and text.startswith("**", first + len(value))
    return Candidate(first, first + len(value), bold), field.start() + 1 if field else end


def _spaced(text: str, word: Candidate) -> Iterator[Candidate]:
    """Values with spaces and no quotes: digits in groups, and words in a row."""
    if groups := _DIGIT_GROUPS.match(text, word.start):
        yield Candidate(*groups.span())
    elif row := _WORD_ROW.match(text, word.start):
        remark = cues.pattern("links.afterthoughts", " {}").search(text, *row.span())
        if remark and text.count(" ", row.start(), remark.start()) >= 2:
            yield Candidate(row.start(), remark.start())
        yield Candidate(*row.span())
