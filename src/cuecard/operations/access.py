"""Where a caller is, and what it may see and change."""

from cuecard.cards.store import missing
from cuecard.errors import InvalidError, RefusedError
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.roles.mirror import is_mirrored
from cuecard.roles.names import composed
from cuecard.schema.cards import USER_SHELF, Card, project_shelf, role_shelf
from cuecard.schema.projects import Workspace
from cuecard.schema.roles import Role, RolePolicy

PAUSED = "Cuecard is paused here, so it records and gives nothing. `cuecard resume` ends that."


def workspace_of(app: App, caller: Caller) -> Workspace:
    """An agent is refused in a paused project. The user's own commands still work there."""
    session = app.sessions.get(caller.session) if caller.session and not caller.cwd else None
    cwd = caller.cwd or (session.cwd if session else None)
    if not cwd:
        raise InvalidError("The project is unknown. Add ?cwd=/path/to/project to the URL.")
    workspace = app.locate(cwd, caller.session)
    if caller.origin == "agent" and app.settings.is_paused(workspace.project):
        raise RefusedError(PAUSED)
    app.team.notice(workspace)
    return workspace


def unpaused_workspace(app: App, caller: Caller) -> Workspace:
    """For what sends or delivers, which a pause stops for the user too."""
    workspace = workspace_of(app, caller)
    if app.settings.is_paused(workspace.project):
        raise RefusedError(PAUSED)
    return workspace


def shelves_of(app: App, caller: Caller) -> list[str]:
    """The caller's project, the user's own cards, and the role that its session is bound to."""
    if caller.shelves:
        return list(caller.shelves)
    shelves = [project_shelf(workspace_of(app, caller).project), USER_SHELF]
    role = app.bindings.role_of(caller.session) if caller.session else None
    return [*shelves, role_shelf(role)] if role else shelves


def role_of(app: App, caller: Caller, name: str | None) -> Role:
    """The user may name any role. An agent has only the one that its session is bound to."""
    bound = app.bindings.role_of(caller.session)
    if caller.origin == "agent":
        workspace_of(app, caller)
        if bound is None:
            raise RefusedError(
                "This session is not known to be bound to a role."
                " Ask the user to type [cue:use ROLE], then use the MCP tools."
            )
        if name and composed(name) != bound and app.roles.require(name).id != bound:
            raise RefusedError(
                f"This session is bound to {bound}, and reaches no other role."
                " Ask the user to switch with [cue:use ROLE]."
            )
    if not (wanted := name or bound):
        raise InvalidError("role: none is named. Add --role; `cuecard roles` lists them.")
    return app.roles.require(wanted)


def policy_of(app: App, caller: Caller, role: str) -> RolePolicy:
    is_placed = caller.cwd or (caller.session and app.sessions.get(caller.session))
    return app.roles.policy(role, workspace_of(app, caller).project if is_placed else None)


def visible_card(app: App, caller: Caller, card_id: str) -> Card:
    """The user may reach any card by its id. To an agent, one that is not its own is missing."""
    card = app.cards.require(card_id)
    if caller.origin == "agent" and not _agent_may_see(app, caller, card):
        raise missing(card_id)
    # Looking the role up brings the card up to date with its file.
    is_by_hand = card.role and is_mirrored(card) and app.roles.get(card.role)
    return app.cards.require(card_id) if is_by_hand else card


def require_user(caller: Caller, action: str) -> None:
    if caller.origin != "user":
        raise RefusedError(f"Only the user may {action}. Ask them to do it in their own terminal.")


def api_base(app: App, session: str | None) -> str:
    token = app.sessions.token_of(session) if session and app.url else None
    return f"{app.url}/t/{token}" if token else ""


def caller_with_token(app: App, token: str) -> Caller | None:
    """Who holds the token of an `API base` line."""
    session = app.sessions.with_token(token)
    if session:
        return Caller("agent", session=session.id)
    holder = app.packet_tokens.holder(token, app.roles.ids(), app.projects.ids())
    if holder is None:
        return None
    role, project = holder
    if app.settings.is_paused(project):
        raise RefusedError(PAUSED)
    return Caller("agent", shelves=(project_shelf(project), USER_SHELF, role_shelf(role)))


def _agent_may_see(app: App, caller: Caller, card: Card) -> bool:
    return card.shelf in shelves_of(app, caller)
