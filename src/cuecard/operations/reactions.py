"""Asking a simulated audience, and looking after a project's audiences."""

import os

from cuecard.errors import InvalidError, NotFoundError
from cuecard.operations.access import require_user, unpaused_workspace, workspace_of
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.reactions.audiences import BUILT_IN, normal_name
from cuecard.reactions.changes import place_of
from cuecard.reactions.destinations import key_owners
from cuecard.reactions.files import text_of
from cuecard.reactions.models import SetupError
from cuecard.reactions.service import EVALUATION, NO_MODEL
from cuecard.schema.projects import Workspace
from cuecard.schema.reactions import (
    Ask,
    Audience,
    AudienceEdit,
    AudienceList,
    AudienceName,
    KeyPlace,
    Pair,
    Reaction,
    ReactionList,
    ReactionSettings,
    SaveKey,
    Spending,
    Votes,
)


def ask(app: App, caller: Caller, request: Ask) -> Reaction:
    return app.reactions.service.ask(unpaused_workspace(app, caller), caller.session, request)


def past_reactions(app: App, caller: Caller, limit: int = 50, offset: int = 0) -> ReactionList:
    project = workspace_of(app, caller).project
    return ReactionList(reactions=app.reactions.history.recent(project, limit, offset))


def spending(app: App, caller: Caller) -> Spending:
    return app.reactions.history.spending(workspace_of(app, caller).project)


def list_audiences(app: App, caller: Caller) -> AudienceList:
    project = workspace_of(app, caller).project
    described = app.reactions.service.described
    return AudienceList(audiences=[described(project, name) for name in _names(app, project)])


def show_audience(app: App, caller: Caller, request: AudienceName) -> Audience:
    project = workspace_of(app, caller).project
    return app.reactions.service.described(project, _existing(app, project, request.name))


def edit_audience(app: App, caller: Caller, request: AudienceEdit) -> Audience:
    # An added file is sent to the model, and a persona steers every later reaction.
    require_user(caller, "edit an audience")
    workspace = workspace_of(app, caller)
    project, service = workspace.project, app.reactions.service
    audience = service.described(project, request.name)
    audience.description = request.description or audience.description
    if request.files is not None:
        files = [f if f in audience.files else _evidence(workspace, f) for f in request.files]
        audience.files = list(dict.fromkeys(files))
    with app.store.write():
        service.audiences.put(project, audience)
        if request.personas is not None and request.personas != audience.personas:
            service.set_personas(project, audience.name, request.personas)
    return service.described(project, audience.name)


def build_audience(app: App, caller: Caller, request: AudienceName) -> Audience:
    """Builds the pool anew from the present evidence. Personas that the user set are kept."""
    workspace = unpaused_workspace(app, caller)
    project, service = workspace.project, app.reactions.service
    if not app.settings.get(project).reactions.has_model:
        raise SetupError(NO_MODEL)
    audience = service.described(project, request.name)
    line = service.gateway.line(project)
    service.pools.remove(project, audience.name)
    if service.seat(line, workspace, audience).stock:
        raise SetupError("The model gave no personas in time. Try again, or use another model.")
    return service.described(project, audience.name)


def remove_audience(app: App, caller: Caller, request: AudienceName) -> AudienceList:
    """A built-in audience goes back to its defaults."""
    require_user(caller, "remove an audience")
    project = workspace_of(app, caller).project
    name = _existing(app, project, request.name)
    app.reactions.audiences.remove(project, name)
    app.reactions.service.pools.remove(project, name)
    return list_audiences(app, caller)


def judge(app: App, caller: Caller, pair: Pair) -> Votes:
    return app.reactions.service.judge(unpaused_workspace(app, caller).project, pair)


def save_key(app: App, caller: Caller, request: SaveKey) -> KeyPlace:
    require_user(caller, "set a model's key")
    owner = key_owners(ReactionSettings(provider=request.provider, base_url=request.base_url))[0]
    return KeyPlace(kept_in=app.reactions.service.gateway.keys.save(owner, request.key))


def forget_keys(app: App, caller: Caller) -> KeyPlace:
    require_user(caller, "remove a model's key")
    app.reactions.service.gateway.keys.forget()
    return KeyPlace(kept_in="")


def _names(app: App, project: str) -> list[str]:
    names = [*BUILT_IN, *app.reactions.audiences.names(project)]
    names += [n for n in app.reactions.service.pools.names(project) if not n.startswith(EVALUATION)]
    return list(dict.fromkeys(names))


def _existing(app: App, project: str, name: str) -> str:
    if normal_name(name) not in _names(app, project):
        raise NotFoundError(f"There is no audience {name[:80]!r}. See `cuecard audience list`.")
    return normal_name(name)


def _evidence(workspace: Workspace, name: str) -> str:
    """From the root if it is in the project, so that it holds in every worktree."""
    path = os.path.normpath(os.path.join(workspace.cwd, os.path.expanduser(name)))
    if not text_of(path, whole=False):
        raise InvalidError(f"{path} is missing, empty or not text. Give a text file.")
    return place_of(path, workspace) or path
