"""Seeded session logs of about 1.5 KB in three languages, and questions to ask of them."""

import os
import tomllib
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from enum import IntEnum
from itertools import count, cycle, islice
from pathlib import Path
from random import Random
from string import Template

import msgspec
from msgspec import Struct

LANGUAGES = ("en", "de", "zh")
QUESTIONS = 9  # each form in each language
_LOG_BYTES = 1_400  # items are added up to here; the last one and the headings make it 1.5 KB
_PAST_DAYS = 730
_FACT_SHARE, _GUESS_SHARE, _PROJECT_SHARE = 0.3, 0.15, 0.3  # of the logs
_SYLLABLES = ("ka", "lo", "mi", "ren", "tu", "vos", "zel", "dar", "pin", "qua", "sor", "bel")


class Part(IntEnum):
    """The sections of a log, in the order of `Sentences.headings`."""

    REQUESTS = 0
    RESULTS = 1
    FINDINGS = 2
    LEFTOVERS = 3
    TO_CONFIRM = 4


class Sentences(Struct, frozen=True):
    headings: list[str]
    projects: list[str]
    facts: list[str]
    guesses: list[str]
    nouns: str
    requests: list[str]
    results: list[str]
    findings: list[str]
    leftovers: list[str]

    def log(self, topic: str, items: Iterable[tuple[Part, str]], project: str | None) -> str:
        """Write a log in the method's form."""
        lines = ["---", f"project: {project}", "---"] if project else []
        lines.append(f"# {topic.replace('-', ' ').capitalize()}")
        sections: dict[Part, list[str]] = {}
        for part, text in items:
            sections.setdefault(part, []).append(f"- {text}")
        for part in sorted(sections):
            lines += ["", f"## {self.headings[part]}", *sections[part]]
        return "\n".join(lines) + "\n"


class Log(Struct, frozen=True):
    day: date
    name: str
    text: str

    def save(self, folder: Path) -> Path:
        path = folder / f"{self.name}.md"
        path.write_text(self.text, encoding="utf-8")
        return path


class Corpus:
    def __init__(self, seed: int = 1) -> None:
        text = Path(__file__).with_name("sentences.toml").read_text(encoding="utf-8")
        self._sentences = msgspec.convert(tomllib.loads(text), dict[str, Sentences])
        self._random = Random(seed)
        self._numbers = count()
        self._today = datetime.now(UTC).date()

    def past_logs(self) -> Iterator[Log]:
        for language in cycle(LANGUAGES):
            yield self._log(language, self._today - timedelta(self._random.randint(1, _PAST_DAYS)))

    def short_old_logs(self) -> Iterator[Log]:
        """Yield logs of one result each, which are too old to add anything to memory."""
        for language in cycle(LANGUAGES):
            own = self._sentences[language]
            day = self._today - timedelta(_PAST_DAYS + self._random.randint(1, _PAST_DAYS))
            topic = self._fill("$a-$b", language).lower()
            plain = own.results[:4]  # a later one gives a reason, and so reads as a decision
            result = (Part.RESULTS, self._fill(self._random.choice(plain), language))
            yield Log(day, f"{day}-{topic}-{next(self._numbers)}", own.log(topic, [result], None))

    def similar_entries(self, number: int) -> list[str]:
        """Return English statements of a few forms, so that each resembles many others."""
        forms = cycle(self._sentences["en"].findings)
        return [self._fill(form, "en") for form in islice(forms, number)]

    def questions(self, number: int) -> list[str]:
        """In turn: two common words, a rare name with a common word, and a whole sentence."""
        questions: list[str] = []
        for language in islice(cycle(LANGUAGES), number):
            forms = ["$a $b", "$name $a", self._random.choice(self._sentences[language].findings)]
            form = forms[len(questions) // len(LANGUAGES) % len(forms)]
            questions.append(self._fill(form, language))
        return questions

    def _log(self, language: str, day: date) -> Log:
        draw, own = self._random, self._sentences[language]
        items = list(self._about_the_user(language))
        fixed = [(Part.REQUESTS, own.requests), *[(Part.LEFTOVERS, own.leftovers)] * 2]
        items += [(part, self._fill(draw.choice(forms), language)) for part, forms in fixed]
        bulk = cycle([(Part.RESULTS, own.results), (Part.FINDINGS, own.findings)])
        while sum(len(f"- {text}\n".encode()) for _, text in items) < _LOG_BYTES:
            part, forms = next(bulk)
            items.append((part, self._fill(draw.choice(forms), language)))
        topic = self._fill("$a-$b", language).lower()
        project = draw.choice(own.projects) if draw.random() < _PROJECT_SHARE else None
        return Log(day, f"{day}-{topic}-{next(self._numbers)}", own.log(topic, items, project))

    def _about_the_user(self, language: str) -> Iterator[tuple[Part, str]]:
        draw, own = self._random, self._sentences[language]
        if draw.random() < _FACT_SHARE:
            yield Part.FINDINGS, draw.choice(own.facts)
        if draw.random() < _GUESS_SHARE:
            yield Part.TO_CONFIRM, draw.choice(own.guesses)

    def _fill(self, form: str, language: str) -> str:
        draw = self._random
        a, b = draw.sample(self._sentences[language].nouns.split(), 2)
        return Template(form).substitute(
            a=a,
            b=b,
            name=self._word().capitalize(),
            file=f"src/{self._word()}/{self._word()}.py",
            commit=f"{draw.getrandbits(28):07x}",
            n=draw.randint(2, 99),
            m=draw.randint(2, 99),
        )

    def _word(self) -> str:
        return "".join(self._random.choices(_SYLLABLES, k=self._random.randint(2, 4)))


def logs_with_lines(lines: int) -> Iterator[Log]:
    """As many logs as it takes to have this many list items."""
    for log in Corpus().past_logs():
        yield log
        lines -= log.text.count("\n- ")
        if lines <= 0:
            return


def save_as_old(logs: Iterable[Log], folder: Path) -> None:
    """Each file gets the time of its day, as in a vault that grew."""
    for log in logs:
        moment = datetime.combine(log.day, time(12), UTC).timestamp()
        os.utime(log.save(folder), (moment, moment))
