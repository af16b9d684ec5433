from fastapi import APIRouter

from cuecard.manager.routes.parameters import Limit, Offset, TheApp, Who
from cuecard.operations import reactions
from cuecard.schema.reactions import (
    Ask,
    Audience,
    AudienceEdit,
    AudienceList,
    AudienceName,
    KeyPlace,
    Pair,
    Reaction,
    ReactionList,
    SaveKey,
    Votes,
)

router = APIRouter(prefix="/v1", tags=["reactions"])


@router.post("/ask")
def ask(app: TheApp, who: Who, request: Ask) -> Reaction:
    return reactions.ask(app, who, request)


@router.get("/reactions")
def past_reactions(app: TheApp, who: Who, limit: Limit = 50, offset: Offset = 0) -> ReactionList:
    return reactions.past_reactions(app, who, limit, offset)


@router.post("/reactions/judge")
def judge(app: TheApp, who: Who, pair: Pair) -> Votes:
    return reactions.judge(app, who, pair)


@router.put("/reactions/key")
def save_key(app: TheApp, who: Who, request: SaveKey) -> KeyPlace:
    return reactions.save_key(app, who, request)


@router.delete("/reactions/key")
def forget_keys(app: TheApp, who: Who) -> KeyPlace:
    return reactions.forget_keys(app, who)


@router.get("/audiences")
def list_audiences(app: TheApp, who: Who) -> AudienceList:
    return reactions.list_audiences(app, who)


# A name is free text, so it travels in the query or the body and not in the path.
@router.get("/audience")
def show_audience(app: TheApp, who: Who, name: str) -> Audience:
    return reactions.show_audience(app, who, AudienceName(name=name))


@router.patch("/audience")
def edit_audience(app: TheApp, who: Who, request: AudienceEdit) -> Audience:
    return reactions.edit_audience(app, who, request)


@router.delete("/audience")
def remove_audience(app: TheApp, who: Who, name: str) -> AudienceList:
    return reactions.remove_audience(app, who, AudienceName(name=name))


@router.post("/audience/build")
def build_audience(app: TheApp, who: Who, request: AudienceName) -> Audience:
    return reactions.build_audience(app, who, request)
