from fastapi import APIRouter

from cuecard.manager.routes.parameters import TheApp, TheManager, Who
from cuecard.operations import config, health, upkeep
from cuecard.schema.manager import (
    Backup,
    Diagnosis,
    ManagerStatus,
    SetSetting,
    Setting,
    SettingList,
)

router = APIRouter(prefix="/v1", tags=["manager"])


@router.get("/manager")
def manager_status(manager: TheManager) -> ManagerStatus:
    # `init` downloads the model in its own process, and then asks this.
    manager.app.recall.wake()
    return manager.status()


@router.get("/diagnosis")
def diagnose(app: TheApp, who: Who) -> Diagnosis:
    return health.diagnose(app, who)


@router.post("/backups")
def backup(app: TheApp, who: Who, path: str | None = None) -> Backup:
    return upkeep.backup(app, who, path)


@router.get("/settings")
def list_settings(app: TheApp, who: Who) -> SettingList:
    return config.list_settings(app, who)


@router.get("/settings/{key}")
def get_setting(app: TheApp, who: Who, key: str) -> Setting:
    return config.get(app, who, key)


@router.put("/settings/{key}")
def set_setting(app: TheApp, who: Who, key: str, request: SetSetting) -> Setting:
    return config.set_value(app, who, key, request)
