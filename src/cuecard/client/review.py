from cuecard.client.connection import Connection, segment
from cuecard.schema.capture import Review, ReviewKind
from cuecard.schema.cards import Card


class ReviewCalls(Connection):
    def review(self, *, kind: ReviewKind | None = None, limit: int = 200) -> Review:
        return self._call(Review, "GET", "/v1/review", kind=kind, limit=limit)

    def accept(
        self, card_id: str, *, summary: str | None = None, revision: int | None = None
    ) -> Card:
        """Make a draft active, or say that a doubted card still holds; `summary` rewords it."""
        edit = None if summary is None else {"summary": summary}
        body = {"action": "accept", "edit": edit, "revision": revision}
        return self._call(Card, "POST", f"/v1/review/{segment(card_id)}", body)

    def retire(self, card_id: str, *, revision: int | None = None) -> Card:
        body = {"action": "retire", "revision": revision}
        return self._call(Card, "POST", f"/v1/review/{segment(card_id)}", body)
