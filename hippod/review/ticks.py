"""Work out the open questions, act on their ticked boxes once, and write the result beside them."""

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
from hippod.memory.notes import Notes
from hippod.memory.operations import Answer, Operation
from hippod.memory.profile import KeptList
from hippod.memory.view import Memory
from hippod.memory.workspace import Workspace
from hippod.review import briefs
from hippod.review.check import Question, Survey
from hippod.review.checks import CHECKS
from hippod.review.checks.losses import held_question
from hippod.review.checks.pairs import dispute_marks
from hippod.vault.devices import Leak, changing_state
from hippod.vault.receipts import Happened

DISMISS = "dismiss"  # the choice in a leak note, whose question is the finding's fingerprint


def open_questions(survey: Survey) -> list[Question]:
    """Return the questions to ask, the most important first."""
    questions, asked_about = [], set()
    for question in _answerable(survey).values():
        if question.check.one_per_entry:
            if question.entries[0].id in asked_about:
                continue
            asked_about.add(question.entries[0].id)
        if not question.outdated:
            questions.append(question)
    return questions


def _answerable(survey: Survey) -> dict[str, Question]:
    questions = {}
    for check in CHECKS:
        for found in check.find(survey) if check.choices else ():
            if isinstance(found, Question) and found.is_open(survey.memory):
                questions[found.id] = found
    return questions


def _answer(memory: Memory, question: Question, choice: str) -> Iterator[Operation]:
    yield from question.check.apply(memory, question, choice)
    yield Answer(question.id, choice)


class Ticks:
    """The tick boxes in hippod's notes in the briefs folder."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._notes = self._read_notes()
        self.dismissed: list[str] = []  # the fingerprints of secrets ticked as false alarms

    @cached_property
    def questions(self) -> dict[str, Question]:
        """The questions that can be answered, by ID.

        They are found as of the latest report's day if that lies ahead, since the user has read
        that report and ticks what it says.
        """
        draft = self._draft
        days = [event.day for event in draft.ledger.events(Happened.REVIEWED)[-1:]]
        return _answerable(Survey(draft, max([draft.today, *days])))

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
        if results.keys() - self.dismissed:
            self._draft.apply_each(dispute_marks(Survey(self._draft)))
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

    It follows the write that recorded it, since it changes the list under which the guard reads.
    """
    answer = ws.ledger.latest(held_question(ws).id, Happened.ANSWERED) if ws.never.held else None
    if answer and answer.choice == "relist":
        _relist(ws)
    elif answer:
        _lift(ws)
    return answer is not None


def _lift(ws: Workspace) -> None:
    """Lift the rules that went missing from the profile."""
    profile.save_kept_list(ws.folders.state, KeptList(ws.never.listed))
    ws.prepare()


def _relist(ws: Workspace) -> None:
    """Write the missing rules at the end of the profile, under the list's heading."""
    path = ws.layout.places[Place.PROFILE]
    before = Notes(ws).lines(path)
    heading = heading_text(Place.PROFILE, Section.DO_NOT_RECORD, ws.layout.language)
    start = before or [f"# {ws.say('file.profile')}"]
    after = [*start, "", f"## {heading}", *(f"- {rule}" for rule in ws.never.held)]
    rewrite_files(ws, [Edit(path, before, after)])
    ws.prepare()


def untold_leaks(ws: Workspace) -> list[Leak]:
    """Return the open leaks of which the user has not been told yet."""
    state = ws.state()
    told = set(state.told)
    return list({key: x for x in state.open_leaks() if (key := _key(x)) not in told}.values())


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
        lines += [ws.say(f"rotate.{family(leak.kind)}"), ""]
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
        still_open = {_key(leak) for leak in state.open_leaks()}
        state.told = sorted({*state.told, *map(_key, leaks)} & still_open)
    if leaks and ws.settings.guard.notify:
        system.notify_desktop(ws.say("leak.notification", count=len(leaks)))


def _key(leak: Leak) -> str:
    return f"{leak.fingerprint} {leak.path}"
