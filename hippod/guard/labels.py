"""The sorts of cue word, and what each asks of a value before it counts as a secret."""

import re
from collections.abc import Callable

from msgspec import Struct

from hippod.guard import values
from hippod.guard.links import Link
from hippod.guard.values import Strength

# Signs: what a value of each sort has and an ordinary word lacks. Each begins with one class of
# characters, which lets `re` skip ahead.
_ANY = re.compile(r"\S")
_MIXED = re.compile(
    r"[\d!#$%&@^+§€A-Z._-](?:(?<=[A-Za-z][\d!#$%&@^+§€])|(?<=[a-z][A-Z])|(?<=\d)(?:[A-Za-z]|\d{5})"
    r"|(?<=[A-Za-z][-_.])(?:\d|[A-Za-z]++[-_.]\w))"
)
_DIGITS = re.compile(
    r"\d(?<!\d.)(?!\d{3}-\d\d-\d\d\b)(?:\d\d|\d?[ -]\d|\d?[A-Za-z]|(?<=[A-Za-z].))"
)
_GENERATED = re.compile(r"[\dA-Z](?:(?<=[A-Za-z]\d)|(?<=\d)[A-Za-z]|(?<=[a-z][A-Z])[a-z]?[A-Z])")


class Label(Struct, frozen=True):
    kind: str
    rate: Callable[[str], Strength]
    sign: re.Pattern[str]
    needs: tuple[Strength, ...]  # the least that will do for each link, from the firmest down
    typed: Strength | None = None  # the least for a value that is said to be entered
    opens: bool = False  # whether talk of opening ties a value to it
    pairs: bool = False  # whether `name / value` is worth reading after it
    sentences: bool = False  # whether unquoted words in a row can be its value, grammar and all
    adjacent: bool = False  # whether only what follows at once can be its value
    ambiguous: bool = False  # whether a word before it can make it harmless: `public key`

    def accepts(self, strength: int, link: Link) -> bool:
        rank = Link.ASSIGNED - link
        return rank < len(self.needs) and strength >= self.needs[rank]


_, _WORD, _WEAK, _FAIR, _GOOD, _PLAIN = Strength

# By the name of their list under `[cues]` in `guard.toml`.
LABELS = {
    "pin": Label(
        "pin", values.as_pin, _DIGITS, (_WEAK, _WEAK, _WEAK, _GOOD), _WEAK, ambiguous=True
    ),
    "password": Label(
        "password",
        values.as_password,
        _ANY,
        (_WORD, _WORD, _WEAK, _FAIR, _PLAIN),
        _FAIR,
        pairs=True,
    ),
    "phrase": Label("password", values.as_sentence, _ANY, (_GOOD,) * 5, sentences=True),
    "lock": Label("pin", values.as_code, _DIGITS, (_GOOD,) * 3, _WEAK, opens=True, ambiguous=True),
    "token": Label(
        "token", values.as_token, _GENERATED, (_WEAK, _WEAK, _FAIR, _PLAIN), ambiguous=True
    ),
    "key": Label("token", values.as_token, _GENERATED, (_FAIR, _FAIR, _PLAIN), ambiguous=True),
    "secret": Label(
        "password", values.as_made_up, _MIXED, (_FAIR, _FAIR, _GOOD, _PLAIN), _FAIR, ambiguous=True
    ),
    "login": Label("password", values.as_made_up, _MIXED, (_PLAIN,) * 4, _FAIR, pairs=True),
    "entry": Label("password", values.as_password, _ANY, (), adjacent=True),
    "code": Label("pin", values.as_code, _DIGITS, (_GOOD,) * 2, _GOOD, ambiguous=True),
    "account": Label("bank-account", values.as_number, _DIGITS, (_GOOD,) * 3),
    "identity": Label("id-number", values.as_number, _DIGITS, (_GOOD,) * 3),
    "recovery": Label("recovery-phrase", values.as_seed, _ANY, (_PLAIN,) * 4, sentences=True),
}
