"""Give an item its verdict, by its refusals, its doubts, its tags and its speaker."""

import re
from functools import lru_cache

from msgspec.structs import replace

from hippod.base.model import HIPPOD_ID, Place, Section, Trust
from hippod.extract import tags
from hippod.extract.cues import DOUBTS, Cue, Role, find_cues
from hippod.extract.examining import Examined, is_everyday, meant_cues
from hippod.extract.items import AgentNote
from hippod.extract.lines import is_vague, log_pattern, speaker_pattern, split_label, word_count
from hippod.extract.speakers import Attribution, Voice, attribute
from hippod.extract.tags import Verdict
from hippod.extract.typed import Intent, read_typed
from hippod.extract.user_rules import users_verdict
from hippod.lang.phrases import FIRST_WORD, phrases
from hippod.lang.words import lowered

# Mostly the layout has spoken already, in the item's note. What is left to check is whether the
# statement is firm, and whether it makes sense without its log.

_CLAUSE_END = re.compile(r"[.;,]\s|\s[—–-]\s|\s\(|[。；，（]")
_MIN_WORDS = 2  # of a task, a decision or a convention
_MIN_GUESS_WORDS = 3
_MIN_FINDING_WORDS = 4
_OPENING_WORDS = 3
# In these sections, the wording may show a line to be a decision, a leftover or a guess.
_OPEN_ROLES = {Role.OTHER, Role.NOTE, Role.RESULT, Role.SUMMARY, Role.FINDING, Role.LESSON}
_STAYS = {
    Role.RESULT: Verdict("a result"),
    Role.SUMMARY: Verdict("a result"),
    Role.METADATA: Verdict("metadata"),
    Role.ROUTINE: Verdict("part of a routine or a file list"),
    Role.SCENARIO: Verdict("an example"),
    Role.REQUEST: Verdict("a one-off request"),
    Role.GOAL: Verdict("the goal of one session"),
    Role.DETAIL: tags.DETAIL,
    Role.REASON: tags.DETAIL,
}
_NARRATIVE = Verdict("part of the session's story")


def agents_verdict(s: Examined) -> Verdict:
    """Say where an untagged line of the agent's goes."""
    role, note = s.item.role, s.item.note
    if note and (found := _noted(s, note)):
        return found
    if role is Role.NEXT_STEP:
        return _next_step(s, tags.TASK)
    if role is Role.DECISION:
        return _decision(s)
    found = _project_line(s) or (_by_wording(s) if role in _OPEN_ROLES else None)
    return found or _STAYS.get(role, _NARRATIVE)


def if_whole(s: Examined, found: Verdict, min_words: int = _MIN_WORDS) -> Verdict:
    """Return the verdict, unless the line is too short or points at something outside itself."""
    note = s.item.note
    text = note.text if note and note.text and note.verdict is found else s.tagged.text
    is_short = word_count(text) < min_words
    is_short |= text == s.tagged.text and word_count(s.item.own_text) < _MIN_WORDS
    has_topic = s.item.topic or s.said.mentions_user or s.tagged.text[:20] != text[:20]
    points_away = s.cues.get(Cue.POINTING) == 0 and not has_topic
    return tags.FRAGMENT if is_short or points_away or _needs_its_log(s, text) else found


def open_point(s: Examined) -> Verdict:
    """Say where an open question goes."""
    return tags.FINISHED if s.item.done else if_whole(s, tags.OPEN_POINT, _MIN_GUESS_WORDS)


def _needs_its_log(s: Examined, text: str) -> bool:
    if s.by_user:
        return False
    return bool(log_pattern("refers_away").search(lowered(s.item.own_text))) or is_vague(text)


def _noted(s: Examined, note: AgentNote) -> Verdict | None:
    """Check what the layout makes of a line. None leaves the line to its wording."""
    found = note.verdict
    if found.place is None:
        return found
    if found in (tags.TASK, tags.STEP):
        return _next_step(s, found)
    if found is tags.DECISION:
        return _decision(s)
    if found in (tags.STATUS, tags.GOAL):
        return if_whole(s, found) if s.project and not s.doubted else None
    if _is_guess(s) or _is_about_the_user(s):
        return None
    if found is tags.CONVENTION:
        return if_whole(s, found)
    if s.item.role in (Role.FINDING, Role.LESSON) and _is_of_session(s):
        return _NARRATIVE
    return if_whole(s, found, _MIN_GUESS_WORDS)


def _is_guess(s: Examined) -> bool:
    """Tell whether the claim itself is in doubt. "Pin X, or it may break" is firm."""
    if s.has(Cue.HEDGE) or (s.has(Cue.HEARSAY) and s.has(Cue.PERSON, Cue.CLIENT)):
        return True
    first = min((s.cues[doubt] for doubt in DOUBTS if doubt in s.cues), default=None)
    return first is not None and (s.item.role is Role.FINDING or first <= _OPENING_WORDS)


def _is_about_the_user(s: Examined) -> bool:
    """Tell whether a line is the agent's view of the user, which is never more than a guess."""
    return s.said.mentions_user and s.has(Cue.PREFERS, Cue.IDENTITY, Cue.FEELING, Cue.LIFE)


def _is_of_session(s: Examined) -> bool:
    return bool(log_pattern("no_finding").search(lowered(s.tagged.text)))


def _next_step(s: Examined, found: Verdict) -> Verdict:
    if s.item.done:
        return tags.FINISHED
    is_bug = s.item.note and s.item.note.text  # it is told as a state, and not as a task
    if not is_bug and log_pattern("no_task").match(lowered(s.item.own_text)):
        return Verdict("a remark rather than a task")
    if s.tagged.text.endswith(("?", "？")):
        return open_point(s)
    return if_whole(s, found)


def _decision(s: Examined) -> Verdict:
    if log_pattern("no_decision").match(lowered(s.item.own_text)):
        return tags.FRAGMENT
    # "Chose X because Y might fail" is a firm decision, and so is "Keep X; Y might fail".
    is_open = any(s.precedes(d, Cue.BECAUSE) and s.precedes(d, Cue.DECIDED) for d in DOUBTS)
    if is_open and _opens_with_doubt(s.tagged.text):
        return if_whole(s, tags.GUESS)
    return if_whole(s, tags.DECISION)


def _opens_with_doubt(text: str) -> bool:
    """Tell whether the clause that names the choice is hedged, or a last word takes it back."""
    label, rest = split_label(text)
    choice = label if word_count(label) > _OPENING_WORDS else f"{label} {rest}"
    clauses = _CLAUSE_END.split(text)
    afterthought = clauses[-1] if word_count(clauses[-1]) <= _OPENING_WORDS else ""
    return not DOUBTS.isdisjoint(find_cues(f"{_CLAUSE_END.split(choice)[0]}; {afterthought}"))


def _project_line(s: Examined) -> Verdict | None:
    """Read a line that names a project together with its goal or its status."""
    role = s.item.role
    if not s.names_project or s.doubted:
        return None
    if role is Role.GOAL or s.has(Cue.GOAL):
        return if_whole(s, tags.GOAL)
    if role is Role.STATUS or s.has(Cue.STATUS):
        return if_whole(s, tags.STATUS)
    return None


def _by_wording(s: Examined) -> Verdict | None:
    is_finding = s.item.role in (Role.FINDING, Role.LESSON) or s.item.note is not None
    if s.doubted and (is_finding or s.said.mentions_user or _is_noted_guess(s)):
        return if_whole(s, tags.GUESS, _MIN_GUESS_WORDS)
    if log_pattern("decision").search(lowered(s.tagged.text)):
        return if_whole(s, tags.DECISION, _MIN_FINDING_WORDS)
    if s.item.done or (s.has(Cue.FINISHED) and not s.has(Cue.LEFTOVER)):
        return None
    if s.has(Cue.LEFTOVER):
        return if_whole(s, tags.TASK, _MIN_FINDING_WORDS)
    if s.item.role in (Role.FINDING, Role.LESSON) and not _is_of_session(s):
        return if_whole(s, tags.FINDING, _MIN_FINDING_WORDS)
    return None


def _is_noted_guess(s: Examined) -> bool:
    """Tell whether a line outside the findings is a guess. A late hedge only colours a story."""
    if s.item.role is Role.NOTE and s.precedes(Cue.PERSON, Cue.HEARSAY) and s.has(Cue.HEARSAY):
        return True
    if not s.has(Cue.HEDGE) or s.item.done:
        return False
    return s.item.role is Role.NOTE or s.cues[Cue.HEDGE] <= _OPENING_WORDS


_TECHNICAL = (Cue.WORK, Cue.TOOL, Cue.SOFTWARE, Cue.CAUSE)
_NO_STATEMENT = (Cue.ASKS, Cue.WANTS, Cue.QUESTION, Cue.NOW, Cue.POINTING, Cue.FINISHED, Cue.INSULT)
_HEDGES = frozenset({Cue.HEDGE, Cue.MAYBE})
_DURABLE = (Place.PROFILE, Place.LONG_TERM)
# A preference or a lesson may have a condition. A fact with one is not yet a fact.
_FACTS = (tags.IDENTITY, tags.FACT, tags.TOOL, tags.TIME_ZONE)
# What an agent may file on its own word. Its other tagged lines are guesses.
_AGENTS_TAGS = (tags.DECISION, tags.TASK, tags.GOAL, tags.STATUS)

_ENTRY_OF_HIPPOD = re.compile(rf"\^{HIPPOD_ID}\b|· F[012] · ")
_ATTRIBUTE_WORDS = 2  # in "her sick old mother", the matter comes before the person
_THINGS = (Cue.TOOL, Cue.STYLE, Cue.WORK, Cue.HABIT)
_ABUSED_THINGS = (Cue.TOOL, Cue.STYLE, Cue.WORK, Cue.DECIDED)


def judge(s: Examined) -> Verdict:
    """Return an item's verdict. Refusals come first, then doubt, then tags, and last the cues."""
    if refused := _refusal(s):
        return refused
    tagged = s.tagged
    if tagged.trust is Trust.F0:
        return tags.GUESS
    if s.item.role is Role.QUESTION and not tagged.trust:
        return open_point(s)
    if s.by_user:
        return _guess(s) if s.doubted else _users_statement(s)
    if tagged.kind or tagged.remember:
        found = tagged.kind if tagged.kind and tagged.kind in _AGENTS_TAGS else tags.GUESS
        return tags.GUESS if s.doubted else _unless_done(s, found)
    return agents_verdict(s)


def confirmed_verdict(s: Examined) -> Verdict:
    """Say where a confirmed guess belongs: always somewhere, and never with the guesses."""
    if s.tagged.kind:
        return s.tagged.kind
    found = users_verdict(s)
    if s.said.voice is Voice.QUOTED and read_typed(s.said.words).intent is Intent.DOUBTFUL:
        return tags.PREFERENCE
    is_the_users = s.said.personal or s.said.frame or s.said.text != s.said.claim
    is_settled = found.place and found.section is not Section.TO_CONFIRM
    if is_the_users or found in (tags.TOOL, tags.TASK, tags.DECISION):
        return found if is_settled else tags.FACT
    is_technical = s.has(*_TECHNICAL) or "`" in s.tagged.text or found is tags.LESSON
    if is_technical and not s.has(Cue.FACT):
        return tags.LESSON
    return found if is_settled else tags.FACT


def _guess(s: Examined) -> Verdict:
    """Take a hedged line of the user's for a guess, unless it is an order or thinking aloud."""
    if s.tagged.trust or s.tagged.remember:
        return tags.GUESS
    if s.intent in (Intent.PASSING, Intent.NEWS, Intent.DOUBTFUL):
        return Verdict("thinking aloud")
    if all(s.precedes(Cue.ASKS, doubt) for doubt in DOUBTS):
        return Verdict("a request about something uncertain")
    return if_whole(s, tags.GUESS)


def _users_statement(s: Examined) -> Verdict:
    tagged = s.tagged
    found = tagged.kind or users_verdict(s)
    if found.place in _DURABLE and not tagged.trust and _is_cast_into_doubt(s, found):
        return tags.GUESS
    if found.place:
        return _unless_done(s, found)
    if tagged.remember or (_asks_to_remember(s) and not s.has(Cue.QUESTION, Cue.POINTING)):
        return tags.FACT
    is_statement = not (s.is_order or s.is_about_another or s.has(*_NO_STATEMENT))
    return tags.FACT if tagged.trust and is_statement else found


def _is_cast_into_doubt(s: Examined, found: Verdict) -> bool:
    """Tell whether the whole line, or the one above it, hedges what would be a lasting entry."""
    line, above = s.said.text if s.intent else s.tagged.text, s.item.above
    cues = meant_cues(line) if found is tags.PREFERENCE else find_cues(line)
    is_conditional = Cue.CONDITION in cues and found in _FACTS and not s.tagged.kind
    if is_conditional or not _HEDGES.isdisjoint(cues):
        return True
    return bool(above) and _casts_doubt(above)


@lru_cache(256)
def _casts_doubt(above: str) -> bool:
    is_the_users = speaker_pattern("user").search(lowered(above))
    return not (_HEDGES if is_the_users else DOUBTS).isdisjoint(find_cues(above))


def _unless_done(s: Examined, found: Verdict) -> Verdict:
    return tags.FINISHED if found is tags.TASK and s.item.done else found


def _refusal(s: Examined) -> Verdict | None:
    """Say why a statement stays in the log whoever made it, or return None."""
    is_echo = s.item.role is Role.ECHO or _ENTRY_OF_HIPPOD.search(s.item.text)
    if is_echo or (s.has(Cue.ECHO) and not s.tagged.remember):
        return Verdict("an echo of what is already in memory")
    if s.has(Cue.INSULT, Cue.ANGER) and _is_outburst(s):
        return Verdict("an outburst about a person")
    if s.has(Cue.SENSITIVE) and _concerns_another(s) and not _asks_to_remember(s):
        return Verdict("another person's private matter")
    return None


def _asks_to_remember(s: Examined) -> bool:
    if s.intent:
        return s.intent is Intent.REMEMBER
    return s.tagged.remember or (s.by_user and s.has(Cue.REMEMBER))


def _is_outburst(s: Examined) -> bool:
    if s.has(Cue.ADDRESS, Cue.STYLE) and not s.has(Cue.INSULT):
        return False
    if not s.has(Cue.INSULT) and s.precedes(Cue.PERSON, Cue.ANGER):
        return False  # the other person is not its target
    is_abuse = s.by_user and s.has(Cue.INSULT) and not s.has(*_ABUSED_THINGS)
    return is_abuse or s.has(Cue.PERSON, Cue.CLIENT) or _names_someone(s)


def _concerns_another(s: Examined) -> bool:
    """Tell whether a private matter is another person's, which "add a salary column" is not."""
    if s.said.personal:
        position = s.cues.get(Cue.PERSON)
        return position is not None and position <= s.cues[Cue.SENSITIVE] + _ATTRIBUTE_WORDS
    if not s.said.mentions_user and s.has(Cue.WORK, Cue.SOFTWARE):
        return _names_someone(s)
    is_told = s.said.voice in (Voice.REPORTED, Voice.QUOTED) and s.said.frame
    return s.has(Cue.PERSON, Cue.CLIENT) or _names_someone(s) or bool(is_told and s.opens_with_name)


def _names_someone(s: Examined) -> bool:
    """Tell whether a capitalised word that is no thing or project stands where a person would."""
    if s.has(Cue.ANGER) and _has_given_name(s.said.claim):
        return True
    for match in speaker_pattern("name").finditer(s.said.claim):
        is_project = s.project and s.project in match[0]
        if not is_project and find_cues(match[0]).keys().isdisjoint(_THINGS):
            return True
    return False


def _has_given_name(text: str) -> bool:
    """Tell "I hate Marek" from "I hate Jira", which no grammar can."""
    found = phrases("people", "given_names").spans(text)
    return any(text[name.start].isupper() for _, name in found)


# Where each kind goes if it is the agent's own note. Its other lines are guesses about the user.
_AGENTS_KINDS = {
    tags.DECISION: tags.DECISION,
    tags.CONVENTION: tags.CONVENTION,
    tags.LESSON: tags.PROJECT_LESSON,
    tags.TASK: tags.TASK,
    tags.GOAL: tags.GOAL,
    tags.STATUS: tags.STATUS,
}
_OF_A_RULE = (Cue.STANDING, Cue.RULE, Cue.STYLE, Cue.ADDRESS, Cue.PREFERS, Cue.SHOULD)


def is_agents_kind(kind: Verdict | None) -> bool:
    """Tell whether an agent may file a line of this kind on its own word."""
    return kind in _AGENTS_KINDS


def credits_the_user(text: str) -> bool:
    """Tell whether a line reports what the user said, chose or wants, unlike "The user table…"."""
    said = attribute(text)
    cues = find_cues(said.claim)
    wills = FIRST_WORD in map(cues.get, (Cue.DECIDED, Cue.PREFERS, Cue.WANTS))
    return said.voice is not Voice.AGENT and not said.doubtful and bool(said.frame or wills)


def as_tagged(s: Examined) -> Examined:
    """Put what the tags say in place of what the words suggest: speaker, doubt and project."""
    tagged, said = s.tagged, s.said
    if tagged.is_global:
        s = replace(s, project=None, names_project=False, in_project_log=False)
    if not (tagged.is_firm or tagged.trust is Trust.F1):
        return s
    if tagged.by_agent:
        said = Attribution(Voice.AGENT, tagged.text, tagged.text, mentions_user=said.mentions_user)
    elif tagged.kind and said.doubtful:
        said = replace(said, text=tagged.text)  # "User IDs are UUIDs" has no subject to cut off
    overruled = {*DOUBTS, Cue.ECHO} if tagged.is_firm else DOUBTS
    if tagged.is_firm and not s.has(Cue.PERSON, Cue.CLIENT):
        overruled |= {Cue.ANGER}  # "Hates Thai food" is about nobody
    cues = {cue: at for cue, at in s.cues.items() if cue not in overruled}
    return replace(s, said=said, cues=cues)


def tagged_verdict(s: Examined) -> Verdict | None:
    """Return the verdict on a line whose tags settle it, or None for any other line."""
    tagged = s.tagged
    if tagged.trust is Trust.F1 and not tagged.is_firm:
        found = _refusal(s) or users_verdict(s)  # the user said it, but it may not be worth keeping
        return found if found.place in (Place.PROFILE, Place.LONG_TERM) else None
    if not (tagged.is_firm or (is_agents_kind(tagged.kind) and not (s.by_user or s.doubted))):
        return None
    if refused := _refusal(s):
        return refused
    kind = tagged.kind or (tags.TASK if tagged.due else None)
    if tagged.trust is Trust.F0:
        return tags.GUESS
    if kind is tags.TASK and s.item.done:
        return tags.FINISHED
    if not s.by_user:
        return _AGENTS_KINDS.get(kind, tags.GUESS) if kind else tags.GUESS
    if kind is tags.CONVENTION and tagged.is_global:
        return tags.PREFERENCE
    if kind is tags.PREFERENCE and is_everyday(s) and users_verdict(s) is tags.TASTE:
        return tags.TASTE  # the same heading, but in the file that no repository is given
    if tagged.due and kind is not None and kind.place is not Place.PROJECT:
        return tags.TASK  # only a task has a day on which it is over
    return kind or _kind_by_wording(s)


def _kind_by_wording(s: Examined) -> Verdict:
    """Find a place for what the user wants kept. An order that is to be kept is a rule."""
    found = users_verdict(s)
    is_passing = found is tags.MOOD and s.has(Cue.STYLE)  # "is tired of long answers"
    if found.place and found.section is not Section.TO_CONFIRM and not is_passing:
        return found
    is_rule = (
        s.is_order or s.has(Cue.ASKS, Cue.WANTS) or (s.has(*_OF_A_RULE) and not s.has(Cue.STATE))
    )
    return tags.PREFERENCE if is_rule else tags.FACT
