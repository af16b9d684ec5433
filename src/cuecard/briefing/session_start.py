"""`session_start`: learnings and unfinished work in one step."""

import json
import time
from typing import Any

from cuecard.clock import age
from cuecard.context import policies
from cuecard.context.cues import Cue
from cuecard.context.eligibility import CHECK_TIME_S
from cuecard.context.engine import Composed
from cuecard.context.sections import Item
from cuecard.context.steps import Steps
from cuecard.context.text import BYTES_PER_TOKEN, RULES_IN_JSON, WHOLE_CARD_BYTES, one_line, size
from cuecard.core import Call, operation
from cuecard.runs import api as runs
from cuecard.schema.briefing import AssertionHealth, Brief, Learning, SessionStart
from cuecard.schema.runs import RunState
from cuecard.storage.opening import damaged_stores
from cuecard.team.hooks import TeamCapability
from cuecard.text import counted

COMPACT_TOKENS = 1000
REMINDER = (
    "Call `learn` when you find something that a later session should know."
    " Call `checkpoint` after each milestone of a run, so that the work survives compaction."
)
_TEXT_BYTES = (700, 400, 280, 200, 140, 100, 60)
_COMPACT_CHECK_TIME_S = 0.004


@operation("POST", "/v1/brief", encode=Brief.payload)
def brief(call: Call, request: SessionStart) -> Brief:
    """Return the project's learnings and the caller's unfinished work."""
    steps = Steps()
    workspace = call.any_workspace
    if call.is_paused:
        return _sized(_empty(request).model_copy(update={"advisories": [call.pause_notice]}))
    if request.query.strip(" *"):
        call.core.recall.anticipate(request.query)
    run = steps.run("run", lambda: runs.status(call)) or RunState()
    context = (
        call.core.engine.ledger.context(call.session, call.caller.agent) if call.session else None
    )
    cue = Cue("session_start", workspace, request.query, context=context, session=call.session)
    policy = policies.SESSION_START_VERBOSE if request.verbose else policies.SESSION_START
    composed = call.core.engine.compose(cue, policy)
    shown = len(composed.cards) - len(composed.items.get("auto_recall", []))
    total = steps.run("count", lambda: call.core.cards.count_learnings(cue.shelves)) or 0
    embeddings = steps.run("embed_health", call.core.recall.embeddings)
    assertions = steps.run(
        "assertion_health", lambda: _assertion_health(call, cue, request.verbose)
    )
    team = call.core.capability(TeamCapability)
    sync = steps.run("sync_health", lambda: team.health(workspace.project))
    errors = steps.errors + composed.steps.errors
    advisories = [call.core.settings.problem, embeddings.problem if embeddings else ""]
    advisories += [*composed.advisories, (sync or {}).get("advisory", "")]
    if assertions and assertions.failing:
        failing = counted(assertions.failing, "card")
        advisories.append(f"A check fails for {failing}; see `cuecard review`.")
    if damaged_stores(call.core.home):
        advisories.append("A damaged store was set aside. `cuecard doctor` says how to restore it.")
    fields: dict[str, Any] = {
        "learnings_count": shown,
        "learnings_omitted": max(total - shown, 0),
        "run": run,
        "advisories": list(dict.fromkeys(filter(None, advisories))),
        "errors": errors,
        "success": not errors,
    }
    if request.verbose:
        durations = steps.durations_ms | composed.steps.durations_ms | {"total": steps.total_ms}
        fields |= {"embed_health": embeddings, "assertion_health": assertions, "sync_health": sync}
        fields["step_durations_ms"] = durations
    else:
        healthy = embeddings and embeddings.ready and not embeddings.pending
        parts = [f"embed={'ok' if healthy else 'degraded'}"]
        if assertions and assertions.total:
            parts.append(f"assertions={assertions.failing} failing/{assertions.total}")
        if sync and sync["status"] != "not_configured":
            parts.append(f"sync={sync['status']}")
        parts += [f"start={steps.total_ms:.0f}ms", "verbose=true gives details"]
        fields["health_summary"] = "; ".join(parts)
    return _with_learnings(call, _empty(request).model_copy(update=fields), composed)


def _empty(request: SessionStart) -> Brief:
    return Brief(
        learnings=[],
        learnings_count=0,
        learnings_omitted=0,
        auto_recalled=[],
        run=RunState(),
        framework_reminder=REMINDER,
        advisories=[],
        errors=[],
        success=True,
        compact=not request.verbose,
    )


def _with_learnings(call: Call, brief: Brief, composed: Composed) -> Brief:
    """Add the learnings, with their text cut until the result is within its size limit."""
    sections = ("recall", "rules", "matched_rules", "learnings")
    main = [item for name in sections for item in composed.items.get(name, [])]
    if any(item.card and item.card.speaks_for_user for item in main):
        brief = brief.model_copy(update={"framework_reminder": f"{RULES_IN_JSON} {REMINDER}"})
    lists = {"learnings": main, "auto_recalled": composed.items.get("auto_recall", [])}
    for limit in _TEXT_BYTES:
        filled = {name: _learnings(call, items, limit) for name, items in lists.items()}
        brief = _sized(brief.model_copy(update=filled))
        if not brief.compact or brief.payload_token_estimate <= COMPACT_TOKENS:
            break
    return brief


def _learnings(call: Call, items: list[Item], limit: int) -> list[Learning]:
    learnings = []
    for card, choice in ((item.card, item.choice) for item in items):
        if card and choice:
            # A rule that is cut short could mislead, so only its detail gives way.
            most = WHOLE_CARD_BYTES if card.is_rule else limit
            is_short = size(card.summary) <= most and not card.detail
            fits = is_short or size(f"{card.summary}{card.detail}") <= limit
            learnings.append(
                Learning(
                    id=card.id,
                    summary=one_line(card.summary, most),
                    detail=card.detail if fits and card.detail else None,
                    type=card.type,
                    impact=card.impact,
                    tags=(card.tags[: limit // 100] or None),
                    origin=card.origin,
                    rule=card.is_rule or None,
                    said=None if card.is_rule else one_line(card.said, WHOLE_CARD_BYTES) or None,
                    age=age(card.updated_at, call.core.clock()),
                    outdated=one_line(choice.outdated, limit) or None,
                    more=None if fits else True,
                )
            )
    return learnings


def _sized(brief: Brief) -> Brief:
    # With room for the estimate's own digits.
    length = len(json.dumps(brief.payload(), ensure_ascii=False).encode()) + 4
    return brief.model_copy(update={"payload_token_estimate": -(-length // BYTES_PER_TOKEN)})


def _assertion_health(call: Call, cue: Cue, verbose: bool) -> AssertionHealth:
    """Count the cards by how their checks ended. One that takes too long is unverifiable."""
    deadline = time.monotonic() + (10 * CHECK_TIME_S if verbose else _COMPACT_CHECK_TIME_S)
    states = [
        call.core.engine.checker.verdict(card, cue.workspace.root, deadline).state
        for shelf in cue.shelves
        for card in call.core.cards.with_checks(shelf)
    ]
    counts = {state: states.count(state) for state in ("passing", "failing", "unverifiable")}
    return AssertionHealth(total=len(states), **counts)
