from collections.abc import Mapping, Sequence
from typing import Any

from cuecard.client.connection import Connection, segment
from cuecard.schema.cards import Card
from cuecard.schema.knowledge import ConsolidationList, NewMemory, PlanFields, RoleKind
from cuecard.schema.roles import ConsolidationWork

PlanLike = PlanFields | Mapping[str, Any]


class KnowledgeCalls(Connection):
    def knowledge_add(
        self,
        role: str,
        kind: RoleKind,
        *,
        title: str,
        focus: str,
        keywords: Sequence[str],
        content: str = "",
        source: str | None = None,
        plan: PlanLike | None = None,
    ) -> Card:
        """Add a memory, a plan or a skill to a role."""
        body = {"kind": kind, "title": title, "focus": focus, "keywords": keywords}
        rest = {"content": content, "source": source, "plan": _given(plan)}
        return self._call(Card, "POST", f"/v1/roles/{segment(role)}/cards", {**body, **rest})

    def knowledge_edit(
        self,
        card_id: str,
        *,
        title: str | None = None,
        focus: str | None = None,
        keywords: Sequence[str] | None = None,
        content: str | None = None,
        plan: PlanLike | None = None,
        revision: int | None = None,
    ) -> Card:
        body = {"title": title, "focus": focus, "keywords": keywords, "content": content}
        rest = {"plan": _given(plan), "revision": revision}
        return self._call(Card, "PATCH", f"/v1/role-cards/{segment(card_id)}", {**body, **rest})

    def memory_reopen(self, card_id: str) -> Card:
        return self._call(Card, "POST", f"/v1/role-cards/{segment(card_id)}/reopen")

    def memory_consolidations(self, role: str) -> ConsolidationList:
        return self._call(ConsolidationList, "GET", f"/v1/roles/{segment(role)}/consolidations")

    def memory_consolidate(self, role: str, *, force: bool = False) -> ConsolidationWork:
        path = f"/v1/roles/{segment(role)}/consolidations"
        return self._call(ConsolidationWork, "POST", path, force=force)

    def memory_complete(
        self, work_id: str, memories: Sequence[NewMemory | Mapping[str, Any]]
    ) -> ConsolidationWork:
        path = f"/v1/consolidations/{segment(work_id)}/result"
        return self._call(ConsolidationWork, "POST", path, {"memories": memories})


def _given(plan: PlanLike | None) -> Mapping[str, Any] | None:
    return plan.model_dump(exclude_unset=True) if isinstance(plan, PlanFields) else plan
