"""Hold somebody else's agent to the inventory. The Python wrapper, the proxy and the MCP server build on this."""
