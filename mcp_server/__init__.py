"""The MCP server. `server` runs it, `tools` defines what an agent can call, and `results` shapes what it gets back."""
