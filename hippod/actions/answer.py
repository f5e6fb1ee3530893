"""List the review's open questions and answer them, without the report."""

from collections.abc import Mapping

from msgspec import Struct

from hippod.actions.core.draft import drafting
from hippod.actions.core.index import update_index
from hippod.actions.core.workspace import Workspace, action
from hippod.actions.review.ticks import Ticks
from hippod.errors import HippodError, RefusedError


class OpenQuestion(Struct, frozen=True):
    id: str
    kind: str
    question: str
    choices: Mapping[str, str]  # the label of each


@action
def questions(ws: Workspace) -> list[OpenQuestion]:
    with drafting(ws, dry_run=True) as draft:
        return [
            OpenQuestion(q.id, q.kind, q.title(ws), {c: q.label(ws, c) for c in q.choices})
            for q in Ticks(draft).questions.values()
        ]


@action
def answer(ws: Workspace, question_id: str, choice: str) -> list[str]:
    """As a tick would. Returns the changed paths."""
    with drafting(ws) as draft:
        ticks = Ticks(draft)
        question = ticks.questions.get(question_id)
        if question is None:
            cause = "That question is not open: it was answered, or its entry has changed."
            raise RefusedError(cause, "List the questions again.")
        if choice not in question.choices:
            raise HippodError(
                "There is no such choice.", f"Use one of: {', '.join(question.choices)}."
            )
        if ticks.carry_out({question_id: choice}).get(question_id) != "done":
            raise RefusedError("That cannot be carried out now.", "See `hippod status`.")
        update_index(draft)
        return draft.save("an answer to the review")
