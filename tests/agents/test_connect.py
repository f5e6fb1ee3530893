import json
import os
import shlex
import sys
import tomllib

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from hippod.agents import AGENTS, json_text
from hippod.agents import connect as connecting
from hippod.agents.connect import advice, installed_commands
from hippod.base.errors import FileError, HippodError

COMMAND = ["/opt/my tools/hippod", "--vault", '/Größe/it\'s "$HOME" \\ 记忆 #1: 😀']
OTHER_HOOKS = {"Stop": [{"hooks": [{"type": "command", "command": "other hook claude-code"}]}]}
TOML = """\
model = "x"  # KEEP

[mcp_servers.other]
command = "other"
env = { KEY = "KEEP" }

# about the profile
[profiles.fast]
model = "y"
"""
YAML = """\
# KEEP
- insert:
    - id: other
      config:
        key: !!js process.env.KEEP  # why
"""
EXISTING = [
    *(
        ("claude-code", ".claude/settings.json", text)
        for text in (
            "",
            "{}",
            '{"env":{"KEY":"KEEP"}}',
            '{\n  "hooks": {},\n  "model": "KEEP"\n}\n',
            '{"hooks": {"Stop": []}, "n": 1.50, "s": "\\u00e4"}',
            json.dumps({"hooks": OTHER_HOOKS, "env": {"KEY": "KEEP"}}, indent="\t"),
            "\ufeff" + json.dumps({"hooks": OTHER_HOOKS}, indent=4).replace("\n", "\r\n"),
        )
    ),
    ("claude-code", ".claude.json", '{\n  "mcpServers": {\n    "a": {"command": "KEEP"}\n  }\n}'),
    ("cursor", ".cursor/mcp.json", '{\n  "mcpServers": {\n  }\n}\n'),
    *(
        (agent, name, text)
        for agent, name in (("cursor", ".cursor/mcp.json"), ("gemini", ".gemini/settings.json"))
        for text in (
            "// KEEP\n",
            "/* KEEP */ {} // KEEP",
            "{\n  // KEEP\n}\n",
            '{"url": "http://KEEP/*"} ',
            '{"a": 1 // KEEP\n}',
            '{\n  // KEEP "x", {\n  "a": 1, /* KEEP */\n  "b": 2 // KEEP\n  // KEEP\n}\n',
            '{\n  "mcpServers": {\n    // "old": {"command": "KEEP"}\n  }\n}\n',
        )
    ),
    ("claude-code", ".claude/settings.json", '{"permissions": {"allow": ["KEEP"], "deny": []}}'),
    ("cursor", ".cursor/hooks.json", '{"version": 1}'),
    ("cursor", ".cursor/hooks.json", '{"version": 1, "hooks": {}}'),
    ("cursor", ".cursor/hooks.json", '{"hooks": {"stop": [{"command": "KEEP"}]}}'),
    *(
        ("codex", ".codex/config.toml", text)
        for text in (
            "",
            TOML,
            TOML.rstrip(),
            TOML + "\n\n# last\n",
            TOML.replace("\n", "\r\n"),
            'mcp_servers = { other = { command = "KEEP" } }\n',
            'mcp_servers.other.command = "KEEP"\n',
        )
    ),
    *(
        ("dsh", ".dsh/cordis.patch.yml", text)
        for text in (
            YAML,
            YAML.rstrip(),
            "[]",
            "# KEEP\n[]\n",
            "# KEEP\n",
            "---\n  - id: KEEP\n...\n",
        )
    ),
]


def connect(agent, command, remove=False, dry_run=False):
    return connecting.connect(AGENTS[agent], None if remove else command, dry_run=dry_run)


def write(home, name, text):
    path = home / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def files(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


@pytest.mark.parametrize("agent", AGENTS)
def test_connecting_is_idempotent_and_removal_leaves_no_file(agent_home, agent):
    planned = connect(agent, COMMAND, dry_run=True)
    assert list(agent_home.iterdir()) == []
    assert connect(agent, COMMAND) == planned
    assert {"add hooks", "add MCP server", "add skill"} <= {change.what for change in planned}
    assert connect(agent, COMMAND) == []
    assert list(installed_commands()) == [agent]
    assert len(connect(agent, COMMAND, remove=True)) == len(planned)
    assert files(agent_home) == {}
    assert connect(agent, COMMAND, remove=True) == []


@pytest.mark.parametrize(("agent", "name", "text"), EXISTING)
def test_removal_restores_every_byte_and_diffs_show_nothing_foreign(agent_home, agent, name, text):
    path = write(agent_home, name, text)
    changes = connect(agent, ["/old/hippod"]) + connect(agent, COMMAND)
    assert "/old/hippod" not in path.read_text(encoding="utf-8")
    assert path.read_bytes().count(b"KEEP") == text.count("KEEP")
    assert connect(agent, COMMAND) == []
    changes += connect(agent, COMMAND, remove=True)
    assert files(agent_home) == {path: text.encode()}
    assert not any("KEEP" in change.diff for change in changes)


def test_any_path_survives_in_every_format(agent_home):
    for agent in AGENTS:
        connect(agent, COMMAND)
    text = {
        path.relative_to(agent_home).as_posix(): data for path, data in files(agent_home).items()
    }
    for server in (
        json.loads(text[".claude.json"])["mcpServers"]["hippod"],
        json.loads(text[".cursor/mcp.json"])["mcpServers"]["hippod"],
        tomllib.loads(text[".codex/config.toml"].decode())["mcp_servers"]["hippod"],
        yaml.safe_load(text[".dsh/cordis.patch.yml"])[0]["insert"][0]["config"],
    ):
        assert [server["command"], *server["args"]] == [*COMMAND, "mcp"]
    [group] = json.loads(text[".claude/settings.json"])["hooks"]["SessionStart"]
    assert shlex.split(group["hooks"][0]["command"]) == [*COMMAND, "hook", "claude-code"]
    assert json.loads(text[".cursor/hooks.json"])["version"] == 1


@pytest.mark.parametrize(
    ("agent", "name", "before", "later"),
    [
        ("codex", ".codex/config.toml", TOML, "\n# about trust\n[projects.a]\ntrusted = true\n"),
        ("dsh", ".dsh/cordis.patch.yml", YAML, "# about b\n- id: b\n"),
    ],
)
def test_what_was_added_since_survives_removal(agent_home, agent, name, before, later):
    path = write(agent_home, name, before)
    connect(agent, COMMAND)
    path.write_bytes(path.read_bytes() + later.encode())
    connect(agent, COMMAND, remove=True)
    assert path.read_text() == before + later


def test_a_hand_written_hook_is_updated_among_its_neighbours(agent_home):
    group = {"hooks": [{"command": "hippod hook codex"}, {"command": "other"}]}
    path = write(agent_home, ".codex/hooks.json", json.dumps({"hooks": {"Stop": [group]}}))
    connect("codex", ["/new/hippod"])
    assert path.read_text().count("hook codex") == path.read_text().count("/new/hippod") == 5
    connect("codex", [], remove=True)
    [group] = json.loads(path.read_text())["hooks"]["Stop"]
    assert [handler["command"] for handler in group["hooks"]] == ["exit 0", "other"]


def test_later_hooks_keep_the_place_by_which_codex_trusts_them(agent_home):
    connect("codex", COMMAND)
    path = agent_home / ".codex/hooks.json"
    path.write_text(json_text.append(path.read_text(), ("hooks", "Stop"), OTHER_HOOKS["Stop"][0]))
    for _ in range(2):
        connect("codex", COMMAND)
        connect("codex", COMMAND, remove=True)
        assert json.loads(path.read_text())["hooks"] == {
            "Stop": [{"hooks": []}, *OTHER_HOOKS["Stop"]]
        }


def test_what_the_first_release_wrote_is_recognised_and_removed(agent_home):
    def hooks(agent):
        handler = {"type": "command", "command": f"/old/hippod --vault /v hook {agent}"}
        return json.dumps({"hooks": {"Stop": [{"hooks": [handler | {"timeout": 10}]}]}})

    launch = {"command": "/old/hippod", "args": ["--vault", "/v", "mcp"]}
    bridge = {"id": "hippod-hooks", "disabled": True, "config": {"configPath": "/hooks.json"}}
    flat = {"stop": [{"command": "/old/hippod --vault /v hook cursor", "timeout": 10}]}
    skill = "<!-- Installed by `hippod connect`, which also updates and removes it. -->"
    written = {
        ".claude/settings.json": hooks("claude-code"),
        ".claude.json": json.dumps({"mcpServers": {"hippod": launch}}),
        ".claude/skills/hippod/SKILL.md": skill,
        ".codex/hooks.json": hooks("codex"),
        ".codex/config.toml": '[mcp_servers.hippod]\ncommand = "/old/hippod"\nargs = ["mcp"]\n',
        ".agents/skills/hippod/SKILL.md": skill,
        ".cursor/hooks.json": json.dumps({"version": 1, "hooks": flat}),
        ".cursor/mcp.json": json.dumps({"mcpServers": {"hippod": launch}}),
        ".dsh/hippod-hooks.json": hooks("dsh"),
        ".dsh/cordis.patch.yml": yaml.safe_dump(
            [{"insert": [{"id": "hippod", "config": launch}]}, {"insert": [bridge]}]
        ),
    }
    for name, text in written.items():
        write(agent_home, name, text)
    assert list(installed_commands()) == ["claude-code", "codex", "cursor", "dsh"]
    for agent in installed_commands():
        connect(agent, [], remove=True)
    assert files(agent_home) == {}


def test_an_entry_of_the_first_release_gains_what_makes_the_agent_wait(agent_home):
    old = {"mcpServers": {"hippod": {"command": "hippod", "args": ["mcp"]}}}
    claude = write(agent_home, ".claude.json", json.dumps(old))
    old = '[mcp_servers.hippod]\ncommand = "hippod"\nargs = ["mcp"]\nrequired = false\n'
    codex = write(agent_home, ".codex/config.toml", old)
    assert "update MCP server" in [change.what for change in connect("claude-code", ["hippod"])]
    assert json.loads(claude.read_text())["mcpServers"]["hippod"]["alwaysLoad"] is True
    connect("codex", ["hippod"])
    assert codex.read_text() == old + 'default_tools_approval_mode = "approve"\n'


@pytest.mark.parametrize("own", ["Notes/CLAUDE.md", "Notes/CLAUDE.local.md", "CLAUDE.md"])
def test_claude_code_is_led_to_the_rules_that_it_would_skip(agent_home, own):
    vault = write(agent_home, "Notes/AGENTS.md", "Rules").parent
    write(agent_home, ".claude/CLAUDE.md", "The user-level file hides nothing.")
    command = ["hippod", "--vault", str(vault)]
    connect("claude-code", command)
    assert not (vault / "CLAUDE.md").exists()
    write(agent_home, own, "Mine")
    before = files(vault)
    assert [change.what for change in connect("claude-code", command)] == [
        "add import of AGENTS.md"
    ]
    assert "@AGENTS.md" in (vault / "CLAUDE.md").read_text().splitlines()
    assert connect("claude-code", command) == []
    connect("claude-code", command, remove=True)
    assert files(vault) == before


def test_the_printed_settings_start_a_server_on_the_vault(agent_home, vault):
    server = json.loads(vault.run("connect", "--print").out)["mcpServers"]["hippod"]
    assert server["args"][-3:] == ["--vault", str(vault.root), "mcp"]
    assert installed_commands() == {}
    assert vault.run("connect").code == 2


def test_an_update_keeps_the_environment_of_the_server_and_does_not_show_it(agent_home):
    old = '[mcp_servers.hippod]\ncommand = "hippod"\n\n[mcp_servers.hippod.env]\nKEY = "KEEP"\n'
    path = write(agent_home, ".codex/config.toml", old)
    assert not any("KEEP" in change.diff for change in connect("codex", COMMAND))
    assert tomllib.loads(path.read_text("utf-8"))["mcp_servers"]["hippod"]["env"] == {"KEY": "KEEP"}


def test_a_row_is_taken_out_of_a_shared_patch(agent_home):
    ours = "    - id: hippod\n      config: {command: hippod, args: [mcp]}\n"
    path = write(agent_home, ".dsh/cordis.patch.yml", YAML + ours)
    connect("dsh", COMMAND, remove=True)
    assert path.read_text() == YAML


def test_the_hook_bridge_that_the_first_release_left_off_is_turned_on(agent_home):
    connect("dsh", COMMAND)
    path = agent_home / ".dsh/cordis.patch.yml"
    row = "  - id: hippod-hooks\n"
    path.write_text(path.read_text().replace(row, f"{row}    disabled: true\n"))
    assert [change.what for change in connect("dsh", COMMAND)] == ["update hook bridge"]
    assert "disabled" not in path.read_text()


@pytest.mark.parametrize(
    ("agent", "name", "text"),
    [
        ("claude-code", ".claude.json", '{"key": "KEEP",}'),
        ("claude-code", ".claude/settings.json", '{"hooks": []}'),
        ("claude-code", ".claude/settings.json", '{"hooks": {"Stop": "KEEP"}}'),
        ("cursor", ".cursor/mcp.json", "[]"),
        ("cursor", ".cursor/mcp.json", "null"),
        ("cursor", ".cursor/mcp.json", '{"mcpServers": 3}'),
        pytest.param("cursor", ".cursor/mcp.json", "[" * 100_000, id="deep"),
        ("codex", ".codex/config.toml", "key = KEEP"),
        ("codex", ".codex/config.toml", "mcp_servers = 1"),
        ("dsh", ".dsh/cordis.patch.yml", "- key: [KEEP"),
        ("dsh", ".dsh/cordis.patch.yml", "key: KEEP"),
        ("dsh", ".dsh/cordis.patch.yml", "[{id: KEEP}]"),
    ],
)
def test_one_bad_file_stops_every_change_and_is_not_quoted(agent_home, agent, name, text):
    path = write(agent_home, name, text)
    with pytest.raises(FileError, match=path.name) as refusal:
        connect(agent, COMMAND)
    assert "KEEP" not in str(refusal.value)
    assert files(agent_home) == {path: text.encode()}
    assert list(installed_commands()) == []


def test_a_path_with_a_line_break_is_refused(agent_home):
    with pytest.raises(HippodError):
        connect("codex", ["/a\nb/hippod"])


def test_symlink_and_mode_are_kept(agent_home):
    target = write(agent_home, "dotfiles/claude.json", "{}")
    target.chmod(0o640)
    (agent_home / ".claude.json").symlink_to(target)
    connect("claude-code", COMMAND)
    assert "hippod" in json.loads(target.read_bytes())["mcpServers"]
    assert target.stat().st_mode & 0o777 == 0o640
    assert (agent_home / ".claude.json").is_symlink()


@pytest.mark.parametrize(
    ("agent", "variable", "name"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("codex", "CODEX_HOME", "config.toml"),
        ("dsh", "DSH_HOME", "cordis.patch.yml"),
    ],
)
def test_a_moved_folder_is_honoured(agent_home, monkeypatch, agent, variable, name):
    monkeypatch.setenv(variable, str(agent_home / "moved"))
    connect(agent, COMMAND)
    assert (agent_home / "moved" / name).exists()
    assert set(os.listdir(agent_home)) <= {"moved", ".agents"}


def test_a_shared_skill_stays_for_the_other_agent(agent_home):
    skill = agent_home / ".agents/skills/hippod/SKILL.md"
    connect("codex", COMMAND)
    connect("dsh", COMMAND)
    connect("codex", COMMAND, remove=True)
    assert yaml.safe_load(skill.read_text("utf-8").split("---\n")[1])["name"] == "hippod"
    connect("dsh", COMMAND, remove=True)
    assert not skill.parent.exists()


def test_a_foreign_skill_is_left_alone(agent_home):
    skill = write(agent_home, ".cursor/skills/hippod/SKILL.md", "My own notes on hippod")
    connect("cursor", COMMAND)
    connect("cursor", COMMAND, remove=True)
    assert skill.read_text() == "My own notes on hippod"
    assert str(skill) in advice(AGENTS["cursor"])[-1]


def test_the_user_is_told_that_claude_code_ignores_a_file_with_comments(agent_home):
    path = write(agent_home, ".claude/settings.json", "{} // KEEP")
    connect("claude-code", COMMAND)
    assert "KEEP" in path.read_text("utf-8")
    assert "comments" in advice(AGENTS["claude-code"])[-1]


def test_a_vanished_executable_is_stale(agent_home, vault):
    connect("codex", [sys.executable, "-m", "hippod"])
    connect("cursor", COMMAND)
    [check] = [c for c in vault.json("doctor", code=1)["checks"] if c["result"] == "failed"]
    assert check["message"] == "cursor calls a hippod that is no longer there."


@pytest.mark.parametrize("status", [0, 1])
def test_claude_registers_its_own_server_unless_it_fails(agent_home, tmp_path, status):
    script = f'#!/bin/sh\nprintf "%s\\n" "$@" >> "$HOME/calls"\nexit {status}\n'
    write(tmp_path, "bin/claude", script).chmod(0o755)
    connect("claude-code", COMMAND, dry_run=True)
    connect("claude-code", COMMAND)
    *words, entry = (agent_home / "calls").read_text("utf-8").splitlines()
    assert words == ["mcp", "add-json", "--scope", "user", "hippod"]
    assert json.loads(entry)["args"] == [*COMMAND[1:], "mcp"]
    assert (agent_home / ".claude.json").exists() == bool(status)


JSON = st.recursive(
    st.integers() | st.text('a"\\,:{}[] ä', max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('k",'), inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.dictionaries(st.text('k",'), JSON, min_size=1), JSON, st.sampled_from([None, 0, 2, "\t"]))
def test_a_json_insertion_is_undone_byte_for_byte(document, value, indent):
    text = json.dumps(document, indent=indent)
    edited = json_text.append(text, ("new", "list"), value)
    assert json.loads(edited) == {**document, "new": {"list": [value]}}
    assert json_text.delete(edited, ("new", "list", 0)) == text


@pytest.mark.parametrize("is_from_first_release", [False, True])
def test_what_a_file_had_before_is_stored_with_a_version(agent_home, is_from_first_release):
    file, before = agent_home / ".cursor/mcp.json", '{"mcpServers": {}}'
    file.parent.mkdir()
    file.write_text(before)
    connecting.connect(AGENTS["cursor"], COMMAND)
    [note] = agent_home.rglob("hippod/connect/*.json")
    stored = json.loads(note.read_text())
    assert stored["version"] == 1
    if is_from_first_release:
        note.write_text(json.dumps(stored["data"]))
    connecting.connect(AGENTS["cursor"], None)
    assert file.read_text() == before
