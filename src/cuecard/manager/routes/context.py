from typing import Any

from fastapi import APIRouter
from fastapi.responses import JSONResponse

from cuecard.manager.routes.parameters import Limit, Offset, TheApp, Who
from cuecard.operations import insight
from cuecard.operations.session_start import session_start
from cuecard.schema.activity import DeliveryList, Preview, SessionList
from cuecard.schema.briefing import Brief, Previewed, SessionStart
from cuecard.schema.manager import Stats

router = APIRouter(prefix="/v1", tags=["context"])

# The front serves hooks itself, before this API is loaded, so that route is only described here.
HOOK_ROUTE: dict[str, Any] = {
    "post": {
        "tags": ["context"],
        "summary": "Answer a host's hook event",
        "parameters": [
            {"name": "host", "in": "path", "required": True, "schema": {"type": "string"}},
            {"name": "event", "in": "query", "schema": {"type": "string"}},
        ],
        "requestBody": {"content": {"application/json": {"schema": {"type": "object"}}}},
        "responses": {"200": {"description": "Exactly what the hook prints, often nothing."}},
    }
}


@router.post("/brief", response_model=Brief)
def brief(app: TheApp, who: Who, request: SessionStart) -> JSONResponse:
    return JSONResponse(session_start(app, who, request).payload())


@router.post("/preview")
def preview(app: TheApp, who: Who, request: Preview) -> Previewed:
    return insight.preview(app, who, request)


@router.get("/deliveries")
def why(app: TheApp, who: Who, of: str | None = None, limit: Limit = 20) -> DeliveryList:
    """`of` names a session."""
    return insight.why(app, who, of, limit)


@router.get("/sessions")
def sessions(app: TheApp, who: Who, limit: Limit = 100, offset: Offset = 0) -> SessionList:
    return insight.sessions(app, who, limit, offset)


@router.get("/stats")
def stats(app: TheApp, who: Who) -> Stats:
    return insight.stats(app, who)
