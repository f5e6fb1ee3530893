"""Scoring passages: a weighted sum of their signals."""

import heapq
from collections.abc import Iterable
from operator import itemgetter, mul

from hippod.search import ids
from hippod.search.evidence import Evidence, gather
from hippod.search.index import Index, Row
from hippod.search.question import Question
from hippod.search.signals import NEAR, Signals, measure

# For a question, fitted by softmax regression on LoCoMo and rounded.
SENTENCE_WEIGHTS = {
    "own": 0.3,  # the rarity of the question's words in the line
    "share": 2.0,  # how many of them it has
    "near": 2.5,  # their rarity in the line or, for less, in the two lines on either side
    "around": 1.7,  # their rarity anywhere within four lines
    "log": 1.1,  # the score of the whole log
    "period": 4.5,  # the line is from a period that the question names, or just after it
    "reply": 1.7,  # the line before it is a question with those words
    "speaker": 2.5,  # the question names who speaks
    "time": 1.8,  # the question is about a time, and the line gives one
    "name": 1.3,  # the question asks for a name, and the line has one
    "early": 0.5,  # news comes first in a log
    "statement": 0.5,  # the line does not end in a question
    "entry": 0.5,  # memory holds what was worth keeping; not fitted
}
# For bare keywords, set so that the line with the words wins and the rest only breaks ties.
KEYWORD_WEIGHTS = {
    "own": 5.0,
    "share": 3.0,
    "period": 4.5,
    "phrase": 1.0,  # the line has the query just as it was typed
    "entry": 0.5,
    "log": 0.3,
    "short": 0.3,
}

_SEEDS = 60  # passages that get a close look, with their neighbours
_HEADING = 0.3  # a heading alone answers little
_SAME_STATEMENT = 0.6  # the share of an entry's terms that the line of its source has
_COMPARED = 60  # of the best entries and lines, for finding which came from which
_JUST_ABOVE = 1.01

Scored = tuple[float, Row]


def rank(index: Index, question: Question, limit: int) -> list[Scored]:
    """At least the best `limit` passages with their scores, in no order; none if nothing fits."""
    rows, signals = examine(index, question, limit)
    weights = SENTENCE_WEIGHTS if question.sentence else KEYWORD_WEIGHTS
    factors = [weights[name] for name in signals]
    entries: list[Scored] = []
    lines: list[Scored] = []
    for row, *values in zip(rows, *signals.values(), strict=True):
        score = sum(map(mul, factors, values)) * (_HEADING if row.passage.heading else 1.0)
        (lines if row.passage.entry is None else entries).append((score, row))
    return _above_sources(entries, lines) + lines


def examine(index: Index, question: Question, limit: int) -> tuple[list[Row], Signals]:
    """The passages that may answer the question, and their signals."""
    found = gather(index, question)
    if found is None:
        return [], {}
    keys = _candidates(index, found, max(_SEEDS, limit), with_neighbours=question.sentence)
    rows = index.rows({*keys, *[key - 1 for key in keys]})
    keys = [key for key in keys if key in rows]
    return [rows[key] for key in keys], measure(question, found, keys, rows)


def _candidates(index: Index, found: Evidence, count: int, with_neighbours: bool) -> list[int]:
    """The best lines and entries by a rough score, and some passages of each named period."""
    rough = _rough_scores(found)
    seeds = _best(rough, rough, count)
    keys = {*seeds, *_best(found.entries.intersection(rough), rough, count // 2)}
    if with_neighbours:
        keys.update([key - at for key in seeds if key not in found.entries for at in NEAR])
    for period in found.periods:
        keys.update(index.narrowed(period).newest("", count // len(found.periods)))
    return sorted(keys, reverse=True)


def _rough_scores(found: Evidence) -> dict[int, float]:
    log, half = found.logs.get, found.best / 2
    rough = {key: own + half * log(key >> ids.PLACE_BITS, 0.0) for key, own in found.lines.items()}
    for period in found.periods:
        rough |= {key: rough[key] + found.best for key in filter(period.__contains__, rough)}
    return rough


def _best(keys: Iterable[int], scores: dict[int, float], count: int) -> list[int]:
    """Among equals the newest, which does not depend on the order of indexing."""
    return sorted(sorted(keys, reverse=True), key=scores.__getitem__, reverse=True)[:count]


def _above_sources(entries: list[Scored], lines: list[Scored]) -> list[Scored]:
    """Lift each entry over the log lines that say the same, which gain from their neighbours."""
    if not entries:
        return []
    entries = sorted(entries, key=itemgetter(0), reverse=True)
    best_lines = heapq.nlargest(_COMPARED, lines, key=itemgetter(0))
    sources = [(score, _own_terms(row)) for score, row in best_lines]
    lifted = []
    for score, row in entries[:_COMPARED]:
        own = _own_terms(row)
        enough = _SAME_STATEMENT * len(own)
        same = (theirs for theirs, words in sources if own and len(own & words) >= enough)
        lifted.append((max(score, next(same, 0.0) * _JUST_ABOVE), row))
    return lifted + entries[_COMPARED:]


def _own_terms(row: Row) -> set[str]:
    return {term for term in row.terms.split() if term[0].isalnum()}
