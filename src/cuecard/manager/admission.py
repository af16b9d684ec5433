"""Who may come in. The socket is private by its permissions; the port needs a secret."""

import re
from urllib.parse import quote

from cuecard.errors import CuecardError, RefusedError
from cuecard.manager.asgi import Scope, header, take_body_as_json
from cuecard.manager.peers import is_another_users
from cuecard.manager.state import Manager, is_equal, rabi_token

RABI_PREFIX = "/api/codex-hook/"
RABI_PROBE = "/meta"
_TOKEN_IN_PATH = re.compile(r"/t/([^/]+)(/.*)?")
_NOT_THE_CONSOLE = re.compile(r"/(v1|mcp|api|t|openapi\.json)(/|$)")
_ONE_CARD = re.compile(r"/v1/cards/[\w-]+")
_ROLE_WORK = re.compile(
    r"GET /v1/(cards|card-list|openapi\.json|(cards|consolidations|roles)/[^/]+)"
    r"|(GET|POST) /v1/roles/[^/]+/consolidations"
    r"|POST /v1/(roles/[^/]+/cards|consolidations/[^/]+/result)"
    r"|PATCH /v1/role-cards/[^/]+"
)


class NoTokenError(CuecardError):
    status = 401


def admit(manager: Manager, scope: Scope) -> None:
    """Raise unless the request may go on. Take a token off the path, and note its caller."""
    if scope["path"] == RABI_PROBE:
        if is_on_port(scope):
            _refuse_other_sites(manager, scope)
        return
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
    if not token and scope["path"].startswith(RABI_PREFIX):
        _admit_without_token(manager, scope)
        return
    is_usable = token.isascii() and token
    writer = manager.app.roles.packet_tokens.writer(token) if is_usable else None
    caller = manager.app.caller_with_token(writer or token) if is_usable else None
    if caller is None:
        raise NoTokenError("This needs a valid token. Send the one in the home's `token` file.")
    if writer:
        if not _ROLE_WORK.fullmatch(f"{scope['method']} {scope['path']}"):
            raise RefusedError(
                "This token reads cards, and changes only its role's: POST /v1/roles/ROLE/cards"
                " or PATCH /v1/role-cards/ID. Use the `cuecard` command for the rest."
            )
        take_body_as_json(scope)
    elif scope["method"] != "GET" or not _ONE_CARD.fullmatch(scope["path"]):
        raise RefusedError("This token only reads single cards. Use the MCP tools for the rest.")
    scope["cuecard.caller"] = caller


def _admit_without_token(manager: Manager, scope: Scope) -> None:
    """Admit RabiRoute's current plugin, which can send no token, if the user has allowed it."""
    if not manager.app.core.settings.get().manager.rabi_without_token:
        raise NoTokenError(
            "Cuecard got no token, and RabiRoute's current plugin can send none. To let it in, the"
            " user runs `cuecard config set manager.rabi_without_token true`."
        )
    # A browser is this user's program too. Only browsers send this header.
    if header(scope, b"sec-fetch-site") or is_another_users(scope["client"][1], manager.port):
        raise NoTokenError("Only your own programs come in without a token. Use `rabi_url`.")


def is_on_port(scope: Scope) -> bool:
    server = scope.get("server")
    return server is not None and isinstance(server[1], int)


def _refuse_other_sites(manager: Manager, scope: Scope) -> None:
    """Refuse a web page that reaches the port through its own name or from another origin."""
    hosts = (f"127.0.0.1:{manager.port}", f"localhost:{manager.port}")
    host, origin = header(scope, b"host"), header(scope, b"origin")
    if host not in hosts or origin not in ("", f"http://{host}"):
        raise RefusedError(f"Requests from other sites are refused. Use {manager.app.core.url}.")
