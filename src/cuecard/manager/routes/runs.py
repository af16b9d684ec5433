from fastapi import APIRouter

from cuecard.manager.routes.parameters import Limit, Offset, TheApp, Who
from cuecard.operations import runs
from cuecard.schema.runs import RunAction, RunHistory, RunList, RunState, SaveCheckpoint, StartRun

router = APIRouter(prefix="/v1", tags=["runs"])


@router.post("/runs")
def start(app: TheApp, who: Who, request: StartRun) -> RunState:
    return runs.start(app, who, request)


@router.get("/runs")
def list_runs(app: TheApp, who: Who, limit: Limit = 50, offset: Offset = 0) -> RunList:
    return runs.list_runs(app, who, limit, offset)


@router.post("/runs/checkpoint")
def checkpoint(app: TheApp, who: Who, request: SaveCheckpoint) -> RunState:
    return runs.checkpoint(app, who, request)


@router.post("/runs/action")
def act(app: TheApp, who: Who, request: RunAction) -> RunState:
    return runs.act(app, who, request)


@router.get("/runs/{run_id}")
def run_history(app: TheApp, who: Who, run_id: str) -> RunHistory:
    return runs.history(app, who, run_id)
