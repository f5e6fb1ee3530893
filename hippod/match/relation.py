"""Tell how a new line relates to an old one.

Four things are recognised: equal or mostly equal words, a denial, a change that names the old
value, and another value in the same frame. All else is left to a curator or the user.
"""

from collections.abc import Sequence
from datetime import date
from enum import StrEnum, auto
from itertools import groupby, product

from msgspec import Struct

from hippod.lang.phrases import listed
from hippod.lang.words import has_chinese
from hippod.match import todos
from hippod.match.sentences import (
    CHANGES,
    DUE,
    HAVE,
    HOME,
    LIKE,
    LONGEST_TEXT,
    PREFER,
    USE,
    Clause,
    Mark,
    Sentence,
    Word,
    marks_of,
    read,
    unrelated,
    weight,
    without,
)
from hippod.match.wording import TOPIC, have_equal_words, without_hedges

_MOSTLY = 0.4  # the share of all words that two lines have in common when a merge is proposed
_LONGEST_VALUE = 3  # words; a longer difference is another statement
_UNSURE = frozenset({Mark.HEDGE, Mark.ALSO})


class Relation(StrEnum):
    """A relation is what a new line does to an old one. Only SAME and REPLACES act unasked."""

    SAME = auto()  # certainly a repeat: merge
    SIMILAR = auto()  # probably a repeat: propose a merge
    REPLACES = auto()  # the new one plainly changes the old one: replace
    CONFLICT = auto()  # probably contradictory: keep both and ask
    DISTINCT = auto()


class Claim(Struct, frozen=True):
    """A claim is what matching needs to know of an entry: its text, its kind and its speaker."""

    text: str
    is_todo: bool = False
    due: date | None = None
    is_guess: bool = False
    is_users: bool = False


def relate(old: Claim, new: Claim) -> Relation:
    """Tell what the new claim does to the old one.

    A new date replaces that of the agent's to-do. That of the user's gives way to a later one of
    theirs, or to one that is said to have moved. A to-do never repeats a statement. A guess and
    its confirmation give SAME.
    """
    if old.due and todos.moves(new.text, old.text):
        due = new.due or todos.new_deadline(new.text, old.due, old.due)
        if due and due != old.due:
            return Relation.REPLACES
    if old.is_todo and new.is_todo:
        if not todos.are_one(old.text, new.text):
            return Relation.DISTINCT
        if not (old.due and new.due) or old.due == new.due:
            return Relation.SAME
        is_put_off = new.is_users and bool(old.due and new.due and new.due > old.due)
        return Relation.CONFLICT if old.is_users and not is_put_off else Relation.REPLACES
    found = _of_statements(old.text, new.text)
    if old.is_todo or new.is_todo:
        return Relation.DISTINCT if found in (Relation.SAME, Relation.SIMILAR) else found
    if old.is_guess != new.is_guess:
        guess, statement = (old, new) if old.is_guess else (new, old)
        is_sure = Mark.HEDGE not in read(statement.text).marks
        if is_sure and have_equal_words(without_hedges(guess.text), without_hedges(statement.text)):
            return Relation.SAME
    return found


def shared_content(one: str, other: str) -> float:
    """Return the share of the shorter text's content words that the other has too, from 0 to 1."""
    shorter, longer = sorted((read(one).words, read(other).words), key=weight)
    return 1 - weight(without(shorter, longer)) / weight(shorter) if shorter else 0.0


def _of_statements(old_text: str, new_text: str) -> Relation:
    """Relate two lines of which at most one is a to-do."""
    if have_equal_words(old_text, new_text):
        return Relation.SAME
    old, new = read(old_text), read(new_text)
    if not (old.words and new.words + new.rejected) or _are_about_others(old, new):
        return Relation.DISTINCT
    if _are_opposites(without(old.words, new.words), without(new.words, old.words)):
        return Relation.CONFLICT
    found = _denial(old, new) or _named_change(old, new) or _other_value(old, new)
    if found is Relation.REPLACES:
        # Replacing must lose nothing else that the old line says, and no memory of the past.
        is_one_claim = (
            len(_clauses_with_content(old)) == 1 and Mark.PAST not in old.marks - new.marks
        )
        is_whole = is_one_claim or old.marks & CHANGES
        is_read = max(len(old_text), len(new_text)) <= LONGEST_TEXT
        if not (is_whole and is_read) or new.marks & (_UNSURE - old.marks):
            return Relation.CONFLICT
    return found or _repeat(old, new)


def _clauses_with_content(sentence: Sentence) -> list[Clause]:
    return [clause for clause in sentence.clauses if clause.words]


def _are_about_others(old: Sentence, new: Sentence) -> bool:
    """Tell whether the lines name different people, or different times of the day or week."""
    old_only = marks_of(without(old.words, new.words))
    new_only = marks_of(without(new.words, old.words))
    if Mark.PERIOD in old_only & new_only and not new.marks & CHANGES:
        return not any(word.is_under(Mark.COPULA) for word in old.words)
    subjects = without(old.words[:1], new.words) + without(new.words[:1], old.words)
    return Mark.PERSON in marks_of(subjects)


def _denial(old: Sentence, new: Sentence) -> Relation | None:
    """Find a clause that denies what a clause of the other line states."""
    for before, after in product(_clauses_with_content(old), _clauses_with_content(new)):
        if (Mark.DENIAL in before.marks) == (Mark.DENIAL in after.marks):
            continue
        if new.marks & CHANGES and _ends(before, after):
            return Relation.REPLACES
        are_claims = _stands_alone(before, old) and _stands_alone(after, new)
        if are_claims and _are_one_claim(before, after):
            return Relation.CONFLICT
    return None


def _stands_alone(clause: Clause, sentence: Sentence) -> bool:
    """Tell a clause that claims something from one that continues a list: "no milk and eggs"."""
    has_verb = any(word.is_listed for word in clause.words) or Mark.COPULA in clause.marks
    is_claim = has_verb or (Mark.DENIAL in clause.marks and weight(clause.words) > 1)
    return is_claim or clause is _clauses_with_content(sentence)[0]


def _are_one_claim(one: Clause, other: Clause) -> bool:
    """Tell whether the shorter clause is within the longer, and is no mere word of it."""
    claims = [[w for w in clause.words if w.root not in (LIKE, PREFER)] for clause in (one, other)]
    shorter, longer = sorted(claims, key=weight)
    if Mark.NAME in marks_of(without(longer[:1], shorter)):
        return False
    is_topic = any(Mark.MANY not in word.marks for word in shorter)
    unsaid = unrelated(shorter, longer) if weight(shorter) > 2 else without(shorter, longer)
    is_within = weight(unsaid) < weight(shorter) / 5
    return is_topic and is_within and weight(shorter) ** 2 >= weight(longer) - 1


def _ends(before: Clause, after: Clause) -> bool:
    """Tell whether the new clause turns all of the old one round.

    "No longer drinks coffee" also ends "drinks coffee at work", but not the other way round.
    """
    is_event = after.words[0].is_past and not before.words[0].is_past
    if is_event or without(after.words, before.words):
        return False
    rest = without(before.words, after.words)
    is_detail = all(
        word.marks & {Mark.PERIOD, Mark.VALUE} or word.is_under(Mark.LINK) for word in rest
    )
    return not rest or (is_detail and Mark.DENIAL in after.marks and weight(after.words) >= 1.5)


def _named_change(old: Sentence, new: Sentence) -> Relation | None:
    """Find the old value among what the new line rejects: "from Vim to Helix", "instead of Vim"."""
    if not new.rejected or without(new.rejected, old.words) or Mark.DENIAL in old.marks:
        return None
    if not without(new.words, old.words) and not old.rejected:
        return None
    topic = [word for word in without(new.words, new.rejected) if not word.is_under(Mark.TO)]
    rest = without(old.words, new.rejected)
    if without(topic[:1], rest) and without(rest[:1], topic) and not topic[0].is_listed:
        return None  # the blog has left the host that the wiki is on
    unsaid = [word for word in without(rest, topic) if not word.is_under(Mark.ROLE)]
    if weight(unsaid) > _LONGEST_VALUE:
        return None
    if not new.marks & CHANGES:
        return Relation.CONFLICT
    is_setting = all(word.root in (USE, HAVE) or Mark.SINGLE in word.marks for word in unsaid)
    is_attribute = weight(unsaid) <= 1 and old.words[-1].is_under(Mark.COPULA)
    fits = not without(topic[:1], rest) or not topic or topic[0].root == USE
    return Relation.REPLACES if fits and (is_setting or is_attribute) else Relation.CONFLICT


def _other_value(old: Sentence, new: Sentence) -> Relation | None:
    """Find two lines that differ in one place, where only one value can hold."""
    if (Mark.DENIAL in old.marks) != (Mark.DENIAL in new.marks) or Mark.ALSO in new.marks:
        return None
    before, after = without(old.words, new.words), without(new.words, old.words)
    frame = without(old.words, before)
    is_change = bool(new.marks & CHANGES)
    if not (before and after and weight(frame) >= 1):
        return None
    if old.words[0].is_past and new.words[0].is_past and not old.words[0].is_listed:
        return None  # two events
    if Mark.VALUE in marks_of(before) & marks_of(after):
        is_one_thing = is_change and not (old.words[0] in before and new.words[0] in after)
        is_one_thing = is_one_thing and weight(frame) * _LONGEST_VALUE >= weight(before)
        if is_one_thing or _have_one_subject(old, new, frame):
            return _other_figure(old, new, before, after)
    if not _have_one_subject(old, new, frame):
        return None
    if Mark.DENIAL in old.marks or max(weight(before), weight(after)) > _LONGEST_VALUE + is_change:
        return None
    if not (unrelated(before, after) and unrelated(after, before)):
        return None
    if _places(old, before) > 1 or _places(new, after) > 1:
        is_close = Mark.MANY not in marks_of(frame) and weight(frame) >= weight(before) / 2
        return Relation.CONFLICT if is_change and is_close else None
    return _other_word(old, new, before, after)


def _are_opposites(before: list[Word], after: list[Word]) -> bool:
    """Tell whether all that differs is a denying prefix, as between "paid" and "unpaid"."""
    if not len(before) == len(after) == 1:
        return False
    short, long = sorted((before[0].text.lower(), after[0].text.lower()), key=len)
    return long.removesuffix(short) in listed(TOPIC, "denying_prefixes")


def _have_one_subject(old: Sentence, new: Sentence, frame: list[Word]) -> bool:
    """Tell whether neither line starts with a thing or person that the other lacks."""
    for first in without((old.words[0], new.words[0]), frame):
        if first.lead is None and Mark.VALUE not in first.marks and first.root != USE:
            return False
    return True


def _other_figure(
    old: Sentence, new: Sentence, before: list[Word], after: list[Word]
) -> Relation | None:
    """Judge two lines whose numbers or dates differ, in the words `before` and `after`."""
    old_figures = [word for word in before if Mark.VALUE in word.marks]
    new_figures = [word for word in after if Mark.VALUE in word.marks]
    if min(_places(old, old_figures), _places(new, new_figures)) > 1:
        return None  # server 1 has 16 GB, and server 2 has 32
    if {_shape(word) for word in old_figures}.isdisjoint(map(_shape, new_figures)):
        return None  # the meeting is on Tuesdays, and takes 45 minutes
    if old_figures[0].lead is None and old.words[-1].is_under(Mark.COPULA):
        return None  # room 4 is free, and so is room 5
    has_several = any(Mark.MANY in word.marks and not word.is_listed for word in old.words)
    old_rest, new_rest = without(before, old_figures), without(after, new_figures)
    if new.marks & CHANGES and all(word.root in (USE, DUE) for word in old_rest + new_rest):
        return Relation.CONFLICT if has_several else Relation.REPLACES
    old_rest, new_rest = unrelated(old_rest, new.words), unrelated(new_rest, old.words)
    if not (old_rest and new_rest):
        return Relation.CONFLICT
    if _places(old, before) == _places(new, after) == 1:
        return _other_word(old, new, before, after)
    return Relation.CONFLICT if new.marks & CHANGES else None


def _shape(figure: Word) -> str:
    """Tell a time of day, a day, a length of time and a plain number apart."""
    if ":" in figure.root:
        return "time"
    if "-" in figure.root or not figure.root[0].isdigit():
        return "day"
    return "length" if figure.root.endswith(" s") else "number"


def _other_word(
    old: Sentence, new: Sentence, before: list[Word], after: list[Word]
) -> Relation | None:
    """Judge two lines that have the words `before` and `after` in the same place."""
    frame = without(old.words, before)
    marks = marks_of(frame)
    place = old.words.index(before[0])
    has_role = any(word.is_under(Mark.ROLE) for word in frame[place:])
    # One prefers many things, but only one kind of answer.
    is_choice = frame[0].root == PREFER and (bool(frame[place:]) or before[0].lead is not None)
    is_single = Mark.SINGLE in marks or has_role or (is_choice and len(frame) > 1)
    is_corrected = Mark.CORRECTION in new.marks
    if Mark.MANY in marks and not is_single:
        is_specific = weight(frame) > 1 and new.marks & CHANGES
        return Relation.CONFLICT if is_corrected or is_specific else None
    stand_alike = _stand_alike(before[0], after[0])
    is_attribute = Mark.COPULA in old.marks & new.marks or weight(old.words[:place]) > 1
    if new.marks & CHANGES:
        is_home = frame[0].root == HOME
        if is_home and Mark.MOVE in old.marks | new.marks:
            return Relation.CONFLICT  # one also moves to another mail provider
        are_names = all(_is_name(words, is_expected=is_home) for words in (before, after))
        is_renamed = are_names and (is_single or _are_of_a_kind(old, new, before, after))
        is_put_right = is_corrected and (is_single or is_attribute)
        is_plain = is_renamed or is_put_right or (has_role and is_choice)
        return Relation.REPLACES if stand_alike and is_plain else Relation.CONFLICT
    following = 2 if before[0].is_under(Mark.COPULA) and weight(before) < 1 else 1.5
    is_last = weight(frame[place:]) <= following and not (frame[place:] and Mark.VALUE in marks)
    # Rules often start alike: "Run the tests before pushing", "Run the tests before merging".
    is_fact = Mark.COPULA in old.marks or _is_name(before, is_expected=True)
    if before[0].is_under(Mark.ROLE) or not (is_single or (is_attribute and is_last and is_fact)):
        return None
    kinds = [marks_of(words) & {Mark.NAME, Mark.VALUE} for words in (before, after)]
    fits = kinds[0] == kinds[1] and (stand_alike or not (kinds[0] or is_single))
    return Relation.CONFLICT if fits else None


def _are_of_a_kind(old: Sentence, new: Sentence, before: list[Word], after: list[Word]) -> bool:
    """Tell whether two names say the same of a thing: "is a Dell" and "is Anna's" do not."""
    return before[0].is_under(Mark.COPULA) and _grammar(old, before) == _grammar(new, after)


def _grammar(sentence: Sentence, name: list[Word]) -> tuple[bool, bool]:
    """Tell whether a name follows "a", and whether it is an owner's."""
    words = [word for clause in sentence.clauses for word in clause.all_words]
    start, end = words.index(name[0]), words.index(name[-1]) + 1
    is_one = any(word.text in listed(TOPIC, "indefinite") for word in words[:start][-2:])
    return is_one, any(word.text == "'s" for word in words[end : end + 1])


def _stand_alike(before: Word, after: Word) -> bool:
    """Tell "lives in Bonn" and "lives in Kiel" from "lives in Bonn" and "lives with Anna"."""
    if before.is_under(Mark.TO) or after.is_under(Mark.TO):
        return True
    links = {w.lead.root if w.lead and w.is_under(Mark.LINK) else "" for w in (before, after)}
    return len(links) == 1


def _is_name(words: Sequence[Word], *, is_expected: bool) -> bool:
    """Tell whether words are a name. Where one is expected, so is any unlisted Chinese word."""
    marks = marks_of(words)
    is_unknown = has_chinese(words[0].text) and Mark.COMMON not in marks
    return Mark.NAME in marks or (is_expected and is_unknown)


def _places(sentence: Sentence, words: Sequence[Word]) -> int:
    """Count the runs that these words form in the line. A preposition starts a new run."""
    runs = groupby(sentence.words, lambda word: (word in words, word.lead))
    return sum(is_among for (is_among, _), _ in runs)


def _repeat(old: Sentence, new: Sentence) -> Relation:
    """Propose a merge for mostly equal words, unless they are one sentence with other content."""
    if (Mark.DENIAL in old.marks) != (Mark.DENIAL in new.marks):
        return Relation.DISTINCT
    old_words, new_words = old.words + old.rejected, new.words + new.rejected
    before, after = unrelated(old_words, new_words), unrelated(new_words, old_words)
    if not (before or after):
        return Relation.CONFLICT if _have_swapped_names(old, new) else Relation.SIMILAR
    shared = 1 - weight(before + after) / weight(old_words + new_words)
    is_reworded = _outline(old, before) != _outline(new, after)
    figures = [{_shape(w) for w in words if Mark.VALUE in w.marks} for words in (before, after)]
    if figures[0] & figures[1] and is_reworded and shared >= _MOSTLY:
        return Relation.CONFLICT
    if marks_of(before) & marks_of(after) & {Mark.VALUE, Mark.NAME, Mark.PERSON, Mark.PERIOD}:
        return Relation.DISTINCT
    if shared < _MOSTLY or (before and after and not is_reworded):
        return Relation.DISTINCT
    is_other = (before and after) or Mark.NAME in marks_of(after)
    is_news = is_other and new.marks & CHANGES and not (old.marks & CHANGES or new.marks & _UNSURE)
    return Relation.CONFLICT if is_news else Relation.SIMILAR


def _outline(sentence: Sentence, own: Sequence[Word]) -> list[tuple[str, bool]]:
    """Return the line with a blank for each run of its own words. A paraphrase changes this too."""
    outline = [("" if word in own else word.root, word.lead is None) for word in sentence.words]
    return [item for item, _ in groupby(outline)]


def _have_swapped_names(old: Sentence, new: Sentence) -> bool:
    """Tell whether two words have changed places, as in "Ann reports to Bo" and the reverse."""
    if len(old.words) != len(new.words):
        return False
    pairs = zip(old.words, new.words, strict=True)
    moved = [one for one, other in pairs if one.root != other.root]
    return len(moved) == 2 and (Mark.NAME in marks_of(moved) or old.words[0].root == PREFER)
