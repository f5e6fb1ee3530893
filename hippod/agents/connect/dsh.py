"""hippod's two plugin rows in DeepSeek Harness's `cordis.patch.yml`."""

from collections.abc import Sequence

from hippod.agents.connect import locations, yaml_patch
from hippod.agents.connect.part import SERVER_NAME, Part
from hippod.agents.connect.servers import Server, launch_settings

BRIDGE_PACKAGE = "@deepseek-ai/dsh-hooks-claude-code"
BRIDGE_ID = "hippod-hooks"
_MCP_PACKAGE = "@deepseek-ai/dsh-mcp-client"


class PatchServer(Server):
    def entry(self, text: str) -> object:
        return yaml_patch.config_of(text, SERVER_NAME)

    def added(self, text: str, command: Sequence[str]) -> str:
        if self.argv(text) == [*command, "mcp"]:
            return text
        config = {"serverName": SERVER_NAME, "transport": "stdio", **launch_settings(command)}
        row = {"id": SERVER_NAME, "name": _MCP_PACKAGE, "config": config}
        return yaml_patch.with_row(self.removed(text), row)

    def removed(self, text: str) -> str:
        return yaml_patch.without_row(text, SERVER_NAME)


class HookBridge(Part):
    """The plugin that runs hippod's hook file.

    It starts out disabled: not every release of the harness ships the package, and a row that
    cannot be loaded may keep the harness from starting.
    """

    what = "hook bridge"

    def added(self, text: str, command: Sequence[str]) -> str:
        config = {"configPath": str(locations.hook_file("dsh"))}
        if config.items() <= (yaml_patch.config_of(text, BRIDGE_ID) or {}).items():
            return text
        row = {"id": BRIDGE_ID, "name": BRIDGE_PACKAGE, "disabled": True, "config": config}
        return yaml_patch.with_row(self.removed(text), row)

    def removed(self, text: str) -> str:
        return yaml_patch.without_row(text, BRIDGE_ID)

    def own_lines(self, text: str) -> list[str]:
        config = yaml_patch.config_of(text, BRIDGE_ID)
        return [] if config is None else [f"{BRIDGE_ID}: {config.get('configPath')}"]
