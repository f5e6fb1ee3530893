"""Tell what kind of statement the user made. The first rule that has a verdict decides."""

from collections.abc import Callable

from hippod.extract import tags
from hippod.extract.cues import Cue, Role
from hippod.extract.examining import Examined
from hippod.extract.lines import speaker_pattern, word_count
from hippod.extract.speakers import Voice
from hippod.extract.tags import Verdict
from hippod.extract.typed import Intent, Sign, signs
from hippod.lang.phrases import FIRST_WORD
from hippod.lang.words import lowered

# Under these headings the agent judged a wish worth noting, which it does not do for an order.
_NOTED = (Role.FINDING, Role.LESSON)
_ONE_OFF = Verdict("a one-off request")
_QUESTION = Verdict("a question to the agent")

_NEAR_DAYS = 120
_OPENING = range(FIRST_WORD + 2)
_MAX_INTRODUCTION_WORDS = 6  # "Their line manager is Dana Lee"
_VERBS = (Cue.STATE, Cue.USES, Cue.CHANGE)
_NEWS = Verdict("news of another person")
_PASSING = Verdict("a passing remark")
_WITH_AN_END = Verdict("a wish with an end")


def users_verdict(statement: Examined) -> Verdict:
    """Return the verdict on something that the user said."""
    if statement.intent:
        return _typed(statement)
    rules = (_question, _passing, _mood, _decision, _dated_task, _lesson, _preference, _plan)
    return _first(statement, *rules, _request, _task) or _fact(statement)


def _first(s: Examined, *rules: Callable[[Examined], Verdict | None]) -> Verdict | None:
    return next(filter(None, (rule(s) for rule in rules)), None)


def _typed(s: Examined) -> Verdict:
    """Return the verdict on the user's own words, whose form has told what they intend."""
    if s.intent is Intent.RULE:
        return tags.PREFERENCE
    if s.intent is Intent.DOUBTFUL:
        return tags.GUESS
    if s.intent is Intent.NEWS:
        announced = (_decision, _lesson, _reminder) if Sign.NEWS in signs(s.said.text) else ()
        return _first(s, _mood, _dated_task, *announced) or _PASSING
    if s.intent is Intent.REMEMBER and Sign.RULE in signs(s.said.text):
        return tags.PREFERENCE
    if s.intent not in (Intent.REMEMBER, Intent.SELF):
        return _PASSING
    found = _first(s, _dated_task, _preference, _plan) or _fact(s)
    if found.place or found in (_NEWS, tags.FRAGMENT):
        return found
    mood = _mood(s) if Sign.FEELING in signs(s.said.text) or s.has(Cue.NOW) else None
    return mood or (tags.FACT if _is_plain(s) else found)


def _is_plain(s: Examined) -> bool:
    """Tell whether typed words state a fact, even if no cue says of which kind."""
    if s.intent is Intent.REMEMBER or not signs(s.said.text).isdisjoint(
        {Sign.SELF, Sign.CORRECTION}
    ):
        return True
    if s.has(Cue.CHATTER, Cue.INSULT) or s.is_episode:
        return False
    return s.said.personal or Sign.NAMING in signs(s.said.text)


def _reminder(s: Examined) -> Verdict | None:
    return tags.TASK if s.has(Cue.REMINDER) and not s.has(Cue.POINTING) else None


def _passing(s: Examined) -> Verdict | None:
    """Tell a wish with an end, and what goes wrong again and again, from a rule and a habit."""
    found = signs(s.said.text)
    if Sign.SYMPTOM in found and not s.has(Cue.FEELING, Cue.LESSON, Cue.PREFERS, Cue.WANTS):
        return _PASSING
    is_wish = s.has(Cue.STYLE, Cue.STANDING, Cue.PREFERS, Cue.ADDRESS)
    return _WITH_AN_END if Sign.ENDS in found and is_wish and not s.has(Cue.OBLIGED) else None


def _question(s: Examined) -> Verdict | None:
    if not s.has(Cue.QUESTION):
        return None
    if s.has(Cue.OBLIGED) and s.due:
        return None
    tells = s.has(Cue.STANDING, Cue.PREFERS, Cue.LESSON) and not s.has(Cue.ASKS)
    if tells and not speaker_pattern("asking").search(lowered(s.said.claim)):
        return None  # the question word is part of a statement
    wonders = not s.has(Cue.ASKS) and s.said.personal
    return tags.OPEN_POINT if wonders else _QUESTION


def _mood(s: Examined) -> Verdict | None:
    if s.item.role is Role.MOOD:
        return tags.MOOD
    if not s.has(Cue.FEELING):
        is_passing_state = s.has(Cue.NOW) and s.predicate_is("adjective")
        return tags.MOOD if is_passing_state and not s.has(Cue.CHATTER, Cue.OBLIGED) else None
    is_habit = s.has(Cue.HABIT, Cue.STANDING) or (s.has(Cue.STYLE) and s.has(Cue.WANTS))
    lasts = (is_habit or s.precedes(Cue.PREFERS, Cue.FEELING)) and not s.has(Cue.NOW)
    if lasts or s.precedes(Cue.DECIDED, Cue.FEELING):
        return None
    if s.precedes(Cue.OBLIGED, Cue.FEELING) and s.due:
        return None
    # In "write a sad poem" or "the users are happy", the feeling is not the user's.
    is_elsewhere = s.is_order or s.precedes(Cue.ASKS, Cue.FEELING) or s.is_about_another
    return None if is_elsewhere else tags.MOOD


def _decision(s: Examined) -> Verdict | None:
    if s.names_project and s.has(Cue.GOAL, Cue.STATUS):
        return tags.GOAL if s.has(Cue.GOAL) else tags.STATUS
    if _reverses_a_decision(s):
        return tags.DECISION
    comes_first = all(s.precedes(Cue.DECIDED, cue) for cue in (Cue.OBLIGED, Cue.LESSON))
    if comes_first and not s.precedes(Cue.ASKS, Cue.DECIDED):
        return tags.DECISION
    return tags.DECISION if s.item.role is Role.DECISION and not _is_misfiled(s) else None


def _reverses_a_decision(s: Examined) -> bool:
    if not s.names_project or s.has(Cue.PREFERS, Cue.STYLE, Cue.OBLIGED):
        return False
    return bool(speaker_pattern("second_thoughts").search(lowered(s.tagged.text)))


def _is_misfiled(s: Examined) -> bool:
    """Tell whether a line under "Decisions" is about serving the user, and not the work."""
    if s.has(Cue.STYLE, Cue.ADDRESS):
        return s.has(Cue.PREFERS, Cue.WANTS, Cue.STANDING)
    return s.has(Cue.PREFERS) and s.has(Cue.STANDING, Cue.HABIT) and not s.names_project


def _dated_task(s: Examined) -> Verdict | None:
    if Sign.MOVED in signs(s.said.text) and not s.has(Cue.HABIT, Cue.STANDING, Cue.POINTING):
        return tags.TASK
    is_binding = s.has(Cue.OBLIGED, Cue.DEADLINE)
    is_rule = s.has(Cue.STANDING) and (s.has(Cue.HABIT) or not s.has(Cue.DEADLINE))
    if is_rule or (s.has(Cue.ANNIVERSARY) and not is_binding):
        return None
    if not is_binding and (s.has(Cue.ASKS) or s.is_order):
        return None
    if s.precedes(Cue.FINISHED, Cue.OBLIGED) and not s.has(Cue.CHANGE, Cue.WANTS, Cue.DEADLINE):
        return None
    is_ahead = s.has(Cue.EVENT, Cue.PLANS, Cue.WANTS) or (
        s.said.personal and not (s.is_past or s.has(Cue.HABIT))
    )
    if not (is_binding or is_ahead) or s.has(Cue.POINTING):
        return None
    due = s.due
    return tags.TASK if due and (is_binding or due > s.day) else None


def _lesson(s: Examined) -> Verdict | None:
    if s.item.role is Role.LESSON and not s.has(Cue.PREFERS, Cue.ADDRESS, Cue.STYLE):
        return None if s.said.personal and s.has(Cue.FACT, Cue.IDENTITY) else tags.LESSON
    if s.has(Cue.PREFERS, Cue.ADDRESS, Cue.POINTING):
        return None
    if all(s.precedes(Cue.LESSON, cue) for cue in (Cue.STYLE, Cue.ASKS)):
        return None if s.has(Cue.IDENTITY) else tags.LESSON
    explains = s.has(Cue.CONFIRMED) and s.has(Cue.CAUSE) and not s.said.personal
    return tags.LESSON if explains and not s.has(Cue.FACT, Cue.ASKS, Cue.STYLE) else None


def _preference(s: Examined) -> Verdict | None:
    if s.cues.get(Cue.POINTING) == 0 and not s.has(Cue.ADDRESS, Cue.STYLE):
        return None
    if s.has(Cue.NOW, Cue.POINTING) and not s.has(Cue.STANDING):
        return None
    if s.has(Cue.ADDRESS):
        return tags.PREFERENCE
    if s.has(Cue.TOOL, Cue.USES) and s.cues.get(Cue.PREFERS, -1) == s.cues.get(Cue.HABIT):
        return tags.PREFERENCE if s.has(Cue.STYLE) else None  # one word for "is used to"
    is_listed = s.item.role is Role.PREFERENCE and not s.has(Cue.FINISHED, Cue.JOB, Cue.FACT)
    if s.has(Cue.PREFERS) or is_listed:
        may_be_once = not s.intent and s.has(Cue.WANTS, Cue.WORK)
        if s.is_about_another or (may_be_once and _is_about_one_thing(s)):
            return None
        return tags.PREFERENCE if _is_about_work(s) else tags.TASTE
    return tags.PREFERENCE if not s.intent and _is_standing_wish(s) else None


def _is_about_work(s: Examined) -> bool:
    """Tell a preference that an agent must heed from a taste, which no repository needs to see."""
    if s.has(Cue.STYLE, Cue.CRAFT) or Sign.CONDUCT in signs(s.said.text):
        return True
    # In the agent's report, "me" is the agent.
    is_reported = s.said.voice is not Voice.QUOTED
    return is_reported and (s.has(Cue.STANDING) or Sign.AGENT in signs(s.said.claim))


def _is_standing_wish(s: Examined) -> bool:
    directs = s.has(Cue.WANTS, Cue.ASKS, Cue.SHOULD) or s.is_order
    if s.has(Cue.STANDING):
        return directs or s.has(Cue.STYLE) or not (_is_routine(s) or s.is_past)
    if s.has(Cue.STYLE):
        is_rule = s.said.voice is Voice.REPORTED and not (s.is_past or s.has(Cue.CHATTER))
        wished = directs or is_rule or s.has(Cue.HABIT, Cue.FEELING, Cue.OBLIGED)
        return wished and not _is_about_one_thing(s)
    return directs and not s.has(Cue.LIFE, Cue.REMINDER, Cue.FINISHED) and _is_general(s)


def _is_general(s: Examined) -> bool:
    """Tell whether a wish with no word for "always" holds beyond the task in hand."""
    is_noted = s.item.role in _NOTED or s.tagged.trust is not None
    if s.has(Cue.HABIT):
        return s.has(Cue.WANTS, Cue.SHOULD) or (s.has(Cue.ASKS) and not s.has(Cue.JOB))
    if s.has(Cue.JOB, Cue.QUESTION, Cue.PERSON) or s.item.role is Role.NEXT_STEP:
        return False
    if not (s.has(Cue.WANTS, Cue.ASKS) or s.is_order):
        return False
    if is_noted:
        return s.has(Cue.RULE) or not (s.has(Cue.SPECIFIC) or (s.is_order and s.has(Cue.WORK)))
    is_own_wish = s.has(Cue.WANTS) and (s.said.personal or s.cues[Cue.WANTS] == 0)
    if s.item.role in (Role.REQUEST, Role.RESULT):
        return is_own_wish and s.has(Cue.RULE) and not s.has(Cue.SPECIFIC, Cue.WORK)
    if s.has(Cue.RULE) and not s.has(Cue.WORK):
        return True
    return is_own_wish and not s.has(Cue.SPECIFIC, Cue.ASKS)


def _is_routine(s: Examined) -> bool:
    """Tell whether a line such as "never eats meat" says how the user lives, and is no order."""
    if s.has(Cue.FACT, Cue.TOOL, Cue.IDENTITY):
        return True
    return s.has(Cue.HABIT) if s.said.personal else s.cues.get(Cue.SETTLED) == 0


def _is_about_one_thing(s: Examined) -> bool:
    is_one = s.precedes(Cue.SPECIFIC, Cue.STYLE) and s.item.role not in _NOTED
    return is_one and not s.has(Cue.HABIT, Cue.STANDING, Cue.RULE)


def _plan(s: Examined) -> Verdict | None:
    """Take a plan for life, or giving one up, for a fact. A plan for the work is a task."""
    is_given_up = s.has(Cue.CHANGE) and s.has(Cue.PLANS, Cue.WANTS) and not s.has(Cue.WORK)
    if not (s.said.personal and (s.has(Cue.LIFE) or is_given_up)):
        return None
    if (
        s.has(Cue.ASKS, Cue.OBLIGED, Cue.NOW, Cue.JOB)
        or (s.has(Cue.WORK) and not s.has(Cue.CHANGE))
        or (s.has(Cue.SPECIFIC) and s.item.role is Role.REQUEST)
    ):
        return None
    return tags.IDENTITY if s.has(Cue.IDENTITY) and not s.has(Cue.PLANS) else tags.FACT


def _request(s: Examined) -> Verdict | None:
    if s.has(Cue.REMEMBER) or not (s.has(Cue.ASKS, Cue.WANTS) or s.is_order):
        return None
    is_open = s.item.role is Role.NEXT_STEP or s.has(Cue.REMINDER)
    return tags.TASK if is_open else _ONE_OFF


def _task(s: Examined) -> Verdict | None:
    if s.has(Cue.HABIT, Cue.FINISHED, Cue.POINTING):
        return None
    if s.item.role is Role.NEXT_STEP and not s.has(Cue.FACT, Cue.IDENTITY):
        return tags.TASK
    if s.has(Cue.REMINDER, Cue.DEADLINE):
        return tags.TASK
    # Listed as a result, "need to" is about the work in hand.
    if not s.said.personal or s.has(Cue.FACT, Cue.CHATTER) or s.item.role is Role.RESULT:
        return None
    return tags.TASK if s.has(Cue.OBLIGED, Cue.PLANS) else None


def _fact(s: Examined) -> Verdict:
    """Tell whether a statement will still be true in a month, and of which kind it is."""
    if s.has(Cue.POINTING) and not s.has(Cue.TOOL):
        return tags.FRAGMENT
    if s.has(Cue.NOW) and not s.has(Cue.CHANGE, Cue.ANNIVERSARY):
        return _PASSING
    if s.has(Cue.PERSON) and speaker_pattern("story").search(lowered(s.said.claim)):
        return _NEWS
    if s.is_about_another:
        return tags.FACT if _is_introduction(s) else _NEWS
    if s.has(Cue.SENSITIVE) and not _is_own_matter(s):
        return _NEWS
    if not _is_assertion(s):
        return _PASSING
    kind = _personal_kind(s) or _named_kind(s) or (tags.FACT if _is_lasting(s) else _PASSING)
    return tags.TASK if kind is tags.FACT and _is_appointment(s) else kind


def _is_appointment(s: Examined) -> bool:
    """Tell whether it happens once and soon, as "Exam on 3 November" does."""
    if s.has(Cue.ANNIVERSARY, Cue.HABIT, Cue.LASTING, Cue.CHANGE) or s.is_past:
        return False
    due = s.due
    return due is not None and 0 < (due - s.day).days <= _NEAR_DAYS


def _is_introduction(s: Examined) -> bool:
    """Tell whether it only introduces a person. No word list covers all that is private."""
    if s.has(Cue.ANNIVERSARY, Cue.INTRODUCTION):
        return True
    named = s.said.claim.rstrip(". ").rpartition(" ")[2].istitle()
    return named and s.has(Cue.STATE) and word_count(s.said.claim) <= _MAX_INTRODUCTION_WORDS


def _is_own_matter(s: Examined) -> bool:
    """Tell whether a private matter shows itself to be the user's, and nobody else's."""
    if s.said.personal or s.said.voice is Voice.OWNER or s.has(Cue.REMEMBER, Cue.TOOL):
        return True
    return any(s.cues.get(cue) in _OPENING for cue in (Cue.OWN, Cue.FACT, Cue.SENSITIVE))


def _is_assertion(s: Examined) -> bool:
    """Tell whether it asserts anything, unlike a mere noun."""
    if s.said.voice is Voice.REPORTED and s.said.doubtful:
        return s.has(*_VERBS, Cue.HABIT, Cue.SENSITIVE, Cue.IDENTITY)
    return True


def _is_own(s: Examined) -> bool:
    is_tagged = s.tagged.trust is not None or s.item.role is Role.USER
    return s.said.personal or s.said.voice is Voice.OWNER or s.has(Cue.OWN) or is_tagged


def _personal_kind(s: Examined) -> Verdict | None:
    if s.has(Cue.ANNIVERSARY):
        return tags.IDENTITY if _is_own(s) and not s.has(Cue.PERSON) else tags.FACT
    lacks_subject = Cue.IDENTITY in s.cues and s.cues[Cue.IDENTITY] <= FIRST_WORD
    if not (_is_own(s) or (lacks_subject and not s.has(Cue.SENSITIVE, Cue.PERSON))):
        return None
    if s.has(Cue.IDENTITY) and not s.precedes(Cue.TOOL, Cue.IDENTITY):
        is_setup = s.has(Cue.TOOL) and s.has(Cue.USES, Cue.CHANGE)
        return None if is_setup else tags.IDENTITY
    if _names_a_calling(s):
        return tags.IDENTITY
    return tags.TIME_ZONE if s.has(Cue.TIME_ZONE) and not s.has(Cue.TOOL, Cue.HABIT) else None


def _names_a_calling(s: Examined) -> bool:
    is_other = s.has(Cue.FACT, Cue.TOOL, Cue.CHATTER, Cue.WORK, Cue.INSULT, Cue.PERSON)
    calling = speaker_pattern("calling")
    return s.said.personal and not (is_other or s.is_past) and bool(calling.match(s.said.claim))


def _named_kind(s: Examined) -> Verdict | None:
    """Return the section that the words of a fact point to."""
    is_over = s.is_episode and not s.has(Cue.CHANGE, Cue.LASTING)
    if is_over or (s.has(Cue.CHATTER) and not s.said.personal):
        return None
    if s.has(Cue.FACT):
        return tags.FACT
    if s.has(Cue.CHATTER):
        return None
    names_tool = s.has(Cue.TOOL) or (_is_own(s) and speaker_pattern("product").search(s.said.claim))
    if names_tool and (s.has(*_VERBS) or not (s.has(Cue.WORK) or s.item.role is Role.REQUEST)):
        return tags.TOOL
    return tags.TOOL if s.said.personal and s.has(Cue.USES) and not s.has(Cue.WORK) else None


def _is_lasting(s: Examined) -> bool:
    """Tell whether a fact shows that it lasts. Any other wording may hide a passing mood."""
    said = s.said
    if s.has(Cue.CHATTER, Cue.FINISHED, Cue.INSULT) or _may_concern_another(s):
        return False
    if said.personal and s.has(Cue.OBLIGED, Cue.SHOULD) and not s.has(Cue.HABIT):
        return False
    if said.personal and said.doubtful and min(s.cues.values(), default=0) > FIRST_WORD:
        return False  # in "user points reset monthly", no known word follows the supposed subject
    if s.has(Cue.WORK) and (said.voice is not Voice.REPORTED or s.has(Cue.JUDGEMENT)):
        return False
    if said.personal and s.has(Cue.CHANGE, Cue.HABIT, Cue.LASTING):
        return s.has(Cue.HABIT, Cue.LASTING) or not s.predicate_is("ongoing")
    return s.has(Cue.IDENTITY, Cue.LASTING) or (_is_settled(s) and not s.is_episode)


def _may_concern_another(s: Examined) -> bool:
    is_named = s.opens_with_name and not s.has(Cue.IDENTITY)
    return not s.said.personal and (is_named or s.has(Cue.PERSON))


def _is_settled(s: Examined) -> bool:
    """Tell whether its words, or the grammar of an agent's note, show a settled state."""
    said = s.said
    if s.has(Cue.HABIT, Cue.SETTLED):
        return True
    if said.voice is Voice.QUOTED or s.item.role in (Role.REQUEST, Role.RESULT):
        return False
    if said.personal:
        return s.predicate_is("habitual")
    claim = lowered(said.claim)
    if speaker_pattern("value").search(claim):
        return True
    return said.voice is not Voice.OWNER and not speaker_pattern("passing").search(claim)
