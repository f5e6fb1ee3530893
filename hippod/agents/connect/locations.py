"""Where each agent keeps its user-level settings and its transcripts."""

import os
import re
from pathlib import Path

# For each agent: the variable that moves its folder, and the folder's usual name.
_HOMES = {
    "claude-code": ("CLAUDE_CONFIG_DIR", ".claude"),
    "codex": ("CODEX_HOME", ".codex"),
    "cursor": ("", ".cursor"),
    "dsh": ("DSH_HOME", ".dsh"),
}
# DeepSeek Harness has no hook file of its own: its bridge is pointed at one of ours.
_HOOK_FILES = {
    "claude-code": "settings.json",
    "codex": "hooks.json",
    "cursor": "hooks.json",
    "dsh": "hippod-hooks.json",
}
_TRANSCRIPTS = {
    "claude-code": ("projects/*/{id}.jsonl",),
    "codex": ("sessions/*/*/*/rollout-*-{id}.jsonl",),
    "cursor": (
        "projects/*/agent-transcripts/{id}/{id}.jsonl",
        "projects/*/agent-transcripts/{id}.jsonl",
    ),
    "dsh": ("sessions/*/{id}/session*.jsonl", "sessions/*/{id}/session*.jsonl.zstd"),
}


def home(agent: str) -> Path:
    variable, name = _HOMES[agent]
    moved = os.environ.get(variable)
    return Path(os.path.abspath(os.path.expanduser(moved))) if moved else Path.home() / name


def hook_file(agent: str) -> Path:
    return home(agent) / _HOOK_FILES[agent]


def skill_file(agent: str) -> Path:
    """Codex and DeepSeek Harness share one."""
    root = Path.home() / ".agents" if agent in ("codex", "dsh") else home(agent)
    return root / "skills" / "hippod" / "SKILL.md"


def claude_state_file() -> Path:
    """The file with Claude Code's MCP servers. It is inside its folder only if that was moved."""
    moved = os.environ.get("CLAUDE_CONFIG_DIR")
    return (home("claude-code") if moved else Path.home()) / ".claude.json"


def find_transcript(agent: str, session: str) -> Path | None:
    """The transcript of a session, for the agents that tell a hook only the session's ID."""
    if not re.fullmatch(r"[\w-]{1,128}", session):
        return None
    patterns = (pattern.format(id=session) for pattern in _TRANSCRIPTS[agent])
    return next((path for pattern in patterns for path in home(agent).glob(pattern)), None)
