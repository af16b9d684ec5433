"""The hosts that have no hooks, and reach Cuecard only through MCP."""

import sys

from cuecard.edge.home import Home
from cuecard.hosts.commands import (
    Choices,
    server_command,
)
from cuecard.hosts.host import Folder, Host, Place
from cuecard.hosts.settings.targets import (
    JsonTarget,
    ServerEntry,
    Target,
)

_DESKTOP_FOLDER = {
    "darwin": Folder("Library/Application Support", child="Claude"),
    "win32": Folder("AppData/Roaming", variable="APPDATA", child="Claude"),
}.get(sys.platform, Folder(".config", variable="XDG_CONFIG_HOME", child="Claude"))


def _desktop_settings(place: Place, home: Home, choices: Choices) -> list[Target]:
    # From the Microsoft Store, it sees a copy of its folder inside its package's.
    packaged = sorted(place.user.glob("AppData/Local/Packages/Claude_*/LocalCache/Roaming/Claude"))
    folder = packaged[0] if packaged else CLAUDE_DESKTOP.user_folder(place)
    config = folder / "claude_desktop_config.json"
    return [JsonTarget(config, [ServerEntry(server_command(home), choices)])]


CLAUDE_DESKTOP = Host(
    name="claude-desktop",
    title="Claude Desktop",
    hooks=None,
    shell=None,
    steps=("Restart Claude Desktop. Its servers are shared by all projects.",),
    folder=_DESKTOP_FOLDER,
    settings=_desktop_settings,
)
CHATGPT = Host(
    name="chatgpt",
    title="ChatGPT",
    hooks=None,
    shell=None,
    steps=(
        "ChatGPT reaches only remote servers, and Cuecard opens no public port.",
        "Run OpenAI's MCP tunnel in your project's folder, for this stdio server: {server}",
        "Turn on developer mode in ChatGPT's settings, and add the tunnel as a connector.",
    ),
)
GENERIC = Host(
    name="generic",
    title="Any MCP client",
    hooks=None,
    shell=None,
    steps=("Add this server to your client: {server}",),
)
