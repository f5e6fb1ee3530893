"""Fuzz one of the readers with atheris, which has to be installed besides hippod.

    python -m benchmarks.fuzz TARGET [-max_total_time=40] [other libFuzzer options]

A target raises if its reader does, or breaks its contract. libFuzzer then saves the input.
"""

import gc
import json
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from pathlib import Path
from types import FunctionType

from hippod.agents.transcript import read_transcript
from hippod.base.errors import FileError
from hippod.base.model import Place, Section, Target
from hippod.extract.log import read_log
from hippod.extract.route import route
from hippod.lang.dates import find_deadline, first_date
from hippod.markdown.blocks import parse, split_lines
from hippod.markdown.entries import read_entry, render
from hippod.markdown.inline import find_links, retargeted, without_links
from hippod.markdown.memory_file import MemoryFile

_DAY = date(2026, 10, 8)
_DEFAULTS = ("-max_total_time=40", "-max_len=600", "-timeout=10")
# The fuzzer cannot see into a regular expression, so it starts from what the readers look for.
_NOTES = (
    "---\nproject: Shed\ntags: [a, b]\ndate: 2026-10-08\n---\n# Shed\n## Results\n- Built it\n",
    "## Next steps\n- [ ] Paint · due 2026-10-14 · F1 · [[2026-10-08-shed#a|b]] ^h-k3x9q2ab\n",
    "# Tools\n1. A saw (F1, user, 08.10.2026)\n   - nested\n\n> quote\n```\ncode\n```\n<!-- c -->",
    "**Goal:** [a](b%20c.md#d)\n\n| Task | State |\n|---|---|\n| Roof | done |\nTitle\n===\n",
    "## Requests\n- The user said: I must pay by next Friday, or in 3 weeks, on May 5th 2027",
    "## Anfragen\n- Der Nutzer muss bis Ende nächsten Monats, am 31.12. oder in 10 Tagen zahlen",
    "## 请求\n- 用户说下周三前交报告，2026年10月15日，三个月后，月底 · 来源：用户口述",
    "<<<<<<< ours\r\n- a\r\n=======\r\n- b\r\n>>>>>>> theirs\r\n",
)
_TEXT = [{"type": "text", "text": "<user_query>I like tea</user_query>"}]
_TIME = "2026-10-08T21:15:00Z"
_TRANSCRIPTS = (
    [
        {
            "type": "user",
            "uuid": "u",
            "sessionId": "s",
            "timestamp": _TIME,
            "message": {"content": "Hi"},
        }
    ],
    [{"role": "user", "message": {"content": _TEXT}}],
    [
        {"timestamp": _TIME, "type": "session_meta", "payload": {"id": "s", "source": "cli"}},
        {"type": "response_item", "payload": {"type": "message", "role": "user", "content": _TEXT}},
    ],
    [
        {"type": "session", "id": "s", "cwd": "/a", "createdAt": 1, "delegationDepth": 0},
        {"type": "user/message", "time": 1, "data": {"source": {"kind": "user"}, "content": _TEXT}},
    ],
)


def markdown(text: str) -> None:
    lines = split_lines(text)
    assert all(1 <= block.line <= block.end <= len(lines) for block in parse(text).blocks)
    for place in Place:
        assert MemoryFile("memory.md", place, text, "en").lines() == lines
    for link in find_links(text):
        assert link.markup in text
        retargeted(link, "moved/note.md")
    without_links(text)


def entry(text: str) -> None:
    render(read_entry(text, Target(Place.SHORT_TERM, Section.NEXT_STEPS)), "en")


def dates(text: str) -> None:
    first_date(text)
    when = find_deadline(text, _DAY)
    assert when is None or 0 <= when.start < when.end <= len(text)


def log(text: str) -> None:
    session = read_log(parse(text))
    for item in session.items:
        assert "\n" not in route(item, _DAY, ["Shed"], session.project).text


def transcript(text: str) -> None:
    with tempfile.NamedTemporaryFile(suffix=".jsonl") as file, suppress(FileError):
        file.write(text.encode() + b"\n")
        file.flush()
        for turn in read_transcript(Path(file.name)).turns:
            turn.text.encode()


TARGETS: dict[str, Callable[[str], None]] = {
    target.__name__: target for target in (markdown, entry, dates, log, transcript)
}


def seeds(target: str) -> list[str]:
    if target == "transcript":
        return ["\n".join(map(json.dumps, records)) for records in _TRANSCRIPTS]
    return list(_NOTES)


def _own_functions() -> list[FunctionType]:
    """Instrumenting the libraries as well would take longer than the run."""
    functions = (found for found in gc.get_objects() if isinstance(found, FunctionType))
    return [function for function in functions if str(function.__module__).startswith("hippod.")]


def main() -> None:
    import atheris  # type: ignore[import-not-found]

    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"Name one target: {', '.join(TARGETS)}")
    program, name, *options = sys.argv
    corpus = Path(tempfile.mkdtemp(prefix="hippod-fuzz-"))
    for number, seed in enumerate(seeds(name)):
        (corpus / str(number)).write_text(seed, encoding="utf-8")
    for function in _own_functions():
        atheris.instrument_func(function)
    atheris.Setup(
        [program, str(corpus), *_DEFAULTS, *options],
        lambda data: TARGETS[name](data.decode(errors="ignore")),
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main()
