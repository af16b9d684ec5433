"""The routes that RabiRoute's Codex plugin calls, in its `{code, data}` envelope."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute

from cuecard import hosts
from cuecard.app import App
from cuecard.core import Call, Caller
from cuecard.edge import __version__
from cuecard.edge.markers import find_markers
from cuecard.errors import InvalidError, invalid
from cuecard.hosts.fields import Fields
from cuecard.manager.asgi import take_body_as_json
from cuecard.manager.parameters import TheApp, Who
from cuecard.roles import api as roles
from cuecard.schema.events import Reply
from cuecard.schema.roles import Bind, Binding

Json = Annotated[dict[str, Any], Body()]
_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]
_SPELLINGS = {
    "sessionId": "session_id",
    "eventName": "hook_event_name",
    "turnId": "turn_id",
    "toolName": "tool_name",
    "toolUseId": "tool_use_id",
    "toolInput": "tool_input",
    "toolResponse": "tool_response",
}


class _Enveloped(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Any]:
        handle: Callable[[Request], Awaitable[Response]] = super().get_route_handler()

        async def enveloped(request: Request) -> Response:
            take_body_as_json(request.scope)
            try:
                return await handle(Request(request.scope, request.receive))
            except Exception as error:
                cause = error
                if isinstance(error, RequestValidationError):
                    cause = invalid(error.errors())
                refusal = request.app.state.manager.app.refusal(cause)
                status = refusal.status if refusal.status in (403, 503) else 400
                return _refused(str(refusal), status)

        return enveloped


router = APIRouter(prefix="/api/codex-hook", tags=["rabiroute"], route_class=_Enveloped)


@router.post("/context")
def rabi_context(app: TheApp, who: Who, body: Json) -> JSONResponse:
    _call(app, who).require_user("send hook events")
    payload = _as_codex_sends_it(app, body)
    session = Fields(payload).id("session_id")
    if not session or not Fields(payload).text("hook_event_name"):
        raise InvalidError("An event needs session_id and hook_event_name. Send both.")
    event = hosts.parse("codex", payload)
    event = event and replace(event, traits=replace(event.traits, has_our_tools=False))
    with app.core.pace.urgent():
        reply = app.answer(event) if event else Reply()
    markers = find_markers(event.prompt) if event else []
    data = {
        "action": markers[0][0].replace("use", "bind") if len(markers) == 1 else "none",
        "binding": _binding(app, app.roles.bindings.get(session)),
        # The plugin of version 0.2 passes on no denial, so the reason goes as context too.
        "additionalContext": reply.context or reply.denial,
    }
    decision = {"permissionDecision": "deny", "reason": reply.denial}
    return _ok(data | ({"toolDecision": decision} if reply.denial else {}))


@router.get("/roles")
def rabi_roles(app: TheApp) -> JSONResponse:
    return _ok({"roleIds": app.roles.registry.ids()})


@router.get("/doctor")
def rabi_doctor(app: TheApp) -> JSONResponse:
    problems = list(filter(None, [app.core.settings.problem, *app.roles.registry.problems()]))
    about = {"ok": not problems, "problems": problems, "manager": f"cuecard {__version__}"}
    known = {"rolesRoot": app.core.settings.get().roles.dir, "roleIds": app.roles.registry.ids()}
    return _ok(about | known | {"bindings": [_binding(app, b) for b in app.roles.bindings.all()]})


@router.get("/sessions")
def rabi_sessions(app: TheApp) -> JSONResponse:
    return _ok({"sessions": [_binding(app, binding) for binding in app.roles.bindings.all()]})


@router.get("/sessions/{of:path}")
def rabi_status(app: TheApp, who: Who, of: str) -> JSONResponse:
    return _ok(_binding(app, roles.binding_status(_call(app, who), of)))


@router.put("/sessions/{of:path}")
@router.patch("/sessions/{of:path}")
def rabi_bind(app: TheApp, who: Who, of: str, body: Json) -> JSONResponse:
    request = Bind(session=of, role=Fields(body).text("roleId"))
    return _ok(_binding(app, roles.bind(_call(app, who), request)))


@router.delete("/sessions/{of:path}")
def rabi_unbind(app: TheApp, who: Who, of: str) -> JSONResponse:
    removed = _binding(app, roles.binding_status(_call(app, who), of))
    roles.unbind(_call(app, who), of)
    return _ok({"removed": removed})


@router.api_route("/{path:path}", methods=_METHODS, include_in_schema=False)
def rabi_unknown(request: Request) -> JSONResponse:
    message = f"There is no such {request.method} route. /v1/openapi.json lists them."
    return _refused(message, 404)


def _call(app: App, who: Caller) -> Call:
    return app.call_in(None, who)


def _as_codex_sends_it(app: App, body: dict[str, Any]) -> dict[str, Any]:
    """Complete an event. The plugin's CLI replays them with no folder, or with input as text."""
    payload = {_SPELLINGS.get(name, name): value for name, value in body.items()}
    if isinstance(payload.get("tool_input"), str):
        payload["tool_input"] = {"command": payload["tool_input"]}
    if not Fields(payload).path("cwd"):
        known = app.core.sessions.get(Fields(payload).id("session_id"))
        payload["cwd"] = known.cwd if known else str(Path.home())
    return payload


def _binding(app: App, binding: Binding) -> dict[str, Any] | None:
    if binding.role is None:
        return None
    own = binding.model_dump(mode="json")
    fields = {"sessionId": binding.session, "roleId": binding.role}
    fields |= {"createdAt": own["created_at"], "updatedAt": own["updated_at"]}
    if session := app.core.sessions.get(binding.session):
        fields |= {"lastEventAt": session.last_event_at.isoformat(), "cwd": session.cwd}
    return fields


def _refused(message: str, status: int) -> JSONResponse:
    return JSONResponse({"code": -1, "message": message}, status)


def _ok(data: object) -> JSONResponse:
    return JSONResponse({"code": 0, "data": data})
