"""Statements that stay in the log whoever made them."""

import re

from hippod.rules.reading.cues import Cue, find_cues
from hippod.rules.reading.patterns import pattern
from hippod.rules.reading.roles import Role
from hippod.rules.routing.statement import Statement
from hippod.rules.routing.verdict import Verdict

_ENTRY_OF_HIPPOD = re.compile(r"\^h-[0-9a-z]{8}\b|· F[012] · ")
_ECHO = Verdict("an echo of what is already in memory")


def refusal(statement: Statement) -> Verdict | None:
    item = statement.item
    if item.role is Role.ECHO or _ENTRY_OF_HIPPOD.search(item.text):
        return _ECHO
    if statement.has(Cue.ECHO) and not statement.marked.remember:
        return _ECHO
    if statement.has(Cue.INSULT, Cue.ANGER) and _is_outburst(statement):
        return Verdict("an outburst about a person")
    if (
        statement.has(Cue.SENSITIVE)
        and _is_about_another(statement)
        and not asks_to_remember(statement)
    ):
        return Verdict("another person's private matter")
    return None


def asks_to_remember(statement: Statement) -> bool:
    return statement.marked.remember or (statement.by_user and statement.has(Cue.REMEMBER))


def _is_outburst(statement: Statement) -> bool:
    if statement.has(Cue.ADDRESS) and not statement.has(Cue.INSULT):
        return False
    return statement.has(Cue.PERSON) or _names_someone(statement)


def _is_about_another(statement: Statement) -> bool:
    """False for "is allergic to cats, like her sister": there the matter is the user's own."""
    if statement.has(Cue.PERSON):
        return not (
            statement.said.personal
            and statement.cues[Cue.SENSITIVE] + 2 < statement.cues[Cue.PERSON]
        )
    return not statement.said.personal and _names_someone(statement)


def _names_someone(statement: Statement) -> bool:
    """A capitalised word where a person would stand, unless it is a tool or the project."""
    for match in pattern("speakers", "name").finditer(statement.said.claim):
        is_project = statement.project and statement.project in match[0]
        if not is_project and find_cues(match[0]).keys().isdisjoint(
            (Cue.TOOL, Cue.STYLE, Cue.WORK)
        ):
            return True
    return False
