"""A project's sessions and deliveries, a page at a time, for the console."""

import hashlib
from datetime import timedelta

from cuecard.core import Call
from cuecard.roles.access import roles_of
from cuecard.runs.hooks import RunsCapability
from cuecard.schema.activity import Day, Session
from cuecard.schema.console import ActivityPage, SessionPage

DAYS_SHOWN = 30
_SESSIONS_WATCHED = 20


def activity(
    call: Call, project: str, *, session: str | None, before: int | None, limit: int
) -> ActivityPage:
    """Return a page of deliveries, with the cues that stayed silent but had near misses."""
    call.require_user("watch all sessions")
    found = call.core.deliveries.recent(
        project=project, session=session, silent=True, before=before, limit=limit + 1
    )
    named = (choice.id for one in found[:limit] for choice in [*one.cards, *one.near_misses])
    return ActivityPage(
        deliveries=found[:limit],
        more=len(found) > limit,
        cards=call.core.cards.get_many(named),
        days=_days(call, project),
    )


def sessions(call: Call, project: str, limit: int, offset: int = 0) -> SessionPage:
    call.require_user("watch all sessions")
    found = recent_sessions(call, project, limit + 1, offset)
    return SessionPage(sessions=found[:limit], more=len(found) > limit)


def recent_sessions(call: Call, project: str | None, limit: int, offset: int) -> list[Session]:
    """Return the latest sessions of one project or of all, each with its role."""
    bindings = roles_of(call).bindings
    found = call.core.sessions.recent(limit, offset, project)
    return [each.model_copy(update={"role": bindings.role_of(each.id)}) for each in found]


def pulse(call: Call, project: str) -> str:
    """Return a short text that changes once there is something new to show, or after a minute."""
    newest = call.core.deliveries.recent(project=project, silent=True, limit=1)
    watched = recent_sessions(call, project, _SESSIONS_WATCHED, 0)
    runs = call.core.capability(RunsCapability).runs
    state = (
        [delivery.id for delivery in newest],
        [(session.id, session.live, session.role) for session in watched],
        [run.updated_at for run in runs.store.newest(project, 1)],
        call.core.cards.last_change,
    )
    return f"{hashlib.sha256(repr(state).encode()).hexdigest()[:16]}-{call.core.clock():%H%M}"


def _days(call: Call, project: str) -> list[Day]:
    known = {day.day: day for day in call.core.deliveries.days(project)}
    today = call.core.clock().date()
    names = [(today - timedelta(days=back)).isoformat() for back in reversed(range(DAYS_SHOWN))]
    return [
        known.get(name) or Day(day=name, cues=0, deliveries=0, cards=0, tokens=0) for name in names
    ]
