"""Explaining, pausing, linking and forgetting projects."""

import os

from cuecard.errors import ConflictError
from cuecard.operations.access import require_user, workspace_of
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.schema.cards import project_shelf
from cuecard.schema.projects import Link, Pause, Project, ProjectList, Workspace


def show(app: App, caller: Caller) -> Project:
    workspace = workspace_of(app, Caller("user", caller.cwd, caller.session))
    return _described(app, workspace.project, workspace)


def list_projects(app: App, caller: Caller) -> ProjectList:
    require_user(caller, "list all projects")
    return ProjectList(projects=[_described(app, project) for project in app.projects.ids()])


def pause(app: App, caller: Caller, request: Pause) -> Project:
    # A pause also switches off the guards.
    require_user(caller, "pause or resume Cuecard")
    project = None if request.all else show(app, caller).project
    app.settings.set("paused", request.paused, project)
    app.settings_changed()
    return show(app, caller)


def link(app: App, caller: Caller, request: Link) -> Project:
    """If no other checkout is left in the former project, its cards and runs come along."""
    require_user(caller, "link projects")
    workspace = workspace_of(app, caller)
    if request.target is None:
        project = _new_project(app, workspace)
    elif request.target in app.projects.ids():
        project = request.target
    else:
        project = app.projects.find(os.path.join(workspace.cwd, os.path.expanduser(request.target)))
    if project != workspace.project:
        with app.store.write():
            if app.projects.link(workspace, project):
                _move(app, workspace.project, project)
        app.team.tidy()
        if app.settings.get(workspace.project).paused:
            app.settings.set("paused", True, project)
    return show(app, caller)


def forget(app: App, caller: Caller) -> Project:
    """Deletes the project's cards, runs and activity. Its settings, such as a pause, stay."""
    require_user(caller, "forget a project")
    project = workspace_of(app, caller).project
    ids = [card.id for card in app.cards.each(project_shelf(project))]
    app.capture.counts.forget(project)
    app.reactions.forget_project(project)
    with app.store.write():
        # In the same transaction, or the team would hear of these purges.
        app.team.leave(project)
        for card_id in ids:
            app.cards.purge(card_id)
        app.runs.store.forget_project(project)
    app.team.tidy()
    app.sessions.forget_project(project)
    app.purger.erase_project(project, set(ids))
    return show(app, caller)


def _new_project(app: App, workspace: Workspace) -> str:
    if sum(map(os.path.isdir, app.projects.describe(workspace.project).places)) < 2:
        raise ConflictError("This checkout is a project of its own already. Nothing was changed.")
    return app.projects.create_for(workspace)


def _described(app: App, project: str, workspace: Workspace | None = None) -> Project:
    state = {
        "paused": app.settings.is_paused(project),
        "cards": app.cards.count([project_shelf(project)]),
    }
    return app.projects.describe(project, workspace).model_copy(update=state)


def _move(app: App, source: str, target: str) -> None:
    for card in app.cards.each(project_shelf(source)):
        app.cards.put(card.model_copy(update={"project": target, "revision": card.revision + 1}))
    for run in app.runs.store.newest(source):
        app.runs.store.put(run.model_copy(update={"project": target}))
    app.reactions.audiences.move(source, target)
    app.projects.remove(source)
