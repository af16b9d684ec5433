"""Who may come in. The socket is private by its permissions; the port always needs a secret."""

import re
from urllib.parse import quote

from cuecard.errors import CuecardError, RefusedError
from cuecard.manager.asgi import Scope, header
from cuecard.manager.state import Manager, is_equal, rabi_token

RABI_PREFIX = "/api/codex-hook/"
_TOKEN_IN_PATH = re.compile(r"/t/([^/]+)(/.*)?")
_NOT_THE_CONSOLE = re.compile(r"/(v1|mcp|api|t|openapi\.json)(/|$)")
_ONE_CARD = re.compile(r"/v1/cards/[\w-]+")


class NoTokenError(CuecardError):
    status = 401


def admit(manager: Manager, scope: Scope) -> None:
    """Raise unless the request may go on. Take a token off the path, and note its caller."""
    if is_on_port(scope) and not _NOT_THE_CONSOLE.match(scope["path"]):
        # The console asks for its own cookie. That opens nothing else, and no token opens it.
        _refuse_other_sites(manager, scope)
        scope["cuecard.console"] = True
        return
    token = header(scope, b"authorization").removeprefix("Bearer ").strip()
    in_path = _TOKEN_IN_PATH.fullmatch(scope["path"])
    if in_path:
        token, scope["path"] = in_path[1], in_path[2] or "/"
        scope["raw_path"] = quote(scope["path"]).encode()
    if is_on_port(scope):
        _refuse_other_sites(manager, scope)
    elif not in_path:
        return
    if is_equal(token, manager.token):
        return
    if is_equal(token, rabi_token(manager.token)):
        if not scope["path"].startswith(RABI_PREFIX):
            raise RefusedError(f"This token opens only {RABI_PREFIX}. Use the manager's own.")
        return
    caller = manager.app.caller_with_token(token) if token.isascii() and token else None
    if caller is None:
        raise NoTokenError("This needs a valid token. Send the one in the home's `token` file.")
    if scope["method"] != "GET" or not _ONE_CARD.fullmatch(scope["path"]):
        raise RefusedError("This token only reads single cards. Use the MCP tools for the rest.")
    scope["cuecard.caller"] = caller


def is_on_port(scope: Scope) -> bool:
    server = scope.get("server")
    return server is not None and isinstance(server[1], int)


def _refuse_other_sites(manager: Manager, scope: Scope) -> None:
    """Refuse a web page that reaches the port through its own name or from another origin."""
    hosts = (f"127.0.0.1:{manager.port}", f"localhost:{manager.port}")
    host, origin = header(scope, b"host"), header(scope, b"origin")
    if host not in hosts or origin not in ("", f"http://{host}"):
        raise RefusedError(f"Requests from other sites are refused. Use {manager.app.core.url}.")
