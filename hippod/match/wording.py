"""Tell whether two lines have equal words, the only case in which they are merged unasked.

Only what cannot change the meaning is evened out: markup, punctuation, articles, the spelling of
dates and numbers, the ending of a verb or plural, and an opening such as "The user said that".
"""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import takewhile

from hippod.lang import dates, packs, phrases, words
from hippod.lang.dates import NO_YEAR, with_iso_dates
from hippod.lang.phrases import listed
from hippod.lang.stems import plain, root
from hippod.lang.text import regex
from hippod.lang.words import has_chinese, lowered, tokens

CACHED_TEXTS = 8192  # more entries than a memory within its budgets holds
TOPIC = "match"

_PUNCTUATION = frozenset(".,;:!\"'()[]{}-–—*#|。、“”„«»「」『』《》【】…\ufe0f")
_WIKILINK = regex(r"\[\[(?:[^\[\]|]{1,200}\|)?([^\[\]|]{1,200})\]\]")
_EMPHASIS = regex(r"\*\*|`")
_NUMERAL = regex(rf"(?<!\d)[{words.CHARACTERS}]{{1,12}}")
_ISO_DATE = regex(r"(?<!\d)(\d{4})-(\d\d-\d\d)(?!\d)")
_NOON = 12


def have_equal_words(one: str, other: str) -> bool:
    """Tell whether both texts have the same words in the same order."""
    first, second = _words(one), _words(other)
    return 0 < len(first) == len(second) and all(map(_is_one_word, first, second))


def wording_key(text: str) -> tuple[str, ...]:
    """Return a key that is equal for all texts with equal words, and for few others."""
    return tuple(root(plain(word)) for word in _words(text))


@lru_cache(CACHED_TEXTS)
def evened(text: str) -> str:
    """Return the text without markup and opening, with one spelling for dates and numbers."""
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    text = " ".join(_EMPHASIS.sub("", _WIKILINK.sub(r"\1", text)).split())
    text = phrases.pattern(TOPIC, "verb_last").sub(r"\1\3 \2", text)
    while opening := phrases.pattern(TOPIC, "opening", r"\W*{}[\s,:]*").match(lowered(text)):
        text = text[opening.end() :]
    # The year stands apart, so that a date with its year only adds to the date without.
    text = with_iso_dates(_NUMERAL.sub(_in_digits, text))
    text = _ISO_DATE.sub(lambda day: f"{day[2]} {day[1].replace(NO_YEAR, '')}", text)
    for pattern, replacement in _spellings():
        text = pattern.sub(replacement, text)
    for clock in _clocks():
        text = clock.sub(_in_24_hours, text)
    return text


def spelled_out(text: str, other: str) -> str:
    """Replace a short form without vowels, such as "msgs", with the other text's word for it."""

    def in_full(short: re.Match[str]) -> str:
        word = re.search(r"\b" + "[a-z]*".join(short[0]) + r"[a-z]*\b", other.lower())
        return word[0] if word and short[0] not in other.lower().split() else short[0]

    return re.sub(r"\b[b-df-hj-np-tv-xz]{3,5}\b", in_full, text)


def without_hedges(text: str) -> str:
    """Return the text without the words that make it a guess, or confirm one."""
    return phrases.pattern(TOPIC, "hedges", flags=re.IGNORECASE).sub("", text)


def number_of(word: str) -> str:
    """Return a number word in digits, and any other word as it is."""
    return _number_words().get(word.lower(), word)


@lru_cache(CACHED_TEXTS)
def _words(text: str) -> tuple[str, ...]:
    return tuple(number_of(word) for word in tokens(evened(text)) if word.lower() not in _silent())


def _is_one_word(one: str, other: str) -> bool:
    """Tell whether two words differ at most by a listed ending, such as that of a plural.

    Stemming alone would join "employer" with "employee", and Andrea with Andreas.
    """
    if one.startswith("-"):
        return one == other  # a command's flag
    first, second = plain(one), plain(other)
    if first == second:
        return True
    if one[0].isupper() and other[0].isupper():
        return False
    shared = sum(takewhile(bool, map(str.__eq__, first, second)))
    endings = "|".join(sorted((first[shared:], second[shared:])))
    return endings in listed(TOPIC, "inflections") and root(first) == root(second)


def _in_digits(numeral: re.Match[str]) -> str:
    """Convert only a numeral that counts something, since many ordinary words contain one."""
    if phrases.pattern(TOPIC, "counting").match(numeral.string, numeral.start()):
        return str(words.value_of(numeral[0]))
    return numeral[0]


def _in_24_hours(clock: re.Match[str]) -> str:
    parts = clock.groupdict()
    hour = int(parts["hour"])
    if parts.get("pm") and hour < _NOON:
        hour += _NOON
    elif parts.get("am") and hour == _NOON:
        hour = 0
    minute = 30 if parts.get("half") else int(parts["minute"] or 0)
    return f" {hour}:{minute:02} "


@cache
def _spellings() -> list[tuple[re.Pattern[str], str]]:
    rows = [row for table in packs.values(TOPIC, "spellings") for row in table.items()]
    return [(_compiled(written), replacement) for written, replacement in rows]


@cache
def _clocks() -> list[re.Pattern[str]]:
    return [_compiled(written) for written in packs.merged(TOPIC, "clock")]


def _compiled(written: str) -> re.Pattern[str]:
    return re.compile(phrases.source(written), re.IGNORECASE)


@cache
def _silent() -> frozenset[str]:
    return _PUNCTUATION.union(listed(TOPIC, "silent"))


@cache
def _number_words() -> dict[str, str]:
    tables = [dates.words_for(code, "count") for code in packs.codes_with("dates")]
    counts = {word: str(count) for table in tables for word, count in table.items()}
    return {
        word: n for word, n in counts.items() if word not in _silent() and not has_chinese(word)
    }
