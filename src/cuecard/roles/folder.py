"""Reads the folder that `roles.dir` names: `<Role>/persona.md` and `<Role>/skills/*.md`.

Each skill file is mirrored as a card, so that it is recalled like any other.
"""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cuecard.cards.store import CardStore, validated
from cuecard.errors import InvalidError
from cuecard.files import FileStamp, file_stamp
from cuecard.masking import mask_all
from cuecard.roles.skill_text import parse_skill
from cuecard.roles.validation import is_role_id, normalise_name
from cuecard.schema.cards import Card, role_shelf
from cuecard.textfile import read_text

PERSONA_FILE = "persona.md"
_MOST_BYTES = 512 * 1024
_MOST_CHARS = 64_000

_PREFIX = "skillfile-"
_LONGEST_LINE = 400


@dataclass(frozen=True, slots=True)
class File:
    """A file's path and stamp. Two are equal for as long as the file has not changed."""

    path: str
    stamp: FileStamp

    def text(self) -> str:
        text = read_text(Path(self.path)) if self.stamp.size <= _MOST_BYTES else None
        if text is None or len(text) > _MOST_CHARS:
            raise InvalidError(f"{self.path} has over {_MOST_CHARS:,} characters. Shorten it.")
        if "\0" in text:
            raise InvalidError(f"{self.path} is not a text file. Save it as UTF-8.")
        return text.strip()


def role_names(root: str) -> list[str]:
    """Return the names of the folders that hold a persona, valid as role ids or not."""
    return [
        normalise_name(name)
        for name in _names(root)
        if not name.startswith(".") and _file(os.path.join(root, name, PERSONA_FILE))
    ]


def persona_file(root: str, role: str) -> File | None:
    if not root or not is_role_id(role):
        return None
    # Compared by name, because some file systems would answer to any spelling of it.
    name = next((name for name in _names(root) if normalise_name(name) == role), None)
    return _file(os.path.join(root, name, PERSONA_FILE)) if name else None


def skill_files(folder: str) -> tuple[File, ...]:
    skills = os.path.join(folder, "skills")
    names = [
        name
        for name in _names(skills)
        if name.lower().endswith(".md") and name.lower() != "readme.md" and name[0] != "."
    ]
    return tuple(filter(None, (_file(f"{skills}{os.sep}{name}") for name in sorted(names))))


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder) if folder else []
    except OSError:
        return []


def _file(path: str) -> File | None:
    """Return a regular file, else None: reading a pipe would hold up the hook."""
    stamp = file_stamp(path)
    return File(path, stamp) if stamp and stamp.is_regular else None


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
    name = f"{role}/{normalise_name(os.path.basename(file.path))}"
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
