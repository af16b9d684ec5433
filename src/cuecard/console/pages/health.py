"""The doctor's findings, and settings."""

from pathlib import Path

from fastapi import APIRouter
from starlette.responses import Response

from cuecard.console.controls import SETTING_LABELS, changed, controls
from cuecard.console.view import TheView, View
from cuecard.errors import CuecardError
from cuecard.install.doctor import examine
from cuecard.reactions.models import disclosure
from cuecard.schema.team import Sync
from cuecard.team import api as team
from cuecard.upkeep import api as upkeep

router = APIRouter()


@router.get("/health")
def health(view: TheView, everywhere: bool = False) -> Response:
    return _page(view, everywhere)


# Apart from the page, because the doctor runs each host's hook and takes seconds.
@router.get("/health/doctor")
def doctor(view: TheView) -> Response:
    call = view.in_project
    report = examine(call.core.home, Path(call.workspace.root), upkeep.diagnose(call))
    return view.page("doctor.html", report=report)


@router.post("/health/settings")
def save_settings(view: TheView, everywhere: bool = False) -> Response:
    """Save the whole form, or nothing of it."""
    removed = [key for key in view.form.getlist("inherit") if key in SETTING_LABELS]
    values = {key: value for key, value in changed(view.form).items() if key not in removed}
    try:
        upkeep.change_settings(view.user, values, removed, None if everywhere else view.project_id)
    except Exception as error:
        return _page(view, everywhere, view.refusal(error))
    names = ", ".join(SETTING_LABELS[key] for key in (*values, *removed))
    told = f"Saved {names}." if names else "Nothing was changed."
    if values.get("paused") is False and view.app.core.settings.is_paused(view.project_id):
        other = "This project" if everywhere else "All projects"
        told += f" It is still paused here: untick Paused under {other} too."
    return view.done(told, "/health", everywhere=1 if everywhere else None)


@router.post("/health/sync")
def sync(view: TheView) -> Response:
    def exchange() -> str:
        moved = team.sync(view.in_project, Sync())
        return f"Pushed {moved.pushed:,} and pulled {moved.pulled:,}."

    return view.act(exchange, "/health")


def _page(view: View, everywhere: bool, error: CuecardError | None = None) -> Response:
    settings = upkeep.list_settings(view.user if everywhere else view.about_project).settings
    return view.page(
        "health.html",
        error.status if error else 200,
        sections=controls(settings, everywhere, view.form),
        everywhere=everywhere,
        error=error,
        team=team.team_status(view.in_project) if view.project.root else None,
        disclosure=disclosure(view.about_project.settings.reactions),
    )
