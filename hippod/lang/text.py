"""Compare, hash and shorten text, and put off compiling regular expressions."""

import hashlib
import re
import unicodedata
from typing import cast


class _LazyPattern:
    """Compiles a regular expression when it is first used."""

    def __init__(self, source: str, flags: int) -> None:
        self._arguments = source, flags

    def __getattr__(self, name: str) -> object:
        value = self.__dict__[name] = getattr(re.compile(*self._arguments), name)
        return value


def regex(source: str, flags: int = 0) -> re.Pattern[str]:
    """Return a pattern that is compiled on first use, since compiling at import slows `recall`."""
    return cast(re.Pattern[str], _LazyPattern(source, flags))


_ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_NOT_A_WORD = regex(r"(?:[^\w+#]|_)+")  # C, C++ and C# are three words
# Control characters, direction overrides, and the surrogates of undecodable file names.
_UNPRINTABLE = regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def nfc(text: str) -> str:
    """Compose accents with their letters, so that both Unicode forms of a name are equal."""
    return unicodedata.normalize("NFC", text)


def fold(text: str) -> str:
    """Make case, width and Unicode form irrelevant."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def bare(text: str) -> str:
    """Return the words alone, folded, so that lines which differ only in formatting are equal.

    IDs and receipts are hashes of this form, so a change here needs a new receipt format.
    """
    return _NOT_A_WORD.sub(" ", fold(text)).strip()


def short_hash(*parts: str, length: int = 8) -> str:
    """Hash the parts to at most 12 characters that are valid in an Obsidian block ID."""
    data = "\0".join(parts).encode("utf-8", "surrogatepass")
    digest = hashlib.blake2s(data, digest_size=12).digest()
    return "".join([_ID_ALPHABET[byte & 31] for byte in digest[:length]])


def printable(text: str) -> str:
    """Replace whatever could steer a terminal or break UTF-8 output."""
    return _UNPRINTABLE.sub("\ufffd", text)


def shorten(text: str, limit: int) -> str:
    """Cut to `limit` characters, between words where there is a space near the cut."""
    if len(text) <= limit:
        return text
    cut = text[: limit - 1]
    space = cut.rfind(" ")
    if space > limit * 2 // 3:
        cut = cut[:space]
    return cut.rstrip(" ,;:，；：、") + "…"
