"""What FastAPI passes to every route: the manager, its app, and who is calling."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import Depends, Header, Query, Request

from cuecard.app import App
from cuecard.core import Caller
from cuecard.edge.shell_variables import HEADER, unpack
from cuecard.manager.state import Manager


async def _manager(request: Request) -> Manager:
    manager: Manager = request.app.state.manager
    return manager


async def _app(request: Request) -> App:
    return (await _manager(request)).app


async def _caller(
    request: Request,
    cwd: Annotated[str | None, Query(description="A folder in the project.")] = None,
    session: Annotated[str | None, Query(description="The calling session's id.")] = None,
    x_cuecard_origin: Annotated[Literal["user", "agent"], Header()] = "user",
) -> Caller:
    """Return who is calling. A session's token decides that, whatever the request claims."""
    fixed: Caller | None = request.scope.get("cuecard.caller")
    if cwd and not fixed and (shell := request.headers.get(HEADER)):
        (await _app(request)).github.note_shell(cwd, unpack(shell))
    caller = fixed or Caller(x_cuecard_origin, cwd, session or None)
    return replace(caller, cancelled=request.scope["cuecard.cancelled"])


TheManager = Annotated[Manager, Depends(_manager)]
TheApp = Annotated[App, Depends(_app)]
Who = Annotated[Caller, Depends(_caller)]
