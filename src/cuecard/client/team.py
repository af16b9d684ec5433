import os

from cuecard.client.connection import Connection, segment
from cuecard.schema.team import URL_VARIABLE, TeamStatus


class TeamCalls(Connection):
    def team_connect(self, url: str, author: str, *, project: str | None = None) -> TeamStatus:
        body = {"url": url, "author": author, "project": project}
        return self._call(TeamStatus, "POST", "/v1/team/connect", body)

    def team_sync(self) -> TeamStatus:
        """Passes `CUECARD_TEAM_URL` on, in case the manager was started without it."""
        body = {"url": os.environ.get(URL_VARIABLE, "").strip() or None}
        return self._call(TeamStatus, "POST", "/v1/team/sync", body)

    def team_status(self) -> TeamStatus:
        return self._call(TeamStatus, "GET", "/v1/team")

    def team_disconnect(self) -> TeamStatus:
        return self._call(TeamStatus, "DELETE", "/v1/team")

    def team_share(self, role: str, *, replace_persona: bool = False) -> TeamStatus:
        body = {"role": role, "replace_persona": replace_persona}
        return self._call(TeamStatus, "POST", "/v1/team/roles", body)

    def team_unshare(self, role: str) -> TeamStatus:
        return self._call(TeamStatus, "DELETE", f"/v1/team/roles/{segment(role)}")
