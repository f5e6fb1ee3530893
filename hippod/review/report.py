"""Word the report: a note that takes two minutes to read on a phone, and needs no link to work."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta

from hippod.base.model import Place
from hippod.lang.text import shorten
from hippod.markdown.entries import Entry
from hippod.markdown.inline import code_span, inert, inert_but_commands
from hippod.markdown.own_lines import box_line
from hippod.memory.forgetting import gauges
from hippod.memory.project_names import is_conversation
from hippod.memory.view import Memory
from hippod.review.checks import Question, ReviewItem, is_monthly
from hippod.vault.receipts import Cause, Event, Happened, Reason

_LISTED = 30  # in a folded list
_NOTICES_OF_A_KIND = 5
_LINE_CHARS = 160
_CHART_WEEKS = 12
_RECAP_TOPICS = 12
_CHANGES = ("duplicate", "conflict", "promotion", "dead_link", "restored")
# The `kind` in JSON of what has happened, or of the reason for which a line has left.
_KINDS: dict[str, str] = {
    Happened.FILED: "filed",
    Happened.SOURCE_ADDED: "duplicate",
    Happened.CONFIRMED: "promotion",
    Happened.RELINKED: "dead_link",
    Happened.RESTORED: "restored",
    Cause.WRONG_DATE: "restored",
    Reason.EXPIRED: "expired",
    Reason.DONE: "expired",
    Reason.STALE_GUESS: "stale_f0",
    Reason.NO_ROOM: "over_budget",
    Reason.DUPLICATE: "duplicate",
    Reason.REPLACED: "conflict",
    Reason.CUT: "source_cut",
    Reason.ASKED: "retired",
    Reason.WITHDRAWN: "retired",
    Reason.UNDONE: "retired",
}


def done_items(memory: Memory, events: Iterable[Event]) -> list[ReviewItem]:
    """Tell in words what these events did to the entries."""

    def find(entry_id: str) -> Entry | None:
        entry = memory.get(entry_id) or memory.retired.get(entry_id)
        return None if entry is None or entry.barred else entry

    items = []
    for event in events:
        what = event.cause if event.cause is Cause.WRONG_DATE else event.reason or event.what
        entry = find(event.entry) if what in _KINDS else None
        if entry is None or (what is Happened.FILED and is_conversation(entry.text)):
            continue
        text = entry.text
        successor = find(event.successor) if event.successor else None
        if successor and successor.text != text:
            text += f" → {successor.text}"
        place = (entry.path, entry.line or None)
        reason = memory.ws.say(f"reason.{what}")
        items.append(ReviewItem(_KINDS[what], "done", text, *place, entry.id, reason))
    return items


def proposed_items(memory: Memory, question: Question) -> Iterator[ReviewItem]:
    """Turn a question into an item, or into one for each line if it lists its lines."""
    title = question.title(memory.ws)
    groups = [(entry,) for entry in question.entries] if question.is_list else [question.entries]
    for entries in groups:
        text = " ↔ ".join(entry.text for entry in entries) or title
        path = line = entry_id = None
        if entries:
            subject = memory.get(entries[-1].id) or entries[-1]
            path, line, entry_id = subject.path, subject.line or None, subject.id or None
        yield ReviewItem(question.kind, "proposed", text, path, line, entry_id, title, question.id)


def memory_size(memory: Memory) -> int:
    """Count the characters in all memory files."""
    return sum(file.size() for file in memory.files.values())


def report_lines(
    memory: Memory,
    done: Sequence[ReviewItem],
    questions: Sequence[Question],
    noted: Sequence[ReviewItem],
) -> list[str]:
    """Return the lines of the report, in the vault's language."""
    ws, groups = memory.ws, told_once(done)
    counts = {name: len(items) for name, items in groups.items()}
    parts = [
        [f"# {ws.say('report.title', day=memory.today)}"],
        [f"> [!summary] {ws.say('report.summary', questions=len(questions), **counts)}"],
        *_questions(memory, questions),
        *_notices(memory, noted),
    ]
    if any(counts.values()):
        parts.append([f"## {ws.say('report.done')}"])
    parts += [_folded(memory, name, items) for name, items in groups.items() if items]
    if groups["forgotten"]:
        parts.append([ws.say("report.restore_hint")])
    parts += _fullness(memory)
    if is_monthly(memory):
        parts += _recap(memory)
    return [line for part in parts for line in (*part, "")][:-1]


def told_once(done: Sequence[ReviewItem]) -> dict[str, list[ReviewItem]]:
    """Sort the items into filed, changed and forgotten, so that each line is told only once.

    What counts is how the line stands now: one that was filed and has expired is only forgotten.
    """
    successors = {item.text.partition(" → ")[2] for item in done}
    told: dict[str, tuple[str, ReviewItem]] = {}
    for item in done:
        text, is_there = item.text.partition(" → ")[0], item.line is not None
        if item.kind == "filed":
            if is_there and text not in successors:
                told[text] = "filed", item
        elif item.kind not in _CHANGES:
            if not is_there:
                told[text] = "forgotten", item
        elif text not in told or not is_there or item.kind == "restored":
            told[text] = "changed", item
    groups: dict[str, list[ReviewItem]] = {"filed": [], "changed": [], "forgotten": []}
    for name, item in told.values():
        groups[name].append(item)
    return groups


def _questions(memory: Memory, questions: Sequence[Question]) -> Iterator[list[str]]:
    ws, shown = memory.ws, questions[: memory.ws.settings.review.questions]
    if shown:
        yield [f"## {ws.say('report.questions')}", "", ws.say("report.how_to_answer")]
    for number, question in enumerate(shown, 1):
        lines = [f"**{number}. {question.title(ws, inert)}**"]
        if listed := question.listed(ws, inert):
            pairs = zip(listed, question.entries, strict=True)
            lines += [*(f"> - {text} `{entry.id}`" for text, entry in pairs), ""]
        for choice in question.check.choices:
            lines.append(box_line(question.label(ws, choice, inert), question.id, choice))
        yield lines
    if len(questions) > len(shown):
        yield [ws.say("report.more_questions", count=len(questions) - len(shown))]


def _notices(memory: Memory, noted: Sequence[ReviewItem]) -> Iterator[list[str]]:
    """List the first notices of each kind, and fold the rest away below them."""
    first: list[str] = []
    rest: list[str] = []
    for kind in dict.fromkeys(item.kind for item in noted):
        lines = [f"- {inert_but_commands(x.text)}{_place(x)}" for x in noted if x.kind == kind]
        first += lines[:_NOTICES_OF_A_KIND]
        rest += lines[_NOTICES_OF_A_KIND:]
    if first:
        yield [f"## {memory.ws.say('report.noticed')}", "", *first]
    if rest:
        title = memory.ws.say("report.more", count=len(rest))
        yield [f"> [!note]- {title}", *(f"> {line}" for line in rest)]


def _place(item: ReviewItem) -> str:
    where = f"{item.path}:{item.line}" if item.line else item.path
    return f" {code_span(where)}" if where else ""


def _folded(memory: Memory, name: str, items: Sequence[ReviewItem]) -> list[str]:
    """List items by reason in a folded callout. Lasting ones come first, since only some fit."""
    ws = memory.ws
    short_term = ws.layout.places[Place.SHORT_TERM]
    by_reason: dict[str | None, list[str]] = {}
    for item in sorted(items, key=lambda item: item.path == short_term)[:_LISTED]:
        sides = (shorten(side, _LINE_CHARS) for side in item.text.split(" → "))
        text = " → ".join(ws.say("note.quoted", text=inert(side)) for side in sides)
        restorable = f" `{item.id}`" if name == "forgotten" else ""
        by_reason.setdefault(item.reason, []).append(f"> - {text}{restorable}")
    lines = [f"> [!note]- {ws.say(f'report.{name}')}"]
    for reason, rows in by_reason.items():
        lines += rows if name == "filed" else [">", f"> *{reason}*", *rows]
    if len(items) > _LISTED:
        key = "report.more_filed" if name == "filed" else "report.more_changes"
        lines.append(f"> - {ws.say(key, count=len(items) - _LISTED)}")
    return lines


def _fullness(memory: Memory) -> Iterator[list[str]]:
    """Show how full each file is, and chart the size of memory over the last reviews."""
    ws = memory.ws
    shown = [
        gauge
        for gauge in gauges(ws, memory.files)
        if gauge.path not in (ws.layout.rules, ws.layout.manual) or gauge.used > gauge.budget
    ]
    rows = [f"| {inert(gauge.name)} | `{gauge.bar}` {gauge.percent}% |" for gauge in shown]
    yield [f"## {ws.say('report.fullness')}", "", ws.say("report.table"), "|---|---|", *rows]
    reviews = memory.ledger.events(Happened.REVIEWED)
    sizes = {event.day: event.memory_size for event in reviews if event.day < memory.today}
    weeks = [*sorted(sizes.items()), (memory.today, memory_size(memory))][-_CHART_WEEKS:]
    if len(weeks) == 1:
        return
    labels = ", ".join(f'"{day:%m-%d}"' for day, _ in weeks)
    top = (max(size for _, size in weeks) // 1000 + 1) * 1000
    yield [
        "```mermaid",
        "xychart-beta",
        f'    title "{ws.say("report.chart")}"',
        f"    x-axis [{labels}]",
        f"    y-axis 0 --> {top}",
        f"    bar [{', '.join(str(size) for _, size in weeks)}]",
        "```",
    ]


def _recap(memory: Memory) -> Iterator[list[str]]:
    """List the topics of last month's longest logs."""
    ws = memory.ws
    month = f"{memory.today.replace(day=1) - timedelta(days=1):%Y-%m}"
    logs = ws.files.logs_between(month, month)
    if not logs:
        return
    by_topic = {log.topic: log for log in sorted(logs, key=lambda log: log.size) if log.topic}
    chosen = sorted(by_topic.values(), key=lambda log: -log.size)[:_RECAP_TOPICS]
    yield [f"## {ws.say('report.recap', month=month)}"]
    yield [ws.say("report.recap_count", logs=len(logs), days=len({log.day for log in logs}))]
    yield [
        f"- {log.day} {inert(log.topic)}" for log in sorted(chosen, key=lambda log: str(log.day))
    ]
