"""Search memory and logs, show each fact once, and mark what is no longer so."""

import datetime as dt
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations

from msgspec import Struct
from msgspec.structs import replace

from hippod.base.model import Place, Section, Trust
from hippod.commands.entries import cached_lines
from hippod.lang.text import bare, shorten
from hippod.markdown.entries import Entry
from hippod.markdown.own_lines import without_frame
from hippod.memory.doubts import sentences_in, words_against
from hippod.memory.project_names import is_conversation
from hippod.memory.reach import Reach, Within, everything
from hippod.memory.reading import Look, read
from hippod.memory.sources import Retired, note_recalled, sources_of, statement_digest, twin_id
from hippod.memory.workspace import Workspace
from hippod.search.passages import Passage
from hippod.search.ranking import NO_FILTERS, Filters, Match, search
from hippod.search.terms import content_terms, whole_terms
from hippod.vault.receipts import Happened, Reason

# Leaving for lack of room, as an unconfirmed guess or by a merge makes nothing untrue.
_NO_LONGER_SO = (Reason.REPLACED, Reason.ASKED, Reason.WITHDRAWN, Reason.DONE, Reason.EXPIRED)
_OUTDATED_WEIGHT = 0.8
_MAX_TEXT_CHARS = 1_000
_COUNTED = 3  # the first hits count as recalled; further down stands what hardly fits
_MAX_SUCCESSORS = 50
_SPARE_MATCHES = 20  # beyond the limit, since some repeat others
_SPARE_MATCHES_IN_A_FOLDER = 150  # where most may be out of reach
_SLIGHT_BYTES = 24  # "ok thanks, that works", or eight Chinese characters
_CLEARLY_BETTER = 1.5  # times the score of its entry, for a log line to be shown instead
_RIVALS_COMPARED = 12
_RIVALS_SHARE = 0.6  # of the shorter line's terms, which two values of one fact have in common


class Hit(Struct, frozen=True):
    """A hit is one line that `recall` found."""

    text: str
    path: str
    line: int
    trust: Trust | None
    date: dt.date | None
    outdated: bool
    score: float
    id: str | None = None  # of a memory entry
    injection: bool = False  # it tries to instruct its reader
    project: str | None = None
    doubted_by: str | None = None  # later words that seem to have overtaken it


def recall(
    ws: Workspace,
    question: str,
    limit: int = 10,
    filters: Filters = NO_FILTERS,
    within: Within = everything,
    *,
    fresh: bool = False,
) -> list[Hit]:
    """Find the lines `within` reach that best answer a question.

    With `fresh`, the cache is taken as it is.
    """

    def query() -> list[Hit]:
        ws.meaning.catch_up(ws.db)
        hits = _Recall(ws, question, filters, within(ws)).hits(limit)
        note_recalled(ws, [hit.id for hit in hits[:_COUNTED] if hit.id and not hit.outdated])
        return hits

    return read(ws, query, Look.NOWHERE if fresh else Look.UNWATCHED)


class _Recall:
    """This class runs one search, and turns the index's matches into hits."""

    def __init__(self, ws: Workspace, question: str, filters: Filters, reach: Reach) -> None:
        self._ws = ws
        self._question = question
        self._asked = set(whole_terms(question[:_MAX_TEXT_CHARS]))
        self._reach = reach
        self._retired = Retired(ws)
        self._with_successors = filters == NO_FILTERS
        if filters.project:
            project = reach.project or reach.names.canonical(filters.project)
            filters = replace(filters, project=project)
        self._filters = filters

    def hits(self, limit: int) -> list[Hit]:
        """Return the best hits. What replaced a fact ranks above it, even if it did not match."""
        if self._reach.off:
            return []
        hits: list[Hit] = []
        told: dict[str, int] = {}  # for each entry's ID and each wording, the hit that shows it
        for match in self._matches(limit):
            if len(hits) >= limit + _RIVALS_COMPARED:
                break
            for hit, entries in self._expand(match):
                wording = f"{hit.project} {hit.outdated} {bare(hit.text)}"
                facts = entries if self._is_timeline(hit) else [*entries, wording]
                number = next((told[fact] for fact in facts if fact in told), None)
                is_news = not hit.id and any(entry not in told for entry in entries)
                if number is None or is_news:
                    number = len(hits)
                    hits.append(hit)
                else:
                    hits[number] = _better(hits[number], hit)
                told = dict.fromkeys(facts, number) | told
        hits = [hit for hit in hits if not self._only_sums_up(hit, hits)]
        return self._newer_first(sorted(hits, key=lambda hit: -hit.score))[:limit]

    def _matches(self, limit: int) -> Iterator[Match]:
        """Yield the matches, and then those of the project that other projects crowded out."""
        reach, filters = self._reach, self._filters
        wanted = limit + (_SPARE_MATCHES if reach.is_everything else _SPARE_MATCHES_IN_A_FOLDER)
        matches = self._search(wanted, filters)
        yield from matches
        if len(matches) == wanted and reach.project and not filters.project:
            own = replace(filters, project=reach.project)
            further = self._search(limit + _SPARE_MATCHES, own)
            for match in further:
                yield replace(match, score=matches[-1].score * match.score / further[0].score)

    def _search(self, limit: int, filters: Filters) -> list[Match]:
        ws = self._ws
        compare = ws.meaning.compare if ws.meaning.choice().model else None
        return search(ws.db, self._question, ws.today(), limit, filters, compare)

    def _expand(self, match: Match) -> Iterator[tuple[Hit, list[str]]]:
        """Yield a hit for the match and for what replaced it, each with the IDs of its entries."""
        passage = match.passage
        filed_as = self._entries_from(match) if passage.entry is None else [passage.entry]
        if not self._may_show(match, filed_as):
            return
        if passage.entry is None:
            passage, filed_as = self._part_asked_for(passage, filed_as)
        if passage.entry is None and self._fits_an_unfiled_part(passage, filed_as):
            filed_as = []
        successors = list(filter(None, map(self._last_successor, filter(None, filed_as))))
        live = [self._entries[key] for key in filed_as if key in self._entries]
        if passage.entry is None:
            text, trust = _untagged(passage.text)
            project = self._reach.project_of_line(match.path, passage.text)
        else:
            text, trust = passage.text, passage.trust
            project = self._project(live[0]) if live else passage.project
        hit = Hit(
            shorten(text, _MAX_TEXT_CHARS),
            match.path,
            passage.line,
            next((entry.trust for entry in live), trust),
            passage.day,
            bool(successors),
            round(match.score * (_OUTDATED_WEIGHT if successors else 1), 4),
            passage.entry or None,
            passage.flagged,
            project,
            next(filter(None, map(self._doubt_about, live)), None),
        )
        yield hit, [key for key in filed_as if key]
        if self._with_successors:
            for entry in map(self._entries.get, successors):
                if entry and self._reach.admits(entry):
                    yield self._entry_hit(entry, round(match.score, 4)), [entry.id]

    def _may_show(self, match: Match, filed_as: list[str]) -> bool:
        """Tell whether a match is within reach and says something."""
        passage, reach = match.passage, self._reach
        if passage.entry is not None:
            entry = self._lines.get((match.path, passage.line))
            if entry is None:
                return reach.is_everything
            is_filler = entry.target.section is Section.TIMELINE and is_conversation(entry.text)
            return not is_filler and reach.admits(entry)
        if self._is_padding(passage):
            return False
        if reach.is_everything:
            return True
        if not reach.admits_line(match.path, passage.text):  # before the change log is read for it
            return False
        found = (self._entries.get(key) or self._retired.get(key) for key in filed_as)
        return reach.admits_line(match.path, passage.text, [entry for entry in found if entry])

    def _part_asked_for(self, passage: Passage, filed_as: list[str]) -> tuple[Passage, list[str]]:
        """Cut a partly outdated log line down to that part or to the rest, whichever fits better.

        Return it with the entries of the part that is kept.
        """
        ended = [key for key in filed_as if self._last_successor(key)]
        said = without_frame(_untagged(passage.text)[0]) if ended else ""
        terms = {part: content_terms(part) for part in sentences_in(said)}
        entries = [self._retired.get(key) for key in ended] if len(terms) > 1 else []
        if not entries or None in entries:
            return passage, filed_as
        over = set()
        for entry in filter(None, entries):
            own = content_terms(entry.text)
            shared = {part: len(found & own) for part, found in terms.items()}
            most = max(shared.values())
            over |= {part for part, n in shared.items() if n == most or 2 * n > len(terms[part])}
        best = max(terms, key=lambda part: (len(terms[part] & self._asked), part in over))
        kept = [part for part in terms if (part in over) == (best in over)]
        if len(kept) == len(terms):
            return passage, filed_as
        text = passage.text.replace(said, " ".join(kept))
        keys = [key for key in filed_as if (key in ended) == (best in over)]
        return replace(passage, text=text), keys

    def _fits_an_unfiled_part(self, passage: Passage, filed_as: list[str]) -> bool:
        """Tell whether a log line matches mostly by words that its entries have left out."""
        if not filed_as or not all(key in self._entries for key in filed_as):
            return False
        said = without_frame(_untagged(passage.text)[0])
        found = content_terms(said) & self._asked
        filed = content_terms(" ".join(self._entries[key].text for key in filed_as))
        return len(found - filed) > len(found & filed)

    def _is_padding(self, passage: Passage) -> bool:
        """Tell whether a line is a heading or a few typed words, and only stands near a hit."""
        said = without_frame(passage.text)
        if said == passage.text and not passage.heading:
            return False
        return len(said.encode()) <= _SLIGHT_BYTES and self._asked.isdisjoint(whole_terms(said))

    def _only_sums_up(self, hit: Hit, hits: list[Hit]) -> bool:
        """Tell whether a hit is the Timeline's line for a log that has a hit of its own."""
        if not self._is_timeline(hit):
            return False
        logs = {log.path for log in sources_of(self._ws, self._entries[hit.id or ""])}
        return any(other.path in logs for other in hits)

    def _is_timeline(self, hit: Hit) -> bool:
        entry = self._entries.get(hit.id or "")
        return entry is not None and entry.target.section is Section.TIMELINE

    def _newer_first(self, hits: list[Hit]) -> list[Hit]:
        """Let two lines swap places if the lower one gives a newer value for the same thing."""
        terms = {hit: set(whole_terms(hit.text)) for hit in hits[:_RIVALS_COMPARED]}
        order = list(terms)
        for upper, lower in combinations(range(len(order)), 2):
            old, new = order[upper], order[lower]
            is_newer = old.date and new.date and new.date > old.date and not new.outdated
            if is_newer and old.project == new.project and self._rivals(terms[old], terms[new]):
                order[upper], order[lower] = new, old
        top = [replace(hit, score=place.score) for hit, place in zip(order, hits, strict=False)]
        return top + hits[len(top) :]

    def _rivals(self, old: set[str], new: set[str]) -> bool:
        """Tell by their terms whether two lines are about one thing, and fit the query alike."""
        fits_as_well = bool(old & self._asked) and old & self._asked <= new
        return fits_as_well and len(old & new) >= _RIVALS_SHARE * min(len(old), len(new))

    def _entries_from(self, match: Match) -> list[str]:
        """Return the IDs of the entries that a log's line was filed as."""
        ledger = self._ws.ledger
        log = ledger.log_at(match.path)
        items = ledger.items_of(log.copy_of or log.log) if log else []
        digest = statement_digest(match.passage.text) if items else ""
        return [item.entry for item in items if item.block == digest and item.entry]

    def _last_successor(self, key: str) -> str | None:
        """Return the ID of what finally replaced an entry, or None while it still holds.

        An entry that is no longer so and has no successor gives its own ID.
        """
        last = None
        for _ in range(_MAX_SUCCESSORS):
            event = None if key in self._entries else self._ws.ledger.latest(key, Happened.RETIRED)
            if event is None or event.reason not in _NO_LONGER_SO:
                break
            if not event.successor:
                return key
            key = last = event.successor
        return last

    def _project(self, entry: Entry) -> str | None:
        """Return an entry's project. A short-term line has that of its twin or of its log."""
        if entry.target.project or entry.target.place is not Place.SHORT_TERM:
            return entry.target.project
        twin = self._entries.get(twin_id(entry.id))
        return twin.target.project if twin else next(iter(self._reach.projects_of(entry)), None)

    def _entry_hit(self, entry: Entry, score: float) -> Hit:
        place = (entry.path, entry.line)
        hit = Hit(entry.text, *place, entry.trust, entry.day, False, score, entry.id)
        return replace(hit, project=self._project(entry), doubted_by=self._doubt_about(entry))

    def _doubt_about(self, entry: Entry) -> str | None:
        """Return the later words that cast doubt on an entry, if they are within reach."""
        words = words_against(self._ws, entry)
        if words and self._reach.admits_line(words.path, words.line):
            return shorten(words.text, _MAX_TEXT_CHARS)
        return None

    @cached_property
    def _lines(self) -> dict[tuple[str, int], Entry]:
        return {(entry.path, entry.line): entry for entry in cached_lines(self._ws)}

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        return {entry.id: entry for entry in self._lines.values() if entry.id}


def _better(first: Hit, later: Hit) -> Hit:
    """Choose between two hits for one fact: the entry, unless only the log has what was asked."""
    says_more = first.score > _CLEARLY_BETTER * later.score and len(first.text) > len(later.text)
    chosen = later if later.id and not first.id and not says_more else first
    return replace(chosen, score=max(first.score, later.score))


def _untagged(text: str) -> tuple[str, Trust | None]:
    """Return a log line without its tags, and F0 if they mark it as a guess."""
    if "[" not in text and "【" not in text:
        return text, None
    from hippod.extract.tags import read_tags  # imported here: most lines have no tags

    tagged = read_tags(text)
    return tagged.text or text, Trust.F0 if tagged.trust is Trust.F0 else None
