"""Where each host keeps its hooks and MCP servers, and in what form."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from cuecard.edge.home import Home
from cuecard.hosts import claude, codex, copilot, cursor, gemini
from cuecard.install.commands import hook_command, hook_words, server_command, server_words
from cuecard.install.entries import AllowRule, Hooks, Server, Version
from cuecard.install.receipt import Place
from cuecard.install.targets import CodexConfig, JsonTarget, OpenCodePlugin, Target

# A last resort: the hook keeps its own, shorter deadlines.
_TIMEOUT_SECONDS = 10
# Codex warns if more is asked for, and Claude Code would make the user wait for it on quitting.
_SESSION_END_SECONDS = 2


def targets(place: Place, home: Home, approve: bool | None = None) -> list[Target]:
    layout = _LAYOUTS.get(place.host)
    return layout(place, home, approve) if layout else []


def user_folder(place: Place) -> Path | None:
    """The host's own folder, whose presence shows that the host has been used."""
    application_data = {
        "darwin": place.user / "Library" / "Application Support",
        "win32": place.folder("APPDATA", "AppData/Roaming"),
    }.get(sys.platform, place.folder("XDG_CONFIG_HOME", ".config"))
    return {
        "claude": place.folder("CLAUDE_CONFIG_DIR", ".claude"),
        "codex": place.folder("CODEX_HOME", ".codex"),
        "gemini": place.folder("GEMINI_CLI_HOME", "") / ".gemini",
        "cursor": place.user / ".cursor",
        "copilot": place.folder("COPILOT_HOME", ".copilot"),
        "opencode": place.folder("XDG_CONFIG_HOME", ".config") / "opencode",
        "claude-desktop": application_data / "Claude",
    }.get(place.host)


def settings_folder(place: Place) -> Path:
    if place.project:
        return place.project / (".github" if place.host == "copilot" else f".{place.host}")
    return user_folder(place) or place.user


def claude_state(place: Place) -> Path:
    return place.folder("CLAUDE_CONFIG_DIR", "") / ".claude.json"


def grouped_hooks(host: str, command: str) -> dict[str, dict[str, Any]]:
    """One group for each event of Claude Code, Codex or Gemini CLI."""
    events = {"claude": claude.EVENTS, "codex": codex.EVENTS, "gemini": gemini.EVENTS}[host]
    groups: dict[str, dict[str, Any]] = {}
    for event, moment in events.items():
        seconds = _SESSION_END_SECONDS if moment == "session_end" else _TIMEOUT_SECONDS
        handler = {"type": "command", "command": command, "timeout": seconds}
        if host == "gemini":
            # Without a name, it prints the whole command beside each message.
            handler |= {"timeout": seconds * 1000, "name": "cuecard"}
        matcher = {"matcher": "manual"} if event == "PreCompress" else {}
        groups[event] = {**matcher, "hooks": [handler]}
    return groups


def _grouped(place: Place, home: Home) -> Hooks:
    return Hooks(grouped_hooks(place.host, hook_command(home, place.host)))


def _claude(place: Place, home: Home, approve: bool | None) -> list[Target]:
    settings = settings_folder(place) / "settings.json"
    servers = place.project / ".mcp.json" if place.project else claude_state(place)
    return [
        JsonTarget(settings, [_grouped(place, home), AllowRule(approve)]),
        JsonTarget(servers, [Server({**server_command(home), "alwaysLoad": True})]),
    ]


def _codex(place: Place, home: Home, approve: bool | None) -> list[Target]:
    return [
        JsonTarget(settings_folder(place) / "hooks.json", [_grouped(place, home)]),
        CodexConfig(settings_folder(place) / "config.toml", server_command(home), approve),
    ]


def _gemini(place: Place, home: Home, approve: bool | None) -> list[Target]:
    server = Server(server_command(home), approval={"trust": True}, approve=approve)
    settings = settings_folder(place) / "settings.json"
    return [JsonTarget(settings, [_grouped(place, home), server], "comments")]


def _cursor(place: Place, home: Home, approve: bool | None) -> list[Target]:
    handler = {"command": hook_command(home, "cursor"), "timeout": _TIMEOUT_SECONDS}
    hooks = Hooks(dict.fromkeys(cursor.EVENTS, handler))
    return [
        JsonTarget(settings_folder(place) / "hooks.json", [Version(), hooks], "comments"),
        JsonTarget(settings_folder(place) / "mcp.json", [Server(server_command(home))], "comments"),
    ]


def _copilot(place: Place, home: Home, approve: bool | None) -> list[Target]:
    # Its payloads do not name their event, so each command does.
    handlers = {
        event: {
            "type": "command",
            "bash": hook_command(home, "copilot", event),
            "timeoutSec": _TIMEOUT_SECONDS,
        }
        for event in copilot.EVENTS
    }
    folder = settings_folder(place)
    servers = place.project / ".mcp.json" if place.project else folder / "mcp-config.json"
    return [
        JsonTarget(folder / "hooks" / "cuecard.json", [Version(), Hooks(handlers, "bash")]),
        JsonTarget(servers, [Server(server_command(home))]),
    ]


def _opencode(place: Place, home: Home, approve: bool | None) -> list[Target]:
    folder = settings_folder(place)
    config = (place.project or folder) / "opencode.jsonc"
    server = Server({"type": "local", "command": server_words(home)}, under="mcp")
    plain = config.with_suffix(".json")
    return [
        OpenCodePlugin(folder / "plugins" / "cuecard.js", hook_words(home, "opencode")),
        JsonTarget(
            config if config.exists() and not plain.exists() else plain,
            [server],
            "comments and trailing commas",
        ),
    ]


def _claude_desktop(place: Place, home: Home, approve: bool | None) -> list[Target]:
    config = (user_folder(place) or place.user) / "claude_desktop_config.json"
    return [JsonTarget(config, [Server(server_command(home))])]


_LAYOUTS: Mapping[str, Callable[[Place, Home, bool | None], list[Target]]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "cursor": _cursor,
    "copilot": _copilot,
    "opencode": _opencode,
    "claude-desktop": _claude_desktop,
}
