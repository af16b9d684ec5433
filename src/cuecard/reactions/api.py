"""Asking a simulated audience, and looking after a project's audiences."""

import os

from cuecard.core import Call, Limit, Offset, operation
from cuecard.errors import InvalidError, NotFoundError
from cuecard.reactions.audiences import BUILT_IN, normal_name
from cuecard.reactions.changes import place_of
from cuecard.reactions.destinations import key_owners
from cuecard.reactions.files import text_of
from cuecard.reactions.hooks import ReactionsCapability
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


@operation("POST", "/v1/ask")
def ask(call: Call, request: Ask) -> Reaction:
    return _reactions(call).service.ask(call.unpaused_workspace, call.session, request)


@operation("GET", "/v1/reactions")
def past_reactions(call: Call, limit: Limit = 50, offset: Offset = 0) -> ReactionList:
    project = call.workspace.project
    return ReactionList(reactions=_reactions(call).history.recent(project, limit, offset))


def spending(call: Call) -> Spending:
    return _reactions(call).history.spending(call.workspace.project)


@operation("GET", "/v1/audiences")
def list_audiences(call: Call) -> AudienceList:
    project = call.workspace.project
    described = _reactions(call).service.described
    return AudienceList(audiences=[described(project, name) for name in _names(call, project)])


# A name is free text, so it travels in the query or the body and not in the path.
@operation("GET", "/v1/audience")
def show_audience(call: Call, name: str) -> Audience:
    project = call.workspace.project
    return _reactions(call).service.described(project, _existing(call, project, name))


@operation("PATCH", "/v1/audience")
def edit_audience(call: Call, request: AudienceEdit) -> Audience:
    # An added file is sent to the model, and a persona steers every later reaction.
    call.require_user("edit an audience")
    workspace = call.workspace
    project, service = workspace.project, _reactions(call).service
    audience = service.described(project, request.name)
    audience.description = request.description or audience.description
    if request.files is not None:
        files = [f if f in audience.files else _evidence(workspace, f) for f in request.files]
        audience.files = list(dict.fromkeys(files))
    with call.core.store.write():
        service.audiences.put(project, audience)
        if request.personas is not None and request.personas != audience.personas:
            service.set_personas(project, audience.name, request.personas)
    return service.described(project, audience.name)


@operation("POST", "/v1/audience/build")
def build_audience(call: Call, request: AudienceName) -> Audience:
    """Builds the pool anew from the present evidence. Personas that the user set are kept."""
    workspace = call.unpaused_workspace
    project, service = workspace.project, _reactions(call).service
    if not call.settings.reactions.has_model:
        raise SetupError(NO_MODEL)
    audience = service.described(project, request.name)
    line = service.gateway.line(project)
    service.pools.remove(project, audience.name)
    if service.seat(line, workspace, audience).stock:
        raise SetupError("The model gave no personas in time. Try again, or use another model.")
    return service.described(project, audience.name)


@operation("DELETE", "/v1/audience")
def remove_audience(call: Call, name: str) -> AudienceList:
    """A built-in audience goes back to its defaults."""
    call.require_user("remove an audience")
    project = call.workspace.project
    name = _existing(call, project, name)
    _reactions(call).audiences.remove(project, name)
    _reactions(call).service.pools.remove(project, name)
    return list_audiences(call)


@operation("POST", "/v1/reactions/judge")
def judge(call: Call, pair: Pair) -> Votes:
    return _reactions(call).service.judge(call.unpaused_workspace.project, pair)


@operation("PUT", "/v1/reactions/key", needs_project=False)
def save_key(call: Call, request: SaveKey) -> KeyPlace:
    call.require_user("set a model's key")
    owner = key_owners(ReactionSettings(provider=request.provider, base_url=request.base_url))[0]
    return KeyPlace(kept_in=_reactions(call).service.gateway.keys.save(owner, request.key))


@operation("DELETE", "/v1/reactions/key", needs_project=False)
def forget_keys(call: Call) -> KeyPlace:
    call.require_user("remove a model's key")
    _reactions(call).service.gateway.keys.forget()
    return KeyPlace(kept_in="")


def _names(call: Call, project: str) -> list[str]:
    names = [*BUILT_IN, *_reactions(call).audiences.names(project)]
    names += [
        n for n in _reactions(call).service.pools.names(project) if not n.startswith(EVALUATION)
    ]
    return list(dict.fromkeys(names))


def _existing(call: Call, project: str, name: str) -> str:
    if normal_name(name) not in _names(call, project):
        raise NotFoundError(f"There is no audience {name[:80]!r}. See `cuecard audience list`.")
    return normal_name(name)


def _evidence(workspace: Workspace, name: str) -> str:
    """From the root if it is in the project, so that it holds in every worktree."""
    path = os.path.normpath(os.path.join(workspace.cwd, os.path.expanduser(name)))
    if not text_of(path, whole=False):
        raise InvalidError(f"{path} is missing, empty or not text. Give a text file.")
    return place_of(path, workspace) or path


def _reactions(call: Call) -> ReactionsCapability:
    return call.core.capability(ReactionsCapability)
