"""The HTTP API under `/v1`, and its OpenAPI description."""

from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from cuecard.edge import __version__
from cuecard.errors import CuecardError, invalid
from cuecard.manager.routes import (
    cards,
    console,
    context,
    exchange,
    projects,
    rabi,
    reactions,
    review,
    roles,
    runs,
    service,
    team,
)
from cuecard.manager.state import Manager

ROUTERS = (
    cards.router,
    context.router,
    runs.router,
    exchange.router,
    review.router,
    team.router,
    reactions.router,
    roles.router,
    rabi.router,
    projects.router,
    service.router,
    console.router,
)


def build_api(manager: Manager) -> FastAPI:
    api = FastAPI(title="Cuecard", version=__version__, docs_url=None, redoc_url=None)
    api.state.manager = manager
    for router in ROUTERS:
        api.include_router(router)
    describe = api.openapi

    def openapi() -> dict[str, Any]:
        description = describe()
        description["paths"]["/v1/hooks/{host}"] = context.HOOK_ROUTE
        return description

    api.openapi = openapi  # type: ignore[method-assign]
    api.add_api_route("/v1/openapi.json", openapi, include_in_schema=False)

    async def refuse(_: Request, error: Exception) -> JSONResponse:
        if isinstance(error, HTTPException):
            message = f"{error.detail}. /v1/openapi.json lists the routes."
            return JSONResponse({"error": message}, error.status_code, error.headers)
        if isinstance(error, RequestValidationError):
            error = invalid(error.errors())
        refusal = manager.refusal(error)
        return JSONResponse({"error": str(refusal)}, refusal.status)

    for kind in (HTTPException, RequestValidationError, ValidationError, CuecardError, Exception):
        api.add_exception_handler(kind, refuse)
    return api
