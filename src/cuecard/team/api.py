"""Sharing a project, and roles along with it, on a team's server."""

from typing import TYPE_CHECKING

from cuecard.core import Call, operation
from cuecard.errors import ConflictError, NotFoundError
from cuecard.roles.access import roles_of
from cuecard.roles.names import role_id
from cuecard.schema.cards import project_shelf, role_shelf
from cuecard.schema.projects import Workspace
from cuecard.schema.team import URL_VARIABLE, Connect, ShareRole, Sync, TeamStatus
from cuecard.team import naming
from cuecard.team import status as state
from cuecard.team.address import parse_url
from cuecard.team.hooks import TeamCapability
from cuecard.team.service import Team, unknown_url
from cuecard.team.shares import FROM_ENVIRONMENT, Share

if TYPE_CHECKING:
    from cuecard.team.server import Server

_PERSONA_CHARS = 64_000


@operation("GET", "/v1/team")
def team_status(call: Call) -> TeamStatus:
    workspace = call.any_workspace
    return state.status(_team(call), workspace.project)


@operation("POST", "/v1/team/connect")
def connect(call: Call, request: Connect) -> TeamStatus:
    """Creates or migrates the server's tables, shares this project, and exchanges its cards."""
    call.require_user("share a project with a team")
    workspace = call.unpaused_workspace
    project = workspace.project
    address = parse_url(request.url)
    wanted = _wanted_name(call, workspace, request)
    others = {s.name: s.project for s in _team(call).shares.all() if s.project != project}

    def enrol(server: "Server") -> str:
        from cuecard.team.migrate import migrate

        migrate(server.connection)
        found = naming.find(wanted, server.shelves())
        if found is None and wanted.name not in others:
            server.create(wanted)
        return (found or wanted).name

    name = _team(call).ask(address, enrol)
    if name in others:
        # Card ids are unique on a machine, so two projects could not both hold the team's cards.
        other = call.core.projects.describe(others[name])
        raise ConflictError(
            f"{naming.shown(name)} is already shared by {other.root or other.name} on this machine."
            f" Run `cuecard project link {other.project}`, or choose a name with --project."
        )
    _team(call).add(address, project_shelf(project), project, name, request.author)
    return _exchange(call, address.shown, project)


@operation("POST", "/v1/team/sync")
def sync(call: Call, request: Sync) -> TeamStatus:
    """Exchange now, and wait until that is done."""
    workspace = call.unpaused_workspace
    project = workspace.project
    share = _team(call).shares.of_shelf(project_shelf(project))
    if share and share.server != FROM_ENVIRONMENT:
        return _exchange(call, share.server, project)
    if call.origin == "user" and request.url:
        _team(call).use_environment_url(request.url)
    if not share:
        if _team(call).duty(FROM_ENVIRONMENT) is None:
            raise _not_connected()
        _team(call).joiner.want(workspace, again=call.origin == "user")
    return _exchange(call, FROM_ENVIRONMENT, project)


@operation("DELETE", "/v1/team")
def disconnect(call: Call) -> TeamStatus:
    """The cards stay, both here and with the team. `pending` says how many changes never left."""
    call.require_user("disconnect a project from its team")
    before = team_status(call)
    project = call.workspace.project
    _team(call).leave(project)
    _team(call).tidy()
    return team_status(call).model_copy(update={"pending": before.pending})


@operation("POST", "/v1/team/roles")
def share_role(call: Call, request: ShareRole) -> TeamStatus:
    """A persona instructs an agent, so it moves only here and never in the background."""
    call.require_user("share a role with a team")
    project = call.unpaused_workspace.project
    share = _project_share(call, project)
    name = role_id(request.role)
    shelf, ours = role_shelf(name), roles_of(call).registry.get(name)
    duty = _team(call).duty(share.server)
    if duty is None:
        raise unknown_url(share.server)
    if (other := _team(call).shares.of_shelf(shelf)) and other.project != project:
        where = call.core.projects.describe(other.project)
        raise ConflictError(
            f"The role {name} is shared through {where.root or where.name}."
            f" Run `cuecard team unshare {name}` first."
        )

    def enrol(server: "Server") -> str | None:
        theirs = server.persona(shelf)
        if ours and (theirs is None or request.replace_persona):
            server.put_persona(shelf, ours.persona)
            return ours.persona
        return theirs

    persona = _team(call).ask(parse_url(duty.url), enrol)
    if persona is None:
        raise NotFoundError(
            f"Neither this machine nor the team has a role {name}. Check its spelling."
        )
    note = _take_persona(call, name, persona[:_PERSONA_CHARS])
    _team(call).shares.add(
        shelf, project=project, server=share.server, name=shelf, author=share.author
    )
    result = _exchange(call, share.server, project)
    return result.model_copy(update={"detail": f"{result.detail} {note}".strip()})


@operation("DELETE", "/v1/team/roles/{role}")
def unshare_role(call: Call, role: str) -> TeamStatus:
    """The role and its cards stay, both here and with the team."""
    call.require_user("stop sharing a role")
    if not _team(call).leave_role(role_id(role)):
        raise NotFoundError(f"The role {role} is not shared. See `cuecard team status`.")
    return team_status(call)


def _take_persona(call: Call, name: str, persona: str) -> str:
    """Returns what the user should know."""
    ours = roles_of(call).registry.get(name)
    if ours is None:
        roles_of(call).registry.put(name, persona, "teammate")
    elif ours.persona != persona:
        if ours.folder:
            return f"The team's persona differs from the one in {ours.folder}, which stays."
        roles_of(call).registry.propose(name, persona)
        return f"The team's persona differs, and waits as a proposal: `cuecard role show {name}`."
    return ""


def _exchange(call: Call, server: str, project: str) -> TeamStatus:
    _team(call).exchange(server, project)
    shares = _team(call).shares.of_project(project)
    if not shares:
        raise NotFoundError(
            f"Nobody has shared this project on the server of {URL_VARIABLE}, so nothing was"
            " exchanged. `cuecard team connect URL --as NAME` shares it."
        )
    moved = {
        "pushed": sum(share.pushed - share.reported_pushed for share in shares),
        "pulled": sum(share.pulled - share.reported_pulled for share in shares),
    }
    for share in shares:
        _team(call).shares.mark_reported(share)
    return state.status(_team(call), project).model_copy(update=moved)


def _wanted_name(call: Call, workspace: Workspace, request: Connect) -> naming.SharedShelf:
    if request.project:
        return naming.named(request.project)
    share = _team(call).shares.of_shelf(project_shelf(workspace.project))
    if share:
        return naming.SharedShelf(share.name, naming.first_commit(workspace))
    origin = call.core.projects.describe(workspace.project, workspace).origin
    return naming.of_repository(workspace, origin)


def _project_share(call: Call, project: str) -> Share:
    if share := _team(call).shares.of_shelf(project_shelf(project)):
        return share
    raise _not_connected()


def _not_connected() -> ConflictError:
    return ConflictError("This project is not shared. Run `cuecard team connect URL --as NAME`.")


def _team(call: Call) -> Team:
    return call.core.capability(TeamCapability).service
