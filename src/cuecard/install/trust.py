"""Whether a host, by its own records, will run the hooks that are installed."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from cuecard.install import codex_trust, tomltext
from cuecard.install.jsonfile import JsonFile
from cuecard.install.layouts import claude_state, settings_folder, user_folder
from cuecard.install.receipt import Place
from cuecard.install.userfile import UserFile
from cuecard.schema.install import DoctorFinding


def check_trust(place: Place, name: str, project: Path) -> DoctorFinding | None:
    """None for a host that has no trust step, or keeps no record that we can read."""
    if place.host not in _OBSTACLES:
        return None
    blocked, folder_trusted = _OBSTACLES[place.host](place, place.project or project)
    if blocked:
        return DoctorFinding(name=name, ok=False, detail=blocked)
    if not folder_trusted:
        detail = f"{place.project or project} is not trusted yet. The host asks when it starts."
        return DoctorFinding(name=name, ok=False, detail=detail, advisory=True)
    return DoctorFinding(name=name, ok=True, detail="The host's records allow the hooks to run.")


def _claude(place: Place, project: Path) -> tuple[str, bool]:
    files = [project / ".claude" / name for name in ("settings.local.json", "settings.json")]
    for path in (*files, place.folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json"):
        if (disabled := _json(path, "disableAllHooks")) is not None:
            if disabled:
                return f"{path} sets disableAllHooks. Remove that.", True
            break
    folders = _json(claude_state(place), "projects")
    accepted = [
        folder
        for folder, state in (folders.items() if isinstance(folders, dict) else ())
        if isinstance(state, dict) and state.get("hasTrustDialogAccepted")
    ]
    return "", _inside(project, accepted)


def _codex(place: Place, project: Path) -> tuple[str, bool]:
    config = codex_trust.user_config(place)
    if tomltext.read(config.path, config.text, ("features",)).get("hooks") is False:
        return f"{config.path} turns the hooks feature off. Remove that.", True
    if count := codex_trust.unreviewed(place):
        return f"Codex skips {count} untrusted hooks. Start `codex` and trust them (/hooks).", True
    level = tomltext.read(config.path, config.text, ("projects", str(project))).get("trust_level")
    return "", level == "trusted" or not place.project


def _gemini(place: Place, project: Path) -> tuple[str, bool]:
    settings = settings_folder(place) / "settings.json"
    if _json(settings, "hooksConfig", "enabled") is False:
        return f"{settings} sets hooksConfig.enabled to false. Remove that.", True
    own = user_folder(place) or place.user
    if _json(own / "settings.json", "security", "folderTrust", "enabled") is False:
        return "", True
    levels = _json(own / "trustedFolders.json")
    trusted = [
        folder if level == "TRUST_FOLDER" else str(Path(folder).parent)
        for folder, level in (levels.items() if isinstance(levels, dict) else ())
        if level in ("TRUST_FOLDER", "TRUST_PARENT")
    ]
    return "", _inside(project, trusted)


def _copilot(place: Place, project: Path) -> tuple[str, bool]:
    folders = _json(place.folder("COPILOT_HOME", ".copilot") / "config.json", "trustedFolders")
    return "", not place.project or _inside(project, folders if isinstance(folders, list) else [])


def _json(path: Path, *keys: str) -> Any:
    return JsonFile(path, UserFile(path).text, "comments and trailing commas", None).get(keys)


def _inside(project: Path, folders: Iterable[object]) -> bool:
    return any(project.is_relative_to(folder) for folder in folders if isinstance(folder, str))


_OBSTACLES: Mapping[str, Callable[[Place, Path], tuple[str, bool]]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "copilot": _copilot,
}
"""What blocks the hooks for good, and whether the folder is trusted."""
