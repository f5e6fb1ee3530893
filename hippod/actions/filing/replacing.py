"""Which entries a new statement replaces, and which it merely disagrees with."""

from hippod.actions.core.draft import Draft
from hippod.markdown.entries import Entry
from hippod.model import Place, Section
from hippod.rules.forgetting import is_durable, is_guess, is_task, is_users, last_seen
from hippod.rules.matching.compare import Relation, compare
from hippod.rules.matching.tasks import same_task
from hippod.rules.pairing import can_conflict

_RECENT_REPLACEMENTS = 200  # looked through for an entry's former wordings


def has_superseded(old: Entry, new: Entry) -> bool:
    """A log can arrive after a later one has changed what it says."""
    later = old.day is not None and new.day is not None and old.day > new.day
    return later and is_users(old) and compare(new.text, old.text) is Relation.REPLACES


def contradicted(draft: Draft, new: Entry, related: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """The entries that the new one replaces, and those that only the user can weigh it against."""
    if new.target.section is Section.STATUS:
        return _former_status(draft, new), []
    if is_guess(new) or new.target.section is Section.MOOD:
        return [], []
    relations = [(old, _relation(old, new)) for old in related]
    changed = [old for old, relation in relations if relation is Relation.REPLACES]
    guesses = [old for old in changed if is_guess(old) and is_users(new) and draft.owns(old)]
    facts = [old for old in changed if not is_guess(old)] or _by_former_wording(draft, new)
    certain = facts if len(facts) == 1 and _may_replace(draft, facts[0], new) else []
    doubted = [
        old
        for old, relation in relations
        if relation in (Relation.REPLACES, Relation.CONFLICT) and can_conflict(old, new)
    ]
    return certain + guesses, [old for old in doubted if old not in certain]


def _relation(old: Entry, new: Entry) -> Relation:
    """The agent's own to-do, carried over with a new date, simply takes that date."""
    both_due = is_task(old) and is_task(new) and old.due and new.due
    if both_due and same_task(old.text, new.text) and not is_users(old):
        return Relation.REPLACES
    relation = compare(old.text, new.text)
    return Relation.CONFLICT if both_due and relation is Relation.SAME else relation


def _by_former_wording(draft: Draft, new: Entry) -> list[Entry]:
    """ "Switched from A to B" no longer says what B is for; the line that it replaced did."""
    if not is_durable(new.target.place):
        return []
    heirs: dict[str, Entry] = {}
    found: dict[str, Entry] = {}
    for event in draft.ledger.replacements(_RECENT_REPLACEMENTS):
        heir = draft.get(event.other) or heirs.get(event.other)
        if heir and is_durable(heir.target.place) and not draft.get(event.entry):
            heirs[event.entry] = heir
            former = draft.retired.get(event.entry)
            is_fact = former is not None and not is_guess(former)
            if former and is_fact and compare(former.text, new.text) is Relation.REPLACES:
                found[heir.id] = heir
    return list(found.values())


def _may_replace(draft: Draft, old: Entry, new: Entry) -> bool:
    outranks = is_users(new) or not is_users(old)
    lasts_as_long = new.target.place is not Place.SHORT_TERM or not is_durable(old.target.place)
    return (
        draft.owns(old)
        and outranks
        and _is_not_newer(old, new)
        and (lasts_as_long or bool(new.due))
    )


def _is_not_newer(old: Entry, new: Entry) -> bool:
    seen = last_seen(old)
    return seen is None or new.day is None or seen <= new.day


def _former_status(draft: Draft, new: Entry) -> list[Entry]:
    """A project has one status: that of the latest log."""
    peers = (old for old in draft.file(Place.PROJECT).entries() if old.target == new.target)
    return [o for o in peers if draft.owns(o) and o.links != new.links and _is_not_newer(o, new)]
