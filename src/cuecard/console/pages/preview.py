"""Try a cue: what a new session would get."""

from fastapi import APIRouter
from starlette.responses import Response

from cuecard.console.view import TheView
from cuecard.operations import insight
from cuecard.schema.activity import Preview

router = APIRouter()


@router.get("/try")
def empty(view: TheView) -> Response:
    return view.page("preview.html", cue="prompt", text="", previewed=None, error=None)


# A post, so that prompts and output stay out of the browser's history.
@router.post("/try")
def preview(view: TheView) -> Response:
    cue, text = view.form.get("cue", "prompt"), view.form.get("text", "")
    previewed = error = None
    try:
        if cue == "briefing" or text.strip():
            request = Preview.model_validate({} if cue == "briefing" else {cue: text})
            previewed = insight.preview(view.app, view.caller, request)
    except Exception as failure:
        error = view.backing.refusal(failure)
    return view.page("preview.html", cue=cue, text=text, previewed=previewed, error=error)
