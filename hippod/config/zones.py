"""Time zones as people name them."""

import os
import re
import time
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from hippod import languages
from hippod.text import fold, regex

_IANA_NAME = regex(r"\b[A-Z][A-Za-z]+(?:/[A-Z][\w+-]*){1,2}", re.ASCII)
_OFFSET = regex(r"(?:UTC|GMT)\s?(?:([+−-])\s?(1[0-4]|0?\d)(?::?([0-5]\d))?(?!\d))?")


def find_zone(text: str) -> tzinfo | None:
    """The zone that a line names: `Europe/Berlin`, `UTC+8`, or a common name such as `CET`."""
    for name in _IANA_NAME.findall(text):
        if zone := _named(name):
            return zone
    folded = fold(text)
    for code in languages.codes():
        for alias, name in languages.data(code, "vault")["zones"].items():
            if alias in folded and re.search(rf"(?<![a-z]){alias}(?![a-z])", folded):
                return _named(name)
    if offset := _OFFSET.search(text):
        shift = timedelta(hours=int(offset[2] or 0), minutes=int(offset[3] or 0))
        return timezone(shift if offset[1] == "+" else -shift)
    return _named(text.strip())


def system_zone() -> tzinfo:
    """The zone of this moment: a laptop may have travelled since the process started."""
    from zoneinfo import ZoneInfo

    if name := os.environ.get("TZ"):
        time.tzset()
        return _named(name.lstrip(":")) or datetime.now().astimezone().tzinfo or UTC
    try:
        with open("/etc/localtime", "rb") as file:
            return ZoneInfo.from_file(file, key="localtime")
    except (OSError, ValueError):
        return UTC


def _named(name: str) -> tzinfo | None:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None
