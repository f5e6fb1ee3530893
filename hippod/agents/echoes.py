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
    calls = [(line, bare(text)) for line, text in tool_arguments(transcript, agent.parser)]
    echoes = _Echoes(calls, turns, private)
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
        self._calls = calls  # the words of each argument, with its line in the transcript
        self._turns = turns
        self._private = private  # the words of each such turn, by its line in the transcript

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
            if turn := self._turn_answered_with(text):
                # `remember` keeps what the user has just said, in whatever words.
                is_answer = is_remembered and turn.line in self._private
                is_echo = is_answer or self._is_about_them(text, _IF_WRITTEN_HERE)
            else:
                is_by_tool = is_of_those_days and f"<!-- {BY_TOOL} -->" in raw
                is_echo = is_by_tool and self._is_about_them(text, _IF_BY_ANY_TOOL)
            if is_echo:
                kept[block.line - 1 : block.end] = [WITHDRAWN]
        return kept

    def _turn_answered_with(self, text: str) -> Turn | None:
        """Return the turn after which the agent first passed a text to a tool, if it did."""
        words = bare(text)
        line = next((line for line, passed in self._calls if words in passed), 0)
        return next((turn for turn in reversed(self._turns) if turn.line < line), None)

    def _is_about_them(self, text: str, needed: float) -> bool:
        """Tell whether a line rests on a private turn, and on no other turn as much."""
        share = max(_share(text, words) for words in self._private.values())
        public = (turn.text for turn in self._turns if not turn.left_out)
        return share >= needed and all(_share(text, words) < share for words in public)


def _share(line: str, prompt: str) -> float:
    """Return how much of a line comes from a prompt, or 1 if it repeats most of the prompt."""
    ours, theirs = read(line).words, read(prompt).words
    shared = weight(ours) - weight(without(ours, theirs))
    if shared >= max(2, _MOST_OF_A_PROMPT * weight(theirs)):
        return 1.0
    return shared / weight(ours) if shared else 0.0
