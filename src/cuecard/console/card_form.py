"""Between a card and the text in its form's fields."""

from typing import Any

from cuecard.console.view import Form
from cuecard.schema.cards import Card, Learn

_TEXTS = ("summary", "detail", "type", "impact", "scope", "expires_at")
_LISTS = ("on_command", "on_file", "on_error")
_CHECK_PARTS = ("type", "target", "pattern")


def blank_form() -> Form:
    defaults = ("type", "impact", "scope")
    return Form([(name, str(Learn.model_fields[name].default)) for name in defaults])


def form_of(card: Card) -> Form:
    expires = f"{card.expires_at:%Y-%m-%d}" if card.expires_at else ""
    texts = (card.summary, card.detail, card.type or "", str(card.impact), card.scope, expires)
    return Form(
        [
            *zip(_TEXTS, texts, strict=True),
            ("opened", str(card.revision)),
            ("tags", ", ".join(card.tags)),
            ("guard", "on" if card.guard else ""),
            *((name, value) for name in _LISTS for value in getattr(card, name)),
            *((f"check_{p}", getattr(check, p)) for check in card.checks for p in _CHECK_PARTS),
        ]
    )


def fields_of(form: Form) -> dict[str, Any]:
    """The fields of a `Learn` or a `CardEdit`, which do the validating."""
    fields: dict[str, Any] = {name: _lines(form.get(name, "")) for name in _TEXTS}
    fields |= {name: [_lines(v) for v in form.getlist(name) if v.strip()] for name in _LISTS}
    parts = zip(*(form.getlist(f"check_{part}") for part in _CHECK_PARTS), strict=False)
    return fields | {
        "type": fields["type"] or None,
        "expires_at": fields["expires_at"] or None,
        "tags": [tag.strip() for tag in form.get("tags", "").split(",") if tag.strip()],
        "guard": bool(form.get("guard")),
        "checks": [dict(zip(_CHECK_PARTS, row, strict=True)) for row in parts if any(row[1:])],
    }


def changes_in(form: Form, card: Card) -> dict[str, Any]:
    """Only what the user touched, since a form cannot show every value exactly."""
    before = fields_of(form_of(card))
    return {name: value for name, value in fields_of(form).items() if value != before[name]}


def _lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
