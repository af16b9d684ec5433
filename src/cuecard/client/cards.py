from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal, TypedDict, Unpack

from cuecard.client.connection import Connection, segment
from cuecard.schema.briefing import Recollection
from cuecard.schema.cards import Card, CardList, Check, History, Learned


class LearningFields(TypedDict, total=False):
    """What `learn` and `edit` both take. None counts as left out."""

    detail: str | None
    type: str | None
    impact: float | None
    tags: Sequence[str] | None
    scope: str | None
    on_command: Sequence[str] | None
    on_file: Sequence[str] | None
    on_error: Sequence[str] | None
    checks: Sequence[Check | Mapping[str, str]] | None
    guard: bool | None
    expires_at: datetime | str | None


class CardCalls(Connection):
    def learn(
        self, summary: str, *, supersedes: str | None = None, **fields: Unpack[LearningFields]
    ) -> Learned:
        body = {"summary": summary, "supersedes": supersedes, **fields}
        return self._call(Learned, "POST", "/v1/cards", body)

    def recall(self, query: str, *, limit: int = 10) -> Recollection:
        return self._call(Recollection, "POST", "/v1/recall", {"query": query, "limit": limit})

    def list(
        self,
        *,
        kind: str | None = None,
        status: str = "active",
        role: str | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> CardList:
        """`status` may also be `all`."""
        filters = {"kind": kind, "status": status, "role": role, "limit": limit, "offset": offset}
        return self._call(CardList, "GET", "/v1/card-list", None, **filters)

    def show(self, card_id: str) -> Card:
        return self._call(Card, "GET", f"/v1/cards/{segment(card_id)}")

    def history(self, card_id: str) -> History:
        return self._call(History, "GET", f"/v1/cards/{segment(card_id)}/history")

    def edit(
        self,
        card_id: str,
        *,
        summary: str | None = None,
        status: str | None = None,
        feedback: Literal["helpful", "unhelpful"] | None = None,
        revision: int | None = None,
        **fields: Unpack[LearningFields],
    ) -> Card:
        body = {"summary": summary, "status": status, "feedback": feedback, "revision": revision}
        return self._call(Card, "PATCH", f"/v1/cards/{segment(card_id)}", {**body, **fields})

    def forget(self, card_id: str, *, purge: bool = False) -> Card:
        return self._call(Card, "DELETE", f"/v1/cards/{segment(card_id)}", purge=purge)
