"""Searching the project's past sessions."""

from fastapi import APIRouter
from starlette.responses import Response

from cuecard.console.view import TheView
from cuecard.history import api as history
from cuecard.schema.history import SearchHistory

router = APIRouter()

_RESULTS = 20


@router.get("/history")
def search(view: TheView, q: str = "", file: str = "") -> Response:
    request = SearchHistory(query=q, file=file.strip(), limit=_RESULTS)
    is_asked = bool(q.strip() or request.file)
    found = history.search_history(view.about_project, request) if is_asked else None
    return view.page("history.html", request=request, found=found)
