"""Sessions, and what each cue was given."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.responses import PlainTextResponse, Response

from cuecard.console.chart import chart
from cuecard.console.view import USER, PageNumber, TheView, View
from cuecard.operations import watching

router = APIRouter()

_DELIVERIES = 25
_SESSIONS = 10


@router.get("/")
def activity(
    view: TheView,
    session: str | None = None,
    before: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
    page: PageNumber = 1,
) -> Response:
    """`page` turns the sessions, and `before` the deliveries."""
    app, project = view.app, view.project_id
    found = watching.activity(app, USER, project, session=session, before=before, limit=_DELIVERIES)
    return view.page(
        "activity.html",
        activity=found,
        sessions=watching.sessions(app, USER, project, _SESSIONS, (page - 1) * _SESSIONS),
        charts=[chart(found.days, noun) for noun in ("cues", "deliveries", "tokens")],
        keeps=app.settings.get(project).activity.days > 0,
        session=session,
        before=before,
        page=page,
    )


@router.get("/pulse")
def pulse(request: Request) -> Response:
    return PlainTextResponse(View(request).pulse)
