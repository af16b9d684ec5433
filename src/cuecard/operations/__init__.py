"""One function per use case. HTTP, MCP and the console all call these and hold no rules."""
