"""Answering a question from the index."""

import sqlite3
from collections import Counter
from datetime import date

from msgspec import Struct

from hippod.model import Trust
from hippod.search import ids, terms
from hippod.search.passages import Passage


class Filters(Struct, frozen=True):
    since: date | None = None
    until: date | None = None
    trust: Trust | None = None
    project: str | None = None


class Match(Struct, frozen=True):
    path: str
    passage: Passage
    score: float


def search(
    db: sqlite3.Connection, question: str, today: date, limit: int, filters: Filters = Filters()
) -> list[Match]:
    """The passages that fit best, the best first."""
    counts: Counter[int] = Counter()
    for term in set(terms.index_terms(question[:1000]).split()):
        rows = db.execute("SELECT rowid FROM passage_terms(?)", (f'"{term}"',))
        counts.update(key for (key,) in rows if key in ids.between(filters.since, filters.until))
    found = []
    for key, score in sorted(counts.items(), key=lambda item: (-item[1], -item[0]))[:limit]:
        path, text, line, context, trust, project, entry, flagged = db.execute(
            "SELECT path, text, line, context, trust, project, entry, flagged"
            " FROM passages JOIN passage_files ON number = file WHERE id = ?",
            (key,),
        ).fetchone()
        day, level = ids.day_of(key), trust and Trust(trust)
        passage = Passage(text, line, context, day, level, project, entry, bool(flagged))
        found.append(Match(path, passage, float(score)))
    return found
