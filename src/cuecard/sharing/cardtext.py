"""The text of a shared card's file.

It holds no revision, time of change or count of use. So only an edit causes a diff, git can merge
edits of different fields, and an edit by hand is like any other.
"""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from pathlib import PureWindowsPath
from typing import Any

import re2

from cuecard.cards import authoring
from cuecard.cards.identity import derived_id
from cuecard.cards.store import SHARED_FOLDER, masked, validated
from cuecard.errors import InvalidError
from cuecard.exchange import cardfile
from cuecard.exchange.fields import normalise_fields
from cuecard.exchange.values import flag, is_id
from cuecard.schema.cards import PAGE_ENDINGS, USER_SHELF, Card, Mark, fields_marked

FIELDS = (*fields_marked(Mark.SYNCED), "guard")
"""What a file decides about its card."""

_NOTE = "note"
_CONFLICT = re2.compile(
    r"(?sm)^<{7}(?: [^\n]*)?\n(.*?)(?:^\|{7}(?: [^\n]*)?\n.*?)?"
    r"^={7}\n(.*?)^>{7}(?: [^\n]*)?(?:\n|\z)"
)


@dataclass(frozen=True, slots=True)
class FileCard:
    """A card as a file gives it. Its id may be another here."""

    card: Card
    is_note: bool
    """Nobody has accepted its words, so only its `said`, if it has one, is a rule."""


def content(card: Card) -> dict[str, Any]:
    return {name: getattr(card, name) for name in FIELDS}


def digest(card: Card) -> str:
    text = card.model_dump_json(include=set(FIELDS), exclude_defaults=True)
    return hashlib.blake2b(text.encode("utf-8", "replace"), digest_size=8).hexdigest()


def blob_of(data: bytes) -> str:
    """Return the name by which git knows a file with this content."""
    data = data.replace(b"\r\n", b"\n")
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def sides_of(text: str) -> list[str]:
    """Return both versions in a file with git's conflict markers, or else the file alone."""
    if not _CONFLICT.search(text):
        return [text]
    return [_CONFLICT.sub(side, text) for side in (r"\1", r"\2")]


def parse(text: str, name: str, shelf: str, now: datetime) -> FileCard:
    """Return a file's card, on `shelf` whatever the file says. Raises `InvalidError`."""
    if "\0" in text:
        raise InvalidError("It is not a text file. Save it as UTF-8.")
    written = cardfile.parse(text)
    said = str(written.pop("said", None) or "").strip()
    is_note = flag(_NOTE, written.pop(_NOTE, None) or "false") or bool(said)
    given, _ = normalise_fields(written, None)
    if given.get("kind", "learning") != "learning" or given.get("role"):
        raise InvalidError("A role's cards are not shared in a folder. Use `cuecard import`.")
    if given.get("status") == "draft":
        raise InvalidError("status: drafts are not shared. Write active or retired.")
    card_id = given.get("id") or derived_id("shared", name)
    created = min(given.get("created_at", now), now)
    scope, _, project = shelf.partition(":")
    if is_note and given.get("origin") == "import":
        origin = "import"
    elif shelf == USER_SHELF:
        origin = "agent" if is_note else "user"
    else:
        origin = "agent" if is_note and not said else "teammate"
    card = validated(
        {field: given[field] for field in FIELDS if field in given}
        | {"id": card_id if is_id(card_id) else derived_id(card_id)}
        | {"scope": scope, "project": project or None, "source": _portable(given.get("source"))}
        | {"origin": origin, "accepted": not is_note, "said": said}
        | {"author": SHARED_FOLDER if origin == "import" else None}
        | {"created_at": created, "updated_at": created}
    )
    authoring.validate(card)
    return FileCard(masked(card), is_note)


def render(card: Card, given_id: str, *, is_note: bool, earlier: str = "") -> str:
    """Return a card's file. Comments and unknown fields in the `earlier` text's header stay."""
    shown = card.model_dump(mode="json", include={*FIELDS, "created_at"}, exclude_defaults=True)
    # These two are always there, so that they are easy to edit and changes to them merge.
    header = {"id": given_id, "status": card.status, "created_at": shown.pop("created_at")}
    header |= {"impact": card.impact, "source": _portable(card.source)}
    if is_note:
        header |= {"said": card.said} if card.said else {_NOTE: True}
        header |= {"origin": "import"} if card.origin == "import" else {}
    header = {name: value for name, value in (header | shown).items() if value is not None}
    return cardfile.page(header, card, earlier, own=[_NOTE])


def only_repeats_its_page(card: Card) -> bool:
    """Return True if the repository has all that the card holds, in the page that it came from."""
    has_more = card.speaks_for_user or card.matches or card.checks or card.always
    return card.origin == "import" and _portable(card.source) is not None and not has_more


def _portable(source: str | None) -> str | None:
    """Return the source if it is a page in the repository, and so the same in every clone."""
    path = PureWindowsPath(source or "")
    is_inside = not path.anchor and ".." not in path.parts and not authoring.is_personal(source)
    return source if is_inside and str(path).endswith(PAGE_ENDINGS) else None
