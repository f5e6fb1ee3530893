"""Read a question: what to look up for each of its words, its periods, and what it asks for."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import cache

from msgspec import Struct

from hippod.lang import packs
from hippod.lang.periods import Period, find_periods, written_forms
from hippod.lang.phrases import phrases, split_list
from hippod.lang.stems import (
    MIN_PART_CHARS,
    MIN_ROOT_CHARS,
    has_compounds,
    inner_spelling,
    participles,
    plain,
    stems,
    verb_roots,
)
from hippod.lang.text import fold, regex
from hippod.search import terms
from hippod.search.terms import all_of, any_of

MAX_CHARS = 1000  # the rest of a pasted page would only cost time
_MAX_CLUES = 40

# What each way of finding a word is worth, beside 1 for the word itself.
_WITHIN_A_WORD = 0.7
_RELATED = 0.65
_OTHER_LANGUAGE = 0.5
_IN_HEADING = 0.4
_SAME_START = 0.3
# The weight of a word, beside 1 for most.
_VAGUE = 0.5
_PART = 0.5
_ONE_CHARACTER = 0.3

_ROOT_CHARS = 5  # "photo" joins "photography" and "photos"

_QUOTED = regex(r'["“„«「`]([^"“”„«»「」`]{2,200})["”“»」`]')
# A word with a digit, a joint or a capital inside: E1042, 5433, retry_count, app.py, useEffect.
_IDENTIFIER = regex(r"\d.|.\d|_|\w\w[./]\w\w|[a-z][A-Z]")

Exists = Callable[[str], bool]  # tells whether any passage matches an FTS5 expression


class Lookup(Struct, frozen=True):
    """A look-up is one way to find a word: an FTS5 expression, and what a match is worth."""

    expression: str
    worth: float = 1.0

    @property
    def loose(self) -> bool:
        """Tell whether it helps to rank, but does not show that anything fits."""
        return self.worth <= _SAME_START


class Clue(Struct, frozen=True):
    """A clue is one word of a question, with the ways to find it.

    A line scores for the best of the `forms` that it has; the first is the word itself. A `vague`
    word frames a question. A `guess`, such as one character of a Chinese word, only helps to rank
    what other clues have found.
    """

    forms: tuple[Lookup, ...]
    weight: float = 1.0
    vague: bool = False
    guess: bool = False
    is_date: bool = False


class ReadQuestion(Struct, frozen=True):
    """This is a question as it has been read for searching.

    `text` is what was `written`, folded. It is a `sentence` if it has stop words. `names` are the
    words that may be names.
    """

    written: str
    text: str
    clues: tuple[Clue, ...]
    periods: tuple[Period, ...]
    names: tuple[str, ...]
    sentence: bool
    asks_time: bool
    asks_name: bool

    @property
    def literals(self) -> set[str]:
        """Return its identifiers, numbers and quotations, folded. Its dates are none of these."""
        words = [word for word in terms.joined_tokens(self.written) if _IDENTIFIER.search(word)]
        if self.periods:
            words = [word for word in words if not word[0].isdigit()]
        return set(map(fold, words + _QUOTED.findall(self.written)))

    @property
    def only_dates(self) -> bool:
        """Tell whether it names a period and no topic."""
        return bool(self.periods) and all(clue.vague or clue.is_date for clue in self.clues)


def read_question(text: str, today: date, exists: Exists) -> ReadQuestion:
    """Read a question. `exists` asks the index, which decides where compounds are parted."""
    text = " ".join(terms.normal(text[:MAX_CHARS])[:MAX_CHARS].split())
    spelled = plain(text)
    periods = find_periods(spelled, today)
    written, runs = terms.split(text)
    words = [plain(terms.without_clitic(word)) for word in written]
    codes = _languages(words)
    has_stop_word = any(terms.chinese_words("stop_words").search(run) for run in runs)
    sentence = has_stop_word or len(codes) < len(packs.codes_with(terms.TOPIC))
    undated, undated_runs = terms.split(_without(periods, spelled))
    found = _word_clues([word for word in written if plain(word) in undated], codes, exists)
    found += _run_clues(undated_runs, sentence)
    found += [_date_clue(period, spelled, today) for period in periods if period.calendar]
    return ReadQuestion(
        written=text,
        text=fold(text),
        clues=_distinct(found),
        periods=tuple(periods),
        names=_names(written),
        sentence=sentence,
        asks_time=bool(phrases(terms.TOPIC, "asks_time").find(text)),
        asks_name=not terms.word_list("asks_name").isdisjoint(words),
    )


def _languages(words: list[str]) -> list[str]:
    """Return the languages with the most stop words in the question; all, if it has none."""
    telling = [word for word in words if word not in terms.word_list("homographs")]
    counts = {
        code: sum(word in terms.word_list_of(code, "stop_words") for word in telling)
        for code in packs.codes_with(terms.TOPIC)
    }
    return [code for code, count in counts.items() if count == max(counts.values())]


def _without(periods: list[Period], spelled: str) -> str:
    for period in reversed(periods):
        spelled = f"{spelled[: period.start]} {spelled[period.end :]}"
    return spelled


def _word_clues(written: list[str], codes: list[str], exists: Exists) -> list[Clue]:
    pieces = dict.fromkeys(piece for word in written for piece in terms.pieces(word))
    telling = [piece for piece in pieces if not _is_stop_word(piece, codes)][:_MAX_CLUES]
    return [clue for piece in telling for clue in _clues_for_word(piece, codes, exists)]


def _is_stop_word(piece: str, codes: list[str]) -> bool:
    if terms.is_unindexed(piece):
        return True
    if piece.isupper() or len(codes) == len(packs.codes_with(terms.TOPIC)):
        return False
    return any(piece.lower() in terms.word_list_of(code, "stop_words") for code in codes)


def _run_clues(runs: list[str], sentence: bool) -> list[Clue]:
    """Return the clues for what stands between stop words. Particles alone are stop words too."""
    particles = "".join(terms.word_list("particles"))
    parts = [part for run in runs for part in terms.chinese_words("stop_words").split(run)]
    telling = [part for part in parts if part.strip(particles)][:_MAX_CLUES]
    return [clue for part in telling for clue in _clues_for_run(part, sentence)]


def _date_clue(period: Period, spelled: str, today: date) -> Clue:
    """Return the clue for lines that spell out a date, as the question does or in another way."""
    first, last = period.spans[0]
    spellings = [spelled[period.start : period.end]]
    if first == last:
        year = first.year if len(period.spans) == 1 else today.year
        spellings += written_forms(first, year)
    ways = [all_of(terms.whole_terms(spelling)) for spelling in spellings]
    return Clue((Lookup(" OR ".join(dict.fromkeys(filter(None, ways)))),), is_date=True)


def _names(written: list[str]) -> tuple[str, ...]:
    """Return the capitalised words of a question, or all of them if it has none."""
    capitalised = [word for word in written if word[0].isupper() and not terms.is_unindexed(word)]
    words = map(terms.without_clitic, capitalised or written)
    return tuple(plain(word) for word in words if not terms.is_unindexed(word))


def _distinct(found: list[Clue]) -> tuple[Clue, ...]:
    """Keep each word once, and only the weightiest if there are too many."""
    by_word: dict[str, Clue] = {}
    for clue in sorted(found, key=lambda clue: -clue.weight):
        by_word.setdefault(clue.forms[0].expression, clue)
    return tuple(by_word.values())[:_MAX_CLUES]


def _clues_for_word(piece: str, codes: Sequence[str], exists: Exists) -> list[Clue]:
    """Return the clues for a word of a question that is in one of the languages `codes`."""
    word = plain(piece)
    if word in terms.word_list("vague_words"):
        return [Clue(_forms(word, codes), _VAGUE, vague=True)]
    clues = [Clue(_forms(word, codes))]
    if not word.isalpha():
        return clues
    for code in filter(has_compounds, codes):
        parts = _known_parts(word, code, exists)
        guess = not piece.istitle() and sum(map(len, parts)) < len(word) - 1
        clues += [Clue(_forms(part, [code]), _PART, guess=guess) for part in parts]
    return clues


def _stem_terms(word: str, codes: Sequence[str]) -> list[str]:
    """Return the terms of the words that have the same stem by the rules of these languages."""
    found = []
    for code, stem in stems(word).items():
        if code in codes:
            found += [stem] if code == packs.DEFAULT else [stem, terms.OTHER_STEM + stem]
    return found or _stem_terms(word, [packs.DEFAULT])


def _forms(word: str, codes: Sequence[str]) -> tuple[Lookup, ...]:
    """Return the ways to find a word, from the word itself down to words that start alike."""
    own, every = _stem_terms(word, codes), _stem_terms(word, packs.codes_with(terms.TOPIC))
    is_long = len(word) > _ROOT_CHARS
    ways = [(own, 1.0), ([terms.ABOVE + term for term in own], _IN_HEADING)]
    if word.isalpha():
        stem = min(own, key=len)
        ways += [
            (_within_words(word, stem, codes), _WITHIN_A_WORD),
            (_related(word, codes), _RELATED),
            (every if is_long and every != own else [], _OTHER_LANGUAGE),
            ([f"{stem[:_ROOT_CHARS]}*"] if len(stem) > _ROOT_CHARS else [], _SAME_START),
        ]
    elif "." in word or (is_long and not word.isdigit()):  # the start of a version or a hash
        ways.append(([f"{word}.*" if "." in word else f"{word}*"], _WITHIN_A_WORD))
    return tuple(Lookup(any_of(*found), worth) for found, worth in ways if found)


def _within_words(word: str, stem: str, codes: Sequence[str]) -> list[str]:
    """Return terms for longer words that start with the stem, hold it, or are its participle."""
    found = _holding(stem) if len(stem) >= MIN_ROOT_CHARS else []
    for code in filter(has_compounds, codes):
        if len(stem) == MIN_PART_CHARS:
            found += [_inner(stem), _inner(word)]
            found += [f"{word}*"] if len(word) >= MIN_ROOT_CHARS else []
        found += [f"{start}*" for start in participles(stem, code)]
        for root in verb_roots(word, code):
            found += _holding(root)
    return found


def _holding(stem: str) -> list[str]:
    return [f"{stem}*", f"{terms.OTHER_STEM}{stem}*", f"{_inner(stem)}*"]


def _inner(word: str) -> str:
    return terms.INNER + inner_spelling(word)[: terms.INNER_CHARS]


def _related(word: str, codes: Sequence[str]) -> list[str]:
    """Return the terms of a word's synonyms."""
    found = []
    for code in codes:
        stem = stems(word).get(code, word)
        for listed, row in _thesaurus(code).get(stem[:2], ()):
            if stems(listed).get(code, listed) != stem:
                continue
            for other in row:
                found += _stem_terms(other, [code]) if other.isascii() else [other[-2:]]
    return found


def _known_parts(word: str, code: str, exists: Exists) -> list[str]:
    """Return the longest start and the longest end of a compound that the index knows as words."""
    whole = stems(word)[code]

    def is_known(part: str) -> bool:
        stem = stems(part)[code]
        verbs = [f"{start}*" for start in participles(stem, code)]
        return stem != whole and exists(any_of(*_stem_terms(part, [code]), _inner(part), *verbs))

    lengths = range(len(word) - MIN_PART_CHARS, MIN_ROOT_CHARS - 1, -1)
    head = next(filter(is_known, [word[:length] for length in lengths]), None)
    tail = next(filter(is_known, [word[-length:] for length in lengths]), None)
    return [part for part in (head, tail) if part]


def _clues_for_run(run: str, in_sentence: bool) -> list[Clue]:
    """Return the clues for Chinese characters: each pair of them and, for less, each one alone."""
    vague = set(terms.chinese_words("vague_words").sub("", run)) <= terms.word_list("particles")
    clues = [_character_clue(word, 1.0, vague) for word in terms.pairs(run) or [run]]
    if len(run) > (1 if in_sentence else 2):
        singles = [single for single in run if single not in terms.word_list("particles")]
        guess = not in_sentence
        clues += [_character_clue(single, _ONE_CHARACTER, vague, guess) for single in singles]
    return clues


def _character_clue(word: str, weight: float, vague: bool, guess: bool = False) -> Clue:
    forms = [Lookup(any_of(word)), Lookup(any_of(terms.ABOVE + word), _IN_HEADING)]
    if related := _related(word, packs.codes_with(terms.TOPIC)):
        forms.append(Lookup(any_of(*related), _RELATED))
    vague = vague or word in terms.word_list("vague_words")
    return Clue(tuple(forms), weight * _VAGUE if vague else weight, vague, guess)


@cache
def _thesaurus(code: str) -> dict[str, list[tuple[str, list[str]]]]:
    """List each word with its row of synonyms, by its first letters: stemming all is slow."""
    found: dict[str, list[tuple[str, list[str]]]] = {}
    rows = split_list(plain(packs.data(code, terms.TOPIC).get("synonyms", "")))
    for row in map(str.split, rows):
        for word in row:
            for start in {word[:2], inner_spelling(word[:3])[:2]}:
                found.setdefault(start, []).append((word, row))
    return found
