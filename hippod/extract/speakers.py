"""Tell whom a line speaks for: the user, or the agent that wrote it.

The rules know the user only as "the user", so `naming_the_user` first puts those words in place of
the user's name and of pronouns.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from hippod.extract.cues import Cue, Role, find_cues
from hippod.extract.items import Item
from hippod.extract.lines import mentions_user, opens_with_user, quotation, speaker_pattern
from hippod.lang import packs
from hippod.lang.phrases import pattern, phrases
from hippod.lang.words import has_chinese, lowered

_EDGES = " ,;:，；：·—–-"
_BETWEEN_CREDITS = " ·.:：'-0123456789"
_MAX_ASIDE_CHARS = 60
_ASIDE_OPENS = re.compile(r"(?s:.*)(?:[(（,，;；—–。·]|\s-\s|\.\s)[\"”“]?")
_LEADING_QUOTATION = re.compile(r'["“„「]([^"“”„「」]{2,400})["”“」][\s,，—–-]*')
_ASIDE_CLOSES = re.compile(r"[)）,，:：;；—–]|\s-\s|[.。]?$")
_NAME = re.compile(r"[^\W\d_]{2,20}(?: [^\W\d_]{2,20})?")
_TAGS = re.compile(r"(?:\[[^\]]{1,40}\]\s*){0,4}")


class Voice(Enum):
    """A voice is a way in which a line speaks for the user, or else for the agent."""

    AGENT = auto()
    QUOTED = auto()  # the user's own words, which may be any order or chatter
    REPORTED = auto()  # "the user said that …"
    SUBJECT = auto()  # "the user is …", which may also be anyone who uses the software
    OWNER = auto()  # "the user's laptop …"


class Attribution(Struct, frozen=True):
    """An attribution splits a line into who speaks and what they claim.

    `text` is fit for an entry, and `claim` is what it asserts. `frame` holds the words that credit
    the user and `preface` any before those. If `personal`, the user is the subject and `claim`
    starts after it. If `doubtful`, the claim may have no verb: "user settings", "the user mentioned
    the port". `words` is all that the user is known to have said, untrimmed.
    """

    voice: Voice
    text: str
    claim: str
    frame: str = ""
    preface: str = ""
    personal: bool = False
    doubtful: bool = False
    mentions_user: bool = True
    words: str = ""


def attribute(text: str) -> Attribution:
    """Find the speaker: the agent, unless the line credits the user or has them as its subject."""
    low = lowered(text)
    users = list(speaker_pattern("user").finditer(low))
    if not users:
        return _unnamed(text, low) or Attribution(Voice.AGENT, text, text, mentions_user=False)
    if speaker_pattern("condition").search(low, 0, users[0].start()):
        return Attribution(Voice.AGENT, text, text)
    first, last = users[0], users[-1]
    if first.start() and (quoted := _quoted_first(text, low)):
        return quoted
    readers = (_credited, _reported, _about) if first.start() else (_reported, _credited, _about)
    for read in readers:
        if found := read(text, low, first):
            return found
    return _credited(text, low, last) or Attribution(Voice.AGENT, text, text)


def spoken(words: str, voice: Voice = Voice.REPORTED, frame: str = "") -> Attribution:
    """Read words that are known to be the user's."""
    if (quoted := quotation(words)) is not None:
        words, voice = quoted, Voice.QUOTED
    return replace(_split_off_subject(words, voice, frame), words=words)


def _split_off_subject(words: str, voice: Voice, frame: str) -> Attribution:
    if preamble := speaker_pattern("preamble").match(lowered(words)):
        words, frame = words[preamble.end() :], f"{frame} ; {preamble[0]}"
    low = lowered(words)
    subject = speaker_pattern("self").match(low) or speaker_pattern("subject").match(low)
    third_person = speaker_pattern("dropped_subject").match(low) or opens_with_user(low)
    if not subject and voice is Voice.REPORTED and speaker_pattern("implied_subject").match(low):
        return Attribution(voice, words, words, frame, personal=True)
    if not subject or (third_person and voice is Voice.QUOTED):
        return Attribution(voice, words, words, frame)
    claim = words[subject.end() :]
    return Attribution(voice, claim if third_person else words, claim, frame, personal=True)


def _unnamed(text: str, low: str) -> Attribution | None:
    """Read a line that leaves the user out, such as "Told me to …" or "In Cork, she said"."""
    credit = speaker_pattern("unnamed_source").match(low)
    if not credit:
        return None
    start, end = credit.span(credit.lastindex or 0)
    words = (text[:start] + text[end:]).strip(_EDGES)
    found = spoken(words, frame=low[start:end])
    is_subject = start > 0 or speaker_pattern("dropped_subject").fullmatch(found.frame)
    return _alone_or_whole(replace(found, personal=True) if is_subject else found, text)


def _quoted_first(text: str, low: str) -> Attribution | None:
    """Read a line that opens with a quotation: `"Call me Bea," the user said`."""
    quoted = _LEADING_QUOTATION.match(text)
    if not (quoted and speaker_pattern("quotes_user").match(low, quoted.end())):
        return None
    found = spoken(quoted[1].rstrip(",， "), Voice.QUOTED, low[quoted.end() :])
    return replace(found, preface=low[quoted.end() :].partition(",")[2])


def _reported(text: str, low: str, user: re.Match[str]) -> Attribution | None:
    """Read reported speech, such as "The user said that …"."""
    said = speaker_pattern("said").match(low, user.end())
    if not said:
        return None
    before, words = low[: user.start()], text[said.end() :]
    is_label = not any(map(str.isalpha, said[0]))
    if not words.strip(" .。)）") or (is_label and before):
        return None
    found = spoken(words, frame=said[0])
    doubtful = not found.personal and bool(speaker_pattern("said_a_noun").search(said[0]))
    found = replace(found, preface=before, doubtful=doubtful)
    stands_alone = not before or speaker_pattern("opener").fullmatch(before)
    return _alone_or_whole(found, text) if stands_alone else replace(found, text=text)


def _credited(text: str, low: str, user: re.Match[str]) -> Attribution | None:
    """Read a line that names its source, such as "Per the user, …"."""
    if not (span := _aside(low, user)):
        source = speaker_pattern("source").search(low)
        words = text[: source.start()] + text[source.end() :].lstrip() if source else ""
        return replace(spoken(words, frame=source[0]), text=text) if source else None
    start, end = span
    before, after = text[:start].rstrip(_EDGES + "(（"), text[end:].lstrip(_EDGES + ")）.。")
    words = f"{before} {after}".strip()
    return _alone_or_whole(spoken(words, frame=low[start:end]), text) if words else None


def _aside(low: str, user: re.Match[str]) -> tuple[int, int] | None:
    """Find the clause around the user, if all it does is to name them as the source."""
    opening = _ASIDE_OPENS.match(low, 0, user.start())
    closing = _ASIDE_CLOSES.search(low, user.end())
    start, end = opening.end() if opening else 0, closing.start() if closing else len(low)
    opens_sentence = not user.start() and low[end : end + 1] in ",，"  # "The user decided, …"
    if opens_sentence or end - start > _MAX_ASIDE_CHARS:
        return None
    rest = f"{low[start : user.start()]} {low[user.end() : end]}"
    if not rest.strip():
        return (start, end) if low[:start].rstrip()[-1:] in tuple("(（—–") else None
    return (start, end) if _only_credits(rest) else None


def _only_credits(clause: str) -> bool:
    """Tell whether every word of a clause is one of those that name a source."""
    end = 0
    for _, found in phrases("speakers", "credit").spans(clause):
        if clause[end : found.start].strip(_BETWEEN_CREDITS):
            return False
        end = max(end, found.end)
    return not clause[end:].strip(_BETWEEN_CREDITS)


def _alone_or_whole(found: Attribution, whole: str) -> Attribution:
    """Keep the whole line as the text if the reported words are no sentence by themselves."""
    depends = speaker_pattern("dependent").match(lowered(found.text))
    return replace(found, text=whole) if depends and found.voice is Voice.REPORTED else found


def _about(text: str, low: str, user: re.Match[str]) -> Attribution | None:
    """Read a line about the user, such as "The user is vegan" or "The user's laptop …"."""
    before = low[: user.start()]
    opened = not before or speaker_pattern("opener").fullmatch(before)
    subject = speaker_pattern("subject").match(low, user.start())
    inverted = speaker_pattern("inversion").match(low) if before else None
    if inverted and inverted.end() != user.end():
        inverted = None
    if (opened and subject) or inverted:
        predicate = text[(subject or user).end() :].strip()
        doubtful = not opened or not speaker_pattern("sure_subject").match(low, user.start())
        claim, entry = (f"{predicate} ; {before}", text) if before else (predicate, predicate)
        if inverted and inverted["verb"]:  # the cues expect the usual order of words
            fronted = text[: inverted.start("verb")].replace(",", "")
            claim = f"{inverted['verb']} {fronted}{predicate}"
        entry = predicate if speaker_pattern("preamble").fullmatch(before) else entry
        entry = text if speaker_pattern("dependent").match(entry) else entry
        return Attribution(Voice.SUBJECT, entry, claim, personal=True, doubtful=doubtful)
    owner = speaker_pattern("owner")
    if owner.match(low) or (opened and owner.match(low, user.start())):
        return Attribution(Voice.OWNER, text, text[: user.start()] + text[user.end() :])
    return None


def has_given_name(text: str) -> bool:
    """Tell "I hate Marek" from "I hate Jira", which no grammar can."""
    found = phrases("people", "given_names").spans(text)
    return any(text[name.start].isupper() for _, name in found)


def names_in(forms_of_address: Iterable[str], preferences: Iterable[str] = ()) -> list[str]:
    """Find the user's names, longest first, in `Name: Mira Novak` or "call me Mira"."""
    values = [re.split("[:：]", text)[-1].strip(" *_.。") for text in forms_of_address]
    for preference in preferences:
        if wish := pattern("people", "patterns.called").search(preference):
            values.append(next(filter(None, wish.groups())))
    names = [value for value in values if _NAME.fullmatch(value) and not value.islower()]
    return sorted({*names, *(name.split()[0] for name in names)}, key=lambda name: -len(name))


def naming_the_user(items: Sequence[Item], names: Sequence[str]) -> list[Item]:
    """Return the items with "the user" wherever their name or a pronoun surely means them."""
    named = [_with_text(item, _without_name(item.text, names)) for item in items]
    has_pronouns = any(_pronoun(item.text) for item in named)
    return list(_without_pronouns(named)) if has_pronouns else named


def _with_text(item: Item, text: str) -> Item:
    return item if text == item.text else replace(item, text=text, topic="")


def _without_name(text: str, names: Sequence[str]) -> str:
    """Replace the user's name where it opens the text or is given as its source."""
    for name in names:
        match = name in text and re.search(rf"{re.escape(name)}(?![a-z]| [A-Z][a-z]+ )", text)
        if match and _leads_to_speaker(text[: match.start()]):
            rest = text[match.end() :]
            language = "zh" if has_chinese(rest.lstrip()[:1]) else packs.DEFAULT
            return f"{text[: match.start()]}{packs.say(language, 'log.user')}{rest}"
    return text


def _leads_to_speaker(before: str) -> bool:
    return bool(
        _TAGS.fullmatch(before) or pattern("people", "patterns.source").search(lowered(before))
    )


def _without_pronouns(items: Iterable[Item]) -> Iterator[Item]:
    """Take a pronoun for the user while nobody else has been mentioned since they were."""
    user_is_last, above = False, ""
    for item in items:
        if item.above != above and _mentions_another(item.above):
            user_is_last = False
        above = item.above
        if user_is_last and not item.topic and (resolved := _pronoun(item.text)):
            item = _with_text(item, resolved)
        if item.role is Role.FOREIGN or _mentions_another(item.text):
            user_is_last = False
        elif mentions_user(item.text):
            user_is_last = True
        yield item


def _pronoun(text: str) -> str | None:
    """Return the text with the user in place of the pronoun that opens it, if one does."""
    start = tags.end() if (tags := _TAGS.match(text)) else 0
    for opening, words in _pronouns():
        if match := opening.match(text, start):
            return f"{text[: match.start(1)]}{words}{text[match.end(1) :]}"
    return None


@cache
def _pronouns() -> list[tuple[re.Pattern[str], str]]:
    tables = packs.values("people", "pronouns")
    return [(re.compile(key), words) for table in tables for key, words in table.items()]


def _mentions_another(text: str) -> bool:
    is_named = pattern("people", "patterns.another").search(text)
    return bool(is_named) or not {Cue.PERSON, Cue.CLIENT}.isdisjoint(find_cues(text))
