"""One request of a signed-in browser: its project, its form, and the ways to answer it."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import Depends, Query, Request
from starlette.responses import RedirectResponse, Response

from cuecard.app import App
from cuecard.cards.store import missing
from cuecard.console.forms import Form
from cuecard.console.labels import in_page_words
from cuecard.console.rendering import render
from cuecard.console.sign_ins import Notice, SignIn
from cuecard.core import Call, Caller
from cuecard.editing import api as editing
from cuecard.editing import browsing
from cuecard.errors import CuecardError, NotFoundError, from_status
from cuecard.schema.cards import Card
from cuecard.schema.projects import Project, Workspace
from cuecard.upkeep import projects


class ElsewhereError(NotFoundError):
    """What was asked for is on another project's page."""

    def __init__(self, message: str, url: str) -> None:
        super().__init__(message)
        self.url = url


class View:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.app: App = request.app.state.app
        self.sign_in: SignIn = request.scope["cuecard.sign_in"]
        self.form = Form(request.scope["cuecard.form"])
        self.project_id = request.query_params.get("project") or self.sign_in.start.project
        # Taken before the page's data, so that a change in between is never missed.
        self._changes = self.app.core.store.changes, self.app.core.activity.changes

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
    def about_project(self) -> Call:
        """Return the user's call for what is stored of the project, which needs no folder."""
        if self.project.root:
            return self.in_project
        settings = self.app.core.settings
        return replace(
            self.user,
            place=Workspace(self.project_id, root="", cwd=""),
            settings=settings.get(self.project_id),
            is_paused=settings.is_paused(self.project_id),
        )

    @cached_property
    def in_project(self) -> Call:
        """Return the user's call as if from a terminal in the project's folder."""
        if not self.project.root:
            raise NotFoundError(
                f"The folder of {self.project.name} is gone."
                f" Run `cuecard project link {self.project_id}` in its new place."
            )
        return self.app.call(Caller("user", self.project.root))

    def card(self, card_id: str) -> Card:
        """Return a card of this project, of the user or of a role."""
        card = editing.read(self.user, card_id)
        if card.scope == "project" and card.project != self.project_id:
            other = next((one for one in self.projects if one.project == card.project), None)
            if other is None:
                raise missing(card_id)
            message = f"That card belongs to the project {self.name_of(other)}."
            raise ElsewhereError(message, self.card_url(card))
        return card

    def card_url(self, card: Card) -> str:
        return self.url(f"/cards/{card.id}", project=card.project)

    def name_of(self, project: Project) -> str:
        """Return a project's name, with its folder if another project has that name too."""
        if sum(other.name == project.name for other in self.projects) < 2:
            return project.name
        folder = project.root or next(iter(project.places), "")
        return f"{project.name} ({os.path.dirname(folder) or project.project})"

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
        }
        return render(template, status, **frame | values)

    def pulse(self, with_activity: bool) -> str:
        """Return a short text that changes once something was stored, or after a minute."""
        store, activity = self._changes
        return f"{store}.{activity if with_activity else 0}-{self.app.core.clock():%H%M}"

    def refusal(self, error: Exception) -> CuecardError:
        return page_refusal(self.app, error)

    def done(self, message: str, path: str, **query: Any) -> Response:
        self.sign_in.notice = Notice(message)
        return RedirectResponse(self.url(path, **query), 303)

    def act(self, action: Callable[[], str | Notice], path: str) -> Response:
        """Carry out a button's action, then go back to its page and say how it went."""
        try:
            result = action()
        except Exception as error:
            result = Notice(str(self.refusal(error)), failed=True)
        self.sign_in.notice = Notice(result) if isinstance(result, str) else result
        back = self.form.get("back", "")
        is_ours = back.startswith("/") and back[1:2] not in ("/", "\\") and back.isprintable()
        return RedirectResponse(back if is_ours else self.url(path), 303)


def page_refusal(app: App, error: Exception) -> CuecardError:
    """Return what to tell the user about an error, in the pages' words."""
    refusal = app.refusal(error)
    return from_status(refusal.status, in_page_words(str(refusal)))


def _view(request: Request) -> View:
    view = View(request)
    _ = view.project
    return view


TheView = Annotated[View, Depends(_view)]
PageNumber = Annotated[int, Query(ge=1, le=10**7)]
