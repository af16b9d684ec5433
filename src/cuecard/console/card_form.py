"""Translates between a card and the text in its form's fields."""

import re
from typing import Any

from cuecard.clock import typed_expiry
from cuecard.console.forms import Form
from cuecard.schema.cards import MATCH_FIELDS, Card, EditMatch, Learn

_TEXTS = ("summary", "detail", "type", "impact", "scope", "expires_at")
_CHECK_PARTS = ("type", "target", "pattern")
_EDIT_PARTS = ("edit_new", "edit_files", "edit_adds")
_TEXT_MATCHES = [name for name in MATCH_FIELDS if name != "on_edit"]


def blank_form() -> Form:
    defaults = ("type", "impact", "scope")
    return Form([(name, str(Learn.model_fields[name].default)) for name in defaults])


def form_of(card: Card) -> Form:
    expires = f"{card.expires_at.astimezone():%Y-%m-%d}" if card.expires_at else ""
    texts = (card.summary, card.detail, card.type or "", str(card.impact), card.scope, expires)
    return Form(
        [
            *zip(_TEXTS, texts, strict=True),
            ("opened", str(card.revision)),
            ("tags", ", ".join(card.tags)),
            ("guard", "on" if card.guard else ""),
            ("as_typed", "on" if card.as_typed else ""),
            ("always", "on" if card.always else ""),
            *((name, value) for name in _TEXT_MATCHES for value in getattr(card, name)),
            *(pair for edit in card.on_edit for pair in _edit_row(edit)),
            *((f"check_{p}", getattr(check, p)) for check in card.checks for p in _CHECK_PARTS),
        ]
    )


def fields_of(form: Form) -> dict[str, Any]:
    """Return the fields of a `Learn` or a `CardEdit`, which do the validating."""
    fields: dict[str, Any] = {name: _lines(form.get(name, "")) for name in _TEXTS}
    fields |= {name: [_lines(v) for v in form.getlist(name) if v.strip()] for name in _TEXT_MATCHES}
    edits = zip(*map(form.getlist, _EDIT_PARTS), strict=False)
    parts = zip(*(form.getlist(f"check_{part}") for part in _CHECK_PARTS), strict=False)
    return fields | {
        "type": fields["type"] or None,
        "expires_at": typed_expiry(fields["expires_at"]) or None,
        "tags": [tag.strip() for tag in form.get("tags", "").split(",") if tag.strip()],
        "guard": bool(form.get("guard")),
        "as_typed": bool(form.get("as_typed")),
        "always": bool(form.get("always")),
        "on_edit": [
            {"files": _globs(files), "adds": adds, "new_file": bool(new)}
            for new, files, adds in edits
            if new or files.strip() or adds
        ],
        "checks": [dict(zip(_CHECK_PARTS, row, strict=True)) for row in parts if any(row[1:])],
    }


def changes_in(form: Form, filled: Form) -> dict[str, Any]:
    """Return only what the user touched, since a form cannot show every value exactly."""
    before = fields_of(filled)
    return {name: value for name, value in fields_of(form).items() if value != before[name]}


def _edit_row(edit: EditMatch) -> list[tuple[str, str]]:
    values = ("new" if edit.new_file else "", ", ".join(edit.files), edit.adds)
    return list(zip(_EDIT_PARTS, values, strict=True))


def _globs(text: str) -> list[str]:
    """Split at the commas that are not inside `{a,b}`."""
    return [glob.strip() for glob in re.split(r",(?![^{}]*\})", text) if glob.strip()]


def _lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
