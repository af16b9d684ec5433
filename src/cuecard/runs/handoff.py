"""Passes unfinished work from a session that has gone to the next one in its worktree."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from cuecard.activity.sessions import Sessions
from cuecard.activity.trails import Trails
from cuecard.clock import Clock
from cuecard.errors import ConflictError, NotFoundError
from cuecard.runs.lifecycle import Runs
from cuecard.schema.activity import Trail
from cuecard.schema.projects import Workspace
from cuecard.schema.runs import Run, StartRun
from cuecard.settings import SettingsFile

TRAIL_PREFIX = "trail-"


@dataclass(frozen=True, slots=True)
class Offer:
    """Unfinished work to continue: a run, a trail, or a run with its last session's trail."""

    run: Run | None
    trail: Trail | None
    taken: bool = False

    @property
    def id(self) -> str:
        return self.run.id if self.run else f"{TRAIL_PREFIX}{self.trail and self.trail.session}"


class Handoff:
    def __init__(
        self, runs: Runs, trails: Trails, sessions: Sessions, settings: SettingsFile, clock: Clock
    ) -> None:
        self._runs = runs
        self._trails = trails
        self._sessions = sessions
        self._settings = settings
        self._clock = clock

    def trail_of(self, session: str | None, project: str) -> Trail | None:
        since = self._trails_since(project)
        return self._trails.get(session, project, since) if session and since else None

    def offer(self, workspace: Workspace, session: str | None, *, with_trail: bool) -> Offer | None:
        """Return the unfinished work in this worktree that the session could adopt, if any."""
        asking = self._sessions.get(session) if session else None
        with_trail = with_trail and not (asking and asking.began_with_clear)
        runs = self._runs.unfinished(workspace)
        if free := next((run for run in runs if not self._runs.is_taken(run, session)), None):
            trail = self.trail_of(free.session, workspace.project) if with_trail else None
            return Offer(free, trail)
        since = self._trails_since(workspace.project)
        for trail in self._trails.left_behind(workspace, since) if since and with_trail else ():
            has_work = trail.goal or trail.files or trail.failing_command
            if has_work and trail.session != session:
                return Offer(None, trail)
        return Offer(runs[0], None, taken=True) if runs else None

    def adopt(
        self, workspace: Workspace, session: str | None, offer_id: str, force: bool
    ) -> tuple[Run, Trail | None]:
        """Give the session an offered run and its trail. Adopting a trail alone starts a run."""
        trail: Trail | None
        if offer_id.startswith(TRAIL_PREFIX):
            trail = self._adoptable_trail(workspace, offer_id.removeprefix(TRAIL_PREFIX), force)
            task = (trail.goal or f"Continue the work of a {trail.host} session")[:300]
            run = self._runs.start(workspace, session, StartRun(task=task))
            self._trails.drop(trail.session)
        else:
            trail = self.trail_of(
                self._runs.require(workspace, offer_id).session, workspace.project
            )
            run = self._runs.adopt(workspace, session, offer_id, force)
        if trail and session and self._sessions.get(session):
            self._trails.drop(trail.session)
            self._trails.put(trail.model_copy(update={"session": session}), workspace)
        return run, trail

    def _adoptable_trail(self, workspace: Workspace, session: str, force: bool) -> Trail:
        trail, owner = self.trail_of(session, workspace.project), self._sessions.get(session)
        if not trail or not owner or owner.project != workspace.project:
            raise NotFoundError("That trail has expired or was adopted. Start a new run instead.")
        if owner.live and not force:
            raise ConflictError(f"Session {session} is live. Use force to take over its trail.")
        return trail

    def _trails_since(self, project: str) -> datetime | None:
        settings = self._settings.get(project)
        hours = min(settings.trail.hours, settings.activity.days * 24)
        return self._clock() - timedelta(hours=hours) if settings.trail.enabled and hours else None
