"""Puts the pages together, behind the gate."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from cuecard.app import App
from cuecard.console.gate import STATIC_PATH, Gate
from cuecard.console.pages import (
    activity,
    cards,
    health,
    history,
    knowledge,
    preview,
    reactions,
    review,
    roles,
    runs,
)
from cuecard.console.rendering import render
from cuecard.console.sign_ins import SignIns
from cuecard.console.view import ElsewhereError, View, page_refusal
from cuecard.errors import CuecardError, NotFoundError, invalid

PAGES = (activity, cards, review, preview, history, runs, roles, knowledge, reactions, health)


def build_console(app: App, sign_ins: SignIns) -> Gate:
    site = FastAPI(openapi_url=None, redirect_slashes=False)
    site.state.app = app
    site.mount(STATIC_PATH, StaticFiles(packages=[("cuecard.console", "static")]))
    for page in PAGES:
        site.include_router(page.router)

    def refuse(request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            error = NotFoundError("There is no such page. Choose one from the menu.")
        if isinstance(error, RequestValidationError):
            error = invalid(error.errors())
        refusal = page_refusal(app, error)
        elsewhere = error.url if isinstance(error, ElsewhereError) else ""
        try:
            values = {"message": str(refusal), "elsewhere": elsewhere}
            return View(request).page("refused.html", refusal.status, **values)
        except Exception:
            # The menu needs a project and a readable store, and either may be what is missing.
            return render("closed.html", refusal.status, message=str(refusal), onward=True)

    for kind in (HTTPException, RequestValidationError, ValidationError, CuecardError, Exception):
        site.add_exception_handler(kind, refuse)
    return Gate(app, sign_ins, site)
