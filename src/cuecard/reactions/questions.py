"""What a model is asked: the files in `prompts/`, filled in, and the shape of each reply."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

from cuecard.reactions.models import Question
from cuecard.schema.reactions import PANEL_SIZE, Persona

_NO_GOAL = "That it is clear and useful to its readers."


@dataclass(frozen=True, slots=True)
class Reading:
    audience: str
    goal: str
    texts: tuple[str, ...]
    """One text, or two to compare in this order."""


def pool_question(audience: str, evidence: Mapping[str, str]) -> Question:
    label: dict[str, Any] = {"type": "string"} | ({"enum": list(evidence)} if evidence else {})
    persona = _object(
        name=_string(60),
        description=_string(400),
        sources={"type": "array", "items": label, "maxItems": 4},
    )
    pieces = [_fenced("evidence", f"Label: {name}\n{text}") for name, text in evidence.items()]
    return Question(
        _filled("pool", audience=audience),
        "\n\n".join(pieces) or "There is no evidence. Leave `sources` empty.",
        _object(personas=_array(persona, PANEL_SIZE)),
    )


def reader_question(reading: Reading, persona: Persona | None) -> Question:
    """The reader comes first and the text last, so that a server can reuse the prefix."""
    system = _filled("alone", reader=_reader(reading, persona), task=_task(reading))
    return Question(system, _material(reading), _object(**_reaction_fields(reading)))


def panel_question(reading: Reading, personas: Sequence[Persona | None]) -> Question:
    readers = [f"Reader {n}: {_reader(reading, p)}" for n, p in enumerate(personas, 1)]
    system = _filled("together", readers="\n\n".join(readers), task=_task(reading))
    reaction = _object(reader={"type": "integer"}, **_reaction_fields(reading))
    return Question(system, _material(reading), _object(readers=_array(reaction, len(personas))))


def agent_instructions(reading: Reading, personas: Sequence[Persona]) -> str:
    named = " ".join(f"({p.name}) {p.description}" for p in personas)
    invent = (
        "Base them on the project's README, docs and issues, and vary their expertise, purpose,"
        " time pressure and command of the language."
    )
    both = "5. Compare it with `versus` in both orders. A verdict that flips is a tie."
    return _filled(
        "by_agent",
        audience=reading.audience,
        goal=reading.goal or _NO_GOAL,
        readers=named or invent,
        comparison=both if len(reading.texts) > 1 else "",
    )


def _reader(reading: Reading, persona: Persona | None) -> str:
    if persona is None:
        return _filled("typical", audience=reading.audience)
    return _filled(
        "persona", audience=reading.audience, name=persona.name, description=persona.description
    )


def _task(reading: Reading) -> str:
    return _filled("react" if len(reading.texts) == 1 else "compare")


def _material(reading: Reading) -> str:
    names = ("text",) if len(reading.texts) == 1 else ("first", "second")
    parts = zip(("goal", *names), (reading.goal or _NO_GOAL, *reading.texts), strict=True)
    return "\n\n".join(_fenced(name, text) for name, text in parts)


def _fenced(name: str, text: str) -> str:
    """The tag holds the text's own hash, so the text cannot hold the closing tag."""
    tag = f"{name}-{hashlib.sha256(text.encode('utf-8', 'replace')).hexdigest()[:10]}"
    return f"<{tag}>\n{text}\n</{tag}>"


def _reaction_fields(reading: Reading) -> dict[str, Any]:
    words = {"quote": _string(200), "reason": _string(300)}
    if len(reading.texts) == 1:
        return words | {"leaning": {"type": "string", "enum": ["positive", "mixed", "negative"]}}
    return words | {"choice": {"type": "string", "enum": ["first", "second", "tie"]}}


def _object(**fields: Any) -> dict[str, Any]:
    closed = {"required": list(fields), "additionalProperties": False}
    return {"type": "object", "properties": fields} | closed


def _array(item: dict[str, Any], length: int) -> dict[str, Any]:
    return {"type": "array", "items": item, "minItems": length, "maxItems": length}


def _string(longest: int) -> dict[str, Any]:
    return {"type": "string", "maxLength": longest}


def _filled(prompt: str, /, **values: str) -> str:
    return _template(prompt).substitute(values).strip()


@cache
def _template(name: str) -> Template:
    return Template((Path(__file__).parent / "prompts" / f"{name}.txt").read_text("utf-8"))
