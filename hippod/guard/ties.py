"""Judge how firmly the words between a cue and a value tie the two together.

The text around a value is passed in lower case, and `gap` is what stands between it and the cue.
"""

import re
from enum import IntEnum
from functools import cache, lru_cache

from hippod.guard import cues, values
from hippod.lang import packs
from hippod.lang.phrases import Found, Phrases, listed

_MARKUP = r"[*`\"'„“”‘’‚「」『』【】«»~\\\[\]]|__"
_CLAUSE_END = r"[,;，；。！？|·]|[.!?] |\((?![^()]*\))|（(?![^（）]*）)"
_ASSIGNMENT = r"s?(?:\([^()]*\) ?)?(?::?=>?|:|\||-?->|→|>)"
# The rest of an index row: keywords with commas between, then a link. `@` stands for the value.
_KEYWORD_ROW = r"(?:, [^\s,]+)*,@(?:, [^\s,]+)*(?: →.*|, [^\s,]+, [^\s,]+,? ?)"
_TAIL = 40  # the words that tie a value stand this close to it
_CACHED_TEXTS = 256  # the words around a value are asked about many times

_LONG_WORD = 6
_WORDS = re.compile(r"[^\W\d_][a-zß-ÿ]{0,14}(?: .*)?|[A-Z]+")
# A question or a dash before the word, or a comma that follows more than a list's last item.
_PAUSE = r"(?:[?—–？，]|\w \w+,) ?$"


class Tie(IntEnum):
    """Says how firmly a value is tied to a cue, from not at all to assigned."""

    NONE = 0  # the value is said to be something else
    FAINT = 1  # the line is about password policies, managers and the like
    NEAR = 2  # on the same line
    BESIDE = 3  # password X
    TOLD = 4  # the password for the NAS is X; use X as the password
    ASSIGNED = 5  # password: X


def forward(gap: str, after: str) -> Tie:
    """Return the tie of a value that follows its cue."""
    words = _words(gap)
    if _is_measure(after):
        return Tie.NONE
    if re.fullmatch(_ASSIGNMENT, words):
        return Tie.ASSIGNED
    if re.fullmatch(_KEYWORD_ROW, f"{words}@{after}"):
        return Tie.FAINT
    if cues.pattern("ties.former").search(f"{words[-_TAIL:]}@{_words(after)}"):
        return Tie.BESIDE
    return _in_sentence(words)


def backward(before: str, gap: str, after_cue: str) -> Tie:
    """Return the tie of a value that comes before its cue."""
    words = _words(gap)
    if cues.pattern("ties.backward").fullmatch(words) and not is_topic(after_cue):
        return Tie.TOLD
    if re.fullmatch(_KEYWORD_ROW, f"{words}@{after_cue}"):
        return Tie.FAINT
    subject, told = _without_joint(_words(before))
    if _names_other(subject, told, own_subject=True) or _is_measure(gap):
        return Tie.NONE
    owner = cues.pattern("ties.owners").fullmatch(words)
    if owner or is_topic(after_cue) or (not told and _is_place(subject)):
        return Tie.FAINT
    return _nearness(gap + after_cue)


def is_typed(before: str, after: str) -> bool:
    """Tell whether a value is what someone enters, or gets in with."""
    return not _is_measure(after) and (
        _ends_with("typed_before", _words(before[-_TAIL:]).rstrip(" :"))
        or _starts_with("typed_after", _words(after))
    )


def tells_of_opening(line: str, before: str, after: str) -> bool:
    """Tell whether a line is about opening a lock, and calls its number nothing else."""
    opening, subject = cues.pattern("ties.opening"), _without_joint(_words(before))[0]
    last_word = subject.rpartition(" ")[2]
    named = _ends_with("others", subject) and not opening.fullmatch(last_word)
    return not (named or _is_measure(after)) and bool(opening.search(line))


def tells_of_access(line: str) -> bool:
    """Tell whether a line is about getting into something, or about a thing that one gets into."""
    return bool(cues.pattern("ties.access").search(line))


def is_offered(before: str, after: str) -> bool:
    """Tell whether a value is handed over with no word on what it is: `try X`, `it's X`."""
    return bool(
        cues.pattern("ties.offered_before", "{}[ ,:]*$").search(_words(before))
        or _starts_with("offered_after", _words(after))
    )


def is_software(text: str) -> bool:
    """Tell whether a text starts with a word that also names a part of a program: `admin`."""
    return bool(cues.pattern("ties.software").match(text))


def hands_over(before: str, after: str, rest: str) -> bool:
    """Tell whether a line gives a value like `Angular17` as a password, with no cue tied to it.

    `rest` is the line without the value. Talk of a login is not enough, since software has one.
    """
    if re.search(r"\w [/+] ?$", before):  # after a user's name
        return is_offered(before, "")
    if not tells_of_access(cues.pattern("ties.software").sub(" ", rest)):
        return False
    assigned = is_direct(before) and ends_statement(after)
    return assigned or is_offered(before, after) or is_typed(before, after)


def gives_to_software(before_cue: str, gap: str, after: str) -> bool:
    """Tell whether a value like `Angular17` is given as the password of a `login` or an `admin`."""
    words = _words(gap)
    if cues.pattern("ties.given", "{}$").search(words):
        return True
    if is_purpose(before_cue, gap) or not ends_statement(after):
        return False
    subject = _without_joint(words)[0].strip(" ,，")
    if not subject or Found(0, len(subject)) in _said(subject).get("typed_before", ()):
        return True
    # One word more makes another thing of the cue, like `admin backend` and unlike `admin account`.
    is_same = " " in subject or tells_of_access(subject)
    return is_same and forward(gap, after) >= Tie.TOLD and not is_topic(gap)


def stands_free(before: str, after: str) -> bool:
    """Tell whether a value is neither said to be something else nor part of a longer name."""
    subject, told = _without_joint(_words(before))
    named = _names_other(subject, told, own_subject=True) and not subject.endswith("|")
    placed = not told and _is_place(subject) and not is_typed(before, "")
    if named or placed or _is_measure(after):
        return False
    keyword = re.fullmatch(r"(?:, [^\s,]+)*(?: →.*|(?:, [^\s,]+){3},? ?)", after)
    return not keyword and not _starts_with("owned", _words(after))


def is_direct(gap: str) -> bool:
    """Tell whether the gap ends in a plain `is` or colon: after `to`, a word is no password."""
    return bool(cues.pattern("ties.direct", "{}$").search(_words(gap[-_TAIL:])))


def is_purpose(before_cue: str, gap: str) -> bool:
    """Tell whether `to` starts a purpose, as in `the password to continue`, and no new value."""
    is_to = cues.pattern("ties.purpose", "{} $").search(gap)
    return bool(is_to) and "changes" not in _said(f"{before_cue} {gap}")


def is_used_as(gap: str) -> bool:
    """Tell whether a plain word before this gap and its cue is a value: `X as the password`."""
    return len(gap) < _TAIL and bool(cues.pattern("ties.used_as").fullmatch(gap))


def is_topic(after_cue: str) -> bool:
    """Tell whether the cue is only part of another thing's name, as in `password policy`."""
    readings = {after_cue, after_cue.removeprefix("s")}
    return any(_starts_with("topics", re.sub("^[ _-]", "", text)) for text in readings)


def starts_compound(after_cue: str) -> bool:
    """Tell whether a last word follows the cue and makes another thing of it: `password reset`."""
    word = re.match(r"[ -]([a-z]+)", after_cue)
    if not word or word[1] in cues.words("words.function"):
        return False
    return ends_statement(after_cue[word.end() :])


def is_harmless(before_cue: str, names_token: bool) -> bool:
    """Tell whether the word before a cue makes it harmless, as in `public key`."""
    before = re.sub("[ _-]$", "", before_cue)
    return _ends_with("harmless", before) or (
        not names_token and _ends_with("harmless_for_keys", before)
    )


def is_handed_over(before_cue: str, after_cue: str) -> bool:
    """Tell whether a person follows the cue, as in `gave the password to X`."""
    return bool(cues.pattern("ties.handed").search(f"{before_cue}@{after_cue}"))


def ends_statement(after: str) -> bool:
    """Tell whether nothing follows that would make a word the start of a longer remark."""
    ending = rf"(?:{_MARKUP})*+\s*+(?:$|[.,;|)(}}<—–·#]|- |[^\x00-\u2e7f]|{{}})"
    return bool(cues.pattern("ties.afterthoughts", ending).match(after))


def are_plain(text: str) -> bool:
    """Tell whether a value is just a word, or words in a row."""
    return bool(_WORDS.fullmatch(text))


def is_long_word(text: str) -> bool:
    """Tell whether a word is long and in lower case, so no name and no start of a sentence."""
    return len(text) >= _LONG_WORD and text.isalpha() and text.islower()


def for_plain_words(words: str, before_cue: str, gap: str, after: str) -> Tie:
    """Return the tie of plain words after a cue. Only the sentence can give them away."""
    if not _is_whole_value(words, gap, after):
        return Tie.NONE
    tie = forward(gap, after)
    if tie < Tie.NEAR or is_purpose(before_cue, gap):
        return Tie.NONE
    if (
        " " not in words
        and len(words) >= _LONG_WORD
        and _is_singled_out(words, before_cue, gap, after)
    ):
        return max(tie, Tie.TOLD)
    # Unless they follow `is`, a capital means a name.
    told = words.islower() and (tie is Tie.TOLD or values.is_glued(words))
    return tie if told or is_direct(gap) else Tie.NONE


def _in_sentence(words: str) -> Tie:
    """Return the tie that the words of a sentence make between a cue and the value after them."""
    subject, told = _without_joint(words)
    clauses = _clauses(subject)
    about_cue = len(clauses) == 1 and _says_whose(subject)
    if _names_other(clauses[-1], told, own_subject=not about_cue):
        return Tie.NONE
    if (len(clauses) == 1 and is_topic(words)) or (not told and _is_place(clauses[-1])):
        return Tie.FAINT
    # "Password in Bitwarden: X" names the entry there.
    if told and not (words.endswith(":") and _has_manager(clauses[-1])):
        firm = about_cue or (len(clauses) > 1 and _refers_back(clauses[-1]))
        return Tie.TOLD if firm else Tie.BESIDE
    return Tie.BESIDE if len(words.strip("(（,， ")) <= 1 else _nearness(words)


def _starts_with(name: str, text: str) -> bool:
    return any(found.start == 0 for found in _said(text).get(name, ()))


def _ends_with(name: str, text: str) -> bool:
    return any(found.end == len(text) for found in _said(text).get(name, ()))


@lru_cache(_CACHED_TEXTS)
def _said(text: str) -> dict[str, list[Found]]:
    """Return where each list under `[phrases]` in `guard.toml` stands in a text."""
    said: dict[str, list[Found]] = {}
    for name, found in _phrases().spans(text):
        said.setdefault(name, []).append(found)
    return said


@cache
def _phrases() -> Phrases[str]:
    names = packs.value(packs.DEFAULT, "guard", "phrases")
    return Phrases({name: listed("guard", f"phrases.{name}") for name in names})


def _words(gap: str) -> str:
    """Return a text without markup and quotation marks, with single spaces."""
    return " ".join(re.sub(_MARKUP, " ", gap).split())


@cache
def _joint() -> re.Pattern[str]:
    joint, filler = cues.pattern("ties.joints").pattern, cues.pattern("ties.fillers").pattern
    return re.compile(f"{joint}(?:[ ,]*+(?>{joint}|{filler}))*+[ ,]*+$")


def _without_joint(words: str) -> tuple[str, bool]:
    """Return the words before a closing `is now`, and whether there was one."""
    joint = _joint().search(words, max(0, len(words) - _TAIL))
    return (words[: joint.start()].rstrip(), True) if joint else (words, False)


def _clauses(words: str) -> list[str]:
    return cues.pattern("ties.conjunctions", _CLAUSE_END + "|{}").split(words)


def _nearness(words: str) -> Tie:
    return Tie.FAINT if _has_pointer(words) else Tie.NEAR


def _has_pointer(words: str) -> bool:
    return _has_manager(words) or "pointers" in _said(words)


def _has_manager(words: str) -> bool:
    return bool(cues.pattern("ties.managers").search(words))


def _is_measure(after: str) -> bool:
    return _starts_with("units", re.sub("^[ -]", "", after))


def _says_whose(subject: str) -> bool:
    """Tell whether the words after a cue keep it the subject: `for the NAS`, `was changed`."""
    return not subject or bool(cues.pattern("ties.of").search(subject))


def _refers_back(clause: str) -> bool:
    return not clause.strip() or "pronouns" in _said(clause)


def _is_place(clause: str) -> bool:
    return _ends_with("places", clause[-_TAIL:])


def _names_other(clause: str, told: bool, own_subject: bool) -> bool:
    """Recognise `ticket X` and `…, the host is X`, but not `the password of the host is X`."""
    last = clause.rstrip(" #")[-_TAIL:]
    return (own_subject or not told) and _ends_with("others", last)


def _is_whole_value(words: str, gap: str, after: str) -> bool:
    """Tell whether the words end the value. In `is X on all nodes`, X is no adjective."""
    if ends_statement(after):
        return True
    following = after.split(maxsplit=1)[0]
    return (
        is_long_word(words)
        and following in cues.words("words.function") - cues.words("words.comparing")
        and (values.is_glued(words) or is_direct(gap))
    )


def _is_singled_out(word: str, before_cue: str, gap: str, after: str) -> bool:
    """Tell whether a sentence presents a word as the value: `chose X`, `with password X`."""
    if is_topic(word.lower()):
        return False
    if cues.pattern("ties.chosen").search(f"{gap[-_TAIL:]}@{after}"):
        return len(word) > _LONG_WORD + 1
    if not gap:  # only Chinese touches a word, and the change of script sets it off
        return word.islower()
    if gap == " ":
        return bool(cues.pattern("ties.introduced", "{} ?$").search(before_cue))
    if re.search(_PAUSE, gap[-_TAIL:]):
        alone = re.match(r"\s*(?:$|[^\w\s])", after)
        return bool(alone) and (word.islower() or gap.strip() == "?") and not word.endswith("s")
    return word.islower() and is_direct(gap)
