"""One TRW learning, whether from its store, an entry file or an export."""

from collections.abc import Iterator
from typing import Any, get_args

from cuecard.errors import InvalidError
from cuecard.exchange import values
from cuecard.exchange.dates import moment
from cuecard.exchange.found import Fields, Found, FoundCard, Note, Reading, Skip
from cuecard.schema.cards import LearningType

OWN_FIELDS = ("q_value", "assertions", "source_type", "access_count", "recurrence")
_STATUSES = {"resolved": "retired", "obsolete": "retired"}


def card_of(
    reading: Reading, where: str, given: Fields, source: str, *, personal: bool = False
) -> Iterator[Found]:
    entry = {values.key(name): value for name, value in given.items()}
    try:
        fields = _fields(entry) | {"scope": "user" if personal else "project"}
    except InvalidError as error:
        yield Skip(where, str(error))
        return
    if expires := _first(entry, "expires", "expires_at"):
        try:
            fields["expires_at"] = moment("expires", expires, reading.dates)
        except InvalidError:
            fields["detail"] = f"{fields['detail']}\n\nExpires: {expires}"
            yield Note(where, "Its `expires` is not a date, so it is kept in the detail.")
    yield FoundCard(where, fields, source, lenient=True)


def _fields(entry: Fields) -> Fields:
    status, kind = (values.word(name, _first(entry, name)) for name in ("status", "type"))
    tags = values.labels("tags", _first(entry, "tags"))
    known = [name for name in (kind, *tags) if name in get_args(LearningType)]
    evidence = "".join(
        f"\n- {item}" for item in values.items("evidence", _first(entry, "evidence"))
    )
    detail = values.text("detail", _first(entry, "detail"))
    successor = _first(entry, "consolidated_into", "invalidated_by", "superseded_by")
    return {
        "id": _first(entry, "id"),
        "summary": _first(entry, "summary", "content"),
        "detail": f"{detail}\n\nEvidence:{evidence}" if evidence else detail,
        "type": "gotcha" if kind == "incident" else known[0] if known else "pattern",
        "tags": [*tags, kind] if kind and kind not in (*known, *tags) else tags,
        "impact": _first(entry, "impact", "importance"),
        "status": "superseded" if successor else _STATUSES.get(status, status),
        "superseded_by": successor,
        "checks": [
            _check(item) for item in values.items("assertions", _first(entry, "assertions"))
        ],
        "helpful": _first(entry, "helpful_count"),
        "unhelpful": _first(entry, "unhelpful_count"),
        "created_at": _first(entry, "created", "created_at"),
        "updated_at": _first(entry, "updated", "updated_at"),
        "recalled_at": _first(entry, "last_accessed_at"),
    }


def _check(assertion: Any) -> Any:
    """Without TRW's record of past results."""
    if not isinstance(assertion, dict):
        return assertion
    named = {values.key(name): value for name, value in assertion.items()}
    return {name: _first(named, name) or "" for name in ("type", "target", "pattern")}


def _first(entry: Fields, *names: str) -> Any:
    found = (entry.get(name) for name in names)
    return next((value for value in found if value not in (None, "", "null", "~")), None)
