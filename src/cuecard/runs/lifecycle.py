"""Starts, checkpoints, adopts and ends runs, and decides who may do so."""

from datetime import timedelta
from typing import Any

from cuecard.activity.sessions import Sessions
from cuecard.cards.identity import new_id
from cuecard.clock import Clock
from cuecard.errors import ConflictError, NotFoundError
from cuecard.files import is_inside
from cuecard.projects.git import has_worktree
from cuecard.runs.store import RunStore
from cuecard.schema.projects import Workspace
from cuecard.schema.runs import (
    PHASES,
    Checkpoint,
    Run,
    RunState,
    RunStatus,
    SaveCheckpoint,
    StartRun,
)

STALE_AFTER = timedelta(hours=48)
_MOST_HOLDERS = 20


class Runs:
    def __init__(self, store: RunStore, sessions: Sessions, clock: Clock) -> None:
        self.store = store
        self._sessions = sessions
        self._clock = clock

    def start(self, workspace: Workspace, session: str | None, request: StartRun) -> Run:
        now = self._clock()
        run = Run(
            id=f"run-{new_id()}",
            project=workspace.project,
            worktree=workspace.root,
            task=request.task,
            objective=request.objective,
            created_at=now,
            updated_at=now,
        )
        return self._pin(run, workspace, session)

    def checkpoint(self, workspace: Workspace, session: str | None, request: SaveCheckpoint) -> Run:
        with self.store.database.write():
            run = self._open_run(workspace, session, request.id)
            state = {
                "phase": request.phase or run.phase,
                "progress": request.progress or run.progress,
            }
            saved = Checkpoint.model_validate(dict(request) | state | {"at": self._clock()})
            return self.store.put(self._changed(run, last=saved, **state), [saved])

    def keep_alive(self, workspace: Workspace, session: str | None, run_id: str | None) -> Run:
        """Note that a run is still worked on, so that it does not go stale."""
        with self.store.database.write():
            return self.store.put(self._changed(self._open_run(workspace, session, run_id)))

    def adopt(self, workspace: Workspace, session: str | None, run_id: str, force: bool) -> Run:
        with self.store.database.write():
            run = self.require(workspace, run_id)
            if not force:
                self._refuse_if_taken(run, session)
                if run.status != "open":
                    raise ConflictError(f"Run {run.id} is {run.status}. Use force to reopen it.")
                if not has_worktree(workspace, run.worktree):
                    raise ConflictError(
                        f"Run {run.id} belongs to {run.worktree}. Use force to move it here."
                    )
            return self._pin(self._changed(run, status="open"), workspace, session)

    def pass_to_fork(self, parent: str, fork: str, project: str) -> None:
        """Give a fork its parent's run, which the parent keeps too."""
        with self.store.database.write():
            for run in self._held_by(parent, project):
                others = [session for session in _holders(run) if session != fork]
                self.store.put(_held(run, [*others, fork][-_MOST_HOLDERS:]))

    def end(
        self,
        workspace: Workspace,
        session: str | None,
        status: RunStatus,
        run_id: str | None = None,
        force: bool = False,
    ) -> Run:
        with self.store.database.write():
            run = self._open_run(workspace, session, run_id, force)
            return self.store.put(self._changed(run, status=status))

    def current(self, workspace: Workspace, session: str | None) -> Run | None:
        """Return the session's run; with no session, the worktree's only open run."""
        if session:
            # The pin holds while the agent is in a sibling worktree or a nested repository.
            pinned = self._held_by(session, workspace.project)
            own = [run for run in pinned if run.project == workspace.project]
            outer = [run for run in pinned if is_inside(workspace.root, run.worktree)]
            return next(iter(own + outer), None)
        candidates = self.unfinished(workspace) or self.open_in(workspace)
        return candidates[0] if len(candidates) == 1 else None

    def require_current(self, workspace: Workspace, session: str | None) -> Run:
        if run := self.current(workspace, session):
            return run
        listed = ", ".join(f"{run.id} ({run.task[:60]!r})" for run in self.open_in(workspace)[:10])
        if not listed:
            raise NotFoundError("No run is open in this worktree. Start one first.")
        if session:
            raise ConflictError(f"This session has no run. Start one, or adopt one of: {listed}.")
        raise ConflictError(f"Several runs are open: {listed}. Name the session or the run's id.")

    def require(self, workspace: Workspace, run_id: str) -> Run:
        run = self.store.get(run_id)
        if not run or run.project != workspace.project:
            raise NotFoundError(f"This project has no run {run_id[:80]!r}. See `cuecard run list`.")
        return run

    def open_in(self, workspace: Workspace) -> list[Run]:
        return [
            run
            for run in self.store.open_in(workspace.project)
            if has_worktree(workspace, run.worktree)
        ]

    def unfinished(self, workspace: Workspace) -> list[Run]:
        """Return the open runs that have not gone stale, newest first."""
        return [run for run in self.open_in(workspace) if not self.is_stale(run)]

    def is_stale(self, run: Run) -> bool:
        cutoff = self._clock() - STALE_AFTER
        if run.status != "open" or run.updated_at >= cutoff:
            return False
        holder = self._sessions.get(run.session) if run.session else None
        return not holder or holder.last_event_at < cutoff

    def is_taken(self, run: Run, session: str | None) -> bool:
        holders = _holders(run) if run.status == "open" else []
        return session not in holders and any(map(self._sessions.is_live, holders))

    def state(self, run: Run) -> RunState:
        return RunState(
            active_run=run.id if run.status == "open" else None,
            id=run.id,
            task=run.task,
            phase=run.phase,
            progress=run.progress or f"phase {PHASES.index(run.phase) + 1} of {len(PHASES)}",
            last_checkpoint=run.last.message if run.last else None,
            next=(run.last.next or None) if run.last else None,
            objective=run.objective or None,
            status="stale" if self.is_stale(run) else run.status,
            session=run.session,
            worktree=run.worktree,
            updated_at=run.updated_at,
        )

    def _open_run(
        self, workspace: Workspace, session: str | None, run_id: str | None, force: bool = False
    ) -> Run:
        if not run_id:
            return self.require_current(workspace, session)
        run = self.require(workspace, run_id)
        if run.status != "open":
            raise ConflictError(f"Run {run.id} is {run.status} already. Start a new one.")
        if not force:
            self._refuse_if_taken(run, session)
        return run

    def _refuse_if_taken(self, run: Run, session: str | None) -> None:
        if self.is_taken(run, session):
            raise ConflictError(
                f"Run {run.id} is pinned to the live session {run.session}."
                " Use force (--force) only if the user wants it taken over."
            )

    def _pin(self, run: Run, workspace: Workspace, session: str | None) -> Run:
        """Make `run` the session's only run.

        The one that it had stays open, for anyone to adopt.
        """
        with self.store.database.write():
            for earlier in self._held_by(session, run.project) if session else ():
                if earlier.project == run.project and earlier.id != run.id:
                    self.store.put(_held(earlier, [s for s in _holders(earlier) if s != session]))
            if session not in _holders(run):
                run = _held(run, [session] if session else [])
            return self.store.put(run.model_copy(update={"worktree": workspace.root}))

    def _held_by(self, session: str, project: str) -> list[Run]:
        return self.store.pinned_to(session) + self.store.shared_with(session, project)

    def _changed(self, run: Run, **changes: Any) -> Run:
        return run.model_copy(update=changes | {"updated_at": self._clock()})


def _holders(run: Run) -> list[str]:
    return [*run.forked_from, run.session] if run.session else []


def _held(run: Run, holders: list[str]) -> Run:
    session = holders[-1] if holders else None
    return run.model_copy(update={"session": session, "forked_from": holders[:-1]})
