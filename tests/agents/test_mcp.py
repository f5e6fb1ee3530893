import asyncio
import os

from mcp import Client, StdioServerParameters

from tests.support import files_holding, made_up_key


def test_an_agent_works_through_the_sdks_own_client(vault, home):
    vault.add_by_hand("short_term", "Next steps", "- [ ] Renew the lease · due 2026-09-01")
    program, *arguments = vault.command("--today", vault.today, "mcp")
    server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
    key = made_up_key()

    async def conversation():
        async with Client(server) as client:

            async def call(tool, **given):
                result = await client.call_tool(tool, given)
                assert not result.is_error, result
                return result.structured_content

            tools = (await client.list_tools()).tools
            assert len(tools) == 6 and all(tool.description for tool in tools)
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
