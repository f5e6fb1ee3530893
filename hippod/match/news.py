"""Estimate whether a later line overtakes an old one that it does not plainly replace or close.

The later line has to announce a change, or report work, and share the old line's subject. That is
never certain, so it only casts doubt.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise

from msgspec import Struct

from hippod.lang.phrases import FIRST_WORD, listed, phrases
from hippod.lang.stems import plain, root
from hippod.lang.words import has_chinese
from hippod.match.sentences import CHANGES, USE, Clause, Mark, Word, marks_of, read, without
from hippod.match.wording import CACHED_TEXTS, TOPIC

# Points of evidence, of which a shared word gives one.
POSSIBLE, LIKELY = 2, 3
_PARTS = re.compile(r"[./_@]")
_SHORTEST_PART = 3  # letters
_SHORTEST_IN_A_COMPOUND = 6
_OPENING = 4  # terms; the subject of a line stands among its first
_SENTENCE = 3  # terms; fewer make a label
_LONG = 16  # terms; a longer line shares words by chance
_MOST_HOLDERS = 2  # a term that more lines have is the subject of none
_VALUES = frozenset({Mark.NAME, Mark.VALUE})


class News(Struct, frozen=True):
    """News is a later line, with what its log shows about it."""

    text: str
    by_user: bool = False
    reports_done: bool = False
    is_lasting: bool = False  # it reads as a rule or a decision, and not as an order for today


def is_news(news: News) -> bool:
    """Tell cheaply whether a line could overtake anything."""
    return _announces(news) or _reports(news) or bool(_ended(news))


def common_terms(lines: Iterable[str]) -> set[str]:
    """Return the terms that so many of the lines have that they point to none."""
    counts = Counter(term for line in lines for term in _terms_of(line))
    return {term for term, count in counts.items() if count > _MOST_HOLDERS}


def evidence(news: News, old: str, common: set[str], *, is_todo: bool) -> int:
    """Count the points for the news having overtaken the old line, apart from `common` terms."""
    before, told = _terms_of(old), _terms_of(news.text)
    shared = _shared(before, told)
    if common.issuperset(shared):
        return 0
    stated = before if is_todo else _terms(_stated(old))
    ended = _shared([term for term in stated if term not in common], _ended(news))
    is_named = _has_name(old, _shared(ended, _ended(news)[:1]))
    if is_named or 2 * _count(ended) > _count(_ended(news)):
        return _count(shared) + 1 + (news.is_lasting or is_named)
    if is_todo:
        return _for_a_todo(news, old, shared)
    if not _announces(news) or _agrees(old, news.text) or not _opens_both(shared, before, told):
        return 0
    swapped = _own_marks(old, news.text) & _own_marks(news.text, old)
    if news.by_user and not (news.is_lasting or _has_changed(news) or Mark.VALUE in swapped):
        return 0  # most prompts with a "now" only go on to the next step
    is_its_subject = before[0] in shared and _count(shared) > 1
    is_other = bool(swapped) or (news.is_lasting and Mark.NAME in _own_marks(news.text, old))
    return min(_count(shared), POSSIBLE) - 1 + is_other + is_its_subject


def takes_back(prompt: str) -> bool:
    """Tell whether a prompt opens by taking back what was just said: "no wait, scratch that"."""
    found = phrases("forget", "retraction").find(prompt)
    return any(place <= FIRST_WORD + _OPENING for place in found.values())


def says_all_of(text: str, other: str) -> bool:
    """Tell whether a text has all the other's words, and denies the same ones.

    Words such as "in this repo" do not count.
    """
    for _, found in reversed(list(phrases("typed", "signs.here").spans(other))):
        other = f"{other[: found.start]} {other[found.end :]}"
    words, own = ([*read(line).words, *read(line).rejected] for line in (other, text))
    stated = _stated(other)
    if not words or without(words, own) or without(stated, _stated(text)):
        return False
    denied = without(words, stated)
    return without(denied, _stated(text)) == denied


def _for_a_todo(news: News, todo: str, shared: list[str]) -> int:
    job, told = _terms_of(todo), _terms_of(news.text)
    marks = read(news.text).marks
    is_named = bool(marks & CHANGES) and _has_name(todo, shared) and news.reports_done
    is_about_it = is_named or _opens_both(shared, job, told)
    if not (_reports(news) and is_about_it) or _count(told) < _SENTENCE:
        return 0
    is_over = news.reports_done or not marks.isdisjoint({Mark.DONE, *CHANGES})
    is_much = _count(shared) > 1 and 3 * _count(shared) >= _count(job)
    if not (is_over or is_much):
        return 0
    return _count(shared) + (is_over and (is_much or is_named))


def _announces(news: News) -> bool:
    """Tell whether the line says for sure that something is otherwise now."""
    told = read(news.text)
    if told.marks & {Mark.HEDGE, Mark.ALSO}:
        return False
    verbs = (clause.words[0].root for clause in told.clauses if clause.words)
    return bool(told.marks & CHANGES) or (news.by_user and not _verbs().keys().isdisjoint(verbs))


def _has_changed(news: News) -> bool:
    """Tell whether the line has a verb of change in the past, such as "switched"."""
    words = (word for clause in read(news.text).clauses for word in clause.all_words)
    return any(word.marks & CHANGES and word.is_past for word in words)


def _reports(news: News) -> bool:
    """Tell whether the line may say how work has come out. The user's must say so outright."""
    marks = read(news.text).marks
    if Mark.HEDGE in marks or (marks & {Mark.UNFINISHED, Mark.DENIAL} and not marks & CHANGES):
        return False
    return not news.by_user or Mark.DONE in marks or (news.reports_done and bool(marks & CHANGES))


def _opens_both(shared: list[str], old: list[str], new: list[str]) -> bool:
    def opening(terms: list[str]) -> list[str]:
        return terms[: _OPENING * (1 + has_chinese(terms[0]))]

    return _count(new) <= _LONG and all(_shared(shared, opening(terms)) for terms in (old, new))


def _own_marks(text: str, other: str) -> frozenset[Mark]:
    """Return NAME if the text has a name that the other lacks, and VALUE for such a figure."""
    return marks_of(without(read(text).words, read(other).words)) & _VALUES


def _agrees(old: str, new: str) -> bool:
    """Tell whether the new line states all the old one's names and figures again, or all words."""
    stated = _stated(old)
    telling = [w for w in stated if w.marks & _VALUES] or [w for w in stated if _terms([w])]
    return bool(telling) and not without(telling, _stated(new))


def _stated(text: str) -> list[Word]:
    """Return the words that a line neither denies nor rejects."""
    stated = []
    for clause in read(text).clauses:
        for word in clause.all_words:
            if Mark.DENIAL in word.marks:
                break
            if word in clause.words:
                stated.append(word)
    return stated


@lru_cache(CACHED_TEXTS)
def _ended(news: News) -> list[str]:
    """Return the terms for what the news calls off, gives up or moves away from."""
    told = read(news.text)
    is_settled = _has_changed(news) or (news.is_lasting and _announces(news))
    words = list(told.rejected) if is_settled else []
    for clause in told.clauses:
        if Mark.HEDGE not in clause.marks:
            words += _given_up(news, clause)
    return _terms(words)


def _given_up(news: News, clause: Clause) -> Sequence[Word]:
    """Find the X of "dropped X", "X is cancelled", "not X any more" and "stop using X"."""
    words = clause.all_words
    denials = [word for word in words if Mark.DENIAL in word.marks]
    for place, word in enumerate(words):
        if Mark.CANCEL in word.marks or word.marks >= {Mark.DENIAL, Mark.CHANGE}:
            if denials[:1] not in ([], [word]):
                return ()  # "was not dropped"
            rest = [other for other in words[place + 1 :] if other.is_content]
            is_passive = Mark.COPULA in clause.marks or Mark.CANCEL in word.marks
            return rest or (clause.words if is_passive else ())
    if denials:
        return clause.words if Mark.CHANGE in words[-1].marks and words[-1].text != "now" else ()
    if not (news.by_user and clause.words[1:]):
        return ()
    verb, *rest = clause.words
    is_ending = Mark.DENIAL in _verbs().get(verb.root, ())
    is_for_good = news.is_lasting or rest[0].root == USE  # unlike "stop the server"
    forgets = phrases("forget", "unsure").find(verb.text)
    return rest if forgets or (is_ending and is_for_good) else ()


@cache
def _verbs() -> dict[str, frozenset[Mark]]:
    """Return the marks of the verbs of change by their root, since the lists hold only the past."""
    changes = (*listed(TOPIC, "marks.change"), *listed(TOPIC, "marks.move"))
    past = [verb for verb in changes if verb.isalpha() and verb.endswith("ed")]
    return {root(verb): read(verb).marks for verb in past}


def _has_name(old: str, terms: Sequence[str]) -> bool:
    names = (word for word in read(old).words if Mark.NAME in word.marks)
    return not set(_terms(names)).isdisjoint(terms)


@lru_cache(CACHED_TEXTS)
def _terms_of(text: str) -> list[str]:
    told = read(text)
    words = [word for clause in told.clauses for word in clause.all_words if word.is_content]
    return _terms([*words, *told.rejected])


def _terms(words: Iterable[Word]) -> list[str]:
    """Return what could name a subject, in order: roots, and pairs of Chinese characters."""
    terms: list[str] = []
    run = ""
    for word in words:
        if has_chinese(word.text):
            run = run[-1:] + word.text
            terms += map("".join, pairwise(run))
        else:
            run = ""
            terms += _roots(word)
    return list(dict.fromkeys(terms))


def _roots(word: Word) -> Iterator[str]:
    if word.marks.isdisjoint({Mark.VALUE, Mark.MANY, Mark.DONE, Mark.UNFINISHED}):
        text = word.text[:-1] if word.text[:-1].isupper() and word.text[-1] == "s" else word.text
        for part in _PARTS.split(plain(text.split()[0])):
            if len(part) >= _SHORTEST_PART and part not in _empty_words():
                yield root(part)


@cache
def _empty_words() -> frozenset[str]:
    lists = (listed("search", key) for key in ("stop_words", "vague_words"))
    return frozenset(plain(word) for words in lists for word in words)


def _shared(terms: Sequence[str], others: Sequence[str]) -> list[str]:
    """Return the terms that the others have too, be it as the start or the end of a compound."""
    return [term for term in terms if any(_are_kin(term, other) for other in others)]


def _are_kin(one: str, other: str) -> bool:
    short, long = (one, other) if len(one) < len(other) else (other, one)
    is_part = long.startswith(short) or long.endswith(short)
    return one == other or (is_part and len(short) >= _SHORTEST_IN_A_COMPOUND)


def _count(terms: Sequence[str]) -> int:
    """Count words. Chinese has one for every two characters."""
    characters = {char for term in terms if has_chinese(term) for char in term}
    return len(characters) // 2 + sum(not has_chinese(term) for term in terms)
