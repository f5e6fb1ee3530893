"""Agents call the user by name, and the routing rules know them only as "the user"."""

import re
from collections.abc import Iterable

from hippod import languages

_NAME = re.compile(r"[^\W\d_]{2,20}(?: [^\W\d_]{2,20})?")
_MARKERS = r"(?:\[[^\]]{1,40}\]\s*){0,4}"
_FIRST_IDEOGRAPH = "\u2e80"


def names_in(forms_of_address: Iterable[str]) -> list[str]:
    """Only a bare name counts, such as `Mira` or `Name: Mira Novak`; longest first."""
    values = (re.split("[:：]", text)[-1].strip(" *_.。") for text in forms_of_address)
    names = [value for value in values if _NAME.fullmatch(value) and not value.islower()]
    return sorted({*names, *(name.split()[0] for name in names)}, key=lambda name: -len(name))


def as_the_user(text: str, names: Iterable[str]) -> str:
    """With the user's name, where it opens the text, replaced by the word for the user."""
    for name in names:
        if match := re.match(rf"({_MARKERS}){re.escape(name)}(?![a-z]| [A-Z][a-z]+ )", text):
            rest = text[match.end() :]
            language = "zh" if rest.lstrip()[:1] > _FIRST_IDEOGRAPH else languages.DEFAULT
            return f"{match[1]}{languages.say(language, 'log.user')}{rest}"
    return text
