"""Reading and changing settings, making a backup, and checking the manager's health."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from cuecard.core import Call, operation
from cuecard.errors import ConflictError, InvalidError
from cuecard.schema.manager import Backup, Diagnosis, Finding, SetSetting, Setting, SettingList
from cuecard.storage.backups import automatic_backups, copy_database
from cuecard.storage.opening import damaged_stores, mark_suspect
from cuecard.text import counted


@operation("GET", "/v1/settings/{key}")
def get_setting(call: Call, key: str) -> Setting:
    """Return the value that is in force where the caller is."""
    return Setting(
        key=key, value=call.core.settings.value(key, call.place.project if call.place else None)
    )


@operation("GET", "/v1/settings")
def list_settings(call: Call) -> SettingList:
    if problem := call.core.settings.problem:
        raise InvalidError(problem)
    values = call.settings.model_dump(mode="json")
    own = call.core.settings.own(call.place.project) if call.place else {}
    overridden = {setting.key for setting in _flattened("", own)}
    found = list(_flattened("", values))
    for setting in found:
        setting.overridden = setting.key in overridden
    return SettingList(settings=found)


@operation("PUT", "/v1/settings/{key}")
def set_setting(call: Call, key: str, request: SetSetting) -> Setting:
    project = call.workspace.project if request.project else None
    change_settings(call, {key: request.value}, (), project)
    return Setting(key=key, value=call.core.settings.value(key, project))


@operation("DELETE", "/v1/settings/{key}")
def unset_setting(call: Call, key: str, *, project: bool = False) -> Setting:
    """Remove the user's value or the project's own, and return the value that takes its place."""
    owner = call.workspace.project if project else None
    change_settings(call, {}, [key], owner)
    return Setting(key=key, value=call.core.settings.value(key, owner))


def change_settings(
    call: Call, values: dict[str, Any], removed: Sequence[str], project: str | None
) -> None:
    """Set and remove several settings, all or none."""
    # Settings decide what leaves the machine, and whatever an agent reads can steer it.
    call.require_user("change settings")
    call.core.settings.change(values, removed, project)
    call.core.settings_changed()


def _flattened(prefix: str, values: dict[str, Any]) -> Iterator[Setting]:
    for name, value in values.items():
        if isinstance(value, dict) and value:
            yield from _flattened(f"{prefix}{name}.", value)
        else:
            yield Setting(key=prefix + name, value=value)


@operation("POST", "/v1/backups", needs_project=False)
def backup(call: Call, path: str | None = None) -> Backup:
    """Copy the store. This copy is never rotated away, and a purge does not reach it."""
    call.require_user("make a backup")
    name = f"manual-{call.core.clock():%Y%m%dT%H%M%S%fZ}.db"
    target = (
        Path(call.caller.cwd or call.core.home.root, path) if path else Path(call.core.home.backups)
    )
    if not path or target.is_dir():
        target /= name
    if target.exists():
        raise ConflictError(f"{target} exists already. Choose another name.")
    copy_database(call.core.store, target)
    return Backup(
        path=str(target), cards=call.core.cards.count(call.core.cards.shelves(), status=None)
    )


@operation("GET", "/v1/diagnosis")
def diagnose(call: Call) -> Diagnosis:
    """Return what the manager can say about its own health."""
    call.core.recall.wake()
    problem = call.core.settings.problem
    checks = [
        _store(call),
        Finding(name="settings", ok=not problem, detail=problem or call.core.home.settings),
        _embeddings(call),
    ]
    if error := call.core.recall.indexing_error:
        detail = f"New cards cannot be found: indexing fails ({error}). See {call.core.home.log}."
        checks.append(Finding(name="index", ok=False, detail=detail))
    wanted = call.core.settings.get().manager.port
    if wanted and not call.core.url.endswith(f":{wanted}"):
        detail = f"The manager is not on port {wanted}. Free it, then run `cuecard manager stop`."
        checks.append(Finding(name="port", ok=False, detail=detail))
    if call.place:
        detail = call.pause_notice if call.is_paused else call.place.root
        is_on = not call.is_paused
        checks.append(Finding(name="project", ok=is_on, detail=detail, advisory=not is_on))
    if not call.settings.capture.enabled:
        detail = "Guards and learning from sessions are off, because capture.enabled is false."
        checks.append(Finding(name="capture", ok=False, detail=detail, advisory=True))
    for capability in call.core.capabilities:
        checks += capability.diagnose(call)
    return Diagnosis(checks=checks, hosts_fired=call.core.sessions.hosts_fired())


def _store(call: Call) -> Finding:
    backups = automatic_backups(Path(call.core.home.backups))
    restore = (
        f"Run `cuecard restore {backups[-1]}` to go back to the newest backup."
        if backups
        else "There is no automatic backup; `cuecard restore FILE` takes one of your own."
    )
    if damaged := damaged_stores(call.core.home):
        detail = (
            f"A damaged store was set aside as {damaged[-1]}, and an empty one was started."
            f" {restore} Move the damaged file out of that folder to end this warning."
        )
        return Finding(name="store", ok=False, detail=detail)
    if call.core.store.value("PRAGMA quick_check(1)") != "ok":
        mark_suspect(call.core.home.store)
        return Finding(
            name="store", ok=False, detail=f"{call.core.home.store} is damaged. {restore}"
        )
    total = call.core.cards.count(call.core.cards.shelves(), status=None)
    held = f"{counted(total, 'card')} of any project and status"
    return Finding(name="store", ok=True, detail=f"{call.core.home.store}, with {held}")


def _embeddings(call: Call) -> Finding:
    """Report on the model. A problem is only advisory, because recall works on keywords too."""
    state = call.core.recall.embeddings()
    detail = state.problem or f"{state.model}, {state.pending} cards to index"
    return Finding(
        name="embeddings", ok=not state.problem, detail=detail, advisory=bool(state.problem)
    )
