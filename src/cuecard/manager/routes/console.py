from fastapi import APIRouter

from cuecard.manager.routes.parameters import TheManager, Who
from cuecard.schema.console import SignInLink

router = APIRouter(prefix="/v1", tags=["console"])


@router.post("/console/links")
def sign_in_link(manager: TheManager, who: Who) -> SignInLink:
    return manager.sign_ins.invite(manager.app, who)
