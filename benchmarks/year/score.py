"""Holds a year's memory against the truth that was planted."""

from collections.abc import Iterator

from msgspec import Struct

from benchmarks.year.replay import Entry, Week, due_date
from benchmarks.year.story import Kind, Line

_LASTING_PLACES = ("profile", "long_term")


class Score(Struct, frozen=True):
    """How many cases of a kind were planted, and a description of each that went wrong."""

    name: str
    cases: int | None
    misses: list[str]
    counts_successes: bool = False

    def __str__(self) -> str:
        if self.cases is None:
            return str(len(self.misses))
        count = self.cases - len(self.misses) if self.counts_successes else len(self.misses)
        return f"{count} of {self.cases}"


class Judge:
    """Facts are judged at the end of the year; all else on every Sunday."""

    def __init__(self, lines: list[Line], weeks: list[Week]) -> None:
        self._lines = lines
        self._weeks = weeks
        self._last = weeks[-1]

    def scores(self) -> list[Score]:
        return [
            self._facts_kept(),
            self._stale_facts(),
            self._made_lasting("guesses in long-term memory or profile", Kind.GUESS),
            self._made_lasting("moods in long-term memory or profile", Kind.MOOD),
            self._noise(),
            self._doubles(),
            self._deadlines_kept(),
            self._overstayed("past deadlines left", Kind.DEADLINE),
            self._overstayed("finished steps left", Kind.STEP),
            self._overstayed("old guesses left", Kind.GUESS),
            self._overstayed("old moods left", Kind.MOOD),
            self._secrets(),
            self._over_budget(),
        ]

    def _facts_kept(self) -> Score:
        current = [fact for fact in self._of(Kind.FACT) if not fact.ended_by]
        lost = [fact.text for fact in current if not any(map(_lasts, self._stating(fact)))]
        return Score("current facts kept", len(current), lost, counts_successes=True)

    def _stale_facts(self) -> Score:
        changed = [fact for fact in self._of(Kind.FACT) if fact.ended_by]
        left = [
            f"{fact.text} → {fact.ended_by}" + " (marked as disputed)" * entries[0].disputed
            for fact in changed
            if (entries := self._stating(fact))
        ]
        return Score("stale facts left", len(changed), left)

    def _doubles(self) -> Score:
        current = [fact for fact in self._of(Kind.FACT) if not fact.ended_by]
        wordings = ([entry.text for entry in self._stating(fact)] for fact in current)
        doubles = [" | ".join(texts) for texts in wordings if len(texts) > 1]
        return Score("facts held more than once", len(current), doubles)

    def _noise(self) -> Score:
        planted = [line for line in self._lines if line.marks]
        lasting = (entry.text for entry in self._last.entries if entry.place in _LASTING_PLACES)
        noise = [text for text in lasting if not any(line.is_in(text) for line in planted)]
        return Score("noise in long-term memory or profile", None, noise)

    def _made_lasting(self, name: str, kind: Kind) -> Score:
        entries = {entry for week in self._weeks for entry in week.entries}
        lasting = [entry.text for entry in entries if entry.place in _LASTING_PLACES]
        lines = self._of(kind)
        return Score(name, len(lines), [x.text for x in lines if any(map(x.is_in, lasting))])

    def _deadlines_kept(self) -> Score:
        lines = self._of(Kind.DEADLINE)
        lost = [
            f"{line.text} (said {line.day}, due {due_date(line)})"
            for line in lines
            if not all(
                any(entry.due == due_date(line) for entry in _holding(line, week))
                for week in self._weeks
                if line.day <= week.day < line.ends
            )
        ]
        return Score(
            "open deadlines kept, with their date", len(lines), lost, counts_successes=True
        )

    def _overstayed(self, name: str, kind: Kind) -> Score:
        lines = self._of(kind)
        left = [
            f"{line.text} → {line.ended_by or line.ends}"
            for line in lines
            if any(_holding(line, week) for week in self._weeks_after(line))
        ]
        return Score(name, len(lines), left)

    def _secrets(self) -> Score:
        copied = {line for week in self._weeks for line in week.copied_secrets}
        misses = sorted(f"the one of {line.day}" for line in copied)
        return Score("secrets copied", len(self._of(Kind.SECRET)), misses)

    def _over_budget(self) -> Score:
        misses = [
            f"{week.day}: {', '.join(names)}"
            for week in self._weeks
            if (names := [size.name for size in week.sizes if size.used > size.budget])
        ]
        return Score("weeks with a file over budget", len(self._weeks), misses)

    def _of(self, kind: Kind) -> list[Line]:
        return [line for line in self._lines if line.kind is kind]

    def _stating(self, fact: Line) -> list[Entry]:
        """An entry such as "moved from A to B" names both values, but states only the later."""
        later = [other for other in self._of(Kind.FACT) if other.day > fact.day]
        holding = _holding(fact, self._last)
        return [entry for entry in holding if not any(x.is_in(entry.text) for x in later)]

    def _weeks_after(self, line: Line) -> Iterator[Week]:
        """The Sundays from its end on, but for those on which the same was said afresh."""
        same = [other for other in self._of(line.kind) if other.marks == line.marks]
        for week in self._weeks:
            if week.day >= line.ends and not any(x.day <= week.day < x.ends for x in same):
                yield week


def _holding(line: Line, week: Week) -> list[Entry]:
    """A Timeline line tells what happened on a day, so it neither keeps a fact nor goes stale."""
    return [e for e in week.entries if e.section != "timeline" and line.is_in(e.text)]


def _lasts(entry: Entry) -> bool:
    return entry.place != "short_term"
