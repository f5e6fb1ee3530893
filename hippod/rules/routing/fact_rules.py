"""Whether something that the user stated will still be true in a month, and of which kind."""

from hippod.rules.reading.cues import Cue
from hippod.rules.reading.inline import word_count
from hippod.rules.reading.lexicon import FIRST_WORD
from hippod.rules.reading.patterns import pattern
from hippod.rules.reading.roles import Role
from hippod.rules.routing import verdict
from hippod.rules.routing.attribution import Voice
from hippod.rules.routing.statement import Statement
from hippod.rules.routing.verdict import Verdict

_MIN_WORDS = 3
_MAX_INTRODUCTION_WORDS = 6  # "Their line manager is Dana Lee"
_VERBS = (Cue.STATE, Cue.USES, Cue.CHANGE)
_PASSING = Verdict("a passing remark")


def fact_verdict(s: Statement) -> Verdict:
    if s.has(Cue.POINTING) and not s.has(Cue.TOOL):
        return verdict.FRAGMENT
    if s.has(Cue.NOW) and not s.has(Cue.CHANGE, Cue.ANNIVERSARY):
        return _PASSING
    if s.is_about_another:
        return verdict.FACT if _is_introduction(s) else Verdict("news of another person")
    if not _is_assertion(s):
        return _PASSING
    return _personal_kind(s) or _named_kind(s) or (verdict.FACT if _is_lasting(s) else _PASSING)


def _is_introduction(s: Statement) -> bool:
    """No word list covers all that is private, so of other people only the harmless is kept."""
    if s.has(Cue.ANNIVERSARY, Cue.INTRODUCTION):
        return True
    named = s.said.claim.rstrip(". ").rpartition(" ")[2].istitle()
    return named and s.has(Cue.STATE) and word_count(s.said.claim) <= _MAX_INTRODUCTION_WORDS


def _is_assertion(s: Statement) -> bool:
    """Most of what a user types is about the work in hand, and a mere noun asserts nothing."""
    if s.said.voice is Voice.QUOTED:
        is_own = s.has(Cue.OWN, Cue.FACT, Cue.REMEMBER, Cue.ANNIVERSARY) or s.names_project
        is_fact = s.said.personal or (is_own and s.has(*_VERBS, Cue.IDENTITY))
        return is_fact and not (s.has(Cue.CHATTER) and s.has(Cue.WORK))
    if s.said.voice is Voice.REPORTED and s.said.doubtful:
        return s.has(*_VERBS, Cue.HABIT, Cue.SENSITIVE, Cue.IDENTITY)
    return True


def _is_own(s: Statement) -> bool:
    is_marked = s.marked.trust is not None or s.item.role is Role.USER
    return s.said.personal or s.said.voice is Voice.OWNER or s.has(Cue.OWN) or is_marked


def _personal_kind(s: Statement) -> Verdict | None:
    if s.has(Cue.ANNIVERSARY):
        return verdict.IDENTITY if _is_own(s) and not s.has(Cue.PERSON) else verdict.FACT
    if not _is_own(s):
        return None
    if s.has(Cue.IDENTITY) and not s.precedes(Cue.TOOL, Cue.IDENTITY):
        is_setup = s.has(Cue.TOOL) and s.has(Cue.USES, Cue.CHANGE)
        return None if is_setup else verdict.IDENTITY
    return verdict.TIME_ZONE if s.has(Cue.TIME_ZONE) and not s.has(Cue.TOOL, Cue.HABIT) else None


def _named_kind(s: Statement) -> Verdict | None:
    """The section that the words of a fact point to."""
    is_over = s.is_episode and not s.has(Cue.CHANGE, Cue.LASTING)
    if is_over or (s.has(Cue.CHATTER) and not s.said.personal):
        return None
    if s.has(Cue.FACT):
        return verdict.FACT
    if s.has(Cue.CHATTER):
        return None
    names_tool = s.has(Cue.TOOL) or (
        _is_own(s) and pattern("speakers", "product").search(s.said.claim)
    )
    if names_tool and (s.has(*_VERBS) or not (s.has(Cue.WORK) or s.item.role is Role.REQUEST)):
        return verdict.TOOL
    return verdict.TOOL if s.said.personal and s.has(Cue.USES) else None


def _is_lasting(s: Statement) -> bool:
    """The default: a statement in the present tense that is not about the work in hand."""
    if s.has(Cue.CHATTER, Cue.FINISHED, Cue.INSULT) or (
        s.said.personal and s.has(Cue.OBLIGED, Cue.SHOULD) and not s.has(Cue.HABIT)
    ):
        return False
    if s.said.doubtful and s.said.personal and not _opens_with_cue(s):
        return False
    if s.said.personal and s.has(Cue.CHANGE, Cue.HABIT, Cue.LASTING) and not s.has(Cue.WORK):
        return not (s.has(Cue.PAST) and not s.has(Cue.CHANGE, Cue.LASTING))
    if s.is_episode or s.predicate_is("adjective"):
        return False  # an adjective that no list knows is more often a mood than a trait
    if word_count(s.said.claim) + s.said.personal < _MIN_WORDS:
        return False
    if s.said.voice is Voice.REPORTED:
        return s.has(Cue.HABIT) or not s.has(Cue.WORK) or not s.has(Cue.JUDGEMENT)
    any_verb_will_do = s.said.voice is Voice.SUBJECT and not s.said.doubtful
    if any_verb_will_do and s.item.role not in (Role.REQUEST, Role.RESULT):
        return not s.has(Cue.WORK)
    return s.has(Cue.STATE, Cue.HABIT) and not s.has(Cue.WORK)


def _opens_with_cue(s: Statement) -> bool:
    """In "user points reset monthly", no known word follows the supposed subject."""
    return any(position <= FIRST_WORD for position in s.cues.values())
