"""What would be delivered, what was, and to whom."""

import os

from cuecard.context import policies
from cuecard.context.cues import Cue
from cuecard.context.text import tokens
from cuecard.errors import InvalidError
from cuecard.operations.access import PAUSED, is_paused, shelves_of, workspace_of
from cuecard.operations.app import App
from cuecard.operations.visits import Caller
from cuecard.schema.activity import DeliveryList, Preview, SessionList
from cuecard.schema.briefing import Previewed
from cuecard.schema.manager import Stats
from cuecard.schema.projects import Workspace


def preview(app: App, caller: Caller, request: Preview) -> Previewed:
    """What a new session would get. It changes nothing."""
    workspace = workspace_of(app, caller)
    if is_paused(app, workspace.project):
        return Previewed(text="", cards=[], advisories=[PAUSED])
    cue = _cue(workspace, request)
    policy = policies.for_hook(
        "startup" if cue.kind == "session_start" else "", cue.kind == "prompt"
    )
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
    return DeliveryList(deliveries=found)


def sessions(app: App, caller: Caller, limit: int = 100, offset: int = 0) -> SessionList:
    found = app.sessions.recent(limit, offset)
    if caller.origin == "agent":
        project = workspace_of(app, caller).project
        found = [session for session in found if session.project == project]
    return SessionList(sessions=found)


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
        capture=app.capture.counts.totals(project),
    )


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
