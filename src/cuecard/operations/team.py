"""Sharing a project, and roles along with it, on a team's server."""

from typing import TYPE_CHECKING

from cuecard.errors import ConflictError, NotFoundError
from cuecard.operations.access import require_user, unpaused_workspace, workspace_of
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.roles.names import role_id
from cuecard.schema.cards import project_shelf, role_shelf
from cuecard.schema.projects import Workspace
from cuecard.schema.team import URL_VARIABLE, Connect, ShareRole, Sync, TeamStatus
from cuecard.team import naming
from cuecard.team import status as state
from cuecard.team.address import parse_url
from cuecard.team.service import unknown_url
from cuecard.team.shares import FROM_ENVIRONMENT, Share

if TYPE_CHECKING:
    from cuecard.team.server import Server

_PERSONA_CHARS = 64_000


def status(app: App, caller: Caller) -> TeamStatus:
    workspace = workspace_of(app, Caller("user", caller.cwd, caller.session))
    return state.status(app.team, workspace.project)


def connect(app: App, caller: Caller, request: Connect) -> TeamStatus:
    """Creates or migrates the server's tables, shares this project, and exchanges its cards."""
    require_user(caller, "share a project with a team")
    workspace = unpaused_workspace(app, caller)
    project = workspace.project
    address = parse_url(request.url)
    wanted = _wanted_name(app, workspace, request)
    others = {s.name: s.project for s in app.team.shares.all() if s.project != project}

    def enrol(server: "Server") -> str:
        from cuecard.team.migrate import migrate

        migrate(server.connection)
        found = naming.find(wanted, server.shelves())
        if found is None and wanted.name not in others:
            server.create(wanted)
        return (found or wanted).name

    name = app.team.ask(address, enrol)
    if name in others:
        # Card ids are unique on a machine, so two projects could not both hold the team's cards.
        other = app.projects.describe(others[name])
        raise ConflictError(
            f"{naming.shown(name)} is already shared by {other.root or other.name} on this machine."
            f" Run `cuecard project link {other.project}`, or choose a name with --project."
        )
    app.team.add(address, project_shelf(project), project, name, request.author)
    return _exchange(app, address.shown, project)


def sync(app: App, caller: Caller, request: Sync) -> TeamStatus:
    """Exchange now, and wait until that is done."""
    workspace = unpaused_workspace(app, caller)
    project = workspace.project
    share = app.team.shares.of_shelf(project_shelf(project))
    if share and share.server != FROM_ENVIRONMENT:
        return _exchange(app, share.server, project)
    if caller.origin == "user" and request.url:
        app.team.use_environment_url(request.url)
    if not share:
        if app.team.duty(FROM_ENVIRONMENT) is None:
            raise _not_connected()
        app.team.joiner.want(workspace, again=caller.origin == "user")
    return _exchange(app, FROM_ENVIRONMENT, project)


def disconnect(app: App, caller: Caller) -> TeamStatus:
    """The cards stay, both here and with the team. `pending` says how many changes never left."""
    require_user(caller, "disconnect a project from its team")
    before = status(app, caller)
    project = workspace_of(app, caller).project
    app.team.leave(project)
    app.team.tidy()
    return status(app, caller).model_copy(update={"pending": before.pending})


def share_role(app: App, caller: Caller, request: ShareRole) -> TeamStatus:
    """A persona instructs an agent, so it moves only here and never in the background."""
    require_user(caller, "share a role with a team")
    project = unpaused_workspace(app, caller).project
    share = _project_share(app, project)
    name = role_id(request.role)
    shelf, ours = role_shelf(name), app.roles.get(name)
    duty = app.team.duty(share.server)
    if duty is None:
        raise unknown_url(share.server)
    if (other := app.team.shares.of_shelf(shelf)) and other.project != project:
        where = app.projects.describe(other.project)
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

    persona = app.team.ask(parse_url(duty.url), enrol)
    if persona is None:
        raise NotFoundError(
            f"Neither this machine nor the team has a role {name}. Check its spelling."
        )
    note = _take_persona(app, name, persona[:_PERSONA_CHARS])
    app.team.shares.add(
        shelf, project=project, server=share.server, name=shelf, author=share.author
    )
    result = _exchange(app, share.server, project)
    return result.model_copy(update={"detail": f"{result.detail} {note}".strip()})


def unshare_role(app: App, caller: Caller, role: str) -> TeamStatus:
    """The role and its cards stay, both here and with the team."""
    require_user(caller, "stop sharing a role")
    if not app.team.leave_role(role_id(role)):
        raise NotFoundError(f"The role {role} is not shared. See `cuecard team status`.")
    return status(app, caller)


def _take_persona(app: App, name: str, persona: str) -> str:
    """Returns what the user should know."""
    ours = app.roles.get(name)
    if ours is None:
        app.roles.put(name, persona, "teammate")
    elif ours.persona != persona:
        if ours.folder:
            return f"The team's persona differs from the one in {ours.folder}, which stays."
        app.roles.propose(name, persona)
        return f"The team's persona differs, and waits as a proposal: `cuecard role show {name}`."
    return ""


def _exchange(app: App, server: str, project: str) -> TeamStatus:
    app.team.exchange(server, project)
    shares = app.team.shares.of_project(project)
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
        app.team.shares.mark_reported(share)
    return state.status(app.team, project).model_copy(update=moved)


def _wanted_name(app: App, workspace: Workspace, request: Connect) -> naming.SharedShelf:
    if request.project:
        return naming.named(request.project)
    share = app.team.shares.of_shelf(project_shelf(workspace.project))
    if share:
        return naming.SharedShelf(share.name, naming.first_commit(workspace))
    origin = app.projects.describe(workspace.project, workspace).origin
    return naming.of_repository(workspace, origin)


def _project_share(app: App, project: str) -> Share:
    if share := app.team.shares.of_shelf(project_shelf(project)):
        return share
    raise _not_connected()


def _not_connected() -> ConflictError:
    return ConflictError("This project is not shared. Run `cuecard team connect URL --as NAME`.")
