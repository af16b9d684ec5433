"""Erases cards from every file of the home that may hold their text."""

import json
import logging
from collections.abc import Callable, Sequence
from functools import partial

from cuecard.activity.blanking import blank_column
from cuecard.cards.quotations import Quotations, texts_of
from cuecard.cards.store import PURGE_FROM_COPY, VERSIONS_IN_COPY
from cuecard.core import Core
from cuecard.errors import UnavailableError
from cuecard.schema.cards import Card
from cuecard.storage.erasing import copies_of_store, erase_from_copy, read_from_copy

log = logging.getLogger(__name__)

Step = tuple[str, Callable[[], object]]


def purge_cards(core: Core, cards: Sequence[Card]) -> None:
    """Erase cards, and the drafts that propose a change to one and so repeat its text."""
    ids = {card.id for card in cards}
    drafts = [d for shelf in {c.shelf for c in cards} for d in core.cards.proposals_for(shelf, ids)]
    versions = [*cards, *drafts, *(old for each in ids for old in core.cards.history(each))]
    ids |= {draft.id for draft in drafts}
    # Once the cards are gone their text is unknown, so what needs it comes first.
    _run(_text_steps(core, versions))
    with core.store.write():
        for card_id in ids:
            core.cards.purge(card_id)
    _run(_id_steps(core, ids, versions))


def erase_traces(core: Core, ids: set[str], versions: Sequence[Card] = ()) -> None:
    """Erase what is left elsewhere of cards that are already gone from the card table."""
    _run([*_text_steps(core, versions), *_id_steps(core, ids, versions)])


def versions_in_copies(core: Core, card_id: str) -> list[Card]:
    """Return what backups and replaced stores still hold of a card."""
    copies = copies_of_store(core.home)
    bodies = {body for copy in copies for body in read_from_copy(copy, VERSIONS_IN_COPY, card_id)}
    return sorted(map(Card.model_validate_json, bodies), key=lambda card: card.revision)


def _text_steps(core: Core, versions: Sequence[Card]) -> list[Step]:
    if not (quotations := Quotations(versions)):
        return []
    steps = [
        partial(blank_column, core.activity, table, "body", quotations.are_in)
        for table in ("deliveries", "trails")
    ]
    steps += [partial(each.forget_text, quotations.are_in) for each in core.capabilities]
    return [("the excerpts", step) for step in steps]


def _id_steps(core: Core, ids: set[str], versions: Sequence[Card]) -> list[Step]:
    texts = {t for card in versions for t in (*texts_of(card), *card.on_command, *card.on_error)}
    as_stored = [json.dumps(text, ensure_ascii=False)[1:-1].encode() for text in texts]
    erase = partial(
        erase_from_copy, deletion=PURGE_FROM_COPY, parameter=json.dumps([*ids]), texts=as_stored
    )
    return [
        ("the deliveries", partial(core.deliveries.forget_cards, ids)),
        *(("the activity", partial(each.forget_cards, ids)) for each in core.capabilities),
        *((str(copy), partial(erase, copy)) for copy in copies_of_store(core.home)),
        ("the index", core.recall.scrub),
        ("the activity's journal", core.activity.scrub),
        ("the store's journal", core.store.scrub),
    ]


def _run(steps: Sequence[Step]) -> None:
    """Run every step, whatever becomes of the others, and then name those that failed."""
    failures = {}
    for place, step in steps:
        try:
            step()
        except Exception as error:
            log.exception("A purge did not reach %s", place)
            failures[place] = error
    if failures:
        places = "; ".join(f"{place} ({error})" for place, error in failures.items())
        raise UnavailableError(f"The purge did not reach {places}. Mend that and run it again.")
