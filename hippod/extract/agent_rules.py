"""Find the kind of an untagged item that the agent wrote on its own word.

Mostly the layout of the log has suggested a verdict already, in `notes.py`. What is left to check
is whether the item is firm, and whether it makes sense without its log.
"""

import re

from msgspec.structs import replace

from hippod.extract.cues import DOUBTS, Cue, Role, find_cues
from hippod.extract.examining import Examined
from hippod.extract.lines import is_vague, log_pattern, split_label, word_count
from hippod.extract.tags import Verdict
from hippod.lang.words import lowered

_CLAUSE_END = re.compile(r"[.;,]\s|\s[—–-]\s|\s\(|[。；，（]")
_MIN_WORDS = 2  # of a task, a decision or a convention
_MIN_GUESS_WORDS = 3
_MIN_FINDING_WORDS = 4
_OPENING_WORDS = 3
# In these sections, the wording may show a line to be a decision, a leftover or a guess.
_OPEN_ROLES = {Role.OTHER, Role.NOTE, Role.RESULT, Role.SUMMARY, Role.FINDING, Role.LESSON}
_FINDINGS = (Role.FINDING, Role.LESSON)
_STAYS = {
    Role.RESULT: Verdict.RESULT,
    Role.SUMMARY: Verdict.RESULT,
    Role.METADATA: Verdict.METADATA,
    Role.ROUTINE: Verdict.ROUTINE,
    Role.SCENARIO: Verdict.EXAMPLE,
    Role.REQUEST: Verdict.REQUEST,
    Role.GOAL: Verdict.SESSION_GOAL,
    Role.DETAIL: Verdict.DETAIL,
    Role.REASON: Verdict.DETAIL,
}


def agents_verdict(item: Examined) -> Verdict:
    """Return the verdict that the layout suggests if it holds, or else that of the wording."""
    if item.suggested and (found := _checked(item, item.suggested)):
        return found
    if item.role is Role.NEXT_STEP:
        return _next_step(item, Verdict.TASK)
    if item.role is Role.DECISION:
        return _decision(item)
    return _project_line(item) or _by_wording(item) or _STAYS.get(item.role, Verdict.STORY)


def if_whole(item: Examined, found: Verdict, min_words: int = _MIN_WORDS) -> Verdict:
    """Return the verdict, unless the item is too short or points at something outside itself."""
    own = item.tagged.text
    text = item.full_text if item.full_text and item.suggested is found else own
    if word_count(text) < min_words or (text == own and word_count(item.own_text) < _MIN_WORDS):
        return Verdict.FRAGMENT
    has_topic = item.topic or item.said.mentions_user or own[:20] != text[:20]
    if item.cues.get(Cue.POINTING) == 0 and not has_topic:
        return Verdict.FRAGMENT
    if item.by_user:
        return found
    refers_away = log_pattern("refers_away").search(lowered(item.own_text))
    return Verdict.FRAGMENT if refers_away or is_vague(text) else found


def open_point(item: Examined) -> Verdict:
    """Return the verdict on an open question, which has to say something without its topic."""
    if item.done:
        return Verdict.FINISHED
    return if_whole(replace(item, full_text=""), Verdict.OPEN_POINT, _MIN_GUESS_WORDS)


def _checked(item: Examined, suggested: Verdict) -> Verdict | None:
    """Check the verdict that the layout suggests. None leaves the item to its wording."""
    if suggested.place is None:
        return suggested
    if suggested in (Verdict.TASK, Verdict.STEP):
        return _next_step(item, suggested)
    if suggested is Verdict.DECISION:
        return _decision(item)
    if suggested in (Verdict.STATUS, Verdict.GOAL):
        return if_whole(item, suggested) if item.project and not item.doubted else None
    if _is_guess(item) or _is_about_the_user(item):
        return None
    if suggested is Verdict.CONVENTION:
        return if_whole(item, suggested)
    if item.role in _FINDINGS and _is_of_session(item):
        return Verdict.STORY
    return if_whole(item, suggested, _MIN_GUESS_WORDS)


def _is_guess(item: Examined) -> bool:
    """Tell whether the claim itself is in doubt. "Pin X, or it may break" is firm."""
    if item.has(Cue.HEDGE) or (item.has(Cue.HEARSAY) and item.has(Cue.PERSON, Cue.CLIENT)):
        return True
    first = min((item.cues[doubt] for doubt in DOUBTS if doubt in item.cues), default=None)
    return first is not None and (item.role is Role.FINDING or first <= _OPENING_WORDS)


def _is_about_the_user(item: Examined) -> bool:
    """Tell whether a line is the agent's view of the user, which is never more than a guess."""
    return item.said.mentions_user and item.has(Cue.PREFERS, Cue.IDENTITY, Cue.FEELING, Cue.LIFE)


def _is_of_session(item: Examined) -> bool:
    """Tell whether a finding holds only for this session, as "All tests pass" does."""
    return bool(log_pattern("no_finding").search(lowered(item.tagged.text)))


def _next_step(item: Examined, found: Verdict) -> Verdict:
    if item.done:
        return Verdict.FINISHED
    is_bug = item.full_text  # it is told as a state, and not as a task
    if not is_bug and log_pattern("no_task").match(lowered(item.own_text)):
        return Verdict.NO_TASK
    if item.tagged.text.endswith(("?", "？")):
        return open_point(item)
    return if_whole(item, found)


def _decision(item: Examined) -> Verdict:
    if log_pattern("no_decision").match(lowered(item.own_text)):
        return Verdict.FRAGMENT
    # "Chose X because Y might fail" is a firm decision, and so is "Keep X; Y might fail".
    is_open = any(item.precedes(d, Cue.BECAUSE) and item.precedes(d, Cue.DECIDED) for d in DOUBTS)
    if is_open and _opens_with_doubt(item.tagged.text):
        return if_whole(item, Verdict.GUESS)
    return if_whole(item, Verdict.DECISION)


def _opens_with_doubt(text: str) -> bool:
    """Tell whether the clause that names the choice is hedged, or a last word takes it back."""
    label, rest = split_label(text)
    choice = label if word_count(label) > _OPENING_WORDS else f"{label} {rest}"
    clauses = _CLAUSE_END.split(text)
    afterthought = clauses[-1] if word_count(clauses[-1]) <= _OPENING_WORDS else ""
    return not DOUBTS.isdisjoint(find_cues(f"{_CLAUSE_END.split(choice)[0]}; {afterthought}"))


def _project_line(item: Examined) -> Verdict | None:
    """Read a line that names a project together with its goal or its status."""
    if not item.names_project or item.doubted:
        return None
    if item.role is Role.GOAL or item.has(Cue.GOAL):
        return if_whole(item, Verdict.GOAL)
    if item.role is Role.STATUS or item.has(Cue.STATUS):
        return if_whole(item, Verdict.STATUS)
    return None


def _by_wording(item: Examined) -> Verdict | None:
    """Find a guess, a decision, a leftover or a finding under a heading that names none."""
    if item.role not in _OPEN_ROLES:
        return None
    is_finding = item.role in _FINDINGS or item.suggested is not None
    if item.doubted and (is_finding or item.said.mentions_user or _is_noted_guess(item)):
        return if_whole(item, Verdict.GUESS, _MIN_GUESS_WORDS)
    if log_pattern("decision").search(lowered(item.tagged.text)):
        return if_whole(item, Verdict.DECISION, _MIN_FINDING_WORDS)
    if item.done or (item.has(Cue.FINISHED) and not item.has(Cue.LEFTOVER)):
        return None
    if item.has(Cue.LEFTOVER):
        return if_whole(item, Verdict.TASK, _MIN_FINDING_WORDS)
    if item.role in _FINDINGS and not _is_of_session(item):
        return if_whole(item, Verdict.FINDING, _MIN_FINDING_WORDS)
    return None


def _is_noted_guess(item: Examined) -> bool:
    """Tell whether a line outside the findings is a guess. A late hedge only colours a story."""
    if item.role is Role.NOTE and item.precedes(Cue.PERSON, Cue.HEARSAY) and item.has(Cue.HEARSAY):
        return True
    if not item.has(Cue.HEDGE) or item.done:
        return False
    return item.role is Role.NOTE or item.cues[Cue.HEDGE] <= _OPENING_WORDS
