"""Runs, for the session or the worktree that asks."""

from cuecard.context.sections.unfinished import offer_text
from cuecard.errors import ConflictError
from cuecard.operations.access import workspace_of
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.schema.runs import (
    RunAction,
    RunHistory,
    RunList,
    RunState,
    RunStatus,
    SaveCheckpoint,
    StartRun,
)


def start(app: App, caller: Caller, request: StartRun) -> RunState:
    return app.runs.state(app.runs.start(workspace_of(app, caller), caller.session, request))


def checkpoint(app: App, caller: Caller, request: SaveCheckpoint) -> RunState:
    return app.runs.state(app.runs.checkpoint(workspace_of(app, caller), caller.session, request))


def status(app: App, caller: Caller) -> RunState:
    """With no run of its own, a caller hears what it could adopt. Nothing is adopted for it."""
    workspace = workspace_of(app, caller)
    if run := app.runs.current(workspace, caller.session):
        return app.runs.state(run)
    offer = app.handoff.offer(workspace, caller.session, with_trail=True)
    if offer is None:
        return RunState()
    others = [run.id for run in app.runs.unfinished(workspace) if run.id != offer.id][:5]
    more = f"\nOther open runs: {', '.join(others)}" if others else ""
    return RunState(hint=offer_text(offer, app.clock()).removeprefix("## ") + more)


def act(app: App, caller: Caller, request: RunAction) -> RunState:
    workspace = workspace_of(app, caller)
    if request.action == "status":
        if request.id:
            return app.runs.state(app.runs.require(workspace, request.id))
        if not caller.session and app.runs.open_in(workspace):
            return app.runs.state(app.runs.require_current(workspace, None))
        return status(app, caller)
    if request.action == "adopt":
        offer = (
            None if request.id else app.handoff.offer(workspace, caller.session, with_trail=True)
        )
        offer_id = request.id or (offer.id if offer else None)
        if not offer_id:
            raise ConflictError("There is no unfinished work to adopt here. Start a run instead.")
        run, trail = app.handoff.adopt(workspace, caller.session, offer_id, request.force)
        return app.runs.state(run).model_copy(update={"trail": trail})
    ending: RunStatus = "finished" if request.action == "finish" else "abandoned"
    run = app.runs.end(workspace, caller.session, ending, request.id, request.force)
    if run.session:
        app.trails.drop(run.session)
    return app.runs.state(run)


def list_runs(app: App, caller: Caller, limit: int = 50, offset: int = 0) -> RunList:
    runs = app.runs.store.newest(workspace_of(app, caller).project, limit, offset)
    return RunList(runs=[app.runs.state(run) for run in runs])


def history(app: App, caller: Caller, run_id: str) -> RunHistory:
    run = app.runs.require(workspace_of(app, caller), run_id)
    return RunHistory(run=app.runs.state(run), checkpoints=app.runs.store.checkpoints(run.id))
