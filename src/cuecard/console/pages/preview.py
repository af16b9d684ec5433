"""Try a cue: what a new session would get."""

from fastapi import APIRouter
from starlette.responses import Response

from cuecard.briefing import api as briefing
from cuecard.console.view import TheView, View
from cuecard.schema.activity import Preview

router = APIRouter()


@router.get("/try")
def last_preview(view: TheView) -> Response:
    """Show the cue that was last tried, so that coming back from a card loses nothing."""
    return _page(view, view.sign_in.last_cue.get(view.project_id, {}))


# A post, so that prompts and output stay out of the browser's history.
@router.post("/try")
def preview(view: TheView) -> Response:
    fields = {name: view.form[name] for name in ("cue", "text", "role") if name in view.form}
    view.sign_in.last_cue[view.project_id] = fields
    return _page(view, fields)


def _page(view: View, fields: dict[str, str]) -> Response:
    previewed, error = None, None
    try:
        if request := _request(fields):
            previewed = briefing.preview(view.in_project, request)
    except Exception as failure:
        error = view.refusal(failure)
    roles = view.app.roles.registry.ids()
    return view.page("preview.html", fields=fields, roles=roles, previewed=previewed, error=error)


def _request(fields: dict[str, str]) -> Preview | None:
    cue, text, role = (
        fields.get("cue", "prompt"),
        fields.get("text", ""),
        fields.get("role") or None,
    )
    if cue == "briefing":
        return Preview(role=role)
    if not text.strip():
        return None
    if cue == "edit":
        path, _, adds = text.strip().partition("\n")
        return Preview(role=role, file=path.strip(), adds=adds)
    return Preview.model_validate({"role": role, cue: text.strip() if cue == "file" else text})
