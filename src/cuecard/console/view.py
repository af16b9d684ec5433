"""One request of a signed-in browser: its project, its form, and the ways to answer it."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import Depends, Query, Request
from starlette.datastructures import ImmutableMultiDict
from starlette.responses import RedirectResponse, Response

from cuecard.app import App
from cuecard.briefing import deliveries
from cuecard.console.rendering import render
from cuecard.console.sign_ins import Notice, SignIn
from cuecard.core import Call, Caller
from cuecard.editing import browsing
from cuecard.errors import NotFoundError
from cuecard.schema.projects import Project
from cuecard.upkeep import projects

Form = ImmutableMultiDict[str, str]


class View:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.app: App = request.app.state.app
        self.sign_in: SignIn = request.scope["cuecard.sign_in"]
        self.form = Form(request.scope["cuecard.form"])
        self.project_id = request.query_params.get("project") or self.sign_in.start.project

    @cached_property
    def projects(self) -> list[Project]:
        return projects.list_projects(self.user).projects

    @cached_property
    def project(self) -> Project:
        """Return the page's project. Its `root` is empty if no folder of it is left."""
        found = next((one for one in self.projects if one.project == self.project_id), None)
        if found is None:
            raise NotFoundError("There is no such project. Choose one from the list.")
        start = self.sign_in.start
        # Another repository may have taken a folder's place, and must not be written to instead.
        roots = [start.root, *found.places] if start.project == found.project else found.places
        ours = (
            root
            for root in filter(os.path.isdir, roots)
            if self.app.core.projects.locate(root).project == found.project
        )
        return found.model_copy(update={"root": next(ours, "")})

    @cached_property
    def user(self) -> Call:
        """Return the user's call outside any project."""
        return self.app.call_in(None, Caller("user"))

    @cached_property
    def in_project(self) -> Call:
        """Return the user's call as if from a terminal in the project's folder."""
        if not self.project.root:
            raise NotFoundError(
                f"The folder of {self.project.name} is gone."
                f" Run `cuecard project link {self.project_id}` in its new place."
            )
        return self.app.call(Caller("user", self.project.root))

    def url(self, path: str, /, **query: Any) -> str:
        given = {name: value for name, value in query.items() if value not in (None, "")}
        return f"{quote(path)}?{urlencode({'project': self.project_id} | given)}"

    def here(self, **changes: Any) -> str:
        """Return this page's address with some parameters changed."""
        return self.url(self.request.scope["path"], **dict(self.request.query_params) | changes)

    def page(self, template: str, status: int = 200, /, **values: Any) -> Response:
        notice, self.sign_in.notice = self.sign_in.notice, None
        frame = {
            "view": self,
            "now": self.app.core.clock(),
            "notice": notice,
            "drafts": browsing.count_drafts(self.user, self.project),
            "pulse": self.pulse,
        }
        return render(template, status, **frame | values)

    @cached_property
    def pulse(self) -> str:
        return deliveries.pulse(self.user, self.project_id)

    def done(self, message: str, path: str, **query: Any) -> Response:
        self.sign_in.notice = Notice(message)
        return RedirectResponse(self.url(path, **query), 303)

    def act(self, action: Callable[[], str], path: str) -> Response:
        """Carry out a button's action, then go back to its page and say how it went."""
        try:
            self.sign_in.notice = Notice(action())
        except Exception as error:
            self.sign_in.notice = Notice(str(self.app.refusal(error)), failed=True)
        back = self.form.get("back", "")
        is_ours = back.startswith("/") and back[1:2] not in ("/", "\\") and back.isprintable()
        return RedirectResponse(back if is_ours else self.url(path), 303)


def _view(request: Request) -> View:
    view = View(request)
    # Taken before the page's data, so that a change in between is never missed.
    _ = view.pulse, view.project
    return view


TheView = Annotated[View, Depends(_view)]
PageNumber = Annotated[int, Query(ge=1, le=10**7)]
