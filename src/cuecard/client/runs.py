from cuecard.client.connection import Connection, segment
from cuecard.schema.runs import RunHistory, RunList, RunState


class RunCalls(Connection):
    """These act for the client's `session`; with none, on the worktree's only open run."""

    def run_start(self, task: str, *, objective: str = "") -> RunState:
        return self._call(RunState, "POST", "/v1/runs", {"task": task, "objective": objective})

    def run_checkpoint(
        self,
        message: str,
        *,
        phase: str | None = None,
        next: str = "",
        progress: str = "",
        run_id: str | None = None,
    ) -> RunState:
        body = {"message": message, "phase": phase, "next": next, "progress": progress}
        return self._call(RunState, "POST", "/v1/runs/checkpoint", body | {"id": run_id})

    def run_status(self, run_id: str | None = None) -> RunState:
        return self._act("status", run_id, False)

    def run_adopt(self, run_id: str, *, force: bool = False) -> RunState:
        return self._act("adopt", run_id, force)

    def run_finish(self, run_id: str | None = None, *, force: bool = False) -> RunState:
        return self._act("finish", run_id, force)

    def run_abandon(self, run_id: str | None = None, *, force: bool = False) -> RunState:
        return self._act("abandon", run_id, force)

    def run_list(self, *, limit: int = 50) -> RunList:
        return self._call(RunList, "GET", "/v1/runs", limit=limit)

    def run_history(self, run_id: str) -> RunHistory:
        return self._call(RunHistory, "GET", f"/v1/runs/{segment(run_id)}")

    def _act(self, action: str, run_id: str | None, force: bool) -> RunState:
        body = {"action": action, "id": run_id, "force": force}
        return self._call(RunState, "POST", "/v1/runs/action", body)
