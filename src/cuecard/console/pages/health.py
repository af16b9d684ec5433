"""The doctor's findings, and settings."""

from pathlib import Path

from fastapi import APIRouter
from starlette.responses import Response

from cuecard.console.controls import changed, controls
from cuecard.console.view import TheView
from cuecard.install.doctor import examine
from cuecard.reactions.models import disclosure
from cuecard.schema.manager import SetSetting
from cuecard.schema.team import Sync
from cuecard.team import api as team
from cuecard.upkeep import api as upkeep

router = APIRouter()


@router.get("/health")
def health(view: TheView, everywhere: bool = False) -> Response:
    everywhere = everywhere or not view.project.root
    settings = upkeep.list_settings(view.user if everywhere else view.in_project).settings
    values = {setting.key: setting.value for setting in settings}
    return view.page(
        "health.html",
        sections=controls(values, everywhere),
        everywhere=everywhere,
        team=team.team_status(view.in_project) if view.project.root else None,
        disclosure=disclosure(view.app.core.settings.get(view.project_id).reactions),
    )


# Apart from the page, because the doctor runs each host's hook and takes seconds.
@router.get("/health/doctor")
def doctor(view: TheView) -> Response:
    call = view.in_project
    report = examine(call.core.home, Path(call.workspace.root), upkeep.diagnose(call))
    return view.page("doctor.html", report=report)


@router.post("/health/settings")
def save_settings(view: TheView, everywhere: bool = False) -> Response:
    def save() -> str:
        changes = changed(view.form)
        for key, value in changes.items():
            request = SetSetting(value=value, project=not everywhere)
            upkeep.set_setting(view.user if everywhere else view.in_project, key, request)
        return f"Saved {', '.join(changes)}." if changes else "Nothing was changed."

    return view.act(save, "/health")


@router.post("/health/sync")
def sync(view: TheView) -> Response:
    def exchange() -> str:
        moved = team.sync(view.in_project, Sync())
        return f"Pushed {moved.pushed:,} and pulled {moved.pulled:,}."

    return view.act(exchange, "/health")
