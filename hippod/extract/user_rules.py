"""Find the kind of an untagged item that is the user's word, typed or reported.

Each rule looks for one kind and returns None if the item is not of it. They are tried in order,
and the first verdict counts.
"""

from collections.abc import Callable

from hippod.extract.cues import Cue, Role, Sign, has_wording, signs
from hippod.extract.examining import Examined
from hippod.extract.lines import speaker_pattern, word_count
from hippod.extract.speakers import Voice
from hippod.extract.tags import Verdict
from hippod.extract.typed import Intent
from hippod.lang.phrases import FIRST_WORD
from hippod.lang.words import lowered

# Under these headings the agent judged a wish worth noting, which it does not do for an order.
_NOTED = (Role.FINDING, Role.LESSON)

_OUTRIGHT = {
    Intent.TASK: Verdict.TASK,
    Intent.RULE: Verdict.PREFERENCE,
    Intent.NAME: Verdict.NAME,
    Intent.DOUBTFUL: Verdict.GUESS,
}

_OF_A_RULE = {Sign.RULE, Sign.EVERYWHERE}

_NEAR_DAYS = 120  # a day further off belongs to a fact, and not to an appointment
_OPENING = range(FIRST_WORD + 2)
_MAX_INTRODUCTION_WORDS = 6  # "Their line manager is Dana Lee"
_WISHES = (Cue.PREFERS, Cue.WANTS, Cue.STANDING)
_VERBS = (Cue.STATE, Cue.USES, Cue.CHANGE)


def users_verdict(item: Examined) -> Verdict:
    """Return the verdict on something that the user said."""
    if item.intent:
        return _typed(item)
    rules = (_question, _passing, _mood, _decision, _dated_task, _lesson, _preference, _plan)
    return _first(item, *rules, _request, _task) or _fact(item)


def _first(item: Examined, *rules: Callable[[Examined], Verdict | None]) -> Verdict | None:
    """Return the verdict of the first rule that has one."""
    return next(filter(None, (rule(item) for rule in rules)), None)


def _typed(item: Examined) -> Verdict:
    """Return the verdict on the user's own words, whose form has told what they intend."""
    if item.intent in _OUTRIGHT:
        return _OUTRIGHT[item.intent]
    if item.intent is Intent.NEWS:
        announced = (_decision, _lesson, _reminder) if Sign.NEWS in signs(item.said.text) else ()
        return _first(item, _mood, _dated_task, *announced) or Verdict.PASSING
    if item.intent is Intent.REMEMBER and not _OF_A_RULE.isdisjoint(signs(item.said.text)):
        return Verdict.PREFERENCE
    if item.intent not in (Intent.REMEMBER, Intent.SELF):
        return Verdict.PASSING
    found = _first(item, _dated_task, _preference, _plan) or _fact(item)
    if found.place or found in (Verdict.NEWS, Verdict.FRAGMENT):
        return found
    mood = _mood(item) if Sign.FEELING in signs(item.said.text) or item.has(Cue.NOW) else None
    return mood or (Verdict.FACT if _is_plain(item) else found)


def _is_plain(item: Examined) -> bool:
    """Tell whether typed words state a fact, even if no cue says of which kind."""
    found = signs(item.said.text)
    if item.intent is Intent.REMEMBER or Sign.SELF in found or Sign.CORRECTION in found:
        return True
    if item.has(Cue.CHATTER, Cue.INSULT) or item.is_episode:
        return False
    return item.said.personal or Sign.NAMING in found


def _reminder(item: Examined) -> Verdict | None:
    return Verdict.TASK if item.has(Cue.REMINDER) and not item.has(Cue.POINTING) else None


def _passing(item: Examined) -> Verdict | None:
    """Tell a wish with an end, and what goes wrong again and again, from a rule and a habit."""
    found = signs(item.said.text)
    if Sign.SYMPTOM in found and not item.has(Cue.FEELING, Cue.LESSON, Cue.PREFERS, Cue.WANTS):
        return Verdict.PASSING
    is_wish = item.has(Cue.STYLE, Cue.STANDING, Cue.PREFERS, Cue.ADDRESS)
    has_end = Sign.ENDS in found and not item.has(Cue.OBLIGED)
    return Verdict.WISH_WITH_AN_END if is_wish and has_end else None


def _question(item: Examined) -> Verdict | None:
    """Find a question to the agent, or one that the user asks themself."""
    if not item.has(Cue.QUESTION):
        return None
    if item.has(Cue.OBLIGED) and item.due:
        return None
    tells = item.has(Cue.STANDING, Cue.PREFERS, Cue.LESSON) and not item.has(Cue.ASKS)
    if tells and not has_wording("asking", item.said.claim):
        return None  # the question word is part of a statement
    wonders = not item.has(Cue.ASKS) and item.said.personal
    return Verdict.OPEN_POINT if wonders else Verdict.QUESTION


def _mood(item: Examined) -> Verdict | None:
    """Find a feeling that will pass, unlike one that the user always has about something."""
    if item.role is Role.MOOD:
        return Verdict.MOOD
    if not item.has(Cue.FEELING):
        is_passing_state = item.has(Cue.NOW) and item.predicate_is("adjective")
        return Verdict.MOOD if is_passing_state and not item.has(Cue.CHATTER, Cue.OBLIGED) else None
    is_habit = item.has(Cue.HABIT, Cue.STANDING) or (item.has(Cue.STYLE) and item.has(Cue.WANTS))
    lasts = (is_habit or item.precedes(Cue.PREFERS, Cue.FEELING)) and not item.has(Cue.NOW)
    if lasts or item.precedes(Cue.DECIDED, Cue.FEELING):
        return None
    if item.precedes(Cue.OBLIGED, Cue.FEELING) and item.due:
        return None
    # In "write a sad poem" or "the users are happy", the feeling is not the user's.
    is_elsewhere = item.is_order or item.precedes(Cue.ASKS, Cue.FEELING) or item.is_about_another
    return None if is_elsewhere else Verdict.MOOD


def _decision(item: Examined) -> Verdict | None:
    """Find a decision, or the goal or status of a project that the item names."""
    if item.names_project and item.has(Cue.GOAL, Cue.STATUS):
        return Verdict.GOAL if item.has(Cue.GOAL) else Verdict.STATUS
    if item.names_project and has_wording("second_thoughts", item.tagged.text):
        return Verdict.DECISION
    comes_first = all(item.precedes(Cue.DECIDED, cue) for cue in (Cue.OBLIGED, Cue.LESSON))
    if comes_first and not item.precedes(Cue.ASKS, Cue.DECIDED):
        return Verdict.DECISION
    # Even under "Decisions", a wish on how to serve the user is a preference.
    is_on_style = item.has(Cue.STYLE, Cue.ADDRESS) and item.has(*_WISHES)
    is_taste = item.has(Cue.PREFERS) and item.has(Cue.STANDING, Cue.HABIT)
    is_wish = is_on_style or (is_taste and not item.names_project)
    return Verdict.DECISION if item.role is Role.DECISION and not is_wish else None


def _dated_task(item: Examined) -> Verdict | None:
    """Find something that the user has to do, or that will happen, on a certain day."""
    if Sign.MOVED in signs(item.said.text) and not item.has(Cue.HABIT, Cue.STANDING, Cue.POINTING):
        return Verdict.TASK
    is_binding = item.has(Cue.OBLIGED, Cue.DEADLINE)
    is_rule = item.has(Cue.STANDING) and (item.has(Cue.HABIT) or not item.has(Cue.DEADLINE))
    if is_rule or (item.has(Cue.ANNIVERSARY) and not is_binding):
        return None
    if not is_binding and (item.has(Cue.ASKS) or item.is_order):
        return None
    is_own_plan = item.said.personal and not (item.is_past or item.has(Cue.HABIT))
    is_ahead = is_own_plan or item.has(Cue.EVENT, Cue.PLANS, Cue.WANTS)
    if not (is_binding or is_ahead) or item.has(Cue.POINTING):
        return None
    due = item.due
    return Verdict.TASK if due and (is_binding or due > item.day) else None


def _lesson(item: Examined) -> Verdict | None:
    """Find what the user has learnt, or a cause that they have confirmed."""
    if item.has(Cue.PREFERS, Cue.ADDRESS):
        return None
    if item.role is Role.LESSON and not item.has(Cue.STYLE):
        is_personal = item.said.personal and item.has(Cue.FACT, Cue.IDENTITY)
        return None if is_personal else Verdict.LESSON
    if item.has(Cue.POINTING):
        return None
    if all(item.precedes(Cue.LESSON, cue) for cue in (Cue.STYLE, Cue.ASKS)):
        return Verdict.LESSON
    explains = item.has(Cue.CONFIRMED) and item.has(Cue.CAUSE) and not item.said.personal
    return Verdict.LESSON if explains and not item.has(Cue.FACT, Cue.ASKS, Cue.STYLE) else None


def _preference(item: Examined) -> Verdict | None:
    """Find a taste, or a lasting wish on how the agent is to work."""
    if item.cues.get(Cue.POINTING) == 0 and not item.has(Cue.ADDRESS, Cue.STYLE):
        return None  # "That is something I will never do again" does not say what
    if item.has(Cue.NOW, Cue.POINTING) and not item.has(Cue.STANDING):
        return None
    if item.has(Cue.ADDRESS):
        return Verdict.PREFERENCE
    if item.has(Cue.TOOL, Cue.USES) and item.cues.get(Cue.PREFERS, -1) == item.cues.get(Cue.HABIT):
        return Verdict.PREFERENCE if item.has(Cue.STYLE) else None  # one word for "is used to"
    is_listed = item.role is Role.PREFERENCE and not item.has(Cue.FINISHED, Cue.JOB, Cue.FACT)
    if item.has(Cue.PREFERS) or is_listed:
        may_be_once = not item.intent and item.has(Cue.WANTS, Cue.WORK)
        if item.is_about_another or (may_be_once and _is_about_one_thing(item)):
            return None
        return Verdict.PREFERENCE if _is_about_work(item) else Verdict.TASTE
    return Verdict.PREFERENCE if not item.intent and _is_standing_wish(item) else None


def _is_about_work(item: Examined) -> bool:
    """Tell a preference that an agent must heed from a taste, which no repository needs to see."""
    if item.has(Cue.STYLE, Cue.CRAFT) or Sign.CONDUCT in signs(item.said.text):
        return True
    # In the agent's report, "me" is the agent.
    is_reported = item.said.voice is not Voice.QUOTED
    return is_reported and (item.has(Cue.STANDING) or Sign.AGENT in signs(item.said.claim))


def _is_standing_wish(item: Examined) -> bool:
    """Tell whether a wish without a word such as "prefers" is meant to last."""
    directs = item.has(Cue.WANTS, Cue.ASKS, Cue.SHOULD) or item.is_order
    if item.has(Cue.STANDING):
        return directs or item.has(Cue.STYLE) or not (_is_routine(item) or item.is_past)
    if item.has(Cue.STYLE):
        is_rule = item.said.voice is Voice.REPORTED and not (item.is_past or item.has(Cue.CHATTER))
        is_wished = directs or is_rule or item.has(Cue.HABIT, Cue.FEELING, Cue.OBLIGED)
        return is_wished and not _is_about_one_thing(item)
    return directs and not item.has(Cue.LIFE, Cue.REMINDER, Cue.FINISHED) and _is_general(item)


def _is_general(item: Examined) -> bool:
    """Tell whether a wish with no word for "always" holds beyond the task in hand."""
    if item.has(Cue.HABIT):
        return item.has(Cue.WANTS, Cue.SHOULD) or (item.has(Cue.ASKS) and not item.has(Cue.JOB))
    is_wish = item.has(Cue.WANTS, Cue.ASKS) or item.is_order
    if not is_wish or item.has(Cue.JOB, Cue.QUESTION, Cue.PERSON) or item.role is Role.NEXT_STEP:
        return False
    if item.role in _NOTED or item.tagged.trust:
        is_job = item.has(Cue.SPECIFIC) or (item.is_order and item.has(Cue.WORK))
        return item.has(Cue.RULE) or not is_job
    is_rule = item.has(Cue.RULE) and not item.has(Cue.WORK)
    is_own = item.has(Cue.WANTS) and (item.said.personal or item.cues[Cue.WANTS] == 0)
    is_own_wish = is_own and not item.has(Cue.SPECIFIC)
    if item.role in (Role.REQUEST, Role.RESULT):
        return is_rule and is_own_wish
    return is_rule or (is_own_wish and not item.has(Cue.ASKS))


def _is_routine(item: Examined) -> bool:
    """Tell whether a line such as "never eats meat" says how the user lives, and is no order."""
    if item.has(Cue.FACT, Cue.TOOL, Cue.IDENTITY):
        return True
    return item.has(Cue.HABIT) if item.said.personal else item.cues.get(Cue.SETTLED) == 0


def _is_about_one_thing(item: Examined) -> bool:
    is_one = item.precedes(Cue.SPECIFIC, Cue.STYLE) and item.role not in _NOTED
    return is_one and not item.has(Cue.HABIT, Cue.STANDING, Cue.RULE)


def _plan(item: Examined) -> Verdict | None:
    """Take a plan for life, or giving one up, for a fact. A plan for the work is a task."""
    is_given_up = item.has(Cue.CHANGE) and item.has(Cue.PLANS, Cue.WANTS) and not item.has(Cue.WORK)
    if not (item.said.personal and (item.has(Cue.LIFE) or is_given_up)):
        return None
    is_of_work = item.has(Cue.WORK) and not item.has(Cue.CHANGE)
    is_one_request = item.role is Role.REQUEST and item.has(Cue.SPECIFIC)
    if is_of_work or is_one_request or item.has(Cue.ASKS, Cue.OBLIGED, Cue.NOW, Cue.JOB):
        return None
    return Verdict.IDENTITY if item.has(Cue.IDENTITY) and not item.has(Cue.PLANS) else Verdict.FACT


def _request(item: Examined) -> Verdict | None:
    """Find an order. It is a task only as a reminder, or among the next steps."""
    if item.has(Cue.REMEMBER) or not (item.has(Cue.ASKS, Cue.WANTS) or item.is_order):
        return None
    is_open = item.role is Role.NEXT_STEP or item.has(Cue.REMINDER)
    return Verdict.TASK if is_open else Verdict.REQUEST


def _task(item: Examined) -> Verdict | None:
    """Find something without a date that the user has to do."""
    if item.has(Cue.HABIT, Cue.FINISHED, Cue.POINTING):
        return None
    if item.role is Role.NEXT_STEP and not item.has(Cue.FACT, Cue.IDENTITY):
        return Verdict.TASK
    if item.has(Cue.REMINDER, Cue.DEADLINE):
        return Verdict.TASK
    # Listed as a result, "need to" is about the work in hand.
    if not item.said.personal or item.has(Cue.FACT, Cue.CHATTER) or item.role is Role.RESULT:
        return None
    return Verdict.TASK if item.has(Cue.OBLIGED, Cue.PLANS) else None


def _fact(item: Examined) -> Verdict:
    """Find a fact that will still be true in a month, or say why the item is none."""
    if item.has(Cue.POINTING) and not item.has(Cue.TOOL):
        return Verdict.FRAGMENT
    if item.has(Cue.NOW) and not item.has(Cue.CHANGE, Cue.ANNIVERSARY):
        return Verdict.PASSING
    if item.has(Cue.PERSON) and speaker_pattern("story").search(lowered(item.said.claim)):
        return Verdict.NEWS
    if item.is_about_another:
        return Verdict.FACT if _is_introduction(item) else Verdict.NEWS
    if item.has(Cue.SENSITIVE) and not _is_own_matter(item):
        return Verdict.NEWS
    may_be_a_noun = item.said.voice is Voice.REPORTED and item.said.doubtful
    if may_be_a_noun and not item.has(*_VERBS, Cue.HABIT, Cue.SENSITIVE, Cue.IDENTITY):
        return Verdict.PASSING  # "The user mentioned the port" asserts nothing
    kind = _personal_kind(item) or _named_kind(item)
    if kind is None:
        kind = Verdict.FACT if _is_lasting(item) else Verdict.PASSING
    return Verdict.TASK if kind is Verdict.FACT and _is_appointment(item) else kind


def _is_appointment(item: Examined) -> bool:
    """Tell whether it happens once and soon, as "Exam on 3 November" does."""
    if item.has(Cue.ANNIVERSARY, Cue.HABIT, Cue.LASTING, Cue.CHANGE) or item.is_past:
        return False
    due = item.due
    return due is not None and 0 < (due - item.day).days <= _NEAR_DAYS


def _is_introduction(item: Examined) -> bool:
    """Tell whether it only introduces a person. No word list covers all that is private."""
    if item.has(Cue.ANNIVERSARY, Cue.INTRODUCTION):
        return True
    named = item.said.claim.rstrip(". ").rpartition(" ")[2].istitle()
    return named and item.has(Cue.STATE) and word_count(item.said.claim) <= _MAX_INTRODUCTION_WORDS


def _is_own_matter(item: Examined) -> bool:
    """Tell whether a private matter shows itself to be the user's, and nobody else's."""
    if item.said.personal or item.said.voice is Voice.OWNER or item.has(Cue.REMEMBER, Cue.TOOL):
        return True
    if Sign.SELF in signs(item.said.text):
        return True
    return any(item.cues.get(cue) in _OPENING for cue in (Cue.OWN, Cue.FACT, Cue.SENSITIVE))


def _is_own(item: Examined) -> bool:
    is_tagged = item.tagged.trust is not None or item.role is Role.USER
    return item.said.personal or item.said.voice is Voice.OWNER or item.has(Cue.OWN) or is_tagged


def _personal_kind(item: Examined) -> Verdict | None:
    """Find a fact about who the user is, or their time zone."""
    if item.has(Cue.ANNIVERSARY):
        return Verdict.IDENTITY if _is_own(item) and not item.has(Cue.PERSON) else Verdict.FACT
    lacks_subject = Cue.IDENTITY in item.cues and item.cues[Cue.IDENTITY] <= FIRST_WORD
    if not (_is_own(item) or (lacks_subject and not item.has(Cue.SENSITIVE, Cue.PERSON))):
        return None
    is_identity = item.has(Cue.IDENTITY) and not item.precedes(Cue.TOOL, Cue.IDENTITY)
    if is_identity or _names_a_calling(item):
        return Verdict.IDENTITY
    is_zone = item.has(Cue.TIME_ZONE) and not item.has(Cue.TOOL, Cue.HABIT)
    return Verdict.TIME_ZONE if is_zone else None


def _names_a_calling(item: Examined) -> bool:
    """Tell whether the item names the user's occupation, as "is a beekeeper" does."""
    if item.has(Cue.FACT, Cue.TOOL, Cue.CHATTER, Cue.WORK, Cue.INSULT, Cue.PERSON) or item.is_past:
        return False
    return item.said.personal and bool(speaker_pattern("calling").match(item.said.claim))


def _named_kind(item: Examined) -> Verdict | None:
    """Find a fact whose words show that it is about the user's life or their tools."""
    is_over = item.is_episode and not item.has(Cue.CHANGE, Cue.LASTING)
    if is_over or (item.has(Cue.CHATTER) and not (item.said.personal and item.has(Cue.FACT))):
        return None
    if item.has(Cue.FACT):
        return Verdict.FACT
    names_product = _is_own(item) and speaker_pattern("product").search(item.said.claim)
    is_setup = item.has(*_VERBS) or not (item.has(Cue.WORK) or item.role is Role.REQUEST)
    if is_setup and (item.has(Cue.TOOL) or names_product):
        return Verdict.TOOL
    is_in_use = item.said.personal and item.has(Cue.USES) and not item.has(Cue.WORK)
    return Verdict.TOOL if is_in_use else None


def _is_lasting(item: Examined) -> bool:
    """Tell whether a fact shows that it lasts. Any other wording may hide a passing mood."""
    said = item.said
    if item.has(Cue.CHATTER, Cue.FINISHED, Cue.INSULT) or _may_concern_another(item):
        return False
    if said.personal and item.has(Cue.OBLIGED, Cue.SHOULD) and not item.has(Cue.HABIT):
        return False
    if said.personal and said.doubtful and min(item.cues.values(), default=0) > FIRST_WORD:
        return False  # in "user points reset monthly", no known word follows the supposed subject
    if item.has(Cue.WORK) and (said.voice is not Voice.REPORTED or item.has(Cue.JUDGEMENT)):
        return False
    if said.personal and item.has(Cue.CHANGE, Cue.HABIT, Cue.LASTING):
        return item.has(Cue.HABIT, Cue.LASTING) or not item.predicate_is("ongoing")
    return item.has(Cue.IDENTITY, Cue.LASTING) or (_is_settled(item) and not item.is_episode)


def _may_concern_another(item: Examined) -> bool:
    is_named = item.opens_with_name and not item.has(Cue.IDENTITY)
    return not item.said.personal and (is_named or item.has(Cue.PERSON))


def _is_settled(item: Examined) -> bool:
    """Tell whether its words, or the grammar of an agent's note, show a settled state."""
    said = item.said
    if item.has(Cue.HABIT, Cue.SETTLED):
        return True
    if said.voice is Voice.QUOTED or item.role in (Role.REQUEST, Role.RESULT):
        return False
    if said.personal:
        return item.predicate_is("habitual")
    claim = lowered(said.claim)
    if speaker_pattern("value").search(claim):
        return True
    return said.voice is not Voice.OWNER and not speaker_pattern("passing").search(claim)
