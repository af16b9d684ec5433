"""Answers one hook event."""

import math
from functools import partial

from cuecard.context import policies
from cuecard.context.cues import Cue, kind_of
from cuecard.context.steps import Steps
from cuecard.operations.access import api_base
from cuecard.operations.app import App
from cuecard.operations.visits import Visit
from cuecard.schema.events import Event, Reply


def answer(app: App, event: Event, deadline: float = math.inf, hook_parent: int = 0) -> Reply:
    """`deadline` is on `time.monotonic`. `hook_parent` is a process id between hook and host."""
    if app.settings.get().paused:
        return Reply()
    workspace = app.locate(event.cwd, event.session)
    settings = app.settings.get(workspace.project)
    if settings.paused:
        return Reply()
    app.similar.anticipate(event)
    recent = app.arrivals.of(event.session)
    with recent.lock:
        if recent.is_duplicate(event):
            return Reply()
        steps = Steps()
        with app.activity.write():
            agent = app.sessions.note(event, workspace, hook_parent)
            context = app.ledger.enter(event, agent)
        app.arrivals.announce(event, agent, workspace.project)
        if settings.trail.enabled and settings.activity.days:
            steps.run("trail", partial(app.trails.follow, event, workspace))
        visit = Visit(event, workspace, settings, context, deadline)
        answers = [steps.run("observer", partial(observer, visit)) for observer in app.observers]
        replies = [reply for reply in answers if reply]
        denial = "\n".join(reply.denial for reply in replies if reply.denial)
        lead = tuple(reply.context for reply in replies if reply.context)
        return Reply(
            context="" if denial else _context(app, visit, lead, steps),
            notice=" ".join(reply.notice for reply in replies if reply.notice),
            denial=denial,
        )


def _context(app: App, visit: Visit, lead: tuple[str, ...], steps: Steps) -> str:
    event, tool = visit.event, visit.event.tool
    kind = kind_of(event)
    if kind is None or (kind == "session_start" and not event.carries_context):
        return ""
    bound = app.bindings.role_of(event.session)
    cue = Cue(
        kind,
        visit.workspace,
        text=event.prompt,
        command=tool.command if tool else "",
        paths=tool.paths if tool else (),
        output=tool.output if tool and tool.kind == "shell" else "",
        context=visit.context,
        session=event.session,
        role=steps.run("role", partial(app.roles.get, bound)) if bound else None,
        event=event,
        lead=lead,
        api_base=api_base(app, event.session),
        deadline=visit.deadline,
    )
    owed = visit.context.owed if event.carries_context else ""
    policy = policies.for_hook(owed, is_prompt=kind == "prompt")
    return app.engine.compose(cue, policy, event.traits.limit_bytes).text
