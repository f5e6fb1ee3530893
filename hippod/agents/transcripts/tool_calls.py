"""Which Markdown files a tool call writes."""

import re
from collections.abc import Iterator

from hippod.agents.transcripts.records import Record, decode, string

WRITE_LOG = "hippod:write_log"

_WRITING_TOOLS = ("write", "edit", "replace", "create", "append", "patch")
_PATH_ARGUMENTS = ("file_path", "path", "target_file", "filePath", "file")
_SCRIPT_ARGUMENTS = ("command", "cmd", "input", "patch", "code")
# Tools that serve every MCP server take the server and the tool as arguments.
_MCP_ARGUMENTS = ("server", "serverName", "providerIdentifier", "tool", "toolName", "tool_name")

# Both are bounded by the longest path that anybody uses.
_PATCHED = r"\*\*\* (?:Add File|Update File|Move to): ([^\n\\]{1,1000}+)"
_REDIRECTED = r"""(?x)
    (?: (?<![-=>]) >>?+ | \btee (?:[ ]-a|[ ]--append)?+ [ ] ) [ \t]{0,8}+
    ( (?: "[^"\n]{0,500}+" | '[^'\n]{0,500}+' | \$\([^)\n]{0,80}+\) | \\[ ]
        | [^\s"'<>|;&()\\]{1,500}?(?=\$\() | [^\s"'<>|;&()\\]{1,500}+ ){1,12}+ )
"""


def writes_log(tool: str, arguments: object) -> bool:
    """Whether this calls hippod's `write_log`. Some agents leave out the server's name."""
    named = _named(arguments)
    words = " ".join([tool, *(string(named, name) for name in _MCP_ARGUMENTS)])
    return tool == "write_log" or ("hippod" in words and "write_log" in words)


def markdown_written(tool: str, arguments: object) -> list[str]:
    """The paths, as the call spells them, that it writes itself, by a patch or by a shell."""
    named = _named(arguments)
    paths = [path for script in _scripts(named) for path in _script_targets(script)]
    if any(verb in tool.lower() for verb in _WRITING_TOOLS) and named.get("command") != "view":
        paths += [string(named, name) for name in _PATH_ARGUMENTS]
    return [path for path in paths if path.lower().endswith((".md", ".markdown"))]


def _named(arguments: object) -> Record:
    """Arguments come as an object, as its JSON, or as the one text that the tool takes."""
    if isinstance(arguments, str):
        return decode(arguments.encode("utf-8", "replace")) or {"input": arguments}
    return arguments if isinstance(arguments, dict) else {}


def _scripts(named: Record) -> Iterator[str]:
    for name in _SCRIPT_ARGUMENTS:
        value = named.get(name)
        for script in value if isinstance(value, list) else [value]:
            if isinstance(script, str):
                yield script.encode("utf-8", "replace").decode()


def _script_targets(script: str) -> list[str]:
    patched = [path.strip() for path in re.findall(_PATCHED, script)]
    return patched + [re.sub(r"""["'\\]""", "", word) for word in re.findall(_REDIRECTED, script)]
