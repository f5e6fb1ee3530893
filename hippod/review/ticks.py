"""Carry out the ticked boxes in hippod's notes, and write the note that tells of leaks.

Each tick is acted on once, and its result is written beside it.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from hippod.base import system
from hippod.base.errors import FileError, HippodError
from hippod.base.model import Edit, EntryId, FileKind, Place, Problem, Section
from hippod.guard.finding import family
from hippod.markdown.inline import code_span
from hippod.markdown.outline import heading_text
from hippod.markdown.own_lines import box_line, read_boxes, with_result
from hippod.memory import profile
from hippod.memory.draft import Draft, rewrite_files
from hippod.memory.operations import Answer, Operation
from hippod.memory.profile import KeptList
from hippod.memory.view import Memory
from hippod.memory.workspace import Workspace
from hippod.review import briefs
from hippod.review.checks import Question, Survey, answerable_questions, follow_ups
from hippod.review.checks.losses import held_question
from hippod.vault.devices import Leak, changing_state
from hippod.vault.receipts import Happened

# These are the choices in a leak note, whose question is the finding's fingerprint.
DISMISS, ROTATED = "dismiss", "rotated"


def _answer(memory: Memory, question: Question, choice: str) -> Iterator[Operation]:
    yield from question.check.apply(memory, question, choice)
    yield Answer(question.id, choice)


class Ticks:
    """This reads the tick boxes in the briefs folder, and carries them out on a draft."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._notes = self._read_notes()
        self.dismissed: list[str] = []  # the fingerprints of secrets ticked as false alarms
        self.rotated: list[str] = []

    @cached_property
    def questions(self) -> dict[str, Question]:
        """Return the questions that can be answered, by ID.

        They are found as of the latest report's day if that lies ahead, since the user has read
        that report and ticks what it says.
        """
        draft = self._draft
        days = [event.day for event in draft.ledger.events(Happened.REVIEWED)[-1:]]
        return answerable_questions(Survey(draft, max([draft.today, *days])))

    def carry_out(self, answers: Mapping[str, str] | None = None) -> dict[str, str]:
        """Carry out the ticks, and `answers` like ticks. Return the result for each question."""
        chosen = self._chosen(answers or {})
        if not chosen:
            return {}
        before = {entry.id for entry in self._draft.entries()}
        results = {}
        for question, choices in chosen.items():
            if result := self._decide(question, choices, before):
                results[question] = result
                self._show(question, choices, result)
        if results.keys() - {*self.dismissed, *self.rotated}:
            self._draft.apply_each(follow_ups(Survey(self._draft)))
        return results

    def _chosen(self, answers: Mapping[str, str]) -> dict[str, list[str]]:
        chosen = {question: [choice] for question, choice in answers.items()}
        for lines in self._notes.values():
            for box in read_boxes(lines):
                if box.ticked and box.choice not in chosen.setdefault(box.question, []):
                    chosen[box.question].append(box.choice)
        return chosen

    def _decide(self, question_id: str, choices: list[str], before: set[EntryId]) -> str | None:
        """Return the result, or None if the tick must wait for a file that cannot be changed."""
        draft = self._draft
        if choices == [DISMISS]:
            self.dismissed.append(question_id)
            return "done"
        if choices == [ROTATED]:
            self.rotated.append(question_id)
            return "done"
        if set(choices) == {DISMISS, ROTATED}:
            return "ambiguous"
        if earlier := draft.ledger.latest(question_id, Happened.ANSWERED):
            return "done" if choices == [earlier.choice] else "void"
        if not draft.is_whole():
            return None
        question = self.questions.get(question_id)
        if question is None or not set(choices) <= set(question.check.choices):
            return "void"
        if len(choices) > 1:
            return "ambiguous"
        if any(entry.id in before and not draft.get(entry.id) for entry in question.entries):
            return "void"  # an earlier tick has removed its entry
        try:
            draft.apply(_answer(draft, question, choices[0]), by_user=True)
        except HippodError:
            return "void"
        return "done"

    def _show(self, question: str, choices: list[str], result: str) -> None:
        draft = self._draft
        words = draft.ws.say(f"result.{result}", day=draft.today)
        for path, lines in self._notes.items():
            self._notes[path] = with_result(lines, question, choices, words)
            if self._notes[path] != lines:
                draft.notes.set(path, self._notes[path])

    def _read_notes(self) -> dict[str, list[str]]:
        """Read the notes, and their conflict copies too, since the tick may be in one of those."""
        ws, notes = self._draft.ws, {}
        for file in ws.files.of_kind(FileKind.BRIEF) + ws.files.of_kind(FileKind.CONFLICT_COPY):
            if briefs.is_ours(ws, file.path) and not file.problem:
                try:
                    notes[file.path] = self._draft.notes.lines(file.path) or []
                except FileError as error:
                    self._draft.problems.append(Problem.of(error))
        return notes


def settle_held_rules(ws: Workspace) -> bool:
    """Carry out the answer on missing do-not-record rules, and tell whether there was one.

    No operation can do this: it changes the list by which the guard has read the draft's files. So
    it follows the write that recorded the answer.
    """
    if not ws.never.held:
        return False
    answer = ws.ledger.latest(held_question(ws).id, Happened.ANSWERED)
    if answer is None:
        return False
    if answer.choice == "relist":
        _relist(ws)
    else:
        profile.save_kept_list(ws.folders.state, KeptList(ws.never.listed))
    ws.prepare()
    return True


def _relist(ws: Workspace) -> None:
    """Write the missing rules at the end of the profile, under the list's heading."""
    path = ws.layout.places[Place.PROFILE]
    before = ws.lines(path)
    heading = heading_text(Place.PROFILE, Section.DO_NOT_RECORD, ws.layout.language)
    start = before or [f"# {ws.say('file.profile')}"]
    after = [*start, "", f"## {heading}", *(f"- {rule}" for rule in ws.never.held)]
    rewrite_files(ws, [Edit(path, before, after)])


def untold_leaks(ws: Workspace) -> list[Leak]:
    """Return the open leaks of which the user has not been told yet."""
    state = ws.state()
    told = set(state.told)
    by_key = {_leak_key(leak): leak for leak in state.open_leaks()}
    return [leak for key, leak in by_key.items() if key not in told]


def write_leak_note(draft: Draft, leaks: Sequence[Leak]) -> bool:
    """Add the leaks to today's note, and tell whether that worked. If not, the next pass tries."""
    ws = draft.ws
    title = [
        f"# {ws.say('leak.title', day=draft.today)}",
        "",
        f"> [!warning] {ws.say('leak.intro')}",
    ]
    lines = []
    for leak in leaks:
        line, kind = draft.line_after(leak.path, leak.line), briefs.secret_kind(ws, leak.kind)
        place = code_span(f"{leak.path}:{line}" if line else leak.path)
        lines += ["", f"**{ws.say(f'leak.{leak.certainty}', kind=kind)}** {place}", ""]
        advice = ws.say("leak.in_transcript" if leak.in_transcript else "leak.in_note")
        lines += [ws.say(f"rotate.{family(leak.kind)}"), advice, ""]
        if leak.in_transcript:
            lines += [box_line(ws.say("choice.rotated"), leak.fingerprint, ROTATED)]
        lines += [box_line(ws.say("choice.dismiss"), leak.fingerprint, DISMISS)]
    try:
        draft.notes.extend(briefs.note_path(ws, "leaks"), title, lines)
    except FileError as error:
        draft.problems.append(Problem.of(error))
        return False
    return True


def mark_told(ws: Workspace, leaks: Sequence[Leak]) -> None:
    """Note that the user was told of these leaks. One that has gone and comes back is told anew."""
    with changing_state(ws.folders.state) as state:
        still_open = {_leak_key(leak) for leak in state.open_leaks()}
        state.told = sorted({*state.told, *map(_leak_key, leaks)} & still_open)
    if leaks and ws.settings.guard.notify:
        system.notify_desktop(ws.say("leak.notification", count=len(leaks)))


def _leak_key(leak: Leak) -> str:
    return f"{leak.fingerprint} {leak.path}"
