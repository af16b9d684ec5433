"""Asking a simulated audience, and looking after a project's audiences."""

import os

from cuecard.core import Call, Limit, Offset, operation
from cuecard.errors import InvalidError, NotFoundError
from cuecard.reactions.audiences import normalise_name
from cuecard.reactions.changes import place_of, text_of
from cuecard.reactions.hooks import ReactionsCapability
from cuecard.reactions.models import key_owners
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
    return _reactions(call).service.ask(
        call.unpaused_workspace, call.session, request, call.caller.cancelled
    )


@operation("GET", "/v1/reactions")
def past_reactions(call: Call, limit: Limit = 50, offset: Offset = 0) -> ReactionList:
    project = call.workspace.project
    return ReactionList(reactions=_reactions(call).history.recent(project, limit, offset))


def spending(call: Call) -> Spending:
    return _reactions(call).history.spending(call.workspace.project)


@operation("GET", "/v1/audiences")
def list_audiences(call: Call) -> AudienceList:
    project = call.workspace.project
    service = _reactions(call).service
    names = service.audience_names(project)
    return AudienceList(audiences=[service.describe_audience(project, name) for name in names])


# A name is free text, so it travels in the query or the body and not in the path.
@operation("GET", "/v1/audience")
def show_audience(call: Call, name: str) -> Audience:
    project = call.workspace.project
    return _reactions(call).service.describe_audience(project, _existing(call, project, name))


@operation("PATCH", "/v1/audience")
def edit_audience(call: Call, request: AudienceEdit) -> Audience:
    # An added file is sent to the model, and a persona steers every later reaction.
    call.require_user("edit an audience")
    workspace = call.workspace
    project, service = workspace.project, _reactions(call).service
    audience = service.describe_audience(project, request.name)
    audience.description = request.description or audience.description
    if request.files is not None:
        files = [f if f in audience.files else _evidence_path(workspace, f) for f in request.files]
        audience.files = list(dict.fromkeys(files))
    service.save_audience(project, audience, request.personas)
    return service.describe_audience(project, audience.name)


@operation("POST", "/v1/audience/build")
def build_audience(call: Call, request: AudienceName) -> Audience:
    """Build the pool anew from the present evidence. Personas that the user set are kept."""
    return _reactions(call).service.rebuild_pool(
        call.unpaused_workspace, request.name, call.caller.cancelled
    )


@operation("DELETE", "/v1/audience")
def remove_audience(call: Call, name: str) -> AudienceList:
    """Remove an audience and its pool. A built-in one goes back to its defaults."""
    call.require_user("remove an audience")
    project = call.workspace.project
    name = _existing(call, project, name)
    _reactions(call).service.remove_audience(project, name)
    return list_audiences(call)


@operation("POST", "/v1/reactions/judge")
def judge(call: Call, pair: Pair) -> Votes:
    return _reactions(call).service.judge(
        call.unpaused_workspace.project, pair, call.caller.cancelled
    )


@operation("PUT", "/v1/reactions/key", needs_project=False)
def save_key(call: Call, request: SaveKey) -> KeyPlace:
    call.require_user("set a model's key")
    owner = key_owners(ReactionSettings(provider=request.provider, base_url=request.base_url))[0]
    return KeyPlace(kept_in=_reactions(call).keys.save(owner, request.key))


@operation("DELETE", "/v1/reactions/key", needs_project=False)
def forget_keys(call: Call) -> KeyPlace:
    call.require_user("remove a model's key")
    _reactions(call).keys.forget()
    return KeyPlace(kept_in="")


def _existing(call: Call, project: str, name: str) -> str:
    if normalise_name(name) not in _reactions(call).service.audience_names(project):
        raise NotFoundError(f"There is no audience {name[:80]!r}. See `cuecard audience list`.")
    return normalise_name(name)


def _evidence_path(workspace: Workspace, name: str) -> str:
    """Check an added file, and return its path.

    In the project, the path starts at the root, so that it holds in every worktree.
    """
    path = os.path.normpath(os.path.join(workspace.cwd, os.path.expanduser(name)))
    if not text_of(path, whole=False):
        raise InvalidError(f"{path} is missing, empty or not text. Give a text file.")
    return place_of(path, workspace) or path


def _reactions(call: Call) -> ReactionsCapability:
    return call.core.capability(ReactionsCapability)
