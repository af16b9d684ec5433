"""Sessions, what each cue was given, and small bar charts of the days."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.responses import PlainTextResponse, Response

from cuecard.briefing import deliveries
from cuecard.console.view import PageNumber, TheView, View
from cuecard.schema.activity import Day

router = APIRouter()

_DELIVERIES = 25
_SESSIONS = 10

_HEIGHT = 40
_LEAST_HEIGHT = 1


@dataclass(frozen=True, slots=True)
class Bar:
    day: str
    value: int
    height: float


@dataclass(frozen=True, slots=True)
class Chart:
    noun: str
    bars: list[Bar]
    total: int
    height: int = _HEIGHT


@router.get("/")
def activity(
    view: TheView,
    session: str | None = None,
    silent: bool = False,
    before: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
    page: PageNumber = 1,
) -> Response:
    """Show the activity. `page` turns the sessions, and `before` the deliveries."""
    project = view.project_id
    found = deliveries.activity(
        view.user, project, session=session, silent=silent, before=before, limit=_DELIVERIES
    )
    return view.page(
        "activity.html",
        activity=found,
        sessions=deliveries.sessions(view.user, project, _SESSIONS, (page - 1) * _SESSIONS),
        charts=[_chart(found.days, noun) for noun in ("cues", "deliveries", "tokens")],
        keeps=view.app.core.settings.get(project).activity.days > 0,
        session=session,
        silent=silent,
        before=before,
        page=page,
    )


@router.get("/pulse")
def pulse(request: Request, activity: bool = False) -> Response:
    return PlainTextResponse(View(request).pulse(activity))


def _chart(days: Sequence[Day], noun: str) -> Chart:
    """Return the bars for `noun`, which names a field of `Day`."""
    values = [getattr(day, noun) for day in days]
    scale = _HEIGHT / max(*values, 1)
    bars = [
        Bar(day.day, value, round(max(value * scale, _LEAST_HEIGHT), 1))
        for day, value in zip(days, values, strict=True)
    ]
    return Chart(noun, bars, sum(values))
