"""Tells an agent how to reach its role: by MCP tools, or by HTTP if it has none of ours."""

from dataclasses import dataclass
from urllib.parse import quote

from cuecard.context.text import CARD_PATH


@dataclass(frozen=True, slots=True)
class Directions:
    required_reads: str
    whole_persona: str
    search: str
    listing: str
    changes: str
    consolidation: str


def directions(role: str, *, has_tools: bool) -> Directions:
    return _by_tools(role) if has_tools else _by_http(quote(role))


def _by_tools(role: str) -> Directions:
    return Directions(
        required_reads="with the `read` tool or else by GET under the API base. One marked whole"
        " counts as read. Change role knowledge only through the API (Cuecard's tools).",
        whole_persona="The `role` tool",
        search="the `recall` tool",
        listing="the `role` tool",
        changes="the `role` tool lists its plans, memories and skills; `role_save` adds to them.",
        consolidation="call the `consolidate` tool with no arguments to get them"
        f" (or else `cuecard memory consolidate --role {role}`).",
    )


def _by_http(role: str) -> Directions:
    listing = f"GET /v1/card-list?role={role}"
    fields = '"title": T, "focus": ONE_LINE, "keywords": [K], "content": T'
    return Directions(
        required_reads="by GET under the API base. One marked whole counts as read. Change role"
        " knowledge only through the API.",
        whole_persona=f"GET /v1/roles/{role}",
        search="GET /v1/cards?q=WORDS",
        listing=listing,
        changes=f"reach this role's cards under the API base, with JSON bodies. {listing} lists"
        f" them, and GET {CARD_PATH}ID reads one. POST /v1/roles/{role}/cards adds one:"
        f' {{"kind": "memory", {fields}}}. The kind may also be skill, or plan with'
        ' "plan": {"steps": [{"title": T}]}. PATCH /v1/role-cards/ID changes the given fields,'
        ' such as {"content": T} or {"plan": {"step_status": {"s1": "done"}, "next_action": T}}.',
        consolidation=f"POST /v1/roles/{role}/consolidations under the API base to get them and"
        " the consolidation's id. Sum them up, and POST /v1/consolidations/ID/result with"
        f' {{"memories": [{{{fields}}}]}}. GET {CARD_PATH}ID reads a result.',
    )
