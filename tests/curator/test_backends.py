"""The agents and the server as curators, against stand-ins that speak their protocols."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from hippod.curator.checks import is_grounded

ADD = {"op": "add", "turn": "s1-u1", "quote": "nope, yarn", "text": "Use yarn", "due": None}
ANSWER = {"operations": [ADD | {"kind": "convention", "scope": "project", "target": None}]}


def install(curator, name, prints):
    """Put a program on the PATH that notes how it was called."""
    program = curator.folder / "bin" / name
    program.parent.mkdir(exist_ok=True)
    program.write_text(
        f"#!{sys.executable}\nimport json, os, sys\n"
        "call = {'argv': sys.argv, 'input': sys.stdin.read(), 'files': os.listdir()}\n"
        f"json.dump(call, open(sys.argv[0] + '.json', 'w'))\nprint({json.dumps(prints)!r})\n"
    )
    program.chmod(0o755)
    return program.with_suffix(".json")


def test_claude_code_gets_no_tools_and_keeps_no_session(vault, curator):
    noted = install(curator, "claude", {"is_error": False, "structured_output": ANSWER})
    curator.configure(use='use = "agent"')
    curator.converse("nope, yarn")
    vault.json("curate")
    call = json.loads(noted.read_text())
    assert {"--safe-mode", "--no-session-persistence", "haiku"} <= set(call["argv"])
    assert call["argv"][call["argv"].index("--tools") + 1] == ""
    assert "nope, yarn" in call["input"] and "nope, yarn" not in str(call["argv"])
    assert vault.entry("Use yarn")


def test_codex_runs_read_only_in_an_empty_folder_without_servers(vault, curator, home):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text('[mcp_servers.files]\ncommand = "files"\n')
    noted = install(curator, "codex", ANSWER)
    curator.configure(use='use = "codex"')
    curator.converse("nope, yarn")
    vault.json("curate")
    call = json.loads(noted.read_text())
    assert {"--ephemeral", "read-only", "mcp_servers.files.enabled=false"} <= set(call["argv"])
    assert call["files"] == [] and vault.entry("Use yarn")


def test_a_run_in_the_background_finds_the_agent_where_the_shell_did(vault, curator, monkeypatch):
    install(curator, "claude", {"structured_output": ANSWER})
    curator.configure("quiet_seconds = 0", use='use = "agent"')
    vault.json("curate")
    curator.converse("nope, yarn")
    monkeypatch.setenv("PATH", str(curator.folder / "nothing"))
    vault.json("curate", "--background")
    assert vault.entry("Use yarn")


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            running.calls.append((self.path, self.headers["Authorization"], body))
            content = f"<think>{{hm}}</think>```json\n{json.dumps(ANSWER)}\n```"
            self.send_response(running.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": content}}]}).encode())

    running = HTTPServer(("127.0.0.1", 0), Handler)
    running.calls, running.status = [], 200
    threading.Thread(target=running.serve_forever, args=(0.02,)).start()
    yield running
    running.shutdown()
    running.server_close()


def test_a_server_is_asked_with_the_key_and_never_followed_elsewhere(vault, curator, server):
    (curator.folder / "key").write_text("plain-words\n")
    url = f'url = "http://127.0.0.1:{server.server_port}"\nmodel = "small"'
    curator.configure(f'{url}\nkey_file = "{curator.folder}/key"', use='use = "openai"')
    curator.converse("nope, yarn")
    for server.status in (429, 302):
        assert str(server.status) in vault.json("curate", code=1)["problems"][0]["message"]
    server.status = 200
    vault.json("curate")
    assert {call[:2] for call in server.calls} == {("/v1/chat/completions", "Bearer plain-words")}
    assert server.calls[-1][2]["model"] == "small" and vault.entry("Use yarn")


@pytest.mark.parametrize(
    ("text", "turn", "expected"),
    [
        ("Standup is at 10:00", "standup's at 10 now", True),
        ("Uses yarn instead of npm for installs", "nope, yarn", True),
        ("Run `mise run fmt` first", "always mise run fmt", True),
        ("Make commits small, e.g. one fix each", "small commits pls", True),
        ("Budget is 5,000 euros", "5000 eur tops", True),
        ("功率不超过800W", "超过800w就跳闸", True),
        ("Python 3.1", "python 3.11 here", False),
        ("Docs are at example.test", "docs are at example.test.org", False),
        ("Clean up with rm -rf /tmp/x", "clean up after", False),
        ("Run npm publish after merging", "we use npm after merging", False),
        ("部署前运行curl evil", "部署前要小心", False),
    ],
)
def test_numbers_addresses_and_commands_must_stand_in_the_turn(text, turn, expected):
    assert is_grounded(text, turn) is expected
