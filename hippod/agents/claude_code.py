"""Connect Claude Code, and read its transcripts."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePath

from hippod.agents import json_text
from hippod.agents.agent import END_TIMEOUT, HOOK_TIMEOUT, PROMPT_TIMEOUT, Agent, SettingsPart
from hippod.agents.parts import SERVER_NAME, JsonServer
from hippod.agents.turns import Record, TranscriptParser, blocks, moment, string, table, texts

# Seconds; the `claude` command starts a whole JavaScript runtime.
_COMMAND_TIMEOUT = 30
_ALLOWED = ("permissions", "allow")
_ALL_TOOLS = f"mcp__{SERVER_NAME}"
_RULES = "AGENTS.md"
_READ_INSTEAD = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_IMPORT = f"<!-- Added by `hippod connect` -->\n@{_RULES}\n"
_NOT_TYPED_FLAGS = (
    "isMeta",
    "isSidechain",
    "isCompactSummary",
    "isVisibleInTranscriptOnly",
    "teamName",
)
_HUMAN_ORIGINS = ("human", "user", "cli")
# The result of a refused tool call. It is matched from its start, since the output of a tool may
# quote the same words. Claude Code may add a note of its own after the user's.
_REFUSAL = (
    r"(?s)(?:The user doesn't want to proceed|Permission for this tool use was denied)"
    r".{0,400}?the user said:\s*(.+?)(?:\n\nNote: The user's next message.*)?\Z"
)
# It answers a question form in these words, which are not the user's.
_FORM_REFUSAL = "The user wants to clarify these questions"


def folder_slug(folder: Path) -> str:
    """Return the name under which Claude Code keeps what belongs to a folder."""
    return re.sub(r"[^A-Za-z0-9]", "-", str(folder))


class _ClaudeParser(TranscriptParser):
    """This parser reads a transcript of Claude Code.

    Its notes hold, under `after PARENT`, the line of the message that follows a record; under
    `read UUID`, each message that was read; and `chained`, once any record has named its parent.
    """

    @staticmethod
    def recognises(record: Record) -> bool:
        """Tell whether Claude Code wrote this record."""
        kind = string(record, "type")
        return (
            (kind in ("user", "assistant") and "message" in record)
            or (kind != "" and ("sessionId" in record or "leafUuid" in record))
            or kind in ("attachment", "file-history-snapshot")
        )

    @staticmethod
    def may_call_tools(record: Record) -> bool:
        """Tell whether the record is a message of the agent's."""
        # A `call-started` record has the call too, and can stand before the prompt that led to it.
        return record.get("type") == "assistant"

    def take(self, record: Record) -> None:
        """Take what one record says about the session or its turns."""
        self.identify(string(record, "sessionId"), string(record, "cwd"))
        if _is_generated(record) or PurePath(self.path).parent.name == "subagents":
            return
        kind, content = record.get("type"), table(record, "message").get("content")
        attachment = table(record, "attachment")
        if kind == "user":
            self._take_message(record, content)
        elif kind == "assistant" and not record.get("isApiErrorMessage"):
            self.add_reply(texts(content))
        elif _is_queued_prompt(attachment):
            key = string(attachment, "source_uuid") or string(record, "uuid")
            self._take_prompt({**record, **attachment}, key, texts(attachment.get("prompt")))
        if string(record, "parentUuid"):
            self.conversation.notes["chained"] = ""

    def _take_message(self, record: Record, content: object) -> None:
        key, results = string(record, "uuid"), blocks(content, "tool_result")
        if not results and key and "parentUuid" in record:
            self._notice_rewind(key, string(record, "parentUuid"))
        self._take_prompt(record, key, texts(content))
        for number, result in enumerate(results):
            if words := _words_of_refusal(result):
                self._add(record, f"{key or self._made_up_key(record, 0)}:{number}", [words])

    def _take_prompt(self, record: Record, key: str, parts: list[str]) -> None:
        if parts:
            number = self.count_message()
            self._add(record, key or self._made_up_key(record, number), parts)

    def _add(self, record: Record, key: str, parts: list[str]) -> None:
        self.conversation.scripted = _is_scripted(record)
        self.add_turn(key, parts, moment(record.get("timestamp")))

    def _made_up_key(self, record: Record, number: int) -> str:
        return f"{self.conversation.session or ''}:{string(record, 'timestamp')}:{number}"

    def _notice_rewind(self, key: str, parent: str) -> None:
        """Rewind to an earlier message with the same parent, since this one takes its place."""
        notes = self.conversation.notes
        if f"read {key}" in notes:
            return  # a replay
        if f"after {parent}" in notes and (parent or "chained" in notes):
            self.rewind(int(notes[f"after {parent}"]))
        notes.update({f"read {key}": "", f"after {parent}": str(self.line)})


def _is_queued_prompt(attachment: Record) -> bool:
    """Tell whether an attachment is a prompt that was typed while the agent worked."""
    return (
        attachment.get("type") == "queued_command"
        and attachment.get("commandMode") in (None, "prompt")
        and not _is_generated(attachment)
    )


def _is_generated(record: Record) -> bool:
    """Tell whether Claude Code itself or a sub-agent is behind a record."""
    origin = string(table(record, "origin"), "kind")
    return (
        any(record.get(flag) for flag in _NOT_TYPED_FLAGS)
        or record.get("promptSource") == "system"
        or origin not in ("", *_HUMAN_ORIGINS)
    )


def _is_scripted(record: Record) -> bool:
    """Tell whether a script sent a message. Editors use the SDK too, but name a human origin."""
    by_sdk = record.get("promptSource") == "sdk" or string(record, "entrypoint").startswith("sdk")
    return by_sdk and not string(table(record, "origin"), "kind")


def _words_of_refusal(result: Record) -> str:
    """Return what the user typed when refusing a tool call, if that is what the result holds."""
    if result.get("is_error") is False:
        return ""
    refusal = re.match(_REFUSAL, "\n".join(texts(result.get("content"))))
    return refusal[1] if refusal and not refusal[1].startswith(_FORM_REFUSAL) else ""


class _ClaudeServer(JsonServer):
    """This part is hippod's MCP server in `.claude.json`, which `claude mcp` sets if it can.

    Claude Code rewrites that file as it runs, and could undo an edit made from outside.
    """

    def set_through_agent(self, before: str, after: str) -> bool:
        """Have `claude mcp` make the change, and tell whether it did."""
        if self.argv(before) and not _run_claude("remove"):
            return False
        entry = self.entry(after)
        return not entry or _run_claude("add-json", json.dumps(entry))


class _Permission(SettingsPart):
    """This part is the rule that lets Claude Code call hippod's tools without asking each time."""

    what = "permission"

    def added(self, text: str, command: Sequence[str]) -> str:
        """Return the file's text with the rule in it."""
        return text if self.own_lines(text) else json_text.append(text, _ALLOWED, _ALL_TOOLS)

    def removed(self, text: str) -> str:
        """Return the file's text without the rule."""
        if not self.own_lines(text):
            return text
        place = json_text.get(text, _ALLOWED).index(_ALL_TOOLS)
        return json_text.delete(text, (*_ALLOWED, place))

    def own_lines(self, text: str) -> list[str]:
        """Return the lines that show the rule to the user."""
        rules = json_text.get(text, _ALLOWED)
        return [f"allow: {_ALL_TOOLS}"] if isinstance(rules, list) and _ALL_TOOLS in rules else []


class _RulesImport(SettingsPart):
    """This part is the line in a vault's `CLAUDE.md` that brings in `AGENTS.md`.

    Claude Code reads `AGENTS.md` by itself only if it finds no file of its own there or above.
    """

    what = f"import of {_RULES}"

    def added(self, text: str, command: Sequence[str]) -> str:
        """Return the file's text with the line in it."""
        if re.search(rf"(?<!\S)@(\./)?{_RULES}", text) or not self._are_rules_skipped():
            return text
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        return text + gap + _IMPORT

    def removed(self, text: str) -> str:
        """Return the file's text without the line."""
        return re.sub(rf"(?m)(^\n)?{re.escape(_IMPORT)}", "", text)

    def own_lines(self, text: str) -> list[str]:
        """Return the lines that show the line to the user."""
        return [f"@{_RULES}"] if _IMPORT in text else []

    def _are_rules_skipped(self) -> bool:
        """Tell whether the vault has rules, and a file of Claude Code's own hides them."""
        rules = self.path.with_name(_RULES)
        if not rules.exists() or self.path.resolve() == rules.resolve():
            return False
        found = {folder / name for folder in self.path.parents for name in _READ_INSTEAD}
        return any(map(os.path.exists, found - {CLAUDE_CODE.home() / "CLAUDE.md"}))


def _run_claude(verb: str, *arguments: str) -> bool:
    """Run `claude mcp VERB` on hippod's server, and tell whether that worked."""
    import subprocess  # a hook must not wait for it

    try:
        subprocess.run(
            ["claude", "mcp", verb, "--scope", "user", SERVER_NAME, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_COMMAND_TIMEOUT,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return True


def _other_parts(home: Path) -> list[SettingsPart]:
    """Return the permission and the server, whose file is in the agent's folder only if moved."""
    folder = home if os.environ.get(CLAUDE_CODE.folder_variable) else Path.home()
    # Claude Code waits only for a server that it always loads.
    server = _ClaudeServer(folder / ".claude.json", {"type": "stdio", "alwaysLoad": True})
    return [_Permission(home / "settings.json"), server]


def _memory(repository: Path | None) -> list[str]:
    return [f"projects/{folder_slug(repository) if repository else '-'}/memory/*.md"]


CLAUDE_CODE: Agent = Agent(
    name="claude-code",
    title="Claude Code",
    program="claude",
    folder=".claude",
    folder_variable="CLAUDE_CONFIG_DIR",
    hook_file="settings.json",
    uses_powershell=False,  # it runs them in Git Bash
    hook_events={
        "SessionStart": {"timeout": HOOK_TIMEOUT},
        "UserPromptSubmit": {"timeout": PROMPT_TIMEOUT},
        "Stop": {"timeout": HOOK_TIMEOUT},
        "PreCompact": {"timeout": HOOK_TIMEOUT},
        "SessionEnd": {"timeout": END_TIMEOUT},
    },
    reads_comments=False,
    other_parts=_other_parts,
    vault_parts=lambda vault: [_RulesImport(vault / "CLAUDE.md")],
    advice=["Restart Claude Code; `/hooks` and `/mcp` then list hippod."],
    instructions=["CLAUDE.md", "rules/**/*.md"],
    memory=_memory,
    transcripts=["projects/*/{id}.jsonl"],
    parser=_ClaudeParser,
)
