"""Connect agents to memory: hooks, the MCP server, their settings and their transcripts.

All that is particular to one agent stands in its module, as an `Agent` record. A new agent needs
such a module and a place in `AGENTS`. An agent waits for its hook, which imports them all, so
these modules import anything heavy only where they use it.
"""

from hippod.agents.claude_code import CLAUDE_CODE
from hippod.agents.codex import CODEX
from hippod.agents.cursor import CURSOR
from hippod.agents.dsh import DSH
from hippod.agents.gemini import GEMINI

AGENTS = {agent.name: agent for agent in (CLAUDE_CODE, CODEX, CURSOR, DSH, GEMINI)}


def folder_variables() -> set[str]:
    """Return the names of the environment variables that move an agent's folder."""
    names = {agent.folder_variable for agent in AGENTS.values()}
    names |= {agent.home_variable for agent in AGENTS.values()}
    return names - {""}
