"""The MCP server learns who calls it and from which folder, wherever it was started."""

import asyncio
import json
import os
import subprocess

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation, ListRootsResult, Root

from tests.importing.stores import claude_memory
from tests.repositories import repository

WORK, PERSONAL, PROJECT = "shorter answers", "peanuts", "SQLite"


@pytest.fixture
def shop(vault, home):
    findings = ["The user is allergic to peanuts.", "The user wants shorter answers."]
    vault.save("cart", project="shop", decisions="[decision] Use SQLite", findings=findings)
    return repository(home / "my cöde/shop", "git@example.com:acme/shop.git")


def answers(vault, cwd, name, *calls, roots=None, mode="legacy", **env):
    """Return the text of each call's answer, through the SDK's client."""
    program, *arguments = vault.command("--today", vault.today, "mcp")
    server = StdioServerParameters(command=program, args=arguments, env=os.environ | env, cwd=cwd)

    async def list_roots(context):
        return ListRootsResult(roots=[Root(uri=folder.as_uri()) for folder in roots])

    async def conversation():
        info = Implementation(name=name, version="1")
        offer = {} if roots is None else {"list_roots_callback": list_roots}
        async with Client(server, mode=mode, client_info=info, **offer) as client:
            return [(await client.call_tool(*call)).content[0].text for call in calls]

    return asyncio.run(conversation())


def known(text):
    return {words for words in (WORK, PERSONAL, PROJECT) if words in text}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_editors_roots_name_the_project(vault, home, shop, mode):
    rule = {"text": "Prices are integer cents", "kind": "convention", "confirmed": True}
    calls = [("remember", rule), ("brief", {}), ("recall", {"query": "allergic"})]
    texts = answers(vault, home, "some editor", *calls, roots=[home, shop], mode=mode)
    assert known(" ".join(texts)) == {WORK, PROJECT}
    assert vault.entry("integer cents")["project"] == "shop"


def test_cursors_variable_names_the_project(vault, home, shop):
    folders = {"WORKSPACE_FOLDER_PATHS": f"{shop},{home / 'client'}"}
    [brief] = answers(vault, home, "cursor-vscode", ("brief", {}), **folders)
    assert known(brief) == {WORK, PROJECT}
    vault.json("off", home / "client")
    assert "off for this folder" in answers(vault, home, "cursor", ("brief", {}), **folders)[0]


@pytest.mark.parametrize("name", ["cursor-vscode", "dsh-mcp-client", "Visual Studio Code"])
def test_an_agent_in_an_unknown_folder_gets_only_what_holds_everywhere(vault, home, shop, name):
    calls = [("recall", {"query": "allergic"}), ("brief", {}), ("brief", {"folder": str(shop)})]
    calls += [("recall", {"query": "SQLite"}), ("brief", {"folder": str(home)})]
    hits, unknown, *named = answers(vault, home, name, *calls)
    assert known(hits + unknown) == {WORK} and "working folder" in unknown
    assert all(PROJECT in text and PERSONAL not in text for text in named)


def test_chat_apps_and_agents_in_the_home_folder_get_personal_facts(vault, home, shop):
    for cwd, name, roots, arguments in [
        ("/", "claude-ai", None, {}),
        (home, "some chat app", [], {}),
        (home, "codex-mcp-client", None, {}),
        (home, "claude-code", [home], {}),
        (home, "cursor-vscode", None, {"folder": "~"}),
    ]:
        [brief] = answers(vault, cwd, name, ("brief", arguments), roots=roots)
        assert known(brief) == {WORK, PERSONAL}, name


def test_roots_may_come_late_and_may_change(vault, home, shop):
    command = vault.command("--today", vault.today, "mcp")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=home, text=True, **pipes) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        def receive():
            return json.loads(server.stdout.readline())

        brief = {"id": 2, "method": "tools/call", "params": {"name": "brief"}}
        send(id=1, method="initialize", params={"capabilities": {"roots": {}}})
        send(**brief)
        send(id=3, method="ping")
        _, request, unanswered, ping = (receive() for _ in range(4))
        assert known(str(unanswered)) == {WORK} and ping["id"] == 3
        send(id=request["id"], result={"roots": [{"uri": shop.as_uri()}, {"uri": 7}]})
        send(**brief)
        assert known(str(receive())) == {WORK, PROJECT}
        send(method="notifications/roots/list_changed")
        send(**brief)
        send(id=receive()["id"], result={"roots": [{"uri": home.as_uri()}]})
        assert known(str(receive())) == {WORK, PERSONAL}


def test_an_agent_is_not_given_what_it_loads_by_itself(vault, home, shop):
    claude_memory(home, shop, "db", "project", "The staging database runs on port 5544.")
    vault.json("import", "--yes")
    calls = [("brief", {}), ("recall", {"query": "staging database"})]
    assert not any("5544" in text for text in answers(vault, shop, "claude-code", *calls))
    assert all("5544" in text for text in answers(vault, shop, "codex-mcp-client", *calls))


def test_naming_another_repository_does_not_lift_off(vault, home, shop):
    other = repository(home / "blog", "git@example.com:acme/blog.git")
    vault.json("off", shop)
    calls = [("brief", {"folder": str(other)}), ("remember", {"text": "Carts expire daily"})]
    texts = answers(vault, home, "some editor", *calls, roots=[shop])
    assert all("off for this folder" in text for text in texts)


def test_naming_a_vault_under_git_gives_personal_facts_only_where_it_is_open(vault, home, shop):
    repository(vault.root, "git@example.com:me/notes.git")
    calls = [("brief", {"folder": str(vault.root)}), ("recall", {"query": "allergic"})]
    assert PERSONAL not in " ".join(answers(vault, home, "some editor", *calls, roots=[shop]))
    assert PERSONAL in answers(vault, home, "some editor", *calls, roots=[shop, vault.root])[0]
