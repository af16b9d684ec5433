"""The resident process, and its HTTP and MCP doors."""
