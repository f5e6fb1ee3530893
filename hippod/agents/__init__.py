"""What connects the agents: hooks, MCP server, transcripts and their settings."""
