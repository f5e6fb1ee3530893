"""Cut text into words, tell Chinese from other scripts, and read Chinese numerals."""

import re
from collections.abc import Iterator

from hippod.lang.text import regex

# The inside of a character class. Kana is in it, since Japanese mixes it with Han and has no
# spaces either.
CHINESE = "\u3041-\u30fa\u30fc\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"

# With the punctuation and the signs. Stored IDs depend on where this range begins.
_FIRST_WIDE = "\u2e81"
_BREAK_IN_CHINESE = regex(f"(?<=[{_FIRST_WIDE}-\uffef])\n(?=[{_FIRST_WIDE}-\uffef])")

_LETTER = rf"[^\W_{CHINESE}]"
_JOINER = r"(?:[._/@]|(?<=\d)[-:,](?=\d))"
_LEADER = r"(?:(?<![\w.-])(?:--?|[./])|(?<![^\w])')"
_TOKEN = regex(rf"{_LEADER}?{_LETTER}++(?:{_JOINER}{_LETTER}++)*+[+#]*+|[^\s_]")
_CHINESE_RUN = regex(f"([{CHINESE}]+)")

PUNCTUATION = ",;:.!?()，；：。！？（）—–"
_ALPHABETIC = r"a-z\dß-\u052f"  # in lower case; a class with Chinese in it is slow to compile
_INNER_DOT = regex(rf"\.(?=[{_ALPHABETIC}])")
# The first choice and the leading space only make these quicker.
_PART = rf"[a-z]++(?![^\0-\x7f])|[^\W\d_{CHINESE}]+|\d+(?:\.\d+)?|[^\W_]|(?<!\W)'(?=[^\W_])"
_PART_OR_PUNCTUATION = regex(
    rf" ?({_PART}|[{PUNCTUATION}](?<![.:,])|[:,](?!(?<=\d.)\d)"
    rf"|\.(?!(?<![.-].)(?<![^\W{_ALPHABETIC}].)[{_ALPHABETIC}]))"
)
_PART_OR_SIGN = regex(rf" ?({_PART}|[{PUNCTUATION}]|(?:[^\w\s]|[_\n])(?:[^\w{PUNCTUATION}]++|_)*+)")

_DIGITS = {char: value for value, char in enumerate("零一二三四五六七八九")} | {"两": 2, "〇": 0}
_POWERS = {"十": 10, "百": 100, "千": 1000}
_MYRIAD = "万"
CHARACTERS = "".join([*_DIGITS, *_POWERS, _MYRIAD])


def has_chinese(text: str) -> bool:
    """Tell whether a text, or a single character, holds any Chinese."""
    return not text.isascii() and _CHINESE_RUN.search(text) is not None


def is_wide(character: str) -> bool:
    """Tell whether a character is of the kind between which a wrapped line has no space."""
    return character >= _FIRST_WIDE


def without_breaks_in_chinese(text: str) -> str:
    """Take out each line break that a formatter has put between two Chinese characters."""
    return _BREAK_IN_CHINESE.sub("", text)


def split_chinese(text: str) -> tuple[str, list[str]]:
    """Return the text with a space in place of each run of Chinese characters, and those runs."""
    if text.isascii():
        return text, []
    pieces = _CHINESE_RUN.split(text)
    return " ".join(pieces[::2]), pieces[1::2]


def lowered(text: str) -> str:
    """Put text in lower case, with plain apostrophes and spaces.

    Every character keeps its place, so a span of the result is a span of the original.
    """
    if text.isascii():
        return text.lower()
    text = text.replace("İ", "I").lower().replace("’", "'")
    return text.replace("\xa0", " ").replace("\u202f", " ")


def tokens(text: str) -> list[str]:
    """Cut a text into words, signs and single Chinese characters, as they are written.

    A word keeps what makes it another word: `C++`, `.env`, `--force`, `user_id`, `a/b`, `3.10`,
    `10:30` and `2026-03-04` are one token each. `Anna's e-mail` is `Anna`, `'s`, `e`, `-`, `mail`.
    """
    return _TOKEN.findall(text)


def token_matches(text: str) -> Iterator[re.Match[str]]:
    """Yield the same tokens as `tokens`, each with its place."""
    return _TOKEN.finditer(text)


def parts(text: str, markup: bool = False) -> list[str]:
    """Cut a `lowered` text into the parts of its tokens, and the punctuation between them.

    A part is a run of letters, a number, an apostrophe or a Chinese character. With `markup`, each
    run of other signs and line breaks is a piece too.
    """
    if markup:
        return _PART_OR_SIGN.findall(_INNER_DOT.sub("·", text))
    return _PART_OR_PUNCTUATION.findall(text)


def part_spans(text: str, markup: bool = False) -> list[tuple[int, int]]:
    """Return where each of the `parts` of a text stands."""
    if markup:
        return [part.span(1) for part in _PART_OR_SIGN.finditer(_INNER_DOT.sub("·", text))]
    return [part.span(1) for part in _PART_OR_PUNCTUATION.finditer(text)]


def affixes(word: str, stems: tuple[str, ...], endings: tuple[str, ...]) -> tuple[str, ...]:
    """Return those of the stems and endings that a word has, written as `stem*` and `*end`."""
    found: tuple[str, ...] = ()
    if word.startswith(stems):
        found += tuple(f"{stem}*" for stem in stems if word.startswith(stem))
    if word.endswith(endings):
        found += tuple(f"*{end}" for end in endings if word.endswith(end))
    return found


def value_of(numeral: str) -> int:
    """Return the value of a short run of decimal digits, or of `CHARACTERS`."""
    if numeral.isdecimal():
        return int(numeral)
    total = pending = 0
    for char in numeral:
        if char in _DIGITS:
            pending = pending * 10 + _DIGITS[char]
        elif char == _MYRIAD:
            total, pending = (total + pending or 1) * 10_000, 0
        else:
            total, pending = total + (pending or 1) * _POWERS[char], 0
    return total + pending * _implied_power(numeral)


def _implied_power(numeral: str) -> int:
    """Speech drops the last power: 四千五 is 4500."""
    before_last = numeral[-2:-1]
    return (10_000 if before_last == _MYRIAD else _POWERS.get(before_last, 10)) // 10
