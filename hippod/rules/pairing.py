"""Which two entries may be held against each other at all."""

from hippod.markdown.entries import Entry
from hippod.model import Place, Section
from hippod.rules.forgetting import is_guess, is_task, is_users
from hippod.text import bare


def comparable(first: Entry, second: Entry) -> bool:
    """Not across projects, nor a deadline with its copy in To-dos, nor a mood with a fact."""
    projects = {bare(entry.target.project) for entry in (first, second) if entry.target.project}
    if first.id == second.id or len(projects) > 1:
        return False
    if is_task(first) and is_task(second):
        return first.target.place is second.target.place
    return (first.target.section is Section.MOOD) == (second.target.section is Section.MOOD)


def can_conflict(first: Entry, second: Entry) -> bool:
    """Guesses, moods and the agent's working notes may differ without being a contradiction."""
    if is_task(first) and is_task(second):
        # Once the first date has passed, the same task with a later one is its next round.
        return bool(first.due and second.due and first.due >= (second.day or first.due))
    return _is_claim(first) and _is_claim(second)


def _is_claim(entry: Entry) -> bool:
    if is_guess(entry) or entry.target.section in (Section.MOOD, Section.STATUS):
        return False
    by_hand = entry.id.startswith("m-") and not is_task(entry)
    return is_users(entry) or by_hand or entry.target.place in (Place.PROFILE, Place.LONG_TERM)
