"""Keeps a card for each skill file of a role's folder, so that it is recalled like any other."""

import hashlib
import os
from collections.abc import Sequence
from typing import Any

from cuecard.cards.store import CardStore, validated
from cuecard.errors import InvalidError
from cuecard.masking import mask_all
from cuecard.roles.folder import File
from cuecard.roles.names import composed
from cuecard.roles.skill_text import parse_skill
from cuecard.schema.cards import Card, role_shelf

_PREFIX = "skillfile-"
_LONGEST_LINE = 400


def is_mirrored(card: Card) -> bool:
    """Return True for a card that is a copy of a skill file."""
    return card.kind == "skill" and card.id.startswith(_PREFIX)


def mirror_skills(cards: CardStore, role: str, files: Sequence[File]) -> list[str]:
    """Bring the role's skill cards up to date with its files, and return the read errors.

    A file that cannot be read keeps its card. One that is gone retires it.
    """
    wanted: dict[str, dict[str, Any]] = {}
    problems = []
    for file in files:
        try:
            wanted[_card_id(role, file)] = _fields(file)
        except InvalidError as error:
            wanted[_card_id(role, file)] = {}
            problems.append(str(error))
    skills = cards.newest([role_shelf(role)], kind="skill", status=None)
    now = cards.clock()
    new = {"kind": "skill", "scope": "role", "role": role, "created_at": now, "updated_at": now}
    gone = {card.id: {"status": "retired"} for card in skills if is_mirrored(card)}
    for card_id, fields in (gone | wanted).items():
        if cards.get(card_id):
            cards.revise(card_id, fields)
        elif fields:
            cards.put(validated(new | fields | {"id": card_id}))
    return problems


def _card_id(role: str, file: File) -> str:
    name = f"{role}/{composed(os.path.basename(file.path))}"
    return _PREFIX + hashlib.blake2b(os.fsencode(name), digest_size=6).hexdigest()


def _fields(file: File) -> dict[str, Any]:
    text = file.text()
    if not text:
        raise InvalidError(f"{file.path} is empty. Write the skill, or delete the file.")
    path = file.path.encode(errors="replace").decode()
    skill = parse_skill(text, os.path.basename(path)[:-3].strip() or "skill")
    fields: dict[str, Any] = mask_all(
        {"summary": skill.title, "focus": skill.focus, "keywords": skill.keywords}
        | {"detail": skill.content, "source": path}
    )
    return fields | {
        "summary": fields["summary"][:_LONGEST_LINE].strip(),
        "focus": fields["focus"][:_LONGEST_LINE],
        "status": skill.status if skill.status in ("draft", "archived") else "active",
    }
