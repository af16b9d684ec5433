"""Where a memory stands in its lifecycle."""

from datetime import datetime, timedelta

from cuecard.schema.cards import Card
from cuecard.schema.roles import RolePolicy


def is_summed_up(card: Card) -> bool:
    return card.memory is not None and card.memory.consolidated_at is not None


def is_recent_memory(card: Card) -> bool:
    is_consolidated = card.memory is not None and card.memory.tier == "consolidated"
    return card.kind == "memory" and not is_consolidated and not is_summed_up(card)


def last_used(card: Card) -> datetime:
    """Return when a card was last changed or recalled. Reading it does not count."""
    return max(card.updated_at, card.recalled_at or card.updated_at)


def is_in_edit_window(card: Card, policy: RolePolicy, now: datetime) -> bool:
    last_seen = max(card.updated_at, card.viewed_at or card.updated_at)
    return now - last_seen <= timedelta(hours=policy.edit_hours)
