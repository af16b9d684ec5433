"""Where a caller is, and what it may see and change."""

from cuecard.cards.store import missing
from cuecard.errors import InvalidError, RefusedError
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.schema.cards import USER_SHELF, Card, project_shelf
from cuecard.schema.projects import Workspace

PAUSED = "Cuecard is paused here, so it records and gives nothing. `cuecard resume` ends that."


def workspace_of(app: App, caller: Caller) -> Workspace:
    """An agent is refused in a paused project. The user's own commands still work there."""
    session = app.sessions.get(caller.session) if caller.session and not caller.cwd else None
    cwd = caller.cwd or (session.cwd if session else None)
    if not cwd:
        raise InvalidError("The project is unknown. Add ?cwd=/path/to/project to the URL.")
    workspace = app.projects.locate(cwd)
    if caller.origin == "agent" and is_paused(app, workspace.project):
        raise RefusedError(PAUSED)
    app.team.notice(workspace)
    return workspace


def is_paused(app: App, project: str) -> bool:
    return app.settings.get().paused or app.settings.get(project).paused


def shelves_of(app: App, caller: Caller) -> list[str]:
    return [project_shelf(workspace_of(app, caller).project), USER_SHELF]


def visible_card(app: App, caller: Caller, card_id: str) -> Card:
    """The user may reach any card by its id. To an agent, one that is not its own is missing."""
    card = app.cards.require(card_id)
    if caller.origin == "agent" and not _agent_may_see(app, caller, card):
        raise missing(card_id)
    return card


def require_user(caller: Caller, action: str) -> None:
    if caller.origin != "user":
        raise RefusedError(f"Only the user may {action}. Ask them to do it in their own terminal.")


def api_base(app: App, session: str | None) -> str:
    token = app.sessions.token_of(session) if session and app.url else None
    return f"{app.url}/t/{token}" if token else ""


def caller_with_token(app: App, token: str) -> Caller | None:
    """Who holds the token of an `API base` line."""
    session = app.sessions.with_token(token)
    return Caller("agent", session=session.id) if session else None


def _agent_may_see(app: App, caller: Caller, card: Card) -> bool:
    return card.shelf in shelves_of(app, caller)
