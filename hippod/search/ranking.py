"""Score the passages that may answer a question, as a weighted sum of signals from 0 to 1.

Each signal is one list with a value for each passage, which is several times faster in Python than
a call for each passage.
"""

import heapq
import re
import sqlite3
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache
from itertools import repeat
from operator import add, itemgetter, mul

from msgspec import Struct
from msgspec.structs import replace

from hippod.base.model import Trust
from hippod.lang import packs
from hippod.lang.periods import calendar_words
from hippod.lang.stems import plain, stems
from hippod.lang.text import fold
from hippod.lang.words import has_chinese
from hippod.search import evidence, terms
from hippod.search.evidence import Compare, Evidence, gather, no_evidence
from hippod.search.passages import (
    MAX_PLACES,
    ONE_DAY,
    PLACE_BITS,
    Passage,
    PassageIndex,
    StoredPassage,
    ids_between,
)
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
_OF_WORDS = ("own", "share", "near", "around", "log", "reply")
_OF_FORM = ("period", "time", "name")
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

Scored = tuple[float, StoredPassage]

_NEAR = {-2: 0.7, -1: 0.8, 0: 1.0, 1: 0.5, 2: 0.5}  # a line goes on with what came before it
_AROUND = range(-4, 5)  # the lines that are likely to share a topic
_JUST_AFTER = 0.3  # things are also told a few days after they happened
_JUST_AFTER_DAYS = 8
_LATER_NAME = 0.5  # a question is mostly about the first person whom it names
_DATED = 0.6  # a question that names a time is less about one than a question for it
_SHORT_CHARS = 100

Signals = dict[str, Sequence[float]]

_READ_CHARS = 600  # a passage may be a page long
_LABEL = re.compile(r"[*_]{0,2}(\w{1,24})(?: \w{1,24})?[*_]{0,2}[:：]")
_NAME = re.compile(r' (?<=[a-z] )"?[A-Z]')
_DIGITS_OF_A_TIME = re.compile(r"\d(?:\d\d\d|[:.]\d\d|\. |[月日号点])")
_ENDS_OF_A_QUESTION = ("?", "？")


def rank(
    index: PassageIndex, question: ReadQuestion, limit: int, compare: evidence.Compare | None
) -> list[Scored]:
    """Return at least the best `limit` passages that fit, with their scores, in no order."""
    rows, signals = examine(index, question, limit, compare)
    weights = SENTENCE_WEIGHTS if question.sentence else KEYWORD_WEIGHTS
    weights = JOINED_WEIGHTS if signals.keys() == JOINED_WEIGHTS.keys() else weights
    factors = [weights[name] for name in signals]
    entries: list[Scored] = []
    lines: list[Scored] = []
    for row, *values in zip(rows, *signals.values(), strict=True):
        score = sum(map(mul, factors, values)) * (_HEADING if row.passage.heading else 1.0)
        (lines if row.passage.entry is None else entries).append((score, row))
    return _above_sources(entries, lines) + lines


def examine(
    index: PassageIndex, question: ReadQuestion, limit: int, compare: evidence.Compare | None
) -> tuple[list[StoredPassage], Signals]:
    """Return the passages that may answer the question, and their signals."""
    found = gather(index, question)
    count = max(_SEEDS, limit)
    keys = _candidates(index, found, count, with_neighbours=question.sentence) if found else []
    cosines = evidence.look_up(index, question, compare, count, keys) if compare else {}
    if cosines and evidence.is_worded_freely(question):
        question = replace(question, sentence=True)
    keys = sorted({*keys, *evidence.nearest(question, cosines, count)}, reverse=True)
    if not keys:
        return [], {}
    found = found or no_evidence(index)
    rows = index.rows({*keys, *[key - 1 for key in keys]})
    keys = [key for key in keys if key in rows and key in index.within]
    signals = _measure(question, found, keys, rows)
    if cosines:
        signals |= evidence.measure(question, found, cosines, keys, rows)
    if cosines and question.sentence:
        signals = _tempered(signals, found.coverage)
    return [rows[key] for key in keys], signals


def _tempered(signals: Signals, coverage: float) -> Signals:
    """Keep a word that is shared by chance, or today's date, from outweighing the meaning.

    Words count as far as they cover the question. A fitting day, time or name counts as far as the
    line is about the subject, in meaning or in words.
    """
    signals = signals | {name: [x * coverage for x in signals[name]] for name in _OF_WORDS}
    best = max(signals["meaning"], default=0.0) or 1.0
    pairs = zip(signals["meaning"], signals["near"], strict=True)
    on_subject = [min(max(cosine / best, near), 1.0) for cosine, near in pairs]
    return signals | {name: list(map(mul, signals[name], on_subject)) for name in _OF_FORM}


def _candidates(
    index: PassageIndex, found: Evidence, count: int, with_neighbours: bool
) -> list[int]:
    """Return the best lines and entries by a rough score, and some passages of each period."""
    rough = _rough_scores(found)
    seeds = _best(rough, rough, count)
    keys = {*seeds, *_best(found.entries.intersection(rough), rough, count // 2)}
    if with_neighbours:
        keys.update([key - at for key in seeds if key not in found.entries for at in _NEAR])
    for period in found.periods:
        keys.update(index.narrowed(period).newest("", count // len(found.periods)))
    return sorted(keys, reverse=True)


def _rough_scores(found: Evidence) -> dict[int, float]:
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


def _measure(
    question: ReadQuestion, found: Evidence, keys: list[int], rows: dict[int, StoredPassage]
) -> Signals:
    """Measure each signal for the passages `keys`. `rows` holds them and those before them."""
    own = [found.lines.get(key, 0.0) / found.best for key in keys]
    signals: Signals = {
        "own": own,
        "share": _share(found, keys),
        "period": _period(found.spans, keys),
        "entry": [key in found.entries for key in keys],
    }
    context: Signals = {"log": [found.logs.get(key >> PLACE_BITS, 0.0) for key in keys]}
    if question.sentence:
        context |= _neighbours(found, keys)
        signals |= _dialogue(found, keys, rows) | _wording(question, [rows[key] for key in keys])
    else:
        signals |= _keywords(question, [rows[key].passage.text for key in keys])
    for name, values in context.items():  # an entry is its own context
        triples = zip(signals["entry"], own, values, strict=True)
        signals[name] = [itself if is_entry else value for is_entry, itself, value in triples]
    return signals


def _scores(scores: dict[int, float], keys: list[int]) -> list[float]:
    return list(map(scores.get, keys, repeat(0.0)))


def _total(columns: Iterable[Iterable[float]], length: int, whole: float) -> list[float]:
    total = [0.0] * length
    for column in columns:
        total = list(map(add, total, column))
    return [value / whole for value in total]


def _share(found: Evidence, keys: list[int]) -> list[float]:
    columns = (
        [s and trace.clue.weight * min(s / trace.full, 1.0) for s in _scores(trace.scores, keys)]
        for trace in found.traces
    )
    return _total(columns, len(keys), sum([trace.clue.weight for trace in found.traces]) or 1.0)


def _period(spans: list[range], keys: list[int]) -> list[float]:
    values = [0.0] * len(keys)
    for span in spans:
        after = range(span.stop, span.stop + _JUST_AFTER_DAYS * ONE_DAY)
        here = [1.0 if key in span else _JUST_AFTER * (key in after) for key in keys]
        values = list(map(max, values, here))
    return values


def _neighbours(found: Evidence, keys: list[int]) -> Signals:
    """Each word counts once, where it is nearest, so lines that complete each other gain most."""
    shifted = {at: [key + at for key in keys] for at in _AROUND}
    near, around = [], []
    for trace in found.traces:
        columns = {at: _scores(trace.scores, others) for at, others in shifted.items()}
        near.append(map(max, *[map(worth.__mul__, columns[at]) for at, worth in _NEAR.items()]))
        around.append(map(max, *columns.values()))
    return {
        "near": _total(near, len(keys), found.best),
        "around": _total(around, len(keys), found.best),
    }


def _dialogue(found: Evidence, keys: list[int], rows: dict[int, StoredPassage]) -> Signals:
    def reply(key: int) -> float:
        before = rows.get(key - 1)
        if before is None or key in found.entries or not _asks(before.passage.text):
            return 0.0
        return found.lines.get(key - 1, 0.0) / found.best

    places = [1 if key in found.entries else max(key % MAX_PLACES, 1) for key in keys]
    return {"reply": list(map(reply, keys)), "early": [2 / (1 + place) for place in places]}


def _wording(question: ReadQuestion, rows: list[StoredPassage]) -> Signals:
    texts = [row.passage.text for row in rows]
    speakers = [_speaker_rank(text, question.names) for text in texts]
    about_time = 1.0 if question.asks_time else _DATED * bool(question.periods)
    return {
        "speaker": [0.0 if rank is None else _LATER_NAME**rank for rank in speakers],
        "time": [about_time and about_time * _tells_time(row) for row in rows],
        "name": [question.asks_name and _has_name(text) for text in texts],
        "statement": [not _ends_asking(text) for text in texts],
    }


def _keywords(question: ReadQuestion, texts: list[str]) -> Signals:
    return {
        "phrase": [question.text in fold(text) for text in texts],
        "short": [_SHORT_CHARS / (_SHORT_CHARS + len(text)) for text in texts],
    }


def _speaker_rank(text: str, names: tuple[str, ...]) -> int | None:
    """If the line starts with `Name:`, return the place of that name in `names`."""
    label = _LABEL.match(text)
    name = plain(label[1]) if label else None
    return names.index(name) if name in names else None


def _asks(text: str) -> bool:
    return "?" in text or "？" in text


def _ends_asking(text: str) -> bool:
    return text.endswith(_ENDS_OF_A_QUESTION)


def _has_name(text: str) -> bool:
    """Tell whether a capital letter stands in the middle of a sentence."""
    return _NAME.search(text, 0, _READ_CHARS) is not None


def _tells_time(row: StoredPassage) -> bool:
    if not _time_terms().isdisjoint(row.terms[:_READ_CHARS].split()):
        return True
    return _DIGITS_OF_A_TIME.search(row.passage.text, 0, _READ_CHARS) is not None


@cache
def _time_terms() -> frozenset[str]:
    names = map(plain, calendar_words())
    words = terms.word_list("time_words").union(filter(str.isascii, names))
    return frozenset(stems(word)[packs.DEFAULT] for word in words - terms.word_list("homographs"))


_MAX_HITS = 10_000  # bounds the work, whatever limit is asked for
_PERIOD_LINES = 500  # read for a question that only names a date
_MENTION, _A_HEADING = 0.5, 0.3  # their scores, beside 1 for a line of the period


class Filters(Struct, frozen=True):
    """What a search is limited to.

    Both days are included. `project` is a passage's project or is named in it, in any letter case.
    """

    since: date | None = None
    until: date | None = None
    trust: Trust | None = None
    project: str | None = None


class Match(Struct, frozen=True):
    """A passage that fits a question. Its positive `score` compares only within that question."""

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
    compare: Compare | None = None,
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
        scored = rank(index, asked, limit, compare)
    kept = [(round(score, 6), row) for score, row in scored if _passes(row.passage, filters)]
    kept.sort(key=_order)
    return [Match(row.path, row.passage, score) for score, row in kept[:limit] if score > 0]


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
    return [(_A_HEADING if row.passage.heading else scores[key], row) for key, row in rows.items()]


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
