"""The MCP door: the official SDK's server, and the tools that it offers."""
