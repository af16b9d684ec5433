"""Reads a model's replies. They are untrusted, and often wrapped in prose or a code fence."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from cuecard.masking import excerpt
from cuecard.reactions.models import MalformedError
from cuecard.schema.reactions import PANEL_SIZE, Persona

_LEANINGS = {"positive": "positive", "mixed": "mixed", "neutral": "mixed", "negative": "negative"}
_CHOICES = {"first": "first", "a": "first", "second": "second", "b": "second", "tie": "tie"}
_LABELLED = re.compile(
    r"^\W{0,4}(quote|reason|leaning|choice)\W{0,3}:\W{0,3}?\s*(.+)$", re.I | re.M
)
_QUOTE_MARKS = "\"'“”‘’`"
_MOST_OBJECTS = 200


@dataclass(frozen=True, slots=True)
class Opinion:
    verdict: str
    """A leaning; in a comparison `first`, `second` or `tie`."""
    reason: str
    quote: str
    """As the model gave it, and not yet checked."""


def read_opinion(reply: str, comparing: bool) -> Opinion:
    labelled = {name.lower(): value for name, value in _LABELLED.findall(_spoken(reply))}
    for fields in (*_objects(reply), labelled):
        if opinion := _opinion(fields, comparing):
            return opinion
    raise _unusable(reply)


def read_panel(reply: str, comparing: bool, size: int) -> list[Opinion | Exception]:
    """By each reader's number, or in the reply's order where it gives none."""
    found: list[Opinion | Exception] = [_unusable(reply)] * size
    answered = [fields for fields in _objects(reply) if "reason" in fields or "quote" in fields]
    for position, fields in enumerate(answered, 1):
        given = str(fields.get("reader", ""))[:3]
        number = int(given) if given.isdecimal() else position
        if 1 <= number <= size and (opinion := _opinion(fields, comparing)):
            found[number - 1] = opinion
    return found


def read_personas(reply: str, labels: Collection[str]) -> list[Persona]:
    """A source that is not among the evidence is left out."""
    personas = []
    for fields in _objects(reply):
        name, description = _text(fields, 80, "name"), _text(fields, 600, "description", "persona")
        if name and description:
            cited = fields.get("sources")
            sources = [s for s in labels if s in (cited if isinstance(cited, list) else [cited])]
            personas.append(Persona(name=name, description=description, sources=sources))
    if not personas:
        raise _unusable(reply)
    return personas[:PANEL_SIZE]


def find_quote(quote: str, texts: Sequence[str]) -> str:
    """The span of a text that `quote` repeats, whatever its case, spacing or quotation marks."""
    for wanted in (quote, quote.strip(_QUOTE_MARKS + " .…")):
        words = [
            "".join(f"[{_QUOTE_MARKS}]" if c in _QUOTE_MARKS else re.escape(c) for c in word)
            for word in wanted.split()
        ]
        for text in texts if words else ():
            if found := re.search(r"\s+".join(words), text, re.I):
                return found[0]
    return ""


def _opinion(fields: dict[str, Any], comparing: bool) -> Opinion | None:
    names = ("choice", "winner") if comparing else ("leaning",)
    said = _text(fields, 40, *names).lower().strip(" .*\"'")
    verdict = (_CHOICES if comparing else _LEANINGS).get(said)
    reason = _text(fields, 300, "reason", "why")
    return Opinion(verdict, reason, _text(fields, 300, "quote")) if verdict and reason else None


def _text(fields: dict[str, Any], limit: int, *names: str) -> str:
    value = next((fields[name] for name in names if isinstance(fields.get(name), str)), "")
    return " ".join(excerpt(value, limit).split())


def _spoken(reply: str) -> str:
    """Without the thoughts that some local models put first."""
    return reply.rpartition("</think>")[2]


def _objects(reply: str) -> Iterator[dict[str, Any]]:
    """Every whole JSON object, outer ones first, also inside one that was cut off."""
    text, decoder = _spoken(reply), json.JSONDecoder(strict=False)
    end = 0
    for start in [found.start() for found in re.finditer(r'\{\s*"', text)][:_MOST_OBJECTS]:
        if start >= end:
            try:
                value, end = decoder.raw_decode(text, start)
            except (ValueError, RecursionError):
                continue
            yield from _nested(value, depth=0)


def _nested(value: Any, depth: int) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield {name.lower(): inner for name, inner in value.items()}
        value = list(value.values())
    for inner in value if isinstance(value, list) and depth < 5 else ():
        yield from _nested(inner, depth + 1)


def _unusable(reply: str) -> MalformedError:
    if not reply.strip():
        return MalformedError("The model refused or said nothing. Try again, or use another model.")
    start = " ".join(excerpt(reply, 60).split())
    return MalformedError(
        f"The model's reply is not in the form that was asked for ({start!r})."
        " Try again, or use another model."
    )
