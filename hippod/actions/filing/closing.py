"""Close the next steps that a log reports as done."""

from collections.abc import Sequence
from datetime import date

from hippod.actions.core.draft import Draft
from hippod.actions.filing.placing import retire_with_twin
from hippod.rules.forgetting import is_task
from hippod.rules.matching.tasks import completes
from hippod.vault.receipts import Happened, Reason


def close_finished(draft: Draft, reports: Sequence[str], day: date) -> None:
    """Someone else's task is only noted, for the review to ask about."""
    entries = draft.entries() if reports else ()
    for task in [e for e in entries if is_task(e) and not e.barred and (e.day or day) <= day]:
        if draft.get(task.id) and any(completes(report, task.text) for report in reports):
            if draft.owns(task):
                retire_with_twin(draft, task, Reason.DONE)
            else:
                draft.record(Happened.REPORTED_DONE, task.id)
