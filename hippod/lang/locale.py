"""Read the user's time zone as people name it, and check it and their language."""

import re
from datetime import timedelta, timezone, tzinfo
from pathlib import Path

from hippod.config.settings import Settings, bad_value
from hippod.lang import packs
from hippod.lang.text import fold, regex

_IANA_NAME = regex(r"\b[A-Z][A-Za-z]+(?:/[A-Z][\w+-]*){1,2}", re.ASCII)
_OFFSET = regex(r"(?:UTC|GMT)\s?(?:([+−-])\s?(1[0-4]|0?\d)(?::?([0-5]\d))?(?!\d))?")


def find_zone(text: str) -> tzinfo | None:
    """Return the zone that a line names, as `Europe/Berlin`, `UTC+8` or `CET`."""
    for name in _IANA_NAME.findall(text):
        if zone := _named(name):
            return zone
    folded = fold(text)
    for code in packs.codes():
        for alias, name in packs.data(code, "vault")["zones"].items():
            if alias in folded and re.search(rf"(?<![a-z]){alias}(?![a-z])", folded):
                return _named(name)
    if offset := _OFFSET.search(text):
        shift = timedelta(hours=int(offset[2] or 0), minutes=int(offset[3] or 0))
        return timezone(shift if offset[1] == "+" else -shift)
    return _named(text.strip())


def check_locale(settings: Settings, config_file: Path) -> Settings:
    """Return the settings, or raise HippodError if their time zone or language is unknown."""
    if settings.timezone and not find_zone(settings.timezone):
        reason = 'expected a zone such as "Europe/Berlin" or "UTC+8"'
        raise bad_value(config_file, "timezone", reason)
    if settings.language and settings.language not in packs.codes():
        raise bad_value(config_file, "language", f"expected one of {', '.join(packs.codes())}")
    return settings


def _named(name: str) -> tzinfo | None:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None
