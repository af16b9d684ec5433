"""Starts and stops team sync, and reports on its health."""

from typing import Any

from cuecard.context.cues import kind_of
from cuecard.core import Call, Capability, Core, HookCall
from cuecard.schema.manager import Finding
from cuecard.team.service import Team
from cuecard.text import counted

# A large import during an outage must not slow every `session_start`.
_PENDING_COUNTED = 1000


class TeamCapability(Capability):
    def __init__(self, core: Core) -> None:
        self._store = core.store
        self.service = Team(core)

    def observe(self, hook: HookCall) -> None:
        self.service.join_if_shared(hook.workspace, wait=kind_of(hook.event) == "session_start")

    def start(self) -> None:
        self.service.start()

    def close(self) -> None:
        self.service.close()

    def is_busy(self) -> bool:
        return self.service.is_busy()

    def settings_changed(self) -> None:
        self.service.request_rounds()

    def forget_project(self, project: str) -> None:
        # In the transaction that purges its cards, or the team would hear of those purges.
        self.service.leave(project)
        self._store.after_commit(self.service.drop_unused_servers)

    def move_project(self, source: str, target: str) -> None:
        self._store.after_commit(self.service.drop_unused_servers)

    def forget_role(self, role: str) -> None:
        self.service.leave_role(role)

    def health(self, project: str) -> dict[str, Any]:
        """Return the state of sync for `session_start`, without waiting for the server."""
        state = self.service.health(project, _PENDING_COUNTED)
        if state.status == "not_configured":
            return {"status": state.status}
        shown = {"status", "pending", "consecutive_failures", "last_sync_at"}
        advisory = (
            "Team sync is failing, so the team's cards may be stale. See `cuecard team status`."
        )
        return state.model_dump(mode="json", include=shown) | {
            "degraded": state.degraded,
            "advisory": advisory if state.degraded else "",
        }

    def diagnose(self, call: Call) -> list[Finding]:
        """Sync once and report on it, so that the doctor does not show an old success."""
        if (workspace := call.place) is None:
            return []
        self.service.probe(workspace)
        return self.summarise(call)

    def summarise(self, call: Call) -> list[Finding]:
        state = self.service.status(call.workspace.project)
        if state.status == "not_configured":
            return []
        parts = [
            f"{state.shared} cards shared on {state.server}." if state.server else "",
            state.detail,
        ]
        if state.conflicts:
            parts.append(f"`cuecard review` has {counted(state.conflicts, 'concurrent edit')}.")
        if state.skipped:
            parts.append("Some of the team's cards were skipped; see `cuecard team status`.")
        return [Finding(name="team", ok=not state.degraded, detail=" ".join(filter(None, parts)))]
