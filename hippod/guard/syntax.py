"""Secrets that the syntax around them gives away: key blocks, URLs, headers and commands."""

import re
from collections.abc import Iterator

from hippod.guard import values
from hippod.guard.finding import Hit
from hippod.guard.randomness import is_dummy
from hippod.guard.sieve import Sieve
from hippod.guard.values import Strength
from hippod.guard.view import View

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
# A literal for the sieve, the kind, what the least value looks like, and the pattern.
_PLACES = (
    (
        "://",
        "url-credential",
        Strength.WORD,
        r"://[\w.%+@~-]{0,100}+:(?!\d{1,5}[/?])(?P<value>[!#-&(-.0-_a-~]{1,400})@(?=[\w\[$<{])",
    ),
    (
        " bearer",
        "bearer-token",
        Strength.GOOD,
        r"[Bb]earer[ :`]{1,3}(?P<value>[\w.~+/-]{11,4000}[\w=]=*)",
    ),
    (" authorization", "basic-auth", Strength.FAIR, r"Basic (?P<value>[A-Za-z\d+/]{8,400}=*)"),
    (" mysql", "password", Strength.WORD, rf"mysql\w{{0,6}}{_OPTIONS}-p{_ARGUMENT}"),
    (" mariadb", "password", Strength.WORD, rf"mariadb{_OPTIONS}-p{_ARGUMENT}"),
    (" sshpass", "password", Strength.WORD, rf"sshpass -p ?{_ARGUMENT}"),
    (" redis-cli", "password", Strength.WORD, rf"redis-cli{_OPTIONS}-a {_ARGUMENT}"),
    (" login ", "password", Strength.FAIR, rf"login(?= -| \w+\.){_OPTIONS}-p {_ARGUMENT}"),
    ("zip", "password", Strength.FAIR, rf"zip{_OPTIONS}-P ?{_ARGUMENT}"),
    ("7z ", "password", Strength.FAIR, rf"7z{_OPTIONS}-p{_ARGUMENT}"),
    (" mongo", "password", Strength.FAIR, rf"mongo\w{{0,7}}{_OPTIONS}-p {_ARGUMENT}"),
    (
        " curl ",
        "password",
        Strength.WORD,
        rf"""curl{_OPTIONS}(?:-u ?|--user[ =])["']?[\w.@+-]{{0,100}}:{_ARGUMENT}""",
    ),
    (" chpasswd", "password", Strength.WORD, r"""echo ["']?\w{1,40}:(?P<value>[^\s"']{1,200})"""),
    (" admin ", "password", Strength.GOOD, _DEFAULT_USER),
    (" root ", "password", Strength.GOOD, _DEFAULT_USER),
    (" bitlocker", "password", Strength.NONE, r"(?P<value>\d{6}(?:-\d{6}){7})"),
    ("&sig=", "token", Strength.GOOD, r"&sig=(?P<value>[\w%+/=]{20,400})"),
)
_SIEVE = Sieve((anchor, (kind, needed, pattern)) for anchor, kind, needed, pattern in _PLACES)


def find(view: View) -> Iterator[Hit]:
    if "PRIVATE KEY" in view.plain:
        for block in re.finditer(_KEY_BLOCK, view.plain):
            yield Hit("private-key", block.start() + block[0].startswith(" "), block.end())
    for kind, needed, pattern in _SIEVE.present(view):
        for match in re.finditer(pattern, view.plain, re.ASCII):
            if _is_real(match["value"], needed):
                yield Hit(kind, *match.span("value"))


def _is_real(value: str, needed: Strength) -> bool:
    if len(value) >= 20 and is_dummy(value):
        return False
    return max(values.as_password(value), values.as_token(value)) >= needed
