"""Runs, with their phases and checkpoints."""

from fastapi import APIRouter
from starlette.responses import Response

from cuecard.console.view import PageNumber, TheView
from cuecard.runs import api as runs
from cuecard.schema.runs import PHASES

router = APIRouter()

_RUNS = 25
_CHECKPOINTS = 50


@router.get("/runs")
def list_runs(view: TheView, page: PageNumber = 1) -> Response:
    found = runs.list_runs(view.about_project, _RUNS + 1, (page - 1) * _RUNS).runs
    more = len(found) > _RUNS
    shown = [(run, runs.phases_seen(view.user, run)) for run in found[:_RUNS]]
    return view.page("runs.html", runs=shown, more=more, page=page, phases=PHASES)


@router.get("/runs/{run_id}")
def show_run(view: TheView, run_id: str, page: PageNumber = 1) -> Response:
    history = runs.run_history(view.about_project, run_id)
    rest = history.checkpoints[::-1][(page - 1) * _CHECKPOINTS :]
    return view.page(
        "run.html",
        run=history.run,
        seen=runs.phases_seen(view.user, history.run),
        checkpoints=rest[:_CHECKPOINTS],
        more=len(rest) > _CHECKPOINTS,
        page=page,
        phases=PHASES,
    )
