"""Words that belong together although no stemmer joins them."""

from functools import cache

from hippod.search import lexicon, terms

_MIN_ROOT_CHARS = 4  # shorter roots start too many other words


def related(word: str, code: str) -> list[str]:
    """The synonyms of a plain word, and the kinds of what it names."""
    stem = terms.stems(word).get(code, word)
    return [
        other
        for finder, row in _thesaurus(code).get(stem[:2], ())
        if terms.stems(finder).get(code, finder) == stem
        for other in row
    ]


@cache
def _thesaurus(code: str) -> dict[str, list[tuple[str, list[str]]]]:
    """Each word with the row that it finds, by its first letters: stemming all would be slow."""
    found: dict[str, list[tuple[str, list[str]]]] = {}
    for key, finders in (("synonyms", None), ("kinds", 1)):
        for row in lexicon.rows_of(code, key):
            for word in row[:finders]:
                for start in {word[:2], terms.inner_spelling(word[:3])[:2]}:
                    found.setdefault(start, []).append((word, row))
    return found


def participles(stem: str, code: str) -> list[str]:
    """How the participle of a verb would start: `gekauf` for `kauf`, `angemeld` for `anmeld`."""
    mark = lexicon.setting(code, "participle")
    return [f"{particle}{mark}{rest}" for particle, rest in _separations(stem, code) if mark]


def verb_roots(word: str, code: str) -> list[str]:
    """`kauf` for `gekauft` and `kaufte`, `anmeld` for `angemeldet`."""
    mark = lexicon.setting(code, "participle")
    ending = next(
        (e for e in lexicon.setting(code, "verb_endings").split() if word.endswith(e)), ""
    )
    if not ending:
        return []
    bare = word.removesuffix(ending)
    roots = [particle + rest.removeprefix(mark) for particle, rest in _separations(bare, code)]
    spelled = [terms.inner_spelling(root) for root in roots]
    return [root for root in spelled if len(root) >= _MIN_ROOT_CHARS]


def _separations(word: str, code: str) -> list[tuple[str, str]]:
    """The word whole, and parted after each separable prefix that it starts with."""
    starts = ["", *sorted(filter(word.startswith, lexicon.words_of(code, "separable")))]
    parted = [(start, word[len(start) :]) for start in starts]
    return [(start, rest) for start, rest in parted if len(rest) >= _MIN_ROOT_CHARS]
