"""Rate how much a value looks like a secret, whatever stands around it."""

import re
import string
from enum import IntEnum

from hippod.guard import cues

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
HEX = re.compile(r"[0-9a-f]+|[0-9A-F]+")

_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_VOWEL = re.compile(r"[aeiouyAEIOUY]")
_CONSONANTS = re.compile(r"[b-df-hj-np-tv-xz]{5}", re.IGNORECASE)
_DUMMY = re.compile(r"example|x{6}|placeholder|redacted|your[_-]|0{12}", re.IGNORECASE)
_SHORTEST_WORD = 3
_WORDY_SHARE = 0.6  # of the letters; generated strings reach about a third by chance

_PLACEHOLDER = (
    r"<.*>.?|.*<[a-z-]{3,}>.*|\{.*|\[.*\]|\[\[.*|\$[{(].*|\$(?:[A-Z_]+\d?|[a-z_]+|env:\w+)|%.*%|%\(?\w*\)?s"
    r"|.*(?:\*{3}|://|\.{3}|…|•{3}|[xX]{4}|#{4}|_{4}).*|[\W_]+|(.)\1{2}(?<!\d)\1*"
    r"|(?i:(?:your|dein|ihr)[a-z]*[_-].*|.*[_-](?:here|hier)|.*(?:placeholder|redacted).*)"
)
_ENDING = r"[a-z]{2,3}x?|json|ya?ml|toml|conf|html|local|service|intern(?:al)?|example"
# What notes are full of. None of these is taken for a password, even right after its label.
_OTHER_THINGS = {
    "link": r"[A-Za-z][\w+.-]*://.*|www\..*|[au]rn:.*",
    "path": r"(?:~|\.\.?|\$\w+)?/[\w.~/@{}<>#$*-]*|[A-Za-z]:\\.*|\\\\.*|[\w.-]+(?:/[\w.-]+){2,}/?",
    "address": r"[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}(?:[:/].*)?",
    "file or host": rf"(?:[a-z\d_./*-]+\.[a-z]{{4}}|[\w./*-]+\.(?:{_ENDING}))(?:[:#/][\w/-]+)?",
    "code": r"[\w.]+[(\[](?:.*[)\]]|[\w.]*)|[A-Za-z_]+(?:(?:\.|::|->)[A-Za-z_]+)+",
    "option": r"--[a-z][\w-]*(?:=.*)?|(?:[a-z_]{3,}|[A-Z_\\]{3,})=[\w.-]+",
    "pattern": r".*\[[\w-]+\][?*+].*",
    "constant": r"[A-Z]+\d?(?:_[A-Z]+\d?|_\d+)+|0x[\dA-Fa-f]{2,16}",
    "tag or reference": r"![a-z]+|\^[\w-]+|[#!]\d+|#[a-z][\w/-]*",
    "method": r"\)\.\w+\(.*",
    "measure": r"\d+[.,]\d+[A-Za-z]{1,3}",
    "date or time": r"\d{4}-\d\d(?:-\d\d.*)?|\d\d?[./]\d\d?[./](?:\d{2,4})?|\d\d?:\d\d.*",
    "version": r"(?:[\w@/-]+[@=:_-]=?|[A-Za-z]+)?[~^v]?\d+(?:\.[\dx]+)+(?:[-+:/p][\w.]+)?",
    "hash": r"\$(?:2[aby]|argon2\w*|[156y]|pbkdf2[\w-]*|scrypt)\$.*|(?i:sha\d+|md5)[:-].*",
}
_OTHER_THING = "|".join(_OTHER_THINGS.values())
_MACHINE_WORD = "web|db|srv|vm|prod|dev|staging|node|host|user|svc|nas|app|api|eu|us"
# A model's name gives its size: Falcon-7B, TinyLlama-1.1B-Chat, Mixtral8x22B. Its parts are short.
_MODEL = (
    r"(?!.*[A-Za-z\d]{15})(?:[A-Za-z][\w./-]*?-(?:\d[x.])?\d{1,3}(?:[BbMmKk]|GB)"
    r"|[A-Z][a-z]{3,}(?:\dx\d)?\dB)(?:[-_][\w.-]+)?"
)
# These could be passwords, but are more often names.
_NAMES = {
    "ticket": r"[A-Z]{1,10}[-_#]?\d{1,7}(?:[-/]\d+)*[A-Z]?|[A-Z\d]{1,6}(?:-[A-Z\d]{1,6}){1,2}",
    "identifier": r"[a-z]+(?:_[a-z]+)+|[a-z]+(?:_[a-z]+){2,}_\d\d?|[a-z]+(?:[A-Z][a-z]+)+",
    "branch": r"[\w.-]+/[\w.-]+|[a-z]+(?:-[a-z]+)*-v?0?\d",
    "commit": r"(?=.*[a-f])(?=.*\d)(?:[a-f\d]{7,12}|[a-f\d]{40}|[a-f\d]{64})",
    "user at a host": r"[a-z][a-z\d._-]+@[a-z][a-z-]{2,}\d{0,2}",
    "machine": rf"(?=.*[-_])(?:[a-z\d]+[-_])*(?:{_MACHINE_WORD})\d{{0,2}}(?:[-_][a-z\d]+)*",
    "handle": r"@[a-z][a-z\d_-]+",
    "mobile number": r"1[3-9]\d{9}",
    "model": _MODEL,
    "versioned name": r"[A-Za-z][\w-]*[-_][vVrR]\d\d?(?:[-_][\w-]+)?",
    "name in code": r"[a-z]+\d{0,3}(?:_[a-z]+\d{0,3}|_\d{1,3})+_[a-z]+|.*x86[_-]64.*",
    "pinned dependency": r"[\w.-]+/[\w.-]+[@#][\w.-]+",
}
_NAME = "|".join(_NAMES.values())
_WORD = "(?:[A-Z][a-z]{2,})"
# How makers name products, models and classes. These count only beside a word like "password".
_PRODUCT = (
    rf"{_WORD}*[A-Z]{{2,5}}(?:[a-z]{{3,}})?\d\d?{_WORD}+"  # OAuth2Client, PKCS7Type
    rf"|{_WORD}+(?:[A-Z]\d|[A-Z]{{3}}\d\d|Net[A-Z]?\d{{1,3}})"  # ThinkPadX1, OpenVPN26, ResNet50
    rf"|{_WORD}+[1-3][dD]{_WORD}*"  # Tensor3D, Conv2dSame
    r"|[A-Z]{2,5}v\d\d?[a-z]?"  # YOLOv8n
    r"|[A-Za-z]+\d\d?(?:Pro|Max|Plus|Ultra|Mini|Lite)+"  # iPhone15Pro
    r"|[a-z]+-(?:\d[a-z]|[a-z]\d)(?:-[a-z\d]{1,8})+"  # gpt-4o-mini
)
# A name with a short number for its generation, which is also how some people build a password:
# SpringBoot3, Vue3Admin, Material3 and Claude3-Haiku.
_NUMBERED_NAME = (
    rf"{_WORD}{{2,}}\d|{_WORD}+\d{_WORD}+\d?|{_WORD}-?[2-6]"
    r"|[A-Za-z][A-Za-z-]*[A-Za-z]\d(?:-[A-Za-z]+\d?)+"
)
# One name and a version, which is seldom a high number or a row of digits: Angular17, Chrome120.
_VERSIONED = rf"{_WORD}{{1,2}}(?!123|(\d)\1\1)(?:[1-4]?\d|[1-3]\d\d|2[0-6](?:04|10))"
# Words with a short number among them, as in `gpt-4o-mini`. A password has its number at the end.
_SLUG = r"[A-Za-z]+(?:-[A-Za-z]+)*-[A-Za-z]?\d\d?[A-Za-z]?(?:-[A-Za-z\d]{1,10})+"
_CODE = r"[#*]\d{3,10}[#*]|\d{3,10}[#*]?|\d{2,4}(?:[ -]\d{2,4}){1,3}|\d(?:-\d){2,7}"
_SYMBOL = r"[!#$%&*?@^§€£~+]"
_LEET = r"[A-Za-z][013457@$]{1,2}[a-z]"
# Summer2024, blue-fox-42, Welc0me, four-plain-words-joined, and a word with a symbol in it.
_MADE_UP = (
    r"(?:[A-ZÄÖÜ][a-zß-ÿ]{2,}+[-_.]?){1,4}\d{2,6}[-_.]?[A-Za-z]{0,8}"
    r"|(?:[A-Za-zß-ÿ]{3,}+[-_.]){2,4}(?!20)\d{2,4}|[a-zß-ÿ]{7,}\d{3,4}"
    r"|(?![\da-f-]+$).*[A-Za-z][a-z][013][a-z]{2}.*"
    r"|[a-zß-ÿ]{3,}(?:-[a-zß-ÿ]{3,}){3,}|.*\w[!#$%&*@]\w.*"
)
# The same without a cue word near: words with a number, or letters and digits at random.
_INVENTED = (
    r"(?=.*[A-Za-zß-ÿ][a-zß-ÿ]{3})(?:[^\W\d_]++[-_.]?){1,4}\d{1,8}[-_.]?[A-Za-z]{0,10}"
    r"|[A-Z]?[a-z]{1,3}(?:\d{6,8}|\d{3,6}[a-z]{3,})|(?=.*[A-Z\d]).*[a-z]{2}.*[!#$%&*@].*"
    r"|(?!.*[_.-].*[_.-]).*[A-Za-z][013][a-z]{2}.*|(?=(?:[a-z]*\d+[a-z]){3})[a-z\d]{8,14}"
    r"|(?=.*[a-z])(?=.*[A-Z])(?=(?:.*\d[A-Za-z-]){2})[A-Za-z\d-]{8,20}"
)
# Widths of numbers and keys, and other digits that belong to a technical name.
_TECHNICAL = (
    r"(?:[A-Za-z]{0,7}|[A-Za-z_-]*(?:[_-]|[A-Z][a-z]{0,6}))"
    r"(?:8|16|32|64|128|255|256|384|509|512|1024|2048|4096|365)[A-Za-z_-]*"
)
_SHORTEST = 4
_SHORTEST_GLUED = 12  # few ordinary words in lower case are as long
_SHORTEST_TOKEN = 16
_MOST_WORDS = 8
_UNSWAPPED = str.maketrans("013457@", "oieasta")


class Strength(IntEnum):
    """Says how much a value looks like a secret."""

    NONE = 0  # a placeholder, a path, a date, a product, a word that is said about passwords
    WORD = 1  # sunshine
    WEAK = 2  # BlueWhale, 4711
    FAIR = 3  # hunter2, maple-otter-birch
    GOOD = 4  # Summer2024
    PLAIN = 5  # Tr0ub4dor&3: could hardly be anything else


def is_random(value: str) -> bool:
    """Tell whether most letters are outside anything that could be read as a word."""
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
    """Tell whether a value in a token's format was typed as an illustration."""
    return bool(_DUMMY.search(value)) or len(set(value[-16:])) <= 2


def is_placeholder(value: str) -> bool:
    """Tell whether a value stands in for a secret, as `<password>` and `$TOKEN` do."""
    return bool(re.fullmatch(_PLACEHOLDER, value))


def is_ordinary(word: str) -> bool:
    """Tell whether a word is one that people use to talk about a password."""
    lower = word.lower()
    return (
        lower in cues.words("words.ordinary")
        or lower.removesuffix("s") in cues.words("words.ordinary")
        or bool(cues.pattern("words.ordinary_shapes").fullmatch(lower))
    )


def is_remark(words: str) -> bool:
    """Tell whether several words read like a sentence, and so are no passphrase without quotes."""
    if " " not in words or words[0].isdigit():
        return False
    listed = words.rstrip("!").split()
    if len(listed) > 4 and listed[0].lower() in cues.words("words.articles"):
        del listed[0]
    grammar = [word.lower() in cues.words("words.function") for word in listed]
    if grammar[0] or grammar[-1] or sum(grammar) > (len(listed) > 3) or len(listed) > _MOST_WORDS:
        return True
    ordinary = sum(small or is_ordinary(word) for small, word in zip(grammar, listed, strict=True))
    counted = len(listed) == 3 and not all(map(str.isalpha, listed))
    return counted or ordinary > (len(listed) - 1) // 3


def is_invented(value: str) -> bool:
    """Tell whether a value is built as people build passwords, and not as they number things."""
    if len(value) < 8 or not re.fullmatch(_INVENTED, value) or re.fullmatch(_TECHNICAL, value):
        return False
    stem = re.match(r"[A-Za-zß-ÿ][a-zß-ÿ]*", value)
    return not (stem and stem[0].lower() in cues.words("words.numbered"))


def is_product(value: str) -> bool:
    """Tell whether a value is built like the name of a product, a model or a class."""
    if re.fullmatch(_PRODUCT, value) and not is_respelt(value):
        return True
    known = re.match(r"[A-Za-z]{3,}+(?=\d{1,2}(?!\d)[A-Za-z-]*$)", value)
    return bool(known and cues.pattern("words.terms").fullmatch(known[0].lower()))


def may_be_product(value: str) -> bool:
    """Tell whether a value could as well name a product's generation as be a password."""
    return bool(re.fullmatch(_NUMBERED_NAME, value)) and not is_respelt(value)


def is_versioned(value: str) -> bool:
    """Tell whether a value is built like a product's name with its version, as `Angular17` is."""
    return bool(re.fullmatch(_VERSIONED, value))


def is_respelt(value: str) -> bool:
    """Tell whether a word has digits or symbols for two of its letters, like `w4tchd0g`."""
    if not re.fullmatch(r"[A-Za-z][a-z013457@]{5,}(?:[A-Z][a-z013457]{2,})?\d{0,4}[!#]?", value):
        return False
    swaps = len(re.findall(r"(?<=[A-Za-z])[013457@](?=[a-z])", value))
    word = value.lower().rstrip(string.digits + "!#").translate(_UNSWAPPED)
    readable = not re.search(r"[^aeiouy]{5}|[aeiou]{3}|\d", word) and re.search("[g-z]", value)
    return swaps + (value[-1] in "!#") >= 2 and bool(readable)


def is_glued(word: str) -> bool:
    """Tell whether a word is several without their spaces, or Chinese in Latin letters."""
    return (word.islower() and word.isalpha() and len(word) >= 6) and (
        len(word) >= _SHORTEST_GLUED or bool(cues.pattern("words.spelt").fullmatch(word))
    )


def as_password(value: str) -> Strength:
    """Rate a value as a password."""
    if len(value) < _SHORTEST or is_placeholder(value):
        return Strength.NONE
    if " " in value:
        return _as_phrase(value)
    if (word := value.rstrip("!?")).isalpha():
        return _as_word(word, marked=value.endswith("!"))
    if _is_other_thing(value):
        return Strength.NONE
    strength = _by_characters(value)
    if re.fullmatch(_NAME, value) or UUID.fullmatch(value):
        return min(strength, Strength.WEAK)
    return strength


def as_made_up(value: str) -> Strength:
    """Rate a value as a password, and as a plain one if it is built as people make them up.

    Near a word like `login`, that is what tells a password from a user name or a product.
    """
    strength = as_password(value)
    if is_product(value):
        return min(strength, Strength.WORD)
    if strength < Strength.FAIR or len(value) < 8:
        return strength
    numbered = is_versioned(value) and not may_be_product(value)
    return Strength.PLAIN if numbered or re.fullmatch(_MADE_UP, value) else strength


def as_pin(value: str) -> Strength:
    """Rate a value as a PIN, which may hold letters."""
    strength = as_password(value)
    fits = strength >= Strength.FAIR and not is_product(value)
    return as_code(value) or (strength if fits else Strength.NONE)


def as_code(value: str) -> Strength:
    """Rate digits for a keypad or lock. Years, round numbers and three digits count for less."""
    if not re.fullmatch(_CODE, value) or re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        return Strength.NONE
    return Strength.WEAK if re.fullmatch(r"(?:19|20)\d\d|\d{3}|\d+00", value) else Strength.GOOD


def as_token(value: str) -> Strength:
    """Rate a value as a token. Hashes and UUIDs count for little, as most name something else."""
    if len(value) < _SHORTEST_TOKEN:
        return _as_chosen_token(value)
    if not re.fullmatch(r"[\w+/.~:|-]+=*", value, re.ASCII):
        return Strength.FAIR if as_password(value) is Strength.PLAIN else Strength.NONE
    if is_dummy(value) or is_placeholder(value) or _is_other_thing(value):
        return Strength.NONE
    if re.fullmatch(_MODEL, value) and re.match("(?:[A-Z]?[a-z]{3,}+)+[-/]", value):
        return Strength.NONE
    if UUID.fullmatch(value):
        return Strength.WEAK
    body = max(re.split("[_.:-]", value), key=len)
    if HEX.fullmatch(body) and len(body) >= _SHORTEST_TOKEN:
        return Strength.NONE if value.isdigit() else Strength.FAIR
    if is_random(body if len(body) >= _SHORTEST_TOKEN else value):
        return Strength.PLAIN if len(body) >= 12 else Strength.FAIR
    return _as_chosen_token(value)


def as_number(value: str) -> Strength:
    """Rate a value as an account or document number, for which there is no checksum to try."""
    fits = re.fullmatch(r"[A-Z\d]{2,20}(?:[ -][A-Z\d]{1,12}){0,5}", value)
    digits = sum(character.isdigit() for character in value)
    dated = re.fullmatch(r"\d{4}-\d\d-\d\d", value)
    enough = digits >= 6 or (digits >= 3 and len(value) == 9)
    return Strength.GOOD if fits and enough and not dated else Strength.NONE


def as_sentence(value: str) -> Strength:
    """Rate words in lower case as a passphrase, unless they are a remark about one."""
    words = value.split()
    if len(words) < 4 or not value.islower() or cues.pattern("ties.managers").search(value):
        return Strength.NONE
    telling = [not is_ordinary(word) for word in words]
    return (
        Strength.GOOD if any(telling[:2]) and sum(telling) * 5 >= len(words) * 2 else Strength.NONE
    )


def as_seed(value: str) -> Strength:
    """Rate words as the phrase that restores a wallet."""
    fits = re.fullmatch(r"[a-z]{3,8}(?: [a-z]{3,8}){11,23}", value)
    listed = fits and cues.words("words.function").isdisjoint(value.split())
    return Strength.PLAIN if listed else Strength.NONE


def _is_word(piece: str) -> bool:
    vowels = len(_VOWEL.findall(piece))
    enough = len(piece) >= _SHORTEST_WORD + piece.isupper() and vowels * 5 >= len(piece)
    return enough and not _CONSONANTS.search(piece)


def _as_chosen_token(value: str) -> Strength:
    """Rate a token that is short or readable, as the models and settings near that word are."""
    if len(value) < 8 or as_password(value) < Strength.GOOD or is_product(value):
        return Strength.NONE
    counted = re.fullmatch(r"\d+[a-z]+|[a-z_]+_\d|[a-z\d_]+_[a-z]+", value) and not is_random(value)
    return Strength.NONE if counted or re.fullmatch(_SLUG, value) else Strength.WEAK


def _is_other_thing(value: str) -> bool:
    if len(value) >= 24 and re.fullmatch(r"[A-Za-z\d+/]+=*", value) and is_random(value):
        return False  # Base64, whose slashes make no path
    lower = value.lower().rstrip("!?")
    parts = re.split("[-_/+]", lower)
    known = cues.pattern("words.terms")
    return bool(
        re.fullmatch(_OTHER_THING, value.rstrip("?"))
        or known.fullmatch(lower)
        or (known.fullmatch(parts[0]) and value[len(parts[0])] in "-/")
        or all(is_ordinary(part) or known.fullmatch(part) for part in parts)
    )


def _as_word(word: str, marked: bool) -> Strength:
    if is_ordinary(word) or cues.pattern("words.terms").fullmatch(word.lower()):
        return Strength.NONE
    if len(word) >= 8 and is_random(word):
        return Strength.GOOD
    humps = len(re.findall("[a-zß-ÿ][A-ZÄÖÜ]", word))
    if humps:
        return Strength.FAIR if humps > 1 or marked else Strength.WEAK
    return Strength.WEAK if marked or len(word) > 15 or is_glued(word) else Strength.WORD


def _as_phrase(value: str) -> Strength:
    """Rate words in quotes as a passphrase, unless they read like a remark or a command."""
    words = value.split()
    if any(is_placeholder(word) or word[0] in "-/~$" or "/" in word for word in words):
        return Strength.NONE
    ordinary = sum(is_ordinary(word) or _is_other_thing(word) for word in words)
    return Strength.WEAK if ordinary * 3 < len(words) * 2 and len(value) >= 8 else Strength.NONE


def _by_characters(value: str) -> Strength:
    letters = sum(character.isalpha() for character in value)
    digits = sum(character.isdigit() for character in value)
    if not letters:
        return _as_digits(value)
    if len(value) < 6:
        return Strength.WEAK
    symbol = re.search(_SYMBOL, value.rstrip("?"))
    if symbol and (digits or re.search(_LEET, value)):
        return Strength.PLAIN
    if not digits:
        return Strength.GOOD if symbol else _as_joined_words(value)
    mixed = value not in (value.lower(), value.upper())
    if len(value) >= 8 and mixed and (is_random(value) or len(re.findall(_LEET, value)) >= 2):
        return Strength.PLAIN
    return Strength.GOOD if len(value) >= 8 else Strength.FAIR


def _as_joined_words(value: str) -> Strength:
    """Rate joined words. A slug has small words in it, and a passphrase unrelated ones."""
    words = re.findall(r"[^\W_]{2,}", value)
    unrelated = len(words) - sum(map(is_ordinary, words))
    return Strength.FAIR if unrelated >= 3 else Strength.WEAK


def _as_digits(value: str) -> Strength:
    if not re.fullmatch(r"\d+(?:[ -]\d{4})*[!#*]*", value):
        return Strength.NONE
    if re.fullmatch(r"(?:19|20)\d\d", value):
        return Strength.WORD
    return Strength.FAIR if len(value) >= 6 else Strength.WEAK
