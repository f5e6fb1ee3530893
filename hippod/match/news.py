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
_NOT_YET = frozenset({Mark.DENIAL, Mark.HEDGE, Mark.UNFINISHED})
_DELETE = "<delete>"
_VALUES = frozenset({Mark.NAME, Mark.VALUE})


class News(Struct, frozen=True):
    """News is a later line, with what its log shows about it."""

    text: str
    by_user: bool = False
    reports_done: bool = False
    is_lasting: bool = False  # it reads as a rule or a decision, and not as an order for today


class _Ending(Struct, frozen=True):
    """An ending names the `terms` that are given up, and the `subject` that gives them up."""

    terms: list[str]
    subject: list[str] = []
    is_sure: bool = True


def tells_of_change(news: News) -> bool:
    """Tell whether the news could overtake a statement. Any other can only finish a to-do."""
    return _announces(news) or bool(_endings(news) or phrases(TOPIC, "switching").find(news.text))


def common_terms(lines: Iterable[str]) -> set[str]:
    """Return the terms that so many of the lines have that they point to none."""
    counts = Counter(term for line in lines for term in _terms_of(line))
    return {term for term, count in counts.items() if count > _MOST_HOLDERS}


def evidence(news: News, old: str, common: set[str], *, is_todo: bool) -> int:
    """Count the points for the news having overtaken the old line, apart from `common` terms."""
    shared = _shared(_terms_of(old), _terms_of(news.text))
    if common.issuperset(shared):
        return 0
    stated = _terms_of(old) if is_todo else _terms(_stated(old))
    for ending in _endings(news):
        ended = _shared([term for term in stated if term not in common], ending.terms)
        if not ended or (ending.subject and not _shared(ending.subject, _terms_of(old))):
            continue  # "The rate limiter no longer uses Redis" says nothing of sessions
        first = _shared(ended, ending.terms[:1])
        is_named = _has_name(old, first)
        if ending.is_sure and (is_named or 2 * _count(ended) + bool(first) > _count(ending.terms)):
            return _count(shared) + 1 + (news.is_lasting or is_named)
        if is_named:
            return POSSIBLE
    if is_todo:
        return _for_a_todo(news, old, shared)
    return LIKELY if _switches_from(news, old) else _for_a_statement(news, old, shared)


def says_done(text: str) -> bool:
    """Tell whether a report says outright that work is done, and not only a part of it."""
    marks = read(text).marks
    return Mark.DONE in marks and marks.isdisjoint(_NOT_YET)


def takes_back(prompt: str) -> bool:
    """Tell whether a prompt opens by taking back what was just said: "no wait, scratch that"."""
    found = phrases("forget", "retraction").find(prompt)
    return any(place <= FIRST_WORD + _OPENING for place in found.values())


def says_all_of(text: str, other: str) -> bool:
    """Tell whether a text has all the other's words, and denies the same ones.

    Words such as "in this repo" do not count.
    """
    for _, found in list(phrases("typed", "signs.here").spans(other)):
        # The phrases may overlap, so the text keeps its length.
        other = other[: found.start].ljust(found.end) + other[found.end :]
    words, own = ([*read(line).words, *read(line).rejected] for line in (other, text))
    stated = _stated(other)
    if not words or without(words, own) or without(stated, _stated(text)):
        return False
    denied = without(words, stated)
    return without(denied, _stated(text)) == denied


def _switches_from(news: News, old: str) -> bool:
    """Tell whether the news is "X is a pain, we're switching to Y", and the old line uses X."""
    switch = next((found for _, found in phrases(TOPIC, "switching").spans(news.text)), None)
    if not (switch and news.by_user) or read(news.text).marks & {Mark.HEDGE, Mark.ALSO, Mark.DONE}:
        return False
    subject, new = _terms_of(news.text[: switch.start])[:2], _terms_of(news.text[switch.end :])[:1]
    used = _terms(word for pair in pairwise(_stated(old)) if _has_use(pair) for word in pair)
    return bool(new and _shared(used, subject)) and not _shared(new, _terms_of(old))


def _has_use(words: Iterable[Word]) -> bool:
    return any(word.root == USE for word in words)


def _for_a_statement(news: News, old: str, shared: list[str]) -> int:
    before = _terms_of(old)
    if not _announces(news) or _agrees(old, news.text):
        return 0
    is_a_rule = news.by_user and news.is_lasting
    if not _opens_both(shared, before, _terms_of(news.text)):
        return int(is_a_rule)
    swapped = _own_marks(old, news.text) & _own_marks(news.text, old)
    if news.by_user and not (is_a_rule or _has_changed(news) or Mark.VALUE in swapped):
        return 0  # most prompts with a "now" only go on to the next step
    is_its_subject = before[0] in shared and _count(shared) > 1
    is_other = bool(swapped) or (news.is_lasting and Mark.NAME in _own_marks(news.text, old))
    return max(int(is_a_rule), min(_count(shared), POSSIBLE) - 1 + is_other + is_its_subject)


def _for_a_todo(news: News, todo: str, shared: list[str]) -> int:
    job, told, sentence = _terms_of(todo), _terms_of(news.text), read(news.text)
    has_happened = job[0] in _terms(word for word in sentence.words if word.is_past)
    has_happened = has_happened and _count(shared) > 1 and sentence.marks.isdisjoint(_NOT_YET)
    is_named = bool(sentence.marks & CHANGES) and _has_name(todo, shared) and news.reports_done
    is_about_it = is_named or _opens_both(shared, job, told)
    if not ((has_happened or _reports(news)) and is_about_it) or _count(told) < _SENTENCE:
        return 0
    if _has_own_identifier(todo, news.text) and _has_own_identifier(news.text, todo):
        return 0
    is_over = has_happened or news.reports_done or bool(sentence.marks & {Mark.DONE, *CHANGES})
    is_much = _count(shared) > 1 and 3 * _count(shared) >= _count(job)
    if not (is_over or is_much):
        return 0
    return _count(shared) + (is_over and (is_much or is_named))


def _has_own_identifier(text: str, other: str) -> bool:
    return any("_" in word.text for word in without(read(text).words, read(other).words))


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
def _endings(news: News) -> list[_Ending]:
    """Return what the news calls off, gives up or moves away from."""
    told = read(news.text)
    found = [_given_up(news, clause) for clause in told.clauses if Mark.HEDGE not in clause.marks]
    if _has_changed(news) or (news.is_lasting and _announces(news)):
        found.append(_Ending(_terms(told.rejected)))
    return [ending for ending in found if ending and ending.terms]


def _given_up(news: News, clause: Clause) -> _Ending | None:
    """Find the X of "dropped X", "X is cancelled", "no X any more" and "stop using X"."""
    words = clause.all_words
    for place, word in enumerate(words):
        if word.marks.isdisjoint({Mark.CANCEL, Mark.DENIAL}) and word.root != _DELETE:
            continue
        before, after = _terms(words[:place]), _terms(words[place + 1 :])
        is_removal = word.root == _DELETE and word.is_past and _has_changed(news)
        if Mark.CANCEL in word.marks or word.marks >= {Mark.DENIAL, Mark.CHANGE} or is_removal:
            is_passive = Mark.COPULA in clause.marks or Mark.CANCEL in word.marks
            return _Ending(after, before) if after or not is_passive else _Ending(before)
        if Mark.DENIAL in word.marks:
            return _Ending(after, before) if _is_no_more(news, clause) else None
    if not (news.by_user and clause.words[1:]):
        return None
    verb, *rest = clause.words
    if phrases("forget", "unsure").find(verb.text):
        return _Ending(_terms(rest))
    if _verbs().get(verb.root, frozenset()).isdisjoint({Mark.DENIAL, Mark.CANCEL}):
        return None
    # "Stop the server" is an order for today.
    return _Ending(_terms(rest), is_sure=news.is_lasting or rest[0].root == USE)


def _is_no_more(news: News, clause: Clause) -> bool:
    """Tell whether a denying clause ends in "any more", or has it as a frame: "kein … mehr"."""
    told, last = read(news.text), clause.all_words[-1]
    is_framed = Mark.CHANGE in told.marks - marks_of(w for c in told.clauses for w in c.all_words)
    is_closing = Mark.CHANGE in last.marks and last.text.lower() != "now"
    return is_closing or (is_framed and Mark.STOP in last.marks)


@cache
def _verbs() -> dict[str, frozenset[Mark]]:
    """Return the marks of the verbs of change by their root, since the lists hold only the past."""
    verbs = (verb for key in ("change", "move", "cancel") for verb in listed(TOPIC, f"marks.{key}"))
    return {root(verb): read(verb).marks for verb in verbs if verb.isalpha() and verb[-2:] == "ed"}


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
        if word.is_content and has_chinese(word.text):
            run = run[-1:] + word.text
            terms += map("".join, pairwise(run))
        else:
            run = ""
            terms += _roots(word)
    return list(dict.fromkeys(terms))


def _roots(word: Word) -> Iterator[str]:
    if word.is_content and word.marks.isdisjoint(
        {Mark.VALUE, Mark.MANY, Mark.DONE, Mark.UNFINISHED}
    ):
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
    long = [other for other in others if len(other) >= _SHORTEST_IN_A_COMPOUND]
    return [term for term in terms if term in others or _has_kin(term, long)]


def _has_kin(term: str, long: list[str]) -> bool:
    for other in long if len(term) >= _SHORTEST_IN_A_COMPOUND else ():
        part, whole = (term, other) if term in other else (other, term)
        if part in whole and (whole.startswith(part) or whole.endswith(part)):
            return True
    return False


def _count(terms: Sequence[str]) -> int:
    """Count words. Chinese has one for every two characters."""
    characters = {char for term in terms if has_chinese(term) for char in term}
    return len(characters) // 2 + sum(not has_chinese(term) for term in terms)
