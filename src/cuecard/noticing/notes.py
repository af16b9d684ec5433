"""Stores the user's own words as cards."""

from pydantic import ValidationError

from cuecard.cards import authoring
from cuecard.cards.drafts import tidy
from cuecard.cards.identity import is_repeat, new_id
from cuecard.cards.store import CardStore
from cuecard.errors import InvalidError, invalid
from cuecard.masking import mask
from cuecard.schema.capture import CaptureSettings
from cuecard.schema.cards import Card, Learn, project_shelf

_SUMMARY_CHARS = 500


def remember(cards: CardStore, text: str, project: str) -> Card:
    """The first line is the summary, and the rest the detail."""
    if not text:
        raise InvalidError("Nothing follows `remember:`. Write the note after it.")
    text = mask(text)
    summary, _, detail = text.partition("\n")
    if len(summary) > _SUMMARY_CHARS:
        summary, detail = summary[: _SUMMARY_CHARS - 1] + "…", text
    try:
        request = Learn(summary=summary, detail=detail, type="convention")
    except ValidationError as error:
        raise invalid(error.errors()) from None
    return authoring.learn(cards, request, "user", project)[0]


def draft(cards: CardStore, rule: str, project: str, settings: CaptureSettings) -> Card | None:
    """None if the rule is known, even as one that the user has retired."""
    now, shelf, rule = cards.clock(), project_shelf(project), mask(rule)
    with cards.database.write():
        card = Card(
            id=new_id(),
            summary=rule,
            type="convention",
            status="draft",
            project=project,
            origin="capture",
            created_at=now,
            updated_at=now,
        )
        for place in (card, card.model_copy(update={"scope": "user"})):
            if any(is_repeat(place, other) for other in cards.with_summary(place.shelf, rule)):
                return None
        card = cards.put(card)
        tidy(cards, shelf, settings)
    return card
