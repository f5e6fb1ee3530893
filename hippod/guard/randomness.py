"""Tell generated strings from words, identifiers and placeholders."""

import re

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
HEX = re.compile(r"[0-9a-f]+|[0-9A-F]+")

_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_VOWEL = re.compile(r"[aeiouyAEIOUY]")
_CONSONANTS = re.compile(r"[b-df-hj-np-tv-xz]{5}", re.IGNORECASE)
_DUMMY = re.compile(r"example|x{6}|placeholder|redacted|your[_-]|0{12}", re.IGNORECASE)
_SHORTEST_WORD = 3
_WORDY_SHARE = 0.6  # of the letters; generated strings reach about a third by chance


def is_random(value: str) -> bool:
    """Whether most letters are outside anything that could be read as a word."""
    if len(value) >= 16 and HEX.fullmatch(value):
        return not value.isdigit()
    pieces = _PIECE.findall(value)
    letters = [piece for piece in pieces if not piece.isdigit()]
    in_words = sum(len(piece) for piece in letters if _is_word(piece))
    joints = len(pieces) - len(re.findall("[A-Za-z0-9]+", value))
    if joints >= 8 and joints * 3.5 >= len(value):
        return True
    return joints >= 3 and in_words < _WORDY_SHARE * sum(map(len, letters))


def is_dummy(value: str) -> bool:
    """Whether a value in a token's format was typed as an illustration."""
    return bool(_DUMMY.search(value)) or len(set(value[-16:])) <= 2


def _is_word(piece: str) -> bool:
    vowels = len(_VOWEL.findall(piece))
    enough = len(piece) >= _SHORTEST_WORD + piece.isupper() and vowels * 5 >= len(piece)
    return enough and not _CONSONANTS.search(piece)
