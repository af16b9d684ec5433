"""Try a cue: what a new session would get."""

from fastapi import APIRouter
from starlette.responses import Response

from cuecard.briefing import api as briefing
from cuecard.console.view import TheView, View
from cuecard.errors import CuecardError
from cuecard.schema.activity import Preview
from cuecard.schema.briefing import Previewed

router = APIRouter()


@router.get("/try")
def empty(view: TheView) -> Response:
    return _page(view)


# A post, so that prompts and output stay out of the browser's history.
@router.post("/try")
def preview(view: TheView) -> Response:
    cue, text = view.form.get("cue", "prompt"), view.form.get("text", "")
    if cue != "briefing" and not text.strip():
        return _page(view)
    if cue == "file":
        text = text.strip()
    given = {"role": view.form.get("role") or None} | ({} if cue == "briefing" else {cue: text})
    if cue == "edit":
        path, _, adds = text.strip().partition("\n")
        given = {"role": given["role"], "file": path.strip(), "adds": adds}
    try:
        previewed = briefing.preview(view.in_project, Preview.model_validate(given))
    except Exception as error:
        return _page(view, error=view.app.refusal(error))
    return _page(view, previewed)


def _page(
    view: View, previewed: Previewed | None = None, error: CuecardError | None = None
) -> Response:
    return view.page(
        "preview.html", roles=view.app.roles.registry.ids(), previewed=previewed, error=error
    )
