"""Sharing a project, and roles along with it, on a team's server."""

from typing import TYPE_CHECKING

from cuecard.core import Call, operation
from cuecard.errors import ConflictError, NotFoundError
from cuecard.roles.access import roles_of
from cuecard.roles.validation import role_id
from cuecard.schema.cards import project_shelf, role_shelf
from cuecard.schema.projects import Workspace
from cuecard.schema.team import URL_VARIABLE, Connect, ShareRole, Sync, TeamStatus
from cuecard.team.address import (
    SharedShelf,
    display_name,
    find_shelf,
    first_commit,
    parse_url,
    shelf_named,
    shelf_of_repository,
)
from cuecard.team.hooks import TeamCapability
from cuecard.team.service import Team
from cuecard.team.sync_state import FROM_ENVIRONMENT, Share

if TYPE_CHECKING:
    from cuecard.team.server import Server

_PERSONA_CHARS = 64_000


@operation("GET", "/v1/team")
def team_status(call: Call) -> TeamStatus:
    """Return the state of the project's sync, without asking the server."""
    return _team(call).status(call.any_workspace.project)


@operation("POST", "/v1/team/connect")
def connect(call: Call, request: Connect) -> TeamStatus:
    """Create or migrate the server's tables, share this project, and exchange its cards."""
    call.require_user("share a project with a team")
    workspace = call.unpaused_workspace
    project = workspace.project
    address = parse_url(request.url)
    wanted = _wanted_name(call, workspace, request)
    team = _team(call)
    others = {s.name: s.project for s in team.shares.all() if s.project != project}

    def find_or_create_shelf(server: "Server") -> str:
        from cuecard.team.connection import migrate

        migrate(server.connection)
        found = find_shelf(wanted, server.shelves())
        if found is None and wanted.name not in others:
            server.create(wanted)
        return (found or wanted).name

    name = team.run_on_server(address, find_or_create_shelf)
    if name in others:
        # Card ids are unique on a machine, so two projects could not both hold the team's cards.
        other = call.core.projects.describe(others[name])
        raise ConflictError(
            f"{display_name(name)} is already shared by {other.root or other.name} on this machine."
            f" Run `cuecard project link {other.project}`, or choose a name with --project."
        )
    team.add(address, project_shelf(project), project, name, request.author)
    return _exchange(call, address.shown, project)


@operation("POST", "/v1/team/sync")
def sync(call: Call, request: Sync) -> TeamStatus:
    """Exchange cards now, and return the state once that is done."""
    workspace = call.unpaused_workspace
    project = workspace.project
    team = _team(call)
    share = team.shares.of_shelf(project_shelf(project))
    if share and share.server != FROM_ENVIRONMENT:
        return _exchange(call, share.server, project)
    if call.origin == "user" and request.url:
        team.use_environment_url(request.url)
    if not share:
        if team.sync_of(FROM_ENVIRONMENT) is None:
            raise _not_connected()
        team.join_in_next_round(workspace, again=call.origin == "user")
    return _exchange(call, FROM_ENVIRONMENT, project)


@operation("DELETE", "/v1/team")
def disconnect(call: Call) -> TeamStatus:
    """Stop sharing the project. Its cards stay, both here and with the team.

    `pending` in the result says how many changes were never sent.
    """
    call.require_user("disconnect a project from its team")
    before = team_status(call)
    project = call.workspace.project
    team = _team(call)
    team.leave(project)
    team.drop_unused_servers()
    return team_status(call).model_copy(update={"pending": before.pending})


@operation("POST", "/v1/team/roles")
def share_role(call: Call, request: ShareRole) -> TeamStatus:
    """Share a role's cards and persona.

    A persona instructs an agent, so it is exchanged only here and never in the background.
    """
    call.require_user("share a role with a team")
    project = call.unpaused_workspace.project
    share = _project_share(call, project)
    name = role_id(request.role)
    shelf, ours = role_shelf(name), roles_of(call).registry.get(name)
    team = _team(call)
    url = team.require_sync(share.server).url
    if (other := team.shares.of_shelf(shelf)) and other.project != project:
        where = call.core.projects.describe(other.project)
        raise ConflictError(
            f"The role {name} is shared through {where.root or where.name}."
            f" Run `cuecard team unshare {name}` first."
        )

    def exchange_persona(server: "Server") -> str | None:
        theirs = server.persona(shelf)
        if ours and (theirs is None or request.replace_persona):
            server.put_persona(shelf, ours.persona)
            return ours.persona
        return theirs

    persona = team.run_on_server(parse_url(url), exchange_persona)
    if persona is None:
        raise NotFoundError(
            f"Neither this machine nor the team has a role {name}. Check its spelling."
        )
    note = _take_persona(call, name, persona[:_PERSONA_CHARS])
    team.shares.add(shelf, project=project, server=share.server, name=shelf, author=share.author)
    result = _exchange(call, share.server, project)
    return result.model_copy(update={"detail": f"{result.detail} {note}".strip()})


@operation("DELETE", "/v1/team/roles/{role}")
def unshare_role(call: Call, role: str) -> TeamStatus:
    """Stop sharing a role. It and its cards stay, both here and with the team."""
    call.require_user("stop sharing a role")
    if not _team(call).leave_role(role_id(role)):
        raise NotFoundError(f"The role {role} is not shared. See `cuecard team status`.")
    return team_status(call)


def _take_persona(call: Call, name: str, persona: str) -> str:
    """Store or propose the team's persona, and return a note for the user, if any."""
    roles = roles_of(call).registry
    ours = roles.get(name)
    if ours is None:
        roles.put(name, persona, "teammate")
    elif ours.persona != persona:
        if ours.folder:
            return f"The team's persona differs from the one in {ours.folder}, which stays."
        roles.propose(name, persona)
        return f"The team's persona differs, and waits as a proposal: `cuecard role show {name}`."
    return ""


def _exchange(call: Call, server: str, project: str) -> TeamStatus:
    team = _team(call)
    team.exchange(server, project)
    shares = team.shares.of_project(project)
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
        team.shares.mark_reported(share)
    return team.status(project).model_copy(update=moved)


def _wanted_name(call: Call, workspace: Workspace, request: Connect) -> SharedShelf:
    if request.project:
        return shelf_named(request.project)
    share = _team(call).shares.of_shelf(project_shelf(workspace.project))
    if share:
        return SharedShelf(share.name, first_commit(workspace))
    origin = call.core.projects.describe(workspace.project, workspace).origin
    return shelf_of_repository(workspace, origin)


def _project_share(call: Call, project: str) -> Share:
    if share := _team(call).shares.of_shelf(project_shelf(project)):
        return share
    raise _not_connected()


def _not_connected() -> ConflictError:
    return ConflictError("This project is not shared. Run `cuecard team connect URL --as NAME`.")


def _team(call: Call) -> Team:
    return call.core.capability(TeamCapability).service
