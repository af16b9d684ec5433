"""`--compat trw`: the matching tools under TRW's names, with its argument names."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any, TypeVar

from cuecard.core import Call
from cuecard.manager.mcp import trw_learnings
from cuecard.manager.mcp.tool import Tool
from cuecard.manager.mcp.tools import TOOLS
from cuecard.manager.mcp.trw_arguments import (
    Arguments,
    Deliver,
    Init,
    Status,
    TrwCheckpoint,
    TrwLearn,
    TrwRecall,
)
from cuecard.runs import api as runs
from cuecard.schema.runs import RunAction, RunState, SaveCheckpoint, StartRun

Given = TypeVar("Given", bound=Arguments)
Result = dict[str, Any]


def _init(call: Call, request: Init) -> Result:
    return _run_json(
        runs.start(call, StartRun(task=request.task_name, objective=request.objective))
    )


def _status(call: Call, request: Status) -> Result:
    return _run_json(_state(call, request.run_path))


def _checkpoint(call: Call, request: TrwCheckpoint) -> Result:
    anchor = request.context_anchor and f"Resume at: {request.context_anchor}"
    message, next_step = request.message, "\n".join(filter(None, [request.directive, anchor]))
    if not message.strip() and (request.heartbeat or request.pre_compact):
        run = runs.keep_alive(call, _run_id(request.run_path))
        if not next_step:
            return _run_json(run)
        # The last real message is what the next session resumes from.
        message = run.last_checkpoint or "Nothing is recorded as done yet."
    saved = SaveCheckpoint(message=message, next=next_step, id=_run_id(request.run_path))
    return _run_json(runs.checkpoint(call, saved)) | {"recorded": True}


def _deliver(call: Call, request: Deliver) -> Result:
    run = _state(call, request.run_path)
    if not run.active_run:
        return _run_json(run) | {"note": "You have no open run, so none was finished."}
    reason = request.unverified_reason and f"Delivered unverified: {request.unverified_reason}"
    with call.core.store.write():
        if reason:
            runs.checkpoint(call, SaveCheckpoint(message=reason, id=run.id))
        finished = runs.act(call, RunAction(action="finish", id=run.id))
    return _run_json(finished) | {"success": True}


def _state(call: Call, run_path: str) -> RunState:
    return runs.act(call, RunAction(action="status", id=_run_id(run_path)))


def _run_id(run_path: str) -> str | None:
    """Return the id in a `run_path`, which for an imported run may be its old folder."""
    return PureWindowsPath(run_path).name or None


def _run_json(state: RunState) -> Result:
    return state.model_dump(mode="json") | {"run_id": state.id, "run_path": state.id}


def _tool(
    name: str,
    description: str,
    arguments: type[Given],
    run: Callable[[Call, Given], Result],
    *,
    read_only: bool = False,
    hidden: tuple[str, ...] = (),
) -> Tool[Given]:
    def reporting_unused(call: Call, request: Given) -> Result:
        return run(call, request) | ({"unused": request.unused} if request.unused else {})

    return Tool(name, description, arguments, reporting_unused, read_only, hidden=hidden)


TRW_TOOLS: tuple[Tool[Any], ...] = (
    replace(TOOLS[0], name="trw_session_start"),
    _tool("trw_init", "Start a run.", Init, _init, hidden=("advanced",)),
    _tool(
        "trw_recall",
        "Search the learnings; * lists them, and ids reads them whole. options may hold"
        " record_type, include_superseded and include_tiers.",
        TrwRecall,
        trw_learnings.recall,
        read_only=True,
        hidden=("record_type", "include_superseded", "include_tiers"),
    ),
    _tool(
        "trw_learn",
        "Save one fact that a later session should know, as a summary. With learning_id, change"
        " the given fields of a saved one. metadata may hold supersedes (an id) and tags_add.",
        TrwLearn,
        trw_learnings.learn,
        hidden=("supersedes", "tags_add"),
    ),
    _tool(
        "trw_checkpoint",
        "Record what is done in a run. directive is the next step.",
        TrwCheckpoint,
        _checkpoint,
    ),
    _tool("trw_status", "Show your run.", Status, _status, read_only=True),
    _tool("trw_deliver", "Finish your run. It checks no build or review.", Deliver, _deliver),
)
