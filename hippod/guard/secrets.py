"""Find all secrets of a text: run every detector, and settle what they saw.

Two detectors are here: one for numbers with a checksum, and one for places where only a secret
stands, such as key blocks, URLs, headers and commands. The others are `vendor` and `passwords`.
"""

import re
import string
from collections.abc import Iterator
from datetime import date
from functools import cache

from hippod.guard import cues, passwords, values, vendor
from hippod.guard.finding import Certainty, Sighting
from hippod.guard.values import Strength
from hippod.guard.view import View, byte_classes, joined

_LABEL_REACH = 48
_TABLE_REACH = 4_000  # how far above a row its column heads are looked for
_CLASSES = byte_classes({"0": string.digits, "-": " -"})
_DIGIT_RUN = re.compile(rb"00(?:-?0){7,}+")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ -]\d{1,6})?")
_BITLOCKER_KEY = re.compile(r"\d{6}(?:-\d{6}){7}")
_IBAN = r"(?<![A-Za-z0-9])[A-Za-z]{2} ?\d\d(?:[ -]?[A-Za-z0-9]){11,30}"
_NUMBER = (
    r"(?<![\w+/])(?<!\d[.,-])(?:\d{4}([ -])\d{4}\1\d{4}\1\d{4}(?:\1\d{3}(?![\d/]))?"
    r"|\d{4}([ -])\d{6}\2\d{4,5}|\d{6}([ -]?)\d{8}\3\d{3}[\dXx]|\d{3}([ -])\d\d\4\d{4}"
    r"|\d\d \d{3} \d{3} \d{3}|\d{3} \d{3} \d{3} \d\d|\d{9,19})(?!\w|[.,-]\d)"
)
# Issuer prefixes with their lengths: Visa, Mastercard, Amex, UnionPay and Discover, JCB, Diners.
_CARD = (
    r"4\d{15}|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|62\d{14,17}|6(?:011|[45]\d\d)\d{12}"
    r"|35[2-8]\d{13}|3[068]\d{12}"
)
_SSN = r"(?!000|666|9)\d{3}(?!00)\d\d(?!0000)\d{4}"
_LABELS = ("card", "ssn", "tax_id", "account", "identity", "other")

_SHORTEST_ECHO = 4
_FEW_VALUES = 200  # up to here, one search for each beats one walk over all words
_WORD = re.compile(r"[!#-&+\--9?-Z^_a-z~]{4,}")

_KEY_BEGIN = r"-{0,5} ?BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{0,5}"
_KEY_GAP = r"(?:[\s>\"',`]|\\[rn]|- ){0,80}+"
_KEY_HEADER = rf"(?:{_KEY_GAP}(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,200}}+){{0,5}}+"
_KEY_END = r"-{1,5} ?END [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?(?: ?-{1,5})?"
_KEY_BLOCK = (
    rf"{_KEY_BEGIN}{_KEY_HEADER}(?:{_KEY_GAP}[A-Za-z\d+/=]{{20,}}+)++"
    rf"(?:(?:{_KEY_GAP}[A-Za-z\d+/=.…]++){{0,3}}{_KEY_GAP}{_KEY_END})?"
)
_ARGUMENT = r"""["']?(?P<value>(?<=')[^'\n]{1,200}|(?<=")[^"\n]{1,200}|[!#-&(-_a-~]{1,200})"""
_OPTIONS = r"\b[^\n|;&]{0,160}? "
_DEFAULT_USER = r"(?<![\w/:.-])(?:admin|root)(?: / |:)(?P<value>[\w!#$%&*?@^+-]{6,64}+)(?![./:]\w)"
# A cue on the same line, the kind, what the least value looks like, and the pattern.
_PLACES = (
    (
        r"://(?=[^\s:]{0,100}+:)",
        "url-credential",
        Strength.WORD,
        r"://[\w.%+@~-]{0,100}+:(?!\d{1,5}[/?])(?P<value>[!#-&(-.0-_a-~]{1,400})@(?=[\w\[$<{])",
    ),
    (
        r"\bbearer",
        "bearer-token",
        Strength.GOOD,
        r"[Bb]earer[ :`]{1,3}(?P<value>[\w.~+/-]{11,4000}[\w=]=*)",
    ),
    (r"\bauthorization", "basic-auth", Strength.FAIR, r"Basic (?P<value>[A-Za-z\d+/]{8,400}=*)"),
    (r"\bmysql", "password", Strength.WORD, rf"mysql\w{{0,6}}{_OPTIONS}-p{_ARGUMENT}"),
    (r"\bmariadb", "password", Strength.WORD, rf"mariadb{_OPTIONS}-p{_ARGUMENT}"),
    (r"\bsshpass", "password", Strength.WORD, rf"sshpass -p ?{_ARGUMENT}"),
    (r"\bredis-cli", "password", Strength.WORD, rf"redis-cli{_OPTIONS}-a {_ARGUMENT}"),
    (r"\blogin\b", "password", Strength.FAIR, rf"login(?= -| \w+\.){_OPTIONS}-p {_ARGUMENT}"),
    ("zip", "password", Strength.FAIR, rf"zip{_OPTIONS}-P ?{_ARGUMENT}"),
    ("7z ", "password", Strength.FAIR, rf"7z{_OPTIONS}-p{_ARGUMENT}"),
    (r"\bmongo", "password", Strength.FAIR, rf"mongo\w{{0,7}}{_OPTIONS}-p {_ARGUMENT}"),
    (
        r"\bcurl\b",
        "password",
        Strength.WORD,
        rf"""curl{_OPTIONS}(?:-u ?|--user[ =])["']?[\w.@+-]{{0,100}}:{_ARGUMENT}""",
    ),
    (r"\bchpasswd", "password", Strength.WORD, r"""echo ["']?\w{1,40}:(?P<value>[^\s"']{1,200})"""),
    (r"\badmin\b", "password", Strength.GOOD, _DEFAULT_USER),
    (r"\broot\b", "password", Strength.GOOD, _DEFAULT_USER),
    ("&sig=", "token", Strength.GOOD, r"&sig=(?P<value>[\w%+/=]{20,400})"),
)
_ANCHORS = tuple(anchor for anchor, *_ in _PLACES)
_SYNTAX_REACH = 4_100  # no pattern extends further from its anchor


def find(view: View) -> list[Sighting]:
    """Return the secrets of a text, in order and without overlaps."""
    found, runs = _finder().find(view), vendor.long_runs(view)
    # The more specific first: of two sightings at one place, the first names the kind.
    sightings = [*vendor.find(view, runs), *_numbers(view), *_by_syntax(view, found)]
    sightings += [*passwords.find_announced(view, found), *passwords.find_unannounced(view)]
    if not (sightings or runs):
        return []
    sightings = _without_overlaps(sightings)
    sightings = _without_overlaps([*sightings, *vendor.find_rarer(view, runs, sightings)])
    return _without_overlaps([*sightings, *_echoes(view.plain, sightings)])


def _numbers(view: View) -> Iterator[Sighting]:
    """Yield the card, account and ID numbers of a text."""
    for run in _DIGIT_RUN.finditer(view.narrow.translate(_CLASSES)):
        if key := _BITLOCKER_KEY.match(view.plain, *run.span()):
            yield Sighting("password", *key.span())
        elif not _DATE.fullmatch(view.plain, *run.span()):
            yield from _ibans(view, *run.span())
            number = re.compile(_NUMBER, re.ASCII)
            for match in number.finditer(view.plain, run.start(), run.end() + 3):
                if sighting := _as_secret_number(view, match):
                    yield sighting


def _ibans(view: View, start: int, end: int) -> Iterator[Sighting]:
    """Yield the IBANs at a run of digits. One may hold letters, and so start before the run."""
    pattern, position = re.compile(_IBAN), max(0, start - 20)
    while (match := pattern.search(view.plain, position, end + 30)) and match.start() < end:
        if length := _iban_length(match[0]):
            yield Sighting("iban", match.start(), match.start() + length)
        position = match.start() + 1


def _iban_length(text: str) -> int:
    """Return the length of the IBAN that starts a text, which may run on, or else 0."""
    from stdnum import iban

    ends = [word.end() for word in re.finditer("[A-Za-z0-9]+", text)]
    return next((end for end in ends if end >= 15 and iban.is_valid(text[:end])), 0)


def _as_secret_number(view: View, match: re.Match[str]) -> Sighting | None:
    """Return the kind of secret that a number is, by its checksum and what it is called."""
    digits = match[0].replace(" ", "").replace("-", "").upper()
    label = _label(view, match.start(), match.end())
    if _is_resident_id(digits) and label != "other":
        return Sighting("cn-resident-id", *match.span())
    if _is_card(digits, labelled=label == "card") and label != "other":
        certain = label == "card" or digits != match[0]
        return Sighting("payment-card", *match.span(), Certainty.of(certain))
    if label in ("ssn", "identity", "tax_id") and re.fullmatch(_SSN, digits):
        return Sighting("us-ssn" if label == "ssn" else "id-number", *match.span())
    if not label and match[4] == "-" and re.fullmatch(_SSN, digits):
        return Sighting("us-ssn", *match.span(), Certainty.LIKELY)
    if (label == "tax_id" or (not label and digits != match[0])) and _is_tax_id(digits):
        return Sighting("de-tax-id", *match.span(), Certainty.of(bool(label)))
    return None


def _label(view: View, start: int, end: int) -> str:
    """Return what the nearest word calls a number: one before it, else after it, else above."""
    first, last = view.around(start, end, _LABEL_REACH)
    return (
        _last_label(view.lower[first:start])
        or _last_label(view.lower[end:last])
        or _last_label(_heading(view, first, start))
    )


def _heading(view: View, line_start: int, position: int) -> str:
    """Return the head of a number's table column, or else the line above it."""
    lines = view.lower[max(0, line_start - _TABLE_REACH) : position].split("\n")
    column = lines.pop().count("|")
    if not column:
        return lines[-1][-_LABEL_REACH:] if lines else ""
    head = ""
    while lines and "|" in lines[-1]:
        head = lines.pop()
    return "".join(head.split("|")[column : column + 1])[-_LABEL_REACH:]


def _last_label(text: str) -> str:
    ends = [
        (match.end(), -rank, label)
        for rank, label in enumerate(_LABELS)
        for match in cues.pattern(f"numbers.{label}").finditer(text)
    ]
    return max(ends)[2] if ends else ""


def _is_card(digits: str, labelled: bool) -> bool:
    from stdnum import luhn

    fits = 13 <= len(digits) <= 19 if labelled else re.fullmatch(_CARD, digits)
    return bool(fits and digits.isdigit() and len(set(digits)) > 1 and luhn.is_valid(digits))


def _is_resident_id(digits: str) -> bool:
    """Test check digit and birth date only, since stdnum's list lacks real districts."""
    if len(digits) != 18 or digits[0] in "09" or digits[6:8] not in ("19", "20"):
        return False
    from stdnum.cn import ric

    try:
        date.fromisoformat(digits[6:14])
    except ValueError:
        return False
    return bool(ric.calc_check_digit(digits) == digits[-1])


def _is_tax_id(digits: str) -> bool:
    from stdnum.de import idnr

    return bool(idnr.is_valid(digits))


@cache
def _finder() -> cues.CueFinder:
    return cues.CueFinder(_ANCHORS)


def _without_overlaps(sightings: list[Sighting]) -> list[Sighting]:
    """Merge overlapping sightings into one, named by the surer or else the earlier."""
    kept: list[Sighting] = []
    for sighting in sorted(sightings, key=lambda sighting: sighting.start):
        if kept and sighting.start < kept[-1].end:
            last = kept.pop()
            surer = last.certainty is Certainty.LIKELY and sighting.certainty is Certainty.CERTAIN
            named = sighting if surer else last
            sighting = Sighting(
                named.kind, last.start, max(last.end, sighting.end), named.certainty
            )
        kept.append(sighting)
    return kept


def _echoes(text: str, sightings: list[Sighting]) -> Iterator[Sighting]:
    """Yield each place where a value that was found stands again, even with no cue near."""
    values = {text[sighting.start : sighting.end]: sighting for sighting in sightings}
    places = _each_searched(text, values) if len(values) <= _FEW_VALUES else _words(text)
    for start, value in places:
        end = start + len(value)
        if (sighting := values.get(value)) and _stands_alone(text, start, end):
            yield Sighting(sighting.kind, start, end, sighting.certainty)


def _each_searched(text: str, values: dict[str, Sighting]) -> Iterator[tuple[int, str]]:
    for value in values:
        start = text.find(value) if len(value) >= _SHORTEST_ECHO else -1
        while start >= 0:
            yield start, value
            start = text.find(value, start + len(value))


def _words(text: str) -> Iterator[tuple[int, str]]:
    return ((word.start(), word[0].rstrip(".")) for word in _WORD.finditer(text))


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Tell whether a value is more than a chance part of a longer word or a date."""
    value = text[start:end]
    if len(value) >= 8 and not value.isalpha() and not value.isdigit():
        return True
    before, after = text[max(0, start - 2) : start], text[end : end + 2]
    joined = re.search(r"(?a)[^\W_]$|\d[-.:/]$", before) or re.match(r"(?a)[^\W_]|[-.:/]\d", after)
    return not joined


def _by_syntax(view: View, found: cues.Places) -> Iterator[Sighting]:
    """Yield the key blocks, and the values at the places in `_PLACES`."""
    if "PRIVATE KEY" in view.plain:
        for block in re.finditer(_KEY_BLOCK, view.plain):
            yield Sighting("private-key", block.start() + block[0].startswith(" "), block.end())
    for anchor, kind, needed, pattern in _PLACES if found else ():
        if anchor not in found:
            continue
        for line in joined(view.around(*span, _SYNTAX_REACH) for span in found[anchor]):
            for match in re.compile(pattern, re.ASCII).finditer(view.plain, *line):
                if _is_real(match["value"], needed):
                    yield Sighting(kind, *match.span("value"))


def _is_real(value: str, needed: Strength) -> bool:
    if len(value) >= 20 and values.is_dummy(value):
        return False
    return max(values.as_password(value), values.as_token(value)) >= needed
