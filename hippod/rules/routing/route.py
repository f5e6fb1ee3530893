"""Where an item of a log goes."""

from collections.abc import Sequence
from datetime import date

from msgspec import Struct

from hippod.model import Place, Section, Target, Trust
from hippod.rules.reading.item import Item
from hippod.rules.reading.junk import junk_reason
from hippod.rules.reading.markers import read_markers
from hippod.rules.reading.roles import Role


class Route(Struct, frozen=True):
    target: Target | None
    text: str
    trust: Trust | None = None
    due: date | None = None
    project: str | None = None
    about_user: bool = False
    reports_done: bool = False
    reason: str = ""


def route(
    item: Item, day: date, projects: Sequence[str] = (), log_project: str | None = None
) -> Route:
    marked = read_markers(item.text)
    if marked.trust is Trust.F1:
        return confirmed_route(marked.text, day)
    section = {Role.NEXT_STEP: Section.NEXT_STEPS, Role.DECISION: Section.IN_PROGRESS}.get(
        item.role
    )
    if section and not item.done and not junk_reason(item.text):
        return Route(Target(Place.SHORT_TERM, section), item.text)
    return Route(None, item.text, reports_done=item.done)


def may_be_durable(item: Item) -> bool:
    return True


def confirmed_route(text: str, day: date, projects: Sequence[str] = ()) -> Route:
    return Route(Target(Place.LONG_TERM, Section.FACTS), text, Trust.F1)
