from typing import Literal
from urllib.parse import quote

from cuecard.client.connection import Connection, segment
from cuecard.schema.roles import Binding, Packet, RemovedRole, Role, RoleList


class RoleCalls(Connection):
    def roles(self) -> RoleList:
        return self._call(RoleList, "GET", "/v1/roles")

    def role_show(self, role: str) -> Role:
        return self._call(Role, "GET", f"/v1/roles/{segment(role)}")

    def role_add(self, role: str, persona: str) -> Role:
        return self._call(Role, "POST", "/v1/roles", {"id": role, "persona": persona})

    def role_edit(
        self,
        role: str,
        persona: str | None = None,
        *,
        proposal: Literal["accept", "reject"] | None = None,
        revision: int | None = None,
    ) -> Role:
        """Give a new persona, or decide on the one that an agent has proposed."""
        body = {"persona": persona, "proposal": proposal, "revision": revision}
        return self._call(Role, "PATCH", f"/v1/roles/{segment(role)}", body)

    def role_remove(self, role: str, *, purge: bool = False) -> RemovedRole:
        return self._call(RemovedRole, "DELETE", f"/v1/roles/{segment(role)}", purge=purge)

    def bind(self, session: str, role: str) -> Binding:
        return self._call(Binding, "POST", "/v1/bindings", {"session": session, "role": role})

    def binding(self, session: str) -> Binding:
        return self._call(Binding, "GET", _binding_path(session))

    def unbind(self, session: str) -> Binding:
        return self._call(Binding, "DELETE", _binding_path(session))

    def deliver(self, role: str, message: str) -> Packet:
        path = f"/v1/roles/{segment(role)}/messages"
        return self._call(Packet, "POST", path, {"message": message})


def _binding_path(session: str) -> str:
    return f"/v1/bindings/{quote(session, safe='', errors='replace')}"
