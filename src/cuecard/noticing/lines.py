"""The lines that tell the user of a card, and how to settle it."""

from collections.abc import Sequence

from cuecard.context.text import one_line
from cuecard.schema.cards import Card

_SHOWN_BYTES = 240


def saved_line(card: Card, against: Sequence[Card] = (), replaced: Card | None = None) -> str:
    """Return the line for a new card. `against` are the rules that it contradicts."""
    if card.proposal and card.proposal.only_retires:
        rule = card.proposal.card
        asks = f"Cuecard: the agent asks to retire [{rule}] {_quoted(card.summary)}"
        return f"{asks}, which holds until you type [cue:drop {rule}]."
    parts = [f"Cuecard {_what(card)} [{card.id}]: {shown(card)}"]
    if replaced:
        parts.append(f"It replaces [{replaced.id}]: {_quoted(replaced.summary)}.")
    parts += [f"It conflicts with [{rule.id}]: {_quoted(rule.summary)}." for rule in against]
    if old := replaceable(card, against):
        keep = f"[cue:keep] keeps it in place of [{old}]"
    else:
        kept = "the agent's wording yours too" if card.said else "it your rule in these words"
        kept = "that change" if card.proposal else kept
        keep = "" if card.is_rule else f"[cue:keep] makes {kept}"
    others = [f"[cue:drop {rule.id}] retires that one" for rule in against if rule.id != old]
    drop = "[cue:drop] turns it down." if card.proposal else "[cue:drop] undoes it."
    return " ".join([*parts, "; ".join(filter(None, [keep, *others, drop]))])


def listed_line(card: Card, against: Sequence[Card] = ()) -> str:
    """Return a card's line in a list that the user settles as a whole."""
    target = f"changes [{card.proposal.card}]: " if card.proposal else ""
    place = " For all projects." if card.scope == "user" else ""
    matches = ", ".join(match for found in card.matches.values() for match in found)
    when = f" On: {one_line(matches, 100)}." if matches and not (card.guard or card.fix) else ""
    conflicts = [f" It conflicts with [{rule.id}]: {_quoted(rule.summary)}." for rule in against]
    return f"[{card.id}] {target}{shown(card)}{place}{when}{''.join(conflicts)}"


def replaceable(card: Card, against: Sequence[Card]) -> str:
    """Return the id of the rule that `card` can replace. A project's cannot replace a user's."""
    return next((rule.id for rule in against if rule.shelf == card.shelf), "")


def shown(card: Card) -> str:
    """Return all the words that keeping the card would make the user's own."""
    if card.proposal:
        new = card.proposal.changes.items()
        changes = "; ".join(f"{name}: {_value(card, name, value)}" for name, value in new)
        return f"{_quoted(changes)}{_rest(card, changes)}."
    text = f"{card.summary} {card.detail}".strip()
    worded = f"{_quoted(text)}{_rest(card, text)}"
    if card.said and card.said != text and not card.is_rule:
        worded = f"{_quoted(card.said)}, worded by the agent as {worded}"
    edits = [f"an edit {'that' if edit.adds else 'of'} {edit}" for edit in card.on_edit]
    stops = ", ".join([*card.on_command, *card.on_file, *edits])
    worded += "" if worded.endswith(('."', '!"', '?"')) else "."
    stops = one_line(stops, 120) + "," * bool(edits)
    return f"{worded} It stops {stops} once." if card.guard else worded


def _value(draft: Card, name: str, value: object) -> str:
    """Return a proposed value as people read it. The draft holds a list in its parsed form."""
    if isinstance(value, list):
        return ", ".join(map(str, getattr(draft, name, value))) or "none"
    return str(value)


def _what(card: Card) -> str:
    place = " for all projects" if card.scope == "user" else ""
    if card.proposal:
        return f"drafted a change to [{card.proposal.card}] as"
    if card.status == "draft":
        return f"drafted a rule{place}"
    return f"saved your rule{place}" if card.speaks_for_user else "saved the agent's note"


def _quoted(text: str) -> str:
    return f'"{one_line(text, _SHOWN_BYTES)}"'


def _rest(card: Card, text: str) -> str:
    return f" (`cuecard show {card.id}` has the rest)" if len(text.encode()) > _SHOWN_BYTES else ""
