"""What would be delivered, what was, and to whom."""

import os
from dataclasses import replace

from cuecard.context import policies
from cuecard.context.cues import Cue
from cuecard.context.role_text import ROLE_HEADING
from cuecard.context.text import tokens
from cuecard.errors import InvalidError
from cuecard.operations.access import PAUSED, role_of, shelves_of, workspace_of
from cuecard.operations.app import App
from cuecard.operations.packets import with_role
from cuecard.operations.visits import Caller
from cuecard.schema.activity import Delivery, DeliveryList, Preview, SessionList
from cuecard.schema.briefing import Previewed
from cuecard.schema.manager import Stats
from cuecard.schema.projects import Workspace


def preview(app: App, caller: Caller, request: Preview) -> Previewed:
    """What a new session would get; for a role and a prompt, what `deliver` would. No changes."""
    workspace = workspace_of(app, caller)
    if app.settings.is_paused(workspace.project):
        return Previewed(text="", cards=[], advisories=[PAUSED])
    cue = _cue(workspace, request)
    policy = policies.for_hook(
        "startup" if cue.kind == "session_start" else "", cue.kind == "prompt"
    )
    if request.role:
        cue = with_role(app, caller, cue, role_of(app, caller, request.role))
        if cue.kind == "prompt":
            cue, policy = replace(cue, kind="message"), policies.MESSAGE
    composed = app.engine.compose(cue, policies.preview_of(policy))
    return Previewed(
        text=composed.text,
        cards=composed.cards,
        near_misses=composed.near_misses,
        omitted=sum(composed.omitted.values()),
        tokens=tokens(composed.text),
        advisories=composed.advisories + composed.steps.errors,
    )


def why(app: App, caller: Caller, session: str | None = None, limit: int = 20) -> DeliveryList:
    anywhere = session and caller.origin == "user"
    project = None if anywhere else workspace_of(app, caller).project
    found = app.deliveries.recent(project=project, session=session, limit=limit)
    if caller.origin == "agent":
        found = [d for d in found if _is_open_to(app, caller, d)]
    return DeliveryList(deliveries=found)


def sessions(
    app: App, caller: Caller, limit: int = 100, offset: int = 0, project: str | None = None
) -> SessionList:
    """An agent sees only the sessions of its own project."""
    if caller.origin == "agent":
        project = workspace_of(app, caller).project
    found = app.sessions.recent(limit, offset, project)
    bound = [s.model_copy(update={"role": app.bindings.role_of(s.id)}) for s in found]
    return SessionList(sessions=bound)


def stats(app: App, caller: Caller) -> Stats:
    shelves = shelves_of(app, caller)
    project = workspace_of(app, caller).project
    days = app.deliveries.days(project)
    return Stats(
        cards=app.cards.count(shelves),
        drafts=app.cards.count(shelves, status="draft"),
        cues=sum(day.cues for day in days),
        deliveries=sum(day.deliveries for day in days),
        cards_delivered=sum(day.cards for day in days),
        tokens=sum(day.tokens for day in days),
        days=days[-30:],
        reactions=app.reactions.history.spending(project),
        capture=app.capture.counts.totals(project),
    )


def _is_open_to(app: App, caller: Caller, delivery: Delivery) -> bool:
    """What went to another session, or to a message, may hold a role that this agent lacks."""
    if delivery.session and delivery.session == caller.session:
        return True
    cards = app.cards.get_many(choice.id for choice in delivery.cards + delivery.near_misses)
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
    if request.prompt is not None:
        return Cue("prompt", workspace, text=request.prompt)
    if request.error is not None:
        return Cue("error", workspace, command=request.command or "", output=request.error)
    if request.command is not None:
        return Cue("command", workspace, command=request.command)
    if request.file is not None:
        path = os.path.normpath(os.path.join(workspace.cwd, request.file))
        return Cue("file", workspace, paths=(path,))
    return Cue("session_start", workspace)
