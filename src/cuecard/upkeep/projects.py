"""Explaining, pausing, linking and forgetting projects."""

import os

from cuecard import purging
from cuecard.core import Call, Core, operation
from cuecard.errors import ConflictError
from cuecard.schema.cards import project_shelf
from cuecard.schema.projects import Link, Pause, Project, ProjectList, Workspace


@operation("GET", "/v1/project")
def show_project(call: Call) -> Project:
    workspace = call.any_workspace
    return _described(call, workspace.project, workspace)


@operation("GET", "/v1/projects", needs_project=False)
def list_projects(call: Call) -> ProjectList:
    call.require_user("list all projects")
    return ProjectList(projects=[_described(call, project) for project in call.core.projects.ids()])


@operation("POST", "/v1/project/pause")
def pause(call: Call, request: Pause) -> Project:
    # A pause also switches off the guards.
    call.require_user("pause or resume Cuecard")
    project = None if request.all else call.workspace.project
    call.core.settings.set("paused", request.paused, project)
    call.core.settings_changed()
    return show_project(call)


@operation("POST", "/v1/project/link")
def link(call: Call, request: Link) -> Project:
    """Move this checkout to another project. The last checkout to leave takes the cards along."""
    call.require_user("link projects")
    core, workspace = call.core, call.workspace
    if request.target is None:
        project = _new_project(call, workspace)
    elif request.target in core.projects.ids():
        project = request.target
    else:
        project = core.projects.find(
            os.path.join(workspace.cwd, os.path.expanduser(request.target))
        )
    if project != workspace.project:
        with core.store.write():
            if core.projects.link(workspace, project):
                _move(core, workspace.project, project)
        if call.settings.paused:
            core.settings.set("paused", True, project)
    return _described(call, project, workspace)


@operation("DELETE", "/v1/project")
def forget_project(call: Call) -> Project:
    """Delete the project's cards, runs and activity. Its settings, such as a pause, stay."""
    call.require_user("forget a project")
    core, project = call.core, call.workspace.project
    ids = [card.id for card in core.cards.each(project_shelf(project))]
    with core.store.write():
        for capability in core.capabilities:
            capability.forget_project(project)
        for card_id in ids:
            core.cards.purge(card_id)
    core.sessions.forget_project(project)
    core.deliveries.forget_project(project)
    purging.erase_traces(core, set(ids))
    return show_project(call)


def _move(core: Core, source: str, target: str) -> None:
    for card in core.cards.each(project_shelf(source)):
        core.cards.put(card.model_copy(update={"project": target, "revision": card.revision + 1}))
    for capability in core.capabilities:
        capability.move_project(source, target)
    core.projects.remove(source)


def _new_project(call: Call, workspace: Workspace) -> str:
    if sum(map(os.path.isdir, call.core.projects.describe(workspace.project).places)) < 2:
        raise ConflictError("This checkout is a project of its own already. Nothing was changed.")
    return call.core.projects.create_for(workspace)


def _described(call: Call, project: str, workspace: Workspace | None = None) -> Project:
    is_within_pause = workspace is not None and call.core.whereabouts.is_paused(workspace)
    state = {
        "paused": is_within_pause or call.core.settings.is_paused(project),
        "cards": call.core.cards.count([project_shelf(project)]),
    }
    return call.core.projects.describe(project, workspace).model_copy(update=state)
