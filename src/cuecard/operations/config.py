"""Reading and changing settings."""

from collections.abc import Iterator
from typing import Any

from cuecard.operations.access import require_user, workspace_of
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.schema.manager import SetSetting, Setting, SettingList


def get(app: App, caller: Caller, key: str) -> Setting:
    """The value in force where the caller is."""
    return Setting(key=key, value=app.settings.value(key, _project(app, caller)))


def list_settings(app: App, caller: Caller) -> SettingList:
    values = app.settings.get(_project(app, caller)).model_dump(mode="json")
    return SettingList(settings=list(_flattened("", values)))


def set_value(app: App, caller: Caller, key: str, request: SetSetting) -> Setting:
    # Settings decide what leaves the machine, and whatever an agent reads can steer it.
    require_user(caller, "change settings")
    project = workspace_of(app, caller).project if request.project else None
    app.settings.set(key, request.value, project)
    app.settings_changed()
    return Setting(key=key, value=app.settings.value(key, project))


def _project(app: App, caller: Caller) -> str | None:
    return app.projects.locate(caller.cwd).project if caller.cwd else None


def _flattened(prefix: str, values: dict[str, Any]) -> Iterator[Setting]:
    for name, value in values.items():
        if isinstance(value, dict) and value:
            yield from _flattened(f"{prefix}{name}.", value)
        else:
            yield Setting(key=prefix + name, value=value)
