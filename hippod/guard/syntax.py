"""Secrets that the syntax around them gives away: key blocks, URLs, headers and commands."""

import re
from collections.abc import Iterator

from hippod.guard import cues, values
from hippod.guard.finding import Hit
from hippod.guard.randomness import is_dummy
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
# A cue on the same line, the kind, what the least value looks like, and the pattern.
_PLACES = (
    (
        "://",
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
ANCHORS = tuple(anchor for anchor, *_ in _PLACES)
_REACH = 4_100  # no pattern extends further from its anchor


def find(view: View, found: cues.Found) -> Iterator[Hit]:
    if "PRIVATE KEY" in view.plain:
        for block in re.finditer(_KEY_BLOCK, view.plain):
            yield Hit("private-key", block.start() + block[0].startswith(" "), block.end())
    for anchor, kind, needed, pattern in _PLACES:
        if anchor in found:
            for line in cues.joined([view.around(*span, _REACH) for span in found[anchor]]):
                for match in re.compile(pattern, re.ASCII).finditer(view.plain, *line):
                    if _is_real(match["value"], needed):
                        yield Hit(kind, *match.span("value"))


def _is_real(value: str, needed: Strength) -> bool:
    if len(value) >= 20 and is_dummy(value):
        return False
    return max(values.as_password(value), values.as_token(value)) >= needed
