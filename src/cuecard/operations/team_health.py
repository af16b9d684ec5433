"""What `session_start` and the doctor say about team sync. Neither waits for the server."""

from typing import Any

from cuecard.operations.app import App
from cuecard.schema.manager import Finding
from cuecard.schema.projects import Workspace
from cuecard.team import status

# A large import during an outage must not slow every `session_start`.
_PENDING_COUNTED = 1000


def sync_health(app: App, project: str) -> dict[str, Any]:
    state = status.health(app.team, project, _PENDING_COUNTED)
    if state.status == "not_configured":
        return {"status": state.status}
    shown = {"status", "pending", "consecutive_failures", "last_sync_at"}
    advisory = "Team sync is failing, so the team's cards may be stale. See `cuecard team status`."
    return state.model_dump(mode="json", include=shown) | {
        "degraded": state.degraded,
        "advisory": advisory if state.degraded else "",
    }


def team_findings(app: App, workspace: Workspace) -> list[Finding]:
    """The doctor has time for a round, so that it does not report an old success."""
    app.team.probe(workspace)
    state = status.status(app.team, workspace.project)
    if state.status == "not_configured":
        return []
    parts = [
        f"{state.shared} cards shared on {state.server}." if state.server else "",
        state.detail,
    ]
    if state.conflicts:
        parts.append(f"{state.conflicts} concurrent edit(s) wait in `cuecard review`.")
    if state.skipped:
        parts.append("Some of the team's cards were skipped; see `cuecard team status`.")
    return [Finding(name="team", ok=not state.degraded, detail=" ".join(filter(None, parts)))]
