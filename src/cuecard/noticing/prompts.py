"""Finds rules, and requests to save one, in what a user typed. It needs no store and no model."""

import re
from dataclasses import dataclass

from cuecard.noticing.sentences import sentences, without_opening
from cuecard.noticing.signs import ENOUGH_POINTS, signs_in
from cuecard.text import head_and_tail

_LONG_PROMPT = 900
_READ_OF_EACH_END = 1500
_LONGEST_DRAFT = 200
_MOST_DRAFTS = 2

_REMEMBER = re.compile(r"\s*remember ?[:：]", re.I)
# In "remember that bug we fixed", `that` points at something.
_REMEMBER_THAT = re.compile(r"remember,? that[ ,:]+(?!\w+ (?:we|i|you|from|where|when)\b)", re.I)
_POINTS_BACK = re.compile(r"(?i)\b(?:do|use|run) (?:that|this|it)\b(?: again)?\W*$")
_INSTEAD = re.compile(r"(?i)(?:always )?(?:use|prefer|run|instead)\b[^?]{1,90}$")


@dataclass(frozen=True, slots=True)
class Statement:
    """A sentence that seems to state a lasting rule, or to ask that something be saved."""

    text: str
    asks_to_save: bool
    rule: str
    """The rule in the user's words, if they are plain enough to stand alone on a card."""


def statements(typed: str) -> list[Statement]:
    """Return the sentences of a prompt that are worth an agent's second look."""
    own = sentences(head_and_tail(typed, _READ_OF_EACH_END, _READ_OF_EACH_END))
    texts = [sentence.text for sentence in own]
    # A long prompt is mostly a task's details or pasted text. Only its ends state rules.
    is_long = len(typed) > _LONG_PROMPT
    found = []
    for sentence, following in zip(own, [*texts[1:], ""], strict=False):
        signs = signs_in(sentence.text)
        asks = any(sign.asks for sign in signs)
        if is_long and not asks and sentence not in (*own[:2], *own[-2:]):
            continue
        points = [sign.points for sign in signs]
        if asks or (sum(points) >= ENOUGH_POINTS and max(points) > (2 if is_long else 1)):
            is_plain = any(sign.lasting for sign in signs) and any(sign.orders for sign in signs)
            stands_alone = is_plain and min(points) >= 0 and not (asks or sentence.lead or is_long)
            rule = _as_rule(sentence.text, following) if stands_alone else ""
            found.append(Statement(sentence.text, asks, rule))
    return found


def corrections(typed: str) -> list[str]:
    """Return the lasting rules of a prompt that can become drafts just as they were typed."""
    rules: list[str] = []
    for statement in statements(typed):
        if statement.rule and not any(statement.rule in earlier for earlier in rules):
            rules.append(statement.rule)
    return rules if len(rules) <= _MOST_DRAFTS else []


def remembered(typed: str) -> str | None:
    """Return the note in a prompt that starts with `remember:` or "Remember that", or else None.

    All that follows `remember:` is the note. "Remember that" is ordinary speech, so its note ends
    with the sentence.
    """
    if found := _REMEMBER.match(typed):
        return typed[found.end() :].strip()
    own = [sentence.text for sentence in sentences(typed[:_READ_OF_EACH_END])]
    first = without_opening(own[0]) if own else ""
    found = _REMEMBER_THAT.match(first)
    if not found or first.endswith(("?", ":")) or any(s.is_passing for s in signs_in(first)):
        return None
    return _with_alternative(first[found.end() :], own[1] if own[1:] else "") or None


def _as_rule(sentence: str, following: str) -> str:
    rule = without_opening(sentence).replace("’", "'")
    if len(rule) > _LONGEST_DRAFT or rule.endswith(("?", "？", ":")) or _POINTS_BACK.search(rule):
        return ""
    return _with_alternative(rule, following)


def _with_alternative(rule: str, following: str) -> str:
    """Add the next sentence if it says what to do instead."""
    return f"{rule} {following}" if _INSTEAD.match(following) else rule
