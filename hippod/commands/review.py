"""Run the review, list its open questions and answer them."""

from collections.abc import Mapping
from difflib import unified_diff
from itertools import count

from msgspec import Struct

from hippod.base.errors import FileError, HippodError, RefusedError
from hippod.commands.sync import reconcile
from hippod.lang.text import short_hash
from hippod.memory.draft import Draft, drafting
from hippod.memory.filing import file_changed_logs
from hippod.memory.index import update_index
from hippod.memory.intake import refresh
from hippod.memory.operations import Reviewed
from hippod.memory.reach import Reach, Within, everything
from hippod.memory.sources import twin_id
from hippod.memory.workspace import Workspace, action
from hippod.review import briefs
from hippod.review.checks import (
    Question,
    ReviewItem,
    Survey,
    noticed_items,
    open_questions,
    tidying,
)
from hippod.review.report import done_items, memory_size, proposed_items, report_lines
from hippod.review.ticks import Ticks
from hippod.vault.devices import changing_state
from hippod.vault.receipts import Happened


class ReviewResult(Struct, frozen=True):
    """This says what a review did, proposes and noticed, and where its report is."""

    report: str | None  # None in a dry run
    items: list[ReviewItem]
    diff: str | None = None  # of the memory files, in a dry run


class OpenQuestion(Struct, frozen=True):
    """This question is worded in the vault's language, ready to be put to the user."""

    id: str
    kind: str
    question: str
    choices: Mapping[str, str]  # the label of each
    lines: list[str]  # those that it is about, if there are too many for the labels


@action
def review(ws: Workspace, *, dry_run: bool = False) -> ReviewResult:
    """Tidy the memory and write the report. A dry run only shows what would change."""
    if not dry_run:
        reconcile(ws)  # its own write, so that `undo` takes back the review alone
    with drafting(ws, dry_run=dry_run) as draft:
        if dry_run:
            file_changed_logs(draft)
        items, lines = _review(draft)
        if dry_run:
            return ReviewResult(None, items, _diff(draft))
        path = _write_report(draft, lines)
        update_index(draft)
        draft.save("review")
    _move_old_notes(ws, path)
    with changing_state(ws.folders.state) as state:
        state.last_review, state.large_batch_mb = ws.now(), 0
    return ReviewResult(path, items)


@action
def questions(ws: Workspace, within: Within = everything) -> list[OpenQuestion]:
    """List the open questions that are `within` reach, the most important first."""
    worded = []
    with drafting(ws, dry_run=True) as draft:
        reach = within(ws)
        for q in open_questions(Survey(draft)):
            if not _is_within(draft, reach, q):
                continue
            labels = {choice: q.label(ws, choice) for choice in q.check.choices}
            worded.append(OpenQuestion(q.id, q.kind, q.title(ws), labels, q.listed(ws)))
    return worded


@action
def answer(ws: Workspace, question_id: str, choice: str, within: Within = everything) -> list[str]:
    """Answer a question as a tick would, and return the changed paths."""
    with drafting(ws) as draft:
        ticks = Ticks(draft)
        question = ticks.questions.get(question_id)
        if question is None or not _is_within(draft, within(ws), question):
            cause = "That question is not open: it was answered, or its entry has changed."
            raise RefusedError(cause, "List the questions again.")
        if choice not in question.check.choices:
            raise HippodError(
                "There is no such choice.", f"Use one of: {', '.join(question.check.choices)}."
            )
        if ticks.carry_out({question_id: choice}).get(question_id) != "done":
            raise RefusedError("That cannot be carried out now.", "See `hippod status`.")
        update_index(draft)
        return draft.save("an answer to the review")


def _review(draft: Draft) -> tuple[list[ReviewItem], list[str]]:
    """Run every check on the draft, and return all items and the lines of the report."""
    survey = Survey(draft)
    draft.apply_each(tidying(survey))
    draft.renumber()
    questions = open_questions(survey)
    proposed = [item for question in questions for item in proposed_items(draft, question)]
    noted = _notices(draft, survey)
    done = done_items(draft, draft.ledger.since_review())
    # A second review on one day rewrites the day's report, so that has to cover both.
    of_the_day = done_items(draft, draft.ledger.since_review(before=draft.today))
    return [*done, *proposed, *noted], report_lines(draft, of_the_day, questions, noted)


def _notices(draft: Draft, survey: Survey) -> list[ReviewItem]:
    items = noticed_items(survey)
    told = {item.path for item in items if item.kind == "problem"}
    refused = [problem for problem in draft.problems if problem.path not in told]
    return items + [ReviewItem("problem", "noted", p.message, p.path) for p in refused]


def _write_report(draft: Draft, lines: list[str]) -> str:
    """Write the report, over today's earlier one unless someone has ticked or written in that."""
    gate = draft.ws.gate
    lines = [line if gate.allows(line) else gate.censor(line) for line in lines]
    ours = {event.report_digest for event in draft.ledger.events(Happened.REVIEWED)[-1:]}
    paths = (briefs.note_path(draft.ws, "review", number) for number in count(1))
    path = next(path for path in paths if _is_free(draft, path, ours))
    draft.notes.set(path, lines)
    digest = short_hash(*lines)
    if digest not in ours or draft.ledger.since_review():
        draft.apply([Reviewed(memory_size(draft), digest)])
    return path


def _is_free(draft: Draft, path: str, ours: set[str]) -> bool:
    """Tell whether a path is unused, or holds a report whose digest shows that it is untouched."""
    draft.ws.writer.check(path)
    try:
        existing = draft.notes.lines(path)
    except FileError:
        if not draft.ws.layout.locate(path).exists():
            raise
        return False
    archived = draft.ws.layout.locate(_archive_path(draft.ws, path)).exists()
    return not archived if existing is None else short_hash(*existing) in ours


def _archive_path(ws: Workspace, path: str) -> str:
    return f"{ws.layout.own}/reports/{path.rpartition('/')[2]}"


def _move_old_notes(ws: Workspace, report: str) -> None:
    """Archive the reports beyond the number to keep, and the leak notes once no leak is open."""
    earlier = [path for path in briefs.notes_on(ws, "review") if path != report]
    old = earlier[: max(len(earlier) + 1 - ws.settings.review.reports_kept, 0)]
    if not ws.state().open_leaks():
        old += briefs.notes_on(ws, "leaks")
    for path in old:
        destination = _archive_path(ws, path)
        while ws.layout.locate(destination).exists():  # a late sync has brought it back
            destination = destination.removesuffix(".md") + "-again.md"
        ws.writer.move(path, destination)
    refresh(ws, old)


def _diff(draft: Draft) -> str:
    """Show the changes to memory, without context lines, which could be barred ones."""
    lines: list[str] = []
    for edit in draft.edits():
        if edit.undoable:
            names = (f"a/{edit.path}", f"b/{edit.path}")
            lines += unified_diff(edit.before or [], edit.after or [], *names, n=0, lineterm="")
    return "\n".join(line if draft.ws.gate.allows(line[1:]) else f"{line[0]}…" for line in lines)


def _is_within(draft: Draft, reach: Reach, question: Question) -> bool:
    """Tell whether an agent may see a question. One without entries could quote anything."""
    if question.quoted_from and not reach.admits_line(*question.quoted_from):
        return False
    for entry in question.entries:
        twin = draft.get(twin_id(entry.id))  # only that line of a deadline names the project
        if not (reach.admits(entry) or (twin and twin.text == entry.text and reach.admits(twin))):
            return False
    return bool(question.entries) or reach.personal
