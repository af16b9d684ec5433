"""Audiences, past reactions, and a form to ask."""

from fastapi import APIRouter
from starlette.responses import Response

from cuecard.console.view import PageNumber, TheView, View
from cuecard.errors import CuecardError
from cuecard.reactions import api as reactions
from cuecard.schema.reactions import Ask, Reaction

router = APIRouter()

_REACTIONS = 20


@router.get("/reactions")
def overview(view: TheView, page: PageNumber = 1) -> Response:
    return _page(view, page)


@router.post("/reactions")
def ask(view: TheView) -> Response:
    given = {name: text for name in Ask.model_fields if (text := view.form.get(name, "").strip())}
    if "compare" not in view.form:
        given.pop("versus", None)
    try:
        answer = reactions.ask(view.in_project, Ask.model_validate(given))
    except Exception as error:
        return _page(view, error=view.refusal(error))
    return _page(view, answer=answer)


def _page(
    view: View, page: int = 1, answer: Reaction | None = None, error: CuecardError | None = None
) -> Response:
    call = view.about_project
    past = reactions.past_reactions(call, _REACTIONS + 1, (page - 1) * _REACTIONS).reactions
    return view.page(
        "reactions.html",
        audiences=reactions.list_audiences(call).audiences,
        spending=reactions.spending(call),
        has_model=call.settings.reactions.has_model,
        past=past[:_REACTIONS],
        more=len(past) > _REACTIONS,
        page=page,
        answer=answer,
        error=error,
    )
