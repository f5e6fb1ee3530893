"""Split a block that holds several statements."""

import re

from hippod.rules.reading.inline import quotation, sentences, split_label
from hippod.rules.reading.patterns import lowered, pattern

# A marker speaks for its whole line, so such a line stays in one piece.
_MARKED = re.compile(r"\bF[012]\b|^\[")


def statements(text: str, *, prose: bool) -> list[str]:
    """Prose gives one statement a sentence. A list item is split only where the user comes in."""
    if text.endswith(('"', "”", "“")) and (quoted := _quoted_sentences(text)):
        return quoted
    parts = sentences(text)
    if len(parts) == 1 or _MARKED.search(text):
        return [text]
    return _regrouped(parts, prose=prose or _opens_with_user(parts[0]))


def names_its_source(text: str) -> bool:
    """Whether a line carries a marker or opens with the user."""
    return bool(_MARKED.search(text)) or _opens_with_user(text)


def _quoted_sentences(text: str) -> list[str]:
    """`User said: "A. B."` as `User said: "A."` and `User said: "B."`."""
    speaker, rest = split_label(text)
    spoken = quotation(rest) if speaker else None
    if not spoken:
        return []
    opening = text[: len(text) - len(rest) + 1]
    return [f"{opening}{part}{text[-1]}" for part in _regrouped(sentences(spoken), prose=True)]


def _regrouped(parts: list[str], *, prose: bool) -> list[str]:
    groups = parts[:1]
    for part in parts[1:]:
        leans_back = pattern("logs", "continuation").match(lowered(part))
        if _opens_with_user(part) or (prose and not leans_back):
            groups.append(part)
        else:
            groups[-1] += part if groups[-1][-1] in "。！？" else f" {part}"
    return groups


def _opens_with_user(sentence: str) -> bool:
    return bool(pattern("speakers", "user").match(lowered(sentence)))
