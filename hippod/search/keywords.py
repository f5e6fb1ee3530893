"""The telling words of one log, section or project, for the index page."""

from collections import Counter
from collections.abc import Sequence

from hippod.search import terms


def keywords(title: str, texts: Sequence[str], limit: int = 5) -> list[str]:
    words, _ = terms.split(terms.normal(" ".join([title, *texts])))
    counts = Counter(w for w in words if w.isalpha() and len(w) <= 24 and not terms.is_unindexed(w))
    return [word for word, _ in counts.most_common(limit)]
