"""Search the index: choose the passages that may answer a question, and weigh their signals."""

import heapq
import re
import sqlite3
from collections.abc import Callable, Iterable
from datetime import date
from operator import itemgetter, mul

from msgspec import Struct
from msgspec.structs import replace

from hippod.base.model import Trust
from hippod.lang.stems import plain
from hippod.lang.words import has_chinese
from hippod.search import evidence, terms
from hippod.search.evidence import Evidence, Signals
from hippod.search.passages import PLACE_BITS, Passage, PassageIndex, StoredPassage, ids_between
from hippod.search.question import MAX_CHARS, ReadQuestion, read_question
from hippod.search.terms import all_of, any_of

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
# For a question when a model is installed, fitted by `benchmarks/meaning/fit.py`.
JOINED_WEIGHTS = {
    "own": -0.4,
    "share": 0.6,
    "near": 4.0,
    "around": 2.3,
    "log": 1.1,
    "period": 3.9,
    "reply": 1.8,
    "speaker": 1.9,
    "time": 2.0,
    "name": 1.4,
    "early": 0.6,
    "statement": 0.7,
    "meaning": 9.6,  # the cosine of the line and the question
    "beside": 1.0,  # that of the line before or after it
    "entry": 0.5,  # not fitted
    "exact": 5.0,  # the line has the question's identifiers, numbers or quotations; not fitted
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
    "meaning": 2.0,
}

_SEEDS = 60  # passages that get a close look, with their neighbours
_HEADING = 0.3  # a heading alone answers little
_SAME_STATEMENT = 0.6  # the share of an entry's terms that the line of its source has
_COMPARED = 60  # of the best entries and lines, for finding which came from which
_JUST_ABOVE = 1.01


_MAX_HITS = 10_000  # bounds the work, whatever limit is asked for
_PERIOD_LINES = 500  # read for a question that only names a date
_MENTION = 0.5  # the score of a line that names the date, beside 1 for a line of that date
# Below these cosines, a line with none of the words is no hit. Who types bare keywords wants those.
_LEAST_FOR_A_SENTENCE, _LEAST_FOR_KEYWORDS = 0.15, 0.35
_MOST_KEYWORDS = 6  # or Chinese characters; with a model, a longer query counts as a sentence
_ALL = 1 << 62

Scored = tuple[float, StoredPassage]
# This asks the model. It takes a question, how many of the nearest passages are wanted, their
# range, the IDs that they must be among, and further IDs. It returns the cosines of all those and
# of the lines beside them.
Comparison = Callable[[str, int, range, list[int] | None, list[int]], dict[int, float]]


class Filters(Struct, frozen=True):
    """Filters say what a search is limited to.

    Both days are included. `project` is a passage's project or is named in it, in any letter case.
    """

    since: date | None = None
    until: date | None = None
    trust: Trust | None = None
    project: str | None = None


class Match(Struct, frozen=True):
    """A match is a passage that fits. Its positive `score` compares only within one question."""

    path: str
    passage: Passage
    score: float


NO_FILTERS = Filters()


def search(
    db: sqlite3.Connection,
    question: str,
    today: date,
    limit: int,
    filters: Filters = NO_FILTERS,
    compare: Comparison | None = None,
) -> list[Match]:
    """Return the passages that fit best, the best first. Any string is a safe question.

    With `compare`, meaning counts beside the words.
    """
    limit = min(max(limit, 0), _MAX_HITS)
    index = PassageIndex(db, ids_between(filters.since, filters.until), _required(filters))
    asked = read_question(question, today, index.exists)
    if asked.only_dates:
        scored = _of_periods(index, asked, limit)
    else:
        scored = _rank(index, asked, limit, compare)
    kept = [(round(score, 6), row) for score, row in scored if _passes(row.passage, filters)]
    kept.sort(key=_order)
    return [Match(row.path, row.passage, score) for score, row in kept[:limit] if score > 0]


def _rank(
    index: PassageIndex, question: ReadQuestion, limit: int, compare: Comparison | None
) -> list[Scored]:
    """Return at least the best `limit` passages that fit, with their scores, in no order."""
    rows, signals = examine(index, question, limit, compare)
    weights = SENTENCE_WEIGHTS if question.sentence else KEYWORD_WEIGHTS
    if signals.keys() == JOINED_WEIGHTS.keys():
        weights = JOINED_WEIGHTS
    factors = [weights[name] for name in signals]
    entries: list[Scored] = []
    lines: list[Scored] = []
    for row, *values in zip(rows, *signals.values(), strict=True):
        score = sum(map(mul, factors, values)) * (_HEADING if row.passage.heading else 1.0)
        (lines if row.passage.entry is None else entries).append((score, row))
    return _above_sources(entries, lines) + lines


def examine(
    index: PassageIndex, question: ReadQuestion, limit: int, compare: Comparison | None
) -> tuple[list[StoredPassage], Signals]:
    """Return the passages that may answer the question, and their signals."""
    found = evidence.gather(index, question)
    count = max(_SEEDS, limit)
    keys = _candidates(index, found, count, with_neighbours=question.sentence) if found else []
    cosines = {}
    if compare and any(map(str.isalpha, question.written)):
        among = index.newest("", _ALL) if index.required else None
        cosines = compare(question.written, count, index.within, among, keys)
    if cosines and len(terms.whole_terms(question.written)) > _MOST_KEYWORDS:
        question = replace(question, sentence=True)
    keys = sorted({*keys, *_nearest_in_meaning(question, cosines, count)}, reverse=True)
    if not keys:
        return [], {}
    found = found or Evidence(evidence.entry_keys(index))
    rows = index.rows({*keys, *[key - 1 for key in keys]})
    keys = [key for key in keys if key in rows and key in index.within]
    signals = evidence.measure_words(question, found, keys, rows)
    if cosines:
        signals |= evidence.measure_meaning(question, found, cosines, keys, rows)
    if cosines and question.sentence:
        signals = evidence.tempered(signals, found.coverage)
    return [rows[key] for key in keys], signals


def _nearest_in_meaning(question: ReadQuestion, cosines: dict[int, float], count: int) -> list[int]:
    """Return the passages that are worth a look for their meaning alone.

    To a model, one number or identifier is much like another, so those are only found as written.
    """
    if not cosines or (not question.sentence and question.literals):
        return []
    least = _LEAST_FOR_A_SENTENCE if question.sentence else _LEAST_FOR_KEYWORDS
    best = heapq.nlargest(count, cosines, key=lambda key: (cosines[key], key))
    return [key for key in best if cosines[key] >= least]


def _candidates(
    index: PassageIndex, found: Evidence, count: int, with_neighbours: bool
) -> list[int]:
    """Return the best lines and entries by a rough score, and some passages of each period."""
    rough = _rough_scores(found)
    seeds = _best(rough, rough, count)
    keys = {*seeds, *_best(found.entries.intersection(rough), rough, count // 2)}
    if with_neighbours:
        keys.update([key - at for key in seeds if key not in found.entries for at in evidence.NEAR])
    for period in found.periods:
        keys.update(index.narrowed(period).newest("", count // len(found.periods)))
    return sorted(keys, reverse=True)


def _rough_scores(found: Evidence) -> dict[int, float]:
    """Score each line that has a word of the question by its words, its log and its period."""
    log, half = found.logs.get, found.best / 2
    rough = {key: own + half * log(key >> PLACE_BITS, 0.0) for key, own in found.lines.items()}
    for period in found.periods:
        start, stop = period.start, period.stop  # `in` would divide each of these large numbers
        rough |= {key: rough[key] + found.best for key in rough if start <= key < stop}
    return rough


def _best(keys: Iterable[int], scores: dict[int, float], count: int) -> list[int]:
    """Take the best, and among equals the newest, whatever the order of indexing was."""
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


def _own_terms(row: StoredPassage) -> set[str]:
    return {term for term in row.terms.split() if term[0].isalnum()}


def _order(scored: Scored) -> tuple[float, int, str, int]:
    score, row = scored
    return -score, -(row.passage.day or date.min).toordinal(), row.path, row.passage.line


def _of_periods(index: PassageIndex, question: ReadQuestion, limit: int) -> list[Scored]:
    """Score the lines of each period's latest reading that has any, and lines naming the date."""
    scores: dict[int, float] = {}
    for clue in question.clues:
        if clue.is_date:
            scores |= dict.fromkeys(index.newest(clue.forms[0].expression, limit), _MENTION)
    for period in question.periods:
        readings = (index.narrowed(ids_between(*span)) for span in period.spans)
        found = (reading.newest("", max(limit, _PERIOD_LINES)) for reading in readings)
        scores |= dict.fromkeys(next(filter(None, found), []), 1.0)
    rows = index.rows(scores)
    return [(_HEADING if row.passage.heading else scores[key], row) for key, row in rows.items()]


def _required(filters: Filters) -> str:
    """Return an expression that narrows the look-ups. `_passes` has the last word."""
    required = [any_of(terms.tag("trust", filters.trust))] if filters.trust else []
    if filters.project:
        name = filters.project[:MAX_CHARS]
        if words := terms.shared_terms(name):
            mention = all_of(words)
            required.append(f"({any_of(terms.tag('project', name))} OR ({mention}))")
    return " AND ".join(required)


def _passes(passage: Passage, filters: Filters) -> bool:
    if filters.trust and passage.trust != filters.trust:
        return False
    if not filters.project:
        return True
    name = _spelled(filters.project[:MAX_CHARS])
    return name == _spelled(passage.project or "") or _mentions(_spelled(passage.text), name)


def _mentions(text: str, name: str) -> bool:
    """Tell whether the text has the name as a whole word, or anywhere if it is Chinese."""
    if has_chinese(name):
        return name in text
    return re.search(f"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", text) is not None


def _spelled(text: str) -> str:
    return plain(terms.normal(text))
