"""Recognise a memory file's headings, however they are decorated, and word missing ones."""

import re
from functools import cache

from hippod import languages
from hippod.markdown.links import without_links
from hippod.model import Place, Section
from hippod.text import bare, regex

S = Section
SECTIONS = {
    Place.PROFILE: (S.NAME, S.TIME_ZONE, S.PREFERENCES, S.DO_NOT_RECORD),
    Place.LONG_TERM: (S.IDENTITY, S.PREFERENCES, S.FACTS, S.LESSONS, S.TOOLS),
    Place.SHORT_TERM: (S.TIMELINE, S.IN_PROGRESS, S.MOOD, S.NEXT_STEPS, S.TO_CONFIRM),
    Place.PROJECT: (S.GOAL, S.STATUS, S.DECISIONS, S.TODOS),
}
_MAX_HEADING_CHARS = 200
_DECORATION = regex(
    r"^[\W_]*(?:(?:\d{1,2}(?:\.\d)*\ufe0f?\u20e3?|[IVX]{1,4}(?=[.)])|[一二三四五六七八九十]{1,2}(?=[、.）)]))"
    r"[\W_]+)?"
)
_REMARK = regex(r"\s[—–-]\s|——|[(（:：]")
_JOINER = regex(r"[/&,，、·|]|\s(?:and|und)\s|与|和")


def section_of(heading: str, place: Place) -> Section | None:
    name = _REMARK.split(_undecorated(heading))[0]
    known = _spellings(place)
    for part in (name, *_JOINER.split(name)):
        if section := known.get(bare(part).replace(" ", "")):
            return section
    # Missing this one would record what the user forbade, so a mention of it is enough.
    whole = bare(heading[:_MAX_HEADING_CHARS]).replace(" ", "")
    forbids = (spelling for spelling, section in known.items() if section is S.DO_NOT_RECORD)
    return S.DO_NOT_RECORD if any(spelling in whole for spelling in forbids) else None


def project_name(heading: str) -> str | None:
    """None for a heading that only groups projects."""
    name = _REMARK.split(_project_prefix().sub("", _undecorated(heading)))[0].strip(" *_`")
    return None if bare(name) in ("", *languages.merged("vault", "projects.groups")) else name


def heading_text(place: Place, section: Section, language: str) -> str:
    names = languages.data(language, "vault")
    usual = names["headings"].get(section, [section])[0]
    return str(names.get("written", {}).get(place, {}).get(section, usual))


def _undecorated(heading: str) -> str:
    return _DECORATION.sub("", without_links(heading[:_MAX_HEADING_CHARS]))


@cache
def _project_prefix() -> re.Pattern[str]:
    words = "|".join(languages.merged("vault", "projects.prefixes"))
    return re.compile(rf"^(?:{words})(?:\s?\d*\s?[:：]\s*|\s+(?=\S{{2}}))", re.IGNORECASE)


@cache
def _spellings(place: Place) -> dict[str, Section]:
    return {
        bare(spelling).replace(" ", ""): section
        for section in SECTIONS[place]
        for spelling in languages.merged("vault", f"headings.{section}")
    }
