"""What would be delivered, what was, and to whom."""

import os
from dataclasses import replace
from functools import partial

from cuecard.briefing.deliveries import recent_sessions
from cuecard.capture.hooks import CaptureCapability
from cuecard.context import policies
from cuecard.context.cues import Cue
from cuecard.context.text import tokens
from cuecard.core import Call, Limit, Offset, operation
from cuecard.errors import InvalidError
from cuecard.reactions.hooks import ReactionsCapability
from cuecard.roles.access import role_of
from cuecard.roles.api import with_role
from cuecard.roles.text import ROLE_HEADING
from cuecard.schema.activity import Delivery, DeliveryList, Preview, SessionList
from cuecard.schema.briefing import Previewed
from cuecard.schema.events import Edit
from cuecard.schema.manager import Stats, UsedCard
from cuecard.schema.projects import Workspace
from cuecard.shell.wrappers import own_wrappers

_CARDS_WEIGHED, _CARDS_SHOWN = 500, 10


@operation("POST", "/v1/preview")
def preview(call: Call, request: Preview) -> Previewed:
    """Show what a new session would get, or for a role and a prompt what `deliver` would."""
    workspace = call.workspace
    if call.is_paused:
        return Previewed(text="", cards=[], advisories=[call.pause_notice])
    cue = _cue(workspace, request)
    whereabouts = call.core.whereabouts
    workspace = whereabouts.with_touched(workspace, cue.command, cue.paths)
    if whereabouts.touches_a_pause(workspace):
        return Previewed(text="", cards=[], advisories=[call.pause_notice])
    cue = replace(cue, workspace=workspace)
    policy = policies.for_hook(
        "startup" if cue.kind == "session_start" else "", cue.kind == "prompt"
    )
    if request.role:
        cue = with_role(call, cue, role_of(call, request.role))
        if cue.kind == "prompt":
            cue, policy = replace(cue, kind="message"), policies.MESSAGE
    may_stop = cue.kind in ("command", "file")
    with own_wrappers(call.settings.commands.wrappers):
        compose = partial(call.core.engine.compose, cue)
        stop = compose(policies.preview_of(policies.GUARD)) if may_stop else None
        composed = stop if stop and stop.text else compose(policies.preview_of(policy))
    return Previewed(
        stopped=composed is stop,
        text=composed.text,
        cards=composed.cards,
        near_misses=composed.near_misses,
        omitted=sum(composed.omitted.values()),
        tokens=tokens(composed.text),
        advisories=composed.advisories + composed.steps.errors,
    )


@operation("GET", "/v1/deliveries")
def why(
    call: Call, of: str | None = None, limit: Limit = 20, card: str | None = None
) -> DeliveryList:
    """List recent deliveries with their reasons. `of` names a session."""
    anywhere = of and call.origin == "user"
    project = None if anywhere else call.workspace.project
    found = call.core.deliveries.recent(project=project, session=of, card=card, limit=limit)
    if call.origin == "agent":
        found = [d for d in found if _is_open_to(call, d)]
    return DeliveryList(deliveries=found)


@operation("GET", "/v1/sessions", needs_project=False)
def sessions(call: Call, limit: Limit = 100, offset: Offset = 0) -> SessionList:
    """List recent sessions. An agent sees only those of its own project."""
    project = call.workspace.project if call.origin == "agent" else None
    return SessionList(sessions=recent_sessions(call, project, limit, offset))


@operation("GET", "/v1/stats")
def stats(call: Call) -> Stats:
    shelves = call.shelves
    project = call.workspace.project
    days = call.core.deliveries.days(project)
    return Stats(
        cards=call.core.cards.count(shelves),
        drafts=call.core.cards.count(shelves, status="draft"),
        cues=sum(day.cues for day in days),
        deliveries=sum(day.deliveries for day in days),
        cards_delivered=sum(day.cards for day in days),
        tokens=sum(day.tokens for day in days),
        days=days[-30:],
        most_used=_most_used(call),
        reactions=call.core.capability(ReactionsCapability).history.spending(project),
        capture=call.core.capability(CaptureCapability).totals(project),
    )


def _most_used(call: Call) -> list[UsedCard]:
    counts = call.core.deliveries.counts_by_card(call.workspace.project, _CARDS_WEIGHED)
    used = [
        UsedCard(deliveries=counts[card.id], **card.model_dump(include=set(UsedCard.model_fields)))
        for card in call.core.cards.get_many(counts).values()
        if card.shelf in call.shelves and card.status == "active"
    ]
    used.sort(key=lambda card: (card.unhelpful - card.helpful, -card.deliveries))
    return used[:_CARDS_SHOWN]


def _is_open_to(call: Call, delivery: Delivery) -> bool:
    """Return False for another session's delivery if it may hold something of a role."""
    if delivery.session and delivery.session == call.session:
        return True
    cards = call.core.cards.get_many(choice.id for choice in delivery.cards + delivery.near_misses)
    return ROLE_HEADING not in delivery.text and all(c.scope != "role" for c in cards.values())


def _cue(workspace: Workspace, request: Preview) -> Cue:
    given = [
        request.prompt,
        request.file,
        request.command if request.error is None else request.error,
    ]
    if sum(value is not None for value in given) > 1:
        raise InvalidError(
            "A preview takes one cue. Give only one of prompt, command, file, error."
        )
    if request.adds is not None and request.file is None:
        raise InvalidError("adds: it needs the file that is edited. Give `file` too.")
    if request.prompt is not None:
        return Cue("prompt", workspace, text=request.prompt)
    if request.error is not None:
        return Cue("error", workspace, command=request.command or "", output=request.error)
    if request.command is not None:
        return Cue("command", workspace, command=request.command)
    if request.file is not None:
        path = os.path.normpath(os.path.join(workspace.cwd, request.file))
        edits = () if request.adds is None else (Edit(path, "", request.adds, may_create=True),)
        return Cue("file", workspace, paths=(path,), edits=edits)
    return Cue("session_start", workspace)
