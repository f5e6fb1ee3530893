"""What kind of statement the user made. The first rule that has a verdict decides."""

from hippod.rules.reading.cues import Cue
from hippod.rules.reading.inline import word_count
from hippod.rules.reading.patterns import lowered, pattern
from hippod.rules.reading.roles import Role
from hippod.rules.routing import verdict
from hippod.rules.routing.attribution import Voice
from hippod.rules.routing.statement import Statement
from hippod.rules.routing.verdict import Verdict

_MIN_FACT_WORDS = 3
_ONE_OFF = Verdict("a one-off request")
_PASSING = Verdict("a passing remark")


def users_verdict(statement: Statement) -> Verdict:
    rules = (_question, _mood, _decision, _dated_task, _lesson, _preference, _plan, _request, _task)
    return next(filter(None, (rule(statement) for rule in rules)), None) or _fact(statement)


def _question(s: Statement) -> Verdict | None:
    if s.has(Cue.QUESTION) and not s.has(Cue.STANDING, Cue.ADDRESS, Cue.PREFERS, Cue.DEADLINE):
        return None if s.has(Cue.OBLIGED) and s.due else Verdict("a question to the agent")
    return None


def _mood(s: Statement) -> Verdict | None:
    if s.item.role is Role.MOOD:
        return verdict.MOOD
    if not s.has(Cue.FEELING) or (s.has(Cue.HABIT, Cue.STANDING) and not s.has(Cue.NOW)):
        return None
    if s.precedes(Cue.PREFERS, Cue.FEELING) or (s.precedes(Cue.OBLIGED, Cue.FEELING) and s.due):
        return None
    return verdict.MOOD


def _decision(s: Statement) -> Verdict | None:
    if s.project and s.has(Cue.GOAL):
        return verdict.GOAL
    if s.has(Cue.DECIDED) and not (s.has(Cue.OBLIGED) and s.precedes(Cue.OBLIGED, Cue.DECIDED)):
        is_vague = s.said.voice is Voice.QUOTED and s.has(Cue.POINTING)
        return verdict.FRAGMENT if is_vague else verdict.DECISION
    is_rule = s.has(Cue.STYLE, Cue.ADDRESS) and s.has(Cue.PREFERS, Cue.WANTS, Cue.STANDING)
    return verdict.DECISION if s.item.role is Role.DECISION and not is_rule else None


def _dated_task(s: Statement) -> Verdict | None:
    if s.has(Cue.STANDING) or (s.has(Cue.ANNIVERSARY) and not s.has(Cue.OBLIGED, Cue.DEADLINE)):
        return None
    if s.has(Cue.FINISHED) and not s.has(Cue.OBLIGED, Cue.DEADLINE, Cue.CHANGE, Cue.WANTS):
        return None
    due = s.due
    if not due:
        return None
    if s.has(Cue.OBLIGED, Cue.DEADLINE):
        return None if s.has(Cue.POINTING) else verdict.TASK
    if due <= s.day or s.has(Cue.ASKS) or _is_order(s):
        return None
    is_ahead = s.has(Cue.EVENT, Cue.PLANS, Cue.WANTS) or (s.said.personal and not _is_past(s))
    return verdict.TASK if is_ahead else None


def _lesson(s: Statement) -> Verdict | None:
    if s.has(Cue.PREFERS, Cue.ADDRESS, Cue.ASKS, Cue.POINTING, Cue.STYLE):
        return None
    if s.item.role is Role.LESSON or (s.has(Cue.LESSON) and not s.has(Cue.IDENTITY)):
        return verdict.LESSON
    explains = s.has(Cue.CONFIRMED) and s.has(Cue.CAUSE) and not s.said.personal
    return verdict.LESSON if explains and not s.has(Cue.FACT) else None


def _preference(s: Statement) -> Verdict | None:
    if s.has(Cue.NOW) and not s.has(Cue.STANDING):
        return None
    if s.has(Cue.ADDRESS):
        return verdict.PREFERENCE
    if s.has(Cue.POINTING) and not s.has(Cue.STANDING):
        return None
    if s.has(Cue.PREFERS) or s.item.role is Role.PREFERENCE:
        return verdict.TASTE if s.has(Cue.TASTE) and not s.has(Cue.STYLE) else verdict.PREFERENCE
    return verdict.PREFERENCE if _is_standing_wish(s) else None


def _is_standing_wish(s: Statement) -> bool:
    directs = s.has(Cue.WANTS, Cue.ASKS) or _is_order(s)
    if s.has(Cue.STANDING):
        return directs or s.has(Cue.STYLE) or not (s.said.personal or s.has(Cue.FACT, Cue.TOOL))
    if s.has(Cue.STYLE):
        return (directs or s.has(Cue.HABIT, Cue.FEELING)) and not _is_about_one_thing(s)
    if not s.has(Cue.WANTS) or s.has(Cue.LIFE) or s.said.voice is Voice.QUOTED:
        return False
    if s.has(Cue.HABIT):
        return True
    is_general = not s.has(Cue.SPECIFIC, Cue.ASKS) and s.item.role is not Role.REQUEST
    return s.said.personal and is_general


def _is_about_one_thing(s: Statement) -> bool:
    return s.precedes(Cue.SPECIFIC, Cue.STYLE) and not s.has(Cue.HABIT)


def _plan(s: Statement) -> Verdict | None:
    if not (s.said.personal and s.has(Cue.LIFE)) or s.has(Cue.ASKS, Cue.OBLIGED, Cue.NOW):
        return None
    return verdict.IDENTITY if s.has(Cue.IDENTITY) and not s.has(Cue.PLANS) else verdict.FACT


def _request(s: Statement) -> Verdict | None:
    if s.has(Cue.REMEMBER) or (
        s.has(Cue.OBLIGED) and s.has(Cue.ASKS) and s.item.role is Role.NEXT_STEP
    ):
        return None
    if s.has(Cue.ASKS, Cue.WANTS) or _is_order(s):
        return verdict.TASK if s.item.role is Role.NEXT_STEP else _ONE_OFF
    return None


def _task(s: Statement) -> Verdict | None:
    if s.has(Cue.HABIT, Cue.FINISHED):
        return None
    if s.item.role is Role.NEXT_STEP and not s.has(Cue.FACT, Cue.IDENTITY):
        return verdict.TASK
    if s.said.voice is Voice.QUOTED and s.has(Cue.WORK, Cue.POINTING, Cue.CHATTER):
        return None
    is_bound = s.said.personal and s.has(Cue.OBLIGED, Cue.PLANS) and not s.has(Cue.FACT)
    return verdict.TASK if is_bound or s.has(Cue.DEADLINE) else None


def _fact(s: Statement) -> Verdict:
    if s.has(Cue.POINTING) and not s.has(Cue.TOOL):
        return verdict.FRAGMENT
    if s.has(Cue.NOW) and not s.has(Cue.CHANGE, Cue.ANNIVERSARY):
        return _PASSING
    if s.said.voice is Voice.QUOTED and not _speaks_of_own(s):
        return _PASSING
    return _named_kind(s) or (verdict.FACT if _is_lasting(s) else _PASSING)


def _speaks_of_own(s: Statement) -> bool:
    """Most of what a user types is about the work in hand, not about them."""
    is_own = s.said.personal or s.has(Cue.OWN, Cue.TOOL, Cue.FACT, Cue.HABIT, Cue.REMEMBER)
    return is_own and not (s.has(Cue.CHATTER) and s.has(Cue.WORK))


def _named_kind(s: Statement) -> Verdict | None:
    """The section that the words of a fact point to."""
    is_own = s.said.personal or s.said.voice is Voice.OWNER or s.has(Cue.OWN)
    if s.has(Cue.TIME_ZONE) and is_own and not s.has(Cue.TOOL, Cue.IDENTITY, Cue.HABIT):
        return verdict.TIME_ZONE
    if s.has(Cue.ANNIVERSARY):
        return verdict.IDENTITY if is_own and not s.has(Cue.PERSON) else verdict.FACT
    if s.has(Cue.IDENTITY) and is_own and not s.has(Cue.TOOL):
        return verdict.FACT if s.precedes(Cue.PERSON, Cue.IDENTITY) else verdict.IDENTITY
    if s.has(Cue.CHATTER) or (_is_past(s) and not s.has(Cue.CHANGE, Cue.USES)):
        return None
    if s.has(Cue.FACT):
        return verdict.FACT
    if s.has(Cue.TOOL) and s.has(Cue.USES, Cue.STATE, Cue.CHANGE):
        is_job = (
            s.said.personal
            and s.precedes(Cue.IDENTITY, Cue.TOOL)
            and not s.has(Cue.CHANGE, Cue.USES)
        )
        return verdict.IDENTITY if is_job else verdict.TOOL
    uses = s.said.personal and s.has(Cue.USES) and (s.has(Cue.CHANGE) or not _is_past(s))
    return verdict.TOOL if uses else None


def _is_lasting(s: Statement) -> bool:
    """The default: a statement in the present tense that is not about the work in hand."""
    if (
        s.has(Cue.CHATTER, Cue.FINISHED, Cue.INSULT)
        or s.said.voice is Voice.OWNER
        and s.has(Cue.WORK)
    ):
        return False
    if s.said.personal and s.has(Cue.CHANGE, Cue.HABIT) and not s.has(Cue.WORK):
        return True
    if _is_past(s) or word_count(s.said.claim) + s.said.personal < _MIN_FACT_WORDS:
        return False
    if s.said.voice is Voice.REPORTED or s.has(Cue.HABIT):
        return True
    needs_known_verb = s.said.doubtful or s.said.voice is not Voice.SUBJECT
    return not s.has(Cue.WORK) and (s.has(Cue.STATE) or not needs_known_verb)


def _is_order(s: Statement) -> bool:
    return s.has(Cue.ORDER) and not s.said.personal


def _is_past(s: Statement) -> bool:
    if s.has(Cue.PAST):
        return True
    return s.said.personal and bool(pattern("speakers", "episode").match(lowered(s.said.claim)))
