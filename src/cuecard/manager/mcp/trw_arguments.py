"""The arguments of TRW's tools, in the forms of trw-mcp 9.5.1 and of its earlier releases."""

import json
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from cuecard.errors import InvalidError
from cuecard.schema.base import Record
from cuecard.schema.cards import Check


def _words(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _decoded(value: Any) -> Any:
    """Return the value of an argument that a client has sent as JSON text."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value or "{}")
    except (ValueError, RecursionError):
        raise ValueError("it is not a JSON object") from None


def _without_results(assertion: Any) -> Any:
    if not isinstance(assertion, dict):
        return assertion
    return {name: value for name, value in assertion.items() if name in Check.model_fields}


Words = Annotated[list[str], BeforeValidator(_words)]
Group = Annotated[dict[str, Any], BeforeValidator(_decoded)]


class Arguments(Record):
    """Refuses any argument that is set and is neither a field nor one of the `LABELS`."""

    model_config = ConfigDict(extra="allow")

    GROUP: ClassVar[str] = ""
    """The argument that holds, as an object, those that were once given beside it."""
    LABELS: ClassVar[tuple[str, ...]] = ()
    """Accepted and reported as unused, because what the call does is the same without them."""

    @model_validator(mode="before")
    @classmethod
    def _gather(cls, given: dict[str, Any]) -> dict[str, Any]:
        try:
            group = _decoded(given.get(cls.GROUP))
        except ValueError:
            return given  # The field's own validation names it.
        merged = given | group if isinstance(group, dict) else given
        kept = {
            name: value
            for name, value in merged.items()
            if value or (name in cls.model_fields and value is not None)
        }
        for name in kept:
            if name not in cls.model_fields and name not in cls.LABELS:
                raise InvalidError(
                    f"{name[:60]}: Cuecard cannot honour it, so nothing was done. Leave it out."
                )
        return kept

    @property
    def unused(self) -> list[str]:
        return sorted(self.model_extra or ())


class Init(Arguments):
    GROUP = "advanced"
    LABELS = (
        *("prd_scope", "run_type", "task_type", "complexity_hint", "complexity_signals"),
        *("artifacts", "protected", "target_utc"),
    )

    task_name: str
    objective: str = ""
    advanced: Group = Field(default_factory=dict)


class TrwLearn(Arguments):
    GROUP = "metadata"
    LABELS = (
        *("source_type", "source_identity", "client_profile", "model_id", "team_origin"),
        *("nudge_line", "task_type", "phase_origin", "protection_tier", "consolidated_from"),
        *("shard_id", "run_path"),
    )

    summary: str | None = None
    detail: str | None = None
    tags: Words | None = None
    evidence: list[str] = Field(default_factory=list)
    impact: float | None = None
    type: str = ""
    confidence: str = ""
    evidence_level: str = ""
    scope: Annotated[
        Literal["auto", "project", "user"], BeforeValidator(lambda value: value or "auto")
    ] = "auto"
    learning_id: str = ""
    status: Annotated[
        Literal["active", "resolved", "obsolete"] | None,
        BeforeValidator(lambda value: value or None),
    ] = None
    metadata: Group = Field(default_factory=dict)
    expires: str | None = None
    assertions: list[Annotated[Check, BeforeValidator(_without_results)]] | None = None
    domain: Words = Field(default_factory=list)
    phase_affinity: Words = Field(default_factory=list)
    tags_add: Words = Field(default_factory=list)
    supersedes: str = ""


class TrwRecall(Arguments):
    GROUP = "options"
    LABELS = ("compact", "ultra_compact", "token_budget", "graph_depth", "graph_limit")

    query: str = "*"
    tags: Words = Field(default_factory=list)
    status: Annotated[
        Literal["active", "resolved", "obsolete"], BeforeValidator(lambda value: value or "active")
    ] = "active"
    max_results: int = Field(25, ge=0)
    ids: Words = Field(default_factory=list)
    options: Group = Field(default_factory=dict)
    min_impact: float = 0
    include_superseded: bool = False
    include_tiers: list[Literal["project", "user"]] | None = None
    record_type: str = ""


class TrwCheckpoint(Arguments):
    LABELS = ("shard_id", "slice_done")

    message: str = ""
    run_path: str = ""
    heartbeat: bool = False
    pre_compact: bool = False
    directive: str = ""
    context_anchor: str = ""


class Status(Arguments):
    run_path: str = ""


class Deliver(Arguments):
    LABELS = ("skip_reflect", "skip_index_sync", "delivery_id", "capability_token")

    run_path: str = ""
    allow_unverified: bool = False
    unverified_reason: str = ""
