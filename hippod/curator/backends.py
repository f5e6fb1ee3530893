"""Send a request to a curator: Claude Code, Codex, a server with OpenAI's API, or a command."""

import json
import os
import shutil
import subprocess
import tempfile
import time
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from typing import Any
from urllib import request as http
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit

import msgspec

from hippod.agents import AGENTS
from hippod.base import system
from hippod.base.channel import CURATOR_VARIABLE
from hippod.config.settings import Curator
from hippod.curator.protocol import (
    CuratorError,
    NotSentError,
    Request,
    UnusableAnswerError,
    strict,
)

_MAX_ANSWER_BYTES = 1 << 20
_POLL_SECONDS = 0.2
_COMPLAINT_CHARS = 2_000
_CLAUDE_MODEL = "haiku"
_CODEX_MODEL = "gpt-6-luna"
_CODEX_FEATURES = (
    *("hooks", "shell_tool", "unified_exec", "multi_agent", "sleep_tool", "view_image"),
    *("goals", "apps", "plugins"),
)
# Not every version knows these, and `--disable` refuses a name that it does not know.
_NEWER_CODEX_FEATURES = (
    *("browser_use", "computer_use", "image_generation", "memories", "shell_snapshot"),
    "daemon_auto_start",
)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class FailedError(CuratorError):
    """A curator ended with an error. `complaint` is its own words, which may quote anything."""

    def __init__(self, cause: str, complaint: str) -> None:
        super().__init__(cause, "Check that it is logged in and has quota left.")
        self.complaint = complaint.strip()[-_COMPLAINT_CHARS:]


def ask(name: str, settings: Curator, request: Request) -> str:
    """Return the named curator's answer as text. Raises CuratorError if there is none."""
    backends = {
        "claude-code": _claude_code,
        "codex": _codex,
        "openai": _openai,
        "command": _command,
    }
    return backends[name](settings, request)


def _command(settings: Curator, request: Request) -> str:
    """Ask the user's own program, which gets the whole request on standard input."""
    program, *arguments = settings.command
    return _run([os.path.expanduser(program), *arguments], msgspec.json.encode(request), settings)


def _claude_code(settings: Curator, request: Request) -> str:
    """Ask Claude Code, with no tools, hooks or MCP servers, and without keeping the session."""
    argv = [
        AGENTS["claude-code"].program,
        "-p",
        "--safe-mode",
        "--tools",
        "",
        "--strict-mcp-config",
    ]
    argv += ["--no-session-persistence", "--model", _model("claude-code", settings, _CLAUDE_MODEL)]
    argv += ["--system-prompt", request.instructions, "--output-format", "json"]
    argv += ["--json-schema", json.dumps(request.schema)]
    printed = _run(argv, request.material().encode(), settings)
    try:
        result = json.loads(printed)
        result = result[-1] if isinstance(result, list) else result  # with `verbose` set
        if result.get("is_error"):
            raise FailedError("It reported an error.", str(result.get("result", "")))
        answer = result.get("structured_output")
        return json.dumps(answer) if answer else str(result.get("result"))
    except (ValueError, AttributeError, IndexError):
        raise UnusableAnswerError("It printed no result.") from None


def _codex(settings: Curator, request: Request) -> str:
    """Ask Codex. Two of its tools cannot be taken away, so it runs read-only in an empty folder."""
    argv = [
        AGENTS["codex"].program,
        "exec",
        "--ephemeral",
        "--skip-git-repo-check",
        "-s",
        "read-only",
    ]
    for feature in _CODEX_FEATURES:
        argv += ["--disable", feature]
    own = _codex_settings()
    is_openai = own.get("model_provider", "openai") == "openai"  # another has other models
    if model := _model("codex", settings, _CODEX_MODEL if is_openai else ""):
        argv += ["--model", model]
    with _empty_folder() as folder:
        beside = Path(folder)
        (beside / "schema.json").write_text(json.dumps(strict(request.schema)))
        (beside / "instructions.md").write_text(request.system_prompt(), encoding="utf-8")
        overrides = {
            "model_instructions_file": str(beside / "instructions.md"),
            "model_reasoning_effort": "low",
            "approval_policy": "never",
            "web_search": "disabled",
            "agents.enabled": False,
            "history.persistence": "none",
            "notify": [],
            **{f"features.{name}": False for name in _NEWER_CODEX_FEATURES},
            # Codex refuses to switch off a server that it does not have.
            **{f"mcp_servers.{name}.enabled": False for name in own.get("mcp_servers", ())},
        }
        for key, value in overrides.items():
            argv += ["-c", f"{key}={json.dumps(value, ensure_ascii=False)}"]
        argv += ["--output-schema", str(beside / "schema.json"), "-"]
        return _run(argv, request.material().encode(), settings)


def _codex_settings() -> dict[str, Any]:
    path = AGENTS["codex"].home() / "config.toml"
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError):
        cause = f"{path} cannot be read, so its tools cannot be switched off."
        raise NotSentError(cause, "Correct that file.") from None


def _model(name: str, settings: Curator, cheapest: str) -> str:
    """Return the model for an agent. Of several curators, `model` is meant for the named one."""
    return settings.model if settings.model and settings.named in (name, "off") else cheapest


def _empty_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="hippod-curator-", ignore_cleanup_errors=True)


def _run(argv: Sequence[str], given: bytes, settings: Curator) -> str:
    """Run a program in an empty folder and return what it printed. Nothing of it keeps running."""
    program = shutil.which(argv[0])
    if program is None:
        cause = f"The program `{argv[0]}` was not found."
        raise NotSentError(cause, "Install it, and run `hippod curate` in a shell that finds it.")
    # Nameless files rather than pipes, which block if the program leaves one open or unread.
    with (
        _empty_folder() as folder,
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as stdout,
        tempfile.TemporaryFile() as stderr,
    ):
        stdin.write(given)
        stdin.seek(0)
        start = system.started_apart(
            [os.path.abspath(program), *argv[1:]],
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            cwd=Path(folder),
            env=os.environ | {CURATOR_VARIABLE: "1", "PWD": folder},
        )
        with ExitStack() as running:
            try:
                child = running.enter_context(start)
            except (OSError, ValueError) as error:
                cause = f"`{argv[0]}` cannot be started: {error}."
                raise NotSentError(cause, "Check it.") from None
            _wait(child, settings.timeout_seconds, stdout.fileno(), stderr.fileno())
        stdout.seek(0)
        stderr.seek(0)
        printed = stdout.read(_MAX_ANSWER_BYTES).decode("utf-8", "replace")
        if child.returncode:
            complaint = stderr.read(_MAX_ANSWER_BYTES).decode("utf-8", "replace").strip()
            cause = f"It ended with status {child.returncode}."
            raise FailedError(cause, _reported_error(printed) or complaint)
        return printed


def _reported_error(printed: str) -> str:
    """Return the message with which Claude Code explains a failure on standard output."""
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        return str(json.loads(printed)["result"])
    return ""


def _wait(child: subprocess.Popen[bytes], seconds: float, *outputs: int) -> None:
    deadline = time.monotonic() + seconds
    while child.returncode is None:
        if time.monotonic() > deadline:
            raise _timed_out(seconds)
        with suppress(subprocess.TimeoutExpired):
            child.wait(_POLL_SECONDS)
        if any(os.fstat(output).st_size > _MAX_ANSWER_BYTES for output in outputs):
            raise _too_long()


def _timed_out(seconds: float) -> CuratorError:
    cause = f"It timed out after {seconds:g} seconds, and was ended."
    return CuratorError(cause, "If it is only slow, raise `curator.timeout_seconds`.")


def _too_long() -> CuratorError:
    return UnusableAnswerError("Its answer is longer than 1 MB.")


class _NoRedirects(http.HTTPRedirectHandler):
    """This keeps the request and the key from going anywhere but to the configured address."""

    def redirect_request(self, *_arguments: object, **_keywords: object) -> None:
        """Refuse every redirection."""


def _openai(settings: Curator, request: Request) -> str:
    """Ask a server with OpenAI's API. One on this computer is never reached through a proxy."""
    address = urlsplit(settings.url.rstrip("/").removesuffix("/chat/completions"))
    url = address._replace(path=f"{address.path or '/v1'}/chat/completions").geturl()
    schema = {"name": "operations", "strict": True, "schema": strict(request.schema)}
    body: dict[str, object] = {"model": settings.model} if settings.model else {}
    body["response_format"] = {"type": "json_schema", "json_schema": schema}
    body["messages"] = [
        {"role": "system", "content": request.system_prompt()},
        {"role": "user", "content": request.material()},
    ]
    headers = {"Content-Type": "application/json", **_authorization(settings)}
    proxies = http.ProxyHandler({} if address.hostname in _LOOPBACK else None)
    deadline = time.monotonic() + settings.timeout_seconds
    try:
        post = http.Request(url, msgspec.json.encode(body), headers)
        opener = http.build_opener(proxies, _NoRedirects)
        with opener.open(post, timeout=settings.timeout_seconds) as response:
            return _content(_body(response, deadline))
    except HTTPError as error:
        remedy = "Check `curator.url`, `curator.model`, the key and its quota."
        raise CuratorError(f"The server answered with status {error.code}.", remedy) from None
    except TimeoutError:
        raise _timed_out(settings.timeout_seconds) from None
    except URLError as error:
        cause = f"{address.netloc} cannot be reached: {error.reason}."
        raise NotSentError(cause, "Start the server, or correct `curator.url`.") from None
    except (OSError, HTTPException, ValueError):
        raise CuratorError("The connection to the server failed.", "Check the server.") from None


def _authorization(settings: Curator) -> Mapping[str, str]:
    key = os.environ.get(settings.key_variable, "").strip()
    if settings.key_file:
        try:
            key = Path(settings.key_file).expanduser().read_text(encoding="utf-8-sig").strip()
        except (OSError, UnicodeError):
            cause = "The file that `curator.key_file` names cannot be read."
            raise NotSentError(cause, "Check its path and its permissions.") from None
    return {"Authorization": f"Bearer {key}"} if key else {}


def _body(response: HTTPResponse, deadline: float) -> str:
    body = b""
    while chunk := response.read1(_MAX_ANSWER_BYTES):
        body += chunk
        if len(body) > _MAX_ANSWER_BYTES:
            raise _too_long()
        if time.monotonic() > deadline:
            raise TimeoutError
    return body.decode("utf-8", "replace")


def _content(body: str) -> str:
    """Return the model's message from a completion. Some servers stream it unasked."""
    try:
        if body.lstrip().startswith("{"):
            return str(json.loads(body)["choices"][0]["message"]["content"])
        pieces = []
        for line in body.split("\n"):
            if line.startswith("data:") and "{" in line:
                for choice in json.loads(line.removeprefix("data:"))["choices"]:
                    pieces.append(choice["delta"].get("content") or "")
        return "".join(pieces)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise UnusableAnswerError("The server's answer is not a chat completion.") from None
