"""Erase what an agent has itself written down about words that are not to be recorded.

An agent may call `remember` or extend its log before the user says "don't record that". Its lines
name no prompt, so they are known by the tool calls in the transcript and by their words.
"""

import os
from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path

from hippod.agents.agent import Agent
from hippod.agents.transcript import tool_arguments
from hippod.agents.turns import Turn
from hippod.agents.wishes import private_words
from hippod.base.model import Edit
from hippod.commands.sync import reconcile
from hippod.extract.tags import read_tags
from hippod.lang.text import bare
from hippod.markdown.blocks import Kind, parse
from hippod.markdown.own_lines import BY_TOOL, PROMPT_MARK, WITHDRAWN
from hippod.match.sentences import read, weight, without
from hippod.memory.intake import refresh
from hippod.memory.sources import REMEMBER_TOPIC
from hippod.memory.workspace import Workspace
from hippod.vault.writer import Plan

# This share of a line's content words has to come from a prompt, for the line to be about it.
_IF_WRITTEN_HERE = 0.5
_IF_BY_ANY_TOOL = 0.75  # a sub-agent's calls are not in the transcript
_MOST_OF_A_PROMPT = 0.6  # a longer line that holds this share of the prompt counts too


def erase_echoes(ws: Workspace, agent: Agent, transcript: Path, turns: Sequence[Turn]) -> None:
    """Empty the agent's lines about a conversation's private turns. `turns` are all that it has."""
    private = private_words(ws.gate, turns)
    if not private:
        return
    changed = datetime.fromtimestamp(os.path.getmtime(transcript), ws.zone)
    days = [(turn.at or changed).astimezone(ws.zone).date() for turn in turns]
    first = min(day for day, turn in zip(days, turns, strict=True) if turn.line in private)
    echoes = _Echoes(list(tool_arguments(transcript, agent.parser)), turns, private)
    refresh(ws)
    for log in ws.files.logs_between(str(first), str(date.max)):
        before = [] if log.problem else ws.lines(log.path) or []
        after = echoes.taken_out_of(before, log.path, is_of_those_days=log.day in days)
        if after != before:
            reconcile(ws, [log.path])  # so that a line which someone has cut is not erased too
            ws.writer.commit(Plan([Edit(log.path, before, after)]), guarded=False)
            reconcile(ws, [log.path])


class _Echoes:
    """This class tells which lines of a log repeat the private turns of one conversation."""

    def __init__(
        self, calls: list[tuple[int, str]], turns: Sequence[Turn], private: dict[int, str]
    ) -> None:
        # Each argument of a tool, with its line in the transcript and its bare words.
        self._calls = [(line, text, bare(text)) for line, text in calls]
        self._turns = turns
        self._private = private  # the words of each such turn, by its line in the transcript
        self._public = [turn.text for turn in turns if not turn.left_out]

    def taken_out_of(self, lines: list[str], log: str, *, is_of_those_days: bool) -> list[str]:
        """Return a log's lines with an empty private one in the place of each echo."""
        kept = list(lines)
        is_remembered = f"-{REMEMBER_TOPIC}." in log
        for block in reversed(parse("\n".join(lines)).blocks):
            raw = " ".join(lines[block.line - 1 : block.end])
            text = read_tags(block.text).text
            is_statement = block.kind in (Kind.ITEM, Kind.PARAGRAPH) and bare(text)
            if not is_statement or WITHDRAWN in raw or PROMPT_MARK.search(raw):
                continue
            if is_remembered and self._was_remembered_in_answer(text):
                is_echo = not self._was_said_openly(text)  # `remember` may use any words
            elif self._calls_with(text):
                is_echo = self._is_about_them(text, _IF_WRITTEN_HERE)
            else:
                is_by_tool = is_of_those_days and f"<!-- {BY_TOOL} -->" in raw
                is_echo = is_by_tool and self._is_about_them(text, _IF_BY_ANY_TOOL)
            if is_echo:
                kept[block.line - 1 : block.end] = [WITHDRAWN]
        return kept

    def _calls_with(self, text: str) -> list[tuple[int, str]]:
        """Return the tools' arguments that hold a text, each with its line in the transcript."""
        words = bare(text)
        return [(line, argument) for line, argument, passed in self._calls if words in passed]

    def _was_remembered_in_answer(self, text: str) -> bool:
        """Tell whether a private turn is the one after which `remember` first got a text."""
        calls = self._calls_with(text)
        line = next((line for line, argument in calls if _remembers(argument, text)), 0)
        turn = next((turn for turn in reversed(self._turns) if turn.line < line), None)
        return turn is not None and turn.line in self._private

    def _was_said_openly(self, text: str) -> bool:
        """Tell whether one turn that may be recorded has every content word of a line."""
        words = read(text).words
        return bool(words) and any(not without(words, read(said).words) for said in self._public)

    def _is_about_them(self, text: str, needed: float) -> bool:
        """Tell whether a line rests on a private turn, and on no other turn as much."""
        share = max(_share(text, words) for words in self._private.values())
        return share >= needed and all(_share(text, words) < share for words in self._public)


def _remembers(argument: str, line: str) -> bool:
    """Tell whether an argument that holds a line is just that, or a command to remember it."""
    return "remember" in argument or bare(read_tags(argument).text) == bare(line)


def _share(line: str, prompt: str) -> float:
    """Return how much of a line comes from a prompt, or 1 if it repeats most of the prompt."""
    ours, theirs = read(line).words, read(prompt).words
    shared = weight(ours) - weight(without(ours, theirs))
    if shared >= max(2, _MOST_OF_A_PROMPT * weight(theirs)):
        return 1.0
    return shared / weight(ours) if shared else 0.0
