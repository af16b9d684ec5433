"""Passes unfinished work from a session that has gone to the next one in its worktree."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from cuecard.activity.failures import Job
from cuecard.activity.requests import is_question, states_a_task
from cuecard.activity.sessions import Sessions
from cuecard.activity.tasks import Task, task_of
from cuecard.activity.trails import Kept, LeftBehind, Trails
from cuecard.clock import Clock
from cuecard.errors import ConflictError, NotFoundError
from cuecard.projects.git import branch_of
from cuecard.projects.uncommitted import Changes
from cuecard.runs.lifecycle import Runs
from cuecard.schema.activity import Trail
from cuecard.schema.projects import Workspace
from cuecard.schema.runs import Run, StartRun
from cuecard.settings import SettingsFile

TRAIL_PREFIX = "trail-"
_CUT_SHORT, _FAILING, _CHANGED = 1, 2, 3


@dataclass(frozen=True, slots=True)
class Offer:
    """Unfinished work to continue: a run, a trail, or a run with its last session's trail."""

    run: Run | None
    trail: Trail | None
    taken: bool = False

    @property
    def id(self) -> str:
        return self.run.id if self.run else f"{TRAIL_PREFIX}{self.trail and self.trail.session}"


class _Worktree:
    """A worktree as it is now. Git is asked only about a session that wrote."""

    def __init__(self, workspace: Workspace) -> None:
        self._changes = Changes(workspace)
        self.branch = branch_of(workspace)

    def task_of(self, kept: Kept) -> Task:
        wrote = any(turn.may_have_written for turn in kept.turns)
        edited = (file for turn in kept.turns for file in turn.files)
        return task_of(kept, self._changes.around(edited) if wrote else None, self.branch)


def _rank(left: LeftBehind, task: Task, *, is_overtaken: bool) -> int:
    """Return how plainly a session left work unfinished, or 0 if it did not.

    `is_overtaken` says that a later session has edited on its branch.
    """
    failure, last = task.failure, left.kept.turns[-1]
    if task.files:
        return _CHANGED
    if is_overtaken:
        return 0
    if failure and failure.is_check and (failure.follows_edits or not task.has_edited):
        return _FAILING
    if is_question(task.goal):
        return 0
    if failure and not task.has_edited and states_a_task(task.goal):
        return _FAILING
    was_cut_short = not (last.is_answered or last.files) and (
        last.used_tools or not left.was_closed
    )
    return _CUT_SHORT if was_cut_short and states_a_task(last.request) else 0


class Handoff:
    def __init__(
        self, runs: Runs, trails: Trails, sessions: Sessions, settings: SettingsFile, clock: Clock
    ) -> None:
        self._runs = runs
        self._trails = trails
        self._sessions = sessions
        self._settings = settings
        self._clock = clock

    def trail_of(self, session: str | None, workspace: Workspace) -> Trail | None:
        kept = self._kept(session, workspace.project)
        return kept.trail(_Worktree(workspace).task_of(kept)) if kept else None

    def offer(self, workspace: Workspace, session: str | None, *, with_trail: bool) -> Offer | None:
        """Return the unfinished work in this worktree that the session could adopt, if any."""
        asking = self._sessions.get(session) if session else None
        with_trail = with_trail and not (asking and asking.began_with_clear)
        runs = self._runs.unfinished(workspace)
        if free := [run for run in runs if not self._runs.is_taken(run, session)]:
            run = next((run for run in free if self._is_on_branch(run, workspace)), free[0])
            return Offer(run, self.trail_of(run.session, workspace) if with_trail else None)
        if with_trail and (trail := self._unfinished_trail(workspace, session)):
            return Offer(None, trail)
        return Offer(runs[0], None, taken=True) if runs else None

    def adopt(
        self, workspace: Workspace, session: str | None, offer_id: str, force: bool
    ) -> tuple[Run, Trail | None]:
        """Give the session an offered run and its trail. Adopting a trail alone starts a run."""
        kept: Kept | None
        if offer_id.startswith(TRAIL_PREFIX):
            kept = self._adoptable(workspace, offer_id.removeprefix(TRAIL_PREFIX), force)
        else:
            kept = self._kept(self._runs.require(workspace, offer_id).session, workspace.project)
        trail = kept.trail(_Worktree(workspace).task_of(kept)) if kept else None
        if trail and offer_id.startswith(TRAIL_PREFIX):
            task = (trail.goal or f"Continue the work of a {trail.host} session")[:300]
            run = self._runs.start(workspace, session, StartRun(task=task))
            self._trails.drop(trail.session)
        else:
            run = self._runs.adopt(workspace, session, offer_id, force)
        if kept and session and session != kept.session and self._sessions.get(session):
            self._trails.drop(kept.session)
            self._trails.pass_on(kept, session, workspace)
        return run, trail

    def _unfinished_trail(self, workspace: Workspace, session: str | None) -> Trail | None:
        """Return the best trail: of this branch, then with the most left to do, then the newest."""
        since, worktree = self._trails_since(workspace.project), _Worktree(workspace)
        found: list[tuple[tuple[bool, int], Trail]] = []
        passes: list[Job] = []
        edited_branches: set[str] = set()
        for left in self._trails.left_behind(workspace, since) if since else ():
            kept = left.kept
            kept.failure = kept.failure.after(passes) if kept.failure else None
            task = worktree.task_of(kept)
            rank = _rank(left, task, is_overtaken=task.branch in edited_branches)
            if rank and kept.session != session:
                is_here = task.branch in ("", worktree.branch)
                found.append(((is_here and rank > _CUT_SHORT, rank), kept.trail(task)))
                if is_here and rank == _CHANGED:
                    break
            passes += kept.passes
            edited_branches |= {task.branch} if task.has_edited else set()
        return max(found, key=lambda ranked: ranked[0])[1] if found else None

    def _is_on_branch(self, run: Run, workspace: Workspace) -> bool:
        kept = self._kept(run.session, workspace.project)
        return not kept or kept.turns[-1].branch in ("", branch_of(workspace))

    def _kept(self, session: str | None, project: str) -> Kept | None:
        since = self._trails_since(project)
        return self._trails.kept(session, project, since) if session and since else None

    def _adoptable(self, workspace: Workspace, session: str, force: bool) -> Kept:
        kept, owner = self._kept(session, workspace.project), self._sessions.get(session)
        if not kept or not owner or owner.project != workspace.project:
            raise NotFoundError("That trail has expired or was adopted. Start a new run instead.")
        if owner.live and not force:
            raise ConflictError(f"Session {session} is live. Use force to take over its trail.")
        return kept

    def _trails_since(self, project: str) -> datetime | None:
        settings = self._settings.get(project)
        hours = min(settings.trail.hours, settings.activity.days * 24)
        return self._clock() - timedelta(hours=hours) if settings.trail.enabled and hours else None
