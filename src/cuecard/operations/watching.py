"""A project's sessions and deliveries as they happen. For the user alone."""

import hashlib
from datetime import timedelta

from cuecard.operations import insight
from cuecard.operations.access import require_user
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.schema.activity import Day
from cuecard.schema.console import ActivityPage, SessionPage

DAYS_SHOWN = 30
_SESSIONS_WATCHED = 20


def activity(
    app: App, caller: Caller, project: str, *, session: str | None, before: int | None, limit: int
) -> ActivityPage:
    """With the cues that stayed silent but had near misses."""
    require_user(caller, "watch all sessions")
    found = app.deliveries.recent(
        project=project, session=session, silent=True, before=before, limit=limit + 1
    )
    named = (choice.id for one in found[:limit] for choice in [*one.cards, *one.near_misses])
    return ActivityPage(
        deliveries=found[:limit],
        more=len(found) > limit,
        cards=app.cards.get_many(named),
        days=_days(app, project),
    )


def sessions(app: App, caller: Caller, project: str, limit: int, offset: int = 0) -> SessionPage:
    require_user(caller, "watch all sessions")
    found = insight.sessions(app, caller, limit + 1, offset, project).sessions
    return SessionPage(sessions=found[:limit], more=len(found) > limit)


def pulse(app: App, project: str) -> str:
    """Cheap to compute, and different once there is something new to show, or a minute later."""
    newest = app.deliveries.recent(project=project, silent=True, limit=1)
    watched = app.sessions.recent(_SESSIONS_WATCHED, 0, project)
    state = (
        [delivery.id for delivery in newest],
        [(session.id, session.live, app.bindings.role_of(session.id)) for session in watched],
        [run.updated_at for run in app.runs.store.newest(project, 1)],
        app.cards.last_change,
    )
    return f"{hashlib.sha256(repr(state).encode()).hexdigest()[:16]}-{app.clock():%H%M}"


def _days(app: App, project: str) -> list[Day]:
    known = {day.day: day for day in app.deliveries.days(project)}
    today = app.clock().date()
    names = [(today - timedelta(days=back)).isoformat() for back in reversed(range(DAYS_SHOWN))]
    return [
        known.get(name) or Day(day=name, cues=0, deliveries=0, cards=0, tokens=0) for name in names
    ]
