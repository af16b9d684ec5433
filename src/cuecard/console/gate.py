"""Stands before every page: it signs browsers in and out, and turns all others away."""

import hashlib
import hmac
from urllib.parse import parse_qsl

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cuecard.app import App
from cuecard.console.rendering import render
from cuecard.console.sign_ins import SIGN_IN_PATH, SignIn, SignIns

STATIC_PATH = "/static"
_SIGN_OUT_PATH = "/sign-out"
_MOST_FIELDS = 500
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With `no-referrer`, browsers would send our own forms with `Origin: null`.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_SIGNED_OUT = "This browser is not signed in. Run `cuecard ui` in a terminal to open the console."
_USED_LINK = "This link has been used or has expired. Run `cuecard ui` for a new one."
_FOREIGN = "This request did not come from a page of the console. Reload the page and try again."


class Gate:
    def __init__(self, app: App, sign_ins: SignIns, site: ASGIApp) -> None:
        self._sign_ins, self._clock, self._site = sign_ins, app.core.clock, site
        # Cookies ignore the port, so two homes need two names.
        home = app.core.home.root.encode(errors="replace")
        self._cookie = f"cuecard_{hashlib.sha256(home).hexdigest()[:12]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_static = scope["path"].startswith(f"{STATIC_PATH}/")

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = {"Cache-Control": "max-age=3600" if is_static else "no-store"}
                MutableHeaders(scope=message).update(_HEADERS | caching)
            await send(message)

        own_answer = None if is_static else await self._answer(Request(scope, receive))
        if own_answer is None and "once" in dict(scope.get("cuecard.form", ())):
            await self._save_once(scope, receive, with_headers)
        else:
            await (own_answer or self._site)(scope, receive, with_headers)

    async def _save_once(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Let a form through. The same one again, as from a double click, gets the first answer."""
        sign_in: SignIn = scope["cuecard.sign_in"]
        key = hash((scope["path"], *scope["cuecard.form"]))

        async def remembering(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] == 303:
                sign_in.saved[key] = MutableHeaders(scope=message)["location"], sign_in.notice
            await send(message)

        async with sign_in.saving:
            if key in sign_in.saved:
                location, sign_in.notice = sign_in.saved[key]
                await RedirectResponse(location, 303)(scope, receive, send)
            else:
                await self._site(scope, receive, remembering)

    async def _answer(self, request: Request) -> Response | None:
        """Return our own answer, or None to let the request through with its sign-in noted."""
        if _is_from_another_page(request):
            return _closed(_FOREIGN, 403)
        path = request.scope["path"]
        sign_in = self._sign_ins.find(request.cookies.get(self._cookie, ""), self._clock())
        if path == SIGN_IN_PATH and request.method == "GET":
            return self._sign_in(request.query_params.get("code", ""), sign_in)
        if sign_in is None:
            # A link on another site arrives without the cookie, but a click from here has it.
            return _closed(_SIGNED_OUT, 401, onward=_site_of(request) == "cross-site")
        fields: list[tuple[str, str]] = []
        if request.method != "GET":
            fields = await _fields(request)
            token = dict(fields).get("form_token", "").encode(errors="replace")
            if not hmac.compare_digest(token, sign_in.form_token.encode()):
                return _closed(_FOREIGN, 403, onward=True)
            if path == _SIGN_OUT_PATH:
                return self._sign_out(sign_in)
        request.scope.update({"cuecard.sign_in": sign_in, "cuecard.form": fields})
        return None

    def _sign_in(self, code: str, former: SignIn | None) -> Response:
        sign_in = self._sign_ins.redeem(code, self._clock(), former)
        if sign_in is None:
            return _closed(_USED_LINK, 401, onward=former is not None)
        response = RedirectResponse(f"/?project={sign_in.start.project}", 303)
        response.set_cookie(self._cookie, sign_in.cookie, httponly=True, samesite="strict")
        return response

    def _sign_out(self, sign_in: SignIn) -> Response:
        self._sign_ins.end(sign_in)
        response = RedirectResponse("/", 303)
        response.delete_cookie(self._cookie, httponly=True, samesite="strict")
        return response


def _site_of(request: Request) -> str:
    return request.headers.get("sec-fetch-site", "none")


def _is_from_another_page(request: Request) -> bool:
    """Return True for another page's request that is more than a link.

    SameSite does not stop a page on another port of this machine.
    """
    is_link = request.method == "GET" and request.headers.get("sec-fetch-dest") == "document"
    return _site_of(request) not in ("same-origin", "none") and not is_link


async def _fields(request: Request) -> list[tuple[str, str]]:
    """Return the form's fields, with a browser's CRLF line breaks made plain."""
    try:
        pairs = parse_qsl((await request.body()).decode(), True, max_num_fields=_MOST_FIELDS)
    except ValueError:
        return []
    return [(name, value.replace("\r\n", "\n")) for name, value in pairs]


def _closed(message: str, status: int, *, onward: bool = False) -> Response:
    return render("closed.html", status, message=message, onward=onward)
