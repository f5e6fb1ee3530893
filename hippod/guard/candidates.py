"""Cut out the values that a cue word might be about: on its line, in its column or below it."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from msgspec import Struct

from hippod.guard import cues, ties
from hippod.guard.finding import MASK
from hippod.guard.ties import Tie
from hippod.guard.view import View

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

_LONGEST_HEAD = 400
_LONGEST_LABEL = 40  # without a colon, a longer line is a sentence
_MOST_ITEMS = 50
_TABLE_RULE = re.compile(
    r"\n[ \t>]*+(?=[^\n]{0,400}\|)[|:][ |:-]*+(?=\n)|\n-[ :-]*+\|[ |:-]*+(?=\n)"
)
_ROW = re.compile(r"\n([^\n|]*+\|[^\n]*+)")
_ITEM = re.compile(r"\s{1,40}+[-*+] ([^\n:]{1,60}+):([^\n]{1,200}+)")
_BULLET = re.compile(r"[ \t]*(?:[-*+]|\d\.) ")
_BORDER = re.compile(r"(?<!\\)\|")
# Blank lines, an opening fence, and the bullet or quote mark of the line that follows.
_LEAD = re.compile(r"\s{1,200}+(?:(?:```|~~~)\w{0,20}+\s{1,200}+)?(?:(?:[-*+>]|\d\.) {1,8})?")
_SHORT_LINE = re.compile(r"""[^\s`"„“]{3,400}+[ \d]{0,30}+(?:\n|$|[(（])|[`"„“]""")


class Candidate(Struct, frozen=True):
    """Marks text that may be a secret. `quoted` tells that quotes or bold set it off."""

    start: int
    end: int
    quoted: bool = False


def between(
    text: str, start: int, last_start: int, sign: re.Pattern[str] | None = None
) -> Iterator[Candidate]:
    """Yield the candidates that begin in a range, in order.

    Of two readings of one place, the longer comes first.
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
    """Return where a value really ends, since a long one was cut short for judging."""
    rest = _TOKEN_REST.match(text, value.end) if value.end - value.start > LONGEST // 2 else None
    return rest.end() if rest else value.end


def below(
    view: View, start: int, end: int, rate: Callable[[Candidate], object]
) -> Iterator[tuple[Candidate, Tie]]:
    """Yield the values below the cue from `start` to `end`, each with its tie to the cue.

    A tie takes long to judge, so a next line that `rate` rates as nothing is left out.
    """
    first, last = view.around(start, end, _LONGEST_HEAD)
    if not view.plain.startswith("\n", last):
        return
    before, after = view.lower[first:start], view.lower[end:last]
    if rule := _TABLE_RULE.match(view.plain, last):
        if not ties.is_topic(after):
            yield from _column(view.plain, rule.end(), before.count("|"))
    elif _heads_list(before, after) and _ITEM.match(view.plain, last):
        yield from _listed(view, last)
    elif (lead := _LEAD.match(view.plain, last)) and _SHORT_LINE.match(view.plain, lead.end()):
        line_end = view.around(lead.end(), lead.end(), _LONGEST_HEAD)[1]
        if (value := _alone(view.plain, lead.end(), line_end)) and rate(value):
            tie = _label_tie(before, after, value)
            if _BULLET.search(lead[0]) and not _announces(after):
                tie = min(tie, _item_tie(before, after, lead[0]))
            yield value, tie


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
    """Return a run without the markup and punctuation around it, and where to read on."""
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
    """Yield values with spaces and no quotes: digits in groups, and words in a row."""
    if groups := _DIGIT_GROUPS.match(text, word.start):
        yield Candidate(*groups.span())
    elif row := _WORD_ROW.match(text, word.start):
        remark = cues.pattern("ties.afterthoughts", " {}").search(text, *row.span())
        if remark and text.count(" ", row.start(), remark.start()) >= 2:
            yield Candidate(row.start(), remark.start())
        yield Candidate(*row.span())


def _heads_list(before: str, after: str) -> bool:
    """Tell whether a line is little more than its cue, like `## Passwords`."""
    return len(before) <= _LONGEST_LABEL // 2 and not after.strip(" *_:")


def _listed(view: View, position: int) -> Iterator[tuple[Candidate, Tie]]:
    """Yield the value of each `- name: value` in a row."""
    for _ in range(_MOST_ITEMS):
        item = _ITEM.match(view.plain, position)
        if not item:
            return
        position = item.end()
        if value := _alone(view.plain, *item.span(2)):
            yield value, min(ties.forward(f", {item[1].lower()}: ", ""), Tie.NEAR)


def _announces(after: str) -> bool:
    label = after.rstrip(" *_`|>")
    return label.endswith((":", "=")) or ties.is_direct(label)


def _item_tie(before: str, after: str, lead: str) -> Tie:
    """Return the firmest tie to a list item that the line above does not announce."""
    own, other = _BULLET.match(before), _BULLET.search(lead)
    if own and other and len(other[0]) <= len(own[0]):  # the next item, which is not nested
        return Tie.FAINT
    sentence = not cues.words("words.function").isdisjoint(before.split())
    return Tie.BESIDE if _heads_list(before, after) and not sentence else Tie.NEAR


def _label_tie(before: str, after: str, value: Candidate) -> Tie:
    label = after.rstrip(" *_`|>")
    if _announces(after):
        tie = ties.forward(label, "")
        # A bare word on the next line is as likely to be the next key or item.
        return tie if value.quoted else min(tie, Tie.BESIDE)
    if len(before) + len(after) <= _LONGEST_LABEL:
        return min(ties.forward(label, ""), Tie.BESIDE)
    return min(ties.forward(label, ""), Tie.NEAR)


def _column(text: str, position: int, column: int) -> Iterator[tuple[Candidate, Tie]]:
    while (row := _ROW.match(text, position)) and not _TABLE_RULE.match(text, position):
        position = row.end()
        borders = [border.start() for border in _BORDER.finditer(text, *row.span(1))]
        edges = [row.start(), *borders, row.end()][column : column + 2]
        if len(edges) < 2:
            continue
        if value := _alone(text, edges[0] + 1, edges[1]):
            yield value, Tie.ASSIGNED
        else:
            inside = between(text, edges[0] + 1, edges[1] - 1)
            yield from ((value, Tie.NEAR) for value in inside)


def _alone(text: str, start: int, end: int) -> Candidate | None:
    """Return the one value of a line or cell, if at most a remark in brackets follows it."""
    value = next(between(text, start, end - 1), None) if start < end else None
    if not value or re.search(r"\w", text[start : value.start]):
        return None
    if (
        " " in text[value.start : value.end]
        and not value.quoted
        and not text[value.start].isdigit()
    ):
        return None
    return value if re.fullmatch(r"[^\w:]*(?:[(（].*)?", text[value.end : end]) else None
