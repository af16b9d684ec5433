"""Writing a role's memories, plans and skills."""

from cuecard.errors import InvalidError
from cuecard.operations import cards
from cuecard.operations.access import policy_of, role_of, visible_card
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.roles import knowledge
from cuecard.schema.cards import Card
from cuecard.schema.knowledge import KnowledgeEdit, NewKnowledge


def add(app: App, caller: Caller, name: str | None, request: NewKnowledge) -> Card:
    role = role_of(app, caller, name).id
    policy = policy_of(app, caller, role)
    return app.cards.put(knowledge.compose(app.cards, role, request, caller.origin, policy))


def edit(app: App, caller: Caller, card_id: str, request: KnowledgeEdit) -> Card:
    """An agent's change to what the user wrote comes back as a draft with a `proposal`."""
    with app.store.write():
        card = _role_card(app, caller, card_id)
        changes = knowledge.changes_of(app.cards, card, request)
        return cards.change(app, caller, card, changes, request.revision)


def reopen(app: App, caller: Caller, card_id: str) -> Card:
    """Counts as viewing a memory, which opens its edit window again."""
    return app.catalog.touch(_role_card(app, caller, card_id), recalled=False)


def _role_card(app: App, caller: Caller, card_id: str) -> Card:
    card = visible_card(app, caller, card_id)
    if card.scope != "role":
        raise InvalidError(f"id: {card.id} is not a role's card. Use `cuecard edit` or `update`.")
    return card
