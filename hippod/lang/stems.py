"""Reduce words to their stems, and find words inside compounds.

No language is guessed, since a line may mix several: a word is stemmed by the rules of each.
"""

import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Protocol

from hippod.lang import packs
from hippod.lang.phrases import listed, split_list
from hippod.lang.text import regex

MIN_PART_CHARS = 3  # the shortest part of a compound: "Zug", "Tür"
MIN_ROOT_CHARS = 4  # shorter roots start too many other words

_TOPIC = "stems"
_ACCENTS = regex("[\u0300-\u036f]")
_CACHED_WORDS = 16_384


class _Stemmer(Protocol):
    """Applies the stemming rules of one language."""

    def stemWord(self, word: str) -> str:  # noqa: N802
        """Return the stem of a word."""


def plain(text: str) -> str:
    """Put text in lower case without accents, with one spelling for `ä` and `ae`, `ß` and `ss`."""
    if text.isascii():
        return text.lower()
    text = text.casefold()
    for letter, other in _spellings().items():
        text = text.replace(letter, other)
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))


def stems(word: str) -> dict[str, str]:
    """Return the stem of a `plain` word in each language that has a stemmer, the default first."""
    base = _base_forms().get(word, word)
    return {code: stemmer.stemWord(base) for code, stemmer in _stemmers().items()}


@lru_cache(_CACHED_WORDS)
def root(word: str) -> str:
    """Return one key for all forms of a `plain` word, by the rules of every language in turn.

    It is coarser than a stem: `living` and `lives` share it, and so do `kaufen` and `gekauft`.
    """
    word = _base_forms().get(word, word)
    for code in _stemmers():
        word = _infinitive(word, code)
    for stemmer in _stemmers().values():
        word = stemmer.stemWord(word)
    for code in _stemmers():
        word = min(verb_roots(word, code), key=len, default=word)
    return word


def is_irregular(word: str) -> bool:
    """Tell whether a `plain` word is an irregular form, such as `bought`."""
    return word in _base_forms()


def has_kin(word: str, others: Iterable[str]) -> bool:
    """Tell whether a word equals one of the others, or one starts or ends the other."""
    for other in others:
        if (word in other and _is_part(word, other)) or (other in word and _is_part(other, word)):
            return True
    return False


def has_compounds(code: str) -> bool:
    """Tell whether a language writes the parts of a compound together."""
    return bool(_setting(code, "compounds"))


def inner_spelling(word: str) -> str:
    """Drop the umlauts of a `plain` word, as stemming does, so that a stem is found inside it."""
    for other in _spellings().values():
        word = word.replace(other, other[0])
    return word


def participles(stem: str, code: str) -> list[str]:
    """Return how a verb's participle would start: `gekauf` for `kauf`, `angemeld` for `anmeld`."""
    mark = _setting(code, "participle")
    return [f"{prefix}{mark}{rest}" for prefix, rest in _separations(stem, code) if mark]


def verb_roots(word: str, code: str) -> list[str]:
    """Return what a word may be a verb form of: `kauf` for `gekauft`, `anmeld` for `angemeldet`."""
    ending = next((end for end in _listed(code, "verb_endings") if word.endswith(end)), "")
    if not ending:
        return []
    mark = _setting(code, "participle")
    parted = _separations(word.removesuffix(ending), code)
    roots = [inner_spelling(prefix + rest.removeprefix(mark)) for prefix, rest in parted]
    return [found for found in roots if len(found) >= MIN_ROOT_CHARS]


def _is_part(short: str, long: str) -> bool:
    if len(short) < MIN_ROOT_CHARS:
        return short == long
    return long.startswith(short) or long[MIN_PART_CHARS:].endswith(short)


def _infinitive(word: str, code: str) -> str:
    """Turn a participle into a form that stems like its verb: `abgegeben` into `abgeben`."""
    mark = _setting(code, "participle")
    for prefix, rest in _separations(word, code) if mark else ():
        if rest in _base_forms():
            return prefix + _base_forms()[rest]
        if rest.startswith(mark) and rest.endswith(("t", "en")) and len(rest) > MIN_ROOT_CHARS + 1:
            return prefix + rest.removeprefix(mark).removesuffix("t")
    return word


def _separations(word: str, code: str) -> list[tuple[str, str]]:
    """Return the word whole, and parted after each separable prefix that it starts with."""
    prefixes = ["", *filter(word.startswith, _listed(code, "separable"))]
    parted = [(prefix, word[len(prefix) :]) for prefix in prefixes]
    return [(prefix, rest) for prefix, rest in parted if len(rest) >= MIN_ROOT_CHARS]


@cache
def _setting(code: str, key: str) -> str:
    return str(packs.data(code, _TOPIC).get(key) or "") if code in _stemmers() else ""


@cache
def _listed(code: str, key: str) -> list[str]:
    return split_list(plain(_setting(code, key)))


@cache
def _spellings() -> dict[str, str]:
    tables = packs.values(_TOPIC, "spellings")
    return {letter: other for table in tables for letter, other in table.items()}


@cache
def _base_forms() -> dict[str, str]:
    rows = [plain(row).split() for row in listed(_TOPIC, "irregular")]
    return {form: base for base, *forms in rows for form in forms}


@cache
def _stemmers() -> dict[str, _Stemmer]:
    import Stemmer

    names = {code: packs.data(code, _TOPIC).get("stemmer") for code in packs.codes_with(_TOPIC)}
    return {code: Stemmer.Stemmer(name, 0) for code, name in names.items() if name}
