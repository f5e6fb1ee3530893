"""Scoring passages: a weighted sum of their signals."""

import heapq
from operator import itemgetter

from hippod.search.index import Index, Row
from hippod.search.question import Question
from hippod.search.signals import signals_by_passage

# For a question, fitted by softmax regression on LoCoMo and rounded.
SENTENCE_WEIGHTS = {
    "own": 0.3,  # the rarity of the question's words in the line
    "share": 2.3,  # how many of them it has
    "near": 2.6,  # their rarity in the line or, for less, in the two lines on either side
    "around": 1.2,  # their rarity anywhere within four lines
    "log": 1.6,  # the score of the whole log
    "period": 4.5,  # the line is from a period that the question names, or just after it
    "reply": 1.3,  # the line before it is a question with those words
    "speaker": 2.5,  # the question names who speaks
    "time": 1.8,  # the question is about a time, and the line gives one
    "name": 1.4,  # the question asks for a name, and the line has one
    "detail": 0.5,  # the line has a name, whatever is asked
    "early": 0.7,  # news comes first in a log
    "statement": 0.6,  # the line does not end in a question
    "entry": 0.5,  # memory holds what was worth keeping
}
# For bare keywords, set so that the line with the words wins and the rest only breaks ties.
KEYWORD_WEIGHTS = {"own": 5, "share": 3, "phrase": 1, "near": 0.3, "log": 0.3, "period": 4.5}
KEYWORD_WEIGHTS |= {"short": 0.3, "entry": 0.5}

_HEADING = 0.3  # a heading alone answers little
_SAME_STATEMENT = 0.6  # the share of an entry's terms that the line of its source has
_COMPARED = 60  # of the best entries and lines, for finding which came from which
_JUST_ABOVE = 1.01

Scored = tuple[float, Row]


def rank(index: Index, question: Question, limit: int) -> list[Scored]:
    """At least the best `limit` passages with their scores, in no order."""
    weights = SENTENCE_WEIGHTS if question.sentence else KEYWORD_WEIGHTS
    entries: list[Scored] = []
    lines: list[Scored] = []
    for row, signals in signals_by_passage(index, question, limit):
        score = sum([weights[name] * value for name, value in signals.items()])
        scored = (score * _HEADING if row.is_heading else score, row)
        (lines if row.passage.entry is None else entries).append(scored)
    return _above_sources(entries, lines) + lines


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
