"""Builds the questions for a model from the files in `prompts/`, and reads its replies.

Replies are untrusted, and often wrapped in prose or a code fence.
"""

import hashlib
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

from cuecard.masking import excerpt
from cuecard.reactions.models import MalformedError, Question
from cuecard.schema.reactions import PANEL_SIZE, Persona

_NO_GOAL = "That it is clear and useful to its readers."

_LEANINGS = {"positive": "positive", "mixed": "mixed", "neutral": "mixed", "negative": "negative"}
_CHOICES = {"first": "first", "a": "first", "second": "second", "b": "second", "tie": "tie"}
_LABELLED = re.compile(
    r"^\W{0,4}(quote|reason|leaning|choice)\W{0,3}:\W{0,3}?\s*(.+)$", re.I | re.M
)
_QUOTE_MARKS = "\"'“”‘’`"
_MOST_OBJECTS = 200


@dataclass(frozen=True, slots=True)
class Material:
    """What readers are given: who they are, the writer's goal, and the text."""

    audience: str
    goal: str
    texts: tuple[str, ...]
    """One text, or two to compare in this order."""


def pool_question(audience: str, evidence: Mapping[str, str]) -> Question:
    label: dict[str, Any] = {"type": "string"} | ({"enum": list(evidence)} if evidence else {})
    persona = _object_schema(
        name=_string_schema(60),
        description=_string_schema(400),
        sources={"type": "array", "items": label, "maxItems": 4},
    )
    pieces = [_tagged("evidence", f"Label: {name}\n{text}") for name, text in evidence.items()]
    return Question(
        _prompt("pool", audience=audience),
        "\n\n".join(pieces) or "There is no evidence. Leave `sources` empty.",
        _object_schema(personas=_array_schema(persona, PANEL_SIZE)),
    )


def reader_question(material: Material, persona: Persona | None) -> Question:
    """Return the question for one reader. The text comes last, so a server can reuse the prefix."""
    system = _prompt("alone", reader=_reader(material, persona), task=_task(material))
    return Question(system, _goal_and_texts(material), _object_schema(**_reaction_fields(material)))


def panel_question(material: Material, personas: Sequence[Persona | None]) -> Question:
    readers = [f"Reader {n}: {_reader(material, p)}" for n, p in enumerate(personas, 1)]
    system = _prompt("together", readers="\n\n".join(readers), task=_task(material))
    reaction = _object_schema(reader={"type": "integer"}, **_reaction_fields(material))
    return Question(
        system,
        _goal_and_texts(material),
        _object_schema(readers=_array_schema(reaction, len(personas))),
    )


def agent_instructions(material: Material, personas: Sequence[Persona]) -> str:
    named = " ".join(f"({p.name}) {p.description}" for p in personas)
    invent = (
        "Base them on the project's README, docs and issues, and vary their expertise, purpose,"
        " time pressure and command of the language."
    )
    both = "5. Compare it with `versus` in both orders. A verdict that flips is a tie."
    return _prompt(
        "by_agent",
        audience=material.audience,
        goal=material.goal or _NO_GOAL,
        readers=named or invent,
        comparison=both if len(material.texts) > 1 else "",
    )


def _reader(material: Material, persona: Persona | None) -> str:
    if persona is None:
        return _prompt("typical", audience=material.audience)
    return _prompt(
        "persona", audience=material.audience, name=persona.name, description=persona.description
    )


def _task(material: Material) -> str:
    return _prompt("react" if len(material.texts) == 1 else "compare")


def _goal_and_texts(material: Material) -> str:
    names = ("text",) if len(material.texts) == 1 else ("first", "second")
    parts = zip(("goal", *names), (material.goal or _NO_GOAL, *material.texts), strict=True)
    return "\n\n".join(_tagged(name, text) for name, text in parts)


def _tagged(name: str, text: str) -> str:
    """Wrap the text in a tag made from its own hash, so that it cannot hold the closing tag."""
    tag = f"{name}-{hashlib.sha256(text.encode('utf-8', 'replace')).hexdigest()[:10]}"
    return f"<{tag}>\n{text}\n</{tag}>"


def _reaction_fields(material: Material) -> dict[str, Any]:
    words = {"quote": _string_schema(200), "reason": _string_schema(300)}
    if len(material.texts) == 1:
        return words | {"leaning": {"type": "string", "enum": ["positive", "mixed", "negative"]}}
    return words | {"choice": {"type": "string", "enum": ["first", "second", "tie"]}}


def _object_schema(**fields: Any) -> dict[str, Any]:
    closed = {"required": list(fields), "additionalProperties": False}
    return {"type": "object", "properties": fields} | closed


def _array_schema(item: dict[str, Any], length: int) -> dict[str, Any]:
    return {"type": "array", "items": item, "minItems": length, "maxItems": length}


def _string_schema(longest: int) -> dict[str, Any]:
    return {"type": "string", "maxLength": longest}


def _prompt(template: str, /, **values: str) -> str:
    return _template(template).substitute(values).strip()


@cache
def _template(name: str) -> Template:
    return Template((Path(__file__).parent / "prompts" / f"{name}.txt").read_text("utf-8"))


@dataclass(frozen=True, slots=True)
class Opinion:
    verdict: str
    """A leaning; in a comparison `first`, `second` or `tie`."""
    reason: str
    quote: str
    """As the model gave it, and not yet checked."""


def read_opinion(reply: str, comparing: bool) -> Opinion:
    labelled = {name.lower(): value for name, value in _LABELLED.findall(_without_thoughts(reply))}
    for fields in (*_json_objects(reply), labelled):
        if opinion := _opinion(fields, comparing):
            return opinion
    raise _unusable(reply)


def read_panel(reply: str, comparing: bool, size: int) -> list[Opinion | Exception]:
    """Return each reader's opinion or error, by its number or else by its place in the reply."""
    found: list[Opinion | Exception] = [_unusable(reply)] * size
    answered = [
        fields for fields in _json_objects(reply) if "reason" in fields or "quote" in fields
    ]
    for position, fields in enumerate(answered, 1):
        given = str(fields.get("reader", ""))[:3]
        number = int(given) if given.isdecimal() else position
        if 1 <= number <= size and (opinion := _opinion(fields, comparing)):
            found[number - 1] = opinion
    return found


def read_personas(reply: str, labels: Collection[str]) -> list[Persona]:
    """Return the personas in a reply, without any source that is not among `labels`."""
    personas = []
    for fields in _json_objects(reply):
        name, description = _text(fields, 80, "name"), _text(fields, 600, "description", "persona")
        if name and description:
            cited = fields.get("sources")
            sources = [s for s in labels if s in (cited if isinstance(cited, list) else [cited])]
            personas.append(Persona(name=name, description=description, sources=sources))
    if not personas:
        raise _unusable(reply)
    return personas[:PANEL_SIZE]


def find_quote(quote: str, texts: Sequence[str]) -> str:
    """Return the span of a text that `quote` repeats, ignoring case, spacing and quote marks."""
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


def _without_thoughts(reply: str) -> str:
    """Return the reply without the thoughts that some local models put first."""
    return reply.rpartition("</think>")[2]


def _json_objects(reply: str) -> Iterator[dict[str, Any]]:
    """Yield every whole JSON object, outer ones first, also inside one that was cut off."""
    text, decoder = _without_thoughts(reply), json.JSONDecoder(strict=False)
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
