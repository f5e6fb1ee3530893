"""What to look up for one word of a question: its stems, compounds and related words."""

from collections.abc import Callable
from functools import cache

from msgspec import Struct

from hippod import languages
from hippod.search import lexicon, terms

# What each way of finding a word is worth, beside 1 for the word itself.
_IN_COMPOUND = 0.7
_OTHER_LANGUAGE = 0.5
_SAME_START = 0.5
_RELATED = 0.5
_IN_HEADING = 0.4
_VAGUE = 0.4
_ONE_CHARACTER = 0.3

_MIN_PREFIX_CHARS = 4  # "car" is no start of "career"
_ROOT_CHARS = 5  # "photo" joins "photography" and "photos"

Exists = Callable[[str], bool]


class Form(Struct, frozen=True):
    """An FTS5 expression. A `loose` one helps to rank, but does not show that anything fits."""

    expression: str
    worth: float = 1.0
    loose: bool = False


class Clue(Struct, frozen=True):
    """A line scores for the best of the `forms` that it has. The first is the word itself."""

    word: str
    forms: tuple[Form, ...]
    weight: float = 1.0
    vague: bool = False
    is_date: bool = False


def any_of(*found: str) -> str:
    """An expression for any of these terms; one that ends in `*` is a prefix."""
    quoted = [f'"{term[:-1]}"*' if term.endswith("*") else f'"{term}"' for term in found]
    return " OR ".join(dict.fromkeys(quoted))


def word_clues(piece: str, codes: list[str], exists: Exists) -> list[Clue]:
    """The clues for a word of a question that is in one of the languages `codes`."""
    word = lexicon.plain(piece)
    vague = word in lexicon.words("vague_words")
    clue = Clue(word, _forms(word, codes), _VAGUE if vague else 1.0, vague)
    compounding = [code for code in codes if lexicon.setting(code, "joints")]
    if vague or not compounding or not word.isalpha():
        return [clue]
    return [clue, *_part_clues(piece, compounding[0], exists)]


def _stem_terms(word: str, codes: list[str]) -> list[str]:
    found = []
    for code, stem in terms.stems(word).items():
        if code in codes:
            found += [stem] if code == languages.DEFAULT else [stem, terms.OTHER_STEM + stem]
    return found


def _forms(word: str, codes: list[str]) -> tuple[Form, ...]:
    every = _stem_terms(word, list(languages.codes()))
    own = _stem_terms(word, codes) or every
    forms = [Form(any_of(*own)), Form(any_of(*[terms.ABOVE + term for term in own]), _IN_HEADING)]
    if word.isalpha():
        forms += _similar(word, own, codes)
        if own != every and len(word) > _ROOT_CHARS:
            forms.append(Form(any_of(*every), _OTHER_LANGUAGE))
    elif "." in word:
        forms.append(Form(any_of(f"{word}.*"), _IN_COMPOUND))
    elif len(word) > _ROOT_CHARS and not word.isdigit():
        forms.append(Form(any_of(f"{word}*"), _IN_COMPOUND))  # the start of a hash or a name
    return tuple(forms)


def _similar(word: str, own: list[str], codes: list[str]) -> list[Form]:
    forms = []
    stem = min(own, key=len)
    compounding = any(lexicon.setting(code, "joints") for code in codes)
    if len(stem) >= _MIN_PREFIX_CHARS:
        forms.append(Form(_in_compound(stem), _IN_COMPOUND if compounding else _SAME_START))
    elif len(stem) == terms.MIN_PART_CHARS and compounding:
        forms.append(Form(any_of(*_as_ending(stem, word)), _IN_COMPOUND))
        forms.append(Form(any_of(f"{stem}*"), _ONE_CHARACTER, loose=True))
    if len(stem) > _ROOT_CHARS:
        forms.append(Form(any_of(f"{stem[:_ROOT_CHARS]}*"), _ONE_CHARACTER, loose=True))
    if related := _related(word, codes):
        forms.append(Form(any_of(*related), _RELATED))
    return forms


def _as_ending(*words: str) -> list[str]:
    return [terms.INNER + terms.inner_spelling(word) for word in words]


def _in_compound(stem: str) -> str:
    inner = terms.INNER + terms.inner_spelling(stem)[: terms.INNER_CHARS]
    return any_of(f"{stem}*", f"{terms.OTHER_STEM}{stem}*", f"{inner}*")


def _part_clues(piece: str, code: str, exists: Exists) -> list[Clue]:
    """The longest start and the longest end of a compound that the index knows."""
    word = lexicon.plain(piece)
    if len(word) < 2 * terms.MIN_PART_CHARS + 1:
        return []
    cuts = range(_MIN_PREFIX_CHARS, len(word) - terms.MIN_PART_CHARS + 1)
    heads = [word[:cut] for cut in reversed(cuts)]
    tails = [word[-cut:] for cut in reversed(cuts)]
    found = [part for side in (heads, tails) if (part := _first_known(side, word, code, exists))]
    sure = piece.istitle() or sum(map(len, found)) >= len(word) - 1
    return [
        Clue(
            part,
            tuple(Form(f.expression, f.worth, f.loose or not sure) for f in forms),
            _SAME_START,
        )
        for part in found
        for forms in [_forms(part, [code])]
    ]


def _first_known(parts: list[str], word: str, code: str, exists: Exists) -> str | None:
    whole = terms.stems(word)[code]
    for part in parts:
        stem = terms.stems(part)[code]
        if stem != whole and exists(any_of(stem, terms.OTHER_STEM + stem, *_as_ending(part))):
            return part
    return None


def run_clues(run: str, in_sentence: bool) -> list[Clue]:
    """The clues for Chinese characters: each pair of them, and for less, each one alone."""
    clues = [_character_clue(pair, 1.0) for pair in terms.pairs(run)[:-1]]
    if len(run) > 2 or len(run) == 1 or in_sentence:
        weight = 1.0 if len(run) == 1 else _ONE_CHARACTER
        loose = len(run) > 1 and not in_sentence
        singles = [single for single in run if single not in lexicon.words("particles")]
        clues += [_character_clue(single, weight, loose) for single in singles]
    return clues


def _character_clue(word: str, weight: float, loose: bool = False) -> Clue:
    term = _character_term(word)
    forms = [Form(any_of(term), loose=loose), Form(any_of(terms.ABOVE + term), _IN_HEADING, loose)]
    if related := _related(word, list(languages.codes())):
        forms.append(Form(any_of(*related), _RELATED, loose))
    vague = word in lexicon.words("vague_words")
    return Clue(word, tuple(forms), weight * _VAGUE if vague else weight, vague)


def _character_term(word: str) -> str:
    return f"{word}*" if len(word) == 1 else word[-2:]


def _related(word: str, codes: list[str]) -> list[str]:
    found = []
    for code in codes:
        for other in _thesaurus(code).get(terms.stems(word).get(code, word), ()):
            known = _stem_terms(other, [code]) or _stem_terms(other, [languages.DEFAULT])
            found += known if other.isascii() else [_character_term(other)]
    return found


@cache
def _thesaurus(code: str) -> dict[str, list[str]]:
    """Synonyms and kinds, by the stem of the word that finds them."""
    found: dict[str, list[str]] = {}
    for key, finders in (("synonyms", None), ("kinds", 1)):
        for row in map(str.split, lexicon.plain(lexicon.setting(code, key)).splitlines()):
            for word in row[:finders]:
                found.setdefault(terms.stems(word).get(code, word), []).extend(row)
    return found
