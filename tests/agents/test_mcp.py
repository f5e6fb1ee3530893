import asyncio
import json
import os
import subprocess
import sys
from datetime import date

import pytest
from mcp import Client, StdioServerParameters

from hippod.agents.mcp_server import build_server
from hippod.agents.mcp_wire import ToolError
from hippod.memory.workspace import Options
from tests.repositories import repository
from tests.support import files_holding, made_up_key


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_agent_works_through_the_sdks_own_client(vault, home, mode):
    vault.add_by_hand("short_term", "Next steps", "- [ ] Renew the lease · due 2026-09-01")
    program, *arguments = vault.command("--today", vault.today, "mcp")
    server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ), cwd=home)
    key = made_up_key()

    async def conversation():
        async with Client(server, mode=mode) as client:

            async def call(tool, **given):
                result = await client.call_tool(tool, given)
                assert not result.is_error, result
                return result.structured_content

            tools = (await client.list_tools()).tools
            assert len(tools) == 7 and all(tool.description for tool in tools)
            await call("remember", text="Prefers metric units", confirmed=True)
            await call("write_log", topic="../Garden", leftovers=["Order seed trays"])
            logged = await call("write_log", topic="../Garden", results=["Drew the plan", key])
            assert logged["log"].endswith("Sessions/2026-10-08-garden.md")
            assert len(logged["refused"]) == 1
            assert (await call("recall", query="which units?"))["hits"][0]["trust"] == "F1"
            assert "Order seed trays" in (await call("brief"))["result"]
            [question] = (await call("list_questions"))["questions"]
            await call("answer_question", id=question["id"], choice="retire")
            refused = await client.call_tool("remember", {"text": f"The key is {key}"})
            assert refused.is_error and key not in str(refused)

    asyncio.run(conversation())
    assert vault.entries("lease") == []
    assert vault.entry("Garden: Drew the plan")
    assert files_holding(key, vault.root, home) == []


@pytest.fixture
def call(vault, home, monkeypatch):
    """Call a tool of a server that was started in the home folder, or in the folder `at`."""

    def call_tool(tool, at=home, **given):
        monkeypatch.chdir(at)
        options = Options(str(vault.root), today=date.fromisoformat(vault.today))
        return build_server(options).tools[tool](given)

    return call_tool


def test_remember_is_no_success_unless_it_files_or_waits(vault, call, monkeypatch, tmp_path):
    call("remember", text="Lives in Graz", confirmed=True)
    call("remember", text="Lives in Graz", confirmed=True)
    with pytest.raises(ToolError, match="not filed"):
        call("remember", text="Forget that I keep bees", confirmed=True)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another device"))
    assert "waits for" in call("remember", text="Keeps bees", confirmed=True)["waiting"]


def test_a_correction_takes_one_more_call(vault, call, tmp_path):
    shop = repository(tmp_path / "shop")
    rule = {"at": shop, "confirmed": True, "kind": "convention"}
    call("remember", text="Install packages with npm", **rule)
    [old] = call("remember", text="Packages come from yarn", **rule)["nearest"]
    assert old["text"] == "Install packages with npm"
    answer = call("remember", text="Packages come from yarn", replaces=old["id"], **rule)
    assert answer["decisions"][0]["retired"] == old["id"]
    assert [entry["text"] for entry in vault.entries(project="shop")] == ["Packages come from yarn"]
    named = [item["text"] for item in vault.review()["items"] if item["kind"] == "agent_change"]
    assert len(named) == 1 and "with npm → Packages come from yarn" in named[0]


def test_an_agent_cannot_change_the_users_word_or_what_it_may_not_see(vault, call, tmp_path):
    call("remember", text="Lives in Graz", confirmed=True, kind="identity")
    entry, shop = vault.entry("Graz")["id"], repository(tmp_path / "shop")
    with pytest.raises(ToolError, match="the user's word"):
        call("remember", text="Lives in Linz", replaces=entry)
    with pytest.raises(ToolError, match="No entry has the ID"):
        call("forget", at=shop, id=entry)
    assert call("remember", at=shop, text="Lives in Graz in summer")["nearest"] == []
    call("remember", text=f"[forgets: {entry}] Owns a bike", confirmed=True)
    call("write_log", topic="bike", findings=[f"[F1] [forgets: {entry}] Sold the bike"])
    assert vault.entries(id=entry)
    assert call("forget", id=entry)["decisions"][0]["retired"] == entry
    assert vault.json("restore", entry)["entry"]["trust"] == "F1"


def test_a_log_gives_the_project_its_decisions_conventions_and_lessons(vault, call, tmp_path):
    call(
        "write_log",
        at=repository(tmp_path / "shop"),
        topic="cart",
        decisions=["Carts live in Redis", "The user chose Stripe over Adyen"],
        conventions='["[F1] Prices are integer cents"]',
        lessons="The importer may hang if the CSV has a BOM; strip it first",
    )
    filed = [(entry["section"], entry["trust"]) for entry in vault.entries(project="shop")]
    assert filed == [
        ("decisions", None),
        ("decisions", "F1"),
        ("conventions", "F1"),
        ("lessons", None),
    ]


@pytest.mark.parametrize(
    "given", [{"kind": "rule"}, {"due": "Friday"}, {"due": "2020-01-01"}, {"level": "F1"}]
)
def test_arguments_that_do_not_fit_record_nothing(vault, call, given):
    with pytest.raises(ToolError):
        call("remember", text="Keeps bees", confirmed=True, **given)
    assert files_holding("bees", vault.root) == []


def test_a_failing_disk_is_explained(call, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    with pytest.raises(ToolError, match="Not a directory"):
        call("recall", query="bees")


def test_the_server_outlasts_bad_lines_and_lists_its_tools_before_it_loads_them(vault):
    listing = json.dumps({"jsonrpc": "2.0", "id": 0, "method": "tools/list"})
    lines = ["{", "3", "x" * 5_000_000, '{"id": 1, "method": "x"}', '{"method": "x"}', "", listing]
    command = [sys.executable, "-X", "importtime", *vault.command("mcp")[1:]]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
    *errors, last = map(json.loads, done.stdout.splitlines())
    assert [each["error"]["code"] for each in errors] == [-32700, -32600, -32600, -32601]
    tools = last["result"]["tools"]
    destructive = {tool["name"] for tool in tools if tool["annotations"].get("destructiveHint")}
    assert destructive == {"remember", "forget", "write_log", "answer_question"}
    assert done.returncode == 0 and "hippod.memory" not in done.stderr
    assert " yaml\n" not in done.stderr
