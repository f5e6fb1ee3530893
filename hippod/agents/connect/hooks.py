"""hippod's hooks in an agent's JSON settings."""

import shlex
from collections.abc import Iterator, Sequence

from hippod.agents.connect import json_text, locations
from hippod.agents.connect.commands import hook_argv, is_hippod_hook
from hippod.agents.connect.json_text import Keys
from hippod.agents.connect.part import Part, ShapeError

_CLAUDE_EVENTS = ("SessionStart", "Stop", "PreCompact", "SessionEnd")
_EVENTS = {
    "claude-code": _CLAUDE_EVENTS,
    "codex": _CLAUDE_EVENTS,
    "cursor": ("sessionStart", "stop", "preCompact", "sessionEnd"),
    "dsh": ("SessionStart", "Stop"),
}
# Seconds. Far more than the hook needs, so that a cold disk does not cost the brief.
_TIMEOUT = 10
# The most that Codex allows at the end of a session.
_END_TIMEOUT = 3
# Tokens. Past its default of 2,500, which a Chinese brief exceeds, Codex moves context to a file.
_CODEX_CONTEXT_LIMIT = 8000
_CURSOR_SKELETON = {"version": 1}


class Hooks(Part):
    """Cursor lists handlers directly under an event; the others wrap them in groups."""

    what = "hooks"

    def __init__(self, agent: str) -> None:
        super().__init__(locations.hook_file(agent))
        self._agent = agent

    def added(self, text: str, command: Sequence[str]) -> str:
        argv = [*command, "hook", self._agent]
        for event in _EVENTS[self._agent]:
            present = [words for keys, words in self._ours(text, argv) if keys[1] == event]
            if present != [argv]:
                text = self._with_handler(text, event, argv)
        return text

    def removed(self, text: str) -> str:
        ours = self._ours(text)
        for keys, _ in reversed(ours):
            text = _without_handler(text, keys)
        return "" if ours and json_text.get(text, ()) == _CURSOR_SKELETON else text

    def own_lines(self, text: str) -> list[str]:
        return [f"{keys[1]}: {shlex.join(argv)}" for keys, argv in self._ours(text)]

    def executables(self, text: str) -> list[str]:
        return [argv[0] for _, argv in self._ours(text)]

    def _ours(self, text: str, wanted: list[str] | None = None) -> list[tuple[Keys, list[str]]]:
        found = ((keys, hook_argv(handler)) for keys, handler in _handlers(text))
        return [each for each in found if each[1] == wanted or is_hippod_hook(each[1], self._agent)]

    def _with_handler(self, text: str, event: str, argv: list[str]) -> str:
        old = [keys for keys, _ in self._ours(text, argv) if keys[1] == event]
        if len(old) == 1 and "args" not in json_text.get(text, old[0]):
            return json_text.put(text, (*old[0], "command"), shlex.join(argv))
        for keys in reversed(old):
            text = _without_handler(text, keys)
        if self._agent == "cursor" and json_text.get(text, ("version",)) is None:
            text = json_text.put(text, ("version",), _CURSOR_SKELETON["version"])
        return json_text.append(text, ("hooks", event), self._entry(event, argv))

    def _entry(self, event: str, argv: list[str]) -> dict[str, object]:
        timeout = _END_TIMEOUT if event == "SessionEnd" else _TIMEOUT
        handler: dict[str, object] = {"command": shlex.join(argv), "timeout": timeout}
        if (self._agent, event) == ("codex", "SessionStart"):
            handler["additionalContextLimit"] = _CODEX_CONTEXT_LIMIT
        return handler if self._agent == "cursor" else {"hooks": [{"type": "command", **handler}]}


def _handlers(text: str) -> Iterator[tuple[Keys, object]]:
    events = json_text.get(text, ("hooks",))
    if not isinstance(events, dict | None):
        raise ShapeError("`hooks` is not an object")
    for event, entries in (events or {}).items():
        for index, entry in enumerate(entries if isinstance(entries, list) else []):
            group = entry.get("hooks") if isinstance(entry, dict) else None
            if isinstance(group, list):
                for place, handler in enumerate(group):
                    yield ("hooks", event, index, "hooks", place), handler
            else:
                yield ("hooks", event, index), entry


def _without_handler(text: str, keys: Keys) -> str:
    """A group goes with its last handler, matcher and all."""
    is_alone = len(json_text.get(text, keys[:-1])) == 1
    return json_text.delete(text, keys[:3] if is_alone else keys)
