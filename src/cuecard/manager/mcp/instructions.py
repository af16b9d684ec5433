"""Greets each client with only the advice and the prompts that are of use to it."""

from typing import Any

from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp_types import CLIENT_INFO_META_KEY
from starlette.concurrency import run_in_threadpool

from cuecard import hosts
from cuecard.app import App
from cuecard.context.text import RULES_IN_JSON
from cuecard.errors import CuecardError
from cuecard.hosts.fields import Fields
from cuecard.install.places import Receipt
from cuecard.manager.asgi import query

_RECENT_SESSIONS = 50

# Codex shows only the first 250 characters, so the first paragraph stands alone.
_OPENING = (
    "Cuecard is this project's memory. Call {start}recall before solving something that may be"
    " known, learn when the user sets a rule or you find what a later session should know, and"
    " checkpoint at each milestone."
)
_START = "session_start if no hook has briefed you, "
_RUNS_AND_CARDS = (
    "Begin a long task with run_start, so that it survives compaction and can move to another"
    " agent. If a card is wrong or outdated, fix it with update, or learn a new one that supersedes"
    f" it. {RULES_IN_JSON}"
)
_ASK = (
    " Before you finish text that people will read (interface copy, docs, error messages, a pull"
    " request), call ask for a simulated audience's reaction, unless one has already arrived."
)


def instructions(*, hooks_brief: bool = False, has_reactions: bool = False) -> str:
    opening = _OPENING.format(start="" if hooks_brief else _START)
    return f"{opening}\n\n{_RUNS_AND_CARDS}{_ASK if has_reactions else ''}"


class Greeting:
    """Middleware that fits the answer to a client's first request to its host and project."""

    def __init__(self, app: App) -> None:
        self._app = app

    async def __call__(
        self, ctx: ServerRequestContext[Any, Any], call_next: CallNext
    ) -> HandlerResult:
        result = await call_next(ctx)
        if ctx.method not in ("initialize", "server/discover") or not isinstance(result, dict):
            return result
        params = Fields(ctx.params)
        client = params.child("clientInfo").text("name")
        client = client or params.child("_meta").child(CLIENT_INFO_META_KEY).text("name")
        cwd = query(ctx.request.scope).get("cwd") if ctx.request else None
        return await run_in_threadpool(self._fitted, result, hosts.of_mcp_client(client), cwd)

    def _fitted(self, result: dict[str, Any], host: str, cwd: str | None) -> dict[str, Any]:
        core = self._app.core
        try:
            project = self._app.locate(cwd, None).project if cwd else None
        except CuecardError:
            project = None
        sessions = core.sessions.recent(_RECENT_SESSIONS, project=project) if project else []
        has_hooks = any(session.host == host for session in sessions)
        reactions = core.settings.get(project).reactions
        result["instructions"] = instructions(
            hooks_brief=has_hooks,
            has_reactions=reactions.has_model or bool(reactions.triggers),
        )
        is_installed = any(place.host == host for place in Receipt.load(core.home).places)
        # There the commands are files, and prompts would list each of them twice.
        if has_hooks or is_installed:
            result["capabilities"].pop("prompts", None)
        return result
