"""Chooses the next few things for an agent to distil, and remembers those that it has done."""

from dataclasses import dataclass, field, replace

from cuecard.cards.identity import fingerprint
from cuecard.core import Core
from cuecard.history import statements
from cuecard.history.hooks import HistoryCapability
from cuecard.schema.cards import PAGE_ENDINGS, Card, project_shelf

_WORDINGS = 6
_MATCHES = 12


@dataclass(frozen=True, slots=True)
class Batch:
    number: int
    drafts: list[Card] = field(default_factory=list)
    """Drafts in the words that the user happened to type."""
    corrections: list[statements.Topic] = field(default_factory=list)
    """What the user said in past sessions, which is on no card."""
    instructions: list[Card] = field(default_factory=list)
    """Rules from instruction files that no act brings up."""
    left: int = 0
    """How many wait after these."""

    @property
    def size(self) -> int:
        return len(self.drafts) + len(self.corrections) + len(self.instructions)


def next_batch(core: Core, project: str, number: int) -> Batch:
    shelf = project_shelf(project)
    done = {tuple(row) for row in core.store.rows("SELECT card, words FROM distilled_cards")}
    drafts = [
        card
        for card in core.cards.newest([shelf], status="draft")
        if card.origin == "capture" and not (card.fix or card.proposal) and _row(card) not in done
    ]
    instructions = [
        card for card in core.cards.active(shelf) if _lacks_a_match(card) and _row(card) not in done
    ]
    digest = core.capability(HistoryCapability).digest()
    topics = statements.topics(core, digest, project) if digest else []
    room = max(_WORDINGS - len(drafts), 0)
    batch = Batch(number, drafts[:_WORDINGS], topics[:room], instructions[:_MATCHES])
    return replace(batch, left=len(drafts) + len(topics) + len(instructions) - batch.size)


def mark_done(core: Core, batch: Batch) -> None:
    """See that the batch is not offered again, also where the agent found nothing to do."""
    with core.store.write() as connection:
        connection.executemany(
            "INSERT OR REPLACE INTO distilled_cards SELECT id, ?2 FROM cards WHERE id = ?1",
            [_row(card) for card in (*batch.drafts, *batch.instructions)],
        )
    if batch.corrections and (digest := core.capability(HistoryCapability).digest()):
        statements.settle(digest, batch.corrections)


def _lacks_a_match(card: Card) -> bool:
    # An import's own file match says only where the rule's page applies.
    is_instruction = card.origin == "import" and (card.source or "").endswith(PAGE_ENDINGS)
    return is_instruction and not card.guard and not card.matches.keys() - {"on_file"}


def _row(card: Card) -> tuple[str, str]:
    return card.id, fingerprint(f"{card.summary}\n{card.detail}")
