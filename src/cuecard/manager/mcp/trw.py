"""`--compat trw`: the matching tools under TRW's names, with its argument names."""

from dataclasses import replace
from typing import Any

from pydantic import Field, TypeAdapter, ValidationError

from cuecard.core import Call
from cuecard.editing import api as editing
from cuecard.learnings import api as learnings
from cuecard.manager.mcp.tool import Tool
from cuecard.manager.mcp.tools import TOOLS, recalled_json
from cuecard.runs import api as runs
from cuecard.schema.base import Record, Time
from cuecard.schema.briefing import Recalled, Search
from cuecard.schema.cards import Check, Learn
from cuecard.schema.runs import SaveCheckpoint, StartRun

_TYPES = {"incident": "gotcha", "hypothesis": "pattern"}
_MOST_RESULTS = 1000


# Records, not requests: TRW's tools have more arguments, and those mean nothing here.
class Init(Record):
    task_name: str
    objective: str = ""


class TrwLearn(Record):
    summary: str
    detail: str = ""
    tags: list[str] = Field(default_factory=list)
    evidence: list[str] = Field(default_factory=list)
    impact: float = 0.5
    type: str = "pattern"
    expires: str = ""
    assertions: list[Check] = Field(default_factory=list)
    domain: list[str] = Field(default_factory=list)
    phase_affinity: list[str] = Field(default_factory=list)
    scope: str = "project"


class TrwRecall(Record):
    query: str = "*"
    tags: list[str] = Field(default_factory=list)
    min_impact: float = 0
    max_results: int = Field(25, ge=0)


class TrwCheckpoint(Record):
    message: str
    run_path: str | None = None


def _init(call: Call, request: Init) -> dict[str, Any]:
    state = runs.start(call, StartRun(task=request.task_name, objective=request.objective))
    return state.model_dump(mode="json") | {"run_id": state.id, "run_path": state.id}


def _learn(call: Call, request: TrwLearn) -> dict[str, Any]:
    notes = [request.detail, *(f"Evidence: {line}" for line in request.evidence)]
    expires_at = None
    try:
        expires_at = TypeAdapter(Time).validate_python(request.expires)
    except ValidationError:
        notes += [f"Expires: {request.expires}"] if request.expires else []
    fields = {
        "summary": request.summary,
        "detail": "\n".join(notes),
        "type": _TYPES.get(request.type, request.type),
        "impact": request.impact,
        "tags": list(dict.fromkeys([*request.tags, *request.domain, *request.phase_affinity])),
        "checks": request.assertions,
        "scope": "user" if request.scope == "user" else "project",
        "expires_at": expires_at,
    }
    learned = learnings.learn(call, Learn.model_validate(fields))
    return learned.model_dump(mode="json") | {"learning_id": learned.id}


def _recall(call: Call, request: TrwRecall) -> dict[str, Any]:
    wanted = min(request.max_results or _MOST_RESULTS, _MOST_RESULTS)
    limit = _MOST_RESULTS if request.tags or request.min_impact else wanted
    if request.query.strip() in ("", "*"):
        listed = editing.list_cards(call, kind="learning", limit=limit).cards
        fresh = [card for card in listed if not call.core.engine.eligibility.has_expired(card)]
        found = [Recalled(**dict(card), score=0, confident=False) for card in fresh]
    else:
        found = learnings.recall(call, Search(query=request.query, limit=limit)).cards
    kept = [
        recalled_json(call, card)
        for card in found
        if card.impact >= request.min_impact
        and (not request.tags or set(request.tags) & set(card.tags))
    ]
    return {"query": request.query, "learnings": kept[:wanted]}


def _checkpoint(call: Call, request: TrwCheckpoint) -> dict[str, Any]:
    saved = SaveCheckpoint(message=request.message, id=request.run_path)
    return runs.checkpoint(call, saved).model_dump(mode="json")


TRW_TOOLS: tuple[Tool[Any], ...] = (
    replace(TOOLS[0], name="trw_session_start"),
    Tool("trw_init", "Start a run.", Init, _init),
    Tool("trw_recall", "Search the learnings; * lists them.", TrwRecall, _recall, read_only=True),
    Tool("trw_learn", "Save one fact that a later session should know.", TrwLearn, _learn),
    Tool("trw_checkpoint", "Record what is done in a run.", TrwCheckpoint, _checkpoint),
)
