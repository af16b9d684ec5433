"""What a section hands to the engine, and what the engine hands to a section."""

from collections.abc import Callable
from dataclasses import dataclass, field

from cuecard.context.cues import Cue
from cuecard.context.ledger import Entry
from cuecard.context.policies import Policy
from cuecard.recall.query import Ranking
from cuecard.schema.activity import Choice
from cuecard.schema.cards import Card
from cuecard.schema.settings import Settings


@dataclass(slots=True)
class Item:
    """A piece of text that is delivered in one of its forms, or not at all."""

    forms: list[str]
    """From longest to shortest."""
    key: str = ""
    """Its name in the ledger. An item without one is never counted as seen."""
    revision: str = ""
    card: Card | None = None
    choice: Choice | None = None
    waits: bool = False
    """If this cue cannot carry the card, the next one that can will."""
    on_delivered: Callable[[], object] | None = None
    """Runs only if the text reached the model and the policy has side effects."""
    shortened: bool = False
    """Set by the fitting, if it took any form but the first."""


@dataclass(slots=True)
class Block:
    """The items of one section, and how they are fitted into the budget."""

    heading: str
    items: list[Item]
    omitted: int = 0
    left_out: str = "({count} more left out.)"
    kept: bool = False
    """Its items may be shortened, but are dropped only after all others."""
    budget: int = 0
    """Raises the policy's budget to this, for a prompt that carries a persona."""
    closing: str = ""
    """Our own sentence after the items, which then open the whole text."""
    notice: str = ""
    """What the user is told if any item is left out, with `{count}` in it."""
    repeats_api_base: bool = False
    """The `API base` line comes with it, even if the context has had it before."""


@dataclass(slots=True)
class SectionInput:
    """What each section is given in one pass through a policy."""

    cue: Cue
    policy: Policy
    settings: Settings
    seen: dict[str, Entry]
    waiting: list[Choice]
    chosen: set[str] = field(default_factory=set)
    """Ids of the cards that earlier sections took."""
    near_misses: list[Choice] = field(default_factory=list)
    advisories: list[str] = field(default_factory=list)
    rankings: dict[str, Ranking] = field(default_factory=dict)
    """The searches made in this pass, by their text."""

    def has_seen(self, key: str, revision: object = "") -> bool:
        entry = self.seen.get(key)
        return entry is not None and entry.revision == str(revision)

    def unseen(self, items: list[Item]) -> list[Item]:
        return [item for item in items if not self.has_seen(item.key, item.revision)]


Section = Callable[[SectionInput], Block | None]
