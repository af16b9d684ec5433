"""The HTTP API under `/v1`, built from the table of operations, and its OpenAPI description."""

import inspect
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from cuecard.app import App
from cuecard.core import OPERATIONS, Caller, Operation
from cuecard.edge import __version__
from cuecard.errors import CuecardError, invalid
from cuecard.manager import rabi
from cuecard.manager.parameters import TheApp, TheManager, Who
from cuecard.manager.state import Manager
from cuecard.schema.console import SignInLink
from cuecard.schema.manager import ManagerStatus

# The modules that declare operations. They load with the first request, so hooks start without.
_MODULES = (
    "learnings.api",
    "editing.api",
    "briefing.session_start",
    "briefing.api",
    "briefing.overview",
    "runs.api",
    "roles.api",
    "exchange.api",
    "history.api",
    "sharing.api",
    "team.api",
    "reactions.api",
    "upkeep.projects",
    "upkeep.api",
)

# The front serves hooks itself, before this API is loaded, so that route is only described here.
_HOOK_ROUTE: dict[str, Any] = {
    "post": {
        "tags": ["manager"],
        "summary": "Answer a host's hook event",
        "parameters": [
            {"name": "host", "in": "path", "required": True, "schema": {"type": "string"}},
            {"name": "event", "in": "query", "schema": {"type": "string"}},
        ],
        "requestBody": {"content": {"application/json": {"schema": {"type": "object"}}}},
        "responses": {"200": {"description": "Exactly what the hook prints, often nothing."}},
    }
}


_own_routes = APIRouter(prefix="/v1", tags=["manager"])


@_own_routes.get("/manager")
def manager_status(manager: TheManager) -> ManagerStatus:
    # `init` downloads the model in its own process, and then asks this.
    manager.app.core.recall.wake()
    return manager.status()


@_own_routes.post("/console/links")
def sign_in_link(manager: TheManager, who: Who) -> SignInLink:
    return manager.sign_ins.invite(manager.app.call(who))


def build_api(manager: Manager) -> FastAPI:
    api = FastAPI(title="Cuecard", version=__version__, docs_url=None, redoc_url=None)
    api.state.manager = manager
    for name in _MODULES:
        import_module(f"cuecard.{name}")
    for row in OPERATIONS:
        package = row.run.__module__.split(".")[1]
        api.add_api_route(row.path, _endpoint(row), methods=[row.method], tags=[package])
    api.include_router(_own_routes)
    api.include_router(rabi.router)
    describe = api.openapi

    def openapi() -> dict[str, Any]:
        description = describe()
        description["paths"]["/v1/hooks/{host}"] = _HOOK_ROUTE
        return description

    api.openapi = openapi  # type: ignore[method-assign]
    api.add_api_route("/v1/openapi.json", openapi, include_in_schema=False)

    async def refuse(_: Request, error: Exception) -> JSONResponse:
        if isinstance(error, HTTPException):
            message = f"{error.detail}. /v1/openapi.json lists the routes."
            return JSONResponse({"error": message}, error.status_code, error.headers)
        if isinstance(error, RequestValidationError):
            error = invalid(error.errors())
        refusal = manager.app.refusal(error)
        return JSONResponse({"error": str(refusal)}, refusal.status)

    for kind in (HTTPException, RequestValidationError, ValidationError, CuecardError, Exception):
        api.add_exception_handler(kind, refuse)
    return api


def _endpoint(row: Operation) -> Callable[..., Any]:
    """Return the operation as FastAPI calls it: with the app and the caller in place of `call`."""

    @wraps(row.run)
    def endpoint(app: App, who: Caller, **arguments: Any) -> Any:
        is_placed = row.needs_project or who.origin == "agent"
        result = row.run(app.call(who) if is_placed else app.call_in(None, who), **arguments)
        return JSONResponse(row.encode(result)) if row.encode else result

    signature = inspect.signature(row.run)
    call, *others = signature.parameters.values()
    ours = [call.replace(name="app", annotation=TheApp), call.replace(name="who", annotation=Who)]
    endpoint.__signature__ = signature.replace(parameters=[*ours, *others])  # type: ignore[attr-defined]
    return endpoint
