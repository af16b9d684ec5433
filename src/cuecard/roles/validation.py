"""Checks a role's name, and the limits on what is written to its cards."""

import re
import unicodedata
from collections.abc import Iterable

from cuecard.errors import InvalidError
from cuecard.schema.cards import Card
from cuecard.schema.knowledge import Plan
from cuecard.schema.roles import Limits

_LONGEST = 80
_NOT_A_WORD = re.compile(r"[^\w-]")

_PLAN_TEXTS = ("current_step", "next_action", "waiting_for", "blocked_by")


def normalise_name(name: str) -> str:
    """Return a name in Unicode's NFC, since macOS spells folder names with separate accents."""
    return unicodedata.normalize("NFC", name.strip())


def is_role_id(name: str) -> bool:
    # `\w` lacks the combining marks that Indic and other scripts write their vowels with.
    others = _NOT_A_WORD.findall(name)
    marks_only = all(unicodedata.category(sign) in ("Mn", "Mc") for sign in others)
    return 0 < len(name) <= _LONGEST and marks_only


def role_id(name: str) -> str:
    if not is_role_id(normalise_name(name)):
        raise InvalidError(
            f"id: {name[:_LONGEST]!r} cannot name a role."
            f" Use up to {_LONGEST} letters, digits, `_` and `-`."
        )
    return normalise_name(name)


def refusal(field: str, cause: str) -> InvalidError:
    return InvalidError(f"{field}: {cause}. Correct it and try again; nothing was stored.")


def normalise_keywords(keywords: Iterable[str]) -> list[str]:
    kept: dict[str, str] = {}
    for keyword in filter(None, (" ".join(keyword.split()) for keyword in keywords)):
        kept.setdefault(keyword.casefold(), keyword)
    return list(kept.values())


def validate(card: Card, limits: Limits, before: Card | None = None) -> None:
    """Raise if a card breaks the role's limits. Nothing is ever cut to fit.

    An edit answers only for what it changes, because an imported card may break the limits.
    """

    def is_new(name: str) -> bool:
        return before is None or getattr(before, name) != getattr(card, name)

    if is_new("summary"):
        _line("title", card.summary, limits.title)
    if is_new("focus"):
        _line("focus", card.focus, limits.focus)
    if is_new("keywords"):
        _keywords(card.keywords, limits)
    if is_new("source"):
        _length("source", card.source or "", limits.source)
    if is_new("detail") and card.kind != "plan" and not card.detail:
        raise refusal("content", "it is empty")
    if is_new("detail") and card.kind == "memory":
        _length("content", card.detail, limits.memory_content)
    if is_new("plan") and card.plan:
        _plan(card.plan, limits, (before and before.plan) or Plan())
    most = {"plan": limits.plan_text, "skill": limits.skill_text}.get(card.kind, limits.memory_text)
    total, earlier = _all_text(card), _all_text(before) if before else 0
    if total > max(most, earlier) and (earlier <= most or is_new("detail")):
        raise refusal("content", f"all text comes to {total:,} characters; the limit is {most:,}")


def _length(field: str, text: str, limit: int) -> None:
    if len(text) > limit:
        raise refusal(field, f"it has {len(text):,} characters; the limit is {limit:,}")


def _line(field: str, text: str, limit: int) -> None:
    if len(text.splitlines()) != 1:
        raise refusal(field, "it must be one line" if text else "it is empty")
    _length(field, text, limit)


def _keywords(keywords: list[str], limits: Limits) -> None:
    if not 1 <= len(keywords) <= limits.keywords:
        raise refusal("keywords", f"there are {len(keywords)}; give 1 to {limits.keywords}")
    for number, keyword in enumerate(keywords):
        _length(f"keywords.{number}", keyword, limits.keyword)
        if not any(map(str.isalnum, keyword)):
            raise refusal(f"keywords.{number}", "it has no letter or digit")


def _plan(plan: Plan, limits: Limits, before: Plan) -> None:
    for name in _PLAN_TEXTS:
        if getattr(plan, name) != getattr(before, name):
            _length(name, getattr(plan, name), getattr(limits, name))
    # An imported plan may have no steps, and need not gain any.
    if not before.steps and not plan.steps and before != Plan():
        return
    if not 1 <= len(plan.steps) <= max(limits.steps, len(before.steps)):
        raise refusal("steps", f"there are {len(plan.steps)}; give 1 to {limits.steps}")
    known = {(s.id, s.title, s.detail, s.waiting_for, s.blocked_by) for s in before.steps}
    for number, step in enumerate(plan.steps):
        if (step.id, step.title, step.detail, step.waiting_for, step.blocked_by) not in known:
            _line(f"steps.{number}.id", step.id, limits.step_title)
            _line(f"steps.{number}.title", step.title, limits.step_title)
            _length(f"steps.{number}.detail", step.detail, limits.step_detail)
            _length(f"steps.{number}.waiting_for", step.waiting_for, limits.waiting_for)
            _length(f"steps.{number}.blocked_by", step.blocked_by, limits.blocked_by)
    _progress(plan)


def _progress(plan: Plan) -> None:
    if len({step.id for step in plan.steps}) < len(plan.steps):
        raise refusal("steps", "two of them have the same id")
    under_way = [step.id for step in plan.steps if step.status == "in_progress"]
    unfinished = [step.id for step in plan.steps if step.status != "done"]
    if plan.status in ("in_progress", "paused"):
        if len(under_way) != 1:
            raise refusal(
                "steps", f"exactly one must be in_progress while the plan is {plan.status}"
            )
        if plan.current_step_id != under_way[0]:
            raise refusal("current_step_id", "it must name the step that is in_progress")
    elif plan.status == "done" and unfinished:
        raise refusal("steps", f"all must be done before the plan is, and {unfinished[0]} is not")
    elif under_way:
        raise refusal("steps", "none may be in_progress while the plan is not_started")
    elif plan.current_step_id:
        raise refusal("current_step_id", f"a plan that is {plan.status} has no current step")


def _all_text(card: Card) -> int:
    parts = [card.summary, card.focus, card.detail, card.source or "", *card.keywords]
    if card.plan:
        parts += [getattr(card.plan, name) for name in _PLAN_TEXTS]
        parts += [s.title + s.detail + s.waiting_for + s.blocked_by for s in card.plan.steps]
    return sum(map(len, parts))
