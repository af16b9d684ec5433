"""`/mcp`: stateless streamable HTTP. `?cwd=` names the project, and `?compat=` adds tools."""

import asyncio
import json
import threading
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from cuecard import hosts
from cuecard.context.text import visible
from cuecard.core import Call, Caller
from cuecard.edge import __version__
from cuecard.errors import NotFoundError
from cuecard.manager.asgi import (
    MAX_REQUEST_BYTES,
    Receive,
    Scope,
    Send,
    parse_json,
    query,
    read_body,
    replaying,
)
from cuecard.manager.mcp import no_project
from cuecard.manager.mcp.commands import COMMAND, get_prompt, list_prompts
from cuecard.manager.mcp.framing import answer_batch, with_routing_headers
from cuecard.manager.mcp.instructions import Greeting
from cuecard.manager.mcp.roles import ROLE_TOOLS
from cuecard.manager.mcp.tool import Tool
from cuecard.manager.mcp.tools import ASK, REASON8_TOOLS, TOOLS
from cuecard.manager.mcp.trw import TRW_TOOLS
from cuecard.manager.state import Manager

DEFAULT_TOOLS = (*TOOLS, *ROLE_TOOLS, ASK, COMMAND)
COMPAT_TOOLS = {"trw": TRW_TOOLS, "reason8": REASON8_TOOLS}


class McpDoor:
    def __init__(self, manager: Manager) -> None:
        self._manager = manager
        server: Server[Any] = Server(
            hosts.SERVER,
            version=__version__,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_prompts=list_prompts,
            on_get_prompt=get_prompt,
        )
        server.middleware.append(Greeting(manager.app))
        self._transport = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
        self._ready = asyncio.Event()
        self._in_flight: dict[tuple[bytes, str], threading.Event] = {}
        """Each call's `cancelled`, by its client's query and its request's id."""
        self._task: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._task = self._task or asyncio.create_task(self._keep_open())
        await self._ready.wait()
        body = await read_body(receive, MAX_REQUEST_BYTES)
        message = parse_json(body)
        if message and isinstance(message, list):
            return await answer_batch(self, message, scope, receive, send)
        self._cancel_if_asked(scope, message)
        scope = with_routing_headers(scope, message)
        return await self._transport.handle_request(scope, replaying(body, receive), send)

    def _cancel_if_asked(self, scope: Scope, message: object) -> None:
        """Pass a cancellation to its call. Without sessions, the SDK cannot pair them."""
        match message:
            case {"method": "notifications/cancelled", "params": {"requestId": request}}:
                if cancelled := self._in_flight.get((scope["query_string"], str(request))):
                    cancelled.set()

    async def _keep_open(self) -> None:
        async with self._transport.run():
            self._ready.set()
            await asyncio.Future()

    async def _list_tools(
        self, context: ServerRequestContext[Any], _: object
    ) -> types.ListToolsResult:
        takes_cwd = no_project.is_no_project(_options(context).get("cwd"))
        return types.ListToolsResult(
            tools=[_described(tool, takes_cwd) for tool in _offered(context).values()]
        )

    async def _call_tool(
        self, context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        scope = context.request.scope if context.request else {}
        key = (scope["query_string"], str(context.request_id))
        cancelled = self._in_flight[key] = scope["cuecard.cancelled"]
        try:
            # Not asyncio's few threads, which a handful of slow `ask` calls would use up.
            result = await run_in_threadpool(self._run, context, call, cancelled)
        except Exception as error:
            text = types.TextContent(type="text", text=str(self._manager.app.refusal(error)))
            return types.CallToolResult(content=[text], is_error=True)
        finally:
            self._in_flight.pop(key, None)
        # Some hosts show the model only the text, and others only the structured part.
        encoded = json.dumps(result, ensure_ascii=False, separators=(",", ":"))
        text = types.TextContent(type="text", text=encoded)
        return types.CallToolResult(content=[text], structured_content=result)

    def _run(
        self,
        context: ServerRequestContext[Any],
        call: types.CallToolRequestParams,
        cancelled: threading.Event,
    ) -> Any:
        offered = _offered(context)
        if call.name not in offered:
            raise NotFoundError(f"There is no tool {call.name[:60]!r}. Use: {', '.join(offered)}.")
        tool, given = offered[call.name], call.arguments or {}
        cwd = _options(context).get("cwd")
        resolved = self._resolve(cwd, call.meta or {}, tool, given)
        resolved = replace(resolved, caller=replace(resolved.caller, cancelled=cancelled))
        # Models send null for arguments that they mean to leave out.
        arguments = {name: value for name, value in given.items() if value is not None}
        if no_project.is_no_project(cwd):
            arguments.pop("cwd", None)
        result = tool.run(resolved, tool.arguments.model_validate(arguments))
        fields = result.model_dump(mode="json") if isinstance(result, BaseModel) else result
        root = resolved.place.root if resolved.place and given.get("scope") != "user" else ""
        if tool.files_in_project and no_project.is_no_project(root):
            fields["note"] = f"{fields.get('note') or ''} {no_project.note(root)}".strip()
        return _visible(fields)

    def _resolve(
        self, cwd: str | None, meta: Mapping[str, Any], tool: Tool[Any], given: Mapping[str, Any]
    ) -> Call:
        """Resolve the calling agent. Its hooks know its folder better than the relay does."""
        app = self._manager.app
        session, call_id = hosts.mcp_call_identity(meta)
        caller = Caller("agent", cwd, session or None)
        unplaced = cwd if no_project.is_no_project(cwd) else None
        place = app.locate(cwd, caller.session) if cwd and not unplaced else None
        # Hooks report nothing from a paused project, so there a session's last place is stale.
        entered = (place, *place.touched) if place else ()
        if paused := next(filter(app.core.whereabouts.is_paused, entered), None):
            return app.call_in(paused, caller)
        announced = app.mcp_calls.claim(call_id, tool.name, given, place.project if place else None)
        if announced and session in ("", announced.session):
            place = announced.workspace
            return app.call_in(
                place, Caller("agent", place.cwd, announced.session, announced.agent)
            )
        known = app.core.sessions.get(session) if session else None
        if known and not (place and place.cwd == known.cwd):
            return app.call(Caller("agent", known.cwd, session))
        if unplaced:
            return app.call(replace(caller, cwd=no_project.named_folder(unplaced, tool, given)))
        return app.call_in(place, caller)


def _options(context: ServerRequestContext[Any]) -> dict[str, str]:
    return query(context.request.scope) if context.request else {}


def _offered(context: ServerRequestContext[Any]) -> dict[str, Tool[Any]]:
    names = _options(context).get("compat", "").split(",")
    extra = [tool for name in names for tool in COMPAT_TOOLS.get(name, ())]
    return {tool.name: tool for tool in (*DEFAULT_TOOLS, *extra)}


@cache
def _described(tool: Tool[Any], takes_cwd: bool) -> types.Tool:
    # Codex runs a writing tool unasked only if it is neither destructive nor reaches outside.
    hints = (
        types.ToolAnnotations(read_only_hint=True)
        if tool.read_only
        else types.ToolAnnotations(destructive_hint=False, open_world_hint=tool.open_world)
    )
    schema = tool.input_schema()
    if takes_cwd:
        schema["properties"]["cwd"] = no_project.CWD_ARGUMENT
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=schema,
        annotations=hints,
    )


def _visible(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _visible(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_visible(item) for item in value]
    return visible(value) if isinstance(value, str) else value
