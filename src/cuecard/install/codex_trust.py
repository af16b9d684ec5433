"""Codex's record of the hooks that the user has reviewed, which is keyed by their positions."""

import json
import os
import re
from pathlib import Path

from cuecard.install import tomltext
from cuecard.install.commands import is_our_hook
from cuecard.install.layouts import settings_folder
from cuecard.install.receipt import Place
from cuecard.install.userfile import UserFile

_STATE = ("hooks", "state")


def hooks_file(place: Place) -> Path:
    return settings_folder(place) / "hooks.json"


def user_config(place: Place) -> UserFile:
    return UserFile(place.folder("CODEX_HOME", ".codex") / "config.toml")


def unreviewed(place: Place) -> int:
    """How many of our hooks have no trust on record, or have been switched off."""
    config = user_config(place)
    state = tomltext.read(config.path, config.text, _STATE)
    trusted = {
        position
        for key, record in state.items()
        if (position := _position(place, key))
        and isinstance(record, dict)
        and record.get("trusted_hash")
        and record.get("enabled", True)
    }
    moves = _moves(UserFile(hooks_file(place)).text)
    return sum(new is None and old not in trusted for old, new in moves.items())


def after_removal(place: Place, hooks_text: str, config: UserFile) -> str:
    """The config without our records, and with those of the hooks behind ours moved up."""
    moves = _moves(hooks_text)
    text = config.text
    renames = {}
    for key in tomltext.read(config.path, text, _STATE):
        old = _position(place, key)
        if (new := moves.get(old, old)) is None:
            text = tomltext.remove_table(config.path, text, (*_STATE, key))
        elif new != old:
            renames[_quoted(key)] = _quoted(key.removesuffix(old) + new)
    if renames:
        text = re.sub("|".join(map(re.escape, renames)), lambda key: renames[key[0]], text)
    tomltext.read(config.path, text)
    return text


def _quoted(key: str) -> str:
    return json.dumps(key, ensure_ascii=False)


def _position(place: Place, key: str) -> str:
    """`event:group:index` if the key is for this place's file, and otherwise empty."""
    file, *position = key.rsplit(":", 3)
    same = os.path.realpath(file) == os.path.realpath(hooks_file(place))
    return ":".join(position) if same else ""


def _moves(hooks_text: str) -> dict[str, str | None]:
    """Each hook's position now, and after ours (None) have gone."""
    moves: dict[str, str | None] = {}
    try:
        for name, groups in json.loads(hooks_text)["hooks"].items():
            event = re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()
            groups_kept = 0
            for number, group in enumerate(groups):
                kept = 0
                for index, handler in enumerate(group.get("hooks", [])):
                    ours = is_our_hook(handler.get("command"))
                    new = None if ours else f"{event}:{groups_kept}:{kept}"
                    moves[f"{event}:{number}:{index}"] = new
                    kept += not ours
                groups_kept += bool(kept or not group.get("hooks"))
    except (ValueError, LookupError, TypeError, AttributeError):
        # Codex rejects such a file whole, so nothing in it is trusted.
        return {}
    return moves
