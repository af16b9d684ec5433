"""`trw_learn`, which saves or corrects a learning, and `trw_recall`."""

from datetime import datetime
from typing import Any

from pydantic import TypeAdapter, ValidationError

from cuecard.cards import authoring
from cuecard.core import Call
from cuecard.editing import api as editing
from cuecard.errors import InvalidError, NotFoundError
from cuecard.learnings import api as learnings
from cuecard.manager.mcp.tools import card_json, recalled_json
from cuecard.manager.mcp.trw_arguments import TrwLearn, TrwRecall
from cuecard.roles.access import visible_card
from cuecard.schema.base import Time
from cuecard.schema.briefing import Recalled, Search
from cuecard.schema.cards import Card, CardEdit, Learn, Status

_TYPES = {
    "incident": "gotcha",
    "gotchas": "gotcha",
    "hypothesis": "pattern",
    "project": "convention",
}
_STATUSES: dict[str | None, Status] = {
    "active": "active",
    "resolved": "retired",
    "obsolete": "retired",
}
# What a card has no field for stands in its detail, on lines that start with these.
_NOTES = ("Evidence: ", "Confidence: ", "Evidence level: ", "Expires: ")
_MOST_RESULTS = 1000


def learn(call: Call, request: TrwLearn) -> dict[str, Any]:
    if request.learning_id:
        return _correct(call, request)
    if request.status not in (None, "active"):
        raise InvalidError("status: it changes a saved learning. Give its learning_id too.")
    fields = _fields(request, "", []) | {"supersedes": request.supersedes or None}
    learned = learnings.learn(call, Learn.model_validate(fields))
    return learned.model_dump(mode="json") | {"learning_id": learned.id}


def _correct(call: Call, request: TrwLearn) -> dict[str, Any]:
    card = _learning(call, request.learning_id)
    replaced = _learning(call, request.supersedes) if request.supersedes else None
    status = _STATUSES.get(request.status)
    if replaced and (replaced.id == card.id or (status or card.status) != "active"):
        raise InvalidError("supersedes: only another, active learning can replace one. Check both.")
    edit = CardEdit.model_validate(_fields(request, card.detail, card.tags) | {"status": status})
    with call.core.store.write():
        pairs = [(card, editing.edit(call, card.id, edit))]
        if replaced:
            pairs.append((replaced, _supersede(call, replaced, card)))
    changes = [name for name in CardEdit.model_fields if _differs(name, *pairs[0])]
    changes += ["supersedes"] if replaced and _differs("superseded_by", *pairs[1]) else []
    result = {"id": card.id, "learning_id": card.id, "changes": changes}
    if any(before.id != after.id for before, after in pairs):
        note = "The change waits as a draft until the user accepts it."
        return result | {"status": "proposed", "draft": True, "note": note}
    return result | {"status": "updated" if changes else "no_changes"}


def _differs(name: str, before: Card, after: Card) -> bool:
    if after.proposal and after.id != before.id:
        return name in after.proposal.changes
    return name != "revision" and getattr(before, name, None) != getattr(after, name, None)


def _supersede(call: Call, old: Card, new: Card) -> Card:
    """Have one learning replace another. Return the old one, or the draft that waits."""
    changes = {"status": "superseded", "superseded_by": new.id}
    return authoring.change(call.core.cards, old.id, changes, call.origin)


def _learning(call: Call, card_id: str) -> Card:
    card = visible_card(call, card_id)
    if card.kind != "learning":
        raise InvalidError(f"learning_id: {card.id} is a {card.kind}. Use `role_save` for it.")
    return card


def _fields(request: TrwLearn, detail: str, tags: list[str]) -> dict[str, Any]:
    """Return the card's fields that the request sets, given its present detail and tags."""
    expires_at = _time(request.expires)
    added = [*request.tags_add, *request.domain, *request.phase_affinity]
    added += ["hypothesis"] if request.type == "hypothesis" else []
    given = {
        "summary": request.summary,
        "detail": _detail(request, detail, expires_at),
        "type": _TYPES.get(request.type, request.type) or None,
        "impact": request.impact,
        "tags": list(dict.fromkeys([*(tags if request.tags is None else request.tags), *added])),
        "checks": request.assertions,
        "scope": None if request.scope == "auto" else request.scope,
    }
    fields = {name: value for name, value in given.items() if value is not None}
    return fields if request.expires is None else fields | {"expires_at": expires_at}


def _detail(request: TrwLearn, present: str, expires_at: datetime | None) -> str:
    """Return the detail with its notes. A note stays until the request gives it anew."""
    replacing = {
        "Confidence: ": request.confidence or None,
        "Evidence level: ": request.evidence_level or None,
        "Expires: ": "" if expires_at else request.expires,
    }
    outdated = tuple(start for start, value in replacing.items() if value is not None)
    lines = [line for line in present.split("\n") if not line.startswith(outdated)]
    if request.detail is not None:
        lines = [*request.detail.split("\n"), *(line for line in lines if line.startswith(_NOTES))]
    lines += [f"Evidence: {line}" for line in request.evidence]
    lines += [start + value for start, value in replacing.items() if value]
    once = [
        line for n, line in enumerate(lines) if not (line.startswith(_NOTES) and line in lines[:n])
    ]
    return "\n".join(once).strip()


def _time(text: str | None) -> datetime | None:
    try:
        return TypeAdapter(Time).validate_python(text)
    except ValidationError:
        return None


def recall(call: Call, request: TrwRecall) -> dict[str, Any]:
    if request.ids:
        return _by_id(call, request.ids)
    wanted = min(request.max_results or _MOST_RESULTS, _MOST_RESULTS)
    narrows = request.tags or request.min_impact or request.record_type or request.include_tiers
    status, query = _STATUSES[request.status], request.query.strip()
    if status == "active" and query not in ("", "*"):
        search = Search(query=query, limit=_MOST_RESULTS if narrows else wanted)
        found = learnings.recall(call, search).cards
    else:
        found = _listed(call, status, query)
    if request.include_superseded:
        found += _listed(call, "superseded", query)
    kept = [card for card in found if _fits(card, request)][:wanted]
    rows = [recalled_json(call, card) | {"status": card.status} for card in kept]
    return {"query": request.query, "learnings": rows}


def _listed(call: Call, status: Status, query: str) -> list[Recalled]:
    """Return the newest learnings that hold the query's words. Only active ones are indexed."""
    words = query.replace("*", " ").casefold().split()
    return [
        Recalled(**dict(card), score=0, confident=False)
        for card in editing.list_cards(call, kind="learning", status=status, limit=10**6).cards
        if status != "active" or not call.core.engine.eligibility.has_expired(card)
        if all(word in f"{card.summary} {card.detail} {card.tags}".casefold() for word in words)
    ]


def _fits(card: Card, request: TrwRecall) -> bool:
    kind, tiers = request.record_type, request.include_tiers
    is_kind = kind in card.tags if kind == "hypothesis" else card.type == _TYPES.get(kind, kind)
    return (
        card.impact >= request.min_impact
        and (not request.tags or bool({*request.tags} & {*card.tags}))
        and (not kind or is_kind)
        and (card.scope != "user" or not tiers or "user" in tiers)
    )


def _by_id(call: Call, ids: list[str]) -> dict[str, Any]:
    found, missing = [], []
    for card_id in dict.fromkeys(ids):
        try:
            found.append(card_json(editing.read(call, card_id)))
        except NotFoundError:
            missing.append(card_id)
    return {"learnings": found} | ({"missing_ids": missing} if missing else {})
