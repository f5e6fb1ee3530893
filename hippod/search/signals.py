"""Choosing the passages worth a close look, and measuring each in a few ways from 0 to 1."""

import heapq

from hippod.search import evidence, ids, terms, traits
from hippod.search.clues import any_of
from hippod.search.evidence import Trace
from hippod.search.index import Index, Row
from hippod.search.question import Question
from hippod.text import fold

_SEEDS = 80  # passages that get a close look, with their neighbours
_NEAR = {-2: 0.7, -1: 0.8, 0: 1.0, 1: 0.5, 2: 0.5}  # a line goes on with what came before it
_AROUND = 4  # lines on either side that are likely to share a topic
_JUST_AFTER = 0.2  # things are also told a few days after they happened
_JUST_AFTER_DAYS = 8
_LATER_NAME = 0.5  # a question is mostly about the first person whom it names
_DATED_ONLY = 0.6  # a question that names a time is less about one than a question for it
_SHORT_CHARS = 100
_MAX_ENTRIES = 5000  # far more than memory holds

Signals = dict[str, float]


def signals_by_passage(index: Index, question: Question, limit: int) -> list[tuple[Row, Signals]]:
    """The passages that may answer a question, with their signals; none if nothing fits."""
    spans = [ids.between(*span) for period in question.periods for span in period.spans]
    periods = [span for span in spans if index.narrowed(span).exists("")]
    traces = evidence.find_traces(index, question.clues, periods)
    if not periods and not _anything_fits(question, traces):
        return []
    findings = _Findings(index, question, traces, spans)
    keys = findings.candidates(max(_SEEDS, limit), periods)
    rows = index.rows({*keys, *[key - 1 for key in keys]})
    keys = [key for key in keys if key in rows]
    return list(zip([rows[key] for key in keys], findings.signals(keys, rows), strict=True))


def _anything_fits(question: Question, traces: list[Trace]) -> bool:
    all_vague = all(clue.vague for clue in question.clues)
    return any(trace.solid and (all_vague or not trace.clue.vague) for trace in traces)


class _Findings:
    """What the index holds for one question."""

    def __init__(self, index: Index, question: Question, traces: list[Trace], spans: list[range]):
        self.index = index
        self.question = question
        self.traces = traces
        self.spans = spans
        self.lines = evidence.line_scores(traces)
        self.best = max(self.lines.values(), default=1.0)
        self.logs = evidence.log_scores(traces, files=index.size()[0])
        self.entries = set(index.newest(any_of(terms.ENTRY_TAG), _MAX_ENTRIES))

    def candidates(self, count: int, periods: list[range]) -> list[int]:
        """The best by a rough score, some of each period, and for a sentence their neighbours."""
        rough = self._rough_scores()
        seeds = heapq.nlargest(count, sorted(rough, reverse=True), key=rough.__getitem__)
        entries = sorted(self.entries.intersection(rough), reverse=True)
        keys = {*seeds, *heapq.nlargest(count // 2, entries, key=rough.__getitem__)}
        if self.question.sentence:
            keys.update([key - at for key in seeds if key not in self.entries for at in _NEAR])
        for period in periods:
            keys.update(self.index.narrowed(period).newest("", count // len(periods)))
        return sorted(keys, reverse=True)

    def _rough_scores(self) -> dict[int, float]:
        log, half = self.logs.get, self.best / 2
        rough = {k: own + half * log(k >> ids.PLACE_BITS, 0.0) for k, own in self.lines.items()}
        for span in self.spans:
            start, stop = span.start, span.stop
            rough.update({k: s + self.best for k, s in rough.items() if start <= k < stop})
        return rough

    def signals(self, keys: list[int], rows: dict[int, Row]) -> list[Signals]:
        found = []
        for key in keys:
            signals = self._of_words(key)
            if self.question.sentence:
                signals |= self._of_neighbours(key, rows) | self._of_wording(rows[key])
            else:
                signals |= self._of_keywords(rows[key].passage.text)
            found.append(signals)
        return found

    def _of_words(self, key: int) -> Signals:
        own = self.lines.get(key, 0.0) / self.best
        held = [
            min(t.scores[key] / t.full, 1.0) * t.clue.weight for t in self.traces if key in t.scores
        ]
        is_entry = key in self.entries
        return {
            "own": own,
            "share": sum(held) / (sum([trace.clue.weight for trace in self.traces]) or 1),
            "log": own if is_entry else self.logs.get(key >> ids.PLACE_BITS, 0.0),
            "period": self._period(key),
            "entry": is_entry,
        }

    def _period(self, key: int) -> float:
        if any(key in span for span in self.spans):
            return 1.0
        after = _JUST_AFTER_DAYS * ids.ONE_DAY
        return _JUST_AFTER * any(0 <= key - span.stop < after for span in self.spans)

    def _of_neighbours(self, key: int, rows: dict[int, Row]) -> Signals:
        if key in self.entries:
            own = self.lines.get(key, 0.0) / self.best
            return {"near": own, "around": own}
        near = around = 0.0
        for trace in self.traces:
            get = trace.scores.get
            near += max([get(key + at, 0.0) * worth for at, worth in _NEAR.items()])
            around += max([get(k, 0.0) for k in range(key - _AROUND, key + _AROUND + 1)])
        is_reply = key - 1 in rows and traits.asks(rows[key - 1].passage.text)
        return {
            "near": near / self.best,
            "around": around / self.best,
            "reply": self.lines.get(key - 1, 0.0) / self.best * is_reply,
            "early": 2 / (1 + max(key % ids.MAX_PLACES, 1)),
        }

    def _of_wording(self, row: Row) -> Signals:
        text, question = row.passage.text, self.question
        speaker = traits.speaker_rank(text, question)
        about_time = 1.0 if question.asks_time else _DATED_ONLY * bool(question.periods)
        has_name = traits.has_name(text)
        return {
            "speaker": 0.0 if speaker is None else _LATER_NAME**speaker,
            "time": about_time and about_time * traits.tells_time(text, row.terms),
            "name": has_name and question.asks_name,
            "detail": has_name,
            "statement": not traits.ends_asking(text),
        }

    def _of_keywords(self, text: str) -> Signals:
        return {
            "phrase": self.question.text in fold(text),
            "short": _SHORT_CHARS / (_SHORT_CHARS + len(text)),
        }
