"""The doctor's findings, and settings."""

from fastapi import APIRouter
from starlette.responses import Response

from cuecard.console.controls import changed, controls
from cuecard.console.view import USER, TheView
from cuecard.operations import config, team
from cuecard.reactions.destinations import disclosure
from cuecard.schema.manager import SetSetting
from cuecard.schema.team import Sync

router = APIRouter()


@router.get("/health")
def health(view: TheView, everywhere: bool = False) -> Response:
    everywhere = everywhere or not view.project.root
    settings = config.list_settings(view.app, USER if everywhere else view.caller).settings
    values = {setting.key: setting.value for setting in settings}
    return view.page(
        "health.html",
        sections=controls(values, everywhere),
        everywhere=everywhere,
        team=team.status(view.app, view.caller) if view.project.root else None,
        disclosure=disclosure(view.app.settings.get(view.project_id).reactions),
    )


# Apart from the page, because the doctor runs each host's hook and takes seconds.
@router.get("/health/doctor")
def doctor(view: TheView) -> Response:
    return view.page("doctor.html", report=view.backing.doctor(view.caller))


@router.post("/health/settings")
def save_settings(view: TheView, everywhere: bool = False) -> Response:
    def save() -> str:
        changes = changed(view.form)
        for key, value in changes.items():
            request = SetSetting(value=value, project=not everywhere)
            config.set_value(view.app, USER if everywhere else view.caller, key, request)
        return f"Saved {', '.join(changes)}." if changes else "Nothing was changed."

    return view.act(save, "/health")


@router.post("/health/sync")
def sync(view: TheView) -> Response:
    def exchange() -> str:
        moved = team.sync(view.app, view.caller, Sync())
        return f"Pushed {moved.pushed:,} and pulled {moved.pulled:,}."

    return view.act(exchange, "/health")
