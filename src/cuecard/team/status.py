"""The state of a project's sync, from what is known here. It never asks the server."""

from cuecard.clock import from_epoch
from cuecard.errors import CuecardError
from cuecard.schema.team import CONFLICT_SOURCE, URL_VARIABLE, TeamState, TeamStatus
from cuecard.team import naming
from cuecard.team.failures import OfflineError
from cuecard.team.service import Team, unknown_url
from cuecard.team.shares import FROM_ENVIRONMENT, Share

_SKIPPED_SHOWN = 20
_NOT_SHARED = "This project is not shared. `cuecard team connect URL --as NAME` shares it."


def health(team: Team, project: str, pending_at_most: int = -1) -> TeamStatus:
    """Without the other counts, which take long in a large store."""
    shares = team.shares.of_project(project)
    if not shares:
        return _unshared(team, project)
    first = shares[0]
    duty = team.duty(first.server)
    problem = duty.problem_of(shares) if duty else unknown_url(first.server)
    pending = sum(team.parts.books.count_pending(share, pending_at_most) for share in shares)
    is_behind = duty is not None and not all(duty.has_caught_up(share) for share in shares)
    state, detail = _state(team, first, problem, pending, is_behind)
    return TeamStatus(
        status=state,
        detail=detail,
        server=first.server or (duty.link.shown if duty else None) or None,
        project=naming.shown(first.name),
        author=first.author,
        roles=[naming.shown(share.name) for share in shares[1:]],
        read_only=bool(first.read_only),
        pushed=sum(share.pushed for share in shares),
        pulled=sum(share.pulled for share in shares),
        pending=pending,
        consecutive_failures=duty.link.failures if duty and problem else 0,
        last_sync_at=from_epoch(first.synced_at) if first.synced_at else None,
    )


def status(team: Team, project: str) -> TeamStatus:
    shares, books = team.shares.of_project(project), team.parts.books
    drafts = team.parts.cards.newest([share.shelf for share in shares], status="draft")
    counts = {
        "shared": sum(map(books.count_shared, shares)),
        "conflicts": sum(draft.source == CONFLICT_SOURCE for draft in drafts),
        "skipped": [card for share in shares for card in books.skipped(share, _SKIPPED_SHOWN)],
    }
    return health(team, project).model_copy(update=counts)


def _state(
    team: Team, share: Share, problem: CuecardError | None, pending: int, is_behind: bool
) -> tuple[TeamState, str]:
    waiting = f" {pending} change(s) wait on this machine." if pending else ""
    if team.parts.settings.is_paused(share.project):
        return "paused", f"Nothing is exchanged while Cuecard is paused.{waiting}"
    if problem:
        return _failure(problem), f"{problem}{waiting}"
    if is_behind or (pending and not share.read_only):
        return "syncing", f"Exchanging cards with the server.{waiting}"
    if share.read_only:
        return "read_only", f"This database role only reads, so nothing is sent.{waiting}"
    return "ok", "Up to date."


def _unshared(team: Team, project: str) -> TeamStatus:
    duty = team.duty(FROM_ENVIRONMENT)
    if duty is None:
        return TeamStatus(detail=_NOT_SHARED)
    if not team.joiner.is_waiting(project):
        return TeamStatus(detail=f"{URL_VARIABLE} only joins shared projects. {_NOT_SHARED}")
    problem = duty.link.problem
    return TeamStatus(
        status=_failure(problem) if problem else "syncing",
        detail=str(problem or f"Looking for this project at {URL_VARIABLE}."),
        server=duty.link.shown or None,
        consecutive_failures=duty.link.failures,
    )


def _failure(problem: CuecardError) -> TeamState:
    return "offline" if isinstance(problem, OfflineError) else "failing"
