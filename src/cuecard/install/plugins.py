"""Packages the hooks and the server that `init` writes as each host's kind of plugin."""

import json
import os
from importlib import resources
from pathlib import Path
from typing import Any

from cuecard.edge import __version__
from cuecard.edge.home import Home
from cuecard.errors import ConflictError, RefusedError
from cuecard.hosts import SERVER, claude, gemini
from cuecard.hosts.commands import server_command
from cuecard.hosts.slash_commands import CLAUDE_COMMANDS, GEMINI_COMMANDS
from cuecard.schema.install import Plugin, Plugins

_ABOUT = {
    "name": SERVER,
    "version": __version__,
    "description": "Gives the agent the right context at the right moment.",
}
_MARKETPLACE = ".claude-plugin/marketplace.json"
# Without an adaptor, Molecule only copies a plugin's files and registers no hook.
_MOLECULE_ADAPTOR = """from plugins_registry import builtins


def get_adaptor(plugin_name, runtime):
    return builtins.AgentskillsAdaptor(plugin_name, runtime)
"""


def write_plugins(home: Home, folder: Path) -> Plugins:
    """Write the plugins into `folder`, which has to be new, empty, or written here before."""
    files = _files(home)
    marketplace = folder / _MARKETPLACE
    try:
        ours = marketplace.is_file() and marketplace.read_bytes() == files[_MARKETPLACE].encode()
        if folder.exists() and any(folder.iterdir()) and not ours:
            raise ConflictError(f"{folder} holds other files. Name a new or empty folder.")
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())
    except OSError as error:
        raise RefusedError(f"Cannot write {folder}: {error.strerror}. Name another.") from None
    return Plugins(folder=str(folder), plugins=_instructions(folder))


def _files(home: Home) -> dict[str, str]:
    source = resources.files(__package__) / "plugin_files"
    skill = (source / "SKILL.md").read_text("utf-8")
    server = server_command(home)
    claude_groups = claude.own_hook_groups(claude.HOST.place(None, os.environ), home)
    gemini_command = gemini.HOST.hook_command(gemini.HOST.place(None, os.environ), home)
    molecule = 'sh "${CLAUDE_DIR}/hooks/cuecard.sh" 2>/dev/null || true'
    return {
        _MARKETPLACE: _json(
            name=SERVER, owner={"name": "Cuecard"}, plugins=[{"name": SERVER, "source": "./claude"}]
        ),
        "claude/.claude-plugin/plugin.json": _json(**_ABOUT),
        "claude/.mcp.json": _json(mcpServers={SERVER: {**server, "alwaysLoad": True}}),
        "claude/hooks/hooks.json": _hooks(claude_groups),
        # Claude Code itself puts a plugin's name before its commands.
        **{
            f"claude/commands/{Path(path).name}": text
            for path, text in CLAUDE_COMMANDS.all_files().items()
        },
        **{f"gemini/{path}": text for path, text in GEMINI_COMMANDS.all_files().items()},
        "gemini/gemini-extension.json": _json(**_ABOUT, mcpServers={SERVER: server}),
        "gemini/hooks/hooks.json": _hooks(gemini.hook_groups(gemini_command)),
        # Each JSON value is also a YAML value.
        "molecule/plugin.yaml": "".join(
            f"{key}: {json.dumps(value)}\n"
            for key, value in {**_ABOUT, "runtimes": ["claude_code"]}.items()
        ),
        "molecule/settings-fragment.json": _hooks(claude.hook_groups(claude.EVENTS, molecule)),
        "molecule/adapters/claude_code.py": _MOLECULE_ADAPTOR,
        "molecule/hooks/cuecard.sh": (source / "molecule_hook.sh").read_text("utf-8"),
        **{f"{kind}/skills/cuecard/SKILL.md": skill for kind in ("claude", "gemini", "molecule")},
    }


def _instructions(folder: Path) -> list[Plugin]:
    def from_marketplace(host: str, verb: str) -> Plugin:
        add = [host, "plugin", "marketplace", "add", str(folder)]
        commands = [add, [host, "plugin", verb, f"{SERVER}@{SERVER}"]]
        return Plugin(name=host, path=str(folder / "claude"), install=commands)

    extension = str(folder / "gemini")
    return [
        from_marketplace("claude", "install"),
        from_marketplace("codex", "add"),
        Plugin(
            name="gemini", path=extension, install=[["gemini", "extensions", "install", extension]]
        ),
        Plugin(name="molecule", path=str(folder / "molecule"), install=[]),
    ]


def _hooks(groups: dict[str, dict[str, Any]]) -> str:
    return _json(hooks={event: [group] for event, group in groups.items()})


def _json(**fields: object) -> str:
    return json.dumps(fields, indent=2, ensure_ascii=False) + "\n"
