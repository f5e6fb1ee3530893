"""Find the passages that hold a question's words, and measure how each of them fits it.

Each measure is called a signal. It is one list with a value from 0 to 1 for each passage, which
is several times faster in Python than a call for each passage. `ranking` says what each means.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache
from itertools import repeat
from operator import add, mul

from msgspec import Struct, structs

from hippod.lang import packs
from hippod.lang.periods import calendar_words
from hippod.lang.stems import plain, stems
from hippod.lang.text import fold
from hippod.search import terms
from hippod.search.passages import PLACE_BITS, PassageIndex, StoredPassage, ids_between
from hippod.search.question import Clue, ReadQuestion

# The IDs that one question may read for its words themselves. It bounds the time of a search.
_BUDGET = 5000
_MIN_LIMIT, _MAX_LIMIT = 300, 1500
_MAX_COMBINED = 6  # the rarest words of a long question settle which lines can win
_MAX_ENTRIES = 5000  # far more than memory holds
# A word on a quarter of the lines, such as the name of a speaker, says next to nothing.
_EVERYWHERE, _MIN_EVERYWHERE, _WORTH_EVERYWHERE = 0.25, 50, 0.05
_SATURATION = 1.2  # BM25's k1

# What a word is worth at each distance. A line tends to go on with what came before it.
NEAR = {-2: 0.7, -1: 0.8, 0: 1.0, 1: 0.5, 2: 0.5}
_AROUND = range(-4, 5)  # the lines that are likely to share a topic
_JUST_AFTER = 0.3  # things are also told a few days after they happened
_JUST_AFTER_DAYS = 8
_ONE_DAY = len(ids_between(date.min, date.min))  # in passage IDs
_LATER_NAME = 0.5  # a question is mostly about the first person whom it names
_DATED = 0.6  # a question that names a time is less about one than a question for it
_SHORT_CHARS = 100
_READ_CHARS = 600  # a passage may be a page long
_SPEAKER = re.compile(r"[*_]{0,2}(\w{1,24})(?: \w{1,24})?[*_]{0,2}[:：]")
_NAME = re.compile(r' (?<=[a-z] )"?[A-Z]')
_DIGITS_OF_A_TIME = re.compile(r"\d(?:\d\d\d|[:.]\d\d|\. |[月日号点])")

Signals = dict[str, Sequence[float]]
Rows = dict[int, StoredPassage]  # by ID


class Trace(Struct, frozen=True):
    """A trace says where one clue was found, and what score it gives each of those passages.

    `full` is the score for the word itself. It is `solid` if more than a loose form was found,
    and `common` if it is in more passages than were read.
    """

    clue: Clue
    scores: dict[int, float]
    full: float
    solid: bool
    common: bool


class Evidence(Struct, frozen=True):
    """The evidence is what the index holds for one question; by default, nothing.

    `lines` and `logs` are scores, and `best` is the highest of `lines`. `coverage` is the share
    of the question that this best line has. `spans` are the IDs of the periods that it names, and
    `periods` those of them that have passages. `entries` are the IDs of all memory entries.
    """

    entries: set[int]
    traces: list[Trace] = []
    lines: dict[int, float] = {}
    best: float = 1.0
    coverage: float = 0.0
    logs: dict[int, float] = {}
    spans: list[range] = []
    periods: list[range] = []


def gather(index: PassageIndex, question: ReadQuestion) -> Evidence | None:
    """Look up every clue of the question. Return None if nothing fits it."""
    spans = [ids_between(*span) for period in question.periods for span in period.spans]
    periods = [span for span in spans if index.narrowed(span).exists("")]
    limit = min(max(_BUDGET // (len(question.clues) or 1), _MIN_LIMIT), _MAX_LIMIT)
    files, passages = index.size()
    sought = [_trace(index, clue, limit, passages) for clue in question.clues]
    traces = [trace for trace in sought if trace.scores]
    all_vague = all(clue.vague for clue in question.clues)
    if not periods and not any(t.solid and (all_vague or not t.clue.vague) for t in traces):
        return None
    _add_older(index, traces, periods, limit)
    lines = _line_scores(traces)
    best = max(lines.values(), default=1.0)
    coverage = min(best / (sum([trace.full for trace in sought]) or 1.0), 1.0)
    logs = _log_scores(traces, files)
    return Evidence(entry_keys(index), traces, lines, best, coverage, logs, spans, periods)


def entry_keys(index: PassageIndex) -> set[int]:
    """Return the IDs of the passages that are memory entries."""
    return set(index.newest(terms.any_of(terms.ENTRY_TAG), _MAX_ENTRIES))


def _rarity(holding: int, total: int) -> float:
    """Return BM25's inverse document frequency."""
    return math.log(1 + (max(total - holding, 0) + 0.5) / (holding + 0.5))


def _trace(index: PassageIndex, clue: Clue, limit: int, passages: int) -> Trace:
    itself, *others = clue.forms
    keys = index.newest(itself.expression, limit)
    common = len(keys) == limit
    holding = index.count(itself.expression) if common else len(keys)
    if holding > max(passages * _EVERYWHERE, _MIN_EVERYWHERE):
        clue = structs.replace(clue, weight=clue.weight * _WORTH_EVERYWHERE)
    found = [(clue.weight * _rarity(holding, passages), itself, keys)]
    if not common:
        for form in others:
            keys = index.newest(form.expression, limit)
            rarity = _rarity(max(holding, len(keys)), passages)
            found.append((clue.weight * form.worth * rarity, form, keys))
    scores: dict[int, float] = {}
    for score, _, keys in sorted(found, key=lambda item: item[0]):
        scores.update(dict.fromkeys(keys, score))
    solid = not clue.guess and any(keys and not form.loose for _, form, keys in found)
    return Trace(clue, scores, found[0][0], solid, common)


def _add_older(index: PassageIndex, traces: list[Trace], periods: list[range], limit: int) -> None:
    """Add the older passages that can win, since only a common word's newest ones were read.

    Those have a rarer word too, or the other common ones, or lie in a period of the question.
    """
    by_worth = sorted(traces, key=lambda trace: -trace.full)
    common = [trace for trace in by_worth if trace.common][:_MAX_COMBINED]
    rare = " OR ".join([_word(trace) for trace in by_worth if not trace.common][:_MAX_COMBINED])
    for rank, trace in enumerate(common):
        keys = index.newest(f"{_word(trace)} AND ({rare})", limit) if rare else []
        for period in periods:
            keys += index.narrowed(period).newest(_word(trace), limit // len(periods))
        trace.scores.update(dict.fromkeys(keys, trace.full))
        if rank:
            together = common[: rank + 1]
            keys = index.newest(" AND ".join(map(_word, together)), _MIN_LIMIT)
            for each in together:
                each.scores.update(dict.fromkeys(keys, each.full))


def _word(trace: Trace) -> str:
    return f"({trace.clue.forms[0].expression})"


def _line_scores(traces: list[Trace]) -> dict[int, float]:
    """Return the sum over the clues. A line is short, so a word counts once in it."""
    total: dict[int, float] = {}
    for trace in traces:
        sums = {key: total[key] + trace.scores[key] for key in total.keys() & trace.scores.keys()}
        total |= trace.scores
        total |= sums
    return total


def _log_scores(traces: list[Trace], files: int) -> dict[int, float]:
    """Score whole logs with BM25, by the ID without its place, with 1 for the best."""
    total: dict[int, float] = {}
    for trace in traces:
        if trace.common:
            continue
        clear = trace.full / 2
        lines = Counter([key >> PLACE_BITS for key, s in trace.scores.items() if s >= clear])
        worth = trace.clue.weight * _rarity(len(lines), files)
        for log, count in lines.items():
            total[log] = total.get(log, 0.0) + worth * count / (count + _SATURATION)
    best = max(total.values(), default=1.0)
    return {log: score / best for log, score in total.items()}


def measure_words(question: ReadQuestion, found: Evidence, keys: list[int], rows: Rows) -> Signals:
    """Measure the signals that need no model. `rows` holds the passages and those before them."""
    own = [found.lines.get(key, 0.0) / found.best for key in keys]
    signals: Signals = {
        "own": own,
        "share": _share(found, keys),
        "period": _period(found.spans, keys),
        "entry": [key in found.entries for key in keys],
    }
    context: Signals = {"log": [found.logs.get(key >> PLACE_BITS, 0.0) for key in keys]}
    texts = [rows[key].passage.text for key in keys]
    if question.sentence:
        context |= _neighbours(found, keys)
        about_time = 1.0 if question.asks_time else _DATED * bool(question.periods)
        signals["reply"] = [_reply(found, key, rows) for key in keys]
        signals["early"] = [_early(found, key) for key in keys]
        signals["speaker"] = [_speaker(text, question.names) for text in texts]
        signals["time"] = [about_time and about_time * _tells_time(rows[key]) for key in keys]
        signals["name"] = [question.asks_name and _has_name(text) for text in texts]
        signals["statement"] = [not text.endswith(("?", "？")) for text in texts]
    else:
        signals["phrase"] = [question.text in fold(text) for text in texts]
        signals["short"] = [_SHORT_CHARS / (_SHORT_CHARS + len(text)) for text in texts]
    for name, values in context.items():  # an entry is its own context
        triples = zip(signals["entry"], own, values, strict=True)
        signals[name] = [itself if is_entry else value for is_entry, itself, value in triples]
    return signals


def _scores(scores: dict[int, float], keys: list[int]) -> list[float]:
    return list(map(scores.get, keys, repeat(0.0)))


def _total(columns: Iterable[Iterable[float]], length: int, whole: float) -> list[float]:
    """Add up the columns, and divide each sum by `whole`."""
    total = [0.0] * length
    for column in columns:
        total = list(map(add, total, column))
    return [value / whole for value in total]


def _share(found: Evidence, keys: list[int]) -> list[float]:
    """Return the share of the question's words that each passage has, however rare they are."""
    columns = []
    for trace in found.traces:
        weight, scores = trace.clue.weight, _scores(trace.scores, keys)
        columns.append([score and weight * min(score / trace.full, 1.0) for score in scores])
    return _total(columns, len(keys), sum(trace.clue.weight for trace in found.traces) or 1.0)


def _neighbours(found: Evidence, keys: list[int]) -> Signals:
    """Count each word once, where it is nearest, so that lines which complete each other gain."""
    shifted = {at: [key + at for key in keys] for at in _AROUND}
    near, around = [], []
    for trace in found.traces:
        columns = {at: _scores(trace.scores, others) for at, others in shifted.items()}
        near.append(map(max, *[map(worth.__mul__, columns[at]) for at, worth in NEAR.items()]))
        around.append(map(max, *columns.values()))
    return {
        "near": _total(near, len(keys), found.best),
        "around": _total(around, len(keys), found.best),
    }


def _period(spans: list[range], keys: list[int]) -> list[float]:
    """Score the passages of these periods and, for less, those of the days after them."""
    values = [0.0] * len(keys)
    for span in spans:
        after = range(span.stop, span.stop + _JUST_AFTER_DAYS * _ONE_DAY)
        here = [1.0 if key in span else _JUST_AFTER * (key in after) for key in keys]
        values = list(map(max, values, here))
    return values


def _early(found: Evidence, key: int) -> float:
    """Score a line by how near it stands to the start of its log. An entry always gets 1."""
    place = 1 if key in found.entries else max(key % (1 << PLACE_BITS), 1)
    return 2 / (1 + place)


def _reply(found: Evidence, key: int, rows: Rows) -> float:
    """Return the score of the line before this one, if that line asks something."""
    before = rows[key - 1].passage.text if key - 1 in rows else ""
    if key in found.entries or not ("?" in before or "？" in before):
        return 0.0
    return found.lines.get(key - 1, 0.0) / found.best


def _speaker(text: str, names: tuple[str, ...]) -> float:
    """Score a line that starts with `Name:` by the place of that name among the question's."""
    label = _SPEAKER.match(text)
    name = plain(label[1]) if label else None
    return _LATER_NAME ** names.index(name) if name in names else 0.0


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


def measure_meaning(
    question: ReadQuestion, found: Evidence, cosines: dict[int, float], keys: list[int], rows: Rows
) -> Signals:
    """Measure the signals that a model adds, and the one that keeps exact matches on top."""
    # A line whose vector is still to be made counts as a middling one.
    usual = sorted(cosines.values())[len(cosines) // 2]
    own = [max(cosines.get(key, usual), 0.0) for key in keys]
    if not question.sentence:
        return {"meaning": own}
    beside = [
        itself if key in found.entries else max(cosines.get(key - 1, 0), cosines.get(key + 1, 0), 0)
        for key, itself in zip(keys, own, strict=True)
    ]
    texts = [fold(rows[key].passage.text) for key in keys]
    return {"meaning": own, "beside": beside, "exact": _exact(question, texts)}


def _exact(question: ReadQuestion, texts: list[str]) -> list[float]:
    """Return each text's share of the literals, or 1 if it has the whole question as typed."""
    wanted, phrase = question.literals, question.text.strip("?？!！.。 ")
    values = []
    for text in texts:
        has = [literal for literal in wanted if literal in text and _as_word(literal).search(text)]
        values.append(1.0 if phrase in text else len(has) / (len(wanted) or 1))
    return values


def _as_word(literal: str) -> re.Pattern[str]:
    return re.compile(rf"(?a)(?<!\w){re.escape(literal)}(?!\w)")


def tempered(signals: Signals, coverage: float) -> Signals:
    """Keep a word that is shared by chance, or today's date, from outweighing the meaning.

    Words count as far as they cover the question. A fitting day, time or name counts as far as the
    line is about the subject, in meaning or in words.
    """
    of_words = ("own", "share", "near", "around", "log", "reply")
    signals = signals | {name: [x * coverage for x in signals[name]] for name in of_words}
    best = max(signals["meaning"], default=0.0) or 1.0
    pairs = zip(signals["meaning"], signals["near"], strict=True)
    on_subject = [min(max(cosine / best, near), 1.0) for cosine, near in pairs]
    return signals | {
        name: list(map(mul, signals[name], on_subject)) for name in ("period", "time", "name")
    }
