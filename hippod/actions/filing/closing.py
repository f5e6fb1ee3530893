"""Close the next steps that a log reports as done."""

from collections.abc import Iterable, Sequence
from datetime import date

from hippod.actions.core.draft import Draft
from hippod.actions.filing.placing import retire_with_twin
from hippod.rules.forgetting import is_task
from hippod.rules.matching.tasks import completes, shared_content
from hippod.vault.receipts import Happened, Reason


def is_finished(task: str, reports: Iterable[str]) -> bool:
    # The first test is much the cheaper, and few pairs pass it.
    return any(shared_content(report, task) and completes(report, task) for report in reports)


def close_finished(draft: Draft, reports: Sequence[str], day: date) -> None:
    """Someone else's task is only noted, for the review to ask about."""
    entries = draft.entries() if reports else ()
    for task in [e for e in entries if is_task(e) and not e.barred and (e.day or day) <= day]:
        if draft.get(task.id) and is_finished(task.text, reports):
            if draft.owns(task):
                retire_with_twin(draft, task, Reason.DONE)
            else:
                draft.record(Happened.REPORTED_DONE, task.id)
