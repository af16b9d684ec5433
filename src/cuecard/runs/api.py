"""Operations on runs, for the session or the worktree that asks."""

from cuecard.core import Call, Limit, Offset, operation
from cuecard.errors import ConflictError
from cuecard.runs.handoff import Handoff
from cuecard.runs.hooks import RunsCapability, offer_text
from cuecard.runs.lifecycle import Runs
from cuecard.schema.runs import (
    PHASES,
    RunAction,
    RunHistory,
    RunList,
    RunState,
    RunStatus,
    SaveCheckpoint,
    StartRun,
)


@operation("POST", "/v1/runs")
def start(call: Call, request: StartRun) -> RunState:
    runs = _runs(call)
    return runs.state(runs.start(call.workspace, call.session, request))


@operation("POST", "/v1/runs/checkpoint")
def checkpoint(call: Call, request: SaveCheckpoint) -> RunState:
    runs = _runs(call)
    return runs.state(runs.checkpoint(call.workspace, call.session, request))


def keep_alive(call: Call, run_id: str | None) -> RunState:
    runs = _runs(call)
    return runs.state(runs.keep_alive(call.workspace, call.session, run_id))


def status(call: Call) -> RunState:
    """Return the caller's run, or else a hint at what it could adopt."""
    workspace, runs, handoff = call.workspace, _runs(call), _handoff(call)
    if run := runs.current(workspace, call.session):
        return runs.state(run)
    offer = handoff.offer(workspace, call.session, with_trail=True)
    if offer is None:
        return RunState()
    others = [run.id for run in runs.unfinished(workspace) if run.id != offer.id][:5]
    more = f"\nOther open runs: {', '.join(others)}" if others else ""
    return RunState(hint=offer_text(offer, call.core.clock()).removeprefix("## ") + more)


@operation("POST", "/v1/runs/action")
def act(call: Call, request: RunAction) -> RunState:
    """Show, adopt, finish or abandon a run."""
    workspace, runs, handoff = call.workspace, _runs(call), _handoff(call)
    if request.action == "status":
        if request.id:
            return runs.state(runs.require(workspace, request.id))
        if not call.session and runs.open_in(workspace):
            return runs.state(runs.require_current(workspace, None))
        return status(call)
    if request.action == "adopt":
        offer = None if request.id else handoff.offer(workspace, call.session, with_trail=True)
        offer_id = request.id or (offer.id if offer else None)
        if not offer_id:
            raise ConflictError("There is no unfinished work to adopt here. Start a run instead.")
        run, trail = handoff.adopt(workspace, call.session, offer_id, request.force)
        return runs.state(run).model_copy(update={"trail": trail})
    ending: RunStatus = "finished" if request.action == "finish" else "abandoned"
    run = runs.end(workspace, call.session, ending, request.id, request.force)
    if run.session:
        call.core.trails.drop(run.session)
    return runs.state(run)


@operation("GET", "/v1/runs")
def list_runs(call: Call, limit: Limit = 50, offset: Offset = 0) -> RunList:
    runs = _runs(call)
    found = runs.store.newest(call.workspace.project, limit, offset)
    return RunList(runs=[runs.state(run) for run in found])


@operation("GET", "/v1/runs/{run_id}")
def run_history(call: Call, run_id: str) -> RunHistory:
    runs = _runs(call)
    run = runs.require(call.workspace, run_id)
    return RunHistory(run=runs.state(run), checkpoints=runs.store.checkpoints(run.id))


def phases_seen(call: Call, run: RunState) -> set[str]:
    """Return the phases that a run has been in. It may have skipped others."""
    return {PHASES[0], run.phase or "", *_runs(call).store.phases(run.id or "")}


def _runs(call: Call) -> Runs:
    return call.core.capability(RunsCapability).runs


def _handoff(call: Call) -> Handoff:
    return call.core.capability(RunsCapability).handoff
