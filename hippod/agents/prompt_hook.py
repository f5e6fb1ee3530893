"""Answer the prompt hook inside the daemon, where the model and the cache are at hand."""

import json
from collections.abc import Callable, Iterator, Sequence
from statistics import median

from hippod.agents import AGENTS
from hippod.agents.agent import nested_context
from hippod.agents.hook import folder_served, given_to, note_given, parse_event, reach_for
from hippod.base.channel import PROMPT_EVENT
from hippod.base.model import Section
from hippod.commands.brief import mark
from hippod.commands.brief_page import as_context, in_doubt
from hippod.commands.entries import cached_lines
from hippod.lang.text import shorten
from hippod.markdown.entries import Entry
from hippod.meaning.models import MULTILINGUAL
from hippod.memory.doubts import words_against
from hippod.memory.forgetting import expiry
from hippod.memory.reach import Reach
from hippod.memory.sources import note_recalled
from hippod.memory.view import is_guess, is_preamble
from hippod.memory.workspace import Workspace
from hippod.search.evidence import entry_keys
from hippod.search.passages import EVERYTHING, PassageIndex
from hippod.search.terms import shared_terms

MOST_LINES, MOST_CHARS = 3, 600
# The least fit at which an entry is worth the interruption, fitted by `benchmarks/meaning/fit.py`.
LEAST_FIT = {"english": 0.35, "multilingual": 0.39}
_FOR_A_WORD, _MOST_WORDS = 0.03, 2  # what each word that both have adds to their cosine
_MIN_TERMS = 2  # "continue" and "yes" are about nothing
# What a prompt has in common with any entry. A small memory cannot show that, so it is padded.
_USUAL_COSINES, _MOST_USUAL = [0.07] * 10, 0.2
_PART_CHARS = 500  # about as much as the model reads
_NO_REMINDERS = (Section.TIMELINE, Section.MOOD, Section.TO_CONFIRM, Section.DO_NOT_RECORD)


def answer_prompt(ws: Workspace, request: bytes, reply: Callable[[bytes], None]) -> None:
    """Reply with what the hook is to print, if any entry bears on the prompt.

    The request is the agent's name, a line break, and the hook's input. Entries count as given
    only once the reply has gone out, since the hook may have stopped waiting.
    """
    name, _, payload = request.partition(b"\n")
    agent = AGENTS.get(name.decode(errors="replace"))
    event = parse_event(agent, payload) if agent else None
    if event is None or not event.prompt or not ws.meaning.choice().model:
        return
    if not ws.open_as_it_is():
        return
    is_served, folder = folder_served(ws, event)
    if not is_served:
        return
    given = given_to(ws, event.session)
    new: dict[str, Entry] = {}
    reach = reach_for(ws, event.sender, folder)
    for entry in _fitting_entries(ws, reach, event.prompt):
        if mark(entry) not in given:
            new.setdefault(mark(entry), entry)
    text, entries = _reminder(ws, reach, list(new.values()))
    if text:
        reply(json.dumps(nested_context(text, PROMPT_EVENT)).encode())
        note_given(ws, event.session, given | {mark(entry): entry.id for entry in entries})
        note_recalled(ws, [entry.id for entry in entries if entry.id])


def _fitting_entries(ws: Workspace, reach: Reach, prompt: str) -> Iterator[Entry]:
    """Yield the current entries within reach that fit the prompt, the best first.

    The cache must be open, and is taken as it is.
    """
    is_english = ws.layout.language == "en" and ws.meaning.choice().name != MULTILINGUAL
    found = fits(ws, prompt, LEAST_FIT["english" if is_english else "multilingual"])
    lines = {(entry.path, entry.line): entry for entry in cached_lines(ws)} if found else {}
    for place in sorted(found, key=lambda place: (-found[place], place)):
        entry = lines.get(place)
        if entry and _is_current(ws, entry) and reach.admits(entry):
            yield entry


def fits(ws: Workspace, prompt: str, least: float) -> dict[tuple[str, int], float]:
    """Return how well the entries fit a prompt, by their file and line, if it is `least` or more.

    An entry fits as far as it is nearer than the usual one, since a vague prompt is near to all.
    Of a long prompt the start and the end are read, since what was pasted stands between them.
    """
    prompt = prompt.strip()
    parts = dict.fromkeys([prompt[:_PART_CHARS], prompt[-_PART_CHARS:]])
    asked = set(shared_terms(" ".join(parts)))
    if len(asked) < _MIN_TERMS:
        return {}
    index = PassageIndex(ws.db)
    entries = entry_keys(index)
    leads: dict[int, float] = {}
    for part in parts if entries else ():
        cosines = ws.meaning.compare(part, len(entries), EVERYTHING, [*entries], [])
        usual = min(median([*cosines.values(), *_USUAL_COSINES]), _MOST_USUAL)
        for key, cosine in cosines.items():
            if cosine - usual + _FOR_A_WORD * _MOST_WORDS >= least:
                leads[key] = max(cosine - usual, leads.get(key, -1))
    found = {}
    for key, row in index.rows(leads).items():
        shared = asked.intersection(shared_terms(row.passage.text))
        fit = leads[key] + _FOR_A_WORD * min(len(shared), _MOST_WORDS)
        if fit >= least:
            found[row.path, row.passage.line] = fit
    return found


def _reminder(ws: Workspace, reach: Reach, entries: Sequence[Entry]) -> tuple[str, list[Entry]]:
    """Return a text with as many of the entries as there is room for, and those entries."""
    lines = [ws.say("reminder.frame")]
    given: list[Entry] = []
    for entry in entries:
        text = as_context(entry.text)
        notes: tuple[object, ...] = (
            entry.due and ws.say("note.due", day=entry.due),
            entry.trust,
            entry.disputed and ws.say("brief.disputed"),
        )
        if words := words_against(ws, entry):
            text, notes = in_doubt(ws, reach, entry, words, text, notes)
        suffix = f" ({', '.join(str(note) for note in notes if note)})" if any(notes) else ""
        room = MOST_CHARS - len("\n".join([*lines, f"- {suffix}"]))
        # Only the first may be cut, since the rest of the sentence may turn its sense.
        if len(given) < MOST_LINES and (len(text) <= room or not given):
            lines.append(f"- {shorten(text, room)}{suffix}")
            given.append(entry)
    return "\n".join(lines) if given else "", given


def _is_current(ws: Workspace, entry: Entry) -> bool:
    """Tell whether an entry is settled, has not expired, and is worth a reminder."""
    section = entry.target.section
    if entry.barred or is_preamble(entry) or section in _NO_REMINDERS or is_guess(entry):
        return False
    return expiry(entry, ws.today(), ws.settings.short_term) is None
