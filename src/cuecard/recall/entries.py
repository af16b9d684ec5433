"""What of a card is indexed."""

import hashlib
from dataclasses import dataclass

from cuecard.recall.terms import terms_of
from cuecard.schema.cards import Card

# Past this many terms only new ones are kept, which bounds the cost of scoring a long card.
_TERMS_IN_ORDER = 300


@dataclass(frozen=True, slots=True)
class NewEntry:
    """A card made ready for the index."""

    number: int
    id: str
    shelf: str
    digest: str
    length: int
    terms: list[str]


def is_recallable(card: Card) -> bool:
    return card.status == "active" and not (card.fix and not card.fix.accepted)


def text_of(card: Card) -> str:
    """Return the text to index, most telling parts first, since the model reads only the start."""
    parts = (card.summary, card.focus, " ".join(card.keywords + card.tags), card.detail)
    return "\n".join(part for part in parts if part)


def entry_for(number: int, card: Card) -> NewEntry:
    text = text_of(card)
    content = f"{card.shelf}\n{text}".encode(errors="replace")
    terms = terms_of(text)
    head = terms[:_TERMS_IN_ORDER]
    rest = sorted(set(terms[_TERMS_IN_ORDER:]).difference(head))
    digest = hashlib.blake2b(content, digest_size=8).hexdigest()
    return NewEntry(number, card.id, card.shelf, digest, len(head), head + rest)
