"""What `init` leaves for the user to do in each host."""

import json

from cuecard.edge.home import Home
from cuecard.hosts import SERVER
from cuecard.install.commands import server_command
from cuecard.install.receipt import Place

RULES_SNIPPET = (
    "At the start of a task, and after your context is compacted, call Cuecard's session_start. "
    "Call learn when you find something that the next session should know. "
    "Before you finish text that people will read, call ask."
)

_TRUST = {
    "claude": "Start a new session, and accept the folder if Claude Code asks whether to trust it.",
    "codex": "Start `codex` and trust the new hooks on its review screen (/hooks). "
    "Until then it skips them without a message.",
    "gemini": "Start a new session, and trust the folder if Gemini CLI asks.",
    "cursor": "Restart Cursor, and enable the cuecard server in its MCP settings.",
    "copilot": "Start a new session.",
    "opencode": "Restart OpenCode.",
}
_PROJECT_TRUST = {
    "claude": "Start it in the project's top folder, and approve the cuecard server when asked.",
    "codex": "The project itself must be trusted too.",
    "gemini": "Start it in the project's top folder.",
    "cursor": "The workspace must be trusted.",
    "copilot": "The folder must be trusted.",
}


def user_steps(place: Place, home: Home) -> list[str]:
    if place.host in _TRUST:
        extra = _PROJECT_TRUST.get(place.host) if place.project else None
        return [_TRUST[place.host], *([extra] if extra else [])]
    rules = f"It has no hooks, so add this to its instructions: {RULES_SNIPPET}"
    if place.host == "claude-desktop":
        return ["Restart Claude Desktop. Its servers are shared by all projects.", rules]
    server = json.dumps({"mcpServers": {SERVER: server_command(home)}}, ensure_ascii=False)
    if place.host == "chatgpt":
        return [
            "ChatGPT reaches only remote servers, and Cuecard opens no public port.",
            f"Run OpenAI's MCP tunnel in your project's folder, for this stdio server: {server}",
            "Turn on developer mode in ChatGPT's settings, and add the tunnel as a connector.",
            rules,
        ]
    return [f"Add this server to your client: {server}", rules]
