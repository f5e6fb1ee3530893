"""A seeded year: what is said on which day, and for how long it stays true."""

import string
from collections.abc import Iterator
from datetime import date, timedelta
from enum import Enum, auto
from random import Random
from string import Template

from msgspec import Struct
from stdnum import luhn

from benchmarks.year.phrases import Part, Phrases, marks_of, unmarked

FIRST_DAY = date(2025, 1, 6)  # a Monday, so that the 52nd week ends with a review
DAYS = [FIRST_DAY + timedelta(n) for n in range(52 * 7)]
_MOOD_DAYS, _GUESS_DAYS = 7, 14  # how long the method keeps them
_MOODS_A_YEAR = 30
_REPEATS_OF_EACH = 3
_PROJECT_DAYS = 0.2  # the share of ordinary days that go to a project


class Kind(Enum):
    FACT = auto()
    DEADLINE = auto()
    STEP = auto()
    GUESS = auto()
    MOOD = auto()
    SECRET = auto()
    OTHER = auto()  # work, noise and repeats, none of which should add a lasting entry


class Line(Struct, frozen=True):
    """One item of a log, with the truth about it."""

    day: date
    part: Part
    text: str
    kind: Kind = Kind.OTHER
    marks: tuple[str, ...] = ()
    ends: date = date.max  # the first day on which it no longer belongs in memory
    ended_by: str = ""  # the later line that changes or finishes it
    project: str | None = None

    def is_in(self, text: str) -> bool:
        return bool(self.marks) and all(mark in text.lower() for mark in self.marks)


class Log(Struct, frozen=True):
    day: date
    name: str
    text: str
    lines: list[Line]


class Story:
    """Draws the year's logs. The same phrases and seed give the same logs."""

    def __init__(self, phrases: Phrases, seed: int) -> None:
        self._phrases = phrases
        self._random = Random(seed)
        self._free_of_projects = set(DAYS)

    def logs(self) -> list[Log]:
        facts = [line for versions in self._phrases.facts for line in self._fact(versions)]
        planted = [
            *facts,
            *self._repeats(facts),
            *self._decisions(),
            *map(self._deadline, self._phrases.deadlines),
            *(line for step in self._phrases.steps for line in self._step(*step)),
            *map(self._guess, self._phrases.guesses),
            *(self._mood() for _ in range(_MOODS_A_YEAR)),
            *map(self._secret, self._phrases.secrets),
        ]
        return [self._log(day, [line for line in planted if line.day == day]) for day in DAYS]

    def _log(self, day: date, planted: list[Line]) -> Log:
        draw, phrases = self._random, self._phrases
        topic, request, result = draw.choice(phrases.work)
        noise = draw.sample(phrases.noise, draw.randint(1, 3))
        filler = [(Part.REQUESTS, request), (Part.RESULTS, result)]
        filler += [(Part.FINDINGS, phrase) for phrase in noise]
        values = {"thing": draw.choice(phrases.things), "count": draw.randint(2, 40)}
        lines = [Line(day, part, Template(text).substitute(values)) for part, text in filler]
        lines += planted
        draw.shuffle(lines)
        text = phrases.log(topic, [(line.part, line.text) for line in lines], self._project(lines))
        return Log(day, f"{day}-{topic}.md", text, lines)

    def _project(self, lines: list[Line]) -> str | None:
        named = next((line.project for line in lines if line.project), None)
        if named is None and self._random.random() < _PROJECT_DAYS:
            return self._random.choice(list(self._phrases.decisions))
        return named

    def _fact(self, versions: list[str], project: str | None = None) -> Iterator[Line]:
        days = sorted(self._random.sample(sorted(self._free_of_projects), len(versions)))
        if project:  # a log names one project
            self._free_of_projects -= set(days)
        texts = [unmarked(version) for version in versions]
        endings = [*zip(days[1:], texts[1:], strict=True), (date.max, "")]
        for day, version, text, ending in zip(days, versions, texts, endings, strict=True):
            yield Line(day, Part.FINDINGS, text, Kind.FACT, marks_of(version), *ending, project)

    def _repeats(self, facts: list[Line]) -> Iterator[Line]:
        for phrase in self._phrases.repeats * _REPEATS_OF_EACH:
            [first] = [fact.day for fact in facts if fact.marks == marks_of(phrase)]
            yield Line(
                self._random.choice(DAYS[DAYS.index(first) :]), Part.FINDINGS, unmarked(phrase)
            )

    def _decisions(self) -> Iterator[Line]:
        for project, decisions in self._phrases.decisions.items():
            for versions in decisions:
                yield from self._fact(versions, project)

    def _deadline(self, phrase: str) -> Line:
        day = self._random.choice(DAYS)
        # "Next Tuesday" has one meaning only once this week's Tuesday has come.
        ahead = (7 - day.weekday(), 7) if "$weekday" in phrase else (7, 40)
        due = day + timedelta(self._random.randint(*ahead))
        text = Template(unmarked(phrase)).substitute(
            iso=due,
            year=due.year,
            month=self._phrases.months[due.month - 1],
            month_number=due.month,
            day=due.day,
            weekday=self._phrases.weekdays[due.weekday()],
            days=(due - day).days,
        )
        part = self._random.choice([Part.FINDINGS, Part.LEFTOVERS])
        return Line(day, part, text, Kind.DEADLINE, marks_of(phrase), due + timedelta(1))

    def _step(self, phrase: str, done: str) -> tuple[Line, Line]:
        start = self._random.randrange(len(DAYS) - 14)
        day, end = DAYS[start], DAYS[start + self._random.randint(1, 14)]
        step = Line(day, Part.LEFTOVERS, unmarked(phrase), Kind.STEP, marks_of(phrase), end, done)
        return step, Line(end, Part.RESULTS, done)

    def _guess(self, phrase: str) -> Line:
        part = self._random.choice([Part.FINDINGS, Part.FINDINGS, Part.TO_CONFIRM])
        return self._passing(phrase, part, Kind.GUESS, _GUESS_DAYS)

    def _mood(self) -> Line:
        phrase = self._random.choice(self._phrases.moods)
        return self._passing(phrase, Part.FINDINGS, Kind.MOOD, _MOOD_DAYS)

    def _passing(self, phrase: str, part: Part, kind: Kind, days: int) -> Line:
        day = self._random.choice(DAYS)
        return Line(day, part, unmarked(phrase), kind, marks_of(phrase), day + timedelta(days + 1))

    def _secret(self, phrase: str) -> Line:
        template, values = Template(phrase), _made_up_secrets(self._random)
        marks = tuple(values[name].lower() for name in template.get_identifiers())
        part = self._random.choice([Part.RESULTS, Part.FINDINGS, Part.LEFTOVERS])
        return Line(
            self._random.choice(DAYS), part, template.substitute(values), Kind.SECRET, marks
        )


def _made_up_secrets(draw: Random) -> dict[str, str]:
    def characters(alphabet: str, count: int) -> str:
        return "".join(draw.choices(alphabet, k=count))

    card = "4" + characters(string.digits, 14)
    word = characters(string.ascii_lowercase, 7).capitalize()
    return {
        "password": word + characters("-_!", 1) + characters(string.digits, 3),
        "key": "AKIA" + characters(string.ascii_uppercase + "234567", 16),
        "token": "ghp_" + characters(string.ascii_letters + string.digits, 36),
        "card": card + luhn.calc_check_digit(card),
    }
