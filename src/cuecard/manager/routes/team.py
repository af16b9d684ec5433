from fastapi import APIRouter

from cuecard.manager.routes.parameters import TheApp, Who
from cuecard.operations import team
from cuecard.schema.team import Connect, ShareRole, Sync, TeamStatus

router = APIRouter(prefix="/v1/team", tags=["team"])


@router.get("")
def team_status(app: TheApp, who: Who) -> TeamStatus:
    return team.status(app, who)


@router.delete("")
def disconnect(app: TheApp, who: Who) -> TeamStatus:
    return team.disconnect(app, who)


@router.post("/connect")
def connect(app: TheApp, who: Who, request: Connect) -> TeamStatus:
    return team.connect(app, who, request)


@router.post("/sync")
def sync(app: TheApp, who: Who, request: Sync) -> TeamStatus:
    return team.sync(app, who, request)


@router.post("/roles")
def share_role(app: TheApp, who: Who, request: ShareRole) -> TeamStatus:
    return team.share_role(app, who, request)


@router.delete("/roles/{role}")
def unshare_role(app: TheApp, who: Who, role: str) -> TeamStatus:
    return team.unshare_role(app, who, role)
