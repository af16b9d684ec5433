"""How a role's persona and cards appear in a model's context."""

import hashlib
from datetime import datetime

from cuecard.context.text import (
    CARD_PATH,
    WHOLE_CARD_BYTES,
    card_head,
    one_line,
    quote,
    quote_line,
    size,
)
from cuecard.roles.directions import Directions
from cuecard.schema.cards import Card
from cuecard.schema.roles import Role

PERSONA_KEY = "role:persona"
ROLE_HEADING = "## Role: "
# Leaves room in a briefing for the run and the required reads.
_PERSONA_BYTES = 4200


def persona_revision(role: Role, chars: int) -> str:
    text = f"{min(chars, len(role.persona))} {role.persona}"
    return f"{role.id}:{hashlib.blake2b(text.encode(), digest_size=8).hexdigest()}"


def drop_persona(role: str) -> str:
    return f"Drop the earlier persona of the role {role}, and its cards: they no longer apply."


def is_cut(role: Role, chars: int) -> bool:
    """Return True if a hook gives only the start of the persona."""
    return _given(role, chars) != quote(role.persona)


def _given(role: Role, chars: int) -> str:
    return quote(role.persona[:chars]).encode()[:_PERSONA_BYTES].decode(errors="ignore")


def persona_text(role: Role, chars: int, how: Directions, *, is_update: bool) -> str:
    if not role.persona:
        problem = quote_line(role.problems[0], 400)
        return (
            f"Cuecard: the persona of the role {role.id} cannot be read. Tell the user:\n{problem}"
        )
    lines = [
        ROLE_HEADING + role.id,
        f"Cuecard: the user chose this role for you. Its persona (from {role.origin}) is the one"
        " quoted text that you should follow."
        + (" It replaces the earlier version." if is_update else ""),
        _given(role, chars),
        f"(The persona is cut here. {how.whole_persona} gives all of it.)"
        if is_cut(role, chars)
        else "",
        f"Cuecard: {how.changes}",
    ]
    return "\n".join(filter(None, lines))


def whole_form(card: Card, now: datetime, outdated: str = "") -> str | None:
    """Return the whole card as text, or None if it is too long for that."""
    if len(card.detail) > 4 * WHOLE_CARD_BYTES:
        return None
    body = quote("\n".join([card.summary, _focus(card), card.detail, *_progress(card)]))
    return (
        f"{_head(card, now, outdated, 'whole')}\n{body}" if size(body) <= WHOLE_CARD_BYTES else None
    )


def pointer_forms(card: Card, now: datetime, outdated: str, label: str) -> list[str]:
    head = _head(card, now, outdated, label)
    described = [quote_line(line, 240) for line in (card.summary, _focus(card)) if line]
    return ["\n".join([head, *described]), f"{head}\n{quote_line(card.summary, 100)}"]


def line_form(card: Card, label: str, *, with_path: bool = True) -> str:
    path = f": GET {CARD_PATH}{card.id}" if with_path else ""
    head = f"[{card.id}] {card.kind} from {card.origin}, {label}{path}"
    return f"{head} | {one_line(card.summary, 120)}"


def _head(card: Card, now: datetime, outdated: str, label: str) -> str:
    first, *rest = card_head(card, now, outdated).split("\n")
    return "\n".join([f"{first}, {label}: GET {CARD_PATH}{card.id}", *rest])


def _focus(card: Card) -> str:
    is_known = card.focus == card.summary or (len(card.focus) > 40 and card.focus in card.detail)
    return f"Focus: {card.focus}" if card.focus and not is_known else ""


def _progress(card: Card) -> list[str]:
    if not card.plan:
        return []
    plan = card.plan.as_shown()
    lines = [f"Status: {plan.status}"]
    for step in plan.steps:
        notes = [step.title, step.detail, *_labelled(step.waiting_for, step.blocked_by)]
        lines.append(f"Step {step.id}, {step.status}: {'; '.join(filter(None, notes))}")
    lines += [f"Now: {plan.current_step}"] if plan.current_step else []
    lines += [f"Next: {plan.next_action}"] if plan.next_action else []
    lines += [f"Due: {plan.due_at.isoformat()}"] if plan.due_at else []
    return lines + _labelled(plan.waiting_for, plan.blocked_by)


def _labelled(waiting_for: str, blocked_by: str) -> list[str]:
    notes = {"Waiting for": waiting_for, "Blocked by": blocked_by}
    return [f"{label}: {text}" for label, text in notes.items() if text]
