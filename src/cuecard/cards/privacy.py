"""Which of a project's cards reach no teammate, by sync or by a committed export."""

from cuecard.schema.cards import Card

PERSONAL_FILE = "claude.local.md"
"""Its rules are one person's, and it is kept out of git for that reason."""


def is_personal(source: str | None) -> bool:
    return (source or "").lower().endswith(PERSONAL_FILE)


def is_unshared(card: Card) -> bool:
    on_trial = card.fix is not None and not card.fix.accepted
    is_unaccepted = card.status == "draft" or card.proposal is not None or on_trial
    return is_unaccepted or is_personal(card.source)
