"""Find which passages and logs hold the words of a question, and what each word is worth there."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Callable, Sequence

from msgspec import Struct, structs

from hippod.lang.text import fold
from hippod.search import terms
from hippod.search.passages import PLACE_BITS, PassageIndex, StoredPassage, ids_between
from hippod.search.question import Clue, ReadQuestion
from hippod.search.terms import any_of, whole_terms

# The IDs that one question may read for its words themselves. It bounds the time of a search.
_BUDGET = 5000
_MIN_LIMIT, _MAX_LIMIT = 300, 1500
_MAX_COMBINED = 6  # the rarest words of a long question settle which lines can win
_MAX_ENTRIES = 5000  # far more than memory holds
# A word on a quarter of the lines, such as the name of a speaker, says next to nothing.
_EVERYWHERE, _MIN_EVERYWHERE, _WORTH_EVERYWHERE = 0.25, 50, 0.05
_SATURATION = 1.2  # BM25's k1


class Trace(Struct, frozen=True):
    """Where one clue was found, with the score that it gives each of those passages.

    `full` is the score for the word itself. It is `solid` if more than a loose form was found,
    and `common` if it is in more passages than were read.
    """

    clue: Clue
    scores: dict[int, float]
    full: float
    solid: bool
    common: bool


class Evidence(Struct, frozen=True):
    """What the index holds for one question.

    `lines` and `logs` are scores, and `best` is the highest of `lines`. `coverage` is the share
    of the question that this best line has. `spans` are the IDs of the periods that the question
    names, and `periods` those of them that have passages.
    """

    traces: list[Trace]
    lines: dict[int, float]
    best: float
    coverage: float
    logs: dict[int, float]
    entries: set[int]
    spans: list[range]
    periods: list[range]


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
    return Evidence(traces, lines, best, coverage, logs, entry_keys(index), spans, periods)


def no_evidence(index: PassageIndex) -> Evidence:
    """Return the evidence for a question none of whose words is found."""
    return Evidence([], {}, 1.0, 0.0, {}, entry_keys(index), [], [])


def entry_keys(index: PassageIndex) -> set[int]:
    """Return the IDs of the passages that are memory entries."""
    return set(index.newest(any_of(terms.ENTRY_TAG), _MAX_ENTRIES))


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
    for form in () if common else others:
        keys = index.newest(form.expression, limit)
        rarity = _rarity(max(holding, len(keys)), passages)
        found.append((clue.weight * form.worth * rarity, form, keys))
    scores: dict[int, float] = {}
    for score, _, keys in sorted(found, key=lambda item: item[0]):
        scores.update(dict.fromkeys(keys, score))
    solid = not clue.guess and any(keys and not form.loose for _, form, keys in found)
    return Trace(clue, scores, found[0][0], solid, common)


def _add_older(index: PassageIndex, traces: list[Trace], periods: list[range], limit: int) -> None:
    """Of a common word only the newest passages were read. Add the older ones that can win.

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


# It takes a question, how many of the nearest passages are wanted, their range, the IDs that they
# must be among, and further IDs. It returns the cosines of all those and of the lines beside them.
Compare = Callable[[str, int, range, list[int] | None, list[int]], dict[int, float]]

# Below these cosines, a line with none of the words is no hit. Who types bare keywords wants those.
_LEAST_FOR_A_SENTENCE, _LEAST_FOR_KEYWORDS = 0.15, 0.35
_MOST_KEYWORDS = 6  # or Chinese characters
_ALL = 1 << 62
_QUOTED = r'["“„«「`]([^"“”„«»「」`]{2,200})["”“»」`]'
# A word with a digit, a joint or a capital inside: E1042, 5433, retry_count, app.py, useEffect.
_IDENTIFIER = r"(?a)\w[\w./:-]*\w"
_TELLS_IDENTIFIER = r"\d|_|\w\w[./]\w\w|[a-z][A-Z]"


def is_worded_freely(question: ReadQuestion) -> bool:
    """Tell whether a question is too long for bare keywords, even if it has no stop word."""
    return len(whole_terms(question.written)) > _MOST_KEYWORDS


def look_up(
    index: PassageIndex, question: ReadQuestion, compare: Compare, count: int, keys: list[int]
) -> dict[int, float]:
    """Return the cosines of the passages `keys` and of the `count` nearest within the index."""
    if not any(map(str.isalpha, question.written)):
        return {}
    among = index.newest("", _ALL) if index.required else None
    return compare(question.written, count, index.within, among, keys)


def nearest(question: ReadQuestion, cosines: dict[int, float], count: int) -> list[int]:
    """Return the passages that are worth a look for their meaning alone.

    To a model, one number or identifier is much like another, so those are only found as written.
    """
    if not question.sentence and _literals(question):
        return []
    least = _LEAST_FOR_A_SENTENCE if question.sentence else _LEAST_FOR_KEYWORDS
    best = heapq.nlargest(count, cosines, key=lambda key: (cosines[key], key))
    return [key for key in best if cosines[key] >= least]


def measure(
    question: ReadQuestion,
    found: Evidence,
    cosines: dict[int, float],
    keys: list[int],
    rows: dict[int, StoredPassage],
) -> dict[str, Sequence[float]]:
    """Measure the signals that a model adds, and those that keep exact matches on top."""
    # A line whose vector is still to be made counts as a middling one.
    usual = sorted(cosines.values())[len(cosines) // 2]
    own = [max(cosines.get(key, usual), 0.0) for key in keys]
    if not question.sentence:
        return {"meaning": own}
    beside = [
        itself if key in found.entries else max(cosines.get(key - 1, 0), cosines.get(key + 1, 0), 0)
        for key, itself in zip(keys, own, strict=True)
    ]
    return {"meaning": own, "beside": beside, "exact": _exact(question, keys, rows)}


def _exact(question: ReadQuestion, keys: list[int], rows: dict[int, StoredPassage]) -> list[float]:
    """Return each passage's share of the literals, or 1 if it has the whole question as typed."""
    wanted, phrase = _literals(question), question.text.strip("?？!！.。 ")
    values = []
    for key in keys:
        text = fold(rows[key].passage.text)
        has = [literal for literal in wanted if literal in text and _as_word(literal).search(text)]
        values.append(1.0 if phrase in text else len(has) / (len(wanted) or 1))
    return values


def _literals(question: ReadQuestion) -> set[str]:
    """Return the identifiers, numbers and quotations of a question. Its dates are none."""
    words = re.findall(_IDENTIFIER, question.written)
    found = [word for word in words if re.search(_TELLS_IDENTIFIER, word)]
    if question.periods:
        found = [word for word in found if not word[0].isdigit()]
    return set(map(fold, found + re.findall(_QUOTED, question.written)))


def _as_word(literal: str) -> re.Pattern[str]:
    return re.compile(rf"(?a)(?<!\w){re.escape(literal)}(?!\w)")
