from typing import Literal

from fastapi import APIRouter

from cuecard.manager.routes.parameters import Limit, Offset, TheApp, Who
from cuecard.operations import cards
from cuecard.schema.briefing import Recollection, Search
from cuecard.schema.cards import Card, CardEdit, CardList, History, Kind, Learn, Learned, Status

router = APIRouter(prefix="/v1", tags=["cards"])


@router.post("/cards")
def learn(app: TheApp, who: Who, request: Learn) -> Learned:
    return cards.learn(app, who, request)


@router.get("/cards")
def recall(app: TheApp, who: Who, q: str, limit: int = 10) -> Recollection:
    return cards.recall(app, who, Search(query=q, limit=limit))


@router.post("/recall")
def recall_long_text(app: TheApp, who: Who, request: Search) -> Recollection:
    """The same as `GET /v1/cards`, for a query that is too long for a URL."""
    return cards.recall(app, who, request)


@router.get("/card-list")
def list_cards(
    app: TheApp,
    who: Who,
    kind: Kind | None = None,
    status: Literal[Status, "all"] = "active",
    role: str | None = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> CardList:
    wanted = None if status == "all" else status
    return cards.list_cards(
        app, who, kind=kind, status=wanted, role=role, limit=limit, offset=offset
    )


@router.get("/cards/{card_id}")
def read(app: TheApp, who: Who, card_id: str) -> Card:
    return cards.read(app, who, card_id)


@router.get("/cards/{card_id}/history")
def history(app: TheApp, who: Who, card_id: str) -> History:
    return cards.history(app, who, card_id)


@router.patch("/cards/{card_id}")
def edit(app: TheApp, who: Who, card_id: str, request: CardEdit) -> Card:
    return cards.edit(app, who, card_id, request)


@router.delete("/cards/{card_id}")
def forget(app: TheApp, who: Who, card_id: str, purge: bool = False) -> Card:
    return cards.forget(app, who, card_id, purge=purge)
