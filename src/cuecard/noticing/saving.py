"""Saves a learning with the authority of the user's own sentence, and has the user told."""

from dataclasses import dataclass, field

from cuecard.cards import authoring
from cuecard.cards.identity import additions
from cuecard.cards.store import CardStore
from cuecard.core import Call
from cuecard.noticing.conflicts import contradicted, goes_against
from cuecard.noticing.hooks import NoticingCapability
from cuecard.noticing.turns import Turn, is_within
from cuecard.noticing.wordings import save_wording
from cuecard.schema.cards import MATCH_FIELDS, Card, Learn, project_shelf

_NOT_SAID = (
    "`said` is not a whole sentence that the user typed in this turn, so this is saved as your own"
    " note, without a guard. Repeat the call with their exact sentence, or they can type"
    " [cue:keep]."
)


@dataclass(frozen=True, slots=True)
class Saved:
    card: Card
    merged: bool
    against: list[Card] = field(default_factory=list)
    """The standing rules that it seems to contradict."""
    note: str = ""


def save(call: Call, request: Learn) -> Saved:
    """Save a learning, or merge it into a card that says the same."""
    core, project = call.core, call.workspace.project
    turn, said = _turn_and_quote(call, request.said) if call.origin == "agent" else (None, "")
    if turn and turn.distilled is not None:
        card, merged = save_wording(core.cards, request, project)
        turn.distilled.append(card.id)
        return Saved(card, merged)
    is_unfounded = call.origin == "agent" and bool(request.said) and not said
    if is_unfounded:
        request = request.model_copy(update={"guard": False})
    old = core.cards.get(request.supersedes) if request.supersedes and said else None
    if old and old.shelf in call.shelves and authoring.needs_the_user(old):
        # The new rule holds at once, whether or not the old one must wait for the user.
        request = request.model_copy(update={"supersedes": None})
    else:
        old = None

    with core.store.write():
        card, merged = _store(call, request, turn, said)
        if old and old.shelf == card.shelf and goes_against(said, old):
            card, old = authoring.replace(core.cards, card, old.id), None

    is_expected = bool(turn and turn.was_reminded)
    may_be_rule = card.speaks_for_user or is_unfounded or is_expected or card.status == "draft"
    against = [old] if old and old.status == "active" and old.id != card.id else []
    if may_be_rule and not (card.proposal or against):
        texts = filter(None, (card.summary, said))
        against = contradicted(core, call.shelves, *texts, but=card.id)
    session = call.session or (turn.session if turn else None)
    is_news = bool(said) or not (merged and card.speaks_for_user)
    if call.origin == "agent" and session and may_be_rule and is_news:
        core.capability(NoticingCapability).announce(session, project, card, against)
    notes = [_NOT_SAID if is_unfounded else "", _conflict_note(call, card, against)]
    return Saved(card, merged, against, " ".join(filter(None, notes)))


def _turn_and_quote(call: Call, claim: str) -> tuple[Turn | None, str]:
    """Return the caller's turn, and the user's sentences in it that `claim` repeats."""
    turns = call.core.capability(NoticingCapability).turns
    if call.session:
        turn = turns.of(call.session)
        return turn, turn.quote(claim) if turn and claim else ""
    # Some hosts name the session of an MCP call nowhere. Then the sentence itself finds it.
    for turn in turns.in_project(call.workspace.project) if claim else ():
        if quote := turn.quote(claim):
            return turn, quote
    return None, ""


def _store(call: Call, request: Learn, turn: Turn | None, said: str) -> tuple[Card, bool]:
    """Store the card, so that one sentence of the user's ends up as one card."""
    cards = call.core.cards
    made = cards.get_many(turn.cards).values() if turn and said else ()
    same = [c for c in made if is_within(c.summary, said) or is_within(said, c.summary)]
    if noted := next((card for card in same if card.status == "active"), None):
        given = noted.model_copy(update={n: getattr(request, n) for n in (*MATCH_FIELDS, "guard")})
        changes = additions(noted, given)
        authoring.validate(noted.model_copy(update=changes))
        return cards.revise(noted.id, changes) if changes else noted, True
    project, own_words = call.workspace.project, request.summary if call.origin == "user" else said
    drafts = {draft.id: draft for draft in (*same, *_drafts_of(cards, project, own_words))}
    replaced = [draft for draft in drafts.values() if draft.status == "draft"]
    for draft in replaced:
        cards.purge(draft.id)
    # The user has been shown the draft's id, and may still name it.
    card, merged = authoring.learn(
        cards, request, call.origin, project, said=said, successor_of=next(iter(replaced), None)
    )
    for path, lines in turn.written.items() if turn and not merged else ():
        if is_within(card.summary, lines):
            # A host that loads this file then gets the rule only at the act.
            card = cards.note(card.id, source=path)
    return card, merged


def _drafts_of(cards: CardStore, project: str, own_words: str) -> list[Card]:
    """Return the untouched drafts from earlier prompts that are whole sentences of these words."""
    if not own_words:
        return []
    waiting = cards.newest([project_shelf(project)], status="draft", origin="capture")
    stated = Turn("", project, own_words)
    untouched = (card for card in waiting if card.revision == 1 and not (card.fix or card.proposal))
    return [card for card in untouched if stated.quote(card.summary)]


def _conflict_note(call: Call, card: Card, against: list[Card]) -> str:
    if not against:
        return ""
    old = against[0].id
    if call.origin == "user":
        return f"If the old rule no longer holds, `cuecard forget {old}` retires it."
    step = "[cue:keep]" if against[0].shelf == card.shelf else f"[cue:drop {old}]"
    return f"The user's rule [{old}] still holds too. Tell them that typing {step} replaces it."
