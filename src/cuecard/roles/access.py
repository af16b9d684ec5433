"""Which roles and cards a caller may reach."""

from cuecard.cards.store import missing
from cuecard.core import Call
from cuecard.errors import InvalidError, RefusedError
from cuecard.roles.folder import is_mirrored
from cuecard.roles.hooks import RolesCapability
from cuecard.roles.validation import normalise_name
from cuecard.schema.cards import Card
from cuecard.schema.roles import Role, RolePolicy


def roles_of(call: Call) -> RolesCapability:
    return call.core.capability(RolesCapability)


def policy_of(call: Call, role: str) -> RolePolicy:
    """Return a role's policy, with the overrides of the caller's project if it is in one."""
    return roles_of(call).registry.policy(role, call.workspace.project if call.place else None)


def role_of(call: Call, name: str | None) -> Role:
    """Return the named role, or else the bound one. An agent reaches only its bound role."""
    bound = call.role
    if call.origin == "agent":
        call.require_unpaused()
        if bound is None:
            raise RefusedError(
                "This session is not known to be bound to a role."
                " Ask the user to type [cue:use ROLE], then use the MCP tools."
            )
        if (
            name
            and normalise_name(name) != bound
            and roles_of(call).registry.require(name).id != bound
        ):
            raise RefusedError(
                f"This session is bound to {bound}, and reaches no other role."
                " Ask the user to switch with [cue:use ROLE]."
            )
    if not (wanted := name or bound):
        raise InvalidError("role: none is named. Add --role; `cuecard roles` lists them.")
    return roles_of(call).registry.require(wanted)


def visible_card(call: Call, card_id: str) -> Card:
    """Return a card by its id. To an agent, one outside its shelves is missing."""
    card = call.core.cards.require(card_id)
    if call.origin == "agent" and card.shelf not in call.shelves:
        raise missing(card_id)
    # Looking the role up brings the card up to date with its file.
    is_by_hand = card.role and is_mirrored(card) and roles_of(call).registry.get(card.role)
    return call.core.cards.require(card_id) if is_by_hand else card
