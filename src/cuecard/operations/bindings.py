"""Binding a session by its exact id."""

from cuecard.operations.access import require_user
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.schema.roles import Bind, Binding


def bind(app: App, caller: Caller, request: Bind) -> Binding:
    require_user(caller, "bind a session to a role")
    return app.binder.bind(request.session, request.role)


def status(app: App, caller: Caller, session: str) -> Binding:
    if session != caller.session:
        require_user(caller, "look at another session's binding")
    unread = app.required_reads.unread(session)
    active = {card.id for card in app.cards.get_many(unread).values() if card.status == "active"}
    unread = [card_id for card_id in unread if card_id in active]
    return app.bindings.get(session).model_copy(update={"unread": unread})


def unbind(app: App, caller: Caller, session: str) -> Binding:
    """Removes only this binding, and no knowledge."""
    require_user(caller, "unbind a session")
    app.binder.unbind(session)
    return Binding(session=session)
