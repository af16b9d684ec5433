"""A project's sessions and deliveries, a page at a time, for the console."""

from datetime import timedelta

from cuecard.core import Call
from cuecard.roles.access import roles_of
from cuecard.schema.activity import Day, Session
from cuecard.schema.console import ActivityPage, SessionPage

DAYS_SHOWN = 30


def activity(
    call: Call, project: str, *, session: str | None, silent: bool, before: int | None, limit: int
) -> ActivityPage:
    """Return a page of deliveries. `silent` adds the cues that had only near misses."""
    call.require_user("watch all sessions")
    found = call.core.deliveries.recent(
        project=project, session=session, silent=silent, before=before, limit=limit + 1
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
    trails = filter(None, (call.core.trails.get(session.id, project) for session in found))
    tasks = {trail.session: trail.goal or trail.last_prompt for trail in trails}
    return SessionPage(sessions=found[:limit], more=len(found) > limit, tasks=tasks)


def recent_sessions(call: Call, project: str | None, limit: int, offset: int) -> list[Session]:
    """Return the latest sessions of one project or of all, each with its role."""
    bindings = roles_of(call).bindings
    found = call.core.sessions.recent(limit, offset, project)
    return [each.model_copy(update={"role": bindings.role_of(each.id)}) for each in found]


def _days(call: Call, project: str) -> list[Day]:
    known = {day.day: day for day in call.core.deliveries.days(project)}
    today = call.core.clock().date()
    names = [(today - timedelta(days=back)).isoformat() for back in reversed(range(DAYS_SHOWN))]
    return [
        known.get(name) or Day(day=name, cues=0, deliveries=0, cards=0, tokens=0) for name in names
    ]
