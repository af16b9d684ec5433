from fastapi import APIRouter

from cuecard.manager.routes.parameters import Limit, TheApp, Who
from cuecard.operations import review
from cuecard.schema.capture import Decision, Review, ReviewKind
from cuecard.schema.cards import Card

router = APIRouter(prefix="/v1", tags=["review"])


@router.get("/review")
def pending(app: TheApp, who: Who, kind: ReviewKind | None = None, limit: Limit = 200) -> Review:
    return review.pending(app, who, kind, limit)


@router.post("/review/{card_id}")
def decide(app: TheApp, who: Who, card_id: str, decision: Decision) -> Card:
    return review.decide(app, who, card_id, decision)
